"""Draws how swapped rows turned out, and how predictions of an amount move."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from reportgen import Context, charts, words
from reportgen_plugins.swaps.compute.selection import SWAPS


def draw_outcomes(ax: Axes, data: pd.DataFrame, *, ctx: Context, axis_label: str) -> None:
    colours = [charts.tint(charts.MAIN) if swap in SWAPS else charts.PALE for swap in data["swap"]]
    charts.bars(ax, data["value"].fillna(0), colour=colours)
    charts.whiskers(ax, data["low"], data["high"])
    charts.label_rows(ax, (f"{words.capital(row.swap)} ({row.rows:,})" for row in data.itertuples()))
    charts.outcome_axis(ax, "x", ctx, label=words.shortened([axis_label], 34)[0])


def draw_moves(ax: Axes, data: pd.DataFrame, *, ctx: Context) -> None:
    ax.axhline(0, color=charts.GREY, linewidth=0.8)
    ax.plot(data["share"], data["change"], color=charts.MAIN)
    ax.set_xlim(0, 1)
    ax.set_xlabel("Share of rows")
    charts.percent_axis(ax, "x")
    charts.outcome_axis(ax, "y", ctx, change=True, label="Change")


def draw_double_lift(ax: Axes, data: pd.DataFrame, *, ctx: Context, names: Sequence[str]) -> None:
    old, new = (f"“{name}”" for name in words.shortened(names, 11))
    ax.plot(data["band"], data["actual"], "o", color=charts.INK, markersize=4, label="Actual", zorder=3)
    ax.plot(data["band"], data["incumbent"], color=charts.MAIN, linestyle=charts.DASHES[0], label=old)
    ax.plot(data["band"], data["challenger"], color=charts.CONTRAST, linestyle=charts.DASHES[1], label=new)
    ax.set_xticks(data["band"])
    ax.set_xlabel("Band, from the largest fall to the largest rise")
    charts.outcome_axis(ax, "y", ctx)
    charts.legend(ax, 3)
