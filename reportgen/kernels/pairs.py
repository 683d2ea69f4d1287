"""A quick score for how much each pair of columns acts together.

At each split on a row's path, the row is also sent down the other side. If another column's path contribution differs
between the two sides, it acts together with the split's column. Two additive columns share paths too, but contribute
alike on both sides. The differences are summed over the trees with their signs, so that the noise of single trees
cancels, and the score is their root mean square over the rows.
"""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, passes
from reportgen.kernels.predict import path_contributions
from reportgen.kernels.tasks import CELLS_PER_TASK, in_order, spans

MOST_COLUMNS = 128
_BLOCK = 64


def pair_scores(forest: Forest, encoded: Floats) -> tuple[Ints, Floats]:
    """The columns that were scored, and their symmetric table of scores, for a forest with one margin.

    Of more than `MOST_COLUMNS`, those with the largest path contributions are scored.
    """
    columns = np.arange(forest.n_columns)
    if len(columns) > MOST_COLUMNS:
        blocks = spans(len(encoded), CELLS_PER_TASK / len(columns))
        sizes = sum(np.abs(path_contributions(forest, encoded[rows])).sum(axis=0) for rows in blocks)
        columns = np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])
    slot_of = np.full(forest.n_columns, len(columns), np.uint32)
    slot_of[columns] = np.arange(len(columns))
    size = len(columns) + 1

    def work(rows: slice) -> Floats:
        differences = np.zeros((rows.stop - rows.start, size, size))
        _add_differences(forest.nodes, forest.trees, forest.outputs.start, encoded[rows], slot_of, differences)
        return np.square(differences + differences.transpose(0, 2, 1)).sum(axis=0)

    most = forest.rows_per_task(_BLOCK, 4 * forest.walk_steps * forest.depth, size * size)
    squares = sum(in_order(work, spans(len(encoded), most), forest.n_jobs), np.zeros((size, size)))
    return columns, np.sqrt(squares[:-1, :-1] / max(len(encoded), 1))


@inlined
def _add_path(nodes: Nodes, value: Floats, node: Any, row: Floats, weight: float, slot_of: Indices, sums: Floats):
    while nodes.split[node].child:
        split = nodes.split[node]
        child = split.child + passes(nodes, split, row[split.feature])
        sums[slot_of[split.column]] += weight * (value[child] - value[node])
        node = child


@kernel
def _add_differences(
    nodes: Nodes, trees: Trees, output: int, encoded: Floats, slot_of: Indices, differences: Floats
) -> None:
    value = nodes.value[:, output]
    for tree in trees:
        for row in range(len(encoded)):
            split = nodes.split[tree.root]
            while split.child:
                passed = passes(nodes, split, encoded[row, split.feature])
                taken, other = split.child + passed, split.child + (passed ^ np.uint64(1))
                sums, weight = differences[row, slot_of[split.column]], nodes.share[other]
                _add_path(nodes, value, taken, encoded[row], weight, slot_of, sums)
                _add_path(nodes, value, other, encoded[row], -weight, slot_of, sums)
                split = nodes.split[taken]
