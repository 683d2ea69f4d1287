"""The ranking, the groups of redundant columns, and the columns that could go."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from reportgen import Context, Explainer, shared, stats
from reportgen.arrays import Floats
from reportgen.metrics import Estimate, Metric

Group = tuple[Hashable, ...]

FLAT = 0.05  # of the largest importance
DOMINANT = 5
_GAIN_LOST = 0.6
_HARMLESS_TOGETHER = 0.02  # of the loss


def ranking(ctx: Context, metric: str | None, repeats: int) -> pd.DataFrame:
    """A row for each column, in the order of permutation importance or, without targets, of mean contribution."""
    influence = shared.influence(ctx)
    table = shared.importance(ctx, metric, repeats) if ctx.has_y else pd.DataFrame(index=influence.index)
    for name, sizes in (("contribution", influence), ("builtin", ctx.explainer.builtin_importance())):
        if sizes is not None:
            table[name] = sizes
            table[f"{name}_rank"] = sizes[sizes > 0].rank(ascending=False, method="min").astype("Int64")
    return table.rename_axis("feature").reset_index()


def before_flat(table: pd.DataFrame) -> int:
    """How many columns come before the tail, in which each is small or cannot be told from zero."""
    stands_out = (table["low"] > 0) & (table["importance"] >= FLAT * table["importance"].iloc[0])
    return int(np.flatnonzero(stands_out).max(initial=-1)) + 1


def is_dominated(table: pd.DataFrame) -> bool:
    if len(table) < 2:
        return False
    first, second = table.iloc[0], table.iloc[1]
    return bool(first["importance"] >= DOMINANT * second["importance"] and first["low"] > 2 * max(second["high"], 0))


def has_stand_ins(ctx: Context, feature: Hashable, groups: list[Group], repeats: int) -> bool:
    """Boosters favour one of several twins. It is no lone pillar if much of the model's gain outlasts its shuffling."""
    if not any(feature in group for group in groups):
        return False
    error = np.average(shared.squared_errors(ctx), weights=ctx.weights)
    rise = shared.importance(ctx, None, repeats)["importance"][feature]
    if ctx.task == "regression":
        shuffled, constant = (error**0.5 + rise) ** 2, stats.variance(ctx.truth, ctx.weights)
    else:
        shares = np.bincount(ctx.truth.astype(np.intp), ctx.weights) / ctx.weights.sum()
        shuffled, constant = error + rise, (1 - np.square(shares).sum()) / (2 if ctx.task == "binary" else 1)
    return bool(shuffled - error < _GAIN_LOST * (constant - error))


def merges(strength: pd.DataFrame) -> Floats:
    """Single linkage, so that no two columns are more alike than their join shows, and no redundant pair is parted."""
    return linkage(squareform(1 - strength.to_numpy(), checks=False), "single")


def redundant_groups(ctx: Context, limit: float) -> list[Group]:
    """Each group in order of importance. Among few rows, columns are alike by chance, so none are grouped."""
    strength = shared.associations(ctx)
    if len(strength) < 2 or ctx.n_rows < 20:
        return []
    members = pd.Series(strength.index.tolist(), dtype=object).groupby(
        fcluster(merges(strength), 1 - limit, "distance"), sort=False
    )
    return [tuple(names) for _, names in members if len(names) > 1]


@dataclass(frozen=True)
class Spare:
    columns: Group
    rise: float  # in the default loss when they are all shuffled together, as a share of that loss


def spare_columns(ctx: Context, groups: list[Group], repeats: int) -> Spare:
    """Always judged by RMSE or the Brier score: a coarse metric such as accuracy misses what a column adds."""
    rows = shared.importance_rows(ctx)
    default = next(iter(ctx.explainer.metrics.values()))
    loss = default(ctx.truth[rows], shared.predictions_all(ctx)[rows], ctx.weights[rows]).value
    alone, influence = shared.importance(ctx, None, repeats), shared.influence(ctx)

    def is_negligible(table: pd.DataFrame) -> pd.Series:
        unmeasurable = (table["low"] <= 0) | (table["importance"] <= 0.005 * loss)
        return unmeasurable & (table["high"] <= 0.05 * max(loss, alone["importance"].iloc[0]))

    # Twins cover for each other; and shuffling cannot test a column that hardly varies in these rows.
    together = shared.importance(ctx, None, repeats, tuple(groups)) if groups else alone.iloc[:0]
    needed = {name for group in together.index[~is_negligible(together)] for name in group}
    needed.update(influence.index[influence > 0.03 * influence.sum()], shared.unvarying(ctx))
    spare = tuple(name for name in alone.index[is_negligible(alone)] if name not in needed)
    while spare:
        joint = shared.importance(ctx, None, repeats, (spare,)).iloc[0]
        if joint["importance"] <= _HARMLESS_TOGETHER * loss and joint["low"] <= _HARMLESS_TOGETHER * loss / 4:
            return Spare(spare, joint["importance"] / loss if loss else 0.0)
        spare = spare[-(-len(spare) // 3) :]
    return Spare((), 0.0)


def refit_scores(ctx: Context, spare: Group, metric: Metric) -> tuple[Estimate, Estimate]:
    """Held-out scores of two clones, one with the spare columns held constant.

    The comparison is not with the model itself, which may have been fitted with weights or other arguments.
    """
    from sklearn.base import clone

    model, scores = ctx.explainer.model, []
    for held in ((), spare):
        train, rows = ctx.X_train, ctx.X
        for name in held:
            column = ctx.X_train[name].reset_index(drop=True)
            position = column.first_valid_index() or 0
            for frame in (train, rows):
                frame[name] = column.iloc[np.full(len(frame), position)].set_axis(frame.index)
        refitted = clone(model.fitted).fit(model.feed(train), ctx.y_train)
        scores.append(metric(ctx.truth, Explainer(refitted, model.feed(rows)).predict_all(rows), ctx.weights))
    return scores[0], scores[1]
