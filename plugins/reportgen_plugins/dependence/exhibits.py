"""The section's charts and tables."""

from functools import partial

import pandas as pd

from reportgen import Context, Figure, Table, Text, words
from reportgen_plugins.dependence import plot
from reportgen_plugins.dependence.curves import Curve
from reportgen_plugins.dependence.cycles import CYCLES
from reportgen_plugins.dependence.effect import Effect
from reportgen_plugins.dependence.grid import WEEK
from reportgen_plugins.dependence.trends import Direction

_HEIGHT = 2.05


def extremes(ctx: Context, curve: Curve) -> str:
    ends = (curve.mean.argmin(), curve.mean.argmax())
    low, high = (f"{ctx.show(curve.mean[at])} (at {curve.labels[at]})" for at in ends)
    return f"from {low} to {high}"


def figure(ctx: Context, effect: Effect) -> Figure:
    curve, on_axis = effect.curve, effect.curve.has_axis
    notes = []
    if effect.clusters:
        groups = (
            f"{one.letter} ({words.percent(one.share)} of rows){f': {one.rule.text}' if one.rule else ''}"
            for one in effect.clusters
        )
        notes.append(f"{'; '.join(groups)}.")
    if on_axis and curve.column.kind == "date" and not (curve.grid.numbers[: curve.grid.ordered] % WEEK).any():
        weekday = curve.column.plain(pd.Series(curve.grid.values[:1])).iloc[0].day_name()
        notes.append(f"Every date tried is a {weekday}.")
    if curve.cycle:
        notes.append(f"The model reads the date for its {CYCLES[curve.cycle].words}, so only that is changed.")
    if effect.companion is not None:
        notes.append(f"The column moves with {ctx.label(effect.companion)}, so ALE is the safer guide.")
    if (beyond := 1 - float(curve.shares.sum())) >= 0.03:
        notes.append(f"{words.percent(beyond)} of rows have {'values beyond the axis' if on_axis else 'other values'}.")
    return Figure(
        effect.figure,
        effect.points(),
        partial(plot.draw_curves if on_axis else plot.draw_levels, ctx, effect),
        f"As {curve.column.label} changes, the average prediction ranges {extremes(ctx, curve)}.",
        caption=curve.column.title,
        note=" ".join(notes),
        height=_HEIGHT if on_axis else max(_HEIGHT, plot.levels_height(curve.labels)),
        across=2,
    )


def key(ctx: Context, effects: list[Effect]) -> Text:
    """How to read the charts, naming only what they hold."""
    on_axis = [effect.curve.has_axis for effect in effects]
    has_ale = any(effect.companion is not None for effect in effects)
    spread = "Pale lines are single rows" if ctx.row_level else "The pale band holds the middle 80% of rows"
    sentences = {
        f"Each chart shows the change in {ctx.outcome} when one column is set to each value and all else stays, "
        f"for {words.count(len(effects[0].curve.rows), 'row')}, each measured from its own average.": True,
        f"{spread}, and the bars at the foot show where the data lie.": any(on_axis),
        "Beside a level is its share of rows, and its pale bar holds the middle 80% of changes.": not all(on_axis),
        "The raw average is of the true outcomes, with nothing held equal.": ctx.has_y,
        "ALE (accumulated local effects) moves each row only near its own value.": has_ale,
        "Letters mark groups of rows whose curves differ in shape.": any(effect.clusters for effect in effects),
    }
    return Text(" ".join(sentence for sentence, applies in sentences.items() if applies), small=True)


def effects_table(ctx: Context, effects: list[Effect]) -> Table:
    rows = [
        {
            "feature": effect.curve.column.name,
            "shape": f"by {CYCLES[effect.curve.cycle].words}" if effect.curve.cycle else effect.shape,
            "lowest": effect.curve.mean.min(),
            "lowest_at": effect.curve.labels[effect.curve.mean.argmin()],
            "highest": effect.curve.mean.max(),
            "highest_at": effect.curve.labels[effect.curve.mean.argmax()],
            "clusters": len(effect.clusters) or 1,
        }
        for effect in effects
    ]
    headers = {
        "feature": "Column",
        "shape": "Mean curve",
        "lowest_at": "Lowest at",
        "lowest": "Prediction",
        "highest_at": "Highest at",
        "highest": "Prediction",
    }
    formats = dict.fromkeys(["lowest", "highest"], ctx.show)
    caption = "The average prediction at each curve's lowest and highest point"
    return Table("effects", pd.DataFrame(rows), caption, headers=headers, formats=formats, most=len(rows))


def clusters_table(effects: list[Effect]) -> Table:
    rows = [
        (
            effect.curve.column.name,
            one.letter,
            one.share,
            one.rule.text if one.rule else "none fits",
            one.precision,
            one.recall,
        )
        for effect in effects
        for one in effect.clusters
    ]
    headers = {
        "feature": "Column",
        "cluster": "Group",
        "share": "Rows",
        "rule": "Rule that names them",
        "precision": "Right for",
        "recall": "Finds",
    }
    return Table(
        "clusters",
        pd.DataFrame(rows, columns=list(headers)),
        "Groups of rows whose curves differ in shape",
        headers=headers,
        formats=dict.fromkeys(["share", "precision", "recall"], words.percent),
        note="Right for: the share of the rule's rows that are in the group. Finds: the share of the group that "
        "meets the rule. Both are measured on rows that did not choose the rule.",
    )


def directions_table(ctx: Context, directions: list[Direction]) -> Table:
    rows = []
    for one in sorted(directions, key=lambda one: (one.verdict != "against", one.verdict == "as expected")):
        span = f"{one.curve.labels[one.start]} to {one.curve.labels[one.end]}"
        wrong_way = (one.change, span, one.share) if one.change else (None, None, None)
        rows.append((one.curve.column.name, one.expected, one.verdict, *wrong_way))
    verdicts = {"feature": "Column", "expected": "Expected", "verdict": "Result"}
    headers = verdicts | {"change": "Largest move against", "between": "From, to", "share": "Rows that move so"}
    return Table(
        "directions",
        pd.DataFrame(rows, columns=list(headers)),
        "The curves against the owner's expected directions",
        headers=headers if any(one.change for one in directions) else verdicts,
        formats={"change": ctx.show_change, "share": words.percent},
    )
