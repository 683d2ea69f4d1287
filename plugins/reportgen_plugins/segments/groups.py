"""Error and decision rates in the groups that the owner names, and which of them stand apart."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import OTHER
from reportgen.metrics import effective_rows
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.errors import SMALL_ERROR, Errors

_MOST_LEVELS = 12
_MOST_RANGES = 5
_MOST_PAIRS = 10
_FEWEST_COMPARED = 15
_CHANCE = 0.005  # of any false gap, shared among all comparisons


@dataclass(frozen=True, eq=False)
class Measure:
    """The mean of `values` over the rows that it is `among`."""

    values: Floats
    among: Bools
    is_rate: bool

    def over(self, rows: Ints | Bools, weights: Floats, chance: float = 0.025) -> tuple[float, float, float]:
        """Its value and bounds (for a rate, Clopper and Pearson's) that each err by `chance`. NaN under five rows."""
        values, weights = self.values[rows][self.among[rows]], weights[rows][self.among[rows]]
        if len(values) < FEWEST_ROWS:
            return np.nan, np.nan, np.nan
        if not self.is_rate:
            return stats.mean_with_bounds(values, weights, chance)
        rate, count = round(metrics.mean(values, weights).value, 12), max(effective_rows(weights), 2)
        hits, misses = rate * count, (1 - rate) * count
        low = betaincinv(hits, misses + 1, chance) if hits else 0.0
        return rate, low, betaincinv(hits + 1, misses, 1 - chance) if misses else 1.0


@dataclass(frozen=True, eq=False)
class Group:
    features: tuple[Hashable, ...]
    labels: tuple[str, ...]  # one for each column
    rows: Ints

    def holds(self, n_rows: int) -> Bools:
        return np.bincount(self.rows, minlength=n_rows) > 0


@dataclass(frozen=True, eq=False)
class Gap:
    """A group that differs widely and clearly from all other rows."""

    group: Group
    measure: str
    value: float
    elsewhere: float
    clarity: float  # the gap over its margin of doubt
    excused: bool  # errors that grow with the target's size, or a selection rate that follows the outcomes


def measures_of(ctx: Context) -> dict[str, Measure]:
    everyone = np.ones(ctx.n_rows, bool)
    if ctx.task == "regression":
        predicted = shared.predictions(ctx)
        found = {"predicted": Measure(predicted, everyone, False)}
        if ctx.has_y:
            misses = predicted - ctx.observed
            columns = {"actual": ctx.observed, "error": np.abs(misses), "bias": misses}
            found |= {name: Measure(values, everyone, False) for name, values in columns.items()}
        return found
    decided = shared.decisions(ctx)
    chosen = (decided == ctx.explainer.output_index).astype(float)
    found = {"selection_rate": Measure(chosen, everyone, True)}
    if ctx.has_y:
        found |= {
            "actual": Measure(ctx.observed, everyone, True),
            "error": Measure((decided != ctx.truth).astype(float), everyone, True),
            "true_positive_rate": Measure(chosen, ctx.observed == 1, True),
            "false_positive_rate": Measure(chosen, ctx.observed == 0, True),
        }
    return found


def named_groups(ctx: Context) -> list[Group]:
    """The groups of each column, then of each pair of columns."""
    split = {}
    for name in ctx.groups:
        column = ctx.column(name)
        few = column.kind == "category" or len(column.counts) <= _MOST_LEVELS
        split[name] = column.groups(_MOST_LEVELS if few else _MOST_RANGES).array
    found = [
        group for name, one in split.items() for group in _groups((name,), one.codes, list(product(one.categories)))
    ]
    divided = [name for name in split if len(split[name].categories) > 1]
    for pair in list(combinations(divided, 2))[:_MOST_PAIRS]:
        first, second = (split[name] for name in pair)
        codes = first.codes.astype(np.intp) * len(second.categories) + second.codes
        labels = list(product(first.categories, second.categories))
        found += _groups(pair, np.where((first.codes < 0) | (second.codes < 0), -1, codes), labels)
    return found


def group_table(ctx: Context, found: list[Group], measured: dict[str, Measure]) -> pd.DataFrame:
    records = []
    for group in found:
        record: dict[str, Any] = {"group": ", ".join(group.labels), "rows": len(group.rows)}
        for name, measure in measured.items():
            record |= zip((name, f"{name}_low", f"{name}_high"), measure.over(group.rows, ctx.weights), strict=True)
        records.append(record)
    names = pd.DataFrame([(*group.features, None)[:2] for group in found], columns=["first", "second"], dtype=object)
    return names.join(pd.DataFrame(records))


def gaps_among(
    ctx: Context, found: list[Group], measured: dict[str, Measure], errors: Errors | None, *, wide: float, ratio: float
) -> list[Gap]:
    """The clearest first. Bounds of the two sides are combined as in Newcombe's interval for a difference."""
    compared = {name: measure for name, measure in measured.items() if name not in ("actual", "predicted")}
    chance = _CHANCE / (2 * max(len(found) * len(compared), 1))
    totals = {name: (ctx.weights * m.among * np.array([m.values, m.among])).sum(axis=1) for name, m in compared.items()}
    spread, typical = (errors.spread, errors.mean(errors.values).value) if errors else (0, 0)

    def is_wide(name: str, value: float, elsewhere: float) -> bool:
        gap, low, high = abs(value - elsewhere), min(value, elsewhere), max(value, elsewhere)
        if ctx.task == "regression" and name == "error":
            return value >= ratio * elsewhere and value >= SMALL_ERROR * spread
        if ctx.task == "regression":
            return gap >= max(0.75 * typical, SMALL_ERROR * spread) and abs(value) > abs(elsewhere)
        if name != "selection_rate" and (value < elsewhere) != (name == "true_positive_rate"):
            return False  # the group is served better than the rest
        return gap >= wide or (name != "true_positive_rate" and gap >= wide / 2 and high >= 2 * low)

    result = []
    for group in found:
        for name, measure in compared.items():
            counted = group.rows[measure.among[group.rows]]
            if min(len(counted), int(measure.among.sum()) - len(counted)) < _FEWEST_COMPARED:
                continue
            value, low, high = measure.over(group.rows, ctx.weights, chance)
            mass = ctx.weights[counted].sum()
            if not is_wide(name, value, (totals[name][0] - value * mass) / (totals[name][1] - mass)):
                continue
            inside = group.holds(ctx.n_rows)
            rest, rest_low, rest_high = measure.over(~inside, ctx.weights, chance)
            doubt = np.hypot(value - low, rest_high - rest) if value > rest else np.hypot(high - value, rest - rest_low)
            if abs(value - rest) > doubt:
                excused = errors is not None and _is_excused(errors, name, inside, value - rest, wide, ratio)
                result.append(Gap(group, name, value, rest, abs(value - rest) / (doubt or 1e-12), excused))
    return sorted(result, key=lambda gap: -round(gap.clarity, 6))


def actual_rates(ctx: Context, group: Group) -> list[float]:
    """The mean outcome in the group, and in all other rows."""
    inside = group.holds(ctx.n_rows)
    return [metrics.mean(ctx.observed, ctx.weights * side).value for side in (inside, ~inside)]


def _is_excused(errors: Errors, name: str, inside: Bools, gap: float, wide: float, ratio: float) -> bool:
    if name == "selection_rate":
        actual = errors.mean(errors.observed, inside) - errors.mean(errors.observed, ~inside)
        return bool(actual.value * gap > 0 and abs(gap) - abs(actual.value) < max(wide, abs(gap) / 2))
    if errors.classifies:
        return False
    expected = errors.expected(inside).value
    return bool(
        errors.mean(errors.values, inside).value < ratio * expected if name == "error" else abs(gap) < 0.75 * expected
    )


def _groups(features: tuple[Hashable, ...], codes: Ints, labels: Sequence[tuple[str, ...]]) -> Iterator[Group]:
    sizes = np.bincount(codes[codes >= 0], minlength=len(labels))
    for code in np.flatnonzero(sizes >= FEWEST_ROWS).tolist():
        yield Group(features, labels[code], np.flatnonzero(codes == code))
    pooled = np.flatnonzero(np.isin(codes, np.flatnonzero(sizes < FEWEST_ROWS)))
    if len(pooled) >= FEWEST_ROWS:
        yield Group(features, (OTHER,) * len(features), pooled)
