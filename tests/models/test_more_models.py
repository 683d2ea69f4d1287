"""Models beyond the zoo: bare boosters, nested wrappers, other objectives, encoders and containers."""

import catboost
import lightgbm
import numpy as np
import polars as pl
import pytest
import xgboost
from sklearn import preprocessing as prep
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from reportgen import Explainer
from reportgen.errors import InputError
from reportgen.models import Model, Unreadable, read_trees, schema
from tests import stack
from tests.models.walk import checked_route, walk
from tests.zoo.common import (
    CITY_EFFECT,
    FOREST,
    HIST,
    as_counts,
    encode_city,
    frozen,
    sample_data,
    small_catboost,
    small_lightgbm,
    small_xgboost,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def forest():
    return RandomForestRegressor(**FOREST)


def prepared(*steps):
    return make_pipeline(*steps, forest())


def columnwise(frame):
    return frame.assign(a=frame["a"].abs(), late=frame["k"] > 4).drop(columns="b")


def with_product(frame):
    return frame.assign(product=frame["b"] * frame["c"])


def logged(regressor):
    return TransformedTargetRegressor(regressor, func=np.log1p, inverse_func=np.expm1)


def data(kind):
    task, *options = kind.split()
    X, y = sample_data(task.replace("counts", "regression"), nan="nan" in options, city="city" in options)
    if "codes" in options:
        X["city"] = X["city"].cat.codes
    if "polars" in options:
        X = pl.from_pandas(X).cast({"city": pl.Enum(list(CITY_EFFECT))} if "city" in options else {})
    return X.to_numpy() if "array" in options else X, as_counts(y) + 1 if task == "counts" else y


ESTIMATORS = {
    "one tree": ("multiclass nan", DecisionTreeClassifier(random_state=0)),
    "bagged classes": ("multiclass", BaggingClassifier(n_estimators=4, max_samples=10, random_state=0)),
    "target encoder": ("regression city", prepared(encode_city(prep.TargetEncoder()))),
    "target encoder, classes": (
        "multiclass city",
        make_pipeline(
            make_column_transformer((prep.TargetEncoder(), ["city", "k"]), remainder="passthrough"),
            RandomForestClassifier(**FOREST),
        ),
    ),
    "infrequent levels": (
        "regression city nan",
        prepared(make_column_transformer((prep.OneHotEncoder(max_categories=4, drop="first"), ["k", "city"]))),
    ),
    "pandas output": (
        "regression city nan",
        prepared(encode_city(prep.OrdinalEncoder()), SimpleImputer(add_indicator=True)).set_output(transform="pandas"),
    ),
    "union and selection": (
        "regression",
        prepared(make_union(prep.KBinsDiscretizer(3), prep.SplineTransformer()), SelectKBest(f_regression, k=12)),
    ),
    "own function": ("regression", prepared(prep.FunctionTransformer(columnwise), "passthrough")),
    "in-place scaler": ("regression", prepared(prep.StandardScaler(copy=False))),
    "elimination": ("regression", RFE(forest(), n_features_to_select=3)),
    "polars forest": ("regression polars", forest()),
    "polars pipeline": ("regression city polars", prepared(encode_city(prep.OneHotEncoder()))),
    "polars hist": ("regression city nan polars", HistGradientBoostingRegressor(**HIST)),
    "polars xgboost": ("regression city polars", small_xgboost(enable_categorical=True)),
    "hist gamma": ("counts", HistGradientBoostingRegressor(**HIST, loss="gamma")),
    "scaled target": ("multioutput", TransformedTargetRegressor(forest(), transformer=prep.StandardScaler())),
    "scaled boosted target": (
        "regression",
        TransformedTargetRegressor(small_lightgbm(), transformer=prep.MinMaxScaler()),
    ),
    "nested": (
        "counts nan",
        make_pipeline(SimpleImputer(), GridSearchCV(logged(prepared(prep.RobustScaler())), {}, cv=2)),
    ),
    "one calibrated forest": ("binary", CalibratedClassifierCV(RandomForestClassifier(**FOREST), cv=2, ensemble=False)),
    "calibrated margin under a threshold": (
        "binary",
        FixedThresholdClassifier(
            CalibratedClassifierCV(GradientBoostingClassifier(n_estimators=5), cv=2, ensemble=False, method="isotonic"),
            threshold=0.3,
        ),
    ),
    "a model for each target": ("multioutput", MultiOutputRegressor(small_lightgbm())),
    "xgboost gamma": ("counts", small_xgboost(objective="reg:gamma")),
    "xgboost absolute error": ("regression array", small_xgboost(objective="reg:absoluteerror")),
    "xgboost two targets": ("multioutput", small_xgboost()),
    "xgboost softmax": ("multiclass", small_xgboost("XGBClassifier", objective="multi:softmax")),
    "xgboost forest": ("binary", small_xgboost("XGBRFClassifier")),
    "xgboost codes": (
        "regression city codes array",
        small_xgboost(enable_categorical=True, feature_types=list("qqcqq")),
    ),
    "lightgbm tweedie": ("counts", small_lightgbm(objective="tweedie")),
    "lightgbm square root": ("regression array", small_lightgbm(reg_sqrt=True)),
    "lightgbm one against all": ("multiclass", small_lightgbm("LGBMClassifier", objective="multiclassova")),
    "lightgbm forest of classes": (
        "binary",
        small_lightgbm("LGBMClassifier", boosting_type="rf", colsample_bytree=0.5),
    ),
    "lightgbm codes": ("regression city codes array", small_lightgbm(categorical_column=[2], min_data_per_group=5)),
    "catboost binary": ("binary nan array", small_catboost("CatBoostClassifier")),
    "catboost two targets": ("multioutput", small_catboost(loss_function="MultiRMSE", grow_policy="Depthwise")),
    "catboost number levels": ("regression city codes", small_catboost(cat_features=["city"], one_hot_max_size=9)),
}


def assert_read(fitted, X, expected):
    """Read from one row, so that the map cannot lean on variety in the data."""
    model = Model(fitted, X)
    rows = model.rows(X)
    trees = read_trees(model, rows[:1])
    expected = np.reshape(expected, (len(rows), -1))
    np.testing.assert_allclose(model.predict(rows), expected, atol=1e-6)
    np.testing.assert_allclose(walk(trees, rows, binary=model.task == "binary"), expected, atol=1e-5)
    assert checked_route(model, trees, rows) == (1e-5 if model.description.library == "XGBoost" else 1e-9)
    assert set(schema(fitted).columns) <= set(model.columns)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(name):
    kind, estimator = ESTIMATORS[name]
    if "polars" in kind and "city" in kind:
        stack.require("xgboost" if "xgboost" in name else "sklearn", "polars")
    estimator.fit(*data(kind))
    expected = getattr(estimator, "predict_proba", estimator.predict)(data(kind)[0])
    if name == "lightgbm one against all":
        expected /= expected.sum(axis=1, keepdims=True)
    assert_read(estimator, data(kind)[0], expected)


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_bare_boosters(library, task):
    X, y = sample_data(task, nan=True, city=library != "catboost")
    which = ["regression", "binary", "multiclass"].index(task)
    classes = {"num_class": 3} if task == "multiclass" else {}
    if library == "xgboost":
        matrix = xgboost.DMatrix(X, y, enable_categorical=True)
        objective = ["reg:squarederror", "binary:logistic", "multi:softprob"][which]
        booster = xgboost.train({"objective": objective, "nthread": 1, **classes}, matrix, 4)
        expected = booster.predict(matrix)
    elif library == "lightgbm":
        booster = lightgbm.train(
            {"objective": task, "verbose": -1, "num_threads": 1, **classes}, lightgbm.Dataset(X, y), 4
        )
        expected = booster.predict(X)
    else:
        settings = small_catboost(loss_function=["RMSE", "Logloss", "MultiClass"][which]).get_params()
        booster = catboost.CatBoost(settings).fit(X, y)
        expected = booster.predict(X, prediction_type="Probability" if which else "RawFormulaVal")
    if task == "binary" and expected.ndim == 1:
        expected = np.column_stack([1 - expected, expected])
    assert Model(booster, X).outputs == tuple(range(which + 1))
    assert_read(booster, X[X.columns[::-1]], expected)


@pytest.mark.parametrize("step", [prep.PolynomialFeatures(), prep.FunctionTransformer(with_product)])
def test_features_of_a_few_columns_are_traced_even_from_one_row_of_zeros(step):
    X, y = sample_data()
    model = Model(frozen(prepared(step).fit(X, y)), X)
    assert (1, 2) in read_trees(model, model.rows(X[:1] * 0)).shared.values()


@pytest.mark.parametrize("step", [PCA(), prep.Normalizer(), KNNImputer()])
def test_steps_that_mix_columns_are_seen_even_in_one_row_of_zeros(step):
    X, y = sample_data()
    model = Model(frozen(prepared(step).fit(X, y)), X)
    with pytest.raises(Unreadable, match="mixes"):
        read_trees(model, model.rows(X[:1] * 0))


def test_features_are_only_those_split_on():
    X, _ = sample_data()
    model = Model(DecisionTreeClassifier().fit(X, X["c"] > 0), X)
    trees = read_trees(model, model.rows(X))
    assert trees.source.tolist() == [2]
    assert trees.builtin_importance.shares.tolist() == [0, 0, 1, 0]
    np.testing.assert_array_equal(trees.encode(X), X[["c"]].astype("float32"))


@pytest.mark.parametrize("gap", [None, np.nan])
def test_none_is_a_level_to_scikit_learn_and_nan_is_missing(gap):
    X, y = sample_data(nan=True, city=True)
    X["city"] = X["city"].astype(object).where(X["city"].notna(), gap)
    fitted = HistGradientBoostingRegressor(**HIST, categorical_features=["city"]).fit(X, y)
    X.loc[::5, "city"], X.loc[::7, "city"] = None, np.nan
    assert_read(fitted, X, fitted.predict(X))


def test_xgboost_is_never_guessed_at_on_a_level_that_it_has_not_seen():
    stack.require("xgboost", "recorded levels")
    X, y = sample_data(city=True)
    model = Model(small_xgboost(enable_categorical=True).fit(X, y), X)
    renamed = X.assign(city=X["city"].cat.rename_categories({"oslo": "apia"}))
    with pytest.raises(InputError, match="level 'apia'"):
        read_trees(model, X).encode(renamed)
    with pytest.raises(Unreadable, match="levels"):
        read_trees(model, renamed)


def test_blocks_of_rows_join_up(monkeypatch):
    monkeypatch.setattr("reportgen.models.features._BLOCK_CELLS", 1)
    X, y = sample_data(city=True)
    fitted = make_pipeline(encode_city(prep.OneHotEncoder(), sparse_threshold=1), small_xgboost()).fit(X, y)
    assert_read(fitted, X, fitted.predict(X))


@pytest.mark.parametrize(
    ("func", "inverse", "scale"),
    [(np.log1p, np.expm1, "log of the target"), (np.sqrt, np.square, "transformed target")],
)
def test_a_logged_target_is_called_so(func, inverse, scale):
    X = np.arange(40.0).reshape(20, 2)
    model = TransformedTargetRegressor(DecisionTreeRegressor(), func=func, inverse_func=inverse).fit(X, X[:, 0] + 1)
    assert Explainer(model, X).raw_scale == scale
