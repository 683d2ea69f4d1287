"""An estimate is a value and each row's influence on it.

The influences sum to zero and their squares to the value's variance, so one formula gives the interval of any metric,
and of the difference between two on the same rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.estimation.design import Design, Weights


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number computed from a sample of rows. Subtract two that come from the same rows to compare them."""

    value: float
    influence: Floats
    entities: Ints | None = None  # rows of one entity are not independent, so their influences add up first

    @property
    def error(self) -> float:
        if self.entities is None:
            return float(np.sqrt(np.square(self.influence).sum()))
        sums = self._by_entity
        return float(np.sqrt(np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)))

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's, for the error: one less than the entities, or fewer where some outweigh the rest.

        Independent rows are taken to be many.
        """
        if self.entities is None:
            return np.inf
        squares = np.square(self._by_entity)
        unevenness = squares.var() / squares.mean() ** 2 if squares.any() else 0.0  # 2, if the sums are normal
        return float(max(min(len(squares) - 1, 2 * len(squares) / max(unevenness, 1)), 1))

    @property
    def _by_entity(self) -> Floats:
        """The summed influence of each entity that has any."""
        assert self.entities is not None
        return np.bincount(self.entities, self.influence)[np.bincount(self.entities, np.abs(self.influence)) > 0]

    def reach(self, level: float = 0.95) -> float:
        """How many standard errors an interval extends either way."""
        share = (1 + level) / 2
        return float(ndtri(share) if self.entities is None else stdtrit(self.degrees_of_freedom, share))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = self.reach(level) * self.error
        return self.value - margin, self.value + margin

    def __sub__(self, other: "Estimate") -> "Estimate":
        entities = other.entities if self.entities is None else self.entities
        return Estimate(self.value - other.value, self.influence - other.influence, entities)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        if not other.value:
            return undefined(len(self.influence))
        value = self.value / other.value
        return Estimate(value, (self.influence - value * other.influence) / other.value, self.entities)


def mean(values: Floats, weights: Weights = None) -> Estimate:
    """The weighted mean of the values."""
    shares = weight_shares(len(values), weights)
    value = float((shares * values).sum())
    return Estimate(value, shares * (values - value), getattr(weights, "entities", None))


def ratio(numerators: Floats, denominators: Floats, weights: Weights = None) -> Estimate:
    """One weighted sum over another."""
    return mean(numerators, weights) / mean(denominators, weights)


def effective_rows(weights: Floats | Design) -> float:
    """Kish's count: how many equally weighted rows, or entities, would give as sure an average."""
    if isinstance(weights, Design):
        weights = weights.weights if weights.entities is None else np.bincount(weights.entities, weights.weights)
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


def weight_shares(rows: int, weights: Weights) -> Floats:
    """Each row's share of the total weight."""
    if weights is None:
        return np.full(rows, 1 / max(rows, 1))
    amounts = weights.weights if isinstance(weights, Design) else weights
    return amounts / amounts.sum()


def undefined(rows: int) -> Estimate:
    """For a number that these rows do not give, such as the AUC of one class."""
    return Estimate(np.nan, np.zeros(rows))


def slope(x: Floats, y: Floats, weights: Weights = None) -> Estimate:
    """The weighted least-squares slope of y on x, with the error that allows for unequal variances (HC0)."""
    x, y = x - mean(x, weights).value, y - mean(y, weights).value
    variance = mean(np.square(x), weights).value
    if not variance > 0:
        return Estimate(0.0, np.zeros(len(x)))
    value = mean(x * y, weights).value / variance
    residual = mean(x * (y - value * x), weights)
    return Estimate(value, residual.influence / variance, residual.entities)
