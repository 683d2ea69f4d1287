"""Jinja prints whatever has `__html__`, as `markupsafe.Markup` does, without escaping it. Here that becomes text."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def as_text(given: object) -> str:
    """Exactly a `str`. A plugin may give a number, or None for nothing, where text is expected."""
    return "" if given is None else str.__str__(str(given))


def unmarked(value: Any) -> Any:
    """A copy in which nothing claims to be HTML, however deep it lies."""
    if hasattr(value, "__html__"):
        return as_text(value)
    if isinstance(value, pd.DataFrame):
        frame = value.rename(columns=unmarked)
        for position, (_, column) in enumerate(value.items()):
            frame.isetitem(position, unmarked(column))
        return frame
    if isinstance(value, pd.Series):
        if isinstance(value.dtype, pd.CategoricalDtype):
            return value.cat.rename_categories(unmarked)
        return pd.Series(list(map(unmarked, value)), value.index, value.dtype) if value.dtype.kind == "O" else value
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(unmarked, 1, 1)(value)
    if isinstance(value, Mapping):
        return {unmarked(key): unmarked(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(unmarked, value))
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(unmarked, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = copy.copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(value, field.name, unmarked(getattr(value, field.name)))
    return value
