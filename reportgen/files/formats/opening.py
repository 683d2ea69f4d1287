"""From a path to the files that make up one table."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from reportgen.errors import InputError, local_path
from reportgen.files.formats.delimited import COMPRESSIONS, Delimited
from reportgen.files.formats.parquet import Parquet
from reportgen.files.formats.partition import Partition, partition_keys
from reportgen.files.formats.source import Source, reporting_failure
from reportgen.files.formats.workbook import Workbook
from reportgen.files.names import Request
from reportgen.files.read_options import ReadOptions

DELIMITED = (".csv", ".tsv", ".txt")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls")
_KINDS = (
    f"A table's name must end in one of {', '.join(DELIMITED + PARQUET + WORKBOOK)}; "
    f"text may be compressed as {', '.join(COMPRESSIONS)}, and anything else must be unpacked first."
)
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e|notes)(\.txt)?|thumbs\.db|desktop\.ini|(~\$|\._).*"
    r"|.*\.(md|pdf|docx?|html|png|jpe?g|svg|toml|ya?ml|py|ipynb|sql|log|crc|md5|sha256|skops|joblib|cbm|ubj)",
    re.IGNORECASE,
)


def open_sources(path: str | Path, request: Request, options: ReadOptions) -> list[Source]:
    """The file itself, or a folder's files in name order, with part2 before part10."""
    path = local_path(path)
    with reporting_failure(path):
        if path.is_dir():
            files = _files_in(path)
            if not files:
                raise InputError(f"The folder {path} has no CSV, Parquet or Excel files. Check the path.")
            return [_open(file, partition_keys(file.relative_to(path)), request, options) for file in files]
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
    if not _table_suffix(path):
        raise InputError(f"Cannot tell what kind of table {path.name} is. {_KINDS}")
    return [_open(path, {}, request, options)]


def _open(file: Path, keys: dict[str, str | None], request: Request, options: ReadOptions) -> Source:
    source: Source
    with reporting_failure(file):
        if _table_suffix(file) in PARQUET:
            source = Parquet(file, keep_empty_rows=bool(keys))
        else:
            source = (Workbook if _table_suffix(file) in WORKBOOK else Delimited)(file, request, options)
    return Partition(source, keys) if keys else source


def _table_suffix(file: Path) -> str:
    """Such as .csv or .csv.gz. Empty for a file that cannot be read as a table."""
    last, inner = file.suffix.lower(), Path(file.stem).suffix.lower()
    if last in COMPRESSIONS and inner in DELIMITED:
        return inner + last
    return last if last in DELIMITED + PARQUET + WORKBOOK else ""


def _files_in(folder: Path) -> list[Path]:
    """Whatever may hold rows is read or refused."""
    files: list[Path] = []
    stems: dict[str, Path] = {}
    for entry in sorted(folder.iterdir(), key=_natural_order):
        if entry.name.startswith("."):
            if any(map(_table_suffix, _possible_tables(entry))):
                warnings.warn(f"{entry} is hidden, so its rows are not read.", stacklevel=2)
        elif entry.is_dir() and "=" in entry.name:
            files += _files_in(entry)
        elif entry.name.startswith("_"):  # Spark and its kin keep their logs and unfinished work under such names
            if any(map(_table_suffix, _possible_tables(entry))):
                raise InputError(f"{entry} may not be part of the table. Move it away, or rename it without the _.")
        elif not any(_possible_tables(entry)):
            continue
        elif entry.is_dir():
            raise InputError(
                f"{folder} has files in its subfolder {entry.name}. Put all the tables in one folder, "
                "or in subfolders named like column=value."
            )
        elif not (suffix := _table_suffix(entry)):
            raise InputError(f"Cannot read {entry}, which may hold rows. Move it out of the folder. {_KINDS}")
        elif (twin := stems.setdefault(entry.name[: -len(suffix)], entry)) != entry:
            raise InputError(f"{twin} and {entry.name} may hold the same rows. Move one away, or rename it.")
        else:
            files.append(entry)
    return files


def _possible_tables(entry: Path) -> Iterator[Path]:
    files = (inner for inner in entry.rglob("[!.]*") if inner.is_file()) if entry.is_dir() else [entry]
    return (file for file in files if not _NO_TABLE.fullmatch(file.name))


def _natural_order(file: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), file.name), file.name
