"""Draws expected and measured results by period."""

import pandas as pd
from matplotlib.axes import Axes

from reportgen import charts, words
from reportgen.metrics import Metric


def draw_trend(ax: Axes, data: pd.DataFrame, *, metric: Metric, signed: float | None) -> None:
    places = range(len(data))
    if data["expected"].notna().any():
        ax.fill_between(places, data["low"], data["high"], color=charts.PALE, alpha=0.6, linewidth=0)
        ax.plot(places, data["expected"], color=charts.MAIN, label="Expected, with its 95% band")
    if data["measured"].notna().any():
        ax.plot(places, data["measured"], "o", color=charts.CONTRAST, markersize=4, label="Measured")
    if signed is not None:
        ax.axhline(signed, color=charts.INK, linestyle=charts.DASHES[1], linewidth=0.9, label="When signed")
    charts.period_axis(ax, list(data["period"]))
    ax.set_ylabel(words.capital(metric.label))
    if metric.scale == "rate":
        charts.percent_axis(ax, "y")
    charts.legend(ax, 3)
