"""A quick score for pairs of columns that needs only predictions for altered rows."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats

_SCREENED_COLUMNS = 12


def screen_pairs(
    changes: Callable[[Sequence[Sequence[int]]], Floats], columns: Sequence[int]
) -> dict[tuple[int, int], float]:
    """How far swapping two columns at once differs from swapping each, among the columns that move it most.

    `changes` gives groups by rows: how far the raw prediction moves when a group's values come from a fixed other row.
    """
    if len(columns) < 2:
        return {}
    alone = dict(zip(columns, changes([[column] for column in columns]), strict=True))
    leading = sorted(sorted(columns, key=lambda column: -alone[column].std())[:_SCREENED_COLUMNS])
    pairs = list(combinations(leading, 2))
    return {
        (i, j): float(np.std(both - alone[i] - alone[j])) for (i, j), both in zip(pairs, changes(pairs), strict=True)
    }
