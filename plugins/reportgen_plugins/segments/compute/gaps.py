"""Which named groups differ widely and clearly from all other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import logit

from reportgen import Context, impact, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen_plugins.segments.compute.bias import WIDE_COUNT_RATIO
from reportgen_plugins.segments.compute.errors import SMALL_ERROR, AbsoluteErrors, PinballLosses, RowErrors
from reportgen_plugins.segments.compute.groups import FEWEST_COMPARED, NamedGroup
from reportgen_plugins.segments.compute.measures import (
    DESCRIPTIVE,
    GroupMeasure,
    group_measures,
    stated_risk,
)
from reportgen_plugins.segments.compute.risk import gap_from_risk

_FALSE_ALARM_CHANCE = 0.005  # shared among all comparisons
_CHANCE_FOR_CLASSES = 0.03  # exact bounds, on rates that go together and mostly count one way, spend little of it
_SLIGHT_ERROR_GAP = 0.1  # of the other rows' error; a gap must clearly exceed it, as errors have heavy tails
_WIDE_BIAS = 0.75  # of the mean absolute error
_WIDE_ERROR_RATE_RATIO, _WIDE_SELECTION_RATIO = 2.0, 1.5
_WIDE_STATED_RATIO = 1.5  # between a group's stated and actual rates
_LEAST_RATE_GAP = 0.001  # however large the ratio
_ACCOUNTS_FOR = 0.5  # the share of a gap that a fair reason must cover
_ACCOUNTS_FOR_IF_REST_UNCLEAR = 0.25
_NEARLY_ALL = 0.8

# From a group's value, the other rows' and its rows, the least difference that is wide: none, if it is served better.
WideFrom = Callable[[float, float, Ints], float]


@dataclass(frozen=True, kw_only=True)
class GapLimits:
    rate_gap: float
    error_ratio: float


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupGap:
    group: NamedGroup
    measure: str
    value: float
    elsewhere: float
    limit: float  # the least difference between those two that is wide
    clarity: float  # the difference over its margin of error
    is_expected: bool  # it follows from larger predictions, from the groups' risk, or from the outcomes themselves

    @property
    def in_selection(self) -> bool:
        return self.measure == "selection_rate"


def group_gaps(
    ctx: Context, groups: Sequence[NamedGroup], errors: RowErrors | None, limits: GapLimits
) -> list[GroupGap]:
    """The clearest first."""
    compared = {name: measure for name, measure in group_measures(ctx, True).items() if name not in DESCRIPTIVE}
    groups = [group for group in groups if len(group.rows) >= FEWEST_COMPARED]
    overall_chance = _CHANCE_FOR_CLASSES if ctx.predicts.is_class or ctx.ranked_classes else _FALSE_ALARM_CHANCE
    chance = overall_chance / (2 * max(len(groups) * len(compared), 1))
    gaps = []
    for name, measure in compared.items():
        wide_from = _wide_from(ctx, name, errors, limits)
        # Totals give each side's mean at little cost, so that bounds are needed only for a wide gap.
        weights, amounts = measure.design.weights, measure.design.weights * measure.values
        n_counted, total_weight, total = int(np.count_nonzero(weights)), weights.sum(), amounts.sum()
        for group in groups:
            rows = measure.counted(group.rows)
            weight, amount = weights[rows].sum(), amounts[rows].sum()
            if min(len(rows), n_counted - len(rows)) < FEWEST_COMPARED or weight >= total_weight:
                continue
            value, elsewhere = amount / weight, (total - amount) / (total_weight - weight)
            if abs(value - elsewhere) < (limit := wide_from(value, elsewhere, rows)):
                continue
            if _is_part_of_trend(measure, group, value, elsewhere):
                continue
            own = group.measures(ctx)[name].over(rows, chance)
            if not own.low > elsewhere and not own.high < elsewhere:
                continue
            rest = group.elsewhere(ctx, name, chance)
            difference, margin = own.value - rest.value, stats.newcombe_margin(own, rest)
            if name == "error" and isinstance(errors, AbsoluteErrors):
                margin += _SLIGHT_ERROR_GAP * rest.value
            inside = group.holds(ctx.n_rows)
            if abs(difference) > margin and not (name == "coverage" and _is_due_to_ties(errors, inside, limit)):
                is_expected = _is_expected(ctx, errors, name, inside, difference, limits)
                gap = GroupGap(
                    group=group,
                    measure=name,
                    value=own.value,
                    elsewhere=rest.value,
                    limit=limit,
                    clarity=abs(difference) / (margin or 1e-12),
                    is_expected=is_expected or _follows_risk(ctx, name, group, groups, difference, margin),
                )
                gaps.append(gap)
    gaps = [gap for gap in gaps if not any(_is_part_of(gap, other) for other in gaps)]
    return sorted(gaps, key=lambda gap: -round(gap.clarity, 6))


def _is_part_of(gap: GroupGap, wider: GroupGap) -> bool:
    """Whether a pair's gap is nearly all that of one of its columns, so that naming the other would accuse it."""
    if gap.measure != wider.measure or not set(wider.group.features) < set(gap.group.features):
        return False
    share = (wider.value - wider.elsewhere) / (gap.value - gap.elsewhere)
    return share >= _NEARLY_ALL and bool(np.isin(gap.group.rows, wider.group.rows).all())


def _is_part_of_trend(measure: GroupMeasure, group: NamedGroup, value: float, elsewhere: float) -> bool:
    """Whether the values next to a single one share its gap. The column's order then counts, and ranges show it."""
    sides = [rows for rows in map(measure.counted, group.neighbours) if len(rows)]
    means = [np.average(measure.values[rows], weights=measure.design.weights[rows]) for rows in sides]
    return any((mean - elsewhere) / (value - elsewhere) >= _ACCOUNTS_FOR for mean in means)


def _wide_from(ctx: Context, measure: str, errors: RowErrors | None, limits: GapLimits) -> WideFrom:
    if measure == "bias" and ctx.predicts.is_class:
        return partial(_wide_stated_gap, limits.rate_gap, stated_risk(ctx), ctx.weights)
    from_values = _wide_from_values(measure, errors, limits)
    return lambda value, elsewhere, _: from_values(value, elsewhere)


def _wide_from_values(measure: str, errors: RowErrors | None, limits: GapLimits) -> Callable[[float, float], float]:
    if measure == "selection_rate" or not isinstance(errors, AbsoluteErrors):
        return partial(_wide_rate_gap, limits.rate_gap, measure)
    if measure == "coverage":
        return partial(_wide_coverage_gap, limits.rate_gap, errors.predicted[0])
    if measure == "actual_over_expected":
        return _wide_ratio_gap
    mean_error = errors.mean(errors.values).value
    return partial(_wide_amount_gap, limits.error_ratio, mean_error, SMALL_ERROR * errors.baseline_error, measure)


def _wide_rate_gap(rate_gap: float, measure: str, rate: float, elsewhere: float) -> float:
    """So many points, or as many as make the ratio of the rates wide."""
    lesser, ratio = min(rate, elsewhere), _WIDE_ERROR_RATE_RATIO
    if measure == "selection_rate":
        lesser, ratio = min(lesser, 1 - max(rate, elsewhere)), _WIDE_SELECTION_RATIO
    elif (rate > elsewhere) == (measure == "true_positive_rate"):
        return np.inf
    return min(rate_gap, max((ratio - 1) * lesser, _LEAST_RATE_GAP))


def _wide_stated_gap(
    rate_gap: float, probabilities: Floats, weights: Floats, bias: float, elsewhere: float, rows: Ints
) -> float:
    """For the stated less the actual rate: so many points, or a wide ratio for the rarer outcome."""
    stated = np.average(probabilities[rows], weights=weights[rows])
    lesser = min(stated, stated - bias, 1 - stated, 1 - stated + bias)
    limit = min(rate_gap, max((_WIDE_STATED_RATIO - 1) * lesser, _LEAST_RATE_GAP))
    return limit if abs(bias) > abs(elsewhere) else np.inf


def _wide_coverage_gap(rate_gap: float, level: float, coverage: float, elsewhere: float) -> float:
    return min(rate_gap, level, 1 - level) if abs(coverage - level) > abs(elsewhere - level) else np.inf


def _wide_ratio_gap(ratio: float, elsewhere: float) -> float:
    """For actual over expected, which is right at 1."""
    is_further_off = ratio * elsewhere >= 1 if ratio > elsewhere else ratio * elsewhere <= 1
    return (WIDE_COUNT_RATIO - 1) * min(ratio, elsewhere) if is_further_off else np.inf


def _wide_amount_gap(ratio: float, mae: float, small: float, measure: str, value: float, elsewhere: float) -> float:
    """For the error or the bias of a regression."""
    if abs(value) <= abs(elsewhere):
        return np.inf
    return max(ratio * elsewhere, small) - elsewhere if measure == "error" else max(_WIDE_BIAS * mae, small)


def _is_due_to_ties(errors: RowErrors | None, inside: Bools, limit: float) -> bool:
    assert isinstance(errors, PinballLosses)
    return abs(errors.mean(errors.overshoots, inside).value) < _ACCOUNTS_FOR * limit


def _is_expected(
    ctx: Context, errors: RowErrors | None, measure: str, inside: Bools, difference: float, limits: GapLimits
) -> bool:
    if errors is None and not ctx.ranked_classes:
        return False
    if measure == "selection_rate":
        return _follows_outcomes(ctx, inside, difference)
    if not isinstance(errors, AbsoluteErrors):
        is_narrow = measure in ("error", "false_positive_rate") and difference < limits.rate_gap / 2
        if measure == "false_positive_rate" and not _follows_outcomes(ctx, inside, difference):
            return False
        return is_narrow and _stated_gap(ctx, measure, inside) >= _ACCOUNTS_FOR * difference
    expected = errors.expected(inside).value
    if measure == "error":
        is_in_line = errors.mean(errors.values, inside).value < limits.error_ratio * expected
        return is_in_line or isinstance(errors, PinballLosses)
    return measure == "bias" and abs(difference) < _WIDE_BIAS * expected


def _follows_risk(
    ctx: Context, measure: str, group: NamedGroup, groups: Sequence[NamedGroup], difference: float, margin: float
) -> bool:
    """Whether the group's risk differs as the model says, and any rows of such a risk would show much of the gap."""
    has_risks = ctx.ranked_classes or (ctx.predicts.is_class and ctx.predicts.has_probabilities)
    if not has_risks or measure == "selection_rate":
        return False
    inside = group.holds(ctx.n_rows)
    here, elsewhere = _means(stated_risk(ctx), ctx.weights, inside)
    from_risk = gap_from_risk(ctx, group_measures(ctx, True)[measure], group, groups)
    needed = _ACCOUNTS_FOR if abs(difference - from_risk) > margin else _ACCOUNTS_FOR_IF_REST_UNCLEAR
    return from_risk / difference >= needed and _follows_outcomes(ctx, inside, here - elsewhere)


def outcomes_confirm_risk(ctx: Context, group: NamedGroup) -> bool:
    """Whether the actual rates clearly differ as the stated ones do. A note needs only that they do not deny it."""
    events, inside = impact.events(ctx), group.holds(ctx.n_rows)
    actual, stated = (
        metrics.mean(values, ctx.design * inside) - metrics.mean(values, ctx.design * ~inside)
        for values in (events.rows * 1.0 if events else ctx.observed, stated_risk(ctx))
    )
    is_clear = all(end * stated.value > 0 for end in actual.interval())
    return is_clear and abs(actual.value) >= _ACCOUNTS_FOR_IF_REST_UNCLEAR * abs(stated.value)


def _follows_outcomes(ctx: Context, inside: Bools, difference: float) -> bool:
    """Whether the outcomes bear out, or do not speak against, the gap in predictions behind a gap in selection."""
    predicted = stated_risk(ctx)
    if events := impact.events(ctx):
        actual = events.rows * 1.0
    else:
        actual = ctx.observed
        difference = -difference if ctx.predicts.selects_low else difference

    def shift(values: Floats) -> float:
        means = _means(values, ctx.weights, inside)
        here, elsewhere = logit(means.clip(1e-9, 1 - 1e-9)) if events else means
        return float(np.sign(difference) * (here - elsewhere))

    # A middling group is selected less or more than a mix of high and low ones, at much the same mean prediction.
    excess = np.sign(difference) * (predicted - actual)
    unearned = metrics.mean(excess, ctx.design * inside) - metrics.mean(excess, ctx.design * ~inside)
    is_unearned = unearned.interval()[0] > 0
    if events and not is_unearned:
        is_unearned = _selected_fall_short(ctx, actual, inside if difference > 0 else ~inside)
    return not is_unearned or shift(actual) >= _ACCOUNTS_FOR * shift(predicted) > 0


def _selected_fall_short(ctx: Context, actual: Floats, side: Bools) -> bool:
    """Whether this side's selected rows are positive far less often than stated, which a mean of all rows hides."""
    selected = impact.selected(ctx)
    assert selected is not None
    parts = (side & selected, ~side & selected, ~side)
    if min(part.sum() for part in parts) < FEWEST_COMPARED:
        return False
    own, of_selected, of_all = (metrics.ratio(actual, stated_risk(ctx), ctx.design * part) for part in parts)
    return _WIDE_STATED_RATIO * own.value < min(of_selected.value, of_all.value) and (of_all - own).interval()[0] > 0


def _stated_gap(ctx: Context, measure: str, inside: Bools) -> float:
    """The gap in the error rate or the false positive rate that there would be if the probabilities were right."""
    risk, selected = stated_risk(ctx), impact.selected(ctx)
    assert selected is not None
    if measure != "error":
        means = _means(selected * 1.0, ctx.weights * (1 - risk).clip(1e-9), inside)
    elif ctx.ranked_classes:
        means = _means(np.where(selected, 1 - risk, risk), ctx.weights, inside)
    else:
        of_decided = shared.predictions_all(ctx)[np.arange(ctx.n_rows), shared.decisions(ctx)]
        means = _means(1 - of_decided, ctx.weights, inside)
    return float(means[0] - means[1])


def _means(values: Floats, weights: Floats, inside: Bools) -> Floats:
    return np.array([metrics.mean(values, weights * side).value for side in (inside, ~inside)])
