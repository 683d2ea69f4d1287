"""The share, the loss and the bias of some of the rows under review."""

import numpy as np

from reportgen import Context, metrics, shared
from reportgen.arrays import Bools
from reportgen.privacy import FEWEST_ROWS

CLEAR = 3.3  # standard errors
_LEAST_BIAS = 0.1  # of the outcome's standard deviation
ROUNDING = 1e-6  # relative, of a model that computes in single precision


def share_of(ctx: Context, rows: Bools) -> float:
    return float(np.average(rows, weights=ctx.weights))


def loss_in(ctx: Context, rows: Bools) -> float:
    """The outcome's loss, such as the RMSE, on these rows. NaN without outcomes, or for fewer than five rows."""
    if not ctx.has_y or rows.sum() < FEWEST_ROWS:
        return np.nan
    losses = ctx.predicts.row_losses(ctx.truth[rows], shared.predictions_all(ctx)[rows])
    return ctx.predicts.loss_from(float(np.average(losses, weights=ctx.weights[rows])))


def clear_bias(ctx: Context, rows: Bools) -> float:
    """The mean of prediction less outcome on these rows, or 0 if that is unknown, slight or may be chance."""
    if not ctx.has_y or rows.sum() < FEWEST_ROWS:
        return 0.0
    observed = ctx.observed[rows]
    bias = metrics.mean(shared.predictions(ctx)[rows] - observed, ctx.weights[rows])
    least = np.max([CLEAR * bias.error, _LEAST_BIAS * observed.std(), ROUNDING * np.abs(observed).mean()])
    return bias.value if abs(bias.value) > least else 0.0
