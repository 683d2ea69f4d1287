"""Whether the model clearly beats each of its rivals."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import Context, stats
from reportgen.rivalry import FEWEST_TO_JUDGE, Answers
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.luck import gain_forgone

SMALLEST_LEAD = 0.02  # of the model's mean loss
_FIRST_TEST_ALPHA = 0.025  # one-sided, for the loss against the constant's
_TO_STRICT_BOUND = 1.3  # turns the reach of a 95% interval into that of a 99% one
_USEFUL_AUC = 0.6
_GROWTH_OF_TOTALS = 0.5  # in logs, with the exposure: 1 for totals, and about 0 for rates
_LEAST_SKILL_FOR_RANKS = -0.02  # below this, a good order does not make up for the deviance


@dataclass(frozen=True)
class Contest:
    beats_constant: bool
    challenger_lead: float  # the share by which its mean loss is below the model's; 0 if that is slight or unclear
    gain_forgone: float  # a linear model's, if the model passes the constant with only a sliver of that; else 0


def against_rivals(ctx: Context, results: Evaluation) -> Contest:
    passes_constant = _beats_constant(ctx, results)
    forgone = gain_forgone(ctx, results) if passes_constant else 0.0
    return Contest(passes_constant and not forgone, _challenger_lead(results), forgone)


def only_level_is_off(results: Evaluation) -> bool:
    """Whether a regression would beat the constant if its predictions were scaled to add up to the outcomes."""
    model = results.model
    actual, expected = model.mean(model.truth).value, model.mean(model.predicted).value
    if not actual * expected > 0 or not np.ptp(model.predicted):
        return False
    flat = replace(model, predicted=np.full(len(model), actual))
    scaled = replace(model, predicted=model.predicted * actual / expected)
    return scaled.mean_loss(results.predicts).value < flat.mean_loss(results.predicts).value


def lead_as_totals(results: Evaluation) -> float:
    """The share of the loss that goes if the predictions are read as totals over the exposure. 0 unless it is clear.

    Short exposures often have higher rates, which helps any model read so. So the predictions must also grow with it.
    """
    model, exposure = results.model, results.model.design.exposure
    if exposure is None or results.predicts.is_class or not (positive := model.predicted > 0).any():
        return 0.0
    growth = stats.slope(np.log(exposure[positive]), np.log(model.predicted[positive]))
    if growth.interval()[0] < _GROWTH_OF_TOTALS:
        return 0.0
    as_rates = model.mean_loss(results.predicts)
    as_totals = replace(model, predicted=model.predicted / exposure).mean_loss(results.predicts)
    return 1 - as_totals.value / as_rates.value if model.clearly_below(as_totals, as_rates) else 0.0


def _beats_constant(ctx: Context, results: Evaluation) -> bool:
    """By its loss, or else by a measure that neither a few huge outcomes nor skewed probabilities can spoil."""
    model, predicts = results.model, ctx.predicts
    if results.constant is None or not results.outcome_varies or not np.ptp(model.predicted, axis=0).any():
        return False
    if model.clearly_below(model.mean_loss(predicts), results.constant.mean_loss(predicts), _FIRST_TEST_ALPHA):
        return True
    if predicts.is_class:
        return _ranks_usefully(results)
    if results.is_count_like:
        gini = model.estimate(predicts.metrics["gini"])
        return results.skill > _LEAST_SKILL_FOR_RANKS and model.clearly_positive(gini)
    return predicts.aims_at_mean and _beats_median(ctx, model)


def _ranks_usefully(results: Evaluation) -> bool:
    auc = results.model.score(results.predicts.metrics["auc"])
    is_above_chance = auc.value - 0.5 > _TO_STRICT_BOUND * (auc.value - auc.low)
    return len(results.model) >= FEWEST_TO_JUDGE and auc.value >= _USEFUL_AUC and is_above_chance


def _beats_median(ctx: Context, model: Answers) -> bool:
    """By absolute error. No row counts for more than the median's worst, so a few wild predictions do not decide."""
    truth, weights = (ctx.truth_train, ctx.weights_train) if ctx.has_y_train else (model.truth, model.weights)
    of_median = np.abs(model.truth - stats.quantile(truth, 0.5, weights))
    saved = of_median - np.abs(model.truth - model.predicted).clip(max=of_median.max())
    return model.clearly_positive(model.mean(saved))


def _challenger_lead(results: Evaluation) -> float:
    if results.challenger is None or not results.outcome_varies:
        return 0.0
    own = results.model.take(results.challenger.rows).mean_loss(results.predicts)
    rival = results.challenger.answers.mean_loss(results.predicts)
    if own.value == 0:
        return -np.inf if rival.value > 0 else 0.0
    lead = 1 - rival.value / own.value
    better, worse = (rival, own) if lead > 0 else (own, rival)
    is_clear = results.challenger.answers.clearly_below(better, worse)
    return lead if is_clear and abs(lead) >= SMALLEST_LEAD else 0.0
