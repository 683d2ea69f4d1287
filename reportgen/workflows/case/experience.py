"""Whether a case is outside what the model saw. It says in which direction, never where the limit lies."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.data.column import Column
from reportgen.data.training_range import TrainingRange
from reportgen.host.context import Context
from reportgen.models import Expected, schema

_MOST_SPLIT_COLUMNS = 40
_SPANS_PAST = 1
_FEWEST_STEPS = 6


@dataclass(frozen=True)
class Experience:
    basis: str  # "training rows", "model" or "nothing"
    unusual: dict[Hashable, str]  # each column's fault, to follow its name in a sentence


def experience(ctx: Context, row: int, by_influence: Sequence[Hashable]) -> Experience:
    """By the training rows if they were given, and otherwise by the model's own splits and levels."""
    used = set(ctx.explainer.used_columns or ctx.features)
    columns = [ctx.column(name) for name in by_influence if name in used]
    if ctx.has_train:
        basis, faults = "training rows", {column.name: _against_training(column, row) for column in columns}
    else:
        known = schema(ctx.model).columns
        has_evidence = ctx.explainer.capabilities.bounded or any(expected.levels for expected in known.values())
        basis = "model" if has_evidence else "nothing"
        faults = {column.name: _against_levels(column, row, known.get(column.name, Expected())) for column in columns}
        for column in [column for column in columns if column.kind == "number"][:_MOST_SPLIT_COLUMNS]:
            faults[column.name] = faults[column.name] or _against_splits(ctx, column, row)
    return Experience(basis, {name: fault for name, fault in faults.items() if fault})


def _against_training(column: Column, row: int) -> str:
    training_range = TrainingRange(column)
    unseen = training_range.unseen(column.values.iloc[[row]])
    if unseen.new_missing[0]:
        return "is missing, as it never was in training"
    if unseen.new_level[0] and training_range.always_missing:
        return "is filled in, as it never was in training"
    if unseen.new_level[0]:
        return "has a value that never came up in training"
    if not unseen.outside[0]:
        return ""
    below, above = ("earlier", "later") if column.kind == "date" else ("lower", "higher")
    return f"is {above if unseen.above[0] else below} than in any training case"


def _against_levels(column: Column, row: int, expected: Expected) -> str:
    value = column.values.iloc[row]
    is_new = (
        expected.levels
        and not (column.identifier or column.always_new)
        and not pd.isna(value)
        and value not in expected.levels
    )
    return "has a value that the model does not know" if is_new else ""


def _against_splits(ctx: Context, column: Column, row: int) -> str:
    """Ordinary values lie just past the outermost split too, and far past it if the column has only a few splits."""
    case = ctx.X.iloc[[row]]
    ends = ctx.explainer.split_range(ctx.X.iloc[[row, *ctx.sample("splits", 200)]], column.name, column.storage)
    number = column.numbers(case[column.name])[0]
    if ends is None or not abs(number - np.mean(ends)) > (0.5 + _SPANS_PAST) * np.ptp(ends):
        return ""
    curve = ctx.explainer.ice(
        case, column.name, column.from_numbers(column.from_numbers(np.linspace(*ends, 200))), "raw"
    )[0]
    if np.count_nonzero(np.diff(curve)) < _FEWEST_STEPS:
        return ""
    return f"is far {'above' if number > ends[1] else 'below'} the range in which the model tells values apart"
