"""What a model predicts: its metrics and loss, its unit, its cut-off, and the words for it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.data.targets import as_amounts, as_class_positions
from reportgen.digits import Digits, in_full
from reportgen.metrics import Metric, decided, metrics_for, squared_errors

Task = Literal["regression", "binary", "multiclass"]


@dataclass(frozen=True, kw_only=True)
class Outcome(ABC):
    """Ask it for what differs between kinds of outcome, rather than branch on `task`."""

    task: ClassVar[Task]
    is_class: ClassVar[bool]  # if so, the explained prediction is a probability
    bounds: ClassVar[tuple[float, float]]  # of that prediction
    change_factor: ClassVar[int]  # takes a difference between predictions to `change_unit`
    usual_metrics: ClassVar[tuple[str, ...]]  # for a table of results, the headline first
    recorded_metrics: ClassVar[tuple[str, ...]]  # for the record, whichever sections ran

    index: int = 0  # the position of the explained class or target
    target: str = "the target"  # its label
    unit: str = ""
    digits: Digits = Digits()  # noqa: RUF009 (frozen)
    classes: tuple[Any, ...] = ()
    positive: int | None = None  # the position of a binary model's positive class
    threshold: float | None = None  # the model's cut-off on that class's probability
    has_probabilities: bool = False  # a classifier that only names a class has none

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """All that suit it, the default first."""
        return metrics_for(self.task, self.positive, self.threshold, self.index)

    @property
    def meaningful_metrics(self) -> dict[str, Metric]:
        """Those that say something of this model, the usual ones first."""
        ordered = (self.metrics[name] for name in (*self.usual_metrics, *self.metrics))
        return {one.name: one for one in ordered if self.has_probabilities or not one.needs_probabilities}

    @property
    def loss(self) -> Metric:
        """The metric by which errors are compared. It rises with the mean of `row_losses`."""
        return next(iter(self.metrics.values()))

    def row_losses(self, truth: Floats | Ints, predicted: Floats) -> Floats:
        return squared_errors(truth, predicted)

    @abstractmethod
    def loss_from(self, mean_row_loss: float) -> float:
        """The value of `loss` that goes with a mean of `row_losses`."""

    @abstractmethod
    def constant(self, truth: Floats | Ints, weights: Floats) -> Floats:
        """The one prediction with the least loss on these rows."""

    @abstractmethod
    def truth(self, y: pd.Series, name: str = "y") -> Floats | Ints:
        """The targets as metrics take them: numbers, or positions in `classes`."""

    @abstractmethod
    def observed(self, truth: Floats | Ints) -> Floats:
        """The targets on the scale of the explained prediction."""

    @abstractmethod
    def for_metrics(self, outputs: Floats) -> Floats:
        """From rows by the model's outputs, to what metrics take."""

    def decide(self, predicted: Floats) -> Ints | None:
        """The decisions that the model's cut-off would make of anyone's predictions. None if it makes none."""
        return None

    @property
    def cut_off(self) -> float | None:
        """The model's own cut-off, on the scale of the explained prediction."""
        return None

    @property
    @abstractmethod
    def phrase(self) -> str:
        """For a sentence: "price", or "the probability that status is bad"."""

    @property
    @abstractmethod
    def change_unit(self) -> str:
        """The unit of a difference between predictions: "USD", "points" or none."""

    def for_class(self, preposition: str = "for") -> str:
        """Where one of many classes is followed, words such as ` for “setosa”` to add to a sentence. Else none."""
        return ""

    @abstractmethod
    def format(self, prediction: float) -> str:
        """A prediction or an outcome without its unit, for a table: "18,800", or "35%"."""

    @abstractmethod
    def show(self, prediction: float) -> str:
        """The same for a sentence: "18,800 USD", or "34.5%"."""

    def show_case(self, outcome: float) -> str:
        """`show` for what is, or may be, one row's own outcome."""
        return self.show(outcome)

    def show_error(self, error: float) -> str:
        """The size of an error, with the target's unit if it has one. Errors are compared by ratio, so get 3 digits."""
        return f"{words.number(error)} {self.unit}".strip()

    @abstractmethod
    def show_change(self, change: float, *, signed: bool = True) -> str:
        """A difference between predictions: "+1,200 USD", or "−3.2 points"."""

    def show_metric(self, metric: Metric, value: float) -> str:
        """With the target's unit, where the metric has it."""
        return self.show_error(value) if metric.scale == "amount" else metric.format(value)


@dataclass(frozen=True, kw_only=True)
class Amount(Outcome):
    task = "regression"
    is_class = False
    bounds = (-np.inf, np.inf)
    change_factor = 1
    usual_metrics = ("rmse", "mae", "r2")
    recorded_metrics = ("rmse", "mae", "mse", "r2")

    def loss_from(self, mean_row_loss: float) -> float:
        return float(np.sqrt(mean_row_loss))

    def constant(self, truth: Floats | Ints, weights: Floats) -> Floats:
        return np.asarray(np.average(truth, weights=weights))

    def truth(self, y: pd.Series, name: str = "y") -> Floats:
        return as_amounts(y, name)

    def observed(self, truth: Floats | Ints) -> Floats:
        return truth.astype(float)

    def for_metrics(self, outputs: Floats) -> Floats:
        return outputs[:, self.index]

    @property
    def phrase(self) -> str:
        return self.target

    @property
    def change_unit(self) -> str:
        return self.unit

    def format(self, prediction: float) -> str:
        return self.digits.text(prediction)

    def show(self, prediction: float) -> str:
        return f"{self.format(prediction)} {self.unit}".strip()

    def show_case(self, outcome: float) -> str:
        return f"{in_full(self.digits.coarse(outcome))} {self.unit}".strip()

    def show_change(self, change: float, *, signed: bool = True) -> str:
        return f"{self.digits.change_text(change, signed=signed)} {self.unit}".strip()


@dataclass(frozen=True, kw_only=True)
class _Class(Outcome):
    is_class = True
    bounds = (0.0, 1.0)
    change_factor = 100
    recorded_metrics = ("brier", "log_loss", "auc", "accuracy")

    def loss_from(self, mean_row_loss: float) -> float:
        return float(mean_row_loss)

    def constant(self, truth: Floats | Ints, weights: Floats) -> Floats:
        return np.bincount(np.asarray(truth, np.intp), weights, len(self.classes)) / weights.sum()

    def truth(self, y: pd.Series, name: str = "y") -> Ints:
        return as_class_positions(y, self.classes, name)

    def observed(self, truth: Floats | Ints) -> Floats:
        return (truth == self.index).astype(float)

    def for_metrics(self, outputs: Floats) -> Floats:
        return outputs

    def decide(self, predicted: Floats) -> Ints:
        return decided(predicted, self.positive, self.threshold)

    @property
    def phrase(self) -> str:
        return f"the probability that {self.target} is {self._class_name}"

    @property
    def change_unit(self) -> str:
        return "points"

    def format(self, prediction: float) -> str:
        return words.percent(prediction)

    def show(self, prediction: float) -> str:
        return words.percent(prediction, 1)

    def show_change(self, change: float, *, signed: bool = True) -> str:
        return f"{words.aligned([10], signed=signed)(self.change_factor * change)} {self.change_unit}"

    @property
    def _class_name(self) -> str:
        return words.class_name(self.classes[self.index])


@dataclass(frozen=True, kw_only=True)
class OneOfTwo(_Class):
    task = "binary"
    usual_metrics = ("auc", "brier", "log_loss", "accuracy", "precision", "recall", "balanced_accuracy")

    @property
    def cut_off(self) -> float | None:
        if self.threshold is None or self.index == self.positive:
            return self.threshold
        return round(1 - self.threshold, 15)


@dataclass(frozen=True, kw_only=True)
class OneOfMany(_Class):
    task = "multiclass"
    usual_metrics = ("accuracy", "balanced_accuracy", "auc", "brier", "log_loss")

    def for_class(self, preposition: str = "for") -> str:
        return f" {preposition} “{self._class_name}”"


OUTCOMES: dict[Task, type[Outcome]] = {"regression": Amount, "binary": OneOfTwo, "multiclass": OneOfMany}
