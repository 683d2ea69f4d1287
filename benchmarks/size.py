"""What size costs: memory beside a fully grown forest, and time on ten times the sparse columns."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from xgboost import XGBRegressor

import reportgen
from benchmarks.measuring import Goal, Result, close, in_turns, sized
from benchmarks.reports import PEAK, SCRIPTS, python
from benchmarks.workloads import simulated

_TREES_FITTED, _COPIES = 5, 20  # a forest's memory does not depend on whether its trees differ
_ROWS_FITTED = 5000


def memory(quick: bool) -> Iterator[Result]:
    """The two sides are megabytes, not seconds."""
    n_train = sized(200_000, quick)
    X, amounts = simulated(n_train + 10_000)
    for model in (RandomForestRegressor(_TREES_FITTED), RandomForestClassifier(_TREES_FITTED)):
        y = amounts > amounts.median() if is_classifier(model) else amounts
        model.set_params(max_features="sqrt", random_state=0).fit(X[:n_train], y[:n_train])
        workload = f"fully grown {'classifier' if is_classifier(model) else 'regressor'}, {n_train:,} rows"
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "study")
            joblib.dump((model, X[n_train:], y[n_train:], X[:n_train], y[:n_train]), path)
            run = partial(python, "-c", PEAK, sys.executable, SCRIPTS / "memory.py", path)
            run(1, "report")  # compiling is not counted
            for job, name in (("explainer", "an `Explainer`"), ("report", "a whole report")):
                size, before, after, agrees, _ = map(int, run(_COPIES, job).split())
                sides, goal = ((after - before) / 1e6, size / 1e6), Goal(0.6, 0.3, at_most=True)
                yield Result(f"Added memory, {name}", workload, "the model's size", *sides, goal, bool(agrees), "in MB")


def sparse_columns(quick: bool) -> Iterator[Result]:
    n_rows = sized(100_000, quick)
    models = {
        "forest": RandomForestRegressor(50, min_samples_leaf=10, max_features=0.3, max_depth=20, random_state=0),
        "booster": XGBRegressor(n_jobs=1),
        "linear": Ridge(),
    }
    tables = [_sparse_rows(2 * n_rows, n_columns) for n_columns in (10_000, 1000)]
    for name, model in models.items():
        studies = [(clone(model).fit(X[:_ROWS_FITTED], y[:_ROWS_FITTED]), X, y) for X, y in tables]
        (wide, report), (narrow, _) = in_turns(*((partial(_report, *study), lambda: n_rows) for study in studies))
        fitted, X, y = studies[0]
        (performance,) = (section for section in report.to_dict()["sections"] if section["name"] == "performance")
        (rmse,) = (row["value"] for row in performance["tables"]["metrics"] if row["metric"] == "rmse")
        agrees = close(rmse, np.sqrt(np.mean(np.square(fitted.predict(X[n_rows:]) - y[n_rows:]))))
        workload, goal = f"{name}, {n_rows:,} rows", Goal(2, 1.3, at_most=True)
        yield Result("A report on 10,000 sparse columns", workload, "ours, on 1,000", wide, narrow, goal, agrees)


def _sparse_rows(n_rows: int, n_columns: int) -> tuple[Any, np.ndarray]:
    """Five columns that are half filled, and 20 other values in each row."""
    rng = np.random.default_rng(0)
    rare = sparse.random_array((n_rows, n_columns - 5), density=20 / n_columns, rng=rng)
    X = sparse.hstack([sparse.random_array((n_rows, 5), density=0.5, rng=rng), rare], format="csr")
    signal = X[:, :3].toarray()
    return X, signal[:, 0] + signal[:, 1] * signal[:, 2] + rng.normal(0, 0.3, n_rows)


def _report(model: Any, X: Any, y: np.ndarray, n_train: int) -> reportgen.Report:
    return reportgen.explain(model, X[n_train:], y[n_train:], X_train=X[:n_train], y_train=y[:n_train], strict=True)
