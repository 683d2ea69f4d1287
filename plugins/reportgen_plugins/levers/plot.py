"""The effect of each action, and the value of acting on more and more rows."""

import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts


def effects(ax: Axes, data: pd.DataFrame, *, ctx: Context, sign: int) -> None:
    colours = [charts.tint(charts.MAIN) if sign * effect >= 0 else charts.CONTRAST for effect in data["effect"]]
    charts.bars(ax, data["effect"], colour=colours)
    charts.whiskers(ax, data["low"], data["high"])
    ax.axvline(0, color=charts.GREY, linewidth=0.8)
    ax.use_sticky_edges = False
    charts.label_rows(ax, data["action"], longest=44)
    charts.outcome_axis(ax, "x", ctx, change=True)


def targeting(ax: Axes, data: pd.DataFrame, *, label: str, factor: float) -> None:
    ax.plot(data["acted_on"], factor * data["by_response"], color=charts.MAIN, label="Where it pays best, first")
    ax.plot(data["acted_on"], factor * data["by_score"], "--", color=charts.CONTRAST, label="Highest prediction first")
    ax.axhline(0, color=charts.GREY, linewidth=0.8)
    ax.set(xlabel="Share of all rows acted on", ylabel=label, xlim=(0, None))
    charts.percent_axis(ax, "x")
    charts.legend(ax)
