"""The offset that a model was fitted with, and must be called with."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.targets import as_finite
from reportgen.data.use import Use
from reportgen.errors import InputError

_SAME_OFFSET = 1e-5


@dataclass(frozen=True)
class Offset:
    """What is added on the raw scale. Per unit of exposure, that is the offset less the log of the exposure.

    That is usually one `constant` for all rows, and the model is then a plain model of a rate. Otherwise it is one
    more input, which comes after the model's own.
    """

    column: Hashable
    exposure: Hashable | None
    constant: float | None = None

    @classmethod
    def of(cls, use: Use, frame: pd.DataFrame) -> "Offset":
        offset = cls(use.offset, use.exposure)
        amounts = offset.amounts(frame)
        if use.exposure is None or np.ptp(amounts) > _SAME_OFFSET:
            return offset
        return replace(offset, constant=round(float(np.median(amounts)), 7))

    @property
    def input_name(self) -> Hashable:
        return self.column if self.exposure is None else f"{self.column} less log {self.exposure}"

    def is_in(self, frame: pd.DataFrame) -> bool:
        return all(name is None or name in frame.columns for name in (self.column, self.exposure))

    def amounts(self, frame: pd.DataFrame) -> Floats:
        if not self.is_in(frame):
            raise InputError(f"The rows lack the model's offset, {self.input_name!r}. Give it with every table.")
        amounts = as_finite(frame[self.column], "offset")
        if self.exposure is None:
            return amounts
        exposure = as_finite(frame[self.exposure], "exposure")
        if (exposure <= 0).any():
            raise InputError(
                f"With an offset, the exposure in {self.exposure!r} must be above 0. Leave other rows out."
            )
        return amounts - np.log(exposure)

    def check(self, frame: pd.DataFrame) -> None:
        """Later rows must bear out what the first ones showed."""
        assert self.constant is not None
        if self.is_in(frame) and np.abs(self.amounts(frame) - self.constant).max() > 2 * _SAME_OFFSET:
            raise InputError(
                f"In some rows the offset {self.column!r} is the log of {self.exposure!r}, give or take a constant, "
                "and in others it is not. Compute it in the same way throughout."
            )
