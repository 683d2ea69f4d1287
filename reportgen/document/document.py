"""The `Document`, from which every format is written."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen import words
from reportgen.data.column import label_of
from reportgen.document.case import CasePage, CaseRecord
from reportgen.document.parts import ReportPages
from reportgen.document.record import Record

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

    @property
    def date(self) -> str:
        return self.record.provenance.date
