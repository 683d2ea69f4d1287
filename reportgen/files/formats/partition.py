"""A file in a folder such as city=East, whose name stands for a column."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from reportgen.files.formats.source import TEXT, Source


def partition_keys(relative: Path) -> dict[str, str | None]:
    """The values stay text, so that they are read like any written cell and 007 keeps its zeros."""
    names = [unquote(folder.partition("=")[0]) for folder in relative.parent.parts]
    if not names:
        return {}
    from pyarrow import dataset

    hive = dataset.partitioning(pa.schema(dict.fromkeys(names, pa.string())), flavor="hive")
    return dict.fromkeys(names) | dataset.get_partition_keys(hive.parse(relative.as_posix()))


class Partition(Source):
    def __init__(self, file: Source, keys: dict[str, str | None]) -> None:
        self._file, self._width = file, len(file.header)
        self._keys = {name: value for name, value in keys.items() if name not in file.header}
        self.path, self.decimal, self.encoding_doubt = file.path, file.decimal, file.encoding_doubt
        self.header = [*file.header, *self._keys]
        self.partition_columns = tuple(self._keys)

    def size(self) -> int:
        return self._file.size()

    def stored_type(self, position: int) -> pa.DataType | None:
        return self._file.stored_type(position) if position < self._width else None

    def category(self, position: int) -> tuple[list[Any], bool] | None:
        return self._file.category(position) if position < self._width else None

    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        for block in self._file.blocks([position for position in positions if position < self._width]):
            columns = dict(zip(block.column_names, block.columns, strict=True))
            for position, value in enumerate(self._keys.values(), self._width):
                columns[str(position)] = pa.repeat(pa.scalar(value or "", TEXT), len(block))
            yield pa.table(columns)
