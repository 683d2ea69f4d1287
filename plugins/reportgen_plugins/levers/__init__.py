"""What the model expects from the changes that the business can make."""

from collections import Counter
from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field

from reportgen import Context, InputError, Plugin, Section, Text, hookimpl, words
from reportgen_plugins.levers import exhibits, wording
from reportgen_plugins.levers.appraisal import Appraisal, Objective
from reportgen_plugins.levers.changes import Change
from reportgen_plugins.levers.simulation import Simulation

__all__ = ["Change", "Levers"]


class Levers(Plugin):
    """Simulates the owner's changes and scenarios against doing nothing. With no changes there is no section."""

    title = "Levers"
    question = "What can be changed, and what would it be worth?"
    position = 490

    goal: Literal["raise", "lower"] | None = None
    worth: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    currency: str = ""
    changes: tuple[Change, ...] = ()
    scenarios: dict[str, tuple[str, ...]] = field(default_factory=dict)
    rows: Annotated[int, Field(ge=1)] = 10_000

    @hookimpl
    def section(self, ctx: Context) -> Section | None:
        if not (self.changes or self.scenarios):
            return None
        if self.goal is None:
            raise InputError("The levers need a goal. Set plugins.levers.goal to 'raise' or 'lower'.")
        plans = self._plans(ctx)
        objective = Objective(1 if self.goal == "raise" else -1, self.worth, self.currency)
        simulation = Simulation(ctx, ctx.sample("levers", self.rows), objective.sign, objective.worth)
        actions = [simulation.run(name, changes) for name, changes in plans.items()]
        found = Appraisal(ctx, objective, simulation, actions)
        gaps = []
        if not found.priced and any(action.cost.any() for action in actions):
            gaps.append("Costs were not set against gains, as the worth of a unit of the prediction was not given.")
        return Section(
            wording.summary(ctx, found),
            [
                *exhibits.effects(ctx, found),
                Text(wording.CAUTION),
                exhibits.drivers(ctx, found),
                *exhibits.responders(ctx, found),
                *exhibits.targeting(ctx, found),
            ],
            list(wording.findings(ctx, found)),
            gaps=gaps,
            methods=wording.methods(ctx, found),
        )

    def _plans(self, ctx: Context) -> dict[str, list[Change]]:
        """The changes that make up each action, by its name."""
        names = [change.title(ctx) for change in self.changes]
        if twins := [name for name, count in Counter([*names, *self.scenarios]).items() if count > 1]:
            raise InputError(f"Two levers or scenarios are called {twins[0]!r}. Give each a name of its own.")
        changes = dict(zip(names, self.changes, strict=True))
        for scenario, members in self.scenarios.items():
            if not members or len(set(members)) < len(members) or not set(members) <= set(changes):
                raise InputError(
                    f"The scenario {scenario!r} lists {list(members)}. It must list changes by name, each once: "
                    f"{words.listed(map(repr, names), 15) or 'there are none'}."
                )
        scenarios = {words.visible(name): [changes[one] for one in members] for name, members in self.scenarios.items()}
        return {name: [change] for name, change in changes.items()} | scenarios
