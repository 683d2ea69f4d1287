"""Pipelines, wrappers and awkward frames."""

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tests.zoo.common import FOREST, N, as_counts, case, date_parts, fit_case, frozen, sample_data


@case
def pipe_onehot_impute():
    """Columns are dropped (all NaN), added (indicators, one-hot) and reordered on the way in."""
    X, y = sample_data("binary", nan=True, city=True)
    X.insert(0, "empty", np.nan)
    X["city"] = X["city"].astype(object).infer_objects()
    X["row_id"] = np.arange(N)
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    prepare = ColumnTransformer(
        [("city", OneHotEncoder(handle_unknown="ignore"), ["city"]), ("num", numbers, ["empty", "k", "b", "a"])]
    )
    return fit_case(
        make_pipeline(prepare, RandomForestClassifier(**FOREST)), X, y.map({0: "stay", 1: "churn"}), "binary"
    )


@case
def pipe_datetime():
    """A zoned datetime with NaT, expanded by a step that cannot name its outputs."""
    X, y = sample_data()
    days = np.random.default_rng(5).permutation(N)
    X["when"] = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(days, unit="D")
    y += X["when"].dt.month
    X.loc[::23, "when"] = pd.NaT
    prepare = ColumnTransformer([("when", FunctionTransformer(date_parts), ["when"])], remainder="passthrough")
    return fit_case(make_pipeline(prepare, RandomForestRegressor(**FOREST)), X, y)


@case
def wrap_transformed_target():
    """The trees add up to log1p(y), not to y."""
    X, y = sample_data()
    model = TransformedTargetRegressor(RandomForestRegressor(**FOREST), func=np.log1p, inverse_func=np.expm1)
    return fit_case(model, X, as_counts(y))


@case(route="average")
def wrap_calibrated():
    """Three forests, each behind its own calibration curve; .estimator is unfitted."""
    model = CalibratedClassifierCV(RandomForestClassifier(**FOREST), method="isotonic", cv=3)
    return fit_case(model, *sample_data("binary"), "binary")


@case
def wrap_tuned_threshold():
    """predict is not the argmax of predict_proba."""
    model = TunedThresholdClassifierCV(RandomForestClassifier(**FOREST), cv=2, thresholds=10, random_state=0)
    return fit_case(model, *sample_data("binary"), "binary")


@case
def wrap_fixed_threshold_frozen():
    """Two wrappers, and the positive label is classes_[0]."""
    X, y = sample_data("binary")
    y = y.map({0: "stay", 1: "churn"})
    forest = frozen(fit_case(RandomForestClassifier(**FOREST), X, y).model)
    return fit_case(FixedThresholdClassifier(forest, threshold=0.2, pos_label="churn"), X, y, "binary")


@case
def wrap_grid_search():
    """The model is best_estimator_, itself a pipeline; .score is the search's own metric."""
    pipe = make_pipeline(StandardScaler().set_output(transform="pandas"), RandomForestRegressor(**FOREST))
    grid = {"randomforestregressor__max_depth": [2, 5]}
    return fit_case(GridSearchCV(pipe, grid, cv=2, scoring="neg_mean_absolute_error"), *sample_data())


@case
def names_markup():
    """Names that break mathtext, HTML, fonts and spreadsheets."""
    X, y = sample_data()
    X["e"], X["f"], X["g"] = X["a"] ** 2, -X["b"], X["c"].abs()
    X.columns = ["$x_1$", "<b>", "価格 (円)", " two  words ", "=1+1", "$ spent_in_$", "_hidden"]
    return fit_case(RandomForestRegressor(**FOREST), X, y)


@case
def names_integers_repeated_index():
    """Integer labels that are not positions, on rows whose index repeats."""
    X, y = sample_data()
    X.columns = [3, 0, 10, 1]
    X.index = y.index = np.arange(N)[::-1] % 7
    return fit_case(RandomForestRegressor(**FOREST), X, y)


@case
def dtypes_nullable_arrow():
    """pd.NA in masked and Arrow columns."""
    X, y = sample_data(nan=True)
    X["flag"] = (X["c"] > 0).astype("boolean").mask(X["b"].isna())
    X = X.astype({"a": "Float64", "b": "float64[pyarrow]", "c": "float32", "k": "Int64"})
    return fit_case(RandomForestRegressor(**FOREST), X, y)


@case
def columns_constant_and_empty():
    """Columns with no spread to make a grid from."""
    X, y = sample_data()
    X["constant"], X["empty"], X["rare"] = 1.0, np.nan, np.arange(N) % 100 == 0
    return fit_case(RandomForestRegressor(**FOREST), X, y)
