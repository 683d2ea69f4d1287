"""What the curves give a reviewer cause to ask about. Each kind is one finding, led by its largest case."""

from collections.abc import Hashable

from reportgen import Context, Finding, words
from reportgen_plugins.dependence.curves import companion
from reportgen_plugins.dependence.effect import Effect
from reportgen_plugins.dependence.trends import Direction

_STORIES = {
    "opposite": "runs opposite to the model's curve",
    "overstates": "varies far more than the model's curve",
    "hides": "varies far less than the model's curve",
    "differs": "has a different shape from the model's curve",
}


def unexpected_direction(ctx: Context, directions: list[Direction], effects: list[Effect]) -> Finding | None:
    against = sorted((one for one in directions if one.verdict == "against"), key=lambda one: -abs(one.change))
    if not against:
        return None
    worst, names = against[0], [one.curve.column.name for one in against]
    expected, found = ("rise", "falls") if worst.expected == "up" else ("fall", "rises")
    message = (
        f"The owner expects {ctx.outcome} to {expected} with {ctx.label(names[0])}, but the prediction {found} by "
        f"{ctx.show_change(abs(worst.change), signed=False)} from {worst.curve.labels[worst.start]} to "
        f"{worst.curve.labels[worst.end]}, all else equal.{_likewise(ctx, names)} "
        "Check the column's coding, then explain the reversal or constrain the model."
    )
    chart = next((effect.figure for effect in effects if effect.curve is worst.curve), "directions")
    return Finding("unexpected-direction", "warning", message, names, evidence=chart)


def mixed_effects(ctx: Context, effects: list[Effect]) -> Finding | None:
    mixed = [effect for effect in effects if effect.clusters]
    if not mixed:
        return None
    first, names = mixed[0], list(dict.fromkeys(effect.curve.column.name for effect in mixed))
    cluster = min(first.clusters, key=lambda one: (one.rule is None, one.share))
    who = f", mostly those with {cluster.rule.text}," if cluster.rule else ""
    on = f" in its effect on “{ctx.explained_class}”" if ctx.task == "multiclass" else ""
    message = (
        f"{ctx.label(names[0])} does not act alike on all rows{on}: its curve for {words.percent(cluster.share)} of "
        f"them{who} differs in shape from the rest.{_likewise(ctx, names)} "
        "Read each group's curve, as the mean blends them."
    )
    return Finding("mixed-effects", "note", message, names, evidence=first.figure)


def raw_trend_misleads(ctx: Context, effects: list[Effect]) -> Finding | None:
    parted = [(effect, effect.raw.story) for effect in effects if effect.raw and effect.raw.story]
    if not parted:
        return None
    first, story = min(parted, key=lambda pair: pair[1] != "opposite")
    name = first.curve.column.name
    names = list(dict.fromkeys([name, *(effect.curve.column.name for effect, _ in parted)]))
    other = companion(ctx, name, least=0.3)
    cause = "" if other is None else f" {ctx.label(name)} moves with {ctx.label(other)}, which may be why."
    average = f"average of {ctx.target}" if ctx.task == "regression" else f"rate of “{ctx.explained_class}”"
    message = (
        f"Across {first.curve.column.label}, the raw {average} {_STORIES[story]}.{cause}{_likewise(ctx, names)} "
        "Do not read the raw trend as the column's own effect."
    )
    return Finding("raw-trend-misleads", "note", message, names, evidence=first.figure)


def _likewise(ctx: Context, names: list[Hashable]) -> str:
    return f" See also {ctx.labels(names[1:], 3)}." if names[1:] else ""
