"""Split conformal prediction: intervals for a regression and sets of classes, calibrated on held-out rows.

A new row that is like the calibrating rows is covered with at least the chance asked for, whatever the model.
The promise is an average over such rows: it is made for each class, but not for each row or group.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from reportgen import shared, words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.outcome import TweedieMean
from reportgen.errors import InputError, Skip
from reportgen.explainer import Explainer
from reportgen.host.context import Context
from reportgen.metrics import Design, effective_rows

__all__ = ["Basis", "Calibration", "calibrate", "why_no_interval"]

Basis: TypeAlias = Literal["spread", "difficulty", "constant", "probability"]
Scale: TypeAlias = Callable[[pd.DataFrame, Floats], Floats]  # from rows and their predictions

_MOST_ROWS = 20_000
_FEWEST_FOR_DIFFICULTY = 100
_MOST_FITTED = 2000
_MOST_COLUMNS = 10
_NEGLIGIBLE_SPREAD = 1e-6  # of the mean prediction
_MOSTLY_ZERO = 0.5
_LEAST_PREDICTION = 0.01  # of the mean one, where a scale follows the prediction
_DECIMALS = 12  # so that ties stay tied, in whichever order the trees were added up


@dataclass(frozen=True, eq=False)
class Calibration:
    """`basis` says what makes one row's answer wider than another's."""

    explainer: Explainer
    basis: Basis
    rows: Ints  # the positions that calibrate it
    scores: Floats  # each calibrating row's error over its scale, or one less the probability of its true class
    weights: Floats
    scale: Scale = lambda rows, _: np.ones(len(rows))  # for one unit of exposure
    never_negative: bool = False
    two_tailed: bool = False  # if so the scores keep their sign, and each end of an interval is calibrated apart
    classes: Ints | None = None  # each calibrating row's true class
    exposure: str | None = None  # its column

    def rows_needed(self, level: float = 0.9) -> int:
        """The fewest calibrating rows that bound an interval, or that let a set leave out their class."""
        missed = (1 - level) / (2 if self.two_tailed else 1)
        return int(np.ceil(round(1 / missed - 1, 9)))

    def cutoffs(self, level: float = 0.9) -> Floats:
        """The largest score that is covered: for each class, or below and above the prediction.

        It is infinite if there are too few rows for the level.
        """
        if not 0 < level < 1:
            raise InputError(f"A level lies between 0 and 1, as 0.9 does, not at {level!r}.")
        if self.classes is not None:
            members = (self.classes == position for position in range(len(self.explainer.classes)))
            return np.array([_cutoff(self.scores[rows], self.weights[rows], level) for rows in members])
        if self.two_tailed:
            return np.array([_cutoff(sign * self.scores, self.weights, (1 + level) / 2) for sign in (-1, 1)])
        return np.full(2, _cutoff(np.abs(self.scores), self.weights, level))

    def is_bounded(self, level: float = 0.9) -> bool:
        """Whether there are enough rows for an interval to have ends, or for a set to leave out any class."""
        return bool(np.isfinite(self.cutoffs(level)).any())

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Each row's low and high end. They are infinite if there are too few rows for the level.

        With an exposure, `X` must have that column, and the ends are per unit of it.
        """
        if self.basis == "probability":
            raise InputError("A classifier has prediction sets, not intervals. Use sets().")
        if self.exposure is not None and self.exposure not in getattr(X, "columns", ()):
            raise InputError(f"An interval's width depends on the exposure. Add the column {self.exposure!r}.")
        exposure = None if self.exposure is None else X[self.exposure].to_numpy(float)
        rows = self.explainer.model.rows(X)
        predicted = self.explainer.predict(rows)
        return self.around(predicted, self.scale(rows, predicted), level, exposure)

    def around(
        self, predicted: Floats, scales: Floats, level: float = 0.9, exposure: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """`interval`, for predictions and scales that are already known."""
        scales = scales if exposure is None else scales / np.sqrt(exposure)
        below, above = self.cutoffs(level)[:, None] * scales + 10.0**-_DECIMALS * np.abs(predicted)
        lowest = np.minimum(predicted, 0) if self.never_negative and np.isfinite(below).all() else -np.inf
        return np.maximum(predicted - below, lowest), np.maximum(predicted + above, lowest)

    def sets(self, X: Any, level: float = 0.9) -> Bools:
        """Rows by classes: whether the class is in the row's set. A class with too few rows is in every set.

        A model that is right more often than `level` gives an empty set where no class is likely enough.
        """
        if self.basis != "probability":
            raise InputError("A regression has intervals, not prediction sets. Use interval().")
        return self.among(self.explainer.predict_all(X), level)

    def among(self, probabilities: Floats, level: float = 0.9) -> Bools:
        """`sets`, for probabilities that are already known."""
        return (1 - probabilities).round(_DECIMALS) <= self.cutoffs(level)


def why_no_interval(ctx: Context) -> str | None:
    """The reason, if intervals would keep their promise and still say nothing."""
    if ctx.predicts.is_class:
        return None
    zeros = float(np.average(ctx.truth == 0, weights=ctx.design.row_weights))
    if zeros <= _MOSTLY_ZERO:
        return None
    return (
        f"{words.percent(zeros)} of the known outcomes are zero, so an interval could keep its promise by holding the "
        "zeros and miss the outcomes that matter. Read the prediction as a figure for many like rows, not for one."
    )


def calibrate(ctx: Context, rows: Ints, like: Calibration | None = None) -> Calibration:
    """Learns from the outcomes at these positions. The model must not have been trained on them, unless out-of-fold
    predictions were given. It raises a `Skip` if there is a `why_no_interval`.

    `like` is a calibration on other rows, whose scale is then kept.
    """
    if reason := why_no_interval(ctx):
        raise Skip(f"No intervals are given: {reason}")
    rows = ctx.rng("calibration").permutation(np.asarray(rows, np.intp))[:_MOST_ROWS]
    design = ctx.design[rows]
    truth, weights, predicted = ctx.truth[rows], design.row_weights, shared.predictions_all(ctx)[rows]
    if ctx.predicts.is_class:
        classes = truth.astype(np.intp)
        scores = (1 - predicted[np.arange(len(rows)), classes]).round(_DECIMALS)
        return Calibration(ctx.explainer, "probability", rows, scores, weights, classes=classes)

    # A rate's noise falls with the square root of its exposure.
    X, errors = ctx.X.iloc[rows], (truth - predicted) * np.sqrt(1 if design.exposure is None else design.exposure)
    if like is not None:
        return replace(like, rows=rows, scores=errors / like.scale(X, predicted), weights=weights)
    power = _variance_power(ctx)
    never_negative = len(rows) >= (1 if power else _FEWEST_FOR_DIFFICULTY) and bool(truth.min() >= 0)

    def scaled_by(basis: Basis, scale: Scale, kept: Bools | slice = slice(None)) -> Calibration:
        return Calibration(
            ctx.explainer,
            basis,
            rows[kept],
            (errors / scale(X, predicted))[kept],
            weights[kept],
            scale,
            never_negative,
            two_tailed=bool(power) or not ctx.predicts.aims_at_mean,
            exposure=ctx.use.exposure,
        )

    # On the rows that they were trained on, trees agree more than they will on new ones.
    if ctx.explainer.capabilities.spread and not ctx.out_of_fold and len(rows):
        spread = ctx.explainer.tree_spread(X)
        if spread.mean() > _NEGLIGIBLE_SPREAD * np.abs(predicted).mean():
            floor = _floor(spread)

            def floored(some: pd.DataFrame, _: Floats) -> Floats:
                return np.maximum(spread if some is X else ctx.explainer.tree_spread(some), floor)

            return scaled_by("spread", floored)

    least = _LEAST_PREDICTION * float(np.abs(shared.predictions(ctx)).mean()) or 1.0

    def by_size(_: pd.DataFrame, predicted: Floats) -> Floats:
        return np.maximum(predicted, least) ** (power / 2)

    # The rows that teach the estimate of difficulty cannot calibrate it too, and nor can others of their entities.
    teaches = _leading_rows(design, min(len(rows) * 2 // 5, _MOST_FITTED))
    is_enough = len(rows) >= _FEWEST_FOR_DIFFICULTY and teaches.any()
    if not is_enough or np.abs(errors[teaches]).mean() <= 1e-9 * np.abs(truth).mean():
        return scaled_by("constant", by_size)
    sizes = np.abs(errors / by_size(X, predicted))
    difficulty = _fit_difficulty(ctx, X.iloc[teaches], predicted[teaches], sizes[teaches], weights[teaches])
    return scaled_by("difficulty", lambda *some: by_size(*some) * difficulty(*some), ~teaches)


def _cutoff(scores: Floats, weights: Floats, level: float) -> float:
    order = np.argsort(scores, kind="stable")
    mass = weights[order].cumsum() / weights.sum()
    # The new row counts too, and may have the worst score of all.
    needed = level * (1 + 1 / max(effective_rows(weights), 1e-9))
    return float(np.append(scores[order], np.inf)[np.searchsorted(mass, needed - 1e-10)])


def _variance_power(ctx: Context) -> float:
    """The model's own view of its errors: their variance grows with this power of the prediction."""
    predicts = ctx.predicts
    if isinstance(predicts, TweedieMean):
        return predicts.power
    return 2.0 if predicts.fitted_in_logs else 0.0


def _leading_rows(design: Design, most: int) -> Bools:
    """The first rows, or all rows of the first entities to appear, up to this many."""
    units = np.arange(len(design)) if design.entities is None else pd.factorize(design.entities)[0]
    return (np.bincount(units).cumsum() <= most)[units]


def _floor(scales: Floats) -> float:
    """Trees that all agree can still be wrong, so no scale may come near zero."""
    return float(max(np.quantile(scales, 0.1), 0.1 * scales.mean()))


def _fit_difficulty(ctx: Context, X: pd.DataFrame, predicted: Floats, errors: Floats, weights: Floats) -> Scale:
    """A small forest that predicts the size of the error from the prediction and the leading columns."""
    from sklearn.ensemble import ExtraTreesRegressor

    is_wide = ctx.has_model and len(ctx.features) > _MOST_COLUMNS
    names = (shared.influence(ctx).index if is_wide else ctx.features)[:_MOST_COLUMNS]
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
