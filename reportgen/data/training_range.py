"""Which values of a column the training rows never had, and in what way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.data.column import Column
from reportgen.stats import beyond_range

_ROUNDING = 1e-12  # relative: 1.86 + 0.1 is not above 1.96
_MOST_CODES = 60
_ROWS_FOR_A_CODE = 10


@dataclass(frozen=True, eq=False)
class Unseen:
    """A flag for each value. At most one of them is set."""

    below: Bools
    above: Bools
    new_level: Bools  # never for text that is always new; any value, if the column was always missing
    new_code: Bools  # within the range, in a column of a few whole numbers, which may be a category
    new_missing: Bools

    @property
    def outside(self) -> Bools:
        """Beyond the range, or of a new level."""
        return self.below | self.above | self.new_level


class TrainingRange:
    """What a column held in the training rows or, if those were not given, in the rows under review."""

    def __init__(self, column: Column) -> None:
        self._column = column
        train = column.train
        known = column.values if train is None else train
        self._filled = known.dropna()
        self._had_missing = len(self._filled) < len(known)
        self._by_level = column.kind == "category" or self._filled.empty
        self._numbers = np.empty(0) if self._by_level else np.unique(column.numbers(self._filled))

    @property
    def always_missing(self) -> bool:
        return self._filled.empty

    def unseen(self, values: pd.Series | None = None) -> Unseen:
        """For these values, or for those of the rows under review."""
        column = self._column
        values = column.values if values is None else values
        missing = values.isna().to_numpy()
        below, above, new_level, new_code = np.zeros((4, len(values)), bool)
        if self.always_missing:
            new_level = ~missing
        elif not self._by_level:
            numbers = column.numbers(values)
            below = beyond_range(_nudged(numbers, 1), self._numbers) < 0
            above = beyond_range(_nudged(numbers, -1), self._numbers) > 0
            if self._holds_codes:
                new_code = ~(missing | below | above | np.isin(numbers, self._numbers))
        elif not column.always_new:
            levels = pd.Index(self._filled.astype(object).unique(), object)
            new_level = ~(missing | values.astype(object).isin(levels).to_numpy())
        return Unseen(below, above, new_level, new_code, missing & (not self._had_missing))

    @property
    def _holds_codes(self) -> bool:
        are_few = len(self._numbers) <= min(_MOST_CODES, len(self._filled) / _ROWS_FOR_A_CODE)
        return self._column.kind == "number" and are_few and bool((self._numbers == self._numbers.round()).all())


def _nudged(numbers: Floats, direction: int) -> Floats:
    """Moved by what arithmetic may have lost. Whole numbers are exact."""
    return np.where(numbers == numbers.round(), numbers, numbers * (1 + direction * _ROUNDING * np.sign(numbers)))
