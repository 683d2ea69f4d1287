"""Shapley values against reference rows, by counting: for many references and few columns on a path.

A row meets a leaf only through its pattern: a bit for each column on the path, set if the row leaves the path on it.
Its key at a split is its pattern there, followed by one bit for whether it passes; that fixes its patterns at both
children. So a split with leaves tallies the references by key, works out the leaves' shares once for each key that the
rows have, and each row looks its shares up.
"""

from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import WIDE, add_to, count_bits, disjoint, lowest_bit, store, where, wide
from reportgen.kernels.nodes import Indices, Nodes, aligned_zeros, passes
from reportgen.kernels.tasks import run_all

MOST_BREADTH = WIDE - 1  # so that a key fits in 32 bits, and a leaf's shares in one set of lanes
_HASH_BITS = 12


class _Space(NamedTuple):
    stack: Ints  # splits still to visit, each with the number of columns above it
    columns: Ints  # on the current path; a column's slot here is its bit in a pattern
    patterns: Indices  # for each place on the stack: the rows', then the references'
    keys: Indices  # likewise, at the current split
    places: Indices  # likewise: where the key is among the distinct ones
    last_place: Indices  # by a key's hash
    row_keys: Indices  # the distinct ones
    reference_keys: Indices
    reference_counts: Indices
    reference_patterns: Indices  # at the current leaf
    table: Floats  # shares by distinct row key and slot


def add_by_counting(forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats) -> None:
    n_keys, levels = 2 << forest.breadth, forest.depth + 1

    def work(rows: slice) -> None:
        by_feature = plain(np.concatenate([encoded[rows], references]).T)
        n_rows, n_members = rows.stop - rows.start, by_feature.shape[1]
        space = _Space(
            stack=np.empty((levels, 2), np.int64),
            columns=np.empty(forest.breadth, np.int64),
            patterns=np.empty((levels, n_members), np.uint32),
            keys=np.empty(n_members, np.uint32),
            places=np.empty(n_members, np.uint32),
            last_place=np.zeros(1 << _HASH_BITS, np.uint32),
            row_keys=np.empty(n_rows, np.uint32),
            reference_keys=np.empty(len(references), np.uint32),
            reference_counts=np.empty(len(references), np.uint32),
            reference_patterns=np.zeros(len(references) + WIDE, np.uint32),
            table=aligned_zeros(n_rows, WIDE),
        )
        shares = np.zeros((forest.n_columns, n_rows))
        for trees in forest.in_stages(forest.n_nodes * (2 * n_members + min(n_rows, n_keys) * len(references) / 8)):
            _add_shares(forest.nodes, trees, forest.outputs.start, by_feature, credit, space, shares)
        result[rows] += shares.T

    most, cells = 8192 if forest.breadth <= _HASH_BITS else 1024, (encoded.shape[1] + forest.n_columns) // 4
    run_all(work, forest.row_blocks(len(encoded), most, forest.n_nodes, cells), forest.n_jobs)


@inlined
def _pattern_at(side: int, key: Any, slot: int) -> Any:
    """The pattern at a child of a split on the column in `slot`."""
    return np.uint32(key >> 1 | np.uint32((key ^ side) & 1) << np.uint32(slot))


@inlined
def _write_keys(nodes: Nodes, split: Any, values: Floats, patterns: Indices, keys: Indices) -> None:
    sign, limit = split.sign, split.limit
    if sign == 0:
        for member in range(len(keys)):
            keys[member] = patterns[member] << 1 | passes(nodes, split, values[member])
    else:  # spelt out, so that the loop is vectorised
        for member in range(len(keys)):
            keys[member] = patterns[member] << 1 | (values[member] * sign <= limit)


@inlined
def _list_distinct(keys: Indices, places: Indices, distinct: Indices, last_place: Indices, n_slots: int) -> Any:
    """Lists the keys, notes the place of each in the list, and returns its length.

    A key may be listed twice, which does no harm: when hashes clash, or when repeats are too unlikely to look for.
    Whatever `last_place` held before is ignored.
    """
    if 1 << n_slots > 16 * len(keys):
        for member in range(len(keys)):
            distinct[member], places[member] = keys[member], member
        return len(keys)
    n_distinct = unsigned(0)
    for member in range(len(keys)):
        key = keys[member]
        hashed = np.uint32(key * 0x9E3779B1) >> unsigned(32 - _HASH_BITS)
        place = unsigned(last_place[hashed])
        if place >= n_distinct or distinct[place] != key:
            place = last_place[hashed] = n_distinct
            distinct[place] = key
            n_distinct += unsigned(1)
        places[member] = place
    return np.int64(n_distinct)


@inlined
def _leaf_shares(pattern: Any, n_reference_keys: int, credit: Floats, space: _Space) -> Any:
    """Each slot's share of a leaf worth 1, for a row with this pattern."""
    b, credits, debit = unsigned(count_bits(pattern)), wide(0.0), 0.0
    for start in range(0, n_reference_keys, WIDE):
        in_use = unsigned((1 << min(n_reference_keys - start, WIDE)) - 1)
        reaching = disjoint(space.reference_patterns, start, pattern) & in_use
        while reaching:
            place = unsigned(start + lowest_bit(reaching))
            reaching &= reaching - unsigned(1)
            other, count = space.reference_patterns[place], space.reference_counts[place]
            a = unsigned(count_bits(other))
            credits = credits + where(other, count * credit[a, b], wide(0.0))
            debit += count * credit[b, a]
    return where(pattern, -debit, credits)


@inlined
def _add_leaves(
    nodes: Nodes, child: int, output: int, slot: int, n_slots: int, credit: Floats, space: _Space, shares: Floats
) -> None:
    """Credits the rows with those of a split's children that are leaves."""
    n_rows, keys, places = shares.shape[1], space.keys, space.places
    n_row_keys = _list_distinct(keys[:n_rows], places, space.row_keys, space.last_place, n_slots)
    n_reference_keys = _list_distinct(keys[n_rows:], places[n_rows:], space.reference_keys, space.last_place, n_slots)
    for place in range(n_reference_keys):
        space.reference_counts[place] = 0
    for place in places[n_rows:]:
        space.reference_counts[place] += 1
    for place in range(n_row_keys):
        store(space.table, (place,), wide(0.0))
    for side in range(2):
        if nodes.split[child + side].child:
            continue
        for place in range(n_reference_keys):
            space.reference_patterns[place] = _pattern_at(side, space.reference_keys[place], slot)
        for place in range(n_row_keys):
            leaf = _leaf_shares(_pattern_at(side, space.row_keys[place], slot), n_reference_keys, credit, space)
            add_to(space.table, (place,), leaf * nodes.value[child + side, output])
    for each in range(n_slots):
        column_shares, entries = shares[space.columns[each]], space.table[:, each]
        for row in range(n_rows):
            column_shares[row] += entries[places[row]]


@kernel
def _add_shares(
    nodes: Nodes, trees: Trees, output: int, by_feature: Floats, credit: Floats, space: _Space, shares: Floats
) -> None:
    stack, patterns, keys, columns = space.stack, space.patterns, space.keys, space.columns
    for tree in trees:
        stack[0, 0], stack[0, 1], top = tree.root, 0, 1
        for member in range(len(keys)):
            patterns[0, member] = 0
        while top:
            top -= 1
            split, n_slots, slot = nodes.split[stack[top, 0]], stack[top, 1], 0
            while slot < n_slots and columns[slot] != split.column:
                slot += 1
            columns[slot], n_slots = split.column, max(n_slots, slot + 1)
            _write_keys(nodes, split, by_feature[split.feature], patterns[top], keys)
            if not (nodes.split[split.child].child and nodes.split[split.child + 1].child):
                _add_leaves(nodes, split.child, output, slot, n_slots, credit, space, shares)
            for side in range(2):
                if nodes.split[split.child + side].child:
                    stack[top, 0], stack[top, 1], below = split.child + side, n_slots, patterns[top]
                    for member in range(len(keys)):
                        below[member] = _pattern_at(side, keys[member], slot)
                    top += 1
