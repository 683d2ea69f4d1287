"""Samples that are scored against a rare outcome, set against the same sums on all the rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import Context, shared
from reportgen_plugins.performance import Performance
from reportgen_plugins.performance.compute.evaluation import evaluate
from reportgen_plugins.robustness import Robustness
from tests.support import events, halves, normal_table, section


@pytest.fixture
def rare(rng):
    """A model, and 60,000 rows of which about 170 are events."""
    X = normal_table(rng, 60_000, "abcdefgh")
    y = events(rng, 1.2 * X.a + 0.8 * X.b - 6.9)
    return LogisticRegression(tol=1e-8).fit(X, y), X, y


@pytest.mark.parametrize(
    ("counts", "kept"), [((9950, 50), (950, 50)), ((9700, 300), (900, 100)), ((9950, 49, 1), (950, 49, 1))]
)
def test_a_rare_class_is_kept_up_to_a_fair_part_and_weighted_back(rng, counts, kept):
    X, y = normal_table(rng, 10_000), rng.permutation(np.repeat(range(len(counts)), counts))
    ctx = Context(LogisticRegression().fit(X, y), X, y)
    sample = shared.with_rare_outcomes(ctx, ctx.sample("test", 1000), ctx.truth)
    assert tuple(np.bincount(y[np.unique(sample.rows)])) == kept
    assert np.bincount(y[sample.rows], sample.factors) == pytest.approx(np.array(counts) / 10)


@pytest.mark.parametrize(("n_claims", "is_weighted"), [(40, True), (3000, False), (9990, False)])
def test_amounts_count_as_rare_only_among_very_many_zeros(rng, n_claims, is_weighted):
    X, y = normal_table(rng, 10_000), rng.gamma(2, size=10_000) * (np.arange(10_000) < n_claims)
    ctx = Context(LinearRegression().fit(X, y), X, y)
    drawn = ctx.sample("test", 1000)
    sample = shared.with_rare_outcomes(ctx, drawn, ctx.truth)
    assert sample.is_weighted == is_weighted
    assert np.isin(np.arange(n_claims) if is_weighted else drawn, sample.rows).all()


@pytest.mark.parametrize("seed", range(3))
def test_robustness_gives_the_results_of_all_the_rows(rare, seed):
    model, X, y = rare
    report = reportgen.explain(model, X, y, threshold=0.005, plugins=[Robustness()], seed=seed, strict=True)
    given = pd.DataFrame(section(report, "robustness")["tables"]["trials"]).iloc[0]
    predicted = model.predict_proba(X)[:, 1]
    assert given["auc"] == pytest.approx(roc_auc_score(y, predicted), abs=0.012)
    assert given["brier"] == pytest.approx(brier_score_loss(y, predicted), rel=0.02)
    assert given["selected"] == pytest.approx(np.mean(predicted >= 0.005), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_challenger_does_as_well_as_one_fitted_on_all_the_rows(rare, seed):
    model, X, y = rare
    X_train, X, y_train, y = halves(X, y)
    predicted = model.fit(X_train, y_train).predict_proba(X)[:, 1]
    ctx = Context(model, X, y, X_train=X_train, y_train=y_train, seed=seed)
    challenger = evaluate(ctx, None, with_challenger=True).challenger
    own = challenger.answers.predicted[:, 1]
    assert np.corrcoef(np.log(own), np.log(predicted[challenger.rows]))[0, 1] > 0.99
    assert own.mean() == pytest.approx(predicted.mean(), rel=0.1)
    assert challenger.share_fitted == pytest.approx(1)


@pytest.mark.parametrize(("rows", "is_told"), [(6000, False), (24000, True)])
def test_a_challenger_that_loses_on_a_sample_says_so(rows, is_told):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["a", "b"])
    X_train, X, y_train, y = halves(X, X["a"] ** 2 + X["b"])
    model = DecisionTreeRegressor(max_depth=8, random_state=0).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, X_train=X_train, y_train=y_train, plugins=["performance"], strict=True)
    summary = section(report, "performance")["summary"]
    assert "a plain linear model does clearly worse" in summary
    assert ("but it is fitted on a sample" in summary) == is_told


@pytest.mark.parametrize("seed", range(3))
def test_the_training_column_gives_the_results_of_all_the_training_rows(rare, seed):
    model, X, y = rare
    options = {"threshold": 0.02, "plugins": [Performance(challenger=False)], "seed": seed, "strict": True}
    report = reportgen.explain(model, X[-3000:], y[-3000:], X_train=X[:-3000], y_train=y[:-3000], **options)
    shown = {row["metric"]: row["training"] for row in section(report, "performance")["tables"]["metrics"]}
    predicted, y = model.predict_proba(X[:-3000])[:, 1], y[:-3000]
    assert shown["recall"] == pytest.approx(np.mean(predicted[y == 1] >= 0.02))
    assert shown["auc"] == pytest.approx(roc_auc_score(y, predicted), abs=0.008)
    assert shown["brier"] == pytest.approx(brier_score_loss(y, predicted), rel=0.02)
