"""A document as one run of plain elements, for the formats that people go on to edit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.document.block_flow import block_flow
from reportgen.document.block_records import Status
from reportgen.document.case import Answer, CasePage
from reportgen.document.document import Document
from reportgen.document.elements import Cells, Contents, Element, KeyFigures, Prose, Title, plain_rows, said
from reportgen.document.parts import (
    Chapter,
    ClauseTable,
    FactSheet,
    FrontPage,
    ListedFinding,
    Paragraph,
    Place,
    ReportPages,
    Span,
)
from reportgen.document.seal import seal_of, short_form

_TINTS: dict[str, Status] = {"critical": "fail", "warning": "warn"}


def flow(document: Document) -> Iterator[Element]:
    yield said(f"{document.kicker} · {document.date}", "kicker")
    yield Title(document.title, 0)
    yield Prose(editable_notice(document), "note")
    yield from _case(document.pages) if isinstance(document.pages, CasePage) else _report(document.pages)


def editable_notice(document: Document) -> Paragraph:
    if isinstance(document.pages, CasePage):
        return [Span("An editable copy.")]
    seal = Span(short_form(seal_of(document.record)), code=True)
    return [Span("An editable copy of the report with the seal "), seal, Span(". This copy cannot be verified.")]


def heading_of(place: Place) -> str:
    return f"{place.number} {place.title}".strip()


def _report(pages: ReportPages) -> Iterator[Element]:
    yield said(pages.front.introduction)
    for chapter in pages.chapters:
        yield from block_flow(chapter.section.front, chapter.section.record.name)
    yield from _findings(pages.front)
    yield Contents(pages.contents)
    if pages.statement:
        yield from _facts(pages.statement)
    for chapter in pages.chapters:
        yield from _chapter(chapter)
    if validation := pages.validation:
        yield from _facts(validation.sheet)
        if validation.rows:
            yield Cells(validation.headers, validation.rows, caption=validation.caption)
    if sign_off := pages.sign_off:
        yield _title(sign_off.place)
        yield Prose(sign_off.note, "note")
        yield Cells(sign_off.headers, plain_rows(sign_off.rows), is_form=True)
    yield _title(pages.methods.place)
    yield from map(Prose, pages.methods.paragraphs)
    yield from _facts(pages.provenance)
    for table in pages.clauses:
        yield from _clauses(table)


def _findings(front: FrontPage) -> Iterator[Element]:
    yield from (Prose(failure, "alert") for failure in front.failures)
    yield Title("Findings", 1, "findings")
    if front.all_clear:
        yield said(front.all_clear)
    if front.findings:
        yield _listed(front.findings)
    if front.validation:
        yield Prose(front.validation)
    if front.unchecked:
        yield Title("Not checked", 1)
        yield from (Prose(gap, "item") for gap in front.unchecked)
    if front.notes:
        yield from (Title("Notes", 1), _listed(front.notes))


def _listed(findings: Sequence[ListedFinding]) -> Cells:
    return Cells((), [[[Span(one.tag, status=_TINTS.get(one.finding.level))], _finding(one)] for one in findings])


def _finding(listed: ListedFinding) -> Paragraph:
    spans = [Span(f"{listed.finding.message} ("), Span(listed.reference, link=listed.place.anchor), Span(")")]
    if response := listed.finding.response:
        spans += [Span("\n"), Span("Owner's response:", strong=True), Span(" "), Span(response, quoted=True)]
    return spans


def _chapter(chapter: Chapter) -> Iterator[Element]:
    record = chapter.section.record
    yield _title(chapter.place)
    if chapter.place.question:
        yield said(chapter.place.question, "question")
    yield said(record.summary, "answer")
    if chapter.comment:
        # No rule beside it shows where the owner's words end.
        yield Prose([replace(span, text=f"“{span.text}”") if span.quoted else span for span in chapter.comment])
    yield from block_flow(chapter.section.blocks, record.name)
    yield from (said(gap, "note") for gap in record.gaps if gap not in record.summary)


def _facts(sheet: FactSheet) -> Iterator[Element]:
    yield _title(sheet.place)
    if sheet.note:
        yield said(sheet.note, "note")
    if sheet.facts:
        yield Cells((), [[[Span(fact.label)], fact.value] for fact in sheet.facts])


def _clauses(table: ClauseTable) -> Iterator[Element]:
    yield _title(table.place)
    yield said(table.summary)
    yield said(table.note, "note")
    rows = []
    for row in table.rows:
        status = Span(row.clause.status, status="warn" if row.clause.status == "missing" else None)
        asked = [[Span(row.clause.reference)], [Span(row.clause.asks)], [status]]
        rows.append([*asked, [*row.where, Span("\n" if row.where and row.lacks else ""), Span(row.lacks)]])
    yield Cells(table.headers, rows)


def _case(page: CasePage) -> Iterator[Element]:
    yield KeyFigures(list(page.key_figures))
    yield said(page.summary, "answer")
    for answer in page.answers:
        yield Title(answer.question, 1)
        yield from (Prose(paragraph, "alert" if answer.caution else "text") for paragraph in answer.paragraphs)
        yield from _ledger(answer)
    yield said(page.small_print, "note")


def _ledger(answer: Answer) -> Iterator[Element]:
    if (ledger := answer.ledger) is None:
        return
    blank = [""] * len(answer.value_headers)
    rows = [
        [f"{line.label}\n{line.reason}".strip(), *(line.values or blank), line.effect]
        for line in (ledger.start, *ledger.lines, ledger.end)
    ]
    yield Cells(["Input", *answer.value_headers, "Effect"], plain_rows(rows), numeric=[False, *map(bool, blank), True])


def _title(place: Place) -> Title:
    return Title(heading_of(place), 1, place.anchor)
