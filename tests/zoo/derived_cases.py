"""Pipelines in which a feature is made from a few columns."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures, StandardScaler

from tests.zoo.catboost_cases import text_data, with_statistics
from tests.zoo.common import FOREST, HIST, case, fit_case, sample_data, small_lightgbm


def with_ratio(frame):
    return frame.assign(ratio=frame["a"] / (1 + frame["b"].abs()))


def only_product(frame):
    return (frame["b"] * frame["c"]).to_frame()


def tagged(frame):
    return frame.assign(city=frame["city"] + np.where(frame["a"] > 0, " up", " down"))


@case
def derived_ratio():
    """A ratio beside its own columns, with gaps in both."""
    model = make_pipeline(FunctionTransformer(with_ratio), RandomForestRegressor(**FOREST))
    return fit_case(model, *sample_data(nan=True))


@case
def derived_products():
    """Every column shares features with every other, through a step before and a step after; a tree for each class."""
    model = make_pipeline(
        StandardScaler(), PolynomialFeatures(3), StandardScaler(), HistGradientBoostingClassifier(**HIST)
    )
    X, y = sample_data("multiclass")
    return fit_case(model, X.to_numpy(), y, "multiclass")


@case
def derived_in_a_branch():
    """Two columns reach the trees only through their product."""
    branches = make_column_transformer(
        (FunctionTransformer(only_product), ["c", "b"]), (OneHotEncoder(), ["city"]), ("passthrough", ["a", "k"])
    )
    model = make_pipeline(branches, small_lightgbm("LGBMClassifier"))
    return fit_case(model, *sample_data("binary", city=True), "binary")


@case
def derived_before_statistics():
    """A level that is made from two columns, and then goes into CatBoost's combinations."""
    return fit_case(make_pipeline(FunctionTransformer(tagged), with_statistics()), *text_data())
