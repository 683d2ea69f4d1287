"""Whole reports, from the start of a process to its exit."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Goal, Result, timed
from benchmarks.workloads import load, stored

SCRIPTS = Path(__file__).with_name("scripts")
FLOOR = "import pandas, sklearn.ensemble, matplotlib.figure, numba, jinja2"
# A child starts with its parent's peak memory on its account, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def python(*arguments: object, **settings: str) -> str:
    one_thread = {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | one_thread | settings, check=True, capture_output=True, text=True
    ).stdout


def least(*arguments: object) -> float:
    return min(timed(lambda: python(*arguments))[0] for _ in range(3))


def small_reports(quick: bool) -> Iterator[Result]:
    load("pipeline")
    floor, report = least("-c", FLOOR), (SCRIPTS / "report.py", stored("pipeline"))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        first, _ = timed(lambda: python(*report, folder / "first.html", NUMBA_CACHE_DIR=scratch))
        html, pdf, word = (least(*report, folder / f"report.{suffix}") for suffix in ("html", "pdf", "docx"))
    against = "the import floor"
    yield Result("Whole HTML report", "pipeline", against, html, floor, Goal(2.2, 1.7, at_most=True))
    yield Result("Whole PDF report", "pipeline", against, pdf, floor, Goal(4, 3, at_most=True))
    yield Result("Whole Word report", "pipeline", against, word, floor, Goal(4, 3, at_most=True))
    yield Result(
        "`reportgen --help`", "", against, least("-m", "reportgen", "--help"), floor, Goal(0.2, 0.1, at_most=True)
    )
    yield Result("Compiling, on the first run", "pipeline", "the limit", first - html, 20, Goal(1, at_most=True))


def large_report(quick: bool) -> Iterator[Result]:
    """The plain script computes only the costliest of the report's numbers, so the ratio is a lower bound."""
    if quick:
        return
    load("forest")
    with TemporaryDirectory() as scratch:
        page, numbers, plain = (Path(scratch, name) for name in ("report.html", "report.json", "plain.json"))
        report = (SCRIPTS / "report.py", stored("forest"), page, numbers)
        peak, ours = int(python("-c", PEAK, sys.executable, *report)), least(*report)
        theirs, _ = timed(lambda: python(SCRIPTS / "plain.py", stored("forest"), plain))
        sections = {section["name"]: section for section in json.loads(numbers.read_text())["sections"]}
        expected = json.loads(plain.read_text())
    # The two draw different rows and shuffles, so they agree only within the sampling error.
    ranking = sections["importance"]["tables"]["permutation"][:8]
    agrees = all(abs(row["importance"] - expected[row["feature"]]) < 6 * row["error"] for row in ranking)
    notes = f"peak memory {peak / 1e6:,.0f} MB"
    yield Result("Whole HTML report", "forest", "scikit-learn and shap", ours, theirs, Goal(15, 30), agrees, notes)
