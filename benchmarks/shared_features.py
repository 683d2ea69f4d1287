"""Features that several columns share: default CatBoost with text columns, and a pipeline that makes a ratio.

Both are fitted on the rows of the `leafwise` workload. Shapley values are timed from the fitted model, so both sides
pay for setting up. In the other jobs the peer has no set-up, and the Explainer is made beforehand.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import catboost
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks import jobs
from benchmarks.inspection import _ice, _permutation
from benchmarks.measuring import Goal, Result, close, sized, timed
from benchmarks.workloads import CACHE, Workload, load

_TRAINING_ROWS = 30_000
_CATBOOST = "default CatBoost, text columns"
_MOST_GAP = 0.15  # between two ways to split a combination, as a share of the mean size of a value


def shared_features(quick: bool) -> Iterator[Result]:
    with_text = _with_text()
    for n_rows in (10_000, 100_000):
        yield _shapley(with_text, sized(n_rows, quick))
    for name, workload, goal in (
        (_CATBOOST, with_text, Goal(5, 20)),
        ("a ratio, then LightGBM", _with_ratio(), Goal(1)),
    ):
        make = jobs.maker(workload)
        yield replace(_permutation(make, workload, sized(5000, quick), goal), workload=name)
        yield replace(_ice(make, workload, sized(2000, quick), goal), workload=name)
        yield _references(name, workload, sized(4000, quick))


def _shapley(workload: Workload, n_rows: int) -> Result:
    model, (X, _) = workload.model, workload.rows(n_rows)

    def own() -> np.ndarray:
        pool = catboost.Pool(X, cat_features=model.get_cat_feature_indices(), thread_count=1)
        return model.get_feature_importance(pool, type="ShapValues", thread_count=1)

    ours, found = timed(lambda: jobs.explainer(model, X).contributions(X, scale="raw"))
    theirs, expected = timed(own)
    gap = np.abs(found.values.to_numpy() - expected[:, :-1]).mean() / np.abs(expected[:, :-1]).mean()
    agrees = close(found.base + found.values.sum(axis=1), expected.sum(axis=1)) and gap < _MOST_GAP
    notes = f"{n_rows:,} rows; neither is exact for a combination, and they differ by {gap:.0%} of a value's mean size"
    return Result("Shapley values", _CATBOOST, "CatBoost", ours, theirs, Goal(2, 10), agrees, notes)


def _references(name: str, workload: Workload, n_rows: int) -> Result:
    X, reference = workload.rows(n_rows)[0], workload.X_train[: jobs.N_REFERENCES]
    ours, found = timed(lambda ex: ex.contributions(X, reference=reference), jobs.maker(workload))
    theirs, predicted = timed(partial(workload.model.predict_proba, X))
    agrees = close(found.base + found.values.sum(axis=1), predicted[:, 1])
    notes = f"{n_rows / ours:,.0f} rows/s; {'shared by swaps' if found.approximation else 'exact in log-odds'}"
    return Result(
        jobs.WITH_REFERENCES, name, "a predict for each reference", ours, theirs * len(reference), None, agrees, notes
    )


class _OnOneThread(catboost.CatBoostClassifier):
    def predict_proba(self, X: Any) -> np.ndarray:
        return super().predict_proba(X, thread_count=1)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted()


def _with_text() -> Workload:
    survey, path = load("leafwise"), CACHE / f"catboost-{catboost.__version__}.cbm"
    X, X_train = _as_text(survey.X), _as_text(survey.X_train[:_TRAINING_ROWS])
    y_train = survey.y_train[:_TRAINING_ROWS]
    if not path.exists():
        text = X.select_dtypes(exclude="number").columns.tolist()
        fitted = catboost.CatBoostClassifier(cat_features=text, silent=True, allow_writing_files=False)
        fitted.fit(X_train, y_train).save_model(str(path))
    return replace(survey, model=_OnOneThread().load_model(str(path)), X=X, X_train=X_train, y_train=y_train)


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """CatBoost takes no missing level."""
    text = rows.select_dtypes("category").astype(object).fillna("unknown")
    return rows.assign(**text.infer_objects())


def _income_by_age(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(income_by_age=rows["realrinc"] / rows["age"])


def _with_ratio() -> Workload:
    survey = load("leafwise")
    model = make_pipeline(FunctionTransformer(_income_by_age), clone(survey.model))
    return replace(survey, model=model.fit(survey.X_train[:_TRAINING_ROWS], survey.y_train[:_TRAINING_ROWS]))
