"""The phrases that the summary and the findings share."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import Context, stats, words
from reportgen.arrays import Bools, Floats
from reportgen_plugins.extrapolation.compute.causes import Causes
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import clear_bias, loss_in, share_of
from reportgen_plugins.extrapolation.compute.trend import Timeline

_NOTABLE_CHANGE_IN_MISSING = 0.1
_FEW_VALUES = 5


def names_of(novelties: list[Novelty]) -> list[Hashable]:
    return list(dict.fromkeys(new.weighed.name for new in novelties))


def counted(ctx: Context, rows: Bools, verb: str = "have") -> str:
    """Such as "12 of 400 rows (3.0%) have"."""
    if rows.sum() == 1:
        verb = "has" if verb == "have" else f"{verb}s"
    if rows.all():
        return f"all {ctx.n_rows:,} rows {verb}" if ctx.n_rows > 1 else f"the one row {verb}"
    share = words.percent(share_of(ctx, rows)) + (" by weight" if np.ptp(ctx.weights) else "")
    return f"{rows.sum():,} of {ctx.n_rows:,} rows ({share}) {verb}"


def trend(ctx: Context, timeline: Timeline) -> str:
    change = timeline.change or 0
    return (
        f"{counted(ctx, timeline.later, 'lie')} past the training period, and {ctx.outcome} trends "
        f"{'up' if change > 0 else 'down'} with {timeline.time.label} "
        f"(by about {ctx.show_change(abs(change), signed=False)} in all)"
    )


def why_not_followed(ctx: Context, causes: Causes, timeline: Timeline) -> str:
    flat = causes.curve is not None and causes.curve.flat
    if ctx.explainer.capabilities.bounded:
        reason = "Trees stay flat past their last split, so cannot extend a trend"
    else:
        reason = "The model goes flat past the training range" if flat else "The model does not keep up"
    if bias := _bias(ctx, timeline.later):
        return f"{reason}, and {bias}"
    return f"{reason}, {'though the bias so far is small or uncertain' if ctx.has_y else 'so expect a growing bias'}"


def _bias(ctx: Context, rows: Bools) -> str:
    if not (bias := clear_bias(ctx, rows)):
        return ""
    return f"predictions there average {ctx.show_change(abs(bias), signed=False)} too {'high' if bias > 0 else 'low'}"


def consequence(ctx: Context, causes: Causes, novelties: list[Novelty]) -> str:
    """What the model does with the new values, and what that costs."""
    rows = rows_with_any(ctx, novelties)
    first = novelties[0]
    curve = causes.curve
    if first.never_varied:
        cause = f"It learnt nothing about {first.weighed.column.label}, which never varied in training"
    elif first.kind == "range" and curve and curve.flat and curve.column is first.weighed.column:
        cause = "Trees stay flat past their last split" if curve.splits else "The model goes flat past that range"
    else:
        return _cost(ctx, rows) or "Nothing in training supports its answers there"
    bias = _bias(ctx, rows)
    return f"{cause}, and {bias}" if bias else cause


def _cost(ctx: Context, rows: Bools) -> str:
    outside, inside = loss_in(ctx, rows), loss_in(ctx, ~rows)
    if np.isnan(outside):
        return ""
    text = f"The {ctx.predicts.loss.label} there is {ctx.predicts.show_error(outside)}"
    return text if np.isnan(inside) else f"{text}, against {ctx.predicts.show_error(inside)} elsewhere"


def told_apart(ctx: Context, drift: Drift) -> str:
    return f"a classifier tells them from the training rows (AUC {drift.auc:.2f}) by {ctx.labels(drift.telling, 3)}"


def shift(ctx: Context, name: Hashable) -> str:
    """How one column has changed: the level whose share moved most, or the middle half of its values."""
    column = ctx.column(name)
    if column.private or column.train is None:
        return ""
    sides = [(column.train, ctx.weights_train), (column.values, ctx.weights)]
    gaps = [np.average(values.isna(), weights=weights) for values, weights in sides]
    if abs(gaps[1] - gaps[0]) > _NOTABLE_CHANGE_IN_MISSING:
        before, after = map(words.percent, gaps)
        return f"Now {column.label} is missing in {after} of rows, against {before} in training."
    if column.kind == "category" or len(column.counts) <= _FEW_VALUES:
        in_training, in_review = (_level_shares(values, weights) for values, weights in sides)
        level = in_review.sub(in_training, fill_value=0).abs().idxmax()
        shares = [words.percent(side.get(level, 0.0)) for side in (in_review, in_training)]
        return f"Now {column.label} is {column.show(level)} in {shares[0]} of rows, against {shares[1]} in training."
    spans = []
    for values, weights in sides:
        numbers = column.numbers(values)
        filled = ~np.isnan(numbers)
        if not filled.any():
            return ""
        ends = stats.quantile(numbers[filled], [0.25, 0.75], weights[filled])
        spans.append(" to ".join(dict.fromkeys(map(column.show, ends))))
    if spans[0] == spans[1]:
        return ""
    return f"The middle half of {column.label} is now {spans[1]}, against {spans[0]} in training."


def _level_shares(values: pd.Series, weights: Floats) -> pd.Series:
    return pd.Series(weights / weights.sum()).groupby(values.to_numpy(object), sort=False).sum()
