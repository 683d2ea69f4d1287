"""The self-check against readers that are wrong in the ways that real ones have been."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import reportgen
from reportgen.models import Model, Unreadable, read_trees
from reportgen.models.adapters.scikit_learn import trees as sklearn_trees
from tests.models.walk import checked_route, walk
from tests.zoo import CASES
from tests.zoo.common import FOREST, sample_data

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(name):
    case = CASES[name]()
    model = Model(case.model, case.X_valid)
    rows = model.rows(case.X_valid)
    return model, read_trees(model, rows), rows


def each_tree(trees, change):
    changed = tuple(replace(tree, **change(tree)) for tree in trees.ensemble.trees)
    return replace(trees, ensemble=replace(trees.ensemble, trees=changed))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("rf_plain", lambda tree: {"missing_left": ~tree.missing_left}),
        ("lgb_random_forest", lambda tree: {"missing_left": ~tree.missing_left}),
        ("lgb_random_forest", lambda tree: {"threshold": np.nextafter(tree.threshold, -np.inf)}),
        ("cat_lossguide_poisson", lambda tree: {"threshold": np.nextafter(tree.threshold, -np.inf)}),
        ("rf_plain", lambda tree: {"threshold": tree.threshold.astype(np.float32).astype(float)}),
    ],
)
def test_misreadings_that_ordinary_rows_miss_are_caught(name, change):
    model, trees, rows = read(name)
    wrong = each_tree(trees, change)
    np.testing.assert_allclose(walk(wrong, rows, binary=False), model.predict(rows))
    assert checked_route(model, trees, rows) == 1e-9
    with pytest.raises(Unreadable, match="differ from the model's own"):
        checked_route(model, wrong, rows)


@pytest.mark.parametrize("name", ["rf_plain", "pipe_onehot_impute", "pipe_datetime", "xgb_sparse"])
def test_any_one_wrong_entry_in_the_column_map_is_caught(name):
    model, trees, rows = read(name)
    for feature in range(len(trees.source)):
        source = trees.source.copy()
        source[feature] = (source[feature] + 1) % len(model.columns)
        with pytest.raises(Unreadable, match="depends on"):
            checked_route(model, replace(trees, source=source), rows)


def centred_on_the_batch(frame):
    return frame - frame.mean()


def test_a_step_that_looks_at_other_rows_is_caught():
    X, y = sample_data()
    fitted = make_pipeline(FunctionTransformer(centred_on_the_batch), RandomForestRegressor(**FOREST)).fit(X, y)
    assert reportgen.Explainer(fitted, X).route == "predict"


def test_a_corrupted_reader_sends_the_explainer_through_predict(monkeypatch):
    case = CASES["rf_plain"]()
    assert reportgen.Explainer(case.model, case.X_valid).route == "trees"
    values = sklearn_trees._values
    monkeypatch.setattr(sklearn_trees, "_values", lambda *given: values(*given) * 1.000001)
    explainer = reportgen.Explainer(case.model, case.X_valid)
    assert explainer.route == "predict"
    np.testing.assert_allclose(explainer.predict(case.X_valid), case.model.predict(case.X_valid), rtol=1e-12)
