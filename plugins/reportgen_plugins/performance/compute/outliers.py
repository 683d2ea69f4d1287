"""The few rows or entities, if any, on which a total rests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from reportgen import Context, Outcome
from reportgen.arrays import Floats, Ints
from reportgen.metrics import Metric
from reportgen.rivalry import Answers, Benchmark
from reportgen_plugins.performance.compute.evaluation import Evaluation

LEAST_SHARE = 0.25  # of the total, for the rows together
MOST_SHARE_TOLD = 0.99  # so that rounding never makes it all
_LEAST_SHARE_EACH = 0.1
_TIMES_THE_MEAN = 30  # so that among few rows, an ordinary one is not named
_TIMES_THE_MEAN_ENTITY = 3
_SIGN_TEST_ALPHA = 0.01  # which takes seven entities, more than privacy asks for
_MOST_ROWS = 4
MOST_OF_THE_ERROR = 0.5
_PERFECT_SKILL = 0.9999  # from which the errors are rounding


@dataclass(frozen=True, eq=False)
class Dominant:
    rows: Ints  # the largest first
    share: float  # rounded, since with the total it would give one row's outcome in full


@dataclass(frozen=True, eq=False)
class Swamped:
    """Answers of which a few rows hold most of the error."""

    answers: Answers
    metric: Metric
    found: Dominant
    is_wild: bool  # the worst row's prediction lies further outside the known outcomes' range than that is wide


@dataclass(frozen=True, eq=False)
class Reversal:
    """A few entities without which the comparison with the benchmark clearly goes the other way."""

    entities: Ints  # their codes in the design
    share: float  # of the error of whichever side is behind with them
    rest: Benchmark
    model_wins: int  # the entities, of all, in which the model has less error


def dominant(parts: Floats, times_the_mean: float = _TIMES_THE_MEAN, most: int = _MOST_ROWS) -> Dominant | None:
    """`parts` are each row's part of the total. Those of zero are not counted among the rows."""
    if not np.isfinite(parts).all() or parts.min() < 0 or not parts.any():
        return None
    shares = parts / parts.sum()
    rows = np.flatnonzero(shares >= max(_LEAST_SHARE_EACH, times_the_mean / np.count_nonzero(parts)))
    rows = rows[np.argsort(-shares[rows], kind="stable")][:most]
    share = float(shares[rows].sum())
    return Dominant(rows, min(round(share, 2), MOST_SHARE_TOLD)) if share >= LEAST_SHARE else None


def of_error(results: Evaluation) -> Dominant | None:
    """Among the judged rows. A class's squared error is bounded, so no row can dwarf the others."""
    model = results.model
    if results.predicts.is_class or results.skill > _PERFECT_SKILL:
        return None
    return dominant(_parts(results.predicts, model, results.loss))


def of_training_total(ctx: Context) -> Dominant | None:
    """Only a fit to the mean is pulled by the size of an outcome."""
    if ctx.predicts.is_class or not ctx.has_y_train or ctx.predicts.quantile_aimed_at is not None:
        return None
    return dominant(ctx.weights_train * ctx.truth_train)


def swamped(ctx: Context, results: Evaluation, answers: Answers | None) -> Swamped | None:
    """By squared error if the table shows it, since a deviance barely feels a prediction that is far too high."""
    if answers is None or results.predicts.is_class:
        return None
    metric = results.predicts.metrics["rmse"] if "rmse" in results.scores else results.loss
    found = dominant(_parts(results.predicts, answers, metric))
    if found is None or found.share < MOST_OF_THE_ERROR:
        return None
    known = np.append(ctx.truth, ctx.truth_train) if ctx.has_y_train else ctx.truth
    worst, width = answers.predicted[found.rows[0]], np.ptp(known)
    return Swamped(answers, metric, found, bool(0 < width < max(worst - known.max(), known.min() - worst)))


def of_training_error(ctx: Context, results: Evaluation) -> Swamped | None:
    """Only if the training rows then look the worse, as a close fit leaves its little error to a few rows."""
    swamp = swamped(ctx, results, results.training)
    if swamp and (swamp.is_wild or swamp.answers.value(swamp.metric) > results.model.value(swamp.metric)):
        return swamp
    return None


def reversal(results: Evaluation) -> Reversal | None:
    """The fewest that give one, among the entities that hold much of the error of the side that is behind."""
    whole, predicts = results.benchmark, results.predicts
    if whole is None or predicts.is_class or whole.metric.is_own or (codes := whole.own.design.entities) is None:
        return None
    own, rival = (np.bincount(codes, _parts(predicts, side, whole.metric)) for side in (whole.own, whole.rival))
    is_behind = own.sum() > rival.sum()
    for most in range(1, _MOST_ROWS + 1):
        if (found := dominant(own if is_behind else rival, _TIMES_THE_MEAN_ENTITY, most)) is None:
            continue
        # Dropping a side's worst entities flatters it, so it must also win in clearly most of the others.
        gains = np.delete(rival - own if is_behind else own - rival, found.rows)
        if not bdtr(np.count_nonzero(gains < 0), np.count_nonzero(gains), 0.5) < _SIGN_TEST_ALPHA:
            continue
        rest = whole.take(~np.isin(codes, found.rows))
        if rest.lead < 0 if is_behind else rest.lead > 0:
            return Reversal(found.rows, found.share, rest, int(np.count_nonzero(own < rival)))
    return None


def _parts(predicts: Outcome, answers: Answers, metric: Metric) -> Floats:
    """Each row's part of the error, for RMSE or the outcome's own loss."""
    if metric.name == "rmse":
        return answers.weights * np.square(answers.truth - answers.predicted)
    return answers.weights * predicts.row_losses(answers.truth, answers.predicted).clip(min=0)
