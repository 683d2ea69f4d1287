"""A section's blocks, as the record holds them."""

# pydantic copies a mutable default for each instance.

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from reportgen.document.stored import Stored

Status: TypeAlias = Literal["pass", "warn", "fail"]
MediaType: TypeAlias = Literal["image/png", "image/svg+xml"]


class TextSpan(Stored):
    text: str
    emphasis: bool = False
    url: Annotated[str, Field(pattern="^(https?|mailto):")] | None = None


class HeadingBlock(Stored):
    type: Literal["heading"] = "heading"
    text: str


class TextBlock(Stored):
    type: Literal["text"] = "text"
    text: str
    small: bool = False
    spans: list[TextSpan] = Field(default_factory=list)  # the same text, if any of it is emphasised or linked


class ListItem(Stored):
    text: str
    spans: list[TextSpan]


class ListBlock(Stored):
    type: Literal["bullets"] = "bullets"
    items: list[ListItem]
    numbered: bool


class KeyFigureBlock(Stored):
    """A number in large type, in the words of the page. Neighbours form one strip."""

    type: Literal["key_figure"] = "key_figure"
    value: str
    label: str
    detail: str = ""
    status: Status | None = None


class TableColumn(Stored):
    key: str
    heading: str


class StyledCell(Stored):
    """A cell on the page that has emphasis or a link."""

    row: int
    key: str
    spans: list[TextSpan]


class TableBlock(Stored):
    """The place of a table, whose rows are under this name in the section's `tables`."""

    type: Literal["table"] = "table"
    name: str
    caption: str = ""
    note: str = ""
    columns: list[TableColumn]
    rows_shown: int
    statuses: dict[str, list[Status | None]] = Field(default_factory=dict)  # by column, for every row
    styled: list[StyledCell] = Field(default_factory=list)


class FigureBlock(Stored):
    """The place of a chart, whose numbers are under this name in the section's `figures`."""

    type: Literal["figure"] = "figure"
    name: str
    alt: str
    caption: str = ""
    note: str = ""
    across: Literal[1, 2, 3] = 1
    folded: bool = False


class ImageBlock(Stored):
    """The place of a picture. The digest is of the file that the HTML embeds, and the size is in inches."""

    type: Literal["image"] = "image"
    name: str
    alt: str
    caption: str
    note: str
    media_type: MediaType
    sha256: str
    width: float
    height: float


BlockRecord: TypeAlias = Annotated[
    HeadingBlock | TextBlock | ListBlock | KeyFigureBlock | TableBlock | FigureBlock | ImageBlock,
    Field(discriminator="type"),
]
