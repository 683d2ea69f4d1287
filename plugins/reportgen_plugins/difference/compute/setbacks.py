"""Slices where a challenger's errors are clearly larger: found in one half of the rows, and confirmed on the other."""

from dataclasses import dataclass, field

import numpy as np

from reportgen import Comparison, Contender, metrics, slicing
from reportgen.arrays import Floats
from reportgen.metrics import Design, Metric
from reportgen.rules import Rule
from reportgen_plugins.difference.compute.paired import ComparedRows, Duel, average_of, is_clear

# Refits with another seed differ more in a slice than overall. These limits are from trials of such refits.
_LEAST_RISE_IN_AMOUNT, _LEAST_RISE = 0.25, 0.15  # in the slice's error, as a share of the incumbent's
_LEAST_ADDED_LOSS = 0.0075  # as a share of the incumbent's on all rows
_FALSE_ALARM_CHANCE = 0.01  # shared among the challengers and the slices tried
_LEAST_SHARE = 0.02  # of the rows


@dataclass(frozen=True, eq=False, kw_only=True)
class Setback:
    """The errors are those of the confirming rows, since the search flatters its own."""

    rule: Rule
    share: float  # of all the rows
    n_confirming: int
    incumbent: float
    challenger: float

    @property
    def rise(self) -> float:
        return self.challenger / self.incumbent - 1 if self.incumbent else np.inf


@dataclass(frozen=True, eq=False)
class SetbackSearch:
    challenger: Contender
    metric: Metric | None = None  # None if no search was made
    setbacks: list[Setback] = field(default_factory=list)
    obstacle: str = ""  # to follow "since"
    too_few: str = ""  # the rows or entities, if they could confirm only a glaring slice


def search_setbacks(comparison: Comparison, duel: Duel, compared: ComparedRows, *, most: int) -> SetbackSearch:
    """None is sought for a challenger that is worse overall."""
    ctx, challenger = comparison.ctx, duel.challenger
    overall = [one.verdict for one in (duel.headline, duel.probabilities) if one]
    if duel.is_identical or "worse" in overall or compared.are_training_rows:
        return SetbackSearch(challenger)
    name = next((name for name in (ctx.predicts.loss.name, "rmse", "error_rate") if name in duel.results), None)
    if name is None:
        return SetbackSearch(challenger, obstacle="the two give no errors on one scale")
    if not slicing.can_search(ctx):
        return SetbackSearch(challenger, obstacle="there are too few rows or entities")
    if not comparison.features:
        return SetbackSearch(challenger, obstacle="no column describes the rows")

    metric = duel.results[name].metric
    rows, unseen = slicing.halves(ctx)
    is_compared = np.isin(rows, compared.positions)
    rows, unseen = rows[is_compared], unseen[is_compared]
    old, new = (_row_errors(comparison, side, metric)[rows] for side in (comparison.incumbent, challenger))
    blended = _row_losses(comparison, metric, average_of(comparison, challenger))[rows]
    design, excess = slicing.clustered_design(ctx)[rows], (new - old)[~unseen]
    names = slicing.columns_to_search(ctx, ctx.frame[list(comparison.features)], rows[~unseen], excess)
    conditions = slicing.conditions_in(ctx, names, rows)
    fewest = max(slicing.FEWEST_IN_SLICE, round(_LEAST_SHARE * len(excess)))
    tried = {
        rule.text: rule
        for terms in (2, 1)
        for rule in slicing.peel(conditions, excess, design.weights[~unseen], most=most, terms=terms, fewest=fewest)
        if slicing.can_be_judged(rule, unseen, design)
    }

    chance = _FALSE_ALARM_CHANCE / max(len(tried), 1) / len(comparison.challengers)
    least_added = _LEAST_ADDED_LOSS * metrics.mean(old, design).value
    confirmed = []
    for rule in tried.values():
        inside = rule.holds & unseen
        incumbent, own = (_error(comparison, metric, errors[inside], design[inside]) for errors in (old, new))
        added = metrics.mean((new - old)[inside], design[inside])
        share = float(np.average(rule.holds, weights=design.row_weights))
        is_large = own > (1 + least_rise(metric)) * incumbent and added.value * share > least_added
        # Where the average of the two beats the incumbent, each only has noise of its own.
        is_noise = (
            metric.name != "error_rate" and _error(comparison, metric, blended[inside], design[inside]) < incumbent
        )
        if is_large and not is_noise and is_clear(added, 2 * chance):
            confirmed.append(
                Setback(rule=rule, share=share, n_confirming=int(inside.sum()), incumbent=incumbent, challenger=own)
            )
    too_few = slicing.too_few_to_confirm(ctx, int(unseen.sum()), design[unseen].units)
    return SetbackSearch(challenger, metric, _distinct(confirmed)[:most], too_few=too_few)


def least_rise(metric: Metric) -> float:
    return _LEAST_RISE_IN_AMOUNT if metric.scale == "amount" else _LEAST_RISE


def _row_errors(comparison: Comparison, contender: Contender, metric: Metric) -> Floats:
    ctx = comparison.ctx
    if metric.name == "error_rate":
        return np.asarray(contender.decisions != ctx.truth, float)
    return _row_losses(comparison, metric, contender.predictions_all)


def _row_losses(comparison: Comparison, metric: Metric, predicted: Floats) -> Floats:
    """RMSE may stand in for a deviance that one of the two does not have."""
    losses = metrics.squared_errors if metric.name == "rmse" else comparison.ctx.predicts.row_losses
    return losses(comparison.ctx.truth, predicted)


def _error(comparison: Comparison, metric: Metric, row_errors: Floats, design: Design) -> float:
    mean = metrics.mean(row_errors, design).value
    if metric.name == "rmse":
        return float(np.sqrt(mean))
    return mean if metric.name == "error_rate" else comparison.ctx.predicts.loss_from(mean)


def _distinct(setbacks: list[Setback]) -> list[Setback]:
    """The worst first, without those that are mostly the same rows as a worse one."""
    kept: list[Setback] = []
    for setback in sorted(setbacks, key=lambda one: (one.incumbent - one.challenger) * one.share**0.5):
        if not any(slicing.overlap(setback.rule.holds, worse.rule.holds) for worse in kept):
            kept.append(setback)
    return kept
