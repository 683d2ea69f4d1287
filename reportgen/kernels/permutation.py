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
from reportgen.kernels.lanes import NARROW, filled, load_narrow, store, where
from reportgen.kernels.nodes import Indices, Masks, Nodes, aligned_zeros, passes, passing_lanes
from reportgen.kernels.predict import line_up
from reportgen.kernels.tasks import run_all, spans

# A detour is one word: from the low end, 8 bits of row, 8 of repeats, 16 of group and 32 of node.
_BLOCK = 128
MOST_GROUPS = (1 << 16) - 1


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
    blocks = spans(len(encoded), forest.rows_per_task(_BLOCK, forest.walk_steps * forest.breadth, cells))
    run_all(work, [(rows, repeats) for rows in blocks for repeats in spans(len(donors), NARROW)], forest.n_jobs)
    return result


@inlined
def _detour(row: Any, repeats: Any, group: Any, node: Any) -> Any:
    return unsigned(row) | unsigned(repeats) << 8 | unsigned(group) << 16 | unsigned(node) << 32


@inlined
def _parts(detour: Any) -> Any:
    return np.uint8(detour), np.uint8(detour >> 8), np.uint16(detour >> 16), np.uint32(detour >> 32)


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
        kept = unsigned(0)
        for place in range(waiting):
            row = queue[place]
            split = nodes.split[position[row]]
            group, child = group_of[split.column], split.child
            passed = passes(nodes, split, encoded[row, split.feature])
            leaving = (_passing_repeats(nodes, split, donated, row) ^ -passed) & on_path[row, group]
            on_path[row, group] ^= leaving
            detours[n_detours] = _detour(row, leaving, group, child + (passed ^ unsigned(1)))
            n_detours += unsigned(leaving != 0)
            position[row], queue[kept] = child + passed, row
            kept += unsigned(nodes.split[child + passed].child != 0)
        waiting = kept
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
    for tree in trees:
        if not tree.depth:
            continue
        waiting = _walk_own_paths(nodes, tree.root, block, shuffling, walk, detours[0])
        for place in range(_walk_detours(nodes, block, waiting, detours)):
            row, repeats, group, leaf = _parts(detours[2][place])
            for output in range(nodes.value.shape[1]):
                change = nodes.value[leaf, output] - nodes.value[position[row], output]
                cell = (row, group, tree.margin + output)
                so_far = load_narrow(effects, cell)
                store(effects, cell, so_far + where(repeats, change, filled(so_far, 0.0)))
