"""Draws the columns' parts in the gap, and each model's curve for a column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import Column, Context, charts, words
from reportgen.arrays import Ints

_STYLES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes, "marker": marker}
    for colour, dashes, marker in zip(
        (charts.MAIN, charts.CONTRAST, charts.THIRD, charts.FOURTH, charts.GREY),
        (*charts.DASHES, charts.DASHES[0]),
        "osD^v",
        strict=True,
    )
]


def draw_sizes(ax: Axes, data: pd.DataFrame, *, ctx: Context, longest: int) -> None:
    is_shared = data["taken_by"] == "both"
    charts.bars(ax, data["size"], colour=[charts.MAIN if shared else charts.CONTRAST for shared in is_shared])
    labels = [
        ("" if shared else "▸ ") + ctx.label(name) for name, shared in zip(data["feature"], is_shared, strict=True)
    ]
    charts.label_rows(ax, labels, longest)
    charts.outcome_axis(ax, "x", ctx, change=True, label="Mean part in the gap")


def draw_curves(
    ax: Axes, data: pd.DataFrame, *, ctx: Context, column: Column, breaks: Ints, order: Sequence[str]
) -> None:
    """A model has the same look in every chart, by its place in `order`."""
    short = dict(zip(order, words.shortened(order, 12), strict=True))
    for model, curve in data.groupby("model", sort=False):
        style: dict[str, Any] = _STYLES[order.index(model)] | {"label": f"“{short[model]}”"}
        if column.kind == "category":
            ax.plot(curve["value"], curve["at"], **style, markersize=4.5)[0].set_linestyle("none")
        else:
            x, y = (np.insert(curve[key].to_numpy(float), breaks, np.nan) for key in ("at", "value"))
            ax.plot(x, y, **style, markersize=2)
    if column.kind == "category":
        charts.label_rows(ax, column.shortened(data["label"].unique().tolist(), 18))
        charts.outcome_axis(ax, "x", ctx)
        ax.set_xlabel(f"{ax.get_xlabel()}\nby {words.shortened([column.label], 30)[0]}")
    else:
        charts.column_axis(ax, "x", column)
        charts.outcome_axis(ax, "y", ctx)
    charts.legend(ax, 3)
