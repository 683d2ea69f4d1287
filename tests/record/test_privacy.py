"""Markers are planted in the rows, and every output of a full report is searched for them."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.record.samples import FORMATS, Counts, charts, command, everything_in, forest

ROWS = 700
MARKERS = {
    "index label": r"zqindex",
    "name": r"Zqname",
    "e-mail address": r"zqmail",
    "account number": r"\b7,?315,?\d{3},?\d{3}\b",
    "repeated customer": r"zqcustomer",
    "rare level": r"zqrare",
    "rare group": r"zqgroup",
    "unused column": r"zqnote",
    "folder": r"zqfolder",
}
LEVERS = {"goal": "raise", "changes": [{"column": "income", "multiply": 1.1}, {"column": "job", "to": "driver"}]}


def customers(task):
    """The outcome leans on the personal columns and the rare levels, so that each section is drawn to them."""
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    customer, rare = rng.integers(0, 30, ROWS), row % 16 == 0
    table = pd.DataFrame(
        {
            "name": [f"Zqname {n:04}" for n in row],
            "contact": [f"zqmail{n % 50}@example.org" for n in row],
            "account": 7_315_000_000 + rng.choice(900_000, ROWS, replace=False),
            "customer_id": [f"zqcustomer{n:02}" for n in customer],
            "job": np.where(rare, [f"zqrare{n // 32}" for n in row], rng.choice(["clerk", "driver"], ROWS)),
            "income": rng.normal(500_000, 90_000, ROWS).round(2),
            "region": np.where(row % 101 == 0, [f"zqgroup{n % 3}" for n in row], rng.choice(["east", "west"], ROWS)),
            "note": [f"zqnote {n}" for n in row],
        },
        index=[f"zqindex{n}" for n in row],
    )
    score = table.income / 90_000 + customer / 8 + 3 * rare + (table.account - 7_315_000_000) / 3e5 + row % 50 / 20
    score += rng.normal(0, 0.5, ROWS) + 2 * (row % 300) / 300
    labels = {"regression": score, "binary": np.where(score > score.median(), "bad", "good")}
    return table.assign(outcome=labels.get(task, pd.qcut(score, 3, ["low", "middle", "high"]).astype(str)))


def explain(task, **privacy):
    table = customers(task)
    X, y = table.drop(columns="outcome"), table.outcome
    model = forest(X[:400].drop(columns=["region", "note"]), y[:400])
    return reportgen.explain(
        model,
        X[400:],
        y[400:],
        X_train=X[:400],
        y_train=y[:400],
        groups=["region", "customer_id", "job"],
        plugins=[..., Counts(source="/home/zqfolder/notes.txt")],
        config={"privacy": privacy, "plugins": {"levers": LEVERS}},
        strict=True,
    )


def leaks(text):
    found = {
        kind: re.search(rf".{{0,120}}{pattern}.{{0,40}}", text)
        for kind, pattern in MARKERS.items()
        if re.search(pattern, text)
    }
    return {kind: match[0] for kind, match in found.items()}


def incomes_in(text):
    """The rows whose income the text holds, to the nearest whole number."""
    numbers = {
        round(float(number.replace(",", ""))) for number in re.findall(r"(?<![\d.])\d{3},?\d{3}\b(?:\.\d+)?", text)
    }
    return {row for row, income in enumerate(customers("regression").income) if round(income) in numbers}


@pytest.mark.parametrize(
    "task",
    ["regression", pytest.param("binary", marks=pytest.mark.long), pytest.param("multiclass", marks=pytest.mark.long)],
)
def test_no_output_holds_a_marker_or_a_table_of_rows(task, tmp_path):
    (folder := tmp_path / "zqfolder").mkdir()
    report = explain(task)
    for kind in FORMATS:
        text = everything_in(report.save(folder / f"r.{kind}"))
        assert "driver" in text
        assert leaks(text) == {}, kind
    # Beside the explained cases, a value can appear only as a summary, such as the end of a range.
    assert 0 < len(incomes_in(json.dumps(report.to_dict()))) < 0.05 * ROWS
    assert "Single predictions shows" in report.to_html()


@pytest.mark.long
@pytest.mark.parametrize("task", ["regression", "binary"])
def test_row_level_can_be_switched_off(task, tmp_path):
    report = explain(task, row_level=False, case_label="name")
    text = everything_in(report.save(tmp_path / "r.html"))
    assert leaks(text) == {}
    assert not re.search(r"\brow[ _]\d", text)
    assert [section["name"] for section in report.to_dict()["sections"] if section["row_level"]] == []
    assert not any("data:image/png" in chart for chart in charts(report.to_html()))
    assert "No section shows single rows, as the owner chose." in text


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cases_page_holds_only_the_two_rows_that_it_names(kind, tmp_path):
    table = customers("regression")
    X, y = table.drop(columns=["outcome", "region", "note"]), table.outcome
    page = reportgen.case(forest(X[:400], y[:400]), X[400:], 3, against=5, y=y[400:], X_train=X[:400], top=9)
    text = everything_in(page.save(tmp_path / f"case.{kind}"))
    assert {int(number) for number in re.findall(r"Zqname (\d+)", text)} <= {403, 405}
    assert {403} <= incomes_in(text) <= {403, 405}
    assert "zqindex" not in text


def test_a_failed_sections_error_quotes_no_cell_or_path(study):
    class Careless(reportgen.Plugin):
        @reportgen.hookimpl
        def section(self, ctx):
            raise ValueError("no 'Zqname 7' or 7315000123 in /home/zqfolder/rows.csv")

    record = study.explain(plugins=[Careless()]).to_dict()
    assert record["sections"][0]["status"] == "failed"
    assert leaks(json.dumps(record)) == {}


@pytest.mark.long
def test_a_case_label_names_the_explained_cases_and_no_others(tmp_path):
    text = everything_in(explain("regression", case_label="note").save(tmp_path / "r.html"))
    assert list(leaks(text)) == ["unused column"]
    assert 1 <= len(set(re.findall(r"zqnote \d+", text))) <= 12
    assert "Cases are named by note" in text


@pytest.mark.long
def test_a_run_from_files_keeps_their_paths_to_itself(tmp_path):
    (folder := tmp_path / "zqfolder").mkdir()
    customers("binary").to_csv(folder / "zqfolder.csv")
    (folder / "house.css").write_text("h1 { color: navy }")
    (folder / "c.toml").write_text('[report]\ncss = "house.css"\nclauses = "sr-26-2"')
    flags = ["--target", "outcome", "--group", "region", "--config", folder / "c.toml", "--strict"]
    status, said = command("run", folder / "zqfolder.csv", *flags, "-o", folder / "r.html", "-o", folder / "r.pdf")
    assert status == 0
    assert leaks(said.partition("Wrote")[0]) == {}
    assert leaks(everything_in(folder / "r.html") + everything_in(folder / "r.pdf")) == {}
