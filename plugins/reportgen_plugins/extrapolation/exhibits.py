"""The tables and figures of the extrapolation section."""

from functools import partial

import numpy as np
import pandas as pd

from reportgen import Column, Context, Figure, Table, charts, words
from reportgen.columns import RARE
from reportgen.privacy import WITHHELD
from reportgen_plugins.extrapolation import novelty, plot
from reportgen_plugins.extrapolation.causes import Causes
from reportgen_plugins.extrapolation.novelty import Novelty
from reportgen_plugins.extrapolation.reach import Curve
from reportgen_plugins.extrapolation.trend import Timeline

_HEIGHT = 2.1
_MOST_BARS = 6


def curve_figure(ctx: Context, curve: Curve) -> Figure:
    label = curve.column.label
    note = "The line is the mean prediction when this column alone is changed."
    if len(curve.outcomes):
        note += " Marks are mean outcomes, in which other columns differ too."
    return Figure(
        "beyond_range",
        _coarse(pd.concat([curve.points, curve.outcomes], ignore_index=True), curve.column),
        partial(plot.beyond_range, ctx=ctx, curve=curve),
        f"A line of the prediction against {label}, drawn beyond the values that the model knows.",
        caption=f"The prediction goes flat at the ends of {label}"
        if curve.flat
        else f"The prediction beyond the training range of {label}",
        note=note,
        height=_HEIGHT,
    )


def time_figure(ctx: Context, timeline: Timeline) -> Figure:
    time = timeline.time
    then = time.numbers(time.train)
    then = then[np.isfinite(then)]
    return Figure(
        "over_time",
        _coarse(timeline.periods, time).assign(period=time.show_apart(timeline.periods["at"])),
        partial(plot.over_time, ctx=ctx, timeline=timeline, trained=(float(then.min()), float(then.max()))),
        f"Lines of the mean outcome and the mean prediction by {time.label}, during and after the training period.",
        caption="During and after the training period",
        note="Each point is the mean of a period. A gap between the lines past the shaded part is bias.",
        height=_HEIGHT,
    )


def _coarse(points: pd.DataFrame, column: Column) -> pd.DataFrame:
    """For export: a point may lie at one row's value, as the ends of the training range do."""
    return points.assign(at=points["at"].map(column.coarse))


def drift_figure(ctx: Context, found: Causes) -> Figure:
    matter = {one.name for one in found.inputs if one.matters}
    named = found.drift.telling if found.drift else []
    singly = found.singly[found.singly.index.isin([*named, *found.singly.index][:_MOST_BARS])]
    data = pd.DataFrame({"feature": singly.index, "auc": singly.to_numpy(), "matters": singly.index.isin(matter)})
    return Figure(
        "telling_columns",
        data,
        partial(plot.telling_columns, ctx=ctx),
        f"Bars of how well each column tells these rows from the training rows, led by {ctx.label(singly.index[0])}.",
        caption="The columns that give these rows away",
        note="At 0.5 a column looks the same in both sets of rows. At 1 it tells them apart every time.",
        height=charts.height_for(len(data), 0.65),
    )


def drift_table(found: Causes) -> Table:
    """For the JSON alone: the figure shows its first rows."""
    inputs = {one.name: one for one in found.inputs}
    rows = [(name, auc, inputs[name].influence, inputs[name].matters) for name, auc in found.singly.items()]
    return Table("drift", pd.DataFrame(rows, columns=["feature", "auc", "influence", "matters"]), most=0)


def novelty_table(ctx: Context, novelties: list[Novelty]) -> Table:
    error = "RMSE" if ctx.task == "regression" else "Brier"
    rows = [
        {
            "feature": new.input.name,
            "new_values": new_values(new),
            "rows": int(new.rows.sum()),
            "share": new.share,
            "expected": new.expected,
            "influence": new.input.influence,
            "error_outside": novelty.error_in(ctx, new.rows),
            "error_inside": novelty.error_in(ctx, ~new.rows),
        }
        for new in novelties
    ]
    table = pd.DataFrame(rows)
    headers = {"feature": "Column", "new_values": "New values", "rows": "Rows", "share": "Share"}
    headers |= {"expected": "By chance", "influence": "Influence"}
    note = "By chance is the share that a random split would give."
    note += " Influence is the column's share of the movement in the predictions."
    if table["error_outside"].notna().any():
        headers |= {"error_outside": f"{error} there", "error_inside": f"{error} elsewhere"}
        note += " An error needs five rows."
    formats = dict.fromkeys(["share", "expected", "influence"], words.percent)
    return Table("outside", table, "Values never seen in training", headers=headers, formats=formats, most=6, note=note)


def splits_table(ctx: Context, splits: pd.DataFrame) -> Table:
    spelt = {
        f"{end}_shown": [*map(Column.show, map(ctx.column, splits["feature"]), splits[f"{end}_split"])]
        for end in ("lowest", "highest")
    }
    coarse = {
        end: [*map(Column.coarse, map(ctx.column, splits["feature"]), splits[end])]
        for end in ("lowest_split", "highest_split")
    }
    headers = {"lowest_shown": "Flat below", "highest_shown": "Flat above", "beyond": "Rows in the flat parts"}
    return Table(
        "splits",
        splits.assign(**coarse, **spelt),
        "Where the trees go flat",
        headers={"feature": "Column", **headers},
        formats={"beyond": words.percent},
        note="The outermost splits lie inside the training range, so a row past them may still be an ordinary one.",
    )


def new_values(new: Novelty) -> str:
    """What is new, in a few words: "above 39", "apia and lima", or "missing"."""
    column = new.input.column
    if new.kind == "missing":
        return "missing"
    if new.kind == "level":
        if column.kind != "category" and new.input.train.isna().all():
            return "filled in"
        levels = column.plain()[new.rows].astype(object).value_counts().index
        named = [level for level in levels[:2] if column.kind == "category" or column.is_shared(level)]
        names = [name for name in map(column.show, named) if name not in (RARE, WITHHELD)]
        if others := len(levels) - len(names):
            return words.listed([*words.shortened(names, 20), words.count(others, "other" if names else "level")])
        return words.listed(words.shortened(names, 20))
    if column.private:
        return "outside the range"
    then, now = column.numbers(new.input.train.dropna()), column.numbers()[new.rows]
    below, above = ("before", "after") if column.kind == "date" else ("below", "above")
    finite = then[np.isfinite(then)]
    if not len(finite):
        return "finite"
    sides = [(below, finite.min(), now.min() < finite.min()), (above, finite.max(), now.max() > finite.max())]
    return " or ".join(_limit(column, side, float(end)) for side, end, passed in sides if passed)


def _limit(column: Column, side: str, end: float) -> str:
    """A month is all that may be said of the first or last date, and new dates can lie in that month too."""
    if column.kind == "date" and not column.is_shared(end):
        return f"{side} the {'first' if side == 'before' else 'last'} seen, in {column.show(end)}"
    return f"{side} {column.show(end)}"
