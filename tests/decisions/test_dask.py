import os
import signal
from pathlib import Path

import dask.dataframe as dd
import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import reportgen
from reportgen.cli import app
from reportgen.decisions import sources
from tests.decisions.loans import fitted, loans

X = loans(600)[0].assign(key=lambda rows: rows.index.map("K{}".format))
STATUS = fitted("status")


class Watched:
    """A model that notes each worker that it is sent to, and takes down the first to meet the last row."""

    def __init__(self, folder):
        self.folder, self.home = Path(folder), os.getpid()

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / "arrivals").open("a") as file:
            print(os.getpid(), file=file)

    def __call__(self, rows):
        if os.getpid() != self.home and (rows["income"] == -1).any() and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows["income"] / 100 * (1 + rows["late"])


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as running:
        yield running


@pytest.mark.parametrize("options", [{"reference": "all", "id": "key"}, {"reference": "cutoff", "contributions": True}])
def test_partitions_give_the_local_result(options):
    partitioned = dd.from_pandas(X, npartitions=6)
    lazy = reportgen.reasons(
        STATUS, partitioned[~partitioned.index.to_series().between(90, 210)], adverse="bad", **options
    )
    local = reportgen.reasons(STATUS, X.drop(index=range(90, 211)), adverse="bad", **options)
    assert isinstance(lazy, dd.DataFrame)
    found = lazy.compute()
    pd.testing.assert_frame_equal(found, local, check_exact=True)
    assert found.attrs == local.attrs


def test_partitions_are_written_as_local_rows_are(tmp_path):
    for name, rows in {"local.csv": X, "dask.csv": dd.from_pandas(X, npartitions=10)}.items():
        reportgen.reasons(STATUS, rows, adverse="bad", to=tmp_path / name)
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


@pytest.mark.long
def test_a_cluster_gives_the_local_result(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 50)
    X.to_parquet(tmp_path / "in.parquet")
    joblib.dump(STATUS, tmp_path / "model.pkl")
    command = ["reasons", f"{tmp_path}/in.parquet", "--model", f"{tmp_path}/model.pkl", "--trust-pickle", "--id", "key"]
    command += ["--adverse", "bad", "--scheduler", cluster.scheduler_address, "-o", f"{tmp_path}/out.parquet"]
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0
    local = reportgen.reasons(STATUS, X, adverse="bad", id="key")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), local, check_exact=True)
    with Client(cluster):
        found = reportgen.reasons(STATUS, dd.from_pandas(X, npartitions=5), adverse="bad", id="key").compute()
    pd.testing.assert_frame_equal(found, local, check_exact=True)


@pytest.mark.long
@pytest.mark.parametrize("lazy", [False, True])
def test_a_worker_that_is_killed_changes_nothing(lazy, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 50)
    rows, model = X[["income", "late"]].copy(), Watched(tmp_path)
    rows.loc[len(rows) - 1, "income"] = -1
    options = {"adverse": "high", "reference_size": 5}
    with Client(cluster) as client:
        client.wait_for_workers(2)
        if lazy:
            found = reportgen.reasons(model, dd.from_pandas(rows, npartitions=12), **options).compute()
        else:
            found = reportgen.reasons(model, rows, scheduler=cluster.scheduler_address, **options)
    assert (tmp_path / "killed").exists()
    pd.testing.assert_frame_equal(found, reportgen.reasons(model, rows, **options), check_exact=True)
    arrivals = [pid for pid in (tmp_path / "arrivals").read_text().split() if pid != str(os.getpid())]
    assert lazy or len(arrivals) == len(set(arrivals)) >= 2
