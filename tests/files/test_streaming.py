import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reportgen.errors import InputError
from reportgen.files.tables import ReadOptions, read_table, stream_table
from reportgen.models.schema import Expected, Schema

ROWS = 60_000  # more than one block


def save(frame, path):
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, row_group_size=20_000)
    return path


def ending(usual, last):
    return [usual] * (ROWS - 1) + [last]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_last_row_decides_the_types_of_the_first_chunk(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "gap": pd.array(ending(1, None), dtype="Int64"),
            "code": ending("12", "007"),
            "day": ending("01/02/2024", "13/02/2024"),
            "late": ending(None, "word"),
            "flag": ending(True, None),
            "kind": ending("old", "new"),
        }
    )
    path = save(frame, tmp_path / f"data{suffix}")
    schema = Schema({"kind": Expected("category", ("old",))})
    chunks = list(stream_table(path, schema=schema, chunk_rows=25_000))
    assert [len(chunk) for chunk in chunks] == [25_000, 25_000, 10_000]
    assert all(chunk.dtypes.equals(chunks[-1].dtypes) for chunk in chunks)
    assert chunks[0].iloc[0].dropna().tolist() == [1.0, "12", pd.Timestamp("2024-02-01"), True, "old"]
    pd.testing.assert_frame_equal(pd.concat(chunks), read_table(path, schema=schema))
    assert stream_table(path).n_rows == ROWS


def test_cells_beside_a_gap_keep_their_text_in_every_chunk(tmp_path):
    frame = pd.DataFrame({"id": [f"0{row}" if row % 7 else None for row in range(90)], "x": range(90)})
    frame["amount"] = frame["x"].where(frame["x"] % 5 > 0) + 0.5
    path = save(frame, tmp_path / "data.csv")
    read = pd.concat(stream_table(path, verbatim=["id"], chunk_rows=20))
    assert read.fillna({"id": "", "amount": 0}).to_dict() == frame.fillna({"id": "", "amount": 0}).to_dict()


def test_a_late_fault_is_raised_before_the_first_chunk(tmp_path):
    path = save(pd.DataFrame({"x": ending("1", "oops")}), tmp_path / "data.csv")
    with pytest.raises(InputError, match="'oops' in row 60,001"):
        stream_table(path, schema=Schema({"x": Expected("number")}))


def test_no_row_is_lost_round_a_late_long_row_or_a_footer(tmp_path):
    rows = [f"{number},some words" for number in range(100_002)]
    rows[90_000] += ",,"
    (path := tmp_path / "data.csv").write_text("\n".join(["n,note", *rows]))
    table = pd.concat(stream_table(path, options=ReadOptions(skip_footer=3)))
    np.testing.assert_array_equal(table["n"], np.arange(99_999))


def test_a_folder_is_one_table_in_name_order(tmp_path):
    (tmp_path / "part10.csv").write_text("NOTE;X\nc;2,5\n")
    save(pd.DataFrame({"x": [1], "note": ["a"]}), tmp_path / "part1.parquet")
    save(pd.DataFrame({"x": [2], "note": ["b"]}), tmp_path / "part2.csv")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.txt").write_text("About these files")
    assert pd.concat(stream_table(tmp_path, chunk_rows=2)).to_dict("list") == {
        "x": [1, 2, 2.5],
        "note": ["a", "b", "c"],
    }
    assert stream_table(tmp_path).n_rows == 3


def test_parquet_parts_that_differ_in_type_or_have_no_rows(tmp_path):
    for name, values in {"a": [1], "b": [2.5], "c": []}.items():
        save(pd.DataFrame({"x": values}), tmp_path / f"{name}.parquet")
    chunks = list(stream_table(tmp_path, chunk_rows=1))
    assert [(chunk["x"].dtype, chunk["x"].item()) for chunk in chunks] == [(float, 1), (float, 2.5)]


def test_a_folder_is_never_read_in_part(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "b.csv").write_text("z,y\n1,2\n")
    with pytest.raises(InputError, match=r"b\.csv has no column 'x'"):
        stream_table(tmp_path, named=["x"])
    (tmp_path / "more").mkdir()
    (tmp_path / "b.csv").rename(tmp_path / "more" / "b.csv")
    with pytest.raises(InputError, match="subfolder more"):
        stream_table(tmp_path)


def test_memory_does_not_grow_with_a_parquet_file(tmp_path):
    def peak(rows):
        path = save(pd.DataFrame({"x": np.arange(rows) / 7}), tmp_path / f"{rows}.parquet")
        before = pa.total_allocated_bytes()
        return max(pa.total_allocated_bytes() - before for _ in stream_table(path))

    assert peak(2_000_000) < 1.3 * peak(200_000)
