"""Splits the gap between two groups' mean predictions into the columns' Shapley values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Floats, Ints

_BUDGETS_SPENT = 2  # on each group
_ROWS_PER_COVARIATE = 40  # of the sample
_BINS = 20
_COLLINEAR = 1e-9  # a direction with this share of the largest variance is left out


@dataclass(frozen=True, eq=False)
class GapSplit:
    gap: float  # the group's mean prediction less the reference's, over all their rows
    parts: pd.Series  # by column, the largest first; they add up to the gap
    errors: pd.Series  # their standard errors from explaining only a sample of the rows; 0 if all were explained


def split_gap(ctx: Context, group: Ints, reference: Ints) -> GapSplit:
    predicted = shared.own_predictions(ctx)
    own, other = (_mean_contributions(ctx, rows, predicted) for rows in (group, reference))
    own_mean, other_mean = (np.average(predicted[rows], weights=ctx.weights[rows]) for rows in (group, reference))
    parts = (own["mean"] - other["mean"]).sort_values(key=np.abs, ascending=False, kind="stable")
    errors = np.sqrt(own["variance"] + other["variance"])
    return GapSplit(float(own_mean - other_mean), parts, errors.loc[parts.index])


def _mean_contributions(ctx: Context, rows: Ints, predicted: Floats) -> pd.DataFrame:
    """By column, the `mean` over these rows and its `variance`, by the regression estimator.

    A sample is weighted to match all the rows in their mean prediction, overall and by the leading columns' bins. So
    the results add up to that mean, less the starting value.
    """
    most = _BUDGETS_SPENT * ctx.explainer.capabilities.row_budget.contributions
    predicted, weights = predicted[rows], ctx.weights[rows]
    sample, stands_for = _spread_sample(predicted, weights, most)
    values = ctx.explainer.contributions(ctx.X.iloc[rows[sample]]).values
    if len(sample) == len(rows):
        return pd.DataFrame({"mean": np.average(values, axis=0, weights=weights), "variance": 0.0}, values.columns)

    leading = shared.influence(ctx).index[: len(sample) // _ROWS_PER_COVARIATE]
    by_bin = [pd.Series(predicted).groupby(bins_of(ctx.column(name), rows)).transform("mean") for name in leading]
    covariates = np.column_stack([predicted, *by_bin])
    covariates = (covariates - np.average(covariates, axis=0, weights=weights))[sample]
    shares = stands_for / stands_for.sum()
    calibrated = _calibrated(shares, shares, covariates)
    calibrated = _calibrated(calibrated, shares, covariates[:, :1])  # exact, even if the others are collinear here
    fit = LinearRegression().fit(covariates, values.to_numpy(), sample_weight=shares)
    residuals = values.to_numpy() - fit.predict(covariates)
    variance = calibrated**2 @ residuals**2 * (1 - len(sample) / len(rows))
    return pd.DataFrame({"mean": calibrated @ values.to_numpy(), "variance": variance}, values.columns)


def _calibrated(weights: Floats, shares: Floats, covariates: Floats) -> Floats:
    """The weights, changed as little as will give each covariate a mean of 0. They keep their sum."""
    centred = covariates - shares @ covariates
    covariance = (centred.T * shares) @ centred
    return weights - shares * (centred @ np.linalg.pinv(covariance, _COLLINEAR) @ (weights @ covariates))


def bins_of(column: Column, rows: Ints) -> Ints:
    """A code from 0 for each of these rows: its level, or its range."""
    numbers = column.numbers()[rows]
    if column.kind == "category":
        return pd.factorize(numbers, use_na_sentinel=False)[0]
    return stats.binned(numbers, _BINS)


def _spread_sample(predicted: Floats, weights: Floats, most: int) -> tuple[Ints, Floats]:
    """Positions spread over the order of prediction, and the weight that each stands for.

    They are denser far from the mean, where contributions vary most. So even a rare high score is among them.
    """
    if len(predicted) <= most:
        return np.arange(len(predicted)), weights
    order = np.argsort(predicted, kind="stable")
    distances = np.abs(predicted - np.average(predicted, weights=weights))[order]
    density = distances + (np.average(distances, weights=weights[order]) or 1)
    mass = np.cumsum(weights[order] * density)
    places, times = np.unique(np.searchsorted(mass / mass[-1], (np.arange(most) + 0.5) / most), return_counts=True)
    return order[places], times / density[places]
