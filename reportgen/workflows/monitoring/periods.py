"""Divides the new rows' span of time into periods."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.dataset import as_times
from reportgen.digits import in_full
from reportgen.kinds import Dates, storage_of
from reportgen.workflows.reasons.piece import Piece

MOST_PERIODS = 26
FEWEST_IN_PERIOD = 30
DAYS_FOLLOWED = 92  # from the start of each period
_USUAL_PERIODS = 12
# The finest that gives few enough: pandas' name, the most periods, the word and the label.
_CALENDAR = (
    ("D", 16, "day", "%d %b %Y"),
    ("W", 11, "week", "%d %b %Y"),
    ("M", MOST_PERIODS, "month", "%b %Y"),
    ("Q", MOST_PERIODS, "quarter", "%Y Q%q"),
    ("Y", MOST_PERIODS, "year", "%Y"),
)


def time_numbers(values: pd.Series) -> tuple[Floats, bool]:
    """Numbers, or days since 1970 by the local clock; and whether they are dates."""
    if values.isna().all():
        return np.full(len(values), np.nan), False
    times = as_times(values)
    if times.dtype.kind == "M":
        return Dates().numbers(times.dt.tz_localize(None)), True
    return storage_of(times, unit="days").numbers(times), False


def months_of(days: Floats) -> Ints:
    """Counted from January 1970."""
    return np.floor(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.intp)


@dataclass(frozen=True)
class Span:
    """The distinct times, or among very many the first few and the last. Those of a table's pieces add up."""

    times: tuple[float, ...]
    are_dates: bool

    @classmethod
    def of(cls, name: Hashable, piece: Piece) -> "Span":
        numbers, are_dates = time_numbers(piece.rows[name])
        return cls.of_numbers(numbers[np.isfinite(numbers)], are_dates)

    def __add__(self, other: "Span") -> "Span":
        return self.of_numbers(np.array([*self.times, *other.times]), self.are_dates or other.are_dates)

    @classmethod
    def of_numbers(cls, numbers: Floats, are_dates: bool) -> "Span":
        distinct = np.unique(numbers).tolist()
        return cls((*distinct[:MOST_PERIODS], *distinct[MOST_PERIODS:][-1:]), are_dates)


@dataclass(frozen=True)
class Periods:
    starts: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    word: str = "period"
    are_dates: bool = False

    @classmethod
    def over(cls, span: Span) -> "Periods":
        if not span.times:
            return cls()
        if span.are_dates:
            return cls._of_calendar(span)
        if len(span.times) <= MOST_PERIODS:
            return cls(span.times, tuple(in_full(time, commas=False) for time in span.times))
        first, last = span.times[0], span.times[-1]
        rough = (last - first) / _USUAL_PERIODS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        starts = [float(f"{n * step:.12g}") for n in range(math.floor(first / step), math.floor(last / step) + 1)]
        return cls(tuple(starts), tuple(f"from {in_full(start, commas=False)}" for start in starts))

    @classmethod
    def _of_calendar(cls, span: Span) -> "Periods":
        first, last = Dates().moments(np.array([span.times[0], span.times[-1]]))
        for frequency, most, word, form in _CALENDAR:  # noqa: B007 (the last one stands)
            if (pd.Period(last, frequency) - pd.Period(first, frequency)).n < most:
                break
        periods = pd.period_range(first, last, freq=frequency)
        step = math.ceil(len(periods) / MOST_PERIODS)
        days = periods[::step].asfreq("D", "start")  # whose ordinals are days since 1970
        labels = [f"{'from ' if step > 1 else ''}{day.strftime(form).lstrip('0')}" for day in days]
        return cls(tuple(float(day.ordinal) for day in days), tuple(labels), word if step == 1 else "period", True)

    def slots(self, numbers: Floats) -> Ints:
        """Each row's period. Rows with no time have the place after the last."""
        found = np.maximum(np.searchsorted(self.starts, numbers, "right") - 1, 0)
        return np.where(np.isfinite(numbers), found, len(self.starts))

    def days(self, numbers: Floats, slots: Ints) -> Ints:
        """Each row's day in its period. Later rows, and those with no time, have the place after the last."""
        days = np.floor(numbers - np.array([*self.starts, np.nan])[slots])
        return np.where((days >= 0) & (days < DAYS_FOLLOWED), days, DAYS_FOLLOWED).astype(np.intp)
