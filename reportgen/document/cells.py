"""How a table's values read on the page."""

import logging
from collections.abc import Callable, Hashable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.document.block_records import Status, StyledCell, TableBlock, TableColumn
from reportgen.document.blocks import Table, checked_status
from reportgen.document.inline import is_styled, text_and_spans
from reportgen.document.plain import plain
from reportgen.document.shown import Cell, Grid
from reportgen.document.unmarked import as_text

log = logging.getLogger("reportgen")

_HOLD_COLUMN_NAMES = ("feature", "first", "second")
# What one table may unfold, so that a report on wide data stays small enough to mail.
_MOST_FOLDED_ROWS, _MOST_FOLDED_BYTES, _BYTES_AROUND_A_CELL = 200, 24_000, 20


def to_grid(table: Table, label: Callable[[Hashable], str]) -> Grid:
    """`label` gives what a column of the user's data is called."""
    shown = table.data.head(table.most)
    headers = table.headers or {key: default_heading(key) for key in shown}
    headers = {key: heading for key, heading in headers.items() if key in shown.columns}
    statuses = {key: _statuses(table, key) for key in table.statuses if len(table.data)}
    writer = _RowWriter(table, list(headers), statuses, label, len(shown) and len(shown) + _MOST_FOLDED_ROWS)
    cells = [writer.row(position) for position in range(len(shown))]
    block = TableBlock(
        name=as_text(table.name),
        caption=as_text(table.caption or None),
        note=as_text(table.note or None),
        columns=[TableColumn(key=as_text(key), heading=as_text(heading)) for key, heading in headers.items()],
        rows_shown=len(shown),
        statuses={as_text(key): column for key, column in statuses.items()},
        styled=[
            StyledCell(row=position, key=as_text(key), spans=list(cell.spans))
            for position, row in enumerate(cells)
            for key, cell in zip(headers, row, strict=True)
            if cell.spans
        ],
    )
    return Grid(
        table=block,
        numeric=[key not in _HOLD_COLUMN_NAMES and _is_numeric(shown[key]) for key in headers],
        cells=cells if headers else [],
        more=len(table.data) - len(shown),
        folded=_folded(writer, len(shown)) if headers else [],
    )


def default_heading(key: Hashable) -> str:
    return words.capital("column" if key == "feature" else str(key).replace("_", " "))


class _RowWriter:
    """Writes any of a table's first `n_rows` rows."""

    def __init__(
        self,
        table: Table,
        keys: list[str],
        statuses: Mapping[str, list[Status | None]],
        label: Callable[[Hashable], str],
        n_rows: int,
    ) -> None:
        data = table.data.head(n_rows)
        self.table, self.n_rows = table, len(data)
        self._statuses, self._label = statuses, label
        self._values = {key: list(data[key]) for key in keys}
        self._gaps = {key: list(data[key].isna()) for key in keys}
        self._records = data.to_dict("records") if table.row_formats else []

    def row(self, position: int) -> list[Cell]:
        return [self._cell(key, position) for key in self._values]

    def _cell(self, key: str, position: int) -> Cell:
        status = self._statuses[key][position] if key in self._statuses else None
        written = self._written(key, position)
        text, spans = text_and_spans(written) if is_styled(written) else (as_text(str(written)), [])
        is_only_status = text.strip().lower() == status
        return Cell("", status=status) if is_only_status else Cell(text, spans, status)

    def _written(self, key: str, position: int) -> object:
        if self._gaps[key][position]:
            return words.ABSENT
        if key in self.table.row_formats:
            return self.table.row_formats[key](self._records[position])
        value = self._values[key][position]
        if show := self.table.formats.get(key):
            return show(value)
        return self._label(value) if key in _HOLD_COLUMN_NAMES and not is_styled(value) else _by_type(value)


def _folded(writer: _RowWriter, start: int) -> list[list[Cell]]:
    """A format need only suit the first `most` rows, so the fold ends before a row that it cannot write."""
    rows, size = [], 0
    for position in range(start, writer.n_rows):
        try:
            row = writer.row(position)
        except Exception as error:
            log.debug("The table %s unfolds to row %d only: %r", writer.table.name, position, error)
            break
        size += sum(cell.size + _BYTES_AROUND_A_CELL for cell in row)
        if size > _MOST_FOLDED_BYTES:
            break
        rows.append(row)
    return rows


def _statuses(table: Table, key: str) -> list[Status | None]:
    """For every row, so that one that fails is on record even if the page leaves it out."""
    source = table.statuses[key]
    given = map(source, table.data.to_dict("records")) if callable(source) else table.data[source]
    return [None if pd.isna(status) is True else checked_status(status) for status in given]


def _by_type(value: Any) -> object:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return words.number(float(value))
    # The page says no more than the JSON, which holds neither a path's folders nor an object's address.
    return plain(value) if isinstance(value, PathLike) or " at 0x" in repr(value) else value


def _is_numeric(column: pd.Series) -> bool:
    """Numbers, and intervals given as pairs of them, are set flush right."""
    values = [value[0] if isinstance(value, tuple) and value else value for value in column.dropna()]
    return bool(values) and all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
