"""Word's own bullets and numbers, which a company's template may not define."""

from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.parts.numbering import NumberingPart


def new_list(file: Any, *, numbered: bool) -> int:
    """The id that its items refer to. Each list counts from 1."""
    numbering = _numbering(file)
    own = max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")), default=-1) + 1
    kind, sign = ("decimal", "%1.") if numbered else ("bullet", "•")
    definition = parse_xml(
        f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{own}"><w:lvl w:ilvl="0">'
        f'<w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{sign}"/>'
        '<w:pPr><w:ind w:left="360" w:hanging="360"/></w:pPr></w:lvl></w:abstractNum>'
    )
    numbering.insert_element_before(definition, "w:num", "w:numIdMacAtCleanup")
    return int(numbering.add_num(own).numId)


def add_to_list(paragraph: Any, list_id: int) -> None:
    numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr()
    numbering.get_or_add_ilvl().val = 0
    numbering.get_or_add_numId().val = list_id


def _numbering(file: Any) -> Any:
    if all(relation.reltype != RELATIONSHIP_TYPE.NUMBERING for relation in file.part.rels.values()):
        empty = parse_xml(f"<w:numbering {nsdecls('w')}/>")
        part = NumberingPart(PackURI("/word/numbering.xml"), CONTENT_TYPE.WML_NUMBERING, empty, file.part.package)
        file.part.relate_to(part, RELATIONSHIP_TYPE.NUMBERING)
    return file.part.numbering_part.element
