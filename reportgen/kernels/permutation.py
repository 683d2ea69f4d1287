"""How margins change when a group of columns takes its values from other rows.

A row's own path is walked once. A shuffled group matters only from the first split at which its new value takes the
other side, so only those detours are walked. Up to eight repeats travel together, as a mask of lanes, and part only
at further splits on their group. Each (row, group, repeat) is in at most one detour at a time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, add_to, filled, load_narrow, where
from reportgen.kernels.nodes import (
    Indices,
    Masks,
    Nodes,
    aligned_zeros,
    drop_arrived,
    fetch_tree,
    line_up,
    passes,
    passing_lanes,
)
from reportgen.kernels.tasks import run_all, spans

# A detour is one word: from the low end, 8 bits of repeats, 12 of row, 12 of group and 32 of node.
MOST_GROUPS = (1 << 12) - 1


def shuffle_effects(forest: Forest, encoded: Floats, groups: Sequence[Sequence[int]], donors: Ints) -> Floats:
    """Groups by repeats by rows by margins. No column may be in two groups.

    In repeat r, row i takes the group's values from row `donors[r, i]`.
    """
    n_groups, n_margins, n_features = len(groups), len(forest.base), encoded.shape[1]
    group_of = np.full(forest.n_columns, n_groups, np.uint32)
    for group, columns in enumerate(groups):
        group_of[list(columns)] = group
    result = np.empty((n_groups, len(donors), len(encoded), n_margins))
    most_detours = NARROW * min(forest.breadth, n_groups)

    def work(task: tuple[slice, slice]) -> None:
        rows, repeats = task
        n_rows, n_repeats = rows.stop - rows.start, repeats.stop - repeats.start
        donated = aligned_zeros(n_rows, n_features, NARROW)
        donated[:, :, :n_repeats] = encoded[donors[repeats, rows]].transpose(1, 2, 0)
        shuffling = np.zeros(n_groups + 1, np.uint8)
        shuffling[:-1] = (1 << n_repeats) - 1
        walk = (*np.empty((2, n_rows), np.uint32), np.empty((n_rows, n_groups + 1), np.uint8))
        detours = tuple(np.empty((3, n_rows * most_detours + 1), np.uint64))
        effects = aligned_zeros(n_rows, n_groups, n_margins, NARROW)
        _add_effects(forest.nodes, forest.trees, (encoded[rows], donated, group_of), shuffling, walk, detours, effects)
        result[:, repeats, rows] = effects[..., :n_repeats].transpose(1, 3, 0, 2)

    cells = NARROW * (n_features + n_groups * n_margins)
    most = forest.rows_to_repay(8, 128, 1024)
    blocks = forest.row_blocks(len(encoded), most, forest.walk_steps * forest.breadth, cells)
    run_all(work, [(rows, repeats) for rows in blocks for repeats in spans(len(donors), NARROW)], forest.n_jobs)
    return result


@inlined
def _detour(row: Any, repeats: Any, group: Any, node: Any) -> Any:
    return unsigned(repeats) | unsigned(row) << 8 | unsigned(group) << 20 | unsigned(node) << 32


@inlined
def _parts(detour: Any) -> Any:
    return np.uint32(detour >> 8 & 0xFFF), np.uint8(detour), np.uint32(detour) >> unsigned(20), np.uint32(detour >> 32)


@inlined
def _passing_repeats(nodes: Nodes, split: Any, donated: Floats, row: Any) -> Any:
    return passing_lanes(nodes, split, load_narrow(donated, (row, split.feature)), donated[row, split.feature])


@inlined
def _walk_own_paths(nodes: Nodes, root: int, block: Any, shuffling: Any, walk: Any, detours: Masks) -> Any:
    """Leaves each row's `position` at its leaf, and returns the number of detours that it queued on the way."""
    encoded, donated, group_of = block
    queue, position, on_path = walk
    for row in range(len(position)):
        for group in range(len(shuffling)):
            on_path[row, group] = shuffling[group]
    waiting, n_detours = line_up(nodes, root, queue, position), unsigned(0)
    while waiting:
        for place in range(waiting):
            row = queue[place]
            split = nodes.split[position[row]]
            group, child = group_of[split.column], split.child
            passed = passes(nodes, split, encoded[row, split.feature])
            leaving = (_passing_repeats(nodes, split, donated, row) ^ -passed) & on_path[row, group]
            on_path[row, group] ^= leaving
            detours[n_detours] = _detour(row, leaving, group, child + (passed ^ unsigned(1)))
            n_detours += unsigned(leaving != 0)
            position[row] = child + passed
        waiting = drop_arrived(nodes, queue, waiting, position)
    return n_detours


@inlined
def _walk_detours(nodes: Nodes, block: Any, waiting: Any, detours: Any) -> Any:
    """Takes the queued detours to their leaves, and returns how many have landed.

    Each round sorts them without a branch: landed, at a split on their own group, or free to follow their row.
    """
    encoded, donated, group_of = block
    queue, forking, landed = detours
    n_landed = unsigned(0)
    while waiting:
        kept, n_forking = unsigned(0), unsigned(0)
        for place in range(waiting):
            detour = queue[place]
            row, _, group, node = _parts(detour)
            split = nodes.split[node]
            at_split, own_group = unsigned(split.child != 0), unsigned(group_of[split.column] == group)
            child = split.child + passes(nodes, split, encoded[row, split.feature])
            queue[kept] = unsigned(np.uint32(detour)) | child << 32
            landed[n_landed] = forking[n_forking] = detour
            n_landed += at_split ^ unsigned(1)
            n_forking += at_split & own_group
            kept += at_split & ~own_group
        for place in range(n_forking):
            row, repeats, group, node = _parts(forking[place])
            split = nodes.split[node]
            passing = _passing_repeats(nodes, split, donated, row) & repeats
            queue[kept] = _detour(row, repeats ^ passing, group, split.child)
            kept += unsigned(passing != repeats)
            queue[kept] = _detour(row, passing, group, split.child + 1)
            kept += unsigned(passing != 0)
        waiting = kept
    return n_landed


@kernel
def _add_effects(
    nodes: Nodes, trees: Trees, block: Any, shuffling: Any, walk: Any, detours: Any, effects: Floats
) -> None:
    position: Indices = walk[1]
    nothing = filled(load_narrow(block[1], (0, 0)), 0.0)
    for tree in trees:
        if not tree.depth:
            continue
        fetch_tree(nodes, tree, len(position) * tree.depth)
        waiting = _walk_own_paths(nodes, tree.root, block, shuffling, walk, detours[0])
        for place in range(_walk_detours(nodes, block, waiting, detours)):
            row, repeats, group, leaf = _parts(detours[2][place])
            for output in range(nodes.value.shape[1]):
                change = nodes.value[leaf, output] - nodes.value[position[row], output]
                add_to(effects, (row, group, tree.margin + output), where(repeats, change, nothing))
