"""Counting the covers afresh, from given rows."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import kernel, plain
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, average_children, drop_arrived, line_up, passes


def leaf_covers(forest: Forest, encoded: Floats, weights: Floats) -> Floats:
    """For each node, the weight of the rows that end there."""
    covers = np.zeros(len(forest.nodes.split))
    queue, position = np.empty((2, len(encoded)), np.uint32)
    for trees in forest.in_stages(forest.walk_steps * len(encoded)):
        _count(forest.nodes, trees, encoded, plain(weights), queue, position, covers)
    return covers


def with_covers(forest: Forest, covers: Floats) -> Forest:
    """The same trees, weighed by these covers of their leaves. A split that no row reaches keeps its own shares."""
    nodes = Nodes(forest.nodes.split, forest.nodes.sets, forest.nodes.value.copy(), forest.nodes.share.copy())
    for root, size in forest.trees[["root", "size"]].tolist():
        _reweigh(nodes, root, covers[root : root + size].copy())
    return replace(forest, nodes=nodes)


@kernel
def _count(
    nodes: Nodes, trees: Trees, encoded: Floats, weights: Floats, queue: Indices, position: Indices, covers: Floats
) -> None:
    for tree in trees:
        waiting = line_up(nodes, tree.root, queue, position)
        while waiting:
            for place in range(waiting):
                row = queue[place]
                split = nodes.split[position[row]]
                position[row] = split.child + passes(nodes, split, encoded[row, split.feature])
            waiting = drop_arrived(nodes, queue, waiting, position)
        for row in range(len(position)):
            covers[position[row]] += weights[row]


@kernel
def _reweigh(nodes: Nodes, root: int, covers: Floats) -> None:
    """`covers` are those of one tree, counted from its root."""
    for place in range(len(covers) - 1, -1, -1):
        child = nodes.split[root + place].child
        if child:
            first, second = covers[child - root], covers[child - root + 1]
            covers[place] = first + second
            if covers[place] > 0:
                nodes.share[child] = first / covers[place]
                nodes.share[child + 1] = second / covers[place]
            average_children(nodes, root + place, child)
