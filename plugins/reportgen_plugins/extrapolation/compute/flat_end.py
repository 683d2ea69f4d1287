"""Rows past the trees' outermost split in a column, which they cannot tell apart by it even within its range."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import stdtr

from reportgen import Column, Context, shared
from reportgen.arrays import Bools, Floats
from reportgen.columns import TrainingRange
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.extrapolation.compute.reach import splits_of
from reportgen_plugins.extrapolation.compute.rows import LEAST_SHARE, entity_means, outsized_share, weighted_losses

_LEAST_OF_A_CONSTANT = 0.01  # of a constant's loss: a near-perfect model has most of its little error at the ends
_MOST_COLUMNS = 3
_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class FlatEnd:
    column: Column
    split: float
    is_upper: bool
    rows: Bools
    share: float  # of the loss
    outgrown: Column | None  # most of their loss lies beyond its training range, where no finer split could help


def costliest(ctx: Context, accounted_for: Collection[Hashable] = ()) -> FlatEnd | None:
    """The end whose rows hold much of the loss, and whose outcomes go on moving with the column."""
    if not ctx.has_y or ctx.predicts.is_class or not ctx.explainer.capabilities.bounded:
        return None
    losses = weighted_losses(ctx)
    if not 0 < losses.sum() < np.inf:
        return None
    material = _LEAST_OF_A_CONSTANT * (ctx.weights @ ctx.predicts.row_losses(ctx.truth, _constant(ctx))) / losses.sum()
    columns = (ctx.column(name) for name in shared.columns_that_matter(ctx) if name not in accounted_for)
    ends = []
    leading = list(islice((one for one in columns if one.kind == "number" and not one.private), _MOST_COLUMNS))
    for column in leading:
        if not (splits := splits_of(ctx, column)):
            continue
        values = column.numbers()
        for split, is_upper, rows in ((splits[0], False, values <= splits[0]), (splits[1], True, values > splits[1])):
            share = outsized_share(ctx, rows)
            if share >= max(LEAST_SHARE, material) and _errors_follow(ctx, values, rows & np.isfinite(values)):
                ends.append(FlatEnd(column, split, is_upper, rows, share, _outgrown(column, leading, rows, losses)))
    return max(ends, key=lambda end: end.share, default=None)


def _outgrown(own: Column, leading: list[Column], rows: Bools, losses: Floats) -> Column | None:
    """The end's own column, or else another. One that is new in most other rows too, as a year is, explains nothing."""
    for column in sorted(leading, key=lambda one: one is not own):
        unseen = TrainingRange(column).unseen()
        beyond = unseen.below | unseen.above
        sets_them_apart = column is own or beyond[~rows].mean() < 0.5
        if sets_them_apart and losses[rows & beyond].sum() > losses[rows].sum() / 2:
            return column
    return None


def _constant(ctx: Context) -> Floats:
    """One for each entity with enough rows, as any model looks near perfect where entities differ greatly in size."""
    predicted, entities = shared.predictions(ctx), ctx.design.entities
    overall = np.full(ctx.n_rows, np.average(predicted, weights=ctx.weights))
    if entities is None:
        return overall
    return np.where(
        np.bincount(entities)[entities] >= FEWEST_ROWS, entity_means(predicted, entities, ctx.weights), overall
    )


def _errors_follow(ctx: Context, values: Floats, rows: Bools) -> bool:
    """Large amounts have large errors under any model. Only errors that go with the column are due to its flat end."""
    design = ctx.design[rows]
    sides = [values[rows], (ctx.observed - shared.predictions(ctx))[rows]]
    freedom = design.units - 2
    if design.entities is not None and 0 < design.units < FEWEST_ROWS:  # too few to compare, so look within each
        freedom = len(design) - len(np.unique(design.entities)) - 1
        # Taking off each entity's first value leaves exact zeros where a column is constant within it.
        _, first, codes = np.unique(design.entities, return_index=True, return_inverse=True)
        sides = [side - side[first][codes] for side in sides]
        sides = [side - entity_means(side, codes, np.ones(len(side))) for side in sides]
    if freedom < FEWEST_ROWS - 2 or not all(np.ptp(side) for side in sides):
        return False
    explained = np.corrcoef(sides[0], sides[1])[0, 1] ** 2
    t = np.sqrt(freedom * explained / max(1 - explained, 1e-12))
    return bool(2 * stdtr(freedom, -t) < _CHANCE)
