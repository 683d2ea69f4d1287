import os
import signal
import socket
from pathlib import Path

import dask.dataframe as dd
import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from lightgbm import LGBMRegressor
from typer.testing import CliRunner
from xgboost import XGBRegressor

import reportgen
from reportgen.cli import app
from reportgen.data.frames import library_of
from reportgen.workflows.reasons import sources
from tests import stack
from tests.workflows.loans import fitted, loans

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
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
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


@pytest.mark.parametrize(
    "kind", [LGBMRegressor(n_estimators=5, verbose=-1), XGBRegressor(n_estimators=5, enable_categorical=True)]
)
def test_partitions_may_each_know_only_their_own_levels(kind):
    stack.require(library_of(kind), "recorded levels")
    rows, price = loans()
    model = kind.fit(rows.astype({"job": "category"}), price)
    rows = rows.dropna().sort_values("job", ignore_index=True)
    partitioned = dd.from_pandas(rows, npartitions=4).astype({"job": "category"})
    local = reportgen.reasons(model, rows.astype({"job": "category"}), adverse="high")
    pd.testing.assert_frame_equal(reportgen.reasons(model, partitioned, adverse="high").compute(), local)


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


@pytest.mark.long
def test_a_scheduler_that_cannot_serve_is_bad_input(monkeypatch):
    monkeypatch.setattr("reportgen.workflows.reasons.cluster._PATIENCE_SECONDS", 2)
    with socket.socket() as deaf, pytest.raises(reportgen.InputError, match="No Dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        reportgen.reasons(STATUS, X, adverse="bad", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    empty = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with empty, pytest.raises(reportgen.InputError, match="has no workers"):
        reportgen.reasons(STATUS, X, adverse="bad", scheduler=empty.scheduler_address)
