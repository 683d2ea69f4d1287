"""Measures how far stretches of the signed rows' own time strayed from their whole, as seasons make them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc, ndtr, rel_entr

from reportgen import stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.profile import Bins, BinsSwing, ColumnProfile, Seasons, Swing, log_sizes
from reportgen.estimation.design import Design
from reportgen.estimation.estimate import Estimate, effective_rows
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.monitoring.periods import FEWEST_IN_PERIOD, months_of
from reportgen.workflows.monitoring.seasons import angle

_PARTS = (2, 4, 13, 52, 400)  # of a year: about a half, a quarter, a month, a week and a day
_STEPS = 4  # by which a stretch slides through its own length
_LEAST_LIKENESS = 0.1
_CHANCE = 0.01  # of taking sampling noise for a swing


@dataclass(frozen=True, eq=False)
class Binned:
    bins: Bins
    codes: Ints
    logs: Floats | None = None  # of the numbers' sizes, with gaps where they have none

    @classmethod
    def of(cls, bins: ColumnProfile, values: pd.Series) -> "Binned":
        """In small types, since a hundred are held at once."""
        codes, numbers = bins.read(values)
        if bins.log_mean is None or not isinstance(numbers, np.ndarray):
            return cls(bins, codes.astype(np.int8))
        logs, has_size = log_sizes(numbers, np.ones(len(numbers)))
        return cls(bins, codes.astype(np.int8), np.where(has_size, logs, np.nan).astype(np.float32))


def seasons_of(
    times: Floats,
    are_dates: bool,
    design: Design,
    scores: Floats,
    figures: Mapping[str, tuple[Estimate, Floats]],
    shares: Mapping[str, Binned],
    columns: Mapping[str, Binned],
) -> Seasons | None:
    """Each of the `figures` comes with the weights that it was taken with."""
    distinct = np.unique(times[np.isfinite(times)])
    if len(distinct) < 2:
        return None
    step = float(np.median(np.diff(distinct)))
    length = float(distinct[-1] - distinct[0]) + step
    swings = []
    for parts in _PARTS:
        stretches = _Stretches(np.nan_to_num((times - distinct[0]) / length, nan=1, posinf=1, neginf=1), parts, design)
        if not stretches.is_typical:
            break
        swings.append(
            Swing(
                length=_rounded(length / parts),
                figures={name: stretches.range_of(*figure) for name, figure in figures.items()},
                shares=stretches.swings_of(shares),
                columns=stretches.swings_of(columns),
            )
        )
        if length / parts <= step:
            break
    months = _monthly_means(times, scores, design) if are_dates else []
    days = pd.factorize(np.floor(times))[0]
    likeness = {
        name: stats.explained_share(one.codes.astype(float), days) for name, one in columns.items() if are_dates
    }
    return Seasons(
        are_dates=are_dates,
        length=_rounded(length),
        step=_rounded(step),
        swings=swings,
        months=months,
        days=int(days.max()) + 1 if are_dates else 0,
        day_correlations={name: round(own, 2) for name, own in likeness.items() if own >= _LEAST_LIKENESS},
    )


class _Stretches:
    """Overlapping stretches of one length, less those with too few rows or entities to keep a figure of."""

    def __init__(self, places: Floats, parts: int, design: Design) -> None:
        """`places` run from 0 to under 1, and are 1 for a row with no time."""
        self._size, self._design = parts * _STEPS, design
        self._cells = (places * self._size + 1e-9).astype(np.intp)
        rows = self._every_sum(np.ones(len(places)))[:, 0]
        self._kept: Bools = rows >= FEWEST_IN_PERIOD
        if design.entities is not None:
            order = np.argsort(self._cells)
            bounds, entities = np.searchsorted(self._cells[order], np.arange(self._size + 1)), design.entities[order]
            for first in np.flatnonzero(self._kept):
                self._kept[first] = len(np.unique(entities[bounds[first] : bounds[first + _STEPS]])) >= FEWEST_ROWS
        self.is_typical = bool(rows[self._kept].sum() > rows.sum() / 2)

    def range_of(self, figure: Estimate, weights: Floats) -> tuple[float, float]:
        """How far below and above the whole's a stretch's figure lay, by the influences of its rows."""
        shares = self._sum(weights)[:, 0] / weights.sum()
        moves = self._sum(figure.influence)[:, 0] / shares
        errors = figure.error * np.sqrt(np.maximum(1 / shares - 1, 1e-9))
        if not figure.error or 2 * ndtr(-np.abs(moves / errors).max()) * len(moves) > _CHANCE:
            return 0.0, 0.0
        return _rounded(min(moves.min(), 0), 3), _rounded(max(moves.max(), 0), 3)

    def swings_of(self, binned: Mapping[str, Binned]) -> dict[str, BinsSwing]:
        return {name: swing for name, one in binned.items() if (swing := self._swing(one))}

    def _swing(self, binned: Binned) -> BinsSwing | None:
        weights, correlation = self._design.row_weights, binned.bins.entity_correlation
        whole = np.bincount(binned.codes, weights, len(binned.bins.shares)) / weights.sum()
        masses = self._sum(weights, binned.codes, len(whole))
        shares = masses / masses.sum(axis=1, keepdims=True)
        rows = masses.sum(axis=1) ** 2 / self._sum(np.square(weights))[:, 0]
        of_entity = effective_rows(weights) / effective_rows(Design(weights, self._design.entities))
        rows /= 1 + correlation * (of_entity - 1)
        statistic = (2 * rows * rel_entr(shares, whole).sum(axis=1)).max()
        if (used := np.count_nonzero(whole)) < 2 or chdtrc(used - 1, max(statistic, 0)) * len(rows) > _CHANCE:
            return None
        fullest = (shares[:, :-1].max(axis=1) / np.maximum(1 - shares[:, -1], 1e-9)).max()
        return BinsSwing(
            angle=round(float(angle(shares, whole).max()), 3),
            fullest=round(float(fullest), 2),
            emptiest=round(float(shares[:, -1].max()), 2),
            log_moves=(0.0, 0.0) if binned.logs is None else self._log_moves(binned.logs),
        )

    def _log_moves(self, logs: Floats) -> tuple[float, float]:
        weights, logs = self._design.row_weights * np.isfinite(logs), np.nan_to_num(logs)
        masses = self._sum(weights)
        moves = self._sum(weights * (logs - np.average(logs, weights=weights)))[masses > 0] / masses[masses > 0]
        return round(float(moves.min(initial=0)), 1) + 0, round(float(moves.max(initial=0)), 1) + 0

    def _sum(self, amounts: Floats, codes: Ints | int = 0, width: int = 1) -> Floats:
        return self._every_sum(amounts, codes, width)[self._kept]

    def _every_sum(self, amounts: Floats, codes: Ints | int = 0, width: int = 1) -> Floats:
        by_cell = np.bincount(self._cells * width + codes, amounts, (self._size + 1) * width).reshape(-1, width)
        return np.asarray(sliding_window_view(by_cell[:-1], _STEPS, axis=0).sum(axis=-1), float)


def _monthly_means(days: Floats, scores: Floats, design: Design) -> list[float | None]:
    is_dated = np.isfinite(days)
    months = np.where(is_dated, months_of(np.where(is_dated, days, 0)) % 12, -1)
    return [
        _rounded(np.average(scores[own], weights=design.weights[own]), 4)
        if own.sum() >= FEWEST_IN_PERIOD and design[own].units >= FEWEST_ROWS
        else None
        for own in (months == month for month in range(12))
    ]


def _rounded(number: float, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}") + 0
