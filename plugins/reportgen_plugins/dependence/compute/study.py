"""Chooses the columns to chart, and checks those that have an expected direction."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from reportgen import Context, shared
from reportgen_plugins.dependence.compute.curves import IceCurves, Sampling, curve_of
from reportgen_plugins.dependence.compute.cycles import views_of
from reportgen_plugins.dependence.compute.effect import ColumnEffect, effect_of
from reportgen_plugins.dependence.compute.trends import DirectionCheck, direction_of

_SPARE_COLUMNS = 10  # tried in place of leading columns that cannot be charted
_LEAST_COVERED = 0.25  # of rows: a chart of the commonest levels says little if they hold fewer
_MOST_ADDED = 2  # charts of other columns that run against expectation
FOLDED_SAMPLING = Sampling(traced=100, counted=3000)

CurveSource = Callable[[Hashable], IceCurves | None]


@dataclass(frozen=True, eq=False)
class DependenceStudy:
    effects: list[ColumnEffect]  # one for each chart
    uncharted: list[Hashable]  # columns that were wanted, but cannot be charted
    directions: list[DirectionCheck]
    unchecked: list[Hashable]  # columns whose expected direction cannot be checked
    folded: list[IceCurves]  # of the next columns: drawn plainly, and not judged


def study_of(ctx: Context, named: Sequence[Hashable], top: int, most_rows: int, most_folded: int) -> DependenceStudy:
    """Of the `named` columns or, if there are none, of the `top` leading ones."""
    sampling = Sampling(most_rows)
    curve_for = cache(partial(curve_of, ctx, sampling=sampling))
    directions, unchecked = _check_directions(ctx, curve_for)
    chosen, uncharted = _choose(ctx, curve_for, named, top)
    curves = [view for curve in chosen for view in views_of(ctx, curve, sampling)]
    contrary = [check.curve for check in against_expectation(directions)]
    curves += [curve for curve in contrary if curve not in curves and not curve.column.private][:_MOST_ADDED]
    effects = [effect_of(ctx, curve, figure_name(curve, curves), len(curves)) for curve in curves]
    seen = {*uncharted, *(curve.column.name for curve in curves)}
    folded = [] if named else _folded(ctx, seen, most_folded)
    return DependenceStudy(effects, uncharted, directions, unchecked, folded)


def figure_name(curve: IceCurves, curves: Sequence[IceCurves]) -> str:
    """A column's first chart goes by the column's name alone. Only a date can have more."""
    name = curve.column.name
    if curve is next(other for other in curves if other.column.name == name):
        return f"curve:{name}"
    return f"curve:{name} ({curve.cycle.name if curve.cycle else 'calendar'})"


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


def _folded(ctx: Context, seen: set[Hashable], most: int) -> list[IceCurves]:
    """None where each point of a curve would cost calls to the model itself."""
    if not ctx.explainer.capabilities.exact:
        return []
    following = [name for name in shared.leading(ctx, len(seen) + most) if name not in seen][:most]
    curves = (curve_of(ctx, name, FOLDED_SAMPLING) for name in following if not ctx.column(name).private)
    return [views_of(ctx, curve, FOLDED_SAMPLING)[0] for curve in curves if curve and _covers_enough(curve)]


def _covers_enough(curve: IceCurves) -> bool:
    return bool(curve.shares.sum() >= _LEAST_COVERED)


def _choose(
    ctx: Context, curve_for: CurveSource, named: Sequence[Hashable], top: int
) -> tuple[list[IceCurves], list[Hashable]]:
    chosen, uncharted = [], []
    for name in named or shared.leading(ctx, top + _SPARE_COLUMNS):
        curve = None if ctx.column(name).private else curve_for(name)
        if curve and (named or _covers_enough(curve)):
            chosen.append(curve)
        else:
            uncharted.append(name)
        if len(chosen) == top and not named:
            break
    return chosen, uncharted
