"""How much each row counts, and which rows are not independent of each other."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from reportgen.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Design:
    """The sampling design. Index it and multiply it as you would its `weights`, and pass it in their place.

    Errors are then clustered by entity, and metrics that are defined on totals can undo the exposure.
    """

    weights: Floats  # which include any exposure
    entities: Ints | None = None  # a code from 0 for each row
    exposure: Floats | None = None

    __array_priority__ = 1  # so that an array times a design is a design

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Any) -> Self:
        entities, exposure = (None if part is None else part[rows] for part in (self.entities, self.exposure))
        return type(self)(self.weights[rows], entities, exposure)

    def __mul__(self, factors: Any) -> Self:
        return replace(self, weights=self.weights * factors)

    __rmul__ = __mul__

    @property
    def row_weights(self) -> Floats:
        """Without the exposure, for a share of rows."""
        return self.weights if self.exposure is None else self.weights / self.exposure

    @property
    def by_row(self) -> Self:
        """Without the exposure, since a decision is made, or an interval holds, once for a row."""
        return replace(self, weights=self.row_weights, exposure=None)

    @property
    def units(self) -> int:
        """How many entities have weight, or else how many rows. Privacy's "five rows" is five of these."""
        counted = self.weights > 0
        return int(np.count_nonzero(counted)) if self.entities is None else len(np.unique(self.entities[counted]))


Weights: TypeAlias = Floats | Design | None


def as_design(weights: Weights, rows: int) -> Design:
    return weights if isinstance(weights, Design) else Design(np.ones(rows) if weights is None else weights)
