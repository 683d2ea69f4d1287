"""The ranking, the groups of redundant columns, and the columns that could go."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from reportgen import Context, Explainer, shared, stats
from reportgen.arrays import Floats
from reportgen.metrics import Metric, Score, choose
from reportgen.privacy import FEWEST_ROWS

Group = tuple[Hashable, ...]

HARMLESS_TOGETHER = 0.02  # of the loss, as are the next two
_CLEARLY_HARMFUL = 0.005
_NEGLIGIBLE_ALONE = 0.005
_MOST_PLAUSIBLE = 0.05  # the interval's upper end, over the loss or the largest importance
_SWAYS_PREDICTION = 0.03  # of all columns' mean absolute contribution
_FLAT = 0.05  # of the largest importance
_FEWEST_TO_ASSOCIATE = 20  # among fewer rows, columns are alike by chance
_QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass(frozen=True, eq=False)
class Ranking:
    """`table` has a row for each column, in the order of permutation importance or, without targets, contribution."""

    table: pd.DataFrame
    metric: Metric
    repeats: int
    n_leaders: int  # the columns before the flat tail
    builtin_measure: str | None  # what the library's own importance measures
    unmeasurable: Metric | None  # the metric that was asked for, if these rows do not give it

    @property
    def moves_prediction(self) -> bool:
        return bool(self.table["contribution"].any())

    @property
    def first(self) -> Hashable:
        return self.table["feature"].iloc[0]


def rank_columns(ctx: Context, metric_name: str | None, repeats: int) -> Ranking:
    metric = choose(metric_name, ctx.predicts.metrics)
    unmeasurable = None
    if ctx.has_y and permutation_importance(ctx, metric, repeats)["importance"].isna().any():
        unmeasurable = metric  # such as the precision of a model that selects no row
        metric = ctx.predicts.loss
    mean_contribution = shared.influence(ctx)
    builtin = ctx.explainer.builtin_importance()
    table = permutation_importance(ctx, metric, repeats) if ctx.has_y else pd.DataFrame(index=mean_contribution.index)
    for name, sizes in (("contribution", mean_contribution), ("builtin", builtin)):
        if sizes is not None:
            ranks = sizes[sizes > 0].rank(ascending=False, method="min").astype("Int64")
            table = table.assign(**{name: sizes, f"{name}_rank": ranks})
    return Ranking(
        table=table.rename_axis("feature").reset_index(),
        metric=metric,
        repeats=repeats,
        n_leaders=_count_before_flat_tail(table) if ctx.has_y else len(table),
        builtin_measure=None if builtin is None else str(builtin.name),
        unmeasurable=unmeasurable,
    )


def permutation_importance(
    ctx: Context, metric: Metric, repeats: int, groups: tuple[Group, ...] | None = None
) -> pd.DataFrame:
    # The loss goes by None, as in other sections, so that they share the work.
    return shared.importance(ctx, None if metric.name == ctx.predicts.loss.name else metric.name, repeats, groups)


def _count_before_flat_tail(table: pd.DataFrame) -> int:
    """In the tail, each column is small or cannot be told from zero."""
    stands_out = (table["low"] > 0) & (table["importance"] >= _FLAT * table["importance"].iloc[0])
    return int(np.flatnonzero(stands_out).max(initial=-1)) + 1


def loss_after_losing(ctx: Context, share_of_gain: float) -> float:
    """The value of the outcome's loss if the model lost this share of its gain in row losses over a constant."""
    predicts = ctx.predicts
    level = predicts.constant(ctx.truth, ctx.weights)
    constant = np.broadcast_to(level, (ctx.n_rows, *level.shape))
    constant_loss = np.average(predicts.row_losses(ctx.truth, constant), weights=ctx.weights)
    model_loss = np.average(shared.squared_errors(ctx), weights=ctx.weights)
    return predicts.loss_from(float(model_loss + share_of_gain * (constant_loss - model_loss)))


def contribution_summary(ctx: Context, most: int) -> pd.DataFrame:
    """For the columns that move the prediction most: their contributions' quantiles, and for text the end levels."""
    sample = shared.explained(ctx)
    mean_contribution = shared.influence(ctx)
    names = mean_contribution.index[mean_contribution > 0][:most]
    values = sample.contributions.values[names].to_numpy()
    quantiles = stats.quantile(values, list(_QUANTILES.values()), ctx.weights[sample.rows])
    summary = pd.DataFrame({"feature": names, **dict(zip(_QUANTILES, quantiles, strict=True))})
    summary[["lowest_level", "highest_level"]] = [_extreme_levels(ctx, name) for name in names]
    return summary


def _extreme_levels(ctx: Context, name: Hashable) -> tuple[str | None, str | None]:
    column = ctx.column(name)
    if column.kind != "category" or column.private:
        return None, None
    sample = shared.explained(ctx)
    by_level = sample.contributions.values[name].groupby(column.values.iloc[sample.rows], dropna=False, observed=True)
    means = by_level.mean()[by_level.size() >= FEWEST_ROWS]
    return (column.show(means.idxmin()), column.show(means.idxmax())) if len(means) > 1 else (None, None)


def can_associate(ctx: Context) -> bool:
    return ctx.n_rows >= _FEWEST_TO_ASSOCIATE and len(shared.associations(ctx)) > 1


def single_linkage(associations: pd.DataFrame) -> Floats:
    """So no two columns are more alike than their join shows, and no redundant pair is parted."""
    return linkage(squareform(1 - associations.to_numpy(), checks=False), "single")


def redundant_groups(ctx: Context, limit: float) -> list[Group]:
    """Each group in order of importance."""
    if not can_associate(ctx):
        return []
    associations = shared.associations(ctx)
    clusters = fcluster(single_linkage(associations), 1 - limit, "distance")
    members = pd.Series(associations.index.tolist(), dtype=object).groupby(clusters, sort=False)
    return [tuple(names) for _, names in members if len(names) > 1]


def likeness(ctx: Context, group: Group) -> float:
    """That of the weakest link that holds the group together."""
    names = list(group)
    return float(1 - single_linkage(shared.associations(ctx).loc[names, names])[-1, 2])


def group_table(ctx: Context, ranking: Ranking, groups: list[Group]) -> pd.DataFrame:
    table = pd.DataFrame({"columns": groups, "alike": [likeness(ctx, group) for group in groups]})
    if ctx.has_y:
        singly = permutation_importance(ctx, ranking.metric, ranking.repeats)["importance"]
        jointly = permutation_importance(ctx, ranking.metric, ranking.repeats, tuple(groups))["importance"].to_dict()
        table["largest_alone"] = [singly[list(group)].max() for group in groups]
        table["together"] = [jointly[group] for group in groups]
    return table


@dataclass(frozen=True)
class Spare:
    columns: Group
    rise: float  # in the loss when they are all shuffled together, as a share of that loss


def spare_columns(ctx: Context, ranking: Ranking, groups: list[Group]) -> Spare | None:
    """Always judged by the outcome's loss: a coarse metric such as accuracy misses what a column adds."""
    if not ctx.has_y or not ranking.n_leaders:
        return None
    rows = shared.importance_rows(ctx)
    metric = ctx.predicts.loss
    loss = metric(ctx.truth[rows], shared.predictions_all(ctx)[rows], ctx.weights[rows]).value
    singly = permutation_importance(ctx, metric, ranking.repeats)

    def is_negligible(table: pd.DataFrame) -> pd.Series:
        is_slight = (table["low"] <= 0) | (table["importance"] <= _NEGLIGIBLE_ALONE * loss)
        return is_slight & (table["high"] <= _MOST_PLAUSIBLE * max(loss, singly["importance"].iloc[0]))

    # Shuffling cannot test a column that hardly varies in these rows, and twins cover for each other.
    mean_contribution = shared.influence(ctx)
    needed = set(mean_contribution.index[mean_contribution > _SWAYS_PREDICTION * mean_contribution.sum()])
    needed.update(shared.unvarying(ctx))
    if groups:
        by_group = permutation_importance(ctx, metric, ranking.repeats, tuple(groups))
        needed.update(*by_group.index[~is_negligible(by_group)])

    spare = tuple(name for name in singly.index[is_negligible(singly)] if name not in needed)
    while spare:
        joint = permutation_importance(ctx, metric, ranking.repeats, (spare,)).iloc[0]
        if joint["importance"] <= HARMLESS_TOGETHER * loss and joint["low"] <= _CLEARLY_HARMFUL * loss:
            return Spare(spare, joint["importance"] / loss if loss else 0.0)
        spare = spare[math.ceil(len(spare) / 3) :]  # try again without the most important third
    return None


def can_refit(ctx: Context) -> bool:
    return ctx.has_y_train and hasattr(ctx.model, "get_params")


def refit_scores(ctx: Context, spare: Group, metric: Metric) -> tuple[Score, Score]:
    """Held-out scores of two clones, the second with the spare columns held constant.

    The comparison is not with the model itself, which may have been fitted with weights or other arguments.
    """
    return _score_of_clone(ctx, (), metric), _score_of_clone(ctx, spare, metric)


def _score_of_clone(ctx: Context, held_constant: Group, metric: Metric) -> Score:
    from sklearn.base import clone

    X_train, X = ctx.X_train.copy(), ctx.X.copy()
    for name in held_constant:
        values = X_train[name].reset_index(drop=True)
        position = values.first_valid_index() or 0
        for frame in (X_train, X):
            frame[name] = values.iloc[np.full(len(frame), position)].set_axis(frame.index)
    refitted = Explainer(clone(ctx.model).fit(ctx.for_model(X_train), ctx.y_train), ctx.for_model(X))
    decided = refitted.decide(X) if ctx.predicts.is_class else None
    return metric.score(ctx.truth, refitted.predict_all(X), ctx.weights, decided)
