"""The one form in which every library's trees reach the kernels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """One tree, an entry per node, with the root at 0. Nodes that the root cannot reach are ignored.

    A row with value x in `feature` goes left
    - if x is NaN: when `missing_left`;
    - at a node whose `category_set` is not -1: when bit x of that row of `left_categories` is set
      (x is a whole number from 0; one beyond the row's last bit is not set);
    - otherwise: when x <= `threshold`.
    """

    left: Ints  # LEAF at a leaf
    right: Ints
    feature: Ints
    threshold: Floats
    missing_left: Bools
    cover: Floats  # training weight; only the leaves' is read
    value: Floats  # nodes by margins, already scaled so that trees add up; only the leaves' is read
    first_margin: int = 0  # the margin to which the first column of `value` adds
    category_set: Ints | None = None
    left_categories: NDArray[np.uint32] = field(default_factory=lambda: np.zeros((0, 0), np.uint32))


@dataclass(frozen=True, eq=False)
class LazyTrees(Sequence[Tree]):
    """Trees that are made whenever they are asked for, so that a large forest is never held twice. It must pickle."""

    make: Callable[[Any], Tree]
    sources: Sequence[Any]

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Tree]:
        return map(self.make, self.sources)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.sources[index]
        return LazyTrees(self.make, chosen) if isinstance(index, slice) else self.make(chosen)


def map_trees(change: Callable[[Tree], Tree], trees: Sequence[Tree]) -> Sequence[Tree]:
    """Each tree after a change, which must pickle. Lazy trees stay lazy."""
    return LazyTrees(change, trees) if isinstance(trees, LazyTrees) else [*map(change, trees)]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Margins = `base` + the value of the leaf that the row reaches in each tree.

    All trees have the same number of value columns: one, or one for each margin.
    """

    trees: Sequence[Tree]
    base: Floats
    n_features: int
