"""The values that a plugin returns. The host turns them into each format."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast, get_args

import pandas as pd

from reportgen.document.block_records import Status
from reportgen.document.findings import Finding
from reportgen.document.images import reading
from reportgen.document.inline import RichText

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Table:
    """Every row goes into the JSON, and the first `most` onto the page. The HTML unfolds more. The index goes nowhere.

    Columns named `feature`, `first` or `second` hold column names, and are shown by their labels.

    `formats` write a column's cells from their values, and `row_formats` from their whole rows, given as dicts:
    `row_formats={"low": lambda row: f"{row['low']:.2f} to {row['high']:.2f}"}`. Neither is asked about a gap.

    `statuses` mark a column's cells as "pass", "warn" or "fail", from another column or a function of the row:
    `statuses={"auc": lambda row: "pass" if row["auc"] >= 0.7 else "fail"}`.
    """

    name: str
    data: pd.DataFrame
    caption: str = ""
    _: KW_ONLY
    headers: Mapping[str, str] | None = None  # the columns to show, and their headings; by default all of them
    formats: Mapping[str, Callable[[Any], RichText]] = field(default_factory=dict)
    row_formats: Mapping[str, Callable[[Mapping[str, Any]], RichText]] = field(default_factory=dict)
    statuses: Mapping[str, str | Callable[[Mapping[str, Any]], Status | None]] = field(default_factory=dict)
    most: int = 12
    note: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", pd.DataFrame(self.data).reset_index(drop=True))
        if unknown := [key for key in self.row_formats if key not in self.data.columns and len(self.data)]:
            raise ValueError(f"The table {self.name} has a row format for {unknown[0]}, which is not a column of it.")
        named = [*self.statuses, *(source for source in self.statuses.values() if not callable(source))]
        if unknown := [key for key in named if key not in self.data.columns and len(self.data)]:
            raise ValueError(f"The statuses of the table {self.name} name {unknown[0]}, which is not a column of it.")


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart. The host calls `draw(ax, data)` in its own style, and exports `data`.

    So `data` is binned or summarised. Single rows, as in a scatter, reach `draw` through a closure instead.
    """

    name: str
    data: pd.DataFrame
    draw: Callable[["Axes", pd.DataFrame], object]
    alt: str
    _: KW_ONLY
    caption: str = ""
    note: str = ""  # one line on how to read it
    height: float = 2.6  # inches
    across: Literal[1, 2, 3] = 1  # how many such figures share the page's width
    folded: bool = False  # only in the HTML, where the reader unfolds it, and in the JSON

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", pd.DataFrame(self.data).reset_index(drop=True))


@dataclass(frozen=True, eq=False)
class Image:
    """A picture made elsewhere: a matplotlib figure, or a PNG or SVG as bytes or a path.

    The source is read at once, so it may then be changed, closed or deleted. The picture keeps its own size, unless
    that overruns the page.
    """

    name: str
    source: reading.ImageSource = field(repr=False)
    alt: str
    _: KW_ONLY
    caption: str = ""
    note: str = ""  # one line on how to read it
    _file: reading.ImageFile = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not str(self.alt or "").strip():
            raise ValueError(f"The image {self.name} needs alt text, which says in words what it shows.")
        try:
            object.__setattr__(self, "_file", reading.read_image(self.source))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"The image {self.name} {error}") from error


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    """A paragraph: a string, or a list of strings, `Emphasis` and `Link`, which are joined as they are."""

    text: RichText
    _: KW_ONLY
    small: bool = False  # set as a note under the block before it


@dataclass(frozen=True)
class Bullets:
    """A list. Each item is what a `Text` takes."""

    items: Sequence[RichText]
    _: KW_ONLY
    numbered: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.items, str):
            raise TypeError("Bullets takes a list of items, not one string.")
        object.__setattr__(self, "items", tuple(self.items))


@dataclass(frozen=True)
class KeyFigure:
    """A number in large type. Several in a row form one strip."""

    value: str
    label: str
    detail: str = ""
    _: KW_ONLY
    status: Status | None = None

    def __post_init__(self) -> None:
        if self.status is not None:
            object.__setattr__(self, "status", checked_status(self.status))


def checked_status(given: object) -> Status:
    if not (isinstance(given, str) and given in get_args(Status)):
        raise ValueError(f'A status is "pass", "warn", "fail" or None, not {given!r}.')
    return cast(Status, str.__str__(given))


Block: TypeAlias = Table | Figure | Image | Heading | Text | Bullets | KeyFigure


@dataclass(frozen=True, eq=False)
class Section:
    """`summary` answers the plugin's question in a sentence or two, computed from the numbers."""

    summary: str
    blocks: Sequence[Block] = ()
    findings: Sequence[Finding] = ()
    _: KW_ONLY
    front: Sequence[Block] = ()  # for the first page, where room is scarce
    gaps: Sequence[str] = ()  # what could not be checked, and why
    methods: str = ""  # for the appendix: how the numbers were made, and their limits
    row_level: str = ""  # what it shows of single rows, if anything: "the inputs drawn for 4 cases"

    def __post_init__(self) -> None:
        for name, kind in (("blocks", Block), ("front", Block), ("findings", Finding), ("gaps", str)):
            items = tuple(getattr(self, name))
            object.__setattr__(self, name, items)
            if wrong := [item for item in items if not isinstance(item, kind)]:
                raise TypeError(f"A section's {name} cannot hold a {type(wrong[0]).__name__}.")
        named = Counter(
            ("Table" if isinstance(block, Table) else "Figure or Image", block.name)
            for block in (*self.front, *self.blocks)
            if isinstance(block, Table | Figure | Image)
        )
        for (block, name), count in named.items():
            if count > 1:
                raise ValueError(f"Each {block} in a section needs a name of its own, but {count} are called {name}.")
