"""How one column is read, and the readers that need no guesswork."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.limits import MAX_LEVELS
from reportgen.errors import InputError
from reportgen.files.cells.survey import Cells
from reportgen.files.cells.text import ABSENT_FROM_TEXT, Spare, as_text, blanked, tidy_text

Convert = Callable[[pa.Array], pd.Series]


class Reader(ABC):
    """Sees every cell of its column, then settles on one conversion, which gives every block the same type."""

    surveys = False  # whether it needs to see the cells at all

    def see(self, cells: Cells) -> None:
        return

    def proves(self) -> set[str]:
        """The decimal mark or date order that this column shows the file to use."""
        return set()

    @abstractmethod
    def settle(self, shown: Collection[str]) -> Convert:
        """`shown` is what all the columns prove together."""


class Verbatim(Reader):
    def settle(self, shown: Collection[str]) -> Convert:
        return lambda cells: as_text(blanked(cells, pc.equal(cells, "")))


class TextReader(Reader):
    def __init__(self, absent: Collection[str] = ABSENT_FROM_TEXT, spare: Spare | None = None) -> None:
        self._absent, self._spare = absent, spare

    def settle(self, shown: Collection[str]) -> Convert:
        return lambda cells: tidy_text(cells, self._absent, self._spare)


class StoredReader(Reader):
    """A column that keeps the type which its file gave it. `exact` spares whole numbers a trip through floats."""

    def __init__(self, stored: pa.DataType, exact: bool = False) -> None:
        self.surveys = pa.types.is_integer(stored) or pa.types.is_boolean(stored)
        self._exact = exact
        self._gaps = False

    def see(self, cells: Cells) -> None:
        self._gaps |= self.surveys and cells.values.null_count > 0

    def settle(self, shown: Collection[str]) -> Convert:
        return self._convert

    def _convert(self, cells: pa.Array) -> pd.Series:
        if pa.types.is_boolean(cells.type):
            return booleans(cells, self._gaps)
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.large_string())  # by way of its digits, to reach the nearest float
            cells = cells if self._exact else cells.cast(pa.float64())
        elif self._gaps and self._exact:
            return pd.Series(pd.array(cells.to_pylist(), dtype="Int64" if str(cells.type) != "uint64" else "UInt64"))
        elif self._gaps or pa.types.is_null(cells.type):
            cells = cells.cast(pa.float64(), safe=False)
        elif pa.types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("us"))
        return cells.to_pandas()


class Category(Reader):
    """pandas' category type. The known levels come first, in their order, so that their codes are the model's."""

    surveys = True

    def __init__(self, name: Hashable, inner: Reader, levels: Sequence[Any], ordered: bool) -> None:
        self._name, self._inner, self._levels, self._ordered = name, inner, levels, ordered
        self._distinct: pa.Array | None = None

    def see(self, cells: Cells) -> None:
        self._inner.see(cells)
        seen = [] if self._distinct is None else [self._distinct]
        self._distinct = pa.concat_arrays([*seen, cells.values.unique()]).unique()
        if len(self._distinct) > MAX_LEVELS:
            raise InputError(
                f"Column {self._name!r} has more levels than the limit of {MAX_LEVELS:,}. Merge rare ones."
            )

    def proves(self) -> set[str]:
        return self._inner.proves()

    def settle(self, shown: Collection[str]) -> Convert:
        convert = self._inner.settle(shown)
        found = pd.factorize(convert(self._distinct), sort=True)[1].tolist()
        if self._levels and all(isinstance(level, Integral) for level in self._levels):
            found = [int(value) if value % 1 == 0 else value for value in found]  # gaps made floats of them
        dtype = pd.CategoricalDtype(list(dict.fromkeys([*self._levels, *found])), self._ordered)

        def as_category(cells: pa.Array) -> pd.Series:
            coded = cells.dictionary_encode(null_encoding="encode")
            codes = dtype.categories.get_indexer(convert(coded.dictionary))
            return pd.Series(pd.Categorical.from_codes(codes[coded.indices.to_numpy()], dtype=dtype))

        return as_category


def booleans(truths: pa.Array, gaps: bool) -> pd.Series:
    """With gaps, objects and NaN, as pandas reads such a column."""
    values = pd.Series(truths.fill_null(False).to_numpy(zero_copy_only=False))
    return values.astype(object).mask(np.asarray(truths.is_null())) if gaps else values
