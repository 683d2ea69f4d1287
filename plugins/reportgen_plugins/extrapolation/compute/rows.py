"""The share, the loss and the bias of some of the rows under review."""

import numpy as np

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.privacy import FEWEST_ROWS

CLEAR = 3.3  # standard errors
_CLEAR_LEVEL = 0.999  # the interval that reaches so far
_LEAST_BIAS = 0.1  # of the outcome's standard deviation, or of a rate per unit of exposure
LEAST_SHARE = 0.25  # of the loss, for some rows to hold much of it
_TIMES_THEIR_WEIGHT = 5
ROUNDING = 1e-6  # relative, of a model that computes in single precision


def share_of(ctx: Context, rows: Bools) -> float:
    return float(np.average(rows, weights=ctx.design.row_weights))


def loss_in(ctx: Context, rows: Bools, predicted: Floats | None = None) -> float:
    """The loss, such as the RMSE, of the model or of `predicted` on these rows. NaN without outcomes or five rows."""
    if not ctx.has_y or ctx.design[rows].units < FEWEST_ROWS:
        return np.nan
    predicted = shared.predictions_all(ctx) if predicted is None else predicted
    losses = ctx.predicts.row_losses(ctx.truth[rows], predicted[rows])
    return ctx.predicts.loss_from(float(np.average(losses, weights=ctx.weights[rows])))


@shared.memoised
def weighted_losses(ctx: Context) -> Floats:
    return ctx.weights * shared.squared_errors(ctx).clip(min=0)


def outsized_share(ctx: Context, rows: Bools) -> float:
    """These rows' share of the loss if it is several times their share of the weight, and otherwise 0."""
    if not ctx.has_y or not 0 < (total := weighted_losses(ctx).sum()) < np.inf:
        return 0.0
    share = float(weighted_losses(ctx)[rows].sum() / total)
    return share if share >= _TIMES_THEIR_WEIGHT * ctx.weights[rows].sum() / ctx.weights.sum() else 0.0


def printable_share(ctx: Context, rows: Bools, share: float) -> float:
    """Rounded down to a quarter for under five entities, whose own loss it would otherwise give away."""
    return share if ctx.design[rows].units >= FEWEST_ROWS else float(np.floor(4 * share) / 4)


def entity_means(values: Floats, entities: Ints, weights: Floats) -> Floats:
    """For each row, the weighted mean of its entity."""
    totals = np.bincount(entities, weights)
    return (np.bincount(entities, weights * values) / np.where(totals > 0, totals, 1))[entities]


def is_clear(estimate: metrics.Estimate, allowance: float = 0.0) -> bool:
    """Whether it is `CLEAR` standard errors from zero, or more for few entities."""
    return abs(estimate.value) > (max(CLEAR, estimate.reach(_CLEAR_LEVEL)) + allowance) * estimate.error


def clear_bias(ctx: Context, rows: Bools) -> float:
    """How far the predictions for these rows lie above their aim, or 0 if that is unknown, slight or may be chance."""
    if not ctx.has_y or ctx.design[rows].units < FEWEST_ROWS:
        return 0.0
    observed, design = ctx.observed[rows], ctx.design[rows]
    residuals = observed - shared.predictions(ctx)[rows]
    if (level := ctx.predicts.quantile_aimed_at) is None:
        tested = metrics.mean(residuals, design)
        bias = -tested.value
    else:
        tested = metrics.mean((residuals <= 0) - level, design)
        bias = -float(stats.quantile(residuals, level, design.weights))
    size = float(np.average(np.abs(observed), weights=design.weights))
    spread = float(stats.variance(observed, design.weights)) ** 0.5
    least = _LEAST_BIAS * (spread if ctx.use.exposure is None else min(spread, size))
    return bias if is_clear(tested) and abs(bias) > max(least, ROUNDING * size) else 0.0
