"""A profile of each of the model's columns: its type, its range, and the share missing."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Floats, Ints
from reportgen.columns import placeholders, type_code
from reportgen.digits import Digits, look_like_years
from reportgen.kinds import Durations, TimesOfDay
from reportgen.privacy import FEWEST_ROWS, SHARE_TO_NAME, SHARE_TO_SHOW_IN_FULL, may_identify

_FIRST_ROWS = 500  # as many as `may_identify` reads
_ROWS_FOR_DIGITS = 2000  # and `Digits.of`


@dataclass(frozen=True)
class NumberRange:
    """Its numbers are rounded as far as privacy asks."""

    lowest: float
    highest: float
    varies: bool  # the ends may be alike only by rounding
    are_years: bool
    placeholder_shares: dict[float, float]  # of the filled rows
    n_infinite: int


@dataclass(frozen=True)
class ColumnProfile:
    feature: Hashable
    type: str
    n_filled: int
    missing_share: float
    constant: bool
    withheld: bool = False
    unit: str = ""
    range: NumberRange | None = None  # of a column of numbers, if five are filled in and one is finite


def profiles_of(ctx: Context) -> list[ColumnProfile]:
    X, sparse = ctx.X, shared.sparse_columns(ctx)
    profiles = []
    for name, dtype in X.dtypes.items():
        # Plain arrays where that is safe, since a table may have 20,000 such columns.
        is_plain = type_code(dtype) in "iuf" and str(name) not in ctx.config.columns
        profile = _mostly_zero(name, *sparse[name], ctx.n_rows) if is_plain and name in sparse else None
        if is_plain and not profile:
            profile = _of_plain_numbers(name, X[name].to_numpy(float, na_value=np.nan))
        profiles.append(profile or _of_column(ctx.column(name), ctx.n_rows))
    return profiles


def shown_placeholders(numbers: Floats) -> dict[float, float]:
    """Those that enough rows share for a report to name them, each with its share of the finite values."""
    return _shown_placeholders(*np.unique(numbers[np.isfinite(numbers)], return_counts=True))


def _shown_placeholders(values: Floats, counts: Ints) -> dict[float, float]:
    shares = {code: _rows_with(code, values, counts) / int(counts.sum()) for code in placeholders(values, counts)}
    return {code: share for code, share in shares.items() if share >= SHARE_TO_NAME}


def _rows_with(value: float, values: Floats, counts: Ints) -> int:
    return int(counts[values.searchsorted(value)])


def _of_plain_numbers(name: Hashable, numbers: Floats) -> ColumnProfile | None:
    filled = _filled(numbers)
    if may_identify(name, filled):
        return None
    constant = not len(filled) or (len(filled) == len(numbers) and filled.min() == filled.max())
    missing_share = 1 - len(filled) / len(numbers)
    return ColumnProfile(name, "number", len(filled), missing_share, bool(constant), range=_range(filled))


def _of_column(column: Column, n_rows: int) -> ColumnProfile:
    kind, n_filled = _type(column), int(column.counts.sum())
    return ColumnProfile(
        column.name,
        kind,
        n_filled,
        missing_share=1 - n_filled / n_rows,
        constant=len(column.counts) <= 1 and n_filled in (0, n_rows),
        withheld=column.identifier or column.private,
        unit=column.unit,
        range=_range(_filled(column.numbers())) if kind == "number" else None,
    )


def _mostly_zero(name: Hashable, stored: Floats, rows: Ints, n_rows: int) -> ColumnProfile | None:
    """The profile of a sparse column of plain finite numbers, without spelling out its zeros."""
    if n_rows < max(FEWEST_ROWS, 2 * len(stored) + 1) or not np.isfinite(stored).all():
        return None
    first, n_first = np.zeros(min(n_rows, _FIRST_ROWS)), rows.searchsorted(_FIRST_ROWS)
    first[rows[:n_first]] = stored[:n_first]
    if may_identify(name, first):
        return None
    step = math.ceil(n_rows / _ROWS_FOR_DIGITS)
    sample, is_sampled = np.zeros(math.ceil(n_rows / step)), rows % step == 0
    sample[rows[is_sampled] // step] = stored[is_sampled]
    values, counts = np.unique(np.append(stored, 0.0), return_counts=True)
    counts[values.searchsorted(0.0)] += n_rows - len(stored) - 1
    numbers = _range_of_counts(values, counts, Digits.of(sample), are_years=False, n_infinite=0)
    return ColumnProfile(name, "number", n_rows, 0.0, constant=len(values) == 1, range=numbers)


def _type(column: Column) -> str:
    if column.identifier:
        return "identifier"
    if column.free_form:
        return "collection" if column.nested else "text"
    if column.private:
        return "code"
    if isinstance(column.storage, Durations | TimesOfDay):
        return "duration" if isinstance(column.storage, Durations) else "time of day"
    return "yes or no" if pd.api.types.is_bool_dtype(column.values) else column.kind


def _range(filled: Floats) -> NumberRange | None:
    finite = filled[np.isfinite(filled)]
    if len(filled) < FEWEST_ROWS or not len(finite):
        return None
    values, counts = np.unique(finite, return_counts=True)
    n_infinite = len(filled) - len(finite)
    return _range_of_counts(values, counts, Digits.of(finite), are_years=look_like_years(finite), n_infinite=n_infinite)


def _range_of_counts(values: Floats, counts: Ints, digits: Digits, *, are_years: bool, n_infinite: int) -> NumberRange:
    """From the distinct finite values, in order, and the number of rows with each."""
    codes, n_finite = _shown_placeholders(values, counts), int(counts.sum())

    def shown(value: float) -> float:
        """An end may be one row's value, so it is exact only if it is a whole number that many rows share."""
        enough_rows = max(FEWEST_ROWS, SHARE_TO_SHOW_IN_FULL * n_finite)
        is_exact = value.is_integer() and (value in codes or _rows_with(value, values, counts) >= enough_rows)
        return value if is_exact else digits.coarse(value, keep_sign=True)

    return NumberRange(
        lowest=shown(float(values[0])),
        highest=shown(float(values[-1])),
        varies=len(values) > 1,
        are_years=are_years,
        placeholder_shares={shown(code): _rows_with(code, values, counts) / (n_finite + n_infinite) for code in codes},
        n_infinite=n_infinite,
    )


def _filled(numbers: Floats) -> Floats:
    return numbers[~np.isnan(numbers)]
