"""What a model predicts: its metrics and loss, its unit, its cut-off, and the words for it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from reportgen import stats, words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.code_words import CodeWords
from reportgen.data.targets import as_amounts, as_class_positions
from reportgen.digits import Digits, in_full
from reportgen.estimation.amounts import pinball_losses, unit_deviances
from reportgen.metrics import Metric, decided, metrics_for, squared_errors

Task = Literal["regression", "binary", "multiclass"]

_TINY = 1e-12


@dataclass(frozen=True, kw_only=True)
class Outcome(ABC):
    """Ask it for what differs between kinds of outcome, rather than branch on `task`."""

    task: ClassVar[Task]
    is_class: ClassVar[bool]  # if so, the explained prediction is a probability
    bounds: ClassVar[tuple[float, float]]  # of that prediction
    change_factor: ClassVar[int]  # takes a difference between predictions to `change_unit`
    _usual: ClassVar[tuple[str, ...]]
    _recorded: ClassVar[tuple[str, ...]]
    default_metric: ClassVar[str]
    aims_at_mean: ClassVar[bool] = True  # so that predictions should add up to the outcomes

    index: int = 0  # the position of the explained class or target
    target: str = "the target"  # its label
    unit: str = ""
    digits: Digits = Digits()  # noqa: RUF009 (frozen)
    classes: tuple[Any, ...] = ()
    code_words: CodeWords = field(default_factory=CodeWords, compare=False)  # the owner's `levels` for the target
    positive: int | None = None  # the position of the class that `threshold` is on
    threshold: float | None = None  # the cut-off in use: the owner's, or else a binary model's own
    threshold_is_stated: bool = False
    adverse: Any = None  # the class that is bad news, or "high" or "low"
    has_probabilities: bool = False  # a classifier that only names a class has none
    fitted_in_logs: bool = False  # so it gives a typical amount, which is below the mean
    fitted_to_median: bool = False
    power: float | None = None  # Tweedie's, if the loss is a deviance
    ruled_out_power: float | None = None  # the same, if RMSE stands in for a deviance that these rows do not have
    added_metrics: tuple[Metric, ...] = field(default=(), compare=False)  # by plugins, for any task

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """All that suit it, the default first."""
        suited = metrics_for(
            self.task,
            self.positive,
            self.threshold,
            own=self.added_metrics,
            explained=self.index,
            event=self.selected_class,
            selects_low=self.selects_low,
            stated=self.threshold_is_stated,
            **self._metric_settings(),
        )
        return {self.default_metric: suited[self.default_metric]} | suited

    @property
    def own_metrics(self) -> dict[str, Metric]:
        """Those that plugins have added, if they say something of this model."""
        return {name: one for name, one in self.metrics.items() if one.is_own and self._is_meaningful(one)}

    @property
    def usual_metrics(self) -> tuple[str, ...]:
        """For a table of results, the headline first."""
        return (*self._usual, *self.own_metrics)

    @property
    def recorded_metrics(self) -> tuple[str, ...]:
        """For the record, whichever sections ran."""
        return (*self._recorded, *self.own_metrics)

    def _is_meaningful(self, metric: Metric) -> bool:
        return self.has_probabilities or not self.is_class or not metric.needs_probabilities

    @property
    def deviance_power(self) -> float | None:
        """That of the deviance which the model calls for, whether or not these rows have one."""
        return self.power or self.ruled_out_power

    def _metric_settings(self) -> dict[str, float]:
        return {"power": self.deviance_power} if self.deviance_power else {}

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """Each of `classes` as a reader sees it: by the owner's word, or else as it is written in the data."""
        worded = self.code_words.told_apart(self.classes)
        return tuple(worded.get(label) or words.class_name(label) for label in self.classes)

    def class_name(self, label: Any) -> str:
        """The same for one of `classes`."""
        return self.class_names[self.classes.index(label)]

    @property
    def meaningful_metrics(self) -> dict[str, Metric]:
        """Those that say something of this model, the usual ones first."""
        ordered = (self.metrics[name] for name in (*self.usual_metrics, *self.metrics))
        return {one.name: one for one in ordered if self._is_meaningful(one)}

    @property
    def loss(self) -> Metric:
        """The metric by which errors are compared. It rises with the mean of `row_losses`."""
        return next(iter(self.metrics.values()))

    def row_losses(self, truth: Floats | Ints, predicted: Floats) -> Floats:
        return squared_errors(truth, predicted)

    def residuals(self, observed: Floats, predicted: Floats) -> Floats:
        """Errors on the scale on which the model was fitted: they average zero where it is right."""
        return observed - predicted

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
    def quantile_aimed_at(self) -> float | None:
        """The share of outcomes that should lie below the predictions. None if they should match the mean."""
        return None

    @property
    def cut_off(self) -> float | None:
        """The cut-off in use on the scale of the explained prediction, if it is on that scale."""
        return self.threshold

    @property
    def selects(self) -> bool:
        """Whether there is a rule by which rows are selected."""
        return self.threshold is not None

    @property
    def selects_low(self) -> bool:
        """Whether low amounts are the bad news. A class that is called "low" is not that."""
        return not self.is_class and self.adverse == "low"

    @property
    def selection_threshold(self) -> float | None:
        """The cut-off in use, on the amount or on the probability of `selected_class`."""
        if self.threshold is None or not self.is_class or self.selected_class == self.positive:
            return self.threshold
        return round(1 - self.threshold, 15)

    @property
    def selected_class(self) -> int:
        """The position of the class for which rows are selected: the adverse one, or else the explained one."""
        return self.index if self.adverse is None or not self.is_class else self.classes.index(self.adverse)

    @abstractmethod
    def selected(self, predicted: Floats, decided: Ints | None = None) -> Bools:
        """The rows that the cut-off selects. Pass a classifier's own decisions where you have them."""

    @property
    @abstractmethod
    def selection_rule(self) -> str:
        """To follow "is selected when": "the probability that status is bad is 8% or more"."""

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
        """With its unit, if it has one."""
        unit = self.unit_of(metric) if np.isfinite(value) else ""
        return f"{metric.format(value)} {unit}".strip()

    def unit_of(self, metric: Metric) -> str:
        """The target's unit, the metric's own, or none."""
        return self.unit if metric.scale == "amount" else metric.unit


@dataclass(frozen=True, kw_only=True)
class Amount(Outcome):
    task = "regression"
    is_class = False
    bounds = (-np.inf, np.inf)
    change_factor = 1
    _usual: ClassVar[tuple[str, ...]] = ("rmse", "mae", "r2")
    _recorded: ClassVar[tuple[str, ...]] = ("rmse", "mae", "mse", "r2")
    default_metric = "rmse"

    per: str = ""  # the label of the exposure, if results are per unit of it

    @property
    def quantile_aimed_at(self) -> float | None:
        return 0.5 if self.fitted_in_logs or self.fitted_to_median else None

    def residuals(self, observed: Floats, predicted: Floats) -> Floats:
        if self.fitted_to_median:
            return np.sign(observed - predicted)
        if not self.fitted_in_logs:
            return observed - predicted
        shift = 0 if observed.min() > 0 and predicted.min() > 0 else 1  # as log1p allows for zeros
        return np.log(np.maximum(observed + shift, _TINY)) - np.log(np.maximum(predicted + shift, _TINY))

    def selected(self, predicted: Floats, decided: Ints | None = None) -> Bools:
        assert self.threshold is not None
        return predicted < self.threshold if self.selects_low else predicted >= self.threshold

    @property
    def selection_rule(self) -> str:
        cut_off = f"{in_full(self.threshold or 0)} {self.unit}".strip()
        return f"the prediction is below {cut_off}" if self.selects_low else f"the prediction is {cut_off} or more"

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
        coarse = self.digits.coarse(outcome)
        word = self.code_words.of(outcome) if coarse == outcome and not self.per else None
        return f"{in_full(coarse)} {f'({word})' if word else self.unit}".strip()

    def show_change(self, change: float, *, signed: bool = True) -> str:
        return f"{self.digits.change_text(change, signed=signed)} {self.unit}".strip()


@dataclass(frozen=True, kw_only=True)
class TweedieMean(Amount):
    """A count or an amount whose variance grows with its mean, as a Poisson, gamma or Tweedie objective takes it."""

    bounds = (0.0, np.inf)
    _usual = ("deviance", "actual_over_expected", "gini", "rmse", "mae")
    _recorded = (*Amount._recorded, "deviance", "actual_over_expected")
    default_metric = "deviance"

    power: float = 1.0
    mean_exposure: float = 1.0

    def row_losses(self, truth: Floats | Ints, predicted: Floats) -> Floats:
        return unit_deviances(truth, predicted, self.power)

    def residuals(self, observed: Floats, predicted: Floats) -> Floats:
        """The slope of the deviance along a log link."""
        return (observed - predicted) / np.maximum(predicted, _TINY) ** (self.power - 1)

    def loss_from(self, mean_row_loss: float) -> float:
        """Row losses are per unit of exposure and the deviance is per row, so this is for rows of the mean exposure."""
        return float(mean_row_loss * self.mean_exposure ** (2 - self.power))


@dataclass(frozen=True, kw_only=True)
class Quantile(Amount):
    _usual = ("pinball", "coverage")
    _recorded = (*Amount._recorded, "pinball", "coverage")
    default_metric = "pinball"
    aims_at_mean = False

    level: float

    @property
    def quantile_aimed_at(self) -> float:
        return self.level

    def row_losses(self, truth: Floats | Ints, predicted: Floats) -> Floats:
        return pinball_losses(truth, predicted, self.level)

    def residuals(self, observed: Floats, predicted: Floats) -> Floats:
        return self.level - (observed <= predicted).astype(float)

    def loss_from(self, mean_row_loss: float) -> float:
        return float(mean_row_loss)

    def constant(self, truth: Floats | Ints, weights: Floats) -> Floats:
        return stats.quantile(truth, self.level, weights)

    @property
    def phrase(self) -> str:
        return f"the {in_full(round(100 * self.level, 9))}% quantile of {self.target}"

    def _metric_settings(self) -> dict[str, float]:
        return {"quantile": self.level}


@dataclass(frozen=True, kw_only=True)
class _Class(Outcome):
    is_class = True
    bounds = (0.0, 1.0)
    change_factor = 100
    _recorded = ("brier", "log_loss", "auc", "accuracy")
    default_metric = "brier"

    def selected(self, predicted: Floats, decided: Ints | None = None) -> Bools:
        return (self.decide(predicted) if decided is None else decided) == self.selected_class

    @property
    def selection_rule(self) -> str:
        label = self.class_names[self.selected_class]
        if (share := self.selection_threshold) is None or not self.has_probabilities:
            return f"the model decides for “{label}”"
        cut_off = f"{in_full(float(f'{100 * share:.4g}'))}%"
        reaches = f"{cut_off} or more" if self.threshold_is_stated else f"above the model's own {cut_off}"
        return f"its probability of “{label}” is {reaches}"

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
        return decided(predicted, self.positive, self.threshold, stated=self.threshold_is_stated)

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
        points = self.change_factor * change
        is_fine = 1e-4 <= abs(points) < 0.095  # one decimal would hide the changes in a rare class
        text = words.number(points, 1, signed=signed) if is_fine else words.aligned([10], signed=signed)(points)
        return f"{text} {self.change_unit}"

    @property
    def _class_name(self) -> str:
        return self.class_names[self.index]


@dataclass(frozen=True, kw_only=True)
class OneOfTwo(_Class):
    task = "binary"
    _usual = (
        "auc",
        "gini",
        "ks",
        "average_precision",
        "brier",
        "log_loss",
        "accuracy",
        "precision",
        "recall",
        "balanced_accuracy",
    )

    @property
    def selects(self) -> bool:
        return True

    @property
    def cut_off(self) -> float | None:
        if self.threshold is None or self.index == self.positive:
            return self.threshold
        return round(1 - self.threshold, 15)


@dataclass(frozen=True, kw_only=True)
class OneOfMany(_Class):
    task = "multiclass"
    _usual = ("accuracy", "balanced_accuracy", "auc", "brier", "log_loss")

    @property
    def cut_off(self) -> float | None:
        return self.threshold if self.index == self.positive else None

    def for_class(self, preposition: str = "for") -> str:
        return f" {preposition} “{self._class_name}”"
