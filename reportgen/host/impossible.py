"""Predictions that a model of counts or amounts must not give, and for which no deviance exists."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.document.findings import Level
from reportgen.estimation.amounts import lacks_deviance
from reportgen.host.context import Context


@dataclass(frozen=True)
class ImpossiblePredictions:
    """It is false if there are none."""

    rows: int
    below_zero: int
    at_zero: int  # where the outcome is above it

    @classmethod
    def among(cls, truth: Floats | Ints | None, predicted: Floats) -> Self:
        below_zero = int(np.count_nonzero(predicted < 0))
        at_zero = 0 if truth is None else int(lacks_deviance(truth, predicted).sum()) - below_zero
        return cls(len(predicted), below_zero, at_zero)

    def __bool__(self) -> bool:
        return self.share > 0

    @property
    def share(self) -> float:
        return (self.below_zero + self.at_zero) / max(self.rows, 1)

    def level(self, ctx: Context) -> Level:
        """A plain forecast, such as last year's count, may fairly be zero. One that was fitted by deviance may not."""
        is_fault = self.below_zero or (self.at_zero and ctx.scored.model.objective.power)
        return "warning" if is_fault else "note"

    def told(self, noun: str = "row") -> str:
        """To follow "predicts": "below zero for 2 of the 791 rows"."""
        of_all = f"of the {words.count(self.rows, noun)}"
        if not self.at_zero:
            return f"below zero for {self.below_zero:,} {of_all}"
        if not self.below_zero:
            return f"exactly zero for {self.at_zero:,} {of_all}, whose outcome is above zero"
        return (
            f"below zero for {self.below_zero:,} {of_all}, and exactly zero for {self.at_zero:,} whose outcome is "
            "above zero"
        )

    @property
    def cure(self) -> str:
        return "Refit it so that its predictions stay above zero, as with a log link."
