"""Draws the importance charts."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from scipy.cluster import hierarchy

from reportgen import Column, Context, charts, shared, words
from reportgen.arrays import Floats, Ints

_MIDDLE, _UNRANKED = "#b5609b", "#a3acb6"  # halfway between orange and blue would be grey too
_SWARM_SLOTS = 80  # across the axis
_SWARM_REACH = 0.36  # of a row's height, each way


def importance_bars(ctx: Context, ax: Axes, data: pd.DataFrame, *, axis_label: str, drivers: list[Hashable]) -> None:
    charts.bars(ax, data["importance"], colour=_colours(data, drivers, charts.tint(charts.MAIN)))
    charts.label_rows(ax, map(ctx.label, data["feature"]))
    charts.whiskers(ax, data["low"], data["high"])
    ax.set_xlabel(axis_label)


def contribution_bars(ctx: Context, ax: Axes, data: pd.DataFrame, *, drivers: list[Hashable]) -> None:
    charts.bars(ax, data["contribution"], colour=_colours(data, drivers, charts.MAIN))
    charts.label_rows(ax, map(ctx.label, data["feature"]))
    charts.outcome_axis(ax, "x", ctx, change=True, label="Mean absolute SHAP value")


def contributions(ctx: Context, ax: Axes, data: pd.DataFrame) -> None:
    """A beeswarm, or box plots if single rows may not be shown."""
    for row, name, lowest, highest in data[["feature", "lowest_level", "highest_level"]].itertuples():
        if pd.notna(lowest):
            text = " → ".join(ctx.column(name).shortened([lowest, highest], 22))
            ax.text(1.01, row, text, transform=ax.get_yaxis_transform(), va="center_baseline", color=charts.GREY)
    ax.axvline(0, color=charts.GREY, linewidth=0.8)
    if ctx.row_level:
        _beeswarm(ctx, ax, [*map(ctx.column, data["feature"])])
    else:
        charts.bars(ax, data["p75"] - data["p25"], data["p25"], charts.tint(charts.MAIN))
        charts.whiskers(ax, data["p05"], data["p95"])
    charts.label_rows(ax, map(ctx.label, data["feature"]))
    charts.outcome_axis(ax, "x", ctx, change=True)


def dendrogram(ax: Axes, linkage: Floats, labels: list[str], limit: float) -> None:
    tree = hierarchy.dendrogram(linkage, no_plot=True)
    likeness = 1 - np.array(tree["dcoord"])
    rows = (np.array(tree["icoord"]) - 5) / 10  # SciPy puts the leaves at 5, 15, 25 and so on
    is_redundant = likeness[:, 1] >= limit
    links = LineCollection(
        list(np.stack([likeness, rows], axis=-1)),
        colors=np.where(is_redundant, charts.CONTRAST, charts.GREY).tolist(),
        linewidths=np.where(is_redundant, 2.0, 0.8).tolist(),
    )
    ax.add_collection(links)
    ax.axvline(limit, color=charts.INK, linestyle=":", linewidth=0.8)
    charts.label_rows(ax, [labels[leaf] for leaf in tree["leaves"]])
    ax.set(xlim=(1.005, -0.01), xlabel="Association (1: as closely tied as can be; 0: unrelated)")


def _colours(data: pd.DataFrame, drivers: list[Hashable], colour: Any) -> list[Any]:
    return [colour if name in drivers else charts.PALE for name in data["feature"]]


def _beeswarm(ctx: Context, ax: Axes, columns: list[Column]) -> None:
    sample = shared.explained(ctx)
    values = sample.contributions.values[[column.name for column in columns]].to_numpy()
    slots = (values * _SWARM_SLOTS / (np.ptp(values) or 1)).round()
    crowding = np.column_stack([_crowding(row_of_dots) for row_of_dots in slots.T])
    jitter = ctx.rng("swarm").uniform(-_SWARM_REACH, _SWARM_REACH, values.shape)
    heights = np.arange(len(columns)) + jitter * np.sqrt(crowding)

    ranks = np.column_stack([_scaled_ranks(column, sample.rows) for column in columns]).ravel()
    is_unranked = np.isnan(ranks)
    shades = LinearSegmentedColormap.from_list("", [*map(to_rgba, (charts.CONTRAST, _MIDDLE, charts.MAIN))])
    colours = np.where(is_unranked[:, None], to_rgba(_UNRANKED), shades(ranks))
    ax.scatter(values.ravel(), heights.ravel(), 5, colours, linewidths=0, rasterized=True)

    keys = {} if is_unranked.all() else {"low value": charts.CONTRAST, "high value": charts.MAIN}
    if is_unranked.any():
        reasons = dict.fromkeys(reason for column in columns for reason in _why_unranked(column, sample.rows))
        keys[words.listed(reasons, last="or")] = _UNRANKED
    for label, colour in keys.items():
        ax.plot([], [], "o", color=colour, label=label)
    charts.legend(ax)


def _crowding(slots: Floats) -> Floats:
    """How many dots share each one's slot, over the most in any."""
    _, places, counts = np.unique(slots, return_inverse=True, return_counts=True)
    return counts[places] / counts.max()


def _why_unranked(column: Column, rows: Ints) -> list[str]:
    if column.kind == "category":
        return ["text"]
    if column.private:
        return ["withheld"]
    numbers = pd.Series(column.numbers(column.values.iloc[rows]))
    reasons = {"missing": numbers.isna().any(), "the same in every row": numbers.nunique() == 1}
    return [reason for reason, applies in reasons.items() if applies]


def _scaled_ranks(column: Column, rows: Ints) -> Floats:
    """From 0 to 1, and NaN where a value is missing or has no order to show."""
    if column.kind == "category" or column.private:
        return np.full(len(rows), np.nan)
    ranks = pd.Series(column.numbers(column.values.iloc[rows])).rank()
    return ((ranks - ranks.min()) / (ranks.max() - ranks.min())).to_numpy()
