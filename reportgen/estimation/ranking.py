"""Metrics of how well scores put rows in order, each with every row's influence on it."""

import numpy as np

from reportgen.estimation.estimate import Estimate, mean, undefined
from reportgen.estimation.measures import Predictions, all_rows, auc, concordance, dense_ranks, pairs_by_class

_KS_OPTIMISM = 0.5


def gini(given: Predictions) -> Estimate:
    """For a class, 2 AUC − 1. For amounts, twice the area between the diagonal and the Lorenz curve by prediction."""
    if given.predicted.ndim == 2:
        area = auc(given)
    elif given.truth.min() >= 0 and (amounts := given.weights * given.truth).any():
        area = concordance(amounts, given.weights, given.predicted)
    else:
        return undefined(len(given.truth))
    return Estimate(2 * area.value - 1, 2 * area.influence)


def rows_behind_gini(given: Predictions) -> float:
    return pairs_by_class(given) if given.predicted.ndim == 2 else all_rows(given)


def ks(given: Predictions) -> Estimate:
    """Kolmogorov and Smirnov's: the widest gap between the two classes' distributions of the score."""
    events, others = given.weights * given.is_actual, given.weights * ~given.is_actual
    if not (events.any() and others.any()):
        return undefined(len(events))
    ranks = dense_ranks(given.predicted[:, given.settings.explained])
    gaps = np.bincount(ranks, others / others.sum() - events / events.sum()).cumsum()
    widest = np.abs(gaps).argmax()
    is_below = np.sign(gaps[widest]) * (ranks <= widest)
    return mean(is_below, others) - mean(is_below, events)


def ks_optimism(rows: float) -> float:
    """The peak of a noisy curve runs high, by an amount that shrinks as rows^(−2/3). The factor is from simulation."""
    return float(_KS_OPTIMISM * rows ** (-2 / 3))


def average_precision(given: Predictions) -> Estimate:
    """Σ (rise in recall) × precision, over the thresholds from the highest score down."""
    is_event, weights = given.is_actual, given.weights
    if not (weights * is_event).any():
        return undefined(len(weights))
    ranks = dense_ranks(-given.predicted[:, given.settings.explained])
    events = np.bincount(ranks, weights * is_event)
    selected = np.maximum(np.bincount(ranks, weights).cumsum(), np.finfo(float).tiny)
    precision = events.cumsum() / selected
    value = float(events @ precision / events.sum())

    # A row adds to the recall at its own threshold, and moves the precision at that and every lower one.
    pull, drag = ((terms / selected)[::-1].cumsum()[::-1][ranks] for terms in (events, events * precision))
    slopes = is_event * (precision[ranks] + pull - value) - drag
    return Estimate(value, weights * slopes / events.sum())
