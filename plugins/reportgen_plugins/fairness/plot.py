"""The charts of the fairness section."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts

_Z_95 = 1.96


def ratio_by_cutoff(ax: Axes, data: pd.DataFrame, *, measure: str, limit: float) -> None:
    """`limit` is the impact ratio's. That on adverse rates moves with the cut-off, and ends where they are common."""
    ax.plot(data["selected"], data[measure], color=charts.MAIN)
    in_use = data[data["in_use"]]
    if len(in_use):
        ax.plot(in_use["selected"], in_use[measure], "o", color=charts.INK, label="Cut-off in use")
    style: dict[str, Any] = {"color": charts.CONTRAST, "linestyle": charts.DASHES[1], "linewidth": 1}
    under, over = data["ratio"] < limit, data["adverse_ratio"] > data["adverse_limit"]
    if measure == "ratio":
        ax.axhline(limit, label=f"Limit, {limit:.3g}", **style)
        hidden, label = data[over & ~under], "Adverse ratio over its limit"
    else:
        ax.plot(data["selected"], data["adverse_limit"], label="Limit", **style)
        hidden, label = data[under & ~over], f"Impact ratio under {limit:.3g}"
    if len(hidden):  # or a cut-off that fails on the other ratio would look like a cure
        ax.plot(hidden["selected"], hidden[measure], "x", color=charts.CONTRAST, markersize=4, label=label)
    ax.axhline(1, color=charts.PALE, linewidth=0.8, zorder=0)
    ax.set_xlabel("Rows with the adverse outcome")
    ax.set_ylabel("Impact ratio" if measure == "ratio" else "Adverse ratio")
    charts.percent_axis(ax, "x")
    charts.legend(ax, 2)


def gap_parts(ax: Axes, data: pd.DataFrame, *, ctx: Context) -> None:
    """The last row is the whole gap."""
    charts.bars(ax, data["part"], colour=[*[charts.tint(charts.MAIN)] * (len(data) - 1), charts.GREY])
    margins = _Z_95 * data["error"].where(data["error"] > 0)
    charts.whiskers(ax, data["part"] - margins, data["part"] + margins)
    charts.label_rows(ax, data["label"], 22)
    ax.axvline(0, color=charts.INK, linewidth=0.6)
    ax.autoscale(axis="x")
    ax.locator_params(axis="x", nbins=4)
    charts.outcome_axis(ax, "x", ctx, change=True, label="Part of the gap")
