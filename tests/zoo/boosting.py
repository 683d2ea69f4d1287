"""scikit-learn's boosted trees."""

import numpy as np
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LinearRegression

from tests.zoo.common import HIST, N_TRAIN, as_counts, case, epoch_data, fit_case, relevel, sample_data


@case
def gb_multiclass_early_stop():
    """One tree per class per round, and fewer rounds than n_estimators."""
    model = GradientBoostingClassifier(n_estimators=60, learning_rate=0.6, n_iter_no_change=2, random_state=0)
    return fit_case(model, *sample_data("multiclass"), "multiclass")


@case
def gb_exponential():
    """The probability is expit(2 * margin); inner node values are on another scale than leaves."""
    model = GradientBoostingClassifier(n_estimators=10, loss="exponential", random_state=0)
    return fit_case(model, *sample_data("binary"), "binary")


@case(route="predict")
def gb_linear_init():
    """The starting point is a fitted model, not a constant: the trees alone are not the model."""
    return fit_case(GradientBoostingRegressor(n_estimators=10, init=LinearRegression(), random_state=0), *sample_data())


@case
def hgb_float64():
    """Rows stay float64, unlike in the forests; infinities are legal input."""
    X, y = epoch_data()
    X.loc[::17, "a"], X.loc[::19, "a"] = np.inf, -np.inf
    return fit_case(HistGradientBoostingRegressor(**HIST), X, y)


@case
def hgb_categories_reordered():
    """Categorical columns are moved to the front and recoded; unseen levels count as missing."""
    model = HistGradientBoostingClassifier(**HIST, categorical_features="from_dtype")
    return relevel(fit_case(model, *sample_data("multiclass", nan=True, city=True), "multiclass"), unseen=True)


@case
def hgb_integer_categories():
    """Integer levels are ordinal-encoded too, so 30 is not bit 30; one level is unseen."""
    X, y = sample_data()
    X["k"] = X["k"].map({0: 50, 1: 10, 2: 30, 3: 0, 4: 70, 5: 20})
    X.loc[N_TRAIN::6, "k"] = 40
    return fit_case(HistGradientBoostingRegressor(**HIST, categorical_features=["k"]), X, y)


@case
def hgb_poisson_weighted():
    """A log link; node counts ignore the weights; inner node values are not shrunk."""
    X, y = sample_data(nan=True)
    model = HistGradientBoostingRegressor(**HIST, loss="poisson", monotonic_cst={"a": 1})
    return fit_case(model, X, as_counts(y), sample_weight=np.linspace(0.1, 5, N_TRAIN))
