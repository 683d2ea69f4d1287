"""The ranking, the groups of redundant columns, and the columns that could go."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen import Context, Explainer, shared, stats
from reportgen.metrics import Metric, Score, choose, mean
from reportgen.privacy import FEWEST_ROWS

Group = tuple[Hashable, ...]

HARMLESS_TOGETHER = 0.02  # of the loss, as are the next two
_CLEARLY_HARMFUL = 0.005
_NEGLIGIBLE_ALONE = 0.005
_MOST_PLAUSIBLE = 0.05  # the interval's upper end, over the loss or the largest importance
_SWAYS_PREDICTION = 0.03  # of all columns' mean absolute contribution
_FLAT = 0.05  # of the largest importance
_MATERIAL = 0.1  # of the loss: no such rise is slight, however large another is
_FLAT_CONTRIBUTION = 0.15  # of the largest; importance grows with about the square of a contribution
_DRIVER_ALPHA = 0.025  # one-sided, and shared among the columns
_TOLD_APART = 1.96  # standard errors of the gap between two columns
_WITHIN_REACH = 0.5  # of the leading driver
_RANGES = 50
_QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass(frozen=True, eq=False)
class Ranking:
    """`table` has a row for each column, in order of permutation importance if `by_shuffling`, else of contribution."""

    table: pd.DataFrame
    metric: Metric
    repeats: int
    by_shuffling: bool  # which takes held-out targets
    drivers: list[Hashable]  # the columns that are neither slight nor noise, in order
    likely: list[Hashable]  # not slight, and above zero by their own intervals, but not allowing for the number tried
    builtin_measure: str | None  # what the library's own importance measures
    unmeasurable: Metric | None  # the metric that was asked for, if these rows do not give it

    @property
    def moves_prediction(self) -> bool:
        return bool(self.table["contribution"].any())

    @property
    def by_importance(self) -> pd.DataFrame:
        return self.table.sort_values("importance", ascending=False, kind="stable")

    @property
    def most_important(self) -> Hashable:
        return self.by_importance["feature"].iloc[0]


def rank_columns(ctx: Context, metric_name: str | None, repeats: int | None) -> Ranking:
    mean_contribution = shared.influence(ctx)
    usual = shared.importance_metric(ctx) if ctx.has_y else ctx.predicts.loss
    wanted = usual if ctx.predicts.is_class else ctx.predicts.loss
    metric = wanted if metric_name is None else choose(metric_name, ctx.predicts.metrics)
    unmeasurable = None
    if ctx.has_y and permutation_importance(ctx, metric, repeats).isna().any(axis=None):
        unmeasurable = metric  # such as the precision of a model that selects no row
        metric = ctx.predicts.metrics["rmse"] if metric.name == "deviance" else usual
    builtin = ctx.explainer.builtin_importance()
    table = permutation_importance(ctx, metric, repeats) if ctx.has_y else pd.DataFrame(index=mean_contribution.index)
    by_shuffling = ctx.has_y and not ctx.out_of_fold
    if not by_shuffling:
        table = table.reindex(mean_contribution.index)
    for name, sizes in (("contribution", mean_contribution), ("builtin", builtin)):
        if sizes is not None:
            ranks = sizes[sizes > 0].rank(ascending=False, method="min").astype("Int64")
            table = table.assign(**{name: sizes, f"{name}_rank": ranks})
    drivers, likely = _drivers_by_shuffling(ctx, table, metric) if by_shuffling else (_drivers_by_contribution(ctx), [])
    return Ranking(
        table=table.rename_axis("feature").reset_index(),
        metric=metric,
        repeats=repeats or shared.importance_repeats(ctx, metric.name),
        by_shuffling=by_shuffling,
        drivers=drivers,
        likely=likely,
        builtin_measure=None if builtin is None else str(builtin.name),
        unmeasurable=unmeasurable,
    )


def permutation_importance(
    ctx: Context, metric: Metric, repeats: int | None, groups: tuple[Group, ...] | None = None
) -> pd.DataFrame:
    return shared.importance(ctx, metric.name, repeats, groups)


def _drivers_by_shuffling(ctx: Context, table: pd.DataFrame, metric: Metric) -> tuple[list[Hashable], list[Hashable]]:
    """The large rises that are clear, allowing for how many columns the model uses, and those clear only singly."""
    importance = table["importance"]
    n_tested = int(np.count_nonzero(table["error"])) or 1
    is_clear = importance > ndtri(1 - _DRIVER_ALPHA / n_tested) * table["error"]
    if not (metric.higher_is_better or metric.is_own) and metric.ideal is None:
        # Where a few rows or entities dwarf the rest, the size of the rise is unsure. Noise does not double an error.
        is_clear |= (importance >= _unshuffled(ctx, metric)) & (table["low"] > 0)
    is_large = importance >= _FLAT * importance.iloc[0]
    if not (metric.is_own or metric.is_total) and metric.ideal is None:
        # The floor keeps a model that makes no error from counting every trace.
        is_large |= importance >= max(_MATERIAL * _shortfall(ctx, metric), _FLAT**3 * importance.iloc[0])
    is_likely = ~is_clear & (table["low"] > 0)
    return table.index[is_large & is_clear].tolist(), table.index[is_large & is_likely].tolist()


def level_with_first(ctx: Context, ranking: Ranking) -> list[Hashable]:
    """The first driver and the columns that are not clearly behind it, but for small ones that may be noise."""
    table, first = ranking.table.set_index("feature"), ranking.drivers[0]
    sizes = table["importance" if ranking.by_shuffling else "contribution"]
    sizes = sizes[sizes.index.isin([*ranking.drivers, *ranking.likely]) | (sizes >= _WITHIN_REACH * sizes[first])]

    def error_of_gap(name: Hashable) -> float:
        if ranking.by_shuffling:
            return math.hypot(table["error"][first], table["error"][name])
        sample = shared.explained(ctx)
        own, other = (sample.contributions.values[one].abs().to_numpy() for one in (first, name))
        return mean(own - other, ctx.design[sample.rows]).error

    return [name for name, size in sizes.items() if not sizes[first] - size > _TOLD_APART * error_of_gap(name)]


def _shortfall(ctx: Context, metric: Metric) -> float:
    """A loss, or how far a score such as AUC is from 1."""
    score = _unshuffled(ctx, metric)
    return 1 - score if metric.higher_is_better else score


def _unshuffled(ctx: Context, metric: Metric) -> float:
    sample = shared.importance_sample(ctx)
    rows = sample.rows
    return metric(ctx.truth[rows], shared.predictions_all(ctx)[rows], ctx.design[rows] * sample.factors).value


def _drivers_by_contribution(ctx: Context) -> list[Hashable]:
    sizes = shared.influence(ctx)
    large = sizes.index[(sizes > 0) & (sizes >= _FLAT_CONTRIBUTION * sizes.max())].tolist()
    if not (ctx.has_y and ctx.out_of_fold):
        return large
    return [name for name in large if _shows_out_of_fold(ctx, name, 1 - 2 * _DRIVER_ALPHA / len(sizes))]


def _shows_out_of_fold(ctx: Context, name: Hashable, level: float) -> bool:
    """What a model has only memorised of a row is missing from that row's out-of-fold prediction.

    So the column's contributions must go with those predictions, beyond what the other columns' do, and the
    predictions with the outcomes.
    """
    sample = shared.explained(ctx)
    predicted = shared.predictions(ctx)
    own = sample.contributions.values[name].to_numpy()
    others = sample.contributions.values.to_numpy().sum(axis=1) - own
    own = own - stats.slope(others, own, ctx.weights[sample.rows]).value * others
    pairs = ((own, predicted[sample.rows], ctx.design[sample.rows]), (ctx.observed, predicted, ctx.design))
    covariances = (mean((a - mean(a, rows).value) * (b - mean(b, rows).value), rows) for a, b, rows in pairs)
    return all(covariance.interval(level)[0] > 0 for covariance in covariances)


def loss_after_losing(ctx: Context, share_of_gain: float) -> float:
    """The value of the outcome's loss if the model lost this share of its gain in row losses over a constant."""
    predicts = ctx.predicts
    level = predicts.constant(ctx.truth, ctx.weights)
    constant = np.broadcast_to(level, (ctx.n_rows, *level.shape))
    constant_loss = np.average(predicts.row_losses(ctx.truth, constant), weights=ctx.weights)
    model_loss = np.average(shared.squared_errors(ctx), weights=ctx.weights)
    return predicts.loss_from(float(model_loss + share_of_gain * (constant_loss - model_loss)))


def variance_explained(ctx: Context, name: Hashable) -> tuple[float, float]:
    """The shares of the outcome's variance that this column accounts for by itself, and that the model does."""
    column = ctx.column(name)
    predicted, truth = shared.predictions_all(ctx).reshape(ctx.n_rows, -1), ctx.truth[:, None]
    outcomes = (truth == np.arange(predicted.shape[1]) if ctx.predicts.is_class else truth).astype(float)
    numbers = column.numbers()
    if column.kind != "category" and len(np.unique(numbers)) > _RANGES:
        numbers = np.ceil(pd.Series(numbers).rank(pct=True).to_numpy() * _RANGES)
    codes = pd.factorize(numbers, use_na_sentinel=False)[0]
    variances = outcomes.var(axis=0)
    if not variances.any():
        return 0.0, 0.0
    alone = np.average([stats.explained_share(outcome, codes) for outcome in outcomes.T], weights=variances)
    return float(alone), float(1 - np.square(outcomes - predicted).mean(axis=0).sum() / variances.sum())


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


def never_read(ctx: Context) -> list[Hashable]:
    """The columns that no split or coefficient reads. Of a model that is only called, that cannot be known."""
    used = ctx.explainer.used_columns
    read = set(ctx.features if used is None else used)
    return [name for name in ctx.features if name not in read]


@dataclass(frozen=True)
class Spare:
    columns: Group
    rise: float  # in the loss when they are all shuffled together, as a share of that loss
    change: float  # the same in the units of the metric


def spare_columns(ctx: Context, ranking: Ranking, groups: list[Group], parted: list[Group]) -> Spare | None:
    """Always judged by the default metric: a coarse one such as accuracy misses what a column adds."""
    if not ranking.by_shuffling or not ranking.drivers:
        return None
    metric = shared.importance_metric(ctx)
    loss = _shortfall(ctx, metric)
    singly = permutation_importance(ctx, metric, ranking.repeats)

    def is_negligible(table: pd.DataFrame) -> pd.Series:
        is_slight = (table["low"] <= 0) | (table["importance"] <= _NEGLIGIBLE_ALONE * loss)
        return is_slight & (table["high"] <= _MOST_PLAUSIBLE * max(loss, singly["importance"].iloc[0]))

    # Shuffling cannot test a column that hardly varies in these rows, and twins cover for each other.
    mean_contribution = shared.influence(ctx)
    needed = set(mean_contribution.index[mean_contribution > _SWAYS_PREDICTION * mean_contribution.sum()])
    needed.update(shared.unvarying(ctx))
    needed.update(ctx.use.protected)  # one that adds little to the accuracy may still decide many cases
    needed.update(*parted)  # twins that are not shuffled as one
    if groups:
        by_group = permutation_importance(ctx, metric, ranking.repeats, tuple(groups))
        needed.update(*by_group.index[~is_negligible(by_group)])

    spare = tuple(name for name in singly.index[is_negligible(singly)] if name not in needed)
    while spare:
        joint = permutation_importance(ctx, metric, ranking.repeats, (spare,)).iloc[0]
        if joint["importance"] <= HARMLESS_TOGETHER * loss and joint["low"] <= _CLEARLY_HARMFUL * loss:
            return Spare(spare, joint["importance"] / loss if loss else 0.0, joint["importance"])
        spare = spare[math.ceil(len(spare) / 3) :]  # try again without the most important third
    return None


def can_refit(ctx: Context) -> bool:
    """A clone is fitted on the targets as given, which is not how a model of rates or logs was."""
    is_plain = ctx.use.exposure is None and ctx.use.offset is None and ctx.use.target_transform is None
    return is_plain and ctx.has_y_train and hasattr(ctx.model, "get_params")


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
    follows_model = ctx.predicts.is_class and not ctx.predicts.threshold_is_stated
    decided = refitted.decide(X) if follows_model else None
    return metric.score(ctx.truth, refitted.predict_all(X), ctx.design, decided)
