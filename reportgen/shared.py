"""Work that several sections need. Each function runs once for a report, whichever sections ask for it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen import stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data import entities
from reportgen.data.cycles import Cycle, DateReading, read_date
from reportgen.data.entities import LikelyEntity
from reportgen.data.frames import own_copy, stored_values
from reportgen.data.placeholders import placeholders
from reportgen.explainer import Contributions
from reportgen.host.context import Context, memoised
from reportgen.host.impossible import ImpossiblePredictions
from reportgen.host.overlap import RowOverlap, row_overlap
from reportgen.kinds import type_code
from reportgen.metrics import Metric
from reportgen.privacy import FEWEST_ROWS

__all__ = [
    "Cycle",
    "DateReading",
    "Explained",
    "ImpossiblePredictions",
    "LikelyEntity",
    "RowOverlap",
    "Sample",
    "are_ordered",
    "associations",
    "codes_among_scores",
    "columns_that_matter",
    "date_reading",
    "decisions",
    "explained",
    "importance",
    "importance_metric",
    "importance_repeats",
    "importance_rows",
    "importance_sample",
    "influence",
    "leading",
    "likely_entity",
    "memoised",
    "memorised_share",
    "offset_input",
    "own_predictions",
    "own_predictions_all",
    "pooled_entities",
    "prediction_spread",
    "predictions",
    "predictions_all",
    "predictions_train",
    "repeated_rows",
    "representative_rows",
    "row_overlap",
    "scored",
    "selected",
    "selection_scores",
    "sparse_columns",
    "squared_errors",
    "unvarying",
    "with_rare_outcomes",
]

Groups = tuple[tuple[Hashable, ...], ...]

_MATTERS = 0.03  # of all columns' influence
_MOST_COMPARED = 60
_RARE = 0.2  # of an equal share of the rows, so 10% for one of two classes
_INFLATED = 1.25  # a class's stated share over its actual one, or the reverse
_ROWS_FOR_CYCLES = 60
_USUAL_REPEATS, _MOST_REPEATS = 5, 25
_RARE_ROWS_SHUFFLED = 1500  # over all repeats
_MOST_CELLS_SHUFFLED = 1_500_000  # the same, for repeats beyond the usual
_MEMORISED = 0.1  # of the prediction's variance; below it, training rows give much the same figures as new ones


@memoised
def predictions_all(ctx: Context) -> Floats:
    """For every row, what metrics take: the prediction, or a probability for each class.

    Where out-of-fold predictions were given beside the model, they are those.
    """
    return ctx.scored.predictions


def predictions(ctx: Context) -> Floats:
    """For every row, the prediction or the probability of the explained class."""
    predicted = predictions_all(ctx)
    return predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]


@memoised
def own_predictions_all(ctx: Context) -> Floats:
    """`predictions_all`, but the model's own even beside out-of-fold ones. Its contributions add up to these."""
    return ctx.explainer.predict_all(ctx.X) if ctx.out_of_fold else predictions_all(ctx)


def own_predictions(ctx: Context) -> Floats:
    """The same for `predictions`."""
    predicted = own_predictions_all(ctx)
    return predicted if predicted.ndim == 1 else predicted[:, ctx.explainer.output_index]


def selection_scores(ctx: Context) -> Floats:
    """What a cut-off is on: each row's prediction, or its probability of the class that is selected."""
    predicted = predictions_all(ctx)
    return predicted[:, ctx.predicts.selected_class] if ctx.predicts.is_class else predicted


@memoised
def prediction_spread(ctx: Context) -> float:
    """The standard deviation of `predictions`, against which an effect counts as large or small. It is never 0."""
    predicted = predictions(ctx)
    return max(float(stats.variance(predicted, ctx.weights)) ** 0.5, 1e-9 * np.abs(predicted).max(), 1e-300)


@memoised
def representative_rows(ctx: Context, most: int) -> Ints:
    """The positions of a sample spread evenly over the ranks of `predictions`, so that its average is near theirs.

    A random sample of skewed predictions can be a tenth off.
    """
    count = len(ctx.sample("representative", most))
    shuffled = ctx.rng("representative").permutation(ctx.n_rows)
    # In single precision, as the last bits vary with a model's threads.
    ascending = shuffled[np.argsort(predictions(ctx)[shuffled].astype(np.float32), kind="stable")]
    return np.sort(ascending[(2 * np.arange(count) + 1) * ctx.n_rows // (2 * count)])


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    factors: Floats  # by which to multiply the rows' weights, so that they stand for all rows. Their mean is 1.

    @classmethod
    def plain(cls, rows: Ints) -> "Sample":
        return cls(rows, np.ones(len(rows)))

    @property
    def is_weighted(self) -> bool:
        return bool((self.factors != 1).any())


def with_rare_outcomes(ctx: Context, drawn: Ints, truth: Floats | Ints) -> Sample:
    """The random sample `drawn` from `truth` or, if that is short of a rare outcome, one as large that is not.

    A score is only as sure as its rarest outcome's rows are many. So each class keeps all its rows, up to a fifth of an
    equal share of the sample. Where amounts are mostly zero, the others count as a class.
    """
    if len(drawn) == len(truth) or (classes := _as_classes(ctx, truth)) is None:
        return Sample.plain(drawn)
    counts = np.bincount(classes)
    fair = math.ceil(_RARE * len(drawn) / np.count_nonzero(counts))
    if (np.bincount(classes[drawn], minlength=len(counts)) >= np.minimum(counts, fair)).all():
        return Sample.plain(drawn)
    shuffled = ctx.rng("rare outcomes").permutation(len(truth))
    place_in_class = pd.Series(shuffled).groupby(classes[shuffled]).cumcount().to_numpy()
    rows = np.sort(shuffled[np.argsort(place_in_class >= fair, kind="stable")[: len(drawn)]])
    stands_for = counts[classes[rows]] / np.bincount(classes[rows])[classes[rows]]
    return Sample(rows, stands_for / stands_for.mean())


def _as_classes(ctx: Context, truth: Floats | Ints) -> Ints | None:
    if ctx.predicts.is_class:
        return truth.astype(np.intp)
    return (truth != 0).astype(np.intp) if np.count_nonzero(truth) < len(truth) / 2 else None


@memoised
def decisions(ctx: Context) -> Ints:
    """For every row, the position of the class that a classifier decides on, by the cut-off in use."""
    if ctx.use.predictions is None and not ctx.predicts.threshold_is_stated:
        return ctx.explainer.decide(ctx.X)
    decided = ctx.predicts.decide(predictions_all(ctx))
    assert decided is not None
    return decided


@memoised
def selected(ctx: Context) -> Bools | None:
    """The rows that the cut-off in use selects. None if there is no cut-off."""
    if not ctx.predicts.selects:
        return None
    return ctx.predicts.selected(predictions_all(ctx), decisions(ctx) if ctx.predicts.is_class else None)


def scored(ctx: Context, rows: pd.DataFrame, *, by_model: bool = False) -> tuple[Floats, Ints | None]:
    """The model's own `predictions_all` for any rows, such as altered ones, and a classifier's `decisions`.

    With `by_model`, the fitted object itself is called: its trees, as read, would answer for rows that it refuses.
    """
    model = ctx.scored.model
    predicted = (
        ctx.predicts.for_metrics(model.predict(model.rows(rows))) if by_model else ctx.explainer.predict_all(rows)
    )
    if ctx.predicts.is_class and not ctx.predicts.threshold_is_stated:
        return predicted, ctx.explainer.decide(rows)
    return predicted, ctx.predicts.decide(predicted)


def predictions_train(ctx: Context, rows: Ints) -> Floats:
    """`predictions_all` for these of the training rows. With no model, they must have come with theirs."""
    X = ctx.X_train if ctx.has_model or ctx.dataset.train is None else ctx.dataset.train.frame
    return ctx.explainer.predict_all(X.iloc[rows])


@memoised
def squared_errors(ctx: Context) -> Floats:
    """Each row's part in the mean squared error or the Brier score."""
    return ctx.predicts.row_losses(ctx.truth, predictions_all(ctx))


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


@memoised
def are_ordered(ctx: Context) -> Bools:
    """For each of the model's columns, whether `Column.numbers` measures it. It is quick on very wide tables."""
    types = zip(ctx.features, ctx.X.dtypes, strict=True)
    are_plain = {name: type_code(dtype) in "iuf" and str(name) not in ctx.config.columns for name, dtype in types}
    return np.array([is_plain or ctx.column(name).kind != "category" for name, is_plain in are_plain.items()])


def sparse_columns(ctx: Context) -> dict[Hashable, tuple[Floats, Ints]]:
    """For each of the model's columns that is sparse, its stored values and their rows' positions. The rest are 0."""
    return {name: stored for name, stored in zip(ctx.features, stored_values(ctx.X), strict=True) if stored}


def offset_input(ctx: Context) -> Hashable | None:
    """The one of `ctx.features` that is the model's offset, if that is explained as an input."""
    offset = ctx.scored.model.offset
    return offset.input_name if offset and offset.constant is None else None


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
    if not (is_cheap and ctx.has_y) or ctx.out_of_fold or (classes := _as_classes(ctx, ctx.truth)) is None:
        return _USUAL_REPEATS
    rows = importance_rows(ctx)
    counts = np.unique(classes[rows], return_counts=True)[1]
    if counts.min() >= _RARE * counts.mean():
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
    is_rare = actual.min() < _RARE / len(actual)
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


@memoised
def date_reading(ctx: Context, name: Hashable) -> DateReading:
    """The cycles (hour, weekday, day, month) for which the model reads a column. Only a date has any.

    If its `main` is not None, `main.show(column, value)` says what matters of a value, as in "a Monday".
    """
    column = ctx.column(name)
    if column.kind != "date":
        return DateReading()
    rows = ctx.sample("cycles", _ROWS_FOR_CYCLES)

    def predict(dates: Floats) -> Floats:
        altered = ctx.X.iloc[np.tile(rows, len(dates))].reset_index(drop=True)
        altered[name] = column.from_numbers(dates.ravel())
        return ctx.explainer.predict(altered).reshape(dates.shape)

    return read_date(column, rows, ctx.weights[rows], predict, prediction_spread(ctx))


@memoised
def associations(ctx: Context) -> pd.DataFrame:
    """How nearly each pair of the leading columns says the same thing, from 0 to 1.

    Two ordered columns: the size of Spearman's correlation. Ordered and text: the correlation ratio of the ranks.
    Two text columns: Cramér's V. The last two are corrected for what so many levels would give by chance.
    """
    rows = ctx.sample("associations", 3000)
    ranked = dict.fromkeys([*leading(ctx, _MOST_COMPARED), *ctx.features])
    columns = [ctx.column(name) for name in list(ranked)[:_MOST_COMPARED]]
    columns = [column for column in columns if not column.always_new]
    numbers = pd.DataFrame({column.name: column.numbers(column.values.iloc[rows]) for column in columns})
    numbers = numbers.loc[:, numbers.nunique(dropna=False) > 1]
    is_text = np.array([ctx.column(name).kind == "category" for name in numbers], bool)
    ranks = numbers.rank()
    strength = ranks.corr(min_periods=max(5, len(rows) // 4)).abs().fillna(0).to_numpy(copy=True)
    codes = [pd.factorize(values, use_na_sentinel=False)[0] for _, values in numbers.items()]
    for text in np.flatnonzero(is_text):
        for other in range(len(is_text)):
            if not is_text[other]:
                strength[text, other] = strength[other, text] = _ratio(codes[text], ranks.iloc[:, other].to_numpy())
            elif other > text:
                strength[text, other] = strength[other, text] = stats.cramers_v(codes[text], codes[other])
    np.fill_diagonal(strength, 1)
    return pd.DataFrame(strength.clip(0, 1), numbers.columns, numbers.columns)


def _ratio(codes: Ints, ranks: Floats) -> float:
    codes, ranks = codes[~np.isnan(ranks)], ranks[~np.isnan(ranks)]
    return stats.explained_share(ranks, codes) ** 0.5 if len(ranks) >= 2 * len(np.unique(codes)) else 0.0


def codes_among_scores(ctx: Context, name: Hashable) -> dict[float, int]:
    """In a column of given predictions, the values that look like a code for "no score", each with its count of rows.

    Not so a fraction, as from a tree's leaf, the score of a few entities, an amount of 0, or a probability of 0 or 1.
    """
    scores = pd.to_numeric(ctx.dataset.rows.frame[name]).to_numpy(float, na_value=np.nan)
    whole = [code for code in placeholders(scores) if code.is_integer()]
    found = [code for code in whole if ctx.design[np.flatnonzero(scores == code)].units >= FEWEST_ROWS]
    if not found or (np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1):
        return {}
    others = scores[~np.isin(scores, found)]
    are_points = (ctx.predicts.is_class or ctx.ranked_classes) and np.nanmax(others) > 1
    return {code: int(np.count_nonzero(scores == code)) for code in found if code or are_points}
