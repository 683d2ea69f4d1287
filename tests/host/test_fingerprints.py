"""A fingerprint of rows changes with their values and with nothing else."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from reportgen.files.tables import read_table
from reportgen.host.fingerprints import column_hash
from reportgen.models import as_frame

ROWS = 300


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    gaps, days = rng.random(ROWS) < 0.2, pd.date_range("2021-03-01", periods=ROWS, freq="7h")
    return pd.DataFrame(
        {
            "double": rng.normal(size=ROWS) * 10.0 ** rng.integers(-12, 12, ROWS),
            "single": rng.normal(size=ROWS).astype("float32"),
            "whole": rng.integers(-(10**12), 10**12, ROWS),
            "nullable": pd.Series(rng.integers(0, 5, ROWS), dtype="Int8").mask(gaps),
            "extremes": rng.choice([np.inf, -np.inf, -0.0, np.nan, 0.5], ROWS),
            "flag": gaps,
            "maybe": pd.Series(rng.random(ROWS) < 0.5, dtype="boolean").mask(gaps),
            "text": pd.Series(rng.choice(["a", "b, c", "東京", ""], ROWS)).mask(gaps),
            "category": pd.Categorical(rng.choice(["low", "high"], ROWS), ["unused", "low", "high"]),
            "digits": rng.choice(["1", "20"], ROWS),
            "moment": pd.Series(days).mask(gaps),
            "zoned": days.tz_localize("UTC").tz_convert("Europe/Paris"),
            "day": days.date,
            "empty": np.nan,
        }
    )


TRIPS = {
    "pandas CSV": (".csv", lambda t, path: t.to_csv(path, index=False), pd.read_csv),
    "our CSV": (".csv", lambda t, path: t.to_csv(path, index=False), read_table),
    "polars CSV": (".csv", lambda t, path: pl.from_pandas(t).write_csv(path), pl.read_csv),
    "pandas Parquet": (".parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    "our Parquet": (".parquet", pd.DataFrame.to_parquet, read_table),
    "polars Parquet": (".parquet", pd.DataFrame.to_parquet, pl.read_parquet),
}


def hashes(table):
    return {name: column_hash(values) for name, values in as_frame(table).items()}


@pytest.mark.parametrize("trip", TRIPS)
def test_it_survives_saving_and_loading(table, trip, tmp_path):
    suffix, save, load = TRIPS[trip]
    save(table, tmp_path / f"rows{suffix}")
    assert hashes(load(tmp_path / f"rows{suffix}")) == hashes(table)


def test_sparse_and_dense_agree():
    dense = np.array([[0, 1.5, 0, 3], [2, 2.5, 0, 0], [0, 3.5, 0, np.nan]])
    assert hashes(sparse.csr_matrix(dense)) == hashes(dense)
    assert len(set(hashes(dense).values())) == 4


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([10**14, 1], [10**14 + 1, 1]),
        ([0.5, 1.0], [0.500001, 1.0]),
        ([1e-50, 0.5], [2e-50, 0.5]),
        ([0.0, 1.0], [np.nan, 1.0]),
        ([0, 1], [1, 0]),
        ([0, 1], [0, 1, 0]),
        (["a", "b"], ["b", "a"]),
        (["a", "b", "a"], ["a", "b", "b"]),
        (["ab", "c"], ["a", "bc"]),
        (["a", "b"], ["A", "b"]),
        (["a", None], ["a", "None"]),
        ([[1], [2]], [[1], [3]]),
        (["2020-01-01T00:00:00"], ["2020-01-01T00:00:01"]),
    ],
)
def test_it_sees_a_change(one, other):
    assert column_hash(pd.Series(one)) != column_hash(pd.Series(other))
