"""Numbers that stand in for a value, such as 999 for "never" or the year 1000 for "unknown"."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.privacy import FEWEST_ROWS

_LEAST_SHARE = 0.005  # of the filled rows
_BULK = (0.01, 0.99)  # the quantiles between which the other values are taken to span
_SPANS_APART = 2.5
# Two or three values say little about the scale: a term of 120 months, after 12, 24 and 36, is no placeholder.
_FEWEST_FOR_A_SCALE = 4
_SPANS_APART_FROM_FEW = 20
_MOST_NEIGHBOURS = 0.1  # rows within a span of it, for each row that has it; more make it the end of a long tail


def placeholders(numbers: Floats) -> list[float]:
    """The lowest and the highest of the values that many rows share, each if it lies far from all the rest."""
    finite = numbers[np.isfinite(numbers)]
    values, counts = np.unique(finite, return_counts=True)
    repeated = values[counts >= max(FEWEST_ROWS, _LEAST_SHARE * len(finite))]
    if not len(repeated) or _is_indicator(values, counts):
        return []
    ends = np.unique(repeated[[0, -1]]).tolist()
    n_rows = {end: int(counts[values == end][0]) for end in ends}
    inner = finite[~np.isin(finite, ends)]
    # With one at each end, as with -999 and 999, each would hide the other.
    if len(ends) == 2 and all(_stands_apart(end, n_rows[end], inner) for end in ends):
        return ends
    return [end for end in ends if _stands_apart(end, n_rows[end], finite[finite != end])]


def ordinary_range(numbers: Floats) -> tuple[float, float]:
    """The range of the finite values, of which there must be some, less placeholders and a lone end as far off."""
    values = np.setdiff1d(numbers[np.isfinite(numbers)], placeholders(numbers))
    inner = values[1:-1]
    if len(inner) >= _FEWEST_FOR_A_SCALE:
        gap = _SPANS_APART * np.ptp(inner)
        values = values[(values >= inner[0] - gap) & (values <= inner[-1] + gap)]
    return float(values[0]), float(values[-1])


def _is_indicator(values: Floats, counts: Ints) -> bool:
    """Mostly 0 or 1, with shares between them, as where gaps were filled with a mean."""
    return bool(values[0] == 0 and values[-1] == 1 and counts[[0, -1]].sum() > counts[1:-1].sum())


def _stands_apart(value: float, n_rows: int, others: Floats) -> bool:
    if len(others) < FEWEST_ROWS:
        return False
    low, high = np.quantile(others, _BULK, method="nearest")
    span, gap = high - low, max(low - value, value - high)
    if not 0 < _SPANS_APART * span < gap:
        return False
    has_scale = len(np.unique(others[(others >= low) & (others <= high)])) >= _FEWEST_FOR_A_SCALE
    is_alone = np.count_nonzero(np.abs(others - value) <= span) <= _MOST_NEIGHBOURS * n_rows
    return bool(is_alone and (has_scale or gap > _SPANS_APART_FROM_FEW * span))
