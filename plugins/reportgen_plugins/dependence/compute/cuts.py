"""The cut points of a term that is a step function, found by asking the model between the values that were met."""

from collections.abc import Callable

import numpy as np

from reportgen import Column, Context, InputError
from reportgen.arrays import Bools, Floats

_PARTS, _ROUNDS = 64, 3  # which narrows a cut to four millionths of the distance between its neighbours
_FAR = 10  # times the column's range
_MOST_DIGITS = 6

Agreement = Callable[[Floats], Bools]  # for rows of values, one row for each end of a bin: whether each is in that bin


def bin_labels(
    ctx: Context, column: Column, lowest: Floats, highest: Floats, terms: Floats, slack: float
) -> list[str] | None:
    """Such as "< 2.5" or "30 to 64". None unless the model takes any number in the column.

    Each end of each bin is sought by itself, as a bin that these rows do not reach may lie between two that they do.
    """
    if column.kind != "number" or not column.takes_new_values:
        return None
    numbers = column.numbers()
    is_whole = not (numbers[np.isfinite(numbers)] % 1).any()
    # A model that is only checked to be a sum may not be defined beyond the data.
    reach = _FAR * (highest[-1] - lowest[0]) if ctx.explainer.capabilities.exact else 0
    below, above = lowest[0] - reach, highest[-1] + reach

    def agrees(values: Floats) -> Bools:
        found = ctx.explainer.term(ctx.X.iloc[:1], column.name, column.from_numbers(values.ravel()))
        return np.abs(found.reshape(values.shape) - np.tile(terms, 2)[:, None]) <= slack

    inside = np.append(lowest, highest)
    outside = np.concatenate([[below], highest[:-1], lowest[1:], [above]])
    try:
        is_open = _open_ends(agrees, lowest == highest, below, above) & bool(reach)
        inside, outside = _narrowed(agrees, inside, outside, is_whole)
        ends = inside if is_whole else np.array([*map(_roundest, inside.tolist(), outside.tolist())])
        is_included = agrees(ends[:, None])[:, 0]
    except InputError:  # it takes only the values that it knows
        return None
    ends = np.where(is_open, np.repeat([-np.inf, np.inf], len(terms)), ends)
    return [_label(column, *ends[at :: len(terms)], *is_included[at :: len(terms)]) for at in range(len(terms))]


def _open_ends(agrees: Agreement, is_single: Bools, below: float, above: float) -> Bools:
    """Which bins run on without end: the outermost, or the next if that is one special code, such as −9."""
    n_bins = len(is_single)
    is_outermost = np.zeros(2 * n_bins, bool)
    is_outermost[[0, 1, -2, -1]] = True, is_single[0], is_single[-1], True
    return is_outermost & agrees(np.repeat([below, above], n_bins)[:, None])[:, 0]


def _narrowed(agrees: Agreement, inside: Floats, outside: Floats, is_whole: bool) -> tuple[Floats, Floats]:
    """The last value in each bin and the first beyond it."""
    ends = np.arange(len(inside))
    for _ in range(2 * _ROUNDS if is_whole else _ROUNDS):
        if is_whole and (np.abs(outside - inside) <= 1).all():
            break
        tried = np.linspace(inside, outside, _PARTS + 1, axis=1)
        tried = tried.round() if is_whole else tried
        is_in = agrees(tried)
        is_in[:, 0], is_in[:, -1] = True, False
        first_out = is_in.argmin(axis=1)
        inside, outside = tried[ends, first_out - 1], tried[ends, first_out]
    return inside, outside


def _roundest(inside: float, outside: float) -> float:
    """A round number between the two, as a person would choose. Otherwise the greater, as bins start at their cut."""
    low, high = sorted((inside, outside))
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, _MOST_DIGITS + 1))
    return next((number for number in (0.0, *rounded) if low <= number <= high), high)


def _label(column: Column, low: float, high: float, has_low: bool, has_high: bool) -> str:
    start, end = (column.show(number) if column.word(number) else column.spell(number) for number in (low, high))
    if np.isinf(low):
        return f"{'≤' if has_high else '<'} {end}"
    if np.isinf(high):
        return f"{'≥' if has_low else '>'} {start}"
    return start if start == end else f"{'' if has_low else '> '}{start} to {'' if has_high else '< '}{end}"
