"""The data and the small models that the zoo's cases are built from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

Task = Literal["regression", "binary", "multiclass", "multioutput"]


@dataclass
class Case:
    model: Any
    X_train: Any
    y_train: Any
    X_valid: Any
    y_valid: Any
    task: Task


CASES: dict[str, Callable[[], Case]] = {}
ROUTES: dict[str, str] = {}

N_TRAIN, N_VALID = 240, 80
N = N_TRAIN + N_VALID
CITY_EFFECT = {"oslo": 2.0, "bern": -2.0, "rome": 1.5, "kyiv": -1.0, "lima": 0.0, "doha": 3.0}
FOREST = {"n_estimators": 8, "max_depth": 6, "random_state": 0, "n_jobs": 1}
HIST = {"max_iter": 10, "max_leaf_nodes": 8, "min_samples_leaf": 5, "random_state": 0}


def case(build=None, *, route: str = "trees"):
    """Adds a builder to the zoo, as `@case` or as `@case(route="additive")`."""
    if build is None:
        return partial(case, route=route)
    assert build.__name__ not in CASES
    CASES[build.__name__] = build
    ROUTES[build.__name__] = route
    return build


def sample_data(task: Task = "regression", *, nan: bool = False, city: bool = False):
    """Four numeric columns, one interaction; optionally informative NaNs and a category."""
    rng = np.random.default_rng(7)
    X = pd.DataFrame(rng.normal(size=(N, 3)), columns=["a", "b", "c"])
    X["k"] = rng.integers(0, 6, N).astype(float)
    score = 2 * X["a"] + X["b"] * X["c"] + 0.5 * X["k"] + rng.normal(0, 0.3, N)
    if city:
        # Not the first column, and not in sorted order: both matter to some library.
        names = rng.choice(list(CITY_EFFECT), N)
        score += [CITY_EFFECT[name] for name in names]
        X.insert(2, "city", pd.Categorical(names, categories=list(CITY_EFFECT)))
    if nan:
        for column, shift in [("a", 3.0), ("b", -3.0)] + [("city", 2.0)] * city:
            gone = rng.random(N) < 0.15
            X.loc[gone, column] = np.nan
            score += shift * gone
        X.loc[N_TRAIN::5, "k"] = np.nan  # missing only at prediction time
    if task == "binary":
        return X, (score > score.quantile(0.7)).astype(int)
    if task == "multiclass":
        return X, pd.Series(np.digitize(score, score.quantile([0.2, 0.55])))
    if task == "multioutput":
        return X, pd.DataFrame({"u": score, "v": 10 - 3 * X["c"]})
    return X, score


def as_counts(score: pd.Series) -> pd.Series:
    return pd.Series(np.random.default_rng(1).poisson(np.exp(1 + score / 4)).astype(float))


def split_rows(data):
    rows = getattr(data, "iloc", data)
    return rows[:N_TRAIN].copy(), rows[N_TRAIN:].copy()


def fit_case(model, X, y, task: Task = "regression", **fit_args) -> Case:
    (X_train, X_valid), (y_train, y_valid) = split_rows(X), split_rows(y)
    model.fit(X_train, y_train, **fit_args)
    return Case(model, X_train, y_train, X_valid, y_valid, task)


def relevel(built: Case, *, unseen: bool) -> Case:
    """Give the validation rows other category codes, and perhaps a level never trained on."""
    names = built.X_valid["city"].astype(object)
    if unseen:
        names.iloc[::7] = "apia"
    built.X_valid["city"] = pd.Categorical(names, categories=sorted(set(names.dropna())))
    return built


def epoch_data():
    """Seconds near 1.7e9, where float32 steps by 128: a wrong cast sends rows the wrong way."""
    X, y = sample_data()
    offset = np.random.default_rng(2).integers(0, 1500, N)
    X["stamp"] = 1.7e9 + offset
    return X, y + offset / 100


def mostly_zero_data():
    X, y = sample_data()
    X = X.mask(np.random.default_rng(3).random(X.shape) < 0.4, 0.0)
    return X, 2 * X["a"] + X["k"] + 5.0 * (X["a"] == 0) + y / 10


def encode_city(encoder, **options):
    return ColumnTransformer([("city", encoder, ["city"])], remainder="passthrough", **options)


def native_categories(forest):
    """Native categorical splits arrived in scikit-learn 1.10; before that, encode instead."""
    if "categorical_features" in forest.get_params():
        return forest.set_params(categorical_features="from_dtype")
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    return make_pipeline(encode_city(codes), forest)


def date_parts(frame: pd.DataFrame) -> pd.DataFrame:
    when = frame["when"].dt
    return pd.DataFrame({"month": when.month, "weekday": when.day_of_week}, index=frame.index)


def small_xgboost(kind: str = "XGBRegressor", **params):
    import xgboost

    return getattr(xgboost, kind)(**{"n_estimators": 10, "max_depth": 3, "n_jobs": 1, "random_state": 0, **params})


def small_lightgbm(kind: str = "LGBMRegressor", **params):
    import lightgbm

    small = {"n_estimators": 10, "num_leaves": 8, "min_child_samples": 5, "n_jobs": 1}
    return getattr(lightgbm, kind)(**{**small, "random_state": 0, "verbose": -1, **params})


def small_catboost(kind: str = "CatBoostRegressor", **params):
    import catboost

    small = {"iterations": 10, "depth": 4, "learning_rate": 0.3, "thread_count": 1, "random_seed": 0}
    return getattr(catboost, kind)(**{**small, "verbose": False, "allow_writing_files": False, **params})


def small_ebm(kind: str = "Regressor", **params):
    from interpret import glassbox

    small = {"max_bins": 16, "max_interaction_bins": 6, "interactions": 0, "outer_bags": 1, "n_jobs": 1}
    brief = {"max_rounds": 15, "learning_rate": 0.2, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0}
    return getattr(glassbox, f"ExplainableBoosting{kind}")(**{**small, **brief, **params})


def small_binning(columns, top=None, **params):
    """It keeps the `top` columns, by their information value."""
    from optbinning import BinningProcess

    criteria = top and {"iv": {"strategy": "highest", "top": top}}
    return BinningProcess(list(columns), max_n_prebins=5, selection_criteria=criteria, **params)


def frozen(fitted):
    return pytest.importorskip("sklearn.frozen", reason="scikit-learn 1.5 cannot freeze").FrozenEstimator(fitted)
