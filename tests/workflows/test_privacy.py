"""Markers are planted in the rows, and every output of a full report is searched for them."""

import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import reportgen
from tests.samples import FORMATS, Counts, charts, command, everything_in, forest
from tests.support import forest_regressor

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


def panel(seed):
    """A hundred people with twelve rows each, under names that no English list knows."""
    rng = np.random.default_rng(seed)

    def unround(low, high):
        return rng.choice(np.arange(low // 100, high // 100), 100, replace=False) * 100 + rng.integers(11, 90, 100)

    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.choice(18_000, 100, replace=False), unit="D")
    born = born.where(born.day > 1, born + pd.Timedelta(days=9))
    people = pd.DataFrame(
        {
            "Kundin": [f"Zqperson {number:03}" for number in range(100)],
            "Geburtstag": born.date,
            "вступление": (born + pd.DateOffset(years=18)).strftime("%Y-%m-%d"),
            "PLZ": unround(10_000, 99_000),
            "tarjeta": 4 * 10**15 + rng.integers(10**14, size=100),
            "給与": [Decimal(int(amount)) + Decimal("0.37") for amount in unround(100_000, 190_000)],
        }
    )
    table = people.iloc[rng.permutation(np.arange(1200) % 100)].reset_index(drop=True)
    score = as_ranks(table).sum(axis=1) * 30_000 + 200_000
    return table, (score + rng.normal(size=1200) * score / 50).round(2).rename("Umsatz")


def as_ranks(rows):
    days = {name: pd.to_datetime(rows[name]).dt.year / 50 - 39 for name in ("Geburtstag", "вступление")}
    amounts = rows[["PLZ", "給与", "tarjeta"]].astype(float) / [1e5, 1e5, 1e14] - [0, 1, 40]
    return amounts.assign(**days, Kundin=rows["Kundin"].str[-3:].astype(int) / 40)


@pytest.mark.parametrize(
    ("seed", "trained"), [(0, True), *(pytest.param(n, n % 2, marks=pytest.mark.long) for n in (1, 2))]
)
def test_a_default_report_holds_no_persons_name_date_or_number(seed, trained, tmp_path):
    X, y = panel(seed)
    # Some held-out rows lie beyond the training range, so that its ends are spoken of.
    train = (X.index < 700) & X.PLZ.lt(85_000) & (X.Geburtstag > X.Geburtstag.sort_values().iloc[150])
    model = make_pipeline(FunctionTransformer(as_ranks), forest_regressor()).fit(X[train], y[train])
    training = {"X_train": X[train], "y_train": y[train]} if trained else {}
    report = reportgen.explain(model, X[~train], y[~train], strict=True, **training)
    text = everything_in(report.save(tmp_path / "r.html")) + json.dumps(report.to_dict(), ensure_ascii=False)

    assert "Zqperson" not in text
    assert "identifier = false" in text
    days = pd.to_datetime([*X.Geburtstag.unique(), *map(pd.Timestamp, X["вступление"].unique())])
    assert [day for day in days if f"{day:%Y-%m-%d}" in text or f"{day.day} {day:%b %Y}" in text] == []
    printed = {float(number.replace(",", "")) for number in re.findall(r"(?<![\w.])\d[\d,]*\d(?:\.\d+)?", text)}
    amounts = {*X.PLZ, *X.tarjeta, *X["給与"].astype(float), *X["給与"].map(int), *y[y % 100 > 0]}
    assert printed & amounts == set()
    exported = {
        point["at"]
        for section in report.to_dict()["sections"]
        for figure in section["figures"].values()
        for point in figure["data"]
        if "at" in point
    }
    assert exported & set((days - pd.Timestamp(0)).days) == set()


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "category", "postcode"])
def test_a_few_peoples_dates_and_postcodes_stay_out_whatever_their_type(rng, form):
    born = pd.Series(pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.choice(15_000, 50, replace=False), unit="D"))
    other_forms = {"category": born.astype("category"), "postcode": pd.Series(rng.integers(10**4, 10**5, 50)).map(str)}
    own = other_forms[form] if form in other_forms else born.dt.strftime(form)
    X = pd.DataFrame({"angabe": own.repeat(12).reset_index(drop=True), "b": rng.normal(size=600)})
    effects = dict(zip(own, rng.normal(size=50), strict=True))

    def model(rows):
        return rows.angabe.map(effects).astype(float) * 3 + rows.b

    plugins = ["importance", "dependence", "waterfall", "data"]
    report = reportgen.explain(model, X, model(X) + rng.normal(size=600), plugins=plugins, strict=True)
    text = json.dumps(report.to_dict(), ensure_ascii=False)
    assert [
        value
        for value in own.map(str)
        if re.search(rf"(?<![\d.]){re.escape(value[:18].removesuffix(' 00:00:0'))}(?!\d)", text)
    ] == []
    assert "level 1" in text
