"""The fairness section, against fairlearn, the model's own predict and planted truths."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtr
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen
from reportgen import Context, InputError
from reportgen_plugins.fairness import Fairness
from tests.support import cli, codes, events, forest_classifier, forest_regressor, model_flags, section, visible_text

ROWS = 2400
INPUTS = ["debt", "hours"]


def applicants(rng, shift=1.5, rows=ROWS):
    """Women work fewer hours, by `shift` standard deviations, and fewer hours mean more defaults."""
    sex = rng.choice(["female", "male"], rows, p=[0.4, 0.6])
    X = pd.DataFrame({"debt": rng.normal(size=rows), "hours": rng.normal(size=rows) - shift * (sex == "female")})
    return X.assign(sex=sex), events(rng, X.debt - X.hours - 1)


def scorecard(X, y):
    return LogisticRegression().fit(X[INPUTS], y)


def review(model, X, y=None, *, options=None, columns=None, **use):
    """The section itself, with no chart drawn."""
    config = {"use": {"protected": ["sex"], **use}, "columns": columns or {}}
    return Fairness(**options or {}).section(Context(model, X, y, config=config))


def scores_alone(X, scores, y=None, **use):
    return review(None, X.assign(score=scores), y, predictions="score", **use)


def table(result, name, index=None):
    data = next(block.data for block in result.blocks if isinstance(block, reportgen.Table) and block.name == name)
    return data if index is None else data.set_index(index)


def raised(result):
    return {finding.code: finding for finding in result.findings}


@pytest.mark.parametrize("threshold", [None, 0.3])
@pytest.mark.parametrize("adverse", [0, 1])
def test_rates_equal_fairlearns(rng, threshold, adverse):
    fairlearn = pytest.importorskip("fairlearn.metrics")
    X, y = applicants(rng, rows=600)
    model, weights = scorecard(X, y), rng.uniform(0.5, 3, len(X))
    result = review(model, X.assign(w=weights), y, adverse=adverse, threshold=threshold, weights="w")
    selected = model.predict_proba(X[INPUTS])[:, adverse] >= (threshold or 0.5)
    measures = {
        "selected": fairlearn.selection_rate,
        "false_positive_rate": fairlearn.false_positive_rate,
        "false_negative_rate": fairlearn.false_negative_rate,
    }
    expected = fairlearn.MetricFrame(
        metrics=measures,
        y_true=(y == adverse) * 1,
        y_pred=selected * 1,
        sensitive_features=X.sex,
        sample_params={name: {"sample_weight": weights} for name in measures},
    ).by_group
    impact = table(result, "impact", "group").loc[expected.index]
    assert impact[list(measures)].to_numpy() == pytest.approx(expected.to_numpy())
    assert impact["rate"].tolist() == pytest.approx((1 - expected["selected"]).tolist())
    ratio = fairlearn.demographic_parity_ratio(y, ~selected, sensitive_features=X.sex, sample_weight=weights)
    assert impact["ratio"].min() == pytest.approx(ratio)
    cutoffs = table(result, "cutoffs")
    assert cutoffs["ratio"][cutoffs["in_use"]].tolist() == pytest.approx([ratio])


def test_the_three_findings_stand_together_and_replace_only_the_gap_in_selection(rng):
    X, y = applicants(rng)
    X["sex"] = (X.sex == "female") * 1
    model = forest_classifier(max_depth=5).fit(X, y)
    sections = ["fairness", "segments"]
    report = reportgen.explain(model, X, y, protected="sex", adverse=1, plugins=sections, strict=True)
    assert {"impact-ratio", "protected-input", "proxy"} <= set(codes(report))
    assert not any("selection rate" in finding["message"] for finding in report.findings)
    assert "selection rate" in section(report, "segments")["summary"]
    text = visible_text(report.to_html())
    assert "The protected column is sex." in text
    assert "adverse impact ratio" in text and text.count("four-fifths") == 1


def test_the_finding_names_the_harmed_group_and_the_limit_is_an_option(rng):
    X, y = applicants(rng)
    result = review(scorecard(X, y), X, y, adverse=1)
    finding = raised(result)["impact-ratio"]
    assert finding.message.startswith("Where sex is female,")
    assert (finding.value, finding.limit) == (table(result, "impact", "group")["ratio"]["female"], 0.8)
    assert "impact-ratio" not in raised(review(scorecard(X, y), X, y, adverse=1, options={"ratio": 0.3}))


def test_a_random_group_raises_nothing(rng):
    X, y = applicants(rng, shift=0)
    X["country"] = rng.integers(0, 25, ROWS)
    result = review(scorecard(X, y), X, y, adverse=1, protected=["sex", "country"])
    assert not result.findings
    assert "That is within the limit of 0.8." in result.summary
    assert "to judge the ratio. By country, against the limit of" in " ".join(result.gaps)
    assert result.front[0].text.startswith("Adverse impact ratios. By country") and "By sex" in result.front[0].text


def test_a_rare_adverse_outcome_is_judged_by_its_own_ratio(rng):
    X = pd.DataFrame({"sex": np.repeat(["female", "male"], 5000)})
    scores = np.r_[np.arange(5000) < 150, np.arange(5000) < 50] * 0.8 + 0.1
    finding = raised(scores_alone(X, scores, events(rng, scores), adverse=1, threshold=0.5))["impact-ratio"]
    assert (finding.value, finding.limit) == pytest.approx((3, 1.25))
    assert "Where sex is female, 3.0% get the adverse outcome, against 1.0%" in finding.message


@pytest.mark.parametrize(
    ("own", "reference", "limit"),
    [
        (0.2, 0.099, 1.25),
        (0.2, 0.101, 1.252),
        (0.29, 0.116, 1.287),
        (0.35, 0.19, 1.46),
        (0.26, 0.19, None),
        (0.38, 0.249, None),
        (0.38, 0.251, None),
        (0.43, 0.249, 0.8),
        (0.43, 0.251, 0.8),
    ],
)
def test_the_limit_on_adverse_rates_has_no_step(own, reference, limit):
    X = pd.DataFrame({"sex": np.repeat(["female", "male"], 5000)})
    scores = np.r_[np.arange(5000) < 5000 * own, np.arange(5000) < 5000 * reference] * 10.0
    findings = scores_alone(X, scores, adverse="high", threshold=5).findings
    assert [finding.limit for finding in findings] == pytest.approx([limit] if limit else [], abs=0.001)


def test_page_one_gives_the_ratio_that_fails_beside_the_one_that_passes():
    X = pd.DataFrame({"sex": np.repeat(["female", "male"], 5000)})
    scores = np.r_[np.arange(5000) < 750, np.arange(5000) < 250] * 10.0
    result = scores_alone(X, scores, adverse="high", threshold=5)
    assert "limit 0.8; ratio of adverse rates 3.00 (" in result.front[0].text
    assert "a ratio of adverse rates of 3.00" in result.findings[0].message


def test_the_chart_draws_each_limit_only_where_it_holds(rng):
    X = pd.DataFrame({"sex": np.repeat(["female", "male"], 5000)})
    scores = rng.normal(size=10_000) + 0.45 * (X.sex == "male")
    result = scores_alone(X, scores, adverse="high", threshold=1.1)
    figure = next(block for block in result.blocks if isinstance(block, reportgen.Figure))
    figure.draw(ax := Figure().subplots(), figure.data)
    lines = {line.get_label(): line for line in ax.lines}
    women, men = (
        np.array([(scores[X.sex == sex] >= cut).mean() for cut in figure.data["threshold"]]) for sex in X.sex.unique()
    )
    assert np.isnan(lines["Limit"].get_ydata()).tolist() == (women >= 0.25).tolist()
    fails = (women >= 0.25) & ((1 - men) / (1 - women) < 0.8)
    assert fails.any()
    assert lines["Impact ratio under 0.8"].get_xdata() == pytest.approx((women + men)[fails] / 2)


@pytest.mark.parametrize(("cases", "found", "is_said"), [(30, 0, True), (6, 0, False), (300, 45, False)])
def test_a_group_whose_cases_go_unfound_is_named(cases, found, is_said):
    X, place = pd.DataFrame({"sex": np.repeat(["female", "male"], 3000)}), np.arange(3000)
    y, scores = np.r_[place < cases, place < 300] * 1, np.r_[place < found, place % 4 == 0] * 0.8 + 0.1
    result = scores_alone(X, scores, y, adverse=1, threshold=0.5)
    said = f"Where sex is female, the model finds none of the {cases} rows of “1”, against 25% elsewhere"
    for text in (result.summary, raised(result)["impact-ratio"].message):
        assert (said in text) == ("the model finds" in text) == is_said


def test_without_the_adverse_outcome_it_gives_plain_rates(rng):
    X, y = applicants(rng)
    model = scorecard(X, y)
    result = review(model, X)
    assert set(raised(result)) == {"proxy"}
    assert "give adverse" in result.summary
    assert "give adverse" in result.gaps[0]
    expected = pd.Series(model.predict(X[INPUTS])).groupby(X.sex).mean()
    assert table(result, "rates", "group")["selected"].to_dict() == pytest.approx(expected.to_dict())


def test_a_cut_off_that_selects_nobody_gives_no_all_clear(rng):
    X, y = applicants(rng, rows=300)
    result = review(scorecard(X, y), X, y, adverse=1, threshold=0.9999)
    assert result.summary.startswith("No row gets the adverse outcome")
    assert "within the limit" not in result.summary


@pytest.mark.parametrize(("adverse", "harmed"), [("low", "female"), ("high", "male")])
def test_a_regression_is_judged_only_at_a_cut_off(rng, adverse, harmed):
    X, _ = applicants(rng, rows=900)
    X["years"] = rng.uniform(0.1, 1, len(X))
    y = (6 + X.hours).clip(0.1) * X.years
    model = forest_regressor(max_depth=4).fit(X[INPUTS], y / X.years)
    predicted = pd.Series(model.predict(X[INPUTS]))
    result = review(model, X, y, adverse=adverse, threshold=5.5, exposure="years")
    assert f"sex is {harmed}," in raised(result)["impact-ratio"].message
    impact, favourable = table(result, "impact", "group"), (predicted >= 5.5) == (adverse == "low")
    assert impact["rate"].to_dict() == pytest.approx(favourable.groupby(X.sex).mean().to_dict())
    assert impact["actual"].to_dict() == pytest.approx(
        (y.groupby(X.sex).sum() / X.years.groupby(X.sex).sum()).to_dict()
    )

    result = review(model, X, y, adverse=adverse, exposure="years")
    assert "impact-ratio" not in raised(result)
    assert "give threshold" in result.gaps[0]
    for row in table(result, "cutoffs").itertuples():
        rates = ((predicted >= row.threshold) == (adverse == "low")).groupby(X.sex).mean()
        assert row.ratio == pytest.approx(rates[harmed] / rates.drop(harmed).item())


@pytest.mark.parametrize("threshold", [None, 0.2])
def test_among_many_classes_all_but_the_adverse_one_are_favourable(rng, threshold):
    X, _ = applicants(rng, rows=900)
    y = pd.cut(X.hours + rng.normal(size=len(X)), [-np.inf, -1, 0.5, np.inf], labels=["refuse", "refer", "accept"])
    model = forest_classifier(max_depth=4).fit(X[INPUTS], y.astype(str))
    refused = model.predict_proba(X[INPUTS])[:, 2] >= threshold if threshold else model.predict(X[INPUTS]) == "refuse"
    result = review(model, X, y.astype(str), adverse="refuse", threshold=threshold)
    expected = pd.Series(~refused).groupby(X.sex).mean()
    assert table(result, "impact", "group")["rate"].to_dict() == pytest.approx(expected.to_dict())


def test_few_entities_make_a_gap_unclear():
    person = np.arange(2000) // 100
    X = pd.DataFrame({"sex": person % 2, "person": person})
    scores = np.isin(person, [0, 2, 4, 6, 8, 1, 3, 5]) * 10.0
    assert raised(scores_alone(X, scores, adverse="high", threshold=5))
    clustered = scores_alone(X, scores, adverse="high", threshold=5, entity="person")
    assert not clustered.findings
    assert "Too few rows" in clustered.gaps[0]


@pytest.mark.parametrize("model", [LogisticRegression(), forest_classifier(max_depth=5)], ids=["linear", "trees"])
def test_flips_are_those_of_the_models_own_predict(rng, model):
    X, _ = applicants(rng, rows=900)
    X["sex"] = X.sex.mask(rng.random(len(X)) < 0.1, "other")
    y = events(rng, X.debt + (X.sex == "male"))
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough"), model).fit(X, y)
    decisions = np.array([model.predict_proba(X.assign(sex=sex))[:, 1] >= 0.6 for sex in X.sex.unique()])
    flipped = np.count_nonzero(decisions.any(axis=0) != decisions.all(axis=0))
    finding = raised(review(model, X, y, adverse=1, threshold=0.6))["protected-input"]
    assert finding.value == flipped > 0
    assert f"flips {flipped} of 900 decisions" in finding.message


def test_a_column_that_the_pipeline_drops_is_not_read(rng):
    X, y = applicants(rng, rows=300)
    model = make_pipeline(make_column_transformer(("passthrough", INPUTS)), LogisticRegression()).fit(X, y)
    result = review(model, X, y, adverse=1)
    assert "protected-input" not in raised(result)
    assert "changing it moved no prediction" in result.summary


def test_a_protected_input_is_not_called_idle_on_page_one(rng):
    X, y = applicants(rng, shift=0)
    X = X.assign(sex=(X.sex == "male") * 1, noise=rng.normal(size=ROWS))
    model = forest_classifier(max_depth=4, max_features=2).fit(X[:1200], y[:1200])
    given = {"X": X[1200:], "y": y[1200:], "plugins": ["importance", "fairness"]}
    assert (
        "sex"
        in next(f for f in reportgen.explain(model, **given).findings if f["code"] == "unused-features")["features"]
    )
    report = reportgen.explain(model, protected=["sex"], **given)
    assert [finding["code"] for finding in report.findings if "sex" in finding["features"]] == ["protected-input"]


def test_the_gap_is_split_as_a_linear_model_makes_it(rng):
    X, _ = applicants(rng)
    X["w"] = rng.uniform(0.5, 2, ROWS)
    model = LinearRegression().fit(X[INPUTS], 2 * X.hours - 0.5 * X.debt)
    means = X[INPUTS].mul(X.w, axis=0).groupby(X.sex).sum().div(X.w.groupby(X.sex).sum(), axis=0)
    expected = (means.loc["female"] - means.loc["male"]) * [-0.5, 2]
    parts = table(review(model, X, adverse="low", threshold=0, weights="w"), "gap", "feature")["part"]
    assert parts.sum() == pytest.approx(expected.sum(), abs=1e-9)
    assert parts.to_dict() == pytest.approx(expected.to_dict(), abs=0.08)


def test_the_parts_add_up_to_the_gap_in_probabilities_over_all_rows(rng):
    X, y = applicants(rng)
    model = HistGradientBoostingClassifier(max_iter=10).fit(X[INPUTS], y)
    means = pd.Series(model.predict_proba(X[INPUTS])[:, 1]).groupby(X.sex).mean()
    assert table(review(model, X, y, adverse=1), "gap")["part"].sum() == pytest.approx(means["female"] - means["male"])


def test_a_proxy_must_both_matter_and_tell_the_group(rng):
    X, _ = applicants(rng)
    X["height"] = rng.normal(size=ROWS) + 3 * (X.sex == "male")
    model = LinearRegression().fit(X[[*INPUTS, "height"]], X.debt - X.hours + 0.001 * X.height)
    finding = raised(review(model, X))["proxy"]
    assert finding.features == ("hours", "sex")
    assert (finding.value, finding.limit) == pytest.approx((ndtr(1.5 / 2**0.5), 0.7), abs=0.025)


def test_a_binary_input_has_its_plain_auc(rng):
    X, _ = applicants(rng, rows=600)
    X["hours"] = (rng.random(600) < np.where(X.sex == "male", 0.3, 0.1)) * 1.0
    result = review(LinearRegression().fit(X[INPUTS], X.debt - 3 * X.hours), X)
    assert table(result, "proxies", "feature")["auc"]["hours"] == pytest.approx(roc_auc_score(X.sex == "male", X.hours))


def test_a_proxy_that_does_not_widen_the_gap_is_said_not_to(rng):
    X, _ = applicants(rng, rows=600)
    side = np.where(X.sex == "male", 1, -1)
    X = X.assign(height=rng.normal(size=600) + 2 * side, shift=side * rng.uniform(0, 1, 600))

    def model(rows):
        return -3 * rows["hours"] + 0.3 * rows["height"] + 4 * rows["shift"].abs()

    message = raised(review(model, X))["proxy"].message
    assert "is narrowed by height." in message
    assert "Almost none of that gap comes from shift." in message


def test_age_is_banded_and_changed_to_each_bands_median(rng):
    X = pd.DataFrame({"age": rng.integers(18, 80, 1500).astype(float), "debt": rng.normal(size=1500)})
    X.loc[:99, "age"] = np.nan
    model = HistGradientBoostingClassifier(max_iter=20).fit(X, X.age >= 62)
    result = review(model, X, adverse=True, protected=["age"])
    assert "age is 62 or over, 0.0% get the favourable outcome" in raised(result)["impact-ratio"].message
    assert raised(result)["protected-input"].value == 1500
    assert table(result, "impact", "group")["rows"]["missing"] == 100
    own = review(model, X, adverse=True, protected=["age"], options={"bands": {"age": [40]}})
    assert table(own, "impact")["group"].tolist() == ["under 40", "40 or over", "missing"]


@pytest.mark.parametrize(("name", "cause"), [("age", "not protected"), ("sex", "does not hold numbers")])
def test_bands_must_be_for_a_protected_number(rng, name, cause):
    X, y = applicants(rng, rows=100)
    with pytest.raises(InputError, match=cause):
        review(scorecard(X, y), X, options={"bands": {name: [40]}})


def test_the_harmed_group_among_many_is_on_the_page(rng):
    country = np.arange(8000) % 80
    scores = rng.random(8000) + (country == 79)
    result = scores_alone(pd.DataFrame({"sex": [f"c{n}" for n in country]}), scores, adverse="high", threshold=0.7)
    assert "sex is c79," in raised(result)["impact-ratio"].message
    impact = result.blocks[0]
    assert len(impact.data) == 80
    assert "c79" in impact.data["group"][: impact.most].tolist()


def test_tiny_groups_are_counted_but_not_named(rng):
    X, y = applicants(rng, rows=400)
    X.loc[:2, "sex"] = "intersex"
    result = review(scorecard(X, y), X, y, adverse=1)
    assert set(table(result, "impact")["group"]) == {"female", "male"}
    assert "3 rows in tiny groups of sex could not be compared." in result.gaps


def test_an_all_clear_names_a_small_group_that_fares_far_better(rng):
    X, y = applicants(rng, shift=0)
    X.loc[:19, ["sex", "debt"]] = ["other", -9]
    result = review(scorecard(X, y), X, adverse=1, threshold=0.3)
    assert not result.findings
    assert "Treated better, but too small to be the reference for sex: other." in result.gaps
    assert "No stand-in was sought for the smallest groups of sex: other." in result.gaps


def test_a_withheld_column_has_its_flips_counted_and_nothing_shown(rng):
    X, y = applicants(rng, rows=400)
    X["sex"] = np.where(X.sex == "male", 7771, 7772)
    result = review(LogisticRegression().fit(X, y), X, y, adverse=1, columns={"sex": {"identifier": True}})
    assert set(raised(result)) == {"protected-input"}
    assert [block.name for block in result.blocks] == ["flips"]
    assert "withheld" in result.gaps[0]


def test_it_answers_its_clause_and_the_report_verifies(rng):
    X, y = applicants(rng, rows=300)
    model, config = scorecard(X, y), {"report": {"clauses": ["eu-ai-act"]}}

    def status(report):
        clauses = report.to_dict()["clauses"][0]["clauses"]
        return next((clause["status"] for clause in clauses if "protected group" in clause["asks"]), None)

    report = reportgen.explain(model, X, y, protected=["sex"], adverse=1, plugins=["fairness"], config=config)
    assert status(report) == "computed"
    assert status(reportgen.explain(model, X, y, protected=["sex"], plugins=["fairness"], config=config)) == "missing"
    assert status(reportgen.explain(model, X, y, plugins=["fairness"], config=config)) is None
    assert reportgen.verify(report, model, X, y)
    assert not reportgen.verify(report, model, X.assign(sex=X.sex.to_numpy()[::-1]), y)


@pytest.mark.long
@pytest.mark.parametrize("case", ["baseline", "dropped", "model"])
def test_on_the_command_line(rng, own_folder, case):
    X, y = applicants(rng, rows=800)
    X.assign(y=y).to_csv("data.csv", index=False)
    X[INPUTS].assign(y=y)[:300].to_csv("train.csv", index=False)
    files = [*model_flags(scorecard(X, y)), "--train", "train.csv"] if case == "model" else []
    flags = ["--target", "y", "--protected", "sex", "--adverse", "1", "--plugin", "fairness", "-o", "report.json"]
    done = cli("run", "data.csv", *flags, *files, *(["--drop", "sex"] if case == "dropped" else []))
    assert done.returncode == 0, done.stderr
    record = json.loads(Path("report.json").read_text("utf-8"))
    found = {finding["code"] for finding in record["findings"]}
    assert "impact-ratio" in found
    assert ("protected-input" in found) == ("It reads sex" in record["introduction"]) == (case == "baseline")
    checked = cli("verify", "report.json", "--data", "data.csv", *files)
    assert checked.returncode == 0, checked.stdout + checked.stderr
