"""Prints the table of ratios, and those that miss their goals. Exits with 1 if any answers differ."""

import argparse
import platform
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version

import xgboost
from threadpoolctl import threadpool_limits

from benchmarks import (
    comparison,
    contributions,
    inspection,
    monitoring,
    overheads,
    parts,
    reasons,
    recourse,
    reports,
    routes,
    shared_features,
    size,
)
from benchmarks.measuring import HEADER, Result, shortfalls

# A suite is told whether to be quick, and yields rows of the table.
SUITES: dict[str, Callable[[bool], Iterator[Result]]] = {
    "permutation": inspection.permutation,
    "ice": inspection.ice,
    "shapley": contributions.shapley,
    "references": contributions.references,
    "path": contributions.path,
    "interaction": inspection.interaction,
    "pipeline": overheads.pipeline,
    "predict-route": inspection.predict_route,
    "additive": routes.additive,
    "average": routes.average,
    "shared-features": shared_features.shared_features,
    "memory": size.memory,
    "sparse": size.sparse_columns,
    "threads": overheads.threads,
    "setup": overheads.setup,
    "sections": parts.sections,
    "readers": parts.readers,
    "commands": parts.commands,
    "reasons": reasons.reasons,
    "recourse": recourse.recourse,
    "compare": comparison.comparison,
    "monitor": monitoring.monitoring,
    "small-reports": reports.small_reports,
    "large-report": reports.large_report,
}
LIBRARIES = ("numba", "scikit-learn", "lightgbm", "shap", "shapiq", "woodelf-explainer")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Times reportgen beside its peers.")
    parser.add_argument("--only", action="append", choices=SUITES, help="run this suite; may be repeated")
    parser.add_argument("--quick", action="store_true", help="few rows: checks the answers, but the ratios mean little")
    options = parser.parse_args()
    releases = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(f"Python {platform.python_version()}, {releases}, XGBoost {xgboost.__version__}.")
    print(f"Wall time, with one thread on each side unless the job says otherwise.\n\n{HEADER}")
    results = []
    with threadpool_limits(1):
        for name in options.only or SUITES:
            for result in SUITES[name](options.quick):
                print(result, flush=True)
                results.append(result)
    print("", *shortfalls(results), sep="\n")
    return 0 if all(result.agrees for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
