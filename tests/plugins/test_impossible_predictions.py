"""No figure passes for a deviance where none exists, and the predictions that rule it out are told."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

import reportgen
from reportgen import Context, metrics
from reportgen_plugins.performance import Performance
from tests.comparison.contest import compared, difference, table
from tests.support import codes, provenance, section

CODE = "impossible-predictions"
PERFORMANCE = Performance(challenger=False)


def linear(power, slopes=(1.0, 1.0)):
    model = TweedieRegressor(power=power, link="identity").fit(pd.DataFrame({"a": [0, 0.1], "b": [0, 0.1]}), [1, 1])
    model.coef_, model.intercept_ = np.array(slopes), 0.0
    return model


def claims(rng, below_zero=0, rows=300):
    """The mean is a + b."""
    X = pd.DataFrame(rng.uniform(0.5, 5, (rows, 2)), columns=["a", "b"])
    y = (X.a + X.b) * rng.gamma(20, 1 / 20, rows)
    X.iloc[:below_zero] = -0.1
    return X, y


def review(model, X, y, *plugins, **options):
    return reportgen.explain(model, X, y, plugins=list(plugins or [PERFORMANCE]), strict=True, **options)


def told(report):
    return [(one["level"], one["message"]) for one in report.findings if one["code"] == CODE]


@pytest.mark.parametrize("power", [1, 1.5, 1.9])
def test_a_deviance_is_exact_or_absent(power):
    deviance = metrics.metrics_for("regression", power=power)["deviance"]
    truth, predicted = np.array([0, 0, 1, 3.0]), np.array([0, 2, 1e-9, 2])
    expected = mean_tweedie_deviance(truth[1:], predicted[1:], power=power) * 3 / 4
    assert deviance.value(truth, predicted) == pytest.approx(expected)
    for impossible in ([-0.1, 2, 1, 2], [1, 2, 0, 2]):
        assert np.isnan(deviance.value(truth, np.array(impossible)))


def test_a_review_tells_of_negative_predictions_and_judges_by_rmse(rng):
    X, y = claims(rng, below_zero=2)
    report = review(linear(2), X, y, config={"thresholds": {"deviance": 1}})
    ((level, message),) = told(report)
    assert level == "warning" and "below zero for 2 of the 300 rows" in message and "judged by RMSE" in message
    recorded = provenance(report)["metrics"]
    assert recorded["rmse"] == pytest.approx(np.sqrt(np.mean((y - X.a - X.b) ** 2))) and not recorded.get("deviance")
    assert any("no mean deviance" in gap for gap in section(report, "performance")["gaps"])


def test_without_outcomes_page_one_counts_them(rng):
    report = review(linear(2), claims(rng, below_zero=2)[0], None)
    assert any("below zero for 2 of the 300 rows" in note for note in provenance(report)["notes"])


def test_negative_predictions_in_training_alone_leave_the_held_out_deviance(rng):
    (X, y), (X_train, y_train) = claims(rng), claims(rng, below_zero=3)
    report = review(linear(2), X, y, X_train=X_train, y_train=y_train)
    assert "3 of the 300 training rows" in told(report)[0][1] and "RMSE" not in told(report)[0][1]
    row = table(report, "performance", "results").set_index("metric").loc["deviance"]
    assert row["value"] == pytest.approx(mean_tweedie_deviance(y, X.a + X.b, power=2)) and pd.isna(row["training"])


@pytest.mark.parametrize("events", [0, 1])
def test_a_zero_is_impossible_only_where_something_happened(rng, events):
    X, y = claims(rng)
    X.iloc[:30], y.iloc[events:30] = 0.0, 0.0
    assert Context(linear(1.5), X, y).predicts.loss.name == ("rmse" if events else "deviance")
    found = told(review(linear(1.5), X, y))
    assert [(level, "exactly zero for 1 of" in message) for level, message in found] == [("warning", True)] * events


def test_one_event_leaves_the_constant_a_deviance(rng):
    X, y = claims(rng, rows=60)
    report = review(linear(1, (0.003, 0.003)), X, (y == y.max()) * 1.0)
    assert table(report, "performance", "results").set_index("metric")["constant"]["deviance"] > 0


def test_shuffles_that_have_no_deviance_are_judged_by_rmse(rng):
    X, y = claims(rng)
    X = X.assign(a=X.a + X.b + 10 * X.b, b=10 * X.b)
    found = section(review(linear(2, (1, -1)), X, y, "importance"), "importance")
    assert any("give no deviance, so shuffles are judged by RMSE" in gap for gap in found["gaps"])


@pytest.mark.parametrize("faulty", ["old", "new"])
def test_a_comparison_tells_of_either_models(rng, faulty):
    X, y = claims(rng)
    X.loc[0] = [1, 5]
    models = dict.fromkeys(["old", "new"], linear(2))
    assert not codes(compared(X, y, "difference", models=models))
    models[faulty] = linear(2, (2, -0.5))
    report = compared(X, y, "difference", models=models)
    ((level, message),) = told(report)
    below = int((2 * X.a < 0.5 * X.b).sum())
    assert level == "warning" and message.startswith(f"“{faulty}” predicts below zero for {below} of the 300 rows")
    assert "deviance" not in set(table(report, "difference", "metrics")["metric"])
    assert difference(report, "rmse")["verdict"] == ("better" if faulty == "old" else "worse")
    assert not any("one scale" in gap for gap in section(report, "difference")["gaps"])


def test_last_years_count_of_zero_is_no_warning(rng):
    X, y = claims(rng)
    X["last"] = rng.poisson(X.a + X.b)
    report = compared(X, y, "difference", models={"old": "last", "new": linear(1)})
    assert [level for level, _ in told(report)] == ["note"]


def test_monitoring_tells_of_them_and_goes_on_by_rmse(rng):
    signed = review(linear(2), *claims(rng))
    report = reportgen.monitor(signed, linear(2), *claims(rng, below_zero=60), plugins=["outlook"], strict=True)
    assert "below zero for 60 of the 300" in told(report)[0][1]
    assert "RMSE is" in section(report, "outlook")["summary"]
