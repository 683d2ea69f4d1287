"""How often each group of a protected column gets the favourable outcome, and its ratio to the best-treated group."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen import privacy, shared
from reportgen.arrays import Bools, Floats, Ints, has_fractions
from reportgen.columns import MISSING, OTHER, Column, ordinary_range, placeholders
from reportgen.digits import in_full
from reportgen.host.context import Context
from reportgen.metrics import Design, Score, effective_rows, mean
from reportgen.stats import rate_interval

__all__ = [
    "COMMON_ADVERSE",
    "FEWEST_IN_REFERENCE",
    "RARE_ADVERSE",
    "Judgement",
    "adverse_limit_at",
    "auc_of_points",
    "event_of_points",
    "events",
    "group_rows",
    "group_sizes",
    "impact_ratios",
    "is_in_ranges",
    "is_named_as_age",
    "judge",
    "protected_groups",
    "selected",
]

FEWEST_IN_REFERENCE = 30  # rows
RARE_ADVERSE, COMMON_ADVERSE = 0.1, 0.25  # the reference group's share of adverse outcomes
_SHARE_IN_REFERENCE = 0.02
_PLENTY_IN_REFERENCE = 200  # rows, whatever their share
_AGE_BANDS = (25, 35, 45, 55, 62)
_OLDEST = 120
_MOST_AGE_CODES = 12
_MOST_CODES = 30
_RANGES = 5
_ERROR_RATE = 0.05  # of all of one column's intervals together


def selected(ctx: Context) -> Bools | None:
    """As `shared.selected`, but among many classes with no cut-off, the rows that are put in the class in question.

    With `adverse`, all other rows have the favourable outcome.
    """
    return shared.decisions(ctx) == ctx.predicts.selected_class if ctx.predicts.is_class else shared.selected(ctx)


class Events(NamedTuple):
    rows: Bools
    name: str  # of their class


@shared.memoised
def events(ctx: Context) -> Events | None:
    """The rows that are truly of the class which selection aims at, by a classifier or by a score in points."""
    if classes := ctx.ranked_classes:
        event, _ = event_of_points(ctx, np.arange(ctx.n_rows))
    elif ctx.has_y and ctx.predicts.is_class:
        classes, event = ctx.predicts, ctx.predicts.selected_class
    else:
        return None
    return Events(ctx.class_truth == event, classes.class_names[event])


def event_of_points(ctx: Context, rows: Ints) -> tuple[int, bool]:
    """The class that belongs at the end that is adverse or selected, and whether that is the low end.

    It is `adverse_class`, or else the one that these rows put there. With no such end, it is the later class.
    """
    classes = ctx.ranked_classes
    assert classes is not None
    if classes.adverse is not None:
        return classes.selected_class, ctx.predicts.selects_low
    rises = not _auc_of_later_class(ctx, rows) < 0.5
    is_end_given = ctx.predicts.adverse is not None or ctx.predicts.selects
    is_low = ctx.predicts.selects_low if is_end_given else not rises
    return int(rises != is_low), is_low


def auc_of_points(ctx: Context) -> float:
    """On all the rows, for the class and the end of `event_of_points`."""
    rows = np.arange(ctx.n_rows)
    (event, is_low), auc = event_of_points(ctx, rows), _auc_of_later_class(ctx, rows)
    return auc if event != is_low else 1 - auc


def _auc_of_later_class(ctx: Context, rows: Ints) -> float:
    assert ctx.ranked_classes is not None
    places = pd.Series(shared.predictions(ctx)[rows]).round(9).rank(pct=True).to_numpy()
    truth = np.asarray(ctx.class_truth, np.intp)[rows]
    return ctx.ranked_classes.metrics["auc"](truth, np.column_stack([1 - places, places]), ctx.weights[rows]).value


def protected_groups(ctx: Context, name: Hashable, bands: Sequence[float] = ()) -> pd.Categorical:
    """Each row's group: its level or code, its band of age, or else its range. `bands` are where new bands start.

    Groups of under five rows or entities are pooled. If the pool is as small, its rows are in no group.
    """
    column = ctx.column(name)
    in_ranges = is_in_ranges(ctx, name)
    if _has_numbers(column):
        numbers = column.numbers()
        if bands := bands or _chosen_bands(ctx, name):
            return _pooled(_banded(numbers, sorted(set(bands))), ctx.design)
        if in_ranges and _holds_ages(column):
            ages = np.where(np.isin(numbers, placeholders(numbers)), np.nan, numbers)
            return _pooled(_banded(ages, _AGE_BANDS), ctx.design)
    return _pooled(column.groups(_RANGES if in_ranges else max(len(column.counts), 1)).array, ctx.design)


def is_in_ranges(ctx: Context, name: Hashable) -> bool:
    """Whether `protected_groups` gives bands or ranges, and not each value."""
    column = ctx.column(name)
    if not _has_numbers(column):
        return not column.groups_by_level
    if _chosen_bands(ctx, name):
        return True
    return not ctx.settings(name).levels and (len(column.counts) > _MOST_CODES or _holds_ages(column))


def is_named_as_age(column: Column) -> bool:
    return "age" in f"{privacy.spaced(column.name)} {privacy.spaced(column.label)}".split()


def _chosen_bands(ctx: Context, name: Hashable) -> Sequence[float]:
    """The fairness section's, so that every section divides the column alike."""
    return ctx.plugin_options.get("fairness", {}).get("bands", {}).get(str(name), ())


def _has_numbers(column: Column) -> bool:
    return column.kind == "number" and not (column.groups_by_level or column.private) and len(column.counts) > 0


def group_rows(groups: pd.Categorical) -> dict[str, Ints]:
    """The positions of each group's rows, in the groups' order."""
    positions = pd.Series(groups.codes).groupby(groups.codes).indices
    return {label: positions[code] for code, label in enumerate(groups.categories) if code in positions}


def group_sizes(groups: pd.Categorical, design: Design) -> pd.DataFrame:
    """A row for each `group`, with its `rows`, and whether it is of a `fair_size` to be compared against."""
    members = group_rows(groups)
    sizes = pd.Series({label: effective_rows(design.row_weights[rows]) for label, rows in members.items()}, dtype=float)
    named = sizes.mask(sizes.index.isin([OTHER, MISSING]), 0.0)
    fewest = min(_SHARE_IN_REFERENCE * sizes.sum(), _PLENTY_IN_REFERENCE, named.max() / 2)
    return pd.DataFrame(
        {
            "group": pd.Series(list(members), dtype=object),
            "rows": [len(rows) for rows in members.values()],
            "fair_size": named.round(6).to_numpy() >= max(FEWEST_IN_REFERENCE, fewest),
        }
    )


def impact_ratios(favourable: Bools, groups: pd.Categorical, design: Design) -> pd.DataFrame:
    """`group_sizes`, with each group's `rate`, and its `ratio` and `adverse_ratio` to the `reference` group.

    The reference has the highest rate among the groups of a fair size. With none, the ratios are NaN. Each of the three
    has bounds, such as `ratio_low` and `ratio_high`. A ratio's bounds hold for all pairs of groups at once, and so
    whichever group is truly treated best.
    """
    table, design = group_sizes(groups, design), design.by_row
    samples = [(favourable[rows] * 1.0, design[rows]) for rows in group_rows(groups).values()]
    rate, table["rate_low"], table["rate_high"] = _rates(samples, _ERROR_RATE / 2)
    table.insert(2, "rate", rate)
    fair = np.flatnonzero(table["fair_size"])
    best = fair[rate[fair].argmax()] if len(fair) else -1
    table["reference"] = table.index == best
    if not len(fair):
        ratios = [f"{name}{end}" for name in ("ratio", "adverse_ratio") for end in ("", "_low", "_high")]
        return table.assign(**dict.fromkeys(ratios, np.nan))

    n_pairs = math.comb(len(table), 2) - math.comb(len(table) - len(fair), 2)  # with a group of a fair size in them
    _, low, high = _rates(samples, _ERROR_RATE / (2 * max(n_pairs, 1)))
    is_self = np.arange(len(table))[:, None] == fair
    sides = {
        "ratio": (np.array([rate, low, high]), np.fmin),
        "adverse_ratio": (1 - np.array([rate, high, low]), np.fmax),
    }
    for name, (rates, worst) in sides.items():
        own, others = rates[:, :, None], rates[:, None, fair]
        with np.errstate(divide="ignore", invalid="ignore"):
            table[name] = np.where(rates[0] == rates[0, best], 1.0, rates[0] / rates[0, best])
            bounds = {"low": _least_ratio(own, others), "high": 1 / _least_ratio(others, own)}
        for end, by_pair in bounds.items():
            table[f"{name}_{end}"] = worst.reduce(np.where(is_self, np.nan, by_pair), axis=1)
            table.loc[best, f"{name}_{end}"] = np.nan
    return table


@dataclass(frozen=True, eq=False)
class Judgement:
    adverse_limit: float | None  # on the ratio of adverse rates, if that is judged too
    beyond: list[str]  # the groups that are clearly beyond a limit, the clearest first
    unsettled: list[str]  # those whose interval holds a limit
    favoured: list[str]  # small ones, against which the reference itself would be beyond the limit


def judge(table: pd.DataFrame, limit: float) -> Judgement | None:
    """Holds `impact_ratios`, indexed by group, to the limits on both ratios. None if there is no ratio."""
    if len(table) < 2 or not table["reference"].any():
        return None
    adverse_limit = adverse_limit_at(1 - table["rate"][table["reference"]].iloc[0], limit)
    others = table[~table["reference"]]
    is_beyond, may_be = others["ratio_high"] < limit, others["ratio_low"] < limit
    clearest_first = others.sort_values("ratio_high", kind="stable").index
    if adverse_limit is not None:
        if not is_beyond.any():
            clearest_first = others.sort_values("adverse_ratio_low", ascending=False, kind="stable").index
        is_beyond |= others["adverse_ratio_low"] > adverse_limit
        may_be |= others["adverse_ratio_high"] > adverse_limit
    unsettled = others[may_be & ~is_beyond].sort_values("rate", kind="stable").index.tolist()
    named = others.drop(index=[OTHER, MISSING], errors="ignore")
    return Judgement(
        adverse_limit=adverse_limit,
        beyond=[group for group in clearest_first if is_beyond[group]],
        unsettled=unsettled,
        favoured=named.index[named["ratio"] > 1 / limit].tolist(),
    )


def adverse_limit_at(reference_rate: float, limit: float) -> float | None:
    """The inverse of `limit` for a rare outcome. It eases until it asks just what `limit` does, so there is no step."""
    if reference_rate >= COMMON_ADVERSE:
        return None
    equivalent = (1 - limit * (1 - COMMON_ADVERSE)) / COMMON_ADVERSE
    return float(np.interp(reference_rate, [RARE_ADVERSE, COMMON_ADVERSE], [1 / limit, equivalent]))


def _rates(samples: Sequence[tuple[Floats, Design]], chance: float) -> Floats:
    """Three rows, by groups: the rate, and bounds that each err by `chance`."""
    scores = [_rate(values, design, chance) for values, design in samples]
    return np.array([(score.value, score.low, score.high) for score in scores]).reshape(-1, 3).T


def _rate(values: Floats, design: Design, chance: float) -> Score:
    """Jeffreys' bounds, at as many independent rows as would give so sure a rate."""
    rate = mean(values, design)
    if values.min() == values.max():
        return rate_interval(values[0], effective_rows(design), chance)
    error = rate.error * rate.reach(1 - 2 * chance) / ndtri(1 - chance)
    rows = min(effective_rows(design.weights), rate.value * (1 - rate.value) / max(error**2, 1e-300))
    return rate_interval(rate.value, max(rows, 1), chance)


def _least_ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The lower bound of one rate over another, each given as (rate, low, high), by Donner and Zou's MOVER.

    It is the least r with (p − r·q)² = (p − low of p)² + r²·(high of q − q)².
    """
    (p, low, _), (q, _, high) = numerator, denominator
    constant, square = low * (2 * p - low), high * (2 * q - high)
    root = np.sqrt(np.maximum((p * q) ** 2 - constant * square, 0))
    return np.where(constant > 0, constant / (p * q + root), 0.0)


def _holds_ages(column: Column) -> bool:
    if not is_named_as_age(column) or len(column.counts) <= _MOST_AGE_CODES:
        return False
    youngest, oldest = ordinary_range(column.numbers())
    return 0 <= youngest < _AGE_BANDS[-2] and _AGE_BANDS[1] <= oldest <= _OLDEST


def _banded(numbers: Floats, starts: Sequence[float]) -> pd.Categorical:
    def written(number: float) -> str:
        return in_full(number, commas=False)

    are_whole = not has_fractions(pd.Series(np.append(numbers, starts)))
    inner = [
        " to ".join(dict.fromkeys([written(start), written(end - 1) if are_whole else f"under {written(end)}"]))
        for start, end in pairwise(starts)
    ]
    labels = [f"under {written(starts[0])}", *inner, f"{written(starts[-1])} or over", MISSING]
    codes = np.where(np.isnan(numbers), len(labels) - 1, np.searchsorted(starts, numbers, side="right"))
    return pd.Categorical.from_codes(codes, labels, ordered=True)


def _pooled(groups: pd.Categorical, design: Design) -> pd.Categorical:
    members = group_rows(groups)
    small = [label for label, rows in members.items() if label == OTHER or design[rows].units < privacy.FEWEST_ROWS]
    if small:
        members[OTHER] = np.concatenate([members.pop(label) for label in small])
        if design[members[OTHER]].units < privacy.FEWEST_ROWS:
            del members[OTHER]
    codes = np.full(len(groups), -1)
    for code, rows in enumerate(members.values()):
        codes[rows] = code
    return pd.Categorical.from_codes(codes, pd.Index(list(members), dtype=object), ordered=True)
