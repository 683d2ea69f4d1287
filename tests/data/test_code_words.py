"""Words for codes, in one column and in the configuration."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from reportgen import Column, Context, InputError
from reportgen.host.config import load_config


def worded(values, levels, **settings):
    levels = load_config({"columns": {"x": {"levels": levels}}}).columns["x"].levels
    return Column("x", pd.Series(values), levels=levels, **settings)


@pytest.mark.parametrize("codes", [(0, 1), (0.0, 1.0), (False, True), ("0", "1"), ("false", "true"), np.arange(2)])
@pytest.mark.parametrize("dtype", [int, "float32", bool, "boolean", "Int64", object, "category", "double[pyarrow]"])
def test_a_code_matches_by_value_however_it_is_held(codes, dtype):
    column = worded(pd.Series([0, 1] * 6).astype(dtype), dict(zip(codes, ["rents", "owns"], strict=True)))
    assert column.kind == "category"
    assert [column.show(value) for value in column.values[:2]] == ["rents", "owns"]
    assert [column.show_case(0), column.spell(column.values[1])] == ["rents", "owns"]
    assert set(column.groups()) == {"rents", "owns"}


def test_toml_takes_negative_fractional_and_text_codes(tmp_path):
    path = tmp_path / "review.toml"
    path.write_text('[columns.x]\nlevels = { -2 = "none", 0.1 = "trace", 1.0 = "one", 07 = "seven" }')
    levels = load_config(path).columns["x"].levels
    numbers = Column("x", pd.Series([-2, 0.1, 1, 7], dtype="float32"), levels=levels)
    assert list(map(numbers.spell, numbers.values)) == ["none", "trace", "one", "seven"]
    assert numbers.spell(Decimal("0.10")) == "trace"
    texts = Column("x", pd.Series(["07", "7"]), levels=levels)
    assert list(map(texts.spell, texts.values)) == ["seven", "7"]


def test_a_number_with_words_for_some_values_stays_on_its_scale():
    column = worded([-2, 0, 1, 2] * 6, {-2: "no account", 99: "never occurs"}, unit="months")
    assert column.kind == "number"
    assert [column.show(-2), column.show_case(0), column.spell(-2.0)] == ["−2 (no account)", *["no account"] * 2]
    assert [column.unit_of(-2), column.unit_of(1), column.show(1)] == ["", "months", "1"]
    assert column.groups(2)[0] == "−2 (no account) to 0"


def test_a_scale_stays_a_number_though_every_value_has_a_word():
    assert worded([1, 2] * 6, {1: "low", 2: "high"}, is_scale=True).kind == "number"


@pytest.mark.parametrize(
    ("values", "levels", "shown"),
    [
        ([5, 6], {5: "unknown", 6: "unknown"}, ["unknown (5)", "unknown (6)"]),
        ([5, 1], {5: "unknown", 6: "unknown", 1: "known"}, ["unknown", "known"]),
        (["a", "b"], {"a": "b"}, ["b (a)", "b"]),
        ([0, 1], {0: "missing", 1: "bell\a"}, ["“missing”", "bell\\x07"]),
    ],
)
def test_no_two_values_read_alike(values, levels, shown):
    assert list(map(worded(values * 6, levels).show, values)) == shown


def test_words_lift_no_rule_of_privacy():
    levels = {1: "common", 2: "the only judge"}
    assert worded([1] * 20 + [2], levels).show_case(20) == "(a rare level)"
    assert worded([1] * 20 + [2, 3], levels).show_case(20) == "2"
    assert worded([1, 2] * 10, levels, identifier=True).show(1) == "(withheld)"
    many = worded(list(range(100)) * 5, {code: f"Doctor {code}" for code in range(100)})
    assert many.show(7).startswith("level ")
    assert many.show_case(7).startswith("level ")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("amount", {"at_least": 2, "at_most": 1}, "at_least is above at_most"),
        ("town", {"at_least": 2}, "does not hold numbers"),
        ("day", {"at_most": 2}, "does not hold numbers"),
        ("town", {"change": "up"}, "no order"),
        ("amount", {"levels": {"male": 1}}, "code before its word"),
        ("y", {"levels": {"bad": 1}}, "code before its word"),
        ("amount", {"levels": {"1": "a", "1.0": "b"}}, "one code twice"),
        ("amount", {"levels": {1: " "}}, "is empty"),
        ("amount", {"levels": {np.nan: "none"}}, "missing value"),
        ("amount", {"levels": ["a", "b"]}, "a word for each code"),
        ("day", {"levels": {1: "a"}}, "dates or times"),
    ],
)
def test_contradictory_settings_are_refused(name, settings, message):
    X = pd.DataFrame({"amount": [1.0, 2.0], "town": ["a", "b"], "day": pd.to_datetime(["2020-01-01"] * 2)})
    with pytest.raises(InputError, match=message):
        Context(lambda rows: rows["amount"], X, X["amount"].rename("y"), config={"columns": {name: settings}})
