"""One column's curves: each row's own (ICE), their mean and median, and accumulated local effects."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.grid import Grid, bands, grid_for

_COUNTED_ROWS = 100_000
_CORRELATED = 0.7

Scale = Literal["output", "raw"]
Tracer = Callable[[Ints, Grid, Scale], Floats]  # the prediction for these rows at each point


@dataclass(frozen=True, eq=False)
class Curve:
    column: Column
    grid: Grid
    counted: Ints  # the positions of the rows that `grid.point_of` places
    shares: Floats  # of all those rows' weight, at each point
    rows: Ints  # the positions of the rows that have a line in `ice`
    weights: Floats
    ice: Floats  # rows by points
    trace: Tracer
    cycle: str = ""  # such as "hour", if `column` is that part of a date

    @cached_property
    def labels(self) -> list[str]:
        return self.column.show_apart(self.grid.values)

    @cached_property
    def mean(self) -> Floats:
        """The partial dependence: the average prediction at each point."""
        return np.average(self.ice, axis=0, weights=self.weights)

    @cached_property
    def lines(self) -> Floats:
        return self.centred(self.ice)

    @cached_property
    def band_of(self) -> Ints:
        return bands(self.grid)

    def centred(self, curves: Floats) -> Floats:
        """Each curve less its own average over the column's values."""
        return curves - np.average(curves, axis=-1, weights=self.shares, keepdims=True)

    def quantile(self, share: float) -> Floats:
        return np.quantile(self.lines, share, axis=0, weights=self.weights, method="inverted_cdf")

    def by_band(self, curves: Floats) -> Floats:
        """Curves averaged within each band, which evens out a forest's small steps."""
        members = (self.band_of[:, None] == np.unique(self.band_of)) * (self.shares[:, None] + 1e-300)
        return np.einsum("...p,pb->...b", curves, members / members.sum(axis=0))

    @property
    def has_axis(self) -> bool:
        """Whether it is drawn as a line, rather than value by value."""
        return self.column.kind != "category" and self.grid.ordered > 2

    @property
    def ordered_bands(self) -> int:
        return len(np.unique(self.band_of[: self.grid.ordered]))


def curve_of(ctx: Context, name: Hashable, most_rows: int) -> Curve | None:
    """None if the rows offer fewer than two values to try."""

    def trace(rows: Ints, grid: Grid, scale: Scale) -> Floats:
        return ctx.explainer.ice(ctx.X.iloc[rows], name, pd.Series(grid.values, dtype=object), scale)

    return None if ctx.column(name).nested else traced_curve(ctx, ctx.column(name), trace, most_rows)


def traced_curve(ctx: Context, column: Column, trace: Tracer, most_rows: int, cycle: str = "") -> Curve | None:
    counted = ctx.sample("dependence counts", _COUNTED_ROWS)
    grid = grid_for(column, column.numbers()[counted])
    if len(grid.values) < 2:
        return None
    weights = ctx.weights[counted]
    shares = np.bincount(grid.point_of + 1, weights, len(grid.values) + 1)[1:] / weights.sum()
    rows = ctx.sample("dependence", most_rows)
    ice = steadied(trace(rows, grid, "output"))
    return Curve(column, grid, counted, shares, rows, ctx.weights[rows], ice, trace, cycle)


def steadied(values: Floats) -> Floats:
    """Without the last bits, which vary with a model's threads and would settle ties."""
    unit = 2.0 ** (np.frexp(np.abs(values).max())[1] - 36)
    return np.round(values / unit) * unit


@shared.memoised
def prediction_spread(ctx: Context) -> float:
    """The standard deviation of the predictions, against which an effect counts as large or small."""
    predicted = shared.predictions(ctx)
    return max(float(stats.variance(predicted, ctx.weights)) ** 0.5, 1e-9 * np.abs(predicted).max(), 1e-300)


def companion(ctx: Context, name: Hashable, least: float = _CORRELATED) -> Hashable | None:
    """The column that moves most closely with this one, if any does strongly."""
    table = shared.associations(ctx)
    if name not in table or len(table) < 2 or ctx.n_rows < 30:
        return None
    strengths = table[name].drop([name])
    return strengths.idxmax() if strengths.max() >= least else None


def local_effects(curve: Curve) -> Floats:
    """ALE: each step between two points is averaged over the rows that lie there (the nearest five, if fewer do)."""
    ordered, column = curve.grid.ordered, curve.column
    line, own = curve.grid.numbers[:ordered], column.numbers(column.values.iloc[curve.rows])[:, None]
    distance = np.nan_to_num(np.maximum(np.maximum(line[:-1] - own, own - line[1:]), 0), nan=np.inf)
    near = distance <= np.sort(distance, axis=0)[:FEWEST_ROWS][-1]
    steps = np.average(np.diff(curve.ice[:, :ordered]), axis=0, weights=near * curve.weights[:, None])
    effects = np.append(0, steps.cumsum())
    effects += np.average(curve.centred(curve.mean)[:ordered] - effects, weights=curve.shares[:ordered])
    return np.append(effects, np.full(len(curve.mean) - ordered, np.nan))
