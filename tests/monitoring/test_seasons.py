"""Seasons that the signed rows had are no drift, and what goes beyond them is."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor

from reportgen.host.config import Config
from reportgen.host.discovery import select
from reportgen.host.running import ranked_findings, run
from reportgen.workflows.monitoring.opening import Watch, open_monitoring
from tests.monitoring.portfolio import review

INPUTS = ["warmth", "quarter", "size"]


def hires(year, growth=1.0, seed=0):
    """Warmth follows the year. Each day has its own weather and luck, and December a lull that no column shows."""
    rng = np.random.default_rng([year, seed])
    days = pd.date_range(f"{year}-01-01", f"{year}-12-31").repeat(10)
    weather, luck = rng.normal(size=(2, 367))[:, days.day_of_year]
    warmth = -np.cos(days.day_of_year.to_numpy() * 2 * np.pi / 365) + 0.15 * weather
    X = pd.DataFrame({"warmth": warmth, "quarter": days.quarter, "size": rng.normal(size=len(days)), "day": days})
    means = np.exp(3 + 0.6 * X.warmth + 0.4 * X["size"] + 0.1 * luck - 0.3 * (days.month == 12))
    return X, pd.Series(rng.poisson(growth * means), name="hires")


@cache
def signed(time="day", plan=""):
    X, y = hires(2022)
    model = PoissonRegressor(alpha=0).fit(X[INPUTS], y)
    config = {"owner": {"monitoring_plan": plan}}
    return review(model, X if time else X[INPUTS], y, time=time, config=config).to_dict(), model


def opened(X, y=None, given=None, **config):
    record, model = given or signed()
    return open_monitoring(record, Watch(model=model, X=X, y=y, time="day", config=Config(**config)))


def sections(*given, **options):
    return run(select(None, Config(), "monitoring"), opened(*given, **options), strict=True)


def raised(*given, **options):
    return [finding for _, finding in ranked_findings(sections(*given, **options))]


@pytest.mark.parametrize("year", [2022, 2023])
@pytest.mark.parametrize("months", [range(1, 13), [1], [7], [12], [6, 7, 8]])
def test_rows_that_repeat_the_signed_seasons_raise_nothing(year, months):
    X, y = hires(year)
    chosen = X.day.dt.month.isin(months)
    assert not raised(X[chosen], y[chosen])


@pytest.mark.long
def test_false_alarms_over_later_years_and_their_months():
    alarms = []
    for seed in range(36):
        X, y = hires(2023, seed=seed)
        chosen = X.day.dt.month == seed % 12 + 1
        alarms += [bool(raised(X, y)), bool(raised(X[chosen], y[chosen]))]
    assert np.mean(alarms) <= 0.05


def test_a_january_that_scores_like_july_has_moved():
    X = hires(2023)[0]
    X.loc[X.day.dt.month == 1, "warmth"] += 1.8
    (finding,) = raised(X)
    assert (finding.code, finding.message[:34]) == ("score-drift", "The scores have moved in Jan 2023.")
    then = hires(2022)[0].query("day.dt.month == 1")
    assert opened(X).periods[0].signed_month == pytest.approx(signed()[1].predict(then[INPUTS]).mean(), rel=1e-3)


def test_a_steady_column_gets_no_allowance():
    X = hires(2023)[0].query("day.dt.month == 4")
    assert "size" in raised(X.assign(size=X["size"] + 0.8))[0].features
    assert raised(X.assign(size=0.0))[0].code == "broken-feed"


def test_the_seasons_are_small_and_keep_no_figure_of_a_few_entities():
    assert len(json.dumps(signed()[0]["profile"]["seasons"])) < 3000
    X = hires(2022)[0]
    seasons = review(signed()[1], X.assign(who=X.day.dt.month), time="day", entity="who").to_dict()["profile"][
        "seasons"
    ]
    assert [swing["length"] for swing in seasons["swings"]] == [182.5]
    assert seasons["months"] == [None] * 12


def test_without_a_signed_time_periods_only_describe():
    X, y = hires(2022)
    runs = sections(X, y, signed(None))
    assert not ranked_findings(runs)
    assert "in every month are shown but not judged" in runs[1].section.gaps[0]
    found = {one.code: one for one in raised(X[X.day.dt.month == 7], None, signed(None))}
    assert "a season cannot be told from a lasting change" in found["score-drift"].message
    assert (found["broken-feed"].level, found["broken-feed"].features) == ("note", ("quarter",))


def test_growth_is_one_finding_that_opens_with_its_cause():
    X, y = hires(2023, growth=1.6)
    assert [one.code for one in raised(X, y)] == ["biased"]
    (finding,) = raised(X, y, thresholds={"mae": 6, "actual_over_expected": 1.1})
    assert (finding.code, finding.level) == ("threshold-missed", "critical")
    assert finding.message.startswith("For a given score, outcomes have risen")
    assert finding.message.count("misses the owner's threshold") == 2
    assert "The ranking has held" in finding.message
    assert "No monitoring plan was given" in finding.message
    (planned,) = raised(X, y, signed(plan="Refit on a miss."), thresholds={"mae": 6})
    assert planned.message.endswith("Act as the monitoring plan says.")


def test_a_fall_that_growth_does_not_explain_stands(rng):
    X, y = hires(2023, growth=1.6)
    found = raised(X, rng.permutation(y))
    assert [one.code for one in found] == ["biased", "performance-drop"]
    assert not any("ranking has held" in one.message for one in found)


def test_intervals_allow_for_the_rows_of_one_day():
    X, y = hires(2023)
    monitoring, predicted = opened(X, y), signed()[1].predict(X[INPUTS])
    rows, metric = monitoring.whole.labelled, monitoring.ctx.predicts.metrics["actual_over_expected"]
    by_day = (y - y.sum() / predicted.sum() * predicted).groupby(X.day).sum()
    assert metric(rows.truth, rows.predicted, rows.design).error == pytest.approx(
        np.sqrt(np.square(by_day).sum()) / predicted.sum(), rel=0.01
    )


def test_a_season_is_missed_only_in_months_that_the_signed_rows_lacked():
    (X, y), later, model = hires(2022), hires(2023)[0], signed()[1]
    chosen = X.day.dt.month.between(3, 8)
    given = review(model, X[chosen], y[chosen], time="day").to_dict(), model
    same, other = (opened(later[later.day.dt.month.between(3, last)], given=given) for last in (8, 9))
    assert not same.season_caveat and "a season that they missed" in other.season_caveat


def test_an_allowance_is_not_called_a_stretch_that_was_seen():
    X = pd.concat([hires(2023)[0], hires(2024)[0].query("day.dt.month <= 6")])
    summary = sections(X)[1].section.summary
    assert "swings over time allow" in summary and "stretches" not in summary


@cache
def signed_on_a_step():
    """The most weeks that a year's rows can have goes from 52 to 98."""
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"day": np.repeat([1977, 1978, 1979], 500), "size": rng.normal(size=1500)})
    X["weeks"] = np.where(X.day < 1979, rng.integers(0, 53, 1500), rng.integers(70, 99, 1500))
    model = PoissonRegressor(alpha=0).fit(X[["weeks", "size"]], np.exp(0.004 * X.weeks + 0.4 * X["size"]))
    return review(model, X, time="day").to_dict(), model


@pytest.mark.parametrize(("beyond", "moved"), [(0, "within swings"), (0.3, "out of range"), (0.64, "yes")])
def test_rows_beyond_the_signed_range_are_no_season(rng, beyond, moved):
    weeks = np.where(np.arange(500) < 500 * beyond, 104, rng.integers(70, 99, 500))
    X = pd.DataFrame({"day": 1987, "weeks": weeks, "size": rng.normal(size=500)})
    stability = sections(X, None, signed_on_a_step())[1].section
    row = next(block for block in stability.blocks if block.name == "columns").data.set_index("feature").loc["weeks"]
    assert (row.moved, row.beyond_range) == (moved, pytest.approx(beyond))
    notes = [one.value for one in stability.findings if one.code == "out-of-range"]
    assert notes == pytest.approx([beyond] if beyond else [])
    assert (f"beyond the signed range of weeks ({beyond:.0%})" in stability.summary) == bool(beyond)


def test_a_profile_without_ranges_says_that_they_were_not_checked():
    record, model = signed()
    columns = [{key: value for key, value in one.items() if key != "ends"} for one in record["profile"]["columns"]]
    older = record | {"profile": record["profile"] | {"columns": columns}}
    assert (
        "values beyond it were not looked for"
        in sections(hires(2023)[0][:900], None, (older, model))[1].section.gaps[0]
    )
