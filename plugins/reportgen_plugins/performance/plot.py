"""Draws the section's charts from their tables."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reportgen import Context, charts, words
from reportgen.arrays import Floats
from reportgen.metrics import Metric

_MOST_PERIODS_NAMED = 12
_BESIDE = 0.15  # of a period, so that equal figures do not hide each other


def fit(ctx: Context, ax: Axes, bands: pd.DataFrame) -> None:
    ends = [bands["predicted"].min(), bands["predicted"].max()]
    ax.vlines(bands["predicted"], bands["low"], bands["high"], color=charts.MAIN, alpha=0.25, linewidth=4)
    _diagonal(ax, ends)
    ax.plot(bands["predicted"], bands["actual"], "o", color=charts.MAIN)
    charts.outcome_axis(ax, "x", ctx, label="Predicted")
    charts.outcome_axis(ax, "y", ctx, label="Actual")


def coverage(ctx: Context, level: float, ax: Axes, bands: pd.DataFrame) -> None:
    ax.axhline(level, color=charts.GREY, linewidth=0.9, linestyle="--")
    _dots(ax, bands["predicted"], bands["coverage"], bands)
    charts.outcome_axis(ax, "x", ctx, label="Predicted")
    charts.percent_axis(ax, "y")
    ax.set_ylabel("Outcomes at or below it")


def lorenz(base: str, ax: Axes, curve: pd.DataFrame) -> None:
    _diagonal(ax, [0, 1])
    ax.plot(curve["weight_share"], curve["outcome_share"], color=charts.MAIN)
    _shares(ax, f"Share of {base}, lowest predictions first", "Share of outcomes")


def residuals(ctx: Context, ax: Axes, bars: pd.DataFrame) -> None:
    ax.stairs(bars["share"], [*bars["from"], bars["to"].iloc[-1]], fill=True, color=charts.MAIN)
    ax.axvline(0, color=charts.CONTRAST, linewidth=1, linestyle="--")
    charts.outcome_axis(ax, "x", ctx, label="Actual less predicted")
    charts.percent_axis(ax, "y")
    ax.set_ylabel("Share of rows")


def roc(operating_point: tuple[float, float] | None, ax: Axes, curve: pd.DataFrame) -> None:
    _diagonal(ax, [0, 1])
    ax.plot(curve["false_positive_rate"], curve["true_positive_rate"], color=charts.MAIN)
    if operating_point:
        ax.plot(
            *operating_point, "D", color=charts.CONTRAST, markersize=5, markeredgecolor="white", markeredgewidth=0.6
        )
    _shares(ax, "False positive rate", "True positive rate")


def calibration(ax: Axes, bands: pd.DataFrame) -> None:
    both = bands[["predicted", "low", "high"]].to_numpy()
    _diagonal(ax, [both.min(), both.max()])
    _dots(ax, bands["predicted"], bands["actual"], bands)
    _shares(ax, "Predicted probability", "Actual rate")


def rates_by_band(overall: float, ax: Axes, bands: pd.DataFrame) -> None:
    ax.axhline(overall, color=charts.GREY, linewidth=0.9, linestyle="--")
    _dots(ax, bands["mean_score"], bands["actual"], bands)
    charts.percent_axis(ax, "y")
    ax.set(xlabel="Mean score", ylabel="Actual rate", ylim=(0, None))


def classes(ax: Axes, table: pd.DataFrame) -> None:
    charts.bars(ax, table["recall"], colour=charts.THIRD)
    charts.whiskers(ax, table["low"], table["high"])
    charts.label_rows(ax, table["class"], 18)
    charts.percent_axis(ax, "x")
    ax.set(xlim=(0, 1), xlabel="Recall")


def periods(metric: Metric, overall: float, ax: Axes, table: pd.DataFrame) -> None:
    places = np.arange(len(table))
    ax.axhline(overall, color=charts.GREY, linewidth=0.9, linestyle="--")
    _dots(ax, places, table["value"], table, "Model")
    if "benchmark" in table and table["benchmark"].notna().any():
        _benchmark(ax, places + _BESIDE, table)
    named = places[:: -(-len(table) // _MOST_PERIODS_NAMED)]
    ax.set_xticks(named, [textwrap.fill(period, 90 // len(named)) for period in table["period"].iloc[named]])
    ax.set(xlim=(-0.5, len(table) - 0.5), ylabel=textwrap.fill(words.capital(metric.full_label), 18))
    if metric.scale in ("rate", "relative"):
        charts.percent_axis(ax, "y")


def _benchmark(ax: Axes, places: Floats, table: pd.DataFrame) -> None:
    ax.plot(places, table["benchmark"], "D", color=charts.CONTRAST, markersize=3.5, label="Benchmark")
    # Where it lacks some rows, only the model's figure on the rest can be set against it.
    on_its_rows = table["value_on_benchmark_rows"].where(table["benchmark_rows"] < table["rows"])
    if on_its_rows.notna().any():
        ax.plot(places, on_its_rows, "o", color=charts.MAIN, fillstyle="none", label="Model, on the benchmark's rows")
    charts.legend(ax)


def _diagonal(ax: Axes, ends: list[float]) -> None:
    ax.plot(ends, ends, color=charts.GREY, linewidth=0.9, linestyle="--")


def _dots(ax: Axes, places: pd.Series, values: pd.Series, intervals: pd.DataFrame, label: str | None = None) -> None:
    ax.vlines(places, intervals["low"], intervals["high"], color=charts.MAIN, linewidth=0.9)
    ax.plot(places, values, "o", color=charts.MAIN, label=label)


def _shares(ax: Axes, across: str, up: str) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    charts.percent_axis(ax, "x")
    charts.percent_axis(ax, "y")
    ax.set(xlabel=across, ylabel=up)
