"""How each column moves one case's prediction, from a starting point or from another case, rounded so as to add up."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.explainer import Contributions
from reportgen.host.context import Context
from reportgen.privacy import FEWEST_ROWS

_REFERENCE_ROWS = 100


@dataclass(frozen=True, eq=False)
class Breakdown:
    """`start` plus all `effects` is `end`."""

    start: float
    end: float
    effects: pd.Series  # by column, the largest first
    start_is: str
    sampled: bool


@dataclass(frozen=True)
class Rounded:
    """A breakdown as it is printed. The rounded figures add up too."""

    start: float
    end: float
    effects: dict[Hashable, float]  # the leading columns'
    rest: float | None  # that of all the others, if any of them has one


def from_average(ctx: Context, row: int, others: np.ndarray) -> Breakdown | None:
    """None if there is nothing to compare with but a few rows, whose average would give them away."""
    reference = None
    if not ctx.explainer.capabilities.own_start:
        pool = ctx.X_train if ctx.has_train else ctx.X.iloc[others]
        reference = pool.iloc[np.sort(ctx.rng("reference").permutation(len(pool))[:_REFERENCE_ROWS])]
        if len(reference):
            reference = reference[np.isfinite(ctx.explainer.predict(reference))]
        if len(reference) < FEWEST_ROWS:
            return None
    return _breakdown(ctx, row, ctx.explainer.contributions(ctx.X.iloc[[row]], reference=reference))


def from_other(ctx: Context, row: int, other: int) -> Breakdown:
    return _breakdown(ctx, row, ctx.explainer.contributions(ctx.X.iloc[[row]], reference=ctx.X.iloc[[other]]))


def differing(X: pd.DataFrame, row: int, other: int) -> np.ndarray:
    """For each column, whether the two rows hold different values. Missing equals missing."""
    first, second = X.iloc[[row, other]].astype(object).to_numpy()
    same = [pd.isna(a) == pd.isna(b) and (pd.isna(a) or a == b) for a, b in zip(first, second, strict=True)]
    return ~np.array(same, bool)


def rounded(breakdown: Breakdown, most: int, decimals: int) -> Rounded:
    """Columns that would read as zero go with the rest."""
    effects = breakdown.effects[breakdown.effects != 0]
    unit = 10.0**-decimals
    leading = effects[effects.abs() >= unit].head(most)
    parts = [*leading, *([effects.iloc[len(leading) :].sum()] if len(effects) > len(leading) else [])]
    start, end = round(breakdown.start / unit), round(breakdown.end / unit)
    amounts = (_apportioned(np.array(parts) / unit, end - start) * unit).tolist()
    rest = amounts.pop() if len(parts) > len(leading) else None
    return Rounded(start * unit, end * unit, dict(zip(leading.index, amounts, strict=True)), rest)


def _apportioned(parts: Floats, total: int) -> Floats:
    """Whole numbers beside the parts that add up to `total`: the largest remainders are rounded up."""
    whole = np.floor(parts)
    whole[np.argsort(whole - parts, kind="stable")[: max(total - int(whole.sum()), 0)]] += 1
    return whole


def _breakdown(ctx: Context, row: int, shares: Contributions) -> Breakdown:
    effects = shares.values.iloc[0]
    end = float(ctx.explainer.predict(ctx.X.iloc[[row]])[0])
    effects = effects.mask(effects.abs() <= 1e-12 * max(abs(end), abs(shares.base)), 0.0)
    effects = effects.sort_values(key=abs, ascending=False, kind="stable")
    return Breakdown(shares.base, end, effects, shares.start, shares.error is not None)
