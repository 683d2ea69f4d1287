"""Whether a model's predictions are too high or too low overall, by a review's limits, and beside the other model's."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import Comparison, Contender, metrics, stats
from reportgen_plugins.difference.compute.paired import (
    VERDICT_ERROR_RATE,
    ComparedRows,
    Duel,
    Levels,
    is_clear,
    is_error,
)

_LEFT_OF_A_LEAD = 0.5  # at the same level, below which the lead is put down to the level


@dataclass(frozen=True)
class Bias:
    predicted: float
    actual: float
    label: str | None  # of the class
    value: float
    limit: float


def with_levels(comparison: Comparison, duel: Duel, rows: ComparedRows) -> Duel:
    """Where two models of a mean are far apart in level, a metric can reward the one that is further out.

    Absolute errors do so for the lower of the two, if the amounts are skewed.
    """
    ctx = comparison.ctx
    if ctx.predicts.is_class or not ctx.predicts.aims_at_mean or ctx.predicts.quantile_aimed_at is not None:
        return duel
    design, truth = ctx.design[rows.positions], np.asarray(ctx.truth[rows.positions], float)
    old, new = (one.predictions[rows.positions] for one in (comparison.incumbent, duel.challenger))
    gap = metrics.mean(new - old, design)
    is_wide = abs(gap.value) > stats.BIAS_LIMIT * metrics.mean(np.abs(truth), design).value
    if not (is_wide and is_clear(gap, VERDICT_ERROR_RATE / len(comparison.challengers))):
        return duel
    levels = Levels(*(metrics.mean(values, design).value for values in (truth, old, new)))
    can_scale = min(old.min(), new.min()) >= 0 and levels.challenger > 0
    levelled = new * levels.incumbent / levels.challenger if can_scale else new - gap.value
    results = dict(duel.results)
    for name, result in duel.results.items():
        if is_error(result.metric) and result.verdict == ("worse" if levels.is_challenger_nearer else "better"):
            value = result.metric.value(truth, levelled, design)
            if np.isfinite(value) and (result.incumbent - value) / result.gain.value < _LEFT_OF_A_LEAD:
                results[name] = replace(result, at_same_level=value)
    return replace(duel, levels=levels, results=results, headline=results[duel.headline.metric.name])


def bias_of(comparison: Comparison, contender: Contender, rows: ComparedRows) -> Bias | None:
    """None unless it is clear and matters. Of many classes, it is for the one that is furthest out."""
    ctx, own = comparison.ctx, contender.ctx.predicts
    design, truth = ctx.design[rows.positions], ctx.truth[rows.positions]
    predicted, chance = contender.predictions_all[rows.positions], VERDICT_ERROR_RATE / len(comparison.challengers)
    if not ctx.predicts.is_class:
        bias = stats.relative_bias(truth, predicted, design)
        if (
            not own.aims_at_mean
            or own.fitted_to_median
            or not (bias.value > stats.BIAS_LIMIT and is_clear(bias, chance))
        ):
            return None
        means = (metrics.mean(part, design).value for part in (predicted, np.asarray(truth, float)))
        return Bias(next(means), next(means), None, bias.value, stats.BIAS_LIMIT)
    if contender.ranks_only or not own.has_probabilities:
        return None
    found = []
    n_classes = predicted.shape[1]
    for place in [ctx.predicts.index] if n_classes == 2 else range(n_classes):
        stated, actual = (metrics.mean(part, design) for part in (predicted[:, place], 1.0 * (truth == place)))
        gap, count = stated - actual, metrics.effective_rows(design)
        # With no events, the outcomes show no scatter, so the stated rate's own is asked for too.
        by_chance = np.sqrt(stated.value * (1 - stated.value) / count) * stats.t_quantile(count, chance / 2 / n_classes)
        if not is_clear(gap, chance / (n_classes - 1)) or (not actual.error and abs(gap.value) <= by_chance):
            continue
        factor = stats.rate_factor(stated.value, actual.value, len(truth))
        for value, limit in ((abs(gap.value), stats.RATE_GAP_LIMIT), (factor, stats.RATE_FACTOR_LIMIT)):
            if value >= limit:
                found.append(Bias(stated.value, actual.value, ctx.class_names[place], value, limit))
    return max(found, key=lambda one: abs(one.predicted - one.actual), default=None)
