"""What changes when a protected input alone is given another value."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen import Column, Context, InputError, shared
from reportgen.arrays import Floats, Ints

_MOST_VALUES = 12
_BUDGETS_SPENT = 20  # so many times the rows that one shuffle may take, over all values
_NO_MOVE = 1e-9  # of the predictions' spread


@dataclass(frozen=True, kw_only=True)
class Flips:
    n_rows: int
    n_values: int
    flipped: int | None  # rows whose decision some other value changes; None if no decisions are made
    cleared: int | None  # those of them that are selected as given; None if no rows are selected by a rule
    most_at_one: int  # the most flips at any one value
    strongest: str  # that value as it may be shown, if it may
    mean_move: float  # the largest change in a row's prediction, averaged over the rows
    is_read: bool


def count_flips(ctx: Context, name: Hashable, members: Mapping[str, Ints]) -> Flips | None:
    """None if the column has no other value to try, or the model refuses one."""
    column = ctx.column(name)
    donors = _donors(column, members)
    if len(donors) < 2:
        return None
    most = _BUDGETS_SPENT * ctx.explainer.capabilities.row_budget.permutation // len(donors)
    positions = ctx.sample("fairness flips", most)
    rows, numbers = ctx.X.iloc[positions], column.numbers()
    values = ctx.X[name].iloc[donors]
    predicted, decided = shared.scored(ctx, rows)
    decisions = _decisions(ctx, predicted, decided)
    flipped, moves = np.zeros(len(rows), bool), np.zeros(len(rows))
    at_each = np.zeros(len(donors), np.intp)
    for place, donor in enumerate(donors):
        others = np.flatnonzero(numbers[positions] != numbers[donor])
        if not len(others):
            continue
        altered = rows.iloc[others].reset_index(drop=True)
        altered[name] = values.iloc[np.full(len(others), place)].reset_index(drop=True)
        try:
            after, decided_after = shared.scored(ctx, altered)
        except InputError:
            return None
        if not np.isfinite(after).all():
            return None
        change = np.abs(after - predicted[others]).reshape(len(others), -1).max(axis=1)
        moves[others] = np.maximum(moves[others], change)
        if decisions is not None:
            differs = _decisions(ctx, after, decided_after) != decisions[others]
            flipped[others] |= differs
            at_each[place] = np.count_nonzero(differs)
    is_split_on = name in (ctx.explainer.used_columns or ())
    return Flips(
        n_rows=len(rows),
        n_values=len(donors),
        flipped=None if decisions is None else int(flipped.sum()),
        cleared=int(decisions[flipped].sum()) if decisions is not None and _selects(ctx) else None,
        most_at_one=int(at_each.max()),
        strongest="" if column.private else column.show(values.iloc[at_each.argmax()]),
        mean_move=float(np.average(moves, weights=ctx.weights[positions])),
        is_read=is_split_on or bool(flipped.any() or moves.max() > _NO_MOVE * shared.prediction_spread(ctx)),
    )


def _selects(ctx: Context) -> bool:
    return ctx.predicts.selects or (ctx.predicts.is_class and ctx.predicts.adverse is not None)


def _decisions(ctx: Context, predicted: Floats, decided: Ints | None) -> Ints | None:
    """Whether each row is selected or, among many classes with none singled out, its class."""
    return ctx.predicts.selected(predicted, decided).astype(np.intp) if _selects(ctx) else decided


def _donors(column: Column, members: Mapping[str, Ints]) -> Ints:
    """A row for each value to try: the commonest values or, of a measurement, the middle one of each group."""
    numbers = column.numbers()
    filled = np.flatnonzero(~np.isnan(numbers))
    _, firsts, counts = np.unique(numbers[filled], return_index=True, return_counts=True)
    if column.kind != "category" and len(counts) > _MOST_VALUES:
        largest_first = sorted(members.values(), key=len, reverse=True)
        in_order = [rows[np.argsort(numbers[rows], kind="stable")] for rows in largest_first]
        middles = np.array([rows[len(rows) // 2] for rows in in_order], np.intp)
        if len(middles := middles[~np.isnan(numbers[middles])]) > 1:
            return middles[:_MOST_VALUES]
    return filled[firsts[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]]
