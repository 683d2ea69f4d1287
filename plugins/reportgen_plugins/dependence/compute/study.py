"""Chooses the columns to chart, and checks those that have an expected direction."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from reportgen import Context, shared
from reportgen_plugins.dependence.compute.curves import IceCurves, curve_of
from reportgen_plugins.dependence.compute.cycles import views_of
from reportgen_plugins.dependence.compute.effect import ColumnEffect, effect_of
from reportgen_plugins.dependence.compute.trends import DirectionCheck, direction_of

_SPARE_COLUMNS = 10  # tried in place of leading columns that cannot be charted
_LEAST_COVERED = 0.25  # of rows: a chart of the commonest levels says little if they hold fewer
_MOST_ADDED = 2  # charts of other columns that run against expectation

CurveSource = Callable[[Hashable], IceCurves | None]


@dataclass(frozen=True, eq=False)
class DependenceStudy:
    effects: list[ColumnEffect]  # one for each chart
    uncharted: list[Hashable]  # columns that were wanted, but cannot be charted
    directions: list[DirectionCheck]
    unchecked: list[Hashable]  # columns whose expected direction cannot be checked


def study_of(ctx: Context, named: Sequence[Hashable], top: int, most_rows: int) -> DependenceStudy:
    """Of the `named` columns or, if there are none, of the `top` leading ones."""
    curve_for = cache(partial(curve_of, ctx, most_rows=most_rows))
    directions, unchecked = _check_directions(ctx, curve_for)
    chosen, uncharted = _choose(ctx, curve_for, named, top)
    curves = [view for curve in chosen for view in views_of(ctx, curve, most_rows)]
    contrary = [check.curve for check in against_expectation(directions)]
    curves += [curve for curve in contrary if curve not in curves and not curve.column.private][:_MOST_ADDED]
    effects = [effect_of(ctx, curve, len(curves)) for curve in curves]
    return DependenceStudy(effects=effects, uncharted=uncharted, directions=directions, unchecked=unchecked)


def against_expectation(directions: Sequence[DirectionCheck]) -> list[DirectionCheck]:
    """The largest move first."""
    return sorted((check for check in directions if check.verdict == "against"), key=lambda check: -abs(check.change))


def _check_directions(ctx: Context, curve_for: CurveSource) -> tuple[list[DirectionCheck], list[Hashable]]:
    directions, unchecked = [], []
    for name in ctx.features:
        if expected := ctx.settings(name).direction:
            curve = curve_for(name)
            if curve and curve.ordered_bands > 1:
                directions.append(direction_of(ctx, curve, expected))
            else:
                unchecked.append(name)
    return directions, unchecked


def _choose(
    ctx: Context, curve_for: CurveSource, named: Sequence[Hashable], top: int
) -> tuple[list[IceCurves], list[Hashable]]:
    chosen, uncharted = [], []
    for name in named or shared.leading(ctx, top + _SPARE_COLUMNS):
        curve = None if ctx.column(name).private else curve_for(name)
        if curve and (named or curve.shares.sum() >= _LEAST_COVERED):
            chosen.append(curve)
        else:
            uncharted.append(name)
        if len(chosen) == top and not named:
            break
    return chosen, uncharted
