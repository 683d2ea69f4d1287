"""What the model expects from the changes that the business can make."""

from collections import Counter
from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field

from reportgen import Context, InputError, Plugin, Section, hookimpl, words
from reportgen_plugins.levers import exhibits, findings
from reportgen_plugins.levers.compute.appraisal import Appraisal
from reportgen_plugins.levers.compute.changes import Change
from reportgen_plugins.levers.compute.simulation import Goal, Simulation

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
        goal = Goal(1 if self.goal == "raise" else -1, self.worth, self.currency)
        simulation = Simulation(ctx, ctx.sample("levers", self.rows), goal)
        appraisal = Appraisal(simulation, [simulation.run(name, changes) for name, changes in plans.items()])
        return Section(
            findings.summary(ctx, appraisal),
            [
                *exhibits.effects(ctx, appraisal),
                exhibits.CAUTION,
                exhibits.drivers(ctx, appraisal),
                *exhibits.responders(ctx, appraisal),
                *exhibits.targeting(ctx, appraisal),
            ],
            findings.beyond_data(ctx, appraisal),
            gaps=findings.gaps(appraisal),
            methods=exhibits.methods(ctx, appraisal),
        )

    def _plans(self, ctx: Context) -> dict[str, list[Change]]:
        """The changes that make up each action, by its name."""
        names = [change.title(ctx) for change in self.changes]
        if duplicates := [name for name, count in Counter([*names, *self.scenarios]).items() if count > 1]:
            raise InputError(f"Two levers or scenarios are called {duplicates[0]!r}. Give each a name of its own.")
        changes = dict(zip(names, self.changes, strict=True))
        plans = {name: [change] for name, change in changes.items()}
        for scenario, members in self.scenarios.items():
            if not members or len(set(members)) < len(members) or not set(members) <= set(changes):
                raise InputError(
                    f"The scenario {scenario!r} lists {list(members)}. It must list changes by name, each once: "
                    f"{words.listed(map(repr, names), 15) or 'there are none'}."
                )
            plans[words.visible(scenario)] = [changes[member] for member in members]
        return plans
