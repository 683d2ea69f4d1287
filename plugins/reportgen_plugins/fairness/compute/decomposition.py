"""Splits the gap between two groups' mean predictions into the columns' Shapley values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class GapSplit:
    gap: float  # the group's mean prediction less the reference's, over all their rows
    parts: pd.Series  # by column, the largest first; they add up to the gap
    is_sampled: bool


def split_gap(ctx: Context, group: Ints, reference: Ints) -> GapSplit:
    predicted = ctx.explainer.predict(ctx.X) if ctx.out_of_fold else shared.predictions(ctx)
    most = ctx.explainer.capabilities.row_budget.contributions
    own, other = (_mean_contributions(ctx, rows, predicted, most) for rows in (group, reference))
    own_mean, other_mean = (np.average(predicted[rows], weights=ctx.weights[rows]) for rows in (group, reference))
    parts = (own - other).sort_values(key=np.abs, ascending=False, kind="stable")
    return GapSplit(float(own_mean - other_mean), parts, is_sampled=max(len(group), len(reference)) > most)


def _mean_contributions(ctx: Context, rows: Ints, predicted: Floats, most: int) -> pd.Series:
    """By the regression estimator: a sample's means, moved along each column's slope on the prediction.

    The slopes add up to 1, so the means add up to the mean prediction of all the rows, less the starting value.
    """
    sample, weights = _spread_sample(rows, predicted, ctx.weights, most)
    values = ctx.explainer.contributions(ctx.X.iloc[sample]).values
    sample_mean = np.average(predicted[sample], weights=weights)
    shortfall = np.average(predicted[rows], weights=ctx.weights[rows]) - sample_mean
    deviations = predicted[sample] - sample_mean
    if np.ptp(deviations):
        weights = weights * (1 + shortfall * deviations / np.average(deviations**2, weights=weights))
    return pd.Series(np.average(values.to_numpy(), axis=0, weights=weights), values.columns)


def _spread_sample(rows: Ints, predicted: Floats, weights: Floats, most: int) -> tuple[Ints, Floats]:
    """Rows at even steps of weight in order of prediction, and both ends, with the weight that each stands for."""
    if len(rows) <= most:
        return rows, weights[rows]
    rows = rows[np.argsort(predicted[rows], kind="stable")]
    mass = np.cumsum(weights[rows]) / weights[rows].sum()
    steps = np.bincount(np.searchsorted(mass, (np.arange(most) + 0.5) / most), minlength=len(rows))
    stands_for = steps / most
    # Without the ends, a rare high score could leave the sample with one prediction, and so with no slope.
    stands_for[[0, -1]] += weights[rows[[0, -1]]] / weights[rows].sum() * (steps[[0, -1]] == 0)
    return rows[stands_for > 0], stands_for[stands_for > 0]
