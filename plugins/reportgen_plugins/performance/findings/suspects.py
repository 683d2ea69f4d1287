"""The mistakes in what was handed over that would give absurd results."""

import numpy as np

from reportgen import Context, stats, words
from reportgen.arrays import Floats, Ints
from reportgen_plugins.performance.compute import contest
from reportgen_plugins.performance.compute.evaluation import Evaluation

_LARGE_FACTOR = 1.25
_ABSURD_SKILL = -0.1
_SAME_LEVEL = 0.25  # of the outcomes' standard deviation
_UNRELATED = 0.1  # a rank correlation
_ERRORS_FROM_NONE = 3  # standard errors of a rank correlation


def set_up_mistake(ctx: Context, results: Evaluation) -> str:
    """A sentence that names the likeliest. Empty if the results point to none."""
    if contest.lead_as_totals(results):
        return totals_for_rates(ctx)
    if not ctx.predicts.is_class and (mistake := _other_scale(ctx, results) or _other_level(ctx, results)):
        return mistake
    if not results.skill < _ABSURD_SKILL or not np.ptp(results.model.explained(ctx.predicts)):
        return ""
    from scipy.stats import spearmanr

    model = results.model
    observed = ctx.predicts.observed(model.truth)
    correlation = spearmanr(model.explained(ctx.predicts), observed).statistic if np.ptp(observed) else 0.0
    chance = _ERRORS_FROM_NONE / len(model) ** 0.5
    if correlation < -chance:
        cause = "the classes are coded another way round" if ctx.predicts.is_class else "the sign is reversed"
        return f"Its predictions run against the outcomes, as they would if {cause}: check that first."
    if correlation < max(chance, _UNRELATED):
        coding = ", and that the columns are coded as in training" if ctx.has_model else ""
        return f"Its predictions seem unrelated to the outcomes: first check that y is in the rows' order{coding}."
    return ""


def totals_for_rates(ctx: Context) -> str:
    label = ctx.label(ctx.use.exposure)
    return (
        f"The predictions look like totals, not rates: they grow with {label}, and fit clearly better once divided by "
        f"it. Give predictions per unit of {label}."
    )


def _other_scale(ctx: Context, results: Evaluation) -> str:
    truth, predicted = results.model.truth, results.model.predicted
    if _tracks(predicted, truth):
        return ""
    if ctx.use.target_transform is None and any(_tracks(predicted, logs) for logs in _logs(truth)):
        return "The predictions look like logs of the outcomes: if it was fitted on logs, give target_transform."
    if any(_tracks(logs, truth) for logs in _logs(predicted)):
        cure = "check that target_transform is right, and " if ctx.use.target_transform else ""
        return f"The outcomes look like logs of the predictions: {cure}give y in natural units."
    return ""


def _logs(amounts: Floats | Ints) -> list[Floats]:
    """By each transform that they allow."""
    if amounts.min() < 0:
        return []
    return [np.log1p(amounts), np.log(amounts)] if amounts.min() > 0 else [np.log1p(amounts)]


def _tracks(predicted: Floats, outcomes: Floats | Ints) -> bool:
    """On the outcomes' level, and not much worse than their mean."""
    errors, variance = predicted - outcomes, stats.variance(outcomes)
    is_level = abs(errors.mean()) < _SAME_LEVEL * variance**0.5
    return bool(is_level and np.square(errors).mean() < (1 - _ABSURD_SKILL) * variance)


def _other_level(ctx: Context, results: Evaluation) -> str:
    factor = results.model.value(ctx.predicts.metrics["actual_over_expected"])
    if not ctx.predicts.aims_at_mean or not factor > 0 or 1 / _LARGE_FACTOR < factor < _LARGE_FACTOR:
        return ""
    if not contest.only_level_is_off(results):
        return ""
    if ctx.use.exposure is not None:
        causes = ["an exposure that the predictions already include"]
        causes += ["an undeclared offset"] if ctx.use.offset is None else []
    else:
        causes = ["an undeclared exposure" if ctx.use.offset is not None else "an undeclared offset or exposure"]
    if factor > 1 and ctx.use.target_transform is None:
        causes.append("a fit on a transformed target")
    return (
        f"Outcomes are {words.number(factor, 2)} times the predictions overall, so first rule out "
        f"{words.listed([*causes, 'another unit'], last='or')}."
    )
