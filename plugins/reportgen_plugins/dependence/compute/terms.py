"""Each column's term in an additive model, as a slope, as levels or bins, or as points on a curve."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared, stats, words
from reportgen.arrays import Bools, Floats
from reportgen.columns import MISSING
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.compute.cuts import bin_labels

MOST_COLUMNS = 60
_MOST_LEVELS = 60
_MOST_BINS = 24
_FEW_VALUES = 12
_MOST_VALUES_TRIED = 5000
_PERCENTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_ROUNDING = 1e-5  # of a term's range
_LEAST_SLOPE_SHOWN = 0.001
_LEAST_SPREAD_FOR_ONE_UNIT = 0.2

Form = Literal["line", "levels", "bins", "observed bins", "curve"]


@dataclass(frozen=True)
class Entry:
    value: str
    coefficient: float  # on the raw scale: against the base entry, or for one step along a line
    share: float | None = None
    points: float | None = None
    is_base: bool = False


@dataclass(frozen=True)
class Term:
    name: Hashable
    form: Form
    entries: list[Entry]


@dataclass(frozen=True)
class Terms:
    tabled: list[Term]
    flat: list[Hashable]  # columns whose term is the same for every value in these rows
    untabled: list[Hashable]  # those that are withheld, too varied or beyond the limit


def terms_of(ctx: Context) -> Terms:
    sizes = shared.influence(ctx)
    leading = shared.leading(ctx, MOST_COLUMNS)
    tabled = {}
    for column in map(ctx.column, leading):
        if not column.private and (term := _term(ctx, column)):
            tabled[column.name] = term
    flat = [name for name in ctx.features if name not in tabled and sizes[name] == 0]
    return Terms(list(tabled.values()), flat, [name for name in sizes.index[sizes > 0] if name not in tabled])


def _term(ctx: Context, column: Column) -> Term | None:
    numbers = column.numbers()
    if column.kind == "category":
        counts = column.counts[column.counts >= FEWEST_ROWS].iloc[:_MOST_LEVELS]
        ranks = counts.index.argsort() if column.has_order else range(len(counts))
        groups = [(column.show(counts.index[rank]), counts.index[rank], numbers == rank) for rank in ranks]
        return _levels(ctx, column, groups)
    values = np.unique(numbers[np.isfinite(numbers)])
    if len(values) > _MOST_VALUES_TRIED:
        values = values[np.linspace(0, len(values) - 1, _MOST_VALUES_TRIED).astype(int)]
    if not len(values):
        return None
    term = ctx.explainer.term(ctx.X.iloc[:1], column.name, column.from_numbers(values))
    slack = _ROUNDING * np.ptp(term)
    if len(values) > 2 and slack and column.kind == "number":
        slope = (term[-1] - term[0]) / (values[-1] - values[0])
        if np.abs(term[0] + slope * (values - values[0]) - term).max() <= slack:
            return _line(ctx, column, float(slope))
    starts = np.flatnonzero(np.abs(np.diff(term, prepend=np.inf)) > slack)
    if len(values) <= _FEW_VALUES or len(starts) <= min(_MOST_BINS, len(values) // 2):
        return _bins(ctx, column, values[starts], values[np.append(starts[1:], len(values)) - 1], term[starts], slack)
    return _curve(ctx, column)


def _line(ctx: Context, column: Column, slope: float) -> Term:
    numbers = column.numbers()
    spread = float(numbers[np.isfinite(numbers)].std())
    suits_one_unit = spread >= _LEAST_SPREAD_FOR_ONE_UNIT and abs(slope) >= _LEAST_SLOPE_SHOWN
    step = 1.0 if suits_one_unit else 10 ** np.floor(np.log10(spread))
    entries = [Entry(f"per {words.number(step)} {column.unit}".strip(), slope * step)]
    if (gaps := np.isnan(numbers)).sum() >= FEWEST_ROWS:
        middle = _percentiles(ctx, column, [0.5])[0]
        term = ctx.explainer.term(ctx.X.iloc[:1], column.name, [column.from_number(middle), np.nan])
        entries.append(Entry(f"{MISSING}, against {column.spell(middle)}", term[1] - term[0], _share(ctx, gaps)))
    return Term(column.name, "line", entries)


def _bins(ctx: Context, column: Column, lowest: Floats, highest: Floats, terms: Floats, slack: float) -> Term | None:
    """Each bin is given by the least and the greatest value met in it, and its term."""
    has_ranges = bool((lowest < highest).any()) and len(lowest) > 1
    by_cuts = bin_labels(ctx, column, lowest, highest, terms, slack) if has_ranges else None
    observed = [" to ".join(dict.fromkeys(map(column.show, ends))) for ends in zip(lowest, highest, strict=True)]
    numbers, groups = column.numbers(), []
    for label, low, next_low in zip(by_cuts or observed, lowest, [*lowest[1:], np.inf], strict=True):
        members = (numbers >= low) & (numbers < next_low)
        if members.sum() >= FEWEST_ROWS:
            groups.append((label, column.from_number(low), members))
    term = _levels(ctx, column, groups)
    return replace(term, form="bins" if by_cuts else "observed bins") if term and has_ranges else term


def _curve(ctx: Context, column: Column) -> Term | None:
    at = _percentiles(ctx, column, list(_PERCENTILES))
    points = np.unique(at)
    groups = [(column.spell(point), column.from_number(point), None) for point in points]
    return _levels(ctx, column, groups, base=int(np.searchsorted(points, at[len(at) // 2])))


def _levels(
    ctx: Context, column: Column, groups: Sequence[tuple[str, Any, Bools | None]], base: int | None = None
) -> Term | None:
    """Each group has its name, a value that stands for it, and its rows. Only a curve comes with a `base`."""
    if (gaps := np.isnan(column.numbers())).sum() >= FEWEST_ROWS:
        groups = [*groups, (MISSING, np.nan, gaps)]
    if len(groups) < 2:
        return None
    names, values, members = zip(*groups, strict=True)
    grid = pd.Series(values, dtype=object) if column.kind == "category" else list(values)
    term = ctx.explainer.term(ctx.X.iloc[:1], column.name, grid)
    points = ctx.explainer.points(ctx.X.iloc[:1], column.name, grid)
    shares = [None if rows is None else _share(ctx, rows) for rows in members]
    form: Form = "levels" if base is None else "curve"
    if base is None:
        # The model's own base level, where it has one, so that the coefficients are those of its own summary.
        zeros = np.flatnonzero(term == 0)
        base = int(zeros[0] if len(zeros) == 1 and ctx.explainer.capabilities.exact else np.argmax(np.array(shares)))
    entries = [
        Entry(name, term[at] - term[base], shares[at], None if points is None else points[at], at == base)
        for at, name in enumerate(names)
    ]
    return Term(column.name, form, entries)


def _percentiles(ctx: Context, column: Column, levels: list[float]) -> Floats:
    """Rounded as they are printed, so that each term is that of the value beside it."""
    numbers = column.numbers()
    known = np.isfinite(numbers)
    found = stats.quantile(numbers[known], levels, ctx.weights[known])
    if not column.takes_new_values or not (numbers[known] % 1).any():
        values = np.unique(numbers[known])
        found = values[np.searchsorted(values, found).clip(max=len(values) - 1)]
    rounded = [column.coarse(number) if column.takes_new_values else number for number in found]
    return np.clip(rounded, numbers[known].min(), numbers[known].max())


def _share(ctx: Context, rows: Bools) -> float:
    return float(ctx.weights[rows].sum() / ctx.weights.sum())
