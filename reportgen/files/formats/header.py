"""Finding the header among the first rows of a sheet or a text file, by the names that we expect in it."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from reportgen.errors import InputError
from reportgen.files.names import loose

SEARCHED_ROWS = 60
NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    row: int  # counted from 1
    cells: list[str]  # up to the last one that is filled
    matches: int  # how many of the expected names it has
    below: list[list[str]]  # the first filled rows under it


def rows_to_search(stated_row: int | None) -> int:
    return (stated_row or 0) + SEARCHED_ROWS


def find_header(rows: list[list[str]], words: set[str], stated_row: int | None) -> Header | None:
    """The row with most of the expected names. Of equals, the first that is as wide as the table: a title is not."""
    filled = {number: row for number, row in enumerate(rows, 1) if extent(row)}
    candidates = [number for number in filled if stated_row in (None, number)]
    if not candidates:
        return None
    usual = median_high(extent(row) for row in filled.values())

    def merit(number: int) -> tuple[int, bool]:
        cells = [cell for cell in filled[number] if cell.strip()]
        is_wide = extent(filled[number]) >= usual and 2 * len(cells) > usual
        return len(words.intersection(map(loose, cells))), is_wide

    best = max(candidates, key=merit)
    below = [row for number, row in filled.items() if number > best]
    return Header(best, filled[best][: extent(filled[best])], merit(best)[0], below)


def check_header(header: Header | None, stated_row: int | None, path: Path) -> Header:
    if header is None and stated_row is not None:
        raise InputError(f"Row {stated_row:,} of {path.name} is empty. Give --header-row the row of column names.")
    if header is None:
        raise InputError(f"{path.name} is empty. Export the table again.")
    names = [cell.strip() for cell in header.cells if cell.strip()]
    positions = [str(position) for position in range(len(names))]
    if stated_row is None and not header.matches and names != positions and all(map(NUMERAL.fullmatch, names)):
        raise InputError(
            f"{path.name} starts with numbers, not column names. "
            f"Add a header or, if those are the names, give --header-row {header.row}."
        )
    return header


def extent(row: list[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((length for length in range(len(row), 0, -1) if row[length - 1].strip()), 0)
