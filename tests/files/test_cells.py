"""What the cells of a column mean, with and without a model to say so."""

import numpy as np
import pandas as pd
import pytest

from reportgen.files.cells import reader
from reportgen.models.schema import Expected

NAN = np.nan
NUMBER, DATE = {"x": Expected("number")}, {"x": Expected("date")}


def column(*cells, separator=";"):
    return f"x{separator}n\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells)


def assert_values(table, values):
    pd.testing.assert_series_equal(table["x"], pd.Series(values, name="x"), check_exact=True)


@pytest.mark.parametrize("columns", [NUMBER, None], ids=["model", "no model"])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20"], [1, -20]),
        (["1", "", " ", "NA", "n/a", "NaN"], [1, NAN, NAN, NAN, NAN, NAN]),
        (["1.5e3", ".5", "+2", "inf"], [1500, 0.5, 2, np.inf]),
        (["1,234.5", "12,345,678", "1,23,456"], [1234.5, 12345678, 123456]),
        (["1.234,5", "2.000", "1,5E-1"], [1234.5, 2000, 0.15]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1\u202f234,5", "1\u00a0000", "1'000"], [1234.5, 1000, 1000]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234"] * 60 + ["0.5"], [1.234] * 60 + [0.5]),
        (["−1.5", "(2.5)", "3.5-"], [-1.5, -2.5, -3.5]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["", ""], [NAN, NAN]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_numbers(read, cells, values, columns):
    assert_values(read(column(*cells), columns), values)


def test_a_mark_that_could_be_either(read, refusal):
    content = column("12", "1.234")
    assert "'1.234' in row 3" in refusal(content)
    assert "--decimal" in refusal(content, NUMBER)
    assert_values(read(content, decimal=","), [12, 1234])
    assert_values(read(content, decimal="."), [12, 1.234])


def test_the_rest_of_the_file_settles_the_mark(read, refusal):
    assert_values(read("x;z\n1.234;0,5\n"), [1234])
    assert_values(read("x;z\n1.234;0.5\n"), [1.234])
    assert_values(read(column("1,234", separator=",")), [1234])
    assert "--decimal" in refusal('x,z\n1.234,"0,5"\n')


def test_numbers_that_contradict(refusal):
    assert "two ways" in refusal(column("1,5", "2.5"))
    assert "does not fit --decimal ','" in refusal(column("1.234", "2.5"), decimal=",")
    assert "currencies" in refusal(column("$1", "€2"))


def test_a_few_words_among_numbers(read, refusal):
    content = column(*range(20), "unknown")
    message = refusal(content)
    assert all(part in message for part in ("'unknown' in row 22", "--missing 'unknown'", "--text 'x'"))
    assert "must hold numbers" in refusal(column(1, "0x10"), NUMBER)
    assert_values(read(content, missing=("unknown",)), [*range(20), NAN])
    assert_values(read(content, text=("x",)), [*map(str, range(20)), "unknown"])


def test_a_number_can_stand_for_missing(read):
    assert_values(read(column(1, 999, "999.0"), missing=("999",)), [1, NAN, NAN])


@pytest.mark.parametrize("unit", ["%", " kg", "kg"])
def test_units_are_not_passed_over(refusal, unit):
    assert "unit" in refusal(column(*(f"{number}{unit}" for number in range(20))))


@pytest.mark.parametrize(
    "cells",
    [
        ["yes", "no"],
        ["007", "12"],
        ["0", "1", "2", "3+"] * 5,
        ["36 months", "60 months"] * 5,
        ["None", "Brick"],
        ["NA", "EU"],
        ["1.2.10", "1.3.11"],
        ["May", "June"],
        ["12345678901234567890123", "1"],
    ],
)
def test_text_stays_text(read, cells):
    assert_values(read(column(*cells)), cells)


def test_na_in_text_is_missing_unless_kept(read):
    assert_values(read(column("male", "NA")), ["male", NAN])
    assert_values(read(column("male", "NA"), text=("x",)), ["male", "NA"])


def test_a_column_that_nothing_needs_never_blocks(read):
    for cells in (["01/02/2024", "03/04/2024"], ["1.234", "5"], [*map(str, range(20)), "unknown"]):
        assert_values(read(column(*cells), {"n": Expected("number")}), cells)


def test_verbatim(read):
    assert_values(read(column("007", "1.50", " NA", ""), verbatim=["x"], missing=("007",)), ["007", "1.50", " NA", NAN])


@pytest.mark.parametrize("columns", [DATE, None], ids=["model", "no model"])
@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y", "%d.%m.%y"),
        *("%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_dates(read, form, columns):
    dates = pd.to_datetime(["2024-01-31 00:05", "1999-08-01 12:30", None, "2023-12-02 23:59"]).as_unit("us")
    assert_values(read(column(*dates.strftime(form).fillna("")), columns), dates if "%M" in form else dates.normalize())


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y"])
def test_dates_beyond_the_range_of_nanoseconds(read, form):
    dates = pd.DatetimeIndex(np.array(["9999-12-31", "2024-01-31", "1600-02-29", "NaT"], "datetime64[us]"))
    assert_values(read(column(*dates.strftime(form).fillna("")), DATE), dates)


def test_eight_digits_are_a_date_only_if_the_model_says_so(read):
    assert_values(read(column(20240131), DATE), pd.to_datetime(["2024-01-31"]).as_unit("us"))
    assert_values(read(column(20240131)), [20240131])


def test_day_or_month_first(read, refusal):
    content = column("1/1/2024", "1/2/2024")
    assert "'1/2/2024' in row 3" in refusal(content)
    assert "--date-order" in refusal(content, DATE)
    assert read(content, date_order="dmy")["x"].iloc[1] == pd.Timestamp("2024-02-01")
    assert read(content, date_order="mdy")["x"].iloc[1] == pd.Timestamp("2024-01-02")
    assert read("x,z\n1/2/2024,25/12/2024\n")["x"].iloc[0] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["13/01/2024", "01/13/2024"], "two ways"),
        (["2024-01-31", "2024-02-30"], "'2024-02-30' in row 3"),
        (["2024-01-31 25:00"], "'2024-01-31 25:00'"),
        (["31/01/50"], "four digits"),
        (["24-01-13"], "four digits"),
        (["2024-01-31"] * 20 + ["soon"], "--missing 'soon'"),
        (["2024-01-31 10:00Z", "2024-01-31 10:00"], "time zone"),
    ],
)
def test_doubtful_dates_are_refused(refusal, cells, cause):
    assert cause in refusal(column(*cells))


def test_offsets_from_utc(read):
    one = read(column("2024-01-31T00:30:00+05:30", ""))["x"]
    assert str(one[0]) == "2024-01-31 00:30:00+05:30"
    several = read(column("2024-01-31 00:30-01:00", "2024-07-31 00:30Z"))["x"]
    assert list(map(str, several)) == ["2024-01-31 01:30:00+00:00", "2024-07-31 00:30:00+00:00"]


@pytest.mark.parametrize(
    ("levels", "cells", "values"),
    [
        (("007", "7", "12"), ["007", "7"], ["007", "7"]),
        (("007", "012"), ["7", "8"], ["007", "8"]),
        (("None", "NA"), ["None", "NA", "", "n/a"], ["None", "NA", NAN, NAN]),
        (("Brick",), ["None", "Wood"], [NAN, "Wood"]),
        (("True", "False"), ["TRUE", "False"], ["True", "False"]),
        ((" Private", "Self"), ["Private", " self "], [" Private", "Self"]),
        (("ab", "AB"), ["AB", "ab", "Ab"], ["AB", "ab", "Ab"]),
        (("1", "2", "3+"), ["1.0", "2"], ["1", "2"]),
        ((1, 2), ["1", "002"], [1, 2]),
        ((1, "a"), ["1", "a"], [1, "a"]),
        ((False, True), ["yes", "FALSE", "1"], [True, False, True]),
        ((False, True), ["True", ""], [True, NAN]),
        (("2024-01-13", "2024-02-01"), ["2024-02-01", "2025-01-01"], ["2024-02-01", "2025-01-01"]),
        (("2024-01-13", "2024-02-01"), ["13/01/2024", "01/02/2024", ""], ["2024-01-13", "2024-02-01", NAN]),
        (("1/13/2024", "2/1/2024"), ["2/1/2024", "3/4/2024"], ["2/1/2024", "3/4/2024"]),
    ],
)
def test_the_models_levels_decide(read, levels, cells, values):
    assert_values(read(column(*cells), {"x": Expected("text", levels)}), values)


def test_respelt_date_levels_can_be_ambiguous(refusal):
    assert "--date-order" in refusal(column("01/02/2024"), {"x": Expected("text", ("2024-01-02", "2024-02-01"))})


def test_a_word_that_is_neither_true_nor_false(refusal):
    assert "'maybe' in row 3" in refusal(column("true", "maybe"), {"x": Expected("boolean")})


def test_a_category_keeps_the_models_codes_and_its_new_levels(read):
    table = read(column("high", "new", "", "LOW"), {"x": Expected("category", ("low", "mid", "high"), ordered=True)})
    assert_values(table, pd.Categorical(["high", "new", NAN, "low"], ["low", "mid", "high", "new"], ordered=True))
    assert_values(read(column(1, "", 9), {"x": Expected("category", (2, 1))}), pd.Categorical([1, NAN, 9], [2, 1, 9]))
    assert_values(read(column("b", "a"), {"x": Expected("category")}), pd.Categorical(["b", "a"]))


def test_too_many_levels(refusal, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LEVELS", 2)
    assert "more levels than the limit" in refusal(column(*"abc"), {"x": Expected("category")})


@pytest.mark.parametrize(
    ("classes", "cells", "values"),
    [
        (("No", "Yes"), ["yes ", "NO", ""], ["Yes", "No", NAN]),
        (("0", "1"), ["1", "0"], ["1", "0"]),
        ((0, 1), ["1", "0"], [1, 0]),
        ((False, True), ["1", "0"], [True, False]),
    ],
)
def test_the_target_is_spelt_as_the_classes(read, classes, cells, values):
    assert_values(read(column(*cells), target="x", classes=classes), values)
