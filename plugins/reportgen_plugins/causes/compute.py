"""The gap between two predictions, column by column.

Against one set of reference rows, each model's prediction is its start plus its Shapley values. So the gap is the gap
between the starts, plus the gap between the two values for each column.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
import pandas as pd

from reportgen import Column, Comparison, Contender, Contributions, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.columns import line_breaks, ordinary_range
from reportgen.privacy import FEWEST_ROWS

MOST_NAMED = 3  # columns
_MOST_REFERENCES = 24
_REFERENCE_BANDS = 4
_MOST_ROWS = 200
ROWS_FOR_CURVES = 200
_CURVE_LEVELS = np.linspace(0.025, 0.975, 20)
_MOST_LEVELS = 8
_SHARE_FOR_A_CURVE = 0.05  # of the sum of the columns' sizes
_NOISE = 1e-9  # of a prediction


@dataclass(frozen=True, eq=False, kw_only=True)
class Disagreement:
    position: int
    incumbent: float
    challenger: float
    parts: pd.Series  # by column, the largest first. With the split's `start` they add up to the gap.


@dataclass(frozen=True, eq=False, kw_only=True)
class Split:
    challenger: Contender
    mean_gap: float  # up or down, on all rows
    mean_change: float  # the same with its sign
    start: float  # the gap between the two starts
    sizes: pd.Series  # each column's mean absolute part, largest first; empty if the models agree
    joint_sizes: dict[tuple[Hashable, Hashable], float]  # the same for the summed parts of two leading columns
    cases: list[Disagreement]
    n_rows: int
    n_references: int
    is_exact: bool
    approximations: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Curves:
    """Each model's mean prediction (`value`) when the column takes a value, shown as `label` and drawn at `at`."""

    column: Column
    table: pd.DataFrame
    breaks: Ints  # the points that come after a stretch with no data


def can_be_split(contender: Contender) -> bool:
    return contender.ctx.has_model and not contender.ranks_only


def split_gaps(comparison: Comparison, challengers: Sequence[Contender], n_cases: int) -> list[Split]:
    ctx, incumbent = comparison.ctx, comparison.incumbent
    sides = [incumbent, *challengers]
    capabilities = [side.ctx.explainer.capabilities for side in sides]
    sample = ctx.sample("causes", min(_MOST_ROWS, *(one.row_budget.contributions for one in capabilities)))
    predicted = {side: _own_predictions(side) for side in sides}
    drift = np.mean([predicted[side] for side in challengers], axis=0) - predicted[incumbent]
    budget = min(one.reference_budget for one in capabilities)
    references = _references(ctx.weights, predicted[incumbent], drift, budget)
    noise = _NOISE * np.abs(predicted[incumbent]).max()
    gaps = {side: np.abs(predicted[side] - predicted[incumbent]) for side in challengers}
    widest = {side: _widest(gaps[side], n_cases, noise) for side in challengers}
    rows = np.unique(np.concatenate([sample, *widest.values()]))
    old = _contributions(incumbent, rows, references)

    splits = []
    for side in challengers:
        new = _contributions(side, rows, references)
        names = list(dict.fromkeys([*incumbent.inputs, *side.inputs]))
        parts = _over(new.values, names) - _over(old.values, names)
        sizes = pd.Series(np.average(parts.loc[sample].abs(), axis=0, weights=ctx.weights[sample]), parts.columns)
        sizes = sizes.sort_values(ascending=False, kind="stable")
        joint_sizes = {
            (one, other): float(np.average((parts[one] + parts[other]).loc[sample].abs(), weights=ctx.weights[sample]))
            for one, other in combinations(sizes.index[:MOST_NAMED], 2)
        }
        cases = [
            Disagreement(
                position=int(position),
                incumbent=predicted[incumbent][position],
                challenger=predicted[side][position],
                parts=parts.loc[position].sort_values(key=np.abs, ascending=False, kind="stable"),
            )
            for position in widest[side]
        ]
        splits.append(
            Split(
                challenger=side,
                mean_gap=float(np.average(gaps[side], weights=ctx.weights)),
                mean_change=float(np.average(predicted[side] - predicted[incumbent], weights=ctx.weights)),
                start=new.base - old.base,
                sizes=sizes if gaps[side].max() > noise else sizes[:0],
                joint_sizes=joint_sizes,
                cases=cases,
                n_rows=len(sample),
                n_references=len(references),
                is_exact=old.exact and new.exact,
                approximations=tuple(one.approximation for one in (old, new) if one.approximation),
            )
        )
    return splits


def leading_curves(comparison: Comparison, splits: Sequence[Split], most: int) -> list[Curves]:
    """For the columns with the largest share in any challenger's gap."""
    shares = [split.sizes / split.sizes.sum() for split in splits if split.sizes.any()]
    if not shares:
        return []
    largest = pd.concat(shares, axis=1).max(axis=1).sort_values(ascending=False, kind="stable")
    names = [name for name in largest.index[largest >= _SHARE_FOR_A_CURVE] if name in comparison.features]
    sides = [comparison.incumbent, *(split.challenger for split in splits)]
    return list(islice(_curves(comparison, sides, names), most))


def _own_predictions(contender: Contender) -> Floats:
    """Out-of-fold predictions are not those that the model's contributions add up to."""
    ctx = contender.ctx
    return ctx.explainer.predict(ctx.X) if ctx.out_of_fold else contender.predictions


def _references(weights: Floats, predicted: Floats, gaps: Floats, budget: int) -> Ints:
    """Evenly spaced through the predictions and the gaps, so that each model's average is close to that of all rows."""
    count = min(budget, _MOST_REFERENCES, len(weights))
    order = np.lexsort((gaps.round(9), stats.binned(predicted.round(9), _REFERENCE_BANDS)))
    places = stats.quantile(np.arange(len(order)), (np.arange(count) + 0.5) / count, weights[order])
    return order[places.astype(np.intp)]


def _widest(gaps: Floats, most: int, noise: float) -> Ints:
    order = np.argsort(-gaps.round(12), kind="stable")[:most]
    return order[gaps[order] > noise]


def _contributions(contender: Contender, rows: Ints, references: Ints) -> Contributions:
    """By position and by the comparison's names for the columns, from the references' mean prediction.

    Through a link, values start from the prediction at the mean log-odds, which lies well off that mean and would pass
    for a difference between the models. So they are then taken from each reference row in turn, and averaged.
    """
    explainer, X = contender.ctx.explainer, contender.ctx.X
    explained, reference = X.iloc[rows], X.iloc[references]
    start = explainer.contributions(explained.iloc[:1], reference=reference).base
    if np.isclose(start, explainer.predict(reference).mean(), rtol=_NOISE, atol=0):
        each = [explainer.contributions(explained, reference=reference)]
    else:
        each = [explainer.contributions(explained, reference=reference.iloc[[at]]) for at in range(len(reference))]
    names = pd.Index(list(contender.inputs), tupleize_cols=False)
    values = pd.DataFrame(sum(one.values.to_numpy() for one in each) / len(each), rows, names)
    return replace(each[0], base=float(np.mean([one.base for one in each])), values=values, error=None)


def _over(values: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """A column that a model does not take moves nothing."""
    return values.reindex(columns=pd.Index(names, tupleize_cols=False), fill_value=0.0)


def _curves(comparison: Comparison, sides: Sequence[Contender], names: Sequence[Hashable]) -> Iterator[Curves]:
    ctx = comparison.ctx
    rows = shared.representative_rows(ctx, ROWS_FOR_CURVES)
    for name in names:
        column = ctx.column(name)
        if column.private or column.identifier or len(points := _points(column)) < 2:
            continue
        numbers = column.numbers()[points]
        is_level = column.kind == "category"
        axis = {
            "at": np.arange(len(points)) if is_level else [column.coarse(number) for number in numbers],
            "label": column.show_apart(column.values.iloc[points] if is_level else numbers.tolist()),
        }
        tables = [
            pd.DataFrame({"model": side.name, **axis, "value": _partial_dependence(side, name, rows, points)})
            for side in sides
        ]
        breaks = np.empty(0, np.intp) if is_level else line_breaks(column.numbers(), numbers)
        yield Curves(column, pd.concat(tables, ignore_index=True), breaks)


def _points(column: Column) -> Ints:
    """The positions of rows whose values are tried. Each model then gets them in the type that it takes."""
    numbers = column.numbers()
    if column.kind == "category":
        wanted = np.flatnonzero(column.counts.to_numpy()[:_MOST_LEVELS] >= FEWEST_ROWS).astype(float)
    elif np.isfinite(numbers).sum() >= 2 * FEWEST_ROWS:
        low, high = ordinary_range(numbers)
        ordinary = np.sort(numbers[(numbers >= low) & (numbers <= high)])
        inner = np.clip(_CURVE_LEVELS * len(ordinary), FEWEST_ROWS - 1, len(ordinary) - FEWEST_ROWS).astype(np.intp)
        wanted = np.array([*{column.coarse(number): number for number in ordinary[inner.clip(0)].tolist()}.values()])
    else:
        wanted = np.empty(0)
    return np.array([np.argmax(numbers == number) for number in wanted], np.intp)


def _partial_dependence(contender: Contender, name: Hashable, rows: Ints, points: Ints) -> Floats:
    ctx, X = contender.ctx, contender.ctx.X
    if name in contender.inputs:
        own = contender.inputs[name]
        curves = ctx.explainer.ice(X.iloc[rows], own, X[own].iloc[points])
    else:
        curves = np.tile(ctx.explainer.predict(X.iloc[rows])[:, None], len(points))
    return np.average(curves, axis=0, weights=ctx.weights[rows])
