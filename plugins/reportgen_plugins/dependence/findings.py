"""The summary, gaps and findings of the dependence section. Each kind is one finding, led by its largest case."""

from collections.abc import Hashable

import numpy as np

from reportgen import Context, Finding, words
from reportgen_plugins.dependence.compute.clusters import least_spread
from reportgen_plugins.dependence.compute.curves import local_effects
from reportgen_plugins.dependence.compute.effect import ColumnEffect
from reportgen_plugins.dependence.compute.study import DependenceStudy, against_expectation
from reportgen_plugins.dependence.compute.tails import moving_tails
from reportgen_plugins.dependence.compute.trends import FLAT, LEAST_RAW_GAP, DirectionCheck
from reportgen_plugins.dependence.exhibits import extremes, on_left_out, on_shape

_WORTH_SAYING = 0.08  # of the widest curve's range
_ALE_DISAGREES = 2  # the ratio of its range to the mean curve's, either way round
_STORIES = {
    "opposite": "runs opposite to the model's curve",
    "overstates": "varies far more than the model's curve",
    "hides": "varies far less than the model's curve",
    "differs": "has a different shape from the model's curve",
}


def summary(ctx: Context, study: DependenceStudy) -> str:
    if study.effects:
        widest = max(study.effects, key=lambda effect: effect.curve.span)
        sentences = [_on_widest(ctx, widest, study.effects), _on_shapes(ctx, study.effects, widest)]
    elif study.uncharted:
        sentences = ["No curve can be drawn: the columns' values are withheld, or these rows hold too few of them."]
    else:
        sentences = ["No column moves the prediction for these rows, so there is no curve to draw."]
    return " ".join(filter(None, [*sentences, _on_directions(ctx, study.directions)]))


def raised(ctx: Context, study: DependenceStudy) -> list[Finding]:
    findings = [
        _unexpected_direction(ctx, study),
        _mixed_effects(ctx, study.effects),
        _raw_trend_misleads(ctx, study.effects),
    ]
    return [finding for finding in findings if finding]


def gaps(ctx: Context, study: DependenceStudy) -> list[str]:
    sentences = []
    if study.effects and not ctx.has_y and ctx.predicts.aims_at_mean:
        sentences.append(f"Without {ctx.outcomes_needed}, the curves could not be compared with raw averages.")
    if study.unchecked:
        sentences.append(
            f"The expected direction of {ctx.labels(study.unchecked)} could not be checked: "
            "that needs values with an order, and enough rows that differ."
        )
    if turning := [check.curve.column.name for check in study.directions if _turns_beyond_the_curve(ctx, check)]:
        sentences.append(
            f"The expected direction of {ctx.labels(turning)} was not judged at extreme values, where the prediction "
            "goes the other way."
        )
    return sentences


def _turns_beyond_the_curve(ctx: Context, check: DirectionCheck) -> bool:
    is_up = check.expected == "up"
    return check.verdict != "against" and any((tail.rise > 0) != is_up for tail in moving_tails(ctx, check.curve))


def _on_widest(ctx: Context, widest: ColumnEffect, effects: list[ColumnEffect]) -> str:
    if all(effect.shape == FLAT for effect in effects):
        return "None of the charted columns moves the average prediction much on its own."
    label = widest.curve.column.label
    opening = (
        f"Of the columns charted, {label} has the widest" if len(effects) > 1 else f"All else equal, {label} has an"
    )
    curve = widest.curve
    sample = f" over a sample of {words.count(len(curve.rows), 'row')}," if len(curve.rows) < ctx.n_rows else ""
    text = f"{opening} effect on {ctx.outcome}: on average{sample} {extremes(ctx, curve)}."
    text += on_shape(widest) + on_left_out(ctx, curve)
    if (ale_span := _disagreeing_ale_span(widest)) is None:
        return text
    return (
        f"{text} But it moves with {ctx.label(widest.companion)}, and allowing for that (ALE) the range is "
        f"{ctx.show_change(ale_span, signed=False)}."
    )


def _on_shapes(ctx: Context, effects: list[ColumnEffect], widest: ColumnEffect) -> str:
    plain = [
        effect
        for effect in effects
        if effect is not widest
        and effect.curve.span >= _WORTH_SAYING * widest.curve.span
        and not (effect.curve.cycle or effect.clusters or effect.curve.empty_stretches)
        and _disagreeing_ale_span(effect) is None
    ]
    clauses = []
    for shape in ("rises", "mostly rises", "falls", "mostly falls", "rises, then falls", "falls, then rises"):
        if names := [effect.curve.column.name for effect in plain if effect.shape == shape]:
            clauses.append(f"{shape.replace(', then', ' and then')} with {ctx.labels(names, 3)}")
    sentences = [f"The prediction {'; it '.join(clauses)}."] if clauses else []
    if beyond := dict.fromkeys(effect.curve.column.name for effect in effects if _outdoes(ctx, effect, widest)):
        sentences.append(f"Extreme values of {ctx.labels(beyond, 3)}, beyond the charts, move it further still.")
    if mixed := dict.fromkeys(effect.curve.column.name for effect in effects if effect.clusters):
        opening, verb = words.agree(mixed, "The effect", "The effects"), words.agree(mixed, "differs", "differ")
        sentences.append(f"{opening} of {ctx.labels(mixed, 3)} {verb} between groups of rows.")
    return " ".join(sentences)


def _outdoes(ctx: Context, effect: ColumnEffect, widest: ColumnEffect) -> bool:
    """Whether another curve would be the widest if it went on into its tails."""
    beyond = [tail.prediction for tail in moving_tails(ctx, effect.curve)]
    return effect is not widest and bool(np.ptp([*effect.curve.mean, *beyond]) > widest.curve.span)


def _disagreeing_ale_span(effect: ColumnEffect) -> float | None:
    """The mean curve of a correlated column rests on rows that cannot occur, so ALE may tell another story."""
    if effect.companion is None:
        return None
    ordered = slice(effect.curve.grid.ordered)
    ale_span = float(np.ptp(local_effects(effect.curve)[ordered]))
    mean_span = np.ptp(effect.curve.mean[ordered])
    return None if mean_span / _ALE_DISAGREES <= ale_span <= _ALE_DISAGREES * mean_span else ale_span


def _on_directions(ctx: Context, directions: list[DirectionCheck]) -> str:
    if against := [check.curve.column.name for check in directions if check.verdict == "against"]:
        return f"{ctx.labels(against, 3)} {words.agree(against, 'runs', 'run')} against the owner's expectation."
    if not directions:
        return ""
    checked = ctx.labels([check.curve.column.name for check in directions], 3)
    but = "Extreme values aside, no" if any(_turns_beyond_the_curve(ctx, check) for check in directions) else "No"
    return f"{but} curve runs clearly against the owner's expectation, which was checked for {checked}."


def _unexpected_direction(ctx: Context, study: DependenceStudy) -> Finding | None:
    if not (against := against_expectation(study.directions)):
        return None
    worst = against[0]
    names = [check.curve.column.name for check in against]
    expected, actual = ("rise", "falls") if worst.expected == "up" else ("fall", "rises")
    return Finding(
        "unexpected-direction",
        "warning",
        f"The owner expects {ctx.outcome} to {expected} with {ctx.label(names[0])}, but the prediction {actual} by "
        f"{ctx.show_change(abs(worst.change), signed=False)} from {worst.curve.labels[worst.start]} to "
        f"{worst.curve.labels[worst.end]}, all else equal.{_see_also(ctx, names)} "
        "Check the column's coding, then explain the reversal or constrain the model.",
        names,
        evidence=next((effect.figure for effect in study.effects if effect.curve is worst.curve), "directions"),
        value=worst.wrong_move,
        limit=worst.limit,
    )


def _mixed_effects(ctx: Context, effects: list[ColumnEffect]) -> Finding | None:
    if not (mixed := [effect for effect in effects if effect.clusters]):
        return None
    first = mixed[0]
    names = list(dict.fromkeys(effect.curve.column.name for effect in mixed))
    cluster = min(first.clusters, key=lambda cluster: (cluster.rule is None, cluster.share))
    who = f", mostly those with {cluster.rule.text}," if cluster.rule else ""
    return Finding(
        "mixed-effects",
        "note",
        f"{ctx.label(names[0])} does not act alike on all rows{ctx.predicts.for_class('in its effect on')}: its curve "
        f"for {words.percent(cluster.share)} of them{who} differs in shape from the rest.{_see_also(ctx, names)} "
        "Read each group's curve, as the mean blends them.",
        names,
        evidence=first.figure,
        value=first.cluster_spread,
        limit=least_spread(first.clusters),
    )


def _raw_trend_misleads(ctx: Context, effects: list[ColumnEffect]) -> Finding | None:
    if not (misleading := [effect for effect in effects if effect.raw and effect.raw.story]):
        return None
    first = min(
        misleading, key=lambda one: (one.raw.reproduced == "enough", one.raw.story != "opposite") if one.raw else ()
    )
    assert first.raw and first.raw.story
    name = first.curve.column.name
    names = list(dict.fromkeys([name, *(effect.curve.column.name for effect in misleading)]))
    chiefly = "" if first.raw.cause is None else f", chiefly {ctx.label(first.raw.cause)}"
    if first.raw.reproduced == "enough":
        reading = f"The model puts most of the difference down to other columns{chiefly}."
        advice = "Check that this is plausible before quoting either as the column's effect."
    else:
        reading = "The model's other columns leave much of that unexplained, so the curve may be wrong."
        if first.raw.reproduced == "most":
            reading = (
                f"Other columns make most of the difference{chiefly}, but clearly not all, so the curve may be off."
            )
        advice = "Check the fit before relying on this column's effect."
    average = f"rate of “{ctx.explained_class}”" if ctx.predicts.is_class else f"average of {ctx.target}"
    return Finding(
        "raw-trend-misleads",
        "note",
        f"Across {first.curve.column.label}, the raw {average} {_STORIES[first.raw.story]}. {reading} {advice}"
        f"{_see_also(ctx, names)}",
        names,
        evidence=first.figure,
        rests_on=["column-effects"],
        value=first.raw.gap,
        limit=LEAST_RAW_GAP,
    )


def _see_also(ctx: Context, names: list[Hashable]) -> str:
    return f" See also {ctx.labels(names[1:], 3)}." if names[1:] else ""
