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
