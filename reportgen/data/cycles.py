"""A date that the model reads for its hour, weekday, day or month. Along the calendar that looks like noise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.column import MISSING, RARE, Column
from reportgen.data.placeholders import placeholders
from reportgen.errors import InputError
from reportgen.estimation.estimate import Estimate, mean
from reportgen.privacy import FEWEST_ROWS, WITHHELD

_FEWEST_TURNS = 1.5  # of a cycle, in the span of the dates
_NEGLIGIBLE = 0.05  # of the predictions' standard deviation
# A plain trend also moves the prediction within each turn of a cycle, by the turn's share of the span.
_TIMES_THE_TREND = 2.5
_MOST_OF_THE_TREND = 0.75
_BEYOND_CYCLES = 1.3  # times their range, for the calendar to count as well
_CLEAR = 4  # standard errors
_CALENDAR_STEPS = 32
_WEEK = 7
_SAME_CALENDAR = 10_227  # days in 28 years, after which weekdays and dates line up again
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

# From dates as `Column.numbers`, points by rows, to the prediction for each.
Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Cycle:
    """A part of a date that comes round again. A date's place on it is a whole number."""

    name: str
    words: str
    days: float  # its length
    _place: Callable[[pd.Series], pd.Series]
    _days_to: Callable[[pd.Series, float], pd.Series]  # from each date to this place
    _template: str
    labels: tuple[str, ...] = ()  # of the places, if they have names

    def places(self, column: Column, values: pd.Series | None = None) -> Floats:
        """By the local clock, NaN where missing. Weekdays and months count from 0."""
        return self._place(_local(column, values)).to_numpy(float, na_value=np.nan)

    def moved(self, column: Column, rows: Ints, places: Floats) -> Floats:
        """The rows' dates at each place, as `Column.numbers`, places by rows.

        Each keeps the rest of its own date. A row that has none borrows the first that is known.
        """
        numbers = column.numbers()
        dated = np.where(np.isnan(numbers[rows]), np.isfinite(numbers).argmax(), rows)
        dates = _local(column, column.values.iloc[dated])
        shifts = [np.full(len(rows), np.nan) if np.isnan(place) else self._days_to(dates, place) for place in places]
        days = np.array(shifts, float)
        moved = numbers[dated] + days
        if column.plain().dt.tz is None:
            return moved
        # Across a change of the clocks, so many days later is another time of day.
        reached = _local(column, column.from_numbers(moved.ravel())).to_numpy().reshape(days.shape)
        return moved + days - (reached - dates.to_numpy()) / np.timedelta64(1, "D")

    def show(self, column: Column, value: Any) -> str:
        """One of the column's values by its place alone, such as "17:00 to 17:59", if five rows share that."""
        if pd.isna(value):
            return MISSING
        if column.private:
            return WITHHELD
        place = self.places(column, pd.Series([value]))[0]
        if np.count_nonzero(self.places(column) == place) < FEWEST_ROWS:
            return RARE
        return self._template.format(self.labels[int(place)] if self.labels else int(place))


@dataclass(frozen=True)
class DateReading:
    """What the model reads a date for."""

    cycles: tuple[Cycle, ...] = ()  # the one that moves the prediction most comes first
    follows_calendar: bool = True  # whether it has an effect along the calendar that the cycles do not account for
    main: Cycle | None = None  # the first cycle, unless the calendar moves the prediction more


def _local(column: Column, values: pd.Series | None) -> pd.Series:
    return column.plain(values).dt.tz_localize(None)


def _days_to_month(dates: pd.Series, month: float) -> pd.Series:
    days = dates.to_numpy("datetime64[D]")
    starts = (days.astype("datetime64[Y]") + np.timedelta64(int(month), "M")).astype("datetime64[D]")
    return (starts - days) / np.timedelta64(1, "D") + dates.dt.day.clip(upper=28) - 1


CYCLES = (
    Cycle(
        "hour",
        "hour of the day",
        1,
        lambda dates: dates.dt.hour,
        lambda dates, hour: (hour - dates.dt.hour) / 24,
        "{0:02}:00 to {0:02}:59",
    ),
    Cycle(
        "weekday",
        "weekday",
        _WEEK,
        lambda dates: dates.dt.day_of_week,
        lambda dates, day: day - dates.dt.day_of_week,
        "a {}",
        _WEEKDAYS,
    ),
    Cycle(
        "day",
        "day of the month",
        30.4,
        lambda dates: dates.dt.day,
        lambda dates, day: dates.dt.days_in_month.clip(upper=day) - dates.dt.day,
        "day {} of the month",
    ),
    Cycle("month", "month", 365.25, lambda dates: dates.dt.month - 1, _days_to_month, "a day in {}", _MONTHS),
)


def read_date(column: Column, rows: Ints, weights: Floats, predict: Predictor, prediction_spread: float) -> DateReading:
    """Moves these rows round each cycle and along the calendar, and compares the ranges of the mean prediction."""
    calendar = _calendar(column)
    if len(calendar) < 2:
        return DateReading()
    span = float(np.ptp(calendar))
    calendar_range = _range_over(np.tile(calendar[:, None], len(rows)), weights, predict).value
    # Text may be read as levels. Dates that the model has not met show only the cycles that it really reads.
    earlier = 0 if column.takes_new_values else _SAME_CALENDAR
    ranges = {}
    for cycle in CYCLES:
        places, counts = np.unique(cycle.places(column), return_counts=True)
        places = places[(counts >= FEWEST_ROWS) & ~np.isnan(places)]
        if span < _FEWEST_TURNS * cycle.days or len(places) < 2:
            continue
        from_trend = min(_MOST_OF_THE_TREND, _TIMES_THE_TREND * cycle.days / span) * calendar_range
        cycle_range = _range_over(cycle.moved(column, rows, places) - earlier, weights, predict)
        if cycle_range.value > max(from_trend, _NEGLIGIBLE * prediction_spread):
            ranges[cycle] = cycle_range
    if not ranges:
        return DateReading()
    widest, *others = sorted(ranges, key=lambda cycle: -ranges[cycle].value)
    # Another month is another weekday too, which moves each row its own way.
    cycles = (widest, *(cycle for cycle in others if ranges[cycle].value > _CLEAR * ranges[cycle].error))
    # The dates tried wander through a cycle, unless they are whole turns of it apart.
    from_cycles = sum(ranges[cycle].value for cycle in cycles if (np.diff(calendar) % cycle.days).any())
    follows_calendar = calendar_range > max(_BEYOND_CYCLES * from_cycles, _NEGLIGIBLE * prediction_spread)
    calendar_leads = follows_calendar and calendar_range > ranges[widest].value
    return DateReading(cycles, follows_calendar, None if calendar_leads else widest)


def _calendar(column: Column) -> Floats:
    """Dates across the column's span: whole weeks apart, or whole days, where the span allows."""
    numbers = column.numbers()
    known = numbers[np.isfinite(numbers) & ~np.isin(numbers, placeholders(numbers))]
    if len(known) < FEWEST_ROWS:
        return np.empty(0)
    first, last = np.quantile(known, [0.01, 0.99], method="nearest")
    distinct = np.unique(known[(known >= first) & (known <= last)])
    if len(distinct) <= _CALENDAR_STEPS:
        return distinct
    least_step = (last - first) / _CALENDAR_STEPS
    if last - first < _WEEK:
        dates = np.linspace(first, last, _CALENDAR_STEPS)
    else:
        step = _WEEK * np.ceil(least_step / _WEEK) if least_step > 1 else 1
        dates = np.arange(np.ceil(first / step), np.floor(last / step) + 1) * step
    if column.takes_new_values:
        return dates
    return np.unique(distinct[np.searchsorted(distinct, dates).clip(max=len(distinct) - 1)])


def _range_over(dates: Floats, weights: Floats, predict: Predictor) -> Estimate:
    """The highest mean prediction less the lowest."""
    try:
        predicted = predict(dates)
    except InputError:  # the model takes only the dates that it knows
        predicted = np.zeros(dates.shape)
    means = np.average(predicted, axis=1, weights=weights)
    return mean(predicted[means.argmax()] - predicted[means.argmin()], weights)
