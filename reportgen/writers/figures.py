"""Draws a figure in the report's style, as SVG."""

import re
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import AutoLocator, FuncFormatter, LogFormatter, MaxNLocator, NullFormatter, ScalarFormatter

from reportgen import words
from reportgen.charts import GREY, INK, PALE, PlainFormatter
from reportgen.document.blocks import Figure
from reportgen.writers.svg import POINTS_PER_INCH, write

# Blue and orange differ in lightness as well as hue, so they survive colour blindness and grey print.
COLOURS = ("#1c5687", "#e08a2e", "#4fa89b", "#7a5195", "#8b949e")
PAGE_INCHES = 7.0

_FONTS = "Inter, 'Segoe UI', 'Helvetica Neue', Arial, 'Liberation Sans', sans-serif"
_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 7.5,
    "text.color": INK,
    "text.parse_math": False,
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
    "grid.color": "#e9ecf0",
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
_SETTINGS_ARE_GLOBAL = threading.Lock()


def palette(own: Sequence[str]) -> tuple[str, ...]:
    return (*own, *COLOURS[len(own) :])


def to_svg(figure: Figure, colours: Sequence[str]) -> str:
    """The user's own matplotlib settings neither show in the chart nor are changed."""
    style: Any = _DEFAULTS | _STYLE | {"axes.prop_cycle": cycler(color=colours)}
    with _SETTINGS_ARE_GLOBAL, matplotlib.rc_context(style), warnings.catch_warnings():
        # The reader's fonts draw the text, so a glyph that matplotlib lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Canvas((PAGE_INCHES / figure.across, figure.height), dpi=POINTS_PER_INCH)
        FigureCanvasSVG(canvas)
        figure.draw(canvas.add_subplot(), figure.data.copy())
        for ax in canvas.axes:
            _plain_ticks(ax)
        svg = write(canvas)
    return _compact(svg)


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
    """Without the preamble or needless digits in paths, and with the report's fonts."""
    svg = words.visible(svg[svg.index("<svg") :]).replace("font-family: 'DejaVu Sans'", f"font-family: {_FONTS}")
    # matplotlib makes ids from every digit of a position, and the last may differ from run to run.
    for number, name in enumerate(re.findall(r'<\w+ id="(\w*[0-9a-f]{10})"', svg)):
        svg = svg.replace(name, f"i{number}")
    return re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+|\n", r"\1", path[0]), svg)
