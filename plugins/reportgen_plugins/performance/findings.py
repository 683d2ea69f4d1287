"""The section's findings with the tests behind them, and its summary and gaps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, Finding, metrics, stats, words
from reportgen.arrays import Floats
from reportgen.metrics import Estimate
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.evaluation import FEWEST_TO_JUDGE, Evaluation
from reportgen_plugins.performance.exhibits import wording

_FIRST_TEST_ALPHA = 0.025  # one-sided, for the loss against the constant's
_STRICT_ALPHA = 0.005  # one-sided, for a second test and for the challenger
_TO_STRICT_BOUND = 1.3  # turns the reach of a 95% interval into that of a 99% one
_USEFUL_AUC = 0.6
_PROMISING_SKILL = 0.02  # from which more rows may be all that a model lacks
_SMALLEST_LEAD = 0.02  # of the model's mean loss, as are the next two
_OVERFIT_LEAD_FOR_AMOUNTS = 0.25
_OVERFIT_LEAD_FOR_CLASSES = 0.2
_OVERFIT_TRAINING_RATIO = 0.5  # training loss over held-out loss
_LEAD_THAT_MATTERS = 0.05  # of the constant's mean loss
_CALIBRATION_ALPHA = 0.001


@dataclass(frozen=True)
class Contest:
    """How the model stands against its rivals."""

    beats_constant: bool
    challenger_lead: float  # the share by which its mean loss is below the model's; 0 if that is slight or unclear


def against_rivals(ctx: Context, results: Evaluation) -> Contest:
    return Contest(_beats_constant(ctx, results), _challenger_lead(ctx, results))


def no_better(ctx: Context, results: Evaluation, contest: Contest) -> Finding | None:
    if results.constant is None or not results.outcome_varies or contest.beats_constant:
        return None
    loss = results.loss
    own, constant = results.model.value(loss), results.constant.value(loss)
    if results.skill > _PROMISING_SKILL:
        cure = "Test it on more rows before relying on it."
    else:
        cure = "Check its inputs and target, and refit."
    message = (
        f"The model is not clearly better than a constant: its {loss.full_label} is "
        f"{ctx.predicts.show_metric(loss, own)} against the constant's {ctx.predicts.show_metric(loss, constant)}, "
        f"on {words.count(ctx.n_rows, 'row')}. {cure}"
    )
    return Finding("no-better-than-baseline", "critical", message, evidence="results", value=own, limit=constant)


def overfit(ctx: Context, results: Evaluation, contest: Contest) -> Finding | None:
    predicts = ctx.predicts
    limit = _OVERFIT_LEAD_FOR_CLASSES if predicts.is_class else _OVERFIT_LEAD_FOR_AMOUNTS
    if not (results.training and results.challenger and results.constant) or contest.challenger_lead < limit:
        return None
    if results.training.mean_loss(predicts).value >= _OVERFIT_TRAINING_RATIO * results.model.mean_loss(predicts).value:
        return None
    challenger = results.challenger.answers
    excess = results.model.take(results.challenger.rows).mean_loss(predicts) - challenger.mean_loss(predicts)
    if excess.interval()[0] < _LEAD_THAT_MATTERS * results.constant.mean_loss(predicts).value:
        return None
    training, held_out, linear = (
        predicts.show_metric(results.loss, answers.value(results.loss))
        for answers in (results.training, results.model, challenger)
    )
    message = (
        f"The model's {results.loss.full_label} is {training} on training rows but {held_out} on held-out rows, where "
        f"a plain linear model reaches {linear}. Constrain the model, or use the simpler one."
    )
    return Finding("overfit", "warning", message, evidence="results", value=contest.challenger_lead, limit=limit)


def miscalibrated(ctx: Context, reliability: Reliability | None, limit: float) -> Finding | None:
    if reliability is None or reliability.error_lower_bound < limit or reliability.p_value > _CALIBRATION_ALPHA:
        return None
    bands = reliability.bands
    worst = bands.loc[(bands["actual"] - bands["predicted"]).abs().idxmax()]
    event = "it is right" if reliability.label is None else f"{ctx.target} is {reliability.label}"
    message = (
        f"The probabilities are off by {ctx.show_change(reliability.error, signed=False)} on average: where the model "
        f"says {words.percent(worst['predicted'])}, {event} in {words.percent(worst['actual'])} of rows. "
        "Recalibrate them before they are read as chances."
    )
    return Finding("miscalibrated", "warning", message, evidence="calibration", value=reliability.error, limit=limit)


def threshold_missed(ctx: Context, verdicts: pd.DataFrame) -> Finding | None:
    missed = verdicts[verdicts["result"] == "fail"]
    if missed.empty:
        return None
    misses = []
    for row in missed.itertuples():
        metric = ctx.predicts.metrics[row.metric]
        value, threshold = wording.told_apart(metric, row.value, row.threshold)
        misses.append(f"{metric.full_label} is {value} against {threshold}")
    doubt = " The shortfall is within sampling error." if missed["close"].all() else ""
    message = (
        f"The model misses the owner's {words.agree(misses, 'threshold', 'thresholds')}: {words.listed(misses, 3)}."
        f"{doubt} Improve the model, or have the owner accept the shortfall on record."
    )
    first = missed.iloc[0]
    return Finding(
        "threshold-missed", "critical", message, evidence="verdicts", value=first["value"], limit=first["threshold"]
    )


def summary(ctx: Context, results: Evaluation, contest: Contest) -> str:
    headline = results.headline
    score = results.scores[headline.name]
    interval = "" if np.isnan(score.low) else f" (95% interval {wording.interval(headline, score.low, score.high)})"
    sentences = [
        f"On {words.count(ctx.n_rows, 'held-out row')}, the model's {headline.full_label} is "
        f"{ctx.predicts.show_metric(headline, score.value)}{interval}."
    ]
    if not results.outcome_varies:
        return f"{sentences[0]} With only one outcome among the rows, that says little."
    sentences.append(_about_constant(ctx, results, contest))
    if results.challenger:
        verdicts = {1: "clearly better", 0: "neither clearly better nor worse", -1: "clearly worse"}
        sentences.append(f"A plain linear model does {verdicts[np.sign(contest.challenger_lead)]}.")
    return " ".join(sentences)


def gaps(ctx: Context, results: Evaluation) -> list[str]:
    unchecked = []
    if not results.outcome_varies:
        unchecked.append("The comparison with a constant needs rows with more than one outcome.")
    if results.training is None:
        unchecked.append("The check for overfitting needs the training rows and their outcomes.")
    if unmeasured := [name for name in ctx.config.thresholds if np.isnan(results.scores[name].value)]:
        labels = words.listed([ctx.predicts.metrics[name].full_label for name in unmeasured], last="or")
        unchecked.append(f"These rows give no {labels} to hold against the owner's threshold.")
    return unchecked


def _about_constant(ctx: Context, results: Evaluation, contest: Contest) -> str:
    subject = "That" if results.headline.name == results.loss.name else f"Its {results.loss.full_label}"
    size, side = wording.comparison(results.loss_ratio)
    caveat = ""
    if results.skill > 0 and not contest.beats_constant:
        caveat = ", which is no clear gain"
    elif results.skill <= 0 and contest.beats_constant:
        caveat = ", though it ranks rows better" if ctx.predicts.is_class else ", though its typical error is smaller"
    return f"{subject} is {size} {side} a constant's{caveat}."


def _beats_constant(ctx: Context, results: Evaluation) -> bool:
    """By its loss, or else by a measure that neither a few huge outcomes nor skewed probabilities can spoil."""
    model = results.model
    if results.constant is None or not results.outcome_varies or not np.ptp(model.predicted, axis=0).any():
        return False
    saved = results.constant.mean_loss(ctx.predicts) - model.mean_loss(ctx.predicts)
    if _clearly_positive(saved, model.weights, _FIRST_TEST_ALPHA):
        return True
    return _ranks_usefully(ctx, results) if ctx.predicts.is_class else _beats_median(ctx, results)


def _ranks_usefully(ctx: Context, results: Evaluation) -> bool:
    auc = results.model.score(ctx.predicts.metrics["auc"])
    is_above_chance = auc.value - 0.5 > _TO_STRICT_BOUND * (auc.value - auc.low)
    return ctx.n_rows >= FEWEST_TO_JUDGE and auc.value >= _USEFUL_AUC and is_above_chance


def _beats_median(ctx: Context, results: Evaluation) -> bool:
    """By absolute error."""
    model = results.model
    truth, weights = (ctx.truth_train, ctx.weights_train) if ctx.has_y_train else (ctx.truth, ctx.weights)
    saved = np.abs(model.truth - stats.quantile(truth, 0.5, weights)) - np.abs(model.truth - model.predicted)
    return _clearly_positive(metrics.mean(saved, model.weights), model.weights, _STRICT_ALPHA)


def _challenger_lead(ctx: Context, results: Evaluation) -> float:
    if results.challenger is None or not results.outcome_varies:
        return 0.0
    own = results.model.take(results.challenger.rows).mean_loss(ctx.predicts)
    rival = results.challenger.answers.mean_loss(ctx.predicts)
    if own.value == 0:
        return -np.inf if rival.value > 0 else 0.0
    lead = 1 - rival.value / own.value
    gap = own - rival if lead > 0 else rival - own
    is_clear = _clearly_positive(gap, results.challenger.answers.weights, _STRICT_ALPHA)
    return lead if is_clear and abs(lead) >= _SMALLEST_LEAD else 0.0


def _clearly_positive(difference: Estimate, weights: Floats, alpha: float) -> bool:
    """A one-sided t test."""
    critical_value = stats.t_quantile(metrics.effective_rows(weights), alpha)
    return len(weights) >= FEWEST_TO_JUDGE and bool(difference.value > critical_value * difference.error)
