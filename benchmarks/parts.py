"""The parts that have no peer: each section, each table reader, and the commands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd

import reportgen
from benchmarks.measuring import Result, close, sized, timed
from benchmarks.reports import FLOOR, least
from benchmarks.workloads import NAMES, load
from reportgen.files.tables import read_table


def sections(quick: bool) -> Iterator[Result]:
    """Alone, a section also pays for the work that it would share with the others."""
    for workload in map(load, ("pipeline",) if quick else NAMES):
        training = {"X_train": workload.X_train, "y_train": workload.y_train}
        explain = partial(reportgen.explain, workload.model, workload.X, workload.y, **training, strict=True)
        together, report = timed(explain)
        names = [section["name"] for section in report.to_dict()["sections"]]
        alone = {name: timed(partial(explain, plugins=[name]))[0] for name in names}
        slowest = sorted(alone, key=alone.__getitem__, reverse=True)[:3]
        notes = "all cores; slowest alone: " + ", ".join(f"{name} {alone[name]:.2f} s" for name in slowest)
        yield Result("All sections", workload.name, "each alone, summed", together, sum(alone.values()), notes=notes)


def readers(quick: bool) -> Iterator[Result]:
    """pandas does not look for the header, nor check each cell against its column."""
    formats = {
        "CSV": ("csv", pd.DataFrame.to_csv, pd.read_csv, 1_000_000),
        "Parquet": ("parquet", pd.DataFrame.to_parquet, pd.read_parquet, 1_000_000),
        "Excel": ("xlsx", pd.DataFrame.to_excel, partial(pd.read_excel, engine="calamine"), 50_000),
    }
    workload = load("leafwise")
    with TemporaryDirectory() as scratch:
        for name, (suffix, write, read, most) in formats.items():
            for n_rows in (1000, sized(most, quick)):
                path = Path(scratch, f"rows.{suffix}")
                write(workload.rows(n_rows)[0], path, index=False)
                (ours, found), (theirs, expected) = timed(partial(read_table, path)), timed(partial(read, path))
                agrees = close(*(table.select_dtypes("number").fillna(-1) for table in (found, expected)))
                notes = f"{n_rows:,} rows, all cores"
                yield Result(f"Reading {name}", "leafwise", "pandas", ours, theirs, None, agrees, notes)


def commands(quick: bool) -> Iterator[Result]:
    """From the start of the process to its exit. A failed `verify` stops the run."""
    floor = least("-c", FLOOR)
    for workload in map(load, ("pipeline",) if quick else ("pipeline", "forest")):
        with TemporaryDirectory() as scratch:
            model, rows, report, page = (Path(scratch, name) for name in ("m.joblib", "rows.csv", "r.html", "c.html"))
            joblib.dump(workload.model, model)
            workload.X.assign(target=workload.y).to_csv(rows, index=False)
            given = ("--model", model, "--trust-pickle", "--target", "target")
            calls = {
                "`reportgen run`": ("run", rows, *given, "-o", report),
                "`reportgen case`": ("case", rows, *given, "--row", 0, "-o", page),
                "`reportgen verify`, the report alone": ("verify", report),
                "`reportgen verify`, making it again": ("verify", report, "--data", rows, *given),
            }
            for job, arguments in calls.items():
                seconds, notes = least("-m", "reportgen", *arguments), f"{len(workload.X):,} rows"
                yield Result(job, workload.name, "the import floor", seconds, floor, notes=notes)
