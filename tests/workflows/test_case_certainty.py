"""A case's page says how cases that are scored alike turned out."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import reportgen
from tests.support import events, normal_table, visible_text


def test_a_high_score_for_a_rare_class_is_set_beside_the_outcomes_of_like_scores(rng):
    X = normal_table(rng, 4000, "ab")
    X.loc[0, "a"] = 2.0
    y = np.asarray(events(rng, 1.3 * X.a - 4.5))
    model = LogisticRegression().fit(X, y)
    scores = model.predict_proba(X)[:, 1]
    nearest = 1 + np.argsort(np.abs(scores[1:] - scores[0]))[:100]
    text = visible_text(reportgen.case(model, X, 0, y=y).to_html())
    assert f"“0” for {100 - y[nearest].sum()} and “1” for {y[nearest].sum()}." in text
    assert f"gives them {scores[nearest].mean():.1%}" in text and "usual range" not in text


def test_the_outcomes_of_many_classes_add_up(rng):
    X, y = normal_table(rng, 401, "ab"), rng.integers(0, 6, 401)
    page = reportgen.case(LogisticRegression().fit(X, y), X, 0, y=y)
    assert sum(page.to_dict()["certainty"]["alike"]["counts"]) == 40
    text = visible_text(page.to_html())
    assert "and another for" in text and "only a rough guide" in text


def test_other_cases_are_matched_by_their_out_of_fold_predictions(rng):
    X = normal_table(rng, 501, "ab")
    y = np.asarray(events(rng, X.a))
    model = LogisticRegression().fit(X, y)
    folds = rng.random(501)
    nearest = 1 + np.argsort(np.abs(folds[1:] - model.predict_proba(X)[0, 1]))[:50]
    page = reportgen.case(model, X.assign(folds=folds), 0, y=y, predictions="folds")
    assert page.to_dict()["certainty"]["alike"]["counts"] == np.bincount(y[nearest]).tolist()
    text = visible_text(page.to_html())
    assert "their out-of-fold predictions" in text and "was not trained on them" not in text
