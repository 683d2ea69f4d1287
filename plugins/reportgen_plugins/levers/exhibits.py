"""The tables and figures of the levers section."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Figure, Table, charts, shared, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers import plot
from reportgen_plugins.levers.appraisal import Appraisal
from reportgen_plugins.levers.simulation import Action, Responders

_MOST_SHOWN = 8


def effects(ctx: Context, found: Appraisal) -> list[Block]:
    table = pd.DataFrame(_effect_row(found, action) for action in found.actions)
    return [_effects_chart(ctx, found, table), _effects_table(ctx, found, table)]


def drivers(ctx: Context, found: Appraisal) -> Table:
    sizes, matter = shared.influence(ctx), shared.columns_that_matter(ctx)
    levers = {name for action in found.actions for name in action.levers}
    shares = sizes / (sizes.sum() or 1)
    rows = [(name, share, name in matter) for name, share in shares.items() if name in levers]
    fixed = [name for name in matter[:3] if name not in levers]
    note = "A driver has a material share of the movement in the model's predictions."
    if fixed:
        verb = words.agree(fixed, "is no lever", "are not levers")
        note += f" Of the leading drivers, {ctx.labels(fixed)} {verb}."
    return Table(
        "drivers",
        pd.DataFrame(rows, columns=["feature", "share", "driver"]),
        "Which levers are also drivers",
        headers={"feature": "Lever", "share": "Share of the movement", "driver": "A driver?"},
        formats={"share": words.percent},
        most=_MOST_SHOWN,
        note=note,
    )


def responders(ctx: Context, found: Appraisal) -> Iterator[Block]:
    helpful = [action for action in found.actions if (action.gain > 0).any()]
    if not helpful:
        return
    nobody = Responders("No group clearly gains more", np.nan, np.nan, np.nan)
    data = pd.DataFrame(
        {"action": action.name, **vars(found.simulation.responders(action) or nobody)}
        | {"overlap": found.simulation.overlap(action)}
        for action in helpful
    )
    effect = _effect_format(ctx, data[["inside", "outside"]])
    headers = {"action": "Action", "rule": "Who responds most", "share": "Share of changed rows"}
    headers |= {"inside": _with_unit(ctx, found, "Their effect", money=False), "outside": "The rest's"}
    yield Table(
        "responders",
        data,
        "Who responds most, in the direction of the goal",
        headers=headers | {"overlap": "Also top scorers"},
        formats={"share": words.percent, "inside": effect, "outside": effect, "overlap": words.percent},
        most=_MOST_SHOWN,
        note="Each rule was found on half of the changed rows and measured on the other half. “Also top scorers” "
        "is the share of the fifth that respond most who are also in the fifth with the highest predictions.",
    )


def targeting(ctx: Context, found: Appraisal) -> Iterator[Block]:
    best, average = found.actions[0], found.simulation.average
    if not found.targeted(best):
        return
    data = pd.DataFrame(
        [(one.name, average(one.net), average(one.net > 0), found.targeted(one)) for one in found.actions],
        columns=["action", "everyone", "acted_on", "targeted"],
    )
    measure, does = ("Net value", "pays") if found.priced else ("Gain", "helps")
    amounts = data[["everyone", "targeted"]]
    show = words.aligned(amounts.to_numpy().ravel(), signed=True) if found.priced else _effect_format(ctx, amounts)
    label = _with_unit(ctx, found, f"{measure} per row", money=found.priced)
    yield Table(
        "targeting",
        data,
        f"Acting on everyone, or only where it {does}: {label[0].lower()}{label[1:]}",
        headers={"action": "Action", "everyone": "Everyone"}
        | {"acted_on": f"Rows where it {does}", "targeted": "Only there"},
        formats={"everyone": show, "acted_on": words.percent, "targeted": show},
        most=_MOST_SHOWN,
        note="The gain from targeting is optimistic, because the same predictions choose the rows and score them.",
    )
    if best.changed.sum() >= 4 * FEWEST_ROWS:
        yield Figure(
            "targeting-curve",
            found.simulation.curves(best),
            partial(plot.targeting, label=words.shortened([label], 30)[0], scale=1 if found.priced else _scale(ctx)),
            f"Line chart of the {measure.lower()} of “{best.name}” as it is made in more rows, in two orders.",
            caption=f"“{best.name}”, made in more and more rows",
            note="The gap between the lines is lost by choosing rows for their prediction, not their response.",
            height=1.9,
        )


def _effect_row(found: Appraisal, action: Action) -> dict[str, Any]:
    simulation = found.simulation
    effect, net = simulation.mean(action.effect), simulation.mean(action.net)
    row = {"action": action.name, "changed": simulation.average(action.changed), "effect": effect.value}
    row |= {"low": effect.low, "high": effect.high, "cost": simulation.average(action.cost)}
    if found.priced:
        row |= {"net": net.value, "net_low": net.low, "net_high": net.high}
    return row | {"beyond": found.beyond(action)}


def _effects_chart(ctx: Context, found: Appraisal, effects: pd.DataFrame) -> Figure:
    shown = effects.head(_MOST_SHOWN)[["action", "effect", "low", "high"]]
    return Figure(
        "effect-sizes",
        shown,
        partial(plot.effects, ctx=ctx, sign=found.objective.sign),
        f"Bar chart of the average change in {ctx.outcome} under {words.count(len(shown), 'action')}.",
        caption="The effect of each action, against doing nothing",
        note=f"Averaged over {words.count(len(found.simulation.rows), 'row')}, changed or not, with 95% intervals. "
        f"The goal lies to the {'right' if found.objective.sign > 0 else 'left'}.",
        height=charts.height_for(len(shown)),
    )


def _effects_table(ctx: Context, found: Appraisal, effects: pd.DataFrame) -> Table:
    effect = _effect_format(ctx, effects[["effect"]])
    headers = {"action": "Action", "changed": "Rows changed", "effect": _with_unit(ctx, found, "Effect", money=False)}
    headers["margin"] = "95% margin"
    formats = {"changed": words.percent, "beyond": words.percent, "effect": effect, "margin": _margin(effect)}
    data = effects.assign(margin=effects["high"] - effects["effect"])
    if found.priced:
        money = effects[["cost", "net"]].to_numpy().ravel()
        headers |= {
            "cost": _with_unit(ctx, found, "Cost"),
            "net": _with_unit(ctx, found, "Net value"),
            "net_margin": "95% margin",
        }
        net = words.aligned(money, signed=True)
        formats |= {"cost": words.aligned(money), "net": net, "net_margin": _margin(net)}
        data["net_margin"] = effects["net_high"] - effects["net"]
    note = (
        "Figures are per row, over all rows. “Beyond data” is the share of the changed rows that get a value, "
        f"or a pair of values, not found in the {found.seen}."
    )
    headers["beyond"] = "Beyond data"
    return Table("effects", data, headers=headers, formats=formats, most=_MOST_SHOWN, note=note)


def _with_unit(ctx: Context, found: Appraisal, heading: str, *, money: bool = True) -> str:
    unit = found.objective.currency if money else ctx.unit if ctx.task == "regression" else "points"
    return f"{heading} ({unit})" if unit else heading


def _effect_format(ctx: Context, effects: pd.DataFrame) -> Callable[[float], str]:
    show = words.aligned(_scale(ctx) * effects.to_numpy().ravel(), signed=True)
    return lambda effect: show(_scale(ctx) * effect)


def _scale(ctx: Context) -> float:
    return 1 if ctx.task == "regression" else 100


def _margin(show: Callable[[float], str]) -> Callable[[float], str]:
    return lambda margin: f"±{show(margin).removeprefix('+')}"
