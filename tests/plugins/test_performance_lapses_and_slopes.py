"""A gain on the benchmark that ends, a shortfall that logs do not explain, and the calibration slope."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tests.plugins.test_performance import classifier
from tests.plugins.test_performance_in_use import judged, levels
from tests.support import events, normal_table

pytestmark = pytest.mark.filterwarnings("error")


def block(found, name):
    return next(one for one in found.blocks if one.name == name)


def message(found, code):
    (finding,) = (one for one in found.findings if one.code == code)
    return finding.message


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def forecasts(rng, later_noise):
    """Ten months, in which the model's error is 1. The benchmark's is 3 in the first four."""
    month = np.repeat(np.arange(1, 11), 200)
    y = pd.Series(rng.normal(0, 10, len(month)))
    noise = np.where(month <= 4, 3, later_noise)
    X = pd.DataFrame({"own": y + rng.normal(size=len(y)), "rival": y + rng.normal(0, noise)})
    return X.assign(date=pd.to_datetime([f"2024-{one:02}-01" for one in month])), y


def against_rival(X, y):
    return judged(None, X, y, predictions="own", benchmark="rival", time="date")


@pytest.mark.parametrize(("later_noise", "level"), [(3, None), (1.3, None), (1, "note"), (0.7, "warning")])
def test_a_gain_that_ends_is_told_with_the_figures_of_both_parts(rng, later_noise, level):
    X, y = forecasts(rng, later_noise)
    found = against_rival(X, y)
    assert levels(found) == ({"gain-ended": level} if level else {})
    if level:
        own, rival = (rmse((X[side] - y)[800:]) for side in ("own", "rival"))
        for text in (found.summary, message(found, "gain-ended")):
            assert "From “01 May 2024” on" in text and ("model does clearly worse" in text) == (level == "warning")
        shown = found.summary.split("benchmark: its RMSE is ")[1].split(". Before")[0].split(" against ")
        assert [*map(float, shown)] == pytest.approx([own, rival], abs=0.006)


def test_a_gain_that_fades_ends_where_none_is_left(rng):
    X, y = forecasts(rng, 1)
    X["rival"] = y + rng.normal(0, np.repeat([9, 9, 2, 2, 2, 2, 1, 1, 1, 1], 200))
    assert "From “01 Jul 2024” on" in message(against_rival(X, y), "gain-ended")


def test_one_bad_last_period_is_not_the_end_of_a_gain(rng):
    X, y = forecasts(rng, 3)
    X.loc[1800:, "rival"] = y[1800:]
    assert not levels(against_rival(X, y))


def test_a_classifiers_gain_ends_by_auc(rng):
    X = normal_table(rng, 6000, "ab").assign(year=np.repeat(np.arange(2018, 2024), 1000))
    y, own = events(rng, 2 * X.a), X.a + 0.5 * X.b
    X = X.assign(own=expit(1.5 * own), rival=100 * np.where(X.year < 2021, X.b, X.a - 0.5 * X.b))
    found = judged(None, X, y, predictions="own", benchmark="rival", time="year")
    assert "From “2021” on" in message(found, "gain-ended")
    assert block(found, "periods").data["benchmark"][5] == pytest.approx(roc_auc_score(y[5000:], X.rival[5000:]))


def test_the_chart_by_period_draws_the_benchmark_and_the_model_on_the_same_rows(rng):
    X, y = forecasts(rng, 3)
    X.loc[:299, "rival"] = np.nan
    chart = block(against_rival(X, y), "by_period")
    ax = Figure().subplots()
    chart.draw(ax, chart.data)
    drawn = {line.get_label(): np.asarray(line.get_ydata()) for line in ax.lines}
    expected = [np.nan, rmse((X.rival - y)[300:400]), rmse((X.rival - y)[400:600])]
    assert drawn["Benchmark"][:3] == pytest.approx(expected, nan_ok=True)
    expected = [np.nan, rmse((X.own - y)[300:400]), np.nan]
    assert drawn["Model, on the benchmark's rows"][:3] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("spread", "growth", "level", "words"),
    [
        (0.6, 1, "note", "gives a typical outcome"),
        (0.1, 1.18, "warning", "accounts for almost none of that gap"),
        (0.6, 1.2, "warning", "accounts for about 50% of that gap"),
        (0.1, 0.85, "warning", "too high"),
    ],
)
def test_logs_are_blamed_only_for_their_part_of_a_shortfall(rng, spread, growth, level, words):
    X = normal_table(rng, 8000, "a")
    y = growth * np.exp(3 + 0.5 * X.a + spread * rng.normal(size=8000))
    found = judged(lambda X: 3 + 0.5 * X.a, X, y, target_transform="log")
    assert levels(found) == {"biased": level} and words in message(found, "biased")


def test_logs_are_blamed_where_only_large_amounts_are_noisy(rng):
    X = normal_table(rng, 8000, "a")
    y = np.exp(3 + X.a + 0.8 * (X.a > 1) * rng.normal(size=8000))
    assert levels(judged(lambda X: 3 + X.a, X, y, target_transform="log"))["biased"] == "note"


@pytest.mark.parametrize(("slope", "words"), [(0.7, "overconfident"), (1, None), (1.4, "underconfident")])
def test_the_calibration_slope_is_that_of_a_logistic_regression(rng, slope, words):
    sm = pytest.importorskip("statsmodels.api")
    X = normal_table(rng, 1200, "a")
    y = events(rng, slope * X.a)
    found = judged(classifier(lambda X: X.a), X, y)
    fit = sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    value, low, high = block(found, "calibration_slope").data.iloc[0]
    assert value == pytest.approx(fit.params["a"], abs=1e-5)
    assert [low, high] == pytest.approx([*fit.conf_int().loc["a"]], abs=0.01)
    note = block(found, "calibration").note
    assert f"calibration slope is {value:.2f}" in note and ("confident" in note) == bool(words)
    assert list(levels(found)) == ["miscalibrated"] * bool(words)
    assert not words or (words in note and "sampling alone" not in note)


def test_an_overconfident_forest_gets_a_note_though_no_band_is_clearly_off(rng):
    log_odds = rng.normal(-1.2, 1.5, 500)
    X, y = pd.DataFrame({"votes": expit(log_odds).round(2)}), events(rng, 0.55 * log_odds - 0.4)
    X.loc[X.votes < 0.02, "votes"] = 0
    found = judged(None, X, y, predictions="votes")
    assert levels(found) == {"miscalibrated": "note"}
    assert "too extreme (overconfident): their calibration slope is 0." in message(found, "miscalibrated")
    assert "moved in by 0.005" in found.methods


def test_the_slope_of_a_rare_event_is_not_flattened_and_counts_weights(rng):
    X = pd.DataFrame({"p": expit(rng.normal(-6, 1, 30_000)), "w": rng.integers(1, 3, 30_000)})
    y, copies = events(rng, logit(X.p)), X.index.repeat(X.w)
    weighted = judged(None, X, y, predictions="p", weights="w")
    repeated = judged(None, X.loc[copies].reset_index(), y[copies].to_numpy(), predictions="p")
    first, second = (block(found, "calibration_slope").data.iloc[0] for found in (weighted, repeated))
    assert first["value"] == pytest.approx(second["value"]) and first["low"] < 1 < first["high"]


def test_there_is_no_slope_where_the_classes_part_perfectly(rng):
    X = normal_table(rng, 200, "a")
    assert "slope" not in block(judged(classifier(lambda X: X.a), X, (X.a > 0) * 1), "calibration").note
