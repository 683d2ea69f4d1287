"""Reports and cases start from real rows, whatever the trees' covers count."""

import pickle

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

import reportgen
from tests.support import (
    CATBOOST,
    LIGHTGBM,
    XGBOOST,
    events,
    forest_classifier,
    forest_regressor,
    halves,
    normal_table,
    section,
)

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture
def rare_event_booster(rng):
    """An XGBoost model of a 3% event, its training rows, and the probability at their mean log-odds."""
    X = normal_table(rng, 10_000)
    y = events(rng, -5 + 1.6 * X.a + X.b + 0.5 * X.c)
    model = xgboost.XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.1, n_jobs=1).fit(X, y)
    return model, X, float(expit(model.predict(X, output_margin=True).mean()))


def test_the_waterfall_of_xgboost_starts_from_the_training_rows(rng, rare_event_booster):
    model, X_train, typical = rare_event_booster
    report = reportgen.explain(model, normal_table(rng, 300), X_train=X_train, plugins=["waterfall"])
    assert section(report, "waterfall")["tables"]["cases"][0]["start"] == pytest.approx(typical, rel=0.4)


def test_a_case_of_xgboost_starts_from_the_training_rows(rng, rare_event_booster):
    model, X_train, typical = rare_event_booster
    page = reportgen.case(model, normal_table(rng, 300), 0, X_train=X_train)
    assert page.to_dict()["factors"]["start"] == pytest.approx(typical, rel=0.4)


def balancing(y):
    return np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))


UNEVEN = {
    "hessians": lambda X, y: xgboost.XGBClassifier(**XGBOOST).fit(X, y),
    "forest class weights": lambda X, y: forest_classifier(class_weight="balanced").fit(X, y),
    "boosting row weights": lambda X, y: GradientBoostingClassifier(n_estimators=10).fit(X, y, balancing(y)),
    "catboost class weights": lambda X, y: catboost.CatBoostClassifier(class_weights=[1, 9], **CATBOOST).fit(X, y),
    "lightgbm uneven bagging": lambda X, y: lightgbm.LGBMClassifier(
        neg_bagging_fraction=0.2, bagging_freq=1, **LIGHTGBM
    ).fit(X, y),
    "whole weights, which leave no trace": lambda X, y: DecisionTreeClassifier(max_depth=4).fit(X, y, 1 + 9 * y),
}


@pytest.mark.parametrize("name", UNEVEN)
@pytest.mark.parametrize("has_train", [True, False])
def test_contributions_start_from_the_mean_of_real_rows(rng, name, has_train):
    X = normal_table(rng, 2000)
    X_train, X, y_train, _ = halves(X, events(rng, -3 + 1.6 * X.a + X.b))
    model = UNEVEN[name](X_train, y_train)
    explainer = reportgen.Context(model, X, X_train=X_train if has_train else None).explainer
    shares = pickle.loads(pickle.dumps(explainer)).contributions(X, scale="raw")
    np.testing.assert_allclose(shares.base + shares.values.sum(axis=1), explainer.predict(X, "raw"), atol=1e-9)
    if has_train or "no trace" not in name:
        assert shares.base == pytest.approx(explainer.predict(X_train if has_train else X, "raw").mean())
        assert shares.start.endswith("the training rows" if has_train else "the rows under review")
    else:
        assert shares.start.endswith("as the trees weigh them")


def test_recounted_values_equal_those_of_the_same_tree_with_plain_covers(rng):
    import shap

    X = normal_table(rng, 500)
    y = events(rng, -2 + 1.6 * X.a + X.b * X.c)
    model = DecisionTreeClassifier(max_depth=5, class_weight="balanced").fit(X, y)
    ours = reportgen.Context(model, X, X_train=X).explainer.contributions(X).values
    assert not np.allclose(ours, reportgen.Explainer(model, X).contributions(X).values, atol=0.01)
    model.tree_.weighted_n_node_samples[:] = model.tree_.n_node_samples
    np.testing.assert_allclose(
        ours, shap.TreeExplainer(model).shap_values(X, check_additivity=False)[..., 1], atol=1e-9
    )


def test_covers_that_count_rows_are_kept(rng):
    X = normal_table(rng, 500)
    model = forest_regressor().fit(X, X.a + X.b)
    in_report = reportgen.Context(model, X + 1, X_train=X).explainer.contributions(X)
    assert in_report.values.equals(reportgen.Explainer(model, X).contributions(X).values)


def test_a_lone_case_does_not_call_the_trees_own_start_typical(rng, rare_event_booster):
    model, X_train, _ = rare_event_booster
    assert "typical case" not in reportgen.case(model, X_train[:1], 0).to_html()
    assert "typical case" in reportgen.case(model, X_train[:1], 0, X_train=X_train).to_html()
