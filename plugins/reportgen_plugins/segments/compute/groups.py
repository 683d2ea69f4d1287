"""The groups that the owner names."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column, Context
from reportgen.arrays import Bools, Ints
from reportgen.columns import MISSING, OTHER
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.compute.measures import GroupMeasure, group_measures

FEWEST_COMPARED = 15  # rows on each side
MOST_PAIRS = 10
_MOST_LEVELS = 12  # of each column in a pair, and of numbers that are not put in ranges
_MOST_RANGES = 5
_MOST_CODES = 300


@dataclass(frozen=True, eq=False)
class NamedGroup:
    features: tuple[Hashable, ...]
    labels: tuple[str, ...]  # one for each column
    rows: Ints
    within_range: bool = False  # one value of a column that is shown in ranges

    def holds(self, n_rows: int) -> Bools:
        return np.bincount(self.rows, minlength=n_rows) > 0

    def others(self, n_rows: int) -> Ints:
        return np.flatnonzero(~self.holds(n_rows))

    def measures(self, ctx: Context) -> dict[str, GroupMeasure]:
        return group_measures(ctx, _is_clustered(ctx, self.features))


def named_groups(ctx: Context) -> list[NamedGroup]:
    """The groups of each column, then of each pair of columns."""
    groups: list[NamedGroup] = []
    divided = {}
    for column in map(ctx.column, ctx.groups):
        coarse = column.groups(_MOST_RANGES if is_in_ranges(column) else _MOST_LEVELS).array
        has_more_levels = column.kind == "category" and len(column.counts) > _MOST_LEVELS
        groups += _of_column(ctx, column, column.groups(len(column.counts)).array if has_more_levels else coarse)
        if is_in_ranges(column) and _could_be_codes(column):
            values = _of_column(ctx, column, column.groups(_MOST_CODES).array)
            groups += [replace(one, within_range=True) for one in values if one.labels[0] not in (OTHER, MISSING)]
        if len(coarse.categories) > 1:
            divided[column.name] = coarse
    for pair in list(combinations(divided, 2))[:MOST_PAIRS]:
        first, second = (divided[name] for name in pair)
        codes = first.codes.astype(np.intp) * len(second.categories) + second.codes
        labels = list(product(first.categories, second.categories))
        groups += _large_enough(ctx, pair, np.where((first.codes < 0) | (second.codes < 0), -1, codes), labels)
    return groups


def is_in_ranges(column: Column) -> bool:
    return column.kind != "category" and len(column.counts) > _MOST_LEVELS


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
    return [group.measures(ctx)[measure].over(rows).value for rows in (group.rows, group.others(ctx.n_rows))]


def _is_clustered(ctx: Context, features: Sequence[Hashable]) -> bool:
    """Where the owner compares the entities themselves, each is judged on its own rows."""
    return ctx.use.entity not in features


def _could_be_codes(column: Column) -> bool:
    """Whole numbers may stand for branches or countries, which ranges would mix."""
    if column.kind != "number" or column.private or len(column.counts) > _MOST_CODES:
        return False
    numbers = column.numbers()
    return bool((np.floor(numbers) == numbers)[~np.isnan(numbers)].all())


def _of_column(ctx: Context, column: Column, split: pd.Categorical) -> Iterator[NamedGroup]:
    return _large_enough(ctx, (column.name,), split.codes, [(label,) for label in split.categories])


def _large_enough(
    ctx: Context, features: tuple[Hashable, ...], codes: Ints, labels: Sequence[tuple[str, ...]]
) -> Iterator[NamedGroup]:
    """A group for each code, with the small ones pooled. Rows with a negative code are in none."""
    design = ctx.design if _is_clustered(ctx, features) else replace(ctx.design, entities=None)
    small = [np.empty(0, np.intp)]
    for code, rows in sorted(pd.Series(codes).groupby(codes).indices.items()):
        if code >= 0 and design[rows].units >= FEWEST_ROWS:
            yield NamedGroup(features, labels[code], rows)
        elif code >= 0:
            small.append(rows)
    if design[pooled := np.sort(np.concatenate(small))].units >= FEWEST_ROWS:
        yield NamedGroup(features, (OTHER,) * len(features), pooled)
