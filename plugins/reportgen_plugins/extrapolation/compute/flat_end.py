"""Rows past the trees' outermost split in a column, which they cannot tell apart by it even within its range."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import stdtr

from reportgen import Column, Context, shared
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.extrapolation.compute.reach import splits_of

LEAST_SHARE = 0.25  # of the loss
_LEAST_OF_A_CONSTANT = 0.01  # of a constant's loss: a near-perfect model has most of its little error at the ends
_TIMES_THEIR_WEIGHT = 5
_MOST_COLUMNS = 3
_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class FlatEnd:
    column: Column
    split: float
    is_upper: bool
    rows: Bools
    share: float  # of the loss


def costliest(ctx: Context, accounted_for: Collection[Hashable] = ()) -> FlatEnd | None:
    """The end whose rows hold much of the loss, and whose outcomes go on moving with the column."""
    if not ctx.has_y or ctx.predicts.is_class or not ctx.explainer.capabilities.bounded:
        return None
    losses = ctx.weights * shared.squared_errors(ctx).clip(min=0)
    if not 0 < losses.sum() < np.inf:
        return None
    constant = np.full(ctx.n_rows, np.average(shared.predictions(ctx), weights=ctx.weights))
    material = _LEAST_OF_A_CONSTANT * (ctx.weights @ ctx.predicts.row_losses(ctx.truth, constant)) / losses.sum()
    columns = (ctx.column(name) for name in shared.columns_that_matter(ctx) if name not in accounted_for)
    ends = []
    for column in islice((one for one in columns if one.kind == "number" and not one.private), _MOST_COLUMNS):
        if not (splits := splits_of(ctx, column)):
            continue
        values = column.numbers()
        for split, is_upper, rows in ((splits[0], False, values <= splits[0]), (splits[1], True, values > splits[1])):
            share = float(losses[rows].sum() / losses.sum())
            least = max(LEAST_SHARE, material, _TIMES_THEIR_WEIGHT * ctx.weights[rows].sum() / ctx.weights.sum())
            if share >= least and _errors_follow(ctx, values, rows & np.isfinite(values)):
                ends.append(FlatEnd(column, split, is_upper, rows, share))
    return max(ends, key=lambda end: end.share, default=None)


def _errors_follow(ctx: Context, values: Floats, rows: Bools) -> bool:
    """Large amounts have large errors under any model. Only errors that go with the column are due to its flat end."""
    if rows.sum() < FEWEST_ROWS or (units := ctx.design[rows].units) < FEWEST_ROWS:
        return False
    residuals = (ctx.observed - shared.predictions(ctx))[rows]
    if not (np.ptp(values[rows]) and np.ptp(residuals)):
        return False
    explained = np.corrcoef(values[rows], residuals)[0, 1] ** 2
    t = np.sqrt((units - 2) * explained / max(1 - explained, 1e-12))
    return bool(2 * stdtr(units - 2, -t) < _CHANCE)
