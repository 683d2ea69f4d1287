"""The simulated actions, ranked by what they have to offer."""

from dataclasses import dataclass

import numpy as np

from reportgen import Context
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.levers.simulation import Action, Simulation

_MANY_BEYOND = 0.1  # of the changed rows


@dataclass(frozen=True)
class Objective:
    sign: int  # 1 to raise the prediction, -1 to lower it
    worth: float | None
    currency: str


class Appraisal:
    def __init__(self, ctx: Context, objective: Objective, simulation: Simulation, actions: list[Action]) -> None:
        self.objective, self.simulation = objective, simulation
        self.priced = objective.worth is not None
        self.actions = sorted(actions, key=lambda action: (-self.targeted(action), -simulation.average(action.net)))
        self.seen = "training rows" if ctx.has_train else "rows under review"

    def targeted(self, action: Action) -> float:
        """The net value over all rows, if the action is taken only where it pays."""
        return self.simulation.average(np.maximum(action.net, 0))

    def beyond(self, action: Action) -> float:
        """The share of the changed rows that it takes beyond the data."""
        return self.simulation.average(action.beyond.rows) / (self.simulation.average(action.changed) or 1)

    def is_beyond(self, action: Action) -> bool:
        return self.beyond(action) >= _MANY_BEYOND and int(action.beyond.rows.sum()) >= FEWEST_ROWS
