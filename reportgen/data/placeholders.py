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


def placeholders(numbers: Floats, counts: Ints | None = None) -> list[float]:
    """The lowest and the highest of the values that many rows share, each if it lies far from all the rest.

    With `counts` of their rows, the numbers must be finite, distinct and in order.
    """
    values = numbers
    if counts is None:
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    (repeated,) = np.nonzero(counts >= max(FEWEST_ROWS, _LEAST_SHARE * counts.sum()))
    if not len(repeated) or _is_indicator(values, counts):
        return []
    ends = sorted({repeated[0], repeated[-1]})
    # With one at each end, as with -999 and 999, each would hide the other.
    if len(ends) == 1 or not all(_stands_apart(end, ends, values, counts) for end in ends):
        ends = [end for end in ends if _stands_apart(end, [end], values, counts)]
    return values[ends].tolist()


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


def _stands_apart(end: int, left_out: list[int], values: Floats, counts: Ints) -> bool:
    """Whether the value at the position `end` lies far from those that are not left out."""
    others = counts.copy()
    others[left_out] = 0
    rows_so_far = others.cumsum()
    n_others = int(rows_so_far[-1])
    if n_others < FEWEST_ROWS:
        return False
    first, last = rows_so_far.searchsorted([round(share * (n_others - 1)) for share in _BULK], "right")
    value, low, high = values[end], values[first], values[last]
    span, gap = high - low, max(low - value, value - high)
    if not 0 < _SPANS_APART * span < gap:
        return False
    has_scale = np.count_nonzero(others[first : last + 1]) >= _FEWEST_FOR_A_SCALE
    is_alone = others[np.abs(values - value) <= span].sum() <= _MOST_NEIGHBOURS * counts[end]
    return bool(is_alone and (has_scale or gap > _SPANS_APART_FROM_FEW * span))
