"""Against evidently's drift of each column, and memory at ten times the rows. Neither side draws its charts.

Our side also scores every row and estimates the results, which evidently's does not.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import lightgbm
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import reportgen
from benchmarks.measuring import Goal, Result, sized, timed
from benchmarks.peers import run_peer
from benchmarks.reasons import _MEASURED, MOST_GROWTH, _peak
from benchmarks.workloads import simulated
from reportgen.host.config import Config
from reportgen.host.discovery import select
from reportgen.host.running import ranked_findings, run
from reportgen.workflows.monitoring.opening import Watch, open_monitoring

_SIGNED_ROWS = 20_000
_COLUMNS = [f"x{number}" for number in (*range(14), *range(20, 26), *range(30, 33))]


def monitoring(quick: bool) -> Iterator[Result]:
    n_rows = sized(200_000, quick)
    model = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(*_rows(_SIGNED_ROWS, seed=0))
    reference, y = _rows(_SIGNED_ROWS, seed=1)
    signed = reportgen.explain(model, reference, y, plugins=[])
    record, X = signed.to_dict(), _rows(n_rows, seed=2)[0]
    X["x2"] += 1
    ours, named = timed(lambda: _numbers(record, model, X))
    theirs = run_peer("evidently_drift.py", reference=reference, current=X)
    notes = f"{_SIGNED_ROWS:,} signed rows and {n_rows:,} new ones, {X.shape[1]} columns"
    yield Result("Monitoring", "simulated", "evidently", ours, theirs.seconds, Goal(5), named == {"x2"}, notes)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        signed.save(folder / "signed.json")
        model.booster_.save_model(folder / "model.txt")
        few, many = (_memory(folder, n_rows, parts) for parts in (1, 10))
    notes = f"peak memory in MB, not seconds: the command on {10 * n_rows:,} rows with outcomes, and on {n_rows:,}"
    yield Result(
        "Monitoring's memory",
        "simulated",
        "a tenth of the rows",
        many,
        few,
        Goal(MOST_GROWTH, at_most=True),
        notes=notes,
    )


def _rows(n_rows: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    X, amounts = simulated(n_rows, seed)
    return X[_COLUMNS].copy(), (amounts > 4.5).astype(int).rename("event")


def _numbers(record: dict[str, Any], model: Any, X: pd.DataFrame) -> set[str]:
    """From the signed record to all three sections, on one thread. It gives the columns that the findings name."""
    with patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
        counted = open_monitoring(record, Watch(model=model, X=X))
    plugin_runs = run(select(None, Config(), "monitoring"), counted, strict=True)
    return {name for _, finding in ranked_findings(plugin_runs) for name in finding.features}


def _memory(folder: Path, n_rows: int, parts: int) -> float:
    tables = (pa.Table.from_pandas(pd.concat(_rows(n_rows, 2 + part), axis=1)) for part in range(parts))
    first = next(tables)
    with pq.ParquetWriter(folder / "rows.parquet", first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    flags = ["--model", "model.txt", "--target", "event", "-o", "monitoring.html"]
    command = [sys.executable, "-c", _MEASURED, "monitor", "signed.json", "rows.parquet", *flags]
    return _peak(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout)
