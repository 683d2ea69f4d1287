"""The changes that the owner can make, and how each is applied to rows."""

import datetime
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from reportgen import Column, Context, InputError, words
from reportgen.arrays import Bools

Value = bool | int | FiniteFloat | str | datetime.datetime | datetime.date


class Change(BaseModel):
    """One thing that can be done to one column."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    column: str | int
    name: str = ""
    to: Value | None = None
    add: FiniteFloat | None = None  # days, for a date
    multiply: FiniteFloat | None = None
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None
    only_from: tuple[Value, ...] = ()  # the present values for which it is open; by default all
    cost: FiniteFloat = 0  # for each row that it changes

    @model_validator(mode="after")
    def _is_one_change(self) -> Self:
        if [self.to, self.add, self.multiply].count(None) != 2:
            raise ValueError("a change takes exactly one of to, add and multiply")
        if self.to is not None and (self.at_least, self.at_most) != (None, None):
            raise ValueError("at_least and at_most go with add or multiply, not with to")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most")
        return self

    def target(self, ctx: Context) -> Column:
        inputs = {str(name): name for name in ctx.features}
        if str(self.column) not in inputs:
            raise InputError(
                f"The lever {self.column!r} is not one of the model's columns, so the model cannot say what it does. "
                f"Choose from {words.listed(map(repr, inputs), 15)}."
            )
        return ctx.column(inputs[str(self.column)])

    def title(self, ctx: Context) -> str:
        column = self.target(ctx)
        if self.name:
            return words.visible(self.name)
        if self.to is not None:
            return f"{column.label} to {column.spell(_as_value(self.to, column))}"
        if self.add is not None:
            step = f"{self.add:+,g} {'days' if column.kind == 'date' else column.unit}"
        else:
            step = f"{100 * ((self.multiply or 0) - 1):+,g}%"
        return f"{column.label} {step.replace('-', '−', 1).strip()}"

    def apply(self, column: Column, values: pd.Series) -> tuple[pd.Series, Bools]:
        """The values after the change, and which of them it changed."""
        if self.to is None:
            wanted = self._moved(column, values)
            changed = values.notna() & (values != wanted)
        else:
            wanted = _as_value(self.to, column)
            changed = ~values.isin([wanted])
        if self.only_from:
            changed &= values.isin([_as_value(value, column, must_occur=True) for value in self.only_from])
        marks = changed.to_numpy(bool, na_value=False)
        if isinstance(values.dtype, pd.CategoricalDtype) and wanted not in values.cat.categories:
            values = values.cat.add_categories([wanted])
        elif column.kind == "number":
            values = pd.Series(column.numbers(values), values.index)
        return values.mask(marks, wanted), marks

    def _moved(self, column: Column, values: pd.Series) -> pd.Series:
        if column.kind == "date" and self.add is not None and (self.at_least, self.at_most) == (None, None):
            return (values + pd.Timedelta(days=self.add)).astype(values.dtype)
        if column.kind != "number":
            cure = "Give to, or add a number of days with no limits." if column.kind == "date" else "Give to instead."
            raise InputError(f"The lever {column.name!r} does not hold numbers. {cure}")
        before = column.numbers(values)
        with np.errstate(invalid="ignore"):
            after = before * (1 if self.multiply is None else self.multiply) + (self.add or 0)
        # A limit holds a change back. It never pushes a value that is already past it the other way.
        lowest = -np.inf if self.at_least is None else np.minimum(before, self.at_least)
        highest = np.inf if self.at_most is None else np.maximum(before, self.at_most)
        return pd.Series(np.clip(after, lowest, highest), values.index)


def _as_value(value: Value, column: Column, *, must_occur: bool = False) -> Any:
    """A value from the configuration, as the column holds it."""
    if column.kind == "category":
        return _as_level(value, column, must_occur)
    if column.kind == "number" and isinstance(value, int | float):
        return value
    if column.kind == "date" and not isinstance(value, int | float):
        moment = pd.to_datetime(value, format="ISO8601", errors="coerce")
        if not pd.isna(moment):
            zone = column.values.dt.tz
            return moment.tz_convert(zone) if moment.tzinfo else moment.tz_localize(zone)
    raise InputError(f"The lever {column.name!r} holds {column.kind}s, so it cannot take the value {value!r}.")


def _as_level(value: Value, column: Column, must_occur: bool) -> Any:
    levels = [*column.counts.index, *(() if column.train is None else column.train.dropna().unique())]
    for same in (lambda level: level == value, lambda level: str(level).casefold() == str(value).casefold()):
        if found := [level for level in levels if same(level)]:
            return found[0]
    is_open = column.values.dtype.kind == "b" if isinstance(value, bool) else column.values.dtype.kind != "b"
    fits = is_open and all(isinstance(level, str) == isinstance(value, str) for level in levels)
    if must_occur or not fits:
        known = words.listed(dict.fromkeys(map(column.show, levels[:20])), 10)
        raise InputError(f"The lever {column.name!r} has no level {value!r}. It has {known}.")
    return value
