"""Columns that give the target away by being filled in or not."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from reportgen import Context
from reportgen_plugins.leakage.compute import fits
from reportgen_plugins.leakage.compute.inputs import given_beforehand
from reportgen_plugins.leakage.compute.sample import PooledRows

_FEWEST_ON_EACH_SIDE = 10
_MOST_SCORED = 50
_UNEXPLAINED_OF_CLASSES = 0.2
_UNEXPLAINED_OF_AMOUNTS = 0.1
_UNEXPLAINED_IF_ONLY_EMPTY_TELLS = 0.7
_EXCEPTION_RATIO = 0.05  # the rate of other outcomes on the telling side, over their rate on the other
_LEAST_EXCEPTIONS_ELSEWHERE = 0.1
_FALSE_ALARM_CHANCE = 1e-4  # over all columns


@dataclass(frozen=True, kw_only=True)
class MissingnessLeak:
    feature: Hashable
    unexplained: float
    in_logs: bool  # that share is of the variance of the target's log
    n_filled: int
    n_rows: int  # that it was judged on
    outcome: float | None  # the class or value whose shares follow; None if they are the target's means
    when_filled: float
    when_empty: float
    value: float  # the unexplained share or the exception ratio, whichever fell to its `limit`
    limit: float


def missingness_leaks(ctx: Context, sample: PooledRows) -> list[MissingnessLeak]:
    """The most telling first."""
    filled = ~np.isnan(sample.cells)
    counts = filled.sum(axis=0)
    mixed = np.flatnonzero(np.minimum(counts, len(filled) - counts) >= _FEWEST_ON_EACH_SIDE)
    covariances = filled[:, mixed].T @ (sample.target * sample.weights[:, None])
    share = counts[mixed] / len(filled)
    r_squared = np.square(covariances).sum(axis=1) / (share * (1 - share))
    likeliest = mixed[np.argsort(-r_squared.round(9), kind="stable")[:_MOST_SCORED]]
    judged = (
        _judge(sample.independent(filled[:, at] * 1.0), ctx.features[at], at, len(mixed), ctx.use.target_transform)
        for at in likeliest
        if ctx.features[at] not in given_beforehand(ctx)
    )
    return [leak for leak in judged if leak]


def _judge(
    sample: PooledRows, feature: Hashable, position: int, n_tests: int, transform: str | None
) -> MissingnessLeak | None:
    filled = ~np.isnan(sample.cells[:, position])
    if min(filled.sum(), (~filled).sum()) < _FEWEST_ON_EACH_SIDE or not sample.is_large_enough:
        return None
    logs = sample.in_logs(transform)
    as_given = fits.look_up(sample, filled.astype(float))
    unexplained = min(as_given, fits.look_up(logs, filled.astype(float))) if logs else as_given

    def leak(outcome: float | None, value: float, limit: float) -> MissingnessLeak:
        observed = sample.truth if outcome is None else sample.truth == outcome
        return MissingnessLeak(
            feature=feature,
            unexplained=unexplained,
            in_logs=unexplained < as_given,
            n_filled=int(filled.sum()),
            n_rows=len(filled),
            outcome=outcome,
            when_filled=float(np.average(observed[filled], weights=sample.weights[filled])),
            when_empty=float(np.average(observed[~filled], weights=sample.weights[~filled])),
            value=value,
            limit=limit,
        )

    for side in (filled, ~filled):
        outcomes, counts = np.unique(sample.truth[side], return_counts=True)
        usual = outcomes[counts.argmax()]
        if sample.is_class and unexplained <= _UNEXPLAINED_OF_CLASSES:
            return leak(usual, unexplained, _UNEXPLAINED_OF_CLASSES)
        # A field that is filled in only after one outcome leaks, however few of the rows have it.
        is_exception = sample.truth != usual
        rate, rate_elsewhere = is_exception[side].mean(), is_exception[~side].mean()
        settles = rate_elsewhere >= _LEAST_EXCEPTIONS_ELSEWHERE and rate <= _EXCEPTION_RATIO * rate_elsewhere
        p_value = bdtr(is_exception[side].sum(), int(side.sum()), is_exception.mean())
        marks_one_amount = not sample.is_class and rate_elsewhere >= 1 - _EXCEPTION_RATIO
        matters = side is filled or marks_one_amount or unexplained <= _UNEXPLAINED_IF_ONLY_EMPTY_TELLS
        if settles and matters and p_value < _FALSE_ALARM_CHANCE / n_tests:
            return leak(usual, rate / rate_elsewhere, _EXCEPTION_RATIO)
    return leak(None, unexplained, _UNEXPLAINED_OF_AMOUNTS) if unexplained <= _UNEXPLAINED_OF_AMOUNTS else None
