"""Excel workbooks. A column of a sheet can mix types, so cells are written out as text and read like any other."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from reportgen.data.limits import MAX_WORKBOOK_BYTES
from reportgen.errors import InputError, quoted, suggest
from reportgen.files.formats.body import blocks_of, data_rows
from reportgen.files.formats.header import Header, check_header, find_header, rows_to_search
from reportgen.files.formats.source import Source, check_width
from reportgen.files.names import Request, loose
from reportgen.files.read_options import ReadOptions


class Workbook(Source):
    def __init__(self, path: Path, request: Request, options: ReadOptions) -> None:
        if path.stat().st_size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path.name} is over the limit of {MAX_WORKBOOK_BYTES // 10**6} MB for a workbook. "
                "Save the sheet as CSV or Parquet."
            )
        self.path, self._request, self._options = path, request, options
        with CalamineWorkbook.from_path(path) as book:
            self._sheet, header = self._choose_sheet(book)
        self._top = check_header(header, options.header_row, path)
        self._margin = self._sheet.start[1] if self._sheet.start else 0
        self.header = self._top.cells[self._margin :]
        check_width(len(self.header), path)

    def blocks(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        width, first = len(self.header), self._top.row
        rows: list[list[Any]] = self._sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for (top, left), (bottom, _) in self._sheet.merged_cell_ranges:
            if first <= top < len(rows) and left < len(rows[top]):  # a cell merged down a column speaks for each row
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        written = ([self._written(cell) for cell in row[self._margin : self._margin + width]] for row in rows[first:])
        return data_rows(blocks_of(written, first + 1), width, self._options, self._request, self.path)

    def _choose_sheet(self, book: CalamineWorkbook) -> tuple[CalamineSheet, Header | None]:
        """The sheet that is named, or the only one that has the expected columns."""
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        stated = self._options.sheet
        if stated is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [sheet.name for sheet in sheets if sheet.name == stated]
            names = names or [sheet.name for sheet in sheets if loose(sheet.name) == loose(stated)]
        if not names:
            wanted = "to read" if stated is None else repr(stated)
            raise InputError(f"{self.path.name} has no sheet {wanted}. {suggest(stated, book.sheet_names)}")
        loaded = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        found = [(sheet, self._header_of(sheet)) for sheet in loaded]
        most = max(header.matches if header else 0 for _, header in found)
        best = [(sheet, header) for sheet, header in found if header and header.matches == most]
        if len(best) > 1:
            choices = quoted(sheet.name for sheet, _ in best)
            raise InputError(f"{self.path.name} has several sheets that could be meant: {choices}. Give --sheet NAME.")
        return (best or found)[0]

    def _header_of(self, sheet: CalamineSheet) -> Header | None:
        stated = self._options.header_row
        rows = sheet.to_python(skip_empty_area=False, nrows=rows_to_search(stated), preserve_errors=True)
        return find_header([list(map(self._written, row)) for row in rows], self._request.header_words, stated)

    def _written(self, cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", self._options.decimal or ".")
        return cell.value if isinstance(cell, CellError) else str(cell)
