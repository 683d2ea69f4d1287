"""The one place that decides what a column holds, and that turns ordered values into numbers and back."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from reportgen.arrays import Floats

__all__ = [
    "FIRST_DAY",
    "LAST_DAY",
    "SECONDS_IN",
    "BoxedNumbers",
    "Dates",
    "Durations",
    "Kind",
    "Nested",
    "Numbers",
    "Storage",
    "TimesOfDay",
    "storage_of",
    "type_code",
]

Kind = Literal["number", "date", "category"]

SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 1e-3}
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999, as days since 1970
_YEAR = re.compile(r"(?<![0-9])(?!0000)[0-9]{4}")
_CYCLE_START, _CYCLE_YEARS, _CYCLE = 1800, 400, np.timedelta64(146_097, "D")
_EPOCH = pd.Timestamp(0).as_unit("us")
_ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)(Z|[+-]\d\d:?\d\d)?")
_NESTED = (list, dict, set, np.ndarray, bytearray)


class Storage:
    """How a column holds its values. This base is for levels, which have no order and need no conversion."""

    kind: ClassVar[Kind] = "category"

    def plain(self, values: pd.Series) -> pd.Series:
        """As pandas would ordinarily hold them: numbers, datetime64, or levels that can be counted."""
        return values

    def numbers(self, values: pd.Series) -> Floats:
        return self.plain(values).to_numpy(float, na_value=np.nan)

    def native(self, numbers: Floats) -> pd.Series:
        """The way back from `numbers`, to values of the type that the model is given."""
        return pd.Series(numbers)


class Nested(Storage):
    """Lists, dicts or arrays in cells. They cannot be counted as they are, so their text stands for them."""

    def plain(self, values: pd.Series) -> pd.Series:
        texts = pd.Series([str(cell) for cell in values.tolist()], values.index, object)
        return texts.mask(values.isna())


class Numbers(Storage):
    kind: ClassVar[Kind] = "number"


@dataclass(frozen=True)
class BoxedNumbers(Numbers):
    """Decimals, and whole numbers or floats that are held as objects."""

    box: Callable[[float], Any]

    def plain(self, values: pd.Series) -> pd.Series:
        return pd.to_numeric(values.astype(object).where(values.notna(), np.nan), errors="coerce").astype(float)

    def native(self, numbers: Floats) -> pd.Series:
        return _objects(pd.Series(numbers), self.box)


@dataclass(frozen=True)
class Durations(Numbers):
    unit: str
    as_objects: bool

    def plain(self, values: pd.Series) -> pd.Series:
        return values if type_code(values.dtype) in "iuf" else _seconds(values) / SECONDS_IN[self.unit]

    def native(self, numbers: Floats) -> pd.Series:
        spans = _spans(numbers * SECONDS_IN[self.unit])
        return _objects(spans, pd.Timedelta.to_pytimedelta) if self.as_objects else spans


class TimesOfDay(Numbers):
    """Their numbers are hours since midnight."""

    def plain(self, values: pd.Series) -> pd.Series:
        if type_code(values.dtype) in "iuf":
            return values
        return _objects(values, lambda time: time.hour + time.minute / 60 + time.second / 3600).astype(float)

    def native(self, numbers: Floats) -> pd.Series:
        return _objects(_EPOCH + _spans((numbers * 3600).round()), pd.Timestamp.time)


@dataclass(frozen=True)
class Dates(Storage):
    """Their numbers are days since 1970."""

    kind: ClassVar[Kind] = "date"
    zone: Any = None
    box: Callable[[pd.Timestamp], Any] | None = None  # makes a date object, a period or text
    as_text: bool = False  # so the model may take them as levels, and know no others

    def plain(self, values: pd.Series) -> pd.Series:
        if isinstance(values.dtype, pd.PeriodDtype):
            values = values.dt.start_time
        elif isinstance(values.dtype, pd.ArrowDtype) and values.dtype.kind == "M":
            has_zone = getattr(values.dtype.pyarrow_dtype, "tz", None)
            values = values.astype("datetime64[us, UTC]" if has_zone else "datetime64[us]")
        elif values.dtype.kind != "M":
            values = read_moments(values.astype(object))
        if values.dt.tz is None:
            return values if self.zone is None else values.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        return values.dt.tz_convert(self.zone)

    def numbers(self, values: pd.Series) -> Floats:
        moments = self.plain(values)
        moments = moments if self.zone is None else moments.dt.tz_convert(None)
        return ((moments.dt.as_unit("us") - _EPOCH) / np.timedelta64(1, "D")).to_numpy(float, na_value=np.nan)

    def moments(self, numbers: Floats) -> pd.Series:
        return self.plain(_EPOCH + _spans((numbers.clip(FIRST_DAY, LAST_DAY) * SECONDS_IN["days"]).round()))

    def native(self, numbers: Floats) -> pd.Series:
        return self.moments(numbers) if self.box is None else _objects(self.moments(numbers), self.box)


def storage_of(values: pd.Series, train: pd.Series | None = None, unit: str = "") -> Storage:
    """Judged by the type where that settles it, and otherwise by the cells. `unit` is the owner's, for a duration."""
    dtype, code = values.dtype, type_code(values.dtype)
    if code in "iuf":
        return Numbers()
    if code == "b" or isinstance(dtype, pd.CategoricalDtype):
        return Storage()
    if code == "M":
        arrow = getattr(dtype, "pyarrow_dtype", None)
        return Dates(getattr(arrow or dtype, "tz", None), pd.Timestamp.date if "date" in str(arrow) else None)
    if code == "m":
        return Durations(_duration_unit(values, unit), as_objects=False)
    if isinstance(dtype, pd.PeriodDtype):
        return Dates(box=lambda moment: moment.to_period(dtype.freq))
    cells = values.dropna()
    if train is not None and (cells.empty or train.dtype == dtype):
        cells = pd.concat([cells, train.dropna()]) if len(cells) else train.dropna()
    return _storage_of_cells(cells, unit) if len(cells) else Storage()


def type_code(dtype: Any) -> str:
    """numpy's letter for the kind of value, such as "f" or "M", also when the column is sparse."""
    return getattr(dtype, "subtype", dtype).kind


def _storage_of_cells(cells: pd.Series, unit: str) -> Storage:
    first = cells.iloc[0]
    if isinstance(first, str) and cells.dtype != object:
        return _iso_dates(cells) or Storage()
    types = set(map(type, cells.tolist()))

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if any(issubclass(found, _NESTED) for found in types):
        return Nested()
    if all_are(str):
        return _iso_dates(cells) or Storage()
    if all_are(Real, Decimal) and bool not in types:
        if Decimal in types:
            return BoxedNumbers(partial(_decimal, getattr(getattr(cells.dtype, "pyarrow_dtype", None), "scale", None)))
        return BoxedNumbers(_whole_if_possible if all_are(int, np.integer) else float)
    if all_are(datetime.date, np.datetime64):
        is_day = type(first) is datetime.date
        return Dates(getattr(first, "tzinfo", None), pd.Timestamp.date if is_day else pd.Timestamp.to_pydatetime)
    if all_are(datetime.timedelta):
        return Durations(_duration_unit(cells, unit), as_objects=True)
    return TimesOfDay() if all_are(datetime.time) else Storage()


def read_moments(cells: pd.Series, form: str = "ISO8601") -> pd.Series:
    """Text or date objects as moments in UTC, in any year up to 9999. NaT stands for what is not in that `form`."""
    moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    unread = np.flatnonzero(moments.isna().to_numpy() & cells.notna().to_numpy())
    if moments.dt.unit != "ns" or not len(unread):
        return moments
    # pandas 2 reads only the years 1678 to 2261. The calendar repeats, so others are read as their like in that span.
    codes, texts = pd.factorize(cells.iloc[unread].astype(str))
    years = [int(year[0]) if (year := _YEAR.search(text)) else _CYCLE_START for text in texts]
    cycles, places = np.divmod(np.array(years) - _CYCLE_START, _CYCLE_YEARS)
    if not cycles.any():
        return moments
    moved = [_YEAR.sub(str(_CYCLE_START + place), text, count=1) for text, place in zip(texts, places, strict=True)]
    alike = pd.to_datetime(moved, format=form, errors="coerce", utc=True).tz_localize(None).as_unit("us")
    read = moments.dt.tz_localize(None).to_numpy("datetime64[us]")
    read[unread] = (alike.to_numpy() + cycles * _CYCLE)[codes]
    return pd.Series(read, cells.index, name=cells.name).dt.tz_localize("UTC")


def _iso_dates(texts: pd.Series) -> Dates | None:
    if not (form := _ISO_DATE.fullmatch(texts.iloc[0])):
        return None
    distinct = pd.Series(texts.unique(), dtype=object)
    if not all(map(_ISO_DATE.fullmatch, distinct)) or Dates().plain(distinct).isna().any():
        return None
    separator, length, offset = "T" if "T" in form[1] else " ", len(form[1]), form[2] or ""

    def written(moment: pd.Timestamp) -> str:
        return moment.tz_localize(None).isoformat(separator, "nanoseconds")[:length] + offset

    return Dates(pd.Timestamp(form[0]).tzinfo, written, as_text=True)


def _duration_unit(values: pd.Series, wanted: str) -> str:
    """The owner's, or else the largest of which a long value holds a few."""
    if wanted in SECONDS_IN:
        return wanted
    long = _seconds(values).abs().quantile(0.9)
    return next((unit for unit, seconds in SECONDS_IN.items() if long >= 4 * seconds), "seconds")


def _seconds(values: pd.Series) -> pd.Series:
    spans = values.astype("timedelta64[us]") if values.dtype.kind == "m" else pd.to_timedelta(values, errors="coerce")
    return spans.dt.total_seconds()


def _spans(seconds: Floats) -> pd.Series:
    return pd.Series((seconds * 1e6).round().astype("timedelta64[us]"))


def _objects(values: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    cells = [None if gap else convert(value) for value, gap in zip(values.tolist(), values.isna(), strict=True)]
    return pd.Series(cells, values.index, object)


def _decimal(scale: int | None, number: float) -> Decimal:
    return Decimal(f"{number:.15g}" if scale is None else f"{number:.{scale}f}")


def _whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() else number
