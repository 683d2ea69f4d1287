"""The jobs, as a user of reportgen asks for them."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.workloads import Workload, load
from reportgen import Explainer

REPEATS = 5
N_REFERENCES = 100
WITH_REFERENCES = f"Shapley values, {N_REFERENCES} references"
Grids = dict[str, Any]
Job = Callable[[Explainer], Any]
Maker = Callable[[], Explainer]


def explainer(model: Any, X: pd.DataFrame, n_jobs: int = 1, output: Any = None) -> Explainer:
    """Fails if the trees were not read, so that the predict route is never timed by mistake."""
    made = Explainer(model, X, output=output, n_jobs=n_jobs)
    if made.route != "trees":
        raise RuntimeError(made.reason)
    return made


def maker(workload: Workload, n_jobs: int = 1) -> Maker:
    """Makes Explainers that have seen only training rows, so they have yet to encode those that are timed."""
    return partial(explainer, workload.model, workload.X_train[:1000], n_jobs)


@cache
def leading(name: str) -> list[str]:
    """The five most important columns."""
    importance = maker(load(name))().permutation_importance(*load(name).rows(1000))["importance"]
    return importance.nlargest(5).index.tolist()


def grids(X: pd.DataFrame, columns: list[str]) -> Grids:
    """Up to 50 points for each column."""

    def grid(values: pd.Series) -> Any:
        if values.dtype.kind in "fi" and values.nunique() > 50:
            return np.linspace(*values.quantile([0.05, 0.95]), 50)
        return np.sort(np.asarray(values.unique()))[:50]

    return {column: grid(X[column].dropna()) for column in columns}


def curves(ex: Explainer, X: pd.DataFrame, points: Grids) -> np.ndarray:
    return np.hstack([ex.ice(X, column, grid) for column, grid in points.items()])


def every_job(workload: Workload, columns: list[str], n_rows: int) -> Iterator[tuple[str, str, Job]]:
    """For comparing reportgen with itself: each job's name, a note of its size, and the job. `columns` are swept."""
    X, y = workload.rows(n_rows)
    some, few, points = X[: 2 * n_rows // 5], X[: n_rows // 10], grids(workload.X, columns)
    references = workload.X_train[:N_REFERENCES]
    explained = few if workload.name == "forest" else X
    for name, rows, job in (
        ("Permutation importance", X, lambda ex: ex.permutation_importance(X, y, repeats=REPEATS)),
        ("ICE", some, lambda ex: curves(ex, some, points)),
        ("Shapley values", explained, lambda ex: ex.contributions(explained).values),
        (WITH_REFERENCES, explained, lambda ex: ex.contributions(explained, reference=references).values),
        ("Path contributions", X, lambda ex: ex.contributions(X, method="path").values),
        ("Friedman's H", few, lambda ex: ex.interaction(few, *columns[:2]).h),
    ):
        yield name, f"{len(rows):,} rows", job
