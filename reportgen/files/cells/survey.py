"""What the cells of a column show about how it is written, gathered block by block in bounded memory."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.errors import InputError
from reportgen.files.cells.dates import ORDERS, look_like_dates, offsets, read_dates
from reportgen.files.cells.numbers import CURRENCY, MARKS, cast_or_none, has_leading_zeros, plain_numerals
from reportgen.files.cells.text import cleaned

EXAMPLES = 12


@dataclass(frozen=True)
class Cells:
    """One column of one block."""

    values: pa.Array
    rows: pa.ChunkedArray
    file: str

    def cite(self, text: str) -> str:
        row = self.rows[pc.index(self.values, text).as_py()].as_py()
        shown = text if len(text) <= 40 else f"{text[:40]}…"
        return f"{shown!r} in row {row:,} of {self.file}"


class Rivals:
    """Two ways to read the same cells, such as day first and month first, and the cells that tell them apart."""

    ways: tuple[str, str]
    question: str
    cure: str

    def __init__(self, stated: str | None) -> None:
        self.stated = stated
        self.read = 0  # cells that one way or the other reads
        self.words: dict[str, str] = {}  # the first few that neither reads, each with its citation
        self.against: dict[str, str] = {}  # for a way, a cell that only its rival reads
        self.disputed: str | None = None  # a cell that they read differently

    def weigh(self, cells: Cells, distinct: pa.Array, counts: NDArray[Any], readings: list[NDArray[Any]]) -> None:
        first, second = (~pd.isna(reading) for reading in readings)
        self.read += int(counts[first | second].sum())
        self.note_words(cells, distinct.filter(~(first | second)))
        for way, refuting in zip(self.ways, (second & ~first, first & ~second), strict=True):
            if refuting.any() and way not in self.against:
                self.against[way] = cells.cite(distinct[refuting.argmax()].as_py())
        if self.disputed is None and (differing := first & second & (readings[0] != readings[1])).any():
            self.disputed = cells.cite(distinct[differing.argmax()].as_py())

    def note_words(self, cells: Cells, words: pa.Array) -> None:
        for word in words[:EXAMPLES].to_pylist():
            if len(self.words) < EXAMPLES and word not in self.words:
                self.words[word] = cells.cite(word)

    def possible(self) -> list[str]:
        return [way for way in self.ways if way not in self.against]

    def choose(self, name: object, shown: Collection[str]) -> str:
        """The way that this column proves, else the one stated, else the one that the rest of the file shows."""
        possible = self.possible()
        if not possible:
            raise InputError(
                f"Column {name!r} is written in two ways: compare {' with '.join(self.against.values())}. "
                f"Write it one way, or keep it as text with --text {name!r}."
            )
        if self.disputed is None:
            return possible[0]
        if self.stated in self.against:
            raise InputError(f"Column {name!r} has {self.against[self.stated]}, which does not fit {self.option}.")
        chosen = [way for way in possible if len(possible) == 1 or way in ([self.stated] if self.stated else shown)]
        if len(chosen) != 1:
            raise InputError(f"Column {name!r} has {self.disputed}, and {self.question}. Give {self.cure}.")
        return chosen[0]

    @property
    def option(self) -> str:
        return f"{self.cure.split()[0]} {self.stated!r}"


class NumberSurvey(Rivals):
    ways = MARKS
    question = "nothing shows whether that mark sets off decimals or thousands"
    cure = "--decimal '.' or --decimal ',' to name the decimal mark"

    def __init__(self, stated: str | None) -> None:
        super().__init__(stated)
        self.whole = dict.fromkeys(MARKS, True)
        self.examples: set[str] = set()
        self.currencies: set[str] = set()
        self.leading_zeros = False
        self.long_digits = False  # more than a float can hold

    def see_plain(self, cells: Cells) -> bool:
        """The quick path, for cells as a computer writes them. False if they need a closer look."""
        text = cells.values
        if (values := cast_or_none(text, pa.float64())) is None:
            return False
        whole = cast_or_none(text, pa.int64()) is not None
        if not whole and "," not in self.against:
            sample = text.drop_null()[:50]
            refuting = sample.filter(pc.match_substring_regex(sample, r"^-?0?\.|\.(\d\d?|\d{4,})$|\d{4}\."))
            if self.stated == "," or not len(refuting):
                return False
            self.against[","] = cells.cite(refuting[0].as_py())
        self.whole["."] &= whole
        self.read += len(text) - text.null_count
        self._note(text, values)
        return True

    def see(self, cells: Cells, distinct: pa.Array, counts: NDArray[Any]) -> None:
        readings = []
        for mark in MARKS:
            numerals = plain_numerals(distinct, mark)
            values = numerals.cast(pa.float64())
            self.whole[mark] &= cast_or_none(numerals, pa.int64()) is not None
            self._note(distinct.filter(numerals.is_valid()), values)
            readings.append(values.to_numpy(zero_copy_only=False))
        signs = pc.extract_regex(distinct, f"(?P<sign>{CURRENCY})").flatten()[0]
        self.currencies.update(signs.drop_null().unique().to_pylist())
        self.weigh(cells, distinct, counts, readings)

    def convert(self, cells: pa.Array, mark: str, whole: bool) -> pd.Series:
        to = pa.int64() if whole else pa.float64()
        values = None
        if mark == ".":
            values = cast_or_none(cells, to) or cast_or_none(cleaned(cells), to)
        if values is None:
            coded = cells.dictionary_encode()
            values = plain_numerals(cleaned(coded.dictionary), mark).cast(to).take(coded.indices)
        return pd.Series(values.to_numpy(zero_copy_only=False), copy=False)

    def _note(self, text: pa.Array, values: pa.Array) -> None:
        if len(self.examples) < EXAMPLES:
            self.examples.update(text.drop_null()[:2_000].unique()[:EXAMPLES].to_pylist())
        self.leading_zeros = self.leading_zeros or has_leading_zeros(text)
        if pc.greater(values, 2.0**53 - 1).true_count:
            self.long_digits |= bool(pc.match_substring_regex(text, r"^\d{16,}$").true_count)


class DateSurvey(Rivals):
    ways = ORDERS
    question = "nothing shows whether the day or the month comes first"
    cure = "--date-order dmy or --date-order mdy"

    def __init__(self, stated: str | None) -> None:
        super().__init__(stated)
        self.alike = 0  # cells in the shape of a date, real or not
        self.separated = False  # 20240131 alone could as well be a code
        self.offsets: set[int | None] = set()

    def see(self, cells: Cells, distinct: pa.Array, counts: NDArray[Any]) -> None:
        alike = look_like_dates(distinct)
        self.alike += int(counts[alike].sum())
        self.note_words(cells, distinct.filter(~alike))
        if alike.any():
            dates = distinct.filter(alike)
            self.separated |= bool(pc.utf8_is_digit(dates).false_count)
            self.offsets |= offsets(dates)
            self.weigh(cells, dates, counts[alike], [read_dates(dates, way, bool(self.stated)) for way in ORDERS])

    def choose(self, name: object, shown: Collection[str]) -> str:
        if None in self.offsets and len(self.offsets) > 1:
            raise InputError(f"Only some times in column {name!r} have a time zone. Give one to all, or to none.")
        return super().choose(name, shown)

    def convert(self, cells: pa.Array, order: str) -> pd.Series:
        """In the column's own offset from UTC, or in UTC if it has several."""
        coded = cells.dictionary_encode()
        moments = pa.array(read_dates(cleaned(coded.dictionary), order, bool(self.stated)), from_pandas=True)
        dates = pd.Series(moments.take(coded.indices).to_numpy(zero_copy_only=False), copy=False)
        zones = [timezone(timedelta(minutes=minutes)) for minutes in self.offsets if minutes is not None]
        return dates.dt.tz_localize(UTC).dt.tz_convert(zones[0] if len(zones) == 1 else UTC) if zones else dates


def tally(cells: Cells) -> tuple[pa.Array, NDArray[np.int64]]:
    """The different values, in order of appearance, and how often each occurs."""
    distinct, counts = cells.values.drop_null().value_counts().flatten()
    return distinct, counts.to_numpy()
