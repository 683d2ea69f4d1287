"""The section for a score in points: how well it ranks, and what its cut-off selects."""

from functools import partial

import numpy as np

from reportgen import Context, Figure, Finding, KeyFigure, Outcome, Section, Table, words
from reportgen_plugins.performance import plot
from reportgen_plugins.performance.compute import curves, decisions, points, thresholds
from reportgen_plugins.performance.compute.points import Ranking
from reportgen_plugins.performance.exhibits import figures, key_figures, tables, wording
from reportgen_plugins.performance.findings import rivals, rows, summary

_percent = partial(words.percent, decimals=1)


def section(ctx: Context, classes: Outcome, headline_name: str | None) -> Section:
    ranking = points.evaluate(ctx, classes)
    predicts, known = ranking.predicts, ranking.known
    thresholds.require_usable(ctx, known)
    headline = thresholds.require_metric(known, headline_name or "auc", "In the option plugins.performance.metric")
    verdicts = thresholds.judge(ctx, known, ranking.scores)
    blocks = [*_charts_and_bands(ctx, ranking), *_metrics(ranking), *tables.thresholds(known, verdicts)]
    if ranking.model.decided is not None:
        confusion = decisions.confusion(predicts, ranking.model)
        blocks += [Table("confusion", confusion, most=0), tables.matrix(ctx, predicts.class_names, confusion)]
    in_doubt = _direction_in_doubt(ctx, ranking)
    findings = [
        rivals.threshold_missed(known, verdicts),
        rows.not_held_out(ctx, ranking.rows),
        _no_better(ranking),
        in_doubt,
        _worse_than_benchmark(ctx, ranking),
    ]
    proviso = f" if {_event(ranking)} is the bad outcome" if in_doubt else ""
    read_from_rows = " Which outcome goes with which end of it is read from these rows, so its AUC is never below 0.5."
    return Section(
        _summary(ranking),
        blocks,
        [finding for finding in findings if finding],
        front=[*_strip(ranking, headline.name), *key_figures.thresholds_met(known, verdicts, proviso)],
        gaps=_gaps(ctx, ranking),
        methods=(
            "The score is judged only by the order in which it puts the rows."
            f"{read_from_rows if predicts.adverse is None else ''} {tables.about_intervals(ctx)}"
        ),
    )


def _strip(ranking: Ranking, headline: str) -> list[KeyFigure]:
    """A benchmark takes the place of Gini, which only restates AUC."""
    predicts, model, benchmark = ranking.predicts, ranking.model, ranking.benchmark
    shown = [ranking.known[name] for name in dict.fromkeys([headline, *([] if benchmark else ["gini"]), "ks"])]
    first, *others = (key_figures.with_interval(predicts, metric, model.score(metric)) for metric in shown)
    rival = [key_figures.against_benchmark(predicts, benchmark, len(model))] if benchmark else []
    return [first, *rival, *others, *_at_cut_off(ranking)]


def _summary(ranking: Ranking) -> str:
    auc, scores = ranking.known["auc"], ranking.scores
    counted = words.count(len(ranking.model), "row")
    if np.isnan(scores["auc"].value):
        return f"The {counted} all have one outcome, so the score's order cannot be judged."
    gini, ks = (ranking.known[name].format(scores[name].value) for name in ("gini", "ks"))
    sentences = [
        f"On {counted}, the score's AUC is {auc.format(scores['auc'].value)}"
        f"{wording.interval_in_brackets(auc, scores['auc'])}, its Gini {gini} and its KS {ks}.",
        f"{_direction(ranking)}."
        if ranking.beats_guessing or ranking.runs_backwards
        else "That is not clearly better than guessing.",
    ]
    if ranking.benchmark:
        sentences.append(f"The benchmark does {summary.VERDICTS[np.sign(ranking.benchmark.lead)]}: {_rival(ranking)}.")
    if ranking.rows.left_out:
        sentences.append(f"This section leaves out {words.count(ranking.rows.left_out, 'repeat')} of training rows.")
    return " ".join(sentences)


def _event(ranking: Ranking) -> str:
    return f"{ranking.predicts.target} “{ranking.event}”"


def _direction(ranking: Ranking) -> str:
    """As the rows show it."""
    end = "Low" if ranking.event_is_low != ranking.runs_backwards else "High"
    return f"{end} scores go with {_event(ranking)}{', so it runs backwards' if ranking.runs_backwards else ''}"


def _rival(ranking: Ranking) -> str:
    assert ranking.benchmark is not None
    return wording.benchmark_clause(ranking.predicts, ranking.benchmark, len(ranking.model))


def _gaps(ctx: Context, ranking: Ranking) -> list[str]:
    unchecked = ["Points state no probability, so calibration was not checked."]
    if _takes_bad_outcome_from_rows(ctx, ranking) and not ranking.is_event_commoner:
        unchecked.append(f"The bad outcome is taken to be {_event(ranking)}, as adverse_class does not name it.")
    unchecked += summary.too_few_events(ranking.predicts, ranking.model)
    unchecked += summary.holdout_unchecked(ctx, ranking.rows)
    if ctx.time is not None:
        unchecked.append("Its order was not judged period by period.")
    if ctx.use.benchmark is not None and ranking.benchmark is None:
        unchecked.append("The comparison with the benchmark needs more rows that have one.")
    return unchecked


def _no_better(ranking: Ranking) -> Finding | None:
    auc = ranking.scores["auc"].value
    if np.isnan(auc) or ranking.beats_guessing:
        return None
    figures = f"its AUC is {ranking.known['auc'].format(auc)} against 0.5, on {words.count(len(ranking.model), 'row')}"
    if ranking.runs_backwards:
        message = (
            f"The score runs backwards: {_event(ranking)} should go with {'low' if ranking.event_is_low else 'high'} "
            f"scores, but {figures}. Check adverse, adverse_class and the scale of the score before any use."
        )
    else:
        message = (
            f"The score does not clearly rank rows better than guessing: {figures}. Check that y is in the rows' "
            "order, and do not rely on the score until more rows bear it out."
        )
    return Finding("no-better-than-baseline", "critical", message, evidence="results", value=auc, limit=0.5)


def _takes_bad_outcome_from_rows(ctx: Context, ranking: Ranking) -> bool:
    return ctx.predicts.adverse is not None and ranking.predicts.adverse is None and ranking.beats_guessing


def _direction_in_doubt(ctx: Context, ranking: Ranking) -> Finding | None:
    """The rows cannot say which outcome is bad, but it is usually the rarer."""
    if not (_takes_bad_outcome_from_rows(ctx, ranking) and ranking.is_event_commoner):
        return None
    other, auc = ranking.predicts.class_names[1 - ranking.predicts.index], 1 - ranking.scores["auc"].value
    message = (
        f"The score may run backwards. {_direction(ranking)}, which {words.percent(ranking.event_rate)} of rows have, "
        f"so this report takes that for the bad outcome. If “{other}” is the bad one, the AUC is "
        f"{ranking.known['auc'].format(auc)}. Name the bad outcome with adverse_class."
    )
    return Finding("unexpected-direction", "warning", message, evidence="results", value=ranking.event_rate, limit=0.5)


def _worse_than_benchmark(ctx: Context, ranking: Ranking) -> Finding | None:
    if ranking.benchmark is None or (lead := ranking.benchmark.lead) <= 0:
        return None
    return rivals.beaten_by_benchmark(ctx, _rival(ranking), lead)


def _at_cut_off(ranking: Ranking) -> list[KeyFigure]:
    if ranking.model.decided is None or np.isnan(ranking.scores["recall"].value):
        return []
    return [key_figures.recall(ranking.predicts, ranking.scores)]


def _metrics(ranking: Ranking) -> list[Table]:
    data, known = points.metric_table(ranking), ranking.known
    shown = Table(
        "results",
        data,
        f"Results on {words.count(len(ranking.model), 'row')}, for “{ranking.event}”",
        headers={"metric": "Metric", "value": "Score", "low": "95% interval", "benchmark": "Benchmark"},
        formats={"metric": lambda name: wording.heading(known[name])},
        row_formats=tables.metric_formats(known, data.columns.drop(["metric", "low", "high"])),
        note=" ".join(filter(None, [*(known[name].meaning for name in ranking.scores), _plain_accuracy(ranking)])),
    )
    return [Table("metrics", data, most=0), shown]


def _plain_accuracy(ranking: Ranking) -> str:
    if "accuracy" not in ranking.scores:
        return ""
    rate = ranking.event_rate
    return f"Selecting {'every' if rate > 0.5 else 'no'} row has an accuracy of {_percent(max(rate, 1 - rate))}."


def _charts_and_bands(ctx: Context, ranking: Ranking) -> list[Figure | Table]:
    bands, event = points.bands(ranking), f"“{words.shortened([ranking.event], 24)[0]}”"
    if bands.empty or np.isnan(ranking.scores["auc"].value):
        return []
    model, predicts = ranking.model, ranking.predicts
    at_cut_off = None if model.decided is None else curves.operating_point(predicts, model)
    roc = figures.roc(predicts, model, ranking.scores["auc"].value, at_cut_off, "the decisions at the cut-off")
    rates = Figure(
        "rates",
        bands,
        partial(plot.rates_by_band, ranking.event_rate),
        f"The rate of {event} in each band of the score.",
        caption=f"The rate of {event}, by score",
        note="Each dot is a band of rows, with its 95% interval. The dashes are all rows together.",
        height=roc.height,
        across=2,
    )
    table = Table(
        "bands",
        bands,
        "Score bands (lift table)",
        headers={
            "band": f"Band, {'lowest' if ranking.event_is_low else 'highest'} first",
            "mean_score": "Mean score",
            "rows": "Rows",
            "actual": f"Rate of {event}",
            "lift": f"Lift (on {_percent(ranking.event_rate)})",
            "found": f"Share of {event} so far",
        },
        formats={"mean_score": ctx.predicts.format, "actual": _percent, "found": _percent, "lift": words.aligned([1])},
    )
    return [roc, rates, table]
