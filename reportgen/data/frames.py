"""Rows in whatever container they come, to a pandas frame and back."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype, is_object_dtype
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.data.sparse_frame import from_matrix, gathered, parts_of
from reportgen.errors import InputError, local_path, quoted

Container = Literal["pandas", "polars", "array", "sparse", "series"]
Table = TypeVar("Table", pd.DataFrame, pd.Series)

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def own_copy(table: Table) -> Table:
    """A copy that can be written to without changing the original. From pandas 3, it costs nothing until then."""
    return table.copy(deep=not _COPIES_ON_WRITE)


def text_of(values: pd.Series) -> pd.Series:
    """As text, in pandas' usual type for it. A gap is NaN, which `astype(str)` would spell out in pandas 2."""
    text = values.astype(str)
    if text.dtype != object:
        return text
    return pd.Series(np.where(values.isna(), np.nan, text.to_numpy()), values.index, object, values.name)


def library_of(thing: Any) -> str:
    """The top-level package that defines the thing's class."""
    return type(thing).__module__.partition(".")[0]


def as_frame(X: Any) -> pd.DataFrame:
    """X, perhaps itself, as a frame with a RangeIndex. Arrays get the columns 0, 1, 2…; sparse matrices stay sparse."""
    X = gathered(X) if isinstance(X, pd.DataFrame) else _convert(X)
    if 0 in X.shape:
        raise InputError(f"X has no {'rows' if len(X) == 0 else 'columns'}. Pass the rows that the model is to score.")
    if not X.columns.is_unique:
        repeated = X.columns[X.columns.duplicated()].unique()
        raise InputError(f"X has more than one column named {quoted(repeated)}. Rename or drop the duplicates.")
    index = X.index
    counts_from_zero = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1 and index.name is None
    return X if counts_from_zero else X.reset_index(drop=True)


def is_one_column(X: Any) -> bool:
    """Whether X is a Series, or a plain list or array of texts, as a pipeline for text takes."""
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1):
        return pd.api.types.infer_dtype(X) == "string"
    return isinstance(X, pd.Series) or (library_of(X) == "polars" and type(X).__name__ == "Series")


def _convert(X: Any) -> pd.DataFrame:
    if isinstance(X, str):
        local_path(X)  # an address gets its own advice
    if is_one_column(X):
        column = X.to_pandas() if library_of(X) == "polars" else pd.Series(X)
        return column.to_frame(column.name or 0)
    if library_of(X) == "polars" and hasattr(X, "to_pandas"):
        return X.to_pandas()
    if isinstance(X, list | tuple):
        if not all(isinstance(row, list | tuple | dict | np.ndarray) for row in X) or len(set(map(len, X))) > 1:
            raise InputError("X must be two-dimensional: a list of rows that all have the same length.")
        return pd.DataFrame(list(X))
    if not isinstance(X, np.ndarray) and not sparse.issparse(X):
        raise InputError(f"X is a {type(X).__name__}. Pass a pandas or polars frame, an array or a sparse matrix.")
    if X.ndim != 2:
        raise InputError(f"X must be two-dimensional, rows by columns, but its shape is {X.shape}. Reshape it.")
    return from_matrix(X) if sparse.issparse(X) else pd.DataFrame(X).infer_objects()


def from_arrays(arrays: Iterable[Any], names: pd.Index) -> pd.DataFrame:
    """Left to itself, a frame would take Python objects for text, and so turn None into NaN."""
    kept = (pd.Series(array, dtype=object, copy=False) if is_object_dtype(array.dtype) else array for array in arrays)
    return pd.DataFrame(dict(enumerate(kept)), copy=False).set_axis(names, axis=1)


def with_columns(rows: pd.DataFrame, changed: dict[Hashable, Any]) -> pd.DataFrame:
    """A copy in which these columns have other values. It stays quick to use however many they are."""
    if parts := parts_of(rows):
        new = pd.DataFrame(changed, rows.index).set_axis(rows.columns.get_indexer(list(changed)), axis=1)
        others = pd.concat([parts.others.drop(columns=new.columns, errors="ignore"), new], axis=1)
        return replace(parts, others=others).frame()
    return pd.concat([rows.drop(columns=list(changed)), pd.DataFrame(changed, rows.index)], axis=1)[rows.columns]


def own_gaps(rows: pd.DataFrame) -> dict[int, Any]:
    """For each column of Python objects that has gaps, what stands in the first: None, NaN or NA."""
    columns = ((at, rows.iloc[:, at]) for at, dtype in enumerate(rows.dtypes) if is_object_dtype(dtype))
    return {at: column.iloc[empty.argmax()] for at, column in columns if (empty := column.isna()).any()}


class Coded(NamedTuple):
    codes: Ints  # for each row
    levels: list[Any]  # for each code
    examples: Ints  # for each code, a row that has it


def coded(values: pd.Series) -> Coded:
    """Rows with equal values share a code. A model may tell None from NaN, so a gap's level is its type."""
    array = values.to_numpy() if values.dtype == object else dense(values).array
    try:
        codes, levels = pd.factorize(array) if values.dtype == object else array.factorize()
    except TypeError:  # lists and the like
        return Coded(np.arange(len(array)), list(array), np.arange(len(array)))
    gaps = np.flatnonzero(codes < 0)
    kinds = [*map(type, array[gaps if values.dtype == object else gaps[:1]])]
    distinct = list(dict.fromkeys(kinds))
    codes[gaps] = len(levels) + np.array([*map(distinct.index, kinds)], np.intp)
    examples = np.empty(len(levels) + len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return Coded(codes, [*levels.tolist(), *distinct], examples)


def dense(values: pd.Series) -> pd.Series:
    return values.sparse.to_dense() if isinstance(values.dtype, pd.SparseDtype) else own_copy(values)


def is_one_array(rows: pd.DataFrame) -> bool:
    """Whether all columns hold numbers of one numpy type, so that they need not be handled one by one."""
    first, *others = set(rows.dtypes)
    return not others and isinstance(first, np.dtype) and first.kind in "iuf"


def all_sparse(rows: pd.DataFrame) -> bool:
    if parts := parts_of(rows):
        return _is_sparse(parts.cells.dtype) and all_sparse(parts.others)
    return all(map(_is_sparse, rows.dtypes))


def stored_values(rows: pd.DataFrame) -> list[tuple[Floats, Ints] | None]:
    """For each column, its stored values and their rows, if it is sparse and all the others are zero."""
    if (parts := parts_of(rows)) is None:
        dtypes = enumerate(rows.dtypes)
        arrays = (rows.iloc[:, position].array if _is_sparse(dtype) else None for position, dtype in dtypes)
        return [None if array is None else _stored(array) for array in arrays]
    found: list[tuple[Floats, Ints] | None] = [None] * rows.shape[1]
    if _is_sparse(parts.cells.dtype):
        matrix = parts.cells.by_column.astype(float, copy=True)
        found = [(matrix.data[start:stop], matrix.indices[start:stop]) for start, stop in pairwise(matrix.indptr)]
    for position, stored in zip(parts.others.columns, stored_values(parts.others), strict=True):
        found[position] = stored
    return found


def _stored(array: pd.arrays.SparseArray) -> tuple[Floats, Ints]:
    return array.sp_values.astype(float), array.sp_index.indices.copy()


def _is_sparse(dtype: Any) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0


def _to_csr(rows: pd.DataFrame) -> Any:
    """Stored zeros stay stored: to XGBoost they are zeros, while absent entries are missing."""
    if (parts := parts_of(rows)) and _is_sparse(parts.cells.dtype):
        if not parts.others.shape[1]:
            return parts.cells.by_row.copy()
        order = np.arange(rows.shape[1])
        order[parts.others.columns] = len(order) + np.arange(parts.others.shape[1])
        return sparse.hstack([parts.cells.by_column, _to_csr(parts.others).tocsc()], "csc")[:, order].tocsr()
    if not any(map(_is_sparse, rows.dtypes)):
        return sparse.csr_matrix(rows.to_numpy(float, na_value=np.nan))
    values, positions = [], []
    for _, column in rows.items():
        if _is_sparse(column.dtype):
            values.append(column.array.sp_values)
            positions.append(column.array.sp_index.indices)
        else:
            dense = column.to_numpy(float, na_value=np.nan)
            positions.append(np.flatnonzero(dense))
            values.append(dense[positions[-1]])
    starts = np.cumsum([0, *map(len, values)])
    return sparse.csc_matrix((np.concatenate(values), np.concatenate(positions), starts), rows.shape).tocsr()


@dataclass(frozen=True, eq=False)
class Feed:
    """Hands rows to the user's objects in the container and the column types that they came in."""

    container: Container
    dtypes: tuple[Any, ...]
    polars_types: dict[str, Any]
    # As scikit-learn's own estimators do, it takes any subclass of a frame, and a sparse frame for its matrix.
    is_lenient: bool = False

    @classmethod
    def like(cls, X: Any, rows: pd.DataFrame, *, named: bool, series: bool = False) -> "Feed":
        """`rows` are the model's columns of `X`. The model may know them by name, or take the only one as a Series."""
        dtypes = tuple(rows.dtypes)
        if series:
            return cls("series", dtypes, {})
        if library_of(X) == "polars" and not is_one_column(X):
            return cls("polars", dtypes, {name: X.schema[name] for name in rows if not X.schema[name].is_numeric()})
        if all_sparse(rows) and (sparse.issparse(X) or not named):
            return cls("sparse", dtypes, {})
        return cls("pandas" if named or isinstance(X, pd.DataFrame) else "array", dtypes, {})

    def __call__(self, rows: pd.DataFrame) -> Any:
        """Always a copy, as some transformers write to their input."""
        if self.container == "sparse" or (self.container == "array" and _is_sparse(rows.dtypes.iloc[0])):
            return _to_csr(rows)
        if self.is_lenient and parts_of(rows) and self._came_all_sparse:
            return _to_csr(rows)
        rows = rows.copy()
        for position, (now, before) in enumerate(zip(rows.dtypes, self.dtypes, strict=True)):
            if now is not before and now != before:
                rows.isetitem(position, _restore(rows.iloc[:, position], before))
        if (parts := parts_of(rows)) and not (self.container == "pandas" and self.is_lenient):
            rows = parts.plain()
        if self.container == "series":
            return rows.iloc[:, 0]
        if self.container == "polars":
            import polars

            return polars.from_pandas(rows).cast(self.polars_types)  # type: ignore[arg-type]
        return rows.to_numpy(copy=True) if self.container == "array" else rows

    @cached_property
    def _came_all_sparse(self) -> bool:
        return all(map(_is_sparse, self.dtypes))


def _restore(column: pd.Series, dtype: Any) -> pd.Series:
    """Undo a change of type that setting a value brought about, where no value is lost by that."""
    if isinstance(dtype, pd.CategoricalDtype):
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column
        return column.astype(dtype if column.dropna().isin(dtype.categories).all() else "category")
    if not is_numeric_dtype(dtype):
        return column
    if is_object_dtype(column.dtype):
        column = column.astype("Float64").astype(float)
    if column.dtype.kind == "f" and (is_integer_dtype(dtype) or is_bool_dtype(dtype)) and np.isfinite(column).all():
        whole = column.to_numpy(float, na_value=np.nan).astype(getattr(dtype, "numpy_dtype", dtype))
        if np.array_equal(whole, column.to_numpy(float, na_value=np.nan)):
            return column.astype(dtype)
    return column
