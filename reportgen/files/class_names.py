"""Gives a LightGBM classifier back the labels that its file does not keep."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from reportgen.errors import InputError
from reportgen.models.adapters import adapter_for
from reportgen.models.layers import unpack


def name_classes(fitted: Any, names: Sequence[str]) -> None:
    """`names` are the labels of classes 0, 1, 2 and so on, as typed."""
    fitted = unpack(fitted)[0]
    count = adapter_for(fitted).lost_labels(fitted)
    if not count:
        raise InputError("--class-name is for a LightGBM classifier's text file, which keeps no labels. Leave it out.")
    labels = _typed(names)
    if not len(labels) == len(set(labels)) == count:
        raise InputError(f"The model has {count} classes. Give --class-name once for each, in the model's order.")
    fitted.classes_ = labels


def _typed(names: Sequence[str]) -> list[Any]:
    if {*names} == {"False", "True"}:
        return [name == "True" for name in names]
    with suppress(ValueError):
        numbers = pd.to_numeric(pd.Series(names)).tolist()
        if [*map(str, numbers)] == [*names]:  # a code such as 01 stays text
            return numbers
    return [*names]
