"""The one table reader that all commands share."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.errors import InputError, suggest
from reportgen.files.read_options import ReadOptions
from reportgen.models.schema import Schema

__all__ = ["ReadOptions", "count_rows", "read_table", "stream_table"]


def read_table(
    path: str | Path,
    *,
    schema: Schema = Schema(),
    named: Sequence[str] = (),
    target: str | None = None,
    verbatim: Sequence[str] = (),
    ignore: Sequence[str] = (),
    options: ReadOptions = ReadOptions(),
) -> pd.DataFrame:
    if Path(path).suffix.lower() == ".parquet":
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, sep=options.separator or ",", dtype=dict.fromkeys(verbatim, "str"))
    for name in [*schema.columns, *named, *verbatim, *ignore, *([target] if target else [])]:
        if name not in table:
            raise InputError(f"There is no column {name!r}. {suggest(name, table.columns)}")
    return table.dropna(how="all").drop(columns=list(ignore)).reset_index(drop=True)


def stream_table(path: str | Path, *, chunk_rows: int = 50_000, **arguments: Any) -> Iterator[pd.DataFrame]:
    table = read_table(path, **arguments)
    for start in range(0, len(table), chunk_rows):
        yield table.iloc[start : start + chunk_rows]


def count_rows(path: str | Path) -> int | None:
    return None
