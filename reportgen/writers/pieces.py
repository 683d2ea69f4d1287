"""A section's blocks made ready for a template: cells as text, charts as images, neighbours grouped."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.document.blocks import Block, Figure, KeyFigure, Table
from reportgen.host.context import Context
from reportgen.writers.figures import palette, to_svg

_NAMES_COLUMNS = ("feature", "first", "second")
_PAGE_CHARACTERS = 105  # across a table on A4
_GAP_CHARACTERS = 2
# As in blocks.html: a brief cell stays on one line, and a long one may break anywhere.
_BRIEF, _LONG = 12, 28


@dataclass(frozen=True)
class Grid:
    table: Table
    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    more: int  # rows that only the JSON holds

    @property
    def crowded(self) -> bool:
        """Whether the columns would overrun the page, even if each were as narrow as its cells let it be."""
        widths = [
            max(_longest_word(header), *(_least_width(cell, is_numeric) for cell in cells))
            for header, is_numeric, *cells in zip(self.headers, self.numeric, *self.rows, strict=True)
        ]
        return sum(widths) + _GAP_CHARACTERS * len(widths) > _PAGE_CHARACTERS


@dataclass(frozen=True)
class Picture:
    figure: Figure
    source: str


@dataclass(frozen=True)
class Piece:
    """`kind` is "heading", "text", "table", "figures" or "key_figures"; the last two have several items."""

    kind: str
    items: list[Any]


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def pieces(blocks: Sequence[Block], ctx: Context) -> list[Piece]:
    made: list[Piece] = []
    for block in blocks:
        last = made[-1] if made else Piece("", [])
        if isinstance(block, Figure):
            svg = to_svg(block, palette(ctx.config.report.colours))
            if not (last.kind == "figures" and len(last.items) < block.across == last.items[0].figure.across):
                made.append(Piece("figures", []))
            made[-1].items.append(Picture(block, data_uri(svg.encode(), "image/svg+xml")))
        elif isinstance(block, KeyFigure):
            if last.kind != "key_figures":
                made.append(Piece("key_figures", []))
            made[-1].items.append(block)
        elif not isinstance(block, Table):
            made.append(Piece(type(block).__name__.lower(), [block]))
        elif block.most and len(block.data):
            made.append(Piece("table", [_grid(block, ctx)]))
    return made


def _grid(table: Table, ctx: Context) -> Grid:
    shown = table.data.head(table.most)
    headers = table.headers or {name: _heading(name) for name in shown}
    headers = {name: heading for name, heading in headers.items() if name in shown.columns}
    columns = [[_cell(value, _format(name, table, ctx)) for value in shown[name]] for name in headers]
    numeric = [name not in _NAMES_COLUMNS and _is_numeric(shown[name]) for name in headers]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Grid(table, list(headers.values()), numeric, rows, len(table.data) - len(shown))


def _least_width(cell: str, is_numeric: bool) -> float:
    if is_numeric or len(cell) < _BRIEF:
        return _width(cell)
    return _BRIEF if len(cell) > _LONG else _longest_word(cell)


def _longest_word(text: str) -> float:
    return max(map(_width, text.split()), default=0)


def _width(text: str) -> float:
    """In characters of ordinary width."""
    return sum(2 if mark >= "⺀" or mark in "MW" else 1.3 if mark.isupper() else 1 for mark in text)


def _heading(name: Any) -> str:
    return words.capital("column" if name == "feature" else str(name).replace("_", " "))


def _format(name: Any, table: Table, ctx: Context) -> Callable[[Any], str]:
    return table.formats.get(name) or (ctx.label if name in _NAMES_COLUMNS else _by_type)


def _cell(value: Any, show: Callable[[Any], str]) -> str:
    return words.ABSENT if pd.api.types.is_scalar(value) and pd.isna(value) else show(value)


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
