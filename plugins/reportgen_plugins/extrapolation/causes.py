"""Puts the checks together, so that each way in which these rows differ is laid to one cause."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from reportgen import Context
from reportgen_plugins.extrapolation import compute, drift, reach, trend
from reportgen_plugins.extrapolation.compute import Novelty
from reportgen_plugins.extrapolation.weighing import Input, weigh

_MOSTLY_NEW = 0.15  # with fewer rows outside its range, a column that has shifted is reported as drift


@dataclass(frozen=True, eq=False)
class Causes:
    inputs: list[Input]
    novelties: list[Novelty]
    singly: pd.Series  # each column's own AUC
    overall: drift.Drift | None  # by all columns, whether they matter or not
    timeline: trend.Timeline | None
    curve: reach.Curve | None
    # What deserves a finding:
    trend: trend.Timeline | None
    proxies: list[Hashable]
    new: list[Novelty]
    drift: drift.Drift | None


def investigate(ctx: Context) -> Causes:
    inputs = weigh(ctx)
    matter = [one.name for one in inputs if one.matters]
    novelties = compute.novelties(ctx, inputs)
    new = [one for one in novelties if one.clear and _is_serious(ctx, one)]
    beyond = [one.input.column for one in new if one.kind == "range" and not one.blind]
    curve = reach.first_curve(ctx, [*beyond, *reach.evenly_spread(map(ctx.column, matter[:8]))])

    pool, timeline = drift.pool(ctx, inputs), trend.timeline(ctx)
    proxies, tied, unfollowed = [], [], None
    if timeline and timeline.change:
        proxies, tied = trend.stand_ins(timeline.time, pool) if pool else ([], [])
        tied = [timeline.time.name, *tied]
        if _cannot_follow(ctx, timeline, curve, not {timeline.time.name, *proxies}.isdisjoint(matter), tied):
            unfollowed = timeline
    accounted = set(tied) if unfollowed else set()
    proxies = [name for name in proxies if name in matter and timeline and name != timeline.time.name]
    new = [one for one in new if one.input.name not in accounted]

    singly, overall, shifted = pd.Series(dtype=float), None, None
    if pool:
        singly = drift.alone(pool)
        overall = drift.together(ctx, pool, singly, [one.name for one in inputs])
        mostly_new = [one.input.name for one in new if one.share >= _MOSTLY_NEW]
        accounted |= {*mostly_new, *drift.companions(pool, mostly_new)}
        if overall.clear and (left := [name for name in matter if name not in accounted]):
            shifted = overall if len(left) == len(inputs) else drift.together(ctx, pool, singly, left)
    if shifted and shifted.clear:
        new = [one for one in new if one.kind != "range" or one.input.name not in shifted.telling]
    else:
        shifted = None
    return Causes(inputs, novelties, singly, overall, timeline, curve, unfollowed, proxies, new, shifted)


def _is_serious(ctx: Context, new: Novelty) -> bool:
    """The model cannot know whether a column that never varied matters. Only the outcomes can clear it."""
    return new.input.matters or (new.blind and (not ctx.has_y or compute.clear_bias(ctx, new.rows) != 0))


def _cannot_follow(
    ctx: Context, timeline: trend.Timeline, curve: reach.Curve | None, leans: bool, tied: list[Hashable]
) -> bool:
    """It falls behind the trend, or it has nothing to follow it with but columns in which it goes flat."""
    if compute.clear_bias(ctx, timeline.later) * (timeline.change or 0) < 0:
        return True
    if ctx.explainer.route == "trees":
        return leans or not ctx.has_y
    return curve is not None and curve.flat and curve.column.name in tied
