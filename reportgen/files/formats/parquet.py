"""Parquet, whose columns come with their types."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reportgen.files.formats.source import Source, block_rows, check_width, numbered, reporting_failure


class Parquet(Source):
    def __init__(self, path: Path, keep_empty_rows: bool) -> None:
        self.path, self._keep_empty_rows = path, keep_empty_rows
        with self._open() as file:
            stored = list(file.schema_arrow)
        self._places = [place for place, field in enumerate(stored) if not field.name.startswith("__index_level_")]
        self._fields = [stored[place] for place in self._places]
        self.header = [field.name for field in self._fields]
        check_width(len(self.header), path)

    def stored_type(self, position: int) -> pa.DataType:
        return self._fields[position].type

    def category(self, position: int) -> tuple[list[Any], bool] | None:
        stored = self.stored_type(position)
        if not pa.types.is_dictionary(stored):
            return None
        with reporting_failure(self.path), self._open() as file:
            first = next(file.iter_batches(1, columns=[self.header[position]]), None)
        return [] if first is None else first.column(0).dictionary.to_pylist(), stored.ordered

    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        # Only all of a row shows that it is empty, and only distinct names can be asked for.
        in_part = self._has_full_column and len(set(self.header)) == len(self.header)
        positions = sorted(set(positions)) if in_part else range(len(self.header))
        names = [self.header[position] for position in positions] if in_part else None
        row = 1
        with self._open() as file:
            for batch in file.iter_batches(block_rows(len(self.header)), columns=names):
                batch.validate(full=True)  # damaged text would otherwise fail far from here
                block = numbered(batch.select(names if in_part else self._places).columns, positions, row, len(batch))
                row += len(batch)
                yield block if self._keep_empty_rows or self._has_full_column else _without_empty_rows(block)

    @cached_property
    def _has_full_column(self) -> bool:
        """If so, no row is empty. The file's own statistics are not asked: damaged ones abort the process."""
        with self._open() as file:
            return any(
                not any(batch.column(0).null_count for batch in file.iter_batches(columns=[field.name]))
                for field in self._fields[:10]
                if not pa.types.is_nested(field.type)
            )

    def _open(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.path, pre_buffer=False, buffer_size=1 << 16)


def _without_empty_rows(block: pa.Table) -> pa.Table:
    filled = pa.repeat(False, len(block))
    for column in block.columns[:-1]:
        filled = pc.or_(filled, column.is_valid())
    return block.filter(filled)
