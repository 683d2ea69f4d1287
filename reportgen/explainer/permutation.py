"""Permutation importance: the rise in loss when columns take other rows' values, and how sure that figure is."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.metrics import Estimate


def rise_in_loss(unshuffled: Estimate, shuffled: Sequence[Estimate], donors: Ints) -> tuple[float, float]:
    """The mean rise over the repeats, and a standard error that covers the choice of rows and of shuffles.

    A row sways the result twice: as the row that is scored, and as the donor of another row's value. What is the same
    from one repeat to the next is the rows' part of the variance; what differs between repeats is the shuffles' part.
    """
    rises = [loss - unshuffled for loss in shuffled]
    repeats, values = len(rises), np.array([rise.value for rise in rises])
    sway: Floats = np.array(
        [rise.influence + np.bincount(donor, rise.influence) for rise, donor in zip(rises, donors, strict=True)]
    )
    if unshuffled.entities is not None:
        sway = np.array([np.bincount(unshuffled.entities, one) for one in sway])
    own = np.square(sway).sum()
    if repeats == 1:
        return float(values[0]), float(np.sqrt(own))
    of_rows = (np.square(sway.sum(axis=0)).sum() - own) / (repeats * (repeats - 1))
    return float(values.mean()), float(np.sqrt(max(of_rows, 0) + values.var(ddof=1) / repeats))
