"""Writes a document's record."""

import json

from reportgen.document.document import Document


def write_json(document: Document) -> bytes:
    return (json.dumps(document.record.model_dump(), allow_nan=False, separators=(",", ":")) + "\n").encode()
