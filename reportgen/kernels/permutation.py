"""The margins when a group of columns takes its values from other rows.

A row's own path is walked once. A shuffled group matters only from the first split at which its new value takes the
other side, so only those detours are walked. Up to eight repeats travel together, as a mask of lanes, and part only
at further splits on their group. Each (row, group, repeat) is in at most one detour at a time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, add_to, load_narrow, lowest_bit, narrow, where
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


class _Block(NamedTuple):
    encoded: Floats
    donated: Floats  # rows by features by repeats
    group_of: Indices  # by column; those that stay put are in a last, extra group
    repeats_of: NDArray[np.uint8]  # by group: the mask of repeats in use


class _Space(NamedTuple):
    queue: Indices
    position: Indices
    gone: NDArray[np.uint8]  # for each row and group, the repeats that have left the row's path
    walking: Masks  # detours
    forking: Masks
    landed: Masks


def shuffled_margins(
    forest: Forest, encoded: Floats, groups: Sequence[Sequence[int]], donors: Ints, pool: Floats | None = None
) -> Floats:
    """Groups by repeats by rows by margins. No column may be in two groups.

    In repeat r, row i takes the group's values from row `donors[r, i]` of the `pool`, or else of the rows.
    """
    pool = encoded if pool is None else pool
    n_groups, width, n_features = len(groups), len(forest.outputs), encoded.shape[1]
    if len(forest.base) > width:
        each = map(forest.only, range(len(forest.base)))
        return np.concatenate([shuffled_margins(one, encoded, groups, donors, pool) for one in each], axis=-1)
    group_of = np.full(forest.n_columns, n_groups, np.uint32)
    for group, columns in enumerate(groups):
        group_of[list(columns)] = group
    result = np.empty((n_groups, len(donors), len(encoded), width))
    most_detours, steps = NARROW * min(forest.breadth, n_groups), 2 * forest.walk_steps * forest.breadth

    def work(task: tuple[slice, slice]) -> None:
        rows, repeats = task
        n_rows, n_repeats = rows.stop - rows.start, repeats.stop - repeats.start
        block = _Block(encoded[rows], aligned_zeros(n_rows, n_features, NARROW), group_of, np.zeros(n_groups + 1, "u1"))
        block.donated[:, :, :n_repeats] = pool[donors[repeats, rows]].transpose(1, 2, 0)
        block.repeats_of[:-1] = (1 << n_repeats) - 1
        queue, position = np.empty((2, n_rows), np.uint32)
        detours = np.empty((3, n_rows * most_detours + 1), np.uint64)
        space = _Space(queue, position, np.empty(n_rows * (n_groups + 1), np.uint8), *detours)
        effects = aligned_zeros(n_rows, n_groups, NARROW if width == 1 else n_repeats * width)
        unshuffled = np.tile(forest.base, (n_rows, 1))
        for trees in forest.in_stages(steps * n_rows):
            _add_effects(forest.nodes, trees, block, space, unshuffled, effects)
        by_group = effects.reshape(n_rows, n_groups, -1, width)[:, :, :n_repeats].transpose(1, 2, 0, 3)
        np.add(by_group, unshuffled, out=result[:, repeats, rows])

    cells = NARROW * (n_features + n_groups * width)
    most = forest.rows_to_repay(4, 128, 1024)
    blocks = forest.row_blocks(len(encoded), most, steps, cells)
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
def _walk_own_paths(nodes: Nodes, root: int, block: _Block, space: _Space) -> Any:
    """Leaves each row's `position` at its leaf, and returns the number of detours that it found on the way."""
    queue, position, gone, walking, _, _ = space
    for cell in range(len(gone)):
        gone[cell] = 0
    waiting, n_detours = line_up(nodes, root, queue, position), unsigned(0)
    while waiting:
        for place in range(waiting):
            row = queue[place]
            split = nodes.split[position[row]]
            group, child = block.group_of[split.column], split.child
            passed = passes(nodes, split, block.encoded[row, split.feature])
            parting = (_passing_repeats(nodes, split, block.donated, row) ^ -passed) & block.repeats_of[group]
            space.forking[place] = _detour(row, parting, group, child + (passed ^ unsigned(1)))
            position[row] = child + passed
        for place in range(waiting):
            detour = space.forking[place]
            row, parting, group, _ = _parts(detour)
            cell = unsigned(row * len(block.repeats_of) + group)
            earlier = gone[cell]
            gone[cell] = earlier | parting
            walking[n_detours] = detour & ~unsigned(earlier)
            n_detours += unsigned(parting & ~earlier != 0)
        waiting = drop_arrived(nodes, queue, waiting, position)
    return n_detours


@inlined
def _walk_detours(nodes: Nodes, waiting: Any, block: _Block, space: _Space) -> Any:
    """Takes the detours to their leaves, and returns how many have landed.

    Each round sorts them without a branch: landed, at a split on their own group, or free to follow their row.
    """
    _, _, _, walking, forking, landed = space
    n_landed = unsigned(0)
    while waiting:
        kept, n_forking = unsigned(0), unsigned(0)
        for place in range(waiting):
            detour = walking[place]
            _, _, group, node = _parts(detour)
            split = nodes.split[node]
            at_split, own_group = unsigned(split.child != 0), unsigned(block.group_of[split.column] == group)
            walking[kept] = landed[n_landed] = forking[n_forking] = detour
            n_landed += at_split ^ unsigned(1)
            n_forking += at_split & own_group
            kept += at_split & ~own_group
        for place in range(kept):
            detour = walking[place]
            row, _, _, node = _parts(detour)
            split = nodes.split[node]
            child = split.child + passes(nodes, split, block.encoded[row, split.feature])
            walking[place] = unsigned(np.uint32(detour)) | child << 32
        for place in range(n_forking):
            row, repeats, group, node = _parts(forking[place])
            split = nodes.split[node]
            passing = _passing_repeats(nodes, split, block.donated, row) & repeats
            walking[kept] = _detour(row, repeats ^ passing, group, split.child)
            kept += unsigned(passing != repeats)
            walking[kept] = _detour(row, passing, group, split.child + 1)
            kept += unsigned(passing != 0)
        waiting = kept
    return n_landed


@kernel
def _add_effects(nodes: Nodes, trees: Trees, block: _Block, space: _Space, unshuffled: Floats, effects: Floats) -> None:
    """`effects` are by row and group, and then by repeat and margin together."""
    width = nodes.value.shape[1]
    for tree in trees:
        fetch_tree(nodes, tree, len(effects) * tree.depth)
        # Written twice so that the compiler makes a copy without the test for categories, which is an eighth quicker.
        if len(nodes.sets):
            n_landed = _walk_detours(nodes, _walk_own_paths(nodes, tree.root, block, space), block, space)
        else:
            n_landed = _walk_detours(nodes, _walk_own_paths(nodes, tree.root, block, space), block, space)
        for margin in range(width):
            for row in range(len(unshuffled)):
                unshuffled[row, margin] += nodes.value[space.position[row], margin]
        for place in range(n_landed):
            row, repeats, group, leaf = _parts(space.landed[place])
            reached, own = nodes.value[leaf], nodes.value[space.position[row]]
            if width == 1:
                add_to(effects, (row, group), where(repeats, reached[0] - own[0], narrow(0.0)))
                continue
            left = unsigned(repeats)
            while left:
                first = unsigned(lowest_bit(left) * width)
                left &= left - unsigned(1)
                for margin in range(width):
                    effects[row, group, first + unsigned(margin)] += reached[margin] - own[margin]
