"""Walking rows to their leaves: margins, each tree's part in them, and path contributions.

A block of rows goes down a tree in lockstep, a level at a time, so the processor overlaps many independent steps.
`queue` lists the rows still at a split. No branch depends on the data.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, drop_arrived, fetch_tree, line_up, passes
from reportgen.kernels.tasks import run_all


def margins(forest: Forest, encoded: Floats) -> Floats:
    """Rows by margins."""
    result = np.tile(forest.base, (len(encoded), 1))

    def work(rows: slice) -> None:
        outputs = (forest.outputs.start, len(forest.outputs))
        for trees in forest.in_stages(forest.walk_steps * len(result[rows])):
            _add_leaves(forest.nodes, trees, outputs, encoded[rows], _lockstep_space(rows), result[rows])

    run_all(work, _blocks(forest, encoded), forest.n_jobs)
    return result


def leaf_values(forest: Forest, encoded: Floats) -> Floats:
    """Rows by trees, for a forest with one margin."""
    trees = forest.trees.copy()
    trees["margin"] = np.arange(len(trees))
    return margins(replace(forest, trees=trees, base=np.zeros(len(trees))), encoded)


def path_contributions(forest: Forest, encoded: Floats) -> Floats:
    """Rows by columns, for a forest with one margin: each split is credited with the change in mean that it makes."""
    result = np.zeros((len(encoded), forest.n_columns))

    def work(rows: slice) -> None:
        output = forest.outputs.start
        for trees in forest.in_stages(forest.walk_steps * len(result[rows])):
            _add_steps(forest.nodes, trees, output, encoded[rows], _lockstep_space(rows), result[rows])

    run_all(work, _blocks(forest, encoded), forest.n_jobs)
    return result


def _blocks(forest: Forest, encoded: Floats) -> list[slice]:
    most = forest.rows_to_repay(2, 512, 4096)
    return forest.row_blocks(len(encoded), most, forest.walk_steps, encoded.shape[1])


def _lockstep_space(rows: slice) -> tuple[Indices, ...]:
    return tuple(np.empty((2, rows.stop - rows.start), np.uint32))


@kernel
def _add_leaves(nodes: Nodes, trees: Trees, outputs: Any, encoded: Floats, space: Any, result: Floats) -> None:
    first_output, n_outputs = outputs
    queue, position = space
    for tree in trees:
        fetch_tree(nodes, tree, len(encoded))
        waiting = line_up(nodes, tree.root, queue, position)
        while waiting:
            for place in range(waiting):
                row = queue[place]
                split = nodes.split[position[row]]
                position[row] = split.child + passes(nodes, split, encoded[row, split.feature])
            waiting = drop_arrived(nodes, queue, waiting, position)
        for output in range(n_outputs):
            for row in range(len(position)):
                result[row, tree.margin + output] += nodes.value[position[row], unsigned(first_output + output)]


@kernel
def _add_steps(nodes: Nodes, trees: Trees, output: int, encoded: Floats, space: Any, result: Floats) -> None:
    value = nodes.value[:, output]
    queue, position = space
    for tree in trees:
        fetch_tree(nodes, tree, len(encoded))
        waiting = line_up(nodes, tree.root, queue, position)
        while waiting:
            for place in range(waiting):
                row = queue[place]
                node = position[row]
                split = nodes.split[node]
                child = split.child + passes(nodes, split, encoded[row, split.feature])
                result[row, split.column] += value[child] - value[node]
                position[row] = child
            waiting = drop_arrived(nodes, queue, waiting, position)
