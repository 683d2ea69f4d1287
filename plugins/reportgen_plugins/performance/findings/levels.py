"""Predictions that are too high or too low: probabilities, means and quantiles."""

import numpy as np
import pandas as pd

from reportgen import Context, Finding, Level, stats, words
from reportgen.rivalry import STRICT_ALPHA
from reportgen_plugins.performance.compute import bands, logs, periods
from reportgen_plugins.performance.compute.calibration import CALIBRATION_ALPHA, Reliability
from reportgen_plugins.performance.compute.contest import lead_as_totals
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.shocks import LEVEL
from reportgen_plugins.performance.compute.slope import LEAST_SLOPE
from reportgen_plugins.performance.exhibits import wording
from reportgen_plugins.performance.findings.suspects import set_up_mistake, totals_for_rates

_GAP_PER_RATE = 0.5  # the mean gap that matters for a rare class, as a share of its rate
_NOTABLE_LEVEL = 0.15  # the share by which the overall level is off
_TIE_WIDTH = 0.01  # of the outcome's standard deviation
_MOSTLY = 0.5  # of a shortfall, as is the next
_ALMOST_NONE = 0.1
_RECALIBRATE = "Recalibrate them before they are read as chances."


def miscalibrated(ctx: Context, reliability: Reliability | None, limit: float) -> Finding | None:
    """By points, or else by ratio."""
    if reliability is None:
        return None
    event = "it is right" if reliability.label is None else f"{ctx.target} is {reliability.label}"
    is_off_in_points = reliability.clear_error >= limit
    if not is_off_in_points and reliability.label is not None:
        if reliability.level_is_clearly_off and reliability.factor >= stats.RATE_FACTOR_LIMIT:
            message = (
                f"The model predicts {ctx.show(reliability.stated)} on average, but {event} in "
                f"{ctx.show(reliability.actual)} of rows. Class weights, resampling or a changed rate would put the "
                f"probabilities out so. {_RECALIBRATE}"
            )
            return _miscalibrated(message, reliability.factor, stats.RATE_FACTOR_LIMIT)
        limit = min(limit, _GAP_PER_RATE * min(reliability.actual, 1 - reliability.actual)) or limit
    is_beyond_chance = reliability.p_value <= CALIBRATION_ALPHA or reliability.level_is_clearly_off
    if reliability.clear_error < limit or not is_beyond_chance:
        return None
    bands = reliability.bands
    worst = bands.loc[(bands["actual"] - bands["predicted"]).abs().idxmax()]
    message = (
        f"The probabilities are off by {ctx.show_change(reliability.error, signed=False)} on average: where the model "
        f"predicts {words.percent(worst['predicted'])}, {event} in {words.percent(worst['actual'])} of rows. "
        f"{_overall(ctx, reliability)}{_RECALIBRATE}"
    )
    return _miscalibrated(message, reliability.error, limit)


def _overall(ctx: Context, reliability: Reliability) -> str:
    stated, actual = reliability.stated, reliability.actual
    if not reliability.level_is_clearly_off or not actual:
        return ""
    return (
        f"Overall they are too {'high' if stated > actual else 'low'}: {ctx.show(stated)} against an actual "
        f"{ctx.show(actual)}, or {words.aligned([1])(stated / actual)} times the rate. "
    )


def somewhat_off(ctx: Context, results: Evaluation, reliability: Reliability | None) -> Finding | None:
    """A note on an overall level that misses a warning: rates that are too near, or amounts that are too unsure."""
    model, advice = results.model, "Check that on more rows, or correct their level."
    if ctx.predicts.is_class:
        if not (reliability and reliability.label and reliability.level_is_clearly_off):
            return None
        size, fact = reliability.factor - 1, _overall(ctx, reliability).replace("Overall they", "The probabilities")
        code, advice = "miscalibrated", _RECALIBRATE
    elif ctx.predicts.aims_at_mean and not ctx.predicts.fitted_to_median and model.truth.min() >= 0:
        ratio = results.scores.get(LEVEL)
        if ratio is None or not (ratio.low > 1 or ratio.high < 1):
            return None
        metric = ctx.predicts.metrics[LEVEL]
        code, size = "biased", abs(ratio.value - 1)
        fact = (
            f"The predictions seem too {'low' if ratio.value > 1 else 'high'} overall: {metric.label} is "
            f"{metric.format(ratio.value)}{wording.interval_in_brackets(metric, ratio)}. "
        )
    else:
        return None
    if size < _NOTABLE_LEVEL or not fact:
        return None
    return Finding(code, "note", fact + advice, evidence="results", value=size, limit=_NOTABLE_LEVEL)


def off_in_a_band(ctx: Context, results: Evaluation) -> Finding | None:
    """An average over all bands can hide the one that decisions are made in."""
    if ctx.predicts.quantile_aimed_at is not None or not (found := bands.misses(ctx.predicts, results.model)):
        return None
    worst = found[0]
    where = {1: "the highest", worst.bands: "the lowest"}.get(worst.place, "one")
    predicted, actual = (wording.mean_amount(ctx, mean) for mean in (worst.predicted, worst.actual))
    others = f" So are those of {words.count(len(found) - 1, 'other band')}." if found[1:] else ""
    message = (
        f"In {where} of {worst.bands} bands of the prediction ({words.count(worst.rows, 'row')}), the predictions"
        f" are clearly off: they average {predicted}, against an actual {actual}.{others} "
        "Recalibrate before those figures are taken at face value."
    )
    evidence = "calibration" if ctx.predicts.is_class else "fit"
    return Finding("miscalibrated", "note", message, evidence=evidence, value=worst.gap, limit=worst.limit)


def off_in_slope(reliability: Reliability | None) -> Finding | None:
    """Gaps that lean one way across the bands can be clear together, though none is alone."""
    if reliability is None or (slope := reliability.slope) is None or not slope.is_off:
        return None
    message = f"The probabilities are {wording.slope_fault(slope)}: their {wording.slope(slope)}. {_RECALIBRATE}"
    value = slope.score.value
    limit = LEAST_SLOPE if value < 1 else 1 / LEAST_SLOPE
    return Finding("miscalibrated", "note", message, evidence="calibration", value=value, limit=limit)


def off_its_quantile(ctx: Context, results: Evaluation, limit: float) -> Finding | None:
    """An outcome that ties with its prediction may count on either side, since counts allow no exact coverage."""
    if ctx.predicts.aims_at_mean:
        return None
    model, level = results.model, results.quantile_level
    is_whole = not (model.truth % 1).any()
    tie = 0.5 if is_whole else _TIE_WIDTH * float(stats.variance(model.truth, model.weights)) ** 0.5
    # Near either end, the rarer side may at most double or halve.
    least = level - min(limit, 1 - level, level / 2)
    most = level + min(limit, level, (1 - level) / 2)
    if model.share(model.truth <= model.predicted + tie).high < least:
        passed, side = least, "low"
    elif model.share(model.truth < model.predicted - tie).low > most:
        passed, side = most, "high"
    else:
        return None
    coverage = model.value(ctx.predicts.metrics["coverage"])
    message = (
        f"The predictions are too {side} for a {words.percent(level)} quantile: {words.percent(coverage, 1)} of "
        "outcomes lie at or below them. Recalibrate them on new rows before they are used as a bound."
    )
    return Finding("miscalibrated", "warning", message, evidence="coverage", value=coverage, limit=passed)


def biased(ctx: Context, results: Evaluation, by_period: pd.DataFrame) -> Finding | None:
    predicts, model = ctx.predicts, results.model
    if lead := lead_as_totals(results):  # too high for long exposures and too low for short, whatever their sum
        return Finding("biased", "warning", totals_for_rates(ctx), evidence="results", value=lead, limit=0)
    if predicts.is_class or not predicts.aims_at_mean or ctx.predicts.fitted_to_median:
        return None
    sign = np.sign(model.mean(model.predicted - model.truth).value)
    bias = stats.relative_bias(model.truth, model.predicted, model.design)
    if not (bias.value > stats.BIAS_LIMIT and model.clearly_positive(bias, STRICT_ALPHA / 2)):
        return None
    side = "high" if sign > 0 else "low"
    size = f"{words.percent(bias.value)} " if model.truth.min() >= 0 and bias.value < 1 else ""
    predicted, actual = (wording.mean_amount(ctx, model.mean(part).value) for part in (model.predicted, model.truth))
    fact = f"The predictions are {size}too {side} overall: they average {predicted}, and the outcomes {actual}."
    in_logs = logs.shortfall(predicts, model) if predicts.fitted_in_logs and sign < 0 else None
    if grows := periods.bias_grows_steadily(ctx, results, by_period, sign):
        first, last = map(ctx.show_change, (by_period["predicted"] - by_period["actual"]).iloc[[0, -1]])
        fact += f" The gap moves steadily over the periods, from {first} to {last}."
        advice = "One correction of their level would not hold: model the trend, or retrain often."
    elif in_logs and in_logs.share_from_logs > _MOSTLY and not in_logs.rest_matters:
        advice = "A model fitted in logs gives a typical outcome, below the mean. Correct it before adding them up."
    else:
        if in_logs:
            fact += f" Fitting in logs accounts for {_part(in_logs.share_from_logs)} of that gap."
        advice = f"{set_up_mistake(ctx, results)} Correct their level before they are used.".strip()
    if not grows and results.level_has_shocks and (ratio := results.scores[LEVEL]).low < 1 < ratio.high:
        fact += " Periods differ by so much that the gap may not last."
    level: Level = "note" if in_logs and not in_logs.rest_matters else "warning"
    return Finding("biased", level, f"{fact} {advice}", evidence="results", value=bias.value, limit=stats.BIAS_LIMIT)


def _part(share: float) -> str:
    return "almost none" if share < _ALMOST_NONE else f"about {words.percent(round(share, 1))}"


def _miscalibrated(message: str, value: float, limit: float) -> Finding:
    return Finding("miscalibrated", "warning", message, evidence="calibration", value=value, limit=limit)
