"""Any value as JSON holds it: no NaN, and no digits that could differ from one run to the next."""

import dataclasses
import datetime
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reportgen import words


def plain(value: Any) -> Any:
    match value:
        case str():
            return str.__str__(value)  # a subclass may pass for HTML
        case bool() | int() | None:
            return value
        case float():
            return float(f"{value:.{words.RECORDED_DIGITS}g}") + 0 if math.isfinite(value) else None
        case pd.DataFrame():
            return records(value)
        case np.datetime64():
            return plain(pd.Timestamp(value))
        case np.generic() | np.ndarray() | pd.Series() | pd.Index():
            return plain(value.tolist())
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case BaseModel():
            return plain(dict(value))
        case PathLike():
            return Path(value).name
    if value is pd.NA or value is pd.NaT:
        return None
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, datetime.date):
        return value.isoformat()
    has_words = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])  # a repr may hold an address
    return words.visible(str(value)) if has_words else getattr(value, "__name__", type(value).__name__)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = {str(name): plain(_without_noise(column)) for name, column in frame.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _without_noise(column: pd.Series) -> pd.Series:
    """What should be zero may come out as 1e-17, with digits that depend on the order of a sum."""
    if column.dtype != np.float64:
        return column
    sizes = column.abs()
    return column.mask(sizes < 1e-13 * sizes[np.isfinite(sizes)].max(), 0.0)
