"""What is measured in each group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen import Context, impact, shared, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Design, Score
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.compute import rates
from reportgen_plugins.segments.compute.errors import Deviances, PinballLosses, row_errors

DESCRIPTIVE = ("actual", "predicted")  # measures that are shown, but not compared
_BANDS_OF_POINTS = 20
_FEWEST_SELECTED = 15
_FEW_SELECTED, _SMALL_SHARE = 50, 0.02  # together, too few
_SMALL_SHARE_WITHOUT_CUT_OFF = 0.01  # the cut-off in use is then most likely another


@dataclass(frozen=True, eq=False)
class GroupMeasure:
    """The mean of `values` over the rows to which `design` gives weight."""

    values: Floats
    design: Design
    bounds: Callable[[Floats, Design, float], Score] = rates.mean_bounds

    def counted(self, rows: Ints) -> Ints:
        return rows[self.design.weights[rows] > 0]

    def over(self, rows: Ints, chance: float = 0.025) -> Score:
        """Its value, and bounds that each err by `chance`. NaN under five rows or entities."""
        rows = self.counted(rows)
        design = self.design[rows]
        return self.bounds(self.values[rows], design, chance) if design.units >= FEWEST_ROWS else Score(np.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class StatedLessActual(GroupMeasure):
    """Only the actual rate is uncertain, and its exact bounds hold with few events."""

    actual: GroupMeasure

    def over(self, rows: Ints, chance: float = 0.025) -> Score:
        gap, actual = super().over(rows, chance).value, self.actual.over(rows, chance)
        stated = actual.value + gap
        return Score(gap, stated - actual.high, stated - actual.low)


@shared.memoised
def group_measures(ctx: Context, clustered: bool) -> dict[str, GroupMeasure]:
    design = ctx.design if clustered else replace(ctx.design, entities=None)
    measures = {}
    if (selected := impact.selected(ctx)) is not None:
        measures["selection_rate"] = GroupMeasure(selected * 1.0, design.by_row, rates.rate_bounds)
    if not ctx.predicts.is_class or ctx.predicts.has_probabilities:
        measures["predicted"] = GroupMeasure(shared.selection_scores(ctx), design)
    if events := impact.events(ctx):
        measures |= _decision_rates(ctx, design, events.rows)
    elif ctx.has_y:
        measures |= _mean_amounts(ctx, design)
    return measures


@shared.memoised
def stated_risk(ctx: Context) -> Floats:
    """`shared.selection_scores`, but a score in points stands for the actual rate among rows of about that score."""
    if not (ctx.ranked_classes and (events := impact.events(ctx))):
        return shared.selection_scores(ctx)
    bands = np.unique(stats.binned(shared.selection_scores(ctx), _BANDS_OF_POINTS), return_inverse=True)[1]
    return (np.bincount(bands, ctx.weights * events.rows) / np.bincount(bands, ctx.weights))[bands]


def too_few_selected(ctx: Context) -> bool:
    """Whether so few rows are selected, or left, that finding no gap in decisions would say nothing."""
    if (selected := impact.selected(ctx)) is None:
        return False
    rows = min(selected.sum(), (~selected).sum())
    share = rows / ctx.n_rows
    lacks_cut_off = share < _SMALL_SHARE_WITHOUT_CUT_OFF and ctx.use.threshold is None
    return bool(rows < _FEWEST_SELECTED or (rows < _FEW_SELECTED and share < _SMALL_SHARE) or lacks_cut_off)


def _mean_amounts(ctx: Context, design: Design) -> dict[str, GroupMeasure]:
    errors = row_errors(ctx)
    measures = {
        "actual": GroupMeasure(ctx.observed, design),
        "error": GroupMeasure(errors.values, design, rates.error_bounds),
    }
    if isinstance(errors, PinballLosses):
        return measures | {"coverage": GroupMeasure(errors.observed, design, rates.rate_bounds)}
    if not isinstance(errors, Deviances):
        return measures | {"bias": GroupMeasure(errors.predicted - errors.observed, design)}
    ratios, by_expected = rates.as_ratios(errors.observed, errors.predicted, design)
    bounds = partial(rates.ratio_bounds, least_dispersion=rates.dispersion(ratios, by_expected))
    return measures | {"actual_over_expected": GroupMeasure(ratios, by_expected, bounds)}


def _decision_rates(ctx: Context, design: Design, actual: Bools) -> dict[str, GroupMeasure]:
    if (selected := impact.selected(ctx)) is None:
        return {"actual": GroupMeasure(actual * 1.0, design, rates.rate_bounds)}
    shares = {
        "actual": (actual, design),
        "error": (shared.decisions(ctx) != ctx.truth if ctx.predicts.is_class else selected != actual, design),
        "true_positive_rate": (selected, design * actual),
        "false_positive_rate": (selected, design * ~actual),
    }
    measures = {name: GroupMeasure(values * 1.0, among, rates.rate_bounds) for name, (values, among) in shares.items()}
    if ctx.predicts.is_class and ctx.predicts.has_probabilities:
        measures["bias"] = StatedLessActual(shared.selection_scores(ctx) - actual, design, actual=measures["actual"])
    return measures
