"""One line for each of the model's columns: its type, its range or levels, and the share missing."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen import Column, Context, words
from reportgen.arrays import Floats
from reportgen.columns import type_code
from reportgen.privacy import FEWEST_ROWS, WITHHELD, may_identify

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
    if type_code(values.dtype) not in "iuf":
        column = ctx.column(name)
        filled = values.dropna()
        kind, constant = _kind(column), len(filled) == 0 or len(column.counts) == 1
        text = _levels(column) if column.kind == "category" else _dates(column)
        hidden = column.identifier or column.private
    else:
        # Plain arrays, since a table may have 20,000 such columns.
        numbers = values.to_numpy(float, na_value=np.nan)
        filled = numbers[~np.isnan(numbers)]
        kind, constant = "number", len(filled) == 0 or filled.min() == filled.max()
        settings = ctx.config.columns.get(str(name))
        text = _range(filled, settings.unit if settings else "")
        suspect = settings is not None or may_identify(name, filled)
        hidden = suspect and (ctx.column(name).identifier or ctx.column(name).private)
    if hidden:
        kind, text = "identifier" if ctx.column(name).identifier else "code", WITHHELD
    elif len(filled) < FEWEST_ROWS:
        text = "too few values to show" if len(filled) else "always missing"
    return Line(name, kind, text, 1 - len(filled) / len(values), bool(constant) and len(filled) in (0, len(values)))


def _kind(column: Column) -> str:
    return "yes or no" if pd.api.types.is_bool_dtype(column.values) else column.kind


def _range(filled: Floats, unit: str) -> str:
    finite = filled[np.isfinite(filled)]
    if not len(finite):
        return "infinite"
    low, high = (_end(float(end), finite) for end in (finite.min(), finite.max()))
    remarks = [f"{f'always {low}' if not np.ptp(finite) else f'{low} to {high}'} {unit}".strip()]
    for code in standing_apart(finite):
        remarks.append(f"{_end(code, finite)} stands apart, in {words.percent(np.mean(filled == code))}")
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


def _end(value: float, finite: Floats) -> str:
    """An end of a range may be one row's value, so it is exact only if it is whole, and small or shared."""
    if value % 1 == 0 and (abs(value) < 2200 or (abs(value) < 1e15 and np.sum(finite == value) >= FEWEST_ROWS)):
        is_year = finite.min() >= 1000 and finite.max() < 2200
        return f"{value + 0:{'' if is_year else ','}.0f}".replace("-", "−")
    # A narrow range far from zero needs more digits to show at all.
    crowding = np.abs(finite).max() / np.ptp(finite) if np.ptp(finite) else 1
    return words.number(value, 3 + int(np.clip(np.log10(crowding), 0, 6)))


def _dates(column: Column) -> str:
    return " to ".join(dict.fromkeys(column.show(end)[:10] for end in (column.values.min(), column.values.max())))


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
