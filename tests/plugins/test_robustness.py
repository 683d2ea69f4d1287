"""The robustness section, against what noise and blanks must do to known models."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import reportgen
from reportgen_plugins.robustness import Robustness
from tests.support import LIGHTGBM, codes, events, halves, normal_table, section


def review(model, X, y=None, **options):
    return reportgen.explain(model, X, y, plugins=[Robustness()], strict=True, **options)


def trials(report):
    return pd.DataFrame(section(report, "robustness")["tables"]["trials"]).set_index("inputs")


def test_noise_moves_a_linear_model_as_theory_says(rng):
    X = normal_table(rng, 2000, "ab")
    y = 3 * X.a + 4 * X.b
    report = review(LinearRegression().fit(X, y), X, y, threshold=0)
    noisy = trials(report).loc["With slight noise"]
    assert noisy["rmse"] == pytest.approx(0.05 * 5, rel=0.08)
    assert noisy["mean_move"] == pytest.approx(0.05 * 5 * np.sqrt(2 / np.pi), rel=0.08)
    assert noisy["flipped"] == pytest.approx(np.arctan(0.05) / np.pi, abs=0.008)
    assert not codes(report)


def test_a_blank_column_gives_the_models_own_results_at_the_cut_off(rng):
    X = normal_table(rng, 3000).assign(kind=pd.Categorical(rng.choice(["x", "y"], 3000)))
    X_train, X, y_train, y = halves(X, events(rng, 2 * X.a + 2 * (X.kind == "x") - 3))
    model = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X_train, y_train)
    table = trials(review(model, X, y, threshold=0.08))
    given, blank = (model.predict_proba(rows)[:, 1] for rows in (X, X.assign(a=np.nan)))
    flipped = ((given >= 0.08) != (blank >= 0.08)).mean()
    expected = [flipped, (blank >= 0.08).mean(), roc_auc_score(y, blank), brier_score_loss(y, blank)]
    assert table.loc["a missing", ["flipped", "selected", "auc", "brier"]].tolist() == pytest.approx(expected)
    assert table.loc["kind missing", "mean_move"] > 0


def test_trees_that_refuse_a_blank_are_not_given_an_answer(rng):
    X = normal_table(rng, 300, "a")
    report = review(GradientBoostingRegressor(n_estimators=10).fit(X, X.a), X, X.a)
    assert "gives no answer when a is missing" in section(report, "robustness")["summary"]
    assert trials(report)["change"].tolist() == ["none", "noise"]


def test_a_jagged_model_is_fragile(rng):
    (finding,) = review(lambda rows: np.sin(20 * rows.a), normal_table(rng, 1000, "a"), threshold=0).findings
    assert (finding["code"], finding["level"], finding["features"]) == ("fragile", "note", ["a"])
    assert finding["value"] == pytest.approx(np.sqrt(2 / np.pi) / np.pi, abs=0.05) and finding["limit"] == 0.05


def test_a_smooth_model_of_a_rare_class_is_not_fragile(rng):
    X = normal_table(rng, 4000)
    y = events(rng, X.a - 4.4)
    assert not codes(review(LogisticRegression().fit(X, y), X, y, threshold=0.08))


def test_codes_and_a_pile_of_zeros_get_no_noise(rng):
    X = pd.DataFrame({"code": rng.integers(0, 4, 500), "owed": rng.exponential(size=500) * (rng.random(500) < 0.5)})
    report = review(lambda rows: rows.code + 1.0 * (rows.owed > 0), X)
    assert trials(report).loc["With slight noise", "mean_move"] == 0


def test_an_offset_is_left_alone_and_errors_on_training_rows_are_left_out(rng):
    X = normal_table(rng, 600, "ab").assign(years=rng.uniform(0.2, 1, 600), base=rng.normal(size=600))
    y = rng.poisson(np.exp(0.5 * X.a + X.base))
    model = lightgbm.LGBMRegressor(objective="poisson", **LIGHTGBM).fit(X[["a", "b"]], y, init_score=X.base)
    report = review(model, X.assign(folded=1 + X.a**2), y, offset="base", exposure="years", predictions="folded")
    assert "2 numeric columns" in section(report, "robustness")["summary"]
    assert set(trials(report)["column"].dropna()) == {"a", "b"} and "deviance" not in trials(report)


def test_it_needs_the_model(rng):
    X = pd.DataFrame({"score": rng.random(100)})
    assert section(review(None, X, X.score, predictions="score"), "robustness")["status"] == "skipped"


def test_a_blank_that_stops_all_selections_is_noted(rng):
    X = pd.DataFrame({"a": np.linspace(0, 1, 500), "b": rng.random(500)})
    (finding,) = review(lambda rows: rows.a.fillna(0.5) + rows.b.fillna(0.5) / 1e6, X, threshold=0.9).findings
    assert (finding["code"], finding["features"], finding["value"]) == ("upset-by-missing", ["a"], 1)
    assert "the share selected goes from 10.0% to 0.0%" in finding["message"]


@pytest.mark.parametrize(("filler", "found"), [(30, ["upset-by-missing"]), (12, [])])
def test_a_blank_that_triples_the_forecast_is_noted(filler, found):
    report = review(lambda rows: rows.a.fillna(filler), pd.DataFrame({"a": np.linspace(5, 15, 200)}))
    assert [finding["code"] for finding in report.findings] == found
    assert trials(report)["mean"][["As given", "a missing"]].tolist() == pytest.approx([10, filler])
    assert "the mean prediction goes from 10" in section(report, "robustness")["summary"]


def test_columns_that_were_not_made_missing_do_not_pass_for_safe(rng):
    X = normal_table(rng, 300, "abcdefgh")
    y = X.sum(axis=1)
    report = review(GradientBoostingRegressor(n_estimators=30).fit(X, y), X, y)
    assert section(report, "robustness")["summary"].endswith("is missing; no other column was tried.")
