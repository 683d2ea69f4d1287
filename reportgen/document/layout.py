"""Lays a record out as pages: page one, the contents, the owner's parts and the order of the rest."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from reportgen import words
from reportgen.document import appendices
from reportgen.document.parts import (
    Chapter,
    DrawnSection,
    Fact,
    FactSheet,
    FrontPage,
    ListedFinding,
    Place,
    ReportPages,
    SignOff,
    Span,
    led,
)
from reportgen.document.record import ModelProvenance, Record

_FINGERPRINT_DIGITS = 16


def lay_out(
    record: Record, sections: Sequence[DrawnSection], headings: Mapping[str, str], label: Callable[[Hashable], str]
) -> ReportPages:
    """`headings` gives the words for the owner's fields and the headline metrics, and `label` those for a column."""
    shown = [section for section in sections if section.record.status == "ok"]
    chapters = [
        Chapter(Place(f"section-{number}", str(number), section.record.title, section.record.question), section)
        for number, section in enumerate(shown, 1)
    ]
    places = {chapter.section.record.name: chapter.place for chapter in chapters}
    statement = _statement(record, headings)
    sign_off = _sign_off(record)
    methods = appendices.methods(record)
    provenance = appendices.provenance(record, headings, label)
    clauses = appendices.clause_tables(record, places, headings)
    return ReportPages(
        front=_front_page(record, places),
        contents=[part.place for part in (statement, *chapters, sign_off, methods, provenance, *clauses) if part],
        statement=statement,
        chapters=chapters,
        sign_off=sign_off,
        methods=methods,
        provenance=provenance,
        clauses=clauses,
    )


def _front_page(record: Record, places: Mapping[str, Place]) -> FrontPage:
    failed = [section for section in record.sections if section.status == "failed"]
    skipped = [section for section in record.sections if section.status == "skipped"]
    partial = [section for section in record.sections if section.status == "ok" and section.gaps]
    has_warning = any(finding.level != "note" for finding in record.findings)
    return FrontPage(
        introduction=record.introduction,
        failures=[led(f"{one.title}: failed, so this report is incomplete.", one.summary) for one in failed],
        all_clear="" if has_warning else "None of the checks that ran raised a warning.",
        findings=[
            ListedFinding(number, finding, places[finding.section]) for number, finding in enumerate(record.findings, 1)
        ],
        unchecked=[
            *(led(f"{one.title} was skipped.", one.summary) for one in skipped),
            *(led(f"{one.title}.", " ".join(one.gaps)) for one in partial),
            *([led("Switched off.", _switched_off(record))] if record.provenance.switched_off else []),
        ],
    )


def _switched_off(record: Record) -> str:
    names = record.provenance.switched_off
    return f"The {words.listed(names, len(names))} {words.agree(names, 'section was', 'sections were')} not run."


def _statement(record: Record, headings: Mapping[str, str]) -> FactSheet | None:
    facts = [
        Fact(headings[name], [Span(text, quoted=True)], f"owner-{name}")
        for name, text in record.owner.items()
        if name != "sign_off"
    ]
    used = {finding.response for finding in record.findings}
    facts += [
        Fact(f"Response to {code}, which matches no finding here", [Span(text, quoted=True)])
        for code, text in record.responses.items()
        if text not in used
    ]
    note = "As the model's owner supplied it. None of it has been checked."
    return FactSheet(Place("owner", "", "The owner's statement"), facts, note) if facts else None


def _sign_off(record: Record) -> SignOff | None:
    if "sign_off" not in record.owner:
        return None
    made = record.provenance
    note = [Span(f"For the report dated {made.date}, on ")]
    for position, model in enumerate(made.models):
        note += [Span(f"{'; and on ' if position else ''}“{model.name}”, "), *_signed(model)]
    note += [*([] if made.models else _signed(made)), Span(".")]
    rows = [(line["role"], line.get("name", ""), "", "") for line in record.owner["sign_off"]]
    return SignOff(Place("owner-sign_off", "", "Sign-off"), note, ("Role", "Name", "Signature", "Date"), rows)


def _signed(made: ModelProvenance) -> list[Span]:
    if fingerprint := made.fingerprints.model:
        return [Span("the model whose fingerprint begins "), Span(fingerprint[:_FINGERPRINT_DIGITS], code=True)]
    return [Span("a model that could not be fingerprinted")]
