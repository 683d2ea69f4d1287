"""The one table reader that all commands share.

A table is gone through twice. The first pass learns how each column is written and raises any question about it; the
second converts. So a stream has the same types in every chunk, and fails before its first chunk or not at all.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.files.cells.reader import Convert
from reportgen.files.cells.survey import Cells
from reportgen.files.cells.written import UnknownColumn
from reportgen.files.columns import plan_column
from reportgen.files.formats.opening import count_rows, open_source, table_files
from reportgen.files.formats.source import ROW, regrouped, reporting_failure
from reportgen.files.names import Request, loose, match_columns
from reportgen.files.read_options import ReadOptions
from reportgen.limits import MAX_FILE_BYTES
from reportgen.models.schema import Schema

__all__ = ["ReadOptions", "count_rows", "read_table", "stream_table"]

NO_MODEL = Schema()
NO_OPTIONS = ReadOptions()


def read_table(
    path: str | Path,
    *,
    schema: Schema = NO_MODEL,
    named: Sequence[str] = (),
    target: str | None = None,
    verbatim: Sequence[str] = (),
    ignore: Sequence[str] = (),
    options: ReadOptions = NO_OPTIONS,
) -> pd.DataFrame:
    """A file, or a folder of files, with its columns spelt and typed as the model and the command line expect.

    `named` columns must be present. `verbatim` ones stay as written, unless the model needs them otherwise.
    `ignore` ones must be present and are left out, unless they are also named. Rows with no target are kept.
    """
    files = table_files(path)
    if sum(file.stat().st_size for file in files) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 10**9} GB for a table that is read whole. "
            "A sample of its rows will do for a report."
        )
    table = _Table(files, Request(schema, target, (*named,), (*verbatim,), (*ignore,), options.text), options)
    blocks = list(table.blocks(table.columns))
    converters = table.survey(blocks)
    return table.frame(pa.concat_tables(block for _, block in blocks), converters)


def stream_table(
    path: str | Path,
    *,
    schema: Schema = NO_MODEL,
    named: Sequence[str] = (),
    target: str | None = None,
    verbatim: Sequence[str] = (),
    ignore: Sequence[str] = (),
    options: ReadOptions = NO_OPTIONS,
    chunk_rows: int = 50_000,
) -> Iterator[pd.DataFrame]:
    """What `read_table` gives, in consecutive slices whose index runs on. Memory does not grow with the table."""
    if chunk_rows < 1:
        raise InputError(f"A chunk must have at least one row, not {chunk_rows}.")
    table = _Table(
        table_files(path), Request(schema, target, (*named,), (*verbatim,), (*ignore,), options.text), options
    )
    surveyed = [name for name, column in table.columns.items() if column.reader.surveys]
    converters = table.survey(table.blocks(surveyed))
    chunks = regrouped((block for _, block in table.blocks(table.columns)), chunk_rows)
    return (table.frame(chunk, converters, start=index * chunk_rows) for index, chunk in enumerate(chunks))


class _Table:
    """The files of one table, and how each of its columns is to be read."""

    def __init__(self, files: list[Path], request: Request, options: ReadOptions) -> None:
        self._sources = [open_source(file, request, options) for file in files]
        self._matches = [match_columns(source.header, request, source.path) for source in self._sources]
        # Columns that nobody asked for take their spelling from the first file.
        spelling = {loose(name): name for name in self._matches[0]}
        self._matches = [
            {
                name if name in self._matches[0] else spelling.get(loose(name), name): match
                for name, match in matches.items()
            }
            for matches in self._matches
        ]
        places = list(zip(self._sources, self._matches, strict=True))
        self.columns = {
            name: plan_column(
                name, [(source, found[name]) for source, found in places if name in found], request, options
            )
            for name in dict.fromkeys(name for matches in self._matches for name in matches)
        }
        self._keys = {name: str(position) for position, name in enumerate(self.columns)}

    def blocks(self, names: Collection[Hashable]) -> Iterator[tuple[Path, pa.Table]]:
        """These columns of every file, in blocks that all have the same layout."""
        for source, matches in zip(self._sources, self._matches, strict=True):
            with reporting_failure(source.path):
                for block in source.blocks([matches[name].position for name in names if name in matches]):
                    columns = {ROW: block[ROW]}
                    for name in names:
                        cells = block[str(matches[name].position)] if name in matches else pa.nulls(len(block))
                        to = self.columns[name].arrow_type
                        columns[self._keys[name]] = cells if cells.type == to else cells.cast(to, safe=False)
                    yield source.path, pa.table(columns)

    def survey(self, blocks: Iterable[tuple[Path, pa.Table]]) -> dict[Hashable, Convert]:
        rows = 0
        for file, block in blocks:
            rows += len(block)
            for name, column in self.columns.items():
                if column.reader.surveys and len(block):
                    column.reader.see(Cells(column.cells(block[self._keys[name]]), block[ROW], file.name))
        if not rows:
            raise InputError(f"{self._sources[0].path.name} has no rows under its header. Export the table again.")
        shown = {source.decimal for source in self._sources if source.decimal}
        shown = shown.union(*(column.reader.proves() for column in self.columns.values()))
        return {name: column.reader.settle(shown) for name, column in self.columns.items() if not self._is_gap(name)}

    def frame(self, block: pa.Table, converters: dict[Hashable, Convert], start: int = 0) -> pd.DataFrame:
        values = {
            name: convert(self.columns[name].cells(block[self._keys[name]])) for name, convert in converters.items()
        }
        return pd.DataFrame(values, index=pd.RangeIndex(len(block))).set_axis(pd.RangeIndex(start, start + len(block)))

    def _is_gap(self, name: Hashable) -> bool:
        """A column with neither a name nor a value only spaces out its neighbours."""
        reader = self.columns[name].reader
        nameless = all(matches[name].nameless for matches in self._matches if name in matches)
        return nameless and isinstance(reader, UnknownColumn) and reader.empty
