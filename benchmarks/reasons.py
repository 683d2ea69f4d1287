"""`reportgen reasons` from Parquet to Parquet, locally and on Dask, and one row's explanation.

Each run is a process of its own, so its time includes starting Python and its peak memory is its own. Needs Linux.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.parquet as pq
import xgboost
from distributed import Client, LocalCluster

from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, sized, timed
from benchmarks.workloads import simulated

SIZES = (100_000, 1_000_000)
SLOWEST_RATE = 10_000
MOST_GROWTH = 1.3
LONGEST_FOR_ONE_ROW = 0.005
_MEASURED = """
import atexit, reportgen.cli
atexit.register(lambda: print(open("/proc/self/status").read()))
reportgen.cli.main()
"""


def reasons(quick: bool) -> Iterator[Result]:
    X, y = simulated(50_000)
    model = xgboost.XGBRegressor(n_estimators=100, max_depth=6).fit(X, y)
    yield _one_row(model, X)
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
