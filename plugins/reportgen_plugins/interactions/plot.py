"""A pair's chart: the prediction along one column, with a line for each of a few values of the other."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts, words
from reportgen_plugins.interactions.surface import Surface

_MARKERS = "os^D"
_TICK_ROOM = 44  # characters across a half-width chart


def points(surface: Surface) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product([surface.lines.labels, surface.along.labels], names=["line", "value"])
    return cells.to_frame(index=False).assign(prediction=surface.means.ravel())


def draw(ctx: Context, surface: Surface, ax: Axes, data: pd.DataFrame, *, wide: bool) -> None:
    along, means = surface.along, data["prediction"].to_numpy().reshape(surface.means.shape)
    places, by_level = np.arange(len(along.values)), along.column.kind == "category"
    breaks = along.breaks
    drawn, room = [], _TICK_ROOM * (2 if wide else 1)
    for number, line in enumerate(means):
        style: dict[str, Any] = {
            "color": f"C{number}",
            "linestyle": charts.DASHES[number],
            "marker": _MARKERS[number],
        }
        x, y = (np.insert(values.astype(float), breaks, np.nan) for values in (places, line))
        drawn += ax.plot(*((y, x) if by_level else (x, y)), linewidth=1.2, markersize=2.8, **style)

    if by_level:
        charts.label_rows(ax, along.column.shortened(along.labels, room // 2 - 2), room)
    else:
        step = -(-len(places) * (max(map(len, along.labels)) + 3) // room)
        ticks = places[::-step][::-1] if len(breaks) else places[::step]
        ax.set_xticks(ticks, [along.labels[tick] for tick in ticks])
        ax.set_xlabel(words.shortened([along.column.title], 44)[0])
    side: charts.Side = "x" if by_level else "y"
    if scale := ctx.explainer.raw_scale:
        getattr(ax, f"{side}axis").set_label_text(f"Prediction ({scale})")
    else:
        charts.outcome_axis(ax, side, ctx)
    names = surface.lines.column.shortened(surface.lines.labels, room // 2 - 4)
    ax.legend(
        drawn,
        names,
        title=words.shortened([surface.lines.column.title], 40)[0],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(names) if sum(len(name) + 6 for name in names) <= room + 4 else 2,
        borderaxespad=0.2,
        borderpad=0,
    )
