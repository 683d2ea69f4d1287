"""The named styles of a Word file. Where a company's template has one of the same name, that one stands."""

from typing import Any, NamedTuple

from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from reportgen.charts import GREY, INK

TABLE = "Report Table"
WASH = "F3F6F9"
_ACCENT, _ALERT = "accent", "#a01e1e"


class _Look(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False
    before: float = 0
    after: float = 5
    leads: bool = False  # it stays on the page of what follows
    shaded: bool = False
    outline: int | None = None


_LOOKS = {
    "Normal": _Look(10),
    "Body Text": _Look(10),
    "Title": _Look(22, bold=True, after=6, leads=True),
    "Heading 1": _Look(13, _ACCENT, bold=True, before=16, after=3, leads=True, outline=0),
    "Heading 2": _Look(11, bold=True, before=10, after=3, leads=True, outline=1),
    "TOC Heading": _Look(13, _ACCENT, bold=True, before=16, after=3, leads=True),
    "toc 1": _Look(10, after=1),
    "Caption": _Look(9, bold=True, before=8, after=2, leads=True),
    "List Bullet": _Look(10, after=3),
    "List Number": _Look(10, after=3),
    "Footer": _Look(8, GREY, after=0),
    "Report Kicker": _Look(9, GREY, after=0),
    "Report Question": _Look(14, bold=True, leads=True),
    "Report Answer": _Look(10, after=8, leads=True, shaded=True),
    "Report Alert": _Look(10, _ALERT, shaded=True),
    "Report Note": _Look(8.5, GREY, before=3),
    "Report Cell": _Look(8.5, before=1.5, after=1.5),
    "Report Key Figure": _Look(16, _ACCENT, bold=True, before=4, after=0),
}
_TABLE_STYLE = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ReportTable">
  <w:name w:val="{TABLE}"/>
  <w:tblPr>
    <w:tblBorders>
      <w:bottom w:val="single" w:sz="4" w:color="D9DEE4"/><w:insideH w:val="single" w:sz="4" w:color="D9DEE4"/>
    </w:tblBorders>
    <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
</w:style>"""


def style_ids(file: Any, accent: str, *, is_template: bool) -> dict[str, str]:
    """Adds the styles that the file lacks. A template in another language has its own ids for the usual names."""
    styles = file.styles
    own = {str(style.name).lower(): style for style in styles}  # LibreOffice capitalises names that Word does not
    for name, look in _LOOKS.items():
        if name.lower() not in own:
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=not name.startswith("Report"))
            style.base_style = own.get("normal")
            own[name.lower()] = style
            _apply(look, style, accent)
        elif not is_template:
            _apply(look, own[name.lower()], accent)
            own[name.lower()].font.name = "Calibri"
    if TABLE not in styles:
        styles.element.append(parse_xml(_TABLE_STYLE))
    return {name: own[name.lower()].style_id for name in _LOOKS} | {TABLE: styles[TABLE].style_id}


def shading() -> Any:
    return parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:color="auto" w:fill="{WASH}"/>')


def _apply(look: _Look, style: Any, accent: str) -> None:
    properties = style.element.get_or_add_pPr()
    for rule in properties.xpath("w:pBdr | w:outlineLvl"):
        properties.remove(rule)
    if look.shaded:
        properties.append(shading())
    if look.outline is not None:
        properties.append(parse_xml(f'<w:outlineLvl {nsdecls("w")} w:val="{look.outline}"/>'))
    digits = (accent if look.colour == _ACCENT else look.colour).lstrip("#")
    style.font.color.rgb = RGBColor.from_string(digits if len(digits) == 6 else "".join(2 * one for one in digits))
    style.font.size, style.font.bold = Pt(look.size), look.bold
    spacing = style.paragraph_format
    spacing.space_before, spacing.space_after = Pt(look.before), Pt(look.after)
    spacing.line_spacing, spacing.keep_with_next = 1.0, look.leads
