"""Whether a model's predictions are too high or too low overall, by the limits that a review uses."""

from dataclasses import dataclass

import numpy as np

from reportgen import Comparison, Contender, metrics, stats
from reportgen_plugins.difference.compute.paired import VERDICT_ERROR_RATE, ComparedRows, is_clear


@dataclass(frozen=True)
class Bias:
    predicted: float
    actual: float
    label: str | None  # of the class
    value: float
    limit: float


def bias_of(comparison: Comparison, contender: Contender, rows: ComparedRows) -> Bias | None:
    """None unless it is clear and matters. Of many classes, it is for the one that is furthest out."""
    ctx, own = comparison.ctx, contender.ctx.predicts
    design, truth = ctx.design[rows.positions], ctx.truth[rows.positions]
    predicted, chance = contender.predictions_all[rows.positions], VERDICT_ERROR_RATE / len(comparison.challengers)
    if not ctx.predicts.is_class:
        bias = stats.relative_bias(truth, predicted, design)
        if (
            not own.aims_at_mean
            or getattr(own, "fitted_to_median", False)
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
