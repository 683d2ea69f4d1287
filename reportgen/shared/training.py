"""How far the rows under review are new to the model."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import stats
from reportgen.arrays import Bools, Ints
from reportgen.data import entities
from reportgen.data.entities import LikelyEntity
from reportgen.host.context import Context, memoised
from reportgen.host.overlap import row_overlap
from reportgen.shared.predicted import own_predictions, predictions

_MEMORISED = 0.1  # of the prediction's variance; below it, training rows give much the same figures as new ones


@memoised
def repeated_rows(ctx: Context) -> Bools:
    """The rows that repeat training rows, to be left out of a held-out score. Repeats by chance are not among them."""
    overlap = row_overlap(ctx)
    return overlap.repeats & overlap.spoils_the_score


@memoised
def memorised_share(ctx: Context) -> float:
    """A generous estimate of how much of the prediction's variance, in these rows, is noise that the model memorised.

    It is 0 for new rows, for an additive model, and where it is slight. It is 1 for training rows that cannot tell.
    """
    if not ctx.has_model or ctx.explainer.capabilities.additive:
        return 0.0
    if not ctx.out_of_fold:
        return float(repeated_rows(ctx).mean() > 0.5)
    if not ctx.has_y:
        return 1.0
    own = own_predictions(ctx)
    # The optimism of the squared error is twice the covariance of the fit with the noise.
    optimism = np.square(ctx.observed - predictions(ctx)) - np.square(ctx.observed - own)
    variance = float(stats.variance(own, ctx.weights))
    share = float(np.average(optimism, weights=ctx.weights)) / 2 / variance if variance else 0.0
    return min(share, 1.0) if share >= _MEMORISED else 0.0


def pooled_entities(ctx: Context, in_training: Ints, under_review: Ints) -> Ints | None:
    """Codes for these training rows and then these rows under review. A row that names no entity is one by itself."""
    if ctx.use.entity is None:
        return None
    column = ctx.column(ctx.use.entity)
    old = np.full(len(in_training), None) if column.train is None else column.train.iloc[in_training].to_numpy(object)
    codes, _ = pd.factorize(np.concatenate([old, column.values.iloc[under_review].to_numpy(object)]))
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


@memoised
def likely_entity(ctx: Context) -> LikelyEntity | None:
    """Where no `entity` is declared, the column that looks like one. It need not be in the training rows."""
    if ctx.use.entity is not None:
        return None
    columns = [ctx.column(name) for name in ctx.dataset.rows.frame.columns[: entities.MOST_COLUMNS]]
    ruled_out = [*ctx.use.names(), *(one.name for one in columns if ctx.settings(one.name).identifier is False)]
    pooled = [one.name for one in columns if one.train is not None]
    outcome = pd.Series(np.append(ctx.truth, ctx.truth_train)) if ctx.has_y and ctx.has_y_train else None

    def all_rows(name: Hashable) -> pd.Series:
        one = ctx.column(name)
        return pd.concat([one.plain(), one.plain(one.train)], ignore_index=True).rename(name)

    # Most tables have no such column, and are spared a copy of all their rows.
    if any(entities.recurs(all_rows(name)) for name in pooled if name not in ruled_out):
        table = {name: all_rows(name) for name in pooled}
        if found := entities.likely_entity(table, outcome, ctx.predicts.is_class, ruled_out):
            return found
    if len(pooled) == len(columns) and (outcome is not None or not ctx.has_y):
        return None
    outcome = pd.Series(ctx.truth) if ctx.has_y else None
    return entities.likely_entity({one.name: one.plain() for one in columns}, outcome, ctx.predicts.is_class, ruled_out)
