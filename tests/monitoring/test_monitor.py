"""What `monitor` takes, what it takes from the record, and what `verify` makes of its report."""

import json
from pathlib import Path

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.linear_model import LinearRegression, LogisticRegression

import reportgen
from reportgen import InputError, Plugin, Section, hookimpl
from reportgen.testing import check_plugin
from reportgen.workflows.monitoring import sample
from reportgen.workflows.reasons import sources
from tests import stack
from tests.document import released
from tests.monitoring.portfolio import applicants, dated, fit, found, review, signed, table, watched
from tests.support import codes, normal_table, provenance, section


def same_answer(first, second):
    first, second = first.to_dict(), second.to_dict()
    assert first["provenance"]["fingerprints"] == second["provenance"]["fingerprints"]
    assert [one["message"] for one in first["findings"]] == [one["message"] for one in second["findings"]]
    for one, other in zip(first["sections"], second["sections"], strict=True):
        for name, rows in one["tables"].items():
            pd.testing.assert_frame_equal(pd.DataFrame(rows), pd.DataFrame(other["tables"][name]), rtol=1e-8)


@pytest.fixture
def year(rng):
    X, y = applicants(rng, 900, risk=0.5)
    return dated(X).assign(y=y.where(X.index < 700))


def test_pieces_files_and_dask_give_one_answer(year, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_ROWS", 500)
    whole = watched(year.drop(columns="y"), year.y, time="day")
    assert "random 500" in " ".join(section(whole, "outlook")["gaps"])
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 250)
    year.to_parquet(tmp_path / "year.parquet")
    same_answer(whole, watched(tmp_path / "year.parquet", "y", time="day"))
    lazy = dd.from_pandas(year, npartitions=5)
    same_answer(whole, watched(lazy.drop(columns="y"), lazy.y, time="day"))


@pytest.mark.long
def test_a_cluster_gives_the_same_answer(year, monkeypatch):
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 250)
    with LocalCluster(1, 1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        same_answer(watched(year, "y", time="day"), watched(year, "y", time="day", scheduler=cluster.scheduler_address))


def test_the_command_and_verify(year, command):
    signed()[0].save("signed.html")
    joblib.dump(signed()[1], "model.joblib")
    year.to_csv("year.csv", index=False)
    model = ["--model", "model.joblib", "--trust-pickle"]
    flags = ["--target", "y", "--time", "day", "-o", "out.json", "--fail-on", "warning"]
    status, said = command("monitor", "signed.html", "year.csv", *model, *flags)
    assert (status, "[score-drift]" in said) == (1, True)
    assert json.loads(Path("out.json").read_bytes())["kind"] == "monitoring"
    assert command("verify", "out.json", "--data", "year.csv", *model)[0] == 0
    assert reportgen.verify("out.json", signed()[1], year, year.y)
    year.assign(noise=year.noise.mask(year.index == 5, 0)).to_csv("year.csv", index=False)
    status, said = command("verify", "out.json", "--data", "year.csv", *model)
    assert (status, "other values in 'noise'" in said) == (1, True)


def test_the_cut_off_comes_from_the_record(year):
    share = (signed()[1].predict_proba(year)[:, 1] >= 0.4).mean()
    assert f"40% or more: that is {share:.0%}" in watched(year, None, "broken-feed").to_dict()["introduction"]


def test_another_model_is_critical_whichever_plugins_run(rng):
    X, y = applicants(rng, 300)
    assert found(reportgen.monitor(signed()[0], fit(X, y), X, plugins=[])) == [("other-model", "critical", [])]


def test_a_function_is_known_by_its_answers(rng):
    def scorer(slope):
        return lambda rows: 1 / (1 + np.exp(2 - slope * rows.risk - (rows.region == "north")))

    report, later = review(scorer(1), *applicants(rng, 500)), applicants(rng, 300)[0]
    same = reportgen.monitor(report, scorer(1), later, plugins=["outlook"]).to_dict()
    assert "It is the model" in same["introduction"]
    assert "AUC is expected" in same["sections"][0]["summary"]
    assert codes(reportgen.monitor(report, scorer(1.1), later, plugins=[])) == ["other-model"]


def test_arrays_and_nameless_models(rng):
    X = normal_table(rng, 400, "abc")
    y = (X.a > 0).to_numpy()
    model = LogisticRegression().fit(X.to_numpy(), y)
    for then, now in ((X.to_numpy(), X.to_numpy()), (X, X[["c", "b", "a"]].assign(other=1)), (X, X.to_numpy())):
        report = reportgen.monitor(review(model, then, y), model, now, y, plugins=["stability"], strict=True)
        psi = table(report, "stability", "columns").psi
        assert (len(psi), psi.max()) == (3, pytest.approx(0, abs=1e-8))


def test_a_vendors_scores(rng):
    def scored(**options):
        X, y = applicants(rng, **options)
        return X.assign(score=signed()[1].predict_proba(X)[:, 1]), y

    vendor = review(None, *scored(), predictions="score")
    report = reportgen.monitor(vendor, None, scored(risk=1)[0].drop(columns="noise"), strict=True)
    assert found(report) == [("score-drift", "warning", []), ("minor-drift", "note", ["risk"])]
    assert "auc" in table(report, "outlook", "estimates").index


def test_format_1_needs_its_rows():
    (model, X, y), _ = released.study()
    saved = released.FOLDER / "report.json"
    with pytest.raises(InputError, match="reference rows"):
        reportgen.monitor(saved, model, X)
    report = reportgen.monitor(saved, model, X, y, reference_rows=X, reference_y=y, strict=True)
    other_model = [] if stack.has("sklearn", "tree like the release's") else ["other-model"]
    assert codes(report) == [*other_model, "threshold-missed"]
    assert reportgen.verify(report, model, X, y)
    assert codes(reportgen.monitor(saved, model, X, reference_rows=X[::-1], plugins=[])) == [
        *other_model,
        "other-reference",
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: reportgen.monitor(signed()[1], signed()[0], X), "signed report or its path"),
        (lambda X: reportgen.monitor(watched(X, None, "broken-feed"), signed()[1], X), "monitoring report"),
        (lambda X: reportgen.monitor(signed()[0], None, X), "Give that model"),
        (lambda X: reportgen.monitor(signed()[0], fit(X, X.risk, LinearRegression()), X), "predicts the classes"),
        (lambda X: watched(X.drop(columns="debt")), "debt"),
        (lambda X: watched(X, time="dya"), "no column 'dya'"),
        (lambda X: watched(X, [0, 1]), "2 values for 100 rows"),
        (lambda X: watched(X, ["yes"] * 100), "classes"),
        (lambda X: watched(X[:0]), "no rows"),
    ],
)
def test_bad_input_is_refused(rng, call, message):
    with pytest.raises(InputError, match=message):
        call(applicants(rng, 100)[0])


def test_the_profile_keeps_no_ones_values(rng):
    X = pd.DataFrame(
        {
            "postcode": rng.integers(10_000, 99_999, 400) | 1,
            "email": [f"person{n}@example.org" for n in range(400)],
            "town": rng.choice([f"Town{n}" for n in range(70)] + ["Leeds"] * 30, 400),
        }
    )
    profile = review(lambda rows: rows.postcode / 7 + (rows.town == "Leeds"), X).to_dict()["profile"]
    columns = {bins["name"]: bins for bins in profile["columns"]}
    assert not {*columns["postcode"]["edges"]} & {*X.postcode}
    assert (columns["email"]["kind"], columns["email"]["levels"]) == ("withheld", [])
    assert all((X.town == town).mean() >= 0.02 for town in columns["town"]["levels"])
    assert min(share for bins in columns.values() for share in bins["shares"] if share) >= 5 / 400


def test_the_profile_of_a_wide_table_is_small_and_has_the_columns_that_count(rng):
    X = pd.DataFrame(rng.normal(size=(150, 400))).add_prefix("x")
    model = LinearRegression().fit(X, X.x0)
    model.coef_ = 1.0 * (X.columns == "x399")
    profile = review(model, X).to_dict()["profile"]
    assert (len(profile["columns"]), profile["columns"][0]["name"]) == (100, "x399")
    assert len(json.dumps(profile)) < 60_000


def test_a_third_party_adds_a_section_that_check_plugin_tests():
    class Volume(Plugin):
        @hookimpl
        def monitoring_section(self, monitoring):
            return Section(f"{monitoring.whole.rows} rows in {len(monitoring.periods) > 1}.")

    reports = check_plugin(Volume(), formats=[])
    assert section(reports["regression"], "volume")["summary"] == "320 rows in True."
    assert provenance(reports["binary"])["signed"]["rows"] == 160


def test_what_was_signed_and_is_not_followed_is_told_truly(rng):
    model, (X, y) = signed()[1], applicants(rng, 600)
    then = review(model, X.assign(year=2001, sex=rng.choice(["f", "m"], 600)), y, time="year", protected=["sex"])
    later = applicants(rng, 600, risk=1)[0]
    report = reportgen.monitor(then, model, later, plugins=["stability"], strict=True)
    assert "The signed rows have only one value of year, so a season" in report.findings[0]["message"]
    assert any("groups of sex were not followed" in gap for gap in section(report, "stability")["gaps"])
    assert reportgen.verify(report, model, later)


def test_a_score_in_points_is_said_to_have_no_results(rng):
    X, y = applicants(rng, 400)
    X["points"] = (500 + 50 * X.risk).round()
    report = reportgen.monitor(review(None, X, y, predictions="points"), None, X, y, plugins=["outlook"])
    assert "such as points, monitoring measures no results" in str(section(report, "outlook"))
    assert "No outcomes are known" not in json.dumps(report.to_dict())
