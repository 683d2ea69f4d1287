"""What the model is measured against: a constant, and a linear model of the same columns."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from reportgen import Context, metrics
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import type_code
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.performance.scores import Answers, gives_probabilities

FOLDS = 5
FEWEST_TO_FIT = 20
_MOST_SCORED = 20_000
_MOST_FITTED = 5_000
_MOST_TERMS = 150
_MOST_TEXT_COLUMNS = 100
_MOST_LEVELS = 20
_MOST_WORK = 4_000_000  # rows by terms by classes, in one fit


@dataclass(frozen=True, eq=False)
class Challenger:
    rows: Ints  # the positions of the held-out rows that it was scored on
    answers: Answers
    fitted_rows: int


def constant(ctx: Context) -> Answers | None:
    """The mean, or each class's share. None if there is no other row to learn it from."""
    if ctx.has_y_train:
        level = _average(ctx, ctx.truth_train, ctx.weights_train)
        return _answers(ctx, slice(None), np.broadcast_to(level, (ctx.n_rows, *level.shape)))
    if ctx.n_rows < 2:
        return None
    predicted = _blank(ctx, ctx.n_rows)
    for held in _folds(ctx, ctx.truth):
        predicted[held] = _average(ctx, ctx.truth[~held], ctx.weights[~held])
    return _answers(ctx, slice(None), predicted)


def challenger(ctx: Context) -> Challenger | None:
    """Ridge or logistic regression. None if there are too few rows to fit one."""
    if len(ctx.truth_train if ctx.has_y_train else ctx.truth) < FEWEST_TO_FIT:
        return None
    rows = ctx.sample("challenger scored", _MOST_SCORED)
    if ctx.has_y_train:
        fitted = ctx.sample("challenger fitted", _MOST_FITTED, train=True)
        frame = pd.concat([ctx.X_train.iloc[fitted], ctx.X.iloc[rows]], ignore_index=True)
        known = np.arange(len(frame)) < len(fitted)
        truth = cast("Floats | Ints", np.append(ctx.truth_train[fitted], ctx.truth[rows]))
        weights = np.concatenate([ctx.weights_train[fitted], ctx.weights[rows]])
        splits = [~known]
    else:
        frame, known = ctx.X.iloc[rows], np.ones(len(rows), bool)
        truth, weights = ctx.truth[rows], ctx.weights[rows]
        splits = list(_folds(ctx, truth))
    terms, predicted = _terms(ctx, frame, known), _blank(ctx, len(frame))
    affordable = _MOST_WORK // (min(terms.shape[1] + 1, _MOST_TERMS) * max(len(ctx.explainer.classes), 1))
    most, order = int(np.clip(affordable, 1000, _MOST_FITTED)), ctx.rng("challenger order").permutation(len(frame))
    # One thread, as the order of a sum would steer the solver to other digits.
    with threadpool_limits(1, "blas"):
        for held in splits:
            fitted = order[~held[order]][:most]
            predicted[held] = _fit_predict(ctx, terms[fitted], truth[fitted], weights[fitted], terms[held])
    return Challenger(rows, _answers(ctx, rows, predicted[-len(rows) :]), len(fitted))


def _blank(ctx: Context, rows: int) -> Floats:
    return np.zeros(rows if ctx.task == "regression" else (rows, len(ctx.explainer.classes)))


def _average(ctx: Context, truth: Floats | Ints, weights: Floats) -> Floats:
    if ctx.task == "regression":
        return np.asarray(np.average(truth, weights=weights))
    return np.bincount(np.asarray(truth, np.intp), weights, len(ctx.explainer.classes)) / weights.sum()


def _folds(ctx: Context, truth: Floats | Ints) -> Iterator[Bools]:
    """Rows are dealt out in order of their target, so that every fold has the same mix."""
    rng, fold = ctx.rng("folds"), np.empty(len(truth), np.intp)
    deals = rng.permuted(np.tile(np.arange(FOLDS), (len(truth) // FOLDS + 1, 1)), axis=1)
    fold[np.lexsort([rng.random(len(truth)), truth])] = deals.ravel()[: len(truth)]
    return (fold == number for number in np.unique(fold))


def _answers(ctx: Context, rows: Ints | slice, predicted: Floats) -> Answers:
    """Rivals decide at the model's threshold, and give no probabilities if the model gives none."""
    model = ctx.explainer.model
    decided = None if ctx.task == "regression" else metrics.decided(predicted, model.positive, model.threshold)
    if decided is not None and not gives_probabilities(ctx):
        predicted = np.eye(predicted.shape[1])[decided]
    return Answers(ctx.truth[rows], ctx.weights[rows], predicted, decided)


def _terms(ctx: Context, frame: pd.DataFrame, known: Bools) -> Floats:
    """Any columns as finite numbers of like size. Only the `known` rows set the scales, and no target is used."""
    is_number = np.array([type_code(dtype) in "iufb" for dtype in frame.dtypes])
    numbers = [frame.loc[:, is_number].to_numpy(float, na_value=np.nan)]
    flags = []
    for position in np.flatnonzero(~is_number)[:_MOST_TEXT_COLUMNS]:
        column, values = ctx.column(ctx.features[position]), frame.iloc[:, position]
        if column.kind != "category":
            numbers.append(column.numbers(values))
            continue
        codes = pd.factorize(column.plain(values).astype(str), use_na_sentinel=False)[0]
        counts = np.bincount(codes[known])
        common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        flags.append(codes[:, None] == common[counts[common] >= FEWEST_ROWS])
    cells = np.column_stack(numbers)
    missing = ~np.isfinite(cells)
    flags.append(missing[:, missing[known].sum(axis=0) >= FEWEST_ROWS])
    return np.column_stack([_standardised(np.where(missing, np.nan, cells), known), *flags])


def _standardised(cells: Floats, known: Bools) -> Floats:
    """The median fills gaps, and values far beyond the bulk are drawn in, so that no stray one steers the line."""
    filled = np.count_nonzero(~np.isnan(cells[known]), axis=0)
    places = np.round(np.outer([0.01, 0.5, 0.99], np.maximum(filled - 1, 0))).astype(np.intp)
    low, median, high = np.nan_to_num(np.take_along_axis(np.sort(cells[known], axis=0), places, axis=0))
    reach = np.where(high > low, high - low, np.maximum(np.abs(median), 1))
    cells = np.nan_to_num((np.clip(cells, low - reach / 2, high + reach / 2) - median) / reach)
    spread = cells[known].std(axis=0)
    return cells[:, spread > 0] / spread[spread > 0]


def _fit_predict(ctx: Context, terms: Floats, truth: Floats | Ints, weights: Floats, asked: Floats) -> Floats:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    predicted, average = _blank(ctx, len(asked)), _average(ctx, truth, weights)
    if not terms.shape[1] or not np.ptp(truth):
        return predicted + average
    kept = _strongest(ctx, terms, truth) if terms.shape[1] > _MOST_TERMS else np.arange(terms.shape[1])
    terms, asked, weights = terms[:, kept], asked[:, kept], weights / weights.mean()
    if ctx.task == "regression":
        return Ridge(alpha=len(kept) / 4).fit(terms, truth, weights).predict(asked)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        # Lighter rows are a stronger penalty, which many terms need.
        fitted = LogisticRegression(tol=1e-3, max_iter=60).fit(terms, truth, weights * min(1, 20 / len(kept)))
    predicted[:, fitted.classes_] = fitted.predict_proba(asked)
    return predicted


def _strongest(ctx: Context, terms: Floats, truth: Floats | Ints) -> Ints:
    """The terms that go most with the target: one for every ten rows, at most."""
    targets = truth[:, None] if ctx.task == "regression" else truth[:, None] == np.unique(truth)
    together = np.square(terms.T @ (targets - targets.mean(axis=0))).sum(axis=1)
    order = np.argsort(-together / np.maximum(terms.var(axis=0), 1e-12), kind="stable")
    return np.sort(order[: min(_MOST_TERMS, len(truth) // 10)])
