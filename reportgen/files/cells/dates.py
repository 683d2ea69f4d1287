"""Dates as people write them, with or without a time of day and an offset from UTC."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.files.cells.numbers import cast_or_none
from reportgen.files.cells.text import as_text
from reportgen.kinds import read_moments

ORDERS = ("dmy", "mdy")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",  # not 1.2.10, which is a version
    rf"{_NTH}[- /]?{_MONTH}[- /,]*(?:\d\d)?\d\d",
    rf"{_MONTH}[- ](?:{_NTH},?[- ])?\d{{4}}",
    r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    r"(?:19|20)\d{6}",
)
_ZONE = r"(?P<zone>z|utc|gmt|[-+][01]\d(?::?[0-5]\d)?)"
_TIME = rf"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?\pZ?(?P<half>[ap]m)? ?{_ZONE}?"
_DATE = rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(_DAYS)})(?:(?:t|,? +){_TIME})?$"
_PLAIN_FORMATS = ("%Y %m %d", "%Y %m", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y")
_ORDERED_FORMATS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
# A two-digit year in this span is as likely a birth in the last century as a date to come.
_UNCLEAR_YEARS = (2040, 2068)


def look_like_dates(cells: pa.Array) -> NDArray[np.bool_]:
    return pc.match_substring_regex(cells, _DATE).to_numpy(zero_copy_only=False)


def read_dates(cells: pa.Array, order: str, order_is_stated: bool = False) -> NDArray[np.datetime64]:
    """The moment that each cell names, in UTC if it has an offset; NaT where it is no date in this order."""
    if (standard := cast_or_none(cells, pa.timestamp("us"))) is not None:
        return standard.to_numpy(zero_copy_only=False)
    day, hour, minute, second, half, zone = pc.extract_regex(cells, _DATE).flatten()
    hours, halves = _amounts(hour), as_text(pc.utf8_lower(half))
    twelve_hour = halves.isin(["am", "pm"]).to_numpy()
    possible = hours <= np.where(twelve_hour, 12, 23)
    hours = np.where(twelve_hour, hours % 12 + 12 * (halves == "pm").to_numpy(), hours)
    seconds = 60 * (60 * hours + _amounts(minute) - _offset_minutes(zone)) + _amounts(second)
    coded = day.fill_null("").dictionary_encode()
    days = _days(as_text(coded.dictionary), order, order_is_stated)[coded.indices.to_numpy()]
    return np.where(possible, days + np.round(seconds * 1e6).astype("timedelta64[us]"), np.datetime64("NaT", "us"))


def offsets(cells: pa.Array) -> set[int | None]:
    """The offsets from UTC in these dates, in minutes. None stands for a date that has none."""
    if cast_or_none(cells, pa.timestamp("us")) is not None:
        return {None}
    zones = pc.extract_regex(cells, rf"(?i):\d\d(?:\.\d+)?\pZ?(?:[ap]m)? ?{_ZONE}$").flatten()[0].unique()
    return {
        int(minutes) if zone else None for zone, minutes in zip(zones.to_pylist(), _offset_minutes(zones), strict=True)
    }


def _days(written: pd.Series, order: str, order_is_stated: bool) -> NDArray[np.datetime64]:
    if not order_is_stated:
        written = written.mask(written.str.fullmatch(r"\d\d-\d\d-\d\d"), "")  # the year could be at either end
    words = (
        written.str.lower()
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
        .str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
        .str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
        .str.replace(r"[-/., ]+", " ", regex=True)
        .str.strip()
    )
    days = np.full(len(words), np.datetime64("NaT", "us"))
    for form in (*_PLAIN_FORMATS, *_ORDERED_FORMATS[order]):
        unread = np.isnat(days)
        if unread.any():
            read = read_moments(words[unread], form).dt.tz_localize(None)
            days[unread] = read.mask(read.dt.year.between(*_UNCLEAR_YEARS)) if "%y" in form else read
    return days


def _amounts(digits: pa.Array) -> NDArray[np.float64]:
    return pc.utf8_lpad(digits.fill_null(""), 1, "0").cast(pa.float64()).to_numpy()


def _offset_minutes(zones: pa.Array) -> NDArray[np.float64]:
    sign, hours, minutes = pc.extract_regex(zones, r"(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d*)").flatten()
    return np.where(as_text(sign) == "-", -1, 1) * (60 * _amounts(hours) + _amounts(minutes))
