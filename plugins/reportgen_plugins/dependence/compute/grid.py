"""The values at which a column is tried, chosen so that outliers and codes such as 999 cannot stretch the axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column
from reportgen.arrays import Floats, Ints
from reportgen.columns import empty_stretches, placeholders
from reportgen.privacy import FEWEST_ROWS

WEEK = 7
_MOST_POINTS = 32
_MOST_VALUES = 48
_MOST_LEVELS = 10
_FENCE, _OUTER_FENCE = 4, 40  # interquartile ranges
_MOST_OUTLIERS = 0.025  # of the rows, at each end; any more are a part of the data, up to the outer fence
_DOMINANT_SHARE = 1 / 3
_MOST_BANDS = 12
_FEW_VALUES = 24  # a column with no more has bands small enough for most values to have their own
_MOST_BANDS_OF_FEW_VALUES = 40
_AMPLE_BAND = 20  # rows
_SHORTEST_END_STEP = 0.55  # of a step
_MANY_BEYOND = 0.02  # of the rows, which earn an end its point however short the step


@dataclass(frozen=True, eq=False)
class ValueGrid:
    """The first `ordered` points rise in order. The rest stand alone: levels, codes, infinities and "missing"."""

    values: list[Any]  # as the model takes them
    numbers: Floats  # as `Column.numbers` gives them
    ordered: int
    exact: bool  # each row has one of these values; otherwise it counts towards the nearest
    point_of: Ints  # for each row, or -1 if the grid does not reach it
    breaks: Ints  # the ordered points that come after a stretch with no data

    @property
    def counts(self) -> Ints:
        """The rows at each point."""
        return np.bincount(self.point_of + 1, minlength=len(self.values) + 1)[1:]


def grid_for(column: Column, numbers: Floats) -> ValueGrid:
    """`numbers` are those of the rows that the grid is to cover."""
    point_of = np.full(len(numbers), -1)
    breaks = np.empty(0, np.intp)
    if column.kind == "category":
        points, ordered = _levels(column)
        values = list(column.counts.index[points.astype(np.intp)])
        exact = True
        first_lone = 0
    else:
        finite = numbers[np.isfinite(numbers)]
        codes = placeholders(finite)
        line, exact, low, high = _line(finite[~np.isin(finite, codes)], is_date=column.kind == "date")
        reached = (numbers >= low) & (numbers <= high)
        stretches = empty_stretches(numbers[reached])
        line = _outside(stretches, line, low, high)
        if len(line) and not column.takes_new_values:
            known = np.unique(finite)  # the model may take each text as a level, and know no others
            line = np.unique(known[np.searchsorted(known, line).clip(max=len(known) - 1)])
        infinities = [end for end in (-np.inf, np.inf) if np.count_nonzero(numbers == end) >= FEWEST_ROWS]
        points = np.concatenate([line, codes, infinities])
        ordered = first_lone = len(line)
        values = column.from_numbers(points).tolist()
        breaks = np.setdiff1d(np.searchsorted(line, stretches.mean(axis=1)), [0, ordered])
        # Just past halfway, so that rounding does not decide where a halfway value goes.
        point_of[reached] = np.searchsorted(line[:-1] + 0.5001 * np.diff(line), numbers[reached])
    for point in range(first_lone, len(points)):
        point_of[numbers == points[point]] = point
    if np.isnan(numbers).sum() >= FEWEST_ROWS:
        point_of[np.isnan(numbers)] = len(points)
        points = np.append(points, np.nan)
        values.append(np.nan)
    return ValueGrid(values, points, ordered, exact, point_of, breaks)


def bands(grid: ValueGrid) -> Ints:
    """Each point's band. Neighbours are pooled until they hold enough rows to average; other points stay alone."""
    counts = grid.counts[: grid.ordered]
    n_spread = counts.sum() - counts.max(initial=0)  # one very common value must not swallow the rest
    most_bands = _MOST_BANDS_OF_FEW_VALUES if grid.exact and grid.ordered <= _FEW_VALUES else _MOST_BANDS
    enough = max(FEWEST_ROWS, min(_AMPLE_BAND, n_spread // 3), n_spread // most_bands)
    band_of = []
    band = n_held = 0
    for following, (count, n_later) in enumerate(zip(counts, counts.sum() - counts.cumsum(), strict=True), 1):
        band_of.append(band)
        n_held += count
        if min(n_held, n_later) >= (min(enough, _AMPLE_BAND) if following in grid.breaks else enough):
            band += 1
            n_held = 0
    first_lone_band = band + 1 if band_of else 0
    return np.append(band_of, first_lone_band + np.arange(len(grid.values) - grid.ordered)).astype(np.intp)


def _levels(column: Column) -> tuple[Floats, int]:
    """The ranks of the levels to try, and how many of them have an order."""
    levels = column.counts.index[column.counts.to_numpy() >= FEWEST_ROWS]
    if getattr(levels.dtype, "ordered", False) or pd.api.types.infer_dtype(list(levels)) == "boolean":
        ranks = levels[: 2 * _MOST_LEVELS].argsort()
        return ranks.astype(float), len(ranks)
    return np.arange(min(len(levels), _MOST_LEVELS), dtype=float), 0


def _ranges(finite: Floats) -> tuple[tuple[float, float], tuple[float, float]]:
    """The core, from the 1st to the 99th percentile within a fence, and the same with the tails that hold many rows.

    A value that a third of rows share is set aside first.
    """
    values, counts = np.unique(finite, return_counts=True)
    common = values[counts > _DOMINANT_SHARE * len(finite)]
    rest = finite[~np.isin(finite, common)]
    if len(rest) < FEWEST_ROWS:
        rest = finite
    levels = [0.01, _MOST_OUTLIERS, 0.25, 0.75, 1 - _MOST_OUTLIERS, 0.99]
    low, low_tail, first, third, high_tail, high = np.quantile(rest, levels, method="nearest")
    spread = (third - first) or np.ptp(np.append(common, first)) or abs(first) or 1
    core = [max(low, first - _FENCE * spread), min(high, third + _FENCE * spread), *common]
    whole = [*core, max(low_tail, first - _OUTER_FENCE * spread), min(high_tail, third + _OUTER_FENCE * spread)]
    return (min(core), max(core)), (min(whole), max(whole))


def _line(finite: Floats, *, is_date: bool) -> tuple[Floats, bool, float, float]:
    """The points, whether they are the values themselves, and the lowest and highest value that they stand for."""
    if len(finite) < FEWEST_ROWS:
        return np.empty(0), True, np.inf, -np.inf
    core, whole = _ranges(finite)
    line, exact, low, high = _even_line(finite, *whole, is_date=is_date)
    if not exact and high - low > 2 * (core[1] - core[0]):  # steps that suit the tails would skip most rows
        fine = _even_line(finite, *core, is_date=is_date)[0]
        line = np.concatenate([line[line < fine[0]], fine, line[line > fine[-1]]])
    return line, exact, low, high


def _even_line(finite: Floats, low: float, high: float, *, is_date: bool) -> tuple[Floats, bool, float, float]:
    inside = finite[(finite >= low) & (finite <= high)]
    values = np.unique(inside)
    low, high = values[0], values[-1]
    whole = not (values % 1).any()
    if len(values) <= max(2, min(_MOST_VALUES, len(inside) // 2)) or (whole and high - low < _MOST_POINTS):
        return values, True, low, high
    least = (high - low) / _MOST_POINTS
    if is_date and least > 1:
        # Whole weeks, lest a model's weekday effect pass for a wave through the year.
        return _multiples(WEEK * np.ceil(least / WEEK), low, high), False, low, high
    decimals = -int(np.floor(np.log10(least)))
    steps = np.array([1, 2, 5, 10]) / 10.0**decimals
    step = steps[np.searchsorted(steps[:-1], least)]
    line = _multiples(step, low, high)
    ends = _multiples(max(step / 10, 1 if whole else 0), low, high)[[0, -1]]
    # No point lies outside the data, where the model may not be defined, so an end may be a shorter step.
    are_many_beyond = np.array([(inside < line[0]).mean(), (inside > line[-1]).mean()]) >= _MANY_BEYOND
    ends = ends[are_many_beyond | (np.abs(ends - line[[0, -1]]) > _SHORTEST_END_STEP * step)]
    return np.unique(np.append(line, ends).round(max(decimals + 1, 0))), False, low, high


def _outside(stretches: Floats, line: Floats, low: float, high: float) -> Floats:
    """The line's points that are in no empty stretch. Values that would be left with no point keep the nearest."""
    if not len(stretches):
        return line
    kept = []
    for start, end in np.array([low, *stretches.ravel(), high]).reshape(-1, 2):
        own = line[(line >= start) & (line <= end)]
        kept.append(own if len(own) else line[[np.abs(line - (start + end) / 2).argmin()]])
    return np.unique(np.concatenate(kept))


def _multiples(step: float, low: float, high: float) -> Floats:
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
