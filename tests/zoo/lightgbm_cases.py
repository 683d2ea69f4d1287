"""LightGBM models."""

import numpy as np
import pandas as pd

from tests.zoo.common import (
    N_TRAIN,
    N_VALID,
    N,
    case,
    epoch_data,
    fit_case,
    mostly_zero_data,
    relevel,
    sample_data,
    small_lightgbm,
)


@case
def lgb_missing_kinds():
    """NaN has a learnt side where training saw NaN, and is read as 0 elsewhere; rows stay float64."""
    X, y = sample_data(nan=True)
    epoch, bump = epoch_data()
    X["time stamp"] = epoch["stamp"]  # LightGBM renames this to time_stamp
    y += bump / 3 - 4 * (X["c"] < -0.5)
    X.loc[N_TRAIN + 1 :: 5, "c"] = np.nan
    built = fit_case(small_lightgbm(n_estimators=20), X, y)
    splits = built.model.booster_.trees_to_dataframe()
    on_border = splits.loc[splits["split_feature"] == "b", "threshold"].astype(float)
    built.X_valid.iloc[::2, 1] = np.resize(on_border[on_border.abs() < 10], N_VALID // 2)  # ties go left
    return built


@case
def lgb_zero_as_missing():
    """Zeros follow the default side, whatever the threshold."""
    return fit_case(small_lightgbm(zero_as_missing=True), *mostly_zero_data())


@case
def lgb_categories_recoded():
    """Listed categories go left; an ordered category is recoded but split as a number."""
    X, y = sample_data("multiclass", nan=True, city=True)
    X["k"] = pd.Categorical(X["k"], categories=[5.0, 4.0, 3.0, 2.0, 1.0, 0.0], ordered=True)
    model = small_lightgbm("LGBMClassifier", min_data_per_group=5, cat_smooth=1)
    return relevel(fit_case(model, X, y.map({0: "small", 1: "medium", 2: "large"}), "multiclass"), unseen=True)


@case
def lgb_random_forest():
    """Trees are averaged by predict but summed by raw_score and pred_contrib."""
    return fit_case(small_lightgbm(boosting_type="rf", subsample=0.7, subsample_freq=1), *sample_data())


@case(route="predict")
def lgb_linear_leaves():
    """Leaves are linear models, so leaf_value is not the prediction."""
    return fit_case(small_lightgbm(linear_tree=True), *sample_data())


@case
def lgb_dart_sigmoid():
    """The probability is expit(0.5 * margin); bool labels."""
    X, y = sample_data("binary")
    return fit_case(
        small_lightgbm("LGBMClassifier", boosting_type="dart", drop_rate=0.5, sigmoid=0.5), X, y.astype(bool), "binary"
    )


@case
def lgb_single_leaf():
    """No split is allowed, so the model is one bare leaf."""
    return fit_case(small_lightgbm(min_child_samples=N), *sample_data())
