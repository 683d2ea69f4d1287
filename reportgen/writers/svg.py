"""Fits a drawn chart to its frame and writes it as SVG, in one pass.

On small models charts set the time of a report. `savefig` with a layout engine shapes every text twice, in a font that
the reader never sees, so text is measured here by adding up character widths instead.
"""

import io
import unicodedata
from contextlib import ExitStack
from functools import cache
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Bbox, BboxBase

from reportgen.words import visible
from reportgen.writers.direction import marked_label
from reportgen.writers.labels import shorten_names, titles_by_height_alone, titles_of, wrap_side_title, wrap_titles

POINTS_PER_INCH = 72
FONT_POINTS = 7.5
FONTS = "Inter, 'Segoe UI', 'Helvetica Neue', Arial, 'Liberation Sans', sans-serif"
GRID = "#e9ecf0"
_RASTER_DPI = 170
_MARGIN_POINTS = 3
_LEAST_PLOT_SHARE = 0.4  # of a narrowed chart's width


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return _text_width(s, prop), 0.96 * size, 0.2 * size

    def draw_text(self, gc: Any, x: float, y: float, s: str, *args: Any, **kwargs: Any) -> None:
        """As text, right-to-left script comes out reversed in the PDF. So such a label alone is drawn as outlines."""
        if s.isascii() or not _needs_outlines(s):
            super().draw_text(gc, x, y, marked_label(s), *args, **kwargs)
            return
        with rc_context({"svg.fonttype": "path"}):
            super().draw_text(gc, x, y, marked_label(visible(s)), *args, **kwargs)


def _needs_outlines(label: str) -> bool:
    """Not if it also has East Asian characters, which matplotlib's font would draw as boxes."""
    right_to_left = any(unicodedata.bidirectional(mark) in ("R", "AL") for mark in label)
    return right_to_left and not any(unicodedata.east_asian_width(mark) in "WF" for mark in label)


def write(canvas: Canvas) -> str:
    for ax in canvas.axes:
        _fix_ticks(ax)
    if len(canvas.axes) == 1:
        _fit(canvas.axes[0], canvas.bbox, _renderer(canvas, io.StringIO()))
    else:
        TightLayoutEngine(pad=0.5).execute(canvas)
    return _rendered(canvas)


def write_narrower(canvas: Canvas, inches: float) -> str:
    """A written chart again, with the same margins around a narrower plot. Empty if its labels would not fit."""
    ax, wide = canvas.axes[0], canvas.get_figwidth()
    place = ax.get_position()
    plot_inches = place.width * wide - (wide - inches)
    is_plain = len(canvas.axes) == 1 and not ax.get_legend() and ax.get_aspect() == "auto"
    if not is_plain or plot_inches < _LEAST_PLOT_SHARE * inches:
        return ""
    with ExitStack() as undo:
        undo.callback(canvas.set_figwidth, wide)
        undo.callback(ax.set_position, place)
        undo.callback(ax.xaxis.label.set, x=0.5, ha="center")
        canvas.set_figwidth(inches)
        ax.set_position((place.x0 * wide / inches, place.y0, plot_inches / inches, place.height))
        ax.xaxis.label.set(x=1, ha="right")
        for label in _crowded_ticks(ax):
            label.set_visible(False)
            undo.callback(label.set_visible, True)
        renderer = _renderer(canvas, io.StringIO())
        texts = (text.get_window_extent(renderer) for text in (*ax.texts, *titles_of(ax), ax.xaxis.label))
        return _rendered(canvas) if all(box.x0 >= 0 and box.x1 <= canvas.bbox.x1 for box in texts) else ""


def _crowded_ticks(ax: Axes) -> list[Text]:
    """The labels along the foot that would touch the last one kept, or the chart's edge."""
    crowded, edge = [], 0.0
    for label in ax.get_xticklabels():
        middle = ax.get_xaxis_transform().transform(label.get_position())[0]
        half = _measure(label.get_text(), label) / 2
        if middle - half < edge or middle + half > ax.figure.bbox.x1:
            crowded.append(label)
        elif middle >= ax.bbox.x0:
            edge = middle + half + _MARGIN_POINTS
    return crowded


def _renderer(canvas: Canvas, out: io.StringIO) -> Any:
    width, height = canvas.get_size_inches()
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    vectors = _Renderer(width * POINTS_PER_INCH, height * POINTS_PER_INCH, out, None, _RASTER_DPI, metadata=metadata)
    return MixedModeRenderer(canvas, width, height, _RASTER_DPI, vectors)


def _rendered(canvas: Canvas) -> str:
    out = io.StringIO()
    renderer = _renderer(canvas, out)
    canvas.draw(renderer)
    renderer.finalize()
    return out.getvalue()


def _fix_ticks(ax: Axes) -> None:
    """Otherwise they are worked out afresh some ten times a chart, by functions that may hold on to the rows."""
    for axis in (ax.xaxis, ax.yaxis):
        ticks = list(axis.get_majorticklocs())
        labels = axis.get_major_formatter().format_ticks(ticks)
        if not axis.get_major_formatter().get_offset():
            axis.set_major_locator(FixedLocator(ticks))
            axis.set_major_formatter(FixedFormatter(labels))


def _fit(ax: Axes, frame: BboxBase, renderer: Any) -> None:
    """Leaves each side just the room that the labels on it need."""
    shorten_names(ax, frame.width, _measure, renderer)
    _place(ax, frame, renderer)
    if wrap_side_title(ax, frame.height, _measure):
        _place(ax, frame, renderer)
    if wrap_titles(ax, frame.width, _measure):
        _place(ax, frame, renderer)


def _place(ax: Axes, frame: BboxBase, renderer: Any) -> None:
    ax.set_position((0.1, 0.15, 0.88, 0.8))
    outside = [artist for artist in (*ax.texts, *ax.child_axes, ax.get_legend()) if artist and artist.get_in_layout()]
    with titles_by_height_alone(ax):
        needed = ax.get_tightbbox(renderer, bbox_extra_artists=outside, for_layout_only=True) or ax.bbox
    overhang = ax.bbox.get_points() - needed.get_points()
    inner = Bbox(frame.padded(-_MARGIN_POINTS).get_points() + overhang)
    if inner.width > frame.width / 10 and inner.height > frame.height / 10:
        ax.set_position(Bbox(inner.get_points() / frame.size))


def label_width(text: str) -> float:
    """In points, at the charts' usual size."""
    return FONT_POINTS * sum(_width(character, "normal") for character in text)


def _measure(text: str, font: Text) -> float:
    return _text_width(text, font.get_fontproperties())


def _text_width(text: str, font: FontProperties) -> float:
    weight = font.get_weight()
    return font.get_size_in_points() * sum(_width(character, weight) for character in text)


@cache
def _width(character: str, weight: Any) -> float:
    """In ems of matplotlib's own font, which is wider than those that draw the text, so that nothing is clipped."""
    font = get_font(findfont(FontProperties(family="DejaVu Sans", weight=weight)))
    if unicodedata.east_asian_width(character) in "WF" or not font.get_char_index(ord(character)):
        return 1.05
    font.set_size(100, POINTS_PER_INCH)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100
