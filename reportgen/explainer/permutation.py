"""Permutation importance: the rise in loss when columns take other rows' values, and how sure that figure is."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.metrics import Estimate


def draw_donors(rng: np.random.Generator, n_rows: int, stands_for: Floats | None) -> Ints:
    """Whose value each row takes. Every row gives once, or as nearly as can be in proportion to `stands_for`."""
    order = rng.permutation(n_rows)
    if stands_for is None:
        return order
    ends = stands_for[order].cumsum()
    return rng.permutation(order[np.searchsorted(ends, (np.arange(n_rows) + rng.random()) / n_rows * ends[-1])])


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
