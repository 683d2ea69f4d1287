"""The tables, figures and methods text of the levers section."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Figure, Table, Text, charts, shared, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers import plot
from reportgen_plugins.levers.compute.appraisal import Appraisal
from reportgen_plugins.levers.compute.simulation import Action, Responders
from reportgen_plugins.levers.findings import reference_rows

_MOST_SHOWN = 8
_LEADING_DRIVERS = 3
_FEWEST_FOR_A_CURVE = 4 * FEWEST_ROWS

CAUTION = Text(
    "These figures are the model's associations, not proven causes: test a change, as in a controlled trial, before "
    "relying on it. The intervals allow only for which rows were sampled, and leave out the model's own error."
)


def effects(ctx: Context, appraisal: Appraisal) -> list[Block]:
    table = pd.DataFrame(_effect_row(appraisal, action) for action in appraisal.actions)
    return [_effects_chart(ctx, appraisal, table), _effects_table(ctx, appraisal, table)]


def drivers(ctx: Context, appraisal: Appraisal) -> Table:
    mean_contributions = shared.influence(ctx)
    driver_names = shared.columns_that_matter(ctx)
    levers = {name for action in appraisal.actions for name in action.levers}
    shares = mean_contributions / (mean_contributions.sum() or 1)
    rows = [(name, share, name in driver_names) for name, share in shares.items() if name in levers]
    fixed = [name for name in driver_names[:_LEADING_DRIVERS] if name not in levers]
    note = "The share is of all columns' mean absolute SHAP values. A driver has a material share."
    if fixed:
        verb = words.agree(fixed, "is no lever", "are not levers")
        note += f" Of the leading drivers, {ctx.labels(fixed)} {verb}."
    return Table(
        "drivers",
        pd.DataFrame(rows, columns=["feature", "share", "driver"]),
        "Which levers are also drivers",
        headers={"feature": "Lever", "share": "Share of contributions", "driver": "A driver?"},
        formats={"share": words.percent},
        most=_MOST_SHOWN,
        note=note,
    )


def responders(ctx: Context, appraisal: Appraisal) -> Iterator[Block]:
    helpful = [action for action in appraisal.actions if (action.gain > 0).any()]
    if not helpful:
        return
    nobody = Responders("No group clearly gains more", np.nan, np.nan, np.nan)
    data = pd.DataFrame(
        {"action": action.name, **vars(appraisal.simulation.responders(action) or nobody)}
        | {"overlap": appraisal.simulation.overlap(action)}
        for action in helpful
    )
    effect = _signed_format(data[["inside", "outside"]], ctx.predicts.change_factor)
    yield Table(
        "responders",
        data,
        "Who responds most, in the direction of the goal",
        headers={
            "action": "Action",
            "rule": "Who responds most",
            "share": "Share of changed rows",
            "inside": _with_unit("Their effect", ctx.predicts.change_unit),
            "outside": "The rest's",
            "overlap": "Also predicted highest",
        },
        formats={"share": words.percent, "inside": effect, "outside": effect, "overlap": words.percent},
        most=_MOST_SHOWN,
        note="Each rule was found on half of the changed rows and measured on the other half. The last column "
        "is the share of the fifth that respond most who are also in the fifth with the highest predictions.",
    )


def targeting(ctx: Context, appraisal: Appraisal) -> Iterator[Block]:
    best = appraisal.actions[0]
    average = appraisal.simulation.average
    if not appraisal.targeted_net(best):
        return
    data = pd.DataFrame(
        [
            (action.name, average(action.net), average(action.net > 0), appraisal.targeted_net(action))
            for action in appraisal.actions
        ],
        columns=["action", "everyone", "acted_on", "targeted"],
    )
    amounts = data[["everyone", "targeted"]]
    if appraisal.goal.is_priced:
        measure, verb = "Net value", "pays"
        unit, factor = appraisal.goal.currency, 1
    else:
        measure, verb = "Gain", "helps"
        unit, factor = ctx.predicts.change_unit, ctx.predicts.change_factor
    show = _signed_format(amounts, factor)
    is_rate = ctx.design.exposure is not None and not appraisal.goal.is_priced
    label = _with_unit(f"{measure} per {'unit of exposure' if is_rate else 'row'}", unit)
    yield Table(
        "targeting",
        data,
        f"Acting on everyone, or only where it {verb}: {label[0].lower()}{label[1:]}",
        headers={
            "action": "Action",
            "everyone": "Everyone",
            "acted_on": f"Rows where it {verb}",
            "targeted": "Only there",
        },
        formats={"everyone": show, "acted_on": words.percent, "targeted": show},
        most=_MOST_SHOWN,
        note="The gain from targeting is optimistic, because the same predictions choose the rows and score them.",
    )
    if best.changed.sum() >= _FEWEST_FOR_A_CURVE:
        yield Figure(
            "targeting-curve",
            appraisal.simulation.curves(best),
            partial(plot.targeting, label=words.shortened([label], 30)[0], factor=factor),
            f"Line chart of the {measure.lower()} of “{best.name}” as it is made in more rows, in two orders.",
            caption=f"“{best.name}”, made in more and more rows",
            note="The gap between the lines is lost by choosing rows for their prediction, not their response.",
            height=1.9,
        )


def methods(ctx: Context, appraisal: Appraisal) -> str:
    worth = appraisal.goal.worth
    valued = ""
    units = "rows" if ctx.design.entities is None else "entities"
    if worth is not None:
        unit = "one outcome" if ctx.predicts.is_class else f"a unit of {ctx.predicts.target}"
        if ctx.design.exposure is not None:
            unit += ", over one unit of exposure,"
        amount = f"{worth:,.10g} {appraisal.goal.currency}".strip()
        valued = f" Net value takes {unit} as worth {amount}, less the cost of each row changed."
    return (
        f"Each action is made in {words.count(len(appraisal.simulation.rows), 'row')}, with all other columns left as "
        f"they are, and the predictions are compared row by row; the intervals are Student's, over {units}."
        f"{valued} Columns that would move with a lever in real life do not move here. A row is beyond the data if "
        f"it gets a value outside the range or the levels of the {reference_rows(ctx)}, or a pair of common values "
        "that never occur together there."
    )


def _effect_row(appraisal: Appraisal, action: Action) -> dict[str, Any]:
    simulation = appraisal.simulation
    effect, net = simulation.mean_rate(action.effect), simulation.mean(action.net)
    row = {"action": action.name, "changed": simulation.average(action.changed), "effect": effect.value}
    row |= {"low": effect.low, "high": effect.high, "cost": simulation.average(action.cost)}
    if appraisal.goal.is_priced:
        row |= {"net": net.value, "net_low": net.low, "net_high": net.high}
    if action.selected is not None:
        row["selected"] = simulation.average(action.selected)
    return row | {"beyond": appraisal.share_beyond_data(action)}


def _effects_chart(ctx: Context, appraisal: Appraisal, effects: pd.DataFrame) -> Figure:
    shown = effects.head(_MOST_SHOWN)[["action", "effect", "low", "high"]]
    return Figure(
        "effect-sizes",
        shown,
        partial(plot.effects, ctx=ctx, sign=appraisal.goal.sign),
        f"Bar chart of the average change in {ctx.predicts.phrase} under {words.count(len(shown), 'action')}.",
        caption="The effect of each action, against doing nothing",
        note=f"Averaged over {words.count(len(appraisal.simulation.rows), 'row')}, changed or not, with 95% intervals. "
        f"The goal lies to the {'right' if appraisal.goal.sign > 0 else 'left'}.",
        height=charts.height_for(len(shown)),
    )


def _effects_table(ctx: Context, appraisal: Appraisal, effects: pd.DataFrame) -> Table:
    effect = _signed_format(effects[["effect"]], ctx.predicts.change_factor)
    headers = {"action": "Action", "changed": "Rows changed", "effect": _with_unit("Effect", ctx.predicts.change_unit)}
    headers["margin"] = "95% margin"
    formats = {"changed": words.percent, "beyond": words.percent, "effect": effect, "margin": _margin(effect)}
    data = effects.assign(margin=effects["high"] - effects["effect"])
    if appraisal.goal.is_priced:
        money = effects[["cost", "net"]].to_numpy().ravel()
        headers |= {
            "cost": _with_unit("Cost", appraisal.goal.currency),
            "net": _with_unit("Net value", appraisal.goal.currency),
            "net_margin": "95% margin",
        }
        net = words.aligned(money, signed=True)
        formats |= {"cost": words.aligned(money), "net": net, "net_margin": _margin(net)}
        data["net_margin"] = effects["net_high"] - effects["net"]
    note = (
        "Figures are per row, over all rows. “Beyond data” is the share of the changed rows that get a value, "
        f"or a pair of values, not found in the {reference_rows(ctx)}."
    )
    if ctx.design.exposure is not None:
        note += " The effect is per unit of exposure, and any net value is over each row's whole exposure."
    if (selected := appraisal.simulation.selected) is not None:
        headers["selected"] = "Then selected"
        formats["selected"] = lambda share: words.percent(share, 1)
        note += f" If nothing is done, the cut-off selects {words.percent(appraisal.simulation.average(selected), 1)}."
    headers["beyond"] = "Beyond data"
    return Table("effects", data, headers=headers, formats=formats, most=_MOST_SHOWN, note=note)


def _with_unit(heading: str, unit: str) -> str:
    return f"{heading} ({unit})" if unit else heading


def _signed_format(amounts: pd.DataFrame, factor: int) -> Callable[[float], str]:
    aligned = words.aligned(factor * amounts.to_numpy().ravel(), signed=True)
    return lambda amount: aligned(factor * amount)


def _margin(show: Callable[[float], str]) -> Callable[[float], str]:
    return lambda margin: f"±{show(margin).removeprefix('+')}"
