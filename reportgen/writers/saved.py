"""Reads the record back from a saved report, which may have come from anyone."""

import base64
import io
import json
import re
from os import PathLike
from typing import Any

from reportgen.document.migrations import LaterFormatError, migrated
from reportgen.errors import InputError, local_path
from reportgen.writers.pdf import ATTACHMENT

_LINK = re.compile(rb'<a [^<>]*href="data:application/json;base64,([^"]*)"')


def read_record(path: str | PathLike[str]) -> dict[str, Any]:
    """In today's format, whichever it was saved in."""
    path = local_path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the report {path}: {error.strerror}. Check the path.") from error
    try:
        return migrated(json.loads(_embedded_json(content))).model_dump()
    except LaterFormatError as error:
        raise InputError(f"{path} was written by a later version of reportgen: {error}. Upgrade reportgen.") from error
    except Exception as error:  # a damaged PDF can fail in any way
        raise InputError(
            f"{path} holds no record that can be verified: it is not a report that this version of reportgen wrote, "
            "or it was damaged or printed to a new file since. Give the .html, .pdf or .json file as it was saved."
        ) from error


def _embedded_json(content: bytes) -> bytes:
    if content.startswith(b"%PDF"):
        from pypdf import PdfReader

        return PdfReader(io.BytesIO(content), strict=True).attachments[ATTACHMENT][0]
    link = _LINK.search(content) if content.lstrip().startswith(b"<") else None
    return base64.b64decode(link[1]) if link else content
