"""Each row's error, and the error that a set of rows could fairly be expected to have."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate, effective_rows

SMALL_ERROR = 0.25  # of the error of predicting the mean
_MOST_CELLS = 200_000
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
        # Errors may grow in proportion unless the other rows rule that out, and never faster.
        if in_proportion and (not slope.error or in_line.value + 4 * in_line.error > in_proportion.value):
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
        return bool(logs.value > stats.t_quantile(rows, chance) * logs.error)


def errors_of(ctx: Context) -> Errors:
    if ctx.task != "regression":
        return _of_probabilities(ctx, slice(None), shared.predictions_all(ctx))
    predicted = shared.predictions(ctx)
    return Errors(np.abs(ctx.observed - predicted), np.abs(predicted), ctx.observed, predicted, ctx.weights, False)


def recalibrated(ctx: Context, rows: Ints) -> Errors:
    """A classifier's errors on these rows if all its log-odds were scaled and shifted by whatever fits best."""
    from scipy.optimize import minimize

    logs = np.log(shared.predictions_all(ctx)[rows].round(10).clip(1e-6))
    explained = np.arange(logs.shape[1]) == ctx.explainer.output_index
    fitted = slice(_MOST_CELLS // logs.shape[1])
    truth, weights, log_loss = ctx.truth[rows][fitted], ctx.weights[rows][fitted], ctx.explainer.metrics["log_loss"]

    def adjusted(change: Floats, part: slice) -> Floats:
        return softmax(change[0] * logs[part] + change[1] * explained, axis=1)

    best = minimize(lambda change: log_loss(truth, adjusted(change, fitted), weights).value, [1, 0], tol=1e-4)
    return _of_probabilities(ctx, rows, adjusted(best.x, slice(None)))


def _of_probabilities(ctx: Context, rows: Ints | slice, stated: Floats) -> Errors:
    doubt = (1 - np.square(stated).sum(axis=1)).clip(0) / (2 if ctx.task == "binary" else 1)
    values, predicted = metrics.squared_errors(ctx.truth[rows], stated), stated[:, ctx.explainer.output_index]
    return Errors(values, doubt, ctx.observed[rows], predicted, ctx.weights[rows], True)
