"""A finished report, and how it is saved."""

import copy
import datetime
import html
import json
import logging
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from reportgen.files.output import check_output, replacing
from reportgen.writers.pdf import to_pdf

SUFFIXES = (".html", ".pdf", ".json")

log = logging.getLogger("reportgen")


@dataclass(frozen=True, eq=False)
class Report:
    """A finished report. It holds neither the model nor the rows."""

    _record: dict[str, Any] = field(repr=False)
    _html: str = field(repr=False)
    _pdf_variant: str = field(repr=False)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """As in `to_dict`, the most severe first."""
        return copy.deepcopy(self._record["findings"])

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._record)

    def to_html(self) -> str:
        return self._html

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes HTML, PDF or JSON, as the name's ending says. If it fails, an earlier file stays whole."""
        path = check_output(path, SUFFIXES)
        if path.suffix.lower() == ".pdf":
            log.info("Writing the PDF")
            date = datetime.date.fromisoformat(self._record["provenance"]["date"])
            content = to_pdf(self._html, variant=self._pdf_variant, date=date, attached_json=as_json(self._record))
        else:
            content = (self._html if path.suffix.lower() == ".html" else as_json(self._record)).encode()
        with replacing(path) as draft:
            draft.write_bytes(content)
        return path

    def __repr__(self) -> str:
        return f"<Report: {len(self._record['sections'])} sections, {len(self._record['findings'])} findings>"

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self._html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Model report" srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'


def as_json(record: dict[str, Any]) -> str:
    return json.dumps(record, allow_nan=False, separators=(",", ":")) + "\n"
