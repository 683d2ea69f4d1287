"""What drives the model?"""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import pandas as pd
from pydantic import Field

from reportgen import Block, Context, Finding, Heading, Plugin, Section, Table, Text, hookimpl, shared, words
from reportgen.metrics import Metric, choose
from reportgen_plugins.importance import compute, findings, plot

METHODS = (
    "A column's importance is how much the held-out score worsens when its values are shuffled among the rows. The 95% "
    "intervals cover both the choice of rows and the shuffles, but not a refit of the model. Shuffling makes up "
    "combinations that may never occur, and columns that say the same thing cover for each other, so those are also "
    "shuffled together. Likeness is Spearman's correlation, or for text the correlation ratio or Cramér's V, among the "
    "60 leading columns. A library's built-in measure is taken on training rows and favours columns with many values."
)


class Importance(Plugin):
    """Ranks the columns by held-out permutation importance, and finds the redundant and the needless ones."""

    title = "Importance"
    question = "What drives the model?"
    position = 200

    metric: str | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    shown: Annotated[int, Field(ge=1, le=40)] = 10
    redundancy: Annotated[float, Field(gt=0, le=1)] = 0.9
    refit: bool = False

    @hookimpl
    def section(self, ctx: Context) -> Section:
        metric = choose(self.metric, ctx.explainer.metrics)
        table = compute.ranking(ctx, self.metric, self.repeats)
        groups = compute.redundant_groups(ctx, self.redundancy)
        leaders = compute.before_flat(table) if ctx.has_y else len(table)
        axis = _axis(ctx, metric) if ctx.has_y else None
        top, moves = table.head(self.shown), bool(table["contribution"].any())

        intervals = "Lines are 95% intervals." if ctx.has_y else ""
        note = intervals + (" Pale bars are the flat tail of the ranking." if leaders < len(top) else "")
        caption = "How much the model relies on each column"
        blocks: list[Block] = [plot.ranking(ctx, "permutation", top, axis, leaders, caption=caption, note=note)]
        blocks.append(self._table(ctx, table, metric))
        if ctx.has_y and (stuck := shared.unvarying(ctx)):
            text = f"The model uses {ctx.labels(stuck)}, but shuffling cannot measure what has one value in these rows."
            blocks.append(Text(text, small=True))
        if moves:
            blocks.append(plot.contributions(ctx, self.shown))
        blocks += self._redundancy(ctx, groups)

        found: list[Finding] = [findings.redundant(ctx, groups)] if groups else []
        unranked = f"Without {ctx.outcomes_needed}, columns are ranked by contribution, not by held-out error."
        gaps = [] if ctx.has_y else [unranked]
        dominated = ctx.has_y and compute.is_dominated(table)
        if dominated and not compute.has_stand_ins(ctx, table["feature"].iloc[0], groups, self.repeats):
            found.append(findings.dominant(ctx, table))
        if ctx.has_y and leaders and (spare := compute.spare_columns(ctx, groups, self.repeats)).columns:
            caveat = findings.hidden_by(ctx, table["feature"].iloc[0]) if dominated else ""
            found.append(findings.unused(ctx, spare, caveat))
            blocks += self._spare(ctx, spare, metric, gaps, caveat)
        drivers = plot.ranking(
            ctx, "drivers", table.head(5), axis, leaders, caption=f"Main drivers{', with 95% intervals' * ctx.has_y}"
        )
        return Section(
            _summary(ctx, table, metric, leaders),
            blocks,
            found,
            front=[drivers] if moves else [],
            gaps=gaps,
            methods=METHODS,
            row_level="an unlabelled dot for each sampled row's contributions" if moves and ctx.row_level else "",
        )

    def _table(self, ctx: Context, table: pd.DataFrame, metric: Metric) -> Table:
        size = _aligned(table["importance"]) if ctx.has_y else words.number
        headers = {
            "feature": "Column",
            "importance": f"{'Fall' if metric.higher_is_better else 'Rise'} in {metric.label}",
            "low": "95% from",
            "high": "to",
            "contribution": "Average contribution",
            "contribution_rank": "Rank by contribution",
            "builtin_rank": "Rank by built-in measure",
        }
        formats = dict.fromkeys(["importance", "low", "high"], size)
        formats["contribution"] = partial(ctx.show_change, signed=False)
        if ctx.task == "regression":
            amount = _aligned(table["contribution"])
            formats["contribution"] = lambda value: f"{amount(value)} {ctx.unit}".strip()
        sampled = words.count(len(shared.explained(ctx).rows), "row")
        note = f"A contribution is how far a column moves one prediction, here in {sampled}."
        if ctx.has_y:
            rows = words.count(len(shared.importance_rows(ctx)), "row")
            note = f"Each column was shuffled {words.count(self.repeats, 'time')} among {rows}. {note}"
        if ctx.task == "multiclass":
            note += f" It is to {ctx.outcome}{'; the shuffles cover all classes' if ctx.has_y else ''}."
        if "builtin" in table and ctx.explainer.model.description.library == "LightGBM":
            note += " LightGBM's own measure counts splits, unless it was set to gain."
        name = "permutation" if ctx.has_y else "contributions"
        return Table(
            name, table, "The ranking, by each measure", headers=headers, formats=formats, most=self.shown, note=note
        )

    def _redundancy(self, ctx: Context, groups: list[compute.Group]) -> list[Block]:
        strength = shared.associations(ctx)
        if len(strength) < 2 or ctx.n_rows < 20:
            return []
        names = list(dict.fromkeys([*(name for group in groups for name in group), *strength.index]))
        names = names[: min(max(12, sum(map(len, groups))), 20)]
        blocks: list[Block] = [plot.redundancy(ctx, strength.loc[names, names], self.redundancy)]
        if groups:
            table = pd.DataFrame({"columns": groups})
            table["alike"] = [1 - compute.merges(strength.loc[[*group], [*group]])[-1, 2] for group in groups]
            if ctx.has_y:
                alone = shared.importance(ctx, self.metric, self.repeats)["importance"]
                together = shared.importance(ctx, self.metric, self.repeats, tuple(groups))["importance"].to_dict()
                table["largest_alone"] = [alone[list(group)].max() for group in groups]
                table["together"] = [together[group] for group in groups]
            size = _aligned(table["together"]) if ctx.has_y else words.number
            headers = {
                "columns": "Redundant columns",
                "alike": "How alike",
                "largest_alone": "Largest importance alone",
                "together": "Shuffled together",
            }
            formats: dict[str, Callable[..., str]] = {"columns": ctx.labels, "alike": "{:.2f}".format}
            formats |= {"largest_alone": size, "together": size}
            blocks.append(Table("groups", table, headers=headers, formats=formats, most=5))
        return blocks

    def _spare(self, ctx: Context, spare: compute.Spare, metric: Metric, gaps: list[str], caveat: str) -> list[Block]:
        loss = next(iter(ctx.explainer.metrics.values())).label
        effect = f"raises the {loss} by {words.percent(spare.rise)}" if spare.rise > 0 else f"does not raise the {loss}"
        text = f"Shuffling {ctx.labels(spare.columns, 20)}{' together' * (len(spare.columns) > 1)} {effect}.{caveat}"
        if self.refit and not (ctx.has_y_train and hasattr(ctx.explainer.model.fitted, "get_params")):
            gaps.append("A refit needs the training rows, their outcomes, and a model that scikit-learn can clone.")
        blocks: list[Block] = [Heading("Columns that could go"), Text(text)]
        blocks.append(Table("spare", pd.DataFrame({"feature": spare.columns}), most=0))
        if self.refit and not gaps:
            scores = compute.refit_scores(ctx, spare.columns, metric)
            rows = [
                (name, score.value, *score.interval())
                for name, score in zip(("all columns", "these held constant"), scores, strict=True)
            ]
            table = pd.DataFrame(rows, columns=["clone", "score", "low", "high"])
            headers = {
                "clone": "A clone refitted with",
                "score": f"Held-out {metric.label}",
                "low": "95% from",
                "high": "to",
            }
            blocks.append(Table("refit", table, headers=headers))
        return blocks


def _aligned(sizes: pd.Series) -> Callable[[float], str]:
    """With one more decimal where the first dwarfs the second, which would otherwise lose its digits."""
    return words.aligned([max(sizes.nlargest(2).min(), sizes.max() / 10)])


def _axis(ctx: Context, metric: Metric) -> str:
    unit = f" ({ctx.unit})" if ctx.unit and metric.name in ("rmse", "mae") else ""
    return f"{'Fall' if metric.higher_is_better else 'Rise'} in {metric.label} when the column is shuffled{unit}"


def _summary(ctx: Context, table: pd.DataFrame, metric: Metric, leaders: int) -> str:
    first = table["feature"].iloc[0]
    if not table["contribution"].any():
        return "No column changes the prediction for these rows."
    if not ctx.has_y:
        size = ctx.show_change(table["contribution"].iloc[0], signed=False)
        others = table["feature"][table["contribution"] > 0].iloc[1:3]
        then = f", followed by {ctx.labels(others)}" if len(others) else ""
        return f"{ctx.label(first)} moves the prediction most, by {size} on average{then}."
    if not leaders:
        return f"On {words.count(ctx.n_rows, 'row')}, no column measurably improves the {metric.label}."
    others = table["feature"].iloc[1 : min(leaders, 3)]
    close = len(others) and table["low"].iloc[0] <= table["importance"].iloc[len(others)]
    then = f", {'closely ' if close else ''}followed by {ctx.labels(others)}" if len(others) else ""
    verb = "lowers" if metric.higher_is_better else "raises"
    text = (
        f"The model relies most on {ctx.label(first)}{then}. Shuffling {ctx.label(first)} {verb} the {metric.label} by "
    )
    text += f"{words.number(table['importance'].iloc[0])}."
    if leaders < len(table):
        text += f" The ranking flattens off after {leaders:,} of the {len(table):,} columns."
    return text
