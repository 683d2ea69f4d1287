"""Draws the shares of the bins, and the mean score by period."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts

MOST_BINS = 12


def draw_shares(ax: Axes, data: pd.DataFrame) -> None:
    rows = np.arange(len(data))
    ax.barh(rows, data["new"], 0.66, color=charts.tint(charts.MAIN), label="New rows")
    ax.plot(data["signed"], rows, "D", color=charts.INK, markersize=3.5, label="Signed rows", clip_on=False)
    charts.label_rows(ax, data["bin"], 22)
    charts.percent_axis(ax, "x")
    ax.set_xlabel("Share of rows")
    charts.legend(ax, 2)


def draw_trend(ax: Axes, data: pd.DataFrame, *, ctx: Context, signed: float) -> None:
    ax.plot(range(len(data)), data["mean"], "o-", color=charts.MAIN, markersize=3.5, label="New rows")
    ax.axhline(signed, color=charts.INK, linestyle=charts.DASHES[1], linewidth=0.9, label="Signed rows")
    if data["signed_month"].notna().any():
        ax.plot(data["signed_month"], "D", color=charts.INK, markersize=3, label="Signed rows of that month")
    charts.period_axis(ax, list(data["period"]))
    charts.outcome_axis(ax, "y", ctx, label="Mean score")
    charts.legend(ax, 3)
