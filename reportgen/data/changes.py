"""Putting new values in a column, for levers and for recourse."""

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.data.column import Column
from reportgen.data.frames import dense
from reportgen.kinds import SECONDS_IN, Durations, TimesOfDay


def change_unit(column: Column) -> str:
    """What a number in the configuration counts. It never depends on the data, as a duration's printed unit does."""
    if isinstance(column.storage, Durations):
        return column.given_unit if column.given_unit in SECONDS_IN else "days"
    if isinstance(column.storage, TimesOfDay):
        return "hours"
    return "days" if column.kind == "date" else column.unit


def change_scale(column: Column) -> float:
    """From that unit to the one of `Column.numbers`."""
    if isinstance(column.storage, Durations):
        return SECONDS_IN[change_unit(column)] / SECONDS_IN[column.storage.unit]
    return 1.0


def with_values(values: pd.Series, positions: Ints, new: pd.Series) -> pd.Series:
    """A copy with `new` at these positions. It keeps its type, unless whole numbers cannot hold them."""
    values = dense(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.add_categories([level for level in new.unique() if level not in values.cat.categories])
        new = new.astype(object)
    elif values.dtype.kind in "iu" and not _fit(new, values.dtype):
        values = pd.Series(values.to_numpy(float, na_value=np.nan), values.index, name=values.name)
    if not len(new):
        return values
    # Taken from the two joined, as some of pandas' types cannot be written to in place.
    places = np.arange(len(values))
    places[positions] = len(values) + np.arange(len(new))
    joined = pd.concat([values, new.astype(values.dtype).rename(values.name)], ignore_index=True)
    return joined.take(places).set_axis(values.index)


def _fit(numbers: pd.Series, dtype: np.dtype) -> bool:
    limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
    floats = numbers.to_numpy(float)
    return bool(((floats == floats.round()) & (floats >= limits.min) & (floats < limits.max + 1.0)).all())
