"""A pair's chart: the prediction along one column, with a line for each of a few values of the other."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts, words
from reportgen_plugins.interactions.compute.surface import GridAxis, Surface

_MARKERS = "os^D"
_HALF_WIDTH = 44  # characters across a half-width chart
_LONGEST_LEGEND_TITLE = 40


def draw(ctx: Context, surface: Surface, ax: Axes, data: pd.DataFrame, *, wide: bool) -> None:
    along = surface.along
    by_level = along.column.kind == "category"
    room = 2 * _HALF_WIDTH if wide else _HALF_WIDTH
    places = np.insert(np.arange(len(along.values), dtype=float), along.breaks, np.nan)
    lines = np.insert(data["prediction"].to_numpy(float).reshape(surface.means.shape), along.breaks, np.nan, axis=1)
    for number, means in enumerate(lines):
        style: dict[str, Any] = {
            "color": f"C{number}",
            "linestyle": charts.DASHES[number],
            "marker": _MARKERS[number],
        }
        x, y = (means, places) if by_level else (places, means)
        ax.plot(x, y, linewidth=1.2, markersize=2.8, **style)
    _legend(ax, surface.lines, room)

    if by_level:
        charts.label_rows(ax, along.column.shortened(along.labels, room // 2 - 2), room)
    else:
        _label_points(ax, along, room)
    if scale := ctx.explainer.raw_scale:
        (ax.xaxis if by_level else ax.yaxis).set_label_text(f"Prediction ({scale})")
    else:
        charts.outcome_axis(ax, "x" if by_level else "y", ctx)


def _label_points(ax: Axes, along: GridAxis, room: int) -> None:
    labels = along.labels
    places = range(len(labels))
    step = math.ceil(len(labels) * (max(map(len, labels)) + 3) / room)
    # Counted from the end, so that "missing" keeps its label.
    ticks = sorted(places[::-step]) if pd.isna(along.values[-1]) else places[::step]
    ax.set_xticks(ticks, [labels[tick] for tick in ticks])
    ax.set_xlabel(words.shortened([along.title], _HALF_WIDTH)[0])


def _legend(ax: Axes, lines: GridAxis, room: int) -> None:
    names = lines.column.shortened(lines.labels, room // 2 - 4)
    fits_one_row = sum(len(name) + 6 for name in names) <= room + 4
    ax.legend(
        list(ax.lines),
        names,
        title=words.shortened([lines.title], _LONGEST_LEGEND_TITLE)[0],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(names) if fits_one_row else 2,
        borderaxespad=0.2,
        borderpad=0,
    )
