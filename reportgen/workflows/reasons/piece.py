"""The unit in which a table is worked through."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive rows of the table."""

    rows: pd.DataFrame  # what the model is given
    ids: pd.Series | None
    start: int  # the position of the first

    def __getitem__(self, span: slice) -> "Piece":
        ids = None if self.ids is None else self.ids.iloc[span]
        return Piece(self.rows.iloc[span], ids, self.start + span.start)
