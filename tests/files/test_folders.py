"""Compressed files, and folders that hold one table."""

import gzip
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from reportgen.errors import InputError
from reportgen.files import tables
from reportgen.files.formats.delimited import COMPRESSIONS
from reportgen.files.tables import read_table
from tests.files.houses import assert_read_rightly, houses

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.mark.parametrize("suffix", [*COMPRESSIONS, ".GZ"])
def test_compressed_text_is_read(rng, suffix):
    table, model = houses(rng)
    with pa.output_stream(f"houses.csv{suffix}", COMPRESSIONS[suffix.lower()]) as file:
        file.write(table.to_csv(index=False, sep=";").encode("utf_16"))
    assert_read_rightly(f"houses.csv{suffix}", table, model)


def test_compressed_files_that_cannot_be_read(refusal, monkeypatch):
    packed = gzip.compress(b"a,b\n" + b"".join(b"%d,x\n" % number for number in range(5_000)))
    assert "damaged" in refusal(packed[:-200], name="a.csv.gz")
    assert "damaged" in refusal("a,b\n1,2\n", name="a.csv.gz")
    assert "unpacked first" in refusal(packed, name="a.csv.xz")
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", len(packed) + 1)
    assert "over the limit" in refusal(packed, name="a.csv.gz")


def test_a_folder_of_mixed_formats_is_read_whole(rng):
    table, model = houses(rng)
    Path("months").mkdir()
    table[:50].to_csv("months/1.csv", index=False)
    table[50:100].to_csv("months/2.txt", index=False, sep="\t")
    table[100:200].to_csv("months/3.csv.gz", index=False)
    table[200:].to_excel("months/4.xlsx", index=False)
    for name in ("README.md", "~$4.xlsx", "_SUCCESS", ".DS_Store", "._1.csv"):
        Path("months", name).write_text("No table")
    assert_read_rightly("months", table, model)


@pytest.mark.parametrize(
    "name", ["b.csv.xz", "b.zip", "b.jsonl", "b", "_b.csv", "old/b.xlsx", "k=1/b.ods", "a.parquet"]
)
def test_whatever_may_hold_rows_is_not_passed_over(tmp_path, name):
    Path("a.csv").write_text("x\n1\n")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("x\n2\n")
    with pytest.raises(InputError, match=name.partition("/")[0]):
        read_table(tmp_path)


def test_a_hidden_table_gets_a_warning(tmp_path):
    for name in ("a.csv", ".b.csv"):
        Path(name).write_text("x\n1\n")
    with pytest.warns(UserWarning, match=r"\.b\.csv is hidden"):
        assert len(read_table(tmp_path)) == 1


@pytest.mark.parametrize("keys", [["city"], ["city", "area"]])
def test_a_partitioned_parquet_folder_is_read(rng, keys):
    table, model = houses(rng, ["São Paulo", "a/b=c", "007"])
    table.to_parquet("houses", partition_cols=keys)
    assert_read_rightly("houses", table, model)


def test_partition_values_are_read_as_written_cells():
    rows = pd.DataFrame({"x": [1, None, 3], "code": ["007", "012", None], "year": [2023, 2024, 2024]})
    rows.to_parquet("parts", partition_cols=["year", "code"])
    pd.testing.assert_frame_equal(read_table("parts"), rows, check_like=True)


def test_partition_names_may_have_spaces_and_accents():
    rows = pd.DataFrame({"x": [1, 2], "Contract type": ["a b", "c"], "Länge": [3, 4]})
    rows.to_parquet("parts", partition_cols=["Contract type", "Länge"])
    pd.testing.assert_frame_equal(read_table("parts"), rows, check_like=True)
