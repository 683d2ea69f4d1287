"""Shapley values against reference rows, by walking: for few references or many columns on a path.

A row goes down a tree with a set of references, held as a mask. Where some of them part from it on a new column, the
walk forks: on one side that column follows the row, and on the other it follows those references. A column is
credited or debited with all the leaves reached while its fork is open.
"""

from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import inlined, kernel, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import WIDE, count_bits, load_wide
from reportgen.kernels.nodes import Masks, Nodes, in_lanes, passes, passing_lanes
from reportgen.kernels.tasks import run_all

_BLOCK = 256
_AT_ONCE = 2 * WIDE
_UNDECIDED, _ROW, _REFERENCE = range(3)
_VISIT = np.dtype(
    [
        ("references", np.uint64),
        ("node", np.uint32),
        ("n_forks", np.uint32),  # open above it
        ("column", np.uint32),
        ("follows", np.uint32),  # what `column` follows from here on, if the visit opens a fork
    ]
)


def add_by_walking(forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats) -> None:
    batches = [references[start : start + _AT_ONCE] for start in range(0, len(references), _AT_ONCE)]
    lanes = [(in_lanes(batch, WIDE), np.uint64((1 << len(batch)) - 1)) for batch in batches]
    output, steps = forest.outputs.start, min(20 * forest.n_nodes, 60 * forest.walk_steps * len(batches[0]))

    def work(rows: slice) -> None:
        passing = np.empty(forest.trees["size"].max(), np.uint64)
        forks = (np.empty(forest.breadth, np.uint32), np.empty((forest.breadth + 1, 2)))
        space = (np.empty(2 * forest.depth + 3, _VISIT), np.zeros(forest.n_columns, np.uint8), *forks)
        for batch in lanes:
            for trees in forest.in_stages(steps * len(result[rows])):
                _add_shares(forest.nodes, trees, output, encoded[rows], batch, credit, passing, space, result[rows])

    run_all(work, forest.row_blocks(len(encoded), _BLOCK, steps * len(batches), encoded.shape[1]), forest.n_jobs)


@inlined
def _push(stack: Any, top: Any, references: Any, node: Any, n_forks: Any, column: Any, follows: Any) -> Any:
    """Keeps the visit only if some reference makes it."""
    visit = stack[top]
    visit.references, visit.node, visit.n_forks, visit.column, visit.follows = (
        references,
        node,
        n_forks,
        column,
        follows,
    )
    return top + unsigned(references != 0)


@inlined
def _close_fork(n_forks: Any, space: Any, shares: Floats) -> Any:
    """`sums[k]` holds the credits and debits of the leaves reached under the kth open fork. Returns its side."""
    _, follows, columns, sums = space
    outer = n_forks - unsigned(1)
    column = columns[outer]
    side = follows[column]
    shares[column] += sums[n_forks, unsigned(side == _REFERENCE)]
    sums[outer, 0] += sums[n_forks, 0]
    sums[outer, 1] += sums[n_forks, 1]
    follows[column] = _UNDECIDED
    return side


@inlined
def _walk(
    nodes: Nodes,
    root: Any,
    value: Floats,
    row: Floats,
    everyone: Any,
    credit: Floats,
    passing: Masks,
    space: Any,
    shares: Floats,
) -> None:
    stack, follows, columns, sums = space
    one = unsigned(1)
    n_forks = a = unsigned(0)
    sums[0, 0] = sums[0, 1] = 0
    top = _push(stack, unsigned(0), everyone, root, n_forks, 0, _UNDECIDED)
    while top:
        top -= one
        visit = stack[top]
        references, node = visit.references, unsigned(visit.node)
        while n_forks > visit.n_forks:
            a -= unsigned(_close_fork(n_forks, space, shares) == _ROW)
            n_forks -= one
        if visit.follows != _UNDECIDED:
            columns[n_forks], follows[visit.column] = visit.column, visit.follows
            a += unsigned(visit.follows == _ROW)
            n_forks += one
            sums[n_forks, 0] = sums[n_forks, 1] = 0
        while nodes.split[node].child:
            split = nodes.split[node]
            passed = passes(nodes, split, row[split.feature])
            with_row, against = split.child + passed, split.child + (passed ^ one)
            side = follows[split.column]
            parting = (passing[node - root] ^ -passed) & references if side != _ROW else unsigned(0)
            node = with_row
            if parting:
                fresh = side == _UNDECIDED
                top = _push(stack, top, parting, against, n_forks, split.column, _REFERENCE if fresh else _UNDECIDED)
                top = _push(stack, top, parting if fresh else unsigned(0), with_row, n_forks, split.column, _ROW)
                references ^= parting
                if not references:
                    break
        weight = value[node] * count_bits(references)
        sums[n_forks, 0] += weight * credit[a, n_forks - a]
        sums[n_forks, 1] -= weight * credit[n_forks - a, a]
    while n_forks:
        _close_fork(n_forks, space, shares)
        n_forks -= one


@kernel
def _add_shares(
    nodes: Nodes,
    trees: Trees,
    output: int,
    encoded: Floats,
    batch: Any,
    credit: Floats,
    passing: Masks,
    space: Any,
    shares: Floats,
) -> None:
    references, everyone = batch
    for tree in trees:
        for place in range(tree.size):
            split = nodes.split[tree.root + place]
            passing[place] = 0
            for block in range(len(references)):
                lanes = load_wide(references, (block, split.feature))
                mask = passing_lanes(nodes, split, lanes, references[block, split.feature])
                passing[place] |= mask << unsigned(block * WIDE)
        for row in range(len(encoded)):
            value, root = nodes.value[:, output], unsigned(tree.root)
            _walk(nodes, root, value, encoded[row], everyone, credit, passing, space, shares[row])
