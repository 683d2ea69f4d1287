"""The tables, figures and methods text of the extrapolation section."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Column, Context, Figure, Table, Text, charts, words
from reportgen.columns import RARE
from reportgen.privacy import WITHHELD
from reportgen_plugins.extrapolation import plot
from reportgen_plugins.extrapolation.compute.causes import Causes
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.novelty import Novelty
from reportgen_plugins.extrapolation.compute.reach import ReachCurve
from reportgen_plugins.extrapolation.compute.rows import loss_in
from reportgen_plugins.extrapolation.compute.scores import Measure, Stability
from reportgen_plugins.extrapolation.compute.trend import Timeline

METHODS_WITHOUT_MODEL = (
    "The mean prediction and any share selected are compared with those of the training rows, on up to 10,000 rows of "
    "each kind. A model may score its own training rows differently, so their scores should be out-of-fold ones."
)
METHODS_WITHOUT_TRAINING = (
    "The outermost splits and the bounds of the prediction are read from the model. Past a column's outermost split, "
    "no change in it moves the prediction. That split is not the end of the training range, which cannot be recovered "
    "from the model."
)
_HEIGHT = 1.9
SMALL_PSI = 0.1
_MOST_BARS = 6
_FEWEST_STABLE_ROWS = 3
_MOST_NOVELTIES = 6
_LONGEST_LEVEL = 20


def methods(causes: Causes) -> str:
    sentences = []
    if causes.inputs:
        sentences.append(
            f"The training range and levels are checked in {words.count(len(causes.inputs), 'column')}, the most "
            "influential first and identifiers apart. The count of new values is tested against what a random split "
            "would give. Within the range, a number is new only in a column of up to 60 whole numbers. Each column is "
            "checked alone, so a new mix of familiar values is not counted."
        )
    if causes.overall_drift:
        sentences.append(
            "To find drift (covariate shift), a small forest is fitted to half of a sample of both sets of rows to "
            "tell them apart, and its AUC is measured on the other half (adversarial validation)."
        )
    if causes.stability and causes.stability.columns:
        columns = words.count(len(causes.stability.columns), "leading column")
        sentences.append(
            f"The population stability index (PSI) is measured for {columns}, on up to 10,000 rows of each kind."
        )
    if causes.stability and causes.stability.moved:
        sentences.append("The effect of a move is found by giving each row the training value of the same rank.")
    if causes.timeline and causes.timeline.change is not None:
        sentences.append(
            "A trend is a least-squares slope of the target on time that is also steady from period to period; part "
            "of one long season can look the same."
        )
    return " ".join(sentences)


def blocks(ctx: Context, causes: Causes, on_bounds: str, on_other_drift: str) -> list[Block]:
    """What bears on no finding is folded away, or kept for the JSON."""
    shown: list[Block] = []
    timeline = causes.timeline
    if timeline and len(timeline.periods) > 1 and not timeline.time.private:
        shown.append(_time_figure(ctx, timeline))
    if causes.curve:
        shown.append(replace(_curve_figure(ctx, causes.curve), folded=not _is_evidence(causes, causes.curve)))
    if on_bounds:
        shown.append(Text(on_bounds))
    if causes.novelties:
        shown.append(_novelty_table(ctx, causes.novelties))
    if causes.stability and causes.stability.columns:
        shown += _columns_moved(ctx, causes.stability, causes.drift, is_evidence=causes.score_drift is not None)
    if causes.overall_drift:
        shown.append(_drift_table(causes))
    if causes.overall_drift and causes.overall_drift.clear:
        shown.append(_drift_figure(ctx, causes))
        if on_other_drift:
            shown.append(Text(on_other_drift))
    return shown


def _is_evidence(causes: Causes, curve: ReachCurve) -> bool:
    names = [new.weighed.name for new in causes.serious]
    if causes.flat_end:
        names.append(causes.flat_end.column.name)
    if causes.trend:
        names += [causes.trend.timeline.time.name, *causes.trend.proxies]
    return curve.column.name in names


def _columns_moved(ctx: Context, stability: Stability, drift: Drift | None, *, is_evidence: bool) -> list[Block]:
    """A sentence stands for the table if every column is steady."""
    table = stability_table(ctx, stability, drift.telling if drift else ())
    highest = max(stability.columns, key=lambda column: column.psi)
    if is_evidence or stability.moved or highest.psi >= SMALL_PSI:
        return [table]
    text = (
        f"The population stability index (PSI) is under {(np.floor(100 * highest.psi) + 1) / 100:.2f} in the "
        f"{words.count(len(stability.columns), 'leading column')} tested; by custom, under {SMALL_PSI} is small."
    )
    return [replace(table, most=0), Text(text)]


def blocks_without_training(
    ctx: Context, splits: pd.DataFrame, curve: ReachCurve | None, on_bounds: str
) -> list[Block]:
    shown: list[Block] = [replace(_curve_figure(ctx, curve), folded=True)] if curve else []
    if on_bounds:
        shown.append(Text(on_bounds))
    return [*shown, _splits_table(ctx, splits)]


def show_level(ctx: Context, measure: Measure, level: float) -> str:
    return ctx.show(level) if measure == "mean" else words.percent(level, 1)


def stability_table(ctx: Context, stability: Stability, telling: Sequence[Hashable] = ()) -> Table:
    """Each leading column's move and its effect, or with no model the scores'. `telling` are a drift's columns."""
    note = "PSI is the population stability index: by custom, under 0.1 is small and over 0.25 large."
    titles = {"mean": "Mean prediction", "selected": "Share selected"}
    if not ctx.has_model:
        moves = [(move.measure, move.before, move.after) for move in stability.moves.values()]
        sides = {"training": "Training rows", "reviewed": "These rows"}
        return Table(
            "stability",
            pd.DataFrame(moves, columns=["measure", *sides]),
            f"The scores against those of the training rows (PSI {stability.score_psi:.2f})",
            headers={"measure": "Measure", **sides},
            formats={"measure": titles.__getitem__},
            row_formats={side: partial(_show_side, ctx, side) for side in sides},
            note=note,
        )
    rows = [
        {"feature": column.name, "psi": column.psi, "moved": column.clear}
        | {
            f"{measure}_change": move.after - column.restored[measure] if column.restored else np.nan
            for measure, move in stability.moves.items()
        }
        for column in sorted(
            stability.columns, key=lambda column: (not column.clear, column.name not in telling, -round(column.psi, 9))
        )
    ]
    headers = {"feature": "Column", "psi": "PSI", "moved": "Clearly moved"}
    unclear = [column for column in stability.columns if not column.clear]
    if told := [column.name for column in unclear if column.name in telling]:
        note += f" The classifier finds drift in {ctx.labels(told, 3)}, which this test does not settle."
    if any(column.psi >= SMALL_PSI and column.name not in told for column in unclear):
        note += " Few rows, or rows that go together, can give a high PSI with no clear move."
    if stability.moved:
        headers |= {f"{measure}_change": f"Effect on {titles[measure].lower()}" for measure in stability.moves}
        note += " An effect is against these rows with that column alone distributed as in training."
    return Table(
        "stability",
        pd.DataFrame(rows),
        "Each leading column against the training rows",
        headers=headers,
        formats={
            "psi": "{:.2f}".format,
            "mean_change": ctx.show_change,
            "selected_change": lambda change: f"{words.aligned([10], signed=True)(100 * change)} points",
        },
        row_formats={
            "moved": lambda row: "yes" if row["moved"] else "by the classifier" if row["feature"] in told else "no"
        },
        most=int(np.clip(len(stability.moved) + len(told), _FEWEST_STABLE_ROWS, _MOST_BARS)),
        note=note,
    )


def _show_side(ctx: Context, side: str, row: Mapping[str, Any]) -> str:
    return show_level(ctx, row["measure"], row[side])


def _curve_figure(ctx: Context, curve: ReachCurve) -> Figure:
    label = curve.column.label
    note = "The line is the mean prediction when this column alone is changed."
    if len(curve.outcomes):
        note += " Marks are mean outcomes, in which other columns differ too."
    if curve.flat:
        caption = f"The prediction goes flat at the ends of {label}"
    elif curve.runs_on:
        caption = f"The line runs on past the training range of {label}"
    else:
        caption = f"The prediction beyond the training range of {label}"
    return Figure(
        "beyond_range",
        _coarse(pd.concat([curve.points, curve.outcomes], ignore_index=True), curve.column),
        partial(plot.beyond_range, ctx=ctx, curve=curve),
        f"A line of the prediction against {label}, drawn beyond the values that the model knows.",
        caption=caption,
        note=note,
        height=_HEIGHT,
    )


def _time_figure(ctx: Context, timeline: Timeline) -> Figure:
    time = timeline.time
    train = time.numbers(time.train)
    train = train[np.isfinite(train)]
    gap = "A gap between the lines past the shaded part is bias."
    if ctx.predicts.quantile_aimed_at is not None:
        gap = "The model does not aim at the mean, so the lines may lie apart. A change in their gap is bias."
    return Figure(
        "over_time",
        _coarse(timeline.periods, time).assign(period=time.show_apart(timeline.periods["at"])),
        partial(plot.over_time, ctx=ctx, timeline=timeline, trained=(float(train.min()), float(train.max()))),
        f"Lines of the mean outcome and the mean prediction by {time.label}, during and after the training period.",
        caption="During and after the training period",
        note=f"Each point is the mean of a period. {gap}",
        height=_HEIGHT,
    )


def _coarse(points: pd.DataFrame, column: Column) -> pd.DataFrame:
    """For export: a point may lie at one row's value, as the ends of the training range do."""
    return points.assign(at=points["at"].map(column.coarse))


def _drift_figure(ctx: Context, causes: Causes) -> Figure:
    mattering = {weighed.name for weighed in causes.inputs if weighed.matters}
    named = causes.drift.telling if causes.drift else []
    aucs = causes.univariate_auc
    aucs = aucs[aucs.index.isin([*named, *aucs.index][:_MOST_BARS])]
    data = pd.DataFrame({"feature": aucs.index, "auc": aucs.to_numpy(), "matters": aucs.index.isin(mattering)})
    return Figure(
        "drift",
        data,
        partial(plot.telling_columns, ctx=ctx),
        f"Bars of how well each column tells these rows from the training rows, led by {ctx.label(aucs.index[0])}.",
        caption="The columns that tell these rows from the training rows (adversarial validation)",
        note="At 0.5 a column looks the same in both sets of rows. At 1 it tells them apart every time.",
        height=charts.height_for(len(data), 0.65),
        folded=causes.drift is None,
    )


def _drift_table(causes: Causes) -> Table:
    """For the JSON alone: the figure shows its first rows."""
    inputs = {weighed.name: weighed for weighed in causes.inputs}
    rows = [
        (name, auc, inputs[name].contribution_share, inputs[name].matters)
        for name, auc in causes.univariate_auc.items()
    ]
    return Table("drift", pd.DataFrame(rows, columns=["feature", "auc", "influence", "matters"]), most=0)


def _novelty_table(ctx: Context, novelties: list[Novelty]) -> Table:
    loss = ctx.predicts.loss.label.removesuffix(" score")
    rows = [
        {
            "feature": new.weighed.name,
            "new_values": new_values(new),
            "rows": int(new.rows.sum()),
            "share": new.share,
            "expected": new.expected,
            "influence": new.weighed.contribution_share,
            "error_outside": loss_in(ctx, new.rows),
            "error_inside": loss_in(ctx, ~new.rows),
        }
        for new in sorted(novelties, key=lambda new: not new.clear)
    ]
    table = pd.DataFrame(rows)
    n_shown = min(sum(new.clear for new in novelties), _MOST_NOVELTIES)
    headers = {"feature": "Column", "new_values": "New values", "rows": "Rows", "share": "Share"}
    headers |= {"expected": "By chance", "influence": "Influence"}
    note = "By chance is the share that a random split would give."
    note += " Influence is the column's share of the movement in the predictions."
    errors = table["error_outside"].head(n_shown)
    if errors.notna().any():
        headers |= {"error_outside": f"{loss} there", "error_inside": f"{loss} elsewhere"}
        note += " An error needs five rows." if errors.isna().any() else ""
    formats = dict.fromkeys(["share", "expected", "influence"], words.percent)
    return Table(
        "outside",
        table,
        "Values never seen in training",
        headers=headers,
        formats=formats,
        most=n_shown,
        note=note,
    )


def _splits_table(ctx: Context, splits: pd.DataFrame) -> Table:
    def shown(end: str, row: Mapping[str, Any]) -> str:
        return ctx.column(row["feature"]).show(row[end])

    ends = {"lowest_split": "Flat below", "highest_split": "Flat above"}
    columns = [ctx.column(name) for name in splits["feature"]]
    return Table(
        "splits",
        splits.assign(**{end: list(map(Column.coarse, columns, splits[end])) for end in ends}),
        "Where the model goes flat",
        headers={"feature": "Column", **ends, "beyond": "Rows in the flat parts"},
        formats={"beyond": words.percent},
        row_formats={end: partial(shown, end) for end in ends},
        note="The outermost splits lie inside the training range, so a row past them may still be an ordinary one.",
    )


def new_values(new: Novelty) -> str:
    """What is new, in a few words: "above 39", "apia and lima", or "missing"."""
    column = new.weighed.column
    if new.kind == "missing":
        return "missing"
    if new.kind == "level":
        if column.kind != "category" and new.weighed.train.isna().all():
            return "filled in"
        levels = column.plain()[new.rows].astype(object).value_counts().index
        named = [level for level in levels[:2] if column.kind == "category" or column.is_shared(level)]
        names = [name for name in map(column.show, named) if name not in (RARE, WITHHELD)]
        if others := len(levels) - len(names):
            noun = "other" if names else "level" if column.kind == "category" else "value"
            return words.listed([*words.shortened(names, _LONGEST_LEVEL), words.count(others, noun)])
        return words.listed(words.shortened(names, _LONGEST_LEVEL))
    if column.private:
        return "outside the range"
    train = column.numbers(new.weighed.train.dropna())
    values = column.numbers()[new.rows]
    below, above = ("before", "after") if column.kind == "date" else ("below", "above")
    finite = train[np.isfinite(train)]
    if not len(finite):
        return "finite"
    sides = [(below, finite.min(), values.min() < finite.min()), (above, finite.max(), values.max() > finite.max())]
    return " or ".join(_limit(column, side, float(end)) for side, end, passed in sides if passed)


def _limit(column: Column, side: str, end: float) -> str:
    """A month is all that may be said of the first or last date, and new dates can lie in that month too."""
    if column.kind == "date" and not column.is_shared(end):
        return f"{side} the {'first' if side == 'before' else 'last'} seen, in {column.show(end)}"
    return f"{side} {column.show(end)}"
