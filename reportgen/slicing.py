"""The search for slices: rules are found in one half of the rows, so that they can be judged on the other."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen import rules, stats, words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.host.context import Context
from reportgen.kinds import type_code
from reportgen.metrics import Design
from reportgen.privacy import FEWEST_ROWS
from reportgen.rules import Rule

__all__ = [
    "FEWEST_ENTITIES_TO_SEARCH",
    "FEWEST_IN_SLICE",
    "FEWEST_TO_SEARCH",
    "can_be_judged",
    "can_search",
    "clustered_design",
    "columns_to_search",
    "conditions_in",
    "halves",
    "overlap",
    "peel",
    "periods",
    "too_few_to_confirm",
]

FEWEST_TO_SEARCH = 80
FEWEST_ENTITIES_TO_SEARCH = 20
FEWEST_IN_SLICE = 12  # in each half
_FEW_CONFIRMING, _FEW_CONFIRMING_ENTITIES = 200, 50
_MOST_ROWS = 20_000
_LARGEST_PERIOD = 0.25  # of the rows; a larger one would make the halves too uneven
_FEWEST_COLUMNS, _MOST_COLUMNS = 8, 40
_MOST_CELLS = 12_000_000  # rules are worked out for every row
_LARGEST_SHARE = 0.6  # more than that is the model's usual case, not a slice
_MOST_OVERLAP = 0.5  # of the smaller of two slices
# For screening a very wide table.
_SCREENED_ROWS = 4000
_SCREENED_CUTS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_SCREENED_TEXT_COLUMNS = 300
_SCREENED_LEVELS = 12
_SCREENED_BINS = 5


def can_search(ctx: Context) -> bool:
    return ctx.n_rows >= FEWEST_TO_SEARCH and ctx.design.units >= FEWEST_ENTITIES_TO_SEARCH


def too_few_to_confirm(ctx: Context, rows: int, units: int) -> str:
    """All the rows or entities, in words, if a confirming half of this size could show only a glaring slice."""
    if rows < _FEW_CONFIRMING:
        return words.count(ctx.n_rows, "row")
    return f"{ctx.design.units:,} entities" if ctx.use.entity is not None and units < _FEW_CONFIRMING_ENTITIES else ""


def periods(ctx: Context) -> Ints | None:
    """A code for each row's day or else moment, where many are shared. Such rows have one weather, news or holiday."""
    if ctx.time is None:
        return None
    moments = ctx.time.numbers()
    for values in (np.floor(moments), moments) if ctx.time.kind == "date" else (moments,):
        codes, distinct = pd.factorize(values)
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        if FEWEST_ENTITIES_TO_SEARCH <= len(distinct) <= sizes.sum() / 2 and sizes.max() <= _LARGEST_PERIOD * len(
            codes
        ):
            return np.where(codes < 0, len(distinct) + np.cumsum(codes < 0) - 1, codes)
    return None


def clustered_design(ctx: Context) -> Design:
    """By which to judge a slice: clustered by entity, or else by `periods`."""
    return ctx.design if ctx.design.entities is not None else replace(ctx.design, entities=periods(ctx))


def halves(ctx: Context) -> tuple[Ints, Bools]:
    """A sample, and which of it the search must not see: its later part. An entity, or else a period, stays whole."""
    rng = ctx.rng("segment halves")
    rows = rng.permutation(ctx.sample("segments", _MOST_ROWS))
    if (clusters := clustered_design(ctx).entities) is None:
        return rows, np.arange(len(rows)) >= len(rows) // 2
    sampled, codes = np.unique(clusters[rows], return_inverse=True)
    unseen = rng.permutation(len(sampled))[codes] >= len(sampled) // 2
    order = np.argsort(unseen, kind="stable")
    return rows[order], unseen[order]


def conditions_in(ctx: Context, names: list[Hashable], rows: Ints) -> list[Rule]:
    """`rules.conditions`, each of which `holds` for these rows only. A range of entities' numbers is no rule."""
    names = [name for name in names if name != ctx.use.entity]
    return [replace(rule, holds=rule.holds[rows]) for name in names for rule in rules.conditions(ctx, [name])]


def columns_to_search(ctx: Context, table: pd.DataFrame, rows: Ints, values: Floats) -> list[Hashable]:
    """All the table's columns, or of very many, those whose ranges or levels differ most in the searched rows."""
    most = int(np.clip(_MOST_CELLS // ctx.n_rows, _FEWEST_COLUMNS, _MOST_COLUMNS))
    if table.shape[1] <= most:
        return list(table.columns)
    frame = table.iloc[rows[:_SCREENED_ROWS]]
    centred = values[:_SCREENED_ROWS] - values[:_SCREENED_ROWS].mean()
    is_number = np.array([type_code(dtype) in "iufb" for dtype in frame.dtypes])
    cells = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    cuts = np.sort(cells, axis=0)[(_SCREENED_CUTS * len(cells)).astype(np.intp)]
    splits = [np.isnan(cells), *(cells > cut for cut in cuts)]
    strength = np.zeros(len(is_number))
    strength[is_number] = np.max([_contrast(sides, centred) for sides in splits], axis=0)
    for position in np.flatnonzero(~is_number)[:_SCREENED_TEXT_COLUMNS]:
        column = ctx.column(table.columns[position])
        raw = frame.iloc[:, position]
        levels = column.plain(raw) if column.kind == "category" else stats.binned(column.numbers(raw), _SCREENED_BINS)
        codes = pd.factorize(levels, use_na_sentinel=False)[0]
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_SCREENED_LEVELS]
        strength[position] = _contrast(codes[:, None] == commonest, centred).max()
    strongest = np.argsort(-strength.round(9), kind="stable")[:most]
    return [table.columns[position] for position in np.sort(strongest)]


def _contrast(sides: Bools, centred: Floats) -> Floats:
    """For each column of `sides` (rows by splits), a multiple of the two-sample z. Tiny sides count as five rows."""
    sizes = sides.sum(axis=0)
    variance = np.maximum(sizes * (len(sides) - sizes), 5 * len(sides))
    return np.abs(np.einsum("rc,r->c", sides, centred)) / np.sqrt(variance)


def peel(
    conditions: list[Rule], values: Floats, weights: Floats, *, most: int, terms: int, fewest: int
) -> Iterator[Rule]:
    """The best slice, then the best among the rows that are left, and so on."""
    is_left = np.ones(len(values), bool)
    largest = _LARGEST_SHARE * len(values)
    for _ in range(most):
        left, taken = np.flatnonzero(is_left), np.flatnonzero(~is_left)
        rule = rules.best_rule(
            conditions, left, values[left], weights[left], terms=terms, fewest=fewest, most=largest, taken=taken
        )
        if rule is None:
            return
        yield rule
        is_left &= ~rule.holds[: len(values)]


def can_be_judged(rule: Rule, unseen: Bools, design: Design) -> bool:
    """Whether enough of the `unseen` rows are in the slice, and out of it."""
    sides = [design[unseen & side] for side in (rule.holds, ~rule.holds)]
    return all(len(side) >= FEWEST_IN_SLICE and side.units >= FEWEST_ROWS for side in sides)


def overlap(first: Bools, second: Bools) -> bool:
    """Whether two slices are mostly the same rows."""
    return bool((first & second).sum() > _MOST_OVERLAP * min(first.sum(), second.sum()))
