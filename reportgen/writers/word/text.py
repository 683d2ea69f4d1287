"""Runs of text, links and fields in a Word paragraph."""

import re
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import RGBColor

from reportgen import words
from reportgen.document.block_records import Status
from reportgen.document.parts import Paragraph
from reportgen.writers.direction import marked

_LONGEST_BOOKMARK = 40
_LINK = RGBColor.from_string("1C5687")
_BADGES: dict[Status, tuple[str, str]] = {  # ink and fill
    "pass": ("17603A", "E6F2EB"),
    "warn": ("573800", "FADFA8"),
    "fail": ("FFFFFF", "A01E1E"),
}


def element(tag: str, **attributes: object) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def add_spans(paragraph: Any, spans: Paragraph, anchors: set[str], *, bold: bool = False) -> None:
    """A link to a place that is not among the `anchors` is plain text."""
    for span in spans:
        run = paragraph.add_run(words.visible(span.text) if span.quoted else marked(words.visible(span.text)))
        if span.strong or bold:
            run.bold = True
        if span.status:
            _make_badge(run, span.status)
        if span.url:
            run.underline, run.font.color.rgb = True, _LINK
            relation = paragraph.part.relate_to(span.url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            _wrap(run, OxmlElement("w:hyperlink", {qn("r:id"): relation}))
        elif span.link in anchors:
            _wrap(run, element("hyperlink", anchor=_bookmark_name(span.link)))


def _wrap(run: Any, link: Any) -> None:
    run._r.addnext(link)
    link.append(run._r)


def _make_badge(run: Any, status: Status) -> None:
    ink, fill = _BADGES[status]
    run.text = f"\u00a0{run.text}\u00a0"
    run.font.color.rgb = RGBColor.from_string(ink)
    run._r.rPr.append(element("shd", val="clear", color="auto", fill=fill))


def add_bookmark(paragraph: Any, anchor: str, number: int) -> None:
    paragraph._p.pPr.addnext(element("bookmarkStart", id=number, name=_bookmark_name(anchor)))
    paragraph._p.append(element("bookmarkEnd", id=number))


def add_field(paragraph: Any, instruction: str, shown: str) -> None:
    """`shown` stands until Word works the field out."""
    open_field(paragraph, instruction)
    paragraph.add_run(shown)
    close_field(paragraph)


def open_field(paragraph: Any, instruction: str) -> None:
    code = element("instrText")
    code.text = instruction
    for part in (element("fldChar", fldCharType="begin"), code, element("fldChar", fldCharType="separate")):
        paragraph.add_run()._r.append(part)


def close_field(paragraph: Any) -> None:
    paragraph.add_run()._r.append(element("fldChar", fldCharType="end"))


def _bookmark_name(anchor: str) -> str:
    return re.sub(r"\W", "_", anchor)[:_LONGEST_BOOKMARK]
