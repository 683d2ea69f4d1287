"""Symmetric trees, in which all the splits of a level are the same, over features that may be looked up.

A leaf's number has a bit for each level, so a block of rows finds its leaves by comparing whole arrays, and whatever
depends only on the leaf can be tabled.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, plain
from reportgen.kernels.covers import with_covers
from reportgen.kernels.ensemble import LEAF, Ensemble, Tree
from reportgen.kernels.forest import Forest, pack
from reportgen.kernels.lookups import BLOCK, TERM, Lookups, Records, by_feature, goes_right
from reportgen.kernels.tasks import run_all, spans

Leaves = NDArray[np.uint16]

_MOST_DEPTH = 16


class LeafTables(NamedTuple):
    """For each tree and slot, an amount by leaf, and the part of the result to which it adds."""

    amounts: Floats  # trees by slots by leaves
    targets: Ints  # trees by slots; -1 for a slot that is not in use
    n_targets: int


@dataclass(frozen=True, eq=False)
class Symmetric:
    levels: Records  # trees by bits, the lowest first, as terms
    depths: Ints
    values: Floats  # trees by margins by leaves
    base: Floats
    lookups: Lookups
    n_jobs: int = 1

    @property
    def depth(self) -> int:
        return self.levels.shape[1]

    @property
    def in_use(self) -> NDArray[np.bool_]:
        """Trees by bits."""
        return np.arange(self.depth) < self.depths[:, None]

    @cached_property
    def split_numbers(self) -> Ints:
        """Trees by bits: equal splits have equal numbers."""
        splits = np.column_stack([self.levels[name].ravel() for name in ("feature", "threshold", "missing_right")])
        return np.unique(splits, axis=0, return_inverse=True)[1].reshape(self.levels.shape)

    @property
    def margin_tables(self) -> LeafTables:
        targets = np.tile(np.arange(len(self.base), dtype=np.int64), (len(self.depths), 1))
        return LeafTables(self.values, targets, len(self.base))


def as_symmetric(ensemble: Ensemble, lookups: Lookups) -> Symmetric | None:
    """None unless every tree is symmetric and adds to every margin. Use it only once `pack` has checked the trees."""
    trees, width = ensemble.trees, len(ensemble.base)
    sizes = np.array([len(tree.left) for tree in trees])
    depths = np.log2(sizes + 1).astype(np.int64) - 1
    if not len(trees) or (sizes != 2 ** (depths + 1) - 1).any() or not 0 < depths.max() <= _MOST_DEPTH:
        return None
    if any(tree.category_set is not None or tree.value.shape[1] != width for tree in trees):
        return None
    levels = np.zeros((len(trees), depths.max()), TERM)
    values = np.zeros((len(trees), width, 1 << depths.max()))
    for depth in np.unique(depths).tolist():
        alike, n_splits = np.flatnonzero(depths == depth), 2**depth - 1
        left, right, feature, threshold, missing_left, value = (
            np.array([getattr(trees[tree], name) for tree in alike.tolist()])
            for name in ("left", "right", "feature", "threshold", "missing_left", "value")
        )
        first_of_level, children = 2 ** np.arange(depth) - 1, 2 * np.arange(n_splits) + 1
        first = first_of_level.repeat(first_of_level + 1)
        in_order = (left[:, :n_splits] == children).all() and (right[:, :n_splits] == children + 1).all()
        splits = {"feature": feature, "threshold": threshold, "missing_right": ~missing_left}
        if not in_order or any((part[:, :n_splits] != part[:, first]).any() for part in splits.values()):
            return None
        for name, part in splits.items():
            levels[name][alike, :depth] = part[:, first_of_level[::-1]]
        values[alike, :, : n_splits + 1] = value[:, n_splits:].transpose(0, 2, 1)
    return Symmetric(levels, depths, values, plain(ensemble.base), lookups)


def margins(trees: Symmetric, plain_rows: Floats) -> Floats:
    """Rows by margins."""
    return trees.base + summed(trees, trees.margin_tables, plain_rows)


def summed(trees: Symmetric, tables: LeafTables, plain_rows: Floats) -> Floats:
    """Rows by targets."""
    result = np.empty((len(plain_rows), tables.n_targets))

    def work(rows: slice) -> None:
        leaves = leaves_of(trees, by_feature(trees.lookups, plain_rows[rows]))
        result[rows] = amounts_at(tables, leaves).T

    run_all(work, spans(len(plain_rows), BLOCK), trees.n_jobs)
    return result


def amounts_at(tables: LeafTables, leaves: Leaves) -> Floats:
    """Targets by rows."""
    sums = np.zeros((tables.n_targets, leaves.shape[1]))
    _add_amounts(tables, leaves, sums)
    return sums


def leaves_of(trees: Symmetric, features: Floats) -> Leaves:
    """Trees by rows, from features by rows."""
    leaves = np.zeros((len(trees.depths), features.shape[1]), np.uint16)
    _find_leaves(trees.levels, trees.depths, features, leaves)
    return leaves


def tabled(
    trees: Symmetric,
    ensemble: Ensemble,
    source: Ints,
    covers: Floats | None,
    method: Callable[[Forest, Floats], Floats],
    margin: int,
) -> LeafTables:
    """What `method` gives each source for a row in each leaf. `covers` are any that were counted afresh.

    Each level of each tree gets a feature of its own, so that one made-up row lands in the same leaf of every tree.
    """
    n_trees, depth = trees.levels.shape
    sources = np.where(trees.in_use, source[trees.levels["feature"]], -1)
    slots = (sources[:, :, None] == sources[:, None, :]).argmax(axis=2)  # the lowest bit with the same source
    first = depth * np.arange(n_trees)
    apart = tuple(map(_on_own_features, ensemble.trees, first.tolist(), trees.depths.tolist()))
    n_slots = n_trees * depth
    forest = pack(Ensemble(apart, ensemble.base, n_slots), (first[:, None] + slots).ravel(), n_slots, trees.n_jobs)
    bits = np.arange(1 << depth)[:, None] >> np.arange(depth) & 1
    forest = forest if covers is None else with_covers(forest, covers)
    amounts = method(forest.only(margin), plain(np.tile(bits, n_trees)))
    targets = plain(np.where(slots == np.arange(depth), sources, -1), np.int64)
    return LeafTables(plain(amounts.T).reshape(n_trees, depth, -1), targets, int(source.max()) + 1)


def _on_own_features(tree: Tree, first: int, depth: int) -> Tree:
    by_level = np.array([*range(first + depth - 1, first - 1, -1), LEAF])
    return replace(tree, feature=by_level.repeat(1 << np.arange(depth + 1)), threshold=np.full(len(tree.left), 0.5))


@inlined
def _set_bit(level: Any, bit: int, features: Floats, leaves: Leaves) -> None:
    values, threshold, missing_right = features[level.feature], level.threshold, level.missing_right
    worth = np.uint16(1 << bit)
    for row in range(len(leaves)):
        leaves[row] |= worth if goes_right(values[row], threshold, missing_right) else np.uint16(0)


@inlined
def _add_at(amounts: Floats, leaves: Leaves, sums: Floats) -> None:
    for row in range(len(leaves)):
        sums[row] += amounts[leaves[row]]


@kernel
def _find_leaves(levels: Records, depths: Ints, features: Floats, leaves: Leaves) -> None:
    for tree in range(len(depths)):
        for bit in range(depths[tree]):
            _set_bit(levels[tree, bit], bit, features, leaves[tree])


@kernel
def _add_amounts(tables: LeafTables, leaves: Leaves, sums: Floats) -> None:
    for tree in range(len(leaves)):
        for slot in range(tables.targets.shape[1]):
            if tables.targets[tree, slot] >= 0:
                _add_at(tables.amounts[tree, slot], leaves[tree], sums[tables.targets[tree, slot]])
