"""Boosters inside wrappers, and pipelines for text."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import reportgen
from tests.models.samples import NOTES, auc_of, binary_table
from tests.support import (
    CATBOOST,
    LIGHTGBM,
    XGBOOST,
    events,
    failures,
    forest_classifier,
    halves,
    metric,
    normal_table,
    provenance,
    visible_text,
)

pytestmark = pytest.mark.usefixtures("own_folder")

CLASSIFIERS = {
    "lightgbm": lambda: lightgbm.LGBMClassifier(**LIGHTGBM),
    "xgboost": lambda: xgboost.XGBClassifier(**XGBOOST),
    "catboost": lambda: catboost.CatBoostClassifier(**CATBOOST),
}
REGRESSORS = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(**LIGHTGBM),
    "xgboost": lambda: xgboost.XGBRegressor(**XGBOOST),
    "catboost": lambda: catboost.CatBoostRegressor(**CATBOOST),
}
CLASSIFIER_WRAPPERS = {
    "Calibrated": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "Voting": lambda inner: VotingClassifier([("trees", inner), ("linear", LogisticRegression())], voting="soft"),
    "Stacking": lambda inner: StackingClassifier([("trees", inner), ("linear", LogisticRegression())], cv=2),
    "TunedThreshold": lambda inner: TunedThresholdClassifierCV(inner, cv=2, random_state=0),
    "OneVsRest": OneVsRestClassifier,
}
REGRESSOR_WRAPPERS = {
    "TransformedTarget": lambda inner: TransformedTargetRegressor(inner, func=np.arcsinh, inverse_func=np.sinh),
    "SelectFromModel": lambda inner: make_pipeline(SelectFromModel(inner), Ridge()),
    "Bagging": lambda inner: BaggingRegressor(inner, n_estimators=2, random_state=0),
}


@pytest.mark.parametrize("library", CLASSIFIERS)
@pytest.mark.parametrize("wrapper", CLASSIFIER_WRAPPERS)
def test_a_booster_inside_a_classifier_wrapper_gives_a_report(rng, wrapper, library):
    X_train, X, y_train, y = halves(*binary_table(rng))
    model = CLASSIFIER_WRAPPERS[wrapper](CLASSIFIERS[library]()).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, plugins=["performance"])
    assert metric(report, "auc") == pytest.approx(auc_of(model, X, y), abs=1e-3)


@pytest.mark.parametrize("library", REGRESSORS)
@pytest.mark.parametrize("wrapper", REGRESSOR_WRAPPERS)
def test_a_booster_inside_a_regressor_wrapper_gives_a_report(rng, wrapper, library):
    X = normal_table(rng, 600)
    X_train, X, y_train, y = halves(X, 2 * X.a + X.b + rng.normal(size=600))
    model = REGRESSOR_WRAPPERS[wrapper](REGRESSORS[library]()).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, plugins=["performance"])
    assert metric(report, "r2") == pytest.approx(model.score(X, y), abs=1e-3)


def test_catboost_with_text_features_gives_a_report(rng):
    X = normal_table(rng, 600).assign(note=rng.choice(NOTES, 600))
    X_train, X, y_train, y = halves(X, events(rng, X.a + 2 * X.note.str.contains("late")))
    model = catboost.CatBoostClassifier(text_features=["note"], **CATBOOST).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, plugins=["performance"])
    assert metric(report, "auc") == pytest.approx(auc_of(model, X, y), abs=1e-3)


def test_a_sum_of_catboost_models_gives_a_report(rng):
    X_train, X, y_train, y = halves(*binary_table(rng))
    parts = [catboost.CatBoostClassifier(random_seed=seed, **CATBOOST).fit(X_train, y_train) for seed in (0, 1)]
    report = reportgen.explain(catboost.sum_models(parts, [0.5, 0.5]), X, y, plugins=["performance"])
    assert not failures(report)


def test_a_text_pipeline_that_takes_a_series_gives_a_report(rng):
    notes = pd.Series(rng.choice(NOTES, 600), name="note")
    X_train, X, y_train, y = halves(notes, events(rng, 3 * notes.str.contains("late") - 1))
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, plugins=["performance"])
    assert metric(report, "auc") == pytest.approx(auc_of(model, X, y), abs=1e-3)


@pytest.mark.parametrize("contain", [list, np.array, pd.Series, pl.Series, pd.DataFrame])
@pytest.mark.parametrize("estimator", [LogisticRegression(), forest_classifier()])
def test_text_comes_in_any_one_column_container(rng, estimator, contain):
    notes = rng.choice(NOTES, 200).tolist()
    y = events(rng, np.array([3.0 * ("late" in note) - 1 for note in notes]))
    model = make_pipeline(TfidfVectorizer(), estimator).fit(notes, y)
    report = reportgen.explain(model, contain(notes), y, plugins=["performance", "importance", "waterfall"])
    assert not failures(report)
    assert metric(report, "auc") == pytest.approx(auc_of(model, notes, y))
    found = reportgen.reasons(model, contain(notes), adverse=1)
    np.testing.assert_allclose(found.prediction, model.predict_proba(notes)[:, 1])


def test_a_vote_of_boosters_tells_a_file_its_levels(rng):
    X = normal_table(rng, 300, "a").assign(town=pd.Categorical(rng.choice(["p", "q"], 300), ["q", "p"]))
    members = [("one", CLASSIFIERS["lightgbm"]()), ("two", CLASSIFIERS["lightgbm"]())]
    model = VotingClassifier(members, voting="soft").fit(X, events(rng, X.a + 2 * (X.town == "p")))
    X.to_csv("rows.csv", index=False)
    found = reportgen.reasons(model, "rows.csv", adverse=1, reference_size=2)
    np.testing.assert_allclose(found.prediction, model.predict_proba(X)[:, 1])


class Secretive(Ridge):
    def get_params(self, deep=True):
        if hasattr(self, "coef_"):
            raise RuntimeError("No settings are given out.")
        return super().get_params(deep)


class Unhashable(str):
    def __repr__(self):
        raise RuntimeError("No text is given out.")


def test_a_report_says_what_it_could_not_record(rng):
    X = normal_table(rng, 100)
    model = Secretive().fit(X, X.a)
    model.badge = Unhashable()
    report = reportgen.explain(model, X, X.a, plugins=["performance"])
    assert provenance(report)["fingerprints"]["model"] is None
    page = visible_text(report.to_html())
    assert "settings could not be read" in page and "fingerprint could not be taken" in page
    report.save("report.json")
    assert reportgen.verify("report.json", model, X, X.a).checks[0].status == "unchecked"
