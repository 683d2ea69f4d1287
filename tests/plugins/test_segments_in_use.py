"""Slices and groups under cut-offs, rare classes, exposure, quantiles, entities and given predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chi2, norm
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor

import reportgen
from reportgen import words
from tests.support import events, normal_table, section

pytestmark = pytest.mark.filterwarnings("error")


def review(model, X, y=None, **use):
    report = reportgen.explain(model, X, y, plugins=["segments"], strict=True, **use)
    return section(report, "segments") | {"findings": report.to_dict()["findings"]}


def warned(found, code=None):
    return [one for one in found["findings"] if one["level"] == "warning" and code in (None, one["code"])]


def table_of(rng, rows):
    return normal_table(rng, rows, "ab").assign(region=rng.choice(["north", "south", "east", "west"], rows))


def stated(rows):
    return np.column_stack([1 - rows.p, rows.p])


def test_selection_of_1_5_against_6_percent_is_a_gap_and_the_worse_off_are_named(rng):
    group = rng.choice(["A", "B"], 20_000)
    X = pd.DataFrame({"p": np.where(rng.random(20_000) < np.where(group == "A", 0.015, 0.06), 0.1, 0.01), "g": group})
    [finding] = warned(review(stated, X, groups=["g"], threshold=0.08, adverse=1))
    assert "g = B is worse off" in finding["message"]
    assert finding["value"] == pytest.approx(0.045, abs=0.006)


def test_rows_with_small_errors_are_not_left_to_seem_safe_if_their_cases_are_missed(rng):
    X = pd.DataFrame({"kind": np.where(rng.random(2000) < 0.2, "grave", "mild")})
    X["p"] = np.where(X.kind == "grave", 0.5, 0.08)
    y = rng.random(2000) < X.p
    summary = review(None, X, y, predictions="p", threshold=0.2)["summary"]
    assert "outside the slice kind = grave: it finds 0% of them" in summary and "against 100% inside" in summary
    summary = review(None, X, y, predictions="p", threshold=0.05)["summary"]
    assert "Errors are larger" in summary and "misses" not in summary


def test_declines_of_17_against_9_5_percent_are_a_gap(rng):
    X = table_of(rng, 8000)
    X["p"] = np.where(rng.random(8000) < np.where(X.region == "west", 0.169, 0.095), 0.1, 0.01)
    [finding] = warned(review(stated, X, groups=["region"], threshold=0.08, adverse=1))
    assert "region = west is worse off" in finding["message"]


def test_no_all_clear_rests_on_next_to_no_row_being_selected(rng):
    X = table_of(rng, 4000).assign(p=lambda rows: expit(rows.a - 4))
    y = events(rng, X.a - 4)
    found = review(stated, X, y, groups=["region"])
    assert "other rows in calibration." in found["summary"] and "threshold" in found["gaps"][0]
    found = review(stated, X, y, groups=["region"], threshold=0.05)
    assert "No group" in found["summary"] and not found["gaps"]


@pytest.mark.parametrize("as_codes", [False, True])
def test_the_smallest_of_thirty_groups_is_tested_and_shown(rng, as_codes):
    country = np.repeat(np.arange(30), [200] * 29 + [150])
    X = table_of(rng, len(country)).assign(p=lambda rows: expit(5 * rows.a))
    y = events(rng, 5 * X.a) ^ ((country == 29) & (rng.random(len(X)) < 0.7))
    found = review(stated, X.assign(country=country if as_codes else country.astype(str)), y, groups=["country"])
    assert "country = 29 (150 rows)" in warned(found, "group-gap")[0]["message"]
    assert "country = 29" in [row["group"] for row in found["tables"]["group_results"]]


def test_groups_too_small_to_compare_are_disclosed_beside_the_all_clear(rng):
    X = table_of(rng, 310).assign(p=lambda rows: expit(rows.a), g=np.repeat(list("ABCD"), [150, 147, 10, 3]))
    found = review(stated, X, events(rng, X.a), groups=["g"])
    assert "13 rows by g" in found["gaps"][-1] and found["gaps"][-1] in found["summary"]


def test_a_gap_in_error_does_not_hide_one_in_selection(rng):
    X = table_of(rng, 4000)
    west = X.region == "west"
    X["p"] = expit(4 * X.a - 3 * west)
    in_error, in_selection = warned(review(stated, X, events(rng, 4 * X.a), groups=["region"]), "group-gap")
    assert "selection rate" not in in_error["message"] and "selection rate" in in_selection["message"]


def test_another_sections_warning_about_selection_replaces_that_gap_alone(rng):
    class Impact(reportgen.Plugin):
        title = "Impact"

        @reportgen.hookimpl
        def section(self, ctx):
            finding = reportgen.Finding("impact", "warning", "Low.", ["region"], undermines=["selection-by-group"])
            return reportgen.Section("Low.", findings=[finding])

    X = table_of(rng, 4000)
    X["p"] = expit(4 * X.a - 3 * (X.region == "west"))
    report = reportgen.explain(stated, X, events(rng, 4 * X.a), groups=["region"], plugins=["segments", Impact()])
    [gap] = [finding for finding in report.findings if finding["code"] == "group-gap"]
    assert gap["level"] == "warning" and "selection rate" not in gap["message"]


@pytest.mark.parametrize("is_common", [False, True])
def test_a_group_with_twice_the_stated_rate_is_a_gap_and_the_table_has_both_rates(rng, is_common):
    X = table_of(rng, 8000).assign(p=lambda rows: expit(0.7 * rows.a - 3))
    west = X.region == "west"
    y = (rng.random(8000) < X.p * np.where(west, 1.95, 1)) * 1
    if is_common:
        X["p"], y = 1 - X.p, 1 - y
    found = review(stated, X, y, groups=["region"])
    [finding] = warned(found, "group-gap")
    assert "region = west" in finding["message"] and f"predicts {words.percent(X.p[west].mean())}" in finding["message"]
    row = next(row for row in found["tables"]["group_results"] if row["group"] == "region = west")
    assert (row["predicted"], row["actual"]) == pytest.approx((X.p[west].mean(), y[west].mean()))


@pytest.mark.parametrize(("threshold", "inflation"), [(0.08, 0), (0.2, 0), (0.5, 0), (0.5, 2)])
def test_gaps_that_follow_from_the_groups_different_risk_are_notes(rng, threshold, inflation):
    X = table_of(rng, 12_000)
    odds = 1.2 * X.a - 2.8 + 1.2 * (X.region == "west")
    X["p"] = expit(odds + inflation)
    found = review(stated, X, events(rng, odds), groups=["region"], threshold=threshold, adverse=1)
    assert not warned(found, "group-gap")
    assert any("Differences in risk" in finding["message"] for finding in found["findings"])


def test_a_group_of_the_same_risk_with_less_telling_scores_is_a_warning(rng):
    X = table_of(rng, 4000)
    odds = np.where(X.region == "west", 0.5, 4) * X.a
    found = review(stated, X.assign(p=expit(odds)), events(rng, odds), groups=["region"], adverse=1)
    assert "region = west is worse off" in warned(found, "group-gap")[0]["message"]


def test_a_small_group_with_thrice_the_error_is_found_among_thirty(rng):
    X = table_of(rng, 990).assign(country=(np.arange(990) % 30).astype(str))
    y = X.a + rng.normal(size=990) * np.where(X.country == "29", 3, 1)
    assert "country = 29" in warned(review(lambda rows: rows.a, X, y, groups=["country"]), "group-gap")[0]["message"]


def test_a_regression_selects_by_its_cut_off(rng):
    X = table_of(rng, 2000)
    X["a"] -= X.region == "west"
    found = review(lambda rows: rows.a, X, groups=["region"], threshold=-1, adverse="low")
    rates = {row["group"]: row["selection_rate"] for row in found["tables"]["groups"]}
    assert rates == pytest.approx((X.a < -1).groupby(X.region).mean().to_dict())
    assert "region = west is worse off" in warned(found)[0]["message"]


def test_a_rare_class_that_is_four_times_as_common_as_stated_makes_a_slice_weak(rng):
    X = table_of(rng, 20_000).assign(p=lambda rows: expit(0.7 * rows.a - 4.2))
    [finding] = warned(review(stated, X, events(rng, 0.7 * X.a - 4.2 + 1.4 * (X.region == "west"))))
    assert "region" in finding["features"]


def frequency(rows):
    return np.exp(0.5 * rows.a - 1.8)


def policies(rng, rows):
    return table_of(rng, rows).assign(years=rng.uniform(0.003, 1, rows))


@pytest.mark.parametrize("factor", [2.2, 0.3])
def test_counts_are_judged_by_actual_over_expected(rng, factor):
    X = policies(rng, 20_000)
    west, expected = X.region == "west", frequency(X) * X.years
    y = rng.poisson(expected * np.where(west, factor, 1))
    assert "region" in warned(review(frequency, X, y, exposure="years"), "weak-segment")[0]["features"]
    found = review(frequency, X, y, exposure="years", groups=["region"])
    assert "actual to expected" in warned(found, "group-gap")[0]["message"]
    row = next(row for row in found["tables"]["groups"] if row["group"] == "west")
    assert row["actual_over_expected"] == pytest.approx(y[west].sum() / expected[west].sum())
    garwood = chi2.ppf(0.975, 2 * y[west].sum() + 2) / 2 / expected[west].sum()
    assert row["actual_over_expected_high"] == pytest.approx(garwood, rel=0.03)


def quantile_model(X, y):
    return GradientBoostingRegressor(loss="quantile", alpha=0.9, n_estimators=60, max_depth=2).fit(X[["a", "b"]], y)


def test_a_quantile_is_judged_by_its_coverage_and_not_by_the_spread_of_outcomes(rng):
    def draw():
        X = table_of(rng, 4000)
        return X, X.a + np.where(X.b > 0.7, 4, 1) * rng.normal(size=4000)

    model, (X, y) = quantile_model(*draw()), draw()
    assert not warned(review(model, X, y, groups=["region"]))
    assert "at or below" in warned(review(model, X, y + 2 * (X.a > 0.5)))[0]["message"]
    found = review(model, X, y + 2 * (X.region == "west"), groups=["region"])
    assert "The coverage is" in warned(found, "group-gap")[0]["message"]


def panel(rng, entities, each):
    X = table_of(rng, entities).assign(shop=np.arange(entities), own=rng.normal(size=entities))
    return X.loc[X.index.repeat(each)].reset_index(drop=True)


def test_an_entitys_rows_are_not_taken_for_independent(rng):
    alarms = {None: 0, "shop": 0}
    for _ in range(6):
        X = panel(rng, 40, 60)
        y = X.a + 2 * X.pop("own") + 0.3 * rng.normal(size=len(X))
        for entity in alarms:
            alarms[entity] += bool(warned(review(lambda rows: rows.a, X, y, groups=["region"], entity=entity)))
    assert alarms["shop"] == 0 and alarms[None] >= 3


def test_a_true_gap_among_many_entities_is_found(rng):
    X = panel(rng, 400, 5)
    y = X.a + X.pop("own") + 3 * (X.region == "west")
    assert warned(review(lambda rows: rows.a, X, y, groups=["region"], entity="shop"), "group-gap")


def test_given_predictions_are_judged_and_no_input_is_spoken_of(rng):
    X = table_of(rng, 2000).assign(score=lambda rows: rows.a)
    y = X.a + np.where(X.region == "west", 4, 1) * rng.normal(size=2000)
    [finding] = warned(review(None, X, y, predictions="score", groups=["region"]))
    assert "region = west" in finding["message"] and "reads" not in finding["message"]
    assert review(None, X[["score"]], y, predictions="score")["gaps"]
    beside = DummyRegressor().fit(X[["a", "b"]], y)
    found = review(beside, X, y, predictions="score", groups=["region"])
    errors = {row["group"]: row["error"] for row in found["tables"]["groups"]}
    assert errors == pytest.approx((y - X.score).abs().groupby(X.region).mean().to_dict())


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 60), marks=pytest.mark.long)])
def test_sound_models_of_counts_amounts_and_rare_classes_get_next_to_no_warnings(seeds):
    alarms = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        X = policies(rng, [600, 3000, 10_000][seed % 3]).assign(branch=lambda rows: (rows.index % 40).astype(str))
        X["a"] += 0.8 * (X.region == "west")
        X["p"] = expit(X.b - 4.4)
        claims = rng.poisson(frequency(X) * X.years)
        costs = claims * rng.lognormal(0, 1.2, len(X)) / np.exp(1.2**2 / 2)
        for model, y, use in [
            (frequency, claims, {"exposure": "years"}),
            (frequency, costs, {"exposure": "years"}),
            (stated, events(rng, X.b - 4.4), {"threshold": expit(norm.ppf(0.9) - 4.4), "adverse": 1}),
        ]:
            alarms.append(bool(warned(review(model, X, y, groups=["region", "branch"], **use))))
    assert np.mean(alarms) <= 0.05
