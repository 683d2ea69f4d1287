"""Drift in what matters: each column alone, its effect on the scores, and no alarm at a random split."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression

import reportgen
from tests.support import LIGHTGBM, codes, events, forest_regressor, halves, normal_table, section


def review(model, X, y=None, **options):
    return reportgen.explain(model, X, y, plugins=["extrapolation"], strict=True, **options)


def stability(report):
    return pd.DataFrame(section(report, "extrapolation")["tables"]["stability"])


@pytest.fixture
def arrears(rng):
    X = normal_table(rng, 12_000).assign(arrears=rng.choice(4, 12_000, p=[0.76, 0.12, 0.1, 0.02]))
    X_train, X, y_train, _ = halves(X, events(rng, -4.5 + 1.3 * X.arrears + 0.4 * X.a + 0.3 * X.b))
    wave = X.assign(arrears=X.arrears.mask(rng.random(len(X)) < 0.12, 2 + (rng.random(len(X)) < 0.3)))
    return lightgbm.LGBMClassifier(**LIGHTGBM).fit(X_train, y_train), X_train, X, wave


def test_a_wave_that_raises_the_mean_score_by_half_is_drift(arrears):
    model, X_train, calm, wave = arrears
    report = review(model, wave, X_train=X_train, threshold=0.08)
    (finding,) = report.findings
    assert (finding["code"], finding["features"]) == ("score-drift", ["arrears"])
    trained, before, after = (model.predict_proba(rows)[:, 1] for rows in (X_train, calm, wave))
    assert finding["value"] == pytest.approx(after.mean() - trained.mean()) and finding["value"] > finding["limit"]
    row = stability(report).iloc[0]
    old, new = (rows.arrears.value_counts(normalize=True) for rows in (X_train, wave))
    assert row["psi"] == pytest.approx(((new - old) * np.log(new / old)).sum())
    assert row["mean_change"] == pytest.approx(after.mean() - before.mean(), rel=0.15)
    assert row["selected_change"] == pytest.approx((after >= 0.08).mean() - (before >= 0.08).mean(), rel=0.15)
    assert not codes(review(model, calm, X_train=X_train, threshold=0.08))


def test_with_no_model_the_scores_are_judged_alone(arrears):
    model, *tables = arrears
    X_train, calm, wave = (rows.assign(score=model.predict_proba(rows)[:, 1]) for rows in tables)
    y = (np.arange(len(wave)) % 20 == 0).astype(int)
    options = {"predictions": "score", "threshold": 0.08}
    report = review(None, wave, y, X_train=X_train, **options)
    assert [(finding["code"], finding["features"]) for finding in report.findings] == [("score-drift", [])]
    assert stability(report)["reviewed"].tolist() == pytest.approx([wave.score.mean(), (wave.score >= 0.08).mean()])
    assert not codes(review(None, calm, y, X_train=X_train, **options))


def test_declines_that_go_from_9_5_to_17_percent_are_drift(rng):
    def model(rows):
        odds = rows.a + 0.5 * rows.b - 3.9
        return expit(np.column_stack([-odds, odds]))

    X_train, X = normal_table(rng, 3000, "ab"), normal_table(rng, 3000, "ab")
    X["a"] += 0.39
    shares = [(model(rows)[:, 1] >= 0.08).mean() for rows in (X_train, X)]
    assert shares == pytest.approx([0.095, 0.169], abs=0.015)
    assert {"drift", "score-drift"} & set(codes(review(model, X, X_train=X_train, threshold=0.08)))


def test_a_forest_that_recalls_its_training_rows_has_not_drifted(rng):
    X = normal_table(rng, 4000)
    X_train, X, y_train, _ = halves(X, events(rng, -3 + X.a))
    model = RandomForestClassifier(20, random_state=0).fit(X_train, y_train)
    assert model.predict(X_train).mean() > 2 * model.predict(X).mean()
    assert not codes(review(model, X, X_train=X_train))


def test_a_move_that_leaves_the_scores_alone_is_told_but_not_raised(rng):
    X = normal_table(rng, 8000, "ab")
    X_train, X, y_train, _ = halves(X, 3 * X.a + 0.5 * X.b)
    report = review(LinearRegression().fit(X_train, y_train), X.assign(b=X.b + 0.2), X_train=X_train)
    assert not codes(report) and "b has moved" in section(report, "extrapolation")["summary"]
    assert stability(report).iloc[0]["mean_change"] == pytest.approx(0.5 * (X.b.mean() + 0.2 - X_train.b.mean()))


def panel(rng):
    store = np.repeat(np.arange(60), 40)
    X = normal_table(rng, 60, "ab").iloc[store].reset_index(drop=True).assign(c=rng.normal(size=len(store)))
    return X.assign(store=store), 2 * X.a + X.b + 2 * X.c + rng.normal(size=len(X))


@pytest.mark.parametrize("seed", range(4))
def test_a_random_split_of_entities_raises_nothing_until_a_column_moves(seed):
    X, y = panel(np.random.default_rng(seed))
    old = X.store < 40
    model = forest_regressor().fit(X.loc[old, ["a", "b", "c"]], y[old])
    options = {"X_train": X[old], "entity": "store"}
    assert not codes(review(model, X[~old], y[~old], **options))
    moved = X[~old].assign(c=(X.c + 1).clip(upper=X.c[old].max()))
    assert [finding["features"] for finding in review(model, moved, **options).findings] == [["c"]]


def test_a_quantile_model_is_not_called_biased_for_lying_above_the_mean(rng):
    X = pd.DataFrame({"day": np.arange(3000), "a": rng.normal(size=3000)})
    y = X.a + 3 * rng.normal(size=3000)
    model = lightgbm.LGBMRegressor(objective="quantile", alpha=0.9, **LIGHTGBM).fit(X.loc[:1999, ["a"]], y[:2000])
    later = X[2000:].assign(a=X.a.mask(X.day % 5 == 0, X.a.max() + 0.1))
    report = review(model, later, y[2000:] + later.a.clip(upper=1.5) - X.a[2000:], X_train=X[:2000])
    assert "out-of-range" in codes(report) and "too high" not in report.findings[0]["message"]
