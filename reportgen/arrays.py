"""The kinds of array that pass between layers."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Bools", "Floats", "Ints"]

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def has_fractions(numbers: "pd.Series") -> bool:
    """Gaps and infinities are none. Arrow's columns have no remainder of their own."""
    return bool((np.abs(np.modf(numbers.to_numpy(float, na_value=np.nan))[0]) > 0).any())
