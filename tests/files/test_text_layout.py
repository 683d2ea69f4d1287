"""Delimited text as people save it: where the table is in the file, and which column is which."""

import pandas as pd
import pytest

from reportgen.data.limits import MAX_COLUMNS
from reportgen.errors import InputError
from reportgen.files import tables
from reportgen.files.tables import ReadOptions, read_table
from reportgen.models.schema import Expected

CLEAN = 'city,price,sold\nZürich,1234.5,yes\n"Rome, IT",3.25,no\nOslo,-0.5,yes\n'
TABLE = pd.DataFrame(
    {"city": ["Zürich", "Rome, IT", "Oslo"], "price": [1234.5, 3.25, -0.5], "sold": ["yes", "no", "yes"]}
)
MODEL = {"city": Expected("text", ("Oslo", "Rome, IT", "Zürich")), "price": Expected("number")}
SEMICOLONS = "city;price;sold\nZürich;1.234,5;yes\nRome, IT;3,25;no\nOslo;-0,5;yes\n"

FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "byte-order mark": CLEAN.replace("city", '"city"').encode("utf_8_sig"),
    "UTF-16": CLEAN.encode("utf_16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf_16_be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Sales, by city\n\n" + CLEAN,
    "title from a spreadsheet": "Sales,,\n,,\n" + CLEAN,
    "title of two lines": '"Sales\nby city"\n' + CLEAN,
    "details that name the target": "Target,sold\nExported,today\n" + CLEAN.replace("\n", ",,\n"),
    "group names": "Place,Deal,\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n  \n,,\n") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on one row": CLEAN.replace("no\n", "no,,,\n"),
    "spaces round values": CLEAN.replace("Oslo,-0.5,yes", " Oslo , -0.5 , yes "),
    "spaces before quotes": 'price, city, sold\n1234.5, Zürich, yes\n3.25, "Rome, IT", no\n-0.5, Oslo, yes\n',
    "row labels": TABLE.to_csv(),
    "a gap between columns": 'city,,price,sold\nZürich,,1234.5,yes\n"Rome, IT",,3.25,no\nOslo,,-0.5,yes\n',
}


@pytest.mark.parametrize("columns", [MODEL, None], ids=["model", "no model"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form, columns):
    pd.testing.assert_frame_equal(read(FORMS[form], columns, target="sold"), TABLE, check_like=True)


@pytest.mark.parametrize("name", ["data.TSV", "data.txt", "données 表.Csv"])
def test_any_text_suffix_in_any_case(read, name):
    pd.testing.assert_frame_equal(read(SEMICOLONS, name=name), TABLE)


@pytest.mark.parametrize("text", ["Гете {{x}} ’s", "😀", "€5", "שלום", "\x1b[31m掇俺"])
def test_utf8_is_never_taken_for_another_encoding(read, text):
    assert read(f"a;y\n{text};1\nb;2\n")["a"].tolist() == [text, "b"]


def test_the_first_accent_may_come_late_in_a_large_file(read):
    content = "city,n\n" + "Copenhagen,1\n" * 100_000 + "Zürich,2\n"
    for encoding in ("cp1252", "utf_8"):
        assert read(content.encode(encoding))["city"].iloc[-1] == "Zürich"


def test_other_encodings_are_named(read, refusal):
    content = "市,n\n東京、港,1\n".encode("shift_jis")
    assert "--encoding" in refusal(content)
    assert read(content, encoding="shift_jis")["市"].tolist() == ["東京、港"]


def test_columns_are_spelt_as_they_were_asked_for(read):
    table = read("SOLD , Unit Price,0,Note\nyes,2,3,x\n", {"unit_price": Expected(), 0: Expected()}, target="sold")
    assert table.to_dict("list") == {"sold": ["yes"], "unit_price": [2], 0: [3], "Note": ["x"]}


def test_names_that_differ_only_in_case_stay_apart(read, refusal):
    both = {"a": Expected(), "A": Expected()}
    assert read("A,a\n1,2\n", both).to_dict("list") == {"A": [1], "a": [2]}
    assert "no column 'A'" in refusal("a,b\n1,2\n", both)
    assert "any of the columns 'Age', 'AGE'" in refusal("Age,AGE\n1,2\n", target="age")


def test_a_missing_column_gets_a_suggestion(refusal):
    assert "'price', which the model needs. Did you mean 'prise'?" in refusal(CLEAN.replace("price", "prise"), MODEL)
    assert "Did you mean 'sold'?" in refusal(CLEAN, ignore=["solde"])


def test_ignored_columns_are_left_out_and_raise_no_question(read, refusal):
    assert list(read("day,y\n01/02/2024,1\n", ignore=["DAY"])) == ["y"]
    assert list(read(CLEAN, named=["city"], ignore=["city", "sold"])) == ["city", "price"]
    assert "model needs 'price'" in refusal(CLEAN, MODEL, ignore=["price"])


def test_two_columns_of_one_name(read, refusal):
    content = "a,b,a\n1,2,3\n"
    assert "Columns 1 and 3" in refusal(content)
    assert "--drop 'a.1'" in refusal(content, {"a": Expected()})
    assert read(content, ignore=["a.1"]).to_dict("list") == {"a": [1], "b": [2]}
    assert read(content, {"b": Expected()})["b"].tolist() == [2]
    assert read(content, {"a": Expected(), "a.1": Expected()})["a.1"].tolist() == [3]


def test_rows_with_no_target_are_kept(read):
    assert read("x,y\n1,\n,\n2,5\n", target="y")["x"].tolist() == [1, 2]


def test_a_total_row(read, refusal):
    content = CLEAN + "Total,1237.25,\n\n"
    assert "row 5, is labelled 'Total'" in refusal(content)
    pd.testing.assert_frame_equal(read(content, skip_footer=1), TABLE)
    assert read(content, skip_footer=0)["city"].iloc[-1] == "Total"


def test_total_can_be_a_level(read):
    assert len(read("loss,n\nTotal,1\nPartial,2\nTotal,3\n")) == 3
    assert len(read("loss,n\nPartial,2\nTotal,3\n", {"loss": Expected("text", ("Partial", "Total"))})) == 2


def test_notes_under_the_table(read, refusal):
    content = CLEAN + "\nSource: our books\nSome, many, or, all, are, late\n"
    assert "Row 6 of data.csv has fewer cells" in refusal(content)
    pd.testing.assert_frame_equal(read(content, skip_footer=2), TABLE)


def test_a_stated_header_and_separator(read):
    table = read("a:b\n2020:2021\n1:2\n", header_row=2, separator=":")
    assert table.to_dict("list") == {"2020": [1], "2021": [2]}


def test_one_column(read):
    assert read("x\n1,5\n2,25\n", target="x")["x"].tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n\n", "no rows"),
        ("1.5,2\n3,4\n", "--header-row 1"),
        ("a,b\n1,2\nRome, IT,3\n4,5\n", "Row 3 of data.csv has more cells"),
        ("a,b,c\n1,2,3\n4,5", "Row 3 of data.csv has fewer cells"),
        ('a,b\n1,x\n2,"open\n3,y\n4,z\n', "row 3 of data.csv never ends"),
        ("a,b\n" + "1,x\n" * 99 + '2,"open\n' + "3,y\n" * 600_000, "row 101 of data.csv never ends"),
        ('col\n"30;""none"";1"\n"31;""some"";2"\n', "single cell with ';'"),
        ('"a,b"\n"1,x"\n"2,y"\n', "single cell with ','"),
        (bytes(range(256)), "as text"),
        (",".join(f"c{i}" for i in range(MAX_COLUMNS + 1)), "limit is 20,000"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_its_cause(refusal, content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx", "data.xls"])
def test_a_file_that_is_not_what_its_name_says(refusal, name):
    assert "not what its name says" in refusal(CLEAN, name=name)


def test_paths_that_are_no_table(refusal, tmp_path, monkeypatch):
    assert ".parquet" in refusal(CLEAN, name="data.json")
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"data\.json, which may hold rows"):
        read_table(tmp_path)
    (tmp_path / "data.json").unlink()
    with pytest.raises(InputError, match="no CSV, Parquet or Excel files"):
        read_table(tmp_path)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    assert "over the limit" in refusal(CLEAN)


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "klingon"},
        {"separator": ";;"},
        {"decimal": "x"},
        {"date_order": "ydm"},
        {"header_row": 0},
        {"skip_footer": -1},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


@pytest.mark.parametrize("end", [",\n", "\n,\n,\n"])
def test_separators_may_follow_a_last_cell_of_two_lines(read, end):
    assert read(f'a,b\n1,"two\nlines"{end}')["b"].tolist() == ["two\nlines"]
