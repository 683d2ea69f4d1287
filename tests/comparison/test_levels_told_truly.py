"""What a comparison says where two models differ in level, and of what it was not given."""

import numpy as np
import pandas as pd
import pytest

from tests.comparison.contest import compared, difference, prices
from tests.support import normal_table, section, visible_text


def claims(rng, old, new, rows=1500):
    """Skewed amounts, and two scores that are the true mean but for their actual over expected."""
    mean = np.exp(5 + 0.4 * rng.normal(size=rows))
    y = pd.Series(mean * rng.gamma(0.3, 1 / 0.3, rows), name="cost")
    level = mean * y.sum() / mean.sum()
    return pd.DataFrame({"partial": level / old, "full": level / new}), y


def page(report, tmp_path):
    report.save(tmp_path / "report.html")
    return visible_text((tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize(("old", "new"), [(0.97, 1.21), (1.21, 0.97), (1.01, 1.04), (1.3, 1.6), (0.9, 1.1)])
def test_the_interval_of_a_distance_agrees_with_a_paired_bootstrap(rng, old, new):
    X, y = claims(rng, old, new)
    found = difference(compared(X, y, "difference"), "actual_over_expected")
    counts = rng.multinomial(len(y), np.full(len(y), 1 / len(y)), 4000)
    before, after = (np.abs(counts @ y / (counts @ X[name]) - 1) for name in X)
    low, high = np.quantile(after - before, [0.025, 0.975])
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.1 * (high - low))
    assert (found.verdict == "unclear") == (low < 0 < high)


@pytest.mark.parametrize(("low", "verdict"), [("new", "Better"), ("old", "Worse")])
def test_a_lead_that_comes_from_predicting_too_low_says_so(rng, tmp_path, low, verdict):
    X, y = claims(rng, *((1, 1.2) if low == "new" else (1.2, 1)))
    report = compared(X, y, "difference")
    said, right = section(report, "difference")["summary"], "old" if low == "new" else "new"
    assert f"The level of “{right}” is nearer on these rows: it predicts {y.mean():.0f} on average" in said
    error = f"{(X.partial - y).abs().mean():.0f}"
    assert f"the lead of “{low}” in mean absolute error comes from that gap" in said
    assert f"of “new” would be {error} against {error}." in said
    assert f"{verdict}, mostly by level" in page(report, tmp_path)
    findings = compared(X, y, "difference", config={"plugins": {"difference": {"metric": "mae"}}}).findings
    assert any(f"rewards “{low}” for a mean prediction that is further out" in one["message"] for one in findings)


def test_a_lead_that_survives_at_the_same_level_or_mends_the_level_stands(rng):
    X, y = prices(rng)
    for scores in (X.assign(partial=50.0, full=0.94 * X.full), X.assign(partial=0.8 * X.full)):
        said = section(compared(scores, y, "difference"), "difference")["summary"]
        assert "is nearer" in said and "comes from that gap" not in said
    assert "level" not in section(compared(X, y, "difference"), "difference")["summary"]


def test_a_shift_is_not_put_down_to_columns_that_cancel(rng):
    X = normal_table(rng, 400, "abc")
    X["b"] = X.a + 0.1 * X.b
    models = {"old": lambda rows: 50 + 4 * rows.a, "new": lambda rows: 40 + 4 * rows.b + rows.c}
    said = section(compared(X, None, "causes", models=models), "causes")["summary"]
    assert "lower, which is not split by column. Around that, the gap varies most with" in said
    assert "The parts of a and b largely cancel" in said.replace("b and a", "a and b")
    models["new"] = lambda rows: 50 + 4 * rows.c
    said = section(compared(X, None, "causes", models=models), "causes")["summary"]
    assert "The gap comes most from" in said and "cancel" not in said


@pytest.mark.parametrize(
    ("use", "need"),
    [
        ({"adverse": "high"}, "a cut-off"),
        ({"threshold": 50}, "the adverse outcome to be named"),
        ({}, "a cut-off, and the adverse outcome to be named"),
    ],
)
def test_only_what_an_impact_ratio_lacks_is_asked_for(rng, use, need):
    X, y = prices(rng, 200)
    report = compared(X.assign(sex=X.c > 0), y, "swaps", protected=["sex"], **use)
    assert section(report, "swaps")["gaps"] == [f"Impact ratios for sex need {need}."]


def test_a_column_of_scores_is_given_no_inputs(rng, tmp_path):
    X, y = prices(rng, 200)
    text = page(compared(X, y, "swaps"), tmp_path)
    assert text.count("Not known, as only its scores were given. Other columns in the table") == 2


def test_a_function_is_not_said_to_read_all_that_it_is_passed(rng, tmp_path):
    X, y = prices(rng, 200)
    models = {"naive": lambda rows: rows.partial, "new": "full"}
    assert "Inputs passed (5) a, b, c, partial, full" in page(compared(X, y, "swaps", models=models), tmp_path)


def test_a_missed_threshold_is_written_as_in_the_table_and_seen_to_miss(rng):
    X, y = claims(rng, 1, 1.0304)
    config = {"thresholds": {"wape": 0.07, "actual_over_expected": 1.03}}
    message = compared(X, y, "difference", config=config).findings[0]["message"]
    assert f"WAPE is {(X.full - y).abs().sum() / y.sum():.1%} against 7%" in message
    assert "actual over expected is 1.0304 against 0.97 to 1.03" in message
