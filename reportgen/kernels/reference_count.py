"""Shapley values against reference rows, by counting: for many references and few columns on a path.

A row meets a leaf only through its pattern: a bit for each column on the path, set if the row leaves the path on it.
So a leaf tallies the references by pattern, works out the shares once for each pattern that the rows have, and each
row looks its shares up.
"""

from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.compiling import inlined, kernel, plain, unsigned
from reportgen.kernels.forest import Forest, Trees
from reportgen.kernels.lanes import NARROW, count_bits, filled, load_narrow, store, where
from reportgen.kernels.nodes import Nodes, aligned_zeros, passes
from reportgen.kernels.tasks import run_all, spans

MOST_BREADTH = 16
_BLOCK = 4096


def add_by_counting(forest: Forest, encoded: Floats, references: Floats, credit: Floats, result: Floats) -> None:
    n_patterns, levels = 1 << forest.breadth, forest.depth + 1

    def work(rows: slice) -> None:
        n_rows = rows.stop - rows.start
        by_feature = plain(np.concatenate([encoded[rows], references]).T)
        patterns = np.empty((levels, n_rows + len(references)), np.uint16)
        path = (np.empty((levels, 2), np.int64), np.empty(MOST_BREADTH, np.int64), patterns)
        tallies = tuple((np.zeros(n_patterns, np.uint32), np.empty(n_patterns + 1, np.uint16)) for _ in range(2))
        table = aligned_zeros(-(-forest.breadth // NARROW), n_patterns, NARROW)
        shares = np.zeros((forest.n_columns, n_rows))
        _add_shares(forest.nodes, forest.trees, forest.outputs.start, by_feature, credit, path, tallies, table, shares)
        result[rows] += shares.T

    most = forest.rows_per_task(_BLOCK, forest.n_nodes / 4, max(encoded.shape[1], forest.n_columns) // 4)
    run_all(work, spans(len(encoded), most), forest.n_jobs)


@inlined
def _tally(patterns: Any, tally: Any) -> int:
    """Counts each pattern, lists the distinct ones, and returns their number. The counts must start at zero."""
    counts, distinct = tally
    n_distinct = 0
    for pattern in patterns:
        if not counts[pattern]:
            distinct[n_distinct] = pattern
            n_distinct += 1
        counts[pattern] += 1
    return n_distinct


@inlined
def _fill_table(value: float, patterns: Any, n_rows: int, n_slots: int, credit: Floats, tallies: Any, table: Floats):
    """Sets each column's share of a leaf, for each pattern that the rows have."""
    (row_counts, row_patterns), (counts, reference_patterns) = tallies
    n_references = _tally(patterns[n_rows:], tallies[1])
    for pattern in row_patterns[: _tally(patterns[:n_rows], tallies[0])]:
        row_counts[pattern] = 0
        b = count_bits(pattern)
        for run in range((n_slots + NARROW - 1) // NARROW):
            nothing = credits = filled(load_narrow(table, (0, 0)), 0.0)
            debit = 0.0
            for other in reference_patterns[:n_references]:
                a, count = unsigned(count_bits(other)), counts[other] * (other & pattern == 0)
                credits = credits + where(other >> run * NARROW, count * credit[a, unsigned(b)], nothing)
                debit += count * credit[unsigned(b), a]
            store(table, (run, pattern), where(pattern >> run * NARROW, -debit, credits) * value)
    for other in reference_patterns[:n_references]:
        counts[other] = 0


@kernel
def _add_shares(
    nodes: Nodes,
    trees: Trees,
    output: int,
    by_feature: Floats,
    credit: Floats,
    path: Any,
    tallies: Any,
    table: Floats,
    shares: Floats,
) -> None:
    """Depth first. Each place on the stack has a node, its number of columns, and the rows' and references' patterns."""
    stack, columns, patterns = path
    n_rows = shares.shape[1]
    for tree in trees:
        stack[0, 0], stack[0, 1], top = tree.root, 0, 0
        for member in range(patterns.shape[1]):
            patterns[0, member] = 0
        while top >= 0:
            node, n_slots, own = stack[top, 0], stack[top, 1], patterns[top]
            split = nodes.split[node]
            if not split.child:
                _fill_table(nodes.value[node, output], own, n_rows, n_slots, credit, tallies, table)
                for slot in range(n_slots):
                    column_shares, by_pattern = shares[columns[slot]], table[slot // NARROW, :, slot % NARROW]
                    for row in range(n_rows):
                        column_shares[row] += by_pattern[own[row]]
                top -= 1
                continue
            slot = 0
            while slot < n_slots and columns[slot] != split.column:
                slot += 1
            columns[slot] = split.column
            values, other, bit = by_feature[split.feature], patterns[top + 1], np.uint16(1 << slot)
            for member in range(len(own)):
                passed, pattern = passes(nodes, split, values[member]), own[member]
                own[member] = pattern if passed else pattern | bit
                other[member] = pattern | bit if passed else pattern
            stack[top, 0], stack[top + 1, 0] = split.child + 1, split.child
            stack[top, 1] = stack[top + 1, 1] = max(n_slots, slot + 1)
            top += 1
