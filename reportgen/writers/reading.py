"""What a reader sees in a finished HTML or PDF file, whatever markup shows it."""

import base64
import io
import re
from dataclasses import dataclass
from html.parser import HTMLParser

import numpy as np

_SVG_IMAGE = re.compile(r"data:image/svg\+xml;base64,(.*)", re.DOTALL)
_NUMBER = re.compile(r"(?<![#\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?")
# Matplotlib names a clip or a marker by a hash of its exact coordinates, and zlib's versions pack pixels differently.
_VOLATILE = re.compile(r"(?<=[a-z_])[0-9a-f]{10}\b|data:image/png;base64,[^\"]*")
_POINTS = 0.11  # coordinates are written to a tenth of a point or finer


@dataclass(frozen=True)
class HtmlPage:
    lines: list[str]  # each stretch of text, the charts' too
    markup: list[str]  # the tags and styles outside the charts
    drawing: str  # those inside them

    def is_drawn_like(self, other: "HtmlPage") -> bool:
        ours, theirs = (_VOLATILE.sub("", page.drawing) for page in (self, other))
        if _NUMBER.sub("", ours) != _NUMBER.sub("", theirs):
            return False
        here, there = (np.array(_NUMBER.findall(drawing), float) for drawing in (ours, theirs))
        return len(here) == len(there) and np.allclose(here, there, rtol=0, atol=_POINTS)


def read_html(content: bytes) -> HtmlPage:
    parser = _Parser()
    parser.feed(content.decode("utf-8", "replace"))
    parser.close()
    return HtmlPage(parser.lines, parser.markup, "\n".join(parser.drawing))


def read_pdf(content: bytes, most: int | None = None) -> list[str]:
    """The text of each page."""
    from pypdf import PdfReader

    return [page.extract_text() for page in PdfReader(io.BytesIO(content)).pages[:most]]


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.markup: list[str] = []
        self.drawing: list[str] = []
        self._depth = 0  # of <svg> elements
        self._is_style = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._depth += tag == "svg"
        self._is_style = tag == "style"
        written = []
        for name, value in attrs:
            if chart := _SVG_IMAGE.match(value or ""):
                inner = read_html(base64.b64decode(chart[1] + "=="))
                self.lines += inner.lines
                self.drawing.append(inner.drawing)
            else:
                written.append(f'{name}="{value}"')
        self._note(f"<{tag} {' '.join(written)}>")

    def handle_endtag(self, tag: str) -> None:
        self._note(f"</{tag}>")
        self._depth -= tag == "svg" and self._depth > 0
        self._is_style = False

    def handle_comment(self, data: str) -> None:
        self._note(f"<!--{data}-->")  # a browser may end a comment sooner than this parser does

    def handle_data(self, data: str) -> None:
        if self._is_style:
            self._note(data)
        elif text := " ".join(data.split()):
            self.lines.append(text)

    def _note(self, markup: str) -> None:
        (self.drawing if self._depth else self.markup).append(markup)
