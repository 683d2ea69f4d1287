"""scikit-learn's forests and Bagging."""

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from tests import stack
from tests.zoo.common import FOREST, N_TRAIN, N, case, epoch_data, fit_case, native_categories, relevel, sample_data


@case
def rf_plain():
    """The control: NumPy arrays and nothing odd."""
    X, y = sample_data()
    return fit_case(RandomForestRegressor(**FOREST), X.to_numpy(), y.to_numpy())


@case
def rf_float32_cast():
    """Rows are cast to float32, then compared (<=) with a float64 threshold."""
    return fit_case(ExtraTreesRegressor(**FOREST), *epoch_data())


@case
def rf_missing_monotone():
    """Each node has its own side for NaN; constraints clip node values."""
    X, y = sample_data(nan=True)
    constraints = [1, 0, 1, -1] if stack.has("sklearn", "gaps with monotone constraints") else None
    return fit_case(RandomForestRegressor(**FOREST, monotonic_cst=constraints), X, y)


@case
def rf_weighted_string_labels():
    """Class and row weights move node values and covers; labels are strings."""
    X, y = sample_data("multiclass")
    labels = y.map({0: "small", 1: "medium", 2: "large"})
    model = RandomForestClassifier(**FOREST, class_weight="balanced")
    return fit_case(model, X, labels, "multiclass", sample_weight=np.linspace(0, 3, N_TRAIN))


@case
def rf_multioutput():
    """Two targets share every tree."""
    return fit_case(RandomForestRegressor(**FOREST), *sample_data("multioutput"), "multioutput")


@case
def rf_single_leaf_trees():
    """One positive row, so some bootstrap samples give a tree that never splits; bool labels."""
    X, _ = sample_data()
    y = pd.Series(np.isin(np.arange(N), [3, N_TRAIN + 3]))
    return fit_case(RandomForestClassifier(**FOREST), X, y, "binary")


@case
def rf_native_categories():
    """Bitset splits in a random forest (1.10+), with an unseen level."""
    model = native_categories(RandomForestRegressor(**FOREST))
    return relevel(fit_case(model, *sample_data(nan=True, city=True)), unseen=True)


@case
def et_hashed_categories():
    """Extra trees (1.10+) route a category by hashing it with a per-node seed."""
    model = native_categories(ExtraTreesClassifier(**FOREST))
    return fit_case(model, *sample_data("binary", city=True), "binary")


@case
def et_very_deep():
    """Rare indicator columns give paths of about 100 distinct features: classic TreeSHAP loses all digits."""
    rng = np.random.default_rng(4)
    X = (rng.random((N, 400)) < 0.006).astype(float)
    model = ExtraTreesRegressor(n_estimators=2, max_features=1, random_state=0, n_jobs=1)
    return fit_case(model, X, rng.normal(size=N))


@case
def bagging_feature_subsets():
    """Each tree numbers its features within its own subset of the columns."""
    return fit_case(BaggingRegressor(n_estimators=6, max_features=0.75, random_state=0), *sample_data())
