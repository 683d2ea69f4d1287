"""Small statistics that several sections use. Arrays in, numbers out."""

import numpy as np
from numpy.typing import ArrayLike

from reportgen.arrays import Floats, Ints
from reportgen.estimation.design import Design
from reportgen.estimation.estimate import Estimate, effective_rows, mean, ratio, slope
from reportgen.estimation.intervals import newcombe_margin, rate_interval, share_interval, t_quantile

__all__ = [
    "BIAS_LIMIT",
    "RATE_FACTOR_LIMIT",
    "RATE_GAP_LIMIT",
    "beyond_range",
    "bin_edges",
    "binned",
    "cramers_v",
    "explained_share",
    "least_score_move",
    "least_share_move",
    "mean_with_bounds",
    "newcombe_margin",
    "population_stability_index",
    "quantile",
    "rate_factor",
    "rate_interval",
    "relative_bias",
    "share_interval",
    "slope",
    "t_quantile",
    "variance",
]

BIAS_LIMIT = 0.05  # from which a `relative_bias` matters
RATE_GAP_LIMIT = 0.05  # the same, between a stated and an actual rate
RATE_FACTOR_LIMIT = 1.5

_LEAST_OF_SPREAD = 0.25  # a move in the mean score, as a share of the scores' standard deviation
_LEAST_OF_LEVEL = 0.2  # a move in a rate or a positive amount, as a share of it
_SLIGHT_OF_PROBABILITY = 0.05  # the same, under which a probability's move is slight however alike the scores are
_LEAST_SELECTED = 0.002  # of all rows


def quantile(values: Floats | Ints, levels: ArrayLike, weights: Floats) -> Floats:
    """Weighted quantiles of the values, or of each of their columns: the least value with that share at or below it."""
    if values.ndim > 1:
        return np.stack([quantile(column, levels, weights) for column in values.T], axis=-1)
    order = np.argsort(values, kind="stable")
    mass = np.cumsum(weights[order])
    places = np.searchsorted(mass / mass[-1], levels).clip(max=len(values) - 1)
    return np.asarray(values[order[places]], float)


def variance(values: Floats | Ints, weights: Floats | None = None) -> Floats:
    """The weighted variance of the values, or of each of their columns."""
    return np.average(np.square(values - np.average(values, axis=0, weights=weights)), axis=0, weights=weights)


def mean_with_bounds(values: Floats, weights: Floats, chance: float = 0.025) -> tuple[float, float, float]:
    """The weighted mean, and Student's bounds that each err by `chance`. For a single row they are NaN."""
    found, rows = mean(values, weights), effective_rows(weights)
    rows = max(rows, 2) if len(values) > 1 else np.nan
    reach = t_quantile(rows, chance) * found.error * (rows / (rows - 1)) ** 0.5
    return found.value, found.value - reach, found.value + reach


def bin_edges(values: Floats, many: int, fewest: int = 0) -> Floats:
    """The upper ends of bins of about equal size, but for the last. With few distinct values, each is an edge.

    A bin of under `fewest` values joins the one above it, or if it is the last, the one below.
    """
    finite = values[np.isfinite(values)]
    edges = np.unique(finite)
    if len(edges) > many:
        edges = np.unique(np.quantile(finite, np.arange(1, many) / many, method="lower"))
    if not fewest:
        return edges
    kept, already_binned = [], 0
    for edge, at_or_below in zip(edges, np.searchsorted(np.sort(finite), edges, "right"), strict=True):
        if min(at_or_below - already_binned, len(finite) - at_or_below) >= fewest:
            kept.append(edge)
            already_binned = at_or_below
    return np.array(kept, float)


def binned(values: Floats, many: int, fewest: int = 0) -> Ints:
    """Each value's bin, among those of `bin_edges`. Ties stay together, and missing values have the last bin."""
    return np.where(np.isnan(values), many + 1, np.searchsorted(bin_edges(values, many, fewest), values))


def beyond_range(values: Floats, seen: Floats) -> Ints:
    """−1 below the range of `seen`, 1 above it, and otherwise 0. An infinity that was seen does not stretch it."""
    finite = seen[np.isfinite(seen)]
    above, below = values > finite.max(initial=-np.inf), values < finite.min(initial=np.inf)
    return np.where(np.isin(values, np.unique(seen[np.isinf(seen)])), 0, np.where(above, 1, np.where(below, -1, 0)))


def population_stability_index(before: Floats, after: Floats, rows_before: float, rows_after: float) -> float:
    """Σ (q − p) ln(q / p) over the bins' shares. A bin that one sample lacks is given half a row of it."""
    is_used = (before > 0) | (after > 0)
    p = np.where(before > 0, before, 0.5 / rows_before)[is_used]
    q = np.where(after > 0, after, 0.5 / rows_after)[is_used]
    return float(((q - p) * np.log(q / p)).sum())


def least_score_move(mean: float, spread: float, *, is_probability: bool, is_never_negative: bool) -> float:
    """The least move that matters in the mean of scores with this standard deviation."""
    limit = _LEAST_OF_SPREAD * spread
    if is_probability:
        rarer = min(mean, 1 - mean)
        return float(np.clip(limit, _SLIGHT_OF_PROBABILITY * rarer, _LEAST_OF_LEVEL * rarer))
    return min(limit, _LEAST_OF_LEVEL * mean) if is_never_negative else limit


def least_share_move(share: float) -> float:
    """The least move that matters in the share of rows that is selected."""
    return max(_LEAST_OF_LEVEL * min(share, 1 - share), _LEAST_SELECTED)


def relative_bias(truth: Floats | Ints, predicted: Floats, design: Design) -> Estimate:
    """The size of the errors' sum over that of the outcomes' sizes, so a target centred on zero is judged fairly."""
    errors = predicted - truth
    return ratio(np.sign(mean(errors, design).value) * errors, np.abs(truth) * 1.0, design)


def rate_factor(stated: float, actual: float, rows: float) -> float:
    """The larger of the stated and the actual rate over the smaller, for the rarer of the event and its absence."""
    rates = np.array([stated, actual])
    rarer = (rates if actual <= 0.5 else 1 - rates).clip(min=0.5 / rows)
    return float(rarer.max() / rarer.min())


def explained_share(values: Floats, codes: Ints) -> float:
    """The share of the values' variance that lies between the groups, less what so many groups give by chance."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if len(values) <= len(sizes) or not np.ptp(values):
        return 0.0
    within = np.square(values - (np.bincount(codes, values) / sizes)[codes]).sum() / (len(values) - len(sizes))
    return max(1 - float(within / values.var(ddof=1)), 0.0)


def cramers_v(first: Ints, second: Ints) -> float:
    """How nearly two sets of codes, each counted from 0, settle each other. This is Bergsma's corrected form."""
    rows, height, width = len(first), first.max() + 1, second.max() + 1
    cells, counts = np.unique(first * width + second, return_counts=True)
    phi = (counts**2 / (np.bincount(first)[cells // width] * np.bincount(second)[cells % width])).sum() - 1
    room = min(levels - 1 - (levels - 1) ** 2 / (rows - 1) for levels in (height, width))
    if rows < 2 * max(height, width) or room <= 0:
        return 0.0
    return float(np.sqrt(max(phi - (height - 1) * (width - 1) / (rows - 1), 0) / room))
