"""Whether a slice's outcomes lie to one side of its predictions, by more than the other rows' do."""

from typing import NamedTuple

import numpy as np

from reportgen import stats
from reportgen.arrays import Bools, Floats
from reportgen.metrics import effective_rows
from reportgen_plugins.segments.compute import rates
from reportgen_plugins.segments.compute.errors import BrierScores, Deviances, PinballLosses, RowErrors

WIDE_COUNT_RATIO = 1.5  # of actual to expected, either way
_WIDE_RARE_RATIO = 2.0
_CLEAR_RATIO = 1.1
_RARE = 0.15  # a class with less is judged by ratio too
_COUNT_SHARE_THAT_MATTERS, _RARE_SHARE_THAT_MATTERS = 0.05, 0.15  # of all events, missed or made up in the slice
_WIDE_GAP = 0.15  # between the stated and the actual rate
_CLEAR_SHARE_OF_WIDE = 1 / 3
_GAP_THAT_MATTERS = 0.02  # the gap times the slice's share
_PROBABILITY_BINS = 10
_FEWEST_IN_BIN = 12


class Bias(NamedTuple):
    value: float
    limit: float
    matters: bool  # to the model as a whole


def find_bias(errors: RowErrors, inside: Bools, share: float, chance: float) -> Bias | None:
    if isinstance(errors, Deviances):
        return _by_ratio(errors, inside, chance, WIDE_COUNT_RATIO, _COUNT_SHARE_THAT_MATTERS)
    if isinstance(errors, PinballLosses):
        beyond_others = errors.overshoots - errors.mean(errors.overshoots, ~inside).value
        wide = min(_WIDE_GAP, errors.predicted[0], 1 - errors.predicted[0])
        return _by_gap(errors, errors.overshoots, beyond_others, inside, share, chance, wide)
    if not isinstance(errors, BrierScores):
        return None
    # A stated 50% is wrong where the outcome comes nine times in ten, though the Brier score cannot tell.
    residuals = errors.observed - errors.predicted
    beyond_others = _calibrated_residuals(errors, inside)
    by_gap = _by_gap(errors, residuals, beyond_others, inside, share, chance, _WIDE_GAP, counts_contrast=True)
    if (by_gap and by_gap.matters) or errors.mean(errors.observed).value >= _RARE:
        return by_gap
    return _by_ratio(errors, inside, chance, _WIDE_RARE_RATIO, _RARE_SHARE_THAT_MATTERS) or by_gap


def _by_gap(
    errors: RowErrors,
    residuals: Floats,
    beyond_others: Floats,
    inside: Bools,
    share: float,
    chance: float,
    wide: float,
    *,
    counts_contrast: bool = False,
) -> Bias | None:
    """With `counts_contrast`, half a wide gap will do if the other rows are as far off the other way."""
    gap, own = errors.mean(residuals, inside).value, errors.mean(beyond_others, inside)
    design = errors.design[inside]
    binomial_variance = max(errors.mean(errors.predicted * (1 - errors.predicted), inside).value, 0)
    error = max(own.error, (binomial_variance / effective_rows(design.weights)) ** 0.5)
    margin = stats.t_quantile(effective_rows(design), chance) * error
    contrast, limit = np.sign(gap) * own.value, wide
    if counts_contrast and abs(gap) < wide <= contrast:
        limit, margin = wide / 2, margin / (1 - share) ** 0.5  # the other rows' gap is uncertain too
    if abs(gap) < limit or contrast - margin < _CLEAR_SHARE_OF_WIDE * wide:
        return None
    return Bias(abs(gap), limit, share * abs(gap) >= _GAP_THAT_MATTERS * wide / _WIDE_GAP)


def _by_ratio(errors: RowErrors, inside: Bools, chance: float, wide: float, share_that_matters: float) -> Bias | None:
    ratios, design = rates.as_ratios(errors.observed, errors.predicted, errors.design)
    dispersion = rates.dispersion(ratios, design)
    own, rest = (rates.ratio_bounds(ratios[side], design[side], chance, dispersion) for side in (inside, ~inside))
    if own.value >= wide * max(rest.value, 1):
        limit = wide * max(rest.value, 1)
    elif own.value <= min(rest.value, 1) / wide:
        limit = min(rest.value, 1) / wide
    else:
        return None
    difference = abs(own.value - rest.value)
    if difference - stats.newcombe_margin(own, rest) <= (_CLEAR_RATIO - 1) * min(own.value, rest.value):
        return None
    events = (design.weights * ratios).sum()
    return Bias(own.value, limit, bool(difference * design.weights[inside].sum() >= share_that_matters * events))


def _calibrated_residuals(errors: RowErrors, inside: Bools) -> Floats:
    """Outcome less probability, beyond what other rows of a like probability show: that is plain miscalibration."""
    residuals = errors.observed - errors.predicted
    rest = errors.take(~inside)
    bins = (rest.predicted.round(10) * _PROBABILITY_BINS).astype(np.intp).clip(0, _PROBABILITY_BINS - 1)
    full = np.bincount(bins) >= _FEWEST_IN_BIN
    if not full.any():
        return residuals - errors.mean(residuals, ~inside).value
    weights = rest.design.weights
    mass, stated, actual = (np.bincount(bins, weights * v)[full] for v in (1, rest.predicted, rest.observed))
    return residuals - np.interp(errors.predicted, stated / mass, (actual - stated) / mass)
