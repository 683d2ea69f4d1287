"""A report gives the settings that a model was really trained with, defaults included, and every input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

import reportgen
from reportgen.models.description import main_settings
from reportgen.models.model import Model

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["a", "b", "c"])
Y = X["a"] * X["b"]


def settings_of(fitted):
    return main_settings(Model(fitted, X).layers).items()


def test_scikit_learn():
    assert settings_of(Ridge().fit(X, Y)) >= {"alpha": 1.0}.items()
    assert settings_of(RandomForestRegressor(2).fit(X, Y)) >= {"n_estimators": 2, "max_depth": None}.items()
    stopped = HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=1, tol=1e9).fit(X, Y)
    assert settings_of(stopped) >= {"rounds used": 1, "max_iter": 100, "learning_rate": 0.1}.items()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_penalty_that_was_not_used_is_not_given():
    settings = dict(settings_of(LogisticRegression(C=0.1).fit(X, Y > 0)))
    assert (settings["C"], settings.get("alpha")) == (0.1, None)


def test_the_models_within_a_model():
    vote = VotingRegressor([("line", Ridge(2)), ("bag", BaggingRegressor(Ridge(3), 2)), ("gone", "drop")]).fit(X, Y)
    assert settings_of(vote) >= {"line: alpha": 2, "bag: n_estimators": 2, "bag: each: alpha": 3}.items()


def test_xgboost_claims_no_defaults_for_a_file(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    plain = xgboost.XGBRegressor(n_estimators=2, n_jobs=1).fit(X, Y)
    assert settings_of(plain) >= {"trees used": 2, "max_depth": 6, "learning_rate": 0.3, "reg_lambda": 1}.items()
    bare = xgboost.train({"eta": 0.05, "max_depth": 2, "nthread": 1}, xgboost.DMatrix(X, Y), 3)
    assert settings_of(bare) >= {"max_depth": 2, "learning_rate": 0.05}.items()
    bare.save_model(tmp_path / "m.json")
    wrapper = xgboost.XGBRegressor()
    wrapper.load_model(tmp_path / "m.json")
    for loaded in (wrapper, xgboost.Booster(model_file=tmp_path / "m.json")):
        assert settings_of(loaded) >= {"trees used": 3, "deepest tree": 2, "learning_rate": "not recorded"}.items()
        assert "max_depth" not in dict(settings_of(loaded))


def test_lightgbm_under_any_alias():
    lightgbm = pytest.importorskip("lightgbm")
    fitted = lightgbm.train({"eta": 0.05, "lambda": 2, "verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, Y), 3)
    expected = {"rounds used": 3, "learning_rate": 0.05, "reg_lambda": 2, "num_leaves": 31, "max_depth": -1}
    assert settings_of(fitted) >= expected.items()
    assert settings_of(lightgbm.Booster(model_str=fitted.model_to_string())) >= expected.items()


def test_catboost_with_the_rate_that_it_chose():
    catboost = pytest.importorskip("catboost")
    fitted = catboost.CatBoostRegressor(3, verbose=0, allow_writing_files=False, thread_count=1).fit(X, Y)
    expected = {"rounds used": 3, "depth": 6, "l2_leaf_reg": 3, "learning_rate": round(fitted.learning_rate_, 6)}
    assert settings_of(fitted) >= expected.items()
    assert settings_of(catboost.sum_models([fitted, fitted])) >= {"rounds used": 6, "depth": "not recorded"}.items()


@pytest.mark.parametrize(("width", "listed"), [(120, 120), pytest.param(2000, 667, marks=pytest.mark.long)])
def test_every_input_is_listed_as_far_as_a_page_allows(width, listed):
    names = [f"input_{number:04}" for number in range(width)]
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(40, width)), columns=names)
    page = reportgen.explain(Ridge().fit(rows, rows[names[0]]), rows, plugins=[]).to_html()
    assert ", ".join(names[:listed]) in page
    assert "alpha=1.0" in page
    assert (f" and {width - listed:,} more. The report" in page) == (listed < width)
