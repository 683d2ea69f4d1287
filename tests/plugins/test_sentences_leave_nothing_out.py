"""Counts and comparisons that would mislead if a part of the planted truth went unsaid."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import reportgen
from tests.support import events, normal_table, section


def review(plugin, model, X, y=None, **options):
    report = reportgen.explain(model, X, y, plugins=[plugin], strict=True, **options)
    return section(report, plugin), {finding["code"]: finding["message"] for finding in report.findings}


def test_the_closest_column_is_not_named_without_the_benchmark_that_was_spared(rng):
    X = normal_table(rng, 300, ["lag", "a"])
    y = 3 * X.lag + X.a + rng.normal(size=300)
    found, _ = review("leakage", lambda rows: 3 * rows.lag + rows.a, X, y, benchmark="lag")
    assert "Not tested, as declared to be known beforehand: lag." in str(found["tables"])


def test_unseen_values_are_counted_within_the_range_and_beyond_it():
    train = pd.DataFrame({"disk": np.tile([10, 20, 30, 40], 100)})
    X = pd.DataFrame({"disk": [*np.tile([10, 20, 30, 40], 65), *[25] * 39, 90]})
    found, messages = review("extrapolation", lambda rows: rows.disk * 2.0, X, X_train=train)
    assert "40 of 300 rows" in found["summary"]
    assert "39 of 300 rows" in messages["unseen-category"] and "within its range" in messages["unseen-category"]


@pytest.mark.parametrize(("beyond", "is_worse"), [(2, False), (9, True)])
def test_rows_beyond_the_range_are_set_against_the_rest(rng, beyond, is_worse):
    train, X = pd.DataFrame({"a": np.linspace(0, 10, 300)}), pd.DataFrame({"a": np.linspace(0, 14, 300)})
    model = DecisionTreeRegressor(max_depth=4).fit(train, train.a)
    y = model.predict(X) - np.where(X.a > 10, beyond, 5) + rng.normal(0, 0.01, 300)
    message = review("extrapolation", model, X, y, X_train=train)[1]["out-of-range"]
    assert f"average {beyond}" in message and "too high, against 5" in message
    assert ("do not use it there" in message) == is_worse


def test_drift_names_the_column_that_it_set_aside(rng):
    train, X = normal_table(rng, 400, "ab"), normal_table(rng, 400, "ab") + np.array([4, 1])
    _, messages = review("extrapolation", lambda rows: rows.a + rows.b, X, X_train=train)
    assert "by b, even without a, which also differs" in messages["drift"]


def test_a_blank_that_cuts_widely_spread_forecasts_by_four_fifths_is_noted_as_of_a_sample(rng):
    X = pd.DataFrame({"lag": rng.lognormal(0, 1, 2500)})
    _, messages = review("robustness", lambda rows: rows.lag.fillna(X.lag.mean() / 5), X)
    assert "in a sample of 2,000 rows" in messages["upset-by-missing"]


@pytest.mark.parametrize(("gaps", "is_steady"), [([1, 2, 3, 4, 5, 6], True), ([1, 5, 2, 6, 3, 4], False)])
def test_an_error_that_rises_with_every_period_is_told(rng, gaps, is_steady):
    y = pd.Series(rng.normal(20, 8, 360))
    X = pd.DataFrame({"month": np.repeat(range(6), 60), "score": y + np.repeat(gaps, 60) + rng.normal(0, 0.1, 360)})
    found, messages = review("performance", None, X, y, predictions="score", time="month")
    assert ("worsens steadily" in found["summary"]) == is_steady
    assert ("would not hold" in messages["biased"]) == is_steady


@pytest.mark.parametrize(("depth", "falls"), [(None, True), (1, False)])
def test_a_large_fall_in_auc_from_the_training_rows_is_told(rng, depth, falls):
    train, X = normal_table(rng, 400, "ab"), normal_table(rng, 400, "ab")
    y_train, y = events(rng, train.a), events(rng, X.a)
    model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(train, y_train)
    found, _ = review("performance", model, X, y, X_train=train, y_train=y_train)
    assert ("AUC falls from" in found["summary"]) == falls


def test_no_all_clear_stands_over_a_rare_event_that_never_occurs_where_a_value_is_missing():
    X = pd.DataFrame({"creatinine": np.r_[np.full(677, np.nan), np.linspace(0, 1, 3260)]})
    y = np.zeros(len(X), int)
    y[np.linspace(700, 3900, 31).astype(int)] = 1
    found, _ = review("data", DecisionTreeClassifier(max_depth=1).fit(X, y), X, y)
    assert "seems to differ widely with missing values in creatinine" in found["summary"]


def test_a_loose_fit_is_said_to_flatter_and_a_close_one_is_not(rng):
    X = normal_table(rng, 1500, ["a", "b"])
    for noise, flatters in ((1.5, True), (0.4, False)):
        found, _ = review("leakage", lambda rows: rows.a, X, X.a + rng.normal(0, noise, len(X)))
        assert "At the closest" in str(found["tables"])
        assert ("so it flatters" in str(found["tables"])) == flatters


def test_drift_quotes_the_column_that_moves_the_predictions_most(rng):
    train, X = (normal_table(rng, 1500, ["far", "weighty"]) for _ in range(2))
    X += [1.1, 0.9]
    _, messages = review("extrapolation", lambda rows: 100 + rows.far + 3 * rows.weighty, X, X_train=train)
    assert "by far and weighty" in messages["drift"]
    assert "With weighty (PSI" in messages["drift"]
