"""Which named groups differ widely and clearly from all other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen import Context
from reportgen.arrays import Bools
from reportgen.metrics import Score
from reportgen_plugins.segments.compute.errors import SMALL_ERROR, AbsoluteErrors, RowErrors
from reportgen_plugins.segments.compute.groups import DESCRIPTIVE, NamedGroup, group_measures

_FEWEST_COMPARED = 15  # on each side
_FALSE_ALARM_CHANCE = 0.005  # shared among all comparisons
_WIDE_BIAS = 0.75  # of the mean absolute error
_WIDE_RATE_RATIO = 2  # at which half of `rate_gap` is enough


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
    is_expected: bool  # errors that grow with the target's size, or a selection rate that follows the outcomes


def group_gaps(
    ctx: Context, groups: Sequence[NamedGroup], errors: RowErrors | None, limits: GapLimits
) -> list[GroupGap]:
    """The clearest first."""
    compared = {name: measure for name, measure in group_measures(ctx).items() if name not in DESCRIPTIVE}
    chance = _FALSE_ALARM_CHANCE / (2 * max(len(groups) * len(compared), 1))
    # Totals give the other rows' mean at little cost, so that their bounds are needed only for a wide gap.
    total_weight = {name: (ctx.weights * measure.among).sum() for name, measure in compared.items()}
    total = {name: (ctx.weights * measure.among * measure.values).sum() for name, measure in compared.items()}
    wide_from: Callable[[str, float, float], float] = partial(_wide_rate_gap, limits.rate_gap)
    if isinstance(errors, AbsoluteErrors):
        mae = errors.mean(errors.values).value
        wide_from = partial(_wide_amount_gap, limits.error_ratio, mae, SMALL_ERROR * errors.baseline_mae)

    gaps = []
    for group in groups:
        for name, measure in compared.items():
            counted = group.rows[measure.among[group.rows]]
            if min(len(counted), int(measure.among.sum()) - len(counted)) < _FEWEST_COMPARED:
                continue
            own = measure.over(group.rows, ctx.weights, chance)
            weight = ctx.weights[counted].sum()
            elsewhere = (total[name] - own.value * weight) / (total_weight[name] - weight)
            limit = wide_from(name, own.value, elsewhere)
            if abs(own.value - elsewhere) < limit:
                continue
            inside = group.holds(ctx.n_rows)
            rest = measure.over(~inside, ctx.weights, chance)
            difference = own.value - rest.value
            if abs(difference) > (margin := _newcombe_margin(own, rest)):
                gap = GroupGap(
                    group=group,
                    measure=name,
                    value=own.value,
                    elsewhere=rest.value,
                    limit=limit,
                    clarity=abs(difference) / (margin or 1e-12),
                    is_expected=errors is not None and _is_expected(errors, name, inside, difference, limits),
                )
                gaps.append(gap)
    return sorted(gaps, key=lambda gap: -round(gap.clarity, 6))


def _wide_rate_gap(rate_gap: float, measure: str, rate: float, elsewhere: float) -> float:
    """The least difference that is wide. None is, for a group that is served better than the rest."""
    if measure == "true_positive_rate":
        return rate_gap if rate < elsewhere else np.inf
    if measure != "selection_rate" and rate < elsewhere:
        return np.inf
    return rate_gap / 2 if max(rate, elsewhere) >= _WIDE_RATE_RATIO * min(rate, elsewhere) else rate_gap


def _wide_amount_gap(ratio: float, mae: float, small: float, measure: str, value: float, elsewhere: float) -> float:
    """The same for the error or the bias of a regression."""
    if abs(value) <= abs(elsewhere):
        return np.inf
    return max(ratio * elsewhere, small) - elsewhere if measure == "error" else max(_WIDE_BIAS * mae, small)


def _newcombe_margin(first: Score, second: Score) -> float:
    """The margin of error of a difference, from the two bounds that face each other."""
    lower, higher = sorted((first, second), key=lambda score: score.value)
    return float(np.hypot(higher.value - higher.low, lower.high - lower.value))


def _is_expected(errors: RowErrors, measure: str, inside: Bools, difference: float, limits: GapLimits) -> bool:
    if measure == "selection_rate":
        actual = (errors.mean(errors.observed, inside) - errors.mean(errors.observed, ~inside)).value
        beyond_outcomes = abs(difference) - abs(actual)
        return bool(actual * difference > 0 and beyond_outcomes < max(limits.rate_gap, abs(difference) / 2))
    if not isinstance(errors, AbsoluteErrors):
        return False
    expected = errors.expected(inside).value
    if measure == "error":
        return bool(errors.mean(errors.values, inside).value < limits.error_ratio * expected)
    return bool(abs(difference) < _WIDE_BIAS * expected)
