"""Settles a run's route before it starts.

A model that only acts like a sum of terms can show at any row that it is not one. The explainer then hands over to the
predict route, which could not afford the reference rows that were chosen for the other.
"""

from dataclasses import dataclass

import pandas as pd

from reportgen.explainer import Explainer
from reportgen.explainer.routes.route import NotAdditive
from reportgen.workflows.reasons.group import Total
from reportgen.workflows.reasons.piece import Piece


class _OnTrial(Explainer):
    """It gives up where another would hand over."""

    def __init__(self, explainer: Explainer) -> None:
        vars(self).update(vars(explainer))

    def hand_over(self) -> None:
        raise NotAdditive


@dataclass(frozen=True, eq=False)
class _Trial:
    explainer: _OnTrial
    reference: pd.DataFrame

    def __call__(self, piece: Piece) -> int:
        """1 if the route fails on this piece."""
        try:
            self.explainer.contributions(piece.rows, reference=self.reference)
        except NotAdditive:
            return 1
        return 0


def hands_over(explainer: Explainer, reference: pd.DataFrame, total: Total) -> bool:
    """Tries an unproven additive route on every row, and has the explainer hand over at once if it fails."""
    if explainer.capabilities.exact or not explainer.capabilities.additive:
        return False
    if failed := bool(total(_Trial(_OnTrial(explainer), reference))):
        explainer.hand_over()
    return failed
