"""Phrases that the section's tables, key figures and sentences share."""

import numpy as np

from reportgen import Context, Outcome, words
from reportgen.metrics import Metric, Score
from reportgen.rivalry import Answers, Benchmark
from reportgen_plugins.performance.compute.encoding import MOST_LEVELS
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.lapse import Lapse
from reportgen_plugins.performance.compute.slope import Slope

_ALIKE_IN_SIZE = 3  # the ratio under which the ends of an interval get the same decimals
_SMALL_SAMPLE = 0.5  # of the rows that the challenger could have been fitted on
_TIMES_FROM = 2  # the ratio from which a comparison is in times, not per cent


def heading(metric: Metric) -> str:
    return words.capital(metric.full_label)


def explained_class(ctx: Context, longest: int = 24) -> str:
    return class_of(ctx.predicts, longest)


def class_of(predicts: Outcome, longest: int = 24) -> str:
    return f"“{words.shortened([predicts.class_names[predicts.index]], longest)[0]}”"


def selected_class(ctx: Context) -> str:
    return f"“{words.shortened([ctx.class_names[ctx.predicts.selected_class]], 24)[0]}”"


def row_noun(ctx: Context, results: Evaluation) -> str:
    """Rows are called held-out only where they were set against the training rows, and the model seems new to them."""
    if results.rows.sign_of_training:
        return "training row" if results.rows.repeats else "row"
    return "held-out row" if ctx.has_model and ctx.has_train and not ctx.out_of_fold else "row"


def rows(ctx: Context, results: Evaluation) -> str:
    counted = words.count(len(results.model), row_noun(ctx, results))
    return f"{counted} predicted out of fold" if ctx.out_of_fold else counted


def training_noun(ctx: Context, training: Answers) -> str:
    return "sampled training row" if len(training) < len(ctx.truth_train) else "training row"


def mean_amount(ctx: Context, mean: float) -> str:
    """A mean may be far smaller than the outcomes' spread, as a rate of claims is, so it gets three digits at least."""
    return max(ctx.predicts.show_error(mean), ctx.show(mean), key=len)


def against_benchmark(ctx: Context, results: Evaluation) -> str:
    assert results.benchmark is not None
    return benchmark_clause(ctx.predicts, results.benchmark, len(results.model))


def benchmark_clause(predicts: Outcome, benchmark: Benchmark, judged_rows: int) -> str:
    """With both figures, from the same rows."""
    metric = benchmark.metric
    own, rival = (predicts.show_metric(metric, side.value(metric)) for side in (benchmark.own, benchmark.rival))
    clause = f"its {metric.label}{predicts.for_class()} is {rival} against the model's {own}"
    if len(benchmark.own) < judged_rows:
        clause += f", on the {words.count(len(benchmark.own), 'row')} that have one"
    return clause


def lapse(ctx: Context, found: Lapse) -> str:
    metric = found.later.metric
    own, rival, own_before, rival_before = (
        ctx.predicts.show_metric(metric, side.value(metric))
        for part in (found.later, found.earlier)
        for side in (part.own, part.rival)
    )
    verdict = "does clearly worse than" if found.is_overtaken else "shows no clear gain on"
    return (
        f"From “{found.since}” on, the model {verdict} the benchmark: its {metric.label}{ctx.predicts.for_class()} is "
        f"{own} against {rival}. Before that, it led with {own_before} against {rival_before}."
    )


def slope(found: Slope) -> str:
    """As a clause."""
    value, low, high = map(words.aligned([1]), (found.score.value, found.score.low, found.score.high))
    return f"calibration slope is {value} (95% interval {low} to {high}; 1 is right)"


def slope_fault(found: Slope) -> str:
    """What the probabilities are, if the slope is off."""
    if found.score.value <= 0:
        return "no guide to the rate"
    return "too extreme (overconfident)" if found.score.value < 1 else "too cautious (underconfident)"


def challengers_handicaps(ctx: Context, results: Evaluation) -> str:
    """What the model has and the challenger lacks, to follow "it". Empty if nothing."""
    lacks = ["is not fitted in logs"] if ctx.predicts.fitted_in_logs else []
    if results.challenger and results.challenger.pooled:
        lacks.append(f"tells apart only {MOST_LEVELS} levels of {ctx.labels(results.challenger.pooled, 2)}")
    if results.challenger and results.challenger.share_fitted < _SMALL_SAMPLE:
        lacks.append("is fitted on a sample")
    return " and ".join(lacks)


def gain_interval(results: Evaluation) -> str:
    """The 95% interval of the size that `comparison` gives for the loss against the constant's. Empty if none."""
    return size_interval(results.loss_ratio, results.loss_ratio_interval)


def size_interval(ratio: float, ends: tuple[float, float] | None) -> str:
    """A ratio's interval, in the terms of `comparison`."""
    if ends is None or ratio > _TIMES_FROM:
        return ""
    sizes = sorted(1 - end if ratio <= 1 else end - 1 for end in ends)
    return " to ".join(dict.fromkeys(map(words.percent, sizes)))


def interval_in_brackets(metric: Metric, score: Score) -> str:
    return "" if np.isnan(score.low) else f" (95% interval {interval(metric, score.low, score.high)})"


def interval(metric: Metric, low: float, high: float) -> str:
    is_error = metric.scale in ("error", "amount")
    show = words.aligned([low]) if is_error and high < _ALIKE_IN_SIZE * low else metric.format
    return show(low) if show(low) == show(high) else f"{show(low)} to {show(high)}"


def comparison(ratio: float) -> tuple[str, str]:
    """Its size and its side: "12%" and "below", or "3.5 times" and "as large as"."""
    if ratio > _TIMES_FROM:
        return f"{words.number(ratio, 2)} times", "as large as"
    return words.percent(abs(1 - ratio)), "below" if ratio <= 1 else "above"
