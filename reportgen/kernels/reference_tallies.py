"""Keeps the tallies of the last references that a forest met, as callers bring them again with each batch of rows."""

import weakref
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels.forest import Forest
from reportgen.kernels.nodes import Indices
from reportgen.kernels.reference_count import tally_references


@dataclass(frozen=True, eq=False)
class _Tallies:
    references: Floats
    by_trees: dict[bytes, Indices | None] = field(default_factory=dict)  # each margin has trees of its own


_by_splits: dict[int, _Tallies] = {}  # by the identity of a forest's splits, for as long as they live


def kept_tally(forest: Forest, references: Floats) -> Indices | None:
    """`references` must never be changed afterwards. Threads need no lock: at worst, two make the same tally."""
    splits = id(forest.nodes.split)
    kept = _by_splits.get(splits)
    if kept is None:
        weakref.finalize(forest.nodes.split, _by_splits.pop, splits, None)
    if kept is None or not _identical(kept.references, references):
        kept = _by_splits[splits] = _Tallies(references)
    trees = forest.trees["root"].tobytes()
    if trees not in kept.by_trees:
        kept.by_trees[trees] = tally_references(forest, references)
    return kept.by_trees[trees]


def _identical(first: Floats, second: Floats) -> bool:
    return first is second or np.array_equal(first.view(np.uint64), second.view(np.uint64))
