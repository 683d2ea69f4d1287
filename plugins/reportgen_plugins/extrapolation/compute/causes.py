"""Puts the checks together, so that each way in which these rows differ is laid to one cause."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import pandas as pd

from reportgen import Context
from reportgen_plugins.extrapolation.compute import drift, flat_end, reach, trend
from reportgen_plugins.extrapolation.compute.drift import Drift, PooledSample
from reportgen_plugins.extrapolation.compute.flat_end import FlatEnd
from reportgen_plugins.extrapolation.compute.novelty import Novelty, costly, novelties_of
from reportgen_plugins.extrapolation.compute.reach import ReachCurve
from reportgen_plugins.extrapolation.compute.rows import clear_bias
from reportgen_plugins.extrapolation.compute.scores import ScoreDrift, Stability, score_drift, stability_of
from reportgen_plugins.extrapolation.compute.trend import Timeline
from reportgen_plugins.extrapolation.compute.weighing import WeighedColumn, least_sway, sway_of, weigh

_MOSTLY_NEW = 0.15  # with fewer rows outside its range, a column that has shifted is reported as drift
_MOST_CANDIDATES_FOR_A_CURVE = 8


@dataclass(frozen=True, eq=False)
class UnfollowedTrend:
    timeline: Timeline
    proxies: list[Hashable]  # the columns by which the model tells the time
    accounts_for: set[Hashable]  # the columns that change with time, and so need no finding of their own


@dataclass(frozen=True, eq=False, kw_only=True)
class Causes:
    inputs: list[WeighedColumn]
    novelties: list[Novelty]
    costly: list[Novelty]  # those whose rows hold much of the loss
    univariate_auc: pd.Series
    overall_drift: Drift | None  # by all columns, whether they matter or not
    timeline: Timeline | None
    seasonal: list[Hashable]  # the columns that matter and differ only as these rows cover another part of the year
    set_aside: list[Hashable]  # the columns that matter and differ, but are left out of `drift` for another cause
    curve: ReachCurve | None
    stability: Stability | None
    # What deserves a finding:
    trend: UnfollowedTrend | None
    serious: list[Novelty]
    drift: Drift | None
    score_drift: ScoreDrift | None
    flat_end: FlatEnd | None


def investigate(ctx: Context) -> Causes:
    """A trend accounts for what it can, then new values do, and what is left may be drift, or else score drift."""
    all_weighed, novelties = _columns_and_novelties(ctx)
    inputs = [weighed for weighed in all_weighed if not weighed.identifier]
    names = [weighed.name for weighed in inputs]
    mattering = [weighed.name for weighed in inputs if weighed.matters]
    sample = drift.pooled_sample(ctx, all_weighed)
    timeline = trend.timeline_of(ctx)
    serious = [new for new in novelties if new.clear and _is_serious(ctx, new, timeline)]
    end = flat_end.costliest(ctx, [new.weighed.name for new in serious if new.kind == "range"])
    curve = _curve_to_show(ctx, serious, end, mattering, timeline)

    unfollowed = _unfollowed_trend(ctx, timeline, curve, all_weighed, sample) if timeline else None
    accounted = set(unfollowed.accounts_for if unfollowed else ())
    serious = [new for new in serious if new.weighed.name not in accounted]
    end = None if end and end.column.name in accounted else end

    univariate_auc = pd.Series(dtype=float)
    overall = remaining = None
    calendar = trend.calendar_columns(timeline.time, sample) if timeline and sample else []
    accounted.update(calendar)
    if sample and inputs:
        univariate_auc = drift.univariate_drift_auc(sample, names)
        overall = drift.domain_classifier_auc(ctx, sample, univariate_auc, names)
        mostly_new = [new.weighed.name for new in serious if new.share >= _MOSTLY_NEW]
        accounted |= {*mostly_new, *drift.correlated_with(sample, mostly_new)}
        if timeline:  # that later rows have later times is no drift
            accounted.add(timeline.time.name)
        left = [name for name in mattering if name not in accounted]
        if overall.clear and left:
            remaining = overall if left == names else drift.domain_classifier_auc(ctx, sample, univariate_auc, left)
    drifted = remaining.telling if remaining else []
    stability = stability_of(ctx, mattering)
    differing = overall.telling if overall else []
    set_aside = [name for name in differing if name in accounted and name in mattering]
    accounted |= {new.weighed.name for new in serious}
    suspects = [name for name in mattering if name not in accounted]
    return Causes(
        inputs=inputs,
        novelties=novelties,
        costly=costly(ctx, novelties),
        univariate_auc=univariate_auc,
        overall_drift=overall,
        timeline=timeline,
        seasonal=[name for name in differing if name in calendar and name in mattering],
        set_aside=set_aside,
        curve=curve,
        stability=stability,
        trend=unfollowed,
        serious=[new for new in serious if new.kind != "range" or new.weighed.name not in drifted],
        drift=remaining if remaining and remaining.clear else None,
        score_drift=score_drift(ctx, stability, suspects) if stability and not drifted else None,
        flat_end=end,
    )


def _columns_and_novelties(ctx: Context) -> tuple[list[WeighedColumn], list[Novelty]]:
    """A column that counts for little over all rows still matters if it sways those in which it is new."""
    columns = {weighed.name: weighed for weighed in weigh(ctx)}
    novelties = novelties_of(ctx, [weighed for weighed in columns.values() if not weighed.identifier])
    for at, new in enumerate(novelties):
        if new.clear and new.weighed.contribution_share and not new.weighed.matters:
            novelties[at] = replace(new, sway=sway_of(ctx, new.weighed.name, new.rows))
            if abs(novelties[at].sway) > least_sway(ctx):
                columns[new.weighed.name] = replace(new.weighed, matters=True)
    return list(columns.values()), [replace(new, weighed=columns[new.weighed.name]) for new in novelties]


def _is_serious(ctx: Context, new: Novelty, timeline: Timeline | None) -> bool:
    """Later times are to be expected, and a column that never varied contributes nothing: there the outcomes decide."""
    just_later = timeline is not None and timeline.change == 0 and new.weighed.name == timeline.time.name
    if new.never_varied or (just_later and new.weighed.matters):
        return not ctx.has_y or clear_bias(ctx, new.rows) != 0
    return new.weighed.matters


def _curve_to_show(
    ctx: Context, serious: list[Novelty], end: FlatEnd | None, mattering: list[Hashable], timeline: Timeline | None
) -> ReachCurve | None:
    """Of a column that is out of range or has a costly flat end, if any. A timeline already shows the dates."""
    out_of_range = [new.weighed.column for new in serious if new.kind == "range" and not new.never_varied]
    out_of_range = [column for column in out_of_range if column.kind == "number" or not timeline]
    others = reach.evenly_spread(map(ctx.column, mattering[:_MOST_CANDIDATES_FOR_A_CURVE]))
    return reach.first_curve(ctx, [*out_of_range, *([end.column] if end else []), *others])


def _unfollowed_trend(
    ctx: Context,
    timeline: Timeline,
    curve: ReachCurve | None,
    columns: list[WeighedColumn],
    sample: PooledSample | None,
) -> UnfollowedTrend | None:
    """The model falls behind the trend, or has nothing to follow it with but columns in which it goes flat."""
    if not timeline.change:
        return None
    monotonic, tied = trend.time_proxies(timeline.time, sample) if sample else ([], [])
    used = [weighed for weighed in columns if weighed.contribution_share]
    proxies = [weighed for weighed in used if weighed.name in (timeline.time.name, *monotonic)]
    lags = clear_bias(ctx, timeline.later) * timeline.change < 0
    if ctx.explainer.capabilities.bounded:
        goes_flat = any(proxy.matters for proxy in proxies) or not ctx.has_y
    else:
        goes_flat = curve is not None and curve.flat and any(curve.column is proxy.column for proxy in proxies)
    if not (lags or goes_flat):
        return None
    return UnfollowedTrend(timeline, [proxy.name for proxy in proxies], {timeline.time.name, *tied})
