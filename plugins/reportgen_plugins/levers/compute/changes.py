"""The changes that the owner can make, and how each is applied to rows."""

import datetime
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from reportgen import Column, Context, InputError, words
from reportgen.arrays import Bools, Floats
from reportgen.columns import change_scale, change_unit, type_code, with_values
from reportgen.kinds import Dates, Durations, TimesOfDay

Value = bool | int | FiniteFloat | str | datetime.datetime | datetime.date | datetime.time | datetime.timedelta


class Change(BaseModel):
    """One thing that can be done to one column."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    column: str | int
    name: str = ""
    to: Value | None = None
    add: FiniteFloat | None = None  # days, for a date or a duration; hours, for a time of day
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

    def column_in(self, ctx: Context) -> Column:
        inputs = {str(name): name for name in ctx.features}
        if str(self.column) not in inputs:
            raise InputError(
                f"The lever {self.column!r} is not one of the model's columns, so the model cannot say what it does. "
                f"Choose from {words.listed(map(repr, inputs), 15)}."
            )
        column = ctx.column(inputs[str(self.column)])
        if column.nested:
            raise InputError(f"The lever {self.column!r} holds lists or the like. Choose a column of single values.")
        return column

    def title(self, ctx: Context) -> str:
        column = self.column_in(ctx)
        if self.name:
            return words.visible(self.name)
        if self.to is not None:
            return f"{column.label} to {column.spell(_as_value(self.to, column))}"
        if self.add is not None:
            step = f"{self.add:+,g} {change_unit(column)}"
        else:
            step = f"{100 * ((self.multiply or 0) - 1):+,g}%"
        return f"{column.label} {step.replace('-', '−', 1).strip()}"

    def apply(self, column: Column, values: pd.Series) -> tuple[pd.Series, Bools]:
        """The values after the change, and which of them it changed."""
        is_open = np.ones(len(values), bool)
        if self.only_from:
            present = values if column.kind == "category" else pd.Series(column.numbers(values))
            allowed = [_as_value(value, column, must_occur=True) for value in self.only_from]
            is_open = present.isin(allowed).to_numpy(bool, na_value=False)
        # Numbers that all have words are levels to a reader, but can still be added to.
        if column.kind == "category" and (self.to is not None or type_code(values.dtype) not in "iuf"):
            return self._relevelled(column, values, is_open)
        before = values.to_numpy(float, na_value=np.nan) if column.kind == "category" else column.numbers(values)
        after = self._moved(column, before) if self.to is None else np.full(len(before), _as_value(self.to, column))
        is_changed = is_open & ~np.isnan(after) & (after != before)
        if type_code(values.dtype) in "iuf":
            return pd.Series(np.where(is_changed, after, before), values.index), is_changed
        try:
            changed = with_values(values, np.flatnonzero(is_changed), column.from_numbers(after[is_changed]))
        except ValueError as error:
            raise InputError(f"The lever {column.name!r} leaves what its type can hold. Limit the change.") from error
        return changed, is_changed

    def _relevelled(self, column: Column, values: pd.Series, is_open: Bools) -> tuple[pd.Series, Bools]:
        if self.to is None:
            raise InputError(f"The lever {column.name!r} does not hold numbers. Give to instead.")
        wanted = _as_value(self.to, column)
        is_changed = is_open & (~values.isin([wanted])).to_numpy(bool, na_value=False)
        positions = np.flatnonzero(is_changed)
        return with_values(values, positions, pd.Series([wanted] * len(positions), dtype=object)), is_changed

    def _moved(self, column: Column, before: Floats) -> Floats:
        if column.kind == "date" and (self.add is None or (self.at_least, self.at_most) != (None, None)):
            raise InputError(
                f"The lever {column.name!r} does not hold numbers. Give to, or add a number of days with no limits."
            )
        scale = change_scale(column)
        with np.errstate(invalid="ignore"):
            after = before * (1 if self.multiply is None else self.multiply) + scale * (self.add or 0)
        # A limit holds a change back. It never pushes a value that is already past it the other way.
        lowest = -np.inf if self.at_least is None else np.minimum(before, scale * self.at_least)
        highest = np.inf if self.at_most is None else np.maximum(before, scale * self.at_most)
        return np.clip(after, lowest, highest)


def _as_value(value: Value, column: Column, *, must_occur: bool = False) -> Any:
    """A value from the configuration, as one of the column's levels or of `Column.numbers`."""
    if column.kind == "category":
        return _as_level(value, column, must_occur)
    storage = column.storage
    given = None
    if isinstance(value, int | float):
        if column.kind == "number":
            return change_scale(column) * value
    elif isinstance(storage, Dates) and isinstance(value, str | datetime.date):
        given = pd.to_datetime(value, format="ISO8601", errors="coerce")
        given = given if pd.isna(given) or given.tzinfo else given.tz_localize(storage.zone)
    elif isinstance(storage, Durations) and isinstance(value, str | datetime.timedelta):
        given = pd.to_timedelta(value, errors="coerce")
    elif isinstance(storage, TimesOfDay) and isinstance(value, str | datetime.time):
        moment = pd.to_datetime(f"2000-01-01 {value}", format="ISO8601", errors="coerce")
        given = None if pd.isna(moment) else moment.time()
    if pd.isna(given):
        raise InputError(f"The lever {column.name!r} holds {column.kind}s, so it cannot take the value {value!r}.")
    return float(column.numbers(pd.Series([given]))[0])


def _as_level(value: Value, column: Column, must_occur: bool) -> Any:
    levels = [*column.counts.index, *(() if column.train is None else column.train.dropna().unique())]
    for same in (
        lambda level: level == value,
        lambda level: str(level).casefold() == str(value).casefold(),
        lambda level: column.word(level) == value,
    ):
        if matches := [level for level in levels if same(level)]:
            return matches[0]
    agrees_on_bool = isinstance(value, bool) == (column.values.dtype.kind == "b")
    agrees_on_text = all(isinstance(level, str) == isinstance(value, str) for level in levels)
    if must_occur or not (agrees_on_bool and agrees_on_text):
        known = words.listed(dict.fromkeys(map(column.show, levels[:20])), 10)
        raise InputError(f"The lever {column.name!r} has no level {value!r}. It has {known}.")
    return value
