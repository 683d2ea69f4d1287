"""Excel workbooks and Parquet files."""

from datetime import date, datetime
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook

from reportgen.models.schema import Expected


def workbook(merge=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(saved := BytesIO())
    return saved.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), saved := BytesIO())
    return saved.getvalue()


def test_a_sheet_with_a_title_a_margin_and_mixed_cells(read):
    rows = [
        ["Sales"],
        [],
        [None, "code", "day", "price", "paid"],
        [None, "007", date(2024, 2, 1), 1.234, True],
        [],
        [None, 12, datetime(2024, 2, 2, 9, 30), " 5 ", False],
    ]
    assert read(workbook(Data=rows), name="a.XLSX", target="price").to_dict("list") == {
        "code": ["007", "12"],
        "day": [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-02 09:30")],
        "price": [1.234, 5],
        "paid": [True, False],
    }


def test_the_sheet_is_found_by_its_columns_or_named(read, refusal):
    content = workbook(Notes=[["Read me"]], Old=[["x", "y"], [1, 2]], New=[["x", "z"], [3, 4]])
    assert read(content, name="a.xlsx", target="z")["x"].tolist() == [3]
    assert "'Old', 'New'. Give --sheet" in refusal(content, name="a.xlsx", target="x")
    assert read(content, name="a.xlsx", sheet="old")["x"].tolist() == [1]
    assert "Did you mean 'New'?" in refusal(content, name="a.xlsx", sheet="Neww")
    assert "is empty" in refusal(workbook(Blank=[]), name="a.xlsx")


def test_an_error_cell_is_not_taken_for_an_empty_one(refusal):
    content = workbook(Data=[[], ["x", "y"], [1, 2], ["#DIV/0!", 3]])
    assert "'#DIV/0!' in row 4" in refusal(content, {"x": Expected("number")}, name="a.xlsx")


def test_a_merged_cell_speaks_for_each_of_its_rows(read):
    content = workbook("A2:A3", Data=[["city", "n"], ["Oslo", 1], [None, 2], ["Rome", 3]])
    assert read(content, name="a.xlsx")["city"].tolist() == ["Oslo", "Oslo", "Rome"]


def test_number_cells_keep_their_value_beside_decimal_commas(read):
    content = workbook(Data=[["x", "y"], [1.234, "2,5"], ["1.234", "3,5"]])
    assert read(content, name="a.xlsx", decimal=",").to_dict("list") == {"x": [1.234, 1234], "y": [2.5, 3.5]}


def test_parquet_keeps_its_types_and_drops_a_nameless_index(read):
    frame = pd.DataFrame(
        {
            "small": np.float32([0.1, 2]),
            "code": ["10", "20"],
            "word": [" a", "NA"],
            "size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True),
            "at": pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Oslo"),
            "took": pd.to_timedelta([1, 2], unit="s"),
            "a.b": [True, False],
        },
        index=["p", "q"],
    )
    pd.testing.assert_frame_equal(read(frame.to_parquet(), name="a.parquet"), frame.reset_index(drop=True))


def test_parquet_decimals_days_and_dates_as_text(read):
    content = parquet(price=[Decimal("1.10"), None], day=[date(2024, 2, 1), None], sold=["1/13/2012 0:00", None])
    assert read(content, name="a.parquet").to_dict("list") == {
        "price": [1.1],
        "day": [pd.Timestamp("2024-02-01")],
        "sold": [pd.Timestamp("2012-01-13")],
    }


def test_parquet_columns_take_the_models_types(read):
    columns = {"a": Expected("number"), "b": Expected("text", ("1", "2")), "c": Expected("boolean"), "d": Expected()}
    content = parquet(A=["1.5", "2"], b=[1.0, 2.0], c=[0, 1], d=["2024-01-13", "2024-01-14"])
    table = read(content, columns, name="a.parquet")
    assert table.to_dict("list") == {
        "a": [1.5, 2],
        "b": ["1", "2"],
        "c": [False, True],
        "d": ["2024-01-13", "2024-01-14"],
    }
    assert table["c"].dtype == bool


def test_a_long_id_with_gaps_keeps_every_digit(read):
    table = read(parquet(id=[2**60 + 1, None], x=[999, 2]), name="a.parquet", verbatim=["id"], missing=("999",))
    assert table["id"].tolist() == [2**60 + 1, pd.NA]
    assert table["x"].isna().tolist() == [True, False]


def test_lists_block_only_a_run_that_would_use_them(read, refusal):
    content = parquet(tags=[["a"], []], x=[1, 2])
    assert "--drop 'tags'" in refusal(content, name="a.parquet")
    assert read(content, {"x": Expected("number")}, name="a.parquet")["x"].tolist() == [1, 2]


def test_a_stored_category_with_gaps(read):
    content = pd.DataFrame({"x": pd.Categorical(["b", None], ["b", "a"]), "y": 1}).to_parquet()
    assert read(content, name="a.parquet")["x"].cat.codes.tolist() == [0, -1]


def test_damaged_parquet_text(refusal):
    content = parquet(x=["needle"]).replace(b"needle", b"nee\xffle")
    assert "damaged" in refusal(content, name="a.parquet")
