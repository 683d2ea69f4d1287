"""How well the model predicts rows that it has not seen."""

from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import Context, Figure, KeyFigure, Plugin, Section, Table, hookimpl, metrics, words
from reportgen_plugins.performance import checks, compute, exhibits, scores
from reportgen_plugins.performance.calibration import calibration
from reportgen_plugins.performance.compute import Contest
from reportgen_plugins.performance.scores import LABELS

_RARE = 0.35  # of the rows
_ON_REQUEST = ("mse", "f1", "error_rate")
_METHODS = (
    "Metrics are measured on the held-out rows, with their weights, and decisions are the model's own. "
    "Intervals come from each row's influence on the metric; they treat rows as independent, and are too narrow where "
    "rows are related or a few errors dwarf the rest. The model and its rivals are compared row by row on squared "
    "error, which for classes is the Brier score. The challenger is an untuned linear model of the same columns, so "
    "beating it is a low bar. The score on training rows comes from at most 5,000 of them."
)


class Performance(Plugin):
    """Held-out metrics with intervals, against a constant, a linear challenger and the owner's thresholds."""

    title = "Performance"
    question = "How well does the model predict rows that it has not seen?"
    position = 100

    metric: str | None = None
    challenger: bool = True
    periods: Annotated[int, Field(ge=2, le=16)] = 12
    calibration_limit: Annotated[float, Field(gt=0, lt=1)] = 0.05

    @hookimpl
    def section(self, ctx: Context) -> Section:
        headline = self.metric or scores.names(ctx)[0]
        checks.require_metric(ctx, headline, "In the option plugins.performance.metric")
        checks.require_usable_thresholds(ctx)
        asked = (headline, checks.loss_name(ctx), *ctx.config.thresholds)
        names = [name for name in scores.names(ctx) if name in asked or name not in _ON_REQUEST]
        found = compute.contest(ctx, names, with_challenger=self.challenger)
        if np.isnan(found.scores[headline].value):
            headline = "rmse" if ctx.task == "regression" else "accuracy"

        blocks: list[Figure | Table] = []
        calibrated, decisions = None, []
        if ctx.task == "regression":
            blocks += exhibits.regression_figures(ctx, found.model)
        else:
            calibrated, classes = calibration(ctx, found.model), compute.by_class(ctx, found.model)
            blocks += exhibits.roc_figure(ctx, found) if ctx.task == "binary" else exhibits.class_figure(classes)
            blocks += exhibits.calibration_figure(ctx, calibrated)
            decisions = exhibits.decision_tables(ctx, found.model, classes)
        verdicts = checks.threshold_table(ctx, found)
        blocks += [*exhibits.metric_tables(ctx, found), *exhibits.threshold_tables(verdicts), *decisions]
        blocks += exhibits.period_blocks(ctx, found, headline, self.periods)

        better, lead = checks.beats_constant(ctx, found), checks.challenger_lead(found)
        faults = [
            checks.no_better(ctx, found) if found.varies and not better else None,
            checks.overfit(ctx, found, lead),
        ]
        if not any(faults):  # either would also put the probabilities out
            faults.append(checks.miscalibrated(ctx, calibrated, self.calibration_limit))
        return Section(
            _summary(ctx, found, headline, better, lead),
            blocks,
            [finding for finding in (checks.threshold_missed(verdicts), *faults) if finding],
            front=_strip(ctx, found, headline),
            gaps=_gaps(ctx, found),
            methods=_METHODS,
        )


def _summary(ctx: Context, found: Contest, name: str, better: bool, lead: float) -> str:
    score = found.scores[name]
    interval = "" if np.isnan(score.low) else f" (95% interval {scores.show_interval(name, score)})"
    first = (
        f"On {words.count(ctx.n_rows, 'held-out row')}, the model's {LABELS[name]} is "
        f"{scores.show(ctx, name, score.value)}{interval}."
    )
    if not found.varies:
        return f"{first} With only one outcome among the rows, that says little."
    size, side = _against_constant(ctx, found)
    loss = checks.loss_name(ctx)
    second = f"{'That' if name == loss else f'Its {LABELS[loss]}'} is {size} {side} a constant's"
    if not better:
        second += ", which is no clear gain" if found.gain > 0 else ""
    elif found.gain <= 0:
        second += f", though {'its typical error is smaller' if ctx.task == 'regression' else 'it ranks rows better'}"
    if found.challenger is None:
        return f"{first} {second}."
    linear = "clearly better" if lead > 0 else "clearly worse" if lead < 0 else "neither clearly better nor worse"
    return f"{first} {second}. A plain linear model does {linear}."


def _against_constant(ctx: Context, found: Contest) -> tuple[str, str]:
    """On the scale of the table's own figures, so that a reader can check it."""
    ratio = (1 - found.gain) ** (0.5 if ctx.task == "regression" else 1)
    if ratio > 2:
        return f"{words.number(ratio, 2)} times", "as large as"
    return words.percent(abs(1 - ratio)), "below" if ratio <= 1 else "above"


def _strip(ctx: Context, found: Contest, name: str) -> list[KeyFigure]:
    score = found.scores[name]
    interval = "" if np.isnan(score.low) else f"95% interval {scores.show_interval(name, score)}"
    strip = [KeyFigure(scores.show(ctx, name, score.value), scores.heading(name), interval)]
    if not np.isnan(found.gain):
        size, side = _against_constant(ctx, found)
        label, than = {"below": ("Less error", "than"), "above": ("More error", "than")}.get(side, ("The error", "of"))
        measure = "RMSE" if ctx.task == "regression" else LABELS[checks.loss_name(ctx)]
        strip.append(KeyFigure(size, label, f"{than} a constant, by {measure}"))
    strip.append(_second_figure(ctx, found, name))
    if ctx.task == "binary":
        label = words.shortened([ctx.explained_class], 16)[0]
        behind = f"{int(ctx.observed.sum()):,} of them “{label}”"
    elif ctx.task == "multiclass":
        behind = f"in {words.count(len(np.unique(ctx.truth)), 'class', 'classes')}"
    else:
        behind = f"mean outcome {ctx.show(metrics.mean(ctx.observed, ctx.weights).value)}" if ctx.n_rows >= 5 else ""
    return [*strip, KeyFigure(f"{ctx.n_rows:,}", "Held-out row" if ctx.n_rows == 1 else "Held-out rows", behind)]


def _second_figure(ctx: Context, found: Contest, headline: str) -> KeyFigure:
    """For a rare class, accuracy would hide how many of its rows are missed."""
    is_rare = ctx.task == "binary" and 0 < np.average(ctx.observed, weights=ctx.weights) < _RARE
    if is_rare and headline != "recall":
        recall, precision = (found.scores[name].value for name in ("recall", "precision"))
        right = "" if np.isnan(precision) else f"{words.percent(precision)} of its picks are right"
        label = words.shortened([ctx.explained_class], 12)[0]
        return KeyFigure(scores.show(ctx, "recall", recall), f"Of “{label}” rows found", right)
    known = ("mae", "rmse") if ctx.task == "regression" else ("accuracy", "balanced_accuracy")
    name = known[1] if headline == known[0] else known[0]
    detail = ""
    if found.constant is not None:
        detail = f"a constant gets {scores.show(ctx, name, scores.estimate(ctx, name, found.constant).value)}"
    return KeyFigure(scores.show(ctx, name, found.scores[name].value), scores.heading(name), detail)


def _gaps(ctx: Context, found: Contest) -> list[str]:
    gaps = []
    if not found.varies:
        gaps.append("The comparison with a constant needs rows with more than one outcome.")
    if found.training is None:
        gaps.append("The check for overfitting needs the training rows and their outcomes.")
    if unmeasured := [LABELS[name] for name in ctx.config.thresholds if np.isnan(found.scores[name].value)]:
        gaps.append(f"These rows give no {words.listed(unmeasured, last='or')} to hold against the owner's threshold.")
    return gaps
