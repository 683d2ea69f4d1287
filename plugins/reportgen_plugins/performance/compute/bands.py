"""Bands of the prediction in which it is far out, though it may be right on average."""

from dataclasses import dataclass

import numpy as np

from reportgen import Outcome, metrics, stats
from reportgen.arrays import Floats, Ints
from reportgen.rivalry import Answers
from reportgen_plugins.performance.compute.curves import score_bands

_FALSE_ALARM_CHANCE = 0.01  # shared among the bands
_RATE_GAP = 0.1
_AMOUNT_FACTOR = 1.25
_SIGNED_GAP = 0.5  # of the outcomes' standard deviation
_LEAST_GAP = 0.2  # of the overall rate or mean: a large factor between two trifles changes nothing


@dataclass(frozen=True)
class Miss:
    place: int  # from 1, the highest band
    bands: int
    rows: int
    predicted: float
    actual: float
    limit: float  # the gap that matters in this band

    @property
    def gap(self) -> float:
        return abs(self.actual - self.predicted)


def misses(predicts: Outcome, model: Answers) -> list[Miss]:
    """The bands whose gap is both clear and large, the widest first. For two classes, or a model of the mean."""
    if not (len(predicts.classes) == 2 and predicts.has_probabilities if predicts.is_class else predicts.aims_at_mean):
        return []
    predicted, actual = model.explained(predicts), predicts.observed(model.truth)
    members = score_bands(predicted)[::-1]
    if len(members) < 2:
        return []
    is_signed = not predicts.is_class and bool(min(predicted.min(), actual.min()) < 0)
    variances = _variances(predicts, predicted, actual, model.weights, is_signed=is_signed)
    found = []
    for place, rows in enumerate(members, 1):
        band = model.take(rows)
        stated, seen = band.mean(predicted[rows]).value, band.mean(actual[rows]).value
        surplus = band.mean(actual[rows] - predicted[rows])
        # A band that by luck lacks its large outcomes also looks steadier than it is.
        stretch = stated / seen if not (predicts.is_class or is_signed) and 0 < seen < stated else 1
        error = max(surplus.error * stretch, _error_if_right(band, variances, rows))
        chance = band.reach(surplus, _FALSE_ALARM_CHANCE / 2 / len(members)) * error
        limit = _gap_that_matters(predicts, stated, seen, actual, model.weights, is_signed=is_signed)
        if abs(surplus.value) > max(chance, limit):
            found.append(Miss(place, len(members), len(rows), stated, seen, limit))
    return sorted(found, key=lambda miss: -miss.gap)


def _variances(predicts: Outcome, predicted: Floats, actual: Floats, weights: Floats, *, is_signed: bool) -> Floats:
    """Of each row's outcome, if its prediction is right."""
    if predicts.is_class:
        return (predicted * (1 - predicted)).clip(min=0)
    shape = np.ones(len(predicted)) if is_signed else predicted
    return shape * float(weights @ (actual - predicted) ** 2 / (weights @ shape))


def _error_if_right(band: Answers, variances: Floats, rows: Ints) -> float:
    return float(np.sqrt(band.mean(variances[rows]).value / metrics.effective_rows(band.weights)))


def _gap_that_matters(
    predicts: Outcome, stated: float, seen: float, actual: Floats, weights: Floats, *, is_signed: bool
) -> float:
    if is_signed:
        return _SIGNED_GAP * float(stats.variance(actual, weights)) ** 0.5
    overall = float(np.average(actual, weights=weights))
    if not predicts.is_class:
        return max((_AMOUNT_FACTOR - 1) * min(stated, seen), _LEAST_GAP * overall)
    by_factor = (stats.RATE_FACTOR_LIMIT - 1) * min(stated, seen, 1 - stated, 1 - seen)
    return min(_RATE_GAP, max(by_factor, _LEAST_GAP * min(overall, 1 - overall)))
