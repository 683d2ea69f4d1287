"""Models whose score is not a guess at the mean of the target."""

import re

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline

import reportgen
from tests.models.samples import auc_of, binary_table
from tests.support import (
    CATBOOST,
    LIGHTGBM,
    XGBOOST,
    cli,
    codes,
    events,
    failures,
    fit_and_explain,
    halves,
    metric,
    normal_table,
    provenance,
    refusal_accepted,
    run_on_file,
    section,
    visible_text,
)

pytestmark = pytest.mark.usefixtures("own_folder")


def test_softprob_with_two_classes_is_a_binary_classifier(rng):
    X_train, X, y_train, y = halves(*binary_table(rng))
    model = xgboost.XGBClassifier(objective="multi:softprob", num_class=2, **XGBOOST).fit(X_train, y_train)
    report = reportgen.explain(model, X, y, plugins=["performance"])
    assert not failures(report)
    assert metric(report, "auc") == pytest.approx(auc_of(model, X, y), abs=1e-3)


def test_one_against_all_scores_are_normalised_for_the_log_loss(rng):
    X = normal_table(rng, 2000)
    classes = pd.Series(np.digitize(1.5 * X.a - X.b + rng.normal(size=2000), [-1, 1]))
    X_train, X, y_train, y = halves(X, classes)
    model = lightgbm.LGBMClassifier(objective="multiclassova", is_unbalance=True, **LIGHTGBM).fit(X_train, y_train)
    scores = model.predict_proba(X)
    expected = log_loss(y, scores / scores.sum(axis=1, keepdims=True))
    with refusal_accepted():
        report = reportgen.explain(model, X, y, plugins=["performance"])
        assert metric(report, "log_loss") == pytest.approx(expected, abs=1e-3)


def test_a_catboost_poisson_model_and_its_file_agree_or_have_different_fingerprints(rng):
    X = normal_table(rng, 600)
    y = pd.Series(rng.poisson(np.exp(1 + X.a / 2)), name="y")
    model = catboost.CatBoost({"loss_function": "Poisson", **CATBOOST}).fit(X, y)
    model.save_model("model.cbm")
    X.assign(y=y).to_parquet("rows.parquet")
    of_object = provenance(reportgen.explain(model, X, y, plugins=["performance"]))
    of_file = run_on_file("rows.parquet", "--model", "model.cbm")
    if of_object["fingerprints"]["model"] == of_file["fingerprints"]["model"]:
        assert of_object["metrics"]["mean_prediction"] == pytest.approx(of_file["metrics"]["mean_prediction"])


def test_a_lightgbm_cross_entropy_file_is_a_classifier(rng):
    X_train, X, y_train, y = halves(*binary_table(rng))
    model = lightgbm.LGBMClassifier(objective="cross_entropy", **LIGHTGBM).fit(X_train, y_train)
    model.booster_.save_model("model.txt")
    X.assign(y=y).to_parquet("rows.parquet")
    made = run_on_file("rows.parquet", "--model", "model.txt")
    assert made["task"] == "binary"
    assert made["metrics"]["auc"] == pytest.approx(auc_of(model, X, y), abs=1e-3)


def test_an_xgboost_logitraw_file_is_a_classifier(rng):
    X_train, X, y_train, y = halves(*binary_table(rng))
    settings = {"objective": "binary:logitraw", "max_depth": 3, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(X_train, y_train), 30)
    booster.save_model("model.json")
    X.assign(y=y).to_parquet("rows.parquet")
    if made := run_on_file("rows.parquet", "--model", "model.json"):
        assert made["task"] == "binary"
        assert made["metrics"]["auc"] == pytest.approx(roc_auc_score(y, booster.predict(xgboost.DMatrix(X))), abs=1e-3)


def test_a_sound_quantile_model_gets_no_critical_finding(rng):
    X = normal_table(rng, 3000)
    y = 10 + X.a + 2 * rng.normal(size=3000)
    model = HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=60, max_depth=2, random_state=0)
    with refusal_accepted():
        assert codes(fit_and_explain(model, X, y, "performance"), ["critical"]) == []


def test_a_sound_ranker_gets_no_critical_finding(rng):
    X = normal_table(rng, 2000)
    X_train, X, y_train, y = halves(X, (2 + 1.5 * X.a - X.b + rng.normal(size=2000)).round().clip(0, 4))
    model = xgboost.XGBRanker(**XGBOOST).fit(X_train, y_train, qid=np.arange(1000) // 10)
    with refusal_accepted():
        assert codes(reportgen.explain(model, X, y, plugins=["performance"]), ["critical"]) == []


def test_a_sound_cox_model_gets_no_critical_finding(rng):
    X = normal_table(rng, 2000)
    months = pd.Series(rng.exponential(24 * np.exp(X.b / 2 - X.a)))
    model = xgboost.XGBRegressor(objective="survival:cox", **XGBOOST)
    with refusal_accepted():
        assert codes(fit_and_explain(model, X, months, "performance"), ["critical"]) == []


def test_a_function_that_gives_one_probability_for_a_binary_target_is_a_classifier(rng):
    X, y = binary_table(rng)

    def probability(rows):
        return expit(1.5 * rows.a - rows.b - 1)

    report = reportgen.explain(probability, X, y, plugins=["performance"])
    assert provenance(report)["task"] == "binary"
    assert metric(report, "auc") == pytest.approx(roc_auc_score(y, probability(X)), abs=1e-3)


def own_log_loss(truth, margins):
    return expit(margins) - truth, expit(margins) * expit(-margins)


LOG_ODDS = {
    "logitraw": lambda: xgboost.XGBClassifier(objective="binary:logitraw", **XGBOOST),
    "logitraw regressor": lambda: xgboost.XGBRegressor(objective="binary:logitraw", **XGBOOST),
    "custom": lambda: lightgbm.LGBMClassifier(objective=own_log_loss, **LIGHTGBM),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("name", LOG_ODDS)
def test_raw_log_odds_are_a_classifier_on_the_tree_route(rng, name, piped):
    X, y = binary_table(rng)
    booster = LOG_ODDS[name]()
    model = (make_pipeline("passthrough", booster) if piped else booster).fit(X, y)
    margins = booster.predict(X) if name == "custom" else booster.predict(X, output_margin=True)
    made = provenance(reportgen.explain(model, X, y, plugins=["performance"]))
    assert (made["task"], made["route"]) == ("binary", "trees")
    assert made["metrics"]["log_loss"] == pytest.approx(log_loss(y, expit(margins)), abs=1e-5)
    decided = model.predict(X) if name == "logitraw" else margins > 0
    assert made["metrics"]["accuracy"] == pytest.approx((decided == y).mean())


def log_odds(rows):
    return 1.5 * rows.a - rows.b - 1


def probability(rows):
    return expit(log_odds(rows))


@pytest.mark.parametrize("function", [probability, log_odds])
@pytest.mark.parametrize("labels", [(0, 1), (False, True), (0.0, 1.0), (-1, 1), ("no", "yes")])
def test_one_score_is_read_as_the_second_class(rng, function, labels):
    X, events = binary_table(rng)
    y = events.map(dict(enumerate(labels)))
    report = reportgen.explain(function, X, y, plugins=["performance"])
    assert provenance(report)["classes"] == list(labels)
    assert metric(report, "log_loss") == pytest.approx(log_loss(events, probability(X)))
    assert f"read as the {function.__name__.replace('_', '-')} of" in report.to_dict()["introduction"]
    assert reportgen.verify(report, function, X, y)
    page = reportgen.case(function, X, 0, y=y).to_dict()
    assert (page["output"], page["prediction"]) == (labels[1], pytest.approx(probability(X)[0]))


def test_a_score_of_the_first_class_must_be_named(rng):
    X, events = binary_table(rng)
    y = events.map({0: "good", 1: "bad"})
    with pytest.raises(reportgen.InputError, match="higher for 'bad'"):
        reportgen.explain(probability, X, y, plugins=["performance"])
    report = reportgen.explain(probability, X, y, output="bad", plugins=["performance"])
    assert provenance(report)["metrics"]["mean_prediction"] == pytest.approx(probability(X).mean())
    assert metric(report, "auc") == pytest.approx(roc_auc_score(events, probability(X)))
    assert reportgen.verify(report, probability, X, y)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (10, 20)])
def test_a_linear_model_of_a_two_valued_target_stays_a_regression(rng, labels):
    X, events = binary_table(rng)
    y = events.map(dict(enumerate(labels)))
    line = Ridge().fit(X, y)
    report = reportgen.explain(lambda rows: line.predict(rows), X, y, plugins=["performance"])
    assert metric(report, "r2") == pytest.approx(line.score(X, y))


def test_cross_entropy_on_rates_stays_a_regression(rng):
    X = normal_table(rng, 400)
    booster = lightgbm.LGBMRegressor(objective="cross_entropy", **LIGHTGBM).fit(X, probability(X)).booster_
    assert provenance(reportgen.explain(booster, X, probability(X), plugins=["performance"]))["task"] == "regression"


@pytest.mark.parametrize(("adverse", "flipped"), [(1, False), (0, True), ("high", False)])
def test_reasons_take_either_name_for_the_adverse_side_of_a_probability(rng, adverse, flipped):
    X, y = binary_table(rng)
    booster = lightgbm.LGBMClassifier(objective="cross_entropy", **LIGHTGBM).fit(X, y).booster_
    found = reportgen.reasons(booster, X, adverse=adverse)
    np.testing.assert_allclose(found.prediction, abs(flipped - booster.predict(X)))


def grades(rng, X):
    return (2 + 1.5 * X.a - X.b + rng.normal(size=len(X))).round().clip(0, 4).astype(int)


def months(rng, X):
    return pd.Series(rng.exponential(24 * np.exp(X.b / 2 - X.a)))


QUERIES = np.arange(400) // 10
UNJUDGED = {
    "lightgbm ranker": ("ranker", grades, lambda X, y: lightgbm.LGBMRanker(**LIGHTGBM).fit(X, y, group=[10] * 40)),
    "catboost ranker": ("ranker", grades, lambda X, y: catboost.CatBoostRanker(**CATBOOST).fit(X, y, group_id=QUERIES)),
    "xgboost ranker": ("ranker", grades, lambda X, y: xgboost.XGBRanker(**XGBOOST).fit(X, y, qid=QUERIES)),
    "catboost cox": (
        "survival",
        months,
        lambda X, y: catboost.CatBoostRegressor(loss_function="Cox", **CATBOOST).fit(X, y),
    ),
    "bagged cox": (
        "survival",
        months,
        lambda X, y: BaggingRegressor(xgboost.XGBRegressor(objective="survival:cox", **XGBOOST), 2, random_state=0).fit(
            X, y
        ),
    ),
    "scorecard points": (
        "neither as probabilities",
        lambda rng, X: events(rng, log_odds(X)),
        lambda X, y: lambda rows: 600 - 50 * log_odds(rows),
    ),
}


@pytest.mark.parametrize("name", UNJUDGED)
def test_scores_that_are_no_guess_at_the_target_are_explained_but_not_judged(rng, name):
    reason, make_target, fit = UNJUDGED[name]
    X = normal_table(rng, 400)
    y = make_target(rng, X)
    model = fit(X, y)
    plugins = ["performance", "importance", "waterfall"]
    report = reportgen.explain(model, X, y, X_train=X, y_train=y, plugins=plugins)
    performance = section(report, "performance")
    if name == "scorecard points":
        assert "Low scores go with" in performance["summary"]
    else:
        assert performance["status"] == "skipped" and reason in performance["summary"]
    assert section(report, "importance")["tables"]["contributions"][0]["feature"] == "a"
    assert list(provenance(report)["metrics"]) == ["mean_prediction", *["auc"] * (name == "scorecard points")]
    assert reportgen.verify(report, model, X, y)
    assert not reportgen.verify(report, model, X, y.sample(frac=1, random_state=0).to_numpy())
    page = reportgen.case(model, X, 0, y=y.rename("months"))
    assert page.to_dict()["certainty"]["interval"] is None
    assert reason in visible_text(page.to_html())
    assert "score" in page.to_dict()["summary"] and "months" not in page.to_dict()["summary"]
    assert re.search(r"to predict a (ranking |risk |)score\.", report.to_dict()["introduction"])


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(objective="multiclassova", is_unbalance=True, **LIGHTGBM),
        catboost.CatBoostClassifier(loss_function="MultiClassOneVsAll", **CATBOOST),
    ],
)
def test_contributions_add_up_to_normalised_scores(rng, model):
    X = normal_table(rng, 400)
    scores = model.fit(X, np.digitize(log_odds(X), [-2, 0])).predict_proba(X)
    explainer = reportgen.Explainer(model, X, output=2)
    shares = explainer.contributions(X)
    assert explainer.route == "trees"
    np.testing.assert_allclose(shares.base + shares.values.sum(axis=1), scores[:, 2] / scores.sum(axis=1), atol=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(objective="multi:softprob", num_class=2, **XGBOOST),
        lightgbm.LGBMClassifier(objective="multiclass", num_class=2, **LIGHTGBM),
        catboost.CatBoostClassifier(loss_function="MultiClass", **CATBOOST),
    ],
)
def test_a_softmax_of_two_classes_takes_the_tree_route(rng, model):
    X, y = binary_table(rng)
    explainer = reportgen.Explainer(model.fit(X, y), X)
    assert (explainer.route, explainer.raw_scale) == ("trees", "log-odds")
    np.testing.assert_allclose(explainer.predict(X), model.predict_proba(X)[:, 1], atol=1e-6)


def test_log_odds_that_class_weights_have_shifted_are_still_log_odds(rng):
    X = normal_table(rng, 4000)
    y = events(rng, 2 * X.a - 5)
    model = LogisticRegression(class_weight="balanced").fit(X, y)
    report = reportgen.explain(model.decision_function, X, y, plugins=["performance"])
    assert metric(report, "log_loss") == pytest.approx(log_loss(y, model.predict_proba(X)))


def test_a_rankers_own_file_loads(rng):
    X = normal_table(rng, 400)
    y = grades(rng, X)
    model = UNJUDGED["xgboost ranker"][2](X, y)
    model.save_model("model.json")
    X.assign(y=y).to_parquet("rows.parquet")
    made = run_on_file("rows.parquet", "--model", "model.json")
    assert made["metrics"] == {"mean_prediction": pytest.approx(model.predict(X).mean(), abs=1e-6)}


def test_a_cross_entropy_file_takes_its_labels_back(rng):
    X, y = binary_table(rng)
    booster = lightgbm.LGBMClassifier(objective="cross_entropy", **LIGHTGBM).fit(X, y).booster_
    booster.save_model("model.txt")
    X.assign(y=y.map({0: "No", 1: "Yes"})).to_csv("rows.csv", index=False)
    labels = ["--class-name", "No", "--class-name", "Yes"]
    assert cli("reasons", "rows.csv", "--model", "model.txt", *labels, "--adverse", "No", "-o", "r.csv").returncode == 0
    np.testing.assert_allclose(pd.read_csv("r.csv").prediction, 1 - booster.predict(X))
    assert run_on_file("rows.csv", "--model", "model.txt")["classes"] == ["No", "Yes"]
    assert cli("verify", "report.json", "--data", "rows.csv", "--model", "model.txt").returncode == 0
