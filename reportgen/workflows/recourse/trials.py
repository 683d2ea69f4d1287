"""Builds changed rows, and asks the model about them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.changes import with_values
from reportgen.data.frames import dense
from reportgen.kernels.tasks import spans
from reportgen.workflows.recourse.changeable import Changeable
from reportgen.workflows.recourse.changes import UNCHANGED, Changes
from reportgen.workflows.recourse.cut_off import CutOffGauge

_CELLS_AT_ONCE = 1 << 21


class Trials:
    """For the rows of `X` at `positions`, which count from 0 here. With `by_model`, the model itself is asked."""

    def __init__(
        self, X: pd.DataFrame, positions: Ints, columns: Sequence[Changeable], cut_off: CutOffGauge, *, by_model: bool
    ) -> None:
        self.positions, self.columns = positions, columns
        self.has_quick_curves = cut_off.has_quick_curves and not by_model
        self._cut_off = cut_off
        self._excess = cut_off.own_excess if by_model else cut_off.excess
        self._X = X.take(positions)
        self._places = [X.columns.get_loc(one.column.name) for one in columns]
        self._pools = [self._pool(place, one) for place, one in zip(self._places, columns, strict=True)]

    def rows(self, row: Ints, codes: Ints) -> pd.DataFrame:
        frame = self._X.take(row).reset_index(drop=True)
        for place, pool, own in zip(self._places, self._pools, codes.T, strict=True):
            if (own != UNCHANGED).any():
                values = pool.take(np.where(own == UNCHANGED, row, len(self.positions) + own))
                frame.isetitem(place, values.set_axis(frame.index))
        return frame

    def excess(self, row: Ints, codes: Ints) -> Floats:
        parts = [self._excess(self.rows(row[span], codes[span])) for span in self._spans(len(row))]
        return np.concatenate([np.empty(0), *parts])

    def excess_along(self, bases: Changes, column: int, points: Ints, wanted: Bools) -> Floats:
        """Bases by points: the excess when the column takes each of those values too. Only the `wanted` cells count."""
        if self.has_quick_curves:
            name, values = self.columns[column].column.name, self._pools[column].take(len(self.positions) + points)
            frames = (self.rows(bases.row[span], bases.codes[span]) for span in self._spans(len(bases)))
            return np.concatenate([self._cut_off.excess_along(frame, name, values) for frame in frames])
        base, point = np.nonzero(wanted)
        codes = bases.codes[base]
        codes[:, column] = points[point]
        excess = np.full(wanted.shape, np.inf)
        excess[base, point] = self.excess(bases.row[base], codes)
        return excess

    def _pool(self, place: int, one: Changeable) -> pd.Series:
        """The rows' own values and then those on offer, all of one type."""
        n_rows, n_values = len(self.positions), len(one.values)
        padded = dense(self._X.iloc[:, place]).take(np.arange(n_rows + n_values) % n_rows)
        return with_values(padded, n_rows + np.arange(n_values), one.values)

    def _spans(self, n_rows: int) -> list[slice]:
        return spans(n_rows, _CELLS_AT_ONCE // self._X.shape[1]) if n_rows else []
