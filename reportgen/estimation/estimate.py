"""An estimate is a value and each row's influence on it.

The influences sum to zero and their squares to the value's variance, so one formula gives the interval of any metric,
and of the difference between two on the same rows. A bootstrap puts its resamples in the place of the rows.
"""

from dataclasses import dataclass, replace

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
    resampled: float | None = None  # if the influences are those of resamples: the degrees of freedom

    @property
    def error(self) -> float:
        if self.entities is None:
            return float(np.sqrt(np.square(self.influence).sum()))
        sums = self._by_entity
        return float(np.sqrt(np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)))

    @property
    def design_effect(self) -> float:
        """How many times larger its variance is for the rows' sharing entities."""
        if_independent = float(np.square(self.influence).sum())
        return max(self.error**2 / if_independent, 1.0) if if_independent and self.entities is not None else 1.0

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's, for the error: one less than the entities, or fewer where some outweigh the rest.

        Independent rows are taken to be many.
        """
        if self.entities is None:
            return self.resampled or np.inf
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
        freedom = self.degrees_of_freedom
        return float(ndtri(share) if freedom == np.inf else stdtrit(freedom, share))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = self.reach(level) * self.error
        return self.value - margin, self.value + margin

    def __sub__(self, other: "Estimate") -> "Estimate":
        if np.isnan(self.value - other.value):  # a function that gives no value gives no influences either
            return replace(other, value=np.nan, influence=np.zeros(len(other.influence)))
        self._require_alike(other)
        entities = other.entities if self.entities is None else self.entities
        return Estimate(self.value - other.value, self.influence - other.influence, entities, self.resampled)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        self._require_alike(other)
        if not other.value:
            return replace(undefined(len(self.influence)), resampled=self.resampled)
        value = self.value / other.value
        return replace(self, value=value, influence=(self.influence - value * other.influence) / other.value)

    def log_over(self, other: "Estimate") -> "Estimate | None":
        """The log of their ratio, paired. None unless both are above zero."""
        if not (self.value > 0 and other.value > 0):
            return None
        ratio = self / other
        return replace(ratio, value=float(np.log(ratio.value)), influence=ratio.influence / ratio.value)

    def _require_alike(self, other: "Estimate") -> None:
        if (self.resampled is None) != (other.resampled is None):
            raise TypeError("A bootstrapped estimate can be paired only with another.")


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
