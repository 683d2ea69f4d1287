"""Encoding rows for the kernels, without paying a pipeline twice for the same rows."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.kernels.compiling import plain
from reportgen.models.tree_model import Encode, TreeModel

_FRAMES_KEPT = 4
_MOST_CELLS_KEPT = 1 << 20


class EncodedRows:
    """Callers bring the same sample or reference rows again and again, so the last few small frames are kept."""

    def __init__(self, encode: Encode, n_features: int) -> None:
        self._encode = encode
        self._n_features = n_features
        self._recent: list[tuple[pd.DataFrame, Floats]] = []

    def __call__(self, rows: pd.DataFrame) -> Floats:
        """The result is shared: do not change it."""
        if len(rows) * max(rows.shape[1], self._n_features) > _MOST_CELLS_KEPT:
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
        shape = (len(rows), self._n_features)
        encoded = plain(self._encode(rows)) if len(rows) else np.empty(shape)
        if encoded.shape != shape:
            raise ValueError(f"The rows were encoded with shape {encoded.shape}, but the trees need {shape}.")
        return encoded


def encoded_grid(trees: TreeModel, rows: pd.DataFrame, column: int, grid: pd.Series) -> Floats:
    """A row for each grid point, in which only the column's own features mean anything."""
    return plain((trees.encode_for(column) if trees.encode_for else trees.encode)(grid_rows(rows, column, grid)))


def grid_rows(rows: pd.DataFrame, column: int, grid: pd.Series) -> pd.DataFrame:
    """A row for each grid point, whose other columns only fill the space."""
    filled = rows.iloc[np.zeros(len(grid), np.intp)].reset_index(drop=True)
    filled.isetitem(column, grid.reset_index(drop=True))
    return filled


def _identical(kept: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Stricter than `equals`, as a pipeline may tell None from NaN, or one order of categories from another."""
    if kept.shape != rows.shape or (dtypes := kept.dtypes.tolist()) != rows.dtypes.tolist():
        return False
    for dtype, other in zip(dtypes, rows.dtypes, strict=True):
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.categories.equals(other.categories):
            return False
    # The bytes of a column of objects are their addresses, which `kept` keeps from being used again.
    objects = [place for place, dtype in enumerate(dtypes) if isinstance(dtype, np.dtypes.ObjectDType)]
    if not objects:
        return kept.equals(rows)
    others = np.setdiff1d(np.arange(len(dtypes)), objects)
    first, second = (frame.take(objects, axis=1).to_numpy().tobytes("F") for frame in (kept, rows))
    return first == second and kept.take(others, axis=1).equals(rows.take(others, axis=1))
