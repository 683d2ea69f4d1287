"""What the model is measured against: a constant, and a linear model of the same columns."""

import warnings
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from reportgen import Context, Outcome, stats
from reportgen.arrays import Floats, Ints
from reportgen_plugins.performance.compute.answers import Answers
from reportgen_plugins.performance.compute.encoding import design_matrix

FOLDS = 5
_MOST_STRATA = 50
_FEWEST_TO_FIT = 20
_MOST_SCORED = 20_000
_MOST_FITTED = 5_000
_ALWAYS_AFFORDABLE = 1_000  # rows
_MOST_WORK = 4_000_000  # rows by terms by classes, in one fit
_MOST_TERMS = 150
_ROWS_PER_TERM = 10
_RIDGE_PENALTY_PER_TERM = 0.25
_TERMS_AT_USUAL_PENALTY = 20  # with more, a logistic regression is penalised in proportion


@dataclass(frozen=True, eq=False)
class Challenger:
    rows: Ints  # the positions of the held-out rows that it was scored on
    answers: Answers
    fitted_rows: int


def constant(ctx: Context) -> Answers | None:
    """The mean, or each class's share. None if there is no other row to learn it from."""
    predicts = ctx.predicts
    predicted = _blank(predicts, ctx.n_rows)
    if ctx.has_y_train:
        predicted[:] = predicts.constant(ctx.truth_train, ctx.weights_train)
    elif ctx.n_rows < 2:
        return None
    else:
        for train, test in _stratified_folds(ctx, ctx.truth):
            predicted[test] = predicts.constant(ctx.truth[train], ctx.weights[train])
    return _answers(ctx, slice(None), predicted)


def challenger(ctx: Context) -> Challenger | None:
    """Ridge or logistic regression, cross-fitted if there are no training rows. None if there are too few to fit."""
    if len(ctx.truth_train if ctx.has_y_train else ctx.truth) < _FEWEST_TO_FIT:
        return None
    scored = ctx.sample("challenger scored", _MOST_SCORED)
    X, truth, weights = ctx.X.iloc[scored], ctx.truth[scored], ctx.weights[scored]
    splits: list[tuple[Ints, Ints]]
    if ctx.has_y_train:
        sampled = ctx.sample("challenger fitted", _MOST_FITTED, train=True)
        X = pd.concat([ctx.X_train.iloc[sampled], X], ignore_index=True)
        truth = cast("Floats | Ints", np.append(ctx.truth_train[sampled], truth))
        weights = np.append(ctx.weights_train[sampled], weights)
        terms = design_matrix(ctx, X, n_known=len(sampled))
        splits = [(np.arange(len(sampled)), np.arange(len(sampled), len(X)))]
    else:
        terms = design_matrix(ctx, X, n_known=len(X))
        splits = _stratified_folds(ctx, truth)

    work_per_row = min(terms.shape[1] + 1, _MOST_TERMS) * max(len(ctx.predicts.classes), 1)
    most_fitted = int(np.clip(_MOST_WORK // work_per_row, _ALWAYS_AFFORDABLE, _MOST_FITTED))
    rng = ctx.rng("challenger order")
    predicted = _blank(ctx.predicts, len(X))
    # One thread, as the order of a sum would steer the solver to other digits.
    with threadpool_limits(1, "blas"):
        for train, test in splits:
            fitted = rng.permutation(train)[:most_fitted]
            predicted[test] = _fit_predict(ctx.predicts, terms[fitted], truth[fitted], weights[fitted], terms[test])
    return Challenger(scored, _answers(ctx, scored, predicted[-len(scored) :]), len(fitted))


def _blank(predicts: Outcome, n_rows: int) -> Floats:
    return np.zeros((n_rows, len(predicts.classes)) if predicts.is_class else n_rows)


def _stratified_folds(ctx: Context, truth: Floats | Ints) -> list[tuple[Ints, Ints]]:
    """Training and test positions. The strata are classes or ranges of the target, each with a row for every fold."""
    from sklearn.model_selection import StratifiedKFold

    strata = stats.binned(truth.astype(float), max(_MOST_STRATA, len(ctx.predicts.classes)), fewest=FOLDS)
    folds = StratifiedKFold(min(FOLDS, len(truth)), shuffle=True, random_state=int(ctx.rng("folds").integers(2**32)))
    return list(folds.split(truth, strata))


def _answers(ctx: Context, rows: Ints | slice, predicted: Floats) -> Answers:
    """Rivals decide at the model's threshold, and give no probabilities if the model gives none."""
    decided = ctx.predicts.decide(predicted)
    if decided is not None and not ctx.predicts.has_probabilities:
        predicted = np.eye(predicted.shape[1])[decided]
    return Answers(ctx.truth[rows], ctx.weights[rows], predicted, decided)


def _fit_predict(predicts: Outcome, terms: Floats, truth: Floats | Ints, weights: Floats, test_terms: Floats) -> Floats:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    predicted = _blank(predicts, len(test_terms))
    if not terms.shape[1] or not np.ptp(truth):
        return predicted + predicts.constant(truth, weights)
    if terms.shape[1] > _MOST_TERMS:
        kept = _most_correlated(terms, truth[:, None] == np.unique(truth) if predicts.is_class else truth[:, None])
        terms, test_terms = terms[:, kept], test_terms[:, kept]
    n_terms = terms.shape[1]
    weights = weights / weights.mean()
    if not predicts.is_class:
        return Ridge(alpha=_RIDGE_PENALTY_PER_TERM * n_terms).fit(terms, truth, weights).predict(test_terms)
    logistic = LogisticRegression(tol=1e-3, max_iter=60)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        logistic.fit(terms, truth, weights * min(1, _TERMS_AT_USUAL_PENALTY / n_terms))  # lighter rows, more penalty
    predicted[:, logistic.classes_] = logistic.predict_proba(test_terms)
    return predicted


def _most_correlated(terms: Floats, targets: np.ndarray) -> Ints:
    """The positions of the terms that go most with `targets`, which has one column, or one for each class."""
    squared_covariance = np.square(terms.T @ (targets - targets.mean(axis=0))).sum(axis=1)
    order = np.argsort(-squared_covariance / np.maximum(terms.var(axis=0), 1e-12), kind="stable")
    return np.sort(order[: min(_MOST_TERMS, len(targets) // _ROWS_PER_TERM)])
