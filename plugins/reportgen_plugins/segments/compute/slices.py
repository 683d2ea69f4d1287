"""Finds slices with large errors in one half of the rows, and has them judged on the other half."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

from reportgen import Context, slicing, stats
from reportgen.arrays import Bools, Ints
from reportgen.rules import Rule
from reportgen_plugins.segments.compute.errors import BrierScores, RowErrors, recalibrated
from reportgen_plugins.segments.compute.measures import group_measures
from reportgen_plugins.segments.compute.verdicts import ErrorSlice, Verdict, judge

_FALSE_ALARM_CHANCE = 0.01  # shared among the slices tried
_FEW_FOUND = 1 / 3  # a true positive rate


@dataclass(frozen=True)
class MissedElsewhere:
    """True positive rates, in the rows that the search did not see."""

    inside: float
    outside: float
    n_outside: int  # cases


@dataclass(frozen=True, eq=False, kw_only=True)
class SliceSearch:
    slices: list[ErrorSlice]  # the weak ones first
    missed_elsewhere: MissedElsewhere | None  # than in the first slice
    ratio: float  # of error to expected error, from which a slice is weak
    n_columns: int
    n_searched: int
    n_confirming: int
    n_confirming_units: int  # entities, or else rows
    is_by_period: bool  # whether rows of one day or moment were taken to be alike


def search_slices(
    ctx: Context, errors: RowErrors, *, most: int, terms: int, min_share: float, ratio: float
) -> SliceSearch:
    rows, unseen = slicing.halves(ctx)
    design, periods = slicing.clustered_design(ctx)[rows], slicing.periods(ctx)
    errors = replace(errors.take(rows), design=design)
    n_confirming = int(unseen.sum())
    searched = errors.take(~unseen)
    targets = list(searched.search_targets())
    names = slicing.columns_to_search(ctx, ctx.X, rows[~unseen], targets[0].values)
    conditions = slicing.conditions_in(ctx, names, rows)
    fewest = max(slicing.FEWEST_IN_SLICE, round(min_share * len(searched.values)))
    tried: dict[str, Rule] = {}
    for values, repeats in targets:
        peel = partial(slicing.peel, conditions, values, searched.design.weights, fewest=fewest)
        # A second term is often fitted to noise, and would leave too little of a weak slice to confirm it.
        for rule in [*peel(most=most if repeats else 1, terms=terms), *peel(most=1 if repeats else 0, terms=1)]:
            if slicing.can_be_judged(rule, unseen, errors.design):
                tried.setdefault(rule.text, rule)

    judged = partial(judge, unseen=unseen, ratio=ratio, chance=_FALSE_ALARM_CHANCE / max(len(tried), 1))
    slices = [judged(rule, errors) for rule in tried.values()]
    if periods is not None and ctx.design.entities is not None:  # many entities can share one bad day
        by_period = replace(errors, design=replace(design, entities=periods[rows]))
        slices = [part if _holds_up(part, by_period, judged, unseen) else _unconfirmed(part) for part in slices]
    if isinstance(errors, BrierScores) and any(part.is_worse for part in slices):
        # A fault of all the probabilities is no fault of a slice. It is that if one cure helps the other rows too.
        cured = replace(recalibrated(ctx, rows), design=design)
        for place, part in enumerate(slices):
            helps_others = errors.mean(errors.values - cured.values, ~part.rule.holds).value > 0
            if part.is_worse and helps_others and not judged(part.rule, cured).is_worse:
                slices[place] = replace(part, verdict="calibration", bias=None)
    slices = [part for part in slices if part.verdict != "unconfirmed" or part.error.value > part.elsewhere]
    slices = _distinct(slices)[:most]
    return SliceSearch(
        slices=slices,
        missed_elsewhere=_missed_elsewhere(ctx, rows[unseen], slices[0].rule.holds[unseen]) if slices else None,
        ratio=ratio,
        n_columns=len({rule.features for rule in conditions}),
        n_searched=len(searched.values),
        n_confirming=n_confirming,
        n_confirming_units=ctx.design[rows[unseen]].units,
        is_by_period=periods is not None,
    )


def _missed_elsewhere(ctx: Context, rows: Ints, inside: Bools) -> MissedElsewhere | None:
    """Where cases are rare, errors are small even if the model finds none of them."""
    if (found := group_measures(ctx, True).get("true_positive_rate")) is None:
        return None
    own, rest = found.over(rows[inside]), found.over(rows[~inside])
    if not (rest.value < _FEW_FOUND and own.value - rest.value > stats.newcombe_margin(own, rest)):
        return None
    return MissedElsewhere(own.value, rest.value, len(found.counted(rows[~inside])))


def _holds_up(part: ErrorSlice, errors: RowErrors, judged: Callable[..., ErrorSlice], unseen: Bools) -> bool:
    """Whether a slice that is worse is so under this design too."""
    if not part.is_worse:
        return True
    return slicing.can_be_judged(part.rule, unseen, errors.design) and judged(part.rule, errors).is_worse


def _unconfirmed(part: ErrorSlice) -> ErrorSlice:
    return replace(part, verdict="unconfirmed", bias=None)


def _distinct(slices: list[ErrorSlice]) -> list[ErrorSlice]:
    """The worst first, without those that are mostly the same rows as a worse one."""
    kept: list[ErrorSlice] = []
    for part in sorted(slices, key=_worst_first):
        if not any(slicing.overlap(part.rule.holds, worse.rule.holds) for worse in kept):
            kept.append(part)
    return kept


def _worst_first(part: ErrorSlice) -> tuple[int, float]:
    excess = abs(part.actual - part.predicted) if part.bias else part.error.value - part.elsewhere
    return get_args(Verdict).index(part.verdict), -excess * part.share**0.5
