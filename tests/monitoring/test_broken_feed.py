import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import reportgen
from tests.monitoring.portfolio import applicants, dated, found, review, table, watched
from tests.support import normal_table

FAULTS = {
    "stuck": ("risk", lambda values: 0 * values),
    "empty": ("risk", lambda values: values.mask(np.arange(len(values)) % 3 == 0)),
    "unit": ("debt", lambda values: values * 100),
    "new levels": ("region", lambda values: values.str.upper()),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_gives_one_finding_that_points_to_the_feed(rng, kind):
    name, spoil = FAULTS[kind]
    X = applicants(rng, 500)[0]
    report = watched(X.assign(**{name: spoil(X[name])}))
    assert found(report) == [("broken-feed", "warning", [name])]
    assert table(report, "broken-feed", "faults").fault.to_dict() == {name: kind}
    assert "Check the feed" in report.findings[0]["message"]


def test_a_fault_in_an_ignored_column_is_a_note(rng):
    assert found(watched(applicants(rng)[0].assign(noise=np.nan))) == [("broken-feed", "note", ["noise"])]


def test_a_shift_is_not_taken_for_a_fault(rng):
    assert not watched(applicants(rng, risk=4)[0], None, "broken-feed").findings


def test_a_fault_is_dated(rng):
    X = dated(applicants(rng, 2400)[0])
    X.loc[X.day.dt.month > 9, "debt"] /= 1000
    (finding,) = watched(X, None, "broken-feed", time="day").findings
    assert "from Oct 2024 to Dec 2024" in finding["message"]
    assert finding["value"] == pytest.approx(0.001, rel=0.1)


def test_a_month_is_not_stuck(rng):
    X = dated(normal_table(rng, 1200, "a"))
    X = X.assign(month=X.day.dt.month)
    model = LinearRegression().fit(X[["a", "month"]], X.a + X.month)
    assert not reportgen.monitor(review(model, X), model, X, time="day", plugins=["broken-feed"]).findings
    assert not reportgen.monitor(review(model, X, time="day"), model, X[:90], plugins=["broken-feed"]).findings


def test_a_new_code_in_a_worded_column_is_a_new_level(rng):
    X = normal_table(rng, 600, "a").assign(sex=rng.integers(1, 3, 600))
    model = LinearRegression().fit(X, X.a + X.sex)
    worded = review(model, X, config={"columns": {"sex": {"levels": {1: "male", 2: "female"}}}})
    report = reportgen.monitor(worded, model, X.assign(sex=np.where(X.index < 200, 9.0, X.sex)), strict=True)
    assert table(report, "broken-feed", "faults").new.to_dict() == {"sex": pytest.approx(1 / 3)}


def hourly(rng, first, last):
    hours = pd.date_range(first, last, freq="h", inclusive="left")
    return pd.DataFrame(
        {
            "hour": hours,
            "holiday": ((hours.day == 4) & (hours.month != 8)).astype(int),
            "season": (hours + pd.Timedelta(days=10)).quarter,
            "flag": (rng.random(len(hours)) < 0.04).astype(int),
            "rain": rng.integers(0, 8, 367)[hours.day_of_year],
        }
    )


@pytest.mark.parametrize(
    ("first", "last", "time", "frozen"),
    [
        ("2024-07-01", "2024-10-01", "hour", []),
        ("2024-07-01", "2024-10-01", "hour", ["flag", "rain"]),
        ("2024-08-01", "2024-09-01", "hour", []),
        ("2024-08-01", "2024-09-01", None, []),
    ],
)
def test_a_column_of_the_calendar_may_rest_but_others_may_not(rng, first, last, time, frozen):
    X, later = hourly(rng, "2023-01-01", "2024-01-01"), hourly(rng, first, last)
    names = ["holiday", "flag", "rain", *(["season"] if first < "2024-08" else [])]
    model = LinearRegression().fit(X[names], X[names].sum(axis=1))
    later.loc[later.hour.dt.month == 8, frozen] = 0
    report = reportgen.monitor(review(model, X[names]), model, later, time=time, plugins=["broken-feed"], strict=True)
    assert sorted(name for finding in report.findings for name in finding["features"]) == frozen


def test_a_fine_week_is_not_stuck(rng):
    X, later = hourly(rng, "2023-01-01", "2024-01-01"), hourly(rng, "2024-07-01", "2024-09-02")
    for rows in (X, later):
        rows["wet"] = ((rows.rain < 3) ^ (rows.flag == 1)).astype(int)
    later.loc[later.hour >= "2024-08-26", "wet"] = later.flag
    model = LinearRegression().fit(X[["wet"]], X.wet)
    assert not reportgen.monitor(review(model, X[["wet"]]), model, later, time="hour", plugins=["broken-feed"]).findings
