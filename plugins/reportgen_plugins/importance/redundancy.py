"""Which of the columns that the model uses say the same thing, by their values or by where they are missing."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from reportgen import Context, shared, stats
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.importance.compute import Group, Ranking, permutation_importance

_FEWEST_ROWS = 20  # among fewer, columns are alike by chance
_OFTEN_MISSING = 0.25  # of the rows
_ACTS_BY_BEING_MISSING = 0.5  # of the variance of a column's contributions


@dataclass(frozen=True, eq=False)
class Redundancy:
    by_values: pd.DataFrame  # columns by columns, from 0 to 1, in order of importance
    alike: pd.DataFrame  # the same or, if greater, the correlation of being missing
    limit: float
    groups: list[Group]  # in each, every two columns are alike beyond the limit

    def likeness(self, group: Group) -> float:
        """That of its two least alike columns."""
        return _least(self.alike, group)

    def is_by_missing(self, group: Group) -> bool:
        """Whether their values alone would not make these columns a group."""
        return _least(self.by_values, group) < self.limit

    @property
    def pairs(self) -> pd.DataFrame:
        """The most alike first."""
        names = self.alike.index
        first, second = np.triu_indices(len(names), 1)
        pairs = {"first": names[first], "second": names[second], "alike": self.alike.to_numpy()[first, second]}
        return pd.DataFrame(pairs).sort_values("alike", ascending=False, kind="stable")

    @property
    def parted(self) -> list[Group]:
        """Pairs that are alike beyond the limit, but share no group, as one is too unlike another of its members."""
        close = self.pairs[lambda pairs: pairs["alike"] >= self.limit]
        pairs = zip(close["first"], close["second"], strict=True)
        return [pair for pair in pairs if not any(set(pair) <= set(group) for group in self.groups)]


def redundancy_of(ctx: Context, limit: float) -> Redundancy | None:
    """None if there are too few rows or columns to compare."""
    if ctx.n_rows < _FEWEST_ROWS:
        return None
    associations = shared.associations(ctx)
    used = [name for name in shared.leading(ctx, len(ctx.features)) if name in associations.index]
    if len(used) < 2:
        return None
    by_values = associations.loc[used, used]
    alike = by_values.clip(lower=_missing_together(ctx, used))
    clusters = fcluster(complete_linkage(alike), 1 - limit, "distance")
    members = pd.Series(used, dtype=object).groupby(clusters, sort=False)
    return Redundancy(by_values, alike, limit, [tuple(names) for _, names in members if len(names) > 1])


def complete_linkage(alike: pd.DataFrame) -> Floats:
    """Branches join at their least alike columns, so that no chain of close pairs joins two that are far apart."""
    return linkage(squareform(1 - alike.to_numpy(), checks=False), "complete")


def has_twin(ctx: Context, name: Hashable, limit: float) -> bool:
    """Whether another column has much the same values, used by the model or not."""
    associations = shared.associations(ctx)
    return ctx.n_rows >= _FEWEST_ROWS and name in associations and bool((associations[name] >= limit).sum() > 1)


def group_table(ctx: Context, ranking: Ranking, redundancy: Redundancy) -> pd.DataFrame:
    groups = redundancy.groups
    table = pd.DataFrame({"columns": groups, "alike": [*map(redundancy.likeness, groups)]})
    table["through"] = ["missingness" if redundancy.is_by_missing(group) else "values" for group in groups]
    if ctx.has_y:
        singly = permutation_importance(ctx, ranking.metric, ranking.repeats)["importance"]
        jointly = permutation_importance(ctx, ranking.metric, ranking.repeats, tuple(groups))["importance"].to_dict()
        table["largest_alone"] = [singly[list(group)].max() for group in groups]
        table["together"] = [jointly[group] for group in groups]
    return table


def _least(table: pd.DataFrame, group: Group) -> float:
    return float(table.loc[list(group), list(group)].to_numpy().min())


def _missing_together(ctx: Context, names: list[Hashable]) -> Floats:
    """The correlation of being missing, between columns of which that is a large part. Otherwise 0."""
    rows = ctx.sample("associations", 3000)
    is_missing = np.array([_is_missing(ctx, name)[rows] for name in names])
    counts = np.minimum(is_missing.sum(axis=1), (~is_missing).sum(axis=1))
    telling = [at for at in np.flatnonzero(counts >= FEWEST_ROWS) if _tells_by_being_missing(ctx, names[at])]
    together = np.zeros((len(names), len(names)))
    if len(telling) > 1:
        together[np.ix_(telling, telling)] = np.abs(np.corrcoef(is_missing[telling]))
    return together


def _is_missing(ctx: Context, name: Hashable) -> Bools:
    return ctx.column(name).plain().isna().to_numpy()


def _tells_by_being_missing(ctx: Context, name: Hashable) -> bool:
    """A few blank rows that two columns share do not make their values redundant, unless the model rests on them."""
    is_missing, sample = _is_missing(ctx, name), shared.explained(ctx)
    if is_missing.mean() >= _OFTEN_MISSING:
        return True
    contributions = sample.contributions.values[name].to_numpy()
    return stats.explained_share(contributions, is_missing[sample.rows].astype(np.intp)) >= _ACTS_BY_BEING_MISSING
