"""Opens the file that a Word document starts from, and saves the result."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import docx

from reportgen.errors import InputError

_CONTENT_TYPES = "[Content_Types].xml"


def opened(template: bytes | None) -> Any:
    if template is None:
        return docx.Document()
    try:
        return docx.Document(io.BytesIO(_repacked(template, _as_document)))
    except Exception as error:  # a damaged file can fail in any way
        raise InputError(
            "report.word_template is not a Word file that can be read. Save it as .docx or .dotx, without macros."
        ) from error


def saved(file: Any) -> bytes:
    """The same bytes whenever it is written."""
    out = io.BytesIO()
    file.save(out)
    return _repacked(out.getvalue(), lambda _, content: content)


def _as_document(name: str, content: bytes) -> bytes:
    """A .dotx differs from a .docx only in this label."""
    return content.replace(b".template.main+xml", b".document.main+xml") if name == _CONTENT_TYPES else content


def _repacked(archive: bytes, edit: Callable[[str, bytes], bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name), edit(name, source.read(name)), packing)
    return out.getvalue()
