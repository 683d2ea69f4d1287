"""Which columns matter, by shuffling and by their contributions."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import own_copy
from reportgen.explainer import Contributions
from reportgen.host.context import Context, memoised
from reportgen.metrics import Metric
from reportgen.shared.predicted import predictions_all
from reportgen.shared.samples import RARE, Sample, as_classes, with_rare_outcomes

Groups = tuple[tuple[Hashable, ...], ...]

_MATTERS = 0.03  # of all columns' influence
_INFLATED = 1.25  # a class's stated share over its actual one, or the reverse
_USUAL_REPEATS, _MOST_REPEATS = 5, 25
_RARE_ROWS_SHUFFLED = 1500  # over all repeats
_MOST_CELLS_SHUFFLED = 1_500_000  # the same, for repeats beyond the usual


def importance_sample(ctx: Context) -> Sample:
    """The rows on which `importance` is measured. They favour a rare outcome."""
    rows, factors = _importance_sample(ctx)
    return Sample(rows.copy(), factors.copy())


@memoised
def _importance_sample(ctx: Context) -> tuple[Ints, Floats]:
    drawn = ctx.sample("importance", ctx.explainer.capabilities.row_budget.permutation)
    sample = with_rare_outcomes(ctx, drawn, ctx.truth) if ctx.has_y else Sample.plain(drawn)
    return sample.rows, sample.factors


def importance_rows(ctx: Context) -> Ints:
    """The positions of `importance_sample`."""
    return importance_sample(ctx).rows


@memoised
def importance_repeats(ctx: Context, metric: str | None = None) -> int:
    """How often `importance` shuffles a column: more where a few rare outcomes decide the score, if that is cheap."""
    able, known = ctx.explainer.capabilities, ctx.predicts.metrics
    is_cheap = (able.exact or able.paths) and not (metric in known and known[metric].is_own)
    if not (is_cheap and ctx.has_y) or ctx.out_of_fold or (classes := as_classes(ctx, ctx.truth)) is None:
        return _USUAL_REPEATS
    rows = importance_rows(ctx)
    counts = np.unique(classes[rows], return_counts=True)[1]
    if counts.min() >= RARE * counts.mean():
        return _USUAL_REPEATS
    affordable = _MOST_CELLS_SHUFFLED // (len(rows) * len(ctx.features) * (len(counts) - 1))
    return max(min(math.ceil(_RARE_ROWS_SHUFFLED / counts.min()), affordable, _MOST_REPEATS), _USUAL_REPEATS)


@memoised
def importance_metric(ctx: Context) -> Metric:
    """What `importance` is measured by: the outcome's loss, or AUC if a class is rare or its probabilities are off.

    The Brier score then mostly measures the level of the probabilities, and not how well they tell rows apart.
    RMSE stands in for a deviance that shuffled rows do not have.
    """
    predicts = ctx.predicts
    if predicts.power and importance(ctx, predicts.loss.name).isna().any(axis=None):
        return predicts.metrics["rmse"]
    if not predicts.is_class or len(np.unique(ctx.truth[importance_rows(ctx)])) < 2:
        return predicts.loss
    actual = predicts.constant(ctx.truth, ctx.weights)
    stated = np.average(predictions_all(ctx), axis=0, weights=ctx.weights)[actual > 0]
    actual = actual[actual > 0]
    is_rare = actual.min() < RARE / len(actual)
    chance = 3 * np.sqrt(actual * (1 - actual) / ctx.n_rows)
    is_off = (np.maximum(stated, actual) > _INFLATED * np.minimum(stated, actual)) & (np.abs(stated - actual) > chance)
    if not (is_rare or is_off.any()):
        return predicts.loss
    return predicts.metrics["auc" if predicts.has_probabilities else "balanced_accuracy"]


def importance(
    ctx: Context, metric: str | None = None, repeats: int | None = None, groups: Groups | None = None
) -> pd.DataFrame:
    """Permutation importance of each column, or of each group of columns, largest first.

    With out-of-fold predictions the rows are the model's training rows, so it measures the fit to them.
    """
    metric = importance_metric(ctx).name if metric is None else metric
    return _importance(ctx, metric, importance_repeats(ctx, metric) if repeats is None else repeats, groups)


@memoised
def _importance(ctx: Context, metric: str, repeats: int, groups: Groups | None) -> pd.DataFrame:
    sample, known = importance_sample(ctx), ctx.predicts.metrics
    rows = sample.rows
    # A total is that of all the rows, also when only a sample of them is shuffled.
    factor = (
        ctx.weights.sum() / (ctx.weights[rows] * sample.factors).sum()
        if metric in known and known[metric].is_total
        else 1
    )
    table = ctx.explainer.permutation_importance(
        ctx.X.iloc[rows],
        ctx.y.iloc[rows] if ctx.predicts.is_class else ctx.truth[rows],
        repeats,
        int(ctx.rng("shuffles").integers(2**32)),
        metric,
        groups=None if groups is None else {group: group for group in groups},
        weights=ctx.design[rows] * factor,
        stands_for=sample.factors if sample.is_weighted else None,
    )
    return table.sort_values("importance", ascending=False, kind="stable")


@dataclass(frozen=True, eq=False)
class Explained:
    rows: Ints
    contributions: Contributions


def explained(ctx: Context) -> Explained:
    """Shapley values for a sample of rows."""
    rows, shares = _explained(ctx)
    return Explained(rows.copy(), replace(shares, values=own_copy(shares.values)))


@memoised
def _explained(ctx: Context) -> tuple[Ints, Contributions]:
    rows = ctx.sample("contributions", ctx.explainer.capabilities.row_budget.contributions)
    return rows, ctx.explainer.contributions(ctx.X.iloc[rows])


@memoised
def influence(ctx: Context) -> pd.Series:
    """Each column's mean absolute contribution, largest first. It needs no targets."""
    sample = explained(ctx)
    values = sample.contributions.values
    means = np.average(np.abs(values.to_numpy()), axis=0, weights=ctx.weights[sample.rows])
    return pd.Series(means, values.columns).sort_values(ascending=False, kind="stable")


def columns_that_matter(ctx: Context) -> list[Hashable]:
    """The columns with at least 3% of all influence, or in a wide model twice an equal share, largest first."""
    sizes = influence(ctx)
    return sizes.index[(sizes > 0) & (sizes >= min(_MATTERS, 2 / len(sizes)) * sizes.sum())].tolist()


@memoised
def unvarying(ctx: Context) -> list[Hashable]:
    """Columns that sway the prediction but have one value in these rows, such as the year after a split by time."""
    sizes, rows = influence(ctx), importance_rows(ctx)
    columns = map(ctx.column, sizes.index[sizes > 0.002 * sizes.sum()])
    return [column.name for column in columns if column.plain().iloc[rows].nunique(dropna=False) == 1]


def leading(ctx: Context, most: int) -> list[Hashable]:
    """The columns that move the prediction, in the order of `importance` or, without held-out targets, `influence`."""
    sizes = influence(ctx)
    order = importance(ctx).index if ctx.has_y and not ctx.out_of_fold else sizes.index
    return order[sizes[order].to_numpy() > 1e-9 * sizes.max()].tolist()[:most]
