"""The performance section for rare classes, counts, quantiles, forecasts, entities and rows that the model has seen."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn import metrics as oracle
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen import Context
from reportgen_plugins.performance import Performance
from reportgen_plugins.performance.compute import calibration, evaluation
from tests.plugins.test_performance import classifier, codes, table
from tests.support import (
    LIGHTGBM,
    events,
    forest_classifier,
    forest_regressor,
    halves,
    metric,
    normal_table,
    provenance,
    warning_codes,
)

pytestmark = pytest.mark.filterwarnings("error")


def judged(model, X, y, X_train=None, y_train=None, thresholds=None, **use):
    config = {"use": use, "thresholds": thresholds or {}}
    return Performance().section(Context(model, X, y, X_train=X_train, y_train=y_train, config=config))


def fit_and_judge(model, X, y, columns=None, **use):
    X_train, X, y_train, y = halves(X, y)
    return judged(model.fit(X_train[columns or X.columns], y_train), X, y, X_train, y_train, **use)


def levels(found):
    return {finding.code: finding.level for finding in found.findings}


def page_one(found):
    return " ".join(f"{figure.value} {figure.label} {figure.detail}" for figure in found.front)


def rare_class(rng, rows=10_000):
    X = normal_table(rng, rows, "ab")
    return X, events(rng, X.a - 3.37)


def counts(rng, rows=3000):
    X = normal_table(rng, rows, "ab")
    return X, pd.Series(rng.poisson(mean_count(X)), name="y")


def mean_count(X):
    return np.exp(1 + 0.6 * X.a + 0.4 * X.b)


def panel(rng, entities, rows_each):
    """Each entity has a trait that names it, and a level of its own that no column gives."""
    who = np.tile(np.arange(entities), rows_each)
    X = normal_table(rng, len(who), "ab").assign(trait=rng.normal(size=entities)[who], who=who)
    return X, rng.normal(size=entities)[who]


@pytest.mark.parametrize(("adverse", "output"), [(1, None), (0, None), (1, 0)])
def test_each_row_of_the_cut_off_table_is_scikit_learns(rng, adverse, output):
    X, y = rare_class(rng, 3000)
    X["w"] = rng.uniform(0.5, 2, len(X))
    model, threshold = classifier(lambda X: X.a - 3.37), 0.08 if adverse else 0.93
    config = {"use": {"threshold": threshold, "adverse": adverse, "weights": "w"}}
    cutoffs = table(Performance().section(Context(model, X, y, output=output, config=config)), "cutoffs")
    assert cutoffs.index[cutoffs["in_use"]].tolist() == [threshold]
    assert len(cutoffs) >= 5
    for cut_off, row in cutoffs.iterrows():
        selected = model(X)[:, adverse] >= cut_off
        expected = oracle.precision_recall_fscore_support(y == adverse, selected, average="binary", sample_weight=X.w)
        assert (row["precision"], row["recall"]) == pytest.approx(expected[:2])
        assert row["selected"] == pytest.approx(np.average(selected, weights=X.w))


def test_a_regressions_cut_off_selects_below_it_when_low_is_adverse(rng):
    X, y = counts(rng)
    row = table(judged(mean_count, X, y, threshold=2, adverse="low"), "cutoffs").loc[2]
    selected = mean_count(X) < 2
    expected = [selected.mean(), selected[y < 2].mean(), (y[selected] < 2).mean(), y[selected].mean()]
    assert row[["selected", "recall", "precision", "mean_outcome"]].tolist() == pytest.approx(expected)


def test_a_rare_class_cut_at_a_half_asks_for_the_cut_off(rng):
    X, y = rare_class(rng)
    model = classifier(lambda X: X.a - 3.37)
    found = judged(model, X, y)
    assert codes(found) == []
    assert "Give the cut-off in use" in found.gaps[-1]
    assert "found" not in page_one(found)
    assert f"{model(X)[:, 1].mean():.1%} Predicted rate of “1”; actual {y.mean():.1%}" in page_one(found)
    assert table(found, "bands")["lift"].iloc[0] == pytest.approx(y[X.a.nlargest(1000).index].mean() / y.mean())
    in_use = judged(model, X, y, threshold=0.08)
    assert "found" in page_one(in_use)
    assert not any("cut-off" in gap for gap in in_use.gaps)


@pytest.mark.parametrize("side", [1, -1], ids=["rare", "common"])
def test_a_stated_2_percent_against_an_actual_5_is_miscalibrated(rng, side):
    X, y = rare_class(rng)
    (finding,) = judged(classifier(lambda X: side * (X.a - 4.37)), X, y if side > 0 else 1 - y).findings
    assert (finding.code, finding.value) == ("miscalibrated", pytest.approx(y.mean() / expit(X.a - 4.37).mean()))


def test_a_sound_claims_model_is_judged_by_deviance_against_a_glm(rng):
    X = normal_table(rng, 12_000, "ab").assign(years=rng.uniform(0.02, 1, 12_000))
    X_train, X, y_train, y = halves(X, pd.Series(rng.poisson(X.years * np.exp(-2 + 0.4 * X.a))))
    model = PoissonRegressor(alpha=0).fit(X_train[["a", "b"]], y_train / X_train.years, X_train.years)
    found = judged(model, X, y, X_train, y_train, {"actual_over_expected": 1.2}, exposure="years")
    expected = model.predict(X[["a", "b"]]) * X.years
    deviance = table(found, "metrics").loc["deviance"]
    assert codes(found) == []
    assert deviance["value"] == pytest.approx(oracle.mean_poisson_deviance(y, expected))
    assert deviance["challenger"] == pytest.approx(deviance["value"], rel=5e-3)
    flat = X.years * y_train.sum() / X_train.years.sum()
    assert deviance["constant"] == pytest.approx(oracle.mean_poisson_deviance(y, flat))
    top = (expected / X.years).nlargest(600).index
    assert table(found, "bands")["actual_over_expected"].iloc[0] == pytest.approx(y[top].sum() / expected[top].sum())
    curve = table(found, "lorenz")["outcome_share"]
    gini = table(found, "metrics").loc["gini", "value"]
    assert 1 - 2 * oracle.auc(curve.index, curve) == pytest.approx(gini, abs=0.01)


@pytest.mark.parametrize(("factor", "result"), [(0.8, "fail"), (1, "pass"), (1.25, "fail")])
def test_a_threshold_on_actual_over_expected_holds_on_both_sides(rng, factor, result):
    found = judged(lambda X: factor * mean_count(X), *counts(rng), thresholds={"actual_over_expected": 1.1})
    assert table(found, "thresholds")["result"].tolist() == [result]


@pytest.mark.parametrize("outcome", ["amounts", "counts", "mostly zero"])
def test_a_sound_quantile_model_gets_no_finding(rng, outcome):
    X, y = counts(rng, 6000)
    y = {"amounts": y + rng.normal(size=6000), "counts": y, "mostly zero": rng.poisson(mean_count(X) / 12)}[outcome]
    model = lightgbm.LGBMRegressor(objective="quantile", alpha=0.9, **LIGHTGBM)
    found = fit_and_judge(model, X, pd.Series(y))
    assert codes(found) == []
    assert table(found, "metrics").loc["pinball", "value"] == pytest.approx(
        oracle.mean_pinball_loss(y[3000:], model.predict(X[3000:]), alpha=0.9)
    )


@pytest.mark.parametrize(("shift", "side"), [(0.7, "too low"), (-1, "too high")])
def test_a_quantile_that_misses_its_level_is_miscalibrated(rng, shift, side):
    X = normal_table(rng, 4000, "ab")
    y = 2 * X.a + rng.normal(size=4000) + shift * (X.index >= 2000)
    found = fit_and_judge(lightgbm.LGBMRegressor(objective="quantile", alpha=0.9, **LIGHTGBM), X, y)
    assert codes(found) == ["miscalibrated"]
    assert side in found.findings[0].message


def test_a_regression_that_is_a_quarter_too_low_is_called_biased(rng):
    X, y = counts(rng)
    found = judged(lambda X: 0.75 * mean_count(X), X, y)
    (finding,) = found.findings
    assert (finding.code, finding.level) == ("biased", "warning")
    assert finding.value == pytest.approx(1 - 0.75 * mean_count(X).sum() / y.sum())
    assert "offset or exposure" in finding.message
    assert table(found, "metrics").loc["wape", "value"] == pytest.approx(abs(y - 0.75 * mean_count(X)).sum() / y.sum())


def test_a_slight_shift_of_a_target_centred_on_zero_is_no_bias(rng):
    X = normal_table(rng, 20_000, "ab")
    assert codes(judged(lambda X: 3 * X.a + 0.05, X, 3 * X.a + rng.normal(size=20_000))) == []


def test_logs_make_bias_a_note_and_are_suspected_when_not_declared(rng):
    X = normal_table(rng, 4000, "ab")
    y = np.exp(3 + 0.5 * X.a + 0.7 * rng.normal(size=4000))
    model = LinearRegression().fit(X[:2000], np.log(y[:2000]))
    assert levels(judged(model, X[2000:], y[2000:], target_transform="log")) == {"biased": "note"}
    assert "give target_transform" in judged(model, X[2000:], y[2000:]).findings[0].message
    assert "natural units" in judged(model, X[2000:], np.log(y[2000:]), target_transform="log").findings[0].message
    assert codes(fit_and_judge(lightgbm.LGBMRegressor(objective="l1", **LIGHTGBM), X, y)) == []


def test_shuffled_or_swapped_outcomes_are_suspected(rng):
    X, y = counts(rng)
    (finding,) = judged(mean_count, X, rng.permutation(y)).findings
    assert "y is in the rows' order" in finding.message
    (finding,) = judged(classifier(lambda X: -2 * X.a), X, events(rng, 2 * X.a)).findings
    assert "classes are coded" in finding.message


def test_an_r2_below_zero_gets_a_warning(rng):
    X = pd.DataFrame({"rooms": rng.integers(1, 6, 6000), "east": rng.random(6000), "north": rng.random(6000)})
    y = 1000 * X.rooms + 1000 * X.east + 300 * rng.normal(size=6000)
    y.iloc[:3] = 150_000  # typing errors, in the training rows only
    found = fit_and_judge(forest_regressor(n_estimators=20, min_samples_leaf=1), X, y)
    assert table(found, "metrics").loc["r2", "value"] < 0
    assert "warning" in levels(found).values()


def test_a_forecast_is_set_against_its_benchmark_on_the_rows_that_have_one(rng):
    X, y = counts(rng)
    X["last_year"] = (y + rng.normal(size=len(X))).where(X.index >= 1000)
    found = judged(mean_count, X, y, benchmark="last_year")
    own, rival = (oracle.root_mean_squared_error(y[1000:], p[1000:]) for p in (mean_count(X), X.last_year))
    assert levels(found) == {"worse-than-benchmark": "warning"}
    assert found.findings[0].value == pytest.approx(1 - rival / own)
    assert table(found, "metrics").loc["rmse", "benchmark"] == pytest.approx(rival)
    assert "More error than the benchmark" in page_one(found)
    assert "constant" not in page_one(found)
    weak = X.assign(last_year=rng.poisson(mean_count(X)))
    assert "benchmark does clearly worse" in judged(mean_count, weak, y, benchmark="last_year").summary


@pytest.mark.parametrize("score", [expit, lambda margin: 600 - 40 * margin], ids=["probability", "points"])
def test_a_classifiers_benchmark_is_compared_by_auc(rng, score):
    X = normal_table(rng, 3000, "ab")
    y = events(rng, X.a + X.b)
    found = judged(classifier(lambda X: 0.8 * X.a), X.assign(old=score(X.a + X.b)), y, benchmark="old")
    assert levels(found) == {"worse-than-benchmark": "warning"}
    assert table(found, "metrics").loc["auc", "benchmark"] == pytest.approx(oracle.roc_auc_score(y, X.a + X.b))


def test_losing_to_the_linear_rival_is_a_note(rng):
    X = normal_table(rng, 2000, "ab")
    assert levels(judged(lambda X: X.a, X, X.a + X.b + rng.normal(size=2000))) == {"worse-than-benchmark": "note"}


def test_a_sound_model_is_seldom_warned_about_for_its_entities_own_levels(rng):
    warned = {"who": 0, None: 0}
    for _ in range(20):
        X, level = panel(rng, 30, 60)
        for entity in warned:
            warned[entity] += "biased" in codes(
                judged(lambda X: 6 + 2 * X.a, X, 6 + 2 * X.a + 2 * level, entity=entity)
            )
    assert warned["who"] <= 1
    assert warned[None] >= 4


@pytest.mark.parametrize(("own_level", "expected"), [(2, "warning"), (0, "note")])
def test_seen_and_new_entities_are_scored_apart(rng, own_level, expected):
    X, level = panel(rng, 100, 30)
    y = X.a + own_level * level + rng.normal(size=len(X))
    train, held_out = (X.index < 2000) & (X.who < 60), X.index >= 2000
    model = forest_regressor().fit(X.loc[train, ["a", "trait"]], y[train])
    found = judged(model, X[held_out], y[held_out], X[train], y[train], entity="who")
    new = held_out & (X.who >= 60)
    assert levels(found)["entity-overlap"] == expected
    assert table(found, "entities").loc["new", "value"] == pytest.approx(
        oracle.root_mean_squared_error(y[new], model.predict(X.loc[new, ["a", "trait"]]))
    )
    assert "entity-overlap" not in codes(judged(model, X[new], y[new], X[train], y[train], entity="who"))


def test_rows_that_repeat_training_rows_stay_out_of_the_headline_metrics(rng):
    X = normal_table(rng, 1200, "abc")
    y = X.a + rng.normal(size=1200)
    X_train, X_new, y_train, y_new = halves(X, y)
    model = forest_regressor(n_estimators=30, min_samples_leaf=1).fit(X_train, y_train)
    settings = {"X_train": X_train, "y_train": y_train, "config": {"thresholds": {"r2": 0.55}}}
    report = reportgen.explain(model, X[200:], y[200:], plugins=["performance"], strict=True, **settings)
    assert metric(report, "r2") == pytest.approx(model.score(X_new, y_new))
    assert provenance(report)["metrics"]["r2"] == pytest.approx(model.score(X[200:], y[200:]))
    assert "threshold-missed" in warning_codes(report)


@pytest.mark.parametrize("with_training_rows", [True, False], ids=["with X_train", "without X_train"])
def test_a_forest_reviewed_on_its_training_rows_is_called_not_held_out(rng, with_training_rows):
    X = normal_table(rng, 600)
    y = events(rng, X.a - 1)
    model = forest_classifier(n_estimators=100, min_samples_leaf=1).fit(X, y)
    training = {"X_train": X, "y_train": y} if with_training_rows else {}
    report = reportgen.explain(model, X, y, plugins=["performance", "leakage"], **training)
    assert set(warning_codes(report)) == {"not-held-out"}


@pytest.mark.parametrize(
    ("model", "reviewed"),
    [
        (forest_regressor(), 600),
        (forest_classifier(), 600),
        (make_pipeline(StandardScaler(), ExtraTreesClassifier(10, random_state=0)), 600),
        (forest_regressor(min_samples_leaf=1), 200),
        (forest_classifier(n_estimators=100, min_samples_leaf=1), 200),
    ],
)
def test_a_forest_knows_its_training_rows_in_any_order_and_no_others(rng, model, reviewed):
    X = normal_table(rng, 1200)
    y = X.a + rng.normal(size=1200) if "Regressor" in repr(model) else events(rng, X.a)
    model.fit(X[:600], y[:600])
    own = rng.permutation(600)[:reviewed]
    assert codes(judged(model, X.iloc[own], y.iloc[own])) == ["not-held-out"]
    assert "not-held-out" not in codes(judged(model, X.iloc[own + 600], y.iloc[own + 600]))


def test_neither_recurring_inputs_nor_an_easy_task_pass_for_training_rows(rng):
    X = normal_table(rng, 600, "abcdefghijkl")
    model = forest_regressor(min_samples_leaf=1).fit(X, X.a + rng.normal(size=600))
    assert "not-held-out" not in codes(judged(model, X, X.a + rng.normal(size=600)))
    X["a"] = np.sign(X.a)
    model = forest_classifier(n_estimators=50, min_samples_leaf=1).fit(X[:300], X.a[:300] > 0)
    assert "not-held-out" not in codes(judged(model, X[300:], X.a[300:] > 0))


@pytest.mark.parametrize("with_model", [True, False])
def test_given_predictions_are_what_is_measured_and_are_not_called_held_out(rng, with_model):
    X = normal_table(rng, 600)
    y = 2 * X.a + rng.normal(size=600)
    model = forest_regressor(min_samples_leaf=1)
    given = cross_val_predict(model, X, y)
    model = model.fit(X, y) if with_model else None
    found = judged(model, X.assign(given=given), y, predictions="given")
    assert table(found, "metrics").loc["r2", "value"] == pytest.approx(oracle.r2_score(y, given))
    assert "not-held-out" not in codes(found)
    assert "held-out" not in f"{found.summary} {found.methods} {page_one(found)}".lower()
    useless = judged(model, X.assign(given=X.b / 9), y, predictions="given")
    assert ("inputs" in useless.findings[0].message) == with_model


def test_a_capped_target_is_pointed_out_and_a_rating_is_not(rng):
    X = normal_table(rng, 2000, "ab")
    y = np.exp(12.2 + 0.5 * X.a + 0.25 * rng.normal(size=2000)).round(-2)
    capped = fit_and_judge(forest_regressor(), X, y.clip(upper=500_001))
    (finding,) = (finding for finding in capped.findings if finding.code == "capped-target")
    assert (finding.level, finding.value) == ("note", pytest.approx((y[1000:] > 500_001).mean()))
    for uncapped in (y, (4.5 + X.a).round().clip(1, 5)):
        assert "capped-target" not in codes(fit_and_judge(forest_regressor(), X, uncapped))


def test_the_means_in_a_finding_of_bias_agree_with_its_size(rng):
    X, claims = counts(rng)
    y = claims * 1000.0 * (rng.random(len(X)) < 0.05)
    found = judged(lambda X: 25 * mean_count(X), X, y)
    message = next(finding.message for finding in found.findings if finding.code == "biased")
    assert f"and the outcomes {y.mean():.0f}." in message


@pytest.mark.parametrize("seed", range(5))
def test_a_good_forecast_beats_the_constant_though_a_few_outlets_dwarf_the_rest(seed):
    rng = np.random.default_rng(seed)
    outlet = np.repeat(np.arange(40), 30)
    size = np.append(rng.uniform(50, 300, 38), [6000, 8000])[outlet]
    X = pd.DataFrame({"size": size, "outlet": outlet})
    found = judged(lambda X: X["size"], X, size * rng.lognormal(0, 0.1, len(X)), entity="outlet")
    assert "no-better-than-baseline" not in levels(found)


@pytest.mark.parametrize("classes", [False, True])
def test_a_sliver_of_what_the_columns_plainly_tell_is_no_gain_but_all_of_a_faint_signal_is(rng, classes):
    def outcomes(signal):
        return events(rng, signal) if classes else signal + rng.normal(size=len(signal))

    def model(rows):
        signal = 0.04 * rows.a + 0.05 * rows.b
        return np.column_stack([expit(-signal), expit(signal)]) if classes else signal

    X_train, X = normal_table(rng, 500, "ab"), normal_table(rng, 6000, "ab")
    [finding] = judged(model, X, outcomes(2 * X.a), X_train, outcomes(0 * X_train.a)).findings
    assert finding.code == "no-better-than-baseline" and "training outcomes were in" in finding.message
    assert "no-better-than-baseline" not in codes(judged(model, X, outcomes(0.1 * X.a + 0.125 * X.b)))


def test_two_wild_predictions_are_a_negative_r2_and_not_a_useless_model(rng):
    X = normal_table(rng, 600, "ab")
    y = X.a + rng.normal(0, 0.7, 600)
    X.loc[:1, "a"] = 80
    assert warnings_among(judged(lambda rows: rows.a, X, y)) == ["negative-r2"]


def warnings_among(found):
    return [code for code, level in levels(found).items() if level != "note"]


def test_an_overall_rate_that_is_clearly_seven_points_off_is_miscalibrated(rng):
    X = normal_table(rng, 700, "a").assign(p=lambda rows: expit(rows.a / 2))
    y = np.diff(np.floor(np.cumsum(X.p - 0.07)), prepend=0).astype(int)
    assert "miscalibrated" in codes(judged(None, X, y, predictions="p"))


def test_a_weighted_forest_of_four_classes_knows_some_of_its_training_rows(rng):
    X = normal_table(rng, 1800)
    y = np.digitize(X.a + rng.normal(size=1800), [-1, 0, 1])
    model = forest_classifier(n_estimators=15, min_samples_leaf=1).fit(X[:1200], y[:1200], 1 + y[:1200] % 2)
    assert (model.predict(X[:600]) != y[:600]).any()
    assert "not-held-out" in codes(judged(model, X[:600], y[:600]))
    assert "not-held-out" not in codes(judged(model, X[1200:], y[1200:]))


def test_a_forest_of_many_weak_columns_wins_close_votes_on_new_rows_too(rng):
    y = rng.integers(2, size=500)
    X = pd.DataFrame(rng.normal(size=(500, 50)) + y[:, None]).add_prefix("x")
    model = forest_classifier(n_estimators=60, min_samples_leaf=1).fit(X[:300], y[:300])
    assert "not-held-out" not in codes(judged(model, X[300:], y[300:]))


@pytest.mark.parametrize("longest", [1, 1.5, 12])
def test_totals_given_for_rates_are_named_even_where_they_add_up(rng, longest):
    X = normal_table(rng, 4000, "a").assign(years=rng.uniform(0.02, longest, 4000))
    rate = np.exp(0.6 * X.a - 0.5)
    y, use = rng.poisson(rate * X.years), {"exposure": "years", "predictions": "given"}
    found = judged(None, X.assign(given=rate * X.years), y, **use)
    assert any("look like totals" in one.message and one.level != "note" for one in found.findings)
    assert not judged(None, X.assign(given=rate), y, **use).findings
    found = judged(None, X.assign(given=rate), rng.poisson(rate * X.years**0.3), **use)
    assert not any("look like totals" in one.message for one in found.findings)


def test_skill_at_a_rare_class_that_is_lost_on_new_entities_is_a_warning(rng):
    X = pd.DataFrame({"shop": rng.integers(200, size=12_000)})
    risk = np.where(X.shop % 2, 0.16, 0.01)
    X["p"] = np.where(X.shop < 100, risk, 0.085)
    y = (rng.random(len(X)) < risk) * 1
    seen = X.shop < 100
    found = judged(None, X, y, X[seen].assign(p=X.p + 1e-3)[:500], y[seen][:500], predictions="p", entity="shop")
    assert levels(found)["entity-overlap"] == "warning"


def test_wape_by_period_is_drawn_in_percent(rng):
    X = normal_table(rng, 400, "a").assign(day=pd.date_range("2020-01-01", periods=400))
    ctx = Context(lambda rows: 10 + rows.a, X, 10 + X.a + rng.normal(size=400), time="day")
    [chart] = [block for block in Performance(metric="wape").section(ctx).blocks if block.name == "by_period"]
    ax = Figure().subplots()
    chart.draw(ax, chart.data)
    assert ax.yaxis.get_major_formatter()(0.08).endswith("%")


def test_the_page_lays_a_classifiers_bands_and_cut_offs_across(rng):
    X = normal_table(rng, 1000, "ab")
    found = fit_and_judge(LogisticRegression(), X, events(rng, X.a), threshold=0.3)
    shown = {block.name: block.data for block in found.blocks}
    for record, page, measure in [("bands", "band_results", "lift"), ("cutoffs", "cutoff_results", "recall")]:
        assert shown[page].set_index("measure").loc[measure].tolist() == shown[record][measure].tolist()


def test_a_constants_accuracy_is_the_commoner_classes_whatever_the_cut_off(rng):
    X = normal_table(rng, 400, "a")
    y = events(rng, X.a - 0.4)
    found = judged(None, X.assign(p=expit(X.a - 0.4)), y, predictions="p", threshold=0.2)
    assert f"a constant gets {1 - np.mean(y):.1%}" in page_one(found)


@pytest.mark.parametrize("shock", [0.0, 0.15])
def test_a_weekly_panel_keeps_its_weeks_and_their_shocks(rng, shock):
    week, item = np.divmod(np.arange(15 * 60), 60)
    X = pd.DataFrame({"week": pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * week, "D"), "item": item})
    X["p"], X["naive"] = 20 + rng.normal(0, 1, (2, len(X)))
    y = pd.Series(20 * (1 + shock * rng.normal(size=15)[week]) + rng.normal(0, 2, len(X)))
    found = judged(None, X, y, predictions="p", benchmark="naive", time="week", entity="item")
    tables = {block.name: block.data for block in found.blocks}
    assert len(tables["periods"]) == 15
    level = tables["metrics"].set_index("metric").loc["actual_over_expected"]
    ratios = (y.groupby(week if shock else item).sum() / X.p.groupby(week if shock else item).sum()).to_numpy()
    assert level.high - level.low == pytest.approx(2 * 2.1 * ratios.std(ddof=1) / len(ratios) ** 0.5, rel=0.2)
    ends = re.search(r"benchmark, by RMSE \((\S+)% to (\S+)%\)", page_one(found)).groups()
    low, high = (float(end.replace("−", "-").lstrip("<")) for end in ends)
    own, rival = ((y - X[name]).pow(2).to_numpy() for name in ("p", "naive"))
    draws = rng.integers(len(X), size=(400, len(X)))
    assert high - low == pytest.approx(392 * np.sqrt(own[draws].mean(1) / rival[draws].mean(1)).std(), rel=0.3)


def test_the_gap_that_chance_gives_is_that_of_the_quoted_mean(rng):
    X = pd.DataFrame({"p": rng.uniform(0.2, 0.8, 2000)})
    ctx = Context(None, X, (rng.random(2000) < X.p) * 1, config={"use": {"predictions": "p"}})
    found = calibration.measure(ctx, evaluation.evaluate(ctx, None, with_challenger=False).model)
    rows, stated = found.bands["rows"].to_numpy(), found.bands["predicted"].to_numpy()
    gaps = np.abs(rng.binomial(rows, stated, (5000, len(rows))) - rows * stated).sum(axis=1) / rows.sum()
    assert np.mean(gaps > found.chance_error) == pytest.approx(0.05, abs=0.02)
