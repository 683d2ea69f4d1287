"""How to read a model that gives one number for each row and lists no classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen import words
from reportgen.arrays import Bools, Floats, has_fractions
from reportgen.data.placeholders import placeholders
from reportgen.errors import InputError, quoted

_FAR_WORSE_THAN_A_CONSTANT = 2  # times its squared error
_SHIFTS = np.arange(-7.0, 7.5, 0.5)  # as from weighing one class up to a thousand times


@dataclass(frozen=True)
class ScoreMeaning:
    """With no `classes`, the number is a regression's prediction. With two, it speaks of the second."""

    classes: tuple[Any, ...] = ()
    log_odds: bool = False  # otherwise a probability
    unjudged: str | None = None  # why it cannot be set against the targets, if it cannot


REGRESSION = ScoreMeaning()


def two_labels(targets: pd.Series) -> tuple[Any, ...] | None:
    """The target's classes in sorted order, if it has two. There must be no gaps."""
    values = targets.drop_duplicates()
    if not 0 < len(values) <= 2 or (values.dtype.kind == "f" and has_fractions(values)):
        return None
    labels = sorted(values.tolist(), key=lambda label: (isinstance(label, str), label))
    if all(label in (0, 1) for label in labels):
        return (False, True) if isinstance(labels[0], bool) else (0, 1)
    return tuple(labels) if len(labels) == 2 else None


def meaning_of(scores: Floats, targets: pd.Series, labels: tuple[Any, ...], named: Any, log_odds: bool) -> ScoreMeaning:
    """What the scores say of a target with two `labels`. `named` is the class that the user asked for, if any.

    The class scored is the later one, as in scikit-learn. `log_odds` is set if the model's objective says so.
    """
    is_second = (targets == labels[1]).to_numpy(bool)
    falls = 0 < is_second.mean() < 1 and scores[is_second].mean() < scores[~is_second].mean()
    may_score_first = falls and labels != (0, 1)
    is_scored = ~is_second if may_score_first else is_second

    if log_odds or not ((scores >= 0) & (scores <= 1)).all():
        # Nothing but the fit can tell log-odds from a linear model of the target, or from points on a scorecard.
        as_regression = _error_as_regression(scores, is_second, labels)
        log_odds = log_odds or _error_as_log_odds(scores, is_scored) < min(as_regression, is_second.var())
        if not log_odds:
            return ScoreMeaning(unjudged=why_no_estimate(scores, targets, labels))
    if may_score_first and str(named) != words.class_name(labels[0]):
        raise InputError(
            f"The model gives one score for a target with the classes {quoted(labels)}, and does not say whose. "
            f"It is higher for {labels[0]!r}: if it is that class's score, name the class with output= or --class."
        )
    return ScoreMeaning(labels[::-1] if may_score_first else labels, bool(log_odds))


def why_no_estimate(scores: Floats, targets: pd.Series, labels: tuple[Any, ...]) -> str | None:
    """None if the scores pass for a regression on a target with two `labels`."""
    is_second = (targets == labels[1]).to_numpy(bool)
    is_far_off = _error_as_regression(scores, is_second, labels) > _FAR_WORSE_THAN_A_CONSTANT * is_second.var() > 0
    return _own_scale(scores) if is_far_off else None


def _error_as_log_odds(scores: Floats, is_scored: Bools) -> float:
    """The Brier score. Class weights in training shift all log-odds alike, so the best such shift is allowed."""
    shifts = _SHIFTS if scores.min() < 0 else [0.0]  # a rating from 0 to 10 is not shifted log-odds
    return min(float(np.mean(np.square(expit(scores + shift) - is_scored))) for shift in shifts)


def _error_as_regression(scores: Floats, is_second: Bools, labels: tuple[Any, ...]) -> float:
    """The mean squared error, with the two labels one unit apart."""
    if not all(isinstance(label, int | float) for label in labels):
        return np.inf
    low, high = labels
    return float(np.mean(np.square((scores - low) / (high - low) - is_second)))


def _own_scale(scores: Floats) -> str:
    ordinary = scores[~np.isin(scores, placeholders(scores))]
    ends = " to ".join(words.number(end, 2) for end in np.quantile(ordinary, [0.05, 0.95]))
    return (
        f"The target has two values, but the model's scores, mostly from {ends}, fit it neither as probabilities nor "
        "as log-odds. So only their order can be judged."
    )
