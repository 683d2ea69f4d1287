"""The average prediction at combinations of two columns' values."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Floats, Ints
from reportgen.columns import MISSING, OTHER, line_breaks
from reportgen.privacy import FEWEST_ROWS

CHARTED_ROWS = 100
_MOST_LINES = 4
_MOST_LEVELS = 8
_MOST_RANGES = 12
_MOST_VALUES = 24  # a column with no more has a point for each
_ROWS_PER_POINT = 8
_CALENDAR_HANDICAP = 2  # dates along the calendar wander through each cycle, and so show its interactions too


@dataclass(frozen=True, eq=False)
class GridAxis:
    """Values that stand for a column: its common levels, or the middles of ranges with equally many rows."""

    column: Column
    values: list[Any]
    shares: Floats

    @property
    def breaks(self) -> list[int]:
        """The points that no line leads to: "missing", and those beside a code or beyond a stretch with no data."""
        points = self.column.numbers(pd.Series(self.values, dtype=self.column.values.dtype))
        if self.column.kind == "category":
            return (np.flatnonzero(np.isnan(points[1:])) + 1).tolist()
        return line_breaks(self.column.numbers(), points).tolist()

    @property
    def labels(self) -> list[str]:
        return self.column.show_apart(self.values)

    @property
    def name(self) -> str:
        return self.column.label

    @property
    def title(self) -> str:
        return self.column.title

    def taking(self, points: list[int] | Ints) -> "GridAxis":
        return replace(self, values=[self.values[point] for point in points], shares=self.shares[points])

    def set_in(self, rows: pd.DataFrame, positions: Ints) -> pd.DataFrame:
        """The rows once for each value, with the column set to it. `positions` are theirs among all rows."""
        repeated = rows.iloc[np.tile(np.arange(len(rows)), len(self.values))].reset_index(drop=True)
        repeated[self.column.name] = self._cells(positions).reset_index(drop=True)
        return repeated

    def raw_predictions(self, ctx: Context, rows: pd.DataFrame, positions: Ints) -> Floats:
        """Rows by values."""
        return ctx.explainer.ice(rows, self.column.name, pd.Series(self.values, dtype=object), "raw")

    def _cells(self, positions: Ints) -> pd.Series:
        return pd.Series(self.values, dtype=self.column.values.dtype).repeat(len(positions))


@dataclass(frozen=True, eq=False)
class CycleAxis(GridAxis):
    """Its values are places on a cycle of a date, such as hours. Each row keeps the rest of its own date."""

    cycle: shared.Cycle

    @property
    def breaks(self) -> list[int]:
        return np.flatnonzero(np.isnan(self.values)).tolist()

    @property
    def labels(self) -> list[str]:
        names = dict(enumerate(self.cycle.labels))
        return [MISSING if np.isnan(place) else names.get(int(place), f"{place:.0f}") for place in self.values]

    @property
    def name(self) -> str:
        return f"{self.column.label} ({self.cycle.words})"

    @property
    def title(self) -> str:
        return self.name

    def raw_predictions(self, ctx: Context, rows: pd.DataFrame, positions: Ints) -> Floats:
        return ctx.explainer.predict(self.set_in(rows, positions), "raw").reshape(len(self.values), -1).T

    def _cells(self, positions: Ints) -> pd.Series:
        return self.column.from_numbers(self.cycle.moved(self.column, positions, np.array(self.values)).ravel())


@dataclass(frozen=True, eq=False)
class Surface:
    along: GridAxis
    lines: GridAxis
    means: Floats  # lines by values along, on the raw scale

    @property
    def interaction_variance(self) -> float:
        """What is left of the means once each column's own effect is taken out."""
        remainder = self.means - np.average(self.means, axis=0, weights=self.lines.shares)
        remainder -= np.average(remainder, axis=1, weights=self.along.shares, keepdims=True)
        return float(self.lines.shares @ np.square(remainder) @ self.along.shares)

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
        return Surface(self.along, self.lines.taking(kept), self.means[kept]).without_zigzags()

    def without_zigzags(self) -> "Surface":
        """Levels that have no order of their own go from the highest prediction down, so that lines do not zigzag."""
        if self.along.column.kind != "category":
            return self
        order = np.lexsort([-self.means.mean(axis=0).round(9), pd.isna(np.array(self.along.values, object))])
        return Surface(self.along.taking(order), self.lines, self.means[:, order])


def surface_of(ctx: Context, positions: Ints, first: Hashable, second: Hashable) -> Surface | None:
    """None if a column is private, or has too few rows at each value.

    Of the ways in which the model reads a date, it takes the one that shows most of the interaction.
    """
    columns = [ctx.column(first), ctx.column(second)]
    if any(column.private for column in columns):
        return None
    positions = positions[:CHARTED_ROWS]
    few, many = sorted(columns, key=_unfitness_for_lines)
    surfaces = [
        _tabulated(ctx, positions, along, lines)
        for along, lines in product(_axes(ctx, many, _MOST_RANGES), _axes(ctx, few, _MOST_LEVELS))
        if min(len(along.values), len(lines.values)) >= 2
    ]

    def evidence(surface: Surface) -> float:
        n_cycles = sum(isinstance(axis, CycleAxis) for axis in (surface.along, surface.lines))
        return float(surface.interaction_variance * _CALENDAR_HANDICAP**n_cycles)

    return max(surfaces, key=evidence, default=None)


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

    def misfit(effects: Floats) -> Floats:
        return (root_weights * (angle(expit(effects[:n_lines, None] + effects[n_lines:])) - angles)).ravel()

    unexplained = 2 * least_squares(misfit, np.zeros(sum(angles.shape)), max_nfev=30).cost
    return round(float(min(unexplained / max(surface.interaction_variance, 1e-18), 1)), 3)


def _tabulated(ctx: Context, positions: Ints, along: GridAxis, lines: GridAxis) -> Surface:
    n_lines = len(lines.values)
    curves = along.raw_predictions(ctx, lines.set_in(ctx.X.iloc[positions], positions), np.tile(positions, n_lines))
    return Surface(along, lines, curves.reshape(n_lines, len(positions), -1).mean(axis=1))


def _axes(ctx: Context, column: Column, most_ranges: int) -> list[GridAxis]:
    """One for each way in which the model reads the column. Only a date can have several."""
    reading = shared.date_reading(ctx, column.name)
    axes: list[GridAxis] = [_cycle_axis(ctx, column, cycle) for cycle in reading.cycles]
    if reading.follows_calendar:
        axes.append(_grid_axis(ctx, column, most_ranges))
    return axes


def _cycle_axis(ctx: Context, column: Column, cycle: shared.Cycle) -> CycleAxis:
    places, codes, counts = np.unique(cycle.places(column), return_inverse=True, return_counts=True)
    is_common = counts >= FEWEST_ROWS
    weights = np.bincount(codes, ctx.weights)[is_common]
    return CycleAxis(column, places[is_common].tolist(), weights / weights.sum(), cycle)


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
