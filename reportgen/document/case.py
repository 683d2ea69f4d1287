"""One case's page, and its record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from reportgen.document.block_records import KeyFigureBlock
from reportgen.document.findings import Level
from reportgen.document.parts import Paragraph
from reportgen.document.record import Date, Name
from reportgen.document.stored import Stored


class Effect(Stored):
    feature: Name
    effect: float | None


class Effects(Stored):
    start: float | None
    start_is: str
    effects: list[Effect]
    approximation: str | None = None


class Reason(Stored):
    feature: Name
    text: str


class Change(Stored):
    feature: Name
    value: Any


class Recourse(Stored):
    text: str
    needed: bool
    found: bool
    prediction_after: float | None
    changes: list[Change]


class CaseFinding(Stored):
    code: str
    level: Level
    features: list[Name]
    message: str


class CaseProvenance(Stored):
    date: Date
    seed: int
    model: str


class CaseRecord(Stored):
    format: Literal[1] = 1
    case: str
    against: str | None
    summary: str
    output: Name
    prediction: float
    threshold: float | None
    decision: Name
    certainty: dict[str, Any]
    factors: Effects | None
    reference: str | None = None  # the rows that `factors` start from, in words
    reasons: list[Reason] = Field(default_factory=list)
    contrast: Effects | None
    recourse: Recourse | None = None
    experience_judged_by: str
    findings: list[CaseFinding]
    provenance: CaseProvenance


@dataclass(frozen=True)
class Line:
    """A row of a table of effects."""

    label: str
    values: tuple[str, ...]
    effect: str
    bar: float = 0  # from -1 to 1
    reason: str = ""


@dataclass(frozen=True)
class Ledger:
    start: Line
    lines: list[Line]
    end: Line


@dataclass(frozen=True)
class Answer:
    question: str
    paragraphs: Sequence[Paragraph] = ()
    ledger: Ledger | None = None
    value_headers: Sequence[str] = ()  # of the ledger's values
    caution: bool = False


@dataclass(frozen=True)
class CasePage:
    key_figures: Sequence[KeyFigureBlock]
    summary: str
    answers: Sequence[Answer]
    small_print: str
