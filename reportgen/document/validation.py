"""The validator's part, and the line on page one that points to it."""

import re
from collections import Counter

from reportgen import words
from reportgen.document.findings import LEVELS
from reportgen.document.parts import Fact, FactSheet, Paragraph, Place, Span, Validation
from reportgen.document.record import Record, ValidatorFinding

PLACE = Place("validation", "", "The validator's part")

_LONGEST_OPINION = 160  # characters, on page one
_LEVEL_NOUNS = {"critical": ("critical", "critical"), "warning": ("warning", "warnings"), "note": ("note", "notes")}


def validation(record: Record) -> Validation | None:
    said = record.validator
    if not (said.name or said.has_conclusions):
        return None
    facts = [
        *([Fact("Validator", [Span(said.name, quoted=True)])] if said.name else []),
        Fact("Opinion", [_or_else(said.opinion, "Not supplied.")]),
        *(Fact(f"Condition {number}", [Span(text, quoted=True)]) for number, text in enumerate(said.conditions, 1)),
    ]
    return Validation(
        FactSheet(PLACE, facts, "In the validator's own words. None of it was computed or checked."),
        caption="The validator's findings",
        headers=("Finding", "What was found", "Owner", "Due"),
        rows=[_row(number, finding, record) for number, finding in enumerate(said.findings, 1)],
    )


def front_line(record: Record) -> Paragraph:
    said = record.validator
    if not said.has_conclusions:
        return []
    spans = [Span("The validator's opinion:", strong=True), Span(" "), *_opinion(said.opinion), Span(" ")]
    if added := [text for text in (_conditions(record), _findings(record)) if text]:
        return [*spans, Span("Their part", link=PLACE.anchor), Span(f" has {' and '.join(added)}.")]
    return [*spans, Span("See "), Span("their part", link=PLACE.anchor), Span(".")]


def _opinion(text: str) -> Paragraph:
    """A cut is always marked, as what follows may qualify what is shown."""
    line = " ".join(text.split())
    if not line:
        return [Span("not supplied.")]
    if len(line) <= _LONGEST_OPINION:
        return [Span(f"“{line}”", quoted=True), Span("" if line[-1] in ".!?。" else ".")]
    opening = line[:_LONGEST_OPINION]
    return [Span(f"“{opening.rpartition(' ')[0] or opening}…”", quoted=True), Span(" (cut short here).")]


def _conditions(record: Record) -> str:
    return words.count(len(record.validator.conditions), "condition") if record.validator.conditions else ""


def _findings(record: Record) -> str:
    if not (findings := record.validator.findings):
        return ""
    states = Counter("closed" if finding.closed else finding.level for finding in findings)
    counts = [words.count(states[level], *_LEVEL_NOUNS[level]) for level in LEVELS if states[level]]
    counts += [f"{states['closed']} closed"] if states["closed"] else []
    overdue = sum(_is_overdue(finding, record) for finding in findings)
    late = f"; {overdue} overdue" if overdue else ""
    return f"{words.count(len(findings), 'finding')} of their own ({', '.join(counts)}{late})"


def _row(number: int, finding: ValidatorFinding, record: Record) -> list[Paragraph]:
    due = [_or_else(finding.due, "Not set")]
    if _is_overdue(finding, record):
        due += [Span(", "), Span("overdue", strong=True)]
    return [
        [Span(f"V{number} · {finding.level.capitalize()}{', closed' if finding.closed else ''}")],
        [_or_else(finding.message, "Not supplied.")],
        [_or_else(finding.owner, "Not named")],
        due,
    ]


def _or_else(text: str, in_its_place: str) -> Span:
    return Span(text, quoted=True) if text else Span(in_its_place)


def _is_overdue(finding: ValidatorFinding, record: Record) -> bool:
    """On the report's own date, so that the page reads the same whenever it is made again."""
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", finding.due) is not None
    return is_date and not finding.closed and finding.due < record.provenance.date
