"""The average prediction at combinations of two columns' values."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column, Context
from reportgen.arrays import Floats
from reportgen.columns import OTHER

_ROWS = 100
_MOST_LINES = 4
_MOST_LEVELS = 8
_MOST_RANGES = 12
_MOST_VALUES = 24  # a column with no more has a point for each
_ROWS_PER_POINT = 8


@dataclass(frozen=True, eq=False)
class GridAxis:
    """Values that stand for a column: its common levels, or the middles of ranges with equally many rows."""

    column: Column
    values: list[Any]
    shares: Floats

    @property
    def breaks(self) -> list[int]:
        """The points that no line leads to: "missing", and those on the far side of an infinity."""
        numbers = self.column.numbers(pd.Series(self.values, dtype=self.column.values.dtype))
        is_apart = ~np.isfinite(numbers)
        return (np.flatnonzero(is_apart[1:] | is_apart[:-1]) + 1).tolist()

    @property
    def labels(self) -> list[str]:
        return self.column.show_apart(self.values)


@dataclass(frozen=True, eq=False)
class Surface:
    along: GridAxis
    lines: GridAxis
    means: Floats  # lines by values along, on the raw scale

    def contrasting(self) -> "Surface":
        """With only a few lines: the commonest, then each time the one least parallel to those kept."""
        shapes = self.means - np.average(self.means, axis=1, weights=self.along.shares, keepdims=True)
        gaps = np.average(np.square(shapes[:, None] - shapes), axis=2, weights=self.along.shares)
        gaps = (gaps / (gaps.max() or 1)).round(6)
        kept = [int(self.lines.shares.argmax())]
        while len(kept) < min(_MOST_LINES, len(gaps)):
            nearest = gaps[kept].min(axis=0)
            nearest[kept] = -1
            kept.append(int(nearest.argmax()))
        kept.sort()
        lines = GridAxis(self.lines.column, [self.lines.values[line] for line in kept], self.lines.shares[kept])
        return Surface(self.along, lines, self.means[kept])._in_order()

    def _in_order(self) -> "Surface":
        """Levels that have no order of their own go from the highest prediction down, so that lines do not zigzag."""
        if self.along.column.kind != "category":
            return self
        order = np.lexsort([-self.means.mean(axis=0).round(9), pd.isna(np.array(self.along.values, object))])
        along = GridAxis(self.along.column, [self.along.values[at] for at in order], self.along.shares[order])
        return Surface(along, self.lines, self.means[:, order])


def surface_of(ctx: Context, rows: pd.DataFrame, first: Hashable, second: Hashable) -> Surface | None:
    """None if a column is private, or has too few rows at each value."""
    columns = [ctx.column(first), ctx.column(second)]
    if any(column.private for column in columns):
        return None
    few, many = sorted(columns, key=_unfitness_for_lines)
    along = _grid_axis(ctx, many, most_ranges=_MOST_RANGES)
    lines = _grid_axis(ctx, few, most_ranges=_MOST_LEVELS)
    if min(len(along.values), len(lines.values)) < 2:
        return None
    base = rows.iloc[:_ROWS]
    altered = base.iloc[np.tile(np.arange(len(base)), len(lines.values))].reset_index(drop=True)
    altered[few.name] = pd.Series(lines.values, dtype=few.values.dtype).repeat(len(base)).reset_index(drop=True)
    curves = ctx.explainer.ice(altered, many.name, pd.Series(along.values, dtype=object), "raw")
    return Surface(along, lines, curves.reshape(len(lines.values), len(base), -1).mean(axis=1))


def share_beyond_log_odds(surface: Surface) -> float:
    """Of a joint effect on a probability, the share that is left when the two effects may add up in log-odds.

    Effects that add up in log-odds seem to interact in a probability, only because it cannot pass 0 or 1.
    """
    from scipy.optimize import least_squares
    from scipy.special import expit

    def angle(probability: Floats) -> Floats:  # gives a gap between two rare rates its due
        return np.arcsin(np.sqrt(probability))

    angles = angle(surface.means.round(9).clip(0, 1))
    n_lines = len(surface.lines.values)
    root_weights = np.sqrt(np.outer(surface.lines.shares, surface.along.shares))
    interaction = surface.means - np.average(surface.means, axis=0, weights=surface.lines.shares)
    interaction -= np.average(interaction, axis=1, weights=surface.along.shares, keepdims=True)

    def misfit(effects: Floats) -> Floats:
        return (root_weights * (angle(expit(effects[:n_lines, None] + effects[n_lines:])) - angles)).ravel()

    unexplained = 2 * least_squares(misfit, np.zeros(sum(angles.shape)), max_nfev=30).cost
    return round(float(min(unexplained / max(np.square(root_weights * interaction).sum(), 1e-18), 1)), 3)


def _unfitness_for_lines(column: Column) -> tuple[bool, bool, int]:
    """Lines best suit a column with so few values that each has one, and next a column of levels."""
    return len(column.counts) > _MOST_LINES, column.kind != "category", len(column.counts)


def _grid_axis(ctx: Context, column: Column, most_ranges: int) -> GridAxis:
    if column.kind == "category":
        most = _MOST_LEVELS
    else:
        # Ranges of equal size would hide an effect that lies among a column's rarer values.
        most = _MOST_VALUES if len(column.counts) <= _MOST_VALUES else most_ranges
    groups = column.groups(min(most, max(ctx.n_rows // _ROWS_PER_POINT, 2)))
    numbers = column.numbers()
    values, shares = [], []
    for code, label in enumerate(groups.cat.categories):
        members = np.flatnonzero(groups.cat.codes.to_numpy() == code)
        middle = members[np.argsort(numbers[members], kind="stable")[len(members) // 2]]
        if label != OTHER:
            value, number = column.values.iloc[middle], numbers[middle]
            if column.kind == "number" and np.isfinite(number) and number % 1 and len(column.counts) > _MOST_VALUES:
                value = column.from_number(_rounded(number, numbers[members]))
            values.append(value)
            shares.append(ctx.weights[members].sum())
    return GridAxis(column, values, np.array(shares) / sum(shares))


def _rounded(value: float, group: Floats) -> float:
    """As round a number as still stands for its group."""
    width = np.ptp(np.quantile(group[np.isfinite(group)], [0.25, 0.75]))
    return round(float(value), -int(np.floor(np.log10(width)))) if width else value
