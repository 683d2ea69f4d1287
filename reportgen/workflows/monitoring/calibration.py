"""What a classifier's score meant in the signed rows, overall and within the bins of its leading columns."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Bools, Floats
from reportgen.data.profile import Calibration

ADJUSTED_COLUMNS = 3
_SURE = 1e-4
_MOST_NEWTON_STEPS = 50
_LONGEST_STEP = 2.0  # in log-odds
_SETTLED = 1e-8
_STIFFNESS = 30.0
_LEAST_PULL = 0.05
# Ridge penalties: for all rows alike, for a bin's constant, and for its multiple.
_RIDGES = (1.0, 10.0, 60.0)


def calibrated_score(predicted: Floats) -> Floats:
    if predicted.ndim == 1:
        return predicted
    return predicted[:, 1] if predicted.shape[1] == 2 else predicted.max(axis=1)


def calibrated_log_odds(predicted: Floats, calibration: Calibration, rows: float) -> Floats:
    """The bins' rates are noisy, so a penalised spline is fitted to them, on the log-odds of both.

    With few rows it is Platt's straight line, and with many it passes through the rates.
    """
    knots, first = np.unique(logit(np.clip(calibration.scores, _SURE, 1 - _SURE)), return_inverse=True)
    counts = np.bincount(first, np.array(calibration.shares) * rows)
    events = np.bincount(first, np.array(calibration.shares) * rows * calibration.outcomes)
    gaps = np.maximum(np.diff(knots), _SURE)
    slopes = np.diff(np.eye(len(knots)), axis=0) / gaps[:, None]
    bends = np.diff(slopes, axis=0) / np.sqrt((gaps[1:] + gaps[:-1]) / 2)[:, None]
    penalty = _STIFFNESS * bends.T @ bends
    # A sliver of a row of each class keeps a pure bin's log-odds finite.
    events, counts = events + _LEAST_PULL / 2, counts + _LEAST_PULL
    fitted = _penalised_logistic(np.eye(len(knots)), np.zeros(len(knots)), events, counts, penalty)
    asked = logit(np.clip(calibrated_score(predicted), _SURE, 1 - _SURE))
    found = np.interp(asked, knots, fitted)
    if len(knots) > 2:  # beyond the outer bins' means, it goes on at its slope there
        first_slope, last_slope = np.clip((slopes @ fitted)[[0, -1]], 0, None)
        found += first_slope * np.minimum(asked - knots[0], 0) + last_slope * np.maximum(asked - knots[-1], 0)
    return found


def fit_adjustments(log_odds: Floats, events: Bools, weights: Floats, members: Sequence[Floats]) -> list[Floats]:
    """For each column, its bins by a constant and a multiple of the log-odds. `members` are each one's rows by bins.

    One curve is too hopeful about a part of the rows, since within it more of the score's variation is noise.
    """
    centre = np.average(log_odds, weights=weights)
    places = np.column_stack([np.ones(len(log_odds)), *members])
    width = places.shape[1]
    ridges = np.repeat([_RIDGES[0], _RIDGES[1], _RIDGES[0], _RIDGES[2]], [1, width - 1, 1, width - 1])
    terms = np.hstack([places, places * (log_odds - centre)[:, None]])
    counts = weights * weights.sum() / np.square(weights).sum()  # which add up to the effective rows
    constants, multiples = np.split(_penalised_logistic(terms, log_odds, events * counts, counts, np.diag(ridges)), 2)
    pairs = np.column_stack([constants - multiples * centre, multiples])
    first, *others = np.split(pairs[1:], np.cumsum([own.shape[1] for own in members])[:-1])
    return [first + pairs[0], *others]


def _penalised_logistic(terms: Floats, offset: Floats, events: Floats, counts: Floats, penalty: Floats) -> Floats:
    """By Newton's method. scikit-learn's takes neither an offset nor a matrix of penalties."""
    fitted = np.zeros(terms.shape[1])
    for _ in range(_MOST_NEWTON_STEPS):
        rates = expit(offset + terms @ fitted)
        curvature = (terms.T * (counts * rates * (1 - rates))) @ terms + penalty
        step = np.linalg.solve(curvature, terms.T @ (events - counts * rates) - penalty @ fitted)
        length = np.abs(step).max()
        fitted += step / max(length / _LONGEST_STEP, 1)
        if length < _SETTLED:
            break
    return fitted
