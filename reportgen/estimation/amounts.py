"""Metrics for counts, amounts and quantiles, each with every row's influence on it."""

import numpy as np
from scipy.special import xlogy

from reportgen.arrays import Bools, Floats, Ints
from reportgen.estimation.estimate import Estimate, mean, ratio, undefined
from reportgen.estimation.measures import Predictions

_STAND_IN = 1e-6  # of the mean outcome
_LEAST_PREDICTION = 1e-50  # so that the square of a deviance cannot overflow


def unit_deviances(truth: Floats | Ints, predicted: Floats, power: float) -> Floats:
    """Each row's Tweedie deviance. A row that `lacks_deviance` gets a finite stand-in, which is not to be printed."""
    actual = np.asarray(truth, float)
    expected = np.maximum(np.where(predicted <= 0, _STAND_IN * actual.mean(), predicted), _LEAST_PREDICTION)
    return np.where((predicted == 0) & (actual == 0), 0.0, _tweedie(actual, expected, power))


def _tweedie(actual: Floats, expected: Floats, power: float) -> Floats:
    if power == 1:
        return 2 * (xlogy(actual, actual / expected) - actual + expected)
    if power == 2:
        return 2 * (np.log(expected / actual) + actual / expected - 1)
    own = actual ** (2 - power) / ((1 - power) * (2 - power))
    return 2 * (own - actual * expected ** (1 - power) / (1 - power) + expected ** (2 - power) / (2 - power))


def has_deviance(truth: Floats | Ints, power: float) -> bool:
    return bool(truth.min() > 0 if power >= 2 else truth.min() >= 0)


def lacks_deviance(truth: Floats | Ints, predicted: Floats) -> Bools:
    """The rows whose prediction no mean can be: below zero, or zero where the outcome is not."""
    return (predicted < 0) | ((predicted == 0) & (truth > 0))


def pinball_losses(truth: Floats | Ints, predicted: Floats, quantile: float) -> Floats:
    misses = truth - predicted
    return np.maximum(quantile * misses, (quantile - 1) * misses)


def deviance(given: Predictions) -> Estimate:
    """With exposure, it is of each row's total, and the average is over rows."""
    if not has_deviance(given.truth, given.settings.power) or lacks_deviance(given.truth, given.predicted).any():
        return undefined(len(given.truth))
    exposure = 1.0 if given.exposure is None else given.exposure
    deviances = unit_deviances(given.truth * exposure, given.predicted * exposure, given.settings.power)
    return mean(deviances, given.weights / exposure)


def actual_over_expected(given: Predictions) -> Estimate:
    """For a class, its rows over the sum of its probabilities."""
    if given.predicted.ndim == 2:
        return ratio(given.is_actual * 1.0, given.predicted[:, given.settings.explained], given.weights)
    return ratio(given.truth * 1.0, given.predicted, given.weights)


def wape(given: Predictions) -> Estimate:
    return ratio(np.abs(given.predicted - given.truth), np.abs(given.truth) * 1.0, given.weights)


def pinball(given: Predictions) -> Estimate:
    return mean(pinball_losses(given.truth, given.predicted, given.settings.quantile), given.weights)


def coverage(given: Predictions) -> Estimate:
    return mean((given.truth <= given.predicted) * 1.0, given.weights)
