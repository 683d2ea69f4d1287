"""One column's curves: each row's own (ICE), their mean and median, and accumulated local effects."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.compute.grid import ValueGrid, bands, grid_for

_CORRELATED = 0.7
_FEWEST_TO_CORRELATE = 30
_BITS_KEPT = 36


@dataclass(frozen=True)
class Sampling:
    traced: int  # the most rows that get a curve
    counted: int = 100_000  # the most that place the grid, and give its shares


Scale = Literal["output", "raw"]
Tracer = Callable[[Ints, ValueGrid, Scale], Floats]  # the prediction for these rows at each point


@dataclass(frozen=True, eq=False)
class IceCurves:
    column: Column
    grid: ValueGrid
    counted: Ints  # the positions of the rows that `grid.point_of` places
    shares: Floats  # of all those rows' weight, at each point
    rows: Ints  # the positions of the rows that have a line in `ice`
    weights: Floats
    ice: Floats  # rows by points
    trace: Tracer
    cycle: shared.Cycle | None = None  # if `column` is that part of a date

    @cached_property
    def labels(self) -> list[str]:
        return self.column.show_apart(self.grid.values)

    @cached_property
    def mean(self) -> Floats:
        """The partial dependence: the average prediction at each point."""
        return np.average(self.ice, axis=0, weights=self.weights)

    @property
    def span(self) -> float:
        return float(np.ptp(self.mean))

    @property
    def share_left_out(self) -> float:
        """Of the rows' weight, that which no point stands for."""
        return 1 - float(self.shares.sum())

    @cached_property
    def lines(self) -> Floats:
        """The centred ICE curves, rows by points."""
        return self.centred(self.ice)

    @cached_property
    def band_of(self) -> Ints:
        return bands(self.grid)

    def centred(self, curves: Floats) -> Floats:
        """Each curve less its own average over the column's values."""
        return curves - np.average(curves, axis=-1, weights=self.shares, keepdims=True)

    def quantile(self, share: float) -> Floats:
        return stats.quantile(self.lines, share, self.weights)

    def by_band(self, curves: Floats) -> Floats:
        """Curves averaged within each band, which evens out a forest's small steps."""
        members = (self.band_of[:, None] == np.unique(self.band_of)) * (self.shares[:, None] + 1e-300)
        return np.einsum("...p,pb->...b", curves, members / members.sum(axis=0))

    @property
    def has_axis(self) -> bool:
        """Whether it is drawn as a line, rather than value by value."""
        return self.column.kind != "category" and self.grid.ordered > 2

    @property
    def empty_stretches(self) -> list[tuple[str, str]]:
        """The points on either side of each stretch that has no data, and so no line."""
        return [(self.labels[at - 1], self.labels[at]) for at in self.grid.breaks] if self.has_axis else []

    @property
    def ordered_bands(self) -> int:
        return len(np.unique(self.band_of[: self.grid.ordered]))


def curve_of(ctx: Context, name: Hashable, sampling: Sampling) -> IceCurves | None:
    """None if the rows offer fewer than two values to try."""

    def trace(rows: Ints, grid: ValueGrid, scale: Scale) -> Floats:
        return ctx.explainer.ice(ctx.X.iloc[rows], name, pd.Series(grid.values, dtype=object), scale)

    return None if ctx.column(name).nested else traced_curve(ctx, ctx.column(name), trace, sampling)


def traced_curve(
    ctx: Context, column: Column, trace: Tracer, sampling: Sampling, cycle: shared.Cycle | None = None
) -> IceCurves | None:
    counted = ctx.sample("dependence counts", sampling.counted)
    grid = grid_for(column, column.numbers()[counted])
    if len(grid.values) < 2:
        return None
    weights = ctx.weights[counted]
    shares = np.bincount(grid.point_of + 1, weights, len(grid.values) + 1)[1:] / weights.sum()
    rows = shared.representative_rows(ctx, sampling.traced)
    ice = steadied(trace(rows, grid, "output"))
    return IceCurves(column, grid, counted, shares, rows, ctx.weights[rows], ice, trace, cycle)


def steadied(values: Floats) -> Floats:
    """Without the last bits, which vary with a model's threads and would settle ties."""
    unit = 2.0 ** (np.frexp(np.abs(values).max())[1] - _BITS_KEPT)
    return np.round(values / unit) * unit


def companion(ctx: Context, name: Hashable, among: Sequence[Hashable]) -> Hashable | None:
    """The one of those columns that moves most closely with this one, if any does strongly."""
    table = shared.associations(ctx)
    if name not in table or ctx.n_rows < _FEWEST_TO_CORRELATE:
        return None
    strengths = table[name][table.index.isin(among)].drop([name], errors="ignore")
    return strengths.idxmax() if strengths.max() >= _CORRELATED else None


def local_effects(curve: IceCurves) -> Floats:
    """ALE: each step between two points is averaged over the rows that lie there (the nearest five, if fewer do)."""
    ordered = curve.grid.ordered
    line = curve.grid.numbers[:ordered]
    own = curve.column.numbers(curve.column.values.iloc[curve.rows])[:, None]
    distance = np.maximum(line[:-1] - own, own - line[1:]).clip(min=0)  # rows by steps
    distance = np.nan_to_num(distance, nan=np.inf)
    near = distance <= np.sort(distance, axis=0)[:FEWEST_ROWS][-1]
    steps = np.average(np.diff(curve.ice[:, :ordered]), axis=0, weights=near * curve.weights[:, None])
    effects = np.append(0, steps.cumsum())
    effects += np.average(curve.centred(curve.mean)[:ordered] - effects, weights=curve.shares[:ordered])
    return np.append(effects, np.full(len(curve.mean) - ordered, np.nan))
