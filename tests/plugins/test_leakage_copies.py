"""Close fits that the entities' levels account for, and inputs that equal the target in part of the rows."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import normal_table, section


def review(X, y, **use):
    def model(rows):
        return rows["lag"].astype(float) + 0.01 * rows["a"]

    return reportgen.explain(model, X, y, plugins=["leakage"], strict=True, **use)


def raised(report):
    return {(one["code"], one["level"], *one["features"]) for one in report.to_dict()["findings"]}


def copy_check(report):
    return report.table("leakage", "checks").set_index("check")["result"]["A copy of the target"]


def panel(rng, states=40, weeks=30):
    """Within a state, the lag has a correlation of 0.6 with the target."""
    state = np.tile(np.arange(states), weeks)
    level = rng.uniform(100, 1000, states)[state]
    past, news = rng.normal(0, 15, (2, len(state)))
    X = normal_table(rng, len(state), "a").assign(state=state, lag=level + past)
    return X, pd.Series(level + 0.6 * past + 0.8 * news, name="births")


@pytest.mark.parametrize("shape", [(40, 30), (3000, 3)])
def test_a_lag_that_is_close_only_across_entities_is_a_note(rng, shape):
    X, y = panel(rng, *shape)
    report = review(X, y, entity="state")
    assert raised(report) == {("nearly-determined", "note", "lag")}
    within = float(copy_check(report).split("it leaves ")[1].split("%")[0])
    assert within == pytest.approx(64, abs=8)


def test_nor_is_such_a_lag_a_leak_in_the_training_rows(rng):
    X, y = panel(rng)
    report = review(X[800:], y[800:], X_train=X[:800], y_train=y[:800], entity="state")
    assert raised(report) == {("nearly-determined", "note", "lag")}


@pytest.mark.parametrize("form", ["copy", "noisy", "log", "shifted", "change"])
def test_a_leak_is_found_among_entities_of_very_different_levels(rng, form):
    X, y = panel(rng)
    X["leak"] = {
        "copy": 3 * y,
        "noisy": y + rng.normal(0, 3, len(y)),
        "log": np.log(y),
        "shifted": y + rng.normal(0, 20, 40)[X.state],
        "change": y - X.lag,
    }[form]
    named = ("lag", "leak") if form == "change" else ("leak",)
    assert raised(review(X, y, entity="state")) == {("target-leak", "critical", *named)}


def test_a_copy_of_a_target_that_is_constant_within_entities_is_a_leak(rng):
    X, y = panel(rng)
    assert ("target-leak", "critical", "lag") in raised(review(X, y.groupby(X.state).transform("mean"), entity="state"))


@pytest.mark.parametrize("use", [{}, {"entity": "state"}])
def test_the_benchmark_is_named_as_untested_beside_a_finding(rng, use):
    X, y = panel(rng)
    report = review(X.assign(last_year=y + rng.normal(0, 20, len(y))), y, benchmark="last_year", **use)
    assert copy_check(report).endswith("Not tested, as declared to be known beforehand: last_year.")


def gifts(rng, repeated):
    X = normal_table(rng, 600, "a").assign(lag=rng.lognormal(2, 0.5, 600).round(2))
    return X, X.lag.where(rng.random(600) < repeated, rng.lognormal(2, 0.8, 600).round(2)).rename("gift")


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_input_that_usually_equals_the_target_is_a_note(rng, dtype):
    X, y = gifts(rng, 0.8)
    report = review(X.astype(dtype), y)
    assert raised(report) == {("partial-copy", "note", "lag")}
    fact = f"gift equals lag exactly in {(X.lag == y).sum()} of 600 rows"
    assert copy_check(report).startswith(f"In part. {fact}")
    assert fact in section(report, "leakage")["summary"]
    share, chance = (X.lag == y).mean(), np.equal.outer(X.lag.to_numpy(), y.to_numpy()).mean()
    assert report.findings[0]["value"] == pytest.approx((share - chance) / (1 - chance), abs=1e-3)


def test_fewer_matches_or_the_owners_word_are_told_without_a_finding(rng):
    fewer = review(*gifts(rng, 0.3))
    vouched_for = review(*gifts(rng, 0.8), config={"columns": {"lag": {"known_too_late": False}}})
    for report in (fewer, vouched_for):
        assert not raised(report) and "equals lag exactly" in copy_check(report)
    assert "no sign of it" not in section(fewer, "leakage")["summary"]


def test_shared_zeros_are_no_copy(rng):
    X = normal_table(rng, 2000, "a").assign(lag=rng.poisson(0.1, 2000))
    report = review(X, pd.Series(rng.poisson(0.1, 2000) * 1.0))
    assert not raised(report) and "equals" not in copy_check(report)


def test_ratings_that_merely_agree_are_no_copy(rng):
    X = normal_table(rng, 2000, "a")
    lag, y = ((X.a + rng.normal(0, 0.8, 2000)).round().clip(-2, 2) for _ in range(2))
    assert "equals" not in copy_check(review(X.assign(lag=lag), y))
