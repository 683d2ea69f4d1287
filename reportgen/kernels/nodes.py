"""The packed layout of the trees, and the one split test.

A split's two children lie side by side, after it. A row that fails the split's test goes to the first, and one that
passes goes to the second. Each split is turned so that a missing value fails: a numeric test is then the single
comparison `value * sign <= limit`, and the next node is `child + passed`, with no branch.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats
from reportgen.kernels.compiling import inlined, unsigned
from reportgen.kernels.lanes import CACHE_LINE, at_most, prefetch

SPLIT = np.dtype(
    [
        ("limit", np.float64),  # for a test of categories, where its set starts in `Nodes.sets`
        ("sign", np.float32),  # 0 for a test of categories
        ("feature", np.uint32),
        ("child", np.uint32),  # the first child; 0 at a leaf, whose test is safe to run and means nothing
        ("column", np.uint32),  # the user's column from which the feature comes
    ],
    align=True,
)
SET_HEADER = 2

Indices = NDArray[np.uint32]
Masks = NDArray[np.uint64]


class Nodes(NamedTuple):
    """The nodes of all trees, end to end."""

    split: NDArray[np.void]
    sets: Indices  # each set: its number of bits, whether its members fail, then the bits
    value: Floats  # nodes by margins; at a split, the mean of its leaves by cover
    share: Floats  # of the parent's cover; a half each where the parent has none


@inlined
def _passes_set(sets: Indices, start: Any, value: float) -> Any:
    if np.isnan(value):
        return False
    member = False
    if 0 <= value < sets[start]:
        code = np.uint32(value)
        member = (sets[start + unsigned(SET_HEADER + (code >> 5))] >> (code & 31)) & 1 == 1
    return member != (sets[start + unsigned(1)] == 1)


@inlined
def passes(nodes: Nodes, split: Any, value: float) -> Any:
    """1 if `value` goes to the second child, and 0 if to the first."""
    if len(nodes.sets) and split.sign == 0:
        return unsigned(_passes_set(nodes.sets, unsigned(split.limit), value))
    return unsigned(value * split.sign <= split.limit)


@inlined
def passing_lanes(nodes: Nodes, split: Any, lanes: Any, values: Floats) -> Any:
    """The mask of `values` that pass. `lanes` holds the same values, loaded."""
    if not len(nodes.sets) or split.sign != 0:
        return at_most(lanes * split.sign, split.limit)
    mask = unsigned(0)
    for lane in range(len(values)):
        mask |= passes(nodes, split, values[lane]) << unsigned(lane)
    return mask


@inlined
def fetch_tree(nodes: Nodes, tree: Any, n_walks: int) -> None:
    """Reads a tree ahead if enough walks will use it: in order, memory is many times quicker than at random."""
    if n_walks * 32 > tree.size:
        prefetch(nodes.split, tree.root, tree.root + tree.size)
    if n_walks * 32 > tree.size * nodes.value.shape[1]:
        prefetch(nodes.value, tree.root, tree.root + tree.size)


@inlined
def line_up(nodes: Nodes, root: int, queue: Indices, position: Indices) -> Any:
    """Puts every row's `position` at the root and every row in the `queue`. Returns how many have a step to take."""
    for row in range(len(position)):
        queue[row], position[row] = row, root
    return unsigned(len(position) if nodes.split[root].child else 0)


@inlined
def drop_arrived(nodes: Nodes, queue: Indices, waiting: Any, position: Indices) -> Any:
    """Keeps in the queue the rows that are not yet at a leaf, without a branch, and returns their number."""
    kept = unsigned(0)
    for place in range(waiting):
        row = queue[kept] = queue[place]
        kept += unsigned(nodes.split[position[row]].child != 0)
    return kept


@inlined
def average_children(nodes: Nodes, node: int, child: int) -> None:
    """Sets a split's value to the mean of its children's, by their shares."""
    for output in range(nodes.value.shape[1]):
        first, second = nodes.value[child, output], nodes.value[child + 1, output]
        nodes.value[node, output] = first + nodes.share[child + 1] * (second - first)


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = int(np.prod(shape))
    space = np.zeros(size + 8)
    start = -space.ctypes.data % CACHE_LINE // 8
    return space[start : start + size].reshape(shape)


def in_lanes(encoded: Floats, count: int) -> Floats:
    """Rows by features, as blocks by features by `count` lanes. The last block is padded with zeros."""
    whole, rest = divmod(len(encoded), count)
    blocks = aligned_zeros(whole + (rest > 0), encoded.shape[1], count)
    blocks[:whole] = encoded[: whole * count].reshape(whole, count, encoded.shape[1]).transpose(0, 2, 1)
    blocks[whole:, :, :rest] = encoded[whole * count :].T
    return blocks
