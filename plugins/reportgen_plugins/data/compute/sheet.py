"""A profile of each of the model's columns: its type, its range, and the share missing."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context
from reportgen.arrays import Floats
from reportgen.columns import placeholders, type_code
from reportgen.digits import Digits, look_like_years
from reportgen.kinds import Durations, TimesOfDay
from reportgen.privacy import FEWEST_ROWS, SHARE_TO_NAME, SHARE_TO_SHOW_IN_FULL, may_identify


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
    return [_profile(ctx, name, values) for name, values in ctx.X.items()]


def shown_placeholders(numbers: Floats) -> dict[float, float]:
    """Those that enough rows share for a report to name them, each with its share of the finite values."""
    finite = numbers[np.isfinite(numbers)]
    shares = {code: float(np.mean(finite == code)) for code in placeholders(finite)}
    return {code: share for code, share in shares.items() if share >= SHARE_TO_NAME}


def _profile(ctx: Context, name: Hashable, values: pd.Series) -> ColumnProfile:
    if type_code(values.dtype) in "iuf" and str(name) not in ctx.config.columns:
        # Plain arrays where that is safe, since a table may have 20,000 such columns.
        filled = _filled(values.to_numpy(float, na_value=np.nan))
        if not may_identify(name, filled):
            constant = not len(filled) or (len(filled) == len(values) and filled.min() == filled.max())
            missing_share = 1 - len(filled) / len(values)
            return ColumnProfile(name, "number", len(filled), missing_share, bool(constant), range=_range(filled))
    column = ctx.column(name)
    kind, n_filled = _type(column), int(column.counts.sum())
    return ColumnProfile(
        name,
        kind,
        n_filled,
        missing_share=1 - n_filled / len(values),
        constant=len(column.counts) <= 1 and n_filled in (0, len(values)),
        withheld=column.identifier or column.private,
        unit=column.unit,
        range=_range(_filled(column.numbers())) if kind == "number" else None,
    )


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
    digits = Digits.of(finite)
    codes = shown_placeholders(finite)

    def shown(value: float) -> float:
        """An end may be one row's value, so it is exact only if it is a whole number that many rows share."""
        is_shared = value in codes or np.sum(finite == value) >= max(FEWEST_ROWS, SHARE_TO_SHOW_IN_FULL * len(finite))
        return value if value.is_integer() and is_shared else digits.coarse(value, keep_sign=True)

    return NumberRange(
        lowest=shown(float(finite.min())),
        highest=shown(float(finite.max())),
        varies=bool(np.ptp(finite)),
        are_years=look_like_years(finite),
        placeholder_shares={shown(code): float(np.mean(filled == code)) for code in codes},
        n_infinite=len(filled) - len(finite),
    )


def _filled(numbers: Floats) -> Floats:
    return numbers[~np.isnan(numbers)]
