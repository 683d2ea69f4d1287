import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import reportgen
from tests.monitoring.portfolio import applicants, dated, found, review, signed, table, watched
from tests.support import normal_table, section


def test_psi_is_the_textbook_sum_over_the_signed_bins(rng):
    X = applicants(rng, risk=0.5)[0]
    bins = next(one for one in signed()[0].to_dict()["profile"]["columns"] if one["name"] == "risk")
    before = np.array(bins["shares"][:-1])
    after = pd.cut(X.risk, [-np.inf, *bins["edges"], np.inf]).value_counts(normalize=True, sort=False).to_numpy()
    report = watched(X, None, "stability")
    assert table(report, "stability", "columns").psi["risk"] == pytest.approx(
        ((after - before) * np.log(after / before)).sum(), rel=1e-4
    )
    assert found(report) == [("score-drift", "warning", ["risk"])]


def test_the_move_in_the_mean_score_is_put_down_to_the_columns(rng):
    X = normal_table(rng, 3000, "abc")
    y = 3 * X.a - 2 * X.b + 0.01 * rng.normal(size=3000)
    model = LinearRegression().fit(X, y)
    report = reportgen.monitor(review(model, X, y), model, X + np.array([0.4, -0.3, 2]), plugins=["stability"])
    moves = table(report, "stability", "columns").score_move
    assert moves[["a", "b", "c"]].tolist() == pytest.approx([1.2, 0.6, 0], abs=0.1)
    assert found(report) == [("score-drift", "warning", ["a", "b"]), ("minor-drift", "note", ["c"])]


def test_a_shift_in_an_ignored_column_is_a_note(rng):
    X = applicants(rng)[0]
    assert found(watched(X.assign(noise=X.noise + 3))) == [("minor-drift", "note", ["noise"])]


def test_a_shift_in_one_period_is_found_there(rng):
    X = dated(applicants(rng, 6000)[0])
    X.loc[X.day.dt.month == 12, "risk"] += 1
    report = watched(X, None, "stability", time="day")
    periods = table(report, "stability", "periods")
    assert periods.index[periods.scores_moved].tolist() == ["Dec 2024"]
    assert periods.rows.tolist() == X.groupby(X.day.dt.month).size().tolist()
    assert "in Dec 2024" in report.findings[0]["message"]


@pytest.mark.parametrize(
    ("times", "labels"),
    [
        (np.repeat([202401, 202402], 100), ["202401", "202402"]),
        (np.repeat(["2024-03-04", "2024-03-31"], 100), ["4 Mar 2024", "25 Mar 2024"]),
        (
            np.repeat(pd.to_datetime(["2020-01-01", "2024-12-31"]).tz_localize("Asia/Tokyo"), 100),
            ["2020 Q1", "2024 Q4"],
        ),
    ],
)
def test_periods_suit_the_time_column(rng, times, labels):
    report = watched(applicants(rng, 200)[0].assign(when=times), None, "stability", time="when")
    assert table(report, "stability", "periods").index.tolist() == labels


def test_rows_of_one_entity_do_not_count_as_independent(rng):
    def panel(rows):
        X, y = applicants(rng, 25)
        return X.assign(who=[f"{rows}-{n}" for n in range(25)]).loc[np.repeat(range(25), rows)], y.repeat(rows)

    model, (X, y), later = signed()[1], panel(40), panel(41)[0]
    assert not reportgen.monitor(review(model, X, y, entity="who"), model, later, plugins=["stability"]).findings
    assert reportgen.monitor(review(model, X, y), model, later, plugins=["stability"]).findings


def test_weights_undo_a_shift_and_may_be_absent(rng):
    model, (X, y) = signed()[1], applicants(rng, 6000, risk=0.7)
    X = X.assign(w=np.exp(0.7**2 / 2 - 0.7 * X.risk))
    weighted = review(model, X, y, weights="w")
    report = reportgen.monitor(weighted, model, applicants(rng)[0], plugins=["stability"])
    assert not report.findings
    assert "count equally" in report.to_dict()["introduction"]
    again = reportgen.monitor(weighted, model, X, plugins=["stability"])
    assert table(again, "stability", "columns").psi.max() < 1e-8


def test_few_rows_are_said_to_be_few(rng):
    assert "few rows" in section(watched(applicants(rng, 40)[0], None, "stability"), "stability")["gaps"][0]


def test_a_constant_score_that_moves(rng):
    X = normal_table(rng, 100, "a").assign(score=2.0)
    report = reportgen.monitor(review(None, X, predictions="score"), None, X.assign(score=4.0), strict=True)
    assert found(report) == [("score-drift", "warning", [])]


def linear(rng, **slopes):
    """A review, its model, and a year of new rows."""
    X = normal_table(rng, 4000, list(slopes))
    model = LinearRegression().fit(X, X @ pd.Series(slopes))
    return review(model, dated(X), time="day"), model, dated(normal_table(rng, 6000, list(slopes)))


def messages(report):
    return {finding["code"]: finding["message"] for finding in report.findings}


def test_the_furthest_period_is_so_by_a_named_measure(rng):
    *given, X = linear(rng, a=1)
    X.loc[X.day.dt.month == 3, "a"] *= 0.2
    X.loc[X.day.dt.month == 7, "a"] += 0.5
    said = messages(reportgen.monitor(*given, X.query("day.dt.month > 1"), time="day", plugins=["stability"]))
    assert "in Mar 2024 and Jul 2024. Of these, the scores' PSI is highest in Mar 2024." in said["score-drift"]


def test_the_parts_of_a_change_add_up(rng):
    *given, X = linear(rng, a=10, b=10, c=10, d=10, e=10)
    X[list("abcde")] += [2, 1, 1, 1, -1]
    said = messages(reportgen.monitor(*given, X, plugins=["stability"]))["score-drift"].replace("\N{MINUS SIGN}", "-")
    change, *parts = map(float, re.findall(r"[+-][\d.]+", said))
    assert len(parts) >= 4
    assert sum(parts) == pytest.approx(change, abs=1)
    assert change == pytest.approx(40, abs=2)


def test_a_column_of_some_use_is_not_called_unused(rng):
    *given, X = linear(rng, a=1, b=0.12, c=0)
    used, unused = (reportgen.monitor(*given, X.assign(**{name: X[name] + 1}), plugins=["stability"]) for name in "bc")
    assert re.search(r"the importance was 1[123]% for b", messages(used)["minor-drift"])
    assert "little or no use" in messages(unused)["minor-drift"]


@pytest.mark.parametrize("shifted", ["debt", "risk"])
def test_a_broken_feed_replaces_only_the_drift_that_it_explains(rng, shifted):
    X = dated(applicants(rng, 6000)[0])
    X.loc[X.day.dt.month == 10, "debt"] *= 100
    both = "broken-feed", "stability"
    assert found(watched(X, None, *both, time="day")) == [("broken-feed", "warning", ["debt"])]
    assert "Oct 2024" in messages(watched(X, None, "stability", time="day"))["score-drift"]
    X.loc[X.day.dt.month == 3, shifted] += 0.7
    report = watched(X, None, *both, time="day")
    assert found(report) == [("broken-feed", "warning", ["debt"]), ("score-drift", "warning", [shifted])]
    assert "moved in Mar 2024." in messages(report)["score-drift"]


def test_a_shift_beside_a_broken_feed_is_still_found(rng):
    X = applicants(rng, risk=1)[0]
    assert "risk" in messages(watched(X.assign(debt=X.debt * 100), None, "broken-feed", "stability"))["score-drift"]
