"""How a table's values read on the page."""

from collections.abc import Callable, Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.document.block_records import TableBlock, TableColumn
from reportgen.document.blocks import Table
from reportgen.document.shown import Grid

_HOLD_COLUMN_NAMES = ("feature", "first", "second")


def to_grid(table: Table, label: Callable[[Hashable], str]) -> Grid:
    """`label` gives what a column of the user's data is called."""
    shown = table.data.head(table.most)
    headers = table.headers or {key: default_heading(key) for key in shown}
    headers = {key: heading for key, heading in headers.items() if key in shown.columns}
    cells = [_written(table, shown, key, label) for key in headers]
    block = TableBlock(
        name=str(table.name),
        caption=str(table.caption or ""),
        note=str(table.note or ""),
        columns=[TableColumn(key=str(key), heading=str(heading)) for key, heading in headers.items()],
        rows_shown=len(shown),
    )
    return Grid(
        table=block,
        numeric=[key not in _HOLD_COLUMN_NAMES and _is_numeric(shown[key]) for key in headers],
        rows=[list(row) for row in zip(*cells, strict=True)],
        more=len(table.data) - len(shown),
    )


def default_heading(key: Hashable) -> str:
    return words.capital("column" if key == "feature" else str(key).replace("_", " "))


def _written(table: Table, shown: pd.DataFrame, key: str, label: Callable[[Hashable], str]) -> list[str]:
    """The cells of one column."""
    show: Callable[[Any], str]
    if key in table.row_formats:
        show = table.row_formats[key]
        arguments = shown.to_dict("records")
    else:
        show = table.formats.get(key) or (label if key in _HOLD_COLUMN_NAMES else _by_type)
        arguments = list(shown[key])
    return [
        words.ABSENT if is_gap else str(show(argument))
        for argument, is_gap in zip(arguments, shown[key].isna(), strict=True)
    ]


def _by_type(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    return words.number(float(value)) if isinstance(value, Real) else str(value)


def _is_numeric(column: pd.Series) -> bool:
    """Numbers, and intervals given as pairs of them, are set flush right."""
    values = [value[0] if isinstance(value, tuple) and value else value for value in column.dropna()]
    return bool(values) and all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
