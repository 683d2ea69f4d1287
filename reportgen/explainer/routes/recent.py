"""Spares the same work on the same rows."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

Result = TypeVar("Result")

_FRAMES_KEPT = 4
_MOST_CELLS_KEPT = 1 << 20


class RecentRows(Generic[Result]):
    """Callers bring the same sample or reference rows again and again, so the last few small frames are kept.

    `width` is the number of cells that `afresh` makes of a row.
    """

    def __init__(self, afresh: Callable[[pd.DataFrame], Result], width: int) -> None:
        self.afresh = afresh
        self._width = width
        self._recent: list[tuple[pd.DataFrame, Result]] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_recent": []}

    def __call__(self, rows: pd.DataFrame) -> Result:
        """The result is shared: do not change it."""
        if len(rows) * max(rows.shape[1], self._width) > _MOST_CELLS_KEPT:
            return self.afresh(rows)
        # The list is replaced, never changed, so threads need no lock.
        recent = self._recent
        entry = next((entry for entry in recent if _identical(entry[0], rows)), None)
        if entry is None:
            kept = rows.copy()
            entry = (kept, self.afresh(kept))
        self._recent = [entry, *(other for other in recent if other is not entry)][:_FRAMES_KEPT]
        return entry[1]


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
