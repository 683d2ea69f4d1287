"""Values that the model never saw, against the number that a random split would give."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Context, metrics, shared
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen.stats import beyond_range
from reportgen_plugins.extrapolation.weighing import Input

CLEAR = 3.3  # standard errors
_CHANCE = 0.002
_MOST_CODES, _ROWS_FOR_A_CODE = 60, 10
_LEAST_EXCESS = 0.02
_LEAST_BIAS = 0.1  # of the outcome's standard deviation


@dataclass(frozen=True, eq=False)
class Novelty:
    """The rows in which one column has a value that no training row had."""

    input: Input
    kind: Literal["range", "level", "missing"]
    rows: Bools
    share: float
    expected: float  # the share that a random split would give
    clear: bool  # whether the share is well above that, and not by chance
    blind: bool  # whether the column never varied in training, so that nothing could be learnt about it


def novelties(ctx: Context, inputs: list[Input]) -> list[Novelty]:
    """Every column with new values, ordered by their share times the column's influence.

    If `k` of `n` training rows would be new to the others, the count among rows from the same source is about
    beta-binomial with parameters k and n + 1 − k.
    """
    from scipy.stats import betabinom

    found = []
    for one in inputs:
        for kind, rows, lone in _new_values(one):
            if not rows.any():
                continue
            slots = len(one.train if kind == "missing" else one.train.dropna()) + 1
            filled = ctx.n_rows if kind == "missing" else int(one.column.values.notna().sum())
            lone = min(lone, slots - 0.5)
            share, expected = share_of(ctx, rows), lone / slots * filled / ctx.n_rows
            clear = share >= max(expected + _LEAST_EXCESS, min(1.5 * expected, (1 + expected) / 2))
            if clear:  # summed from the short side, as the rows may be millions
                chance = 1 - betabinom.pmf(np.arange(rows.sum()), filled, lone, slots - lone).sum()
                clear = chance < _CHANCE / len(inputs)
            blind = share > 0.5 and one.train.nunique(dropna=False) == 1
            found.append(Novelty(one, kind, rows, share, expected, bool(clear), blind))
    return sorted(found, key=lambda new: (not new.clear, -new.share * max(new.input.influence, 1e-6)))


def any_of(ctx: Context, found: Iterable[Novelty]) -> Bools:
    rows = np.zeros(ctx.n_rows, bool)
    for new in found:
        rows |= new.rows
    return rows


def share_of(ctx: Context, rows: Bools) -> float:
    return float(np.average(rows, weights=ctx.weights))


def error_in(ctx: Context, rows: Bools) -> float:
    """The RMSE or the Brier score of these rows. NaN without outcomes, or for fewer than five rows."""
    if not ctx.has_y or rows.sum() < FEWEST_ROWS:
        return np.nan
    squared = np.average(shared.squared_errors(ctx)[rows], weights=ctx.weights[rows])
    return float(np.sqrt(squared) if ctx.task == "regression" else squared)


def clear_bias(ctx: Context, rows: Bools) -> float:
    """The mean of prediction less outcome on these rows, or 0 if that is unknown, slight or may be chance."""
    if not ctx.has_y or rows.sum() < FEWEST_ROWS:
        return 0.0
    observed = ctx.observed[rows]
    bias = metrics.mean(shared.predictions(ctx)[rows] - observed, ctx.weights[rows])
    least = np.max([CLEAR * bias.error, _LEAST_BIAS * observed.std(), 1e-6 * np.abs(observed).mean()])
    return bias.value if abs(bias.value) > least else 0.0


def _new_values(one: Input) -> list[tuple[Literal["range", "level", "missing"], Bools, float]]:
    """Each kind of new value, its rows, and how many training rows would be new to all the others."""
    column, seen = one.column, one.train.dropna()
    missing = column.values.isna().to_numpy()
    never_missing = missing & (len(seen) == len(one.train))
    if column.kind == "category" or seen.empty:
        counts = seen.astype(object).value_counts()
        unseen = ~column.values.astype(object).isin(pd.Index(counts.index, object)).to_numpy() & ~missing
        return [("level", unseen, (counts == 1).sum() + 1), ("missing", never_missing, 1)]
    now, then = column.numbers(), column.numbers(seen)
    outside = beyond_range(now, then) != 0
    codes = _new_codes(now, then, ~outside & ~missing) if column.kind == "number" else []
    return [("range", outside, 2), *codes, ("missing", never_missing, 1)]


def _new_codes(now: Floats, then: Floats, inside: Bools) -> list[tuple[Literal["level"], Bools, float]]:
    """A few whole numbers may be a category, in which a new one between the known ones is as new as any."""
    if (then[np.isfinite(then)] % 1).any():
        return []
    counts = pd.Series(then).value_counts()
    if len(counts) > min(_MOST_CODES, len(then) / _ROWS_FOR_A_CODE):
        return []
    return [("level", inside & ~np.isin(now, counts.index), (counts == 1).sum() + 1)]
