"""The signed benchmark is followed on the new rows, or said not to be."""

from functools import cache

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import reportgen
from reportgen.workflows.monitoring import sample
from tests.monitoring.portfolio import applicants, found, outcomes, review, signed, table
from tests.support import normal_table, section


def sales(rng, noise):
    """The model's error is 1, and the benchmark's `noise`."""
    X = normal_table(rng, 600, "a")
    y = (X.a + rng.normal(size=600)).rename("y")
    return X.assign(rival=y + noise * rng.normal(size=600)), y


@cache
def forecast():
    X, y = sales(np.random.default_rng(1), 2)
    model = LinearRegression().fit(X[["a"]], X.a)
    return review(model, X, y, benchmark="rival"), model


def watched(X, y, given=None):
    return reportgen.monitor(*(given or forecast()), X, y, plugins=["outlook"], strict=True)


def test_a_benchmark_that_now_wins_is_a_warning(rng):
    X, y = sales(rng, 0.6)
    report = watched(X.assign(rival=X.rival.where(X.index >= 100)), y)
    assert found(report) == [("worse-than-benchmark", "warning", [])]
    errors = [root_mean_squared_error(y[100:], X[name][100:]) for name in ("a", "rival")]
    assert table(report, "outlook", "benchmark").loc["All"].tolist() == pytest.approx([500, *errors])
    assert report.findings[0]["value"] == pytest.approx(1 - errors[1] / errors[0])


def test_one_that_still_loses_is_told_and_verified(rng):
    X, y = sales(rng, 2)
    report = watched(X, y)
    assert not report.findings
    assert "rival, does clearly worse than the model" in section(report, "outlook")["summary"]
    assert reportgen.verify(report, forecast()[1], X, y)


def test_one_that_cannot_be_followed_is_a_gap(rng):
    X, y = sales(rng, 0.6)
    report = watched(X[["a"]], y)
    assert "The signed benchmark, rival, was not followed: the new rows lack it." in section(report, "outlook")["gaps"]
    assert reportgen.verify(report, forecast()[1], X[["a"]], y)
    assert "too few rows have it and an outcome" in section(watched(X, None), "outlook")["gaps"][-1]


def test_dask_keeps_the_same_bounded_sample(rng, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_ROWS", 200)
    X, y = sales(rng, 0.6)
    reports = watched(X, y), watched(dd.from_pandas(X.assign(y=y), npartitions=3), "y")
    whole, in_pieces = (table(report, "outlook", "benchmark").loc["All"].tolist() for report in reports)
    assert whole == in_pieces and whole[0] == 200


@pytest.mark.parametrize("scale", [lambda odds: 1 / (1 + np.exp(-odds)), lambda odds: 600 - 50 * odds])
def test_a_classifier_is_set_against_probabilities_or_points(rng, scale):
    X, model = applicants(rng, 1000)[0], signed()[1]
    y = outcomes(rng, X.assign(debt=X.debt + 1.5 * X.noise))
    odds = 1.2 * X.risk + X.debt + 1.5 * X.noise
    X = X.assign(rival=scale(odds))
    given = review(model, X, y, benchmark="rival"), model
    report = watched(X, y, given)
    assert table(report, "outlook", "benchmark").benchmark["All"] == pytest.approx(roc_auc_score(y, odds))
    assert ("worse-than-benchmark", "warning", []) in found(report)
    assert ("worse-than-benchmark", "note", []) in found(watched(X, y.where(X.risk < 0.5), given))


def test_a_fall_over_the_whole_is_not_put_down_to_its_worst_period_alone(rng):
    (before, y_before), (X, y), model = sales(rng, 2), sales(rng, 2), forecast()[1]
    before["date"], X["date"] = (pd.date_range(start, periods=6, freq="MS").repeat(100) for start in ("2023", "2024"))
    y = y.where(X.index < 500, y + rng.normal(0, 4, 600))
    report = watched(X, y, (review(model, before, y_before, time="date"), model))
    assert "Results have fallen overall and in Jun 2024" in report.findings[0]["message"]
