"""A section's blocks made ready for an HTML template: charts as images, neighbours grouped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.document.block_flow import side_by_side
from reportgen.document.block_records import KeyFigureBlock
from reportgen.document.shown import Grid, Picture, ShownBlock

_PAGE_CHARACTERS = 105  # across a table on A4
_GAP_CHARACTERS = 2
# As in blocks.html: a brief cell stays on one line, and a long one may break anywhere.
_BRIEF, _LONG = 12, 28


@dataclass(frozen=True)
class BlockRun:
    """`kind` is "heading", "text", "table", "figures" or "key_figures"; the last two have several items."""

    kind: str
    items: list[Any]


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def pieces(blocks: Sequence[ShownBlock]) -> list[BlockRun]:
    made = []
    for run in side_by_side(blocks):
        match run[0]:
            case Picture():
                made.append(BlockRun("figures", run))
            case KeyFigureBlock():
                made.append(BlockRun("key_figures", run))
            case Grid():
                made.append(BlockRun("table", run))
            case block:
                made.append(BlockRun(block.type, run))
    return made


def is_crowded(grid: Grid) -> bool:
    """Whether the columns would overrun the page, even if each were as narrow as its cells let it be."""
    widths = [
        max(_longest_word(header), *(_least_width(cell, is_numeric) for cell in cells))
        for header, is_numeric, *cells in zip(grid.headers, grid.numeric, *grid.rows, strict=True)
    ]
    return sum(widths) + _GAP_CHARACTERS * len(widths) > _PAGE_CHARACTERS


def _least_width(cell: str, is_numeric: bool) -> float:
    if is_numeric or len(cell) < _BRIEF:
        return _width(cell)
    return _BRIEF if len(cell) > _LONG else _longest_word(cell)


def _longest_word(text: str) -> float:
    return max(map(_width, text.split()), default=0)


def _width(text: str) -> float:
    """In characters of ordinary width."""
    return sum(2 if mark >= "⺀" or mark in "MW" else 1.3 if mark.isupper() else 1 for mark in text)
