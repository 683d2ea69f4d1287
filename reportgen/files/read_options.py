"""The settings that settle what a table file leaves open."""

from dataclasses import dataclass

from reportgen.errors import InputError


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
    header_row: int | None = None  # counted from 1, as a spreadsheet shows it
    skip_footer: int | None = None  # filled rows to leave off the end; 0 says that the last row is data
    totals: str | None = None  # "keep" says that rows which look like totals are data

    def __post_init__(self) -> None:
        mark = self.delimiter
        rules = {
            "encoding": (_is_encoding(self.encoding or "utf_8"), "the name of an encoding, such as utf-8 or cp1250"),
            "separator": (
                mark is None or (len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0'),
                "one character, such as ';', or the word tab",
            ),
            "decimal": (self.decimal in (None, ".", ","), "'.' or ','"),
            "date_order": (self.date_order in (None, "dmy", "mdy"), "dmy or mdy"),
            "header_row": (self.header_row is None or self.header_row >= 1, "a row number, counted from 1"),
            "skip_footer": ((self.skip_footer or 0) >= 0, "a number of rows"),
            "totals": (self.totals in (None, "keep"), "the word keep"),
        }
        for name, (valid, takes) in rules.items():
            if not valid:
                raise InputError(f"--{name.replace('_', '-')} takes {takes}, not {getattr(self, name)!r}.")

    @property
    def delimiter(self) -> str | None:
        return "\t" if self.separator in ("tab", "\\t") else self.separator


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
