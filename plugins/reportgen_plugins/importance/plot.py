"""The importance charts."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from scipy.cluster.hierarchy import dendrogram

from reportgen import Context, Figure, charts, shared, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.importance.compute import merges

_MIDDLE, _UNRANKED = "#b5609b", "#a3acb6"  # halfway between orange and blue would be grey too
_QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


def ranking(
    ctx: Context, name: str, table: pd.DataFrame, axis: str | None, leaders: int, caption: str, note: str = ""
) -> Figure:
    """Permutation importance on an axis of that name, or with None the mean contribution. The tail is pale."""
    size = "importance" if axis else "contribution"

    def draw(ax: Axes, data: pd.DataFrame) -> None:
        lead = charts.tint(charts.MAIN) if axis else charts.MAIN
        charts.bars(ax, data[size], colour=[lead if rank < leaders else charts.PALE for rank in data.index])
        charts.label_rows(ax, map(ctx.label, data["feature"]))
        if axis:
            charts.whiskers(ax, data["low"], data["high"])
            ax.set_xlabel(axis)
        else:
            charts.outcome_axis(ax, "x", ctx, change=True, label="Average size of contribution")

    data = table[["feature", size, *(["low", "high"] if axis else [])]]
    alt = f"Bars that rank the columns by {size}, led by {ctx.labels(table['feature'].head(3))}."
    return Figure(name, data, draw, alt, height=charts.height_for(len(table), 0.45), caption=caption, note=note)


def contributions(ctx: Context, shown: int) -> Figure:
    sample = shared.explained(ctx)
    names = shared.influence(ctx).loc[lambda sizes: sizes > 0].index[:shown]
    values = sample.contributions.values[names].to_numpy()
    quantiles = np.quantile(
        values, list(_QUANTILES.values()), axis=0, weights=ctx.weights[sample.rows], method="inverted_cdf"
    )
    summary = pd.DataFrame({"feature": names, **dict(zip(_QUANTILES, quantiles, strict=True))})

    ends = [_extreme_levels(ctx, name) for name in names]
    summary[["lowest_level", "highest_level"]] = ends

    def draw(ax: Axes, data: pd.DataFrame) -> None:
        for row, (lowest, highest) in enumerate(ends):
            if lowest and highest:
                text = " → ".join(ctx.column(names[row]).shortened([lowest, highest], 22))
                ax.text(1.01, row, text, transform=ax.get_yaxis_transform(), va="center_baseline", color=charts.GREY)
        ax.axvline(0, color=charts.GREY, linewidth=0.8)
        if ctx.row_level:
            _swarm(ax, ctx, list(names), values, sample.rows)
        else:
            charts.bars(ax, data["p75"] - data["p25"], data["p25"], charts.tint(charts.MAIN))
            charts.whiskers(ax, data["p05"], data["p95"])
        charts.label_rows(ax, map(ctx.label, data["feature"]))
        charts.outcome_axis(ax, "x", ctx, change=True)

    rows = words.count(len(sample.rows), "row")
    how = f"Each dot is one of {rows}." if ctx.row_level else f"Bars hold the middle half of {rows}, and lines 90%."
    levels = " For text, the levels that lower and raise it most are named." if any(low for low, _ in ends) else ""
    return Figure(
        "contributions",
        summary,
        draw,
        f"The spread of contributions across rows for {ctx.labels(names, 3)}.",
        caption="Which way each column pushes",
        note=f"{how} Right of the line, the column raised that row's prediction; left, it lowered it.{levels}",
        height=charts.height_for(len(names), 0.8),
    )


def _extreme_levels(ctx: Context, name: Hashable) -> tuple[str | None, str | None]:
    column, sample = ctx.column(name), shared.explained(ctx)
    if column.kind != "category" or column.private:
        return None, None
    by_level = sample.contributions.values[name].groupby(column.values.iloc[sample.rows], dropna=False)
    means = by_level.mean()[by_level.size() >= FEWEST_ROWS]
    return (column.show(means.idxmin()), column.show(means.idxmax())) if len(means) > 1 else (None, None)


def _swarm(ax: Axes, ctx: Context, names: list[Hashable], values: np.ndarray, rows: np.ndarray) -> None:
    shades = LinearSegmentedColormap.from_list("", [*map(to_rgba, (charts.CONTRAST, _MIDDLE, charts.MAIN))])
    jitter = ctx.rng("swarm").uniform(-0.36, 0.36, values.shape)
    colours = np.empty((*values.shape, 4))
    for position, name in enumerate(names):
        column = ctx.column(name)
        _, bins, crowd = np.unique(
            (values[:, position] * 80 / (np.ptp(values) or 1)).round(), return_inverse=True, return_counts=True
        )
        jitter[:, position] = position + jitter[:, position] * np.sqrt(crowd[bins] / crowd.max())
        ordered = column.kind != "category" and not column.private
        ranks = pd.Series(column.numbers(column.values.iloc[rows]) if ordered else np.full(len(rows), np.nan)).rank()
        ranks = ((ranks - ranks.min()) / (ranks.max() - ranks.min())).to_numpy()
        colours[:, position] = np.where(np.isnan(ranks)[:, None], to_rgba(_UNRANKED), shades(ranks))
    ax.scatter(values.ravel(), jitter.ravel(), 5, colours.reshape(-1, 4), linewidths=0, rasterized=True)
    unranked = (colours == to_rgba(_UNRANKED)).all(axis=-1)
    keys = {} if unranked.all() else {"low value": charts.CONTRAST, "high value": charts.MAIN}
    for label, colour in (keys | ({"text or missing": _UNRANKED} if unranked.any() else {})).items():
        ax.plot([], [], "o", color=colour, label=label)
    charts.legend(ax)


def redundancy(ctx: Context, strength: pd.DataFrame, limit: float) -> Figure:
    def draw(ax: Axes, data: pd.DataFrame) -> None:
        tree = dendrogram(merges(strength), no_plot=True)
        links = np.stack([1 - np.array(tree["dcoord"]), (np.array(tree["icoord"]) - 5) / 10], axis=-1)
        alike = links[:, 1, 0] >= limit
        colours = [charts.CONTRAST if is_alike else charts.GREY for is_alike in alike]
        ax.add_collection(LineCollection(list(links), colors=colours, linewidths=np.where(alike, 2.0, 0.8).tolist()))
        ax.axvline(limit, color=charts.INK, linestyle=":", linewidth=0.8)
        charts.label_rows(ax, map(ctx.label, strength.index[tree["leaves"]]))
        ax.set(xlim=(1.005, -0.01), xlabel="How alike (1: as closely tied as can be; 0: unrelated)")

    first, second = np.triu_indices(len(strength), 1)
    pairs = pd.DataFrame(
        {"first": strength.index[first], "second": strength.index[second], "alike": strength.to_numpy()[first, second]}
    )
    pairs = pairs.sort_values("alike", ascending=False, kind="stable").head(30)
    closest = ctx.labels([pairs["first"].iloc[0], pairs["second"].iloc[0]])
    return Figure(
        "redundancy",
        pairs,
        draw,
        f"A dendrogram of the leading columns. The most alike are {closest}.",
        caption="Which columns say the same thing",
        note=f"Branches join at the likeness of their two closest columns. Left of {limit:g}, they count as redundant.",
        height=0.45 + 0.15 * max(len(strength), 3),
    )
