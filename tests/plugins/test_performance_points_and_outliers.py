"""Scores in points, rows that dwarf the rest, and what page one says of events, gains and thresholds."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import GammaRegressor
from sklearn.metrics import confusion_matrix, roc_auc_score

import reportgen
from reportgen.digits import Digits
from tests.support import codes, events, fit_and_explain, metric, normal_table, section, visible_text


def review(scores, y, **options):
    X = pd.DataFrame({"score": scores, **options.pop("columns", {})})
    return reportgen.explain(None, X, y, predictions="score", plugins=["performance"], strict=True, **options)


def message(report, code):
    return next(found["message"] for found in report.to_dict()["findings"] if found["code"] == code)


@pytest.fixture
def risk(rng):
    return rng.normal(-1.5, 1.2, 1500)


@pytest.mark.parametrize("labels", [(0, 1), ("repaid", "bad")])
def test_points_are_judged_by_their_order(rng, risk, labels):
    bad, points = events(rng, risk), np.round(600 - 40 * risk)
    config = {"thresholds": {"auc": 0.6, "ks": 0.9}}
    report = review(points, bad.map(dict(enumerate(labels))), threshold=620, adverse="low", config=config)
    assert metric(report, "auc") == pytest.approx(roc_auc_score(bad, -points))
    assert metric(report, "ks") == pytest.approx(ks_2samp(points[bad == 1], points[bad == 0]).statistic)
    found = section(report, "performance")
    cells = {(cell["actual"], cell["decided"]): cell["rows"] for cell in found["tables"]["confusion"]}
    assert [[cells[str(a), str(b)] for b in labels] for a in labels] == confusion_matrix(bad, points < 620).tolist()
    first = found["tables"]["bands"][0]
    assert first["actual"] == pytest.approx(bad[points <= np.sort(points)[first["rows"] - 1]].mean())
    assert codes(report) == ["threshold-missed"] and "calibration was not checked" in found["gaps"][0]
    assert f"({bad.sum()} where y is “{labels[1]}”)" in report.to_dict()["introduction"]


def test_points_that_tell_nothing_or_run_the_other_way_get_no_all_clear(rng, risk):
    bad, points = events(rng, risk), np.round(600 - 40 * risk)
    noise = review(rng.permutation(points), bad, benchmark="old", columns={"old": points})
    assert codes(noise) == ["no-better-than-baseline", "worse-than-benchmark"]
    backwards = review(points, bad, adverse="high", config={"thresholds": {"auc": 0.6}})
    assert f"the AUC is {roc_auc_score(bad, points):.3f}" in message(backwards, "unexpected-direction")
    assert "is met if y “0” is the bad outcome" in visible_text(backwards.to_html())


@pytest.mark.parametrize("named", [1, "1", 0])
@pytest.mark.parametrize("end", ["low", "high"])
def test_points_are_judged_for_the_bad_outcome_that_is_named(rng, risk, end, named):
    y, points = events(rng, risk), np.round(600 - 40 * risk)
    report = review(points, y, adverse=end, adverse_class=named, config={"thresholds": {"auc": 0.6}})
    auc = roc_auc_score(y == int(named), points if end == "high" else -points)
    assert metric(report, "auc") == pytest.approx(auc)
    assert report.to_dict()["provenance"]["metrics"]["auc"] == pytest.approx(auc)
    assert codes(report) == ([] if auc > 0.5 else ["threshold-missed", "no-better-than-baseline"])
    assert ("runs backwards" in section(report, "performance")["summary"]) == (auc < 0.5)


def test_a_bad_outcome_that_cannot_be_used_is_refused(rng, risk):
    y, points = events(rng, risk), np.round(600 - 40 * risk)
    for scores, use, said in [
        (points, {"adverse_class": 1}, "Set adverse"),
        (points, {"adverse": "low", "adverse_class": 2}, "no class 2"),
        (points, {"adverse": 1}, "with adverse_class"),
        (expit(risk), {"adverse_class": 1}, "for a score in points"),
    ]:
        with pytest.raises(reportgen.InputError, match=said):
            review(scores, y, **use)


def test_page_one_sets_points_against_their_benchmark(rng, risk):
    bad, points = events(rng, risk), np.round(600 - 40 * risk)
    old = points + rng.normal(0, 40, len(risk))
    page = visible_text(review(points, bad, adverse="low", benchmark="old", columns={"old": old}).to_html())
    own, rival = roc_auc_score(bad, -points), roc_auc_score(bad, -old)
    ends = re.search(rf"{rival:.3f}\s*Benchmark's AUC\s*the model gets {own:.3f} \(its lead: (\S+) to (\S+)\)", page)
    assert np.mean([float(end) for end in ends.groups()]) == pytest.approx(own - rival, abs=0.001)


@pytest.mark.parametrize("threshold", [None, 620])
def test_clause_maps_count_what_was_measured_of_points(rng, risk, threshold):
    X = pd.DataFrame({"points": np.round(600 - 40 * risk), "g": rng.choice(["a", "b"], len(risk))})
    config = {"thresholds": {"auc": 0.6}, "report": {"clauses": ["sr-26-2", "nist-ai-rmf"]}}
    use = {"predictions": "points", "adverse": "low", "threshold": threshold, "protected": ["g"]}
    report = reportgen.explain(None, X, events(rng, risk), plugins=["performance", "segments"], config=config, **use)
    status = {one["asks"]: one["status"] for answered in report.to_dict()["clauses"] for one in answered["clauses"]}
    assert status["Outputs compared with real outcomes"] == "computed"
    assert status["Results held against the organisation's own thresholds"] == "computed"
    assert status["Errors for each demographic group"] == ("computed" if threshold else "missing")


@pytest.mark.parametrize("role", ["predictions", "benchmark"])
@pytest.mark.parametrize(
    ("kind", "value", "is_code"),
    [
        ("points", 9999, True),
        ("points", 0, True),
        ("amount", -999, True),
        ("amount", 0, False),
        ("amount", 5000.5, False),
        ("probability", 1, False),
    ],
)
def test_a_code_among_given_scores_is_named(rng, risk, role, kind, value, is_code):
    scores = expit(risk) / 10 if kind == "probability" else np.round(600 - 20 * risk)
    y = scores + rng.normal(size=len(risk)) if kind == "amount" else events(rng, risk)
    X = pd.DataFrame({"predictions": scores, "benchmark": scores})
    X.loc[:59, role] = value
    report = reportgen.explain(None, X, y, predictions="predictions", benchmark="benchmark", plugins=["data"])
    assert codes(report) == ["placeholder-value"] * is_code
    if is_code:
        said = message(report, "placeholder-value").replace("−", "-")
        assert said.startswith(f"{role} is {value:,} in 60 rows (4.0%)")
    assert "10,000" not in report.to_dict()["introduction"]


def test_a_comparison_names_a_code_among_the_scores(rng, risk):
    X = pd.DataFrame({"old": np.round(600 - 40 * risk), "new": np.round(500 - 30 * risk)})
    X.loc[:59, "new"] = 9999
    report = reportgen.compare({"a": "old", "b": "new"}, X, events(rng, risk), plugins=["difference"])
    assert "For “b”: The score is 9,999 in 60 rows" in report.to_dict()["introduction"]


@pytest.mark.long
def test_points_signed_with_a_threshold_on_auc_can_be_verified_and_monitored(rng, risk):
    bad, X = events(rng, risk), pd.DataFrame({"score": np.round(600 - 40 * risk)})
    signed = review(X.score, bad, adverse="low", adverse_class=1, config={"thresholds": {"auc": 0.6}})
    assert reportgen.verify(signed, None, X, bad)
    assert section(reportgen.monitor(signed, None, X, bad), "outlook")["status"] == "skipped"


def test_a_skipped_performance_section_leaves_no_all_clear(risk):
    page = visible_text(review(risk, None).to_html())
    assert "was not measured" in page and "None of the checks" not in page


def test_one_huge_error_is_named_and_makes_no_weak_period(rng):
    predicted, week = rng.normal(100, 20, 600), np.arange(600) // 100
    y = predicted + rng.normal(size=600) * np.where(week == 0, 2, 1)
    assert "dominant-rows" not in codes(review(predicted, y))
    y[550] += 60
    squares = np.square(y - predicted)
    report = review(predicted, y, time="week", columns={"week": week})
    said = message(report, "dominant-rows")
    assert f"(row 550) holds {squares[550] / squares.sum():.0%}" in said
    assert f"RMSE is {np.delete(squares, 550).mean() ** 0.5:.2f}," in said
    assert re.search(r"“5” looks worst, at [\d.]+, only because of 1 row", visible_text(report.to_html()))
    assert "550" not in message(review(predicted, y, config={"privacy": {"row_level": False}}), "dominant-rows")


def test_one_huge_training_outcome_is_named_and_the_challengers_pooling_is_told(rng):
    X = normal_table(rng, 1000, "a").assign(shop=rng.choice([f"s{number}" for number in range(40)], 1000))
    y = 100 + 10 * X.a + rng.normal(size=1000)
    y[7] = 30_000
    report = reportgen.explain(
        lambda rows: 100 + 10 * rows.a, X[500:], y[500:], X_train=X[:500], y_train=y[:500], plugins=["performance"]
    )
    assert f"(row 7) holds {y[7] / y[:500].sum():.0%} of the outcomes' total" in message(report, "dominant-rows")
    assert "only 20 levels of shop" in section(report, "performance")["summary"]


@pytest.mark.parametrize(("row", "noun"), [(7, "training rows"), (1007, "rows")])
def test_one_wild_prediction_is_named_with_the_figures_without_it(rng, row, noun):
    X = pd.DataFrame({"a": rng.normal(size=2000)})
    y = rng.gamma(4, np.exp(2 + 0.5 * X.a) / 4)
    model = GammaRegressor(alpha=0).fit(X[:1000], y[:1000])

    def explain():
        return reportgen.explain(model, X[1000:], y[1000:], X_train=X[:1000], y_train=y[:1000], plugins=["performance"])

    assert "dominant-rows" not in codes(explain())
    X.loc[row, "a"] = 12
    rest = np.setdiff1d(np.arange(1000) + row - 7, row)
    predicted, said = model.predict(X)[rest], message(explain(), "dominant-rows")
    assert f"1 of the 1,000 {noun} (row 7)" in said and "far outside" in said
    assert f"RMSE is {np.square(y[rest] - predicted).mean() ** 0.5:.2f}," in said
    assert f"expected is {y[rest].sum() / predicted.sum():.2f}," in said


def test_a_huge_training_error_with_a_sane_prediction_is_told_under_the_table_alone(rng):
    X = normal_table(rng, 1000, "a")
    y = 100 + 10 * X.a + rng.normal(size=1000)
    y[7] += 200
    report = reportgen.explain(
        lambda rows: 100 + 10 * rows.a, X[500:], y[500:], X_train=X[:500], y_train=y[:500], plugins=["performance"]
    )
    assert "Just 1 of the 500 training rows holds" in visible_text(report.to_html())
    assert "dominant-rows" not in codes(report)


@pytest.mark.parametrize("side", ["model", "benchmark"])
def test_an_entity_that_reverses_the_comparison_with_the_benchmark_is_told(rng, side):
    shop, y = np.repeat([f"s{number}" for number in range(20)], 40), rng.normal(100, 20, 800)
    good, poor, is_odd = y + rng.normal(0, 2, 800), y + rng.normal(0, 3, 800), shop == "s13"

    def explain(stated, **options):
        own, old = (stated, poor) if side == "model" else (poor, stated)
        return review(own, y, columns={"shop": shop, "old": old}, entity="shop", benchmark="old", **options)

    assert "dominant-entity" not in codes(explain(good + 7 * is_odd))  # much of the error, but no reversal
    stated = good + 15 * is_odd
    squares, report = np.square(y - stated), explain(stated)
    said = message(report, "dominant-entity")
    assert f"1 of the 20 values of shop holds {squares[is_odd].sum() / squares.sum():.0%} of the {side}'s" in said
    assert f"the {side} does clearly better, with RMSE {squares[~is_odd].mean() ** 0.5:.2f} against" in said
    assert f"in {19 if side == 'model' else 1} of the 20" in said
    assert "reverses the comparison" in section(report, "performance")["summary"] and "s13" not in report.to_html()
    assert "(s13)" in message(explain(stated, groups=["shop"]), "dominant-entity")
    one_row = codes(explain(good + 100 * (np.arange(800) == 5)))
    assert ("dominant-rows" in one_row, "dominant-entity" in one_row) == (side == "model", side == "benchmark")


def test_a_reversed_score_is_worse_than_a_constant_and_a_high_one_is_too_high(rng, risk):
    bad = events(rng, risk)
    assert "clearly worse than a constant" in message(review(expit(-risk), bad), "no-better-than-baseline")
    said = message(review(high := expit(risk + 0.6), bad), "miscalibrated")
    assert "too high" in said and f"{high.mean() / bad.mean():.2f} times" in said


def test_page_one_tells_of_few_events_the_gains_interval_and_thresholds_met(rng, risk):
    bad, stated = events(rng, risk[:300]).to_numpy(), expit(risk[:300])
    report = review(stated, bad, config={"thresholds": {"auc": 0.55}})
    page = visible_text(report.to_html())
    assert f"With only {bad.sum()} rows of “1”" in page and "The owner's threshold for AUC is met." in page
    draws = rng.integers(300, size=(2000, 300))
    gains = 1 - np.square(bad - stated)[draws].mean(axis=1) / np.square(bad - bad.mean())[draws].mean(axis=1)
    printed = re.search(r"by Brier score \(([\d.]+)% to ([\d.]+)%\)", page).groups()
    assert np.array(printed, float) / 100 == pytest.approx(np.quantile(gains, [0.025, 0.975]), abs=0.02)


@pytest.mark.parametrize(("bound", "ends"), [(2.23, (2, 3)), (2.7, (2, 3)), (3 - 1e-9, (3, 3)), (-2.7, (-3, -2))])
def test_a_bound_is_rounded_outwards(bound, ends):
    digits = Digits(spread=100, one_sided=False)
    assert (digits.coarse_bound(bound, is_upper=False), digits.coarse_bound(bound, is_upper=True)) == ends


@pytest.mark.long
def test_outcomes_are_counted_against_the_bounds_as_printed(rng):
    X = normal_table(rng, 600, "a")
    y = pd.Series(np.where(X.a > 0, rng.integers(100, 400, 600), rng.choice([1, 2, 3], 600, p=[0.1, 0.5, 0.4])))
    model = GradientBoostingRegressor(n_estimators=1, max_depth=1, learning_rate=1)
    page = visible_text(fit_and_explain(model, X, y, "extrapolation").to_html())
    count, floor, ceiling = map(int, re.search(r"Yet (\d+) of .*? below (\d+) or above (\d+)", page).groups())
    assert count == ((y[300:] < floor) | (y[300:] > ceiling)).sum()
    assert floor <= model.predict(X).min() and model.predict(X).max() <= ceiling
