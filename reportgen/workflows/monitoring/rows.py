"""The new rows, from memory, files or Dask, in pieces that carry their outcomes."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.frames import library_of
from reportgen.data.targets import as_series, check_same_order
from reportgen.errors import InputError, suggest
from reportgen.files.model_inputs import ModelInputs
from reportgen.files.names import loose
from reportgen.files.tables import ReadOptions, column_names
from reportgen.models import Schema
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.run import load_cluster, source_of
from reportgen.workflows.reasons.sources import FileSource, RowSource

OUTCOMES = "reportgen: y"  # the column of a piece for outcomes that were given beside the rows


@dataclass(frozen=True, eq=False)
class NewRows:
    source: RowSource
    target: Hashable | None  # the column of each piece that holds its outcomes
    beside: pd.Series | None  # outcomes that are not in the source

    @property
    def first(self) -> Any:
        """The first rows without their outcomes, as the model is to be handed them."""
        first = self.source.first
        if self.target is None or self.target not in getattr(first, "columns", ()):
            return first
        return first.drop(columns=[self.target]) if isinstance(first, pd.DataFrame) else first.drop(self.target)

    def total(self, summarise: Callable[[Piece], Any], scheduler: str | None = None) -> Any:
        if scheduler is not None:
            cluster = load_cluster()
            with (
                cluster.connected(scheduler) as client,
                closing(cluster.on_workers(client, summarise, self._pieces())) as results,
            ):
                return reduce(add, results)
        return self.source.total(summarise) if self.beside is None else reduce(add, map(summarise, self._pieces()))

    def _pieces(self) -> Iterator[Piece]:
        for piece in self.source.pieces():
            if self.beside is not None:
                own = self.beside.iloc[piece.start : piece.start + len(piece.rows)].set_axis(piece.rows.index)
                piece = replace(piece, rows=pd.concat([piece.rows, own.rename(self.target)], axis=1))
            yield piece


def is_path(X: Any) -> bool:
    return isinstance(X, str | PathLike)


def has_column(X: Any, reading: ReadOptions) -> Callable[[Hashable], bool]:
    if not is_path(X):
        return list(getattr(X, "columns", ())).__contains__
    names = set(map(loose, column_names(Path(X), Schema(), reading, ())))
    return lambda name: loose(name) in names


def open_rows(
    X: Any, y: Any, known: ModelInputs, roles: Sequence[Hashable], reading: ReadOptions, output: Any
) -> NewRows:
    """`y` holds the outcomes, or names their column. `output` is the position of the one that is followed."""
    if library_of(y) == "dask" and library_of(X) == "dask":
        X, y = X.assign(**{OUTCOMES: y}), OUTCOMES
    target = y if isinstance(y, str) else None
    if library_of(X) == "dask" and y is not None and target is None:
        raise InputError("With a Dask DataFrame, give y as a Dask Series, or as the name of its column.")
    carried = (*roles, *([] if target is None else [target]))
    if not is_path(X):
        columns = list(getattr(X, "columns", ()))
        for name in carried:
            if name not in columns:
                raise InputError(f"The new rows have no column {name!r}. {suggest(name, columns)}")
    if target is not None and target in (*known.schema.columns, *roles):
        raise InputError(f"{target!r} is one of the model's inputs or has another role, so it cannot be the target.")
    known = replace(known, carried=carried)
    source = FileSource(X, known, None, reading, target) if is_path(X) else source_of(X, known, None, reading)
    if y is None or target is not None:
        return NewRows(source, target, None)
    check_same_order(X, y)
    n_targets = y.shape[1] if len(getattr(y, "shape", ())) == 2 else 1
    return NewRows(source, OUTCOMES, as_series(y, source.n_rows, n_targets, output if n_targets > 1 else 0))
