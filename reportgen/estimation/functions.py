"""A metric that is a plain function of truth, prediction and weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.estimation.bootstrap import bootstrap
from reportgen.estimation.estimate import Estimate
from reportgen.estimation.measures import Predictions

MetricFunction: TypeAlias = Callable[[Any, Any, Floats], "float | np.floating[Any] | Estimate"]
Takes: TypeAlias = Literal["predictions", "decisions"]

_UNDEFINED = (ValueError, ArithmeticError)  # how libraries say that a few rows, as of one class, give no value


@dataclass(frozen=True)
class PlainMeasure:
    """The `measure` of such a `Metric`."""

    name: str
    function: MetricFunction
    takes: Takes
    is_total: bool
    per_row: bool = False  # the total is divided by the rows

    def __call__(self, given: Predictions) -> Estimate:
        (truth, predicted), design = self._arguments(given), given.design
        rows = np.flatnonzero(design.weights)
        found = self._result(truth[rows], predicted[rows], design.weights[rows], _UNDEFINED) if len(rows) else math.nan
        if not isinstance(found, Estimate):
            return bootstrap(self._statistic(given), design, given.donors)
        found = Estimate(found.value, np.bincount(rows, found.influence, len(design)).astype(float))
        weights = design.row_weights
        return found / Estimate(float(weights.sum()), weights - weights.mean()) if self.per_row else found

    def value(self, given: Predictions) -> float:
        return self._statistic(given)(np.arange(len(given.truth)), 1.0)

    def require_sound(self, given: Predictions) -> None:
        """Tries the function for what its intervals, and its comparisons between sets of rows, rely on."""
        truth, predicted = self._arguments(given)
        every, weights = np.arange(len(truth)), given.design.weights

        def on(rows: Ints, factors: Floats | float = 1.0) -> float:
            return self._called(truth[rows], predicted[rows], weights[rows] * factors, undefined=())

        plain, doubled = on(every), on(every, 2.0)
        if not _is_same(plain, on(every)):
            raise self._fault("gives another value each time for the same rows. Seed what is random in it.")
        if math.isnan(plain):
            return
        is_twice = every < len(every) / 2
        if _is_same(on(every, 1.0 + is_twice), plain) and not _is_same(on(np.append(every, every[is_twice])), plain):
            raise self._fault("ignores its weights. A row of weight 2 must count as two, as in np.average.")
        grows = abs(doubled - 2 * plain) < abs(doubled - plain)
        if grows != self.is_total and not math.isclose(plain, 0, abs_tol=1e-9):
            cure = "is a total. Say total=True." if grows else "does not grow with its weights. Leave out total=True."
            raise self._fault(cure)

    def _statistic(self, given: Predictions) -> Callable[[Ints, float], float]:
        truth, predicted = self._arguments(given)
        weights, row_weights = given.design.weights, given.design.row_weights
        has_weightless = not weights.all()

        def statistic(rows: Ints, factor: float) -> float:
            rows = rows[weights[rows] > 0] if has_weightless else rows
            if not len(rows):
                return math.nan
            value = self._called(truth[rows], predicted[rows], weights[rows] * factor, undefined=_UNDEFINED)
            return value / float(factor * row_weights[rows].sum()) if self.per_row else value

        return statistic

    def _arguments(self, given: Predictions) -> tuple[Floats | Ints, Floats | Ints]:
        wants_decisions, event = self.takes == "decisions", given.settings.event
        if given.predicted.ndim == 1:
            return given.truth.astype(float), given.decided.astype(float) if wants_decisions else given.predicted
        if given.predicted.shape[1] > 2:
            return given.truth, given.decided if wants_decisions else given.predicted
        answers = (given.decided == event).astype(float) if wants_decisions else given.predicted[:, event]
        return (given.truth == event).astype(float), answers

    def _called(self, truth: Any, predicted: Any, weights: Floats, *, undefined: tuple[type[Exception], ...]) -> float:
        found = self._result(truth, predicted, weights, undefined)
        return found.value if isinstance(found, Estimate) else found

    def _result(
        self, truth: Any, predicted: Any, weights: Floats, undefined: tuple[type[Exception], ...]
    ) -> float | Estimate:
        """The arrays are copies, so the function may do as it likes with them."""
        try:
            with np.errstate(all="ignore"):
                value: object = self.function(truth, predicted, weights)
        except undefined:
            return math.nan
        except Exception as error:
            raise self._fault(f"raised {type(error).__name__}: {error}. Mend it, or switch its plugin off.") from error
        if isinstance(value, Estimate):
            if np.shape(value.influence) != weights.shape:
                raise self._fault("returned an Estimate that does not have one influence for each row.")
            return value if math.isfinite(value.value) else math.nan
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, bool) or not isinstance(value, Real):
            raise self._fault(f"returned a value of type {type(value).__name__}. It must return one number.")
        return float(value) if math.isfinite(value) else math.nan

    def _fault(self, what: str) -> InputError:
        return InputError(f"The function of the metric {self.name!r} {what}")


def _is_same(one: float, other: float) -> bool:
    return bool(np.isclose(one, other, rtol=1e-9, atol=1e-12, equal_nan=True))
