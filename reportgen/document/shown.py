"""A section's blocks as they read: cells as text, and charts drawn."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from reportgen import words
from reportgen.document.block_records import FigureBlock, HeadingBlock, KeyFigureBlock, TableBlock, TextBlock

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Grid:
    """A table's cells as they read. Its values are in the record."""

    table: TableBlock
    numeric: list[bool]  # the columns that are set flush right
    rows: list[list[str]]
    more: int  # rows that only the record holds

    @property
    def headers(self) -> list[str]:
        return [column.heading for column in self.table.columns]

    @property
    def note(self) -> str:
        rest = f"The report's JSON holds {words.count(self.more, 'more row')}." if self.more else ""
        return f"{self.table.note} {rest}".strip()


@dataclass(frozen=True)
class Picture:
    figure: FigureBlock
    svg: str
    as_matplotlib: Callable[[], "Figure"]  # a new one each time

    @property
    def source(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


ShownBlock: TypeAlias = HeadingBlock | TextBlock | KeyFigureBlock | Grid | Picture
