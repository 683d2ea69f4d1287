"""Parquet, whose columns come with their types."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reportgen.files.formats.source import Source, block_rows, check_width, numbered


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            stored = list(file.schema_arrow)
            self._has_full_column = _has_full_column(file.metadata)
        self._places = [place for place, field in enumerate(stored) if not field.name.startswith("__index_level_")]
        self._fields = [stored[place] for place in self._places]
        self.header = [field.name for field in self._fields]
        check_width(len(self.header), path)

    def stored_type(self, position: int) -> pa.DataType:
        return self._fields[position].type

    def categories(self, position: int) -> list[Any]:
        with self._open() as file:
            first = next(file.iter_batches(1, columns=[self.header[position]]), None)
        return [] if first is None else first.column(0).dictionary.to_pylist()

    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        # Only all of a row shows that it is empty, and only distinct names can be asked for.
        in_part = self._has_full_column and len(set(self.header)) == len(self.header)
        positions = sorted(set(positions)) if in_part else range(len(self.header))
        names = [self.header[position] for position in positions] if in_part else None
        row = 1
        with self._open() as file:
            for batch in file.iter_batches(block_rows(len(self.header)), columns=names):
                block = numbered(batch.select(names if in_part else self._places).columns, positions, row, len(batch))
                row += len(batch)
                yield block if self._has_full_column else _without_empty_rows(block)

    def _open(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.path, pre_buffer=False, buffer_size=1 << 16)


def _has_full_column(metadata: pq.FileMetaData) -> bool:
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return any(
        all(getattr(group.column(place).statistics, "null_count", None) == 0 for group in groups)
        for place in range(metadata.num_columns)
        if not metadata.schema.column(place).name.startswith("__index_level_")
    )


def _without_empty_rows(block: pa.Table) -> pa.Table:
    filled = pa.repeat(False, len(block))
    for column in block.columns[:-1]:
        filled = pc.or_(filled, column.is_valid())
    return block.filter(filled)
