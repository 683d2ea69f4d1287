"""Permutation importance: the rise in loss when columns take other rows' values, and how sure that figure is."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics import Estimate


def rise_in_loss(rises: Sequence[Estimate]) -> tuple[float, float]:
    """The mean rise over the repeats, and a standard error that covers the choice of rows and of shuffles.

    What is the same from one repeat to the next is the rows' part of the variance; what differs is the shuffles' part.
    """
    repeats, values = len(rises), np.array([rise.value for rise in rises])
    sway: Floats = np.array(
        [rise.influence if rise.entities is None else np.bincount(rise.entities, rise.influence) for rise in rises]
    )
    own = np.square(sway).sum()
    if repeats == 1:
        return float(values[0]), float(np.sqrt(own))
    of_rows = (np.square(sway.sum(axis=0)).sum() - own) / (repeats * (repeats - 1))
    return float(values.mean()), float(np.sqrt(max(of_rows, 0) + values.var(ddof=1) / repeats))
