"""What the model is measured against: a constant, and a linear model of the same columns."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from reportgen import Context, Outcome, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.rivalry import Answers
from reportgen_plugins.performance.compute.encoding import design_matrix, with_pooled_levels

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
    rows: Ints  # the positions, among the judged rows, of those that it was scored on
    answers: Answers
    fitted_rows: int
    share_fitted: float  # of the rows that it could have been fitted on or, if an outcome is rare, of those with it
    pooled: list[Hashable]  # the columns of which it tells only the commonest levels apart


def constant(ctx: Context, model: Answers) -> Answers | None:
    """The mean, the quantile, or each class's share. None if there is no other row to learn it from."""
    predicts = ctx.predicts
    predicted = _blank(predicts, len(model))
    if ctx.has_y_train:
        predicted[:] = predicts.constant(ctx.truth_train, ctx.weights_train)
    elif len(model) < 2:
        return None
    else:
        for train, test in _folds(ctx, model):
            predicted[test] = predicts.constant(model.truth[train], model.weights[train])
    return _answering(predicts, model, predicted)


def challenger(ctx: Context, positions: Ints, model: Answers, *, on_training_rows: bool) -> Challenger | None:
    """A linear model by the model's own loss, fitted on the training rows or else cross-fitted.

    None if there are too few rows to fit, for a quantile, and with no model, whose columns are then unknown.
    """
    if not (ctx.has_model and ctx.predicts.aims_at_mean):
        return None
    available = len(ctx.truth_train if on_training_rows else model.truth)
    if available < _FEWEST_TO_FIT:
        return None
    scored = np.flatnonzero(np.isin(positions, ctx.sample("challenger scored", _MOST_SCORED)))
    if len(scored) < (1 if on_training_rows else _FEWEST_TO_FIT):
        return None
    own = model.take(scored)
    X, truth, weights = ctx.X.iloc[positions[scored]], own.truth, own.weights
    splits: list[tuple[Ints, Ints]]
    if on_training_rows:
        drawn = ctx.sample("challenger fitted", _MOST_FITTED, train=True)
        sample = shared.with_rare_outcomes(ctx, drawn, ctx.truth_train)
        sampled, factors = sample.rows, sample.factors
        truth = cast("Floats | Ints", np.append(ctx.truth_train[sampled], truth))
        weights = ctx.weights_train[sampled]
        terms = design_matrix(ctx, [ctx.X_train.iloc[sampled], X])
        splits = [(np.arange(len(sampled)), np.arange(len(sampled), len(terms)))]
    else:
        terms, factors = design_matrix(ctx, [X]), np.ones(len(X))
        splits = _folds(ctx, own)

    work_per_row = min(terms.shape[1] + 1, _MOST_TERMS) * max(len(ctx.predicts.classes), 1)
    most_fitted = int(np.clip(_MOST_WORK // work_per_row, _ALWAYS_AFFORDABLE, _MOST_FITTED))
    rng = ctx.rng("challenger order")
    predicted = _blank(ctx.predicts, len(terms))
    # One thread, as the order of a sum would steer the solver to other digits.
    with threadpool_limits(1, "blas"):
        for train, test in splits:
            kept = shared.with_rare_outcomes(ctx, rng.permutation(len(train))[:most_fitted], truth[train])
            fitted = train[kept.rows]
            back = factors[fitted] * kept.factors
            # A row with a rare outcome counts as one row, or the penalty would be that for a few of them.
            counted = weights[fitted] / np.average(weights[fitted], weights=back) * back / back.min()
            predicted[test] = _fit_predict(ctx.predicts, terms[fitted], truth[fitted], counted, terms[test])
    pooled = with_pooled_levels(ctx, ctx.X_train.iloc[sampled] if on_training_rows else X)
    answers = _answering(ctx.predicts, own, predicted[-len(scored) :])
    return Challenger(scored, answers, len(fitted), float(back.sum() / back.min() / available), pooled)


def _blank(predicts: Outcome, n_rows: int) -> Floats:
    return np.zeros((n_rows, len(predicts.classes)) if predicts.is_class else n_rows)


def _folds(ctx: Context, model: Answers) -> list[tuple[Ints, Ints]]:
    """Training and test positions. An entity stays whole; else they are stratified by class or range of the target."""
    from sklearn.model_selection import StratifiedKFold

    truth, entities = model.truth, model.design.entities
    if entities is not None and model.design.units >= FOLDS:
        distinct, codes = np.unique(entities, return_inverse=True)
        places = ctx.rng("folds").permutation(len(distinct))[codes] % FOLDS
        return [(np.flatnonzero(places != fold), np.flatnonzero(places == fold)) for fold in range(FOLDS)]
    strata = stats.binned(truth.astype(float), max(_MOST_STRATA, len(ctx.predicts.classes)), fewest=FOLDS)
    folds = StratifiedKFold(min(FOLDS, len(truth)), shuffle=True, random_state=int(ctx.rng("folds").integers(2**32)))
    return list(folds.split(truth, strata))


def _answering(predicts: Outcome, model: Answers, predicted: Floats) -> Answers:
    if predicts.power:  # a rival that has seen no event would predict zero, and have no deviance
        predicted = np.where(predicted > 0, predicted, predicts.constant(model.truth, model.weights))
    return model.of_rival(predicts, predicted)


def _fit_predict(predicts: Outcome, terms: Floats, truth: Floats | Ints, weights: Floats, test_terms: Floats) -> Floats:
    """The weights count rows: the more they add up to, the less the penalty matters."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor

    predicted = _blank(predicts, len(test_terms))
    if not terms.shape[1] or not np.ptp(truth):
        return predicted + predicts.constant(truth, weights)
    if terms.shape[1] > _MOST_TERMS:
        kept = _most_correlated(terms, truth[:, None] == np.unique(truth) if predicts.is_class else truth[:, None])
        terms, test_terms = terms[:, kept], test_terms[:, kept]
    n_terms = terms.shape[1]
    if predicts.power is not None:
        level = np.average(truth, weights=weights)
        dispersion = stats.variance(truth / level, weights)  # so that noisier outcomes are shrunk more
        penalty = _RIDGE_PENALTY_PER_TERM * n_terms * dispersion / weights.sum()
        glm = TweedieRegressor(power=predicts.power, link="log", alpha=penalty, tol=1e-3, max_iter=60)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", ConvergenceWarning)
            return np.minimum(level * glm.fit(terms, truth / level, weights).predict(test_terms), truth.max())
    if not predicts.is_class:
        return Ridge(alpha=_RIDGE_PENALTY_PER_TERM * n_terms).fit(terms, truth, weights).predict(test_terms)
    # The mean gradient is as small as the events are rare, so a fixed tolerance would stop the fit early.
    logistic = LogisticRegression(tol=1e-3 / weights.mean(), max_iter=60)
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
