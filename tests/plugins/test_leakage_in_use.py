"""Leaks under mostly-zero outcomes, exposure, the owner's word, entities and given predictions."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.data.column import Column
from tests.support import codes, events, fit_and_explain, forest_classifier, forest_regressor, normal_table, section

KNOWN = {"columns": {"lag": {"known_too_late": False}}}


def raised(report):
    return {(one["code"], one["level"], *one["features"]) for one in report.to_dict()["findings"]}


def leakage(X, y, **use):
    model = forest_regressor() if y.dtype.kind == "f" else forest_classifier()
    return fit_and_explain(model, X, y, "leakage", strict=True, **use)


@pytest.mark.parametrize("unpaid", [0, 0.15])
def test_a_column_that_tells_zero_from_non_zero_outcomes_is_a_leak(rng, unpaid):
    X = normal_table(rng, 3000, ["age", "power"])
    X["claims"] = rng.poisson(np.exp(-2.2 + 0.3 * X.age))
    amount = X.claims * rng.lognormal(6.5, 1.2, 3000) * (rng.random(3000) >= unpaid)
    report = leakage(X, amount)
    assert raised(report) == {("target-leak", "critical", "claims")}
    assert "is zero" in report.findings[0]["message"]
    assert not raised(leakage(X.drop(columns="claims"), amount))


def test_a_copy_of_the_total_is_a_leak_and_the_exposure_is_none(rng):
    X = normal_table(rng, 800, "ab").assign(people=rng.lognormal(6, 1.5, 800).clip(50))
    X["homes"] = X.people * rng.uniform(0.38, 0.42, 800)
    y = pd.Series(rng.poisson(X.people * np.exp(0.2 * X.a)) * 1.0)

    def review(X):
        return reportgen.explain(lambda rows: np.exp(0.2 * rows.a), X, y, exposure="people", plugins=["leakage"])

    assert not raised(review(X))
    assert raised(review(X.assign(billed=3 * y))) == {("target-leak", "critical", "billed")}


@pytest.fixture
def forecast(rng):
    X = normal_table(rng, 900, ["lag", "a", "b"])
    return X, X.lag + 0.1 * rng.normal(size=900)


def test_a_lag_is_a_note_on_the_owners_word_and_nothing_as_the_benchmark(forecast):
    [finding] = leakage(*forecast).findings
    assert finding["level"] == "critical" and "known_too_late = false" in finding["message"]
    report = leakage(*forecast, config=KNOWN)
    assert raised(report) == {("nearly-determined", "note", "lag")}
    assert "lag" not in section(report, "leakage")["summary"]
    assert not raised(leakage(*forecast, benchmark="lag"))


def test_the_owners_word_for_a_lag_does_not_cover_the_change_since(forecast):
    X, y = forecast
    assert raised(leakage(X.assign(change=y - X.lag), y, config=KNOWN)) == {("target-leak", "critical", "change")}


def test_the_owners_word_covers_a_revealing_gap(rng):
    X = normal_table(rng, 600, ["lag", "a"])
    y = events(rng, X.a)
    assert raised(leakage(X.assign(lag=X.lag.where(y == 1)), y, config=KNOWN)) == {("nearly-determined", "note", "lag")}


@pytest.fixture
def stores(rng):
    store = np.tile(np.arange(30), 40)
    X = normal_table(rng, len(store), "ab").assign(store=store, size=rng.normal(size=30)[store])
    return X, pd.Series(10 * rng.normal(size=30)[store] + X.a / 2)


def test_an_entity_is_asked_for_and_once_declared_is_no_identifier_and_makes_no_leak(stores):
    assert ("possible-entity", "note", "store") in raised(leakage(*stores))
    assert not raised(leakage(*stores, entity="store"))


def test_a_row_number_is_an_identifier_even_as_the_entity(rng):
    X = normal_table(rng, 600, "ab").assign(row=rng.permutation(600))
    assert "identifier-used" in codes(leakage(X, X.row / 100 + rng.normal(size=600), entity="row"))


def test_with_no_model_rows_are_checked_and_no_input_is_spoken_of(stores):
    X, y = stores
    X = X.assign(score=y + X.b)
    training = {"X_train": X[:700], "y_train": y[:700]}
    report = reportgen.explain(None, X[600:], y[600:], predictions="score", plugins=["leakage"], **training)
    assert codes(report) == ["row-overlap", "possible-entity"]
    assert "input" not in str(section(report, "leakage")["tables"]) + section(report, "leakage")["summary"]


def test_out_of_fold_rows_are_meant_to_be_the_training_rows(rng):
    X = normal_table(rng, 300, "ab")
    y = X.a + rng.normal(size=300)
    model = forest_regressor().fit(X, y)
    for training in ({}, {"X_train": X, "y_train": y}):
        report = reportgen.explain(model, X.assign(fold=X.a), y, predictions="fold", plugins=["leakage"], **training)
        assert not raised(report) and not section(report, "leakage")["gaps"]


def test_asking_whether_a_column_has_stand_ins_gives_none_out():
    many, few = (Column("town", pd.Series([f"t{row % levels}" for row in range(1000)])) for levels in (100, 10))
    assert many.has_stand_ins and not many.gave_stand_in and not few.has_stand_ins
