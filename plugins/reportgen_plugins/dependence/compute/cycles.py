"""A date's curves round the cycles for which the model reads it, such as the hour of the day."""

import numpy as np
import pandas as pd

from reportgen import Column, Context, InputError, shared
from reportgen.arrays import Floats, Ints
from reportgen_plugins.dependence.compute.curves import IceCurves, Sampling, Scale, traced_curve
from reportgen_plugins.dependence.compute.grid import ValueGrid

_WORTH_A_CHART = 0.25  # of the column's widest curve


def views_of(ctx: Context, own: IceCurves, sampling: Sampling) -> list[IceCurves]:
    """The curves to chart for a column, the widest first. Only a date can have any but its own."""
    reading = shared.date_reading(ctx, own.column.name)
    views = [curve for cycle in reading.cycles if (curve := _cycle_curve(ctx, own.column, cycle, sampling))]
    if reading.follows_calendar or not views:
        views.append(own)
    views.sort(key=_range, reverse=True)
    return [view for view in views if _range(view) >= _WORTH_A_CHART * _range(views[0])]


def _range(curve: IceCurves) -> float:
    return float(np.ptp(curve.mean[: curve.grid.ordered or None]))


def _cycle_curve(ctx: Context, column: Column, cycle: shared.Cycle, sampling: Sampling) -> IceCurves | None:
    places = pd.Series(cycle.places(column))
    if cycle.labels:
        places = pd.Series(pd.Categorical.from_codes(places.fillna(-1).astype(int), cycle.labels, ordered=True))

    def trace(rows: Ints, grid: ValueGrid, scale: Scale) -> Floats:
        points = [cycle.labels.index(value) if isinstance(value, str) else value for value in grid.values]
        altered = ctx.X.iloc[np.tile(rows, len(points))].reset_index(drop=True)
        altered[column.name] = column.from_numbers(cycle.moved(column, rows, np.array(points, float)).ravel())
        return ctx.explainer.predict(altered, scale).reshape(len(points), len(rows)).T

    part = Column(column.name, places, label=f"{column.label} ({cycle.words})", identifier=False)
    try:
        return traced_curve(ctx, part, trace, sampling, cycle)
    except InputError:  # the model takes only the dates that it knows
        return None
