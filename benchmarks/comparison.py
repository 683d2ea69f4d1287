"""Against dalex's side-by-side metrics with importance. Neither side draws its charts."""

from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.measuring import Goal, Result, sized, timed
from benchmarks.peers import run_peer
from benchmarks.workloads import simulated
from reportgen.host.config import Config
from reportgen.host.discovery import select
from reportgen.host.running import run
from reportgen.workflows.comparison.alignment import aligned
from reportgen.workflows.given import Given

_TRAINING_ROWS = 20_000
_RECIPES = {
    name: {"n_estimators": trees, "num_leaves": leaves, "n_jobs": 1, "verbose": -1, "random_state": 0}
    for name, trees, leaves in (("current", 100, 7), ("default", 100, 31), ("longer", 300, 15))
}


def comparison(quick: bool) -> Iterator[Result]:
    n_rows = sized(10_000, quick)
    X, amounts = simulated(_TRAINING_ROWS + n_rows)
    X = X.select_dtypes("number")
    y = (amounts > amounts.quantile(0.78)).astype(int).rename("event")
    train, test = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    models = {name: lightgbm.LGBMClassifier(**recipe).fit(X[train], y[train]) for name, recipe in _RECIPES.items()}
    ours, table = timed(lambda: _numbers(models, X[test], y[test]))
    rows = X.join(y)
    theirs = run_peer("dalex_comparison.py", train=rows[train], test=rows[test], target=y.name, recipes=_RECIPES)
    aucs = table[table["metric"] == "auc"]
    expected = [theirs.results[name] - theirs.results["current"] for name in aucs["model"]]
    agrees = bool(np.allclose(aucs["difference"], expected, atol=1e-4))
    notes = f"3 LightGBM classifiers, {n_rows:,} rows, {X.shape[1]} columns"
    yield Result("Comparison", "simulated", "dalex", ours, theirs.seconds, Goal(5), agrees, notes)


def _numbers(models: dict[str, Any], X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """From the fitted models to all three sections. It gives the table of differences."""
    compared = aligned({name: Given(model, X, y) for name, model in models.items()})
    difference, *_ = run(select(None, Config(), "comparison"), compared, strict=True)
    return next(block.data for block in difference.section.blocks if block.name == "metrics")
