"""From a path to the files that make up one table."""

import re
from pathlib import Path

import pyarrow.parquet as pq

from reportgen.errors import InputError
from reportgen.files.formats.delimited import BLOCK_BYTES, Delimited
from reportgen.files.formats.parquet import Parquet
from reportgen.files.formats.source import Source, reporting_failure
from reportgen.files.formats.workbook import Workbook
from reportgen.files.names import Request
from reportgen.files.read_options import ReadOptions

DELIMITED = (".csv", ".tsv", ".txt")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls")
IN_FOLDER = (".csv", ".tsv", *PARQUET)


def table_files(path: str | Path) -> list[Path]:
    """The file itself, or a folder's files in name order, with part2 before part10."""
    path = Path(path).expanduser()
    with reporting_failure(path):
        if path.is_dir():
            return _files_in(path)
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() not in DELIMITED + PARQUET + WORKBOOK:
        suffixes = ", ".join(DELIMITED + PARQUET + WORKBOOK)
        raise InputError(f"Cannot tell what kind of table {path.name} is. Its name must end in one of {suffixes}.")
    return [path]


def open_source(file: Path, request: Request, options: ReadOptions) -> Source:
    with reporting_failure(file):
        if file.suffix.lower() in PARQUET:
            return Parquet(file)
        return (Workbook if file.suffix.lower() in WORKBOOK else Delimited)(file, request, options)


def count_rows(path: str | Path) -> int | None:
    """For a progress bar: exact for Parquet, the lines under the first for text, and unknown for a workbook."""
    total = 0
    for file in table_files(path):
        if file.suffix.lower() in WORKBOOK:
            return None
        with reporting_failure(file):
            total += pq.read_metadata(file).num_rows if file.suffix.lower() in PARQUET else _lines_after_first(file)
    return total


def _files_in(folder: Path) -> list[Path]:
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "_"))]
    for entry in entries:
        if entry.is_dir() and any(inner.suffix.lower() in IN_FOLDER for inner in entry.rglob("*")):
            raise InputError(f"{folder} has tables in its subfolder {entry.name}. Put all the files in one folder.")
    files = [entry for entry in entries if entry.suffix.lower() in IN_FOLDER and entry.is_file()]
    if not files:
        raise InputError(f"The folder {folder} has no CSV or Parquet files. Check the path.")
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(30), file.name), file.name))


def _lines_after_first(file: Path) -> int:
    feeds = returns = 0
    last = b""
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
            last = block
    return max(0, (feeds or returns) - last.rstrip(b"\0").endswith((b"\n", b"\r")))
