"""The registry of metrics. Each gives an estimate with its sampling error, and works wherever a metric is named."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Literal, Self, cast, get_args

import numpy as np

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, suggest
from reportgen.estimation import amounts, measures, ranking
from reportgen.estimation.design import Design, Weights, as_design
from reportgen.estimation.estimate import Estimate, effective_rows, mean, ratio, weight_shares
from reportgen.estimation.functions import MetricFunction, PlainMeasure, Takes
from reportgen.estimation.intervals import Score, bootstrap_interval, loss_interval, share_interval
from reportgen.estimation.measures import MetricSettings, Predictions, decided, squared_errors

__all__ = [
    "OF_RANKS",
    "Design",
    "Estimate",
    "Metric",
    "Score",
    "choose",
    "decided",
    "effective_rows",
    "mean",
    "metrics_for",
    "ratio",
    "squared_errors",
]

OF_RANKS = ("auc", "gini", "ks", "average_precision")  # those of two classes that need only the scores' order

_FEWEST_FOR_AN_INTERVAL = 3
_MOST_DIGITS = 15
_NAME = re.compile(r"[a-z][a-z0-9_]*")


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
    # any other number from 0 to 1. A fit is at most 1. A ratio is near 1, and a relative error is a percentage.
    # A plugin's own may be any number, so no ratio of two of its values means anything.
    scale: Literal["error", "amount", "rate", "index", "fit", "ratio", "relative", "own"] = "error"
    higher_is_better: bool = False
    needs_probabilities: bool = False
    of_explained_class: bool = False
    long_label: str = ""  # if `label` is an abbreviation
    meaning: str = ""  # a sentence, for readers who may not know it
    rows_behind: Callable[[Predictions], float] = measures.all_rows
    # Where neither higher nor lower is better: the value to be near, given the settings.
    ideal: Callable[[MetricSettings], float] | None = None
    # Where it is the largest of many noisy values: how far chance lifts it, given the rows behind it.
    optimism: Callable[[float], float] | None = None
    settings: MetricSettings = MetricSettings()  # noqa: RUF009 (frozen)
    unit: str = ""  # its own, such as a currency
    needs_adverse: bool = False  # of two classes, it means nothing unless the owner says which is bad news

    @classmethod
    def from_function(
        cls,
        function: MetricFunction,
        *,
        name: str,
        label: str,
        higher_is_better: bool,
        tasks: Iterable[str],
        takes: Takes = "predictions",
        needs_adverse: bool | None = None,
        total: bool = False,
        unit: str = "",
        meaning: str = "",
    ) -> Self:
        """A metric from `function(truth, predicted, weights)`, with a bootstrap interval unless it gives an `Estimate`.

        Of two classes, `truth` is 1.0 for the adverse class (or else the explained one) and 0.0 for the other, and
        `predicted` is its probability. Of more, they are class positions and rows by classes. Amounts are in natural
        units. With `takes="decisions"`, `predicted` is 1.0 where the cut-off in use selects the row, or of many classes
        the position of the one decided on. `weights` are above 0, and all ones if none were given.

        With `needs_adverse`, a report on two classes is refused unless `adverse` names one. That is the default for a
        metric of decisions.

        A `total` grows with the number of rows. It brings a second metric, `<name>_per_row`.
        """
        tasks = (tasks,) if isinstance(tasks, str) else tuple(tasks)
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise InputError(f"A metric's name is of small letters, digits and underscores, and {name!r} is not.")
        for holds, need in (
            (callable(function), "a function of truth, predictions and weights"),
            (all(isinstance(text, str) for text in (label, unit, meaning)), "text as its label, unit and meaning"),
            (str(label).strip(), "a label"),
            (isinstance(higher_is_better, bool), "True or False as higher_is_better"),
            (tasks and {*tasks} <= {*_AMOUNTS, *_CLASSES}, "tasks from 'regression', 'binary' and 'multiclass'"),
            (takes in get_args(Takes), "'predictions' or 'decisions' as what it takes"),
        ):
            if not holds:
                raise InputError(f"The metric {name!r} needs {need}.")
        return cls(
            name,
            words.visible(label),
            PlainMeasure(name, function, takes, total),
            tasks,
            "own",
            higher_is_better=higher_is_better,
            needs_probabilities=takes == "predictions",
            meaning=meaning,
            unit=words.visible(unit),
            needs_adverse=takes == "decisions" if needs_adverse is None else needs_adverse,
        )

    def __call__(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights = None, decided: Ints | None = None
    ) -> Estimate:
        return self._estimate(self._predictions(truth, predicted, weights, decided))

    def value(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights = None, decided: Ints | None = None
    ) -> float:
        """With no error, which saves a bootstrap."""
        given = self._predictions(truth, predicted, weights, decided)
        return self.measure.value(given) if isinstance(self.measure, PlainMeasure) else self.measure(given).value

    def require_sound(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights = None, decided: Ints | None = None
    ) -> None:
        """Refuses a plain function that fails on these rows, ignores its weights or is a total in secret."""
        if isinstance(self.measure, PlainMeasure) and len(truth) and np.ptp(truth):
            self.measure.require_sound(self._predictions(truth, predicted, weights, decided))

    def loss(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights = None, *, donors: Ints | None = None
    ) -> Estimate:
        """The metric with its sign set so that lower is better.

        After a shuffle, a row sways it twice: as the row that is scored, and as one of the `donors` of a value.
        """
        score = self._estimate(replace(self._predictions(truth, predicted, weights, None), donors=donors))
        if self.ideal is not None:
            score = replace(score, value=score.value - self.ideal(self.settings))
        is_reversed = self.higher_is_better if self.ideal is None else score.value < 0
        return replace(score, value=-score.value, influence=-score.influence) if is_reversed else score

    def margin(self, value: float, limit: float) -> float:
        """How far a value is on the good side of the worst that is acceptable. Below 0, it is on the bad side."""
        if self.ideal is not None:
            return abs(limit - self.ideal(self.settings)) - abs(value - self.ideal(self.settings))
        return value - limit if self.higher_is_better else limit - value

    def acceptable(self, limit: float) -> tuple[float, float]:
        """The least and the most that meet a limit. Where the ideal is in the middle, they lie as far either side."""
        if self.ideal is None:
            return (limit, np.inf) if self.higher_is_better else (-np.inf, limit)
        ideal = self.ideal(self.settings)
        return ideal - abs(limit - ideal), ideal + abs(limit - ideal)

    def score(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights = None, decided: Ints | None = None
    ) -> Score:
        """The value, with a 95% interval that stays inside the metric's own range."""
        given = self._predictions(truth, predicted, weights, decided)
        found = self._estimate(given)
        if np.isnan(found.value) or len(truth) < _FEWEST_FOR_AN_INTERVAL:
            return Score(found.value)
        if self.is_own:
            return Score(found.value, *found.interval()) if found.resampled is None else bootstrap_interval(found)
        rows = self.rows_behind(given)
        if found.entities is not None:  # their number, where there is no error to give the degrees of freedom
            rows = min(rows, found.degrees_of_freedom + 1 if found.error else len(np.unique(found.entities)))
        if self.scale in ("rate", "index"):
            score = share_interval(found, rows)
            return score if self.optimism is None else replace(score, low=max(score.low - self.optimism(rows), 0.0))
        if self.measure is ranking.gini:  # that of the area, so that it agrees with the AUC's
            area = share_interval(replace(found, value=(1 + found.value) / 2, influence=found.influence / 2), rows)
            return Score(found.value, 2 * area.low - 1, 2 * area.high - 1)
        if self.scale != "fit":
            return loss_interval(found, rows)
        unexplained = loss_interval(replace(found, value=1 - found.value), rows)
        return Score(found.value, 1 - unexplained.high, 1 - unexplained.low)

    @property
    def full_label(self) -> str:
        return self.long_label or self.label

    @property
    def is_own(self) -> bool:
        """Whether it comes from a plain function."""
        return isinstance(self.measure, PlainMeasure)

    @property
    def is_total(self) -> bool:
        """Whether it grows with the number of rows, so that only values from the same rows can be compared."""
        return isinstance(self.measure, PlainMeasure) and self.measure.is_total and not self.measure.per_row

    @property
    def takes_decisions(self) -> bool:
        return isinstance(self.measure, PlainMeasure) and self.measure.takes == "decisions"

    @property
    def per_row(self) -> "Metric":
        """What can be compared between sets of rows: a total over their number, and any other metric itself."""
        if not (isinstance(self.measure, PlainMeasure) and self.is_total):
            return self
        measure = replace(self.measure, per_row=True)
        return replace(self, name=f"{self.name}_per_row", label=f"{self.label} per row", measure=measure, meaning="")

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        return -np.inf if self.scale in ("fit", "own") else 0, 1 if self.scale in ("rate", "index", "fit") else np.inf

    def format(self, value: float) -> str:
        """A value as text, without its unit."""
        if self.scale in ("rate", "relative"):
            return words.percent(value, 1)
        if self.scale in ("error", "amount", "own") or abs(value) >= 10:
            return words.number(value)
        if self.scale == "ratio":
            return words.aligned([1])(value)
        return ">0.999" if 0.9995 <= value < 1 - 1e-12 else words.aligned([0.5])(value)

    def beside_limit(self, value: float, limit: float) -> tuple[str, str]:
        """The value, with more digits where rounding would hide its side of the limit, and in full what meets that."""
        factor, unit = (100, "%") if self.scale in ("rate", "relative") else (1, "")
        limit = float(f"{limit:.{words.RECORDED_DIGITS}g}")  # as a run from the record will have it
        ends = [float(np.clip(end, *self.bounds)) for end in self.acceptable(limit) if np.isfinite(end)]
        shown = self.format(value)
        is_hidden = shown in map(self.format, ends) and not np.isclose(value, ends, rtol=1e-12, atol=0).any()
        for digits in range(3, _MOST_DIGITS):
            if not is_hidden:
                break
            shown, *rounded = (words.number(factor * one, digits) + unit for one in (value, *ends))
            is_hidden = shown in rounded
        return shown, " to ".join(f"{factor * end:,.12g}{unit}".replace("-", "−", end < 0) for end in ends)

    def _estimate(self, given: Predictions) -> Estimate:
        found = self.measure(given)
        if found.resampled is not None:  # the resamples have allowed for entities and donors
            return found
        as_donor = 0 if given.donors is None else np.bincount(given.donors, found.influence, len(given.donors))
        return replace(found, influence=found.influence + as_donor, entities=given.design.entities)

    def _predictions(
        self, truth: Floats | Ints, predicted: Floats, weights: Weights, decided: Ints | None
    ) -> Predictions:
        return Predictions(
            cast("Floats | Ints", np.asarray(truth)),
            predicted,
            weight_shares(len(truth), weights),
            self.settings,
            as_design(weights, len(truth)),
            decided,
        )


_AMOUNTS, _TWO_CLASSES, _CLASSES = ("regression",), ("binary",), ("binary", "multiclass")


def _one(settings: MetricSettings) -> float:
    return 1.0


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
    Metric(
        "gini",
        "Gini",
        ranking.gini,
        (*_AMOUNTS, *_TWO_CLASSES),
        "fit",
        higher_is_better=True,
        needs_probabilities=True,
        meaning="Gini says how well the predictions put rows in order: 0 is guessing.",
        rows_behind=ranking.rows_behind_gini,
    ),
    Metric(
        "ks",
        "KS",
        ranking.ks,
        _TWO_CLASSES,
        "index",
        higher_is_better=True,
        needs_probabilities=True,
        long_label="Kolmogorov–Smirnov statistic (KS)",
        meaning="KS is the widest gap between the shares of the two classes that any cut-off selects.",
        optimism=ranking.ks_optimism,
        rows_behind=measures.pairs_by_class,
    ),
    Metric(
        "average_precision",
        "average precision",
        ranking.average_precision,
        _TWO_CLASSES,
        "index",
        higher_is_better=True,
        needs_probabilities=True,
        of_explained_class=True,
        meaning="Guessing gives an average precision of the class's share of the rows.",
        rows_behind=measures.actual_rows,
    ),
    Metric("deviance", "deviance", amounts.deviance, _AMOUNTS, long_label="mean deviance"),
    Metric(
        "actual_over_expected",
        "actual over expected",
        amounts.actual_over_expected,
        (*_AMOUNTS, *_TWO_CLASSES),
        "ratio",
        needs_probabilities=True,
        of_explained_class=True,
        meaning="Actual over expected is above 1 where the model predicts too little in all.",
        ideal=_one,
    ),
    Metric(
        "wape",
        "WAPE",
        amounts.wape,
        _AMOUNTS,
        "relative",
        long_label="weighted absolute percentage error (WAPE)",
        meaning="WAPE is the sum of the errors' sizes over the sum of the outcomes.",
    ),
    Metric("pinball", "pinball loss", amounts.pinball, _AMOUNTS, "amount"),
    Metric(
        "coverage",
        "coverage",
        amounts.coverage,
        _AMOUNTS,
        "rate",
        meaning="Coverage is the share of outcomes at or below the prediction.",
        ideal=attrgetter("quantile"),
    ),
)


def metrics_for(
    task: str, positive: int | None = None, threshold: float | None = None, *, own: Iterable[Metric] = (), **more: Any
) -> dict[str, Metric]:
    """The metrics that suit a task, the default first. Decisions follow the threshold on the positive class."""
    settings = MetricSettings(positive=positive, threshold=threshold, **more)
    decides = task != "regression" or threshold is not None
    return {
        metric.name: replace(metric, settings=settings)
        for metric in (*_REGISTRY, *_with_per_row(own))
        if task in metric.tasks and (decides or not metric.takes_decisions)
    }


def require_own(metrics: Iterable[Metric]) -> tuple[Metric, ...]:
    """Refuses what cannot be added to the registry."""
    metrics = tuple(metrics)
    if not all(isinstance(metric, Metric) and metric.is_own for metric in metrics):
        raise InputError("Make a metric of your own with Metric.from_function.")
    names = [metric.name for metric in _with_per_row(metrics)]
    for name in names:
        if is_reserved(name) or names.count(name) > 1:
            other = "a built-in one" if is_reserved(name) else "another that was added"
            raise InputError(f"The metric {name!r} has the name of {other}. Rename it.")
    return metrics


def is_reserved(name: str) -> bool:
    """Whether a record may hold a metric of that name with no plugin."""
    return name == "mean_prediction" or any(metric.name == name for metric in _REGISTRY)


def _with_per_row(metrics: Iterable[Metric]) -> list[Metric]:
    return [one for metric in metrics for one in ([metric, metric.per_row] if metric.is_total else [metric])]


class UnknownMetric(InputError):
    def __init__(self, name: str, suggestion: str) -> None:
        super().__init__(name, suggestion)
        self.name, self.suggestion = name, suggestion

    def __str__(self) -> str:
        return f"There is no metric {self.name!r} for this kind of model. {self.suggestion}"


def choose(name: str | None, metrics: Mapping[str, Metric]) -> Metric:
    if name is None:
        return next(iter(metrics.values()))
    if name not in metrics:
        raise UnknownMetric(name, suggest(name, metrics))
    return metrics[name]
