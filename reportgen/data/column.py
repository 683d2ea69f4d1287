"""One of the user's columns as a report speaks of it, with the privacy rules built in."""

import datetime
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reportgen import privacy, words
from reportgen.arrays import Floats, Ints
from reportgen.data.code_words import CodeWords
from reportgen.data.frames import dense, own_copy
from reportgen.data.limits import MAX_LEVELS
from reportgen.digits import LONG_NUMBER, Digits, in_full, look_like_years
from reportgen.errors import InputError
from reportgen.kinds import BoxedNumbers, Dates, Durations, Kind, Nested, Numbers, Storage, TimesOfDay, storage_of
from reportgen.privacy import FEWEST_ROWS, WITHHELD
from reportgen.stats import bin_edges

MISSING = "missing"
OTHER = "all others"
RARE = "(a rare level)"
_MOST_TOLD_APART = 100
_LAST_MINUTE = 24 * 60 - 1


class Entities(NamedTuple):
    """A code for each row, the same for one entity on both sides."""

    rows: Ints
    train: Ints | None


class Column:
    """`values` are those of the rows under review, and `train` those of the training rows, or None.

    `grouped` says that the owner named it among the groups, and so wants its levels by name. With `entities`, a value
    is shown only if five of them have it. `levels` are the owner's words for its codes. Numbers that all have words are
    levels, unless `is_scale` says that their order or size counts. The values of one that `is_entity` are names.
    """

    def __init__(
        self,
        name: Hashable,
        values: pd.Series,
        train: pd.Series | None = None,
        *,
        label: str | None = None,
        unit: str = "",
        identifier: bool | None = None,
        grouped: bool = False,
        entities: Entities | None = None,
        levels: Mapping[str, str] | None = None,
        is_scale: bool = False,
        is_entity: bool = False,
    ) -> None:
        self.name = name
        self.label = words.visible(label or label_of(name))
        self._values, self._train, self._declared = values, train, identifier
        self._grouped = grouped
        self._entities, self._is_entity = entities, is_entity
        self._words, self._is_scale = CodeWords(levels), is_scale
        self._stored = storage_of(values, train, unit)
        self.given_unit = unit
        self.unit = "" if isinstance(self._stored, Durations) else unit  # a duration is written with its own
        self.gave_stand_in = False

    @cached_property
    def storage(self) -> Storage:
        """How its values are held. Long whole numbers that recur, as a card number does, are levels."""
        if self._is_fully_worded:
            return Storage()
        if self._could_identify and self._stored.kind == "number" and self._declared is None:
            first = self._stored.numbers(dense(self._values.iloc[:100]))
            if not (first < privacy.LONG_CODE).any() and privacy.holds_recurring_codes(self.name, self._filled):
                return Storage()
        return self._stored

    @property
    def kind(self) -> Kind:
        return self.storage.kind

    @property
    def has_order(self) -> bool:
        """Whether one value is higher than another: numbers, dates, booleans and an ordered category."""
        if self._stored.kind != "category" or getattr(self._values.dtype, "ordered", False):
            return True
        return pd.api.types.infer_dtype(self.values) == "boolean"

    @property
    def groups_by_level(self) -> bool:
        """Whether `groups` gives levels. An entity's number is a name, so a range of them would mean nothing."""
        return self.kind == "category" or self._is_entity

    @cached_property
    def nested(self) -> bool:
        """Whether its cells hold lists or the like. Their text then stands for them in `values` and `train`."""
        return isinstance(self._stored, Nested)

    @property
    def values(self) -> pd.Series:
        return dense(self._plain if self.nested else self._values)

    @property
    def train(self) -> pd.Series | None:
        if self._train is None:
            return None
        return self.plain(self._train) if self.nested else dense(self._train)

    @property
    def title(self) -> str:
        """The label with its unit, for an axis or a heading."""
        unit = self._stored.unit if isinstance(self._stored, Durations) else self.unit
        unit = unit or ("hour of the day" if isinstance(self._stored, TimesOfDay) else "")
        return f"{self.label} ({unit})" if unit else self.label

    @cached_property
    def free_form(self) -> bool:
        """Whether it holds sentences, lists or the like, which are neither levels nor identifiers."""
        return self.nested or (self._stored.kind == "category" and privacy.is_free_text(self.name, self._filled))

    @cached_property
    def identifier(self) -> bool:
        """Whether it tells rows apart, as a name, an account number or a row number does."""
        if self._declared is not None:
            return self._declared
        return self._could_identify and not self.free_form and privacy.is_identifier(self.name, self._filled)

    @property
    def always_new(self) -> bool:
        """Whether it is text that seldom recurs, so that its values cannot be grouped or looked up."""
        return self.kind == "category" and (self.identifier or self.free_form)

    @property
    def takes_new_values(self) -> bool:
        """Whether the model can be asked about values between and beyond those that occur."""
        return self.kind != "category" and not (isinstance(self.storage, Dates) and self.storage.as_text)

    @cached_property
    def private(self) -> bool:
        """Whether its values are withheld. Do not chart a private column or name rows by it."""
        if self._declared is not None:
            return self._declared or self.nested
        return self.free_form or (self._could_identify and privacy.is_private(self.name, self._filled, self.identifier))

    @property
    def has_stand_ins(self) -> bool:
        """Whether `show` gives some of its levels as stand-ins, such as "level 1"."""
        return self.kind == "category" and not self.private and not self._common.isdisjoint(self._stand_ins)

    @property
    def counts(self) -> pd.Series:
        """How many of the rows under review have each value, the commonest first. Missing is left out."""
        return own_copy(self._counts)

    @cached_property
    def digits(self) -> Digits:
        return Digits.of(self.numbers())

    def plain(self, values: pd.Series | None = None) -> pd.Series:
        """As pandas would ordinarily hold them: numbers, datetime64, or levels that can be counted."""
        return dense(self._plain) if values is None else self.storage.plain(dense(values))

    def numbers(self, values: pd.Series | None = None) -> Floats:
        """As floats, NaN where missing: dates as days since 1970, levels by their rank in `counts` (unknown: -1)."""
        if self.kind != "category":
            return self.storage.numbers(self.plain() if values is None else dense(values))
        codes, levels = pd.factorize(self.plain(values))
        ranks = self.counts.index.astype(object).get_indexer(pd.Index(levels).astype(object))
        return np.append(ranks, np.nan)[codes]

    def from_number(self, number: float) -> Any:
        """The value of a numeric or date column that `numbers` turns into this one, in the column's own type."""
        return number if type(self.storage) is Numbers else self.from_numbers(np.array([number], float)).iloc[0]

    def from_numbers(self, numbers: Floats) -> pd.Series:
        """`from_number` for many, ready to be put in rows for the model."""
        values = self.storage.native(numbers)
        if type(self.storage) is Numbers:
            return values
        if self._values.dtype == object:  # a model may tell None from NaN
            gaps = self._values[self._values.isna()]
            return values.where(values.notna(), gaps.iloc[0]) if len(gaps) else values
        if isinstance(self.storage, Durations) and isinstance(self._values.dtype, pd.ArrowDtype):
            values = values.dt.as_unit(self._values.dtype.pyarrow_dtype.unit)
        return values.astype(self._values.dtype)

    def word(self, value: Any) -> str | None:
        """The owner's word for a value, if there is one, with no regard to privacy."""
        if not self._words or pd.isna(value):
            return None
        return self._distinct_words.get(value) or self._words.of(value)

    def unit_of(self, value: Any) -> str:
        """The unit to write after a value. A gap has none, and nor has a code with a word."""
        return "" if pd.isna(value) or self.word(value) else self.unit

    def show(self, value: Any) -> str:
        """A value as a report may give it: a level by name or stand-in, and a number or date that few share rounded.

        A number keeps its place on the scale beside its word, as in "−2 (no account)", for ranges and comparisons.
        """
        if pd.isna(value):
            return MISSING
        if self.private:
            return WITHHELD
        if self.kind == "category":
            return self._level(value)
        number = self._number(value)
        if not self.is_shared(number):
            return self._rounded(number)
        word = self._words.of(value)
        return f"{self._written(number)} ({word})" if word else self.spell(value)

    def show_case(self, position: int) -> str:
        """One row's value. Its dates and long numbers are rounded however many rows share them."""
        value = self.values.iloc[position]
        if pd.isna(value):
            return MISSING
        if self.private or self.identifier:  # even a plain row number points at one row of the user's table
            return WITHHELD
        is_code = self.kind != self._stored.kind and not self.word(value)
        if is_code and not self._grouped and value not in self._stand_ins:
            return WITHHELD
        if self.kind == "category" and isinstance(value, datetime.date):
            return f"{value:%b %Y}" if value in self._common else RARE
        if self.kind != "category":
            number = self._number(value)
            if self.word(value) and self.is_shared(number):
                return self.spell(value)
            if self._is_telling(number):
                return self._rounded(number)
        return self.show(value)

    def show_apart(self, values: Iterable[Any]) -> list[str]:
        """`show` for points in order. Those that it would write alike are numbered."""
        return _numbered([self.show(value) for value in values])

    def spell(self, value: Any) -> str:
        """A value with no regard to privacy: for one that the owner wrote, or for a page about that very row."""
        if pd.isna(value):
            return MISSING
        word = self.word(value)
        if word or self.kind == "category":
            text = word or words.visible(words.class_name(value) if self._stored.kind == "number" else str(value))
            is_taken = text in (MISSING, OTHER) or (privacy.STAND_IN.fullmatch(text) and self._stand_ins)
            return f"“{text}”" if is_taken or not text.strip() else text
        if isinstance(value, pd.Period):
            return str(value)
        number = self._number(value)
        if isinstance(self.storage, Dates):
            return f"{self._moment(number):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        if np.isfinite(number) and round(number, 2) != number:
            digits = self.digits.significant(number, max(4, len(f"{abs(number):.0f}")))
            number = float(f"{number:.{digits}g}")
        return self._written(number)

    def is_shared(self, number: float) -> bool:
        """Whether so many rows have this one of `numbers` that it is no row's own, and `show` gives it in full."""
        rows = self._repeated.get(number, 0)
        if not rows or self._grouped or self._words.of(number):
            return bool(rows)
        if self._is_telling(number):
            return rows >= privacy.SHARE_TO_SHOW_IN_FULL * len(self._values)
        return len(self._counts) <= privacy.MOST_NAMED_LEVELS or rows >= privacy.SHARE_TO_NAME * len(self._values)

    def coarse(self, number: float) -> float:
        """One of `numbers` as finely as a report may export it. A date goes back to the start of its month."""
        return number if self.is_shared(number) or not np.isfinite(number) else self._coarse(number)

    def shortened(self, texts: Sequence[str], longest: int) -> list[str]:
        """Values that `show` gave, cut to length so that none could be taken for another of the column's levels."""
        levels = map(self.show, self.counts.index[:_MOST_TOLD_APART]) if self.kind == "category" else ()
        everyone = list(dict.fromkeys([*levels, *texts]))
        cut = dict(zip(everyone, words.shortened(everyone, longest), strict=True))
        return [cut[text] for text in texts]

    def groups(self, most: int = 6, rows: Ints | None = None) -> pd.Series:
        """Each row's group, as an ordered category of labels: levels, or ranges of about equal size.

        Small groups are pooled as "all others". If that pool is itself under five rows, its rows are in no group.
        `rows` are the positions to divide, if not all.
        """
        chosen = slice(None) if rows is None else rows
        numbers = self.numbers()[chosen]
        codes: Ints
        if self.private or np.isnan(numbers).all():
            names, codes = ["filled in"], np.zeros(len(numbers), np.intp)
        else:
            names, codes = self._by_level(numbers, most) if self.groups_by_level else self._by_range(numbers, most)
        labels = np.array([*names, OTHER, MISSING], dtype=object)
        grouped = pd.Series(labels[np.where(np.isnan(numbers), -1, codes)], self._values.index[chosen])
        entities = None if self._entities is None else self._entities.rows[chosen]
        sizes = _holders(grouped, entities)
        grouped = grouped.mask(grouped.isin(sizes.index[sizes < FEWEST_ROWS]), OTHER)
        sizes = _holders(grouped, entities)
        kept = [label for label in dict.fromkeys(labels) if sizes.get(label, 0) >= FEWEST_ROWS]
        return grouped.where(grouped.isin(kept)).astype(pd.CategoricalDtype(kept, ordered=True))

    def _by_level(self, numbers: Floats, most: int) -> tuple[list[str], Ints]:
        if self.kind != "category":
            ranks = pd.Index(self.numbers(self.counts.index.to_series())).get_indexer(pd.Index(numbers))
            numbers = np.where(np.isnan(numbers), np.nan, ranks)
        sizes = np.bincount(numbers[~np.isnan(numbers)].astype(np.intp))
        named = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes >= FEWEST_ROWS))]
        code_of = np.full(len(sizes), len(named))
        code_of[named] = np.arange(len(named))
        return [self.show(level) for level in self.counts.index[named]], code_of[np.nan_to_num(numbers).astype(np.intp)]

    def _by_range(self, numbers: Floats, most: int) -> tuple[list[str], Ints]:
        finite, filled = numbers[np.isfinite(numbers)], numbers[~np.isnan(numbers)]
        tops = np.unique(
            [*bin_edges(numbers, most), *([finite.max()] if len(finite) else []), *filled[np.isinf(filled)]]
        )
        bottoms = [filled.min(), *(filled[filled > top].min() for top in tops[:-1])]
        spans = [" to ".join(dict.fromkeys(map(self.show, ends))) for ends in zip(bottoms, tops, strict=True)]
        return _numbered(spans), np.searchsorted(tops, numbers)

    def _level(self, value: Any) -> str:
        if value not in self._common:
            return RARE
        if value in self._stand_ins:
            self.gave_stand_in = True
            return self._stand_ins[value]
        return self.spell(value)

    def _number(self, value: Any) -> float:
        """A float is taken to be one of `numbers` already."""
        if isinstance(value, float) or type(self.storage) in (Numbers, BoxedNumbers):
            return float(value)
        return float(self.numbers(pd.Series([value]))[0])

    def _moment(self, number: float) -> pd.Timestamp:
        assert isinstance(self.storage, Dates)
        return self.storage.moments(np.array([number])).iloc[0]

    def _is_telling(self, number: float) -> bool:
        return self.kind == "date" or abs(number) >= LONG_NUMBER

    def _coarse(self, number: float) -> float:
        if self.kind != "date":
            return self.digits.coarse(number)
        moment = self._moment(number)
        start = pd.Timestamp(moment.year, moment.month, 1)
        return self._number(start.tz_localize(moment.tzinfo, ambiguous=True, nonexistent="shift_forward"))

    def _rounded(self, number: float) -> str:
        return f"{self._moment(number):%b %Y}" if self.kind == "date" else self._written(self._coarse(number))

    def _written(self, number: float) -> str:
        if isinstance(self.storage, TimesOfDay):
            return "{:02}:{:02}".format(*divmod(min(round(number * 60), _LAST_MINUTE), 60))
        text = in_full(number, commas=not self._holds_years)
        if isinstance(self.storage, Durations):
            return f"{text} {self.storage.unit.removesuffix('s') if number == 1 else self.storage.unit}"
        return text

    @property
    def _is_fully_worded(self) -> bool:
        if not self._words or self._is_scale or type(self._stored) not in (Numbers, BoxedNumbers):
            return False
        codes = self._filled.unique()
        return len(codes) > 1 and all(map(self._words.of, codes))

    @cached_property
    def _distinct_words(self) -> dict[Any, str]:
        return self._words.told_apart(self._filled.unique())

    @property
    def _could_identify(self) -> bool:
        return not isinstance(self._stored, Dates | Durations | TimesOfDay)

    @cached_property
    def _plain(self) -> pd.Series:
        return self._values if type(self.storage) in (Numbers, Storage) else self.storage.plain(dense(self._values))

    @property
    def _filled(self) -> pd.Series:
        sides = [self._stored.plain(dense(side)) for side in (self._values, self._train) if side is not None]
        return (pd.concat(sides, ignore_index=True) if len(sides) > 1 else sides[0]).dropna()

    @cached_property
    def _counts(self) -> pd.Series:
        counts = self.plain().value_counts()
        if self.kind == "category" and len(counts) > MAX_LEVELS:
            raise InputError(f"{self.name!r} has {len(counts):,} levels, and the limit is {MAX_LEVELS:,}.")
        return counts[counts > 0]

    @cached_property
    def _repeated(self) -> dict[float, int]:
        holders = self._counts if self._entities is None else _holders(self.plain(), self._entities.rows)
        counts = self._counts[self._counts.index.isin(holders.index[holders >= FEWEST_ROWS])]
        return dict(zip(self.numbers(counts.index.to_series()).tolist(), counts.tolist(), strict=True))

    @cached_property
    def _all_counts(self) -> pd.Series:
        """Of levels, in the training rows too."""
        sides = [self.plain(side) for side in (self._values, self._train) if side is not None]
        counts = pd.concat(sides, ignore_index=True).value_counts()
        return counts[counts > 0]

    @cached_property
    def _common(self) -> set[Any]:
        holders = self._all_counts
        if self._entities is not None:
            values, entities = self.plain(), self._entities.rows
            if self._train is not None and self._entities.train is not None:
                values = pd.concat([values, self.plain(self._train)])
                entities = np.append(entities, self._entities.train)
            holders = _holders(values, entities)
        return set(holders.index[holders >= FEWEST_ROWS])

    @cached_property
    def _stand_ins(self) -> dict[Any, str]:
        return {} if self._grouped or self._declared is False else privacy.stand_ins(self._all_counts)

    @cached_property
    def _holds_years(self) -> bool:
        numbers = self.numbers()
        return look_like_years(numbers[np.isfinite(numbers)])


def _holders(values: pd.Series, entities: Ints | None) -> pd.Series:
    """How many rows, or how many entities, have each value."""
    if entities is None:
        return values.value_counts()
    return pd.Series(entities).groupby(values.reset_index(drop=True), observed=True).nunique()


def label_of(name: Hashable | list[Hashable]) -> str:
    """What a column with no label is called. A record holds a name of several parts as a list."""
    if isinstance(name, tuple | list):
        return " / ".join(str(part) for part in name if part != "")
    if isinstance(name, np.generic):
        name = name.item()
    return name if isinstance(name, str) and name else f"column {name!r}"


def _numbered(labels: list[str]) -> list[str]:
    totals, seen, numbered = Counter(labels), Counter[str](), []
    for label in labels:
        seen[label] += 1
        numbered.append(f"{label} ({seen[label]} of {totals[label]})" if totals[label] > 1 else label)
    return numbered
