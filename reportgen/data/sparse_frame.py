"""A frame of thousands of sparse columns that costs no more than the matrix behind it.

pandas holds each sparse column on its own, so taking a few rows of 10,000 columns takes it a second. A `SparseFrame`
keeps them as one matrix, and answers the common requests from that. pandas does all else through a frame's `_mgr`.
The first time that is touched, the columns are built and the frame becomes a plain DataFrame. So whatever is not
provided for here is merely as slow as ever.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import no_default
from pandas.core.generic import NDFrame
from scipy import sparse

from reportgen.arrays import Ints

_FEWEST_COLUMNS = 64  # of a user's frame, for one matrix to repay gathering them
_MOST_PIECES = 32


@dataclass(frozen=True, eq=False)
class Cells:
    """The stored values of columns of one sparse type. Frames share them, so they are never changed."""

    matrix: Any  # CSR or CSC, sorted and without duplicates
    dtype: pd.SparseDtype

    @cached_property
    def by_row(self) -> Any:
        return self.matrix.tocsr()

    @cached_property
    def by_column(self) -> Any:
        return self.matrix.tocsc()

    def stored(self, position: int) -> tuple[NDArray[Any], Ints]:
        """A column's values, and their rows."""
        matrix = self.by_column
        span = slice(matrix.indptr[position], matrix.indptr[position + 1])
        return matrix.data[span], matrix.indices[span]

    def array(self, position: int) -> pd.arrays.SparseArray:
        values, rows = self.stored(position)
        index = pd.core.arrays.sparse.IntIndex(self.matrix.shape[0], rows.copy(), False)
        return pd.arrays.SparseArray._simple_new(values.copy(), index, self.dtype)

    def equals(self, other: "Cells", positions: Ints) -> bool:
        """Whether these columns have the same type and values, stored or not."""
        pairs = zip(self._unlike_the_fill(positions), other._unlike_the_fill(positions), strict=True)
        return self.dtype == other.dtype and all(np.array_equal(own, theirs, equal_nan=True) for own, theirs in pairs)

    def _unlike_the_fill(self, positions: Ints) -> tuple[NDArray[Any], ...]:
        stored, fill = self.by_column[:, positions].tocoo(), self.dtype.fill_value
        unlike = ~pd.isna(stored.data) if pd.isna(fill) else stored.data != fill
        return stored.row[unlike], stored.col[unlike], stored.data[unlike]


@dataclass(frozen=True, eq=False)
class Parts:
    cells: Cells  # as wide as the frame; what it holds at the positions of the `others` means nothing
    others: pd.DataFrame  # columns of any other type, named by position. Its index is the frame's.
    names: pd.Index

    def column(self, position: int) -> pd.Series:
        name = self.names[position]
        if position in self.others.columns:
            return self.others[position].rename(name)
        return pd.Series(self.cells.array(position), self.others.index, name=name, copy=False)

    def take_each(self, picks: Ints) -> pd.DataFrame:
        """A frame whose column j holds the values at the positions `picks[:, j]`."""
        stored = self.cells.by_row
        numbered = sparse.csr_matrix((np.arange(1, stored.nnz + 1), stored.indices, stored.indptr), stored.shape)
        columns = np.arange(picks.shape[1])
        is_small = stored.shape[0] <= len(picks)  # so that a dense copy is no larger than the picks
        matrix = sparse.csr_matrix((numbered.toarray() if is_small else numbered)[picks, columns])
        matrix.data = stored.data[matrix.data - 1]
        taken = {at: column.iloc[picks[:, at]].reset_index(drop=True) for at, column in self.others.items()}
        others = pd.DataFrame(taken, pd.RangeIndex(len(picks)), self.others.columns)
        return Parts(Cells(matrix, self.cells.dtype), others, self.names).frame()

    def frame(self) -> pd.DataFrame:
        frame = object.__new__(pd.DataFrame)
        NDFrame.__init__(frame, None)
        del vars(frame)["_mgr"]
        vars(frame)["_parts"] = self
        frame.__class__ = SparseFrame
        return frame

    def plain(self) -> pd.DataFrame:
        arrays = [*map(self.cells.array, range(len(self.names)))]
        frame = pd.DataFrame._from_arrays(arrays, self.names, self.others.index, verify_integrity=False)
        for position, column in self.others.items():
            frame.isetitem(position, column)
        return frame


class SparseFrame(pd.DataFrame):
    """Made by `from_matrix` or `gathered`."""

    _parts: Parts
    ndim = 2

    @property
    def _mgr(self) -> Any:
        manager = self._parts.plain()._mgr
        SparseFrame._become_plain(self, manager)  # which another thread may have done
        return manager

    def _become_plain(self, manager: Any) -> None:
        self.__dict__["_mgr"] = manager
        self.__class__ = pd.DataFrame

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_mgr":
            self._become_plain(value)
        else:
            pd.DataFrame.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts.frame, (self._parts,)

    @property
    def index(self) -> pd.Index:
        return self._parts.others.index

    @index.setter
    def index(self, labels: Any) -> None:
        self._parts.others.index = labels

    @property
    def columns(self) -> pd.Index:
        return self._parts.names

    @columns.setter
    def columns(self, labels: Any) -> None:
        self.__dict__["_parts"] = replace(self._parts, names=pd.Series(0, self.columns).set_axis(labels).index)

    @property
    def dtypes(self) -> pd.Series:
        others = self._parts.others
        dtypes = np.full(len(self.columns), None)
        dtypes.fill(self._parts.cells.dtype)
        dtypes[others.columns.to_numpy(int)] = others.dtypes.to_numpy()
        return pd.Series(dtypes, self.columns, object)

    def copy(self, deep: bool = True) -> pd.DataFrame:
        return self._with(others=self._parts.others.copy(deep))

    def set_axis(self, labels: Any, *, axis: Any = 0, **options: Any) -> pd.DataFrame:
        frame = self.copy()
        setattr(frame, self._get_axis_name(axis), labels)
        return frame

    def reset_index(self, *levels: Any, **options: Any) -> Any:
        if levels or options != {"drop": True}:
            return pd.DataFrame.reset_index(self, *levels, **options)
        return self._with(others=self._parts.others.reset_index(drop=True))

    def take(self, indices: Any, axis: Any = 0, **options: Any) -> pd.DataFrame:
        cells, others = self._parts.cells, self._parts.others
        if self._get_axis_number(axis) == 0:
            others = others.take(indices)  # which checks them
            return self._with(cells=Cells(cells.by_row[np.asarray(indices, np.intp)], cells.dtype), others=others)
        positions = np.arange(len(self.columns)).take(np.asarray(indices, np.intp))
        kept = np.flatnonzero(np.isin(positions, others.columns))
        others = others[positions[kept]].set_axis(kept, axis=1)
        cells = Cells(cells.by_column[:, positions], cells.dtype)
        return self._with(cells=cells, others=others, names=self.columns.take(positions))

    def _slice(self, span: slice, axis: int = 0) -> pd.DataFrame:
        taken = self.take(np.arange(self.shape[axis])[span], axis)
        return taken.set_axis(self.axes[axis][span], axis=axis)  # a range stays a range

    def _ixs(self, position: int, axis: int = 0) -> pd.Series:
        if axis == 0:
            return pd.DataFrame._ixs(self.take([position]), 0)
        return self._parts.column(range(len(self.columns))[position])

    def items(self) -> Iterator[tuple[Hashable, pd.Series]]:
        return zip(self.columns, map(self._parts.column, range(len(self.columns))), strict=True)

    def __getitem__(self, key: Any) -> Any:
        position = self._position(key)
        return pd.DataFrame.__getitem__(self, key) if position is None else self._parts.column(position)

    def __setitem__(self, key: Any, value: Any) -> None:
        if (position := self._position(key)) is None:
            pd.DataFrame.__setitem__(self, key, value)
        else:
            self._set(position, value)

    def isetitem(self, loc: Any, value: Any) -> None:
        if isinstance(loc, int | np.integer) and not isinstance(value, pd.DataFrame):
            self._set(range(len(self.columns))[loc], value)
        else:
            pd.DataFrame.isetitem(self, loc, value)

    def to_numpy(self, dtype: Any = None, copy: bool = False, na_value: Any = no_default) -> NDArray[Any]:
        if dtype not in (bool, float, np.float32, np.float64) or not (na_value is no_default or na_value is np.nan):
            return pd.DataFrame.to_numpy(self.copy(), dtype, copy, na_value)
        cells, others = self._parts.cells, self._parts.others
        stored = cells.matrix.tocoo()
        numbers = np.zeros(self.shape, dtype, order="F")
        if cells.dtype.fill_value != 0:
            numbers[:] = cells.dtype.fill_value
        numbers[stored.row, stored.col] = stored.data
        numbers[:, others.columns.to_numpy(int)] = others.to_numpy(dtype, na_value=na_value)
        return numbers

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.to_numpy(dtype)

    def select_dtypes(self, include: Any = None, exclude: Any = None) -> pd.DataFrame:
        cells, others = self._parts.cells, self._parts.others
        is_kept = pd.DataFrame({0: cells.array(0)}).select_dtypes(include, exclude).shape[1] == 1
        kept = np.full(len(self.columns), is_kept)
        kept[others.columns] = others.columns.isin(others.select_dtypes(include, exclude).columns)
        return self.take(np.flatnonzero(kept), axis=1)

    def isna(self) -> pd.DataFrame:
        cells = self._parts.cells
        flags = cells.matrix.astype(bool)
        flags.data = pd.isna(cells.matrix.data)
        dtype = pd.SparseDtype(bool, pd.isna(cells.dtype.fill_value))
        return self._with(cells=Cells(flags, dtype), others=self._parts.others.isna())

    def any(self, **options: Any) -> Any:
        cells, others = self._parts.cells, self._parts.others
        if options or cells.dtype != pd.SparseDtype(bool, False):
            return pd.DataFrame.any(self, **options)
        found = cells.by_column.sum(axis=0).A1 > 0
        found[others.columns] = others.any().to_numpy(bool)
        return pd.Series(found, self.columns).astype(cells.dtype)

    def equals(self, other: Any) -> bool:
        own, theirs = self._parts, parts_of(other)
        if theirs is None or not own.others.columns.equals(theirs.others.columns):
            return pd.DataFrame.equals(self, other)
        if not (own.names.equals(theirs.names) and own.others.equals(theirs.others)):
            return False
        in_use = np.delete(np.arange(len(own.names)), own.others.columns)
        return not len(in_use) or own.cells.equals(theirs.cells, in_use)

    def _position(self, key: Any) -> int | None:
        """That of the one column with this name."""
        if isinstance(key, str | int | np.integer) and key in self.columns:
            position = self.columns.get_loc(key)
            return position if isinstance(position, int) else None
        return None

    def _set(self, position: int, value: Any) -> None:
        if self._parts.others.shape[1] % _MOST_PIECES == 0:  # a copy joins them up, or pandas would warn
            self.__dict__["_parts"] = replace(self._parts, others=self._parts.others.copy())
        self._parts.others[position] = value

    def _with(self, **changes: Any) -> pd.DataFrame:
        return replace(self._parts, **changes).frame()


def _shared(dtype: pd.SparseDtype) -> pd.SparseDtype:
    """One object for equal types, since comparing two takes long when it is done for each column."""
    return _first_of_its_kind(dtype, repr(dtype.fill_value))  # to pandas, a fill of 0 equals one of 0.0


@cache
def _first_of_its_kind(dtype: pd.SparseDtype, fill: str) -> pd.SparseDtype:
    return dtype


@cache
def _pandas_allows_it() -> bool:
    """A `SparseFrame` rests on private parts of pandas, which any release may change."""
    parts = Parts(
        Cells(sparse.csr_matrix(np.eye(2)), pd.SparseDtype(float, 0)), pd.DataFrame({1: [2, 3]}), pd.Index([4, 5])
    )
    try:
        frame, plain = parts.frame().iloc[[1, 0]], parts.plain().iloc[[1, 0]]
        frame.iloc[0, 1] = plain.iloc[0, 1] = 6
        return plain.equals(frame) and len([*plain._iter_column_arrays()]) == 2
    except Exception:
        return False


def parts_of(frame: pd.DataFrame) -> Parts | None:
    return frame._parts if isinstance(frame, SparseFrame) else None


def from_matrix(matrix: Any) -> pd.DataFrame:
    """Absent entries are zeros, and the columns are named 0, 1, 2 and so on."""
    by_row = sparse.csr_matrix(matrix, copy=True)
    by_row.sum_duplicates()
    if not _pandas_allows_it():
        # DataFrame.sparse.from_spmatrix would read absent entries as NaN.
        return pd.DataFrame(dict(enumerate(pd.arrays.SparseArray.from_spmatrix(row.T) for row in by_row.T.tocsr())))
    cells = Cells(by_row, _shared(pd.SparseDtype(by_row.dtype, by_row.dtype.type(0).item())))
    n_rows, n_columns = by_row.shape
    others = pd.DataFrame(index=pd.RangeIndex(n_rows), columns=pd.Index([], int))
    return Parts(cells, others, pd.Index(np.arange(n_columns))).frame()


def gathered(frame: pd.DataFrame) -> pd.DataFrame:
    """A `SparseFrame` that equals the frame if most of its many columns are of one sparse type, or else itself."""
    if frame.shape[1] < _FEWEST_COLUMNS or isinstance(frame, SparseFrame):
        return frame
    dtypes = frame.dtypes.tolist()
    if pd.SparseDtype not in set(map(type, dtypes)) or not _pandas_allows_it():
        return frame
    kinds = [(dtype.subtype, repr(dtype.fill_value)) if type(dtype) is pd.SparseDtype else None for dtype in dtypes]
    ((kind, count),) = Counter(kinds).most_common(1)
    if kind is None or 2 * count <= len(kinds) or kind[0].kind not in "iufb" or kind[0] == np.float16:
        return frame
    dtype = dtypes[kinds.index(kind)]
    if dtype.fill_value is pd.NA:
        return frame
    absent = pd.arrays.SparseArray([], dtype=dtype)
    arrays = [array if own == kind else absent for array, own in zip(frame._iter_column_arrays(), kinds, strict=True)]
    values, rows = [array.sp_values for array in arrays], [array.sp_index.indices for array in arrays]
    starts = np.cumsum([0, *map(len, values)])
    matrix = sparse.csc_matrix((np.concatenate(values), np.concatenate(rows), starts), frame.shape)
    positions = np.flatnonzero([own != kind for own in kinds])
    others = frame.take(positions, axis=1).set_axis(positions, axis=1).copy()
    return Parts(Cells(matrix, _shared(dtype)), others, frame.columns).frame()
