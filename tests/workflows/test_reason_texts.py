"""What people are told is true of their own values, and the owner hears where it may not be."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import InputError
from tests.support import cli, model_flags, visible_text

RNG = np.random.default_rng(0)
X = pd.DataFrame({"balance": RNG.integers(-5, 6, 600) * 100.0, "sex": RNG.integers(1, 3, 600)})
RISK = 10.0 * (X.balance.abs() > 300) + (X.sex == 2)
MODEL = DecisionTreeRegressor().fit(X, RISK)
HIGH, LOW = X.balance > 300, X.balance < -300


def run(balance=None, rows=X, adverse="high", **options):
    config = {"columns": {"balance": {"label": "Balance", **(balance or {})}}}
    return reportgen.reasons(MODEL, rows, adverse=adverse, config=config, **options)


@pytest.mark.parametrize(
    ("texts", "to_high", "to_low"),
    [
        ({"reason_high": "Much", "reason_low": "Little"}, "Much", "Little"),
        ({"reason_high": "Much"}, "Much", "Balance"),
        ({"reason_low": "Little", "reason": "Odd"}, "Odd", "Little"),
        ({"reason": "Odd"}, "Odd", "Odd"),
        ({"reason": "Much", "direction": "up"}, "Much", "Balance"),
        ({"reason": "Little", "direction": "down"}, "Balance", "Little"),
    ],
)
def test_the_text_goes_by_the_side_in_the_table_and_on_the_page(texts, to_high, to_low):
    table = run(texts)
    config = {"columns": {"balance": {"label": "Balance", **texts}}}
    for rows, expected in ((HIGH, to_high), (LOW, to_low)):
        assert set(table.text_1[rows]) == {expected}
        for given, row in ((X, int(rows.argmax())), (X[rows][:1], 0)):
            page = reportgen.case(MODEL, given, row, adverse="high", config=config).to_dict()
            assert page["reasons"][0] == {"feature": "balance", "text": expected}
    counts = {"balance": {"high": HIGH.sum(), "low": LOW.sum()}}
    has_one_text = texts.keys().isdisjoint({"reason_high", "reason_low"})
    record = table.attrs["reportgen"]
    assert record["both_sides"] == (counts if has_one_text else {})
    assert len(record["notes"]) == has_one_text
    assert "balance" not in record["without_text"]


def test_a_direction_is_that_of_the_prediction_also_where_low_is_adverse():
    model = DecisionTreeRegressor().fit(X, -RISK)
    config = {"columns": {"balance": {"reason": "Much", "direction": "down"}}}
    table = reportgen.reasons(model, X, adverse="low", config=config)
    assert (set(table.text_1[HIGH]), set(table.text_1[LOW])) == ({"Much"}, {"balance"})


@pytest.mark.parametrize(("slope", "expected"), [(-1, "Little"), (1, "Much")])
@pytest.mark.parametrize("skew", [-1, 1])
def test_between_median_and_mean_the_text_agrees_with_the_model(slope, expected, skew, rng):
    rows = pd.DataFrame({"income": skew * rng.lognormal(size=80)})
    model = LinearRegression().fit(rows, slope * rows.income)
    config = {"columns": {"income": {"reason_high": "Much", "reason_low": "Little"}}}
    assert set(reportgen.reasons(model, rows, adverse="high", config=config).text_1.dropna()) == {expected}


def test_a_missing_value_is_neither_high_nor_low():
    rows = X.assign(balance=X.balance.mask(HIGH))
    config = {"columns": {"balance": {"reason_high": "Much", "reason_low": "Little"}}}
    table = reportgen.reasons(DecisionTreeRegressor().fit(rows, RISK), rows, adverse="high", config=config)
    assert set(table.text_1[HIGH]) == {"balance"}
    assert f"for {HIGH.sum()} of 600 rows in which it is missing" in table.attrs["reportgen"]["notes"][0]


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical(["poor", "fair", "good"], ["poor", "fair", "good"], ordered=True),
        pd.to_datetime(["2001-01-01", "2002-01-01", "2003-01-01"]),
    ],
)
def test_dates_and_ordered_levels_have_sides(values):
    rows = pd.DataFrame({"kind": values}).iloc[[0, 1, 1, 1, 2]]
    config = {"columns": {"kind": {"reason_high": "Much", "reason_low": "Little"}}}
    table = reportgen.reasons(lambda rows: 1.0 * (rows.kind != values[1]), rows, adverse="high", config=config)
    assert table.text_1.dropna().tolist() == ["Little", "Much"]


def test_levels_without_an_order_cannot_be_high():
    rows = pd.DataFrame({"job": ["clerk", "nurse"] * 5})
    config = {"columns": {"job": {"reason_high": "Much"}}}
    with pytest.raises(InputError, match="no order"):
        reportgen.reasons(lambda rows: 1.0 * (rows.job == "clerk"), rows, adverse="high", config=config)


def test_a_protected_reason_is_given_and_counted_locally_and_on_dask():
    options = {"protected": "sex", "threshold": 5, "balance": {"reason": "Odd"}}
    table, women = run(**options), X.sex == 2
    assert table.filter(like="reason_").eq("sex").any(axis=1).equals(women)
    record = table.attrs["reportgen"]
    assert record["protected_reasons"] == {"sex": women.sum()}
    declined = f"including {(women & (RISK > 5)).sum()} of the {(RISK > 5).sum()} declined."
    assert f"sex is protected, and is among the reasons for {women.sum()} of 600 rows, {declined}" in record["notes"]
    assert run(rows=dd.from_pandas(X, npartitions=3), **options).compute().attrs == table.attrs


def test_a_protected_reason_is_on_the_page_however_small():
    model = DecisionTreeRegressor().fit(X, 1e4 * (X.balance > 300) + (X.sex == 2))
    for sex, codes in ((2, ["protected-input"]), (1, [])):
        row = int((HIGH & (X.sex == sex)).argmax())
        page = reportgen.case(model, X, row, adverse="high", protected=["sex"])
        assert [finding["code"] for finding in page.findings] == codes
        assert ("counts sex, which is protected, against" in visible_text(page.to_html())) == bool(codes)


def test_only_the_configuration_may_protect_a_column_that_the_rows_lack():
    with pytest.raises(InputError, match="Did you mean 'sex'"):
        run(protected=["sexx"])
    table = reportgen.reasons(MODEL, X, config={"use": {"adverse": "high", "protected": ["race", "sex"]}})
    assert list(table.attrs["reportgen"]["protected_reasons"]) == ["sex"]


@pytest.mark.long
@pytest.mark.usefixtures("own_folder")
def test_the_commands_say_so():
    X.to_csv("rows.csv", index=False)
    flags = ["rows.csv", *model_flags(MODEL), "--adverse", "high", "--protected", "sex", "--reference-size", "20"]
    done = cli("reasons", *flags, "-o", "out.csv")
    said = done.stderr + done.stdout
    assert "sex is protected" in said and "had the same set of reasons against the whole group" in said
    assert said.index("Choosing the reference") < said.index("16 of 600 rows") < said.index("600 of 600 rows")
    assert "which is protected" in cli("case", *flags, "--row", str((X.sex == 2).argmax()), "-o", "case.json").stdout


def weighted(**weights):
    """A sum of columns of zeros and ones. Row 0 has only ones, row 1 only zeros, and each column's mean is a half."""
    rows = pd.DataFrame({name: [1.0, 0.0] * 10 for name in weights})
    return lambda rows: sum(weight * rows[name] for name, weight in weights.items()), rows


@pytest.mark.parametrize("options", [{}, {"top": 1}, {"against": 1}, {"threshold": 1000}])
@pytest.mark.parametrize("weight", [2, 0.001, -2])
def test_a_protected_column_is_never_among_the_other_inputs(options, weight):
    model, rows = weighted(a=90, b=80, c=70, d=60, e=50, f=40, g=-30, sex=weight)
    page = reportgen.case(model, rows, 0, adverse="high", protected=["sex"], **options)
    assert [finding["code"] for finding in page.findings] == ["protected-input"] * (weight > 0)
    tables = page.to_html().split('<table class="ledger">')[1:]
    assert ["sex" in table.partition("</table>")[0] for table in tables] == [True] * (1 + ("against" in options))
    assert "sex" not in page.to_dict()["summary"]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_negligible_effect_is_no_reason(scale):
    model, rows = weighted(a=100 * scale, b=1.1 * scale, c=0.9 * scale, d=-500 * scale)
    table = reportgen.reasons(model, rows, adverse="high")
    page = reportgen.case(model, rows, 0, adverse="high").to_dict()
    assert table.filter(like="reason_").iloc[0].dropna().tolist() == ["a", "b"]
    assert [reason["feature"] for reason in page["reasons"]] == ["a", "b"]


def test_the_largest_reason_is_kept_however_small():
    model, rows = weighted(a=0.001, b=-500)
    assert reportgen.reasons(model, rows, adverse="high").reason_1[0] == "a"


@pytest.mark.parametrize(("change", "to_high", "to_low"), [("down", "Much", "Balance"), ("up", "Balance", "Little")])
def test_a_text_does_not_contradict_the_way_in_which_a_column_may_change(change, to_high, to_low):
    table = run({"reason_high": "Much", "reason_low": "Little", "change": change})
    assert (set(table.text_1[HIGH]), set(table.text_1[LOW])) == ({to_high}, {to_low})


@pytest.mark.parametrize("texts", [{"reason_low": "Little"}, {"reason": "Little", "direction": "down"}])
@pytest.mark.parametrize(("balance", "new", "expected"), [(-400, -500, "balance"), (-200, -100, "Little")])
def test_a_text_does_not_contradict_the_recourse_on_its_page(texts, balance, new, expected):
    model = DecisionTreeRegressor().fit(X, 10.0 * X.balance.between(-400, -200))
    config = {"columns": {"balance": {"change": "any", **texts}}}
    row = int((X.balance == balance).argmax())
    page = reportgen.case(model, X, row, adverse="high", threshold=5, config=config).to_dict()
    assert page["recourse"]["changes"] == [{"feature": "balance", "value": new}]
    assert page["reasons"] == [{"feature": "balance", "text": expected}]
