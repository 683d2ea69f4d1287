"""What every reader gives, and help in building it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.frames import as_frame, library_of
from reportgen.kernels.ensemble import Tree
from reportgen.models.features import Features
from reportgen.models.tree_model import Link


@dataclass(frozen=True, eq=False)
class Reading:
    trees: Sequence[Tree]  # `feature` is LEAF at every node that does not split
    base: Floats
    features: Features
    link: Link
    importance: Floats | None  # for each of the estimator's input columns
    bagged: bool = False
    covers_count_rows: bool = True  # not if they are sums of hessians, or weigh the classes unequally
    importance_measure: str = "gain"  # or "split", if it counts them, or the library's own word


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """`link(base + design(data) @ coefficients)` is the estimator's prediction. It must pickle."""

    coefficients: Floats  # features by margins; a binary classifier has one margin, that of its second class
    base: Floats  # for each margin
    link: Link
    design: Callable[[Any], Any] | None = None  # rows by features, dense or sparse; None if the input is just that
    inputs: Ints | None = None  # with `design`: the one input column of each feature, or -1 if it takes several
    points: Callable[[Any], Floats] | None = None  # a scorecard's own points, rows by input columns


def pack(members: Bools) -> NDArray[np.uint32]:
    """Rows of flags, one for each category code, as rows of bits."""
    padded = np.pad(members, [(0, 0), (0, -members.shape[1] % 32)])
    return np.packbits(padded, axis=1, bitorder="little").view("<u4")


def bitsets(code_lists: Sequence[Sequence[int]]) -> NDArray[np.uint32]:
    members = np.zeros((len(code_lists), 1 + max((max(codes, default=0) for codes in code_lists), default=0)), bool)
    for row, codes in zip(members, code_lists, strict=True):
        row[codes] = True
    return pack(members)


def set_numbers(categorical: Bools) -> Ints:
    """For each node, its place among the nodes that split on categories, or -1."""
    return np.where(categorical, np.cumsum(categorical) - 1, -1)


def category_columns(data: Any) -> dict[int, pd.Index]:
    """The levels of each column that has a category type, by position."""
    if library_of(data) == "polars":
        data = data.to_pandas()
    dtypes = data.dtypes if isinstance(data, pd.DataFrame) else ()
    return {j: dtype.categories for j, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)}


def named_columns(data: Any, names: Sequence[str]) -> pd.DataFrame:
    """Just these columns, in this order and under these names. An array is taken to hold them already."""
    rows = as_frame(data)
    if not hasattr(data, "columns"):
        return rows.set_axis(list(names), axis=1)
    return rows if rows.columns.tolist() == list(names) else rows.rename(columns=str)[list(names)]


def whole_covers(trees: Sequence[Tree]) -> bool:
    """Covers with fractions are not counts of rows."""
    return all(np.array_equal(tree.cover, np.rint(tree.cover)) for tree in trees)


def shares(amounts: Any) -> Floats:
    amounts = np.asarray(amounts, np.float64)
    return amounts / (amounts.sum() or 1.0)
