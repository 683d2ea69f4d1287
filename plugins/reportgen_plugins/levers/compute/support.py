"""Which changed rows land where the model has seen nothing."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared, stats
from reportgen.arrays import Bools, Ints
from reportgen.columns import TrainingRange

_BANDS = 8
_OTHER_BAND = _BANDS
_MISSING_BAND = _BANDS + 1
_MOST_PARTNERS = 20
_MOST_ROWS = 50_000
# An empty pair of bands counts only if chance would have put this many rows there: it stays empty once in 22,000.
_FEWEST_EXPECTED = 10
_ROUNDING = 1e-12  # relative: 0.1 + 0.2 is in the band that ends at 0.3


@dataclass(frozen=True, eq=False)
class Beyond:
    rows: Bools
    cause: tuple[Hashable, ...]  # the column, or pair of columns, that accounts for the most of them


class Support:
    """Judges by the training rows if they were given, and otherwise by the rows under review."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._rows = ctx.sample("lever-support", _MOST_ROWS, train=ctx.has_train)
        self._partners = shared.influence(ctx).index[:_MOST_PARTNERS].tolist()
        self._training_range = cache(TrainingRange)
        self._seen_bands = cache(self._bands_of_seen)

    def beyond(self, before: pd.DataFrame, after: pd.DataFrame, levers: Sequence[Hashable]) -> Beyond:
        """Rows that were outside already are not counted: the change did not push them there."""
        causes: dict[tuple[Hashable, ...], Bools] = {}
        for lever in map(self._ctx.column, levers):
            training_range = self._training_range(lever)
            outside = training_range.unseen(after[lever.name]).outside
            causes[lever.name,] = outside & ~training_range.unseen(before[lever.name]).outside
            lever_before = self._bands(lever, before[lever.name])
            lever_after = self._bands(lever, after[lever.name])
            for other in map(self._ctx.column, dict.fromkeys([*self._partners, *levers])):
                if other is lever or other.identifier or other.always_new:
                    continue
                other_before = self._bands(other, before[other.name])
                other_after = self._bands(other, after[other.name]) if other.name in levers else other_before
                empty = self._empty(lever, other)
                is_newly_empty = empty[lever_after, other_after] & ~empty[lever_before, other_before]
                causes[lever.name, other.name] = is_newly_empty & ~outside
        return Beyond(np.any(list(causes.values()), axis=0), max(causes, key=lambda cause: causes[cause].sum()))

    def _empty(self, first: Column, second: Column) -> Bools:
        """Bands by bands: whether the two never occur together, although both are common."""
        counts = np.zeros((_MISSING_BAND + 1, _MISSING_BAND + 1))
        np.add.at(counts, (self._seen_bands(first)[1], self._seen_bands(second)[1]), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return (counts == 0) & (expected >= _FEWEST_EXPECTED)

    def _bands(self, column: Column, values: pd.Series) -> Ints:
        return _banded(column, values, self._seen_bands(column)[0])

    def _bands_of_seen(self, column: Column) -> tuple[pd.Index, Ints]:
        seen = (column.values if column.train is None else column.train).iloc[self._rows]
        if column.kind == "category":
            edges = seen.value_counts().index[:_BANDS].astype(object)
        else:
            edges = pd.Index(stats.bin_edges(column.numbers(seen), _BANDS))
        return edges, _banded(column, seen, edges)


def _banded(column: Column, values: pd.Series, edges: pd.Index) -> Ints:
    """`edges` are the commonest levels, or the tops of the bands. Other levels and missing values come last."""
    if column.kind == "category":
        codes, levels = pd.factorize(values)
        places = edges.get_indexer(pd.Index(levels).astype(object))
        return np.append(np.where(places < 0, _OTHER_BAND, places), _MISSING_BAND)[codes]
    numbers = column.numbers(values)
    lowered = numbers * (1 - _ROUNDING * np.sign(numbers))
    return np.where(np.isnan(numbers), _MISSING_BAND, np.searchsorted(edges.to_numpy(), lowered))
