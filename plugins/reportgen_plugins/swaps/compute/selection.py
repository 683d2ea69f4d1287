"""The swap sets: the rows that one model selects and the other does not."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from reportgen import Comparison, Contender, metrics, rules, slicing, stats
from reportgen.arrays import Bools
from reportgen.metrics import Score
from reportgen.privacy import FEWEST_ROWS
from reportgen.rules import Rule

Basis = Literal["in use", "equal rates"]
Cell = Literal["selected by both", "newly selected", "newly cleared", "selected by neither"]
SWAPS: tuple[Cell, Cell] = ("newly selected", "newly cleared")

_MOST_ROWS_SEARCHED = 20_000
_LEAST_COVERED = 0.2  # of the swapped rows, for a rule to describe them
_LEAST_LIFT = 2  # that share, over the rule's share of all rows
_CHANCE_OF_A_RULE = 1e-7  # small, since thousands are tried


@dataclass(frozen=True, eq=False)
class SwapSet:
    basis: Basis
    before: Bools
    after: Bools

    @property
    def cells(self) -> dict[Cell, Bools]:
        return {
            "selected by both": self.before & self.after,
            "newly selected": ~self.before & self.after,
            "newly cleared": self.before & ~self.after,
            "selected by neither": ~self.before & ~self.after,
        }

    def count(self, cell: Cell) -> int:
        return int(self.cells[cell].sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    swap: Cell
    rule: Rule
    rows: int  # of the swapped rows, that it holds for
    covered: float  # their share of the swapped rows
    share: float  # and of all rows


def in_use(comparison: Comparison, challenger: Contender) -> SwapSet | None:
    before, after = comparison.incumbent.selected, challenger.selected
    return None if before is None or after is None else SwapSet("in use", before, after)


def at_equal_rates(comparison: Comparison, challenger: Contender) -> SwapSet | None:
    """At the incumbent's share or, if it has no cut-off, at the challenger's."""
    before, after = comparison.incumbent.selected, challenger.selected
    if before is not None:
        after = _same_share(comparison, challenger, before)
    elif after is not None:
        before = _same_share(comparison, comparison.incumbent, after)
    return None if before is None or after is None else SwapSet("equal rates", before, after)


def _same_share(comparison: Comparison, contender: Contender, selected: Bools) -> Bools | None:
    """Its highest scores, up to the share of the other model's `selected`. A tie causes no needless swap."""
    ctx, predicts = comparison.ctx, contender.ctx.predicts
    if predicts.is_class and not predicts.has_probabilities:
        return None
    order = np.lexsort((ctx.rng("ties").random(ctx.n_rows), ~selected, -contender.priority))
    weights = ctx.design.row_weights
    taken = np.zeros(ctx.n_rows, bool)
    taken[order] = weights[order].cumsum() - weights[order] / 2 < weights[selected].sum()
    return taken


def share_of_rows(comparison: Comparison, rows: Bools) -> float:
    return float(np.average(rows, weights=comparison.ctx.design.row_weights))


def outcome_among(comparison: Comparison, rows: Bools) -> Score:
    """The share that were of the selected class, or the mean outcome. NaN for too few rows, or with no outcomes."""
    ctx, design = comparison.ctx, comparison.ctx.design[rows]
    if not ctx.has_y or design.units < FEWEST_ROWS:
        return Score(np.nan)
    if ctx.predicts.is_class:
        share = metrics.mean((ctx.truth[rows] == ctx.predicts.selected_class) * 1.0, design)
        return stats.share_interval(share, metrics.effective_rows(design))
    mean = metrics.mean(ctx.observed[rows], design)
    reach = max(mean.reach(), stats.t_quantile(metrics.effective_rows(design), 0.025)) * mean.error
    return Score(mean.value, max(mean.value - reach, ctx.predicts.bounds[0]), mean.value + reach)


def recall_of(comparison: Comparison, selected: Bools) -> float:
    """The share of the selected class's rows that are `selected`. NaN for an amount, or for too few such rows."""
    ctx = comparison.ctx
    if not ctx.predicts.is_class:
        return np.nan
    of_class = ctx.truth == ctx.predicts.selected_class
    design = ctx.design[of_class]
    return metrics.mean(selected[of_class] * 1.0, design).value if design.units >= FEWEST_ROWS else np.nan


def described(comparison: Comparison, swap_set: SwapSet) -> list[Description]:
    """For each direction, the short rule that best sets those rows apart, if one does so beyond chance."""
    ctx, cells = comparison.ctx, swap_set.cells
    rows = ctx.sample("swaps", _MOST_ROWS_SEARCHED)
    swaps = [swap for swap in SWAPS if cells[swap][rows].sum() >= slicing.FEWEST_IN_SLICE]
    if not swaps or not comparison.features:
        return []
    table = ctx.frame[list(comparison.features)]
    names = [name for swap in swaps for name in slicing.columns_to_search(ctx, table, rows, cells[swap][rows] * 1.0)]
    conditions = rules.conditions(ctx, dict.fromkeys(names))
    descriptions = []
    for swap in swaps:
        swapped = cells[swap]
        rule = rules.best_rule(conditions, rows, swapped[rows] * 1.0, np.ones(len(rows)))
        if rule is None or (n_inside := ctx.design[swapped & rule.holds].units) < FEWEST_ROWS:
            continue
        covered, share = float(rule.holds[swapped].mean()), float(rule.holds.mean())
        chance = bdtrc(n_inside - 1, ctx.design[swapped].units, share)
        if covered >= max(_LEAST_COVERED, _LEAST_LIFT * share) and chance < _CHANCE_OF_A_RULE:
            n_covered = int(rule.holds[swapped].sum())
            descriptions.append(Description(swap=swap, rule=rule, rows=n_covered, covered=covered, share=share))
    return sorted(descriptions, key=lambda one: -one.rows)
