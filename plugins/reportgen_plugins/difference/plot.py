"""Draws each challenger's gain, with its interval."""

import pandas as pd
from matplotlib.axes import Axes

from reportgen import charts


def draw_gains(ax: Axes, data: pd.DataFrame, *, axis_label: str, in_hundredths: bool) -> None:
    charts.bars(ax, 2 * data["margin"], -data["margin"], charts.tint(charts.PALE))
    ax.axvline(0, color=charts.GREY, linewidth=0.8)
    charts.whiskers(ax, data["low"], data["high"])
    ax.plot(data["gain"], range(len(data)), "o", color=charts.MAIN, markeredgecolor="white", markersize=7)
    charts.label_rows(ax, data["model"])
    ax.set_xlabel(axis_label)
    if in_hundredths:
        ax.xaxis.set_major_formatter(charts.PlainFormatter(100))
