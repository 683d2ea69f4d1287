"""The additive and average routes, on survey rows with text columns."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from benchmarks.measuring import Goal, Result, close, in_turns, sized
from benchmarks.workloads import load
from reportgen import Explainer


def additive(quick: bool) -> Iterator[Result]:
    survey = load("leafwise")
    X, X_train = (_as_text(rows) for rows in (survey.rows(sized(10_000, quick))[0], survey.X_train))
    numbers = (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number"))
    prepare = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"))
    model = make_pipeline(prepare, LogisticRegression(max_iter=300)).fit(X_train, survey.y_train)
    for workload, given in (
        ("logistic pipeline", model),
        ("the same, as a function", lambda rows: model.predict_proba(rows)),
    ):
        (ours, found), (theirs, predicted) = in_turns(
            (lambda explainer: explainer.contributions(X), partial(_explainer, given, X_train[:1000], "additive")),
            (model.predict_proba, lambda: X),
        )
        agrees = close(found.base + found.values.sum(axis=1), predicted[:, 1])
        goal = Goal(10, 3, at_most=True)
        yield Result("Shapley values", workload, "one predict", ours, theirs, goal, agrees, f"{len(X):,} rows")


def average(quick: bool) -> Iterator[Result]:
    survey = load("leafwise")
    X = survey.rows(sized(5000, quick))[0]
    booster = XGBClassifier(enable_categorical=True, n_jobs=1)
    model = CalibratedClassifierCV(booster).fit(survey.X_train[:20_000], survey.y_train[:20_000])
    sides = ((model, "average"), (model.calibrated_classifiers_[0].estimator, "trees"))
    (ours, found), (theirs, _) = in_turns(
        *(
            (lambda explainer: explainer.contributions(X), partial(_explainer, given, survey.X_train[:1000], route))
            for given, route in sides
        )
    )
    agrees = close(found.base + found.values.sum(axis=1), model.predict_proba(X)[:, 1])
    workload, goal = "five calibrated boosters", Goal(8, 5.5, at_most=True)
    yield Result("Shapley values", workload, "ours, on one of them", ours, theirs, goal, agrees, f"{len(X):,} rows")


def _explainer(model: Any, X: pd.DataFrame, route: str) -> Explainer:
    made = Explainer(model, X, n_jobs=1)
    if made.route != route:
        raise RuntimeError(made.reason)
    return made


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(rows.select_dtypes("category"), object)).infer_objects()
