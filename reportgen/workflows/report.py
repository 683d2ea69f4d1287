"""A finished report, and how it is saved."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from reportgen.document.document import Document
from reportgen.files.output import check_output, replacing
from reportgen.writers.formats import WRITERS
from reportgen.writers.html import to_html

SUFFIXES = tuple(WRITERS)


@dataclass(frozen=True, eq=False)
class Report:
    """A finished report. It holds neither the model nor the rows."""

    _document: Document = field(repr=False)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """As in `to_dict`, the most severe first."""
        return [finding.model_dump() for finding in self._document.record.findings]

    def to_dict(self) -> dict[str, Any]:
        return self._document.record.model_dump()

    def to_html(self) -> str:
        return to_html(self._document)

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes HTML, PDF or JSON, as the name's ending says. If it fails, an earlier file stays whole."""
        path = check_output(path, SUFFIXES)
        content = WRITERS[path.suffix.lower()](self._document)
        with replacing(path) as draft:
            draft.write_bytes(content)
        return path

    def __repr__(self) -> str:
        record = self.to_dict()
        return f"<Report: {len(record['sections'])} sections, {len(record['findings'])} findings>"

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Model report" srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'
