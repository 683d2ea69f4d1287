"""The settings that settle what a table file leaves open."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line flag of the same name. None leaves the choice to the file."""

    encoding: str | None = None
    separator: str | None = None  # one character, or "tab"
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"
    missing: tuple[str, ...] = ()  # words that stand for an empty cell
    text: tuple[str, ...] = ()  # columns to keep as text
    sheet: str | None = None
    header_row: int | None = None  # counted from 1, as an editor or a spreadsheet shows it
    skip_footer: int | None = None  # filled rows to leave off the end; 0 says that the last row is data
