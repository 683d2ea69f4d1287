"""One row's answer, in words for the person whom it concerns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen import words
from reportgen.data.column import Column
from reportgen.digits import in_full
from reportgen.host.context import Context
from reportgen.workflows.recourse.answers import find_answers
from reportgen.workflows.recourse.changeable import changeable_names, lacks_range
from reportgen.workflows.recourse.search import MOST_COLUMNS

_NO_PROMISE = "This describes the model only. It is not advice, and not a promise of any decision."
_UP_TO = {2: "one or both", MOST_COLUMNS: "up to three"}


@dataclass(frozen=True)
class CaseRecourse:
    text: str
    needed: bool  # whether the row is on the adverse side
    found: bool  # whether it passes, after any changes
    prediction_after: float
    changes: dict[Hashable, Any] = field(default_factory=dict)  # each changed column's new value


def case_recourse(ctx: Context, row: int, *, protected: Iterable[Hashable]) -> CaseRecourse | None:
    """For the row of `ctx.X` at this position. None without an adverse side, a cut-off or a changeable column.

    `protected` are the owner's protected columns, which the context need not know.
    """
    outcome = ctx.explainer.outcome
    has_cut_off = outcome.is_class or outcome.threshold is not None
    if outcome.adverse is None or not has_cut_off or outcome.index != outcome.selected_class:
        return None
    if not (names := changeable_names(ctx, protected)):
        return None
    answers = find_answers(ctx, names, np.array([row]))
    changes = {name: answers.values[name].iloc[0] for name in names if answers.is_changed[name][0]}
    found = bool(answers.found[0])
    if changes:
        text = _found(ctx, row, changes)
    elif found:
        text = "The model's answer does not count against this case, so no change is needed."
    else:
        text = _not_found(ctx, names)
    return CaseRecourse(text, bool(changes) or not found, found, float(answers.after[0]), changes)


def _found(ctx: Context, row: int, changes: dict[Hashable, Any]) -> str:
    clauses = []
    for name, new in changes.items():
        column = ctx.column(name)
        clauses.append(f"{column.label} had been {_value(column, new)} in place of {_own(column, row)}")
    return (
        f"If {words.listed(clauses)}, with all else the same, the model's answer would {_otherwise(ctx)}. "
        f"That is about the smallest such change that was found, and there may be others. {_NO_PROMISE}"
    )


def _not_found(ctx: Context, names: list[Hashable]) -> str:
    which = ctx.labels(names, 8)
    which = which if len(names) == 1 else f"{_UP_TO[min(len(names), MOST_COLUMNS)]} of {which}"
    text = (
        f"Within the limits tried, no change to {which} was found with which the model's answer would "
        f"{_otherwise(ctx)}."
    )
    if any(lacks_range(ctx.column(name), ctx.settings(name)) for name in names):
        return f"{text} Few other values could be tried, as there were too few other cases to take them from."
    return f"{text} Larger changes, or changes to other things, might still make a difference."


def _otherwise(ctx: Context) -> str:
    outcome = ctx.predicts
    if outcome.is_class and not outcome.threshold_is_stated:
        return f"not have been “{outcome.class_name(outcome.adverse)}”"
    return f"have {'reached' if not outcome.is_class and outcome.adverse == 'low' else 'been below'} the cut-off"


def _own(column: Column, row: int) -> str:
    value = column.values.iloc[row]
    return f"{column.spell(value)} {column.unit_of(value)}".strip()


def _value(column: Column, value: Any) -> str:
    """With every digit, since a rounded one might not pass."""
    is_fraction = column.kind == "number" and isinstance(value, float | np.floating) and value % 1
    text = in_full(float(str(value))) if is_fraction and not column.word(value) else column.spell(value)
    return f"{text} {column.unit_of(value)}".strip()
