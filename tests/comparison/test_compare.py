"""The workflow: what it takes, what it records, and how plugins join it."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from jsonschema import Draft202012Validator
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

import reportgen
from reportgen import InputError, Plugin, Section, hookimpl
from reportgen.document.schema import json_schema
from reportgen.testing import check_plugin
from reportgen.writers.saved import read_saved
from tests.comparison.contest import compared, difference, loans, prices, table
from tests.host.plugins import first_page, names, statuses
from tests.support import LIGHTGBM, XGBOOST, provenance, section, visible_text


class Names(Plugin):
    @hookimpl
    def comparison_section(self, comparison):
        return Section(" ".join(one.name for one in comparison.contenders))


class Both(Names):
    @hookimpl
    def section(self, ctx):
        return Section("One model.")


class Broken(Plugin):
    @hookimpl
    def comparison_section(self, comparison):
        return 1 / 0


@pytest.fixture
def fitted(rng):
    X, y = loans(rng, 300)
    y = y.map({0: "repaid", 1: "default"})
    old = LogisticRegression().fit(X[["a"]], y)
    return {"old": old, "new": lightgbm.LGBMClassifier(**LIGHTGBM).fit(X[["b", "a"]], y), "vendor": "full"}, X, y


def test_a_whole_report_is_recorded_and_verified_in_every_format(fitted, tmp_path):
    models, X, y = fitted
    config = {"owner": {"sign_off": [{"role": "Approver"}]}}
    report = compared(X, y, models=models, adverse="default", threshold={"new": 0.6}, config=config)
    record = report.to_dict()
    assert (record["kind"], names(report)) == ("comparison", ["difference", "swaps", "causes"])
    assert not list(Draft202012Validator(json_schema()).iter_errors(record))
    made = record["provenance"]["models"]
    assert [(own["name"], own["columns"], own["use"]["threshold"]) for own in made[:2]] == [
        ("old", ["a"], None),
        ("new", ["b", "a"], 0.6),
    ]
    assert made[2]["metrics"]["auc"] == pytest.approx(metrics.roc_auc_score(y == "default", X.full))
    assert "“new” selects a row when its probability of “default” is 60% or more" in visible_text(first_page(report))
    page = visible_text(report.to_html())
    assert all(page.count(own["fingerprints"]["model"][:16]) == 2 for own in made[:2])
    for suffix in ("json", "html", "pdf"):
        assert reportgen.verify(report.save(tmp_path / f"r.{suffix}"), models, X, y)


def test_verify_names_the_model_that_differs(fitted):
    models, X, y = fitted
    report = compared(X, y, Names(), models=models, adverse="default")
    assert reportgen.verify(report, {"new": models["new"], "old": models["old"]}, X, y)
    refit = models | {"old": LogisticRegression().fit(X[["a"]][:99], y[:99])}
    assert {check.message[:5] for check in reportgen.verify(report, refit, X, y).differences} == {"“old”"}
    changed = reportgen.verify(report, models, X.assign(full=X.full**2), y)
    assert {check.message[:8] for check in changed.differences} == {"“vendor”"}
    with pytest.raises(InputError, match="mapping by those names"):
        reportgen.verify(report, models["old"], X, y)


@pytest.mark.parametrize("adverse", [None, "default"])
def test_without_outcomes_a_column_is_still_the_explained_classs_probability(fitted, adverse):
    models, X, _ = fitted
    X = X.assign(full=X.full if adverse else 1 - X.full, points=600 - 40 * X.b)
    models = {"vendor": "full", "old": models["old"], "card": "points"}
    report = compared(X, None, models=models, adverse=adverse)
    assert statuses(report.to_dict()) == {"difference": "skipped", "swaps": "ok", "causes": "skipped"}
    selected = models["old"].predict(X[["a"]]) == (adverse or "repaid")
    assert table(report, "swaps", "counts")["newly_selected"].tolist() == [(selected & (X.full < 0.5)).sum()]
    assert reportgen.verify(report, models, X)


def test_columns_with_names_of_several_parts_are_verified(rng):
    X, y = prices(rng, 50)
    X = X[["a", "b"]].set_axis(pd.MultiIndex.from_tuples([("x", "a"), ("x", "b")]), axis=1)
    models = {name: LinearRegression().fit(X.to_numpy(), target) for name, target in (("old", y + 1), ("new", y))}
    assert reportgen.verify(compared(X, y, Names(), models=models), models, X, y)


def test_a_model_without_names_is_not_given_anothers_scores(rng):
    X, y = prices(rng, 100)
    X = X[["full", "a", "b"]]
    models = {"old": LinearRegression().fit(X[["a", "b"]].to_numpy(), y), "new": "full"}
    report = compared(X, y, Names(), models=models)
    assert provenance(report)["models"][0]["columns"] == ["a", "b"]
    assert reportgen.verify(report, models, X, y)


def test_each_model_has_its_own_transform_and_out_of_fold_predictions(rng):
    X, y = prices(rng, 200)
    inputs = X[["a", "b"]]
    models = {"old": LinearRegression().fit(inputs, y), "new": LinearRegression().fit(inputs, np.log(y))}
    report = compared(X, y, models=models, target_transform={"new": "log"}, predictions={"old": "partial"})
    expected = (np.exp(models["new"].predict(inputs)) - y).abs().mean() - (X.partial - y).abs().mean()
    assert difference(report, "mae")["difference"] == pytest.approx(expected)
    assert "For “new”: It was fitted to the log" in report.to_dict()["introduction"]
    assert reportgen.verify(report, models, X, y)


def test_a_rate_against_a_booster_with_an_offset(rng):
    X = pd.DataFrame({"a": rng.normal(size=400), "years": rng.uniform(0.2, 2, 400)})
    X["log_years"] = np.log(X.years)
    y = pd.Series(rng.poisson(X.years * np.exp(0.5 * X.a)), name="claims")
    glm = PoissonRegressor().fit(X[["a"]], y / X.years, sample_weight=X.years)
    booster = xgboost.XGBRegressor(objective="count:poisson", **XGBOOST).fit(X[["a"]], y, base_margin=X.log_years)
    models = {"old": glm, "new": booster}
    report = compared(X, y, models=models, exposure="years", offset={"new": "log_years"})
    totals = glm.predict(X[["a"]]) * X.years, booster.predict(X[["a"]], base_margin=X.log_years)
    old, new = (metrics.mean_poisson_deviance(y, total) for total in totals)
    first = table(report, "difference", "metrics").iloc[0]
    assert (first["metric"], first["difference"]) == ("deviance", pytest.approx(new - old, rel=1e-4))
    assert reportgen.verify(report, models, X, y)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["partial", "full"], {}, "by name"),
        ({"old": "partial"}, {}, "2 to 5 models, not 1"),
        (dict.fromkeys("abcdef", "full"), {}, "not 6"),
        ({1: "full", "1": "partial"}, {}, "name of its own"),
        ({"old": "partial", "new": "ful"}, {}, "model 'new'.*Did you mean 'full'"),
        ({"old": "partial", "new": None}, {}, "model 'new'.*no model"),
        (None, {"threshold": {"neww": 0.3}}, "Did you mean 'new'"),
        (None, {"threshold": {"new": 30}}, "model 'new'.*from 0 to 1"),
        (None, {"config": {"use": {"predictions": "full"}}}, "not whose they are"),
    ],
)
def test_bad_input(rng, models, options, message):
    with pytest.raises(InputError, match=message):
        compared(*loans(rng, 50), models=models, **options)


def test_models_of_different_targets_are_refused(rng):
    X, y = loans(rng, 90)
    two, three = (LogisticRegression().fit(X[["a"]], labels) for labels in (y, np.arange(90) % 3))
    with pytest.raises(InputError, match="same target"):
        compared(X, y, models={"old": two, "new": three})
    with pytest.raises(InputError, match="same labels"):
        compared(X, None, models={"old": three, "new": LogisticRegression().fit(X[["a"]], np.arange(90) % 4)})


def test_a_plugin_serves_the_kinds_whose_hooks_it_has(rng):
    X, y = prices(rng, 30)
    report = reportgen.compare({"old": "partial", "new": "full"}, X, y, plugins=[Both(), Broken()])
    assert statuses(report.to_dict()) == {"both": "ok", "broken": "failed"}
    assert section(report, "both")["summary"] == "old new"
    assert (
        section(reportgen.explain(None, X, y, predictions="full", plugins=[Both()]), "both")["summary"] == "One model."
    )
    with pytest.raises(InputError, match="'names' is for a comparison report"):
        reportgen.explain(None, X, y, predictions="full", plugins=[Names()])
    with pytest.raises(InputError, match="'data' is for a review report"):
        compared(X, y, "data")


def test_one_configuration_serves_both_kinds(rng):
    X, y = prices(rng, 30)
    off = {name: {"enabled": False} for name in ("leakage", "swaps", "difference")}
    config = {"report": {"sections": ["data"]}, "plugins": off, "use": {"benchmark": "partial"}}
    comparison, review = compared(X, y, config=config), reportgen.explain(None, X, y, predictions="full", config=config)
    assert (names(comparison), provenance(comparison)["switched_off"]) == (["causes"], ["swaps", "difference"])
    assert (names(review), provenance(review)["switched_off"]) == (["data"], ["leakage"])
    assert names(compared(X, y, config={"report": {"sections": ["data", "causes"]}})) == ["causes"]


def test_a_report_of_the_release_is_a_review():
    path = Path(__file__).parents[1] / "document/format_1/report.json"
    assert "kind" not in json.loads(path.read_bytes())
    assert (read_saved(path).record["kind"], read_saved(path).record["provenance"]["models"]) == ("review", [])


@pytest.mark.long
def test_check_plugin_runs_each_kind_that_a_plugin_serves():
    reports = check_plugin(Both(), formats=["json"])
    assert section(reports["binary"], "both")["summary"] == "One model."
    assert section(reports["binary, comparison"], "both")["summary"].endswith("vendor")
    with pytest.raises(AssertionError, match="'regression', it raised ZeroDivisionError"):
        check_plugin(Broken())


def test_the_training_rows_are_fingerprinted_under_no_model(rng, tmp_path):
    (X, y), train = loans(rng, 200), loans(rng, 200)[0]
    compared(X, y, "swaps", X_train=train).save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text("utf-8")
    assert text.count("Training fingerprint") == 1
    assert "which saw which is not known" in text
