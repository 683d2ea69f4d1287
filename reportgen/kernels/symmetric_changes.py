"""The margins of symmetric trees when some plain features take their values from other rows.

Only the tables that read those features are looked up again, and only the splits that read them can flip. Most trees
have one or two such splits. With f and g being 1 where those flip, such a tree's value moves by a f + b g + c f g,
where a, b and c depend only on the row's own leaf. So those are worked out once, and each repeat then costs a masked
addition for each distinct split and each pair. The other trees find their leaves again in each repeat.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain
from reportgen.kernels.lookups import BLOCK, Keys, Lookups, Records, by_feature, goes_right, look_up
from reportgen.kernels.symmetric import Leaves, Symmetric, amounts_at, leaves_of
from reportgen.kernels.tasks import run_all, spans


class Change(NamedTuple):
    """In repeat r, row i takes these plain features from row `donors[r, i]` of the pool."""

    features: Ints
    pool: Floats
    donors: Ints


class _Reach(NamedTuple):
    """What a change can alter. An effect is one split's a and b, summed over the trees, or one tree's c."""

    features: Ints
    tables: Ints
    splits: Ints  # for each distinct one, a tree that has it and its bit there
    pairs: Ints  # for each effect, the two splits that must flip, or one split twice
    with_one: Ints  # for each tree with one such split: the tree, the bit and the effect
    with_two: Ints  # the tree, two bits, and the effects of each and of both
    with_more: Ints  # the tree, and then for each bit its split or -1


class _Scratch(NamedTuple):
    features: Floats
    keys: Keys
    leaves: Leaves
    flips: Leaves  # splits by rows
    effects: Floats  # by pair, margin and row
    before: Floats  # margins by rows: the sum of the trees with more


def changed_margins(trees: Symmetric, plain_rows: Floats, changes: Sequence[Change]) -> list[Floats]:
    """For each change, repeats by rows by margins."""
    lookups, width, margin_tables = trees.lookups, len(trees.base), trees.margin_tables
    results: list[Floats] = [np.empty((len(change.donors), len(plain_rows), width)) for change in changes]
    reaches = [_reach(trees, change.features) for change in changes]
    pools = [plain(change.pool[:, change.features].T) for change in changes]

    def work(rows: slice) -> None:
        features = by_feature(lookups, plain_rows[rows])
        leaves, n_rows = leaves_of(trees, features), features.shape[1]
        unchanged = trees.base[:, None] + amounts_at(margin_tables, leaves)
        for change, reach, pool, result in zip(changes, reaches, pools, results, strict=True):
            scratch = _Scratch(
                features=features,
                keys=np.empty(n_rows, np.uint64),
                leaves=np.empty(n_rows, np.uint16),
                flips=np.empty((len(reach.splits), n_rows), np.uint16),
                effects=np.zeros((len(reach.pairs), width, n_rows)),
                before=np.zeros((width, n_rows)),
            )
            moves, donors = np.zeros((len(result), width, n_rows)), plain(change.donors[:, rows], np.int64)
            _add_moves(lookups, trees.levels, trees.values, reach, pool, donors, leaves, scratch, moves)
            result[:, rows] = (moves + unchanged).transpose(0, 2, 1)
            features[: lookups.n_plain] = plain_rows[rows].T

    run_all(work, spans(len(plain_rows), BLOCK), trees.n_jobs)
    return results


def _reach(trees: Symmetric, features: Ints) -> _Reach:
    tables = trees.lookups.reading(features)
    is_changed = np.isin(trees.lookups.table_of, tables)
    is_changed[features] = True
    may_flip = is_changed[trees.levels["feature"]] & trees.in_use
    tree, bit = np.nonzero(may_flip)
    _, holders, split = np.unique(trees.split_numbers[tree, bit], return_index=True, return_inverse=True)
    counts = may_flip.sum(axis=1)
    alone, (first, second) = counts[tree] == 1, np.flatnonzero(counts[tree] == 2).reshape(-1, 2).T
    twos = np.column_stack([split[first], split[second]])
    both = len(holders) + np.arange(len(twos))
    split_of = np.full(may_flip.shape, -1)
    split_of[tree, bit] = split
    parts = (
        features,
        tables,
        np.column_stack([tree, bit])[holders],
        np.vstack([np.arange(len(holders)).repeat(2).reshape(-1, 2), twos]),
        np.column_stack([tree, bit, split])[alone],
        np.column_stack([tree[first], bit[first], bit[second], twos, both]),
        np.column_stack([np.arange(len(counts)), split_of])[counts > 2],
    )
    return _Reach(*(plain(part, np.int64) for part in parts))


@inlined
def _sum_effects(values: Floats, reach: _Reach, own_leaves: Leaves, scratch: _Scratch) -> None:
    for margin in range(values.shape[1]):
        for entry in reach.with_one:
            value, own, flip = values[entry[0], margin], own_leaves[entry[0]], np.uint16(1 << entry[1])
            effect = scratch.effects[entry[2], margin]
            for row in range(len(own)):
                effect[row] += value[own[row] ^ flip] - value[own[row]]
        for entry in reach.with_two:
            value, own = values[entry[0], margin], own_leaves[entry[0]]
            first, second = np.uint16(1 << entry[1]), np.uint16(1 << entry[2])
            of_first, of_second = scratch.effects[entry[3], margin], scratch.effects[entry[4], margin]
            of_both = scratch.effects[entry[5], margin]
            for row in range(len(own)):
                leaf = own[row]
                here, across = value[leaf], value[leaf ^ second]
                step, step_across = value[leaf ^ first] - here, value[leaf ^ first ^ second] - across
                of_first[row] += step
                of_second[row] += across - here
                of_both[row] = step_across - step
        for entry in reach.with_more:
            value, own, before = values[entry[0], margin], own_leaves[entry[0]], scratch.before[margin]
            for row in range(len(own)):
                before[row] += value[own[row]]


@inlined
def _find_flips(level: Any, bit: int, features: Floats, own: Leaves, flips: Leaves) -> None:
    values, threshold, missing_right = features[level.feature], level.threshold, level.missing_right
    worth = np.uint16(1 << bit)
    for row in range(len(flips)):
        flips[row] = goes_right(values[row], threshold, missing_right) != (np.uint16(own[row] & worth) != 0)


@kernel
def _add_moves(
    lookups: Lookups,
    levels: Records,
    values: Floats,
    reach: _Reach,
    pool: Floats,
    donors: Ints,
    own_leaves: Leaves,
    scratch: _Scratch,
    moves: Floats,
) -> None:
    features, keys, leaves, flips, effects, before = scratch
    _sum_effects(values, reach, own_leaves, scratch)
    for repeat in range(len(donors)):
        for place in range(len(reach.features)):
            for row in range(len(leaves)):
                features[reach.features[place], row] = pool[place, donors[repeat, row]]
        for table in reach.tables:
            look_up(lookups, lookups.tables[table], features, keys)
        for split in range(len(flips)):
            tree, bit = reach.splits[split, 0], reach.splits[split, 1]
            _find_flips(levels[tree, bit], bit, features, own_leaves[tree], flips[split])

        for entry in reach.with_more:
            own = own_leaves[entry[0]]
            for row in range(len(leaves)):
                leaves[row] = own[row]
            for bit in range(levels.shape[1]):
                if entry[1 + bit] >= 0:
                    flipped, worth = flips[entry[1 + bit]], np.uint16(1 << bit)
                    for row in range(len(leaves)):
                        leaves[row] ^= flipped[row] * worth
            for margin in range(len(before)):
                value, move = values[entry[0], margin], moves[repeat, margin]
                for row in range(len(leaves)):
                    move[row] += value[leaves[row]]

        for margin in range(len(before)):
            move = moves[repeat, margin]
            for row in range(len(move)):
                move[row] -= before[margin, row]
            for pair in range(len(effects)):
                first, second, effect = flips[reach.pairs[pair, 0]], flips[reach.pairs[pair, 1]], effects[pair, margin]
                for row in range(len(move)):
                    move[row] += effect[row] * np.uint16(first[row] & second[row])
