"""Each row's error, and the error that a set of rows could fairly be expected to have."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Design, Estimate, effective_rows

SMALL_ERROR = 0.25  # of the error of predicting a constant
ROUNDING = 1e-9
_CLEAR_RATIO = 1.15  # what a ratio must exceed beyond doubt
_BURDEN = 0.1  # the share of the model's whole error that a slice's excess must make up
_BRIER_BURDEN = 0.07  # less, as even true probabilities leave much of a Brier score
_SMALL_BRIER_GAP = 0.05
_RULES_OUT_ERRORS = 4  # standard errors
_MOST_GROWTH = 1e6
_GAMMA_POWER = 2
_WINSORISED_AT = 0.99
_TIED_SHARE = 0.02  # of the rows, on one outcome
_NEAR_TIE = 0.5  # of the mean absolute error
_MOST_CELLS = 200_000  # to which a recalibration is fitted


class SearchTarget(NamedTuple):
    values: Floats  # a slice is sought where these are high
    repeats: bool  # whether to go on after the first slice


@dataclass(frozen=True, eq=False, kw_only=True)
class RowErrors(ABC):
    """Every field has one value for each row."""

    default_slice_ratio: ClassVar[float]

    values: Floats
    observed: Floats
    predicted: Floats
    design: Design

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def mean(self, values: Floats, among: Bools | bool = True) -> Estimate:
        return metrics.mean(values, self.design * among)

    def exceeds(self, inside: Bools, other: Estimate, ratio: float, chance: float) -> bool:
        """Whether these rows' error is `ratio` times the other, and clearly more than it, by a t test of the logs."""
        own = self.mean(self.values, inside)
        if own.value <= 0 or own.value < ratio * other.value:
            return False
        floor = max(other.value, 1e-6 * own.value)
        influence = own.influence / own.value - other.influence / floor
        logs = replace(own, value=np.log(own.value / floor / _CLEAR_RATIO), influence=influence)
        rows = min(effective_rows(self.design[side]) for side in (inside, ~inside))
        return bool(logs.value > stats.t_quantile(rows, chance) * logs.error)

    @abstractmethod
    def expected(self, inside: Bools) -> Estimate:
        """The other rows' error, raised by as much as there is a fair reason for."""

    @abstractmethod
    def matters(self, share: float, error: float, expected: float) -> bool:
        """Every sound model is somewhat worse in the thin corners of its data, which cost it little in all."""

    @abstractmethod
    def search_targets(self) -> Iterator[SearchTarget]:
        """The main one first. They are rounded, so that ties do not turn on the last digit."""

    def _burden(self, share: float, excess: float) -> float:
        return share * excess / self.mean(self.values).value


@dataclass(frozen=True, eq=False, kw_only=True)
class AbsoluteErrors(RowErrors):
    """Errors may fairly grow with the size of the prediction."""

    default_slice_ratio = 2.0

    prediction_size: Floats
    of_constant: Floats  # the errors of predicting one value for all

    @property
    def baseline_error(self) -> float:
        return self.mean(self.of_constant).value

    def expected(self, inside: Bools) -> Estimate:
        by_size = self._expected_by_size(inside)
        if self.design.exposure is None:
            return by_size
        # A rate is noisier over a short exposure.
        here, elsewhere = (self.mean(1 / self.design.exposure, side).value for side in (inside, ~inside))
        return _in_proportion(by_size, max(here, elsewhere), elsewhere) or by_size

    def _expected_by_size(self, inside: Bools) -> Estimate:
        rest = self.mean(self.values, ~inside)
        size, size_elsewhere = (self.mean(self.prediction_size, side).value for side in (inside, ~inside))
        if size <= size_elsewhere * (1 + ROUNDING):
            return rest
        slope = self._slope_on_size(~inside)
        step = size - size_elsewhere
        linear = replace(
            rest, value=rest.value + max(slope.value, 0) * step, influence=rest.influence + slope.influence * step
        )
        # Errors may grow in proportion unless the other rows rule that out, and never faster.
        proportional = _in_proportion(rest, size, size_elsewhere)
        if proportional and (not slope.error or linear.value + _RULES_OUT_ERRORS * linear.error > proportional.value):
            return proportional
        return linear

    def matters(self, share: float, error: float, expected: float) -> bool:
        relative_error = error / self.baseline_error if self.baseline_error else 0
        least_burden = _BURDEN if relative_error >= 2 * SMALL_ERROR else 2 * _BURDEN
        return relative_error >= SMALL_ERROR and self._burden(share, error - expected) >= least_burden

    def search_targets(self) -> Iterator[SearchTarget]:
        mae = self.mean(self.values).value
        centred_size = self.prediction_size - self.mean(self.prediction_size).value
        fitted = mae + max(self._slope_on_size().value, 0) * centred_size
        for scale, repeats in ((np.maximum(fitted, mae), True), (mae, False)):
            relative = (self.values / (scale if mae else 1)).round(9)
            yield SearchTarget(np.minimum(relative, np.quantile(relative, _WINSORISED_AT)), repeats)

    def _slope_on_size(self, among: Bools | bool = True) -> Estimate:
        """It is zero, with no error, if the sizes differ only by rounding."""
        sizes, design = self.prediction_size, self.design * among
        if stats.variance(sizes, design.weights) <= (1e-9 * sizes.max()) ** 2:
            return Estimate(0.0, np.zeros(len(sizes)))
        return stats.slope(sizes, self.values, design)


@dataclass(frozen=True, eq=False, kw_only=True)
class Deviances(AbsoluteErrors):
    """Of counts and amounts. With few events the deviance is mostly noise, so totals that are off are sought first."""

    def search_targets(self) -> Iterator[SearchTarget]:
        yield from _either_way((self.observed - self.predicted) / (self.mean(self.predicted).value or 1))
        yield from super().search_targets()


@dataclass(frozen=True, eq=False, kw_only=True)
class PinballLosses(AbsoluteErrors):
    """Of a quantile. `observed` is 1 where the outcome is at or below it, and `predicted` is the level."""

    overshoots: Floats  # observed less predicted; 0 where a common outcome, such as no sales, all but ties with it

    def search_targets(self) -> Iterator[SearchTarget]:
        yield from _either_way(self.overshoots)
        yield from super().search_targets()


@dataclass(frozen=True, eq=False, kw_only=True)
class BrierScores(RowErrors):
    """Errors may fairly be as large as the model's own probabilities say."""

    default_slice_ratio = 1.5

    implied_brier: Floats  # the expected score if the probabilities are right: p(1 - p), or 1 - Σ pₖ²

    def expected(self, inside: Bools) -> Estimate:
        rest = self.mean(self.values, ~inside)
        implied, implied_elsewhere = (self.mean(self.implied_brier, side) for side in (inside, ~inside))
        if implied.value <= implied_elsewhere.value:
            return rest
        proportional = _in_proportion(rest, implied.value, implied_elsewhere.value)
        return max([rest, implied, proportional or rest], key=lambda estimate: estimate.value)

    def matters(self, share: float, error: float, expected: float) -> bool:
        return self._burden(share, error - expected) >= _BRIER_BURDEN and error - expected >= _SMALL_BRIER_GAP

    def search_targets(self) -> Iterator[SearchTarget]:
        yield SearchTarget((self.values - self.implied_brier).round(10), repeats=True)
        yield from _either_way(self.observed - self.predicted)
        yield SearchTarget(self.values.round(10), repeats=False)


@shared.memoised
def row_errors(ctx: Context) -> RowErrors:
    if ctx.predicts.is_class:
        return _brier_scores(ctx, slice(None), shared.predictions_all(ctx))
    outcome, observed, predicted = ctx.predicts, ctx.observed, shared.predictions(ctx)
    constant = np.full(ctx.n_rows, outcome.constant(observed, ctx.weights))
    common: dict[str, Any] = {"design": ctx.design, "prediction_size": np.abs(predicted)}
    if outcome.loss.name not in ("deviance", "pinball"):
        common |= {"values": np.abs(observed - predicted), "of_constant": np.abs(observed - constant)}
        return AbsoluteErrors(observed=observed, predicted=predicted, **common)
    for name, values in (("values", predicted), ("of_constant", constant)):
        common[name] = outcome.loss_from(1) * outcome.row_losses(observed, values)
    if outcome.loss.name == "deviance":
        if is_free_of_scale(ctx):
            common["prediction_size"] = np.ones(ctx.n_rows)
        return Deviances(observed=observed, predicted=predicted, **common)
    # The pinball loss of falling short by 1 is the quantile's level.
    covered, level = (observed <= predicted) * 1.0, outcome.row_losses(np.ones(ctx.n_rows), np.zeros(ctx.n_rows))
    overshoots = np.where(_near_ties(observed, predicted), 0, covered - level)
    return PinballLosses(observed=covered, predicted=level, overshoots=overshoots, **common)


def is_free_of_scale(ctx: Context) -> bool:
    """Whether the error is a deviance that larger predictions do not raise."""
    return (ctx.predicts.power or 0) >= _GAMMA_POWER


def _near_ties(observed: Floats, predicted: Floats) -> Bools:
    _, codes, counts = np.unique(observed, return_inverse=True, return_counts=True)
    misses = np.abs(observed - predicted)
    return (counts[codes] >= max(_TIED_SHARE * len(observed), 2)) & (misses <= _NEAR_TIE * misses.mean())


def recalibrated(ctx: Context, rows: Ints) -> BrierScores:
    """A classifier's errors on these rows if all its log-odds were scaled and shifted by whatever fits best."""
    from scipy.optimize import minimize

    logs = np.log(shared.predictions_all(ctx)[rows].round(10).clip(1e-6))
    is_explained = np.arange(logs.shape[1]) == ctx.predicts.index
    fitted = slice(_MOST_CELLS // logs.shape[1])
    truth, weights = ctx.truth[rows][fitted], ctx.weights[rows][fitted]

    def adjusted(scale_and_shift: Floats, part: slice) -> Floats:
        scale, shift = scale_and_shift
        return softmax(scale * logs[part] + shift * is_explained, axis=1)

    def log_loss(scale_and_shift: Floats) -> float:
        return ctx.predicts.metrics["log_loss"](truth, adjusted(scale_and_shift, fitted), weights).value

    return _brier_scores(ctx, rows, adjusted(minimize(log_loss, [1, 0], tol=1e-4).x, slice(None)))


def _brier_scores(ctx: Context, rows: Ints | slice, probabilities: Floats) -> BrierScores:
    gini_impurity = (1 - np.square(probabilities).sum(axis=1)).clip(0)
    return BrierScores(
        values=metrics.squared_errors(ctx.truth[rows], probabilities),
        implied_brier=gini_impurity / 2 if probabilities.shape[1] == 2 else gini_impurity,
        observed=ctx.observed[rows],
        predicted=probabilities[:, ctx.predicts.index],
        design=ctx.design[rows],
    )


def _either_way(residuals: Floats) -> list[SearchTarget]:
    return [SearchTarget(values.round(10), repeats=False) for values in (residuals, -residuals)]


def _in_proportion(error: Estimate, here: float, elsewhere: float) -> Estimate | None:
    """The error times `here / elsewhere`, unless that is all but infinite."""
    growth = here / elsewhere if elsewhere > 0 else np.inf
    return (
        replace(error, value=error.value * growth, influence=error.influence * growth)
        if growth < _MOST_GROWTH
        else None
    )
