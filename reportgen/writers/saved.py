"""Reads a saved report back, which may have come from anyone."""

import base64
import io
import json
import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from reportgen.document.migrations import LaterFormatError, migrated
from reportgen.errors import InputError, local_path
from reportgen.writers.page_digest import Digested, digested_html, digested_pdf
from reportgen.writers.pdf import ATTACHMENT

Medium: TypeAlias = Literal["html", "pdf", "json"]

_LINK = re.compile(rb'<a [^<>]*href="data:application/json;base64,([^"]*)"')
_EDITABLE = {".docx": "Word", ".md": "Markdown"}


@dataclass(frozen=True, eq=False, repr=False)
class Saved:
    stored: dict[str, Any]  # the record as the file has it
    record: dict[str, Any]  # in today's format
    path: Path | None = None  # None for a report that is still in memory
    medium: Medium = "json"
    content: bytes = field(default=b"")

    @property
    def digested(self) -> Digested | None:
        return digested(self.content, self.medium)


def read_saved(path: str | PathLike[str]) -> Saved:
    path = local_path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the report {path}: {error.strerror}. Check the path.") from error
    medium = _medium(content)
    try:
        stored = json.loads(_embedded_json(content, medium), object_pairs_hook=_each_key_once)
        return Saved(stored, migrated(stored).model_dump(mode="json"), path, medium, content)
    except LaterFormatError as error:
        raise InputError(f"{path} was written by a later version of reportgen: {error}. Upgrade reportgen.") from error
    except Exception as error:  # a damaged PDF can fail in any way
        raise InputError(_why_unreadable(path, digested(content, medium))) from error


def digested(content: bytes, medium: Medium) -> Digested | None:
    return None if medium == "json" else {"html": digested_html, "pdf": digested_pdf}[medium](content)


def _medium(content: bytes) -> Medium:
    if content.startswith(b"%PDF"):
        return "pdf"
    return "html" if content.decode("utf-8-sig", "replace").lstrip().startswith("<") else "json"


def _embedded_json(content: bytes, medium: Medium) -> bytes:
    if medium == "pdf":
        from pypdf import PdfReader

        return PdfReader(io.BytesIO(content), strict=True).attachments[ATTACHMENT][0]
    link = _LINK.search(content) if medium == "html" else None
    return base64.b64decode(link[1]) if link else content


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two, and the seal would cover the last."""
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return table


def _why_unreadable(path: Path, file: Digested | None) -> str:
    cure = "Give the .html, .pdf or .json file as it was saved."
    if kind := _EDITABLE.get(path.suffix.lower()):
        return (
            f"{path} is a {kind} file. That is an editable copy, which holds no record and cannot be verified. "
            f"{cure} Its seal should be the one that the copy quotes."
        )
    if file and (file.appended or not file.is_intact):
        return f"{path} has been changed since it was written, and now holds no record that can be read. {cure}"
    return (
        f"{path} holds no record that can be verified: it is not a report that this version of reportgen wrote, "
        f"or it was damaged or printed to a new file since. {cure}"
    )
