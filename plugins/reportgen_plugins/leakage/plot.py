"""The chart of a leak: how far it stands from the other columns."""

import pandas as pd
from matplotlib.axes import Axes

from reportgen import charts, words


def draw_closest(ax: Axes, data: pd.DataFrame) -> None:
    leaks = data["verdict"] == "leak"
    charts.bars(ax, data["explained"], colour=[charts.CONTRAST if leak else charts.PALE for leak in leaks])
    charts.label_rows(ax, data["columns"], 40)
    for row, (explained, leak) in enumerate(zip(data["explained"], leaks, strict=True)):
        text = words.percent(explained) + (", leak" if leak else "")
        ax.annotate(text, (explained, row), (4, 0), textcoords="offset points", va="center", color=charts.INK)
    ax.set_xlim(0, 1.16)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1])
    charts.percent_axis(ax, "x")
    ax.set_xlabel("Share of the target's variance explained")
