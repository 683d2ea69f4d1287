"""Every model in the zoo against its own predict."""

import pickle
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import reportgen
from reportgen.models import Model, Unreadable, as_frame, fingerprint, read_trees
from reportgen.models.adapters import adapter_for
from reportgen.models.names import entrance
from tests.models.walk import walk
from tests.zoo import CASES, ROUTES

pytestmark = pytest.mark.filterwarnings("ignore:Skipping features without any observed values")

READABLE = sorted(name for name, route in ROUTES.items() if route == "trees")
UNREADABLE = sorted(name for name, route in ROUTES.items() if route == "predict")


@cache
def built(name):
    return CASES[name]()


def own_output(case, X):
    """Rows by outputs, straight from the library."""
    predict = case.model.predict_proba if case.task in ("binary", "multiclass") else case.model.predict
    return np.reshape(predict(X), (X.shape[0], -1))


def assert_close(name, found, expected):
    tolerance = 1e-5 if name.startswith("xgb") or name == "folds_with_their_own_encoders" else 1e-10
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * max(1, np.abs(expected).max()))


def test_the_cases_are_gathered_and_nearly_all_have_a_fast_route():
    assert len(CASES) >= 49
    assert len(UNREADABLE) < len(CASES) / 5


@pytest.mark.parametrize("name", READABLE)
def test_trees_read_from_one_row_give_the_models_output_on_all(name):
    case = built(name)
    model = Model(case.model, case.X_valid)
    rows = model.rows(case.X_valid)
    trees = pickle.loads(pickle.dumps(read_trees(model, rows[:1])))
    assert_close(name, walk(trees, rows, binary=case.task == "binary"), own_output(case, case.X_valid))
    assert trees.source.tolist() == read_trees(model, rows).source.tolist()


@pytest.mark.parametrize("name", UNREADABLE)
def test_the_rest_say_why_not(name):
    case = built(name)
    model = Model(case.model, case.X_valid)
    with pytest.raises(Unreadable, match=r"LinearRegression|calibration curve|linear models|statistics|rows reach"):
        read_trees(model, model.rows(case.X_valid))


@pytest.mark.parametrize("name", CASES)
def test_model_speaks_for_the_library_and_survives_pickling(name):
    case = built(name)
    model = Model(case.model, case.X_valid)
    again, rows = pickle.loads(pickle.dumps(model)), model.rows(case.X_valid)
    assert again.task == case.task.replace("multioutput", "regression")
    assert_close(name, again.predict(rows), own_output(case, case.X_valid))
    if again.task != "regression":
        assert [again.outputs[i] for i in again.decide(rows)] == case.model.predict(case.X_valid).ravel().tolist()
    assert fingerprint(again, rows) == fingerprint(model, rows)


def with_column_set(X, position, value):
    if isinstance(X, pd.DataFrame):
        edited = X.copy()
        edited.isetitem(position, pd.array([value] * len(X), dtype=X.dtypes.iloc[position]))
        return edited
    edited = X.toarray() if sparse.issparse(X) else X.copy()
    edited[:, position] = value
    return sparse.csr_matrix(edited) if sparse.issparse(X) else edited


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_explainer_agrees_with_the_model_and_changes_nothing(name):
    case = built(name)
    X, frame = case.X_valid, as_frame(case.X_valid)
    model = Model(case.model, X)
    before = fingerprint(model, model.rows(X)), joblib.hash(frame.astype(str).to_numpy().tolist())
    label = model.outputs[-1]
    explainer = reportgen.Explainer(case.model, X, output=label)
    expected = own_output(case, X)[:, -1]

    assert explainer.route == ROUTES[name]
    assert_close(name, explainer.predict(X), expected)
    for method in ("shapley", "path"):
        shares = explainer.contributions(X, method=method)
        assert_close(name, shares.base + shares.values.sum(axis=1), expected)
    first = entrance(model.layers)
    unread = adapter_for(first).unread_columns(first)
    for position, column in list(enumerate(frame.columns))[:6]:
        grid = list(frame[column].dropna().unique()[:3])
        if grid and column not in unread:
            brute = np.column_stack([own_output(case, with_column_set(X, position, value))[:, -1] for value in grid])
            assert_close(name, explainer.ice(X, column, grid), brute)
    assert (fingerprint(model, model.rows(X)), joblib.hash(as_frame(X).astype(str).to_numpy().tolist())) == before


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["rf_plain", "rf_float32_cast", "xgb_float32_ties", "xgb_poisson_pruned", "lgb_missing_kinds"]
)
def test_shapley_values_equal_shaps(name):
    import shap

    case = built(name)
    ours = reportgen.Explainer(case.model, case.X_valid).contributions(case.X_valid, scale="raw")
    assert_close(name, ours.values.to_numpy(), shap.TreeExplainer(case.model).shap_values(case.X_valid))
