"""One line for each of the model's columns: its type, its range or levels, and the share missing."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen import Column, Context, words
from reportgen.arrays import Floats
from reportgen.columns import type_code
from reportgen.digits import Digits, in_full, look_like_years
from reportgen.kinds import Durations, TimesOfDay
from reportgen.privacy import FEWEST_ROWS, SHARE_TO_SHOW_IN_FULL, WITHHELD, may_identify

_LEVELS_NAMED = 3
_CODE_SHARE = 0.02


class Line(NamedTuple):
    feature: Hashable
    type: str
    values: str
    missing: float
    constant: bool


def describe(ctx: Context) -> pd.DataFrame:
    return pd.DataFrame([_line(ctx, name, values) for name, values in ctx.X.items()])


def _line(ctx: Context, name: Hashable, values: pd.Series) -> Line:
    if type_code(values.dtype) in "iuf" and str(name) not in ctx.config.columns:
        # Plain arrays where that is safe, since a table may have 20,000 such columns.
        numbers = values.to_numpy(float, na_value=np.nan)
        filled = numbers[~np.isnan(numbers)]
        if not may_identify(name, filled):
            constant = len(filled) == 0 or filled.min() == filled.max()
            return _finished(name, "number", _range(filled, ""), len(filled), len(values), constant)
    column = ctx.column(name)
    count = int(column.counts.sum())
    if column.identifier or column.private:
        return Line(name, _kind(column), WITHHELD, 1 - count / len(values), _is_constant(column, count))
    text = _levels(column) if column.kind == "category" else _ordered(column)
    return _finished(name, _kind(column), text, count, len(values), _is_constant(column, count))


def _finished(name: Hashable, kind: str, text: str, filled: int, rows: int, constant: bool) -> Line:
    if filled < FEWEST_ROWS:
        text = "too few values to show" if filled else "always missing"
    return Line(name, kind, text, 1 - filled / rows, bool(constant) and filled in (0, rows))


def _is_constant(column: Column, filled: int) -> bool:
    return len(column.counts) <= 1 and filled in (0, len(column.values))


def _kind(column: Column) -> str:
    if column.identifier:
        return "identifier"
    if column.free_form:
        return "collection" if column.nested else "text"
    if column.private:
        return "code"
    if isinstance(column.storage, Durations | TimesOfDay):
        return "duration" if isinstance(column.storage, Durations) else "time of day"
    return "yes or no" if pd.api.types.is_bool_dtype(column.values) else column.kind


def _ordered(column: Column) -> str:
    numbers = column.numbers()
    filled = numbers[~np.isnan(numbers)]
    if _kind(column) == "number" or not len(filled):
        return _range(filled, column.unit)
    return " to ".join(dict.fromkeys(column.show(end) for end in (filled.min(), filled.max())))


def _range(filled: Floats, unit: str) -> str:
    finite = filled[np.isfinite(filled)]
    if not len(finite):
        return "infinite"
    digits, codes, commas = Digits.of(finite), standing_apart(finite), not look_like_years(finite)

    def written(end: float) -> str:
        """An end may be one row's value, so it is exact only if it is a whole number that many rows share."""
        is_shared = end in codes or np.sum(finite == end) >= max(FEWEST_ROWS, SHARE_TO_SHOW_IN_FULL * len(finite))
        return in_full(end if end.is_integer() and is_shared else digits.coarse(end, keep_sign=True), commas=commas)

    low, high = written(float(finite.min())), written(float(finite.max()))
    span = f"{low} to {high}" if low != high else f"about {low}" if np.ptp(finite) else f"always {low}"
    remarks = [f"{span} {unit}".strip()]
    for code in codes:
        remarks.append(f"{written(code)} stands apart, in {words.percent(np.mean(filled == code))}")
    if len(finite) < len(filled):
        remarks.append(f"{len(filled) - len(finite):,} infinite")
    return "; ".join(remarks)


def standing_apart(finite: Floats) -> list[float]:
    """An end that many rows share, far from all the rest, is often a code for "unknown" or "never"."""
    found = []
    for end in (finite.min(), finite.max()) if len(finite) else ():
        if np.count_nonzero(finite == end) >= max(FEWEST_ROWS, _CODE_SHARE * len(finite)):
            rest = finite[finite != end]
            if len(rest) and np.abs(rest - end).min() > 2 * np.ptp(rest) and len(np.unique(rest)) > 3:
                found.append(float(end))
    return found


def _levels(column: Column) -> str:
    counts = column.counts
    common = counts[counts >= FEWEST_ROWS].head(_LEVELS_NAMED)
    names = words.shortened(map(column.show, common.index), 36)
    shares = [
        f"{name} ({words.percent(count / len(column.values))})" for name, count in zip(names, common, strict=True)
    ]
    if not shares:
        return f"{words.count(len(counts), 'level')}, each under {FEWEST_ROWS} rows"
    return ", ".join(shares) + (f" and {len(counts) - len(common):,} more" if len(counts) > len(common) else "")
