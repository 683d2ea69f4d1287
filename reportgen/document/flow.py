"""A document as one run of plain elements, for the formats that people go on to edit."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from reportgen.document.case import Answer, CasePage
from reportgen.document.document import Document
from reportgen.document.parts import (
    Chapter,
    ClauseTable,
    FactSheet,
    FrontPage,
    Grid,
    ListedFinding,
    Paragraph,
    Picture,
    Place,
    ReportPages,
    ShownBlock,
    Span,
)
from reportgen.document.record import HeadingBlock, KeyFigureBlock, TextBlock
from reportgen.document.seal import seal_of, short_form

Role: TypeAlias = Literal["text", "kicker", "question", "answer", "note", "alert", "item"]


@dataclass(frozen=True)
class Title:
    text: str
    level: int  # 0 for the document's own
    anchor: str = ""


@dataclass(frozen=True)
class Prose:
    spans: Paragraph
    role: Role = "text"


@dataclass(frozen=True)
class Cells:
    """Without `headers`, each row's first cell names it."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Paragraph]]
    _: KW_ONLY
    numeric: Sequence[bool] = ()
    caption: str = ""
    is_form: bool = False  # to be filled in by hand


@dataclass(frozen=True)
class Pictures:
    """Side by side, each with a name that no other in the document has."""

    named: dict[str, Picture]


@dataclass(frozen=True)
class KeyFigures:
    items: list[KeyFigureBlock]


@dataclass(frozen=True)
class Contents:
    places: Sequence[Place]


Element: TypeAlias = Title | Prose | Cells | Pictures | KeyFigures | Contents


def flow(document: Document) -> Iterator[Element]:
    yield _said(f"{document.kicker} · {document.date}", "kicker")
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
    yield _said(pages.front.introduction)
    for chapter in pages.chapters:
        yield from _blocks(chapter.section.front, chapter.section.record.name)
    yield from _findings(pages.front)
    yield Contents(pages.contents)
    if pages.statement:
        yield from _facts(pages.statement)
    for chapter in pages.chapters:
        yield from _chapter(chapter)
    if sign_off := pages.sign_off:
        yield _title(sign_off.place)
        yield Prose(sign_off.note, "note")
        yield Cells(sign_off.headers, _plain(sign_off.rows), is_form=True)
    yield _title(pages.methods.place)
    yield from map(Prose, pages.methods.paragraphs)
    yield from _facts(pages.provenance)
    for table in pages.clauses:
        yield from _clauses(table)


def _findings(front: FrontPage) -> Iterator[Element]:
    yield from (Prose(failure, "alert") for failure in front.failures)
    yield Title("Findings", 1, "findings")
    if front.all_clear:
        yield _said(front.all_clear)
    if front.findings:
        yield Cells((), [[[Span(listed.tag)], _finding(listed)] for listed in front.findings])
    if front.unchecked:
        yield Title("Not checked", 1)
        yield from (Prose(gap, "item") for gap in front.unchecked)


def _finding(listed: ListedFinding) -> Paragraph:
    spans = [Span(f"{listed.finding.message} ("), Span(listed.reference, link=listed.place.anchor), Span(")")]
    if response := listed.finding.response:
        spans += [Span("\n"), Span("Owner's response:", strong=True), Span(" "), Span(response, quoted=True)]
    return spans


def _chapter(chapter: Chapter) -> Iterator[Element]:
    record = chapter.section.record
    yield _title(chapter.place)
    if chapter.place.question:
        yield _said(chapter.place.question, "question")
    yield _said(record.summary, "answer")
    yield from _blocks(chapter.section.blocks, record.name)
    yield from (_said(gap, "note") for gap in record.gaps)


def _blocks(blocks: Sequence[ShownBlock], section: str) -> Iterator[Element]:
    for run in side_by_side([block for block in blocks if not is_folded(block)]):
        match run[0]:
            case Picture():
                yield Pictures({f"{section}--{one.figure.name}": one for one in run if isinstance(one, Picture)})
            case KeyFigureBlock():
                yield KeyFigures([one for one in run if isinstance(one, KeyFigureBlock)])
            case Grid() as grid:
                yield Cells(grid.headers, _plain(grid.rows), numeric=grid.numeric, caption=grid.table.caption)
                if grid.note:
                    yield _said(grid.note, "note")
            case HeadingBlock(text=text):
                yield Title(text, 2)
            case TextBlock(text=text, small=small):
                yield _said(text, "note" if small else "text")


def is_folded(block: ShownBlock) -> bool:
    return isinstance(block, Picture) and block.figure.folded


def side_by_side(blocks: Sequence[ShownBlock]) -> list[list[ShownBlock]]:
    """Key figures in a row go together, as do as many charts as share the page's width. The rest stand alone."""
    runs: list[list[ShownBlock]] = []
    for block in blocks:
        first = runs[-1][0] if runs else None
        if isinstance(block, Picture) and isinstance(first, Picture):
            joins = len(runs[-1]) < block.figure.across == first.figure.across
        else:
            joins = isinstance(block, KeyFigureBlock) and isinstance(first, KeyFigureBlock)
        if joins:
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _facts(sheet: FactSheet) -> Iterator[Element]:
    yield _title(sheet.place)
    if sheet.note:
        yield _said(sheet.note, "note")
    yield Cells((), [[[Span(fact.label)], fact.value] for fact in sheet.facts])


def _clauses(table: ClauseTable) -> Iterator[Element]:
    yield _title(table.place)
    yield _said(table.summary)
    yield _said(table.note, "note")
    rows = []
    for row in table.rows:
        asked = [[Span(text)] for text in (row.clause.reference, row.clause.asks, row.clause.status)]
        rows.append([*asked, [*row.where, Span(f" {row.lacks}".rstrip())]])
    yield Cells(table.headers, rows)


def _case(page: CasePage) -> Iterator[Element]:
    yield KeyFigures(list(page.key_figures))
    yield _said(page.summary, "answer")
    for answer in page.answers:
        yield Title(answer.question, 1)
        yield from (Prose(paragraph, "alert" if answer.caution else "text") for paragraph in answer.paragraphs)
        yield from _ledger(answer)
    yield _said(page.small_print, "note")


def _ledger(answer: Answer) -> Iterator[Element]:
    if (ledger := answer.ledger) is None:
        return
    blank = [""] * len(answer.value_headers)
    rows = [
        [f"{line.label}\n{line.reason}".strip(), *(line.values or blank), line.effect]
        for line in (ledger.start, *ledger.lines, ledger.end)
    ]
    yield Cells(["Input", *answer.value_headers, "Effect"], _plain(rows), numeric=[False, *map(bool, blank), True])


def _title(place: Place) -> Title:
    return Title(heading_of(place), 1, place.anchor)


def _said(text: str, role: Role = "text") -> Prose:
    return Prose([Span(text)], role)


def _plain(rows: Sequence[Sequence[str]]) -> list[list[Paragraph]]:
    return [[[Span(cell)] for cell in row] for row in rows]
