"""A trend in the target over time, and the columns that stand in for time."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen import Column, Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.privacy import FEWEST_ROWS
from reportgen.stats import binned, explained_share
from reportgen_plugins.extrapolation.compute.drift import PooledSample
from reportgen_plugins.extrapolation.compute.rows import entity_means, is_clear, share_of

_MOST_ROWS = 10_000
_PERIODS = 24
_LEAST_CHANGE = 0.25  # of the outcome's standard deviation, over the whole span
_STEADY = 0.6  # the correlation of the periods' means with time
_MOSTLY_LATER = 0.5  # of the rows under review
_MOSTLY_RECURRING = 0.5  # of those rows, whose entities are in the training rows too
_FEWEST_PERIODS = 4  # on each side
_SMALL_SAMPLE_ALLOWANCE = 20  # over the number of rows, in standard errors
# For finding the columns that go with time.
_TRAINING_PERIODS = 12
_LATER_PERIODS = 3
_SETTLED_BY_TIME = 0.8  # of a column's variance, in all rows
_TIED_IN_TRAINING = 0.25  # the same, in the training rows
_YEAR, _WEEK = 365.25, 7  # days
_FEWEST_YEARS = 1.5  # of training rows; with fewer, a trend would pass for a season
_SETTLED_BY_SEASON = 0.9  # of a column's variance
_MONOTONIC = 0.7  # its net move from period to period, over its gross move


@dataclass(frozen=True, eq=False)
class Timeline:
    time: Column
    later: Bools  # the rows past the training period
    periods: pd.DataFrame  # `at`, `held_out`, `rows`, and the means `outcome` and `predicted`
    clear_change: float | None  # of the target over the whole span: 0 if it may be chance, None if that cannot be told
    is_steady: bool  # from period to period, which seasons are not
    least_change: float  # that deserves a warning

    @property
    def change(self) -> float | None:
        """`clear_change` if it is a trend that deserves a warning, and otherwise 0."""
        if self.clear_change is None:
            return None
        return self.clear_change if self.is_steady and abs(self.clear_change) > self.least_change else 0.0


def timeline_of(ctx: Context) -> Timeline | None:
    """None unless both kinds of row have times, and most of these rows are later than all the training rows."""
    time = ctx.time
    if time is None or time.train is None or time.train.isna().all():
        return None
    train_times, times = time.numbers(time.train), time.numbers()
    later = times > np.nanmax(train_times)
    if share_of(ctx, later) < _MOSTLY_LATER:
        return None
    old, new = ctx.sample("trend", _MOST_ROWS, train=True), ctx.sample("trend", _MOST_ROWS)
    training = _dated_rows(
        train_times[old],
        predicted=ctx.explainer.predict(ctx.X_train.iloc[old]),
        outcome=ctx.observed_train[old] if ctx.has_y_train else np.nan,
        weights=ctx.weights_train[old],
    )
    held_out = _dated_rows(
        times[new],
        predicted=shared.predictions(ctx)[new],
        outcome=ctx.observed[new] if ctx.has_y else np.nan,
        weights=ctx.weights[new],
    )
    sides = []
    for rows, n_rows, is_held_out in ((training, len(train_times), False), (held_out, len(times), True)):
        n_periods = max(round(_PERIODS * n_rows / (len(train_times) + len(times))), _FEWEST_PERIODS)
        sides.append(binned_means(rows, n_periods).assign(held_out=is_held_out))
    periods = pd.concat(sides, ignore_index=True)
    known = pd.concat([training, held_out.set_axis(held_out.index + len(old))]).dropna(subset="outcome")
    if known.empty:
        return Timeline(time, later, periods, None, False, np.nan)
    at, outcome, weights = (known[name].to_numpy() for name in ("at", "outcome", "weight"))
    entities = shared.pooled_entities(ctx, old, new)
    design = replace(
        ctx.design, weights=weights, exposure=None, entities=None if entities is None else entities[known.index]
    )
    least_change = _LEAST_CHANGE * float(stats.variance(outcome, weights)) ** 0.5
    if ctx.use.exposure is not None:  # one row's rate varies far more than any trend could
        least_change = min(least_change, _LEAST_CHANGE * float(np.average(np.abs(outcome), weights=weights)))
    slope = stats.slope(at, outcome, design)
    if entities is not None and not _is_sure(slope, len(at)):
        recurs = np.isin(entities[len(old) :], entities[: len(old)]).mean() >= _MOSTLY_RECURRING
        within = _slope_within(at, outcome, entities[known.index], weights)
        slope = within if recurs and within.value * slope.value > 0 else slope
    change, is_steady = _change(known, slope, periods.dropna(subset="outcome"))
    return Timeline(time, later, periods, change, is_steady, least_change)


def binned_means(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Weighted means of every column in bins of `at`, each of five rows or more."""
    bins = binned(rows["at"].to_numpy(), int(np.clip(len(rows) // FEWEST_ROWS, 1, most)))
    sums = rows.drop(columns="weight").astype(float).mul(rows["weight"], axis=0).groupby(bins).sum(min_count=1)
    grouped = rows["weight"].groupby(bins)
    means = sums.div(grouped.sum(), axis=0).assign(rows=grouped.size())
    return means[means["rows"] >= FEWEST_ROWS]


def time_proxies(time: Column, sample: PooledSample) -> tuple[list[Hashable], list[Hashable]]:
    """The columns that rise or fall with time, as a year does, and all that go with it, as the weather does too."""
    is_old = ~sample.is_new
    old, new = _sampled_times(time, sample)
    old_periods = binned(old, int(np.clip(len(old) // FEWEST_ROWS, 2, _TRAINING_PERIODS)))
    periods = np.concatenate([old_periods, old_periods.max() + 1 + binned(new, _LATER_PERIODS)])
    dated_periods = np.where(np.isnan(np.concatenate([old, new])), np.nan, periods)
    monotonic, tied = [], []
    for name, ranks in sample.ranks.items():
        is_settled = explained_share(ranks, periods) > _SETTLED_BY_TIME
        if is_settled or explained_share(ranks[is_old], old_periods) > _TIED_IN_TRAINING:
            tied.append(name)
            steps = np.diff(pd.Series(ranks).groupby(dated_periods).mean())
            if abs(steps.sum()) > _MONOTONIC * np.abs(steps).sum():
                monotonic.append(name)
    return monotonic, tied


def calendar_columns(time: Column, sample: PooledSample) -> list[Hashable]:
    """The columns that only tell the time of year, as a month or a week's number does, in old and new rows alike."""
    if time.kind != "date":
        return []
    days = np.concatenate(_sampled_times(time, sample))
    is_dated = np.isfinite(days)
    old_days = days[is_dated & ~sample.is_new]
    if not len(old_days) or np.ptp(old_days) < _FEWEST_YEARS * _YEAR:
        return []
    weeks = (days[is_dated] % _YEAR // _WEEK).astype(np.intp)
    return [
        name for name, ranks in sample.ranks.items() if explained_share(ranks[is_dated], weeks) > _SETTLED_BY_SEASON
    ]


def _sampled_times(time: Column, sample: PooledSample) -> tuple[Floats, Floats]:
    """Of the sample's training rows, and of its rows under review."""
    return time.numbers(time.train)[sample.positions[~sample.is_new]], time.numbers()[sample.positions[sample.is_new]]


def _dated_rows(times: Floats, *, predicted: Floats, outcome: Floats | float, weights: Floats) -> pd.DataFrame:
    rows = pd.DataFrame({"at": times, "predicted": predicted, "outcome": outcome, "weight": weights / weights.mean()})
    return rows[np.isfinite(times)]


def _change(rows: pd.DataFrame, slope: metrics.Estimate, periods: pd.DataFrame) -> tuple[float | None, bool]:
    """The change by a least-squares slope, if clear among the rows, and whether it is steady among the periods."""
    if len(periods) < 2 or not np.ptp(periods["at"]):
        return None, False
    at, outcome = rows["at"].to_numpy(), rows["outcome"].to_numpy()
    if np.ptp(periods["outcome"]) <= 1e-9 * np.abs(outcome).max():
        return 0.0, False
    sign = np.sign(slope.value)
    # A straight line overshoots a step, so the change is kept to what the periods show.
    size = min(abs(slope.value) * np.ptp(at), np.ptp(periods["outcome"]))
    is_steady = sign * np.corrcoef(periods["at"], periods["outcome"])[0, 1] > _STEADY
    return float(sign * size) if _is_sure(slope, len(at)) else 0.0, bool(is_steady)


def _is_sure(slope: metrics.Estimate, n_rows: int) -> bool:
    return is_clear(slope, _SMALL_SAMPLE_ALLOWANCE / n_rows)


def _slope_within(at: Floats, outcome: Floats, entities: Ints, weights: Floats) -> metrics.Estimate:
    """Entities that recur are no sample of others: what is left to chance is the periods, which they all share."""
    centred = outcome - entity_means(outcome, entities, weights)
    return stats.slope(at, centred, metrics.Design(weights, binned(at, _PERIODS)))
