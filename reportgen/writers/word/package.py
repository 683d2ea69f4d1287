"""Opens the file that a Word document starts from, and saves the result."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import docx
from docx.oxml.ns import qn

from reportgen.errors import InputError

_RELABELLED = {
    # A .dotx differs from a .docx only in this label.
    "[Content_Types].xml": (b".template.main+xml", b".document.main+xml"),
    # LibreOffice's name for the file's properties, beside which python-docx would add a second copy.
    "_rels/.rels": (b"/officedocument/2006/relationships/metadata/", b"/package/2006/relationships/metadata/"),
}


def opened(template: bytes | None) -> Any:
    if template is None:
        blank = docx.Document()
        for mode in blank.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
            mode.set(qn("w:val"), "15")  # or Word opens it in compatibility mode
        return blank
    try:
        return docx.Document(io.BytesIO(_repacked(template, _as_document)))
    except Exception as error:  # a damaged file can fail in any way
        raise InputError(
            "report.word_template is not a Word file that can be read. Save it as .docx or .dotx, without macros."
        ) from error


def end_of_cover(file: Any) -> int | None:
    """Takes away a template's trailing blank lines. Gives the number of paragraphs left, if a page must break there."""
    body = file.element.body
    while blank := body.xpath(
        "w:p[not(following-sibling::*[not(self::w:sectPr)])][not(*[not(self::w:pPr)] | .//w:sectPr)]"
    ):
        body.remove(blank[0])
    ends_its_page = "*[last() - 1][w:pPr/w:sectPr or (.//w:br[@w:type='page'] and not(.//w:br/following::w:t))]"
    return len(file.paragraphs) if len(body) > 1 and not body.xpath(ends_its_page) else None


def saved(file: Any) -> bytes:
    """The same bytes whenever it is written."""
    out = io.BytesIO()
    file.save(out)
    return _repacked(out.getvalue(), lambda _, content: content)


def _as_document(name: str, content: bytes) -> bytes:
    old, new = _RELABELLED.get(name, (b"", b""))
    return content.replace(old, new)


def _repacked(archive: bytes, edit: Callable[[str, bytes], bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name), edit(name, source.read(name)), packing)
    return out.getvalue()
