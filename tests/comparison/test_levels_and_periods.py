import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

from tests.comparison.contest import compared, difference, loans, prices, table
from tests.support import codes, section


def test_a_better_challenger_that_is_too_low_is_warned_of(rng):
    X, y = prices(rng)
    report = compared(X.assign(partial=50.0, full=0.93 * X.full), y, "difference")
    (finding,) = (one for one in report.findings if one["code"] == "biased")
    assert (finding["level"], finding["value"]) == ("warning", pytest.approx(1 - 0.93 * X.full.sum() / y.sum()))
    assert "too low overall" in finding["message"]
    assert "biased" not in codes(compared(X, y, "difference"))


def test_probabilities_that_are_too_high_are_warned_of_though_the_incumbents_are_too(rng):
    X, y = loans(rng)
    report = compared(X.assign(partial=X.partial**0.6, full=X.full**0.6), y, "difference")
    assert codes(report) == ["miscalibrated", "challenger-better"]
    assert "are off too" in report.findings[0]["message"]
    assert codes(compared(X, y, "difference")) == ["challenger-better"]


def test_the_interval_is_of_the_distance_from_the_ideal(rng):
    X, y = prices(rng)
    level = X.full * y.sum() / X.full.sum()
    found = difference(
        compared(X.assign(partial=level / 0.9, full=level / 1.1), y, "difference"), "actual_over_expected"
    )
    assert (found.incumbent, found.value, found.difference) == pytest.approx((0.9, 1.1, 0), abs=1e-6)
    assert (found.low < 0 < found.high, found.verdict) == (True, "unclear")


def test_the_difference_is_given_by_period(rng):
    X, y = prices(rng, 1820)
    X["day"] = pd.date_range("2024-01-01", "2024-06-30").repeat(10)
    in_march = X.day.dt.month == 3
    X["full"] = np.where(in_march, 50 - 3 * X.b + 4 * X.a, X.full)
    report = compared(X, y, "difference", time="day")
    periods = table(report, "difference", "periods").set_index("period")
    assert periods.value["Mar 2024"] == pytest.approx(root_mean_squared_error(y[in_march], X.full[in_march]))
    assert "is clearly better in 5, and clearly worse in Mar 2024." in section(report, "difference")["summary"]


def test_a_metric_that_is_clearly_worse_is_named_beside_no_clear_difference(rng):
    X, y = prices(rng)
    rare_misses = np.where(np.arange(len(y)) % 4, 0, 4.0)
    said = section(compared(X.assign(partial=y + rare_misses, full=y + 2), y, "difference"), "difference")["summary"]
    assert "no clear difference" in said and "is clearly worse by mean absolute error (2 against 1)" in said
