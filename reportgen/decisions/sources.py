"""A table as consecutive pieces of bounded size, whether it is in memory or in files."""

from collections.abc import Hashable, Iterable, Iterator
from os import PathLike
from typing import Any

import pandas as pd

from reportgen.decisions.reasoner import Piece, Reasoner
from reportgen.decisions.reference import Candidates, Sampler
from reportgen.files.tables import ReadOptions, stream_table
from reportgen.host.rows import require
from reportgen.models import Schema, as_frame
from reportgen.models.frames import library_of

FIRST_ROWS = 1000  # on which the trees are checked
# Small enough that the work on a piece adds little to the memory that the libraries take anyway.
_CELLS_AT_ONCE = 250_000
_MOST_ROWS_AT_ONCE = 8000


class Source:
    """Rows in memory. `first` holds the first of them as the model is to be handed them."""

    first: Any
    columns: list[Hashable]
    n_rows: int | None

    def __init__(self, X: Any, expected: Schema, id_column: Hashable | None) -> None:
        self._frame = as_frame(X)
        if isinstance(X, pd.DataFrame):
            self._frame = self._frame.set_axis(X.index)
        self.n_rows = len(self._frame)
        self._begin(self._frame.head(FIRST_ROWS), expected, id_column)
        if id_column is None and not isinstance(X, pd.DataFrame):
            self.first = X.tocsr()[:FIRST_ROWS] if hasattr(X, "tocsr") else X[:FIRST_ROWS]
        elif library_of(X) == "polars":
            self.first = X.head(FIRST_ROWS).select(list(self.first.columns))

    def pieces(self) -> Iterator[Piece]:
        start = 0
        for frame in self._frames():
            yield as_piece(frame, start, self._inputs, self._id_column)
            start += len(frame)

    def candidates(self, sampler: Sampler) -> Iterable[Candidates]:
        return (sampler.candidates(piece.rows, piece.start) for piece in self.pieces())

    def results(self, reasoner: Reasoner) -> Iterator[pd.DataFrame]:
        return map(reasoner, self.pieces())

    def _frames(self) -> Iterator[pd.DataFrame]:
        step = _rows_at_once(len(self.columns))
        return (self._frame.iloc[start : start + step] for start in range(0, len(self._frame), step))

    def _begin(self, head: pd.DataFrame, expected: Schema, id_column: Hashable | None) -> None:
        if id_column is not None:
            require(head, id_column, "The ID option")
        self.columns, self._id_column = list(head.columns), id_column
        self._inputs = model_inputs(self.columns, expected, id_column)
        self.first = head[self._inputs]


class FileSource(Source):
    def __init__(self, path: str | PathLike[str], expected: Schema, id_column: Hashable | None, reading: ReadOptions):
        self._stream = stream_table(
            path,
            schema=expected,
            verbatim=[] if id_column is None else [str(id_column)],
            options=reading,
            chunk_rows=_rows_at_once(expected.width or 1),
        )
        self.n_rows = self._stream.n_rows
        self._begin(next(iter(self._stream)).head(FIRST_ROWS), expected, id_column)

    def _frames(self) -> Iterator[pd.DataFrame]:
        return iter(self._stream)


def model_inputs(columns: list[Hashable], expected: Schema, extra: Hashable | None) -> list[Hashable]:
    """The columns to hand to the model. One that knows them only by position cannot be handed the `extra` one."""
    if expected.columns and set(expected.columns) <= set(columns):
        return [name for name in columns if name in expected.columns]
    spare = not expected.columns and expected.width == len(columns) - 1
    return [name for name in columns if not (spare and name == extra)]


def as_piece(frame: pd.DataFrame, start: int, inputs: list[Hashable], id_column: Hashable | None) -> Piece:
    return Piece(frame[inputs], None if id_column is None else frame[id_column], start)


def _rows_at_once(width: int) -> int:
    return min(max(_CELLS_AT_ONCE // width, 1), _MOST_ROWS_AT_ONCE)
