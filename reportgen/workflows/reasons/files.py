"""Writes reasons as they come, so that the file appears whole or not at all."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from reportgen.files.output import PathLike, check_output, replacing

RECORD_KEY = "reportgen"
_SUFFIXES = (".csv", ".parquet")
_FORMULA = r"^([\t\r\n]|\s*[=+\-@＝＋－＠])"
_NEGATIVE_NUMBER = r"^-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def check_destination(path: PathLike, inputs: Iterable[PathLike | None]) -> Path:
    inputs = list(inputs)
    path = check_output(path, _SUFFIXES, inputs)
    if path.suffix.lower() == ".csv":
        check_output(record_path(path), [".json"], inputs)
    return path


def record_path(path: Path) -> Path:
    """A CSV file has no room for the record of its run, which goes beside it."""
    return path.with_name(f"{path.name}.json")


def write_reasons(path: Path, results: Iterable[pd.DataFrame], record: Callable[[], dict[str, Any]]) -> None:
    """`record` is asked for once all the results are in."""
    with replacing(path) as draft:
        tables = _alike(results)
        first = next(tables)
        if path.suffix.lower() == ".parquet":
            named = [name for name in first.column_names if name.startswith(("reason_", "text_"))]
            with pq.ParquetWriter(draft, first.schema, use_dictionary=named, store_schema=False) as writer:
                for table in chain([first], tables):
                    writer.write_table(table)
                # Under this key, pandas reads it back as the frame's `attrs`.
                writer.add_key_value_metadata({"PANDAS_ATTRS": json.dumps({RECORD_KEY: record()})})
            return
        with pyarrow.csv.CSVWriter(str(draft), _for_spreadsheets(first.slice(0, 0)).schema) as writer:
            for table in chain([first], tables):
                writer.write_table(_for_spreadsheets(table))
        with replacing(record_path(path)) as beside:
            beside.write_text(json.dumps(record(), indent=2) + "\n")


def _alike(results: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """As Arrow tables that all have the same types."""
    schema = None
    for result in results:
        table = pa.Table.from_pandas(result.rename(columns=str), preserve_index=False, nthreads=1)
        schema = schema or pa.schema(field.with_type(_plain(field.type)) for field in table.schema)
        yield table.cast(schema)


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.large_string() if pa.types.is_string(kind) or pa.types.is_null(kind) else kind


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = [_inert(column) if pa.types.is_large_string(column.type) else column for column in table.columns]
    return pa.table(columns, names=_inert(pa.array(table.column_names)).to_pylist())


def _inert(text: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _NEGATIVE_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)
