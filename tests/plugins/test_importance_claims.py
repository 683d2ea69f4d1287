"""The importance section claims no order, ratio or dependence that it has not shown."""

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import reportgen
from reportgen_plugins.importance import Importance
from tests.support import normal_table, section


def review(model, X, y=None, **options):
    return reportgen.explain(model, X, y, plugins=[Importance()], strict=True, **options)


def messages(report):
    return {finding["code"]: finding["message"] for finding in report.findings}


@pytest.mark.parametrize(
    ("slope", "with_outcomes", "expected"),
    [
        (3, True, ", in no clear order, followed by c. "),
        (3, False, " move the prediction most, in no clear order, by up to "),
        (2, True, "The model relies most on a, followed by b and c. "),
        (2, False, "a moves the prediction most, by "),
    ],
)
def test_one_column_leads_only_if_it_is_clearly_ahead(rng, slope, with_outcomes, expected):
    X = normal_table(rng, 500, "abc")
    X = X / X.std()
    y = 3 * X.a + slope * X.b + 1.2 * X.c + rng.normal(size=500)
    report = review(LinearRegression().fit(X, y), X, y if with_outcomes else None)
    assert expected in section(report, "importance")["summary"]


def test_a_column_too_unsure_to_be_a_driver_may_still_be_the_first(rng):
    X = normal_table(rng, 500, "ab")
    X["b"] = 12.0 * (X.index < 2)
    y = X.a + X.b + rng.normal(size=500)
    found = section(review(LinearRegression().fit(X, y), X, y), "importance")
    assert found["summary"].startswith("a clearly helps the model, but b may matter as much. ")
    assert {bar["feature"] for bar in found["figures"]["drivers"]["data"]} == {"a", "b"}


@pytest.fixture
def dominated(rng):
    X = normal_table(rng, 500, "abc")
    y = 10 * X.a + 2 * X.b + rng.normal(size=500)
    return LinearRegression().fit(X, y), X, y


def test_no_ratio_of_shuffles_stands_beside_a_chart_of_contributions(dominated):
    model, X, y = dominated
    report = review(model, X.assign(held=cross_val_predict(model, X, y)), y, predictions="held")
    assert messages(report)["dominant-feature"].startswith("a matters far more than any other column, in the model's")


def test_noise_is_not_said_to_matter_without_the_dominant_column(dominated):
    assert messages(review(*dominated))["unused-features"].endswith("That was tested only with a in the model.")
