"""A date that the model reads for its hour, weekday, day or month. Along the calendar that looks like noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, InputError
from reportgen.arrays import Floats, Ints
from reportgen_plugins.dependence.curves import Curve, Scale, prediction_spread, traced_curve
from reportgen_plugins.dependence.grid import Grid

_FEWEST_TURNS = 1.5  # of a cycle, in the span of the dates
_TRIAL_ROWS = 60
_NEGLIGIBLE = 0.05  # of the predictions' standard deviation
_WORTH_A_CHART = 0.25  # of the column's widest curve
_BEYOND_CYCLES = 1.3  # times their range
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Cycle:
    words: str
    days: float  # its length
    part: Callable[[pd.Series], pd.Series]
    shift: Callable[[pd.Series, float], pd.Series]  # the days that take each date to this value of the part
    names: tuple[str, ...] = ()


def _to_month(dates: pd.Series, month: float) -> pd.Series:
    parts = pd.DataFrame({"year": dates.dt.year, "month": month + 1, "day": dates.dt.day.clip(upper=28)})
    return (pd.to_datetime(parts, errors="coerce") - dates.dt.normalize()).dt.days


CYCLES = {
    "hour": Cycle("hour of the day", 1, lambda dates: dates.dt.hour, lambda dates, hour: (hour - dates.dt.hour) / 24),
    "weekday": Cycle(
        "weekday", 7, lambda dates: dates.dt.day_of_week, lambda dates, day: day - dates.dt.day_of_week, _WEEKDAYS
    ),
    "day": Cycle(
        "day of the month",
        30.4,
        lambda dates: dates.dt.day,
        lambda dates, day: dates.dt.days_in_month.clip(upper=day) - dates.dt.day,
    ),
    "month": Cycle("month", 365.25, lambda dates: dates.dt.month - 1, _to_month, _MONTHS),
}


def views_of(ctx: Context, timeline: Curve, most_rows: int) -> list[Curve]:
    """The curves to chart for a column, the widest first. Only a date can have any but its own."""
    column = timeline.column
    if column.kind != "date" or timeline.grid.ordered < 2:
        return [timeline]
    line = timeline.grid.numbers[: timeline.grid.ordered]
    span, along = float(np.ptp(line)), float(np.ptp(timeline.mean[: len(line)]))
    cycles = []
    for name, cycle in CYCLES.items():
        # A plain trend also moves the prediction within each turn of a cycle, by its share of the span.
        least = max(min(0.75, 2.5 * cycle.days / span) * along, _NEGLIGIBLE * prediction_spread(ctx))
        trial = _cycle_curve(ctx, column, name, _TRIAL_ROWS) if span >= _FEWEST_TURNS * cycle.days else None
        if _range(trial) > least / 2 and (found := _cycle_curve(ctx, column, name, most_rows)):
            cycles += [found] if _range(found) > least else []
    if not cycles:
        return [timeline]
    # The dates tried wander through a cycle, unless they are whole turns of it apart.
    seen_along = sum(_range(found) for found in cycles if (np.diff(line) % CYCLES[found.cycle].days).any())
    views = sorted([*cycles, timeline] if along > _BEYOND_CYCLES * seen_along else cycles, key=_range, reverse=True)
    return [view for view in views if _range(view) >= _WORTH_A_CHART * _range(views[0])]


def _range(curve: Curve | None) -> float:
    return 0.0 if curve is None else float(np.ptp(curve.mean[: curve.grid.ordered or None]))


def _cycle_curve(ctx: Context, column: Column, name: str, most_rows: int) -> Curve | None:
    """Each row keeps the rest of its own date. One that has none borrows the first that is known."""
    cycle, dates, numbers = CYCLES[name], column.plain().dt.tz_localize(None), column.numbers()
    parts = cycle.part(dates)
    if cycle.names:
        codes = parts.fillna(-1).astype(int)
        parts = pd.Series(pd.Categorical.from_codes(codes, cycle.names, ordered=True), parts.index)

    def trace(rows: Ints, grid: Grid, scale: Scale) -> Floats:
        dated = np.where(np.isnan(numbers[rows]), np.isfinite(numbers).argmax(), rows)
        points = [cycle.names.index(value) if isinstance(value, str) else value for value in grid.values]
        shifts = [
            np.full(len(rows), np.nan) if pd.isna(point) else cycle.shift(dates.iloc[dated], point).to_numpy(float)
            for point in points
        ]
        altered = ctx.X.iloc[np.tile(rows, len(points))].reset_index(drop=True)
        altered[column.name] = column.from_numbers((numbers[dated] + np.array(shifts)).ravel())
        return ctx.explainer.predict(altered, scale).reshape(len(points), len(rows)).T

    part = Column(column.name, parts, label=f"{column.label} ({cycle.words})", identifier=False)
    try:
        return traced_curve(ctx, part, trace, most_rows, name)
    except InputError:  # the model takes only the dates that it knows
        return None
