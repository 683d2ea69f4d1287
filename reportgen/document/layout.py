"""Lays a record out as pages: page one, the contents, the owner's parts and the order of the rest."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen import words
from reportgen.document import appendices, validation
from reportgen.document.parts import (
    Chapter,
    DrawnSection,
    Fact,
    FactSheet,
    FrontPage,
    ListedFinding,
    Paragraph,
    Place,
    ReportPages,
    Span,
    led,
)
from reportgen.document.record import Record, SectionRecord
from reportgen.document.sign_off import sign_off

_ROOM_ON_PAGE_ONE = 2_400  # characters that fit on A4 with the key figures and the chart of drivers


def lay_out(
    record: Record, sections: Sequence[DrawnSection], headings: Mapping[str, str], label: Callable[[Hashable], str]
) -> ReportPages:
    """`headings` gives the words for the owner's fields and the headline metrics, and `label` those for a column."""
    shown = [section for section in sections if section.record.status == "ok"]
    chapters = [
        Chapter(
            Place(f"section-{number}", str(number), section.record.title, section.record.question),
            section,
            _comment(record, section.record.name),
        )
        for number, section in enumerate(shown, 1)
    ]
    places = {chapter.section.record.name: chapter.place for chapter in chapters}
    statement = _statement(record, headings)
    validators_part = validation.validation(record)
    signatures = sign_off(record)
    methods = appendices.methods(record)
    provenance = appendices.provenance(record, headings, label)
    clauses = appendices.clause_tables(record, places, headings)
    parts = [statement, *chapters, validators_part and validators_part.sheet, signatures, methods, provenance, *clauses]
    return ReportPages(
        front=_front_page(record, places),
        contents=[part.place for part in parts if part],
        statement=statement,
        chapters=chapters,
        validation=validators_part,
        sign_off=signatures,
        methods=methods,
        provenance=provenance,
        clauses=clauses,
    )


def _front_page(record: Record, places: Mapping[str, Place]) -> FrontPage:
    failed = [section for section in record.sections if section.status == "failed"]
    skipped = [section for section in record.sections if section.status == "skipped"]
    partial = [section for section in record.sections if section.status == "ok" and section.gaps]
    has_warning = any(finding.level != "note" for finding in record.findings)
    front = FrontPage(
        introduction=record.introduction,
        failures=[led(f"{one.title}: failed, so this report is incomplete.", one.summary) for one in failed],
        all_clear="" if has_warning else _without_warnings([*skipped, *failed]),
        findings=[
            ListedFinding(number, finding, places[finding.section]) for number, finding in enumerate(record.findings, 1)
        ],
        unchecked=[
            *_skipped(skipped),
            *(led(f"{one.title}.", " ".join(one.gaps)) for one in partial),
            *([led("Switched off.", _switched_off(record))] if record.provenance.switched_off else []),
            *(led("Left out.", one.sentence()) for one in record.provenance.left_out),
        ],
        validation=validation.front_line(record),
    )
    return _with_notes_last(front) if front.unchecked and _characters(front) > _ROOM_ON_PAGE_ONE else front


def _characters(front: FrontPage) -> int:
    findings = (listed.finding.message + (listed.finding.response or "") for listed in front.findings)
    spans = (span.text for paragraph in (*front.failures, *front.unchecked, front.validation) for span in paragraph)
    return sum(map(len, (front.introduction, *findings, *spans)))


def _with_notes_last(front: FrontPage) -> FrontPage:
    """If anything runs over to page two, it should be a note, not a limit of the checks."""
    notes = [listed for listed in front.findings if listed.finding.level == "note"]
    return replace(front, findings=[listed for listed in front.findings if listed not in notes], notes=notes)


def _skipped(sections: Sequence[SectionRecord]) -> Iterator[Paragraph]:
    """Those with one reason share a line."""
    for reason in dict.fromkeys(section.summary for section in sections):
        titles = [section.title for section in sections if section.summary == reason]
        if len(titles) == 1:
            yield led(f"{titles[0]} was skipped.", reason)
        else:
            yield led(f"{words.listed(titles, len(titles))} were skipped.", re.sub(r"^It\b", "Each", reason))


def _without_warnings(missing: Sequence[SectionRecord]) -> str:
    if any(section.name == "performance" for section in missing):
        return "How well the model predicts was not measured, so the lack of a warning does not show that it is sound."
    return "None of the checks that ran raised a warning."


def _switched_off(record: Record) -> str:
    names = record.provenance.switched_off
    return f"The {words.listed(names, len(names))} {words.agree(names, 'section was', 'sections were')} not run."


def _comment(record: Record, name: str) -> Paragraph:
    if name not in record.comments:
        return []
    return [Span("Owner's comment:", strong=True), Span(" "), Span(record.comments[name], quoted=True)]


def _statement(record: Record, headings: Mapping[str, str]) -> FactSheet | None:
    facts = [
        Fact(headings[name], _stated(text, name in record.placeholders), f"owner-{name}")
        for name, text in record.owner.items()
        if name != "sign_off"
    ]
    used = {finding.response for finding in record.findings}
    for code, text in record.responses.items():
        if f"responses.{code}" in record.placeholders:
            facts.append(Fact(f"Response to {code}", _stated(text, is_placeholder=True)))
        elif text not in used:
            facts.append(Fact(f"Response to {code}, which matches no finding here", [Span(text, quoted=True)]))
    facts += _stray_comments(record)
    note = "As the model's owner supplied it. None of it has been checked."
    return FactSheet(Place("owner", "", "The owner's statement"), facts, note) if facts else None


def _stated(text: str, is_placeholder: bool) -> Paragraph:
    quoted = Span(text, quoted=True)
    return (
        [Span("Not supplied.", strong=True), Span(" It says only “"), quoted, Span("”")] if is_placeholder else [quoted]
    )


def _stray_comments(record: Record) -> Iterator[Fact]:
    """Those that have no answer to stand under."""
    fates = dict.fromkeys(record.provenance.switched_off, "was switched off")
    fates |= {one.name: {"skipped": "was skipped", "failed": "failed"}.get(one.status, "") for one in record.sections}
    for name, text in record.comments.items():
        if fate := fates.get(name, "is not in this report"):
            yield Fact(f"Comment on the {name} section, which {fate}", [Span(text, quoted=True)])
