"""Intervals that stay inside the range of what they estimate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from reportgen.estimation.estimate import Estimate

_NO_ERROR = 1e-9
_WIDEST_ON_LOG_SCALE = 50


@dataclass(frozen=True)
class Score:
    """A value and its interval, by default of 95%."""

    value: float
    low: float = np.nan
    high: float = np.nan


def t_quantile(rows: float, chance: float) -> float:
    """How many standard errors the mean of so many rows lies too high with this `chance`."""
    return float(stdtrit(max(rows - 1, 1), 1 - chance))


def rate_interval(rate: float, rows: float, chance: float = 0.025, *, exact: bool = False) -> Score:
    """Jeffreys' bounds, which each err by about `chance`; or with `exact` Clopper and Pearson's, which err by less."""
    rate = float(np.clip(round(rate, 12), 0, 1))
    hits, misses = rate * rows, (1 - rate) * rows
    toward, away = (0.0, 1.0) if exact else (0.5, 0.5)  # the rows that are added on either side of a bound
    low = betaincinv(hits + toward, misses + away, chance) if hits else 0.0
    high = betaincinv(hits + away, misses + toward, 1 - chance) if misses else 1.0
    return Score(rate, min(low, rate), max(high, rate))


def share_interval(share: Estimate, rows: float) -> Score:
    """That of a rate over as many rows as would give this standard error, or over `rows` if the error is zero."""
    if share.error > _NO_ERROR:
        value = np.clip(round(share.value, 12), 0, 1)
        rows = value * (1 - value) / (share.error * share.reach() / ndtri(0.975)) ** 2
    return rate_interval(share.value, rows)


def bootstrap_interval(estimate: Estimate) -> Score:
    """Student's, but no further out than any resample went, since the range of the metric is not known."""
    low, high = estimate.interval()
    reached = estimate.value + estimate.influence * np.sqrt(len(estimate.influence) - 1)
    return Score(estimate.value, float(np.maximum(low, reached.min())), float(np.minimum(high, reached.max())))


def loss_interval(loss: Estimate, rows: float) -> Score:
    """Errors are skewed, and their mean is nearer to normal on the log scale."""
    if not loss.value > 0:
        return Score(loss.value, loss.value, loss.value)
    factor = np.exp(min(t_quantile(rows, 0.025) * loss.error / loss.value, _WIDEST_ON_LOG_SCALE))
    return Score(loss.value, loss.value / factor, loss.value * factor)


def newcombe_margin(first: Score, second: Score) -> float:
    """The margin of error of a difference, from the two bounds that face each other."""
    lower, higher = sorted((first, second), key=lambda score: score.value)
    return float(np.hypot(higher.value - higher.low, lower.high - lower.value))
