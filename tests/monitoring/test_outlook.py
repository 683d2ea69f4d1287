import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.metrics import accuracy_score, mean_poisson_deviance, roc_auc_score

import reportgen
from tests.monitoring.portfolio import applicants, dated, found, outcomes, review, signed, table, watched
from tests.support import codes, normal_table, section


def auc(X, y):
    return roc_auc_score(y, signed()[1].predict_proba(X)[:, 1])


def test_a_fall_is_foreseen_without_outcomes(rng):
    X = applicants(rng, 8000)[0]
    X = X.assign(risk=X.risk / 3)
    report, truth = watched(X, None, "outlook"), auc(X, outcomes(rng, X))
    estimate = table(report, "outlook", "estimates").loc["auc"]
    assert estimate.low < truth < estimate.high < estimate.signed - 0.05
    assert codes(report) == ["performance-drop"]
    assert "cannot see a change in the outcome itself" in section(report, "outlook")["summary"]


def test_outcomes_show_what_the_estimate_cannot(rng):
    X, y = applicants(rng)
    y = y.mask(rng.random(len(y)) < 0.15, 1 - y)
    report = reportgen.monitor(*signed(auc=0.78), X, y, plugins=["outlook"])
    assert table(report, "outlook", "results").value["auc"] == pytest.approx(auc(X, y))
    assert found(report)[:2] == [("threshold-missed", "critical", []), ("performance-drop", "warning", [])]


def test_outcomes_for_the_approved_alone_are_no_fall(rng):
    X, y = applicants(rng, 6000)
    approved = signed()[1].predict_proba(X)[:, 1] < 0.3
    report = watched(X, y.where(approved), "outlook")
    results = table(report, "outlook", "results").loc["auc"]
    assert results.value == pytest.approx(auc(X[approved], y[approved]))
    assert results.high < results.signed - 0.02
    assert not report.findings


def test_a_rise_in_the_rate_is_found_though_the_ranking_holds(rng):
    X = applicants(rng)[0]
    assert "biased" in codes(watched(X, outcomes(rng, X.assign(debt=X.debt + 0.6)), "outlook"))


def test_many_classes(rng):
    def rows(scale):
        X = scale * normal_table(rng, 4000, "abc")
        return X, pd.Series((2 * X.to_numpy() + rng.gumbel(size=X.shape)).argmax(axis=1)).map("grade {}".format)

    model, (X, y) = LogisticRegression().fit(*rows(1)), rows(0.5)
    report = reportgen.monitor(review(model, *rows(1)), model, X, plugins=["outlook"], strict=True)
    assert table(report, "outlook", "estimates").value["accuracy"] == pytest.approx(
        accuracy_score(y, model.predict(X)), abs=0.025
    )


def test_an_amounts_error_follows_the_size_of_the_predictions(rng):
    def rows(low):
        X = pd.DataFrame({"size": rng.uniform(low, 10, 4000)})
        return X, X["size"] * (10 + rng.normal(size=4000))

    model, (X, y) = LinearRegression().fit(*rows(1)), rows(7)
    report = reportgen.monitor(review(model, *rows(1)), model, X, plugins=["outlook"], strict=True)
    assert table(report, "outlook", "estimates").value["rmse"] == pytest.approx((y - model.predict(X)).std(), rel=0.06)


def test_counts_are_per_unit_of_exposure(rng):
    def rows():
        X = normal_table(rng, 2000, "ab").assign(years=rng.uniform(0.1, 2, 2000))
        return X, pd.Series(rng.poisson(X.years * np.exp(0.5 * X.a)), name="claims")

    X, y = rows()
    model, (later, claims) = PoissonRegressor(alpha=0).fit(X[["a", "b"]], y / X.years, X.years), rows()
    report = reportgen.monitor(review(model, X, y, exposure="years"), model, later, claims, strict=True)
    totals = later.years * model.predict(later[["a", "b"]])
    assert table(report, "outlook", "results").value["deviance"] == pytest.approx(mean_poisson_deviance(claims, totals))
    assert report.to_dict()["provenance"]["metrics"]["mean_prediction"] == pytest.approx(
        totals.sum() / later.years.sum()
    )
    assert not report.findings


def test_with_no_outcomes_on_either_side_it_is_skipped(rng):
    model, X = signed()[1], applicants(rng, 200)[0]
    assert section(reportgen.monitor(review(model, X), model, X, plugins=["outlook"]), "outlook")["status"] == "skipped"
    assert np.isfinite(
        table(reportgen.monitor(review(model, X), model, X, outcomes(rng, X)), "outlook", "results").value
    ).all()


def test_figures_from_some_rows_say_so(rng, tmp_path):
    X = dated(applicants(rng, 3000)[0])
    y = outcomes(rng, X.assign(risk=0.0, debt=X.debt + 1)).where(X.index < 1700)
    report = watched(X, y, "outlook", time="day")
    assert codes(report) == ["biased", "performance-drop"]
    for finding in report.findings:
        assert "on the 1,700 rows with an outcome" in finding["message"]
        assert "all the new rows" not in finding["message"]
    report.save(tmp_path / "report.html")
    text = " ".join(re.sub("<[^>]+>", " ", (tmp_path / "report.html").read_text("utf-8")).split())
    assert re.search(r"Measured AUC [\d. to]+ on the 1,700 rows with an outcome", text)
    assert re.search(r"Expected AUC [\d. to]+ on all 3,000 new rows", text)
    assert re.search(r"On all the new rows [^,;]+ On new rows with an outcome .*AUC", text)


def test_no_all_clear_stands_over_a_missed_threshold(rng):
    report = reportgen.monitor(*signed(auc=0.9), *applicants(rng), plugins=["outlook"], strict=True)
    summary = section(report, "outlook")["summary"]
    assert "AUC misses the owner's threshold of 0.900." in summary
    assert "Nothing was found" not in summary


def test_a_fall_in_recall_is_told_though_the_ranking_holds(rng):
    X, y = applicants(rng, 4000, risk=-0.6)
    recall = (signed()[1].predict_proba(X)[y == 1, 1] >= 0.4).mean()
    summary = section(watched(X, y, "outlook"), "outlook")["summary"]
    assert re.search(rf"Recall has clearly fallen, from [\d.]+% to {recall:.1%}", summary)
    assert "Nothing was found" in section(watched(*applicants(rng, 4000), "outlook"), "outlook")["summary"]
