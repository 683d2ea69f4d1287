"""What a reader sees, worded and in order. A writer decides only how each of these looks in its format."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from reportgen.document.block_records import Status
from reportgen.document.record import ClauseAnswer, FindingRecord, SectionRecord
from reportgen.document.shown import ShownBlock


@dataclass(frozen=True)
class Span:
    """A stretch of text within a paragraph."""

    text: str
    _: KW_ONLY
    strong: bool = False
    code: bool = False
    quoted: bool = False  # the owner's own words, which may be in any language
    link: str = ""  # the anchor of a place in the document
    url: str = ""  # an address outside it
    status: Status | None = None  # which the text spells out


Paragraph: TypeAlias = Sequence[Span]


def led(lead: str, text: str) -> Paragraph:
    """A paragraph that opens in bold."""
    return [Span(lead, strong=True), Span(f" {text}")]


@dataclass(frozen=True)
class DrawnSection:
    record: SectionRecord
    blocks: Sequence[ShownBlock] = ()
    front: Sequence[ShownBlock] = ()  # for page one
    own_html: str | None = None  # in place of the summary, blocks and gaps, where a template restyles the section
    own_print: str | None = None  # the same, for the PDF


@dataclass(frozen=True)
class Place:
    """A part's heading, which is also its line in the contents."""

    anchor: str
    number: str
    title: str
    question: str = ""


@dataclass(frozen=True)
class Chapter:
    place: Place
    section: DrawnSection
    comment: Paragraph = ()  # the owner's, which stands under the answer


@dataclass(frozen=True)
class ListedFinding:
    number: int
    finding: FindingRecord
    place: Place  # of the section that holds its evidence

    @property
    def tag(self) -> str:
        return f"{self.number} · {self.finding.level.capitalize()}"

    @property
    def reference(self) -> str:
        return f"{self.finding.code}, section {self.place.number}"


@dataclass(frozen=True)
class FrontPage:
    """Each chapter's `front` blocks stand between the introduction and the failures."""

    introduction: str
    failures: Sequence[Paragraph]
    all_clear: str  # empty if there is a warning or worse
    findings: Sequence[ListedFinding]
    unchecked: Sequence[Paragraph]
    validation: Paragraph = ()  # the line that points to the validator's part, after the findings
    notes: Sequence[ListedFinding] = ()  # taken from `findings` to the end, where they would crowd out `unchecked`


@dataclass(frozen=True)
class Fact:
    label: str
    value: Paragraph
    anchor: str = ""


@dataclass(frozen=True)
class FactSheet:
    place: Place
    facts: Sequence[Fact]
    note: str = ""


@dataclass(frozen=True)
class Validation:
    """The validator's part: their opinion and conditions, then a row for each of their findings."""

    sheet: FactSheet
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Paragraph]]


@dataclass(frozen=True)
class SignOff:
    place: Place
    note: Paragraph
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Methods:
    place: Place
    paragraphs: Sequence[Paragraph]


@dataclass(frozen=True)
class ClauseRow:
    clause: ClauseAnswer
    where: Paragraph
    lacks: str  # and any caveats


@dataclass(frozen=True)
class ClauseTable:
    place: Place
    summary: str
    note: str
    headers: Sequence[str]
    rows: Sequence[ClauseRow]


@dataclass(frozen=True)
class ReportPages:
    """In the order of reading."""

    front: FrontPage
    contents: Sequence[Place]
    statement: FactSheet | None
    chapters: Sequence[Chapter]
    sign_off: SignOff | None
    methods: Methods
    provenance: FactSheet
    clauses: Sequence[ClauseTable]
    validation: Validation | None = None  # before the sign-off
