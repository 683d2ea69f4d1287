"""Split conformal prediction: intervals for a regression and sets of classes, calibrated on held-out rows.

A new row that is like the calibrating rows is covered with at least the chance asked for, whatever the model.
The promise is an average over such rows: it is not made for each row or group.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from reportgen import shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.errors import InputError
from reportgen.explainer import Explainer
from reportgen.host.context import Context
from reportgen.metrics import effective_rows

__all__ = ["Basis", "Calibration", "calibrate"]

Basis: TypeAlias = Literal["spread", "difficulty", "constant", "probability"]
Scale: TypeAlias = Callable[[pd.DataFrame, Floats], Floats]  # from rows and their predictions

_MOST_ROWS = 20_000
_FEWEST_FOR_DIFFICULTY = 100
_MOST_FITTED = 2000
_MOST_COLUMNS = 10
_NEGLIGIBLE_SPREAD = 1e-6  # of the mean prediction
_DECIMALS = 12  # so that ties stay tied, in whichever order the trees were added up


@dataclass(frozen=True, eq=False)
class Calibration:
    """`basis` says what makes one row's answer wider than another's."""

    explainer: Explainer
    basis: Basis
    rows: Ints  # the positions that calibrate it
    scores: Floats  # each calibrating row's error over its scale, or one less the probability of its true class
    weights: Floats
    scale: Scale = lambda rows, _: np.ones(len(rows))
    never_negative: bool = False

    def cutoff(self, level: float = 0.9) -> float:
        """The largest score that is covered. It is infinite if there are too few rows for the level."""
        if not 0 < level < 1:
            raise InputError(f"A level lies between 0 and 1, as 0.9 does, not at {level!r}.")
        order = np.argsort(self.scores, kind="stable")
        mass = self.weights[order].cumsum() / self.weights.sum()
        # The new row counts too, and may have the worst score of all.
        needed = level * (1 + 1 / max(effective_rows(self.weights), 1e-9))
        return float(np.append(self.scores[order], np.inf)[np.searchsorted(mass, needed - 1e-10)])

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Each row's low and high end. They are infinite if there are too few rows for the level."""
        if self.basis == "probability":
            raise InputError("A classifier has prediction sets, not intervals. Use sets().")
        rows = self.explainer.model.rows(X)
        predicted = self.explainer.predict(rows)
        return self.around(predicted, self.scale(rows, predicted), level)

    def around(self, predicted: Floats, scales: Floats, level: float = 0.9) -> tuple[Floats, Floats]:
        """`interval`, for predictions and scales that are already known."""
        cutoff = self.cutoff(level)
        reach = cutoff * scales + 10.0**-_DECIMALS * np.abs(predicted)
        lowest = np.minimum(predicted, 0) if self.never_negative and np.isfinite(cutoff) else -np.inf
        return np.maximum(predicted - reach, lowest), predicted + reach

    def sets(self, X: Any, level: float = 0.9) -> Bools:
        """Rows by classes: whether the class is in the row's set. With too few rows for the level, every class is.

        A model that is right more often than `level` gives an empty set where no class is likely enough.
        """
        if self.basis != "probability":
            raise InputError("A regression has intervals, not prediction sets. Use interval().")
        return self.among(self.explainer.predict_all(X), level)

    def among(self, probabilities: Floats, level: float = 0.9) -> Bools:
        """`sets`, for probabilities that are already known."""
        return (1 - probabilities).round(_DECIMALS) <= self.cutoff(level)


def calibrate(ctx: Context, rows: Ints, like: Calibration | None = None) -> Calibration:
    """Learns from the outcomes at these positions, which the model must not have been trained on.

    `like` is a calibration on other rows, whose scale is then kept.
    """
    rows = ctx.rng("calibration").permutation(np.asarray(rows, np.intp))[:_MOST_ROWS]
    explainer, truth, weights = ctx.explainer, ctx.truth[rows], ctx.weights[rows]
    predicted = shared.predictions_all(ctx)[rows]
    if ctx.predicts.is_class:
        scores = (1 - predicted[np.arange(len(rows)), truth.astype(np.intp)]).round(_DECIMALS)
        return Calibration(explainer, "probability", rows, scores, weights)

    X, errors = ctx.X.iloc[rows], np.abs(truth - predicted)
    if like is not None:
        return replace(like, rows=rows, scores=errors / like.scale(X, predicted), weights=weights)
    never_negative = len(rows) >= _FEWEST_FOR_DIFFICULTY and bool(truth.min() >= 0)
    has_spread = explainer.capabilities.spread and len(rows)
    if has_spread and (spread := explainer.tree_spread(X)).mean() > _NEGLIGIBLE_SPREAD * np.abs(predicted).mean():
        floor = _floor(spread)

        def floored(rows: pd.DataFrame, _: Floats) -> Floats:
            return np.maximum(explainer.tree_spread(rows), floor)

        scores = errors / np.maximum(spread, floor)
        return Calibration(explainer, "spread", rows, scores, weights, floored, never_negative)

    # The rows that teach the estimate of difficulty cannot calibrate it too.
    cut = min(len(rows) * 2 // 5, _MOST_FITTED)
    if len(rows) < _FEWEST_FOR_DIFFICULTY or errors[:cut].mean() <= 1e-9 * np.abs(truth).mean():
        return Calibration(explainer, "constant", rows, errors, weights, never_negative=never_negative)
    difficulty = _fit_difficulty(ctx, X.iloc[:cut], predicted[:cut], errors[:cut], weights[:cut])
    scores = errors[cut:] / difficulty(X.iloc[cut:], predicted[cut:])
    return Calibration(explainer, "difficulty", rows[cut:], scores, weights[cut:], difficulty, never_negative)


def _floor(scales: Floats) -> float:
    """Trees that all agree can still be wrong, so no scale may come near zero."""
    return float(max(np.quantile(scales, 0.1), 0.1 * scales.mean()))


def _fit_difficulty(ctx: Context, X: pd.DataFrame, predicted: Floats, errors: Floats, weights: Floats) -> Scale:
    """A small forest that predicts the size of the error from the prediction and the leading columns."""
    from sklearn.ensemble import ExtraTreesRegressor

    names = ctx.features if len(ctx.features) <= _MOST_COLUMNS else shared.influence(ctx).index[:_MOST_COLUMNS]
    columns = [column for column in map(ctx.column, names) if not column.always_new]

    def numbers(rows: pd.DataFrame, predicted: Floats) -> Floats:
        return np.column_stack([predicted.astype(np.float32), *(one.numbers(rows[one.name]) for one in columns)])

    # As ranks, outliers and infinities do no harm. Missing values come last.
    known = np.sort(numbers(X, predicted), axis=0).T

    def ranks(rows: pd.DataFrame, predicted: Floats) -> Floats:
        return np.column_stack([*map(np.searchsorted, known, numbers(rows, predicted).T)])

    unit, seed = errors.mean(), int(ctx.rng("difficulty").integers(2**32))
    forest = ExtraTreesRegressor(12, min_samples_leaf=max(10, len(errors) // 50), random_state=seed, n_jobs=1)
    taught = ranks(X, predicted)
    floor = _floor(forest.fit(taught, (errors / unit).round(6), weights).predict(taught))
    return lambda rows, predicted: unit * np.maximum(forest.predict(ranks(rows, predicted)), floor)
