"""A trend in the target over time, and the columns that stand in for time."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, metrics, shared
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen.stats import binned, explained_share
from reportgen_plugins.extrapolation.drift import Pool
from reportgen_plugins.extrapolation.novelty import CLEAR, share_of

_MOST_ROWS = 10_000
_PERIODS = 24
_LEAST_CHANGE = 0.25  # of the outcome's standard deviation, over the whole span
_STEADY = 0.6  # the correlation of the periods' means with time


@dataclass(frozen=True, eq=False)
class Timeline:
    time: Column
    later: Bools  # the rows past the training period
    share: float
    periods: pd.DataFrame  # `at`, `held_out`, `rows`, and the means `outcome` and `predicted`
    change: float | None  # the target's trend over the whole span: 0 if it has none, None if that cannot be told


def timeline(ctx: Context) -> Timeline | None:
    """None unless both kinds of row have times, and most of these rows are later than all the training rows."""
    time = ctx.time
    if time is None or time.train is None or time.train.isna().all():
        return None
    then, now = time.numbers(time.train), time.numbers()
    later = now > np.nanmax(then)
    if (share := share_of(ctx, later)) < 0.5:
        return None
    old, new = ctx.sample("trend", _MOST_ROWS, train=True), ctx.sample("trend", _MOST_ROWS)
    training = {"at": then[old], "predicted": ctx.explainer.predict(ctx.X_train.iloc[old]), "held_out": False}
    training |= {"outcome": ctx.observed_train[old] if ctx.has_y_train else np.nan}
    held_out = {"at": now[new], "predicted": shared.predictions(ctx)[new], "held_out": True}
    held_out |= {"outcome": ctx.observed[new] if ctx.has_y else np.nan}
    weights = [ctx.weights_train[old], ctx.weights[new]]
    sides = [
        pd.DataFrame(side).assign(weight=own / own.mean()).loc[lambda rows: np.isfinite(rows["at"])]
        for side, own in zip((training, held_out), weights, strict=True)
    ]
    whole = len(then) + len(now)
    periods = pd.concat(
        [
            binned_means(side, max(round(_PERIODS * len(times) / whole), 4)).assign(held_out=is_new)
            for side, times, is_new in zip(sides, (then, now), (False, True), strict=True)
        ],
        ignore_index=True,
    )
    known = pd.concat(sides).dropna(subset="outcome")
    return Timeline(time, later, share, periods, _change(known, periods.dropna(subset="outcome")))


def binned_means(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Weighted means of every column in bins of `at`, each of five rows or more."""
    bins = binned(rows["at"].to_numpy(), int(np.clip(len(rows) // FEWEST_ROWS, 1, most)))
    sums = rows.drop(columns="weight").astype(float).mul(rows["weight"], axis=0).groupby(bins).sum(min_count=1)
    grouped = rows["weight"].groupby(bins)
    means = sums.div(grouped.sum(), axis=0).assign(rows=grouped.size())
    return means[means["rows"] >= FEWEST_ROWS]


def stand_ins(time: Column, rows: Pool) -> tuple[list[Hashable], list[Hashable]]:
    """The columns that rise or fall with time, as a year does, and all that go with it, as the weather does too."""
    old, new = time.numbers(time.train)[rows.positions[~rows.is_new]], time.numbers()[rows.positions[rows.is_new]]
    periods = np.concatenate([binned(old, int(np.clip(len(old) // 5, 2, 12))), binned(new, 3) + 14])
    proxies, tied = [], []
    for name, ranks in rows.ranks.items():
        settled = explained_share(ranks, periods) > 0.8
        if settled or explained_share(ranks[~rows.is_new], periods[~rows.is_new]) > 0.25:
            tied.append(name)
            steps = np.diff(pd.Series(ranks).groupby(np.where(np.isnan([*old, *new]), np.nan, periods)).mean())
            if abs(steps.sum()) > 0.7 * np.abs(steps).sum():
                proxies.append(name)
    return proxies, tied


def _change(rows: pd.DataFrame, periods: pd.DataFrame) -> float | None:
    """A least-squares slope must be clear among the rows, and steady among the periods, which seasons are not."""
    if len(periods) < 2 or not np.ptp(periods["at"]):
        return None
    at, outcome, weights = (rows[name].to_numpy() for name in ("at", "outcome", "weight"))
    if np.ptp(periods["outcome"]) <= 1e-9 * np.abs(outcome).max():
        return 0.0
    at, outcome = _centred(at, weights), _centred(outcome, weights)
    variance = metrics.mean(at**2, weights).value
    slope = metrics.mean(at * outcome, weights).value / variance
    error = metrics.mean(at * (outcome - slope * at), weights).error / variance
    # A straight line overshoots a step, so the change is kept to what the periods show.
    change = np.sign(slope) * min(abs(slope) * np.ptp(at), np.ptp(periods["outcome"]))
    steady = np.sign(slope) * np.corrcoef(periods["at"], periods["outcome"])[0, 1] > _STEADY
    clear = abs(slope) > (CLEAR + 20 / len(at)) * error
    return float(change) if clear and steady and abs(change) > _LEAST_CHANGE * outcome.std() else 0.0


def _centred(values: Floats, weights: Floats) -> Floats:
    return values - np.average(values, weights=weights)
