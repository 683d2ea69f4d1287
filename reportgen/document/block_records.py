"""A section's blocks, as the record holds them."""

# pydantic copies a mutable default for each instance.

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from reportgen.document.stored import Stored

Status: TypeAlias = Literal["pass", "warn", "fail"]


class HeadingBlock(Stored):
    type: Literal["heading"] = "heading"
    text: str


class TextBlock(Stored):
    type: Literal["text"] = "text"
    text: str
    small: bool = False


class KeyFigureBlock(Stored):
    """A number in large type, in the words of the page. Neighbours form one strip."""

    type: Literal["key_figure"] = "key_figure"
    value: str
    label: str
    detail: str = ""


class TableColumn(Stored):
    key: str
    heading: str


class TableBlock(Stored):
    """The place of a table, whose rows are under this name in the section's `tables`."""

    type: Literal["table"] = "table"
    name: str
    caption: str = ""
    note: str = ""
    columns: list[TableColumn]
    rows_shown: int


class FigureBlock(Stored):
    """The place of a chart, whose numbers are under this name in the section's `figures`."""

    type: Literal["figure"] = "figure"
    name: str
    alt: str
    caption: str = ""
    note: str = ""
    across: Literal[1, 2, 3] = 1
    folded: bool = False


BlockRecord: TypeAlias = Annotated[
    HeadingBlock | TextBlock | KeyFigureBlock | TableBlock | FigureBlock, Field(discriminator="type")
]
