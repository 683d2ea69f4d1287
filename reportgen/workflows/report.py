"""A finished report, and how it is saved."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from reportgen.document.document import Document
from reportgen.files.output import check_output, make_folder, replacing
from reportgen.writers.formats import MARKDOWN, SUFFIXES, WRITERS
from reportgen.writers.html import to_html
from reportgen.writers.markdown import pictures_in, write_markdown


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
        """Writes HTML, PDF, JSON, Word or Markdown, as the name ends. If it fails, an earlier file stays whole."""
        path = check_output(path, SUFFIXES)
        if path.suffix.lower() == MARKDOWN:
            self._save_markdown(path)
        else:
            _write(path, WRITERS[path.suffix.lower()](self._document))
        return path

    def _save_markdown(self, path: Path) -> None:
        folder = path.with_name(f"{path.stem}_files")
        text, pictures = write_markdown(self._document, folder.name)
        earlier = pictures_in(path.read_text("utf-8", "replace")) if path.is_file() else set()
        if pictures:
            make_folder(folder)
        for name, content in pictures.items():
            _write(folder / name, content)
        _write(path, text)
        for name in earlier - set(pictures):  # one may show rows that this report withholds
            (folder / name).unlink(missing_ok=True)

    def __repr__(self) -> str:
        record = self.to_dict()
        return f"<Report: {len(record['sections'])} sections, {len(record['findings'])} findings>"

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Model report" srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
