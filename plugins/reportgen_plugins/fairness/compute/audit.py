"""All that is measured for one protected column."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import pandas as pd

from reportgen import Context, Skip, impact, shared
from reportgen.impact import Judgement
from reportgen_plugins.fairness.compute.cutoffs import cutoff_curve
from reportgen_plugins.fairness.compute.decomposition import GapSplit, split_gap
from reportgen_plugins.fairness.compute.flips import Flips, count_flips
from reportgen_plugins.fairness.compute.missed import Missed, most_missed
from reportgen_plugins.fairness.compute.proxies import proxy_strengths
from reportgen_plugins.fairness.compute.rates import (
    NextReference,
    Pair,
    group_table,
    judge,
    leading_pair,
    next_reference,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit:
    """A part that could not be measured is None."""

    name: Hashable
    groups: pd.DataFrame  # indexed by group; empty if there are not two to compare
    n_ungrouped: int  # rows
    limit: float  # on the ratio of favourable rates
    judgement: Judgement | None
    pair: Pair | None
    next_reference: NextReference | None
    missed: Missed | None
    cutoffs: pd.DataFrame | None
    is_input: bool
    flips: Flips | None
    split: GapSplit | None
    strengths: pd.DataFrame | None
    unsought: list[str]  # the groups for which no proxy was sought

    @property
    def is_read(self) -> bool:
        """An input is taken to be read unless changing it was seen to do nothing."""
        return self.is_input and (self.flips is None or self.flips.is_read)

    @property
    def proxies(self) -> list[Hashable]:
        return [] if self.strengths is None else self.strengths["feature"][self.strengths["is_proxy"]].tolist()


def audit_column(ctx: Context, name: Hashable, *, bands: Sequence[float], limit: float, proxy_auc: float) -> Audit:
    groups = impact.protected_groups(ctx, name, bands)
    members = impact.group_rows(groups)
    table = group_table(ctx, groups)
    if len(table) < 2 or ctx.column(name).private:
        table = table.iloc[:0]
    judgement = judge(ctx, table, limit)
    pair = leading_pair(ctx, table, judgement)
    can_ask = ctx.has_model and why_unexplained(ctx) is None
    has_scores = ctx.predicts.has_probabilities or not ctx.predicts.is_class
    cutoffs = split = None
    if pair and ctx.predicts.adverse is not None and has_scores:
        cutoffs = cutoff_curve(ctx, members[pair.group], members[pair.reference], limit)
    if pair and can_ask:
        split = split_gap(ctx, members[pair.group], members[pair.reference])
    strengths, unsought = proxy_strengths(ctx, groups, split, proxy_auc) if pair and can_ask else (None, [])
    is_input = ctx.has_model and name in ctx.features
    return Audit(
        name=name,
        groups=table,
        n_ungrouped=int(groups.isna().sum()),
        limit=limit,
        judgement=judgement,
        pair=pair,
        next_reference=next_reference(ctx, groups, table, pair) if pair and judgement else None,
        missed=most_missed(ctx, members) if pair else None,
        cutoffs=cutoffs if cutoffs is not None and len(cutoffs) > 1 else None,
        is_input=is_input,
        flips=count_flips(ctx, name, members) if is_input and can_ask else None,
        split=split,
        strengths=strengths,
        unsought=unsought,
    )


@shared.memoised
def why_unexplained(ctx: Context) -> str | None:
    """The reason, if the model's answers on altered rows cannot be used. The rates need none of those."""
    try:
        shared.influence(ctx)
    except Skip as skip:
        return str(skip)
    return None
