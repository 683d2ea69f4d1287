"""The calibration slope: that of a logistic regression of the outcome on the stated log-odds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from reportgen import metrics
from reportgen.arrays import Bools, Floats
from reportgen.metrics import Score
from reportgen.rivalry import FEWEST_TO_JUDGE, STRICT_ALPHA, Answers

LEAST_SLOPE = 0.8  # that does not matter; its inverse is the most
_LEAST_SHIFT = 0.02  # the mean change in the probabilities that a right slope would make
_LEAST_SHIFT_PER_RATE = 0.2  # the same for a rare class, as a share of its rate
_NEAR_CERTAINTY = 0.005  # half a vote in a hundred
_ROUNDING = 1e-12
_MOST_STEPS = 25
_CONVERGED = 1e-5


@dataclass(frozen=True)
class Slope:
    score: Score
    is_off: bool  # clearly, and by enough to matter
    certainty_margin: float  # how far probabilities of 0 and 1 were moved in; 0 if there are none


def measure(stated: Floats, happened: Bools, model: Answers) -> Slope | None:
    """None if a class has too few rows, or the probabilities are all alike or part the classes perfectly."""
    if min(metrics.effective_rows(model.weights[side]) for side in (happened, ~happened)) < FEWEST_TO_JUDGE:
        return None
    doubts = np.minimum(stated, 1 - stated)
    is_certain = doubts < _ROUNDING
    # A fixed margin would flatten the probabilities of a rare event.
    margin = float(doubts[~is_certain].min(initial=2 * _NEAR_CERTAINTY)) / 2
    stated = stated.clip(margin, 1 - margin)
    log_odds, shares = logit(stated), model.weights / model.weights.sum()
    if np.ptp(log_odds) < _CONVERGED:
        return None
    rate = float((shares * happened).sum())
    value, fitted_log_odds = 0.0, np.full(len(stated), logit(rate))
    for _ in range(_MOST_STEPS):  # Newton's, with the log-odds centred so that level and slope move apart
        fitted = expit(fitted_log_odds)
        curvature, surprises = shares * fitted * (1 - fitted), happened - fitted
        if not curvature.sum() > _ROUNDING:
            return None
        centred = log_odds - (curvature * log_odds).sum() / curvature.sum()
        information = (curvature * centred**2).sum()
        if not information > 0:
            return None
        step = float((shares * surprises * centred).sum() / information)
        level_step = (shares * surprises).sum() / curvature.sum()
        value += step
        if max(abs(step), abs(level_step)) < _CONVERGED:
            break
        fitted_log_odds += level_step + step * centred
    else:
        return None
    estimate = replace(model.mean(surprises * centred / information), value=value)
    # With few surprises, the rows' influences understate the error that the fit itself implies.
    error = max(estimate.error, float(np.sqrt((shares * curvature * centred**2).sum()) / information))
    reach = model.reach(estimate, 0.025) * error
    # Against the stated probabilities at the right level, so that a wrong level is not counted.
    shift = (shares * np.abs(fitted - expit(fitted_log_odds + (1 - value) * centred))).sum()
    is_off = (
        not LEAST_SLOPE <= value <= 1 / LEAST_SLOPE
        and abs(value - 1) > model.reach(estimate, STRICT_ALPHA) * error
        and shift >= min(_LEAST_SHIFT, _LEAST_SHIFT_PER_RATE * min(rate, 1 - rate))
    )
    return Slope(Score(value, value - reach, value + reach), bool(is_off), margin if is_certain.any() else 0.0)
