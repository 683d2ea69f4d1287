"""The change for each group, and in its impact ratio."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Comparison, Contender, impact, metrics, stats
from reportgen.arrays import Bools, Floats
from reportgen.metrics import Design, Estimate
from reportgen_plugins.swaps.compute.selection import SwapSet

_ROWS_SHUFFLED = 1000
_FALSE_ALARM_CHANCE = 0.01  # shared among a column's groups


@dataclass(frozen=True, eq=False, kw_only=True)
class LowestRatio:
    """The group that the challenger treats worst. `before` is that group's ratio under the incumbent."""

    group: str
    reference: str
    before: float
    after: float
    high: float
    has_clearly_fallen: bool


@dataclass(frozen=True, eq=False)
class Standing:
    """One model's ratios, indexed by group, as a review judges them."""

    ratios: pd.DataFrame
    judgement: impact.Judgement


@dataclass(frozen=True, eq=False)
class GroupChanges:
    """The table's `before` and `after` are shares selected or, with no cut-off, mean predictions."""

    name: Hashable
    table: pd.DataFrame
    lowest: LowestRatio | None  # None unless it is known which outcome is the favourable one
    before: Standing | None  # likewise, and None for a model that gives all rows one decision
    after: Standing | None


def group_changes(
    comparison: Comparison, challenger: Contender, swap_set: SwapSet | None, limit: float
) -> list[GroupChanges]:
    ctx = comparison.ctx
    if swap_set is None and ctx.predicts.is_class:
        return []
    changes = []
    for name in ctx.groups:
        groups = impact.protected_groups(ctx, name)
        if not len(groups.categories):
            continue
        lowest = before = after = None
        if swap_set is None:
            table = _means(groups, comparison.incumbent.predictions, challenger.predictions, ctx.design)
        else:
            design = ctx.design.by_row
            table = _means(groups, swap_set.before * 1.0, swap_set.after * 1.0, design)
            if ctx.predicts.adverse is not None:
                old, new = (impact.impact_ratios(~side, groups, design) for side in (swap_set.before, swap_set.after))
                for measure in ("ratio", "adverse_ratio"):
                    table[f"{measure}_before"], table[f"{measure}_after"] = old[measure], new[measure]
                before, after = _standing(old, swap_set.before, limit), _standing(new, swap_set.after, limit)
                lowest = _lowest(old, new, groups, swap_set, design)
        changes.append(GroupChanges(name, table, lowest, before, after))
    return changes


def protected_inputs(contender: Contender) -> list[Hashable]:
    """The protected columns that move its predictions when they are shuffled."""
    ctx = contender.ctx
    taken = [name for name in ctx.use.protected if name in contender.inputs]
    if not taken:
        return []
    X = ctx.X.iloc[ctx.sample("protected inputs", _ROWS_SHUFFLED)].reset_index(drop=True)
    as_given, donors = ctx.explainer.predict_all(X), ctx.rng("protected donors").permutation(len(X))

    def is_read(name: Hashable) -> bool:
        shuffled = X.copy()
        shuffled[name] = X[name].array.take(donors)
        return not np.allclose(ctx.explainer.predict_all(shuffled), as_given, rtol=1e-9, atol=0)

    return [name for name in taken if is_read(contender.inputs[name])]


def _means(groups: pd.Categorical, before: Floats, after: Floats, design: Design) -> pd.DataFrame:
    records = []
    for group, rows in impact.group_rows(groups).items():
        old, new = (metrics.mean(values[rows], design[rows]) for values in (before, after))
        change = new - old
        reach = max(change.reach(), stats.t_quantile(metrics.effective_rows(design[rows]), 0.025))
        spread = reach * change.error or np.nan  # rows that all change alike give no measure of chance
        records.append(
            (group, len(rows), old.value, new.value, change.value, change.value - spread, change.value + spread)
        )
    return pd.DataFrame(records, columns=["group", "rows", "before", "after", "change", "low", "high"])


def _standing(ratios: pd.DataFrame, selected: Bools, limit: float) -> Standing | None:
    ratios = ratios.set_index("group")
    judgement = impact.judge(ratios, limit)
    return Standing(ratios, judgement) if judgement and selected.any() and not selected.all() else None


def _lowest(
    old: pd.DataFrame, new: pd.DataFrame, groups: pd.Categorical, swap_set: SwapSet, design: Design
) -> LowestRatio | None:
    others = new[~new["reference"] & new["ratio"].notna() & new["ratio_high"].notna()]
    if others.empty:
        return None
    # By its upper bound, so that a small group does not come last by chance.
    position = others["ratio_high"].idxmin()
    group, reference = new["group"][position], new["group"][new["reference"].idxmax()]

    def ratio(favourable: Bools) -> Estimate:
        own, best = (metrics.mean(favourable * 1.0, design * np.asarray(groups == one)) for one in (group, reference))
        return own / best

    change = ratio(~swap_set.after) - ratio(~swap_set.before)
    return LowestRatio(
        group=group,
        reference=reference,
        before=old["ratio"][position],
        after=new["ratio"][position],
        high=new["ratio_high"][position],
        has_clearly_fallen=bool(change.interval(1 - _FALSE_ALARM_CHANCE / len(others))[1] < 0),
    )
