"""The registry of metrics. Each gives an estimate with its sampling error, and works wherever a metric is named."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, suggest
from reportgen.estimation import measures
from reportgen.estimation.estimate import Estimate, effective_rows, mean, weight_shares
from reportgen.estimation.intervals import Score, loss_interval, share_interval
from reportgen.estimation.measures import DecisionRule, Predictions, decided, squared_errors

__all__ = [
    "Estimate",
    "Metric",
    "Score",
    "choose",
    "decided",
    "effective_rows",
    "mean",
    "metrics_for",
    "squared_errors",
]

_FEWEST_FOR_AN_INTERVAL = 3


@dataclass(frozen=True)
class Metric:
    """Call it with targets and predictions, or with class positions and a column of probabilities for each class.

    Pass a classifier's own `decided` where you have them. Otherwise they follow from its probabilities and threshold.
    """

    name: str
    label: str
    measure: Callable[[Predictions], Estimate]
    tasks: tuple[str, ...]
    # An error is 0 or more, and an amount is an error in the target's unit. A rate is a share of rows, and an index
    # any other number from 0 to 1. A fit is 1 less a ratio of errors.
    scale: Literal["error", "amount", "rate", "index", "fit"] = "error"
    higher_is_better: bool = False
    needs_probabilities: bool = False
    of_explained_class: bool = False
    long_label: str = ""  # if `label` is an abbreviation
    meaning: str = ""  # a sentence, for readers who may not know it
    rows_behind: Callable[[Predictions], float] = measures.all_rows
    rule: DecisionRule = DecisionRule()  # noqa: RUF009 (frozen)

    def __call__(
        self, truth: Floats | Ints, predicted: Floats, weights: Floats | None = None, decided: Ints | None = None
    ) -> Estimate:
        return self.measure(self._predictions(truth, predicted, weights, decided))

    def loss(self, truth: Floats | Ints, predicted: Floats, weights: Floats | None = None) -> Estimate:
        """The metric with its sign set so that lower is better."""
        score = self(truth, predicted, weights)
        return Estimate(-score.value, -score.influence) if self.higher_is_better else score

    def score(
        self, truth: Floats | Ints, predicted: Floats, weights: Floats | None = None, decided: Ints | None = None
    ) -> Score:
        """The value, with a 95% interval that stays inside the metric's own range."""
        given = self._predictions(truth, predicted, weights, decided)
        found = self.measure(given)
        if np.isnan(found.value) or len(truth) < _FEWEST_FOR_AN_INTERVAL:
            return Score(found.value)
        rows = self.rows_behind(given)
        if self.scale in ("rate", "index"):
            return share_interval(found, rows)
        if self.scale != "fit":
            return loss_interval(found, rows)
        unexplained = loss_interval(Estimate(1 - found.value, found.influence), rows)
        return Score(found.value, 1 - unexplained.high, 1 - unexplained.low)

    @property
    def full_label(self) -> str:
        return self.long_label or self.label

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        return -np.inf if self.scale == "fit" else 0, np.inf if self.scale in ("error", "amount") else 1

    def format(self, value: float) -> str:
        """A value as text, without the target's unit."""
        if self.scale == "rate":
            return words.percent(value, 1)
        if self.scale in ("error", "amount") or abs(value) >= 10:
            return words.number(value)
        return ">0.999" if 0.9995 <= value < 1 - 1e-12 else words.aligned([0.5])(value)

    def _predictions(
        self, truth: Floats | Ints, predicted: Floats, weights: Floats | None, decided: Ints | None
    ) -> Predictions:
        return Predictions(
            cast("Floats | Ints", np.asarray(truth)), predicted, weight_shares(len(truth), weights), self.rule, decided
        )


_AMOUNTS, _TWO_CLASSES, _CLASSES = ("regression",), ("binary",), ("binary", "multiclass")


# The first that suits a task is its default.
_REGISTRY = (
    Metric("rmse", "RMSE", measures.rmse, _AMOUNTS, "amount", long_label="root mean squared error"),
    Metric("mae", "mean absolute error", measures.mae, _AMOUNTS, "amount"),
    Metric("mse", "mean squared error", measures.mse, _AMOUNTS),
    Metric(
        "r2",
        "R²",
        measures.r2,
        _AMOUNTS,
        "fit",
        higher_is_better=True,
        meaning="R² is the share of the outcome's variance that the predictions explain.",
    ),
    Metric(
        "brier",
        "Brier score",
        measures.mse,
        _CLASSES,
        needs_probabilities=True,
        meaning="The Brier score is the mean squared error of the probabilities.",
    ),
    Metric("log_loss", "log loss", measures.log_loss, _CLASSES, needs_probabilities=True),
    Metric(
        "auc",
        "AUC",
        measures.auc,
        _CLASSES,
        "index",
        higher_is_better=True,
        needs_probabilities=True,
        meaning="AUC is how often a row of a class is ranked above a row that is not: 0.5 is guessing.",
        rows_behind=measures.pairs_by_class,
    ),
    Metric("accuracy", "accuracy", measures.accuracy, _CLASSES, "rate", higher_is_better=True),
    Metric("error_rate", "error rate", measures.error_rate, _CLASSES, "rate"),
    Metric(
        "balanced_accuracy",
        "balanced accuracy",
        measures.balanced_accuracy,
        _CLASSES,
        "rate",
        higher_is_better=True,
        rows_behind=measures.rows_by_class,
    ),
    Metric(
        "precision",
        "precision",
        measures.precision,
        _TWO_CLASSES,
        "rate",
        higher_is_better=True,
        of_explained_class=True,
        rows_behind=measures.selected_rows,
    ),
    Metric(
        "recall",
        "recall",
        measures.recall,
        _TWO_CLASSES,
        "rate",
        higher_is_better=True,
        of_explained_class=True,
        rows_behind=measures.actual_rows,
    ),
    Metric(
        "f1",
        "F1 score",
        measures.f1,
        _TWO_CLASSES,
        "index",
        higher_is_better=True,
        of_explained_class=True,
        rows_behind=measures.selected_or_actual_rows,
    ),
)


def metrics_for(
    task: str, positive: int | None = None, threshold: float | None = None, explained: int = 1
) -> dict[str, Metric]:
    """The metrics that suit a task, the default first. Those of decisions follow a binary model's own threshold."""
    rule = DecisionRule(explained, positive, threshold)
    return {metric.name: replace(metric, rule=rule) for metric in _REGISTRY if task in metric.tasks}


def choose(name: str | None, metrics: Mapping[str, Metric]) -> Metric:
    if name is None:
        return next(iter(metrics.values()))
    if name not in metrics:
        raise InputError(f"There is no metric {name!r} for this kind of model. {suggest(name, metrics)}")
    return metrics[name]
