"""Features that are looked up in a table, by a key that is made from other features.

A key is a sum of terms, modulo 2^64, so the key of a row that mixes two others is a part from each.
The keys of a table lie in order, each in the slot that its highest bits name or in the next free one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.tasks import spans

Keys = NDArray[np.uint64]
Records = NDArray[np.void]

TERM = np.dtype(
    [
        ("multiplier", np.uint64),
        ("threshold", np.float64),  # the term is whether the feature is above it; if NaN, the feature's whole number
        ("feature", np.uint32),
        ("missing_right", np.bool_),
    ],
    align=True,
)
_TABLE = np.dtype(
    [
        (name, np.uint64)
        for name in ("first_term", "end_term", "first_slot", "shift", "first_feature", "n_features", "first_value")
    ]
)
_FREE = np.iinfo(np.uint64).max
_SLOTS_PER_KEY = 3  # at least; few keys then have to move on
BLOCK = 128  # rows whose features stay in the cache together


@dataclass(frozen=True, eq=False)
class Lookup:
    """One table. Its features are numbered after the plain ones, and after those of the tables before it."""

    terms: Records  # of plain features
    keys: Keys  # distinct, with their highest bits well mixed
    values: Floats  # by key and feature, after a first row for any other key


class Lookups(NamedTuple):
    """The tables, end to end."""

    tables: Records
    terms: Records
    keys: Keys  # by slot
    entries: NDArray[np.uint32]  # by slot: the row of the table's values
    values: Floats
    table_of: Ints  # by feature; -1 for a plain one

    @property
    def n_plain(self) -> int:
        return int(self.tables["first_feature"][0])

    def terms_of(self, table: int) -> Records:
        return self.terms[self.tables["first_term"][table] : self.tables["end_term"][table]]

    def reading(self, features: Ints) -> Ints:
        """The tables whose keys are made from any of these features."""
        starts = self.tables["first_term"].astype(np.intp)
        return np.flatnonzero(np.logical_or.reduceat(np.isin(self.terms["feature"], features), starts))


def pack_lookups(lookups: Sequence[Lookup], n_plain: int) -> Lookups:
    """Raises ValueError if they are not sound."""
    tables = np.zeros(len(lookups), _TABLE)
    keys, entries = [], []
    n_terms = n_slots = n_values = 0
    table_of = [-1] * n_plain
    for number, lookup in enumerate(lookups):
        features, (n_entries, width) = lookup.terms["feature"], lookup.values.shape
        if not len(features) or features.max() >= n_plain or n_entries != len(lookup.keys) + 1:
            raise ValueError(f"Table {number} reads a feature that does not exist, or has keys without values.")
        bits = (_SLOTS_PER_KEY * n_entries).bit_length()
        order, rank = np.argsort(lookup.keys), np.arange(len(lookup.keys))
        slots = np.maximum.accumulate((lookup.keys[order] >> np.uint64(64 - bits)).astype(np.int64) - rank) + rank
        size = int(slots.max(initial=1 << bits)) + 2  # a search ends at the free slot after the last
        keys.append(np.full(size, _FREE, np.uint64))
        entries.append(np.zeros(size, np.uint32))
        keys[-1][slots], entries[-1][slots] = lookup.keys[order], order + 1
        tables[number] = (n_terms, n_terms + len(features), n_slots, 64 - bits, len(table_of), width, n_values)
        n_terms += len(features)
        n_slots += size
        n_values += lookup.values.size
        table_of += [number] * width
    terms = np.frombuffer(bytearray().join(lookup.terms.tobytes() for lookup in lookups), TERM)
    values = np.concatenate([lookup.values.ravel() for lookup in lookups], dtype=np.float64)
    return Lookups(tables, terms, np.concatenate(keys), np.concatenate(entries), values, np.array(table_of, np.int64))


def by_feature(lookups: Lookups, plain_rows: Floats) -> Floats:
    """From rows by plain features, all features by rows."""
    features = np.empty((len(lookups.table_of), len(plain_rows)))
    features[: lookups.n_plain] = plain_rows.T
    _look_up_all(lookups, features, np.empty(len(plain_rows), np.uint64))
    return features


def with_lookups(lookups: Lookups, plain_rows: Floats) -> Floats:
    """From rows by plain features, rows by all features."""
    encoded = np.empty((len(plain_rows), len(lookups.table_of)))
    for rows in spans(len(plain_rows), BLOCK):
        encoded[rows] = by_feature(lookups, plain_rows[rows]).T
    return encoded


@inlined
def goes_right(value: float, threshold: float, missing_right: bool) -> Any:
    return (value > threshold) | (missing_right & np.isnan(value))


@inlined
def add_term(term: Any, multiplier: Any, values: Floats, keys: Keys) -> None:
    threshold, missing_right = term.threshold, term.missing_right
    if np.isnan(threshold):
        for row in range(len(keys)):
            keys[row] += multiplier * unsigned(np.int64(values[row]))
    else:
        for row in range(len(keys)):
            keys[row] += multiplier if goes_right(values[row], threshold, missing_right) else unsigned(0)


@inlined
def entry_of(lookups: Lookups, first_slot: Any, shift: Any, key: Any) -> Any:
    slot = first_slot + (key >> shift)
    while lookups.keys[slot] < key:
        slot += unsigned(1)
    return unsigned(lookups.entries[slot]) * unsigned(lookups.keys[slot] == key)


@inlined
def look_up(lookups: Lookups, table: Any, features: Floats, keys: Keys) -> None:
    """Fills in one table's features."""
    for row in range(len(keys)):
        keys[row] = 0
    for place in range(table.first_term, table.end_term):
        term = lookups.terms[place]
        add_term(term, term.multiplier, features[term.feature], keys)
    first_slot, shift, width = table.first_slot, table.shift, table.n_features
    for row in range(len(keys)):
        keys[row] = entry_of(lookups, first_slot, shift, keys[row]) * width
    for offset in range(width):
        found, first = features[table.first_feature + offset], table.first_value + offset
        for row in range(len(keys)):
            found[row] = lookups.values[first + keys[row]]


@kernel
def _look_up_all(lookups: Lookups, features: Floats, keys: Keys) -> None:
    for table in lookups.tables:
        look_up(lookups, table, features, keys)
