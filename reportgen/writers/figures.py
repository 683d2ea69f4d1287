"""Draws a figure in the report's style, as SVG."""

import copy
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import AutoLocator, FuncFormatter, LogFormatter, MaxNLocator, NullFormatter, ScalarFormatter

from reportgen import words
from reportgen.charts import GREY, INK, PALE, PlainFormatter
from reportgen.document.blocks import Figure
from reportgen.document.images.canvas import SETTINGS_ARE_GLOBAL, ignoring_missing_glyphs, with_plain_ids
from reportgen.document.sketch import Sketch
from reportgen.host.pyplot import closing_new_figures
from reportgen.writers.sketch import write_sketch
from reportgen.writers.svg import FONT_POINTS, FONTS, GRID, POINTS_PER_INCH, write, write_narrower

# Blue and orange differ in lightness as well as hue, so they survive colour blindness and grey print.
COLOURS = ("#1c5687", "#e08a2e", "#4fa89b", "#7a5195", "#8b949e")
PAGE_INCHES = 7.0
_PHONE_INCHES = 3.8
_NOTEBOOK_DPI = 130

_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": FONT_POINTS,
    "text.color": INK,
    "axes.edgecolor": PALE,
    "axes.labelcolor": GREY,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 1,
    "ytick.major.pad": 1,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
}
_DEFAULTS = {key: value for key, value in matplotlib.rcParamsDefault.items() if "backend" not in key}
_STYLE_SHEET = re.compile(r"<defs>\s*<style.*?</defs>", re.DOTALL)


def palette(own: Sequence[str]) -> tuple[str, ...]:
    return (*own, *COLOURS[len(own) :])


class EmptyChart(ValueError):
    """A figure's `draw` put nothing on the axes that it was given."""


class Chart(Canvas):
    """A matplotlib figure that keeps the report's style wherever it is drawn."""

    colours: Sequence[str] = COLOURS

    def draw(self, renderer: Any) -> None:
        with _settings(_as_drawn(self.colours)):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """A notebook shows a figure by itself only once pyplot has been used."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=_NOTEBOOK_DPI)
        return picture.getvalue()


class Drawing(NamedTuple):
    svg: str
    as_matplotlib: Callable[[], Canvas]  # a new one each time
    narrow_svg: str = ""  # for a phone, where the chart is too wide for one and can be narrowed


def draw(figure: Figure, colours: Sequence[str]) -> Drawing:
    if isinstance(figure.draw, Sketch):
        width, height = (POINTS_PER_INCH * inches for inches in _inches(figure))
        return Drawing(write_sketch(figure.draw, width, height, colours[0]), partial(_chart_alone, figure, colours))
    return _drawn(figure, colours)


def _chart_alone(figure: Figure, colours: Sequence[str]) -> Canvas:
    return _drawn(figure, colours).as_matplotlib()


def _drawn(figure: Figure, colours: Sequence[str]) -> Drawing:
    with _settings(_DEFAULTS | _STYLE | _as_drawn(colours)):
        chart = Chart(_inches(figure), dpi=POINTS_PER_INCH)
        chart.colours = colours
        FigureCanvasSVG(chart)
        with closing_new_figures():
            figure.draw(chart.add_subplot(), figure.data.copy())
        if not any(map(_has_marks, chart.axes)) and not (chart.texts or chart.images or chart.artists):
            raise EmptyChart(
                f"The draw function of {figure.name} left its axes empty. For a library that paints on a figure of its "
                "own, make that figure first and return it in an Image block."
            )
        for ax in chart.axes:
            _plain_ticks(ax)
        svg = _compact(write(chart))
        narrow = write_narrower(chart, _PHONE_INCHES) if figure.across == 1 else ""
        return Drawing(svg, partial(copy.deepcopy, chart), narrow and _compact(narrow))


def _inches(figure: Figure) -> tuple[float, float]:
    return PAGE_INCHES / figure.across, figure.height


def _as_drawn(colours: Sequence[str]) -> dict[str, Any]:
    """The settings that matplotlib reads only when it draws, as for the colour "C0"."""
    return {"axes.prop_cycle": cycler(color=colours), "text.parse_math": False, "text.hinting": "none"}


@contextmanager
def _settings(style: Any) -> Iterator[None]:
    """The user's own matplotlib settings neither show in the chart nor are changed."""
    with SETTINGS_ARE_GLOBAL, matplotlib.rc_context(style), ignoring_missing_glyphs():
        yield


def _has_marks(ax: Axes) -> bool:
    return ax.has_data() or bool(ax.texts or ax.tables or ax.artists or ax.child_axes or ax.get_legend())


def _plain_ticks(ax: Axes) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        if type(axis.get_major_locator()) is AutoLocator:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(PlainFormatter())
        elif isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(FuncFormatter(lambda value, _: words.number(value)))
            axis.set_minor_formatter(NullFormatter())


def _compact(svg: str) -> str:
    """Without the preamble, idle names or needless digits, and with the report's fonts."""
    svg = words.visible(svg[svg.index("<svg") :]).replace("; font-family: 'DejaVu Sans'", "")
    # A style sheet would reach the whole page, once the chart stands in it.
    svg = _STYLE_SHEET.sub("", svg, 1).replace("<svg", f'<svg stroke-linejoin="round" font-family="{FONTS}"', 1)
    svg = re.sub(r'(?<=<g) id="[^"]*"| transform="rotate\(-0 [^"]*"|(?<=>)\n *(?=<)', "", svg)
    svg = with_plain_ids(svg)
    return re.sub(r'<path d="[^"]*"|(?<=") [xy]="[^"<>]*"', lambda part: re.sub(r"(\.\d\d)\d+|\n", r"\1", part[0]), svg)
