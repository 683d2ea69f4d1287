"""Against scikit-learn's inspection functions and plain calls to predict.

These peers have no set-up, so the Explainer is made beforehand. `setup` times that.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import inspection
from sklearn.base import is_classifier

from benchmarks import jobs
from benchmarks.measuring import Goal, Result, close, sized, timed
from benchmarks.workloads import NAMES, Workload, load
from reportgen import Explainer

_GOALS = dict.fromkeys(("boosted", "leafwise"), Goal(8, 25))


def permutation(quick: bool) -> Iterator[Result]:
    for name in NAMES:
        n_rows = sized(1000 if name == "wide" else 5000, quick)
        yield _permutation(jobs.maker(load(name)), load(name), n_rows, _GOALS.get(name, Goal(25, 60)))


def ice(quick: bool) -> Iterator[Result]:
    for name in NAMES:
        yield _ice(jobs.maker(load(name)), load(name), sized(2000, quick), _GOALS.get(name, Goal(20, 60)))


def predict_route(quick: bool) -> Iterator[Result]:
    for name in ("boosted", "pipeline"):
        workload = load(name)
        # A plain function has no trees to read.
        make = partial(Explainer, partial(workload.model.predict), workload.X, n_jobs=1)
        yield _permutation(make, workload, sized(5000, quick), Goal(1, 2))
        yield _ice(make, workload, sized(2000, quick), Goal(1, 2))


def interaction(quick: bool) -> Iterator[Result]:
    for name in NAMES:
        workload, make, pair = load(name), jobs.maker(load(name)), jobs.leading(name)[:2]
        X, _ = workload.rows(sized(200 if name == "wide" else 500, quick))
        ours, found = timed(partial(Explainer.interaction, X=X, first=pair[0], second=pair[1]), make)
        theirs, h = timed(partial(_h_through_predict, workload.model, X, pair, make().output_index))
        yield Result("Friedman's H", name, "predict", ours, theirs, Goal(15, 100), close(found.h, h), f"{len(X)} rows")


def _job(ex: Explainer, title: str) -> str:
    return title if ex.route == "trees" else f"{title}, predict route"


def _permutation(make: jobs.Maker, workload: Workload, n_rows: int, goal: Goal) -> Result:
    X, y = workload.rows(n_rows)
    ours, table = timed(lambda ex: ex.permutation_importance(X, y, repeats=jobs.REPEATS), make)
    scoring = "neg_brier_score" if is_classifier(workload.model) else "neg_root_mean_squared_error"
    repeats = 1 if workload.name == "wide" else jobs.REPEATS
    theirs, found = timed(
        lambda: inspection.permutation_importance(
            workload.model, X, y, scoring=scoring, n_repeats=repeats, random_state=0
        )
    )
    # The two sides draw different shuffles.
    allowed = 4 * table["error"] * (jobs.REPEATS / repeats) ** 0.5 + 0.01 * table["importance"].max()
    agrees = bool(((table["importance"] - found.importances_mean).abs() <= allowed).all())
    notes = f"{n_rows:,} rows, {jobs.REPEATS} repeats" + ("; theirs scaled from one" if repeats == 1 else "")
    theirs *= jobs.REPEATS / repeats
    return Result(
        _job(make(), "Permutation importance"), workload.name, "scikit-learn", ours, theirs, goal, agrees, notes
    )


def _ice(make: jobs.Maker, workload: Workload, n_rows: int, goal: Goal) -> Result:
    X, _ = workload.rows(n_rows)
    X = X.astype(dict.fromkeys(X.select_dtypes("integer"), float))
    ex, points = make(), jobs.grids(workload.X, jobs.leading(workload.name))

    def brute(column: str) -> np.ndarray:
        grid = {column: points[column]}
        found = inspection.partial_dependence(workload.model, X, [column], custom_values=grid, kind="individual")
        return found["individual"][ex.output_index if ex.task == "multiclass" else 0]

    ours, curves = timed(partial(jobs.curves, X=X, points=points), make)
    theirs, expected = timed(lambda: np.hstack([brute(column) for column in points]))
    notes = f"{n_rows:,} rows, 5 columns, {curves.shape[1]} points in all"
    return Result(_job(ex, "ICE"), workload.name, "scikit-learn", ours, theirs, goal, close(curves, expected), notes)


def _h_through_predict(model: Any, X: pd.DataFrame, pair: list[str], output: int) -> float:
    def raw(rows: pd.DataFrame) -> np.ndarray:
        if not is_classifier(model):
            return model.predict(rows)
        return (
            model.predict(rows, raw_score=True) if hasattr(model, "booster_") else model.predict_proba(rows)[:, output]
        )

    def effect(columns: list[str]) -> np.ndarray:
        """One large batch, with each distinct point once."""
        point_of = X.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
        points = X.iloc[np.unique(point_of, return_index=True)[1]]
        batch = X.iloc[np.tile(np.arange(len(X)), len(points))].reset_index(drop=True)
        batch[columns] = points[columns].iloc[np.repeat(np.arange(len(points)), len(X))].reset_index(drop=True)
        return raw(batch).reshape(len(points), -1).mean(axis=1, dtype=float)[point_of]

    joint = effect(pair)
    return float(np.std(joint - effect(pair[:1]) - effect(pair[1:])) / np.std(joint))
