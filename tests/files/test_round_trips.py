"""A frame written in any supported form, and read for a model that knows its columns, is the same frame."""

import csv
from datetime import datetime

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.files.tables import ReadOptions, read_table, stream_table
from reportgen.models.schema import Expected, Schema

LEVELS = ("007", "7", "None", "NA", "yes", "True", "1,5", "a;b", 'say "so"', "two\nlines", "Zürich", "€", "Total")
SCHEMA = Schema(
    {
        "unit price": Expected("number"),
        "count": Expected("number"),
        "level": Expected("text", LEVELS),
        "kind": Expected("category", LEVELS),
        "paid": Expected("boolean"),
        "when": Expected("date"),
    }
)
ROW = st.tuples(
    st.integers(-(10**9), 10**9).map(lambda thousandths: thousandths / 1000) | st.just(np.nan),
    st.integers(-(10**7), 10**7),
    st.sampled_from(LEVELS) | st.none(),
    st.sampled_from(LEVELS) | st.none(),
    st.booleans(),
    st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(lambda at: at.replace(microsecond=0)) | st.none(),
)
TYPES = [float, int, "str", pd.CategoricalDtype(list(LEVELS)), bool, "datetime64[us]"]
FRAMES = st.lists(ROW, min_size=1, max_size=8).map(
    lambda rows: pd.DataFrame(rows, columns=list(SCHEMA.columns)).astype(dict(zip(SCHEMA.columns, TYPES, strict=True)))
)
DATE_FORMS = {"%Y-%m-%d %H:%M:%S": None, "%d %b %Y %H:%M:%S": None, "%d.%m.%Y %X": "dmy", "%m/%d/%Y %I:%M:%S %p": "mdy"}


def rearranged(frame, draw):
    spelling = draw(st.sampled_from([str, str.upper, lambda name: f"{name} ".replace(" p", "_p")]))
    return frame.assign(extra="01/02/2024")[draw(st.permutations([*frame, "extra"]))].rename(columns=spelling)


def assert_reads_back(path, frame, options):
    table = read_table(path, schema=SCHEMA, options=options)
    pd.testing.assert_frame_equal(table[list(frame)].astype({"unit price": float}), frame, check_exact=True)
    pd.testing.assert_frame_equal(pd.concat(stream_table(path, schema=SCHEMA, options=options, chunk_rows=3)), table)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(frame=FRAMES, data=st.data())
def test_delimited_text(tmp_path_factory, frame, data):
    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    decimal, thousands = any_of((".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0"))
    marks = str.maketrans({".": decimal, ",": thousands})
    date_form = any_of(*DATE_FORMS)
    written = frame.assign(when=frame["when"].dt.strftime(date_form))
    for name in ("unit price", "count"):
        written[name] = frame[name].map(lambda number: f"{number:,}".translate(marks), na_action="ignore")
    written = rearranged(written.astype(object).fillna(""), data.draw)

    padding, trailing = any_of("", " "), any_of([], [""])
    rows = [[f"{padding}{cell}{padding}" for cell in row] + trailing for row in [list(written), *written.to_numpy()]]
    path = tmp_path_factory.mktemp("text") / "data.csv"
    with path.open("w", encoding=any_of("utf_8", "utf_8_sig", "utf_16", "cp1252"), newline="") as file:
        line_end = any_of("\n", "\r\n", "\r")
        # Python 3.11 quotes a line feed in a cell only if lines end in one.
        quoting = any_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL) if "\n" in line_end else csv.QUOTE_ALL
        writer = csv.writer(file, delimiter=any_of(",", ";", "\t"), lineterminator=line_end, quoting=quoting)
        writer.writerows([*any_of([], [["Sales, 2024; draft"], []]), *rows, *any_of([], [[], ["", ""]])])
    assert_reads_back(path, frame, ReadOptions(decimal=decimal, date_order=DATE_FORMS[date_form]))


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(frame=FRAMES, data=st.data(), suffix=st.sampled_from([".xlsx", ".parquet"]))
def test_excel_and_parquet(tmp_path_factory, frame, data, suffix):
    path = tmp_path_factory.mktemp("typed") / f"data{suffix}"
    written = rearranged(frame, data.draw)
    if suffix == ".xlsx":
        written.to_excel(path, index=data.draw(st.booleans()), startrow=data.draw(st.integers(0, 2)))
    else:
        written.to_parquet(path, row_group_size=2)
    assert_reads_back(path, frame, ReadOptions())
