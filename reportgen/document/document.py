"""The `Document`, from which every format is written."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen import words
from reportgen.data.column import label_of
from reportgen.document.case import CasePage, CaseRecord
from reportgen.document.parts import ReportPages
from reportgen.document.record import Record
from reportgen.document.seal import seal_of, short_form

if TYPE_CHECKING:
    from reportgen.host.config import Config


@dataclass(frozen=True)
class Logo:
    content: bytes
    media_type: str


@dataclass(frozen=True, eq=False)
class Style:
    """The house style, with its files read, so that a document can be written after they have gone."""

    config: "Config"
    colours: tuple[str, ...]
    logo: Logo | None
    css: str
    word_template: bytes | None = None
    templates: Mapping[str, str] = field(default_factory=dict)  # the user's and the plugins', as source

    def label(self, name: Hashable | list[Hashable]) -> str:
        """What the pages call a column."""
        described = self.config.columns.get(str(tuple(name) if isinstance(name, list) else name))
        return words.visible((described and described.label) or label_of(name))


@dataclass(frozen=True, eq=False)
class Document:
    """`record` holds the values, and `pages` how they read. It holds neither the model nor the rows."""

    title: str
    kicker: str  # the line above the title, which the date follows
    record: Record | CaseRecord
    pages: ReportPages | CasePage
    style: Style

    def __post_init__(self) -> None:
        """Here, so that no format can be written from a record whose seal is missing or out of date."""
        if isinstance(self.record, Record):
            object.__setattr__(self, "record", self.record.model_copy(update={"seal": seal_of(self.record)}))

    @property
    def seal(self) -> str:
        """In its short form. The page on a single case has none."""
        return short_form(self.record.seal or "") if isinstance(self.record, Record) else ""

    @property
    def date(self) -> str:
        return self.record.provenance.date
