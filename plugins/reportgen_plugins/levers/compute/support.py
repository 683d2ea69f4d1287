"""Which changed rows land where the model has seen nothing."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.stats import beyond_range

_BANDS = 8
_MOST_PARTNERS = 20
_MOST_ROWS = 50_000
# An empty pair of bands counts only if chance would have put this many rows there: it stays empty once in 22,000.
_FEWEST_EXPECTED = 10
_ROUNDING = 1e-12  # 1.86 + 0.1 is not above 1.96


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
        self._seen_bands = cache(self._bands_of_seen)

    def beyond(self, before: pd.DataFrame, after: pd.DataFrame, levers: Sequence[Hashable]) -> Beyond:
        """Rows that were outside already are not counted: the change did not push them there."""
        causes: dict[tuple[Hashable, ...], Bools] = {}
        for lever in map(self._ctx.column, levers):
            outside = self._outside(lever, after[lever.name])
            causes[lever.name,] = outside & ~self._outside(lever, before[lever.name])
            moved = [self._bands(lever, rows[lever.name]) for rows in (before, after)]
            for other in map(self._ctx.column, dict.fromkeys([*self._partners, *levers])):
                if other is not lever and not (other.identifier or other.always_new):
                    empty = self._empty(lever, other)
                    was = self._bands(other, before[other.name])
                    now = self._bands(other, after[other.name]) if other.name in levers else was
                    causes[lever.name, other.name] = empty[moved[1], now] & ~empty[moved[0], was] & ~outside
        return Beyond(np.any(list(causes.values()), axis=0), max(causes, key=lambda cause: causes[cause].sum()))

    def _outside(self, column: Column, values: pd.Series) -> Bools:
        seen = _seen(column)
        if column.kind == "category":
            return (values.notna() & ~values.isin(seen.dropna().unique())).to_numpy(bool)
        numbers, known = column.numbers(values), column.numbers(seen)
        return (beyond_range(_nudged(numbers, 1), known) < 0) | (beyond_range(_nudged(numbers, -1), known) > 0)

    def _empty(self, first: Column, second: Column) -> Bools:
        """Bands by bands: whether the two never occur together, although both are common."""
        counts = np.zeros((_BANDS + 2, _BANDS + 2))
        np.add.at(counts, (self._seen_bands(first)[1], self._seen_bands(second)[1]), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return (counts == 0) & (expected >= _FEWEST_EXPECTED)

    def _bands(self, column: Column, values: pd.Series) -> Ints:
        return _banded(column, values, self._seen_bands(column)[0])

    def _bands_of_seen(self, column: Column) -> tuple[pd.Index, Ints]:
        seen = _seen(column).iloc[self._rows]
        if column.kind == "category":
            marks = seen.value_counts().index[:_BANDS].astype(object)
        else:
            numbers = pd.Series(column.numbers(seen)).dropna()
            few = numbers.nunique() <= _BANDS
            ends = numbers if few else numbers.quantile(np.arange(1, _BANDS) / _BANDS, interpolation="lower")
            marks = pd.Index(np.unique(ends))
        return marks, _banded(column, seen, marks)


def _seen(column: Column) -> pd.Series:
    return column.values if column.train is None else column.train


def _banded(column: Column, values: pd.Series, marks: pd.Index) -> Ints:
    """`marks` are the commonest levels, or the tops of the bands. Other levels and missing values come last."""
    if column.kind == "category":
        codes, levels = pd.factorize(values)
        places = marks.get_indexer(pd.Index(levels).astype(object))
        return np.append(np.where(places < 0, _BANDS, places), _BANDS + 1)[codes]
    numbers = column.numbers(values)
    return np.where(np.isnan(numbers), _BANDS + 1, np.searchsorted(marks.to_numpy(), _nudged(numbers, -1)))


def _nudged(numbers: Floats, direction: int) -> Floats:
    return numbers * (1 + direction * _ROUNDING * np.sign(numbers))
