"""What a reviewer reads: standard names, the methods that ran, and all-clears that state their reach."""

import numpy as np
import pytest
from scipy.special import expit

import reportgen
from tests.support import events, fit_and_explain, forest_classifier, normal_table, section, visible_text

SECTIONS = ["performance", "confidence", "fairness", "segments", "extrapolation", "leakage", "data"]


def first_column(rows):
    return rows["a"]


def chance(rows):
    positive = expit(2 * rows["a"].to_numpy() - 1)
    return np.column_stack([1 - positive, positive])


@pytest.fixture(scope="module")
def full_report():
    rng = np.random.default_rng(0)
    X = normal_table(rng, 1000, "abc").assign(sex=rng.integers(2, size=1000))
    y = events(rng, 2 * X["a"] + X["sex"] - 1)
    X.loc[::5, "c"] = np.nan
    return fit_and_explain(forest_classifier(), X, y, *SECTIONS, adverse=1, threshold=0.5, protected=["sex"])


def test_a_report_holds_the_names_that_reviewers_search_for(full_report):
    names = [
        *("confusion matrix", "ROC curve", "Gini", "(KS)", "recall", "lift table"),
        *("calibration curve", "reliability diagram", "expected calibration error", "conformal prediction"),
        *("adverse impact ratio", "four-fifths", "demographic parity", "equalised odds", "proxy", "SHAP"),
        *("population stability index (PSI)", "adversarial validation", "covariate shift"),
        *("subgroup analysis", "target leakage", "informative missingness"),
    ]
    text = visible_text(full_report.to_html()).lower()
    assert [name for name in names if name.lower() not in text] == []


def test_methods_describe_only_what_ran(full_report):
    X = normal_table(np.random.default_rng(0), 300)
    bare = reportgen.explain(first_column, X, X["a"] + X["b"], plugins=SECTIONS)
    only_in_full = {
        "performance": "calibration",
        "confidence": "A set holds",
        "segments": "named group",
        "leakage": "training rows",
        "data": "Where a column is missing",
    }
    for name, phrase in only_in_full.items():
        assert phrase in section(full_report, name)["methods"] and phrase not in section(bare, name)["methods"]
    never_ran = {"performance": "weights", "confidence": "An interval", "extrapolation": "trend"}
    for name, phrase in never_ran.items():
        assert phrase not in section(full_report, name)["methods"]


def test_all_clears_on_few_rows_say_so_on_page_one(full_report):
    rng = np.random.default_rng(0)
    X = normal_table(rng, 180, "abc")
    y = events(rng, 2 * X["a"])
    X.loc[::6, "b"] = X.loc[::45, "c"] = np.nan
    small = fit_and_explain(forest_classifier(), X, y, "performance", "segments", "extrapolation", "data")
    for name in ("performance", "segments", "extrapolation"):
        assert "90 rows" in " ".join(section(small, name)["gaps"]) and not section(full_report, name)["gaps"]
    summary = section(small, "data")["summary"]
    assert "15 rows on one side" in summary and "to test c" in summary


def test_gaps_that_are_to_be_expected_share_a_note():
    rng = np.random.default_rng(0)
    X = normal_table(rng, 3000, "a").assign(region=rng.integers(2, size=3000), branch=rng.integers(2, size=3000))
    X["a"] += X["region"] + X["branch"] - 1
    report = reportgen.explain(
        chance, X, events(rng, 2 * X["a"] - 1), groups=["region", "branch"], plugins=["segments"]
    )
    [note] = [finding for finding in report.findings if finding["message"].startswith("The selection rate")]
    assert note["level"] == "note" and sorted(note["features"]) == ["branch", "region"]
    assert "region = " in note["message"] and "branch = " in note["message"]


def test_a_count_from_half_of_the_rows_says_so():
    rng = np.random.default_rng(0)
    X = normal_table(rng, 1200, "a").assign(site=rng.integers(4, size=1200), day=np.arange(1200))
    y = X["a"] + rng.normal(size=1200) * np.where(X["site"] == 3, 5, 0.3)
    report = reportgen.explain(first_column, X, y, time="day", groups=["site"], plugins=["confidence"])
    [note] = [finding for finding in report.findings if finding["code"] == "low-confidence-group"]
    assert f"({(X['site'][600:] == 3).sum()} of the 600 rows measured)" in note["message"]


def test_a_deviance_with_exposure_says_that_it_is_rescaled():
    rng = np.random.default_rng(0)
    X = normal_table(rng, 600, "ab").assign(years=rng.uniform(0.2, 1, 600))
    y = rng.poisson(np.exp(X["a"] + X["b"]) * X["years"])
    report = reportgen.explain(lambda rows: np.exp(rows["a"]), X, y, exposure="years", plugins=["segments"])
    assert "the deviance, rescaled to a row of the mean years" in visible_text(report.to_html())
