"""Delimited text. pyarrow parses it; the csv module reads its first rows, and any that pyarrow will not take."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reportgen.errors import InputError
from reportgen.files.cells.text import trimmed
from reportgen.files.formats.body import blocks_of, data_rows
from reportgen.files.formats.header import NUMERAL, Header, check_header, extent, find_header, rows_to_search
from reportgen.files.formats.source import ROW, TEXT, Source, check_width, numbered
from reportgen.files.names import Request
from reportgen.files.read_options import ReadOptions

SEPARATORS = (",", ";", "\t", "|")
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
BLOCK_BYTES = 1 << 20
# An older pyarrow stops at a short row, and the csv module reads on from there.
_PADDING = {"pad_short_rows": True} if hasattr(arrow_csv.ParseOptions, "pad_short_rows") else {}


class Delimited(Source):
    def __init__(self, path: Path, request: Request, options: ReadOptions) -> None:
        self.path, self._request, self._options = path, request, options
        self._encoding, self.encoding_doubt = _encoding(path, options.encoding)
        headers = self._headers([options.delimiter] if options.delimiter else SEPARATORS, options.header_row)
        self._separator = max(headers, key=lambda separator: _merit(headers[separator]))
        self._top = check_header(headers[self._separator], options.header_row, path)
        self.header = self._top.cells
        self.decimal = "." if self._separator == "," else None
        if "\ufffd" in "".join(self.header) and self.encoding_doubt:
            raise _unknown_encoding(path)
        check_width(len(self.header), path)
        _refuse_rows_in_one_cell(self._top, path)

    def size(self) -> int:
        return sum(map(len, _chunks(self.path))) if self.path.suffix.lower() in COMPRESSIONS else super().size()

    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        for block in data_rows(self._parsed(), len(self.header), self._options, self._request, self.path):
            self._refuse_ragged(block)
            yield block

    def _headers(self, separators: Sequence[str], stated_row: int | None) -> dict[str, Header | None]:
        headers, failures = {}, []
        for separator in separators:
            try:
                rows = list(islice(self._rows(separator), rows_to_search(stated_row)))
            except InputError as failure:  # under the wrong separator, a line or a quote can seem endless
                failures.append(failure)
            else:
                headers[separator] = find_header(rows, self._request.header_words, stated_row)
        if not headers:
            raise failures[0]
        return headers

    def _rows(self, separator: str, skip_spaces: bool = True) -> Iterator[list[str]]:
        number = 0
        # A byte that Windows-1252 lacks is refused later, when its column can be named.
        errors = "replace" if self.encoding_doubt and not self._options.encoding else "strict"
        try:
            with io.TextIOWrapper(_unpacked(self.path), self._encoding, errors, newline="") as file:
                lines = (line.removeprefix("\ufeff") for line in file)
                for row in csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces):
                    number += 1
                    yield row
        except UnicodeError as error:
            raise _unknown_encoding(self.path) from error
        except csv.Error as error:
            raise self._open_quote(number + 1) from error

    def _parsed(self) -> Iterator[pa.Table]:
        """A column for each name, null where a row stops short, and one more for whatever lies beyond the header."""
        block = None
        for block in self._parsed_quickly_or_slowly():
            yield block
        if block is not None:
            last_cells = [cell for column in block.columns[:-2] if (cell := column[-1].as_py()) is not None]
            if last_cells and {"\n", "\r"} & set(last_cells[-1]) and not _ends_in_quote(self.path):
                raise self._open_quote(block[ROW][-1].as_py())

    def _parsed_quickly_or_slowly(self) -> Iterator[pa.Table]:
        width, done = len(self.header), self._top.row
        as_written = next(islice(self._rows(self._separator, skip_spaces=False), done - 1, None), [])
        spaced = width > 1 and all(cell.startswith(" ") for cell in as_written[1:width])
        if not spaced:  # pyarrow does not see a quote that follows a space
            try:
                for block in self._parsed_by_arrow():
                    done += len(block)
                    yield block
                return
            except (pa.ArrowInvalid, UnicodeError):
                pass  # the csv module takes over from here, and either reads the row or says what is wrong with it
        rows = islice(self._rows(self._separator), done, None)
        yield from blocks_of(
            ([*row[:width], *[None] * (width - len(row)), "".join(row[width:])] for row in rows), done + 1
        )

    def _parsed_by_arrow(self) -> Iterator[pa.Table]:
        width, row = len(self.header), self._top.row + 1
        names = [str(position) for position in range(max(width, mode(map(len, self._top.below or [[]]))))]
        with arrow_csv.open_csv(
            _unpacked(self.path),
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows_after_names=self._top.row,
                encoding=self._encoding,
                block_size=max(BLOCK_BYTES, 2_000 * min(width, 4_000)),
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
                delimiter=self._separator, newlines_in_values=True, ignore_empty_lines=False, **_PADDING
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        ) as reader:
            for batch in filter(len, reader):
                columns, nothing = batch.columns, pa.scalar("", TEXT)
                beyond = pa.nulls(len(batch), TEXT)
                if columns[width:]:
                    beyond = pc.binary_join_element_wise(*columns[width:], nothing, null_handling="replace")
                yield numbered([*columns[:width], beyond], range(width + 1), row, len(batch))
                row += len(batch)

    def _refuse_ragged(self, block: pa.Table) -> None:
        """A cell too many or too few may have moved its neighbours into the wrong columns."""
        width = len(self.header)
        faults = {
            "fewer": ("Add the separators that it lacks", block[str(width - 1)].is_null()),
            "more": (
                f"Put quotes round values that hold {self._separator!r}",
                pc.not_equal(trimmed(block[str(width)]), ""),
            ),
        }
        for count, (cure, rows) in faults.items():
            if pc.any(rows).as_py():
                raise InputError(
                    f"Row {block[ROW].filter(rows)[0].as_py():,} of {self.path.name} has {count} cells than the "
                    f"{width:,} names in the header, row {self._top.row}. {cure}, leave out notes under the table "
                    "with --skip-footer N, or correct --separator or --header-row."
                )

    def _open_quote(self, row: int) -> InputError:
        return InputError(f"A cell in row {row:,} of {self.path.name} never ends. Close its quote, or remove it.")


def _unpacked(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, COMPRESSIONS.get(path.suffix.lower()))


def _chunks(path: Path) -> Iterator[bytes]:
    with _unpacked(path) as file:
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")


def _encoding(path: Path, stated: str | None) -> tuple[str, str | None]:
    """The encoding, and any doubt about it. Nothing is detected: the model's levels settle a doubt."""
    if stated is None and next(_chunks(path), b"").startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16", None
    try:
        all(codecs.iterdecode(_chunks(path), "utf_8"))
    except UnicodeDecodeError:
        cure = "Give its encoding with --encoding, such as cp1252, cp1250, cp1251 or gbk, or save it as UTF-8."
        return stated or "cp1252", None if stated else f"{path.name} is not UTF-8, and was read as Windows-1252. {cure}"
    if stated is None or codecs.lookup(stated).name.startswith(("utf", "iso2022")):
        return stated or "utf_8", None
    return "utf_8", f"{path.name} is valid UTF-8, so it was not read as {stated}. Save all the files as UTF-8."


def _unknown_encoding(path: Path) -> InputError:
    return InputError(
        f"Cannot read {path.name} as text. If it is text, give its encoding with --encoding, such as cp1252 or "
        "shift_jis, or save it as UTF-8."
    )


def _merit(header: Header | None) -> tuple[int, ...]:
    """The right separator shows the names that we expect, and makes a table of rows as long as their header."""
    if header is None:
        return ()
    width = len(header.cells)
    fitting = sum(extent(row) <= width <= len(row) for row in header.below)
    is_table = width > 1 and 2 * fitting >= len(header.below)
    return header.matches, is_table, is_table and not any(map(NUMERAL.search, header.cells[:1])), fitting, width


def _refuse_rows_in_one_cell(header: Header, path: Path) -> None:
    if len(header.cells) > 1 or header.matches or not header.below:
        return
    for separator in SEPARATORS:
        if min(row[0].count(separator) for row in header.below) >= (1 if separator in header.cells[0] else 2):
            raise InputError(
                f"Each row of {path.name} is a single cell with {separator!r} inside it, as when a spreadsheet opens "
                "a file with the wrong separator and saves it again. Use the original, or split the cells into columns."
            )


def _ends_in_quote(path: Path) -> bool:
    """Apart from padding, trailing separators and empty rows."""
    end = b""
    for chunk in _chunks(path):
        end = chunk.rstrip(f" \r\n\0{''.join(SEPARATORS)}".encode()) or end
    return end.endswith(b'"')
