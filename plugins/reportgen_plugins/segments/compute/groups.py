"""The groups that the owner names, and their errors and decision rates."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import OTHER
from reportgen.metrics import Score, effective_rows
from reportgen.privacy import FEWEST_ROWS

DESCRIPTIVE = ("actual", "predicted")  # measures that are shown, but not compared
_MOST_LEVELS = 12
_MOST_RANGES = 5
_MOST_PAIRS = 10


@dataclass(frozen=True, eq=False)
class GroupMeasure:
    """The mean of `values` over the rows that it is `among`."""

    values: Floats
    among: Bools
    is_rate: bool

    def over(self, rows: Ints | Bools, weights: Floats, chance: float = 0.025) -> Score:
        """Its value and bounds (for a rate, Clopper and Pearson's) that each err by `chance`. NaN under five rows."""
        counted = self.among[rows]
        values, weights = self.values[rows][counted], weights[rows][counted]
        if len(values) < FEWEST_ROWS:
            return Score(np.nan)
        if not self.is_rate:
            return Score(*stats.mean_with_bounds(values, weights, chance))
        rate = metrics.mean(values, weights).value
        return stats.rate_interval(rate, max(effective_rows(weights), 2), chance, exact=True)


@dataclass(frozen=True, eq=False)
class NamedGroup:
    features: tuple[Hashable, ...]
    labels: tuple[str, ...]  # one for each column
    rows: Ints

    def holds(self, n_rows: int) -> Bools:
        return np.bincount(self.rows, minlength=n_rows) > 0


@shared.memoised
def group_measures(ctx: Context) -> dict[str, GroupMeasure]:
    return _decision_rates(ctx) if ctx.predicts.is_class else _mean_amounts(ctx)


def _mean_amounts(ctx: Context) -> dict[str, GroupMeasure]:
    predicted = shared.predictions(ctx)
    amounts = {"predicted": predicted}
    if ctx.has_y:
        amounts |= {"actual": ctx.observed, "error": np.abs(predicted - ctx.observed), "bias": predicted - ctx.observed}
    return {name: GroupMeasure(values, np.ones(ctx.n_rows, bool), is_rate=False) for name, values in amounts.items()}


def _decision_rates(ctx: Context) -> dict[str, GroupMeasure]:
    everyone = np.ones(ctx.n_rows, bool)
    decided = shared.decisions(ctx)
    selected = (decided == ctx.predicts.index).astype(float)
    rates = {"selection_rate": (selected, everyone)}
    if ctx.has_y:
        rates |= {
            "actual": (ctx.observed, everyone),
            "error": ((decided != ctx.truth).astype(float), everyone),
            "true_positive_rate": (selected, ctx.observed == 1),
            "false_positive_rate": (selected, ctx.observed == 0),
        }
    return {name: GroupMeasure(values, among, is_rate=True) for name, (values, among) in rates.items()}


def named_groups(ctx: Context) -> list[NamedGroup]:
    """The groups of each column, then of each pair of columns."""
    groups: list[NamedGroup] = []
    divided = {}
    for column in map(ctx.column, ctx.groups):
        by_level = column.kind == "category" or len(column.counts) <= _MOST_LEVELS
        split = column.groups(_MOST_LEVELS if by_level else _MOST_RANGES).array
        groups += _large_enough((column.name,), split.codes, [(label,) for label in split.categories])
        if len(split.categories) > 1:
            divided[column.name] = split
    for pair in list(combinations(divided, 2))[:_MOST_PAIRS]:
        first, second = (divided[name] for name in pair)
        codes = first.codes.astype(np.intp) * len(second.categories) + second.codes
        labels = list(product(first.categories, second.categories))
        groups += _large_enough(pair, np.where((first.codes < 0) | (second.codes < 0), -1, codes), labels)
    return groups


def group_results(ctx: Context, groups: Sequence[NamedGroup]) -> pd.DataFrame:
    """A row for each group: its columns (`first`, `second`), label and size, and each measure with its bounds."""
    records = []
    for group in groups:
        record: dict[str, Any] = {"group": ", ".join(group.labels), "rows": len(group.rows)}
        for name, measure in group_measures(ctx).items():
            score = measure.over(group.rows, ctx.weights)
            record |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
        records.append(record)
    names = pd.DataFrame([(*group.features, None)[:2] for group in groups], columns=["first", "second"], dtype=object)
    return names.join(pd.DataFrame(records))


def actual_rates(ctx: Context, group: NamedGroup) -> list[float]:
    """The mean outcome in the group, and in all other rows."""
    inside = group.holds(ctx.n_rows)
    return [metrics.mean(ctx.observed, ctx.weights * side).value for side in (inside, ~inside)]


def _large_enough(
    features: tuple[Hashable, ...], codes: Ints, labels: Sequence[tuple[str, ...]]
) -> Iterator[NamedGroup]:
    """A group for each code, with the small ones pooled. Rows with a negative code are in none."""
    sizes = np.bincount(codes[codes >= 0], minlength=len(labels))
    for code in np.flatnonzero(sizes >= FEWEST_ROWS).tolist():
        yield NamedGroup(features, labels[code], np.flatnonzero(codes == code))
    pooled = np.flatnonzero(np.isin(codes, np.flatnonzero(sizes < FEWEST_ROWS)))
    if len(pooled) >= FEWEST_ROWS:
        yield NamedGroup(features, (OTHER,) * len(features), pooled)
