"""Encoding rows for the kernels, without paying a pipeline twice for the same rows."""

from operator import is_

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.kernels.compiling import plain
from reportgen.models.frames import all_sparse
from reportgen.models.tree_model import TreeModel

_FRAMES_KEPT = 4
_MOST_CELLS_KEPT = 1 << 20


class EncodedRows:
    """Callers bring the same sample or reference rows again and again, so the last few small frames are kept."""

    def __init__(self, trees: TreeModel) -> None:
        self._trees = trees
        self._recent: list[tuple[pd.DataFrame, Floats]] = []

    def __call__(self, rows: pd.DataFrame) -> Floats:
        """The result is shared: do not change it."""
        if len(rows) * max(rows.shape[1], self._trees.ensemble.n_features) > _MOST_CELLS_KEPT:
            return self.afresh(rows)
        # The list is replaced, never changed, so threads need no lock.
        recent = self._recent
        entry = next((entry for entry in recent if _identical(entry[0], rows)), None)
        if entry is None:
            kept = rows.copy()
            entry = (kept, self.afresh(kept))
        self._recent = [entry, *(other for other in recent if other is not entry)][:_FRAMES_KEPT]
        return entry[1]

    def afresh(self, rows: pd.DataFrame) -> Floats:
        shape = (len(rows), self._trees.ensemble.n_features)
        encoded = plain(self._trees.encode(rows)) if len(rows) else np.empty(shape)
        if encoded.shape != shape:
            raise ValueError(f"The rows were encoded with shape {encoded.shape}, but the trees need {shape}.")
        return encoded


def with_grid(rows: pd.DataFrame, column: int, grid: pd.Series) -> pd.DataFrame:
    """A row for each grid point, from which to learn how the column is encoded. The other columns are filler."""
    if all_sparse(rows):  # slow to take from, a column at a time
        filled = pd.DataFrame(np.zeros((len(grid), rows.shape[1])), columns=rows.columns)
    else:
        filled = rows.iloc[np.zeros(len(grid), np.intp)].reset_index(drop=True)
    filled.isetitem(column, grid.reset_index(drop=True))
    return filled


def _identical(kept: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Stricter than `equals`, as a pipeline may tell None from NaN, or one order of categories from another."""
    if kept.shape != rows.shape or not kept.equals(rows):
        return False
    for position, (dtype, other) in enumerate(zip(kept.dtypes, rows.dtypes, strict=True)):
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.categories.equals(other.categories):
            return False
        if isinstance(dtype, np.dtypes.ObjectDType) and not all(
            map(is_, kept.iloc[:, position], rows.iloc[:, position])
        ):
            return False
    return True
