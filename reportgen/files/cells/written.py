"""A column of written cells that may be, or must be, numbers, dates or truth values."""

import re
from collections.abc import Collection, Hashable
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.files.cells.reader import Convert, Reader, booleans
from reportgen.files.cells.survey import EXAMPLES, Cells, DateSurvey, NumberSurvey, Rivals, tally
from reportgen.files.cells.text import ABSENT_FROM_TEXT, TRUTHS, Spare, among, as_text, cleaned, tidy_text
from reportgen.files.read_options import ReadOptions

YES = ("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai")
NO = ("false", "f", "no", "n", "0", "0.0", "falsch", "faux")
FEW_WORDS = 5
NEARLY_ALL = 0.9
QUANTITY = re.compile(r"[-+]?\d[\d.,]*(\s?%|\s[^\d\s]{1,8}|[a-zµ°][^\d\s]{0,3})")


class Known(Reader):
    """What the readers of numbers and of dates share: every filled cell must be one."""

    surveys = True

    def __init__(self, name: Hashable, rivals: Rivals) -> None:
        self.name, self.rivals = name, rivals
        self.filled = 0
        self.gaps = False

    @property
    def complete(self) -> bool:
        return self.rivals.read == self.filled

    def count(self, cells: Cells) -> None:
        self.filled += len(cells.values) - cells.values.null_count
        self.gaps |= cells.values.null_count > 0

    def proves(self) -> set[str]:
        possible = self.rivals.possible()
        return set(possible) if self.complete and len(possible) == 1 else set()


def stray_word(name: Hashable, holds: str, words: dict[str, str], other_cure: str = "") -> InputError:
    word, citation = next(iter(words.items()))
    return InputError(
        f"Column {name!r} {holds}, but has {citation}. If that means an empty cell, give --missing {word[:40]!r}. "
        f"Otherwise correct it{other_cure}."
    )


class NumberColumn(Known):
    def __init__(self, name: Hashable, options: ReadOptions) -> None:
        self.numbers = NumberSurvey(options.decimal)
        self.truths = 0
        super().__init__(name, self.numbers)

    def see(self, cells: Cells) -> None:
        if not self.numbers.see_plain(cells):
            cells = replace(cells, values=cleaned(cells.values))
            if not self.numbers.see_plain(cells):
                distinct, counts = tally(cells)
                self.numbers.see(cells, distinct, counts)
                self.truths += counts[among(pc.utf8_lower(distinct), TRUTHS)].sum()
        self.count(cells)

    def settle(self, shown: Collection[str]) -> Convert:
        if self.truths == self.filled > 0:
            return lambda cells: booleans(_truths(cells), self.gaps).astype(float if self.gaps else bool)
        if not self.complete:
            raise stray_word(self.name, "must hold numbers for the model", self.numbers.words)
        if len(self.numbers.currencies) > 1:
            raise InputError(f"Column {self.name!r} has amounts in several currencies. Convert them to one.")
        mark = self.numbers.choose(self.name, shown)
        return lambda cells: self.numbers.convert(cells, mark, self.numbers.whole[mark] and not self.gaps)


class NumberedClasses(NumberColumn):
    """The target of a classifier whose labels are numbers. If it holds only words, none of them is a stray."""

    def settle(self, shown: Collection[str]) -> Convert:
        if self.numbers.words and not (self.numbers.read or self.truths):
            raise InputError(
                f"The model's classes are numbers, but column {self.name!r} has "
                f"{next(iter(self.numbers.words.values()))}. Code the labels as they were in training. For a LightGBM "
                "file, which keeps no labels, give --class-name for each instead, in the order of the model's classes_."
            )
        return super().settle(shown)


class DateColumn(Known):
    HINT = " (dates such as 2024-01-31, with four digits for the year, are always understood)"

    def __init__(self, name: Hashable, options: ReadOptions) -> None:
        self.dates = DateSurvey(options.date_order)
        super().__init__(name, self.dates)

    def see(self, cells: Cells) -> None:
        cells = replace(cells, values=cleaned(cells.values))
        self.dates.see(cells, *tally(cells))
        self.count(cells)

    def settle(self, shown: Collection[str]) -> Convert:
        if not self.complete:
            raise stray_word(self.name, "must hold dates for the model", self.dates.words, self.HINT)
        order = self.dates.choose(self.name, shown)
        return lambda cells: self.dates.convert(cells, order)


class BooleanColumn(Reader):
    surveys = True

    def __init__(self, name: Hashable) -> None:
        self._name = name
        self._gaps = False

    def see(self, cells: Cells) -> None:
        cells = replace(cells, values=cleaned(cells.values))
        self._gaps |= cells.values.null_count > 0
        distinct, _ = tally(cells)
        for word in distinct.filter(pc.invert(among(pc.utf8_lower(distinct), YES + NO)))[:1].to_pylist():
            raise stray_word(self._name, "must hold true or false for the model", {word: cells.cite(word)})

    def settle(self, shown: Collection[str]) -> Convert:
        return lambda cells: booleans(_truths(cells), self._gaps)


class UnknownColumn(Reader):
    """Numbers or dates only if every filled cell is one. If nearly all are, the user decides.

    A column that nothing depends on is not worth a question, so when `counts` is false it stays text instead.
    Text that a typed file stores as text was meant as text, unless it spells dates.
    """

    surveys = True

    def __init__(self, name: Hashable, options: ReadOptions, counts: bool, stored_as_text: bool, spare: Spare) -> None:
        self._spare = spare
        self._name, self._counts, self._stored_as_text = name, counts, stored_as_text
        self._number, self._date = NumberColumn(name, options), DateColumn(name, options)
        self._has_letter_codes = False

    @property
    def empty(self) -> bool:
        return not (self._number.filled or self._date.filled)

    def see(self, cells: Cells) -> None:
        number, date = self._number, self._date
        if self._stored_as_text:
            if date.filled < 1_000 or date.dates.alike:
                date.see(cells)
            return
        if number.filled > 1_000 and not (number.numbers.read or number.truths or date.dates.alike):
            return  # nothing but words so far: text, whatever follows
        number.see(cells)
        if not number.complete:
            date.see(cells)
            self._has_letter_codes |= any(re.fullmatch("[A-Z]{2}", word) for word in number.numbers.words)

    def proves(self) -> set[str]:
        return (self._date.proves() if self._all_dates else set()) | (
            self._number.proves() if self._all_numbers else set()
        )

    def settle(self, shown: Collection[str]) -> Convert:
        try:
            return self._typed(shown) or self._text
        except InputError:
            if self._counts:
                raise
            return self._text

    @property
    def _all_dates(self) -> bool:
        digits_only = self._stored_as_text and not self._date.dates.separated
        return self._date.dates.read == max(self._number.filled, self._date.filled) > 0 and not digits_only

    @property
    def _all_numbers(self) -> bool:
        number, numbers = self._number, self._number.numbers
        loses_digits = numbers.long_digits and (number.gaps or not numbers.whole["."])
        is_code = numbers.leading_zeros or loses_digits
        return number.complete and not (is_code or self._stored_as_text)

    def _typed(self, shown: Collection[str]) -> Convert | None:
        number, date = self._number, self._date
        if number.truths == number.filled > 0:
            return lambda cells: booleans(_truths(cells), number.gaps)
        if self._all_numbers:
            return number.settle(shown)
        if self._all_dates:
            return date.settle(shown)
        as_text_cure = f", or keep the column as text with --text {self._name!r}"
        if (
            date.dates.words
            and date.dates.separated
            and date.dates.alike >= NEARLY_ALL * max(number.filled, date.filled)
        ):
            raise stray_word(self._name, "looks like dates", date.dates.words, date.HINT + as_text_cure)
        if self._has_stray_words():
            raise stray_word(self._name, "looks like numbers", number.numbers.words, as_text_cure)
        if self._has_units():
            citation = next(iter(number.numbers.words.values()))
            raise InputError(
                f"Column {self._name!r} has a unit beside each number, as in {citation}. Remove it{as_text_cure}."
            )
        return None

    def _has_stray_words(self) -> bool:
        """Many different numbers and a few words. A few of each, as in 0, 1, 2 and 3+, are levels."""
        numbers = self._number.numbers
        few = (
            len(numbers.words) <= min(FEW_WORDS, len(numbers.examples))
            or numbers.read >= NEARLY_ALL * self._number.filled
        )
        return (
            bool(numbers.words) and few and _varied(len(numbers.examples), numbers.read) and not numbers.leading_zeros
        )

    def _has_units(self) -> bool:
        words = self._number.numbers.words
        units = {match and match[1] for match in map(QUANTITY.fullmatch, words)}
        return len(units) == 1 and None not in units and _varied(len(words), self._number.filled)

    def _text(self, cells: pa.Array) -> pd.Series:
        if self._stored_as_text:
            return as_text(cells)
        # Among codes such as EU and US, NA is North America or Namibia.
        absent = ABSENT_FROM_TEXT - {"NA"} if self._has_letter_codes else ABSENT_FROM_TEXT
        return tidy_text(cells, absent, self._spare)


def _varied(different: int, cells: int) -> bool:
    return different >= EXAMPLES or different > max(cells / 2, 1)


def _truths(cells: pa.Array) -> pa.Array:
    words = pc.utf8_lower(cleaned(cells))
    return pc.if_else(words.is_valid(), among(words, YES), None)
