"""How a column is binned. Bin 0 holds missing values, and the last bin holds levels that training never saw."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from reportgen import adapters


@dataclass(frozen=True, eq=False)
class BinOfLevel(adapters.Levels):
    """Codes each level by its bin. The model knows all levels as text, whatever their type."""

    bins: dict[str, int] = field(default_factory=dict)
    given_type: Any = None  # of the column in the user's rows

    def codes(self, values: Any) -> Any:
        places, met = pd.factorize(values)
        # Setting a value can make floats of whole numbers or booleans. The model is handed them in their own type.
        if self.given_type.kind in "iub" and met.dtype.kind == "f" and (places >= 0).all():
            met = [self.given_type.type(level) if self.given_type.type(level) == level else level for level in met]
        unseen = max(self.bins.values(), default=0) + 1
        found = [self.bins.get(_as_text(level), unseen) for level in met]
        return np.array([*found, np.nan])[places]


@dataclass(frozen=True)
class Axis:
    """A column at one of its resolutions: pairs have coarser bins than main effects."""

    column: int
    resolution: int
    thresholds: Any = field(compare=False)  # the highest value in bin 1, in bin 2, and so on up to the last but one
    levels: adapters.Levels | None = field(compare=False)

    @classmethod
    def of(cls, estimator: Any, column: int, n_columns_in_term: int, given_type: Any) -> "Axis":
        resolution = min(len(estimator.bins_[column]), n_columns_in_term) - 1
        bins = estimator.bins_[column][resolution]
        if isinstance(bins, dict):
            between_bins = np.arange(max(bins.values(), default=0)) + 1.5
            return cls(
                column, resolution, between_bins, BinOfLevel(pd.Index(list(bins)), bins=bins, given_type=given_type)
            )
        return cls(column, resolution, np.nextafter(bins, -np.inf), None)  # a value on a cut is in the bin above


def _as_text(level: Any) -> str:
    if isinstance(level, bool | np.bool_):
        return _own_spelling(bool(level))
    if isinstance(level, float | np.floating):
        text = str(float(level) + 0.0)
        return text.removesuffix(".0") if _own_spelling(2.0) == "2" else text
    return str(level)


@cache
def _own_spelling(level: bool | float) -> str:
    """Releases of interpret differ in whether they write True or 1, and 2.0 or 2."""
    from interpret.utils import EBMPreprocessor

    return next(iter(EBMPreprocessor(feature_types=["nominal"]).fit(pd.DataFrame({"level": [level]})).bins_[0]))
