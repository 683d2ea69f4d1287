"""Finds slices with large errors in one half of the rows, and has them judged on the other half."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from reportgen import Context, rules, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import type_code
from reportgen.privacy import FEWEST_ROWS
from reportgen.rules import Rule
from reportgen_plugins.segments.compute.errors import BrierScores, RowErrors, recalibrated
from reportgen_plugins.segments.compute.verdicts import ErrorSlice, Verdict, judge

FEWEST_TO_SEARCH = 80
FEWEST_ENTITIES_TO_SEARCH = 20
_FEWEST_IN_SLICE = 12  # in each half
_MOST_ROWS = 20_000
_FEWEST_COLUMNS, _MOST_COLUMNS = 8, 40
_MOST_CELLS = 12_000_000  # rules are worked out for every row
_LARGEST_SHARE = 0.6  # more than that is the model's usual case, not a slice
_MOST_OVERLAP = 0.5  # of the smaller of two slices
_FALSE_ALARM_CHANCE = 0.01  # shared among the slices tried
# For screening a very wide table.
_SCREENED_ROWS = 4000
_SCREENED_CUTS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_SCREENED_TEXT_COLUMNS = 300
_SCREENED_LEVELS = 12
_SCREENED_BINS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class SliceSearch:
    slices: list[ErrorSlice]  # the weak ones first
    ratio: float  # of error to expected error, from which a slice is weak
    n_columns: int
    n_searched: int
    n_confirming: int
    n_confirming_units: int  # entities, or else rows


def can_search(ctx: Context) -> bool:
    return ctx.n_rows >= FEWEST_TO_SEARCH and ctx.design.units >= FEWEST_ENTITIES_TO_SEARCH


def search_slices(
    ctx: Context, errors: RowErrors, *, most: int, terms: int, min_share: float, ratio: float
) -> SliceSearch:
    rows, unseen = _halves(ctx)
    errors = errors.take(rows)
    n_confirming = int(unseen.sum())
    searched = errors.take(~unseen)
    targets = list(searched.search_targets())
    conditions = [
        replace(rule, holds=rule.holds[rows])
        for name in _columns_to_search(ctx, rows[~unseen], targets[0].values)
        for rule in rules.conditions(ctx, [name])
    ]
    fewest = max(_FEWEST_IN_SLICE, round(min_share * len(searched.values)))
    tried: dict[str, Rule] = {}
    for values, repeats in targets:
        peel = partial(_peel, conditions, values, searched.design.weights, fewest=fewest)
        # A second term is often fitted to noise, and would leave too little of a weak slice to confirm it.
        for rule in [*peel(most=most if repeats else 1, terms=terms), *peel(most=1 if repeats else 0, terms=1)]:
            sides = [errors.design[unseen & side] for side in (rule.holds, ~rule.holds)]
            if all(len(side) >= _FEWEST_IN_SLICE and side.units >= FEWEST_ROWS for side in sides):
                tried.setdefault(rule.text, rule)

    judged = partial(judge, unseen=unseen, ratio=ratio, chance=_FALSE_ALARM_CHANCE / max(len(tried), 1))
    slices = [judged(rule, errors) for rule in tried.values()]
    if isinstance(errors, BrierScores) and any(part.is_worse for part in slices):
        # A fault of all the probabilities is no fault of a slice. It is that if one cure helps the other rows too.
        cured = recalibrated(ctx, rows)
        for place, part in enumerate(slices):
            helps_others = errors.mean(errors.values - cured.values, ~part.rule.holds).value > 0
            if part.is_worse and helps_others and not judged(part.rule, cured).is_worse:
                slices[place] = replace(part, verdict="calibration", bias=None)
    slices = [part for part in slices if part.verdict != "unconfirmed" or part.error.value > part.elsewhere]
    return SliceSearch(
        slices=_distinct(slices)[:most],
        ratio=ratio,
        n_columns=len({rule.features for rule in conditions}),
        n_searched=len(searched.values),
        n_confirming=n_confirming,
        n_confirming_units=errors.design[unseen].units,
    )


def _halves(ctx: Context) -> tuple[Ints, Bools]:
    """A sample, and which of it the search must not see: its later part. An entity's rows stay together."""
    rng = ctx.rng("segment halves")
    rows = rng.permutation(ctx.sample("segments", _MOST_ROWS))
    if ctx.design.entities is None:
        return rows, np.arange(len(rows)) >= len(rows) // 2
    sampled, codes = np.unique(ctx.design.entities[rows], return_inverse=True)
    unseen = rng.permutation(len(sampled))[codes] >= len(sampled) // 2
    order = np.argsort(unseen, kind="stable")
    return rows[order], unseen[order]


def _columns_to_search(ctx: Context, rows: Ints, values: Floats) -> list[Hashable]:
    """All the model's columns, or of very many, those whose ranges or levels differ most in the searched rows."""
    most = int(np.clip(_MOST_CELLS // ctx.n_rows, _FEWEST_COLUMNS, _MOST_COLUMNS))
    if len(ctx.features) <= most:
        return list(ctx.features)
    frame = ctx.X.iloc[rows[:_SCREENED_ROWS]]
    centred = values[:_SCREENED_ROWS] - values[:_SCREENED_ROWS].mean()
    is_number = np.array([type_code(dtype) in "iufb" for dtype in frame.dtypes])
    cells = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    cuts = np.sort(cells, axis=0)[(_SCREENED_CUTS * len(cells)).astype(np.intp)]
    splits = [np.isnan(cells), *(cells > cut for cut in cuts)]
    strength = np.zeros(len(is_number))
    strength[is_number] = np.max([_contrast(sides, centred) for sides in splits], axis=0)
    for position in np.flatnonzero(~is_number)[:_SCREENED_TEXT_COLUMNS]:
        column = ctx.column(ctx.features[position])
        raw = frame.iloc[:, position]
        levels = column.plain(raw) if column.kind == "category" else stats.binned(column.numbers(raw), _SCREENED_BINS)
        codes = pd.factorize(levels, use_na_sentinel=False)[0]
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_SCREENED_LEVELS]
        strength[position] = _contrast(codes[:, None] == commonest, centred).max()
    strongest = np.argsort(-strength.round(9), kind="stable")[:most]
    return [ctx.features[position] for position in np.sort(strongest)]


def _contrast(sides: Bools, centred: Floats) -> Floats:
    """For each column of `sides` (rows by splits), a multiple of the two-sample z. Tiny sides count as five rows."""
    sizes = sides.sum(axis=0)
    variance = np.maximum(sizes * (len(sides) - sizes), 5 * len(sides))
    return np.abs(np.einsum("rc,r->c", sides, centred)) / np.sqrt(variance)


def _peel(
    conditions: list[Rule], values: Floats, weights: Floats, *, most: int, terms: int, fewest: int
) -> Iterator[Rule]:
    """The best slice, then the best among the rows that are left, and so on."""
    left = np.arange(len(values))
    largest = _LARGEST_SHARE * len(values)
    for _ in range(most):
        rule = rules.best_rule(conditions, left, values[left], weights[left], terms=terms, fewest=fewest, most=largest)
        if rule is None:
            return
        yield rule
        left = left[~rule.holds[left]]


def _distinct(slices: list[ErrorSlice]) -> list[ErrorSlice]:
    """The worst first, without those that are mostly the same rows as a worse one."""
    kept: list[ErrorSlice] = []
    for part in sorted(slices, key=_worst_first):
        if not any(_overlap(part.rule.holds, worse.rule.holds) for worse in kept):
            kept.append(part)
    return kept


def _worst_first(part: ErrorSlice) -> tuple[int, float]:
    excess = abs(part.actual - part.predicted) if part.bias else part.error.value - part.elsewhere
    return get_args(Verdict).index(part.verdict), -excess * part.share**0.5


def _overlap(first: Bools, second: Bools) -> bool:
    return bool((first & second).sum() > _MOST_OVERLAP * min(first.sum(), second.sum()))
