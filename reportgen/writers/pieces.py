"""A section's blocks made ready for an HTML template: charts as images, neighbours grouped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.document.block_flow import side_by_side
from reportgen.document.block_records import ImageBlock, KeyFigureBlock
from reportgen.document.data_uri import data_uri
from reportgen.document.shown import Grid, Picture, ShownBlock, ShownImage
from reportgen.writers.raster import image_to_png
from reportgen.writers.widths import BRIEF, column_widths, longest_word, text_width

_PAGE_CHARACTERS = 105  # across a table on A4
_PAGE_INCHES = 8.5  # the widest that any page's text is
_GAP_CHARACTERS = 2
# As in blocks.html: a brief cell stays on one line, and a long one may break anywhere.
_LONG = 28
_SVG_EFFECT = re.compile(rb"<(linearGradient|radialGradient|filter|mask|pattern|textPath)\b")


@dataclass(frozen=True)
class PlacedImage:
    shown: ShownImage

    @property
    def image(self) -> ImageBlock:
        return self.shown.image

    @property
    def inches(self) -> float:
        return round(self.shown.width_within(_PAGE_INCHES), 3)

    def source(self, for_print: bool) -> str:
        """WeasyPrint drops or spoils some of SVG's effects without a word, so those are printed as a PNG."""
        content = self.shown.content
        if for_print and self.image.media_type == "image/svg+xml" and _SVG_EFFECT.search(content):
            return data_uri(image_to_png(content, self.inches), "image/png")
        return data_uri(content, self.image.media_type)


@dataclass(frozen=True)
class BlockRun:
    """`kind` is "heading", "text", "bullets", "table", "image", or with several items "figures" or "key_figures"."""

    kind: str
    items: list[Any]
    widths: Sequence[float] = ()  # in characters, of a table that unfolds, so that its two parts line up


def pieces(blocks: Sequence[ShownBlock]) -> list[BlockRun]:
    made = []
    for run in side_by_side(blocks):
        match run[0]:
            case Picture():
                made.append(BlockRun("figures", run))
            case KeyFigureBlock():
                made.append(BlockRun("key_figures", run))
            case Grid() as grid:
                made.append(BlockRun("table", run, _widths(grid) if grid.folded else ()))
            case ShownImage() as shown:
                made.append(BlockRun("image", [PlacedImage(shown)]))
            case block:
                made.append(BlockRun(block.type, run))
    return made


def is_crowded(grid: Grid) -> bool:
    """Whether the columns would overrun the page, even if each were as narrow as its cells let it be."""
    widths = [
        max(longest_word(header), *(_least_width(cell, is_numeric) for cell in cells))
        for header, is_numeric, *cells in zip(grid.headers, grid.numeric, *grid.rows, strict=True)
    ]
    return sum(widths) + _GAP_CHARACTERS * len(widths) > _PAGE_CHARACTERS


def _least_width(cell: str, is_numeric: bool) -> float:
    if is_numeric or len(cell) < BRIEF:
        return text_width(cell)
    return BRIEF if len(cell) > _LONG else longest_word(cell)


def _widths(grid: Grid) -> list[float]:
    rows = [[cell.reading for cell in row] for row in (*grid.cells, *grid.folded)]
    return [float(width) for width in column_widths(grid.headers, rows, grid.numeric, _PAGE_CHARACTERS)]
