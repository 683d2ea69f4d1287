"""Exports a matplotlib figure that someone else drew, in its own size and style."""

import io
import re
import threading
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

SETTINGS_ARE_GLOBAL = threading.RLock()

_DOTS_PER_INCH = 250
_HEAVY_SVG = 400_000  # bytes; a dense scatter takes seconds to lay out in a PDF, and megabytes to hold


def exported(canvas: Canvas) -> bytes:
    """As SVG, or as PNG if it has very many marks. The bounds are those of what is drawn."""
    if len(canvas.get_children()) == 1:  # its background
        raise ValueError("is an empty figure. If a library showed and closed its chart, pass that `show=False`.")
    with ignoring_missing_glyphs():
        svg = _saved(canvas, "svg")
    if len(svg) > _HEAVY_SVG and len(png := _saved(canvas, "png", metadata={"Software": None})) < len(svg):
        return png
    return with_plain_ids(svg.decode()).encode()


def with_plain_ids(svg: str) -> str:
    """matplotlib makes ids from every digit of a position, and the last may differ from run to run."""
    for number, name in enumerate(re.findall(r'\sid="(\w*[0-9a-f]{10})"', svg)):
        svg = svg.replace(name, f"i{number}")
    return svg


def _saved(canvas: Canvas, kind: str, **options: Any) -> bytes:
    settings: Any = {
        "svg.fonttype": "path" if _has_right_to_left_text(canvas) else "none",
        "svg.hashsalt": "reportgen",
        "svg.image_inline": True,
        "svg.id": None,
        "savefig.transparent": False,
        "savefig.facecolor": "auto",
        "savefig.edgecolor": "auto",
    }
    out = io.BytesIO()
    with SETTINGS_ARE_GLOBAL, matplotlib.rc_context(settings):
        canvas.savefig(out, format=kind, dpi=_DOTS_PER_INCH, bbox_inches="tight", pad_inches=0.05, **options)
    return out.getvalue()


def _has_right_to_left_text(canvas: Canvas) -> bool:
    """As text and not outlines, it would come out reversed in the PDF."""
    marks = {mark for text in canvas.findobj(Text) for mark in text.get_text()}
    return any(unicodedata.bidirectional(mark) in ("R", "AL") for mark in marks)


@contextmanager
def ignoring_missing_glyphs() -> Iterator[None]:
    """The reader's fonts draw the text, so a glyph that matplotlib lacks does no harm."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
