"""Whether a row's prediction depends on that row alone, as every explanation assumes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats
from reportgen.models import Model

# As shares of the standard deviation of the predictions.
_ROUNDING = 1e-3
_MOST_TOLERATED = 0.1


@dataclass(frozen=True)
class Unsteadiness:
    random: bool  # otherwise a prediction depends on the rows that come with it
    size: float

    @property
    def spoils_explanations(self) -> bool:
        return self.size > _MOST_TOLERATED

    def __str__(self) -> str:
        cause = "from one call to the next" if self.random else "with the other rows that come with it"
        cure = "Fix its random seed" if self.random else "Have it use only what it learnt in training"
        return (
            f"The model's prediction for a row changes {cause}, typically by {words.percent(self.size)} of the "
            f"predictions' standard deviation. {cure}."
        )


def measure_unsteadiness(model: Model, rows: pd.DataFrame, predicted: Floats) -> Unsteadiness | None:
    """Asks again for the first half of the rows, in reverse order."""
    again = np.arange((len(rows) + 1) // 2)[::-1]
    second = model.predict(rows.iloc[again])
    size = _relative_change(predicted[again], second, predicted)
    if size <= _ROUNDING:
        return None
    third = model.predict(rows.iloc[again])
    return Unsteadiness(_relative_change(second, third, predicted) > _ROUNDING, size)


def _relative_change(first: Floats, second: Floats, predicted: Floats) -> float:
    change = first - second
    change = change[np.isfinite(change).all(axis=1)]
    if not change.any():
        return 0.0
    predicted = predicted[np.isfinite(predicted).all(axis=1)]
    # Where all rows get the same prediction, single precision is the measure.
    variance = max(predicted.var(axis=0).sum(), np.square(1e-3 * np.abs(predicted).max()))
    return float(np.sqrt(np.square(change).mean(axis=0).sum() / variance))
