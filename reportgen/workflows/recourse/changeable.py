"""The values that each changeable column may be given, and how far each lies from a row's own."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.changes import change_scale
from reportgen.data.column import Column
from reportgen.data.placeholders import ordinary_range, placeholders
from reportgen.digits import Digits
from reportgen.errors import InputError
from reportgen.host.config import ColumnSettings
from reportgen.host.context import Context
from reportgen.privacy import FEWEST_ROWS
from reportgen.workflows.recourse.rounding import Rounding

_FEWEST_ROWS_FOR_A_RANGE = 30
_MOST_CODES, _ROWS_FOR_A_CODE = 60, 10
_TAIL_SHARE = 0.001  # at each end of the range
_RARELY_NEGATIVE = 0.05
_ROWS_TO_JUDGE_RARITY = 100
_SMALL_COUNT = 100
_SIGNS = {"up": 1, "down": -1, "any": 0, None: 0}
_ALMOST = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Changeable:
    """Places are on a scale on which the column's range is 1 long. Levels with no order are all 1 apart."""

    column: Column
    values: pd.Series  # those on offer, in order
    places: Floats  # of those
    own_places: Floats  # of the rows under review; NaN where the value cannot change
    sign: int = 0  # the way in which it may move, if only one
    is_ordered: bool = True
    rounding: Rounding | None = None  # if the values on offer are round numbers, and not those that occur
    span: float = 1.0  # the range, in the units of `Column.numbers`

    @property
    def is_far_end(self) -> Bools:
        """For each value, whether none lies beyond it."""
        codes = np.arange(len(self.places))
        return (codes == 0) | (codes == len(codes) - 1) | (not self.is_ordered)

    def distances(self, rows: Ints) -> Floats:
        """Rows by values. It is infinite where the change is not allowed, or too slight to ask of anyone."""
        own = self.own_places[rows]
        moves = self.places - own[:, None]
        least = np.maximum(_ALMOST * self.steps(own), np.finfo(float).tiny)
        is_allowed = (np.abs(moves) >= least[:, None]) & (self.sign * moves >= 0)
        return np.where(is_allowed, np.abs(moves) if self.is_ordered else 1.0, np.inf)

    def steps(self, places: Floats) -> Floats:
        """What rounding may add to a change that ends at each of these places."""
        if self.rounding is None:
            return np.zeros(len(places))
        return np.array([*map(self.rounding.step, np.nan_to_num(places * self.span).tolist())]) / self.span


def changeable_names(ctx: Context, protected: Iterable[Hashable]) -> list[Hashable]:
    """The model's columns that the owner marks as changeable, less the protected ones."""
    barred = {str(name).casefold() for name in (*protected, *ctx.use.protected)}
    names = [name for name in ctx.features if ctx.settings(name).change and str(name).casefold() not in barred]
    for name in names:
        if name in (ctx.use.offset, ctx.use.exposure):
            raise InputError(f"{name!r} is the offset or the exposure, so it cannot be changed. Leave out its change.")
        column = ctx.column(name)
        if column.kind == "category" and (column.always_new or column.private):
            raise InputError(
                f"{name!r} holds free text or identifiers, so it has no values to offer. Leave out its change."
            )
    return names


def lacks_range(column: Column, settings: ColumnSettings) -> bool:
    """Whether nothing but a few rows shows which values it can take."""
    if column.train is not None or None not in _bounds(settings) or column.values.dtype.kind == "b":
        return False
    return len(column.values) < _FEWEST_ROWS_FOR_A_RANGE


def changeable(column: Column, settings: ColumnSettings, finer: int = 1) -> Changeable:
    """With `finer`, round values lie that many times as close together."""
    known = (column.values if column.train is None else column.train).dropna()
    offer = _levels(column, settings, known) if column.kind == "category" else _numbers(column, settings, known, finer)
    return replace(offer, sign=_SIGNS[settings.change])


def _levels(column: Column, settings: ColumnSettings, known: pd.Series) -> Changeable:
    if column.train is None and column.values.dtype.kind == "b":
        known = pd.Series([False, True])
    counts = known.astype(object).value_counts()
    ordered_types = [side.dtype for side in (known, column.values) if getattr(side.dtype, "ordered", False)]
    is_ordered = bool(ordered_types) or settings.change != "any"
    seen = [*counts.index, *column.values.dropna().unique()]
    levels = ordered_types[0].categories if ordered_types else sorted(set(seen), key=None if is_ordered else str)
    levels = pd.Index(list(levels), object)
    offered = np.flatnonzero(levels.isin(counts.index[counts >= _fewest_rows(known)]))
    own = levels.get_indexer(column.values.astype(object))
    span = max(len(levels) - 1, 1)
    own_places = np.where(own < 0, np.nan, own / span)
    return Changeable(
        column, pd.Series(levels[offered], dtype=object), offered / span, own_places, is_ordered=is_ordered
    )


def _numbers(column: Column, settings: ColumnSettings, known: pd.Series, finer: int) -> Changeable:
    numbers, own = column.numbers(known), column.numbers()
    numbers = numbers[np.isfinite(numbers)]
    codes = [code for code in placeholders(numbers) if code]  # zero apart from all the rest is an ordinary amount
    numbers = np.sort(numbers[~np.isin(numbers, codes)])
    if not len(numbers):
        return Changeable(column, pd.Series([], dtype=float), np.empty(0), own)
    least, most = (None if bound is None else bound * change_scale(column) for bound in _bounds(settings))
    low, high = ordinary_range(numbers)
    if 0 in numbers:
        low, high = min(low, 0), max(high, 0)
    if column.train is None and len(own) < _FEWEST_ROWS_FOR_A_RANGE:  # the owner's bounds then say more
        low, high = low if least is None else least, high if most is None else most
    span = max(high - low, 0) or 1.0
    usual_low, usual_high = _usual_range(numbers, may_be_negative=column.kind == "date")
    low, high = max(low, usual_low if least is None else least), min(high, usual_high if most is None else most)

    distinct, counts = np.unique(numbers, return_counts=True)
    rounding = None
    if not column.takes_new_values or 1 < len(distinct) <= min(_MOST_CODES, len(numbers) / _ROWS_FOR_A_CODE):
        # A value that few rows have could be one person's, unless it is a small count.
        is_common = (counts >= _fewest_rows(known)) | ((np.abs(distinct) < _SMALL_COUNT) & (distinct % 1 == 0))
        offered = distinct[(distinct >= low) & (distinct <= high) & (is_common | (column.kind == "date"))]
    else:
        digits = Digits.of(numbers)
        bounds = [bound for bound in (least, most) if bound is not None and low <= bound <= high]
        is_whole = not (distinct % 1).any() and (len(distinct) > 1 or not any(bound % 1 for bound in bounds))
        rounding = Rounding(digits.spread or span / 2, digits.median, is_whole)
        if is_whole:
            bounds = [np.ceil(bound) if bound == least else np.floor(bound) for bound in bounds]
        offered = np.union1d(rounding.between(low, high, finer), [bound for bound in bounds if low <= bound <= high])
    own_places = np.where(np.isfinite(own) & ~np.isin(own, codes), own / span, np.nan)
    return Changeable(column, column.from_numbers(offered), offered / span, own_places, rounding=rounding, span=span)


def _fewest_rows(known: pd.Series) -> int:
    return FEWEST_ROWS if len(known) >= _ROWS_TO_JUDGE_RARITY else 1


def _bounds(settings: ColumnSettings) -> tuple[float | None, float | None]:
    return settings.at_least, settings.at_most


def _usual_range(ordered: Floats, *, may_be_negative: bool) -> tuple[float, float]:
    """Without the far tails, and without negative values where those are oddities, as a bill below zero is."""
    tail = int(_TAIL_SHARE * len(ordered))
    low, high = float(ordered[tail]), float(ordered[-1 - tail])
    if not may_be_negative and np.mean(ordered < 0) < _RARELY_NEGATIVE:
        low = max(low, 0.0)
    return low, high
