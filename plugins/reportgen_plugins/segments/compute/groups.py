"""The groups that the owner names."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column, Context, impact
from reportgen.arrays import Bools, Ints
from reportgen.columns import MISSING, OTHER
from reportgen.metrics import Score
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.compute.measures import GroupMeasure, group_measures

FEWEST_COMPARED = 15  # rows on each side
MOST_PAIRS = 10
_MOST_LEVELS = 12  # of each column in a pair, and of numbers that are not put in ranges
_MOST_RANGES = 5
_MOST_CODES = 300
_NEIGHBOURS = 3  # values on each side


@dataclass(frozen=True, eq=False)
class NamedGroup:
    features: tuple[Hashable, ...]
    labels: tuple[str, ...]  # one for each column
    rows: Ints
    neighbours: tuple[Ints, ...] = ()  # for one value of a column in ranges: the rows just below it, and just above
    is_one_entity: bool = False  # which the owner asked to compare, and so is judged on its own rows

    @property
    def within_range(self) -> bool:
        return bool(self.neighbours)

    def holds(self, n_rows: int) -> Bools:
        return np.bincount(self.rows, minlength=n_rows) > 0

    def others(self, n_rows: int) -> Ints:
        return np.flatnonzero(~self.holds(n_rows))

    def measures(self, ctx: Context) -> dict[str, GroupMeasure]:
        return group_measures(ctx, not self.is_one_entity)

    def elsewhere(self, ctx: Context, measure: str, chance: float = 0.025) -> Score:
        """The other rows pool entities, so they are clustered, unless the owner compares a mere handful of those."""
        others = self.others(ctx.n_rows)
        is_clustered = not self.is_one_entity or ctx.design[others].units >= FEWEST_ROWS
        return group_measures(ctx, is_clustered)[measure].over(others, chance)


def named_groups(ctx: Context) -> list[NamedGroup]:
    """The groups of each column, then of each pair of columns."""
    groups: list[NamedGroup] = []
    divided = {}
    for column in map(ctx.column, ctx.groups):
        fine, coarse = _divisions(ctx, column)
        groups += _of_column(ctx, column, fine)
        if is_in_ranges(ctx, column.name) and _could_be_codes(ctx, column):
            groups += _single_values(ctx, column)
        if len(coarse.categories) > 1:
            divided[column.name] = coarse
    for pair in list(combinations(divided, 2))[:MOST_PAIRS]:
        first, second = (divided[name] for name in pair)
        codes = first.codes.astype(np.intp) * len(second.categories) + second.codes
        labels = list(product(first.categories, second.categories))
        groups += _large_enough(ctx, pair, np.where((first.codes < 0) | (second.codes < 0), -1, codes), labels)
    return groups


def _divisions(ctx: Context, column: Column) -> tuple[pd.Categorical, pd.Categorical]:
    """Its groups, and those to cross with another column's. Protected numbers have the fairness section's."""
    if column.groups_by_level:
        coarse = column.groups(_MOST_LEVELS).array
        return column.groups(len(column.counts)).array if len(column.counts) > _MOST_LEVELS else coarse, coarse
    coarse = column.groups(_MOST_RANGES if len(column.counts) > _MOST_LEVELS else _MOST_LEVELS).array
    if column.name not in ctx.use.protected:
        return coarse, coarse
    fine = impact.protected_groups(ctx, column.name)
    return fine, fine if len(fine.categories.difference([OTHER, MISSING])) <= _MOST_LEVELS else coarse


def is_in_ranges(ctx: Context, name: Hashable) -> bool:
    if name in ctx.use.protected:
        return impact.is_in_ranges(ctx, name)
    return not ctx.column(name).groups_by_level and len(ctx.column(name).counts) > _MOST_LEVELS


def _single_values(ctx: Context, column: Column) -> Iterator[NamedGroup]:
    values = _of_column(ctx, column, column.groups(_MOST_CODES).array)
    in_order = [one for one in values if one.labels[0] not in (OTHER, MISSING)]
    for place, one in enumerate(in_order):
        sides = (in_order[max(place - _NEIGHBOURS, 0) : place], in_order[place + 1 : place + 1 + _NEIGHBOURS])
        if neighbours := tuple(np.concatenate([other.rows for other in side]) for side in sides if side):
            yield replace(one, neighbours=neighbours)


def compared_rows(ctx: Context, name: Hashable, groups: Sequence[NamedGroup]) -> int:
    """How many rows are in a group of this column that is large enough to compare, and is no pool of small ones."""
    own = [one for one in groups if one.features == (name,) and not one.within_range and one.labels != (OTHER,)]
    return sum(len(one.rows) for one in own if FEWEST_COMPARED <= len(one.rows) <= ctx.n_rows - FEWEST_COMPARED)


def group_results(ctx: Context, groups: Sequence[NamedGroup]) -> pd.DataFrame:
    """A row for each group: its columns (`first`, `second`), label and size, and each measure with its bounds."""
    records = []
    for group in groups:
        record: dict[str, Any] = {"group": ", ".join(group.labels), "rows": len(group.rows)}
        for name, measure in group.measures(ctx).items():
            score = measure.over(group.rows)
            record |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
        records.append(record)
    names = pd.DataFrame([(*group.features, None)[:2] for group in groups], columns=["first", "second"], dtype=object)
    return names.join(pd.DataFrame(records))


def here_and_elsewhere(ctx: Context, group: NamedGroup, measure: str) -> list[float]:
    """The measure in the group, and in all other rows."""
    return [group.measures(ctx)[measure].over(group.rows).value, group.elsewhere(ctx, measure).value]


def _could_be_codes(ctx: Context, column: Column) -> bool:
    """Whole numbers may stand for branches or countries, which ranges would mix."""
    if column.kind != "number" or column.private or len(column.counts) > _MOST_CODES:
        return False
    is_scale = column.unit or ctx.settings(column.name).is_scale or column.name == ctx.use.time
    if is_scale or column.name in ctx.use.protected or impact.is_named_as_age(column):
        return False
    numbers = column.numbers()
    return bool((np.floor(numbers) == numbers)[~np.isnan(numbers)].all())


def _of_column(ctx: Context, column: Column, split: pd.Categorical) -> Iterator[NamedGroup]:
    return _large_enough(ctx, (column.name,), split.codes, [(label,) for label in split.categories])


def _large_enough(
    ctx: Context, features: tuple[Hashable, ...], codes: Ints, labels: Sequence[tuple[str, ...]]
) -> Iterator[NamedGroup]:
    """A group for each code, with the small ones pooled. Rows with a negative code are in none."""
    design = ctx.design
    small = [np.empty(0, np.intp)]
    for code, rows in sorted(pd.Series(codes).groupby(codes).indices.items()):
        units = design[rows].units
        is_one_entity = ctx.use.entity in features and units == 1
        if code >= 0 and (len(rows) if is_one_entity else units) >= FEWEST_ROWS:
            yield NamedGroup(features, labels[code], rows, is_one_entity=is_one_entity)
        elif code >= 0:
            small.append(rows)
    if design[pooled := np.sort(np.concatenate(small))].units >= FEWEST_ROWS:
        yield NamedGroup(features, (OTHER,) * len(features), pooled)
