"""Each row's error, and the error that a set of rows could fairly be expected to have."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from reportgen import Context, metrics, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate

SMALL_ERROR = 0.25  # of the error of predicting the mean
_CLEAR_RATIO = 1.15  # what a ratio must exceed beyond doubt


@dataclass(frozen=True, eq=False)
class Errors:
    """Absolute errors and the predictions' sizes, or Brier scores and those that the probabilities themselves imply."""

    values: Floats
    excuse: Floats
    observed: Floats
    predicted: Floats
    weights: Floats
    classifies: bool

    def take(self, rows: Ints | Bools) -> "Errors":
        arrays = (self.values, self.excuse, self.observed, self.predicted, self.weights)
        values, excuse, observed, predicted, weights = (array[rows] for array in arrays)
        return Errors(values, excuse, observed, predicted, weights, self.classifies)

    def mean(self, values: Floats, among: Bools | bool = True) -> Estimate:
        return metrics.mean(values, self.weights * among)

    @property
    def spread(self) -> float:
        """The mean absolute error of predicting the mean outcome."""
        return self.mean(np.abs(self.observed - self.mean(self.observed).value)).value

    def expected(self, inside: Bools) -> Estimate:
        """The other rows' error, raised by as much as larger predictions or stated uncertainty account for."""
        rest, here, there = self.mean(self.values, ~inside), *(self.mean(self.excuse, s) for s in (inside, ~inside))
        if here.value <= there.value:
            return rest
        growth = here.value / there.value if there.value > 0 else np.inf
        in_proportion = Estimate(rest.value * growth, rest.influence * growth) if growth < 1e6 else None
        if self.classifies:
            return max([rest, here, in_proportion or rest], key=lambda estimate: estimate.value)
        slope, step = self.slope(~inside), here.value - there.value
        in_line = Estimate(rest.value + max(slope.value, 0) * step, rest.influence + slope.influence * step)
        if in_proportion and (not slope.error or in_line.interval()[1] > in_proportion.interval()[1]):
            return in_proportion
        return in_line

    def slope(self, among: Bools | bool = True) -> Estimate:
        """Of the least-squares line of errors on sizes. It has no error if the sizes do not vary."""
        sizes, errors = (values - self.mean(values, among).value for values in (self.excuse, self.values))
        variance = self.mean(sizes**2, among).value
        if variance <= (1e-9 * self.excuse.max()) ** 2:
            return Estimate(0.0, np.zeros(len(sizes)))
        slope = self.mean(sizes * errors, among).value / variance
        return Estimate(slope, self.mean(sizes * (errors - slope * sizes), among).influence / variance)

    def exceeds(self, inside: Bools, other: Estimate, ratio: float, chance: float) -> bool:
        """Whether these rows' error is `ratio` times the other, and clearly more than it, by a t test of the logs."""
        own = self.mean(self.values, inside)
        if own.value <= 0 or own.value < ratio * other.value:
            return False
        floor = max(other.value, 1e-6 * own.value)
        logs = Estimate(np.log(own.value / floor / _CLEAR_RATIO), own.influence / own.value - other.influence / floor)
        rows = min(effective_rows(self.weights[side]) for side in (inside, ~inside))
        return bool(logs.value > stdtrit(max(rows - 1, 1), 1 - chance) * logs.error)


def errors_of(ctx: Context) -> Errors:
    observed, predicted = ctx.observed, shared.predictions(ctx)
    if ctx.task == "regression":
        values, excuse = np.abs(observed - predicted), np.abs(predicted)
    else:
        values = shared.squared_errors(ctx)
        excuse = (1 - np.square(shared.predictions_all(ctx)).sum(axis=1)).clip(0) / (2 if ctx.task == "binary" else 1)
    return Errors(values, excuse, observed, predicted, ctx.weights, ctx.task != "regression")


def effective_rows(weights: Floats) -> float:
    return float(1 / np.square(weights / weights.sum()).sum())
