"""What the prediction does as a column leaves the range that the model knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Floats, Ints
from reportgen.columns import ordinary_range
from reportgen.kinds import FIRST_DAY, LAST_DAY, TimesOfDay
from reportgen_plugins.extrapolation.compute.rows import share_of
from reportgen_plugins.extrapolation.compute.trend import binned_means

_POINTS = 61
_MOST_SPLIT_COLUMNS = 6
_MOST_TRIED = 4
_LAST_MINUTE = 24 - 1 / 60
_MARGIN = 0.12  # of the range, drawn beyond each end
_CURVE_ROWS = 100
_SPLIT_ROWS = 500
_OUTCOME_BINS = 10
_FEWEST_VALUES = 10
_LEAST_MIDDLE_HALF = 0.08  # of the range


@dataclass(frozen=True, eq=False)
class ReachCurve:
    column: Column
    points: pd.DataFrame  # `at` and the mean `predicted`
    outcomes: pd.DataFrame  # `at`, the mean `outcome`, `held_out` and `rows`
    trained: tuple[float, float] | None
    splits: tuple[float, float] | None
    flat: bool  # whether the prediction stays the same beyond the training range
    runs_on: bool  # whether it keeps moving beyond each end


def first_curve(ctx: Context, columns: Iterable[Column]) -> ReachCurve | None:
    """The curve of the first of these columns that can be drawn."""
    drawable = (column for column in columns if column.takes_new_values and not column.private)
    return next(filter(None, (_curve(ctx, column) for column in islice(drawable, _MOST_TRIED))), None)


def evenly_spread(columns: Iterable[Column]) -> list[Column]:
    """The numeric columns, those first whose chart would not be a few steps or mostly outliers."""

    def is_awkward(column: Column) -> bool:
        values = _finite(column.numbers(column.train))  # the chart spans the training range
        if len(np.unique(values)) < _FEWEST_VALUES:
            return True
        return bool(np.ptp(np.quantile(values, [0.25, 0.75])) < _LEAST_MIDDLE_HALF * np.ptp(values))

    return sorted((column for column in columns if column.kind == "number"), key=is_awkward)


def outermost_splits(ctx: Context) -> pd.DataFrame:
    """For the leading numeric columns, where the trees go flat, and the share of rows that lie past that."""
    columns = map(ctx.column, shared.influence(ctx).index)
    numeric = (column for column in columns if column.kind == "number" and not column.private)
    records = []
    for column in islice(numeric, _MOST_SPLIT_COLUMNS):
        if splits := splits_of(ctx, column):
            values = column.numbers()
            records.append((column.name, *splits, share_of(ctx, (values <= splits[0]) | (values > splits[1]))))
    return pd.DataFrame(records, columns=["feature", "lowest_split", "highest_split", "beyond"])


@shared.memoised
def splits_of(ctx: Context, column: Column) -> tuple[float, float] | None:
    return ctx.explainer.split_range(ctx.X.iloc[ctx.sample("reach", _SPLIT_ROWS)], column.name, column.storage)


def _curve(ctx: Context, column: Column) -> ReachCurve | None:
    values = _finite(column.numbers())
    if not len(values):
        return None
    train = np.empty(0) if column.train is None else _finite(column.numbers(column.train))
    splits = splits_of(ctx, column) if column.kind == "number" else None
    trained = (float(train.min()), float(train.max())) if len(train) else None
    known = trained or splits
    if not known or (grid := _grid(column, values, train, known)) is None:
        return None
    rows = ctx.sample("reach", _CURVE_ROWS)
    try:
        ice = ctx.explainer.ice(ctx.X.iloc[rows], column.name, column.from_numbers(grid))
    except ValueError:  # the model takes only the values that it knows
        return None
    predicted = np.average(ice, axis=0, weights=_stood_for(ctx, rows))
    if not np.isfinite(predicted).all():
        return None
    tails = [side for side in (predicted[grid <= known[0]], predicted[grid >= known[1]]) if len(side) > 1]
    has_flat_tails = bool(tails) and np.ptp(predicted) > 0 and all(np.ptp(tail) == 0 for tail in tails)
    return ReachCurve(
        column,
        points=pd.DataFrame({"at": grid, "predicted": predicted}),
        outcomes=_outcomes(ctx, column, grid[0], grid[-1]),
        trained=trained,
        splits=splits,
        flat=splits is not None or bool(has_flat_tails),
        runs_on=bool(tails) and all(tail[0] != tail[1] and tail[-2] != tail[-1] for tail in tails),
    )


def _grid(column: Column, values: Floats, train: Floats, known: tuple[float, float]) -> Floats | None:
    """Points over the `known` range and most of the values, and a margin beyond. None if there is no range."""
    ends = [*known, *np.quantile(values, [0.01, 0.99], method="nearest")]
    low, high = min(ends), max(ends)
    if low == high:
        return None
    # The axis stops short of a placeholder, such as the year 1000.
    seen = train if len(train) else values
    ordinary_low, ordinary_high = ordinary_range(seen)
    cut_low = seen.min() < ordinary_low and low == known[0] < ordinary_low
    cut_high = seen.max() > ordinary_high and high == known[1] > ordinary_high
    low = ordinary_low if cut_low else low
    high = ordinary_high if cut_high else high
    margin = _MARGIN * (high - low)
    start = low if cut_low else low - margin
    stop = high if cut_high else high + margin
    if low >= 0:  # a column that is never negative may pass through a logarithm or a root
        start = max(start, low / 2)
    if isinstance(column.storage, TimesOfDay):
        stop = min(stop, max(high, _LAST_MINUTE))
    elif column.kind == "date":
        start, stop = max(start, FIRST_DAY), min(stop, LAST_DAY)
    grid = np.unique([*np.linspace(start, stop, _POINTS), *(end for end in known if start <= end <= stop)])
    are_whole = not (values % 1).any() and not (train % 1).any()
    return np.unique(grid.round()) if are_whole else grid


def _stood_for(ctx: Context, rows: Ints) -> Floats:
    """Each sampled row weighs as much as all the rows predicted most like it, or chance would shift the whole curve."""
    predicted = shared.predictions(ctx)
    levels, level = np.unique(predicted[rows], return_inverse=True)
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, predicted)
    own = ctx.weights[rows]
    return own * (np.bincount(nearest, ctx.weights, len(levels)) / np.bincount(level, own))[level]


def _outcomes(ctx: Context, column: Column, start: float, stop: float) -> pd.DataFrame:
    sides = {}
    if ctx.has_y_train:
        sides[False] = (column.numbers(column.train), ctx.observed_train, ctx.weights_train)
    if ctx.has_y:
        sides[True] = (column.numbers(), ctx.observed, ctx.weights)
    means = []
    for is_new, (at, outcome, weights) in sides.items():
        rows = pd.DataFrame({"at": at, "outcome": outcome, "weight": weights})[(at >= start) & (at <= stop)]
        means.append(binned_means(rows, _OUTCOME_BINS).assign(held_out=is_new))
    return pd.concat(means) if means else pd.DataFrame(columns=["at", "outcome", "held_out", "rows"], dtype=float)


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]
