"""Importance where the outcome is rare, and robustness and interactions on rows that the model has memorised."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import reportgen
from reportgen import Context, Explainer, InputError, shared
from reportgen.estimation.bootstrap import bootstrap
from reportgen.metrics import Design
from tests.support import codes, events, normal_table, section


def test_a_sample_keeps_every_rare_event_and_agrees_with_all_rows(rng):
    X = normal_table(rng, 30_000, "ab")
    y = np.asarray(events(rng, 1.5 * X.a + X.b - 7.5))
    model = LogisticRegression().fit(X, y)
    ctx = Context(model, X, y)
    assert y[shared.importance_rows(ctx)].sum() == y.sum() < 100
    assert shared.importance_repeats(ctx) > 15
    terms = X.to_numpy() * model.coef_
    # Each event with many donors, against the other rows with one.
    rows = np.append(np.flatnonzero(y).repeat(300), np.flatnonzero(y == 0))
    shuffled = roc_auc_score(y[rows], rng.choice(terms[:, 0], len(rows)) + terms[rows, 1])
    expected = roc_auc_score(y, terms.sum(axis=1)) - shuffled
    assert shared.importance(ctx)["importance"]["a"] == pytest.approx(expected, abs=0.015)


def test_favoured_rows_give_their_values_no_more_often_than_they_occur(rng):
    X = normal_table(rng, 2000, "a").assign(a=np.repeat([1.0, 0.0], 1000))
    explainer = Explainer(LinearRegression().fit(X, X.a), X)
    found = explainer.permutation_importance(X, X.a, 20, stands_for=np.repeat([1, 99], 1000))
    assert found["importance"]["a"] == pytest.approx(np.sqrt(2 * 0.01 * 0.99), rel=0.05)
    with pytest.raises(InputError, match="stands_for"):
        explainer.permutation_importance(X, X.a, stands_for=[1, 2])


def test_a_resampled_donor_brings_every_row_that_it_gave_to():
    donors, seen = np.array([1, 1, 1, 0]), []
    bootstrap(lambda rows, _: seen.append(rows) or 0.0, Design(np.ones(4)), donors)
    for rows in seen[1:]:
        assert rows[4:].tolist() == [taker for row in rows[:4] for taker in np.flatnonzero(donors == row)]


def test_no_clear_driver_is_claimed_only_for_the_sample(rng):
    X = normal_table(rng, 6000, "ab")
    report = reportgen.explain(LinearRegression().fit(X, X.a / 1e4), X, rng.normal(size=6000), plugins=["importance"])
    assert section(report, "importance")["summary"].startswith("On a sample of 5,000 rows, no column clearly")


def out_of_fold(model, X, y, plugin, **options):
    given = X.assign(folds=cross_val_predict(model, X, y, cv=3))
    return reportgen.explain(model.fit(X, y), given, y, predictions="folds", plugins=[plugin], strict=True, **options)


def forest():
    return RandomForestRegressor(10, random_state=0)


def test_memorised_rows_rank_no_input_and_show_no_fragility(rng):
    X = normal_table(rng, 400, "abc")
    y = 0.3 * X.a + rng.normal(size=400)
    model = forest()
    report = out_of_fold(model, X, y, "robustness", threshold=0)
    repeated = reportgen.explain(model, X, y, X_train=X, y_train=y, threshold=0, plugins=["robustness"])
    for one in (report, repeated):
        summary = section(one, "robustness")["summary"]
        assert summary.startswith("These figures are of training rows") and "cannot tell which of" in summary
        assert one.table("robustness", "trials")["flipped"][1] > 0.1 and "fragile" not in codes(one)


def test_a_model_that_memorises_little_gets_no_caveat(rng):
    X = normal_table(rng, 300, "ab")
    for model, noise in ((LinearRegression(), 5), (forest(), 0.05)):
        report = out_of_fold(model, X, X.a + noise * rng.normal(size=300), "robustness")
        assert "training" not in section(report, "robustness")["summary"]


@pytest.mark.parametrize("is_planted", [False, True])
def test_only_a_pair_too_large_to_be_memorised_is_named(rng, is_planted):
    X = normal_table(rng, 400, "abc")
    y = (1.5 * (X.a > 0) * np.sign(X.b) - 0.75 * np.sign(X.b)) * 2 * is_planted + 0.3 * X.a + rng.normal(size=400)
    report = out_of_fold(forest(), X, y, "interactions")
    summary = section(report, "interactions")["summary"]
    assert summary.startswith("These figures are of training rows") and "most involved" not in summary
    assert [sorted(finding["features"]) for finding in report.findings] == [["a", "b"]] * is_planted
    assert ("No pair can be told" in summary) != is_planted


def test_the_summary_says_so_when_its_order_passes_over_a_memorised_column(rng):
    X = normal_table(rng, 600, ["strong", "noise", "slight"])
    y = 3 * X.strong + 0.5 * X.slight + rng.normal(size=600)
    given = X.assign(oof=3 * X.strong + 0.5 * X.slight)
    report = reportgen.explain(
        lambda X: 3 * X.strong + X.noise + 0.5 * X.slight, given, y, predictions="oof", plugins=["importance"]
    )
    summary = section(report, "importance")["summary"]
    assert summary.startswith("Of the columns that the out-of-fold predictions bear out, strong moves")
    assert summary.endswith("followed by slight.")
