"""How each column moves one case's prediction, from a starting point or from another case, rounded so as to add up."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.explainer import Contributions
from reportgen.host.context import Context
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.adverse import adverse_sign, cut_off_of
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.reasoner import LEAST_SHARE, NO_REASON, most_adverse
from reportgen.workflows.reasons.reference import GroupName, Reference, choose_reference
from reportgen.workflows.reasons.texts import HIGH, LOW, NEITHER, ColumnTexts, adverse_side_of, column_texts

_VALUES_TRIED = 50
_BEYOND_SPLITS = 0.05  # as a share of their span


@dataclass(frozen=True, eq=False)
class Breakdown:
    """`start` plus all `effects` is `end`."""

    start: float
    end: float
    effects: pd.Series  # by column, the largest first
    start_is: str
    sampled: bool
    approximation: str | None  # a sentence on any other way in which they are not exact


@dataclass(frozen=True)
class Rounded:
    """A breakdown as it is printed. The rounded figures add up too."""

    start: float
    end: float
    effects: dict[Hashable, float]  # the leading columns'
    rest: float | None  # that of all the others, if any of them has one


def reference_for(ctx: Context, is_other: Bools, group: GroupName, size: int | None) -> Reference | None:
    """With an adverse side, the rows that `reasons` would take from the training rows, or else from all those given.

    None if the model's own start will do, or if there are only a few rows, whose average would give them away.
    """
    has_adverse_side = ctx.predicts.adverse is not None
    capabilities = ctx.explainer.capabilities
    if capabilities.own_start and capabilities.exact and not has_adverse_side and size is None:
        return None
    if not ctx.has_train and is_other.sum() < FEWEST_ROWS:
        return None
    rows = ctx.X_train if ctx.has_train else ctx.X if has_adverse_side else ctx.X[is_other]
    reference = choose_reference(
        ctx.explainer,
        lambda summarise: summarise(Piece(rows, None, 0)),
        len(rows),
        name=group,
        cut_off=cut_off_of(ctx.predicts),
        size=size,
        seed=ctx.seed,
        noun="training row" if ctx.has_train else "row",
    )
    return reference if len(reference.rows) >= FEWEST_ROWS else None


def from_average(ctx: Context, row: int, reference: Reference | None) -> Breakdown | None:
    """None if there is nothing to compare with."""
    if reference is None and not ctx.explainer.capabilities.own_start:
        return None
    rows = None if reference is None else reference.rows
    return _breakdown(ctx, row, ctx.explainer.contributions(ctx.X.iloc[[row]], reference=rows))


def adverse_factors(ctx: Context, factors: Breakdown | None, *, however_slight: bool = False) -> list[Hashable]:
    """The columns that count against the case by enough to be reasons, the worst first."""
    if factors is None:
        return []
    harm = adverse_sign(ctx.predicts) * factors.effects.to_numpy()
    (chosen,) = most_adverse(harm[None], np.array([factors.end]), len(harm), 0 if however_slight else LEAST_SHARE)
    return factors.effects.index[chosen[chosen != NO_REASON]].tolist()


def reason_text(
    ctx: Context, row: int, name: Hashable, reference: Reference | None, changes: Mapping[Hashable, Any]
) -> str | None:
    """The owner's words for this column counting against the case, if any fit it and the `changes` of its recourse."""
    settings, sign = ctx.settings(name), adverse_sign(ctx.predicts)
    if reference is not None:
        texts = column_texts(ctx.explainer, name, settings, reference.group.rows, sign)
        side = texts.sides(ctx.X[name].iloc[[row]])[0]
    elif ctx.column(name).kind == "category":
        return settings.reason
    else:
        texts = ColumnTexts(settings, ctx.label(name), None, adverse_side_of(settings, sign))
        side = _side_by_model(ctx, row, name)
    if side == NEITHER or name not in changes:
        return texts.text(side)
    return texts.text(side, advised=_side_of_change(ctx.column(name).values, row, changes[name]))


def _side_of_change(values: pd.Series, row: int, new: Any) -> int:
    old = values.iloc[row]
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        old, new = values.cat.categories.get_indexer(pd.Index([old, new]))
    return HIGH if new > old else LOW


def _side_by_model(ctx: Context, row: int, name: Hashable) -> int:
    """With no rows to compare with, a value is high if a lower one would help the case more than a higher one."""
    column, case = ctx.column(name), ctx.X.iloc[[row]]
    ends, number = ctx.explainer.split_range(case, name, column.storage), column.numbers(case[name])[0]
    if ends is None or not np.isfinite(number):
        return NEITHER
    beyond = _BEYOND_SPLITS * (np.ptp(ends) or abs(ends[0]) or 1)
    grid = np.append(np.linspace(ends[0] - beyond, ends[1] + beyond, _VALUES_TRIED), number)
    harm = adverse_sign(ctx.predicts) * ctx.explainer.ice(case, name, column.from_numbers(grid))[0]
    below, above = harm[grid <= number].min(), harm[grid >= number].min()
    return HIGH if below < above else LOW if above < below else NEITHER


def from_other(ctx: Context, row: int, other: int) -> Breakdown:
    return _breakdown(ctx, row, ctx.explainer.contributions(ctx.X.iloc[[row]], reference=ctx.X.iloc[[other]]))


def differing(X: pd.DataFrame, row: int, other: int) -> np.ndarray:
    """For each column, whether the two rows hold different values. Missing equals missing."""
    first, second = X.iloc[[row, other]].astype(object).to_numpy()
    same = [pd.isna(a) == pd.isna(b) and (pd.isna(a) or a == b) for a, b in zip(first, second, strict=True)]
    return ~np.array(same, bool)


def rounded(
    breakdown: Breakdown, most: int, decimals: int, always: Sequence[Hashable] = (), besides: Collection[Hashable] = ()
) -> Rounded:
    """Columns that would read as zero go with the rest, but for those that are `always` to be named.

    Those `besides` are named too, if they have any effect, and take no other column's place.
    """
    effects = breakdown.effects[breakdown.effects != 0]
    unit = 10.0**-decimals
    others = effects[(effects.abs() >= unit) & ~effects.index.isin(always)].head(max(most - len(always), 0))
    is_named = effects.index.isin([*always, *others.index, *besides])
    leading = effects[is_named]
    parts = [*leading, *([] if is_named.all() else [effects[~is_named].sum()])]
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
    return Breakdown(shares.base, end, effects, shares.start, shares.error is not None, shares.approximation)
