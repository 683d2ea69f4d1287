"""How a column is binned. Bin 0 holds missing values, and the last bin holds levels that training never saw."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from reportgen import adapters


@dataclass(frozen=True, eq=False)
class BinOfLevel(adapters.Levels):
    """Codes each level by its bin. The model knows all levels as text, whatever their type."""

    bins: dict[str, int] = field(default_factory=dict)

    def codes(self, values: Any) -> Any:
        places, met = pd.factorize(values)
        unseen = max(self.bins.values(), default=0) + 1
        found = [next((self.bins[text] for text in _spellings(level) if text in self.bins), unseen) for level in met]
        return np.array([*found, np.nan])[places]


@dataclass(frozen=True)
class Axis:
    """A column at one of its resolutions: pairs have coarser bins than main effects."""

    column: int
    resolution: int
    thresholds: Any = field(compare=False)  # the highest value in bin 1, in bin 2, and so on up to the last but one
    levels: adapters.Levels | None = field(compare=False)

    @classmethod
    def of(cls, estimator: Any, column: int, n_columns_in_term: int) -> "Axis":
        resolution = min(len(estimator.bins_[column]), n_columns_in_term) - 1
        bins = estimator.bins_[column][resolution]
        if isinstance(bins, dict):
            between_bins = np.arange(max(bins.values(), default=0)) + 1.5
            return cls(column, resolution, between_bins, BinOfLevel(pd.Index(list(bins)), bins=bins))
        return cls(column, resolution, np.nextafter(bins, -np.inf), None)  # a value on a cut is in the bin above


def _spellings(level: Any) -> list[str]:
    """Releases of interpret differ in whether they write True or 1, and 1.0 or 1."""
    if not isinstance(level, Real | np.bool_):
        return [str(level)]
    plain = level.item() if isinstance(level, np.generic) else level
    return [str(plain), str(float(plain) + 0.0).removesuffix(".0")]
