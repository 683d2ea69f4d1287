"""The one table reader that all commands share.

A table is gone through twice. The first pass learns how each column is written and raises any question about it; the
second converts. So a stream has the same types in every chunk. Only a row of totals is found later, as that takes the
converted numbers.
"""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.limits import MAX_FILE_BYTES
from reportgen.errors import InputError, quoted
from reportgen.files.cells.levels import LevelReader
from reportgen.files.cells.reader import Convert
from reportgen.files.cells.survey import Cells
from reportgen.files.cells.text import trimmed
from reportgen.files.cells.written import UnknownColumn
from reportgen.files.columns import plan_column
from reportgen.files.formats.opening import open_sources
from reportgen.files.formats.source import ROW, TEXT, Source, regrouped, reporting_failure
from reportgen.files.names import Request, loose, match_columns
from reportgen.files.read_options import ReadOptions
from reportgen.files.totals import TotalsCheck
from reportgen.kernels.tasks import in_order
from reportgen.models.schema import Schema

__all__ = ["ReadOptions", "column_names", "read_table", "stream_table"]

FILE = "file"  # in a block, the position of the file that each row is from
AMOUNT_OR_ASCII = r"^([[:ascii:]]*|[-+(–$€£¥\s\x{a0}]*\d[-\d.,’)$€£¥\s\x{a0}]*)$"
NO_MODEL = Schema()
NO_OPTIONS = ReadOptions()
_ROWS_WORTH_THREADS = 20_000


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
    table = _Table(path, Request(schema, target, (*named,), (*verbatim,), (*ignore,), options.text), options)
    if sum(source.size() for source in table.sources) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 10**9} GB for a table that is read whole. "
            "A sample of its rows will do for a report."
        )
    blocks = list(table.blocks(table.columns))
    table.survey(blocks)
    return next(table.frames([pa.concat_tables(blocks)]))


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
) -> "Stream":
    """What `read_table` gives, in consecutive slices whose index runs on. Memory does not grow with the table."""
    if chunk_rows < 1:
        raise InputError(f"A chunk must have at least one row, not {chunk_rows}.")
    table = _Table(path, Request(schema, target, (*named,), (*verbatim,), (*ignore,), options.text), options)
    surveyed = [name for name, column in table.columns.items() if column.reader.surveys or table.has_doubt]
    return Stream(table, table.survey(table.blocks(surveyed)), chunk_rows)


def column_names(path: str | Path, schema: Schema, options: ReadOptions, without: Sequence[str]) -> list[Hashable]:
    """In the file's order, `without` those given, which need not be there. No cell is read."""
    table = _Table(path, Request(schema, None, (), (), (), (), hints=(*without,)), options)
    left_out = set(map(loose, without))
    return [name for name in table.columns if not table.is_nameless(name) and loose(name) not in left_out]


@dataclass(frozen=True, eq=False)
class Stream:
    """Can be gone through several times."""

    _table: "_Table"
    n_rows: int
    chunk_rows: int

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self._table.frames(regrouped(self._table.blocks(self._table.columns), self.chunk_rows))


class _Table:
    """The files of one table, and how each of its columns is to be read."""

    def __init__(self, path: str | Path, request: Request, options: ReadOptions) -> None:
        self._request, self._options = request, options
        self.sources = open_sources(path, request, options)
        self.has_doubt = any(source.encoding_doubt for source in self.sources)
        self._last_rows: dict[int, int] = {}
        self._converters: dict[Hashable, Convert] = {}
        self._matches = [match_columns(source.header, request, source.path) for source in self.sources]
        # Columns that nobody asked for take their spelling from the first file.
        spelling = {loose(name): name for name in self._matches[0]}
        self._matches = [
            {
                name if name in self._matches[0] else spelling.get(loose(name), name): match
                for name, match in matches.items()
            }
            for matches in self._matches
        ]
        places = list(zip(self.sources, self._matches, strict=True))
        self.columns = {
            name: plan_column(
                name, [(source, found[name]) for source, found in places if name in found], request, options
            )
            for name in dict.fromkeys(name for matches in self._matches for name in matches)
        }
        self._keys = {name: str(position) for position, name in enumerate(self.columns)}
        if request.by_position:
            self._refuse_unplaced_columns()

    def blocks(self, names: Collection[Hashable]) -> Iterator[pa.Table]:
        """These columns of every file, in blocks that all have the same layout."""
        for file, (source, matches) in enumerate(zip(self.sources, self._matches, strict=True)):
            with reporting_failure(source.path):
                for block in source.blocks([matches[name].position for name in names if name in matches]):
                    columns = {ROW: block[ROW], FILE: np.full(len(block), file, np.int32)}
                    for name in names:
                        cells = block[str(matches[name].position)] if name in matches else pa.nulls(len(block))
                        to = self.columns[name].arrow_type
                        columns[self._keys[name]] = cells if cells.type == to else cells.cast(to, safe=False)
                    yield pa.table(columns)

    def survey(self, blocks: Iterable[pa.Table]) -> int:
        """Settles how each column is converted, and gives the number of rows."""
        rows = 0
        for block in filter(len, blocks):
            rows += len(block)
            file = block[FILE][0].as_py()
            self._last_rows[file] = block[ROW][-1].as_py()
            self._each(partial(self._see, self.sources[file], block), self.columns, len(block))
        if not rows:
            raise InputError(f"{self.sources[0].path.name} has no rows under its header. Export the table again.")
        shown = {source.decimal for source in self.sources if source.decimal}
        shown = shown.union(*(column.reader.proves() for column in self.columns.values()))
        self._converters = {
            name: column.reader.settle(shown) for name, column in self.columns.items() if not self._is_gap(name)
        }
        return rows

    def frames(self, blocks: Iterable[pa.Table]) -> Iterator[pd.DataFrame]:
        checks = {
            file: TotalsCheck(source.path.name, self._request.levels, last if self._options.skip_footer == 0 else None)
            for file, last in self._last_rows.items()
            if self._options.totals is None and (source := self.sources[file]).stored_type(0) is None
        }
        start = 0
        for block in blocks:
            values = self._each(partial(self._converted, block), self._converters, len(block))
            frame = pd.DataFrame(values, index=pd.RangeIndex(len(block)))
            files = block[FILE].to_numpy()
            for file in checks.keys() & range(files[0], files[-1] + 1):
                own = slice(*np.searchsorted(files, [file, file + 1]))
                checks[file].see(frame.iloc[own], block[ROW].to_numpy()[own])
            yield frame.set_axis(pd.RangeIndex(start, start + len(block)))
            start += len(block)

    def _each(self, work: Callable[[Hashable], Any], names: Collection[Hashable], n_rows: int) -> dict[Hashable, Any]:
        """On threads, unless warnings about letters could then come out of order. The first column's error wins."""
        if self.has_doubt or n_rows < _ROWS_WORTH_THREADS:
            return {name: work(name) for name in names}
        with warnings.catch_warnings():  # pandas changes the filters, and threads may restore them in the wrong order
            return dict(zip(names, in_order(work, [*names], joblib.cpu_count()), strict=True))

    def _see(self, source: Source, block: pa.Table, name: Hashable) -> None:
        column = self.columns[name]
        if column.reader.surveys or source.encoding_doubt:
            cells = Cells(column.cells(block[self._keys[name]]), block[ROW], source.path.name)
            if source.encoding_doubt and cells.values.type == TEXT:
                self._check_letters(name, cells, source)
            column.reader.see(cells)

    def _converted(self, block: pa.Table, name: Hashable) -> pd.Series:
        return self._converters[name](self.columns[name].cells(block[self._keys[name]]))

    def _check_letters(self, name: Hashable, cells: Cells, source: Source) -> None:
        """Under a doubtful encoding, the model is given no letter outside ASCII unless it knows the level."""
        request = self._request
        accented = trimmed(cells.values.filter(pc.invert(pc.string_is_ascii(cells.values))).unique())
        # A currency sign or a wide space in a number is no letter, and the number's reader has its own checks.
        accented = accented.filter(pc.invert(pc.match_substring_regex(accented, AMOUNT_OR_ASCII))).to_pylist()
        expected = request.essential.get(name)
        levels = LevelReader(expected.levels if expected else ())
        if not (strange := [text[:40] for text in accented if not levels.knows(text)]):
            return
        is_input = name in request.schema.columns or (request.by_position and name not in request.not_inputs)
        if is_input or (expected and expected.levels):
            verdict = "does not know" if expected and expected.levels else "lists no levels to confirm"
            raise InputError(
                f"Column {name!r} has {quoted(strange, 3)}, which the model {verdict}. {source.encoding_doubt}"
            )
        if name in request.wanted or not request.schema.columns:
            if lost := [text for text in strange if "\ufffd" in text]:
                raise InputError(f"Column {name!r} has {quoted(lost, 3)}. {source.encoding_doubt}")
            warnings.warn(f"Check the letters in column {name!r}. {source.encoding_doubt}", stacklevel=2)

    def _refuse_unplaced_columns(self) -> None:
        """A column that is in a folder's name, or in only some of the files, has no position."""
        in_names = {name for source in self.sources for name in source.partition_columns}
        unplaced = [
            name
            for name in self.columns
            if name not in self._request.not_inputs
            and (name in in_names or not all(name in matches for matches in self._matches))
        ]
        if unplaced:
            raise InputError(
                f"The model knows its columns only by position, and the folder gives {quoted(unplaced)} none. "
                "List the model's columns in order in the configuration, as columns = [...] under [model]."
            )

    def is_nameless(self, name: Hashable) -> bool:
        return all(matches[name].nameless for matches in self._matches if name in matches)

    def _is_gap(self, name: Hashable) -> bool:
        """A column with neither a name nor a value only spaces out its neighbours."""
        reader = self.columns[name].reader
        return self.is_nameless(name) and isinstance(reader, UnknownColumn) and reader.empty
