"""A gain on the benchmark that the later periods no longer show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from reportgen.arrays import Floats, Ints
from reportgen.rivalry import STRICT_ALPHA, Benchmark

SHARE_KEPT = 0.25  # of the earlier gain, under which it has ended
_FEWEST_LATER = 2  # periods, as one may be a passing shock
_MOST_PERIODS = 0.75  # of the later ones, so that one bad period gives no warning
_FALSE_ALARM_CHANCE = 0.02  # of each test, shared among the places where the periods could be split


@dataclass(frozen=True, eq=False)
class Lapse:
    since: str  # the first of the later periods
    earlier: Benchmark
    later: Benchmark
    share_kept: float
    is_overtaken: bool  # the benchmark is clearly the better in the later periods


@dataclass(frozen=True)
class _Step:
    periods_before: int
    p_value: float  # one-sided, against the periods' scatter on either side of it


def find(whole: Benchmark, places: Ints, table: pd.DataFrame) -> Lapse | None:
    """`table` has each `period` and its `gain`. `places` gives each row its position there, or -1."""
    gains = table["gain"].dropna()
    splits = len(gains) - _FEWEST_LATER
    if splits < 1 or whole.lead > 0:
        return None
    weights = np.bincount(places + 1, whole.own.weights, len(table) + 1)[1:][gains.index]
    found = None
    for step in _steps_down(gains.to_numpy(), weights):
        later = gains.iloc[step.periods_before :]
        is_mostly_behind = bool((later < 0).mean() >= _MOST_PERIODS)
        if found and not is_mostly_behind:
            continue
        # The period in which things changed is of both kinds, and can hide a defeat that a later split shows.
        lapse = _at_step(whole, places, later.index[0], step, splits, table["period"][later.index[0]])
        if lapse and lapse.is_overtaken and is_mostly_behind:
            return lapse
        found = found or (lapse and replace(lapse, is_overtaken=False))
    return found


def _at_step(whole: Benchmark, places: Ints, first_later: int, step: _Step, splits: int, since: str) -> Lapse | None:
    earlier, later = whole.take((places >= 0) & (places < first_later)), whole.take(places >= first_later)
    had, has = earlier.gain, later.gain
    if not (had and has and earlier.lead < 0 <= later.lead and has.value < SHARE_KEPT * had.value):
        return None
    # Few periods cannot show the fall by their own scatter, nor can the rows where one entity holds most of the error.
    chance = _FALSE_ALARM_CHANCE / splits
    margins = [side.own.reach(gain, chance) * gain.error for side, gain in ((earlier, had), (later, has))]
    if not (step.p_value < chance or had.value - has.value > np.linalg.norm(margins)):
        return None
    is_overtaken = later.lead > 0 and later.own.reach(has, STRICT_ALPHA / splits) * has.error < -has.value
    return Lapse(since, earlier, later, has.value / had.value, is_overtaken)


def _steps_down(gains: Floats, weights: Floats) -> Iterator[_Step]:
    """Those that leave little gain, the best fit by least squares first. A gain that fades has several."""
    before, sums = (part.cumsum()[:-_FEWEST_LATER] for part in (weights, weights * gains))
    after = weights.sum() - before
    had, has = sums / before, ((weights * gains).sum() - sums) / after
    explained = np.where((had > 0) & (has < SHARE_KEPT * had), before * after / weights.sum() * (had - has) ** 2, 0)
    freedom = len(gains) - 2
    for last in np.argsort(-explained, kind="stable")[: np.count_nonzero(explained)].tolist():
        fitted = np.where(np.arange(len(gains)) <= last, had[last], has[last])
        scatter = max((weights * (gains - fitted) ** 2).sum() / freedom, 1e-12 * explained[last])
        yield _Step(last + 1, float(stdtr(freedom, -np.sqrt(explained[last] / scatter))))
