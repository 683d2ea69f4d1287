"""A section's blocks as they read: cells as text, and charts drawn."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from reportgen import words
from reportgen.document.block_records import (
    FigureBlock,
    HeadingBlock,
    ImageBlock,
    KeyFigureBlock,
    ListBlock,
    Status,
    TableBlock,
    TextBlock,
    TextSpan,
)
from reportgen.document.data_uri import data_uri

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TALLEST_IMAGE = 7.5  # inches, which leaves room on any paper for a heading, a caption and a note


@dataclass(frozen=True)
class Cell:
    text: str
    spans: Sequence[TextSpan] = ()  # if any of the text is emphasised or linked
    status: Status | None = None

    @property
    def reading(self) -> str:
        return f"{self.text} {self.status.capitalize()}".strip() if self.status else self.text

    @property
    def size(self) -> int:
        """In bytes, without markup."""
        return len(self.reading.encode(errors="replace")) + sum(len(span.url or "") for span in self.spans)


@dataclass(frozen=True)
class Grid:
    """A table's cells as they read. Its values are in the record."""

    table: TableBlock
    numeric: list[bool]  # the columns that are set flush right
    cells: list[list[Cell]]
    more: int  # rows that a printed page leaves out
    folded: Sequence[Sequence[Cell]] = ()  # the first of those, which a screen unfolds

    @property
    def headers(self) -> list[str]:
        return [column.heading for column in self.table.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.reading for cell in row] for row in self.cells]

    @property
    def rest(self) -> str:
        """Such as "34 more rows, with 2 marked Fail", so that no page passes for an all-clear."""
        rows = list(zip(*self.table.statuses.values(), strict=True))[self.table.rows_shown :]
        worst = Counter("Fail" if "fail" in row else "Warn" for row in rows if {"fail", "warn"} & set(row))
        marked = " and ".join(f"{number:,} marked {word}" for word, number in sorted(worst.items()))
        return words.count(self.more, "more row") + (f", with {marked}" if marked else "")

    @property
    def note(self) -> str:
        """Where nothing unfolds."""
        rest = f"The report's JSON holds {self.rest}." if self.more else ""
        return f"{self.table.note} {rest}".strip()


@dataclass(frozen=True)
class Picture:
    figure: FigureBlock
    svg: str
    as_matplotlib: Callable[[], "Figure"]  # a new one each time
    narrow_svg: str = ""  # for a phone

    @property
    def source(self) -> str:
        return data_uri(self.svg.encode(), "image/svg+xml")


@dataclass(frozen=True)
class ShownImage:
    image: ImageBlock
    content: bytes = field(repr=False)

    def width_within(self, width: float, height: float = _TALLEST_IMAGE) -> float:
        """In inches. It is never enlarged."""
        return min(self.image.width, width, min(height, _TALLEST_IMAGE) * self.image.width / self.image.height)


ShownBlock: TypeAlias = HeadingBlock | TextBlock | ListBlock | KeyFigureBlock | Grid | Picture | ShownImage
