"""The plain elements from which Word and Markdown files are written."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from reportgen.document.block_records import KeyFigureBlock
from reportgen.document.parts import Paragraph, Place, Span
from reportgen.document.shown import Picture, ShownImage

Role: TypeAlias = Literal["text", "kicker", "question", "answer", "note", "alert", "item"]


@dataclass(frozen=True)
class Title:
    text: str
    level: int  # 0 for the document's own
    anchor: str = ""


@dataclass(frozen=True)
class Prose:
    spans: Paragraph
    role: Role = "text"


@dataclass(frozen=True)
class Cells:
    """Without `headers`, each row's first cell names it."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Paragraph]]
    _: KW_ONLY
    numeric: Sequence[bool] = ()
    caption: str = ""
    is_form: bool = False  # to be filled in by hand


@dataclass(frozen=True)
class Pictures:
    """Side by side, each with a name that no other in the document has."""

    named: dict[str, Picture]


@dataclass(frozen=True)
class NamedImage:
    name: str  # which no other picture in the document has
    shown: ShownImage


@dataclass(frozen=True)
class Items:
    paragraphs: Sequence[Paragraph]
    numbered: bool = False


@dataclass(frozen=True)
class KeyFigures:
    items: list[KeyFigureBlock]


@dataclass(frozen=True)
class Contents:
    places: Sequence[Place]


Element: TypeAlias = Title | Prose | Cells | Items | Pictures | NamedImage | KeyFigures | Contents


def said(text: str, role: Role = "text") -> Prose:
    return Prose([Span(text)], role)


def plain_rows(rows: Sequence[Sequence[str]]) -> list[list[Paragraph]]:
    return [[[Span(cell)] for cell in row] for row in rows]
