"""Measures of fit, each with its sampling error.

A metric gives its value and each row's influence on that value. The influences sum to zero and their squares to the
value's variance, so one formula gives the interval of any metric, and of the difference between two on the same rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, suggest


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
    shares = _shares(len(values), weights)
    value = float((shares * values).sum())
    return Estimate(value, shares * (values - value))


def effective_rows(weights: Floats) -> float:
    """Kish's count: how many equally weighted rows would give as sure an average."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if len(weights) else 0.0


@dataclass(frozen=True)
class Metric:
    """Call it with targets and predictions, or with class positions and a column of probabilities for each class."""

    name: str
    label: str
    measure: Callable[[Floats, Floats, Floats], Estimate]
    higher_is_better: bool = False

    def __call__(self, truth: Floats | Ints, predicted: Floats, weights: Floats | None = None) -> Estimate:
        return self.measure(np.asarray(truth), predicted, _shares(len(truth), weights))

    def loss(self, truth: Floats | Ints, predicted: Floats, weights: Floats | None = None) -> Estimate:
        """The metric with its sign set so that lower is better."""
        score = self(truth, predicted, weights)
        return Estimate(-score.value, -score.influence) if self.higher_is_better else score


def metrics_for(task: str, positive: int | None = None, threshold: float | None = None) -> dict[str, Metric]:
    """The metrics that suit a task, the default first. Accuracy follows a binary model's own threshold."""
    if task == "regression":
        metrics = [
            Metric("rmse", "RMSE", _rmse),
            Metric("mae", "mean absolute error", lambda y, p, w: mean(np.abs(p - y), w)),
            Metric("mse", "mean squared error", lambda y, p, w: mean(np.square(p - y), w)),
            Metric("r2", "R²", _r2, higher_is_better=True),
        ]
    else:
        metrics = [
            Metric("brier", "Brier score", lambda y, p, w: mean(squared_errors(y, p), w)),
            Metric("log_loss", "log loss", _log_loss),
            Metric("auc", "AUC", _auc, higher_is_better=True),
            Metric("accuracy", "accuracy", partial(_accuracy, positive, threshold), higher_is_better=True),
        ]
    return {metric.name: metric for metric in metrics}


def choose(name: str | None, metrics: dict[str, Metric]) -> Metric:
    if name is None:
        return next(iter(metrics.values()))
    if name not in metrics:
        raise InputError(f"There is no metric {name!r} for this kind of model. {suggest(name, metrics)}")
    return metrics[name]


def squared_errors(truth: Floats | Ints, predicted: Floats) -> Floats:
    """Each row's part in the mean squared error, or in the Brier score: 0 to 1 for two classes, 0 to 2 for more."""
    if predicted.ndim == 1:
        return np.square(predicted - truth)
    if predicted.shape[1] == 2:
        return np.square(predicted[:, 1] - truth)
    return np.einsum("rk,rk->r", predicted, predicted) - 2 * _of_true_class(truth, predicted) + 1


def decided(probabilities: Floats, positive: int | None, threshold: float | None) -> Ints:
    """The position of each row's likeliest class, or of the class that a binary model's threshold gives it."""
    if positive is None or threshold is None or threshold == 0.5:
        return probabilities.argmax(axis=1)
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)


def _shares(rows: int, weights: Floats | None) -> Floats:
    return np.full(rows, 1 / max(rows, 1)) if weights is None else weights / weights.sum()


def _of_true_class(truth: Floats | Ints, predicted: Floats) -> Floats:
    return predicted[np.arange(len(truth)), np.asarray(truth, np.intp)]


def _rmse(truth: Floats, predicted: Floats, shares: Floats) -> Estimate:
    squared = mean(np.square(predicted - truth), shares)
    root = squared.value**0.5
    return Estimate(root, squared.influence / (2 * root or 1))


def _r2(truth: Floats, predicted: Floats, shares: Floats) -> Estimate:
    if np.ptp(truth) == 0:
        return Estimate(np.nan, np.zeros(len(truth)))
    left = mean(np.square(predicted - truth), shares)
    total = mean(np.square(truth - mean(truth, shares).value), shares)
    ratio = left.value / total.value
    return Estimate(1 - ratio, (ratio * total.influence - left.influence) / total.value)


def _log_loss(truth: Floats, predicted: Floats, shares: Floats) -> Estimate:
    return mean(-np.log(np.maximum(_of_true_class(truth, predicted), np.finfo(float).eps)), shares)


def _accuracy(
    positive: int | None, threshold: float | None, truth: Floats, predicted: Floats, shares: Floats
) -> Estimate:
    return mean((decided(predicted, positive, threshold) == truth).astype(float), shares)


def _auc(truth: Floats, predicted: Floats, shares: Floats) -> Estimate:
    """With several classes, the plain average over the classes present of each against the rest."""
    present = np.unique(truth[shares > 0]).astype(np.intp)
    if len(present) < 2:
        return Estimate(np.nan, np.zeros(len(truth)))
    each = [_one_auc(truth == k, predicted[:, k], shares) for k in (present if predicted.shape[1] > 2 else [1])]
    return Estimate(float(np.mean([one.value for one in each])), np.mean([one.influence for one in each], axis=0))


def _one_auc(is_event: np.ndarray, scores: Floats, shares: Floats) -> Estimate:
    """DeLong's form: each row is placed among the rows of the other kind."""
    # Rounding keeps ties tied, in whichever order the trees were added up.
    _, ranks = np.unique(scores.round(12), return_inverse=True)

    def placed_among(weights: Floats) -> Floats:
        mass = np.bincount(ranks, weights / weights.sum())
        return (mass.cumsum() - mass / 2)[ranks]

    events, others = shares * is_event, shares * ~is_event
    of_events, of_others = mean(placed_among(others), events), mean(1 - placed_among(events), others)
    return Estimate(of_events.value, of_events.influence + of_others.influence)
