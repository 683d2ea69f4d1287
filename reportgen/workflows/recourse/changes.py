"""Many changes to rows, held as arrays, and ways to choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, Ints

UNCHANGED = -1


@dataclass(frozen=True, eq=False)
class Changes:
    row: Ints
    codes: Ints  # changes by columns: the position of the new value among those on offer, or UNCHANGED
    distance: Floats
    excess: Floats  # how far on the adverse side the changed row lies

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Self:
        return type(self)(self.row[chosen], self.codes[chosen], self.distance[chosen], self.excess[chosen])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    @property
    def n_columns(self) -> Ints:
        return (self.codes != UNCHANGED).sum(axis=1)

    @property
    def by_columns(self) -> list[NDArray[np.integer]]:
        """Keys that are equal for changes to the same columns of the same row."""
        return [self.row, *np.packbits(self.codes != UNCHANGED, axis=1).T]

    def spread_out(self, keys: Sequence[NDArray[np.integer]], most: int) -> Self:
        """From each group, the one that comes nearest to passing in each of `most` bands of distance."""
        rank, size = ranks(keys, self.distance)
        # Rounded, lest the order in which a sum was taken decide between equals.
        return self[ranks([*keys, rank * most // size], self.excess.round(9), rank)[0] == 0]


def ranks(keys: Sequence[NDArray[np.integer]], *measures: Floats | Ints) -> tuple[Ints, Ints]:
    """Each item's rank by `measures` among those with equal `keys`, from 0, and how many of those there are."""
    order = np.lexsort([*reversed(measures), *keys])
    is_first = np.arange(len(order)) == 0
    for key in keys:
        is_first[1:] |= key[order[1:]] != key[order[:-1]]
    group = np.cumsum(is_first) - 1
    rank, size = np.empty((2, len(order)), np.intp)
    rank[order] = np.arange(len(order)) - np.flatnonzero(is_first)[group]
    size[order] = np.bincount(group)[group]
    return rank, size
