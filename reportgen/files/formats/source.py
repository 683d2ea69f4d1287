"""What every kind of table file offers, and the blocks of rows in which it does so."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError

from reportgen.data.limits import MAX_COLUMNS
from reportgen.errors import InputError

# A block is an Arrow table. Its columns are named by their position in the file, and ROW numbers its rows for messages.
ROW = "row"
TEXT = pa.large_string()


class Source(ABC):
    path: Path
    header: list[str]
    decimal: str | None = "."  # the decimal mark that goes with this kind of file, if one does
    encoding_doubt: str | None = None  # why its letters may have been misread, and the cure
    partition_columns: tuple[str, ...] = ()  # which its folders' names add at the end

    def size(self) -> int:
        """In bytes, once unpacked."""
        return self.path.stat().st_size

    @abstractmethod
    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        """The rows that hold data, with at least the columns at `positions`."""

    def stored_type(self, position: int) -> pa.DataType | None:
        """None where the file holds only what someone wrote, and its type is ours to work out."""
        return None

    def category(self, position: int) -> tuple[list[Any], bool] | None:
        """For a column that is stored as a category: its levels, and whether their order means something."""
        return None


@contextmanager
def reporting_failure(file: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(f"Cannot read {file}: permission denied. Change its permissions, or use a copy.") from error
    except (OSError, pa.ArrowException, CalamineError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {file}: it is damaged, locked, or not what its name says ({error}). Export it again."
        ) from error


def check_width(columns: int, path: Path) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path.name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save fewer of them.")


def block_rows(columns: int) -> int:
    """Enough rows to make the work per column worth starting, and few enough to keep a wide block small."""
    return min(50_000, max(500, 4_000_000 // max(columns, 1)))


def numbered(columns: Iterable[Any], positions: Iterable[int], first_row: int, rows: int) -> pa.Table:
    return pa.table([*columns, np.arange(first_row, first_row + rows)], names=[*map(str, positions), ROW])


def regrouped(blocks: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """The same rows in blocks of the size given; only the last may be smaller."""
    waiting: list[pa.Table] = []
    count = 0
    for block in blocks:
        waiting.append(block)
        count += len(block)
        while count >= rows:
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, rows)
            waiting, count = [joined.slice(rows)], count - rows
    if count:
        yield pa.concat_tables(waiting)
