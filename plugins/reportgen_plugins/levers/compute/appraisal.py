"""The simulated actions, ranked by what they have to offer."""

from collections.abc import Iterable

import numpy as np

from reportgen_plugins.levers.compute.simulation import Action, Simulation


class Appraisal:
    """`actions` has the best first."""

    def __init__(self, simulation: Simulation, actions: Iterable[Action]) -> None:
        self.simulation = simulation
        self.goal = simulation.goal
        self.actions = sorted(actions, key=lambda action: (-self.targeted_net(action), -simulation.average(action.net)))

    def targeted_net(self, action: Action) -> float:
        """The net value over all rows, if the action is taken only where it pays."""
        return self.simulation.average(np.maximum(action.net, 0))

    def share_beyond_data(self, action: Action) -> float:
        """Of the rows that it changes."""
        return self.simulation.average(action.beyond.rows) / (self.simulation.average(action.changed) or 1)
