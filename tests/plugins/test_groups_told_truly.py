"""Planted truths for how segments, fairness and confidence divide rows and word what they find."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import reportgen
from tests.support import normal_table, section

pytestmark = pytest.mark.filterwarnings("error")


def review(model, X, y, plugin, **use):
    report = reportgen.explain(model, X, y, plugins=[plugin], strict=True, **use)
    return section(report, plugin) | {"findings": report.to_dict()["findings"]}


def stated(rows):
    return np.column_stack([1 - rows.p, rows.p])


def level(rows):
    return rows.a + 10


def riskier_from_62(rng, name, rows=6000):
    years = rng.integers(18, 80, rows)
    X = pd.DataFrame({"p": np.where(rng.random(rows) < np.where(years >= 62, 0.6, 0.05), 0.4, 0.05), name: years})
    return X, (rng.random(rows) < X.p) * 1


@pytest.mark.parametrize("name", ["age", "tenure"])
def test_an_ordered_column_is_never_reported_value_by_value(rng, name):
    found = review(stated, *riskier_from_62(rng, name), "segments", groups=[name], threshold=0.2)
    assert all(" to " in row["group"] for row in found["tables"]["groups"]) and found["findings"]


def test_segments_and_fairness_have_the_same_bands(rng):
    use = {"protected": ["age"], "threshold": 0.2, "adverse": 1}
    X, y = riskier_from_62(rng, "age", 2000)
    tables = review(stated, X, y, "segments", **use)["tables"] | review(stated, X, y, "fairness", **use)["tables"]
    names = [{row["group"] for row in tables[key]} for key in ("groups", "impact")]
    assert names[0] == names[1] and "62 or over" in names[0]


def test_the_owners_bands_are_those_of_segments_too(rng):
    use = {"protected": ["age"], "config": {"plugins": {"fairness": {"bands": {"age": [40]}}}}}
    X, y = riskier_from_62(rng, "age", 300)
    report = reportgen.explain(None, X, y, predictions="p", plugins=["fairness", "segments"], **use)
    assert [row["group"] for row in section(report, "segments")["tables"]["groups"]] == ["under 40", "40 or over"]


def test_one_note_gives_a_riskier_groups_rates_and_the_cases_missed_elsewhere(rng):
    X, y = riskier_from_62(rng, "age")
    X["old"] = X.pop("age") >= 62
    [note] = review(stated, X, y, "segments", groups=["old"], threshold=0.2, adverse=1)["findings"]
    here, there = ((X.p[(y == 1) & side] > 0.2).mean() for side in (X.old, ~X.old))
    assert "The selection rates are" in note["message"]
    assert f"finds {here:.0%} of “1” rows in this group, and {there:.0%} elsewhere" in note["message"]


def test_each_ratio_stands_beside_its_own_limit():
    adverse = {"a": 100, "b": 800, "c": 300, "d": 125}  # of 2,000 each
    p = np.concatenate([np.where(np.arange(2000) < rows, 0.9, 0.1) for rows in adverse.values()])
    X = pd.DataFrame({"p": p, "g": np.repeat(list(adverse), 2000)})
    found = review(None, X, (X.p > 0.5) * 1, "fairness", predictions="p", protected=["g"], adverse=1)
    message = found["findings"][0]["message"]
    assert "clearly under 0.8" in message and "1.25 on the ratio of adverse rates, against a: c, with 3.00" in message
    assert "limit of 1.25 on the ratio of adverse rates: d (1.25)." in found["gaps"][0]


def test_flips_over_many_values_say_so_and_name_the_one_that_flips_most():
    X = pd.DataFrame({"g": np.repeat([0, 1, 2], [100, 150, 50]), "a": np.linspace(0, 1, 300)})
    found = review(lambda rows: (rows.g == 2) + rows.a / 10, X, None, "fairness", protected=["g"], threshold=0.5)
    assert "flips 300 of 300 decisions at one or more of 3 values tried (250 at 2)" in found["summary"]


def test_the_spread_of_errors_across_entities_is_given_without_their_names(rng):
    store = np.repeat(np.arange(50), 20)
    X = normal_table(rng, 1000, "a").assign(store=[f"MARKER{code}" for code in store])
    y = level(X) / np.where(store < 5, 1.5, np.where(store < 10, 1.02, 1.1))
    found = review(level, X, y, "segments", entity="store")
    assert re.search(r"is 2(\.0)?% for the best 5 and 50% for the worst 5, of the 50 ", found["summary"])
    assert "add store to groups" in found["gaps"][-1] and "MARKER" not in str(found)
    assert "No single" not in review(level, X, y, "segments", entity="store", groups=["store"])["summary"]


@pytest.mark.parametrize("entity", [None, "meter"])
@pytest.mark.parametrize(("bad_days", "is_weak"), [(3, False), (25, True)])
def test_a_few_days_of_hourly_rows_are_no_weak_slice(rng, entity, bad_days, is_weak):
    hours = np.arange(2400)
    X = normal_table(rng, 2400, "a").assign(storm=hours // 24 < bad_days, meter=rng.integers(200, size=2400))
    X["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h")
    y = level(X) + rng.normal(size=2400) * np.where(X.storm, 12, 1)
    assert review(level, X.drop(columns="when"), y, "segments", entity=entity)["findings"]
    assert bool(review(level, X, y, "segments", time="when", entity=entity)["findings"]) == is_weak


def test_intervals_that_only_follow_the_size_of_predictions_stay_in_their_section(rng):
    X = pd.DataFrame({"a": rng.uniform(1, 2, 1500), "big": rng.random(1500) < 0.3})
    y = (mean := X.a * np.where(X.big, 5, 1)) * rng.normal(1, 0.2, 1500)
    found = review(None, X.assign(mean=mean), y, "confidence", predictions="mean", groups=["big"])
    assert not found["findings"] and "where big is True, but there its predictions are larger" in found["summary"]


def communes(rng, effect):
    X = normal_table(rng, 1200, "a").assign(commune=np.repeat(np.arange(40), 30))
    return X, level(X) + effect * rng.normal(size=40)[X.commune] + rng.normal(size=1200)


@pytest.mark.parametrize("effect", [0, 1.5])
def test_the_spread_across_entities_is_set_against_chance(rng, effect):
    found = review(level, *communes(rng, effect), "segments", entity="commune")
    assert ("beyond chance" in found["summary"]) == ("The bias is" in found["summary"]) == bool(effect)
    assert ("chance alone could give" in found["summary"]) != bool(effect)
    assert ("far more than chance" in found["gaps"][-1]) == bool(effect)


def test_numbered_entities_are_never_ranges_and_their_pool_is_clustered(rng):
    X, y = communes(rng, 3)
    X.loc[600:, "commune"] = 100 + np.arange(600) // 4
    y[600:] = level(X)[600:] + np.repeat(rng.normal(size=150), 4)
    rows = review(level, X, y, "segments", entity="commune", groups=["commune"])["tables"]["groups"]
    assert {row["group"] for row in rows} == {*map(str, range(20)), "all others"}
    means, pool = (level(X) - y).groupby(X.commune).mean(), rows[-1]
    assert {int(row["group"]): row["bias"] for row in rows[:-1]} == pytest.approx(means.loc[:19].to_dict())
    assert pool["bias_high"] - pool["bias"] == pytest.approx(1.976 * means.loc[100:].sem(), rel=0.02)


@pytest.mark.parametrize("gap", [0, 0.11])
def test_given_probabilities_that_are_off_both_ways_along_a_column_are_biased(rng, gap):
    X = pd.DataFrame({"p": rng.uniform(0.25, 0.75, 4000), "priors": rng.integers(0, 10, 4000)})
    y = (rng.random(4000) < X.p + np.where(X.priors >= 5, gap, -gap)) * 1
    assert ("biased where priors" in review(None, X, y, "segments", predictions="p")["summary"]) == bool(gap)


@pytest.mark.parametrize(("adverse", "threshold"), [("high", 600), ("low", 601)])
def test_a_score_in_points_gets_actual_and_error_rates_by_group(rng, adverse, threshold):
    g = rng.choice(["A", "B"], 3000)
    odds = rng.normal(size=3000) + (g == "B")
    y = pd.Series(rng.random(3000) < 1 / (1 + np.exp(-odds))) * 1
    X = pd.DataFrame({"g": g, "points": 600.5 + (50 if adverse == "high" else -50) * odds})
    selected = X.points >= threshold if adverse == "high" else X.points < threshold
    actual, false_positives = y.groupby(g).mean(), selected[y == 0].groupby(X.g).mean()
    use = {"predictions": "points", "adverse": adverse, "threshold": threshold, "protected": ["g"]}
    fairness, segments = (review(None, X, y, plugin, **use) for plugin in ("fairness", "segments"))
    for rows in (fairness["tables"]["impact"], segments["tables"]["groups"]):
        assert {row["group"]: row["actual"] for row in rows} == pytest.approx(actual.to_dict())
        assert {row["group"]: row["false_positive_rate"] for row in rows} == pytest.approx(false_positives.to_dict())
    assert f"“1”, the adverse outcome, are {actual.B:.1%} and {actual.A:.1%}" in fairness["findings"][0]["message"]
    assert {finding["level"] for finding in segments["findings"]} == {"note"}


@pytest.mark.parametrize("rate", [0.015, 0.2])
def test_an_all_clear_on_few_events_says_so(rng, rate):
    X = pd.DataFrame({"p": rng.uniform(0, 2 * rate, 3000), "g": rng.choice(["A", "B"], 3000)})
    said = review(stated, X, (rng.random(3000) < X.p) * 1, "segments", groups=["g"], threshold=rate)["summary"]
    assert "No group" in said and ("under 50 rows with “1” in each group" in said) == (rate < 0.1)


def test_a_group_that_the_sets_seldom_cover_is_named(rng):
    X = pd.DataFrame({"g": rng.choice(["young", "old"], 3000, p=[0.9, 0.1])})
    X["p"] = rng.uniform(0, 0.05, 3000) + 0.1 * (X.g == "old")
    said = review(stated, X, (rng.random(3000) < X.p) * 1, "confidence", groups=["g"])["summary"]
    assert f"Where g is old ({(X.g == 'old').sum()} rows), they held it in only" in said


@pytest.mark.parametrize("bend", [0, 1])
def test_a_ratio_that_passes_only_at_the_cut_off_in_use_is_told(bend):
    scores = np.linspace(0.001, 0.999, 2000)
    bent = np.where(scores > 0.95, scores + (1 - scores) * 0.8, scores + (0.95 - scores).clip(0) * 0.6)
    X = pd.DataFrame({"p": [*scores, *(bent if bend else scores)], "g": np.repeat(["A", "B"], 2000)})
    said = review(stated, X, None, "fairness", protected=["g"], adverse=1, threshold=0.95)["summary"]
    assert bool(re.search(r"By g, \w against \w: of \d nearby cut-offs", said)) == bool(bend)


def test_each_limit_that_is_passed_nearby_is_stated_with_its_own_count():
    scores = np.linspace(0.001, 0.999, 1000)
    X = pd.DataFrame(
        {"p": [*scores * 0.9, *scores * 0.9 + 0.13 * (1 - scores * 0.25)], "g": np.repeat(["A", "B"], 1000)}
    )
    X["p"] = X.p.clip(upper=0.999)
    report = reportgen.explain(stated, X, protected=["g"], adverse=1, threshold=0.66, plugins=["fairness"], strict=True)
    (found,) = report.to_dict()["sections"]
    under, limits = 0, []
    for row in found["tables"]["cutoffs"][:5]:
        a, b = (X.p >= row["threshold"]).groupby(X.g).mean()
        limit = np.interp(a, [0.1, 0.25], [1.25, 1.6])
        under += not row["in_use"] and (1 - b) / (1 - a) < 0.8
        limits += [limit] if not row["in_use"] and a < 0.25 and b / a > limit else []
    assert under and len(limits) == 2
    assert (
        f"of 4 nearby cut-offs, the impact ratio is under 0.8 at {under} and the ratio of adverse rates is over its "
        f"limit of {min(limits):.3g} to {max(limits):.3g} at 2."
    ) in found["front"][0]["text"]


@pytest.mark.parametrize(("slip", "is_clear"), [(0, False), (0.06, False), (0.2, True)])
def test_a_class_that_later_sets_fail_is_not_hidden_by_the_others(slip, is_clear):
    """Of the later events, a share `slip` more than a tenth have scores under the earlier ones' tenth."""
    events, others = np.linspace(0, 1, 150), np.linspace(0, 1, 1350)
    p = np.concatenate([0.4 + events / 2, others / 2, 0.4 + (events - slip) / 2, others * 0.48])
    X, y = pd.DataFrame({"p": p, "year": np.repeat([1, 2], 1500)}), np.tile(np.repeat([1, 0], [150, 1350]), 2)
    report = reportgen.explain(stated, X, y, time="year", adverse=1, plugins=["confidence"], strict=True).to_dict()
    said = report["sections"][0]["summary"]
    covered = np.mean(events - slip >= events[14])
    assert (f"only {covered:.0%} of the 150 rows that are “1”" in said) == (slip > 0)
    assert ("may be chance" in said) == (slip > 0 and not is_clear)
    values = [one["value"] for one in report["findings"] if one["code"] == "interval-undercovers"]
    assert values == pytest.approx([covered] * is_clear)


def test_page_one_leads_with_the_lowest_impact_ratio_though_its_warning_is_on_adverse_rates():
    place = np.arange(4000)
    X = pd.DataFrame({"sex": np.where(place % 2, "F", "M"), "g": np.where(place < 2000, "A", "B")})
    X["p"] = np.where(place % 200 < np.where(X.g == "A", 10, 42), 0.9, 0.1)
    report = reportgen.explain(stated, X, protected=["sex", "g"], adverse=1, plugins=["fairness"], strict=True)
    assert f"Adverse impact ratios. By g, B against A: {0.79 / 0.95:.2f} (" in str(report.to_dict())


@pytest.mark.parametrize("events_in_b", [15, 60])
def test_risk_explains_a_gap_only_if_the_actual_rates_differ(events_in_b):
    scores = expit(norm.ppf(np.linspace(0.001, 0.999, 3000)) - 5.7)
    shift = 1.5 if events_in_b == 15 else 4
    X = pd.DataFrame({"p": [*scores, *(shift * scores)], "g": np.repeat(["A", "B"], 3000)})
    y = np.zeros(6000, int)
    y[np.linspace(1500, 2999, 15).astype(int)] = y[np.linspace(4500, 5999, events_in_b).astype(int)] = 1
    found = review(stated, X, y, "segments", groups=["g"], adverse=1, threshold=0.05 if shift == 4 else 0.02)[
        "findings"
    ]
    said = " ".join(finding["message"] for finding in found)
    assert ("Differences in risk" in said, "the model's scores that differ" in said) == (shift == 4, shift != 4), said
