"""Phrases that the summary and the findings share."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from reportgen import Context, stats, words
from reportgen.arrays import Bools, Floats
from reportgen.columns import placeholders
from reportgen_plugins.extrapolation.compute.causes import Causes
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.flat_end import FlatEnd
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import (
    clear_bias,
    loss_in,
    printable_share,
    share_of,
)
from reportgen_plugins.extrapolation.compute.scores import Levels, Measure, ScoreDrift, ScoreMove, Stability
from reportgen_plugins.extrapolation.compute.trend import Timeline
from reportgen_plugins.extrapolation.exhibits import show_level

_NOTABLE_CHANGE_IN_MISSING = 0.1
_FEW_VALUES = 5
MEASURES: dict[Measure, str] = {"mean": "the mean prediction", "selected": "the share selected"}


def of_same_columns(causes: Causes, novelties: list[Novelty]) -> list[Novelty]:
    """These, and then their columns' other kinds of new value, however few."""
    names = names_of(novelties)
    return [*novelties, *(new for new in causes.novelties if new.weighed.name in names and new not in novelties)]


def on_flat_end(ctx: Context, end: FlatEnd | None) -> str:
    """To follow another sentence."""
    if end is None:
        return ""
    return (
        f" The trees cannot tell values of {end.column.label} apart {'above' if end.is_upper else 'below'} "
        f"{end.column.show(end.split)}, their outermost split, and the {end.rows.sum():,} rows there hold "
        f"{share_of_loss(ctx, end.rows, end.share)}."
    )


def share_of_loss(ctx: Context, rows: Bools, share: float) -> str:
    loss, shown = ctx.predicts.loss, printable_share(ctx, rows, share)
    name = "squared error" if loss.name in ("rmse", "brier") else loss.label
    return f"{'' if shown == share else 'over '}{words.percent(shown)} of all {name}"


def on_score_drift(ctx: Context, stability: Stability, drift: ScoreDrift) -> str:
    text = f"The scores have moved: {against_training(ctx, drift.move)}."
    if not drift.names:
        return text
    return f"{text} {on_restoring(ctx, stability, drift.names, drift.restored)}"


def against_training(ctx: Context, move: ScoreMove) -> str:
    after, before = (show_level(ctx, move.measure, level) for level in (move.after, move.before))
    return f"{MEASURES[move.measure]} is {after}, against {before} in training"


def on_restoring(ctx: Context, stability: Stability, names: list[Hashable], restored: Levels | None = None) -> str:
    """What the move in these columns does. `restored` is needed for more than one."""
    first = next((column for column in stability.moved if column.name == names[0]), None)
    if first is None or not (restored := restored or first.restored):
        return ""
    effects: list[str] = []
    for measure, level in restored.items():
        would_be, actual = (show_level(ctx, measure, one) for one in (level, stability.moves[measure].after))
        verb = "" if effects else "would be "
        effects.append(
            f"{MEASURES[measure]} {verb}{would_be}" + (", as now" if would_be == actual else f", not {actual}")
        )
    psi = f" (PSI {first.psi:.2f})" if len(names) == 1 else ""
    return f"With {ctx.labels(names, 3)}{psi} distributed as in training, {', and '.join(effects)}."


def does_no_worse(ctx: Context, rows: Bools) -> bool:
    """False where either loss is unknown."""
    return loss_in(ctx, rows) <= loss_in(ctx, ~rows)


def names_of(novelties: list[Novelty]) -> list[Hashable]:
    return list(dict.fromkeys(new.weighed.name for new in novelties))


def counted(ctx: Context, rows: Bools, verb: str = "have") -> str:
    """Such as "12 of 400 rows (3.0%) have"."""
    if rows.sum() == 1:
        verb = "has" if verb == "have" else f"{verb}s"
    if rows.all():
        return f"all {ctx.n_rows:,} rows {verb}" if ctx.n_rows > 1 else f"the one row {verb}"
    share = words.percent(share_of(ctx, rows)) + (" by weight" if ctx.weights_name is not None else "")
    return f"{rows.sum():,} of {ctx.n_rows:,} rows ({share}) {verb}"


def trend(ctx: Context, timeline: Timeline) -> str:
    change = timeline.clear_change or 0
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


def _bias(ctx: Context, rows: Bools, where: str = "there") -> str:
    if not (bias := clear_bias(ctx, rows)):
        return ""
    verb = "average" if ctx.predicts.quantile_aimed_at is None else "run about"
    text = f"predictions {where} {verb} {_too_far(ctx, bias)}"
    elsewhere = clear_bias(ctx, ~rows)
    return f"{text}, against {_too_far(ctx, elsewhere)} elsewhere" if elsewhere else text


def _too_far(ctx: Context, bias: float) -> str:
    return f"{ctx.show_change(abs(bias), signed=False)} too {'high' if bias > 0 else 'low'}"


def consequence(ctx: Context, causes: Causes, novelties: list[Novelty]) -> str:
    """What the model does with the new values, and what that costs."""
    rows = rows_with_any(ctx, novelties)
    first = novelties[0]
    curve = causes.curve
    if first.never_varied:
        cause = f"It learnt nothing about {first.weighed.column.label}, which never varied in training"
    elif first.kind == "range" and curve and curve.flat and curve.column is first.weighed.column:
        cause = "Trees stay flat past their last split" if curve.splits else "The model goes flat past that range"
    elif first.kind == "range" and curve and curve.column is first.weighed.column and _runs_on(ctx, causes):
        cause = "The model's line runs on past that range, with no data to say that it should"
    else:
        return cost(ctx, rows) or "Nothing in training supports its answers there"
    # The cause does not hold for the other kinds of new value, such as a code within the range.
    caused = rows_with_any(ctx, (new for new in novelties if new.kind == first.kind))
    is_part = first.kind == "range" and bool((caused != rows).any())
    rows, where = (caused, "beyond the range") if is_part else (rows, "there")
    text = f"{cause}, and {bias}" if (bias := _bias(ctx, rows, where)) else cause
    return f"{text}. {cost(ctx, rows, where)}" if does_no_worse(ctx, rows) else text


def _runs_on(ctx: Context, causes: Causes) -> bool:
    return ctx.explainer.capabilities.additive and causes.curve is not None and causes.curve.runs_on


def cost(ctx: Context, rows: Bools, where: str = "there") -> str:
    outside, inside = loss_in(ctx, rows), loss_in(ctx, ~rows)
    if np.isnan(outside):
        return ""
    text = f"The {ctx.predicts.loss.label} {where} is {ctx.predicts.show_error(outside)}"
    return text if np.isnan(inside) else f"{text}, against {ctx.predicts.show_error(inside)} elsewhere"


def told_apart(ctx: Context, drift: Drift, set_aside: Sequence[Hashable] = ()) -> str:
    text = f"a classifier tells them from the training rows (AUC {drift.auc:.2f}) by {ctx.labels(drift.telling, 3)}"
    if not set_aside:
        return text
    return f"{text}, even without {ctx.labels(set_aside, 3)}, which also {words.agree(set_aside, 'differs', 'differ')}"


def shift(ctx: Context, name: Hashable) -> str:
    """How one column has changed: the level whose share moved most, or the middle half of its values."""
    column = ctx.column(name)
    if column.private or column.train is None:
        return ""
    sides = [(column.train, ctx.design_train.row_weights), (column.values, ctx.design.row_weights)]
    gaps = [np.average(values.isna(), weights=weights) for values, weights in sides]
    if abs(gaps[1] - gaps[0]) > _NOTABLE_CHANGE_IN_MISSING:
        before, after = map(words.percent, gaps)
        return f"Now {column.label} is missing in {after} of rows, against {before} in training."
    if column.kind == "category" or len(column.counts) <= _FEW_VALUES:
        in_training, in_review = (_level_shares(values, weights) for values, weights in sides)
        level = in_review.sub(in_training, fill_value=0).abs().idxmax()
        shares = [words.percent(side.get(level, 0.0)) for side in (in_review, in_training)]
        return f"Now {column.label} is {column.show(level)} in {shares[0]} of rows, against {shares[1]} in training."
    numbered = [(column.numbers(values), weights) for values, weights in sides]
    codes = placeholders(np.concatenate([numbers for numbers, _ in numbered])) if column.kind == "number" else []
    for code in codes:
        coded = [np.average(numbers == code, weights=weights) for numbers, weights in numbered]
        if abs(coded[1] - coded[0]) > _NOTABLE_CHANGE_IN_MISSING:
            before, after = map(words.percent, coded)
            return f"Now {column.label} is {column.show(code)} in {after} of rows, against {before} in training."
    spans = []
    for numbers, weights in numbered:
        filled = ~np.isnan(numbers) & ~np.isin(numbers, codes)
        if not filled.any():
            return ""
        ends = stats.quantile(numbers[filled], [0.25, 0.75], weights[filled])
        spans.append(" to ".join(dict.fromkeys(map(column.show, ends))))
    if spans[0] == spans[1]:
        return ""
    apart = f", apart from {words.listed(map(column.show, codes))}," if codes else ""
    return f"The middle half of {column.label}{apart} is now {spans[1]}, against {spans[0]} in training."


def _level_shares(values: pd.Series, weights: Floats) -> pd.Series:
    return pd.Series(weights / weights.sum()).groupby(values.to_numpy(object), sort=False).sum()
