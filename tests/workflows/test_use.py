"""What is said of a model's use holds in every call: in Python, on the command line and in the configuration."""

import json
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen import shared
from tests.support import (
    CATBOOST,
    LIGHTGBM,
    XGBOOST,
    cli,
    events,
    forest_classifier,
    forest_regressor,
    model_flags,
    normal_table,
    provenance,
    run_on_file,
    section,
    visible_text,
)

pytestmark = pytest.mark.usefixtures("own_folder")
INPUTS = list("abcd")


def recorded(model, X, y=None, **use):
    report = reportgen.explain(model, X, y, plugins=[], **use)
    report.save("report.json")
    assert reportgen.verify("report.json", model, X, y)
    return report.to_dict()


@pytest.fixture
def scorecard(rng):
    X = normal_table(rng, 2000)
    y = events(rng, -3 + X.a + X.b / 2).map({0: "repaid", 1: "default"})
    model = LogisticRegression().fit(X, y)
    return model, X, y, model.predict_proba(X)[:, 0]


@pytest.mark.parametrize("way", ["argument", "configuration", "both"])
def test_the_cut_off_makes_every_decision(scorecard, way):
    model, X, y, default = scorecard
    use = {"threshold": 0.08, "adverse": "default"}
    given = {
        "argument": use,
        "configuration": {"config": {"use": use}},
        "both": use | {"config": {"use": {"threshold": 0.9}}},
    }
    record = recorded(model, X, y, **given[way])
    made = record["provenance"]
    assert (made["output"], made["use"]["threshold"]) == ("default", 0.08)
    assert made["metrics"]["accuracy"] == pytest.approx(((default >= 0.08) == (y == "default")).mean())
    assert f"“default” is 8% or more: that is {(default >= 0.08).mean():.0%} of the rows" in record["introduction"]


def test_the_cut_off_stays_on_the_adverse_class_when_another_is_explained(scorecard):
    model, X, y, default = scorecard
    ctx = reportgen.Context(model, X, y, output="repaid", config={"use": {"threshold": 0.08, "adverse": "default"}})
    assert shared.selected(ctx).tolist() == (default >= 0.08).tolist()
    assert ctx.predicts.cut_off == pytest.approx(0.92)


def test_a_row_at_the_cut_off_is_selected_unless_low_is_adverse():
    X = pd.DataFrame({"p": [0.25, 0.5, 0.75] * 4})
    for use, expected in [({}, [False, True, True]), ({"adverse": "low"}, [True, False, False])]:
        ctx = reportgen.Context(lambda rows: rows.p, X, config={"use": use | {"threshold": 0.5}})
        assert shared.selected(ctx)[:3].tolist() == expected
    ctx = reportgen.Context(lambda rows: np.c_[1 - rows.p, rows.p], X, config={"use": {"threshold": 0.5}})
    assert shared.decisions(ctx)[:3].tolist() == [0, 1, 1]


def test_among_many_classes_the_cut_off_is_on_one(rng):
    X = normal_table(rng, 600)
    y = np.digitize(X.a + rng.normal(size=600), [-1, 1])
    model = LogisticRegression().fit(X, y)
    stated = model.predict_proba(X)
    decided = np.where(stated[:, 2] >= 0.2, 2, stated[:, :2].argmax(axis=1))
    made = recorded(model, X, y, threshold=0.2, adverse=2)["provenance"]
    assert made["metrics"]["accuracy"] == pytest.approx((decided == y).mean())


def test_case_and_reasons_take_the_use_from_the_configuration(scorecard):
    model, X, _, default = scorecard
    config = {"use": {"threshold": 0.08, "adverse": "default", "entity": "absent", "time": "absent"}}
    page = reportgen.case(model, X, 0, config=config).to_dict()
    assert (page["threshold"], page["prediction"]) == (0.08, pytest.approx(default[0]))
    found = reportgen.reasons(model, X[:50], config=config, reference="cutoff", reference_size=5)
    assert found.attrs["reportgen"]["reference"]["cut_off"] == 0.08


def policies(rng, rows=1500):
    X = normal_table(rng, rows).assign(years=rng.uniform(0.1, 1, rows))
    X["log_years"] = np.log(X.years)
    X["with_prior"] = X.log_years + rng.normal(0, 0.3, rows)
    return X, pd.Series(rng.poisson(X.years * np.exp(-0.5 + 0.6 * X.a)), name="y")


def xgboost_wrapper(X, y, offset):
    model = xgboost.XGBRegressor(objective="count:poisson", **XGBOOST).fit(X, y, base_margin=offset)
    return model, model.predict(X, base_margin=offset)


def xgboost_booster(X, y, offset):
    model, totals = xgboost_wrapper(X, y, offset)
    return model.get_booster(), totals


def lightgbm_pipeline(X, y, offset):
    model = make_pipeline(StandardScaler(), lightgbm.LGBMRegressor(objective="poisson", **LIGHTGBM))
    model.fit(X, y, lgbmregressor__init_score=offset)
    return model, np.exp(model.predict(X, raw_score=True) + offset)


def catboost_regressor(X, y, offset):
    pool = catboost.Pool(X, y, baseline=offset.to_numpy())
    model = catboost.CatBoostRegressor(loss_function="Poisson", **CATBOOST).fit(pool)
    return model, model.predict(pool)


@pytest.mark.parametrize("fit", [xgboost_wrapper, xgboost_booster, lightgbm_pipeline, catboost_regressor])
@pytest.mark.parametrize(
    ("offset", "exposure", "route"),
    [("log_years", "years", "trees"), ("with_prior", "years", "predict"), ("log_years", None, "predict")],
)
def test_an_offset_is_added_as_the_library_adds_it(rng, fit, offset, exposure, route):
    X, y = policies(rng)
    model, totals = fit(X[INPUTS], y, X[offset])
    use = {"offset": offset, "exposure": exposure}
    made = recorded(model, X, y, **use)["provenance"]
    assert made["route"] == route
    assert made["metrics"]["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, totals), rel=1e-5)
    assert made["metrics"]["actual_over_expected"] == pytest.approx(y.sum() / totals.sum(), rel=1e-5)
    rates = np.asarray(totals / (X.years if exposure else 1))
    assert reportgen.case(model, X, 7, y=y, **use).to_dict()["prediction"] == pytest.approx(rates[7], rel=1e-5)
    found = reportgen.reasons(model, X[:30], adverse="high", reference_size=3, **use)
    np.testing.assert_allclose(found.prediction, rates[:30], rtol=1e-5)


def test_an_offset_works_from_files(rng):
    X, y = policies(rng)
    model, totals = xgboost_wrapper(X[INPUTS], y, X.log_years)
    model.save_model("model.json")
    X.assign(y=y).to_csv("rows.csv", index=False)
    flags = ["--model", "model.json", "--offset", "log_years", "--exposure", "years"]
    made = run_on_file("rows.csv", *flags, "--train", "rows.csv")
    assert made["metrics"]["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, totals), rel=1e-5)
    done = cli("verify", "report.json", "--model", "model.json", "--data", "rows.csv", "--train", "rows.csv")
    assert done.returncode == 0, done.stdout + done.stderr
    assert cli("reasons", "rows.csv", *flags, "--adverse", "high", "-o", "reasons.csv").returncode == 0
    np.testing.assert_allclose(pd.read_csv("reasons.csv").prediction, totals / X.years, rtol=1e-5)
    assert cli("case", "rows.csv", *flags, "--row", 3, "--target", "y", "-o", "case.json").returncode == 0
    assert json.loads(Path("case.json").read_text())["prediction"] == pytest.approx(totals[3] / X.years[3], rel=1e-5)


def test_an_offset_that_stops_following_the_exposure_is_refused(rng):
    X, y = policies(rng)
    model, _ = xgboost_wrapper(X[INPUTS], y, X.log_years)
    X.loc[1200:, "log_years"] += 1
    with pytest.raises(reportgen.InputError, match="same way throughout"):
        reportgen.reasons(model, X, adverse="high", offset="log_years", exposure="years")


@pytest.mark.parametrize(
    ("model", "cause"),
    [(PoissonRegressor(), "takes no offset"), (xgboost.XGBRegressor(**XGBOOST), "log link")],
)
def test_an_offset_that_cannot_be_honoured_is_refused(rng, model, cause):
    X, y = policies(rng)
    with pytest.raises(reportgen.InputError, match=cause):
        reportgen.explain(model.fit(X[INPUTS], y), X, y, offset="log_years", exposure="years")


@pytest.mark.parametrize("named", [True, False])
def test_with_exposure_alone_the_model_gives_a_rate(rng, named):
    X, y = policies(rng)
    X = X[[*INPUTS, "years"]].assign(w=rng.uniform(1, 3, len(X)))
    inputs = X[INPUTS] if named else X[INPUTS].to_numpy()
    model = PoissonRegressor(alpha=0).fit(inputs, y / X.years, sample_weight=X.years)
    X.loc[:4, "years"] = 0
    record = recorded(model, X, y, exposure="years", weights="w")
    made, totals = record["provenance"], (model.predict(inputs) * X.years)[5:]
    assert made["rows_set_aside"] == 5
    assert made["metrics"]["deviance"] == pytest.approx(
        metrics.mean_poisson_deviance(y[5:], totals, sample_weight=X.w[5:])
    )
    assert made["metrics"]["mean_prediction"] == pytest.approx((totals * X.w[5:]).sum() / (X.years * X.w).sum())
    assert "y per unit of years" in record["introduction"]


@pytest.mark.parametrize(("transform", "forward", "back"), [("log", np.log, np.exp), ("log1p", np.log1p, np.expm1)])
def test_a_model_of_logs_is_reviewed_in_natural_units_on_the_tree_route(rng, transform, forward, back):
    X = normal_table(rng, 600)
    y = np.exp(3 + X.a + rng.normal(0, 0.3, 600))
    model = forest_regressor().fit(X, forward(y))
    natural = back(model.predict(X))
    made = recorded(model, X, y, target_transform=transform)["provenance"]
    assert (made["route"], made["metrics"]["r2"]) == ("trees", pytest.approx(metrics.r2_score(y, natural)))
    found = reportgen.reasons(model, X, adverse="high", target_transform=transform, contributions=True)
    np.testing.assert_allclose(found.filter(regex="^(base|contribution)").sum(axis=1), natural)


def test_a_baseline_is_fitted_in_logs_and_holds_out_whole_entities(rng):
    table = normal_table(rng, 800).assign(store=np.arange(800) % 40)
    table["y"] = np.exp(3 + table.a + rng.normal(0, 0.1, 800))
    table.to_csv("rows.csv", index=False)
    made = run_on_file("rows.csv", "--target-transform", "log", "--entity", "store")
    assert (made["rows"], made["columns"]) == (200, INPUTS)
    assert "share 10 values of store" in json.loads(Path("report.json").read_text())["introduction"]
    assert made["metrics"]["r2"] > 0.7
    assert cli("verify", "report.json", "--data", "rows.csv").returncode == 0


def test_a_baseline_counts_the_rows_that_it_set_aside(rng):
    table = normal_table(rng, 300, "ab")
    table["y"] = (table.a + rng.normal(size=300)).where(table.index >= 40)
    table.to_csv("rows.csv", index=False)
    assert run_on_file("rows.csv")["rows_set_aside"] == 40


def test_predictions_alone_are_judged_and_nothing_is_said_of_inputs(scorecard):
    _, X, y, default = scorecard
    X = X.assign(score=default)
    use = {"predictions": "score", "adverse": "default", "threshold": 0.08}
    made = recorded(None, X, y, **use)["provenance"]
    assert made["metrics"]["auc"] == pytest.approx(metrics.roc_auc_score(y == "default", default))
    assert (made["route"], made["fingerprints"]["model"], made["columns"]) == ("given", None, INPUTS)
    assert not reportgen.verify("report.json", None, X.assign(score=default / 2), y)
    report = reportgen.explain(None, X, y, plugins=["importance", "dependence", "waterfall"], **use)
    assert {section(report, name)["status"] for name in ("importance", "dependence", "waterfall")} == {"skipped"}

    X.assign(y=y).to_csv("rows.csv", index=False)
    from_file = run_on_file("rows.csv", "--predictions", "score", "--adverse", "default", "--threshold", 0.08)
    assert from_file["metrics"] == pytest.approx(made["metrics"])
    assert cli("verify", "report.json", "--data", "rows.csv").returncode == 0


def test_out_of_fold_predictions_are_what_is_judged(rng):
    X = normal_table(rng, 300)
    y = events(rng, X.a)
    model = forest_classifier(min_samples_leaf=1)
    out_of_fold = cross_val_predict(model, X, y, method="predict_proba")[:, 1]
    made = recorded(model.fit(X, y), X.assign(oof=out_of_fold), y, predictions="oof")["provenance"]
    assert made["metrics"]["auc"] == pytest.approx(metrics.roc_auc_score(y, out_of_fold))
    assert made["metrics"]["accuracy"] == pytest.approx(((out_of_fold > 0.5) == y).mean())


def test_an_entity_is_withheld_and_a_level_needs_five_of_them(rng):
    people = np.repeat([f"person-{number}" for number in range(12)], 20)
    X = normal_table(rng, 240, "a").assign(who=people, job=np.where(people < "person-11", "judge", "clerk"))
    ctx = reportgen.Context(lambda rows: rows.a, X, config={"use": {"entity": "who"}})
    assert ctx.column("who").show("person-1") == "(withheld)"
    assert [ctx.column("job").show(job) for job in ("judge", "clerk")] == ["(a rare level)", "clerk"]
    assert list(ctx.column("job").groups().cat.categories) == ["clerk"]


def test_a_switched_off_section_is_named_on_page_one_and_in_the_record(scorecard):
    model, X, y, _ = scorecard
    report = reportgen.explain(model, X, y, plugins=["data"], config={"plugins": {"segments": {"enabled": False}}})
    assert "The segments section was not run." in visible_text(report.to_html().split("<nav")[0])
    assert provenance(report)["switched_off"] == ["segments"]


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ({"threshold": 8}, "from 0 to 1"),
        ({"adverse": "defalt"}, "Did you mean 'default'"),
        ({"exposure": "a"}, "classifier|negative"),
        ({"target_transform": "log"}, "classifier"),
        ({"target_transform": "sqrt"}, "log1p"),
        ({"entity": "custmer"}, "not in the data"),
        ({"config": {"use": {"treshold": 0.1}}}, "threshold"),
    ],
)
def test_a_use_that_does_not_fit_is_refused(scorecard, use, cause):
    model, X, y, _ = scorecard
    with pytest.raises(reportgen.InputError, match=cause):
        reportgen.explain(model, X, y, **use)


def test_a_cases_interval_leaves_out_its_own_entity(rng):
    X = normal_table(rng, 200, "a").assign(who=np.arange(200) // 10)
    page = reportgen.case(lambda rows: rows.a, X, 0, y=X.a + rng.normal(size=200), entity="who")
    assert page.to_dict()["certainty"]["rows"] == 190


def test_verify_holds_the_configuration_to_the_recorded_use(scorecard):
    model, X, y, _ = scorecard
    X.assign(y=y).to_csv("rows.csv", index=False)
    Path("use.toml").write_text('[use]\nthreshold = 0.08\nadverse = "default"\n')
    flags = [*model_flags(model), "--config", "use.toml"]
    assert run_on_file("rows.csv", *flags)["use"]["threshold"] == 0.08
    assert cli("verify", "report.json", "--data", "rows.csv", *flags).returncode == 0
    Path("use.toml").write_text("[use]\nthreshold = 0.1\n")
    assert "use.threshold" in cli("verify", "report.json", "--data", "rows.csv", *flags).stdout
