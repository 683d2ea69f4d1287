"""A column's chart: curves along a number or a date, or a row of marks for each level."""

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import FixedFormatter, FixedLocator

from reportgen import Context, charts, words
from reportgen.arrays import Floats, Ints
from reportgen.digits import in_full
from reportgen.kinds import Durations
from reportgen_plugins.dependence.compute.curves import IceCurves
from reportgen_plugins.dependence.compute.effect import ColumnEffect

_LINES = 50
_LABEL_WIDTH = 30
_LONGEST_AXIS_NAME = 14
_DENSITY_HEIGHT = 0.11
_CLUSTER_COLOURS = {"A": charts.CONTRAST, "B": charts.THIRD, "C": charts.GREY}
_RAW: dict[str, Any] = {"marker": "o", "linestyle": "", "color": charts.INK, "mfc": "white", "mew": 0.7, "ms": 3.2}


def draw_curves(ctx: Context, effect: ColumnEffect, ax: Axes, data: pd.DataFrame) -> None:
    curve = effect.curve
    ordered = curve.grid.ordered
    line = curve.grid.numbers[:ordered]
    x, gap = _places(curve)
    alone = list(range(ordered, len(data)))
    trace = partial(_trace, ax, curve, x)
    has_dots = bool(_dots(curve))

    if ctx.row_level:
        lines = curve.lines[ctx.rng("dependence lines").permutation(len(curve.lines))[:_LINES]]
        strokes = [np.column_stack([line[run], own[run]]) for own in lines for run in _runs(curve)]
        strokes += [np.array([(x[at] - gap / 6, y), (x[at] + gap / 6, y)]) for at in alone for y in lines[:, at]]
        ax.add_collection(LineCollection(strokes, colors=charts.PALE, linewidths=0.4, alpha=0.7), autolim=False)
    else:
        for run in _runs(curve):
            ax.fill_between(line[run], data["low"][run], data["high"][run], color=charts.PALE, alpha=0.5, linewidth=0)
        ax.vlines(x[alone], data["low"][ordered:], data["high"][ordered:], color=charts.PALE, linewidth=4)
    trace(data["mean"], color=charts.MAIN, linewidth=2, marker="o" if has_dots else "", label="Mean", zorder=4)
    trace(data["median"], color=charts.MAIN, linewidth=1, linestyle=":", marker="_" if has_dots else "", label="Median")
    if effect.raw:
        ax.plot(_band_places(curve, x), effect.raw.averages, label="Raw average", zorder=5, **_RAW)
    if "ale" in data:
        trace(data["ale"], color=charts.FOURTH, linewidth=1.2, linestyle="-.", label="ALE", zorder=4)
    for cluster in effect.clusters:
        colour = _CLUSTER_COLOURS[cluster.letter]
        trace(data[cluster.letter], color=colour, linewidth=1.3, linestyle="--", marker="d", ms=3, zorder=3)
        others = np.array([other.mean for other in effect.clusters if other is not cluster])
        clearest = np.abs(others - cluster.mean).min(axis=0)[:ordered].argmax()
        _letter(ax, cluster.letter, x[clearest], cluster.mean[clearest])

    _density(ax, x, data["share"].fillna(0).to_numpy(), 0.8 * max(float(np.diff(line).min()), gap / 10), ordered)
    drawn = data.drop(columns=["value", "share", "prediction"]).to_numpy()
    low, high = np.nanmin(drawn), np.nanmax(drawn)
    span = (high - low) or 1
    ax.set_ylim(low - 0.23 * span, high + 0.08 * span)
    fits = not ctx.predicts.is_class and len(ctx.target + ctx.unit) <= _LONGEST_AXIS_NAME
    charts.outcome_axis(ax, "y", ctx, change=True, label=None if fits else "Change")
    _value_axis(ax, curve, x, gap)
    _legend(ax, 1.6)


def draw_levels(ctx: Context, effect: ColumnEffect, ax: Axes, data: pd.DataFrame) -> None:
    if not effect.curve.grid.ordered:
        data = data.sort_values("mean", ascending=False, kind="stable")
    y = np.arange(len(data))
    charts.label_rows(ax, data["value"], 2 * _LABEL_WIDTH - 14)
    wraps = _wraps(effect.curve.labels)
    for label, share in zip(ax.texts, data["share"], strict=True):
        label.set_text(textwrap.fill(f"{label.get_text()} ({words.percent(share, 0)})", _LABEL_WIDTH))
        if wraps:
            label.set(size=5.8, linespacing=0.95, va="center")
    ax.hlines(y, data["low"], data["high"], color=charts.PALE, linewidth=5)
    ax.plot(data["mean"], y, "o", color=charts.MAIN, ms=5.5, label="Mean", zorder=4)
    ax.plot(data["median"], y, "|", color=charts.MAIN, ms=9, label="Median")
    if effect.raw:
        ax.plot(data["raw"], y, label="Raw average", zorder=5, **_RAW)
    for cluster in effect.clusters:
        changes = data[cluster.letter].to_numpy()
        ax.plot(changes, y, color=_CLUSTER_COLOURS[cluster.letter], linewidth=1, linestyle="--", marker="d", ms=3)
        clearest = np.abs(changes - data["mean"].to_numpy()).argmax()
        _letter(ax, cluster.letter, changes[clearest], clearest)
    ax.margins(x=0.07)
    charts.outcome_axis(ax, "x", ctx, change=True, label="Change")
    _legend(ax, 1)


def sketch(ctx: Context, curve: IceCurves) -> Callable[[Axes, pd.DataFrame], object]:
    """The average prediction alone. Beside a line, it leaves out the lone points."""
    ordered = curve.grid.ordered
    if curve.has_axis:
        x, y = (np.insert(one[:ordered], curve.grid.breaks, np.nan) for one in (curve.grid.numbers, curve.mean))
        return charts.curve_sketch(ctx, curve.column, x, y)
    order = np.arange(len(curve.mean)) if ordered else np.argsort(-curve.mean, kind="stable")
    return charts.levels_sketch(ctx, [curve.labels[at] for at in order], curve.mean[order])


def levels_height(labels: list[str]) -> float:
    return 0.65 + len(labels) * (0.21 if _wraps(labels) else 0.15)


def _places(curve: IceCurves) -> tuple[Floats, float]:
    """Where each point is drawn, and the distance between the lone ones, which follow the line."""
    line = curve.grid.numbers[: curve.grid.ordered]
    gap = 0.17 * float(np.ptp(line))
    return np.append(line, line[-1] + gap * np.arange(1, len(curve.grid.values) - len(line) + 1)), gap


def _runs(curve: IceCurves) -> list[Ints]:
    """The ordered points, in the runs that a line may join."""
    return np.split(np.arange(curve.grid.ordered), curve.grid.breaks)


def _dots(curve: IceCurves) -> list[int]:
    """The points that no line reaches."""
    return [*(int(run[0]) for run in _runs(curve) if len(run) == 1), *range(curve.grid.ordered, len(curve.grid.values))]


def _trace(ax: Axes, curve: IceCurves, x: Floats, values: pd.Series, **style: Any) -> None:
    breaks = [*curve.grid.breaks, *range(curve.grid.ordered, len(x))]
    xs, ys = (np.insert(np.asarray(series), breaks, np.nan) for series in (x, values))
    ax.plot(xs, ys, markevery=np.isin(xs, x[_dots(curve)]).tolist(), **style)


def _band_places(curve: IceCurves, x: Floats) -> Floats:
    """A band that spans a stretch with no data is drawn at the nearer side of it."""
    places = curve.by_band(x)
    for at in curve.grid.breaks:
        low, high = x[at - 1], x[at]
        places = np.where((places > low) & (places < high), np.where(places - low < high - places, low, high), places)
    return places


def _wraps(labels: list[str]) -> bool:
    return max(map(len, labels)) + len(" (10%)") > _LABEL_WIDTH


def _legend(ax: Axes, handle: float) -> None:
    """Flush right, as it may be wider than the plot."""
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.2, borderpad=0, handlelength=handle)


def _letter(ax: Axes, letter: str, x: float, y: float) -> None:
    plate = {"boxstyle": "circle,pad=0.12", "facecolor": "white", "edgecolor": _CLUSTER_COLOURS[letter], "lw": 0.8}
    ax.text(x, y, letter, size=6, ha="center", va="center_baseline", bbox=plate, zorder=6, in_layout=False)


def _density(ax: Axes, x: Floats, shares: Floats, width: float, ordered: int) -> None:
    """Bars along the foot. A lone point's is cut off at the top of the strip, as its share is written below it."""
    heights = _DENSITY_HEIGHT * np.minimum(shares / (shares[:ordered].max() or 1), 1)
    half = min(width, float(np.ptp(x)) / 16) / 2
    boxes = [
        [(at - half, 0), (at - half, top), (at + half, top), (at + half, 0)] for at, top in zip(x, heights, strict=True)
    ]
    bars = PolyCollection(boxes, facecolors=charts.GREY, alpha=0.45, linewidths=0, transform=ax.get_xaxis_transform())
    ax.add_collection(bars, autolim=False)


def _value_axis(ax: Axes, curve: IceCurves, x: Floats, gap: float) -> None:
    ordered = curve.grid.ordered
    ax.set_xlim(x[0] - gap / 4, x[-1] + gap / (4 if ordered == len(x) else 2))
    charts.column_axis(ax, "x", curve.column)
    is_duration = isinstance(curve.column.storage, Durations)
    if is_duration:  # the label has the unit, and the ticks have no room for it
        ax.xaxis.set_major_formatter(charts.PlainFormatter())
    if ordered == len(x):
        return
    ticks = [tick for tick in ax.get_xticks() if x[0] - gap / 4 <= tick <= x[ordered - 1]]
    ticks = ticks[:: 1 + len(ticks) // 5]
    names = [in_full(tick) if is_duration else charts.column_tick(curve.column, float(tick)) for tick in ticks]
    for at in range(ordered, len(x)):
        number = curve.grid.numbers[at]
        is_worded = curve.column.word(number) and curve.column.is_shared(number)
        name = charts.column_tick(curve.column, number) if is_worded else curve.labels[at]
        names.append(f"{name}\n({words.percent(curve.shares[at], 0)})")
    ax.xaxis.set_major_locator(FixedLocator([*ticks, *x[ordered:]]))
    ax.xaxis.set_major_formatter(FixedFormatter(names))
    ax.axvline(x[ordered - 1] + gap / 2, color=charts.PALE, linewidth=0.8)
