"""Reads the record back from a saved report, which may have come from anyone."""

import base64
import io
import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from reportgen.errors import InputError
from reportgen.writers.pdf import ATTACHMENT

_LINK = re.compile(rb'<a [^<>]*href="data:application/json;base64,([^"]*)"')

Name = str | int | float


class _Table(BaseModel, strict=True):
    sha256: str
    columns: list[str]


class _Fingerprints(BaseModel, strict=True):
    model: str
    data: _Table
    train: _Table | None


class _Model(BaseModel, strict=True):
    steps: list[str]
    parameters: dict[str, Any]


class _Provenance(BaseModel, strict=True):
    seed: int
    model: _Model
    baseline: bool
    task: str
    target: str | None
    output: Any
    rows: int
    training_rows: int | None
    has_y: bool
    has_y_train: bool
    columns: list[Any]
    sparse: bool
    dropped: list[str]
    reading: dict[str, str | int | list[str]] | None
    time: Name | None
    groups: list[Name]
    weights: Name | None
    training_roles: list[Name]
    versions: dict[str, str]
    fingerprints: _Fingerprints
    metrics: dict[str, float | None]


class _Record(BaseModel, strict=True):
    """The parts of a record that are read when it is verified."""

    format: Literal[1]
    owner: dict[str, Any]
    columns: dict[str, Any]
    thresholds: dict[str, Any]
    responses: dict[str, Any]
    provenance: _Provenance


def read_record(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the report {path}: {error.strerror}. Check the path.") from error
    try:
        record = json.loads(_embedded_json(content))
        _Record.model_validate(record)
    except Exception as error:  # a damaged PDF can fail in any way
        raise InputError(
            f"{path} holds no record that can be verified: it is not a report that this version of reportgen wrote, "
            "or it was damaged or printed to a new file since. Give the .html, .pdf or .json file as it was saved."
        ) from error
    return record


def _embedded_json(content: bytes) -> bytes:
    if content.startswith(b"%PDF"):
        from pypdf import PdfReader

        return PdfReader(io.BytesIO(content), strict=True).attachments[ATTACHMENT][0]
    link = _LINK.search(content) if content.lstrip().startswith(b"<") else None
    return base64.b64decode(link[1]) if link else content
