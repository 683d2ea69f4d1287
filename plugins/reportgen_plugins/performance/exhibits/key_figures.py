"""The strip of figures at the top of page one."""

import numpy as np

from reportgen import Context, KeyFigure, metrics, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

_RARE_CLASS = 0.35  # of the rows
_AGAINST_CONSTANT = {
    "below": ("Less error", "than"),
    "above": ("More error", "than"),
    "as large as": ("The error", "of"),
}


def strip(ctx: Context, results: Evaluation) -> list[KeyFigure]:
    figures = [_headline(ctx, results)]
    if not np.isnan(results.skill):
        size, side = wording.comparison(results.loss_ratio)
        label, preposition = _AGAINST_CONSTANT[side]
        figures.append(KeyFigure(size, label, f"{preposition} a constant, by {results.loss.label}"))
    # For a rare class, accuracy would hide how many of its rows are missed.
    is_rare = len(ctx.predicts.classes) == 2 and 0 < np.average(ctx.observed, weights=ctx.weights) < _RARE_CLASS
    if is_rare and results.headline.name != "recall":
        figures.append(_recall(ctx, results))
    else:
        figures.append(_everyday_metric(ctx, results))
    label = "Held-out row" if ctx.n_rows == 1 else "Held-out rows"
    return [*figures, KeyFigure(f"{ctx.n_rows:,}", label, _about_outcomes(ctx))]


def _headline(ctx: Context, results: Evaluation) -> KeyFigure:
    metric = results.headline
    score = results.scores[metric.name]
    interval = "" if np.isnan(score.low) else f"95% interval {wording.interval(metric, score.low, score.high)}"
    return KeyFigure(ctx.predicts.show_metric(metric, score.value), wording.heading(metric), interval)


def _recall(ctx: Context, results: Evaluation) -> KeyFigure:
    recall = ctx.predicts.metrics["recall"].format(results.scores["recall"].value)
    precision = results.scores["precision"].value
    detail = "" if np.isnan(precision) else f"{words.percent(precision)} of its picks are right"
    return KeyFigure(recall, f"Of {wording.explained_class(ctx, 12)} rows found", detail)


def _everyday_metric(ctx: Context, results: Evaluation) -> KeyFigure:
    """The first usual metric, other than the headline, that a lay reader can picture."""
    predicts = ctx.predicts
    candidates = ("accuracy", "balanced_accuracy") if predicts.is_class else ("mae", "rmse")
    metric = next(predicts.metrics[name] for name in candidates if name != results.headline.name)
    detail = ""
    if results.constant:
        detail = f"a constant gets {predicts.show_metric(metric, results.constant.value(metric))}"
    return KeyFigure(predicts.show_metric(metric, results.model.value(metric)), wording.heading(metric), detail)


def _about_outcomes(ctx: Context) -> str:
    if len(ctx.predicts.classes) == 2:
        return f"{int(ctx.observed.sum()):,} of them {wording.explained_class(ctx, 16)}"
    if ctx.predicts.is_class:
        return f"in {words.count(len(np.unique(ctx.truth)), 'class', 'classes')}"
    if ctx.n_rows < FEWEST_ROWS:
        return ""
    return f"mean outcome {ctx.show(metrics.mean(ctx.observed, ctx.weights).value)}"
