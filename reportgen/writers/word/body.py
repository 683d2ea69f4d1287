"""Sets a document's elements in Word's own headings, tables, captions and pictures."""

import datetime
import io
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Inches, Mm, Pt

from reportgen import words
from reportgen.document.block_flow import with_status
from reportgen.document.block_records import FigureBlock, ImageBlock
from reportgen.document.document import Document, Logo
from reportgen.document.elements import (
    Cells,
    Contents,
    Element,
    Items,
    KeyFigures,
    NamedImage,
    Pictures,
    Prose,
    Role,
    Title,
)
from reportgen.document.flow import editable_notice, flow, heading_of
from reportgen.document.images.svg import inert_svg
from reportgen.document.parts import Paragraph, Span
from reportgen.document.shown import Picture, ShownImage
from reportgen.errors import InputError
from reportgen.writers.raster import image_to_png, to_png
from reportgen.writers.widths import column_widths
from reportgen.writers.word import lists, package, text
from reportgen.writers.word.styles import TABLE, shading, style_ids

_PAPERS = {"A4": (Mm(210), Mm(297)), "Letter": (Inches(8.5), Inches(11)), "Legal": (Inches(8.5), Inches(14))}
_MARGIN = Mm(18)
_LOGO_HEIGHT = Mm(11)
_LOGO_INCHES = 3
_SIGNATURE_HEIGHT = Mm(12)
_GUTTER = Mm(4)
_SHORT_TABLE = 13  # rows, which are kept on one page
_CHARACTER, _ANY_CHARACTER = 0.51, 0.58  # its width in ems: in Calibri, and in a template's font
_SENTENCE = 40  # characters
_NOTICE_SIZE = Pt(8)
_AFTER_TABLE = Pt(6)
_ROOM_FOR_WORDS = Inches(1.2)  # on the page of a tall picture
_STYLES: dict[Role, str] = {
    "text": "Body Text",
    "kicker": "Report Kicker",
    "question": "Report Question",
    "answer": "Report Answer",
    "note": "Report Note",
    "alert": "Report Alert",
    "item": "List Bullet",
}


class WordFile:
    """A company's template keeps its styles, page set-up, headers and any cover page, and the report follows."""

    def __init__(self, document: Document) -> None:
        style = document.style
        self._document = document
        self._file = package.opened(style.word_template)
        self._styles = style_ids(self._file, style.colours[0], is_template=style.word_template is not None)
        page = self._file.sections[-1]
        if style.word_template is None or page.page_width is None:
            page.page_width, page.page_height = _PAPERS[style.config.report.paper]
            page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
        self._width = page.page_width - (page.left_margin or 0) - (page.right_margin or 0)
        self._height = page.page_height - abs(page.top_margin or 0) - abs(page.bottom_margin or 0)
        size = self._file.styles["Report Cell"].font.size or Pt(10)
        self._character = int(size * (_CHARACTER if style.word_template is None else _ANY_CHARACTER))
        self._bullets = lists.new_list(self._file, numbered=False)
        self._elements = list(flow(document))
        self._anchors = {one.anchor for one in self._elements if isinstance(one, Title) and one.anchor}
        self._numbered: Counter[str] = Counter()
        self._numbered["bookmark"] = max(map(int, self._file.element.xpath("//w:bookmarkStart/@w:id")), default=0)

    def content(self) -> bytes:
        self._describe()
        self._add_footers()
        start = package.end_of_cover(self._file)
        self._add_logo()
        for element, following in zip_longest(self._elements, self._elements[1:]):
            self._add(element, following)
        if start is not None:
            self._file.paragraphs[start].paragraph_format.page_break_before = True
        return package.saved(self._file)

    def _describe(self) -> None:
        about = self._file.core_properties
        about.title, about.language = words.visible(self._document.title)[:255], "en-GB"
        about.author = about.last_modified_by = about.comments = ""
        about.created = about.modified = datetime.datetime.fromisoformat(self._document.date)

    def _add_footers(self) -> None:
        page = self._file.sections[-1]
        footers = [page.footer]
        footers += [page.first_page_footer] if page.different_first_page_header_footer else []
        footers += [page.even_page_footer] if self._file.settings.odd_and_even_pages_header_footer else []
        for footer in footers:
            is_numbered = "PAGE" in footer._element.xml
            line = self._paragraph(editable_notice(self._document), "Footer", footer)
            if not is_numbered:
                # A template's typeface and margins may leave no room on the line.
                line.add_run(" · Page " if self._document.style.word_template is None else "\nPage ")
                text.add_field(line, "PAGE", "1")
                line.add_run(" of ")
                text.add_field(line, "NUMPAGES", "1")
            for run in line.runs:  # whatever the size of a template's own footer
                run.font.size = _NOTICE_SIZE

    def _add_logo(self) -> None:
        if logo := self._document.style.logo:
            line = self._paragraph([], "Normal")
            line.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _add_picture(line, _as_raster(logo), "Logo", height=_LOGO_HEIGHT)

    def _add(self, element: Element, following: Element | None) -> None:
        match element:
            case Title(words_of_it, level, anchor):
                line = self._paragraph([Span(words_of_it)], f"Heading {level}" if level else "Title")
                line.paragraph_format.keep_with_next = True  # which a template's style may not say
                if anchor:
                    text.add_bookmark(line, anchor, self._next("bookmark"))
            case Prose(spans, "item"):
                lists.add_to_list(self._paragraph(spans, _STYLES["item"]), self._bullets)
            case Items(paragraphs, numbered):
                list_id = lists.new_list(self._file, numbered=True) if numbered else self._bullets
                for spans in paragraphs:
                    lists.add_to_list(self._paragraph(spans, "List Number" if numbered else "List Bullet"), list_id)
            case NamedImage(_, shown):
                self._add_image(shown)
            case Prose(spans, role):
                self._paragraph(spans, _STYLES[role])
            case Cells():
                self._add_cells(element, has_note=isinstance(following, Prose) and following.role == "note")
            case KeyFigures(items):
                for cell, item in zip(self._table([1] * len(items)).add_row().cells, items, strict=True):
                    cell._tc.get_or_add_tcPr().append(shading())
                    self._paragraph([Span(item.value)], "Report Key Figure", cell)
                    self._paragraph(with_status([Span(item.label)], item.status), "Report Cell", cell)
                    if item.detail:
                        self._paragraph([Span(item.detail)], "Report Note", cell)
            case Contents(places):
                self._paragraph([Span("Contents")], "TOC Heading").paragraph_format.keep_with_next = True
                for place in places:
                    line = self._paragraph([], "toc 1")
                    # Whole, and with no page break, which would strand the end of a first page that runs over.
                    line.paragraph_format.keep_with_next = place is not places[-1]
                    if place is places[0]:
                        text.open_field(line, r'TOC \o "1-1" \h')
                    text.add_spans(line, [Span(heading_of(place), link=place.anchor)], self._anchors)
                text.close_field(line)
            case Pictures(named):
                self._add_pictures(list(named.values()))

    def _add_cells(self, cells: Cells, *, has_note: bool) -> None:
        if cells.caption:
            self._add_caption("Table", cells.caption)
        rows = [*([[[Span(header)] for header in cells.headers]] if cells.headers else []), *cells.rows]
        table = self._table(_shares(cells, self._width / self._character))
        table._tbl.tblPr.style = self._styles[TABLE]
        for number, contents in enumerate(rows):
            row, is_header = table.add_row(), number == 0 and bool(cells.headers)
            if cells.is_form and not is_header:
                row.height = _SIGNATURE_HEIGHT
            properties = row._tr.get_or_add_trPr()
            properties.extend(text.element(tag) for tag in (["cantSplit", "tblHeader"] if is_header else ["cantSplit"]))
            is_held = number < 2 or len(rows) <= _SHORT_TABLE
            stays_with_next = bool(cells.headers) and (has_note if number == len(rows) - 1 else is_held)
            for column, (cell, spans) in enumerate(zip(row.cells, contents, strict=True)):
                line = self._paragraph(spans, "Report Cell", cell, bold=is_header or not (cells.headers or column))
                if cells.numeric and cells.numeric[column]:
                    line.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                elif cells.numeric and column and cells.numeric[column - 1]:
                    line.paragraph_format.left_indent = self._character
                if stays_with_next:
                    line.paragraph_format.keep_with_next = True

    def _add_pictures(self, pictures: list[Picture]) -> None:
        across = pictures[0].figure.across
        width = Emu(self._width // across - (_GUTTER if across > 1 else 0))
        holders = [None]
        if across > 1:
            row = self._table([1] * across).add_row()
            row._tr.get_or_add_trPr().append(text.element("cantSplit"))
            holders = row.cells
        for holder, picture in zip(holders, pictures, strict=False):
            self._add_figure(picture.figure, to_png(picture.svg, width.inches), width, holder)

    def _add_image(self, shown: ShownImage) -> None:
        inches = shown.width_within(Emu(self._width).inches, Emu(self._height - _ROOM_FOR_WORDS).inches)
        content = shown.content if shown.image.media_type == "image/png" else image_to_png(shown.content, inches)
        self._add_figure(shown.image, content, Inches(inches))

    def _add_figure(self, block: FigureBlock | ImageBlock, png: bytes, width: int, holder: Any = None) -> None:
        if block.caption:
            self._add_caption("Figure", block.caption, holder)
        line = self._paragraph([], "Report Cell", holder)
        line.paragraph_format.keep_with_next = bool(block.note) and holder is None
        _add_picture(line, png, block.alt, width=width)
        if block.note:
            self._paragraph([Span(block.note)], "Report Note", holder)

    def _add_caption(self, kind: str, caption: str, holder: Any = None) -> None:
        line = self._paragraph([Span(f"{kind} ")], "Caption", holder)
        text.add_field(line, f"SEQ {kind}", str(self._next(kind)))
        text.add_spans(line, [Span(f". {caption}")], self._anchors)
        line.paragraph_format.keep_with_next = holder is None  # in a cell, the row would cling to the next

    def _table(self, shares: Sequence[float]) -> Any:
        if self._ends_in_table():  # Word joins tables that touch
            self._paragraph([], "Report Cell")
        table = self._file.add_table(0, len(shares))
        table.autofit = False
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Emu(int(self._width * share / sum(shares)))
        return table

    def _ends_in_table(self) -> bool:
        return bool(self._file.element.body.xpath("*[last() - 1][self::w:tbl]"))

    def _paragraph(self, spans: Paragraph, style: str, holder: Any = None, *, bold: bool = False) -> Any:
        """A new cell or footer already has an empty paragraph, which is used first."""
        needs_room = (
            holder is None and style in ("Body Text", "Report Answer", "Report Alert") and self._ends_in_table()
        )
        last = None if holder is None else holder.paragraphs[-1:]
        line = (
            last[0]
            if last and not len(last[0]._p.xpath("*[not(self::w:pPr)]"))
            else (holder or self._file).add_paragraph()
        )
        line._p.style = self._styles[style]
        if needs_room:
            line.paragraph_format.space_before = _AFTER_TABLE
        text.add_spans(line, spans, self._anchors, bold=bold)
        return line

    def _next(self, kind: str) -> int:
        self._numbered[kind] += 1
        return self._numbered[kind]


def _add_picture(line: Any, content: bytes, alt: str, **size: Any) -> None:
    line.add_run().add_picture(io.BytesIO(content), **size)._inline.docPr.set("descr", words.visible(alt))


def _as_raster(logo: Logo) -> bytes:
    if logo.media_type != "image/svg+xml":
        return logo.content
    try:
        return image_to_png(inert_svg(logo.content)[0], _LOGO_INCHES)
    except ValueError as error:
        raise InputError(f"report.logo {error}") from error


def _shares(cells: Cells, room: float) -> list[float]:
    """Of the table's width, for each column. `room` is in characters."""
    texts = [
        ["".join(f" {span.text} " if span.status else span.text for span in cell) for cell in row] for row in cells.rows
    ]
    if cells.is_form:
        columns = zip(cells.headers, *texts, strict=True)
        return [2.5 if max(map(len, column)) > _SENTENCE else 1 for column in columns]
    widths = [float(width) for width in column_widths(cells.headers, texts, cells.numeric, room)]
    if not cells.headers:  # a value stays beside its name
        widths[-1] += max(room - sum(widths), 0)
    return widths
