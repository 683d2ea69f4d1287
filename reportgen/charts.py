"""Help for a figure's `draw`, so that all charts look alike and follow the owner's colours."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, ScalarFormatter
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from reportgen import words
from reportgen.arrays import Floats
from reportgen.data.column import Column
from reportgen.document.sketch import Scale, Sketch
from reportgen.host.context import Context

__all__ = [
    "CONTRAST",
    "DASHES",
    "FOURTH",
    "GREY",
    "INK",
    "MAIN",
    "PALE",
    "THIRD",
    "PlainFormatter",
    "Side",
    "bars",
    "column_axis",
    "column_tick",
    "curve_sketch",
    "height_for",
    "label_rows",
    "legend",
    "levels_sketch",
    "outcome_axis",
    "percent_axis",
    "period_axis",
    "tint",
    "whiskers",
]

MAIN, CONTRAST, THIRD, FOURTH = "C0", "C1", "C2", "C3"
INK, GREY, PALE = "#1d2733", "#6b7683", "#c9d0d8"
DASHES = ("-", "--", "-.", ":")  # so that colour is never the only signal

Side = Literal["x", "y"]

_MOST_DATE_TICKS = 4
_MOST_PERIOD_TICKS = 7
_SKETCH_MARGIN = 0.06  # of an axis, at each end
_TICK_WIDTH = 9  # characters


class PlainFormatter(ScalarFormatter):
    """Ticks with thousands separators and no exponent or offset. The host puts it on every numeric axis."""

    def __init__(self, scale: float = 1, suffix: str = "") -> None:
        super().__init__(useOffset=False)
        self._scale, self._suffix = scale, suffix

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        ticks = np.asarray(values, float) * self._scale
        room = 1e-6 * (np.abs(np.diff(ticks)).min() if len(ticks) > 1 else np.abs(ticks).sum())
        decimals = next((n for n in range(10) if np.all(np.abs(ticks.round(n) - ticks) <= room)), None)
        if decimals is None or np.abs(ticks).max(initial=0) >= 1e13:
            return [words.number(tick) + self._suffix for tick in ticks]
        return [f"{round(tick, decimals) + 0:,.{decimals}f}{self._suffix}".replace("-", "−") for tick in ticks]


def height_for(bars: int, spare: float = 0.55) -> float:
    """A figure's height in inches for so many labelled rows."""
    return spare + 0.19 * max(bars, 2)


def label_rows(ax: Axes, labels: Iterable[str], longest: int = 34) -> None:
    """Names the rows at y = 0, 1, 2 and so on, from the top."""
    texts = words.shortened(labels, longest)
    # As plain text, which costs a tenth of what a tick does.
    beside = offset_copy(ax.get_yaxis_transform(), ax.figure.figure, -4, units="points")
    for row, text in enumerate(texts):
        ax.text(0, row, text, transform=beside, ha="right", va="center_baseline")
    ax.set_yticks([])
    ax.set_ylim(max(len(texts), 1) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)
    ax.xaxis.grid(True)


def bars(ax: Axes, lengths: ArrayLike, starts: ArrayLike = 0, colour: str | list[str] = MAIN) -> None:
    """A horizontal bar in each of the rows that `label_rows` names."""
    left, width = np.broadcast_arrays(np.asarray(starts, float), np.asarray(lengths, float))
    across = left[:, None] + width[:, None] * [0, 1, 1, 0]
    down = np.arange(len(width))[:, None] + [-0.33, -0.33, 0.33, 0.33]
    shapes = PolyCollection(list(np.stack([across, down], axis=-1)), facecolors=colour, linewidths=0)
    shapes.sticky_edges.x.append(0)
    ax.add_collection(shapes)


def whiskers(ax: Axes, lows: ArrayLike, highs: ArrayLike) -> None:
    """An interval in each of those rows."""
    rows = np.arange(np.size(lows))
    across = np.column_stack([lows, highs, np.full(len(rows), np.nan)]).ravel()
    ax.plot(across, rows.repeat(3), "|-", color=INK, linewidth=0.8, markersize=4, markeredgewidth=0.8)


def tint(colour: str) -> str:
    """A lighter shade, on which `whiskers` can be seen."""
    red, green, blue = 0.68 * np.array(to_rgb(colour)) + 0.32
    return to_hex((red, green, blue))


def legend(ax: Axes, across: int = 4, keys: Sequence[Artist] | None = None) -> None:
    """Above the plot, where it hides nothing. By default its keys are all that was drawn with a label."""
    ax.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=across, borderaxespad=0.4, borderpad=0)


def percent_axis(ax: Axes, side: Side) -> None:
    getattr(ax, f"{side}axis").set_major_formatter(PlainFormatter(100, "%"))


def period_axis(ax: Axes, labels: Sequence[str]) -> None:
    """Names the periods at x = 0, 1, 2 and so on, or as many of them as fit."""
    places = range(0, len(labels), math.ceil(len(labels) / _MOST_PERIOD_TICKS))
    ax.set_xticks(places, words.shortened([labels[place] for place in places], 15))
    ax.set_xlim(-0.5, len(labels) - 0.5)


def outcome_axis(ax: Axes, side: Side, ctx: Context, *, change: bool = False, label: str | None = None) -> None:
    """An axis of predictions, or with `change` of differences between them."""
    axis = getattr(ax, f"{side}axis")
    predicts = ctx.predicts
    if predicts.is_class:
        name = f"probability of “{words.shortened([ctx.explained_class], 18)[0]}”"
        title = words.capital(name)
        axis.set_major_formatter(PlainFormatter(predicts.change_factor, "" if change else "%"))
    else:
        name = title = words.shortened([ctx.target], 24)[0]
    text = label or (f"Change in {name}" if change else title)
    unit = words.shortened([predicts.change_unit if change else ctx.unit], 20)[0]
    axis.set_label_text(f"{text} ({unit})" if unit else text)


def column_axis(ax: Axes, side: Side, column: Column) -> None:
    """An axis on which a numeric or date column is drawn as `column.numbers()`. Call it after drawing."""
    axis = getattr(ax, f"{side}axis")
    axis.set_label_text(words.shortened([column.title], 44 if side == "x" else 30)[0])
    if column.kind == "date":
        locator = AutoDateLocator(minticks=2, maxticks=6)
        axis.set_major_locator(locator)
        formats = ["%Y", "%b %Y", "%d %b %Y", "%d %b %H:%M", "%H:%M", "%H:%M:%S"]
        axis.set_major_formatter(
            ConciseDateFormatter(locator, formats=formats, zero_formats=formats, show_offset=False)
        )
        ticks = locator()
        step = math.ceil(len(ticks) / _MOST_DATE_TICKS) or 1
        axis.set_major_locator(FixedLocator(list(ticks[::step])))
    elif _is_whole(column):
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axis.set_major_formatter(FuncFormatter(lambda value, _: column_tick(column, value)))


def column_tick(column: Column, number: float) -> str:
    """The label of a tick on that axis. The owner's word for a code is wrapped to fit between its neighbours."""
    text = column.spell(number)
    if column.word(number) is None:
        return text
    return textwrap.fill(words.shortened([text], 2 * _TICK_WIDTH)[0], _TICK_WIDTH + 1)


def curve_sketch(ctx: Context, column: Column, numbers: ArrayLike, predictions: ArrayLike) -> Sketch:
    """A figure's `draw` for one line of predictions along a numeric or date column. A NaN breaks the line."""
    x, y = np.asarray(numbers, float), np.asarray(predictions, float)
    limits = _limits(x)
    if column.kind == "date":
        ticks = [float(np.nanmin(x)), float(np.nanmax(x))]
        labels = column.show_apart(map(column.from_number, ticks))
    else:
        ticks = _round_ticks(limits, whole=_is_whole(column))
        labels = [column.spell(tick) for tick in ticks] if _is_whole(column) else PlainFormatter().format_ticks(ticks)
    return Sketch(x, y, Scale(limits, ticks, words.shortened(labels, 12)), _outcome_scale(ctx, y))


def levels_sketch(ctx: Context, labels: Sequence[str], predictions: ArrayLike) -> Sketch:
    """The same for a dot in a labelled row for each level."""
    x, rows = np.asarray(predictions, float), np.arange(len(labels), dtype=float)
    levels = Scale((len(rows) - 0.4, -0.6), list(rows), words.shortened(labels, 18))
    scale = _outcome_scale(ctx, x)
    step = max(len(scale.ticks) - 1, 1)  # the labels of the levels leave room for the outer ticks alone
    ends = Scale(scale.limits, scale.ticks[::step], scale.labels[::step])
    return Sketch(np.insert(x, range(len(x)), np.nan), rows.repeat(2), ends, levels)


def _outcome_scale(ctx: Context, predictions: Floats) -> Scale:
    limits = _limits(predictions)
    ticks = _round_ticks(limits)
    formatter = PlainFormatter(ctx.predicts.change_factor, "%") if ctx.predicts.is_class else PlainFormatter()
    return Scale(limits, ticks, formatter.format_ticks(ticks))


def _limits(values: Floats) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = _SKETCH_MARGIN * ((high - low) or abs(high) or 1)
    return low - margin, high + margin


def _round_ticks(limits: tuple[float, float], whole: bool = False) -> list[float]:
    ticks = MaxNLocator(3, steps=[1, 2, 5, 10], integer=whole).tick_values(*limits)
    return [float(tick) for tick in ticks if limits[0] <= tick <= limits[1]]


def _is_whole(column: Column) -> bool:
    numbers = column.counts.index.to_numpy(float)
    return bool((numbers.round() == numbers).all())
