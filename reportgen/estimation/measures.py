"""The formula of each metric, with each row's influence on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.estimation.design import Design
from reportgen.estimation.estimate import Estimate, effective_rows, mean, undefined


@dataclass(frozen=True)
class MetricSettings:
    """What a metric needs to know of the outcome."""

    explained: int = 1  # the class that precision and recall are of
    positive: int | None = None  # the class that the threshold is on
    threshold: float | None = None
    stated: bool = False  # the threshold is the owner's, not the model's own
    power: float = 1.0  # of the Tweedie deviance: 1 is Poisson's, and 2 the gamma's
    quantile: float = 0.5
    event: int = 1  # the class for which rows are selected
    selects_low: bool = False  # amounts are selected below the threshold


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a metric measures."""

    truth: Floats | Ints  # numbers, or the positions of the classes
    predicted: Floats  # a number for each row, or rows by classes
    weights: Floats  # adding up to 1
    settings: MetricSettings
    design: Design  # with the weights as they were given
    own_decisions: Ints | None = None
    donors: Ints | None = None  # after a shuffle, the row whose value each one has

    @property
    def exposure(self) -> Floats | None:
        """If the numbers are per unit of it."""
        return self.design.exposure

    @cached_property
    def decided(self) -> Ints:
        if self.own_decisions is not None:
            return self.own_decisions
        if self.predicted.ndim == 1:
            assert self.settings.threshold is not None
            return ((self.predicted < self.settings.threshold) == self.settings.selects_low).astype(np.intp)
        return decided(self.predicted, self.settings.positive, self.settings.threshold, stated=self.settings.stated)

    @property
    def is_right(self) -> Floats:
        return (self.decided == self.truth).astype(float)

    @property
    def is_actual(self) -> Bools:
        return self.truth == self.settings.explained

    @property
    def is_selected(self) -> Bools:
        return self.decided == self.settings.explained


def squared_errors(truth: Floats | Ints, predicted: Floats) -> Floats:
    """Each row's part in the mean squared error, or in the Brier score: 0 to 1 for two classes, 0 to 2 for more."""
    if predicted.ndim == 1:
        return np.square(predicted - truth)
    if predicted.shape[1] == 2:
        return np.square(predicted[:, 1] - truth)
    return np.einsum("rk,rk->r", predicted, predicted) - 2 * _of_true_class(truth, predicted) + 1


def decided(probabilities: Floats, positive: int | None, threshold: float | None, *, stated: bool = False) -> Ints:
    """The `positive` class at or above the threshold, and otherwise the likeliest other one.

    With no threshold it is each row's likeliest class, as it is at a model's own 0.5, where a tie goes to the first.
    """
    if positive is None or threshold is None or (threshold == 0.5 and not stated):
        return probabilities.argmax(axis=1)
    others = np.delete(np.arange(probabilities.shape[1]), positive)
    likeliest_other = others[0] if len(others) == 1 else others[probabilities[:, others].argmax(axis=1)]
    return np.where(probabilities[:, positive] >= threshold, positive, likeliest_other)


def mse(given: Predictions) -> Estimate:
    """For classes, this is the Brier score."""
    return mean(squared_errors(given.truth, given.predicted), given.weights)


def rmse(given: Predictions) -> Estimate:
    squared = mse(given)
    root = squared.value**0.5
    return Estimate(root, squared.influence / (2 * root or 1))


def mae(given: Predictions) -> Estimate:
    return mean(np.abs(given.predicted - given.truth), given.weights)


def r2(given: Predictions) -> Estimate:
    truth = np.asarray(given.truth, float)
    if np.ptp(truth) == 0:
        return undefined(len(truth))
    residual = mse(given)
    total = mean(np.square(truth - mean(truth, given.weights).value), given.weights)
    ratio = residual.value / total.value
    return Estimate(1 - ratio, (ratio * total.influence - residual.influence) / total.value)


def log_loss(given: Predictions) -> Estimate:
    stated = _of_true_class(given.truth, given.predicted)
    return mean(-np.log(np.maximum(stated, np.finfo(float).eps)), given.weights)


def auc(given: Predictions) -> Estimate:
    """With several classes, the plain average over the classes present of each against the rest."""
    present = np.unique(given.truth[given.weights > 0]).astype(np.intp)
    if len(present) < 2:
        return undefined(len(given.truth))
    scored = present if given.predicted.shape[1] > 2 else [1]
    each = [_binary_auc(given.truth == k, given.predicted[:, k], given.weights) for k in scored]
    return Estimate(float(np.mean([one.value for one in each])), np.mean([one.influence for one in each], axis=0))


def accuracy(given: Predictions) -> Estimate:
    return mean(given.is_right, given.weights)


def error_rate(given: Predictions) -> Estimate:
    return mean(1 - given.is_right, given.weights)


def balanced_accuracy(given: Predictions) -> Estimate:
    """The plain average of the recalls of the classes present."""
    truth, right = np.asarray(given.truth, np.intp), given.is_right
    mass = np.bincount(truth, given.weights)
    divisor = np.where(mass > 0, mass, 1)
    recalls = np.bincount(truth, given.weights * right) / divisor
    shares = given.weights / divisor[truth] / np.count_nonzero(mass)
    return Estimate(float((shares * right).sum()), shares * (right - recalls[truth]))


def precision(given: Predictions) -> Estimate:
    return _right_among(given, given.is_selected)


def recall(given: Predictions) -> Estimate:
    return _right_among(given, given.is_actual)


def f1(given: Predictions) -> Estimate:
    """2 TP / (selected + actual), in which a true positive counts twice."""
    return _right_among(given, given.is_selected.astype(int) + given.is_actual)


# A share of exactly 0 or 1 has no standard error, so its interval comes from the number of rows behind it.


def all_rows(given: Predictions) -> float:
    return effective_rows(given.weights)


def rows_by_class(given: Predictions) -> float:
    """The number of classes times the harmonic mean of their sizes."""
    counts = np.unique(given.truth, return_counts=True)[1]
    return float(len(counts) ** 2 / (1 / counts).sum())


def pairs_by_class(given: Predictions) -> float:
    return rows_by_class(given) / 2


def selected_rows(given: Predictions) -> float:
    return effective_rows(given.weights[given.is_selected])


def actual_rows(given: Predictions) -> float:
    return effective_rows(given.weights[given.is_actual])


def selected_or_actual_rows(given: Predictions) -> float:
    return effective_rows(given.weights[given.is_selected | given.is_actual])


def _right_among(given: Predictions, counted: Bools | Ints) -> Estimate:
    weights = counted * given.weights
    return mean(given.is_right, weights) if weights.any() else undefined(len(weights))


def _of_true_class(truth: Floats | Ints, predicted: Floats) -> Floats:
    return predicted[np.arange(len(truth)), np.asarray(truth, np.intp)]


def _binary_auc(is_event: Bools, scores: Floats, weights: Floats) -> Estimate:
    return concordance(weights * is_event, weights * ~is_event, scores)


def concordance(events: Floats, others: Floats, scores: Floats) -> Estimate:
    """How often a row drawn by the first weights scores above one drawn by the second, in DeLong's form."""
    ranks = dense_ranks(scores)

    def placed_among(weights: Floats) -> Floats:
        mass = np.bincount(ranks, weights / weights.sum())
        return (mass.cumsum() - mass / 2)[ranks]

    of_events, of_others = mean(placed_among(others), events), mean(1 - placed_among(events), others)
    return Estimate(of_events.value, of_events.influence + of_others.influence)


def dense_ranks(scores: Floats) -> Ints:
    # Rounding keeps ties tied, in whichever order the trees were added up.
    return np.unique(scores.round(12), return_inverse=True)[1]
