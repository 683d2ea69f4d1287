"""Shapley values against reference rows, by counting: for many references and few columns on a path.

A row meets a leaf only through its pattern: a bit for each column on the path, set if the row leaves the path on it.
Its key at a split is its pattern there, followed by one bit for whether it passes; that fixes its patterns at both
children. So a split with leaves tallies the references by key, works out the leaves' shares once for each key that the
rows have, and each row looks its shares up.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, add_to, count_bits, filled, load_narrow, store, where
from reportgen.kernels.nodes import Indices, Nodes, aligned_zeros, passes
from reportgen.kernels.tasks import run_all

MOST_BREADTH = 15
_BLOCK = 8192

Bits = NDArray[np.uint16]


class _Space(NamedTuple):
    stack: Ints  # splits still to visit, each with the number of columns above it
    patterns: Bits  # for each place on the stack: the rows', then the references'
    keys: Bits  # likewise, at the current split
    columns: Ints  # on the current path; a column's place here is its bit in a pattern
    counts: Indices  # by key; all zero between splits
    row_keys: Bits  # the distinct ones
    reference_keys: Bits
    table: Floats  # by run of columns, key and column


def add_by_counting(forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats) -> None:
    n_keys, levels = 2 << forest.breadth, forest.depth + 1

    def work(rows: slice) -> None:
        by_feature = plain(np.concatenate([encoded[rows], references]).T)
        n_members = by_feature.shape[1]
        space = _Space(
            stack=np.empty((levels, 2), np.int64),
            patterns=np.empty((levels, n_members), np.uint16),
            keys=np.empty(n_members, np.uint16),
            columns=np.empty(forest.breadth, np.int64),
            counts=np.zeros(n_keys, np.uint32),
            row_keys=np.empty(n_members, np.uint16),
            reference_keys=np.empty(n_members, np.uint16),
            table=aligned_zeros(-(-forest.breadth // NARROW), n_keys, NARROW),
        )
        shares = np.zeros((forest.n_columns, rows.stop - rows.start))
        _add_shares(forest.nodes, forest.trees, forest.outputs.start, by_feature, credit, space, shares)
        result[rows] += shares.T

    steps, cells = forest.n_nodes * (1 + forest.breadth**2 / 32), (encoded.shape[1] + forest.n_columns) // 4
    run_all(work, forest.row_blocks(len(encoded), _BLOCK, steps, cells), forest.n_jobs)


@inlined
def _pattern_at(side: int, key: Any, slot: int) -> Any:
    """The pattern at a child of a split on the column in `slot`."""
    return np.uint16(key >> 1 | ((key ^ side) & 1) << slot)


@inlined
def _write_keys(nodes: Nodes, split: Any, values: Floats, patterns: Bits, keys: Bits) -> None:
    sign, limit = split.sign, split.limit
    if sign == 0:
        for member in range(len(keys)):
            keys[member] = patterns[member] << 1 | passes(nodes, split, values[member])
    else:  # spelt out, so that the loop is vectorised
        for member in range(len(keys)):
            keys[member] = patterns[member] << 1 | (values[member] * sign <= limit)


@inlined
def _tally(n_rows: int, space: _Space) -> tuple[int, int]:
    """Lists the rows' distinct keys and the references', counts the latter, and returns the lists' lengths."""
    n_row_keys, n_reference_keys = unsigned(0), unsigned(0)
    for row in range(n_rows):
        key = space.keys[row]
        if not space.counts[key]:
            space.counts[key], space.row_keys[n_row_keys] = 1, key
            n_row_keys += unsigned(1)
    for place in range(n_row_keys):
        space.counts[space.row_keys[place]] = 0
    for member in range(n_rows, len(space.keys)):
        key = space.reference_keys[n_reference_keys] = space.keys[unsigned(member)]
        n_reference_keys += unsigned(space.counts[key] == 0)
        space.counts[key] += 1
    return n_row_keys, n_reference_keys


@inlined
def _leaf_shares(side: int, key: Any, slot: int, run: int, n_reference_keys: int, credit: Floats, space: _Space) -> Any:
    """For a run of columns, their shares of a leaf worth 1, for a row with this key."""
    pattern = _pattern_at(side, key, slot)
    b = unsigned(count_bits(pattern))
    credits = nothing = filled(load_narrow(space.table, (0, 0)), 0.0)
    debit = 0.0
    for place in range(n_reference_keys):
        other_key = space.reference_keys[place]
        other = _pattern_at(side, other_key, slot)
        a, count = unsigned(count_bits(other)), float(space.counts[other_key] * (other & pattern == 0))
        credits = credits + where(other >> run * NARROW, count * credit[a, b], nothing)
        debit += count * credit[b, a]
    return where(pattern >> run * NARROW, -debit, credits)


@inlined
def _add_leaves(
    nodes: Nodes, child: int, output: int, slot: int, n_slots: int, credit: Floats, space: _Space, shares: Floats
) -> None:
    """Credits the rows with those of a split's children that are leaves."""
    n_row_keys, n_reference_keys = _tally(shares.shape[1], space)
    for run in range((n_slots + NARROW - 1) // NARROW):
        for place in range(n_row_keys):
            key = space.row_keys[place]
            store(space.table, (run, key), filled(load_narrow(space.table, (0, 0)), 0.0))
            for side in range(2):
                if not nodes.split[child + side].child:
                    leaf = _leaf_shares(side, key, slot, run, n_reference_keys, credit, space)
                    add_to(space.table, (run, key), leaf * nodes.value[child + side, output])
    for place in range(n_reference_keys):
        space.counts[space.reference_keys[place]] = 0
    for each in range(n_slots):
        column_shares, entries = shares[space.columns[each]], space.table[each // NARROW]
        for row in range(len(column_shares)):
            column_shares[row] += entries[space.keys[row], each % NARROW]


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
