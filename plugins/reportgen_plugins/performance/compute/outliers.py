"""The few rows, if any, on which a total rests."""

from dataclasses import dataclass

import numpy as np

from reportgen import Context
from reportgen.arrays import Floats, Ints
from reportgen_plugins.performance.compute.evaluation import Evaluation

LEAST_SHARE = 0.25  # of the total, for the rows together
MOST_SHARE_TOLD = 0.99  # so that rounding never makes it all
_LEAST_SHARE_EACH = 0.1
_TIMES_THE_MEAN = 30  # so that among few rows, an ordinary one is not named
_MOST_ROWS = 4
_PERFECT_SKILL = 0.9999  # from which the errors are rounding


@dataclass(frozen=True, eq=False)
class Dominant:
    rows: Ints  # the largest first
    share: float  # rounded, since with the total it would give one row's outcome in full


def dominant(parts: Floats) -> Dominant | None:
    """`parts` are each row's part of the total. Those of zero are not counted among the rows."""
    if not np.isfinite(parts).all() or parts.min() < 0 or not parts.any():
        return None
    shares = parts / parts.sum()
    rows = np.flatnonzero(shares >= max(_LEAST_SHARE_EACH, _TIMES_THE_MEAN / np.count_nonzero(parts)))
    rows = rows[np.argsort(-shares[rows], kind="stable")][:_MOST_ROWS]
    share = float(shares[rows].sum())
    return Dominant(rows, min(round(share, 2), MOST_SHARE_TOLD)) if share >= LEAST_SHARE else None


def of_error(results: Evaluation) -> Dominant | None:
    """Among the judged rows. A class's squared error is bounded, so no row can dwarf the others."""
    model = results.model
    if results.predicts.is_class or results.skill > _PERFECT_SKILL:
        return None
    return dominant(model.weights * results.predicts.row_losses(model.truth, model.predicted).clip(min=0))


def of_training_total(ctx: Context) -> Dominant | None:
    """Only a fit to the mean is pulled by the size of an outcome."""
    if ctx.predicts.is_class or not ctx.has_y_train or ctx.predicts.quantile_aimed_at is not None:
        return None
    return dominant(ctx.weights_train * ctx.truth_train)
