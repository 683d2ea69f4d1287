"""Shapley values in which an unknown column takes its value from a reference row.

A mix of a row and a reference reaches a leaf if the `a` columns on which the reference leaves its path come from the
row, and the `b` columns on which the row leaves it come from the reference. No column may be of both kinds. The leaf
then credits each of the first with value * B(a, b + 1), and debits each of the second with value * B(a + 1, b), where
B is the beta function. Two methods find those leaves; the choice depends on the tree and the references alone, so a
row's values do not depend on the rows that come with it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import beta

from reportgen.arrays import Floats
from reportgen.kernels.forest import Forest
from reportgen.kernels.reference_count import FEW_SLOTS, MOST_BREADTH, add_by_counting
from reportgen.kernels.reference_tallies import kept_tally
from reportgen.kernels.reference_walk import add_by_walking

# Counting costs a row a visit to every leaf, and walking costs it a visit to some leaves for each reference.
# Counting gains most where paths have few columns, as many rows then share a pattern.
_NODES_PER_REFERENCE = 64
_BROAD_NODES_PER_ROOT = 120  # with more columns, the limit grows as the square root of the number of references
_FEW_REFERENCES = 256  # for so few, a tally and its sums over subsets would slow a single row down
# In a tree that is both large and broad, most references have a key of their own at most leaves.
_SMALL_TREE = 512  # nodes
_NARROW_TREE = 10  # columns on a path
_LARGEST_NARROW_TREE = 2048
_FEWEST_IN_BUDGET, _MOST_IN_BUDGET = 100, 20_000
_TALLY_STEPS = 2_000_000_000
_BUDGET_CELLS = 1 << 21


def reference_budget(forest: Forest) -> int:
    """The most reference rows that add little to the cost of each explained row, once they have been tallied."""
    if not _repays_a_tally(forest) or forest.breadth > MOST_BREADTH:
        return _FEWEST_IN_BUDGET
    affordable = min(_TALLY_STEPS // max(forest.n_nodes, 1), _BUDGET_CELLS // max(len(forest.source), 1))
    return min(max(affordable, _FEWEST_IN_BUDGET), _MOST_IN_BUDGET)


def against_references(forest: Forest, encoded: Floats, references: Floats) -> Floats:
    """Rows by columns, for a forest with one margin. Each row adds up to its margin less the references' mean."""
    sizes = np.arange(forest.breadth + 1)
    credit = np.zeros((len(sizes), len(sizes)))  # by a and b; the debit is its transpose
    credit[1:] = beta(sizes[1:, None], sizes + 1) / len(references)
    breadth = forest.trees["breadth"]
    if_narrow, if_broad = _NODES_PER_REFERENCE * len(references), _BROAD_NODES_PER_ROOT * len(references) ** 0.5
    counted = (breadth <= MOST_BREADTH) & (forest.trees["size"] <= np.where(breadth <= FEW_SLOTS, if_narrow, if_broad))
    result = np.zeros((len(encoded), forest.n_columns))
    splits = forest.trees["depth"] > 0
    if (chosen := counted & splits).any():
        part = replace(forest, trees=forest.trees[chosen])
        tally = kept_tally(part, references) if _repays_a_tally(part) and len(references) > _FEW_REFERENCES else None
        add_by_counting(part, encoded, references, credit, result, tally)
    if (chosen := ~counted & splits).any():
        add_by_walking(replace(forest, trees=forest.trees[chosen]), encoded, references, credit, result)
    return result


def _repays_a_tally(forest: Forest) -> bool:
    largest = _LARGEST_NARROW_TREE if forest.breadth <= _NARROW_TREE else _SMALL_TREE
    return forest.n_nodes <= largest * len(forest.trees)
