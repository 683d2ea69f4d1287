"""An estimate is a value and each row's influence on it.

The influences sum to zero and their squares to the value's variance, so one formula gives the interval of any metric,
and of the difference between two on the same rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number computed from a sample of rows. Subtract two that come from the same rows to compare them."""

    value: float
    influence: Floats

    @property
    def error(self) -> float:
        return float(np.sqrt(np.square(self.influence).sum()))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        reach = float(ndtri((1 + level) / 2)) * self.error
        return self.value - reach, self.value + reach

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)


def mean(values: Floats, weights: Floats | None = None) -> Estimate:
    """The weighted mean of the values."""
    shares = weight_shares(len(values), weights)
    value = float((shares * values).sum())
    return Estimate(value, shares * (values - value))


def effective_rows(weights: Floats) -> float:
    """Kish's count: how many equally weighted rows would give as sure an average."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if len(weights) else 0.0


def weight_shares(rows: int, weights: Floats | None) -> Floats:
    """Each row's share of the total weight."""
    return np.full(rows, 1 / max(rows, 1)) if weights is None else weights / weights.sum()


def undefined(rows: int) -> Estimate:
    """For a number that these rows do not give, such as the AUC of one class."""
    return Estimate(np.nan, np.zeros(rows))


def slope(x: Floats, y: Floats, weights: Floats | None = None) -> Estimate:
    """The weighted least-squares slope of y on x, with the error that allows for unequal variances (HC0)."""
    x, y = x - mean(x, weights).value, y - mean(y, weights).value
    variance = mean(np.square(x), weights).value
    if not variance > 0:
        return Estimate(0.0, np.zeros(len(x)))
    value = mean(x * y, weights).value / variance
    return Estimate(value, mean(x * (y - value * x), weights).influence / variance)
