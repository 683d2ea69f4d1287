"""A sparse frame answers as the plain pandas frame that it stands for."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from reportgen.data import sparse_frame
from reportgen.data.frames import Feed, as_frame, stored_values, with_columns
from reportgen.data.sparse_frame import SparseFrame, parts_of

N_ROWS, N_COLUMNS = 12, 64


def plain_frame(kind):
    rng = np.random.default_rng(0)
    cells = rng.integers(1, 9, (N_ROWS, N_COLUMNS)) * (rng.random((N_ROWS, N_COLUMNS)) < 0.3)
    fill = {"flags": False, "gaps absent": np.nan}.get(kind, 0)
    if kind == "flags":
        cells = cells > 0
    elif kind != "counts":
        cells = np.where(cells == 8, np.nan, cells)
    frame = pd.DataFrame({f"c{at}": pd.arrays.SparseArray(one, fill_value=fill) for at, one in enumerate(cells.T)})
    if kind == "mixed":
        frame["c1"] = rng.normal(size=N_ROWS)
        frame["c5"] = pd.array([None, *range(N_ROWS - 1)], "Int64")
        frame["c9"] = pd.arrays.SparseArray(np.arange(N_ROWS) % 3, fill_value=0)
    return frame


def changed(change):
    def apply(frame):
        change(frame)
        return frame

    return apply


def set_every_column(frame):
    for position in range(N_COLUMNS):
        frame.isetitem(position, np.arange(N_ROWS) + position)


FROM_THE_MATRIX = {
    "rows": lambda X: X.iloc[[5, 5, -1, 0]],
    "no rows": lambda X: X.iloc[[]],
    "slice": lambda X: X.iloc[9:2:-2],
    "head": lambda X: X.head(3),
    "mask": lambda X: X[np.arange(N_ROWS) % 2 == 0],
    "columns": lambda X: X[["c9", "c2", "c1", "c5"]],
    "no columns": lambda X: X.take([], axis=1),
    "column mask": lambda X: X.loc[:, np.arange(N_COLUMNS) % 2 == 1],
    "column": lambda X: X["c2"],
    "other column": lambda X: X.iloc[3:, 5],
    "items": lambda X: pd.concat(dict(X.iloc[:, :10].items()), axis=1),
    "types": lambda X: X.dtypes,
    "renumbered": lambda X: X.iloc[4:].reset_index(drop=True),
    "renamed": lambda X: X.set_axis(range(N_COLUMNS), axis=1).set_axis(list("abcdefghijkl")),
    "numbers": lambda X: pd.DataFrame(X.to_numpy(float, na_value=np.nan)),
    "gaps": lambda X: pd.DataFrame(X.isna().to_numpy(bool)),
    "floats": lambda X: X.select_dtypes("floating"),
    "set": changed(lambda X: X.__setitem__("c2", pd.Series([1.5, 2.5], [3, 1]))),
    "set all": changed(set_every_column),
    "with columns": lambda X: with_columns(X, {"c5": np.arange(N_ROWS), "c0": pd.Series(["a"] * N_ROWS, dtype=object)}),
    "pickled": lambda X: pickle.loads(pickle.dumps(X)),
}
BY_PANDAS = {
    "any gap": lambda X: X.isna().any().astype(bool),
    "drop": lambda X: X.drop(columns="c3"),
    "stacked": lambda X: pd.concat([X, X], ignore_index=True),
    "new column": changed(lambda X: X.__setitem__("new", 1)),
    "in place": changed(lambda X: X.__delitem__("c2")),
    "old index": lambda X: X.reset_index(),
    "text": lambda X: pd.Series([repr(X)]),
}
KINDS = ["counts", "flags", "gaps stored", "gaps absent", "mixed"]


def assert_same(found, expected):
    if isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(found, expected)
        return
    assert found.columns.equals(expected.columns)
    assert found.index.equals(expected.index)
    assert found.dtypes.tolist() == expected.dtypes.tolist()
    assert expected.equals(found)


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_it_answers_as_pandas_does_and_leaves_its_original_alone(kind):
    plain = plain_frame(kind)
    original = as_frame(plain)
    for name, request in (FROM_THE_MATRIX | BY_PANDAS).items():
        frame = original.copy()
        found = request(frame)
        assert name in BY_PANDAS or isinstance(frame, SparseFrame), name
        assert_same(found, request(plain.copy()))
    assert_same(original, plain_frame(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_frames_are_equal_when_their_cells_are(kind):
    frame = as_frame(plain_frame(kind))
    first, again, other = (frame.iloc[rows].reset_index(drop=True) for rows in ([0, 1], [0, 1], [0, 2]))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("kind", KINDS)
def test_each_column_takes_its_own_rows(kind, rng):
    plain, picks = plain_frame(kind), rng.integers(N_ROWS, size=(20, N_COLUMNS))
    expected = pd.DataFrame({name: plain[name].array.take(rows) for name, rows in zip(plain, picks.T, strict=True)})
    assert_same(parts_of(as_frame(plain)).take_each(picks), expected)


def test_a_model_gets_its_matrix_back_with_its_stored_zeros():
    matrix = sparse.csr_matrix(([0.0, 2, 3, 4], ([0, 0, 1, 2], [0, 2, 1, 0])), (3, 3))
    frame = as_frame(matrix)
    feed = Feed.like(matrix, frame, named=False)
    feed(frame).data[:] = 9
    assert feed(frame.iloc[[0, 0]]).data.tolist() == [0, 2, 0, 2]
    frame[1] = [5.0, 0, 6]
    assert_array_equal(feed(frame).toarray(), [[0, 5, 2], [0, 0, 0], [4, 6, 0]])
    assert feed(frame).nnz == 5
    assert [stored and stored[1].tolist() for stored in stored_values(frame)] == [[0, 2], None, [0]]


def test_a_model_that_takes_a_frame_gets_a_plain_one():
    plain = plain_frame("mixed")
    frame = as_frame(plain)
    fed = Feed.like(plain, frame, named=True)(frame)
    assert type(fed) is pd.DataFrame
    assert_same(fed, plain)


@pytest.mark.parametrize("kind", ["counts", "mixed"])
def test_a_lenient_model_gets_the_same_numbers(kind):
    plain = plain_frame(kind).fillna(1)
    frame = as_frame(plain)
    fed = replace(Feed.like(plain, frame, named=True), is_lenient=True)(frame)
    assert_array_equal(fed.toarray() if kind == "counts" else np.asarray(fed, float), plain.to_numpy(float))


def test_with_a_pandas_that_does_not_allow_it_frames_are_plain(monkeypatch):
    monkeypatch.setattr(sparse_frame, "_pandas_allows_it", lambda: False)
    frame = as_frame(sparse.csr_matrix(np.eye(3)))
    assert type(frame) is type(as_frame(plain_frame("counts"))) is pd.DataFrame
    assert_array_equal(frame.to_numpy(float), np.eye(3))
