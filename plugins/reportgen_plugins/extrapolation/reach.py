"""What the prediction does as a column leaves the range that the model knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Floats, Ints
from reportgen.kinds import FIRST_DAY, LAST_DAY, TimesOfDay
from reportgen_plugins.extrapolation.novelty import share_of
from reportgen_plugins.extrapolation.trend import binned_means

_POINTS = 61
_MOST_SPLIT_COLUMNS = 6
_MOST_TRIED = 4
_LAST_MINUTE = 24 - 1 / 60
_FAR = 3  # times the range of the other values


@dataclass(frozen=True, eq=False)
class Curve:
    column: Column
    points: pd.DataFrame  # `at` and the mean `predicted`
    outcomes: pd.DataFrame  # `at`, the mean `outcome`, `held_out` and `rows`
    trained: tuple[float, float] | None
    splits: tuple[float, float] | None
    flat: bool  # whether the prediction stays the same beyond the training range


def first_curve(ctx: Context, columns: Iterable[Column]) -> Curve | None:
    """The curve of the first of these columns that can be drawn."""
    drawable = (column for column in columns if column.takes_new_values and not column.private)
    return next(filter(None, (_curve(ctx, column) for column in islice(drawable, _MOST_TRIED))), None)


def evenly_spread(columns: Iterable[Column]) -> list[Column]:
    """The numeric columns, those first whose chart would not be a few steps or mostly outliers."""

    def is_awkward(column: Column) -> bool:
        values = _finite(column.numbers(column.train))  # the chart spans the training range
        if len(np.unique(values)) < 10:
            return True
        return bool(np.ptp(np.quantile(values, [0.25, 0.75])) < 0.08 * np.ptp(values))

    return sorted((column for column in columns if column.kind == "number"), key=is_awkward)


def outermost_splits(ctx: Context) -> pd.DataFrame:
    """For the leading numeric columns, where the trees go flat, and the share of rows that lie past that."""
    columns = map(ctx.column, shared.influence(ctx).index)
    found = []
    for column in islice((one for one in columns if one.kind == "number" and not one.private), _MOST_SPLIT_COLUMNS):
        if splits := _splits(ctx, column):
            values = column.numbers()
            found.append((column.name, *splits, share_of(ctx, (values <= splits[0]) | (values > splits[1]))))
    return pd.DataFrame(found, columns=["feature", "lowest_split", "highest_split", "beyond"])


@shared.memoised
def _splits(ctx: Context, column: Column) -> tuple[float, float] | None:
    return ctx.explainer.split_range(ctx.X.iloc[ctx.sample("reach", 500)], column.name, column.storage)


def _curve(ctx: Context, column: Column) -> Curve | None:
    now, then = (
        _finite(column.numbers()),
        np.empty(0) if column.train is None else _finite(column.numbers(column.train)),
    )
    if not len(now):
        return None
    splits = _splits(ctx, column) if column.kind == "number" else None
    trained = (float(then.min()), float(then.max())) if len(then) else None
    if not (known := trained or splits):
        return None
    ends = [*known, *np.quantile(now, [0.01, 0.99], method="nearest")]
    low, high = min(ends), max(ends)
    if low == high:
        return None
    # A column that is never negative may pass through a logarithm or a root.
    margin = 0.12 * (high - low)
    start, stop = max(low - margin, low / 2) if low >= 0 else low - margin, high + margin
    if isinstance(column.storage, TimesOfDay):
        stop = min(stop, max(high, _LAST_MINUTE))
    elif column.kind == "date":
        start, stop = max(start, FIRST_DAY), min(stop, LAST_DAY)
    bulk = _bulk(then if len(then) else now)
    if low == known[0] and bulk[0] - low > _FAR * np.ptp(bulk) > 0:  # a code, such as the year 1000
        start, stop = bulk[0], high + 0.12 * (high - bulk[0])
    elif high == known[1] and high - bulk[1] > _FAR * np.ptp(bulk) > 0:
        start, stop = max(start, low - 0.12 * (bulk[1] - low)), bulk[1]
    grid = np.unique([*np.linspace(start, stop, _POINTS), *(end for end in known if start <= end <= stop)])
    if not (now % 1).any() and not (then % 1).any():
        grid = np.unique(grid.round())
    rows = ctx.sample("reach", 100)
    try:
        curves = ctx.explainer.ice(ctx.X.iloc[rows], column.name, column.from_numbers(grid))
    except ValueError:  # the model takes only the values that it knows
        return None
    predicted = np.average(curves, axis=0, weights=_stood_for(ctx, rows))
    if not np.isfinite(predicted).all():
        return None
    beyond = [side for side in (predicted[grid <= known[0]], predicted[grid >= known[1]]) if len(side) > 1]
    unmoved = bool(beyond) and np.ptp(predicted) > 0 and all(np.ptp(side) == 0 for side in beyond)
    outcomes = _outcomes(ctx, column, grid[0], grid[-1])
    points = pd.DataFrame({"at": grid, "predicted": predicted})
    return Curve(column, points, outcomes, trained, splits, splits is not None or bool(unmoved))


def _stood_for(ctx: Context, rows: Ints) -> Floats:
    """Each sampled row weighs as much as all the rows predicted most like it, or chance would shift the whole curve."""
    predicted = shared.predictions(ctx)
    levels, level = np.unique(predicted[rows], return_inverse=True)
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, predicted)
    own = ctx.weights[rows]
    return own * (np.bincount(nearest, ctx.weights, len(levels)) / np.bincount(level, own))[level]


def _bulk(values: Floats) -> Floats:
    """The range of the values, less a lowest or highest one that lies far from all the others."""
    distinct = np.unique(values)
    if len(distinct) < 10:
        return distinct[[0, -1]]
    far = _FAR * (distinct[-2] - distinct[1])
    return distinct[[int(distinct[1] - distinct[0] > far), -1 - int(distinct[-1] - distinct[-2] > far)]]


def _outcomes(ctx: Context, column: Column, start: float, stop: float) -> pd.DataFrame:
    sides = {}
    if ctx.has_y_train:
        sides[False] = (column.numbers(column.train), ctx.observed_train, ctx.weights_train)
    if ctx.has_y:
        sides[True] = (column.numbers(), ctx.observed, ctx.weights)
    means = []
    for is_new, (at, outcome, weights) in sides.items():
        rows = pd.DataFrame({"at": at, "outcome": outcome, "weight": weights})[(at >= start) & (at <= stop)]
        means.append(binned_means(rows, 10).assign(held_out=is_new))
    return pd.concat(means) if means else pd.DataFrame(columns=["at", "outcome", "held_out", "rows"], dtype=float)


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]
