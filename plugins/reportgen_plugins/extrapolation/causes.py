"""Puts the checks together, so that each way in which these rows differ is laid to one cause."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from reportgen import Context
from reportgen_plugins.extrapolation import drift, novelty, reach, trend
from reportgen_plugins.extrapolation.novelty import Novelty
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
    proxies: list[Hashable]  # the columns by which the model tells the time
    new: list[Novelty]
    drift: drift.Drift | None


def investigate(ctx: Context) -> Causes:
    weighed = weigh(ctx)
    inputs = [one for one in weighed if not one.identifier]
    matter = [one.name for one in inputs if one.matters]
    novelties = novelty.novelties(ctx, inputs)
    pool, timeline = drift.pool(ctx, weighed), trend.timeline(ctx)
    new = [one for one in novelties if one.clear and _is_serious(ctx, one, timeline)]

    beyond = [one.input.column for one in new if one.kind == "range" and not one.blind]
    beyond = [column for column in beyond if column.kind == "number" or not timeline]
    curve = reach.first_curve(ctx, [*beyond, *reach.evenly_spread(map(ctx.column, matter[:8]))])

    unfollowed, proxies, accounted = None, [], set[Hashable]()
    if timeline and timeline.change:
        rising, tied = trend.stand_ins(timeline.time, pool) if pool else ([], [])
        clocks = [one for one in weighed if one.influence and one.name in (timeline.time.name, *rising)]
        if _cannot_follow(ctx, timeline, curve, clocks):
            unfollowed, proxies, accounted = timeline, [one.name for one in clocks], {timeline.time.name, *tied}
    new = [one for one in new if one.input.name not in accounted]

    singly, overall, shifted = pd.Series(dtype=float), None, None
    if pool and inputs:
        singly = drift.alone(pool, [one.name for one in inputs])
        overall = drift.together(ctx, pool, singly, [one.name for one in inputs])
        mostly_new = [one.input.name for one in new if one.share >= _MOSTLY_NEW]
        accounted |= {*mostly_new, *drift.companions(pool, mostly_new)}
        if timeline:  # that later rows have later times is no drift
            accounted.add(timeline.time.name)
        if overall.clear and (left := [name for name in matter if name not in accounted]):
            shifted = overall if len(left) == len(inputs) else drift.together(ctx, pool, singly, left)
    if shifted and shifted.clear:
        new = [one for one in new if one.kind != "range" or one.input.name not in shifted.telling]
    else:
        shifted = None
    return Causes(inputs, novelties, singly, overall, timeline, curve, unfollowed, proxies, new, shifted)


def _is_serious(ctx: Context, new: Novelty, timeline: trend.Timeline | None) -> bool:
    """Later times are to be expected, and a column that never varied has no influence: there the outcomes decide."""
    just_later = timeline is not None and timeline.change == 0 and new.input.name == timeline.time.name
    if new.blind or (just_later and new.input.matters):
        return not ctx.has_y or novelty.clear_bias(ctx, new.rows) != 0
    return new.input.matters


def _cannot_follow(ctx: Context, timeline: trend.Timeline, curve: reach.Curve | None, clocks: list[Input]) -> bool:
    """It falls behind the trend, or it has nothing to follow it with but columns in which it goes flat."""
    if novelty.clear_bias(ctx, timeline.later) * (timeline.change or 0) < 0:
        return True
    if ctx.explainer.route == "trees":
        return any(one.matters for one in clocks) or not ctx.has_y
    return curve is not None and curve.flat and any(curve.column is one.column for one in clocks)
