"""The charts, tables and methods text of the dependence section."""

from functools import partial

import pandas as pd

from reportgen import Block, Context, Figure, Table, Text, words
from reportgen_plugins.dependence import plot
from reportgen_plugins.dependence.compute.clusters import Cluster
from reportgen_plugins.dependence.compute.curves import IceCurves
from reportgen_plugins.dependence.compute.effect import ColumnEffect
from reportgen_plugins.dependence.compute.grid import WEEK
from reportgen_plugins.dependence.compute.study import DependenceStudy, figure_name
from reportgen_plugins.dependence.compute.tails import moving_tails
from reportgen_plugins.dependence.compute.trends import MANY_LEFT_OUT, DirectionCheck

_TURNS = {shape: shape for shape in ("rises, then falls", "falls, then rises")} | {"up and down": "goes up and down"}
_HEIGHT = 2.05
_FOLDED_HEIGHT = 1.4


def blocks(ctx: Context, study: DependenceStudy) -> list[Block]:
    shown: list[Block] = []
    if effects := study.effects:
        figures = [_figure(ctx, effect) for effect in effects]
        shown += [*figures[:2], _key(ctx, effects), *figures[2:]]
        shown += [_effects_table(effects), _clusters_table(effects)]
    if study.directions:
        shown.append(_directions_table(ctx, study.directions))
    if study.uncharted:
        reason = "values are withheld, or too few of them differ or repeat"
        shown.append(Text(f"Not charted ({reason}): {ctx.labels(study.uncharted)}.", small=True))
    return shown


def folded_figures(ctx: Context, curves: list[IceCurves]) -> list[Figure]:
    return [
        Figure(
            figure_name(curve, curves),
            pd.DataFrame({"value": curve.labels, "prediction": curve.mean}),
            plot.sketch(ctx, curve),
            f"As {curve.column.label} changes, the average prediction ranges {extremes(ctx, curve)}.",
            caption=curve.column.title,
            note=f"Average prediction (PDP) of {words.count(len(curve.rows), 'row')}, on its own scale."
            f"{_on_lone_points(ctx, curve)}{_on_empty_stretches(curve)}{on_left_out(ctx, curve)}",
            height=_FOLDED_HEIGHT if curve.has_axis else max(_FOLDED_HEIGHT, 0.3 + 0.14 * len(curve.mean)),
            across=3,
            folded=True,
        )
        for curve in curves
    ]


def _on_lone_points(ctx: Context, curve: IceCurves) -> str:
    lone = range(curve.grid.ordered, len(curve.mean)) if curve.has_axis else ()
    points = [f"{ctx.show(curve.mean[at])} at {curve.labels[at]}" for at in lone]
    return f" Not drawn: {words.listed(points)}." if points else ""


def methods(study: DependenceStudy) -> str:
    curves = [*(effect.curve for effect in study.effects), *(check.curve for check in study.directions)]
    if not curves:
        return ""
    sentences = {
        "One column at a time is set to each of several values while a sample of rows keep their other values. That "
        "gives each row a curve (individual conditional expectation, ICE), and their mean is the partial dependence "
        "(PDP).": True,
        "Numbers are tried from about their 1st to 99th percentile, less far outliers, and once beyond each end.": any(
            curve.has_axis for curve in curves
        ),
        "A date that the model reads for its hour, weekday, day or month is charted by that.": any(
            curve.cycle for curve in curves
        ),
        "Rows are grouped by the shape of their curves with Ward's method.": any(
            effect.clusters for effect in study.effects
        ),
        "Where a column is strongly correlated with another, this makes rows that could not occur, so accumulated "
        "local effects (ALE) are drawn too.": any(effect.companion is not None for effect in study.effects),
    }
    said = [sentence for sentence, applies in sentences.items() if applies]
    if study.folded:
        said.append(
            f"The HTML report also has the mean curve of {words.count(len(study.folded), 'more column')}, from "
            f"{words.count(len(study.folded[0].rows), 'row')}; no finding or summary rests on those."
        )
    return " ".join([*said, "The curves describe the model, not cause and effect in the world."])


def row_level_content(ctx: Context, study: DependenceStudy) -> str:
    has_lines = ctx.row_level and any(effect.curve.has_axis for effect in study.effects)
    return "unlabelled curves of single rows" if has_lines else ""


def extremes(ctx: Context, curve: IceCurves) -> str:
    ends = (curve.mean.argmin(), curve.mean.argmax())
    low, high = (f"{ctx.show(curve.mean[at])} (at {curve.labels[at]})" for at in ends)
    return f"from {low} to {high}"


def on_shape(effect: ColumnEffect) -> str:
    """The two extremes alone would read as a steady climb from one to the other."""
    turns = effect.shape in _TURNS and not effect.curve.cycle
    return (f" The curve {_TURNS[effect.shape]}." if turns else "") + _on_empty_stretches(effect.curve)


def on_left_out(ctx: Context, curve: IceCurves) -> str:
    """The rows that the curve does not stand for, if they are many or the prediction differs there."""
    counted = "rows" if ctx.use.exposure is None else "the exposure"
    if tails := moving_tails(ctx, curve):
        points = [
            f"{ctx.show(tail.prediction)} at {tail.label} (the {'top' if tail.is_upper else 'bottom'} "
            f"{words.percent(tail.share)} of {counted})"
            for tail in tails
        ]
        return f" Beyond the chart, the average prediction is {words.listed(points)}."
    if curve.share_left_out < MANY_LEFT_OUT:
        return ""
    others = "other levels" if curve.column.kind == "category" else "values beyond it"
    return f" The chart leaves out {words.percent(curve.share_left_out)} of {counted}, with {others}."


def _on_empty_stretches(curve: IceCurves) -> str:
    stretches = [f"between {low} and {high}" for low, high in curve.empty_stretches]
    return f" The data have a gap, so no curve is drawn {words.listed(stretches, last='or')}." if stretches else ""


def _figure(ctx: Context, effect: ColumnEffect) -> Figure:
    curve = effect.curve
    on_axis = curve.has_axis
    notes = []
    if effect.clusters:
        notes.append(f"{'; '.join(map(_described, effect.clusters))}.")
    if on_axis and curve.column.kind == "date" and not (curve.grid.numbers[: curve.grid.ordered] % WEEK).any():
        weekday = curve.column.plain(pd.Series(curve.grid.values[:1])).iloc[0].day_name()
        notes.append(f"Every date tried is a {weekday}.")
    if curve.empty_stretches:
        notes.append(_on_empty_stretches(curve).strip())
    if curve.cycle:
        notes.append(f"The model reads the date for its {curve.cycle.words}, so only that is changed.")
    if effect.companion is not None:
        notes.append(f"The column moves with {ctx.label(effect.companion)}, so ALE is the safer guide.")
    if left_out := on_left_out(ctx, curve):
        notes.append(left_out.strip())
    return Figure(
        effect.figure,
        effect.points(),
        partial(plot.draw_curves if on_axis else plot.draw_levels, ctx, effect),
        f"As {curve.column.label} changes, the average prediction ranges {extremes(ctx, curve)}.{on_shape(effect)}",
        caption=curve.column.title,
        note=" ".join(notes),
        height=_HEIGHT if on_axis else max(_HEIGHT, plot.levels_height(curve.labels)),
        across=2,
    )


def _described(cluster: Cluster) -> str:
    size = f"{cluster.letter} ({words.percent(cluster.share)} of rows)"
    return f"{size}: mostly {cluster.rule.text}" if cluster.rule else size


def _key(ctx: Context, effects: list[ColumnEffect]) -> Text:
    """How to read the charts, naming only what they hold."""
    on_axis = [effect.curve.has_axis for effect in effects]
    has_ale = any(effect.companion is not None for effect in effects)
    spread = "Pale lines are single rows (ICE)" if ctx.row_level else "The pale band holds the middle 80% of rows"
    counted = "rows" if ctx.use.exposure is None else "the exposure"
    per = "" if ctx.use.exposure is None else f" per unit of {ctx.label(ctx.use.exposure)}"
    unit = ", in percentage points," if ctx.predicts.is_class else ""
    has_raw = any(effect.raw for effect in effects)
    is_quantile = not ctx.predicts.aims_at_mean
    sentences = {
        f"“Mean” is the partial dependence (PDP): how far {ctx.outcome} moves from its average{unit} when "
        f"{words.count(len(effects[0].curve.rows), 'row')} are given each value and all else stays.": True,
        f"{spread}, and bars at the foot show where the data lie.": any(on_axis),
        f"Beside a level is its share of {counted}, and its pale bar holds the middle 80% of changes.": not all(
            on_axis
        ),
        f"The raw average is of the true outcomes{per}, with nothing held equal.": has_raw,
        "No raw average is drawn, as it is no check on a quantile.": ctx.has_y and is_quantile,
        "ALE (accumulated local effects) moves each row only near its own value.": has_ale,
        "Letters mark groups of rows whose curves differ in shape.": any(effect.clusters for effect in effects),
    }
    return Text(" ".join(sentence for sentence, applies in sentences.items() if applies), small=True)


def _effects_table(effects: list[ColumnEffect]) -> Table:
    """For the record, as is the next. The page has the charts."""
    rows = [
        {
            "feature": effect.curve.column.name,
            "shape": f"by {effect.curve.cycle.words}" if effect.curve.cycle else effect.shape,
            "lowest": effect.curve.mean.min(),
            "lowest_at": effect.curve.labels[effect.curve.mean.argmin()],
            "highest": effect.curve.mean.max(),
            "highest_at": effect.curve.labels[effect.curve.mean.argmax()],
            "clusters": len(effect.clusters) or 1,
        }
        for effect in effects
    ]
    return Table("effects", pd.DataFrame(rows), most=0)


def _clusters_table(effects: list[ColumnEffect]) -> Table:
    rows = [
        (
            effect.curve.column.name,
            cluster.letter,
            cluster.share,
            cluster.rule.text if cluster.rule else "none fits",
            cluster.precision,
            cluster.recall,
        )
        for effect in effects
        for cluster in effect.clusters
    ]
    keys = ["feature", "cluster", "share", "rule", "precision", "recall"]
    return Table("clusters", pd.DataFrame(rows, columns=keys), most=0)


def _directions_table(ctx: Context, directions: list[DirectionCheck]) -> Table:
    rows = []
    for check in sorted(directions, key=lambda check: (check.verdict != "against", check.verdict == "as expected")):
        span = f"{check.curve.labels[check.start]} to {check.curve.labels[check.end]}"
        wrong_way = (check.change, span, check.share) if check.change else (None, None, None)
        rows.append((check.curve.column.name, check.expected, check.verdict, *wrong_way))
    verdicts = {"feature": "Column", "expected": "Expected", "verdict": "Result"}
    headers = verdicts | {
        "change": "Largest move the wrong way",
        "between": "From, to",
        "share": "Rows whose own curve does so",
    }
    return Table(
        "directions",
        pd.DataFrame(rows, columns=list(headers)),
        "The curves against the owner's expected directions",
        headers=headers if any(check.change for check in directions) else verdicts,
        formats={"change": ctx.show_change, "share": words.percent},
    )
