"""A table as consecutive pieces of bounded size, whether it is in memory or in files."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.dataset import require
from reportgen.data.frames import is_one_column, library_of
from reportgen.files.model_inputs import ModelInputs
from reportgen.files.tables import ReadOptions, stream_table
from reportgen.host.unfamiliar import Unfamiliar
from reportgen.models import Schema, as_frame
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.progress import Meter
from reportgen.workflows.reasons.reasoner import Reasoned, Reasoner

FIRST_ROWS = 1000  # on which the trees are checked
# Small enough that the work on a piece adds little to the memory that the libraries take anyway.
_CELLS_AT_ONCE = 250_000
_MOST_ROWS_AT_ONCE = 8000


@dataclass(frozen=True, eq=False)
class Cutter:
    """Makes a piece of consecutive rows."""

    known: ModelInputs
    inputs: list[Hashable]
    id_column: Hashable | None

    def __call__(self, frame: pd.DataFrame, start: int) -> Piece:
        ids = None if self.id_column is None else frame[self.id_column]
        return Piece(self.known.arranged(frame[self.inputs], self.known.carried), ids, start)


class RowSource:
    """Rows in memory. `first` holds the first of them as the model is to be handed them."""

    first: Any
    columns: list[Hashable]
    inputs: list[Hashable]  # those of them that the model is handed
    n_rows: int
    unfamiliar: Unfamiliar | None = None  # known once the rows have been gone through

    def __init__(self, X: Any, known: ModelInputs, id_column: Hashable | None) -> None:
        self._frame = as_frame(X)
        if isinstance(X, pd.DataFrame):
            self._frame = self._frame.set_axis(X.index)
        self.n_rows = len(self._frame)
        self._begin(self._frame.head(FIRST_ROWS), known, id_column)
        if library_of(X) == "polars" and not is_one_column(X):
            if not known.levels_from:
                self.first = X.head(FIRST_ROWS).select(list(self.first.columns))
        elif id_column is None and not isinstance(X, pd.DataFrame):
            self.first = X.tocsr()[:FIRST_ROWS] if hasattr(X, "tocsr") else X[:FIRST_ROWS]

    def pieces(self) -> Iterator[Piece]:
        start = 0
        counts = Unfamiliar()
        for frame in self._frames():
            piece = self._cutter(frame, start)
            if self.unfamiliar is None:
                counts += Unfamiliar.count(piece.rows, self._cutter.known.schema)
            yield piece
            start += len(frame)
        self.unfamiliar = self.unfamiliar or counts

    def total(self, summarise: Callable[[Piece], Any]) -> Any:
        """The sum of every piece's summary, in order."""
        return reduce(add, map(summarise, self.pieces()))

    def results(self, reasoner: Reasoner, meter: Meter) -> Iterator[Reasoned]:
        return map(reasoner, meter.paced(self.pieces()))

    def _frames(self) -> Iterator[pd.DataFrame]:
        step = _rows_at_once(len(self.columns))
        return (self._frame.iloc[start : start + step] for start in range(0, len(self._frame), step))

    def _begin(self, head: pd.DataFrame, known: ModelInputs, id_column: Hashable | None) -> None:
        if id_column is not None:
            require(head, id_column, "The ID option")
        self.columns = list(head.columns)
        self.inputs = input_names(self.columns, known.schema, id_column, known.carried)
        # The model itself is left behind, as a cutter goes with every partition.
        self._cutter = Cutter(replace(known, fitted=None), self.inputs, id_column)
        self.first = self._cutter(head, 0).rows


class FileSource(RowSource):
    def __init__(
        self,
        path: str | PathLike[str],
        known: ModelInputs,
        id_column: Hashable | None,
        reading: ReadOptions,
        target: str | None = None,  # one of the carried columns, to be read as the model's classes
    ) -> None:
        self._stream = stream_table(
            Path(path),
            schema=known.schema,
            named=[str(name) for name in known.carried if name != target],
            target=target,
            verbatim=[] if id_column is None else [str(id_column)],
            options=reading,
            chunk_rows=_rows_at_once(known.schema.width or 1),
        )
        self.n_rows = self._stream.n_rows
        self._begin(next(iter(self._stream)).head(FIRST_ROWS), known, id_column)

    def _frames(self) -> Iterator[pd.DataFrame]:
        return iter(self._stream)


def input_names(
    columns: list[Hashable], expected: Schema, extra: Hashable | None, carried: Sequence[Hashable] = ()
) -> list[Hashable]:
    """The columns to hand to the model, with those that are `carried` beside its own, such as its offset.

    A model that knows its columns only by position cannot be handed the `extra` one.
    """
    if expected.columns and set(expected.columns) <= set(columns):
        return list(dict.fromkeys([*expected.columns, *(name for name in carried if name in columns)]))
    others = [name for name in columns if name not in carried]
    spare = not expected.columns and expected.width in (len(columns) - 1, len(others) - 1)
    return [name for name in columns if not (spare and name == extra)]


def _rows_at_once(width: int) -> int:
    return min(max(_CELLS_AT_ONCE // width, 1), _MOST_ROWS_AT_ONCE)
