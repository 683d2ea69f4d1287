"""Where a column has no data, so that no curve is drawn there."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.placeholders import placeholders

_WIDE = 0.15  # of the range
_UNUSUAL = 3  # times the usual distance between neighbouring values


def empty_stretches(numbers: Floats) -> Floats:
    """The two ends of each wide stretch in which none of these finite numbers lies, a row for each, in order."""
    values = np.unique(numbers)
    widths = np.diff(values)
    if not len(widths):
        return np.empty((0, 2))
    usual = np.quantile(widths, 0.5, method="lower")
    starts = np.flatnonzero(widths >= max(_WIDE * np.ptp(values), _UNUSUAL * usual))
    return np.column_stack([values[starts], values[starts + 1]])


def line_breaks(numbers: Floats, points: Floats) -> Ints:
    """The positions of the `points` to which no line should lead from the one before.

    Those lie across an empty stretch of the `numbers`, or one of the two is a placeholder, an infinity or missing.
    """
    codes = placeholders(numbers)
    is_apart = ~np.isfinite(points) | np.isin(points, codes)
    is_broken = is_apart[1:] | is_apart[:-1]
    if len(line := points[~is_apart]):
        for middle in empty_stretches(numbers[(numbers >= line.min()) & (numbers <= line.max())]).mean(axis=1):
            is_broken |= (points[:-1] < middle) & (middle <= points[1:])
    return np.flatnonzero(is_broken) + 1
