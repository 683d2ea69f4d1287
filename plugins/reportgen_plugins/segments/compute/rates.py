"""Bounds for a rate and for actual over expected that hold with few events, and with rows that share entities."""

import numpy as np
from scipy.special import gammaincinv, ndtri

from reportgen import metrics, stats
from reportgen.arrays import Floats
from reportgen.metrics import Design, Estimate, Score, effective_rows

_MOST_LOG_MARGIN = 50  # short of overflow


def rate_bounds(values: Floats, design: Design, chance: float) -> Score:
    """Clopper and Pearson's, at as many independent rows as would give so sure a rate."""
    rate, rows = metrics.mean(values, design), effective_rows(design.weights)
    if design.entities is not None:
        variance = _widened_variance(rate, chance)
        rows = min(rows, rate.value * (1 - rate.value) / variance) if variance > 1e-18 else effective_rows(design)
    return stats.rate_interval(rate.value, max(rows, 2), chance, exact=True)


def mean_bounds(values: Floats, design: Design, chance: float) -> Score:
    if design.entities is None:
        return Score(*stats.mean_with_bounds(values, design.weights, chance))
    mean = metrics.mean(values, design)
    return Score(mean.value, *mean.interval(1 - 2 * chance))


def error_bounds(errors: Floats, design: Design, chance: float) -> Score:
    """On the log scale: errors are skewed, so even bounds are both too low, and the lower may pass zero."""
    even = mean_bounds(errors, design, chance)
    if even.value <= 0:
        return even
    factor = np.exp(min(even.high / even.value - 1, _MOST_LOG_MARGIN))
    return Score(even.value, even.value / factor, even.value * factor)


def as_ratios(observed: Floats, predicted: Floats, design: Design) -> tuple[Floats, Design]:
    """Values and weights whose mean is actual over expected."""
    expected = np.maximum(predicted, 1e-9 * (np.abs(predicted).mean() or 1))
    return observed / expected, design * expected


def dispersion(ratios: Floats, design: Design) -> float:
    """The variance of the actual total over its mean, which is 1 for Poisson counts."""
    overall = metrics.mean(ratios, design)
    return overall.error**2 * float(design.weights.sum()) / overall.value if overall.value > 0 else 1.0


def ratio_bounds(ratios: Floats, design: Design, chance: float, least_dispersion: float) -> Score:
    """Garwood's bounds for a count, in units of the dispersion. Rows with few events would understate their own."""
    ratio = metrics.mean(ratios, design)
    own = _widened_variance(ratio, chance) / ratio.value if ratio.value > 0 else 0.0
    per_event = max(least_dispersion / float(design.weights.sum()), own, 1e-12)
    events = ratio.value / per_event
    low = gammaincinv(events, chance) if events > 0 else 0.0
    return Score(ratio.value, low * per_event, gammaincinv(events + 1, 1 - chance) * per_event)


def _widened_variance(estimate: Estimate, chance: float) -> float:
    """With the allowance that Student's t makes for few entities."""
    return float((estimate.error * estimate.reach(1 - 2 * chance) / ndtri(1 - chance)) ** 2)
