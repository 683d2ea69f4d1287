"""The strip of figures at the top of page one."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from reportgen import Context, KeyFigure, Outcome, Text, words
from reportgen.metrics import Metric, Score
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import Benchmark
from reportgen_plugins.performance.compute import cutoffs
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

_MOST_FIGURES = 4  # that fit without wrapping
_RARE_CLASS = 0.35  # of the rows
_AGAINST_RIVAL = {
    "below": ("Less error", "than"),
    "above": ("More error", "than"),
    "as large as": ("The error", "of"),
}


def strip(ctx: Context, results: Evaluation) -> list[KeyFigure]:
    headline = with_interval(ctx.predicts, results.headline, results.scores[results.headline.name])
    figures = [headline, _against_rival(ctx, results), _in_practice(ctx, results), _rates(ctx, results)]
    noun = words.capital(wording.row_noun(ctx, results))
    count = len(results.model)
    label = "Rows, out of fold" if ctx.out_of_fold else noun if count == 1 else f"{noun}s"
    shown = [figure for figure in figures if figure]
    if len(shown) < _MOST_FIGURES or results.rows.left_out:  # else the opening sentence has the same count
        shown.append(KeyFigure(f"{count:,}", label, _about_outcomes(ctx, results)))
    return shown


def _against_rival(ctx: Context, results: Evaluation) -> KeyFigure | None:
    """The owner's benchmark if there is one, as a constant is the easier rival."""
    if benchmark := results.benchmark:
        return against_benchmark(ctx.predicts, benchmark, len(results.model))
    if lead := results.lead_over_constant:
        shown = partial(ctx.predicts.show_metric, results.headline)
        verdict = {1: "is clearly better", 0: "is not clearly better", -1: "is clearly worse"}[lead.verdict]
        return KeyFigure(shown(lead.rival), f"A constant's {results.headline.label}", f"the model {verdict}")
    if np.isnan(results.skill):
        return None
    interval = wording.gain_interval(results)
    return _error_ratio(results.loss_ratio, f"a constant, by {results.loss.label}{interval and f' ({interval})'}")


def against_benchmark(predicts: Outcome, benchmark: Benchmark, judged_rows: int) -> KeyFigure:
    metric = benchmark.metric
    own, rival = benchmark.own.value(metric), benchmark.rival.value(metric)
    ends = benchmark.gap_interval
    if not (metric.higher_is_better or metric.is_own) and rival:
        interval = wording.size_interval(own / rival, ends)
        return _error_ratio(own / rival, f"the benchmark, by {metric.label}{interval and f' ({interval})'}")
    gap = f" (its lead: {wording.interval(metric, *ends)})" if ends and metric.higher_is_better else ""
    there = " on its rows" if len(benchmark.own) < judged_rows else ""
    shown = partial(predicts.show_metric, metric)
    return KeyFigure(shown(rival), f"Benchmark's {metric.label}", f"the model gets {shown(own)}{there}{gap}")


def _error_ratio(ratio: float, rival: str) -> KeyFigure:
    size, side = wording.comparison(ratio)
    label, preposition = _AGAINST_RIVAL[side]
    return KeyFigure(size, label, f"{preposition} {rival}")


def _in_practice(ctx: Context, results: Evaluation) -> KeyFigure | None:
    """For a rare class, accuracy would hide how many of its rows are missed."""
    predicts, model = ctx.predicts, results.model
    if cutoffs.almost_none_selected(results):
        return None
    if len(predicts.classes) == 2 and results.headline.name != "recall":
        is_rare = 0 < model.mean(model.truth == predicts.index).value < _RARE_CLASS
        if is_rare:
            return recall(predicts, results.scores)
    return _everyday_metric(ctx, results)


def _rates(ctx: Context, results: Evaluation) -> KeyFigure | None:
    predicts, model = ctx.predicts, results.model
    if len(predicts.classes) != 2 or not predicts.has_probabilities or model.design.units < FEWEST_ROWS:
        return None
    stated, actual = (model.mean(part).value for part in (model.explained(predicts), predicts.observed(model.truth)))
    detail = f"of {wording.explained_class(ctx, 12)}; actual {ctx.show(actual)}"
    return KeyFigure(ctx.show(stated), "Predicted rate", detail)


def with_interval(predicts: Outcome, metric: Metric, score: Score) -> KeyFigure:
    interval = "" if np.isnan(score.low) else f"95% interval {wording.interval(metric, score.low, score.high)}"
    return KeyFigure(predicts.show_metric(metric, score.value), wording.heading(metric), interval)


def recall(predicts: Outcome, scores: Mapping[str, Score]) -> KeyFigure:
    found, precision = scores["recall"], scores["precision"].value
    details = [] if np.isnan(found.low) else [f"{words.percent(found.low)} to {words.percent(found.high)}"]
    details += [] if np.isnan(precision) else [f"{words.percent(precision)} of picks right (precision)"]
    label = f"{wording.class_of(predicts, 12)} found (recall)"
    return KeyFigure(predicts.metrics["recall"].format(found.value), label, "; ".join(details))


def thresholds_met(known: Mapping[str, Metric], verdicts: pd.DataFrame, proviso: str = "") -> list[Text]:
    """Those that are missed or cannot be measured are on page one already, as a finding or a gap."""
    met = verdicts[verdicts["result"] == "pass"]
    if met.empty:
        return []
    labels, close = ([known[name].label for name in part["metric"]] for part in (met, met[met["close"]]))
    which = "only" if close == labels else f"for {words.listed(close, 3)}"
    doubt = f", though {which} within sampling error" if close else ""
    subject, verb = words.agree(labels, "threshold", "thresholds"), words.agree(labels, "is", "are")
    return [Text(f"The owner's {subject} for {words.listed(labels, 3)} {verb} met{proviso}{doubt}.")]


def _everyday_metric(ctx: Context, results: Evaluation) -> KeyFigure:
    """The first usual metric, other than the headline, that a lay reader can picture."""
    predicts = ctx.predicts
    if predicts.is_class:
        candidates = ("accuracy", "balanced_accuracy")
    elif results.is_count_like:
        candidates = ("actual_over_expected", "gini")
    else:
        candidates = ("mae", "rmse") if predicts.aims_at_mean else ("coverage", "pinball")
    metric = next(predicts.metrics[name] for name in candidates if name != results.headline.name)
    detail = ""
    rival = results.benchmark
    if metric.ideal is not None:
        detail = f"it should be {words.percent(results.quantile_level) if metric.name == 'coverage' else 1}"
    elif rival and metric.name in rival.comparable:
        if len(rival.own) == len(results.model):
            detail = f"the benchmark gets {predicts.show_metric(metric, rival.rival.value(metric))}"
    elif results.constant:
        detail = f"a constant gets {predicts.show_metric(metric, results.constant_for(metric).value(metric))}"
    return KeyFigure(predicts.show_metric(metric, results.model.value(metric)), wording.heading(metric), detail)


def _about_outcomes(ctx: Context, results: Evaluation) -> str:
    model = results.model
    if results.rows.left_out:
        return f"without {words.count(results.rows.left_out, 'repeat')} of training rows"
    if len(ctx.predicts.classes) == 2:
        return f"{np.count_nonzero(model.truth == ctx.predicts.index):,} of them {wording.explained_class(ctx, 16)}"
    if ctx.predicts.is_class:
        return f"in {words.count(len(np.unique(model.truth)), 'class', 'classes')}"
    if model.design.units < FEWEST_ROWS:
        return ""
    mean = model.mean(model.truth).value
    return f"mean outcome {wording.mean_amount(ctx, mean) if results.is_count_like else ctx.show(mean)}"
