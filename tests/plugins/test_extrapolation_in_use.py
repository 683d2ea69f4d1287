"""A slight trend, a flat end within the training range, and out-of-fold rows."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import reportgen
from tests.support import codes, forest_regressor, normal_table, section, visible_text


def test_a_clear_trend_that_is_too_small_to_warn_is_told(rng):
    X = normal_table(rng, 20_000, "ab").assign(day=np.arange(20_000))
    y = (rng.random(20_000) < np.linspace(0.07, 0.12, 20_000)).astype(int)
    model = LogisticRegression().fit(X[:15_000][["a", "b"]], y[:15_000])
    train = {"X_train": X[:15_000], "y_train": y[:15_000]}
    report = reportgen.explain(model, X[15_000:], y[15_000:], **train, time="day", plugins=["extrapolation"])
    summary = section(report, "extrapolation")["summary"]
    assert "no clear trend" not in summary and not codes(report)
    assert float(re.search(r"trends up with day \(by about ([\d.]+)", summary)[1]) == pytest.approx(5, abs=1.5)
    assert f"outcomes average {y[15_000:].mean():.1%}" in summary


@pytest.mark.parametrize("with_training", [True, False])
@pytest.mark.parametrize("keeps_rising", [True, False])
def test_error_past_the_last_split_is_laid_to_it_only_if_the_outcome_moves_on(rng, keeps_rising, with_training):
    X = pd.DataFrame({"size": np.tile(rng.lognormal(5, 1, 1000), 2)})
    model = RandomForestRegressor(5, min_samples_leaf=30, bootstrap=False).fit(X[:1000], X["size"][:1000])
    y = X["size"] + rng.normal(0, 5, 2000)
    beyond = X["size"] > model.estimators_[0].tree_.threshold.max()
    if not keeps_rising:
        y = y.mask(beyond, model.predict(X) + rng.normal(0, 500, 2000))
    train = {"X_train": X[:1000], "y_train": y[:1000]} if with_training else {}
    report = reportgen.explain(model, X[1000:], y[1000:], **train, plugins=["extrapolation"], strict=True)
    assert list(codes(report)) == ["flat-end"] * keeps_rising
    if keeps_rising:
        squares = np.square(y - model.predict(X))[1000:]
        assert report.findings[0]["value"] == pytest.approx(squares[beyond[1000:]].sum() / squares.sum())
        assert f"the {beyond[1000:].sum()} rows there" in section(report, "extrapolation")["summary"]


@pytest.mark.parametrize("model", [LinearRegression(), forest_regressor()])
def test_out_of_fold_rows_are_not_said_to_lack_training_rows(rng, model):
    X = normal_table(rng, 200, "ab")
    y = X.a + rng.normal(size=200)
    report = reportgen.explain(model.fit(X, y), X.assign(folds=X.a), y, predictions="folds", plugins=["extrapolation"])
    text = visible_text(report.to_html())
    assert "no new ones to compare" in text and "without the training rows" not in text


def panel(rng, growth):
    """Sixty shops over 120 weeks. Only the largest three grow, and one is far larger than the rest."""
    shop, week = np.tile(np.arange(60), 120), np.repeat(np.arange(120), 60)
    size = np.append(np.linspace(100, 2000, 59), 10_000)[shop] * (1 + growth * (shop >= 57) * week / 120)
    X = pd.DataFrame({"shop": shop, "week": week, "lag": size * rng.normal(1, 0.002, len(shop))})
    return X, pd.Series(size * rng.normal(1, 0.002, len(shop)))


def review_of_panel(X, y, **use):
    old = X.week < 90
    model = RandomForestRegressor(5, min_samples_leaf=3, random_state=0).fit(X[old][["lag"]], y[old])
    train = {"X_train": X[old], "y_train": y[old]}
    report = reportgen.explain(model, X[~old], y[~old], **train, **use, plugins=["extrapolation"], strict=True)
    squares = np.square(y - model.predict(X[["lag"]]))[~old]
    beyond = ~X.lag[~old].between(X.lag[old].min(), X.lag[old].max())
    return report, beyond.sum(), squares[beyond].sum() / squares.sum()


def test_a_few_rows_beyond_the_range_that_hold_most_of_the_error_are_the_answer(rng):
    X, y = panel(rng, 0)
    grown = (X.shop == 59) & (X.week >= 110)
    X.loc[grown, "lag"] = y[grown] = 10_100
    report, count, share = review_of_panel(X, y)
    summary = section(report, "extrapolation")["summary"]
    assert summary.startswith(f"Yes, where it errs most: {count} of 1,800 rows")
    assert float(re.search(r"they hold ([\d.]+)%", summary)[1]) == pytest.approx(100 * share, abs=0.5)


def test_one_entity_that_outgrows_the_trees_is_a_flat_end_whose_own_error_is_withheld(rng):
    report, _, share = review_of_panel(*panel(rng, 0.15), entity="shop")
    (found,) = (finding for finding in report.findings if finding["code"] == "flat-end")
    assert share > 0.75 == found["value"]
    assert "over 75% of all squared error. Most of that error is beyond the training range of lag:" in found["message"]


def test_a_year_that_is_new_in_every_row_does_not_put_a_flat_end_beyond_the_range(rng):
    X = pd.DataFrame({"size": np.tile(rng.lognormal(5, 1, 1000), 2), "year": np.repeat(np.arange(2000, 2008), 250)})
    y = X["size"] + 100 * (X.year == 2001) + rng.normal(0, 5, 2000)
    model = RandomForestRegressor(5, min_samples_leaf=30, bootstrap=False).fit(X[:1000], y[:1000])
    train = {"X_train": X[:1000], "y_train": y[:1000]}
    report = reportgen.explain(model, X[1000:], y[1000:], **train, plugins=["extrapolation"], strict=True)
    (found,) = (finding for finding in report.findings if finding["code"] == "flat-end")
    assert "values of size apart" in found["message"] and "beyond" not in found["message"]


def test_one_large_and_noisy_entity_is_no_flat_end(rng):
    X, y = panel(rng, 0)
    report, *_ = review_of_panel(X, y + (X.shop == 59) * rng.normal(0, 500, len(y)), entity="shop")
    assert not codes(report)


@pytest.mark.parametrize("growth", [0, 0.15])
def test_a_trend_in_a_few_recurring_entities_is_told(rng, growth):
    X, y = panel(rng, growth)
    summary = section(review_of_panel(X, y, entity="shop", time="week")[0], "extrapolation")["summary"]
    assert ("no clear trend" in summary) == (not growth)
    if growth:
        told = float(re.search(r"trends up with week \(by about ([\d.]+)", summary)[1])
        assert told == pytest.approx(119 * np.polyfit(X.week, y, 1)[0], rel=0.15)


def test_no_trend_names_the_rows_that_were_tested(rng):
    X = normal_table(rng, 600, "a").assign(day=np.arange(600))
    y = X.a + rng.normal(size=600)
    model = LinearRegression().fit(X[:400][["a"]], y[:400])
    report = reportgen.explain(model, X[400:], X_train=X[:400], y_train=y[:400], time="day", plugins=["extrapolation"])
    assert "no clear trend in the training rows" in section(report, "extrapolation")["summary"]


def test_the_count_of_new_values_says_what_it_counts(rng):
    X = pd.DataFrame({"mean": rng.random(900), "last": 5.0 * rng.integers(1, 9, 900)})
    X.loc[[0, 1], "mean"], X.loc[600, "mean"], X.loc[[601, 602], "last"] = [0, 1], 1.1, 12
    y = 40 * X["mean"] + X["last"] + rng.normal(size=900)
    model = LinearRegression().fit(X[:600], y[:600])
    report = reportgen.explain(model, X[600:], y[600:], X_train=X[:600], plugins=["extrapolation"])
    counted = "3 of 300 rows (1.0%) have a value of mean beyond the training range, or a value of last that the model"
    assert counted in section(report, "extrapolation")["summary"]
