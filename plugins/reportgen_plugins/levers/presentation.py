"""The section's words, tables and charts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Figure, Finding, Section, Table, Text, charts, shared, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers import plot
from reportgen_plugins.levers.compute import Action, Responders, Simulation

_MOST_SHOWN = 8
_MANY_BEYOND = 0.1  # of the changed rows
_CAUTION = (
    "These figures are the model's associations, not proven causes: test a change, as in a controlled trial, before "
    "relying on it. The intervals allow only for which rows were sampled, and leave out the model's own error."
)


@dataclass(frozen=True)
class Objective:
    sign: int  # 1 to raise the prediction, -1 to lower it
    worth: float | None
    currency: str


class Presentation:
    def __init__(self, ctx: Context, objective: Objective, simulation: Simulation, actions: list[Action]) -> None:
        self._ctx, self._objective, self._simulation = ctx, objective, simulation
        self._priced = objective.worth is not None
        self._actions = sorted(actions, key=lambda action: (-self._targeted(action), -simulation.average(action.net)))
        self._seen = "training rows" if ctx.has_train else "rows under review"

    def section(self) -> Section:
        effects = pd.DataFrame(map(self._effect_row, self._actions))
        blocks: list[Block] = [
            self._effects_chart(effects),
            self._effects_table(effects),
            Text(_CAUTION),
            self._drivers(),
        ]
        blocks += [*self._responders(), *self._targeting()]
        gaps = []
        if not self._priced and any(action.cost.any() for action in self._actions):
            gaps.append("Costs were not set against gains, as the worth of a unit of the prediction was not given.")
        return Section(self._summary(), blocks, list(self._findings()), gaps=gaps, methods=self._methods())

    def _summary(self) -> str:
        best, average = self._actions[0], self._simulation.average
        verb = "raises" if self._objective.sign > 0 else "lowers"
        if not any(action.changed.any() for action in self._actions):
            return "None of the changes applies to any of these rows, so none has an effect."
        if not any((action.gain > 0).any() for action in self._actions):
            return f"By the model, no change {verb} {self._ctx.outcome} in any of these rows."
        if not self._targeted(best):
            return (
                f"By the model, no change {verb} {self._ctx.outcome} by enough to cover its cost in any of these rows."
            )
        effect, share = average(best.effect), words.percent(average(best.net > 0))
        moves = f"{'raises' if effect > 0 else 'lowers'} {self._ctx.outcome} by"
        text = f"By the model, “{best.name}” has the most to offer: made wherever it applies, it {moves} "
        text += f"{self._ctx.show_change(abs(effect), signed=False)} on average over all rows"
        text += f", a net value of {self._value(average(best.net))} a row." if self._priced else "."
        if (best.net < 0).any():
            does, gives = ("pays", "net value") if self._priced else ("helps", "gain")
            text += f" If it is made only in the {share} of rows where it {does}, the average {gives} over all rows "
            text += f"is at best {self._value(self._targeted(best))}."
        if self._is_beyond(best):
            text += " But it takes many rows beyond the data, so this is not to be relied on."
            safe = [action for action in self._actions if self._targeted(action) and not self._is_beyond(action)]
            text += f" The best action without that fault is “{safe[0].name}”." if safe else ""
        return text

    def _findings(self) -> Iterator[Finding]:
        if not (flagged := list(filter(self._is_beyond, self._actions))):
            return
        worst = max(flagged, key=self._beyond)
        cause = self._ctx.labels(worst.beyond.cause)
        where = f"values of {cause}" if len(worst.beyond.cause) == 1 else f"combinations of {cause}"
        others = [f"“{action.name}”" for action in flagged if action is not worst]
        also = f" {words.listed(others, 1)} also {words.agree(others, 'goes', 'go')} beyond them." if others else ""
        message = (
            f"“{worst.name}” takes {words.percent(self._beyond(worst))} of the rows that it changes beyond the "
            f"{self._seen}, chiefly to {where} not found there.{also} The model is guessing there: narrow the change, "
            "or test it first."
        )
        columns = dict.fromkeys([*worst.beyond.cause, *(action.beyond.cause[0] for action in flagged)])
        yield Finding("lever-beyond-data", "warning", message, list(columns), evidence="effects")

    def _effect_row(self, action: Action) -> dict[str, Any]:
        simulation = self._simulation
        effect, net = simulation.mean(action.effect), simulation.mean(action.net)
        row = {"action": action.name, "changed": simulation.average(action.changed), "effect": effect.value}
        row |= {"low": effect.low, "high": effect.high, "cost": simulation.average(action.cost)}
        if self._priced:
            row |= {"net": net.value, "net_low": net.low, "net_high": net.high}
        return row | {"beyond": self._beyond(action)}

    def _effects_chart(self, effects: pd.DataFrame) -> Figure:
        shown = effects.head(_MOST_SHOWN)[["action", "effect", "low", "high"]]
        return Figure(
            "effect-sizes",
            shown,
            partial(plot.effects, ctx=self._ctx, sign=self._objective.sign),
            f"Bar chart of the average change in {self._ctx.outcome} under {words.count(len(shown), 'action')}.",
            caption="The effect of each action, against doing nothing",
            note=f"Averaged over {words.count(len(self._simulation.rows), 'row')}, changed or not, with 95% intervals. "
            f"The goal lies to the {'right' if self._objective.sign > 0 else 'left'}.",
            height=charts.height_for(len(shown)),
        )

    def _effects_table(self, effects: pd.DataFrame) -> Table:
        effect = self._effect_format(effects[["effect"]])
        headers = {"action": "Action", "changed": "Rows changed", "effect": self._with_unit("Effect", money=False)}
        headers["margin"] = "95% margin"
        formats = {"changed": words.percent, "beyond": words.percent, "effect": effect, "margin": _margin(effect)}
        data = effects.assign(margin=effects["high"] - effects["effect"])
        if self._priced:
            money = effects[["cost", "net"]].to_numpy().ravel()
            headers |= {
                "cost": self._with_unit("Cost"),
                "net": self._with_unit("Net value"),
                "net_margin": "95% margin",
            }
            net = words.aligned(money, signed=True)
            formats |= {"cost": words.aligned(money), "net": net, "net_margin": _margin(net)}
            data["net_margin"] = effects["net_high"] - effects["net"]
        note = (
            "Figures are per row, over all rows. “Beyond data” is the share of the changed rows that get a value, "
            f"or a pair of values, not found in the {self._seen}."
        )
        headers["beyond"] = "Beyond data"
        return Table("effects", data, headers=headers, formats=formats, most=_MOST_SHOWN, note=note)

    def _drivers(self) -> Table:
        sizes, matter = shared.influence(self._ctx), shared.columns_that_matter(self._ctx)
        levers = {name for action in self._actions for name in action.levers}
        shares = sizes / (sizes.sum() or 1)
        rows = [(name, share, name in matter) for name, share in shares.items() if name in levers]
        fixed = [name for name in matter[:3] if name not in levers]
        note = "A driver has a material share of the movement in the model's predictions."
        if fixed:
            verb = words.agree(fixed, "is no lever", "are not levers")
            note += f" Of the leading drivers, {self._ctx.labels(fixed)} {verb}."
        return Table(
            "drivers",
            pd.DataFrame(rows, columns=["feature", "share", "driver"]),
            "Which levers are also drivers",
            headers={"feature": "Lever", "share": "Share of the movement", "driver": "A driver?"},
            formats={"share": words.percent},
            most=_MOST_SHOWN,
            note=note,
        )

    def _responders(self) -> Iterator[Block]:
        helpful = [action for action in self._actions if (action.gain > 0).any()]
        if not helpful:
            return
        nobody = Responders("No group clearly gains more", np.nan, np.nan, np.nan)
        data = pd.DataFrame(
            {"action": action.name, **vars(self._simulation.responders(action) or nobody)}
            | {"overlap": self._simulation.overlap(action)}
            for action in helpful
        )
        effect = self._effect_format(data[["inside", "outside"]])
        headers = {"action": "Action", "rule": "Who responds most", "share": "Share of changed rows"}
        headers |= {"inside": self._with_unit("Their effect", money=False), "outside": "The rest's"}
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

    def _targeting(self) -> Iterator[Block]:
        best, average = self._actions[0], self._simulation.average
        if not self._targeted(best):
            return
        data = pd.DataFrame(
            [(one.name, average(one.net), average(one.net > 0), self._targeted(one)) for one in self._actions],
            columns=["action", "everyone", "acted_on", "targeted"],
        )
        measure, does = ("Net value", "pays") if self._priced else ("Gain", "helps")
        amounts = data[["everyone", "targeted"]]
        show = words.aligned(amounts.to_numpy().ravel(), signed=True) if self._priced else self._effect_format(amounts)
        label = self._with_unit(f"{measure} per row", money=self._priced)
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
                self._simulation.curves(best),
                partial(
                    plot.targeting, label=words.shortened([label], 30)[0], scale=1 if self._priced else self._scale
                ),
                f"Line chart of the {measure.lower()} of “{best.name}” as it is made in more rows, in two orders.",
                caption=f"“{best.name}”, made in more and more rows",
                note="The gap between the lines is lost by choosing rows for their prediction, not their response.",
                height=1.9,
            )

    def _methods(self) -> str:
        worth = self._objective.worth
        valued = ""
        if worth is not None:
            unit = "one outcome" if self._ctx.task != "regression" else f"a unit of {self._ctx.target}"
            amount = f"{worth:,.10g} {self._objective.currency}".strip()
            valued = f" Net value takes {unit} as worth {amount}, less the cost of each row changed."
        return (
            f"Each action is made in {words.count(len(self._simulation.rows), 'row')}, with all other columns left as "
            "they are, and the predictions are compared row by row; the intervals are Student's, over rows."
            f"{valued} Columns that would move with a lever in real life do not move here. A row is beyond the data if "
            f"it gets a value outside the range or the levels of the {self._seen}, or a pair of common values that "
            "never occur together there."
        )

    @property
    def _scale(self) -> float:
        return 1 if self._ctx.task == "regression" else 100

    def _targeted(self, action: Action) -> float:
        return self._simulation.average(np.maximum(action.net, 0))

    def _beyond(self, action: Action) -> float:
        return self._simulation.average(action.beyond.rows) / (self._simulation.average(action.changed) or 1)

    def _is_beyond(self, action: Action) -> bool:
        return self._beyond(action) >= _MANY_BEYOND and int(action.beyond.rows.sum()) >= FEWEST_ROWS

    def _value(self, amount: float) -> str:
        if not self._priced:
            return self._ctx.show_change(amount, signed=False)
        return f"{words.number(amount)} {self._objective.currency}".strip()

    def _with_unit(self, heading: str, *, money: bool = True) -> str:
        unit = self._objective.currency if money else self._ctx.unit if self._ctx.task == "regression" else "points"
        return f"{heading} ({unit})" if unit else heading

    def _effect_format(self, effects: pd.DataFrame) -> Callable[[float], str]:
        show = words.aligned(self._scale * effects.to_numpy().ravel(), signed=True)
        return lambda effect: show(self._scale * effect)


def _margin(show: Callable[[float], str]) -> Callable[[float], str]:
    return lambda margin: f"±{show(margin).removeprefix('+')}"
