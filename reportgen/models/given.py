"""A column of predictions in place of a model."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reportgen.data.frames import as_frame
from reportgen.errors import Unexplainable
from reportgen.models.description import Description
from reportgen.models.model import Model
from reportgen.models.scores import ScoreMeaning

NEEDS_THE_MODEL = "It needs the model itself, and only its predictions were given."


@dataclass(frozen=True)
class ColumnOfPredictions:
    name: Hashable

    def __call__(self, rows: pd.DataFrame) -> pd.Series:
        return rows[self.name]


class GivenPredictions(Model):
    """It answers for rows that come with their prediction, and for no others."""

    is_given = True

    def __init__(self, fitted: ColumnOfPredictions, X: Any, meaning: ScoreMeaning | None = None) -> None:
        super().__init__(fitted, as_frame(X)[[fitted.name]], meaning)
        self.description = Description("given predictions", "", (), {})

    def rows(self, X: Any) -> pd.DataFrame:
        frame = X if isinstance(X, pd.DataFrame) and X.columns.empty else as_frame(X)  # there may be no other column
        if self.fitted.name not in frame.columns:
            raise Unexplainable(NEEDS_THE_MODEL)
        return frame[[self.fitted.name]]
