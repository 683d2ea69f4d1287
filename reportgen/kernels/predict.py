"""Walking rows to their leaves: margins, each tree's part in them, and path contributions.

A block of rows goes down a tree in lockstep, a level at a time, so the processor overlaps many independent steps.
`queue` lists the rows still at a split. No branch depends on the data.
"""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, drop_arrived, fetch_tree, line_up, passes
from reportgen.kernels.tasks import run_all


def margins(forest: Forest, encoded: Floats) -> Floats:
    """Rows by margins."""
    return _added_to(np.tile(forest.base, (len(encoded), 1)), forest, encoded, by_column=False)


def leaf_values(forest: Forest, encoded: Floats) -> Floats:
    """Rows by trees, for a forest with one margin."""
    trees = forest.trees.copy()
    trees["margin"] = np.arange(len(trees))
    return margins(replace(forest, trees=trees, base=np.zeros(len(trees))), encoded)


def path_contributions(forest: Forest, encoded: Floats) -> Floats:
    """Rows by columns, for a forest with one margin: each split is credited with the change in mean that it makes."""
    return _added_to(np.zeros((len(encoded), forest.n_columns)), forest, encoded, by_column=True)


def _added_to(result: Floats, forest: Forest, encoded: Floats, by_column: bool) -> Floats:
    outputs, steps = (forest.outputs.start, len(forest.outputs)), forest.walk_steps

    def work(rows: slice) -> None:
        queue, position = np.empty((2, rows.stop - rows.start), np.uint32)
        for trees in forest.in_stages(steps * len(queue)):
            _walk(forest.nodes, trees, outputs, encoded[rows], queue, position, result[rows], by_column)

    most = forest.rows_to_repay(2, 512, 4096)
    run_all(work, forest.row_blocks(len(encoded), most, steps, encoded.shape[1]), forest.n_jobs)
    return result


@kernel
def _walk(
    nodes: Nodes,
    trees: Trees,
    outputs: tuple[int, int],
    encoded: Floats,
    queue: Indices,
    position: Indices,
    result: Floats,
    by_column: bool,
) -> None:
    """Adds each step to its column if `by_column`, and otherwise each leaf to its margins."""
    first_output, n_outputs = outputs
    value = nodes.value[:, first_output]
    for tree in trees:
        fetch_tree(nodes, tree, len(encoded))
        waiting = line_up(nodes, tree.root, queue, position)
        while waiting:
            for place in range(waiting):
                row = queue[place]
                node = position[row]
                split = nodes.split[node]
                child = position[row] = split.child + passes(nodes, split, encoded[row, split.feature])
                if by_column:
                    result[row, split.column] += value[child] - value[node]
            waiting = drop_arrived(nodes, queue, waiting, position)
        for output in range(0 if by_column else n_outputs):
            for row in range(len(position)):
                result[row, tree.margin + output] += nodes.value[position[row], unsigned(first_output + output)]
