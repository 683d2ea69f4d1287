"""Reasons from Parquet to Parquet, locally and on Dask, one row's explanation, and each kind of model.

Each run of the command is a process of its own, so its time includes starting Python and its peak memory is its own.
Needs Linux.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import pandas as pd
import pyarrow.parquet as pq
import shap
import xgboost
from distributed import Client, LocalCluster
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, in_turns, sized, timed
from benchmarks.workloads import load, simulated

SIZES = (100_000, 1_000_000)
SLOWEST_RATE = 10_000
MOST_GROWTH = 1.3
LONGEST_FOR_ONE_ROW = 0.005
LEAST_AGREEMENT = 0.95
_MEASURED = """
import atexit, reportgen.cli
atexit.register(lambda: print(open("/proc/self/status").read()))
reportgen.cli.main()
"""


def reasons(quick: bool) -> Iterator[Result]:
    X, y = simulated(50_000)
    model = xgboost.XGBRegressor(n_estimators=100, max_depth=6).fit(X, y)
    yield _one_row(model, X)
    yield _additive(model, X, y, quick)
    yield _agreement(quick)
    yield _grown_forest(RandomForestClassifier, X, y > y.median(), quick)
    yield _grown_forest(RandomForestRegressor, X, y, quick)
    sizes = [sized(size, quick) for size in SIZES]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with TemporaryDirectory() as scratch, cluster, Client(cluster) as client:
        folder = Path(scratch)
        model.save_model(folder / "model.json")
        for size in (100, *sizes):
            simulated(size, seed=1)[0].to_parquet(folder / f"{size}.parquet")
        _command(folder, 100, "warm-up", [])
        for place, flags in (("locally", []), ("on two Dask workers", ["--scheduler", cluster.scheduler_address])):
            peaks = []
            for size in sizes:
                seconds, peak = _command(folder, size, place, flags)
                peaks.append(peak)
                notes = f"{size / seconds:,.0f} rows/s on all cores; peak memory {peak:,.0f} MB"
                if flags:
                    notes += f", and {max(client.run(_own_peak).values()):,.0f} MB on a worker"
                if len(peaks) > 1:
                    verdict = "within" if peak <= MOST_GROWTH * peaks[0] else "**over**"
                    notes += f"; ×{peak / peaks[0]:.2f} for ten times the rows, {verdict} the limit of ×{MOST_GROWTH}"
                job, against = f"Reasons for {size:,} rows, {place}", f"{SLOWEST_RATE:,} rows/s"
                agrees = _is_right(model, folder, size, place)
                yield Result(
                    job, "100 trees, depth 6", against, seconds, size / SLOWEST_RATE, Goal(1, 5), agrees, notes
                )


def _one_row(model: xgboost.XGBRegressor, X: pd.DataFrame) -> Result:
    explainer, reference = jobs.explainer(model, X), X[: jobs.N_REFERENCES]
    rows = (X.iloc[[position]] for position in range(jobs.N_REFERENCES, len(X)))
    explainer.contributions(next(rows), reference=reference)
    seconds, (row, found) = timed(lambda row: (row, explainer.contributions(row, reference=reference)), rows.__next__)
    agrees = close(found.base + found.values.sum(axis=1), model.predict(row))
    job = f"One row, {jobs.N_REFERENCES} references"
    return Result(job, "100 trees, depth 6", "5 ms", seconds, LONGEST_FOR_ONE_ROW, Goal(1), agrees)


def _additive(booster: xgboost.XGBRegressor, X: pd.DataFrame, y: pd.Series, quick: bool) -> Result:
    linear, rows = make_pipeline(StandardScaler(), Ridge()).fit(X, y), simulated(sized(200_000, quick), seed=1)[0]
    (ours, table), (theirs, _) = in_turns(*((partial(_reasons, model), lambda: rows) for model in (linear, booster)))
    terms = linear[-1].coef_ * linear[0].transform(rows)
    start = terms[table.attrs["reportgen"]["reference"]["positions"]].mean(axis=0)
    agrees = close(table["effect_1"], (terms - start).max(axis=1))
    notes = f"{len(rows):,} rows; {len(rows) / ours:,.0f} rows/s"
    return Result(
        "Reasons", "linear pipeline", "ours, on 100 trees of depth 6", ours, theirs, Goal(1, 3), agrees, notes
    )


def _agreement(quick: bool) -> Result:
    """The default reference against the whole group, of which it is a sample."""
    survey = load("leafwise")
    group, rows = pd.concat([survey.X_train, survey.X]), survey.rows(sized(10_000, quick))[0]
    reasons_against = partial(_reasons, survey.model, rows, adverse=1, reference_rows=group)
    ours, default = timed(reasons_against)
    theirs, whole = timed(partial(reasons_against, reference_size=len(group)))
    declined = default["prediction"] > 0.5
    sets = [table[declined].filter(like="reason_").fillna("").to_numpy() for table in (default, whole)]
    share = sum(set(one) == set(other) for one, other in zip(*sets, strict=True)) / declined.sum()
    notes = f"the same reasons for {share:.1%} of {declined.sum():,} declined rows; the floor is {LEAST_AGREEMENT:.0%}"
    against = f"ours, against all {len(group):,} rows"
    return Result(
        "Reasons, default reference", survey.name, against, ours, theirs, None, share >= LEAST_AGREEMENT, notes
    )


def _grown_forest(kind: Any, X: pd.DataFrame, y: pd.Series, quick: bool) -> Result:
    training, rows = X[: sized(20_000, quick)], X[-sized(2000, quick) :]
    forest = kind(random_state=0, n_jobs=-1).fit(training, y[: len(training)]).set_params(n_jobs=1)
    adverse = True if kind is RandomForestClassifier else "high"
    ours, table = timed(partial(_reasons, forest, rows, adverse, reference_rows=training, contributions=True))
    peer, few = shap.TreeExplainer(forest, training[: jobs.N_REFERENCES]), rows[:20]
    theirs = timed(partial(peer.shap_values, few, check_additivity=False))[0] * len(rows) / len(few)
    predicted = forest.predict_proba(rows)[:, 1] if kind is RandomForestClassifier else forest.predict(rows)
    agrees = close(table.filter(regex="^(base|contribution_)").sum(axis=1), predicted)
    record = table.attrs["reportgen"]
    notes = f"{len(rows):,} rows; shap scaled from {len(few)}; {record['reference']['size']:,} reference rows"
    if record["agreement"]:
        notes += f", with a measured agreement of {record['agreement']['share']:.0%}"
    against = f"shap, {jobs.N_REFERENCES} references"
    return Result("Reasons", f"default {kind.__name__}", against, ours, theirs, Goal(20, 100), agrees, notes)


def _reasons(model: Any, X: pd.DataFrame, adverse: Any = "high", **options: Any) -> pd.DataFrame:
    """On one thread."""
    with patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
        return reportgen.reasons(model, X, adverse=adverse, **options)


def _command(folder: Path, size: int, place: str, flags: list[str]) -> tuple[float, float]:
    """Wall time in seconds, and peak memory in MB."""
    arguments = [f"{size}.parquet", "--model", "model.json", "--adverse", "high", "-o", f"{size} {place}.parquet"]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, "reasons", *arguments, *flags], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, _peak(done.stdout)


def _own_peak() -> float:
    return _peak(Path("/proc/self/status").read_text())


def _peak(status: str) -> float:
    """Linux's high-water mark. That of `getrusage` would carry over from the process that started this one."""
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _is_right(model: xgboost.XGBRegressor, folder: Path, size: int, place: str) -> bool:
    found, local = (pq.read_table(folder / f"{size} {where}.parquet") for where in (place, "locally"))
    return found.equals(local) and close(
        found["prediction"], model.predict(pd.read_parquet(folder / f"{size}.parquet"))
    )
