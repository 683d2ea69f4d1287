"""Unknown levels and empty columns are reported, by column and count."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest

import reportgen
from reportgen.workflows.reasons import sources
from tests.files.houses import houses
from tests.support import model_flags, visible_text

UNKNOWN = "does not know some levels of city (120 of 300 rows)"
EMPTY = "reads area, which is empty in every row"


@pytest.fixture
def renamed(rng, own_folder):
    table, model = houses(rng)
    table.loc[:119, "city"] = "Nørd"
    table.loc[299, "city"] = None
    table["area"] = np.nan
    table.to_csv("rows.csv", index=False)
    return table, model


@pytest.mark.parametrize(
    "arguments",
    [
        "run rows.csv --target y --plugin performance -o out.html",
        "case rows.csv --row 200 -o out.html",
        "reasons rows.csv --adverse high -o out.csv",
    ],
    ids=["run", "case", "reasons"],
)
def test_each_command_reports_them(reportgen_command, renamed, arguments):
    status, said = reportgen_command(" ".join([arguments, *model_flags(renamed[1])]))
    assert status == 0
    assert UNKNOWN in said
    assert EMPTY in said
    assert "Nørd" not in said
    if arguments.startswith("run"):
        assert UNKNOWN in visible_text(Path("out.html").read_text())
    if arguments.startswith("reasons"):
        assert json.loads(Path("out.csv.json").read_text())["unknown_levels"] == {"city": 120}


@pytest.mark.parametrize("container", ["path", "frame", "dask"])
def test_the_record_counts_over_all_pieces(renamed, monkeypatch, container):
    monkeypatch.setattr(sources, "_MOST_ROWS_AT_ONCE", 50)
    table, model = renamed
    for empty in (["area"], []):
        table.loc[170, "area"] = np.nan if empty else 80
        table.to_csv("rows.csv", index=False)
        rows = {"path": "rows.csv", "frame": table, "dask": dd.from_pandas(table, npartitions=4)}[container]
        found = reportgen.reasons(model, rows, adverse="high")
        record = (found.partitions[0].compute() if container == "dask" else found).attrs["reportgen"]
        assert (record["rows"], record["unknown_levels"], record["empty_columns"]) == (300, {"city": 120}, empty)
