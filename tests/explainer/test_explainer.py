"""The Explainer against scikit-learn and against brute force through the model's own predict."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from reportgen import Explainer, InputError
from tests.zoo import CASES

pytestmark = pytest.mark.filterwarnings("ignore:Skipping features")


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return X, 2 * X.a + X.b * X.c + rng.normal(size=rows)


@pytest.fixture(scope="module")
def forest():
    return RandomForestRegressor(10, min_samples_leaf=3, random_state=0).fit(*table(400))


@pytest.fixture(params=["trees", "predict"])
def explainer(request, forest):
    made = Explainer(forest if request.param == "trees" else lambda rows: forest.predict(rows), table(50, 1)[0])
    assert made.route == request.param
    return made


def test_ice_equals_scikit_learns_brute_force(explainer, forest):
    X, _ = table(40, 1)
    theirs = partial_dependence(forest, X, ["b"], kind="individual", method="brute", grid_resolution=15)
    np.testing.assert_allclose(explainer.ice(X, "b", theirs["grid_values"][0]), theirs["individual"][0], atol=1e-12)


def test_dependence_equals_its_definition(explainer, forest):
    X, _ = table(25, 1)
    expected = [forest.predict(X.assign(b=row.b, c=row.c)).mean() for row in X.itertuples()]
    np.testing.assert_allclose(explainer.dependence(X, ["b", "c"]), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["pipe_datetime", "pipe_onehot_impute", "wrap_calibrated", "xgb_pipe_hidden_sparse"])
def test_importance_equals_shuffling_through_predict(name):
    case = CASES[name]()
    X, y, weights = case.X_valid, case.y_valid, np.linspace(1, 3, len(case.X_valid))

    def loss(rows):
        if case.task == "regression":
            return root_mean_squared_error(y, case.model.predict(rows), sample_weight=weights)
        return brier_score_loss(
            y == case.model.classes_[1], case.model.predict_proba(rows)[:, 1], sample_weight=weights
        )

    rng = np.random.default_rng(3)
    donors = [rng.permutation(len(X)) for _ in range(2)]
    expected = [np.mean([loss(X.assign(**{c: X[c].array.take(d)})) for d in donors]) - loss(X) for c in X]
    found = Explainer(case.model, X).permutation_importance(X, y, repeats=2, seed=3, weights=weights)
    np.testing.assert_allclose(found.loc[list(X), "importance"], expected, atol=1e-6)


def test_importance_intervals_cover_the_choice_of_rows(forest):
    explainer = Explainer(forest, table(10)[0])
    truth = explainer.permutation_importance(*table(100_000, 1))["importance"]
    runs = [explainer.permutation_importance(*table(400, seed), seed=seed) for seed in range(2, 152)]
    covered = np.mean([(run["low"] <= truth) & (truth <= run["high"]) for run in runs], axis=0)
    assert (covered > 0.89).all() and covered.mean() < 0.985


def test_tree_spread_is_the_deviation_of_the_trees_own_predictions(forest):
    X, _ = table(30, 1)
    each = [tree.predict(X.to_numpy()) for tree in forest.estimators_]
    np.testing.assert_allclose(Explainer(forest, X).tree_spread(X), np.std(each, axis=0), atol=1e-12)


def test_sampled_shapley_values_add_up_and_state_their_error():
    def model(rows):
        return rows.a * rows.b * rows.c + np.maximum(rows.a, rows.d)

    X, reference = table(30, 1)[0], table(3, 2)[0]
    exact = pd.DataFrame(0.0, X.index, X.columns)
    for _, start in reference.iterrows():
        for order in permutations(X.columns):
            walk = pd.DataFrame([start] * len(X), X.index)
            for name in order:
                before = model(walk)
                walk[name] = X[name]
                exact[name] += (model(walk) - before) / 24 / len(reference)
    found = Explainer(model, X).contributions(X, reference=reference)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model(X), atol=1e-12)
    assert not found.exact
    assert ((found.values - exact).abs() <= 3 * found.error + 1e-12).to_numpy().mean() > 0.9
    assert found.error.to_numpy().mean() < 0.2 * exact.abs().to_numpy().mean()


def test_a_logistic_link_invents_no_interaction():
    X, y = table(200)
    explainer = Explainer(LogisticRegression().fit(X.assign(b=X.a + X.b), y > 0), X)
    assert explainer.raw_scale == "log-odds"
    assert explainer.interaction(X, "a", "b").share < 1e-12


def test_split_range_is_in_the_users_units():
    X = pd.DataFrame({"x": 1000.0 + 10 * np.arange(11)})
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit(X, np.arange(11))
    assert Explainer(model, X).split_range(X.iloc[4:6], "x") == pytest.approx((1005, 1095), abs=1e-3)


def test_it_pickles_and_serves_several_threads(forest):
    X, _ = table(200, 1)
    explainer = pickle.loads(pickle.dumps(Explainer(forest, X)))
    expected = Explainer(forest, X, n_jobs=1).contributions(X).values
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda start: explainer.contributions(X.iloc[start : start + 25]).values, range(0, 200, 25))
    pd.testing.assert_frame_equal(pd.concat(parts), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ex, X, y: ex.ice(X, "aa", [1]), "Did you mean 'a'"),
        (lambda ex, X, y: ex.contributions(X, method="shap"), "Did you mean 'shapley'"),
        (lambda ex, X, y: ex.contributions(X, scale="log"), "no scale 'log'"),
        (lambda ex, X, y: ex.permutation_importance(X, y[:5]), "5 values for 20 rows"),
        (lambda ex, X, y: ex.permutation_importance(X, y, metric="auc"), "no metric 'auc'"),
    ],
)
def test_bad_arguments_name_their_cause(forest, call, message):
    X, y = table(20)
    with pytest.raises(InputError, match=message):
        call(Explainer(forest, X), X, y)


def test_a_value_that_the_model_refuses_is_traced_to_its_column(forest):
    X, _ = table(20)
    X.loc[3, "c"] = np.inf
    with pytest.raises(InputError, match="infinite values in 'c'"):
        Explainer(forest, X)


@pytest.mark.parametrize("new", ["Basel", "St John's"])
def test_a_level_that_the_model_refuses_is_traced_to_its_column(new):
    rows = pd.DataFrame({"kind": ["flat", "house"] * 10, "town": ["Bern"] * 10 + ["Genf"] * 10})
    model = make_pipeline(OneHotEncoder(), RandomForestRegressor(3, random_state=0)).fit(rows, np.arange(20))
    with pytest.raises(InputError, match="levels are in 'town':"):
        Explainer(model, rows.replace("Genf", new))
