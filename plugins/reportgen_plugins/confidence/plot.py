"""The charts of the confidence section."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reportgen import Column, charts, words


def error_by_band(ax: Axes, data: pd.DataFrame, *, doubt: str, error: str, shares: bool) -> None:
    show = words.percent if shares else words.number
    places = np.arange(len(data))
    ax.bar_label(ax.bar(places, data["error"], 0.66, color=charts.MAIN), [*map(show, data["error"])], padding=2)
    ax.set_xticks(places, [*map(show, data["doubt"])])
    ax.set(xlabel=doubt, ylabel=error, ylim=(0, 1.15 * data["error"].max() or 1))
    if shares:
        charts.percent_axis(ax, "y")


def histogram(ax: Axes, data: pd.DataFrame, *, label: str, shares: bool) -> None:
    ax.stairs(data["share"], [*data["from"], data["to"].iloc[-1]], fill=True, color=charts.MAIN)
    ax.set(xlabel=label, ylabel="Share of rows")
    ax.locator_params("x", nbins=4)
    charts.percent_axis(ax, "y")
    if shares:
        charts.percent_axis(ax, "x")


def set_sizes(ax: Axes, data: pd.DataFrame, *, labels: list[str]) -> None:
    places = np.arange(len(data))
    ax.bar_label(
        ax.bar(places, data["share"], 0.66, color=charts.MAIN), [*map(words.percent, data["share"])], padding=2
    )
    ax.set_xticks(places, labels)
    ax.set(xlabel="Classes in the set", ylabel="Share of rows", ylim=(0, 1.12 * data["share"].max()))
    charts.percent_axis(ax, "y")


def coverage_by_period(ax: Axes, data: pd.DataFrame, *, time: Column, level: float) -> None:
    ax.axhline(level, color=charts.CONTRAST, linestyle="--", linewidth=1.1, label="Promised")
    ax.plot(data["at"], data["covered"], "o-", color=charts.MAIN, label="Measured", clip_on=False)
    ax.set(ylabel="Outcomes covered", ylim=(max(min(data["covered"].min(), level) - 0.1, 0), 1))
    charts.percent_axis(ax, "y")
    charts.column_axis(ax, "x", time)
    charts.legend(ax)
