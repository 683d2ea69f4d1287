"""The calling convention, the schema and the fingerprint."""

import copy
import subprocess
import sys
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from reportgen.data.frames import library_of
from reportgen.errors import InputError
from reportgen.models import Expected, Model, as_frame, fingerprint, schema
from tests import stack
from tests.zoo import CASES
from tests.zoo.common import CITY_EFFECT, FOREST, sample_data, small_catboost, small_lightgbm, small_xgboost

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, y = sample_data()
forest = RandomForestRegressor(**FOREST).fit(X, y)


@pytest.mark.parametrize("container", [np.array, list, sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
def test_every_container_gives_the_same_frame(container):
    numbers = [[0.0, 1.5], [2.0, 0.0], [0.0, 0.0]]
    frame = as_frame(container(numbers))
    assert (frame.columns.tolist(), frame.index.tolist(), frame.to_numpy().tolist()) == ([0, 1], [0, 1, 2], numbers)


def test_sparse_stays_sparse_and_keeps_its_stored_zeros():
    matrix = sparse.csr_matrix(([0.0, 3.0], ([0, 5], [1, 1])), shape=(10**6, 3))
    model = Model(lambda given: np.diff(given.indptr), matrix)
    assert as_frame(matrix).memory_usage().sum() < 1000
    assert model.predict(model.rows(matrix)[:7]).ravel().tolist() == [1, 0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("fitted", "rows", "cause"),
    [
        (forest, X[:0], "no rows"),
        (forest, X[["a", "a"]], "more than one column named 'a'"),
        (forest, X["a"], "missing the model.s columns"),
        (forest, [1, 2, 3, 4], "two-dimensional"),
        (forest, "rows.csv", "is a str"),
        (forest, X.rename(columns={"a": "A"}), "missing .* 'a'. Did you mean 'A'"),
        (forest, X.to_numpy()[:, :3], "3 columns but the model takes 4"),
        (forest, X.assign(a="many"), "could not convert string"),
        ("model.pkl", X, "no predict"),
        (RandomForestRegressor, X, "no predict"),
        (RandomForestRegressor(), X, "not fitted"),
        (make_pipeline(StandardScaler(), small_xgboost()), X, "not fitted"),
        (small_lightgbm(), X, "not fitted"),
        (small_catboost(), X, "not fitted"),
        (GridSearchCV(forest, {}), X, "not fitted"),
        (TransformedTargetRegressor(forest), X, "not fitted"),
        (RandomForestClassifier(**FOREST).fit(X, X > 1), X, "several targets"),
        (small_xgboost("XGBClassifier").fit(X, (X > 1).iloc[:, :2]), X, "several targets"),
        (RandomForestClassifier(**FOREST).fit(X, y > 99), X, "only the class"),
        (lambda rows: ["yes"] * len(rows), X, "must return numbers"),
        (lambda rows: 1.0, X, "for each row"),
    ],
)
def test_bad_input_is_named(fitted, rows, cause):
    with pytest.raises(InputError, match=cause):
        Model(fitted, rows)


@pytest.mark.parametrize(
    "estimator", [RandomForestRegressor(**FOREST), small_xgboost(), small_lightgbm(), small_catboost()]
)
def test_columns_are_matched_by_name(estimator):
    named = X.rename(columns={"a": "two words"})
    expected = estimator.fit(named, y).predict(named)
    muddled = named.iloc[:, ::-1].assign(extra="text").set_axis(X.index[::-1])
    for given in [muddled, pl.from_pandas(muddled)] if stack.has(library_of(estimator), "polars") else [muddled]:
        model = Model(estimator, given)
        assert model.columns == tuple(named.columns)
        for later in (given, named.to_numpy()):
            np.testing.assert_array_equal(model.predict(model.rows(later))[:, 0], expected)


def test_an_array_takes_the_models_names_and_no_warning_leaks():
    assert Model(forest, X.to_numpy()).columns == ("a", "b", "c", "k")
    with warnings.catch_warnings(action="error"):
        assert Model(CASES["rf_plain"]().model, X).columns == ("a", "b", "c", "k")


def test_a_column_that_the_pipeline_drops_need_not_be_given():
    case = CASES["pipe_onehot_impute"]()
    rows = case.X_valid.drop(columns=["row_id", "c"])
    model = Model(case.model, rows)
    np.testing.assert_array_equal(model.predict(model.rows(rows)), case.model.predict_proba(case.X_valid))


def test_plain_functions_get_the_users_container():
    assert Model(lambda rows: rows[:, 0], X.to_numpy()).task == "regression"
    assert Model(lambda rows: rows.get_column("a"), pl.from_pandas(X)).outputs == (0,)
    assert Model(lambda rows: rows[["a", "b"]], X).task == "regression"
    model = Model(lambda rows: np.column_stack([rows["a"] < 0, rows["a"] >= 0]), X)
    assert (model.task, model.decide(X).tolist()) == ("binary", (X["a"] >= 0).tolist())


def test_a_classifier_without_probabilities_gives_zero_or_one():
    fitted = LinearSVC().fit(X, np.where(y > 1, "up", "down"))
    assert Model(fitted, X).predict(X)[:, 1].tolist() == (fitted.predict(X) == "up").tolist()


@pytest.mark.parametrize("name", ["wrap_fixed_threshold_frozen", "wrap_tuned_threshold", "pipe_onehot_impute"])
def test_the_threshold_and_positive_class_reproduce_the_models_decisions(name):
    case = CASES[name]()
    model = Model(case.model, case.X_valid)
    probability = model.predict(model.rows(case.X_valid))[:, model.positive]
    clear = probability != model.threshold
    decided = case.model.predict(case.X_valid) == model.outputs[model.positive]
    np.testing.assert_array_equal((probability > model.threshold)[clear], decided[clear])


def test_edited_columns_regain_the_type_that_the_model_needs():
    case = CASES["cat_target_statistics"]()
    model = Model(case.model, case.X_valid)
    edited = model.rows(case.X_valid).astype({"k": float, "city": object})
    np.testing.assert_array_equal(model.predict(edited), case.model.predict_proba(case.X_valid))


def test_description():
    case = CASES["wrap_grid_search"]()
    description = Model(case.model, case.X_valid).description
    assert (description.name, description.library) == ("RandomForestRegressor", "scikit-learn")
    assert description.steps == ("GridSearchCV", "StandardScaler", "RandomForestRegressor")
    assert description.parameters == {"max_depth": 5, "n_estimators": 8, "random_state": 0}
    boosted = Model(small_xgboost().fit(X, y), X).description.parameters
    assert boosted == {"max_depth": 3, "n_estimators": 10, "random_state": 0}


@pytest.mark.parametrize(
    ("name", "city"),
    [
        ("pipe_onehot_impute", Expected("text", tuple(sorted(CITY_EFFECT)))),
        ("rf_native_categories", Expected("text", tuple(sorted(CITY_EFFECT)))),
        ("hgb_categories_reordered", Expected("text", tuple(sorted(CITY_EFFECT)))),
        ("xgb_categories_recoded", Expected("category", tuple(CITY_EFFECT))),
        ("lgb_categories_recoded", Expected("category", tuple(CITY_EFFECT))),
        ("cat_onehot_multiclass", Expected("text", takes_missing=False)),
    ],
)
def test_schema_finds_kinds_and_levels(name, city):
    if name.startswith("xgb") and not stack.has("xgboost", "recorded levels"):
        city = Expected("category")
    columns = schema(CASES[name]().model).columns
    assert (columns["city"], columns["a"]) == (city, Expected("number"))


def test_schema_sees_through_an_imputer_and_admits_what_it_cannot_see():
    rows = X.assign(code=np.resize(["007", "NA", None], len(X)))
    texts = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    prepare = make_column_transformer((texts, ["code"]), ("passthrough", ["a"]))
    found = schema(make_pipeline(prepare, RandomForestClassifier(**FOREST)).fit(rows, y > 0))
    assert found.columns == {"a": Expected("number"), "code": Expected("text", ("007", "NA"))}
    assert found.classes == (False, True)
    assert schema(CASES["pipe_datetime"]().model).columns["when"] == Expected("unknown")
    assert (schema(CASES["rf_plain"]().model).columns, schema(CASES["rf_plain"]().model).width) == ({}, 4)


def test_fingerprint_follows_the_model_and_not_how_it_is_run():
    def after(change, rows=X):
        changed = copy.deepcopy(fitted)
        change(changed)
        return fingerprint(Model(changed, rows), rows)

    fitted = make_pipeline(StandardScaler(), RandomForestRegressor(**FOREST)).fit(X, y)
    same = after(lambda model: None)
    assert after(lambda model: model[-1].set_params(n_jobs=2), X[:5]) == same
    assert after(lambda model: model[0].mean_.__imul__(1 + 1e-12)) != same
    assert after(lambda model: model[-1][3].tree_.value[-1].__iadd__(1e-9)) != same
    assert after(lambda model: model[-1][3].tree_.threshold[:1].__iadd__(1e-9)) != same


def test_fingerprint_of_a_function_follows_its_predictions():
    first, same, other = (fingerprint(Model(lambda rows, k=k: rows["a"] * k, X), X) for k in (2, 2, 3))
    assert first == same != other


def test_fingerprint_of_a_method_follows_its_object():
    other = RandomForestRegressor(**FOREST).fit(X, -y)
    assert fingerprint(Model(forest.predict, X), X) != fingerprint(Model(other.predict, X), X)


@pytest.mark.long
def test_fingerprints_are_the_same_in_another_process(tmp_path):
    cases = [build() for build in CASES.values()]
    models = [(model := Model(case.model, case.X_valid), model.rows(case.X_valid)) for case in cases]
    joblib.dump(models, tmp_path / "models")
    code = "import joblib, sys, reportgen.models as m; print(*(m.fingerprint(*x) for x in joblib.load(sys.argv[1])))"
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "models"], text=True, cwd=root).split()
    assert printed == [fingerprint(*pair) for pair in models]
    assert len(set(printed)) == len(cases) - 1  # names_integers_repeated_index is rf_plain on relabelled rows
