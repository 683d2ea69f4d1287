"""A chart so plain that it can be written without matplotlib, which matters where there are dozens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Scale:
    limits: tuple[float, float]
    ticks: Sequence[float]
    labels: Sequence[str]


@dataclass(frozen=True, eq=False)
class Sketch:
    """One line, which a NaN breaks. It serves as a figure's `draw`."""

    x: Floats
    y: Floats
    x_scale: Scale
    y_scale: Scale

    @property
    def is_alone(self) -> np.ndarray:
        """The points with no neighbour to be joined to, which are drawn as dots."""
        there = np.pad(~np.isnan(self.x + self.y), 1)
        return there[1:-1] & ~there[:-2] & ~there[2:]

    def __call__(self, ax: "Axes", data: object) -> None:
        ax.plot(self.x, self.y, marker="o", markevery=list(self.is_alone))
        ax.set_xticks(self.x_scale.ticks, self.x_scale.labels)
        ax.set_yticks(self.y_scale.ticks, self.y_scale.labels)
        ax.set(xlim=self.x_scale.limits, ylim=self.y_scale.limits)
