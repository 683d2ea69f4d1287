"""Finds by experiment which input column each output of an unknown transformer comes from.

Columns are tested in groups, one for each binary digit of their position, so p columns take about
2 log2(p) trials. An output comes from one column if, for every digit, it moves when the columns
with a 1 there change or when those with a 0 do, but never in both cases.
The inputs of an output that has several are found by changing one at a time.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Bools, Ints
from reportgen.data.frames import Feed, as_frame, from_arrays, is_one_array
from reportgen.data.sparse_frame import parts_of

MIXED = -1  # computed from several columns
UNTRACED = -2  # never moved, so nothing is known

_INVENTED_ROWS = 128
_INVENTED_ROWS_FOR_EACH = 2000  # one of an output's several inputs may matter on few rows

Moved = Callable[[Bools], Bools]  # the outputs that move when these inputs change


def digit_groups(n_columns: int) -> Bools:
    """Groups by columns: no two columns belong to exactly the same groups."""
    digits = np.arange(max(1, (n_columns - 1).bit_length()))
    return (np.arange(n_columns) >> digits[:, None]) & 1 == 1


def take_each(rows: pd.DataFrame, picks: Ints) -> pd.DataFrame:
    """A frame whose column j holds the values of `rows` at the positions `picks[:, j]`."""
    if parts := parts_of(rows):
        return parts.take_each(picks)
    if is_one_array(rows):
        return pd.DataFrame(np.take_along_axis(rows.to_numpy(), picks, axis=0), columns=rows.columns, copy=False)
    return from_arrays((column.array.take(picks[:, at]) for at, (_, column) in enumerate(rows.items())), rows.columns)


def probe(step: Any, data: Any) -> Ints:
    """For each output column: the position of its one input column, MIXED or UNTRACED."""
    return _experiment(step, data, _by_digits, _INVENTED_ROWS)


def probe_each(step: Any, data: Any) -> Bools:
    """Outputs by inputs: whether the output moves when that input alone changes."""
    return _experiment(step, data, _one_at_a_time, _INVENTED_ROWS_FOR_EACH)


def _experiment(step: Any, data: Any, trials: Callable[[Moved, int], Any], n_invented: int) -> Any:
    rows = as_frame(data)
    feed = Feed.like(data, rows, named=False)
    # The given rows may be too few or too alike to move every output, so invent as much as the step accepts.
    for kinds, gaps in [("fiubMO", True), ("fiubMO", False), ("fiubM", True), ("fiubM", False)]:
        with suppress(Exception):
            return trials(_mover(step, feed, _with_invented(rows, kinds, gaps, n_invented)), rows.shape[1])
    return trials(_mover(step, feed, rows), rows.shape[1])


def _mover(step: Any, feed: Feed, rows: pd.DataFrame) -> Moved:
    own = np.arange(len(rows))[:, None]
    donors = np.random.default_rng(0).permuted(own.repeat(rows.shape[1], axis=1), axis=0)
    before = step.transform(feed(rows))
    return lambda group: _differs(before, step.transform(feed(take_each(rows, np.where(group, donors, own)))))


def _by_digits(moved: Moved, n_columns: int) -> Ints:
    groups = digit_groups(n_columns)
    ones, zeros = np.array([moved(group) for group in groups]), np.array([moved(~group) for group in groups])
    position = (ones << np.arange(len(groups))[:, None]).sum(axis=0)
    return np.select([(ones != zeros).all(axis=0), (ones | zeros).any(axis=0)], [position, MIXED], UNTRACED)


def _one_at_a_time(moved: Moved, n_columns: int) -> Bools:
    return np.column_stack([*map(moved, np.eye(n_columns, dtype=bool))])


def _differs(before: Any, after: Any) -> Bools:
    if sparse.issparse(before):
        before, after = before.toarray(), after.toarray()
    first, second = (np.asarray(result).reshape(result.shape[0], -1) for result in (before, after))
    gaps, later_gaps = pd.isna(first), pd.isna(second)
    return np.not_equal(first, second, out=gaps != later_gaps, where=~(gaps | later_gaps)).any(axis=0)


def _with_invented(rows: pd.DataFrame, kinds: str, gaps: bool, n_invented: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    invented = take_each(rows, rng.integers(len(rows), size=(n_invented, rows.shape[1])))
    for position, (_, column) in enumerate(list(invented.items())):
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in kinds:
            column = column.where(rng.random(len(column)) < 0.3, _other_values(column, rng))
        if gaps and column.dtype.kind != "b":
            column = column.mask(rng.random(len(column)) < 0.1)
        invented.isetitem(position, column)
    return pd.concat([rows, invented], ignore_index=True)


def _other_values(column: pd.Series, rng: np.random.Generator) -> Any:
    size = len(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.Categorical.from_codes(rng.integers(len(column.cat.categories), size=size), dtype=column.dtype)
    match column.dtype.kind:
        case "b":
            return ~column
        case "M":
            return column + pd.to_timedelta(rng.integers(-(10**8), 10**8, size), unit="s")
        case "f":
            return (column.fillna(1) * rng.uniform(0, 3, size) + rng.normal(size=size)).astype(column.dtype)
        case "i" | "u":
            return (column.fillna(1) * rng.integers(0, 3, size) + rng.integers(0, 3, size)).astype(column.dtype)
    return "another level"
