"""Each metric's difference between a challenger and the incumbent, row by row, and what it amounts to."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from reportgen import Comparison, Contender, InputError, Skip, metrics, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate, Metric

Verdict = Literal["better", "worse", "slight", "unclear"]

FEWEST_TO_JUDGE = 10  # rows
INTERVAL_ERROR_RATE = 0.05  # shared among the challengers, as is the next
VERDICT_ERROR_RATE = 0.01
# The least and the most that a margin can be, by the metric's scale. Any other is a share of the incumbent's value.
_MARGINS = {"index": (0.005, 0.01), "fit": (0.01, 0.02), "rate": (0.005, 0.015), "ratio": (0.01, 0.01)}
_ERROR_MARGINS = (0.01, 0.05)
_LEAD_OVER_SAVING = 3
_WIDEST_LOG_RATIO = 50
_BRIER_MARGIN = 0.05  # where it is not the metric of the verdict


@dataclass(frozen=True, eq=False)
class ComparedRows:
    positions: Ints
    repeats: int  # rows that repeat a training row beyond chance: left out, unless too few others remain
    are_training_rows: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Paired:
    metric: Metric
    incumbent: float
    challenger: float
    difference: Estimate  # the challenger's less the incumbent's: of their distances, if the metric has an ideal
    gain: Estimate  # above 0 where the challenger is better
    margin: float
    n_challengers: int
    distances: Estimate | None = None  # the sum of the two, if the metric has an ideal
    log_ratio: Estimate | None = None  # of the challenger's error to the incumbent's, if both have any
    at_same_level: float | None = None  # the challenger's, where most of the lead comes from a level further out

    @property
    def is_relative(self) -> bool:
        """Whether the difference is shown as a share of the incumbent's value."""
        return is_error(self.metric) and self.incumbent > 0

    @property
    def gain_interval(self) -> tuple[float, float]:
        low, high = self.interval
        return (low, high) if self.metric.higher_is_better and self.distances is None else (-high, -low)

    @property
    def interval(self) -> tuple[float, float]:
        """Of the difference. For an error it is that of the ratio, at the incumbent's measured value.

        Either model may truly lie on the other side of an ideal, and then the sum of the distances and their difference
        change places: |b| − |a| is whichever of b − a and b + a is nearer 0, with the sign of their product.
        """
        level = 1 - INTERVAL_ERROR_RATE / self.n_challengers
        if self.log_ratio is not None:
            whole = self.incumbent - 1 if self.metric.name == "r2" else self.incumbent
            low, high = sorted(whole * np.expm1(np.minimum(self.log_ratio.interval(level), _WIDEST_LOG_RATIO)))
            return float(low), float(high)
        if self.distances is None:
            return self.difference.interval(level)
        corners = product(self.difference.interval(level), self.distances.interval(level))
        ends = [float(np.sign(gap * total)) * min(abs(gap), abs(total)) for gap, total in corners]
        return min(ends), max(ends)

    @property
    def verdict(self) -> Verdict:
        error_rate = VERDICT_ERROR_RATE / self.n_challengers
        if not all(is_clear(one, error_rate) for one in (self.log_ratio or self.gain, self.distances) if one):
            return "unclear"
        if abs(self.gain.value) < self.margin:
            return "slight"
        return "better" if self.gain.value > 0 else "worse"


@dataclass(frozen=True)
class Levels:
    """The means of the outcomes and of each model's predictions."""

    actual: float
    incumbent: float
    challenger: float

    @property
    def is_challenger_nearer(self) -> bool:
        return abs(self.challenger - self.actual) < abs(self.incumbent - self.actual)


@dataclass(frozen=True, eq=False, kw_only=True)
class Duel:
    challenger: Contender
    results: dict[str, Paired]  # by every metric that suits both, the usual ones first
    headline: Paired
    probabilities: Paired | None  # by the Brier score, if the headline is blind to their level
    periods: dict[str, Paired]  # by the headline metric
    is_identical: bool
    levels: Levels | None = None  # of an amount, where the two models' are far apart


def is_clear(estimate: Estimate, error_rate: float) -> bool:
    """A two-sided t test, whose degrees of freedom fall where a few rows or entities make most of the difference."""
    if estimate.error == 0:  # every row says the same
        return abs(estimate.value) > 0
    if estimate.entities is None and estimate.resampled is None:
        estimate = replace(estimate, entities=np.arange(len(estimate.influence)))
    return abs(estimate.value) > estimate.reach(1 - error_rate) * estimate.error


def judged_rows(comparison: Comparison) -> ComparedRows:
    """Rows that were trained on flatter whichever model is the more flexible."""
    every = np.arange(len(comparison.ctx.truth))
    if len(every) < FEWEST_TO_JUDGE:
        raise Skip(f"It needs {FEWEST_TO_JUDGE} rows with outcomes.")
    if len(np.unique(comparison.ctx.truth)) < 2:
        raise Skip("Every row has the same outcome, so the model that leans furthest that way would win.")
    repeats: Bools = np.any([shared.repeated_rows(one.ctx) for one in comparison.contenders], axis=0)
    count = int(repeats.sum())
    are_training_rows = len(every) - count < FEWEST_TO_JUDGE
    return ComparedRows(every if are_training_rows else every[~repeats], count, are_training_rows)


def duel(
    comparison: Comparison, challenger: Contender, rows: ComparedRows, named: str | None, margin: float | None
) -> Duel:
    predicts, incumbent = comparison.ctx.predicts, comparison.incumbent
    suited = [metric for metric in _all_metrics(comparison) if suits(metric, incumbent) and suits(metric, challenger)]
    paired = (_paired(comparison, challenger, metric, rows.positions) for metric in suited)
    results = {one.metric.name: one for one in paired if np.isfinite(one.difference.value + one.difference.error)}
    headline = results[_headline(comparison, challenger, results, named)]
    if margin is not None:
        headline = replace(headline, margin=margin * (abs(headline.incumbent) if is_error(headline.metric) else 1))
        results[headline.metric.name] = headline
    probabilities = results.get(predicts.loss.name) if predicts.is_class and not is_error(headline.metric) else None
    if probabilities:
        probabilities = replace(probabilities, margin=_BRIER_MARGIN * probabilities.incumbent)
        results[probabilities.metric.name] = probabilities
    return Duel(
        challenger=challenger,
        results=results,
        headline=headline,
        probabilities=probabilities,
        periods=_by_period(comparison, challenger, headline, rows),
        is_identical=np.array_equal(challenger.predictions_all, incumbent.predictions_all),
    )


def _by_period(
    comparison: Comparison, challenger: Contender, headline: Paired, rows: ComparedRows
) -> dict[str, Paired]:
    """The periods share the chance of an error, as challengers do."""
    periods, found = comparison.periods(rows.positions), {}
    for label, own in periods.items():
        result = _paired(comparison, challenger, headline.metric.per_row, own)
        if np.isfinite(result.difference.value + result.difference.error):
            found[label] = replace(result, n_challengers=result.n_challengers * len(periods))
    return found


def is_error(metric: Metric) -> bool:
    """Errors are judged by their ratio."""
    return metric.scale not in _MARGINS and not metric.is_own


def suits(metric: Metric, contender: Contender) -> bool:
    predicts = contender.ctx.predicts
    if metric.takes_decisions:
        return _decisions(contender) is not None
    if contender.ranks_only:
        return metric.name in metrics.OF_RANKS if metric.needs_probabilities else contender.decisions is not None
    if predicts.is_class:
        return predicts.has_probabilities or not metric.needs_probabilities
    return metric.name != "deviance" or not impossible_of(contender)


def impossible_of(contender: Contender) -> shared.ImpossiblePredictions:
    return shared.ImpossiblePredictions.among(contender.ctx.truth, contender.predictions)


def measured(comparison: Comparison, contender: Contender, metric: Metric, rows: Ints) -> Estimate:
    ctx = comparison.ctx
    decided = None if (decisions := _decisions(contender)) is None else decisions[rows]
    return metric(ctx.truth[rows], contender.predictions_all[rows], ctx.design[rows], decided)


def _decisions(contender: Contender) -> Ints | None:
    """Of an amount, 1 for each row that its own cut-off selects."""
    if contender.decisions is not None or contender.selected is None:
        return contender.decisions
    return contender.selected.astype(np.intp)


def _all_metrics(comparison: Comparison) -> list[Metric]:
    predicts = comparison.ctx.predicts
    return [predicts.metrics[name] for name in dict.fromkeys([*predicts.usual_metrics, *predicts.metrics])]


def _paired(comparison: Comparison, challenger: Contender, metric: Metric, rows: Ints) -> Paired:
    ctx, sides = comparison.ctx, (comparison.incumbent, challenger)
    old, new = (measured(comparison, side, metric, rows) for side in sides)
    difference, distances = new - old, None
    if metric.ideal is None:
        gain = new - old if metric.higher_is_better else old - new
        if metric.takes_decisions and gain.resampled:  # what `is_clear` finds from influences, where there are any
            swapped = np.not_equal(*(np.asarray(_decisions(side))[rows] for side in sides))
            gain = replace(gain, resampled=min(gain.resampled, max(2 * (ctx.design[rows] * swapped).units - 1, 1)))
    else:
        old_miss, new_miss = (
            metric.loss(ctx.truth[rows], one.predictions_all[rows], ctx.design[rows]) for one in sides
        )
        gain, difference = old_miss - new_miss, new_miss - old_miss
        distances = new_miss - replace(old_miss, value=-old_miss.value, influence=-old_miss.influence)
    return Paired(
        metric=metric,
        incumbent=old.value,
        challenger=new.value,
        difference=replace(difference, resampled=gain.resampled),
        gain=gain,
        margin=_margin(comparison, challenger, metric, rows, old.value, new.value),
        n_challengers=len(comparison.challengers),
        distances=distances,
        log_ratio=_log_ratio(metric, new, old),
    )


def _log_ratio(metric: Metric, new: Estimate, old: Estimate) -> Estimate | None:
    """Among outlets of very different sizes the error saved is unsure, though its share is not."""
    if metric.name == "r2":  # what it leaves is in proportion to the squared error
        new, old = (replace(one, value=1 - one.value, influence=-one.influence) for one in (new, old))
    elif not is_error(metric):
        return None
    return new.log_over(old)


def _margin(comparison: Comparison, challenger: Contender, metric: Metric, rows: Ints, old: float, new: float) -> float:
    """The least difference that matters. Refits with another seed truly differ, the more so the more they disagree.

    But each has noise of its own, so their average beats both. In squared error, a model that leads by twice what
    averaging saves matches the average, and at four times it has nothing to gain from the other. The margin is between.
    """
    ctx = comparison.ctx
    least, most = _MARGINS.get(metric.scale) or (share * abs(old) for share in _ERROR_MARGINS)
    if metric.name == "r2":  # near 1, a small step is much of the squared error
        least, most = np.minimum((least, most), (1 - old) * (1 - np.square(1 - np.array(_ERROR_MARGINS))))
    if metric.takes_decisions:  # each has its own cut-off, and their average has none
        return least
    blended = metric.value(ctx.truth[rows], average_of(comparison, challenger)[rows], ctx.design[rows])
    saved = (old + new) / 2 - blended
    return float(
        np.clip(np.nan_to_num(_LEAD_OVER_SAVING * (-saved if metric.higher_is_better else saved)), least, most)
    )


def average_of(comparison: Comparison, challenger: Contender) -> Floats:
    return (comparison.incumbent.predictions_all + challenger.predictions_all) / 2


def _headline(comparison: Comparison, challenger: Contender, results: dict[str, Paired], named: str | None) -> str:
    predicts = comparison.ctx.predicts
    if named is not None:
        if metrics.choose(named, predicts.metrics).name not in results:
            raise InputError(f"{challenger.name!r} and the incumbent cannot be compared by {named}. Choose another.")
        return named
    for name in (predicts.usual_metrics[0], *(("balanced_accuracy", "brier") if predicts.is_class else ("rmse",))):
        if name in results:
            return name
    raise Skip(f"No metric suits both {challenger.label} and the incumbent. Give each a cut-off or probabilities.")
