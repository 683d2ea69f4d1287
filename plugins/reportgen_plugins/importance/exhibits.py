"""The tables and figures of the importance section."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial
from typing import Any

import pandas as pd

from reportgen import Block, Context, Figure, Heading, Table, Text, charts, shared, words
from reportgen.metrics import Metric, Score
from reportgen_plugins.importance import compute, plot
from reportgen_plugins.importance.compute import Ranking, Spare
from reportgen_plugins.importance.findings import rows_shuffled
from reportgen_plugins.importance.redundancy import Redundancy, complete_linkage, group_table

_MAIN_DRIVERS = 5
_USUAL_LEAVES, _MOST_LEAVES = 8, 14  # of the dendrogram
_MOST_PAIRS = 30
_MOST_PARTED = 2
_COUNTS_SPLITS = ("split", "weight")  # as LightGBM and XGBoost call it


def ranking_blocks(ctx: Context, ranking: Ranking, shown: int) -> list[Block]:
    note = "Lines are 95% intervals." if ranking.by_shuffling else ""
    top = ranking.table.head(shown)
    if not top["feature"].isin(ranking.drivers).all():
        unclear = ", or not clear once the number of columns tried is allowed for" if ctx.has_y else ""
        note += f" Pale bars are slight{unclear}."
    measure = "permutation importance" if ranking.by_shuffling else "mean absolute SHAP value"
    caption = f"How much the model relies on each column ({measure})"
    blocks: list[Block] = [
        _ranking_figure(ctx, ranking, "permutation", top, caption=caption, note=note.strip()),
        _ranking_table(ctx, ranking, shown),
    ]
    if ctx.has_y and (unvarying := shared.unvarying(ctx)):
        names, rows = ctx.labels(unvarying), rows_shuffled(ctx)
        text = f"The model uses {names}, but shuffling cannot measure what has one value in {rows}."
        blocks.append(Text(text, small=True))
    return blocks


def drivers_figure(ctx: Context, ranking: Ranking) -> Figure:
    """With the columns that the summary says may matter as much, even at the cost of a lesser driver's bar."""
    level = compute.level_with_first(ctx, ranking) if ranking.by_shuffling else []
    rivals = [name for name in level if name not in ranking.drivers]
    shown = list(dict.fromkeys([ranking.drivers[0], *rivals[:1], *level, *ranking.drivers]))[:_MAIN_DRIVERS]
    caption = "Main drivers, with 95% intervals" if ranking.by_shuffling else "Main drivers"
    if rivals:
        caption += ". Pale bars are unsure, but may matter as much"
    top = ranking.table[ranking.table["feature"].isin(shown)]
    return _ranking_figure(ctx, ranking, "drivers", top, caption=caption)


def methods(ctx: Context, ranking: Ranking, redundancy: Redundancy | None) -> str:
    sentences = []
    if ctx.has_y:
        sentences.append(
            f"A column's permutation importance is how much the {ranking.metric.label} worsens when its values are "
            "shuffled among the rows, which makes up combinations that may never occur. The 95% intervals cover the "
            "choice of rows and the shuffles, but not a refit of the model."
        )
    if not ranking.by_shuffling:
        sentences.append("Columns are ranked by their mean absolute Shapley (SHAP) value.")
    if redundancy:
        sentences.append(_on_likeness(ctx, redundancy))
    if ranking.builtin_measure:
        sentences.append("The built-in measure is taken on training rows, and favours columns with many values.")
    return " ".join(filter(None, [*sentences, shared.explained(ctx).contributions.approximation]))


def _on_likeness(ctx: Context, redundancy: Redundancy) -> str:
    n_text = sum(ctx.column(name).kind == "category" for name in redundancy.alike)
    n_ordered = len(redundancy.alike) - n_text
    measures = {
        "Spearman's correlation for two numbers": n_ordered > 1,
        "the correlation ratio for a number and text": n_ordered > 0 and n_text > 0,
        "Cramér's V for two text columns": n_text > 1,
    }
    text = f"Association is {words.listed(measure for measure, applies in measures.items() if applies)}"
    if not redundancy.alike.equals(redundancy.by_values):
        text += "; for columns that tell much by being missing, it is at least the correlation of being missing"
    if redundancy.groups and ctx.has_y:
        text += ". Redundant columns cover for each other, so they are also shuffled together"
    return f"{text}."


def contribution_figure(ctx: Context, shown: int) -> Figure:
    summary = compute.contribution_summary(ctx, shown)
    rows = words.count(len(shared.explained(ctx).rows), "row")
    note = f"Each dot is one of {rows}." if ctx.row_level else f"Bars hold the middle half of {rows}, and lines 90%."
    note += " Right of the line, the column raised that row's prediction; left, it lowered it."
    if summary["lowest_level"].notna().any():
        note += " For text, the levels that lower and raise it most are named."
    if approximation := shared.explained(ctx).contributions.approximation:
        note += f" {approximation}"
    return Figure(
        "contributions",
        summary,
        partial(plot.contributions, ctx),
        f"The spread of contributions across rows for {ctx.labels(summary['feature'], 3)}.",
        caption="Which way each column moves the prediction (SHAP values)",
        note=note,
        height=charts.height_for(len(summary), 0.8),
    )


def redundancy_blocks(ctx: Context, ranking: Ranking, redundancy: Redundancy) -> list[Block]:
    if redundancy.groups:
        return [dendrogram(ctx, redundancy), _group_table(ctx, ranking, redundancy)]
    first, second, alike = next(redundancy.pairs.itertuples(index=False))
    return [
        Text(
            f"No two of the {len(redundancy.alike)} columns compared are redundant: the closest, "
            f"{ctx.labels([first, second])}, "
            f"have an association of {alike:.2f} (the limit is {redundancy.limit:g})."
        )
    ]


def dendrogram(ctx: Context, redundancy: Redundancy) -> Figure:
    """With no group to show, it is folded."""
    grouped, limit = [name for group in redundancy.groups for name in group], redundancy.limit
    n_leaves = min(max(_USUAL_LEAVES, len(grouped)), _MOST_LEAVES)
    names = list(dict.fromkeys([*grouped, *redundancy.alike.index]))[:n_leaves]
    pairs = redundancy.pairs[lambda pairs: pairs["first"].isin(names) & pairs["second"].isin(names)].head(_MOST_PAIRS)
    closest = ctx.labels([pairs["first"].iloc[0], pairs["second"].iloc[0]])
    tree = complete_linkage(redundancy.alike.loc[names, names])
    return Figure(
        "redundancy",
        pairs,
        lambda ax, _: plot.dendrogram(ax, tree, [*map(ctx.label, names)], limit),
        f"A dendrogram of the leading columns. Of those, the most alike are {closest}.",
        caption="Which columns say the same thing",
        note=f"Branches join at their two least alike columns. Left of {limit:g}, they are redundant.",
        height=0.45 + 0.15 * max(len(names), 3),
        folded=not grouped,
    )


def spare_blocks(ctx: Context, spare: Spare, caveat: str) -> list[Block]:
    metric = shared.importance_metric(ctx)
    if metric.higher_is_better:
        verb, size = "lower", words.number(spare.change, 2)
    else:
        verb, size = "raise", words.percent(spare.rise)
    effect = f"{verb}s the {metric.label} by {size}" if spare.change > 0 else f"does not {verb} the {metric.label}"
    together = words.agree(spare.columns, "", " together")
    unread = [name for name in compute.never_read(ctx) if name in spare.columns]
    text = f"Shuffling {ctx.labels(spare.columns, 20)}{together} {effect}.{caveat}"
    if len(unread) == len(spare.columns):
        text = f"The model never uses {words.listed(map(ctx.label, unread), 20, 'or')}."
    elif unread:
        text += f" The model never uses {words.listed(map(ctx.label, unread), 5, 'or')}."
    return [
        Heading("Columns that could go"),
        Text(text),
        Table("spare", pd.DataFrame({"feature": spare.columns}), most=0),
    ]


def refit_table(metric: Metric, scores: tuple[Score, Score]) -> Table:
    data = pd.DataFrame(map(astuple, scores), columns=["score", "low", "high"])
    data.insert(0, "clone", ["all columns", "these held constant"])
    headers = {"clone": "A clone refitted with", "score": f"Held-out {metric.label}", "low": "95% from", "high": "to"}
    return Table("refit", data, headers=headers, formats=dict.fromkeys(["score", "low", "high"], metric.format))


def _ranking_figure(
    ctx: Context, ranking: Ranking, name: str, top: pd.DataFrame, *, caption: str, note: str = ""
) -> Figure:
    if ranking.by_shuffling:
        unit = f" ({own})" if (own := ctx.predicts.unit_of(ranking.metric)) else ""
        axis_label = f"{_worsening(ranking.metric)} when the column is shuffled{unit}"
        measures = ["importance", "low", "high"]
        draw = partial(plot.importance_bars, ctx, axis_label=axis_label, drivers=ranking.drivers)
    else:
        measures = ["contribution"]
        draw = partial(plot.contribution_bars, ctx, drivers=ranking.drivers)
    alt = f"Bars that rank the columns by {measures[0]}, led by {ctx.labels(top['feature'].head(3))}."
    height = charts.height_for(len(top), 0.45)
    return Figure(name, top[["feature", *measures]], draw, alt, height=height, caption=caption, note=note)


def _ranking_table(ctx: Context, ranking: Ranking, shown: int) -> Table:
    table = ranking.table
    formats: dict[str, Callable[[Any], str]] = {}
    if ctx.has_y:
        formats = dict.fromkeys(["importance", "low", "high"], _aligned(table["importance"]))
    if ctx.predicts.is_class:
        formats["contribution"] = partial(ctx.show_change, signed=False)
    else:
        amount = _aligned(table["contribution"])
        formats["contribution"] = lambda value: f"{amount(value)} {ctx.unit}".strip()
    return Table(
        "permutation" if ctx.has_y else "contributions",
        table,
        "The ranking, by each measure",
        headers={
            "feature": "Column",
            "importance": _worsening(ranking.metric) + (" on training rows" if ctx.out_of_fold else ""),
            "low": "95% from",
            "high": "to",
            "contribution": "Mean absolute SHAP",
            "contribution_rank": "Rank by SHAP",
            "builtin_rank": "Rank by built-in measure",
        },
        formats=formats,
        most=shown,
        note=_about_measures(ctx, ranking),
    )


def _about_measures(ctx: Context, ranking: Ranking) -> str:
    sentences = []
    if ctx.has_y:
        shuffled = words.count(len(shared.importance_rows(ctx)), "row")
        times = words.count(ranking.repeats, "time")
        sentences.append(f"Each column was shuffled {times} among {shuffled}.")
        if shared.importance_sample(ctx).is_weighted:
            sentences.append("The sample favours rare outcomes, and is weighted back.")
        if ranking.metric.is_total and len(shared.importance_rows(ctx)) < ctx.n_rows:
            sentences.append(f"The {ranking.metric.label} is scaled up to all {words.count(ctx.n_rows, 'row')}.")
        if ctx.out_of_fold:
            sentences.append("The model was trained on them, so that also credits noise that it has memorised.")
        if (
            ctx.predicts.is_class
            and ranking.metric.name == shared.importance_metric(ctx).name != ctx.predicts.loss.name
        ):
            sentences.append("The Brier score would mislead, as a class is rare or its probabilities are off.")
    sampled = words.count(len(shared.explained(ctx).rows), "row")
    sentences.append(f"A SHAP value, or contribution, is how far a column moves one prediction, here in {sampled}.")
    if ctx.predicts.for_class():
        shuffles = "; the shuffles cover all classes" if ctx.has_y else ""
        sentences.append(f"It refers to {ctx.outcome}{shuffles}.")
    if ranking.builtin_measure in _COUNTS_SPLITS:
        sentences.append("The built-in measure counts splits, however little they gain.")
    return " ".join(sentences)


def _group_table(ctx: Context, ranking: Ranking, redundancy: Redundancy) -> Table:
    table = group_table(ctx, ranking, redundancy)
    headers = {
        "columns": "Redundant columns",
        **({"through": "Through"} if any(map(redundancy.is_by_missing, redundancy.groups)) else {}),
        "alike": "Least association",
        "largest_alone": "Largest importance alone",
        "together": "Shuffled together",
    }
    formats: dict[str, Callable[[Any], str]] = {"columns": ctx.labels, "alike": "{:.2f}".format}
    if ctx.has_y:
        formats |= dict.fromkeys(["largest_alone", "together"], _aligned(table["together"]))
    note = ""
    if parted := redundancy.parted:
        named = [ctx.labels(pair) for pair in parted[:_MOST_PARTED]]
        if len(parted) > _MOST_PARTED:
            named.append(words.count(len(parted) - _MOST_PARTED, "more pair"))
        note = f"In a group, every two columns are alike. Also alike, but not in one group: {'; '.join(named)}."
    return Table("groups", table, headers=headers, formats=formats, most=5, note=note)


def _worsening(metric: Metric) -> str:
    if metric.ideal is not None:
        return f"Worsening of {metric.label}"
    return f"Fall in {metric.label}" if metric.higher_is_better else f"Rise in {metric.label}"


def _aligned(sizes: pd.Series) -> Callable[[float], str]:
    """With one more decimal where the first dwarfs the second, which would otherwise lose its digits."""
    return words.aligned([max(sizes.nlargest(2).min(), sizes.max() / 10)])
