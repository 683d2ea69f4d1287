"""A quick score for how much each pair of columns acts together.

At each split on a row's path, the row is sent down both sides, and so is a partner row. The difference between their
path contributions for another column says how much that column matters on that side. Two additive columns share paths
too, but then it matters alike on both sides; only columns that act together show a gap. The gaps are summed over the
trees with their signs, so that the noise of single trees cancels, and the score is their root mean square over rows.
"""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.compiling import inlined, kernel
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.nodes import Indices, Nodes, fetch_tree, passes
from reportgen.kernels.predict import path_contributions
from reportgen.kernels.tasks import CELLS_PER_TASK, STEPS_PER_TASK, in_order, spans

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
    ring = np.random.default_rng(0).permutation(len(encoded))
    partners = np.roll(ring, 1)[np.argsort(ring)]

    def work(rows: slice) -> Floats:
        differences = np.zeros((rows.stop - rows.start, size, size))
        both = (encoded[rows], encoded[partners[rows]])
        _add_differences(forest.nodes, forest.trees, forest.outputs.start, both, slot_of, differences)
        return np.square(differences + differences.transpose(0, 2, 1)).sum(axis=0)

    most = min(_BLOCK, STEPS_PER_TASK / (8 * forest.walk_steps * forest.depth + 1), CELLS_PER_TASK / size**2)
    squares = sum(in_order(work, spans(len(encoded), most), forest.n_jobs), np.zeros((size, size)))
    return columns, np.sqrt(squares[:-1, :-1] / max(len(encoded), 1))


@inlined
def _add_path(
    nodes: Nodes, value: Floats, node: Any, row: Floats, weight: float, slot_of: Indices, sums: Floats
) -> None:
    while nodes.split[node].child:
        split = nodes.split[node]
        child = split.child + passes(nodes, split, row[split.feature])
        sums[slot_of[split.column]] += weight * (value[child] - value[node])
        node = child


@kernel
def _add_differences(nodes: Nodes, trees: Trees, output: int, both: Any, slot_of: Indices, differences: Floats) -> None:
    value = nodes.value[:, output]
    encoded, partners = both
    for tree in trees:
        fetch_tree(nodes, tree, len(encoded) * tree.depth)
        for row in range(len(encoded)):
            split = nodes.split[tree.root]
            while split.child:
                passed = passes(nodes, split, encoded[row, split.feature])
                taken, other = split.child + passed, split.child + (passed ^ np.uint64(1))
                sums, weight = differences[row, slot_of[split.column]], nodes.share[other]
                for node, signed in ((taken, weight), (other, -weight)):
                    _add_path(nodes, value, node, encoded[row], signed, slot_of, sums)
                    _add_path(nodes, value, node, partners[row], -signed, slot_of, sums)
                split = nodes.split[taken]
