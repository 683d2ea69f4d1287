"""A finished report, and how it is saved."""

import html
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from reportgen.document.document import Document
from reportgen.document.parts import DrawnSection, ReportPages
from reportgen.document.shown import Picture
from reportgen.errors import InputError, quoted
from reportgen.files.output import check_output, make_folder, replacing
from reportgen.workflows.sweeping import sweeping_rarely
from reportgen.writers.formats import MARKDOWN, SUFFIXES, WRITERS
from reportgen.writers.html import to_html
from reportgen.writers.markdown import pictures_in, write_markdown


@dataclass(frozen=True, eq=False)
class Report:
    """A finished report. It holds neither the model nor the rows."""

    _document: Document = field(repr=False)
    _inputs: tuple[Path, ...] = field(default=(), repr=False)  # the files that saving must not overwrite

    @property
    def findings(self) -> list[dict[str, Any]]:
        """As in `to_dict`, the most severe first."""
        return [finding.model_dump() for finding in self._document.record.findings]

    @property
    def seal(self) -> str:
        """The short form, as on the pages. `to_dict()["seal"]` has it in full."""
        return self._document.seal

    def to_dict(self) -> dict[str, Any]:
        return self._document.record.model_dump(mode="json")

    def table(self, section: str, name: Hashable) -> pd.DataFrame:
        """All the rows of one of a section's tables, as values."""
        record = self._section(section).record
        key = _named(name, record.tables, f"The {section} section has no table")
        return pd.DataFrame(record.tables[key])

    def figure(self, section: str, name: Hashable) -> Figure:
        """A new matplotlib figure of one of a section's charts. A column's curve goes by the column's name."""
        drawn = self._section(section)
        charts = {block.figure.name: block for block in (*drawn.blocks, *drawn.front) if isinstance(block, Picture)}
        return charts[_named(name, charts, f"The {section} section has no figure")].as_matplotlib()

    def _section(self, name: str) -> DrawnSection:
        pages = self._document.pages
        ran = {one.section.record.name: one.section for one in pages.chapters} if isinstance(pages, ReportPages) else {}
        if name in ran:
            return ran[name]
        for section in self.to_dict()["sections"]:
            if section["name"] == name:
                raise InputError(f"The {name} section has the status {section['status']}. {section['summary']}")
        raise InputError(f"The report has no section {name!r}. {_choices(ran)}")

    def to_html(self) -> str:
        return to_html(self._document)

    @sweeping_rarely()
    def save(self, path: str | PathLike[str]) -> Path:
        """Writes HTML, PDF, JSON, Word or Markdown, as the name ends. If it fails, an earlier file stays whole."""
        path = check_output(path, SUFFIXES, self._inputs)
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
        for name in {*pictures, *earlier} if folder.is_dir() else ():
            check_output(folder / name, [Path(name).suffix], self._inputs)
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


def _named(wanted: Hashable, names: Collection[str], lack: str) -> str:
    """The name itself, or else the only one that has it after a prefix, as "curve:age" has "age"."""
    matches = [name for name in names if name == str(wanted)]
    matches = matches or [name for name in names if name.partition(":")[2] == str(wanted)]
    if len(matches) != 1:
        raise InputError(f"{lack} {wanted!r}. {_choices(names)}")
    return matches[0]


def _choices(names: Collection[str]) -> str:
    return f"It has {quoted(names, len(names)) or 'none'}."
