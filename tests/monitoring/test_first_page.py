"""What page one must say, and must not, when little has changed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import recall_score, root_mean_squared_error

import reportgen
from tests.monitoring.portfolio import applicants, dated, found, outcomes, review, signed, table, watched
from tests.support import normal_table, section


def test_scores_that_were_always_too_low_are_noted(rng):
    model, (before, after) = signed()[1], (applicants(rng, 4000)[0] for _ in range(2))
    then, now = (outcomes(rng, X.assign(debt=X.debt + 0.5)) for X in (before, after))
    report = reportgen.monitor(review(model, before, then), model, after, now, plugins=["outlook"], strict=True)
    assert found(report) == [("biased", "note", [])]
    assert report.findings[0]["value"] == pytest.approx(now.mean() - model.predict_proba(after)[:, 1].mean())
    assert "too low" in section(report, "outlook")["summary"]
    assert not watched(*applicants(rng, 4000), "outlook").findings


def test_a_narrow_pass_is_on_page_one(rng):
    X, y = applicants(rng, 1000)
    recall = recall_score(y, signed()[1].predict_proba(X)[:, 1] >= 0.4)
    given = signed(auc=0.6, recall=round(recall - 0.01, 3))
    page = reportgen.monitor(*given, X, y, plugins=["outlook"], strict=True).to_html()
    assert "for AUC and recall are met, though for recall within sampling error" in page
    page = reportgen.monitor(*signed(auc=0.6), X, plugins=["outlook"], strict=True).to_html()
    assert "threshold for AUC is expected to be met." in page


def test_a_month_is_held_to_what_a_signed_month_can_show(rng):
    def year(rows, north_in_january):
        X = dated(applicants(rng, rows)[0])
        place = np.arange(rows) % 20 / 20
        north = np.where(X.day.dt.month == 1, north_in_january, 0.3)
        return X.assign(region=np.where(place < north, "north", np.where(np.arange(rows) % 2, "south", "east")))

    model = signed()[1]
    thin = review(model, year(1200, 0.4), time="day")
    assert not reportgen.monitor(thin, model, year(2400, 0.55), plugins=["stability"], strict=True).findings
    [finding] = reportgen.monitor(thin, model, year(2400, 0.75), plugins=["stability"], strict=True).findings
    assert finding["features"] == ["region"] and "may be a season" in finding["message"]


def priced(rng, bad_days, days=366):
    """The error is 1 on most days and 1.5 on the bad ones, against a threshold of 1.25."""
    X = normal_table(rng, 4000, "a")
    model = LinearRegression().fit(X, X.a)
    given = review(model, X, X.a + rng.normal(size=4000), config={"thresholds": {"rmse": 1.25}})
    day = np.arange(6000) * days // 6000
    X = normal_table(rng, 6000, "a").assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"))
    y = X.a + rng.normal(size=6000) * np.where(np.isin(day, bad_days), 1.5, 1)
    return reportgen.monitor(given, model, X, y, time="day", plugins=["outlook"], strict=True), X, y


def test_good_months_do_not_carry_the_latest_over_a_threshold(rng):
    report, X, y = priced(rng, range(305, 366))
    [finding] = [one for one in report.findings if one["code"] == "threshold-missed"]
    december = X.day.dt.month == 12
    assert finding["level"] == "warning"
    assert finding["value"] == pytest.approx(root_mean_squared_error(y[december], X.a[december]))
    for text in (finding["message"], section(report, "outlook")["summary"]):
        assert "RMSE clearly misses the owner's threshold of 1.25 in Nov 2024 and Dec 2024." in text
    assert table(report, "outlook", "thresholds").result["rmse"] == "pass"
    assert "RMSE is met" not in report.to_html()


@pytest.mark.parametrize(
    ("bad_days", "days", "levels"),
    [(range(31), 366, ["note"]), ([9], 10, ["note"]), ([8, 9], 10, ["warning"]), ([], 366, [])],
)
def test_a_miss_that_is_past_or_of_one_day_is_a_note(rng, bad_days, days, levels):
    report = priced(rng, bad_days, days)[0]
    assert [level for code, level, _ in found(report) if code == "threshold-missed"] == levels
    assert ("RMSE is met overall" in report.to_html()) == (not levels)


def test_a_month_that_is_expected_to_miss_a_threshold_is_noted(rng):
    X = dated(applicants(rng, 12_000)[0])
    X = X.assign(risk=X.risk.where(X.day.dt.month < 12, 0.0))
    report = reportgen.monitor(*signed(auc=0.75), X, time="day", plugins=["outlook"], strict=True)
    assert found(report) == [("performance-drop", "note", [])]
    assert "is expected to miss the owner's threshold of 0.750 in Dec 2024." in report.findings[0]["message"]


def test_the_rows_are_dated_by_their_own_months(rng):
    X = applicants(rng, 1240)[0]
    X = X.assign(day=pd.date_range("2017-07-01", "2017-08-31").repeat(20), debt=X.debt.where(X.index >= 320))
    report = watched(X, None, "broken-feed", time="day")
    assert "1,240 new rows, dated Jul 2017 to Aug 2017 and shown by week" in report.to_html()
    assert "each week from that of 26 Jun 2017 to that of 10 Jul 2017" in report.findings[0]["message"]


def test_a_range_of_numbers_does_not_end_where_its_last_period_starts(rng):
    X = applicants(rng, 1200)[0].assign(tick=np.arange(1200) // 10)
    page = watched(X, None, "broken-feed", time="tick").to_html()
    assert "12 periods from the one starting at 0 to the one starting at 110" in page


@pytest.mark.parametrize(("rare", "new", "is_unsure"), [(0.2, 0.1, True), (0.02, 0.1, True), (0.02, 0, False)])
def test_no_all_clear_on_new_levels_that_rare_ones_could_hide(rng, rare, new, is_unsure):
    def rows(new):
        place = np.arange(2000) / 2000
        agents = np.where(place < rare, [f"r{n // 2}" for n in range(2000)], rng.choice(list("abc"), 2000))
        return pd.DataFrame({"agent": np.where(place >= 1 - new, "new", agents), "score": rng.normal(size=2000)})

    given = review(None, rows(0), predictions="score")
    report = reportgen.monitor(given, None, rows(new), plugins=["broken-feed"], strict=True)
    summary = section(report, "broken-feed")["summary"]
    assert ("full of new levels" not in summary) == ("could not be ruled out in agent" in summary) == is_unsure
    assert ("New levels of agent could go unseen" in report.to_html()) == is_unsure


def test_a_withheld_column_is_said_to_be_tested_only_for_gaps(rng):
    model, X = signed()[1], applicants(rng, 500)[0]
    given = review(model, X, config={"columns": {"debt": {"identifier": True}}})
    report = reportgen.monitor(given, model, X.assign(debt=X.debt * 100), plugins=["broken-feed"], strict=True)
    assert "For debt, only gaps were tested." in section(report, "broken-feed")["summary"]


def test_an_unsure_miss_in_the_latest_period_is_told(rng):
    X = normal_table(rng, 900, "a").assign(year=np.repeat([1, 2, 3], 300))
    model, errors = LinearRegression().fit(X[["a"]], X.a), rng.normal(size=(3, 300))
    errors *= [[1.0], [1.0], [1.22]] / np.sqrt(np.square(errors).mean(axis=1, keepdims=True))
    given = review(model, X[["a"]], y := X.a + errors.ravel(), config={"thresholds": {"rmse": 1.2}})
    report = reportgen.monitor(given, model, X, y, time="year", plugins=["outlook"], strict=True)
    assert table(report, "outlook", "thresholds_by_period").rmse.tolist() == pytest.approx([1, 1, 1.22])
    outlook, sentence = section(report, "outlook"), "RMSE misses its threshold of 1.20 in the period 3, though that may"
    assert sentence in outlook["summary"] and sentence in str(outlook["front"])
    assert not report.findings


def test_a_gap_that_has_grown_unclearly_is_not_called_small(rng):
    X = normal_table(rng, 400, "a")
    model, noise = LinearRegression().fit(X, X.a + 10), np.tile([-8, 8], 200)
    given = review(model, X, X.a + 10.5 + noise)
    [finding] = reportgen.monitor(given, model, X, X.a + 11.8 + noise, plugins=["outlook"], strict=True).findings
    assert "The change is large enough to matter, but too unsure for a warning." in finding["message"]


def test_a_few_huge_errors_do_not_hide_a_rise_in_the_rest(rng):
    X = normal_table(rng, 2000, "a")
    model, huge = LinearRegression().fit(X, X.a), np.where(X.index < 2, 40, 0)
    given, y = review(model, X, X.a + huge + rng.normal(size=2000)), X.a + huge + 1.5 * rng.normal(size=2000)
    [finding] = reportgen.monitor(given, model, X, y, plugins=["outlook"], strict=True).findings
    assert (finding["code"], finding["value"]) == ("performance-drop", pytest.approx((y - X.a).abs().mean()))
