"""Shapley values against reference rows, by counting: for many references and few columns on a path.

A row meets a leaf only through its pattern: a bit for each column on the path, set if the row leaves the path on it.
Its key at a split is its pattern there, followed by one bit for whether it passes; that fixes its patterns at both
children. So a split with leaves tallies the references by key, works out the leaves' shares once for each key that the
rows have, and each row looks its shares up. The tallies do not depend on the rows, so they can be made once and kept.

A row reaches a leaf with each reference whose pattern is a subset of the row's unset bits. Few patterns are tried one
by one. For many, B(a, b) is written as the integral of t^(a - 1) (1 - t)^(b - 1) from 0 to 1, so that all rows share
one table, at a few values of t, of Z(S) = the sum of t^|pattern| over the references whose pattern is a subset of S.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import (
    NARROW,
    WIDE,
    add_to,
    count_bits,
    disjoint,
    load_narrow,
    lowest_bit,
    narrow,
    store,
    where,
    wide,
)
from reportgen.kernels.nodes import Indices, Nodes, aligned_zeros, passes
from reportgen.kernels.tasks import run_all

MOST_BREADTH = WIDE - 1  # so that a key fits in 32 bits, and a leaf's shares in one set of lanes
_HASH_BITS = 16
_MOST_SUMMED_SLOTS = 2 * NARROW  # Gauss-Legendre with a point in each lane is exact for so many
FEW_SLOTS = 12  # with more, rows seldom share a key
_LONGEST_TALLY = 1 << 25
_NO_TALLY, _WRITE_TALLY, _READ_TALLY = range(3)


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
    subset_sums: Floats  # Z, by set of slots and point
    powers: Floats  # t^a, by a and point
    credit_weights: Floats  # by b and point, for Z's terms
    debit_weights: Floats
    tally: Indices  # for each split with leaves in turn: the number of reference keys, then each key and its count


def tally_references(forest: Forest, references: Floats) -> Indices | None:
    """What `add_by_counting` needs to know of the references, or None if that would take too much memory."""
    tally = np.empty(_LONGEST_TALLY, np.uint32)
    space = _space(forest, 0, len(references), len(references), tally)
    by_feature, nothing, end = plain(references.T), np.zeros((0, 0)), 0
    for trees in forest.in_stages(2 * forest.n_nodes * len(references)):
        end = _add_shares(forest.nodes, trees, 0, by_feature, nothing, space, _WRITE_TALLY, end, nothing)
        if end > len(tally):
            return None
    return tally[:end].copy()


def add_by_counting(
    forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats, tally: Indices | None = None
) -> None:
    """A `tally` of these references in these trees saves counting them again, and brings in sums over subsets."""
    n_keys = 2 << forest.breadth
    followed, mode = (references, _NO_TALLY) if tally is None else (references[:0], _READ_TALLY)

    def work(rows: slice) -> None:
        by_feature = plain(np.concatenate([encoded[rows], followed]).T)
        n_rows, n_members = rows.stop - rows.start, by_feature.shape[1]
        space = _space(forest, n_rows, n_members, len(references), np.empty(0, np.uint32) if tally is None else tally)
        shares, cursor = np.zeros((forest.n_columns, n_rows)), 0
        pairs = min(n_rows, n_keys) * min(len(references), n_keys)
        for trees in forest.in_stages(forest.n_nodes * (2 * n_members + pairs / 8)):
            output = forest.outputs.start
            cursor = _add_shares(forest.nodes, trees, output, by_feature, credit, space, mode, cursor, shares)
        result[rows] += shares.T

    most = 8192 if forest.breadth <= FEW_SLOTS or tally is not None else 1024
    cells = (encoded.shape[1] + forest.n_columns) // 4
    run_all(work, forest.row_blocks(len(encoded), most, forest.n_nodes, cells), forest.n_jobs)


def _space(forest: Forest, n_rows: int, n_members: int, n_references: int, tally: Indices) -> _Space:
    levels = forest.depth + 1
    summed_slots = min(forest.breadth, _MOST_SUMMED_SLOTS) if len(tally) else 0
    points, weights = _quadrature()
    sizes = np.arange(summed_slots + 1)[:, None]
    credit_weights = weights * (1 - points) ** sizes / points / n_references
    return _Space(
        stack=np.empty((levels, 2), np.int64),
        columns=np.empty(forest.breadth, np.int64),
        patterns=np.empty((levels, n_members), np.uint32),
        keys=np.empty(n_members, np.uint32),
        places=np.empty(n_members, np.uint32),
        last_place=np.zeros(1 << _HASH_BITS, np.uint32),
        row_keys=np.empty(n_rows, np.uint32),
        reference_keys=np.empty(n_references, np.uint32),
        reference_counts=np.empty(n_references, np.uint32),
        reference_patterns=np.zeros(n_references + WIDE, np.uint32),
        table=aligned_zeros(n_rows, WIDE),
        subset_sums=aligned_zeros(1 << summed_slots, NARROW),
        powers=points**sizes,
        credit_weights=credit_weights,
        debit_weights=credit_weights * points / (1 - points),
        tally=tally,
    )


@cache
def _quadrature() -> tuple[Floats, Floats]:
    """Points and weights for an integral from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(NARROW)
    return (points + 1) / 2, weights / 2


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
def _sum_over_subsets(n_slots: int, n_reference_keys: int, space: _Space) -> None:
    sums, n_sets = space.subset_sums, 1 << n_slots
    for subset in range(n_sets):
        store(sums, (subset,), narrow(0.0))
    for place in range(n_reference_keys):
        pattern = unsigned(space.reference_patterns[place])
        add_to(sums, (pattern,), load_narrow(space.powers, (count_bits(pattern),)) * space.reference_counts[place])
    for slot in range(n_slots):
        bit = 1 << slot
        for start in range(0, n_sets, 2 * bit):
            for subset in range(start, start + bit):
                add_to(sums, (subset + bit,), load_narrow(sums, (subset,)))


@inlined
def _add_from_sums(pattern: Any, n_slots: int, value: float, space: _Space, place: int) -> None:
    """Adds a leaf to the row key at `place`. Z(S) - Z(S without a slot) holds the references that leave on it."""
    sums, b = space.subset_sums, unsigned(count_bits(pattern))
    kept = left = unsigned((1 << n_slots) - 1) ^ pattern
    debit = 0.0
    for point in range(NARROW):
        debit += sums[kept, point] * space.debit_weights[b, point]
    add_to(space.table, (place,), where(pattern, -debit * value, wide(0.0)))
    while left:
        slot = unsigned(lowest_bit(left))
        left &= left - unsigned(1)
        without, credit = kept ^ unsigned(1) << slot, 0.0
        for point in range(NARROW):
            credit += (sums[kept, point] - sums[without, point]) * space.credit_weights[b, point]
        space.table[place, slot] += credit * value


@inlined
def _count_references(n_rows: int, n_slots: int, space: _Space) -> int:
    """Lists their keys with a count for each, and returns the number of keys."""
    places = space.places[n_rows:]
    n_keys = _list_distinct(space.keys[n_rows:], places, space.reference_keys, space.last_place, n_slots)
    for place in range(n_keys):
        space.reference_counts[place] = 0
    for place in places:
        space.reference_counts[place] += 1
    return n_keys


@inlined
def _write_tally(n_keys: int, cursor: int, space: _Space) -> int:
    """Returns where it ends, also if there was no room for it."""
    end = cursor + 1 + 2 * n_keys
    if end <= len(space.tally):
        space.tally[cursor] = n_keys
        for place in range(n_keys):
            space.tally[cursor + 1 + 2 * place] = space.reference_keys[place]
            space.tally[cursor + 2 + 2 * place] = space.reference_counts[place]
    return end


@inlined
def _read_tally(cursor: int, space: _Space) -> Any:
    n_keys = np.int64(space.tally[cursor])
    for place in range(n_keys):
        space.reference_keys[place] = space.tally[cursor + 1 + 2 * place]
        space.reference_counts[place] = space.tally[cursor + 2 + 2 * place]
    return n_keys


@inlined
def _add_leaves(
    nodes: Nodes,
    child: int,
    output: int,
    slot: int,
    n_slots: int,
    n_reference_keys: int,
    credit: Floats,
    space: _Space,
    shares: Floats,
) -> None:
    """Credits the rows with those of a split's children that are leaves."""
    n_rows, places = shares.shape[1], space.places
    n_row_keys = _list_distinct(space.keys[:n_rows], places, space.row_keys, space.last_place, n_slots)
    # The rows are taken to have as many keys as the references, so that the choice does not depend on them.
    by_sums = n_slots < len(space.powers) and n_reference_keys**2 > 3 * n_slots << n_slots
    for place in range(n_row_keys):
        store(space.table, (place,), wide(0.0))
    for side in range(2):
        if nodes.split[child + side].child:
            continue
        value = nodes.value[child + side, output]
        for place in range(n_reference_keys):
            space.reference_patterns[place] = _pattern_at(side, space.reference_keys[place], slot)
        if by_sums:
            _sum_over_subsets(n_slots, n_reference_keys, space)
        for place in range(n_row_keys):
            pattern = _pattern_at(side, space.row_keys[place], slot)
            if by_sums:
                _add_from_sums(unsigned(pattern), n_slots, value, space, place)
            else:
                add_to(space.table, (place,), _leaf_shares(pattern, n_reference_keys, credit, space) * value)
    for each in range(n_slots):
        column_shares, entries = shares[space.columns[each]], space.table[:, each]
        for row in range(n_rows):
            column_shares[row] += entries[places[row]]


@kernel
def _add_shares(
    nodes: Nodes,
    trees: Trees,
    output: int,
    by_feature: Floats,
    credit: Floats,
    space: _Space,
    mode: int,
    cursor: int,
    shares: Floats,
) -> int:
    """`cursor` is where these trees start in the tally. Returns where they end."""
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
                if mode == _READ_TALLY:
                    n_keys = _read_tally(cursor, space)
                    cursor += 1 + 2 * n_keys
                else:
                    n_keys = _count_references(shares.shape[1], n_slots, space)
                if mode == _WRITE_TALLY:
                    cursor = _write_tally(n_keys, cursor, space)
                else:
                    _add_leaves(nodes, split.child, output, slot, n_slots, n_keys, credit, space, shares)
            for side in range(2):
                if nodes.split[split.child + side].child:
                    stack[top, 0], stack[top, 1], below = split.child + side, n_slots, patterns[top]
                    for member in range(len(keys)):
                        below[member] = _pattern_at(side, keys[member], slot)
                    top += 1
    return cursor
