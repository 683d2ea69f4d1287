"""Draws one measure, with its interval, for each slice or group."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import charts


def compare(ax: Axes, table: pd.DataFrame, *, axis_label: str, is_rate: bool) -> None:
    """`flagged` rows are in the contrasting colour, and their labels are marked too."""
    charts.bars(ax, table["value"], colour=[charts.CONTRAST if flag else charts.PALE for flag in table["flagged"]])
    charts.whiskers(ax, table["low"], table["high"])
    if "expected" in table:
        places = np.arange(len(table))
        ax.plot(table["expected"], places, "D", color=charts.MAIN, markeredgecolor="white", markersize=5)
    marked = [f"▸ {label}" if flag else label for label, flag in zip(table["label"], table["flagged"], strict=True)]
    charts.label_rows(ax, marked, 56)
    ax.set_xlabel(axis_label)
    if is_rate:
        charts.percent_axis(ax, "x")
