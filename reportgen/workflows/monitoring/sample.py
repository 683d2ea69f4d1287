"""A sample of bounded size of the rows' scores and outcomes, which does not depend on how the rows were split."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.estimation.design import Design

_MOST_ROWS = 100_000
_MOST_CELLS = 1_000_000
_FEWEST_DAYS = 20  # to measure how they differ


@dataclass(frozen=True, eq=False)
class Scores:
    """Rows as a metric takes them: `metric(truth, predicted, design, decided)`."""

    predicted: Floats
    decided: Ints | None
    truth: Floats | Ints | None
    design: Design
    adjustments: Floats | None = None  # of each row's calibration, for its leading columns
    benchmark: Floats | None = None  # the owner's rival predictions, with gaps where there is none

    def __len__(self) -> int:
        return len(self.predicted)

    def __getitem__(self, rows: Any) -> "Scores":
        parts = (self.decided, self.truth, self.adjustments, self.benchmark)
        decided, truth, adjustments, benchmark = (None if part is None else part[rows] for part in parts)
        return Scores(self.predicted[rows], decided, truth, self.design[rows], adjustments, benchmark)


@dataclass(frozen=True, eq=False)
class Sample:
    """It keeps the rows with the least keys, which are hashes of their positions. Two add up to that of both."""

    keys: np.ndarray[Any, np.dtype[np.uint64]]
    slots: Ints
    predicted: Floats
    weights: Floats
    decided: Ints | None
    truth: Floats | Ints | None
    exposure: Floats | None
    entities: np.ndarray[Any, np.dtype[np.uint64]] | None  # as hashes
    adjustments: Floats | None
    days: Floats | None  # since 1970
    benchmark: Floats | None = None

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, **{name: part[rows] for name, part in self._parts().items()})

    def __add__(self, other: Self) -> Self:
        if not (len(self.keys) and len(other.keys)):
            return self if len(self.keys) else other
        if len(self.keys) >= self._most:
            other = other[other.keys < self.keys.max()]
        both = {name: np.concatenate([part, getattr(other, name)]) for name, part in self._parts().items()}
        return replace(self, **both).bounded()

    def bounded(self) -> Self:
        if len(self.keys) <= self._most:
            return self
        return self[self.keys < np.partition(self.keys, self._most)[self._most]]

    def scores(self, slot: int | None = None) -> Scores:
        """Of one period, or of all. They are in the order of their keys, so that the first few are a sample too."""
        own = self if slot is None else self[self.slots == slot]
        own = own[np.argsort(own.keys)]
        entities = None if own.entities is None else pd.factorize(own.entities)[0]
        if entities is None and own.days is not None:  # the rows of a day share its weather, news and faults
            days, distinct = pd.factorize(own.days)
            if len(distinct) >= _FEWEST_DAYS:
                entities = np.where(days < 0, len(distinct) + np.arange(len(days)), days)
        design = Design(own.weights, entities, own.exposure)
        return Scores(own.predicted, own.decided, own.truth, design, own.adjustments, own.benchmark)

    @property
    def _most(self) -> int:
        return min(_MOST_ROWS, _MOST_CELLS // (self.predicted.shape[1] if self.predicted.ndim > 1 else 1))

    def _parts(self) -> dict[str, Any]:
        return {field.name: part for field in fields(self) if (part := getattr(self, field.name)) is not None}
