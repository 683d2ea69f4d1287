"""A large forest is read a tree at a time, with the same results, and says how far it has got."""

import logging
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.preprocessing import StandardScaler

from reportgen import Explainer
from reportgen.kernels import facts, forest
from reportgen.models.adapters.scikit_learn import trees

X = np.random.default_rng(0).normal(size=(200, 4)) * [1, 0, 1, 1]  # no tree uses the second column
AMOUNT = X[:, 0] * X[:, 2] + X[:, 3]
REGRESSOR = RandomForestRegressor(4, random_state=0)
MODELS = {
    "regressor": (REGRESSOR, AMOUNT),
    "in other units": (TransformedTargetRegressor(REGRESSOR, transformer=StandardScaler()), AMOUNT),
    "two classes": (RandomForestClassifier(4, random_state=0), AMOUNT > 0),
    "bags": (BaggingClassifier(max_samples=8, max_features=3, random_state=0), np.digitize(AMOUNT, [0, 2])),
}


@pytest.mark.parametrize("name", MODELS)
def test_results_are_those_of_a_forest_that_is_held_whole(name, monkeypatch):
    model, y = clone(MODELS[name][0]), MODELS[name][1]
    expected = getattr(model.fit(X, y), "predict_proba", model.predict)(X)
    held = Explainer(model, X)
    shares, split_range = held.contributions(X).values, held.split_range(X, 2)
    monkeypatch.setattr(trees, "_MOST_NODES_HELD", 0)
    monkeypatch.setattr(facts, "_NODES_AT_ONCE", 7)
    explainer = Explainer(model, X)
    model.fit(X[:50], y[50:100])  # which must not reach the trees that were read
    for one in (explainer, pickle.loads(pickle.dumps(explainer))):
        assert (one.route, one.used_columns, one.split_range(X, 2)) == ("trees", [0, 2, 3], split_range)
        assert_allclose(one.predict_all(X), expected, rtol=0, atol=1e-12)
        assert_array_equal(one.contributions(X).values, shares)


def test_only_a_long_reading_is_told(monkeypatch, caplog):
    model = clone(REGRESSOR).fit(X, AMOUNT)
    sizes = [member.tree_.node_count for member in model.estimators_]
    with caplog.at_level(logging.INFO, "reportgen"):
        Explainer(model, X)
        monkeypatch.setattr(trees, "_MOST_NODES_HELD", 0)
        monkeypatch.setattr(forest, "_NODES_PER_MESSAGE", sum(sizes[:3]))
        Explainer(model, X)
    told = [message for message in caplog.messages if message.startswith("Reading")]
    assert told == [f"Reading the model's trees, which have {sum(sizes):,} nodes", "Reading tree 3 of 4"]
