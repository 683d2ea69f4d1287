"""What happens to the prediction when one column changes and all else stays."""

from collections.abc import Hashable
from functools import cache, partial
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import Block, Context, InputError, Plugin, Section, Text, hookimpl, shared, words
from reportgen_plugins.dependence import exhibits, findings
from reportgen_plugins.dependence.curves import curve_of, local_effects
from reportgen_plugins.dependence.cycles import views_of
from reportgen_plugins.dependence.effect import Effect, effect_of
from reportgen_plugins.dependence.trends import FLAT, Direction, direction_of

_SPARE_COLUMNS = 10  # tried in place of leading columns that cannot be charted
_COVERED = 0.25  # of rows: a chart of the commonest levels says little if they hold fewer
_WORTH_SAYING = 0.08  # of the widest curve's range
_MOST_ADDED = 2  # charts of other columns that run against expectation

_METHODS = (
    "One column at a time is set to each value of a grid while a sample of rows keep their other values; this gives "
    "each row a curve (ICE), and their mean is the partial dependence. The grid spans the 1st to the 99th percentile, "
    "less far outliers, and missing values, infinities and far-off codes are points of their own. "
    "A date that the model reads for its hour, weekday, day or month is charted by that. Curves are grouped by Ward's "
    "method, and groups are kept only if they differ in shape by an amount that matters. Where a column is strongly "
    "correlated with another, the grid makes rows that could not occur, so accumulated local effects (ALE) are drawn "
    "too. The curves describe the model, not cause and effect in the world."
)


class Dependence(Plugin):
    """Draws the prediction against each leading column, and checks the directions that the owner expects."""

    title = "Effect of each column"
    question = "What happens when one column changes and all else stays?"
    position = 250

    top: Annotated[int, Field(ge=1)] = 6
    features: tuple[str | int, ...] = ()
    rows: Annotated[int, Field(ge=10, le=5000)] = 400

    @hookimpl
    def section(self, ctx: Context) -> Section:
        curve = cache(partial(curve_of, ctx, most_rows=self.rows))
        directions, unchecked = [], []
        for name in ctx.features:
            if expected := ctx.settings(name).direction:
                if (found := curve(name)) and found.ordered_bands > 1:
                    directions.append(direction_of(ctx, found, expected))
                else:
                    unchecked.append(name)

        wanted = self._named(ctx) or shared.leading(ctx, self.top + _SPARE_COLUMNS)
        usable = (found for name in wanted if not ctx.column(name).private and (found := curve(name)))
        curves = list(usable if self.features else islice((c for c in usable if c.shares.sum() >= _COVERED), self.top))
        names = [found.column.name for found in curves]
        passed = wanted[: wanted.index(names[-1]) + 1] if len(names) == self.top and not self.features else wanted
        against = sorted((one for one in directions if one.verdict == "against"), key=lambda one: -abs(one.change))
        curves = [view for found in curves for view in views_of(ctx, found, self.rows)]
        curves += [one.curve for one in against if one.curve not in curves and not one.curve.column.private][
            :_MOST_ADDED
        ]
        effects = [effect_of(ctx, found, len(curves)) for found in curves]

        figures = [exhibits.figure(ctx, effect) for effect in effects]
        shown: list[Block] = []
        if effects:
            shown += [*figures[:2], exhibits.key(ctx, effects), *figures[2:]]
            shown += [exhibits.effects_table(ctx, effects), exhibits.clusters_table(effects)]
        if directions:
            shown.append(exhibits.directions_table(ctx, directions))
        if skipped := [name for name in passed if name not in names]:
            reason = "values are withheld, or too few of them differ or repeat"
            shown.append(Text(f"Not charted ({reason}): {ctx.labels(skipped)}.", small=True))
        raised = [
            findings.unexpected_direction(ctx, directions, effects),
            findings.mixed_effects(ctx, effects),
            findings.raw_trend_misleads(ctx, effects),
        ]
        has_lines = ctx.row_level and any(effect.curve.has_axis for effect in effects)
        return Section(
            " ".join(filter(None, [_answer(ctx, effects, wanted), _on_directions(ctx, directions)])),
            shown,
            list(filter(None, raised)),
            gaps=_gaps(ctx, effects, unchecked),
            methods=_METHODS,
            row_level="unlabelled curves of single rows" if has_lines else "",
        )

    def _named(self, ctx: Context) -> list[Hashable]:
        known = {str(name): name for name in ctx.features}
        if unknown := [name for name in self.features if str(name) not in known]:
            raise InputError(
                f"plugins.dependence.features names {unknown[0]!r}, which the model does not take. "
                f"Choose from {words.listed(known, 8)}."
            )
        return list(dict.fromkeys(known[str(name)] for name in self.features))


def _answer(ctx: Context, effects: list[Effect], wanted: list[Hashable]) -> str:
    if not wanted:
        return "No column moves the prediction for these rows, so there is no curve to draw."
    if not effects:
        return "No curve can be drawn: the columns' values are withheld, or these rows hold too few of them."
    widest = max(effects, key=lambda effect: np.ptp(effect.curve.mean))
    if widest.shape == FLAT:
        answer = "None of the charted columns moves the average prediction much on its own."
    else:
        scope = "Of the columns charted" if len(effects) > 1 else "All else equal"
        most = "the widest" if len(effects) > 1 else "an"
        answer = (
            f"{scope}, {widest.curve.column.label} has {most} effect on {ctx.outcome}: "
            f"on average {exhibits.extremes(ctx, widest.curve)}.{_by_local_effects(ctx, widest)}"
        )
    notable = [e for e in effects if np.ptp(e.curve.mean) >= _WORTH_SAYING * np.ptp(widest.curve.mean)]
    notable = [effect for effect in notable if not (effect.curve.cycle or _by_local_effects(ctx, effect))]
    clauses = [
        f"{shape} with {ctx.labels(names, 3)}"
        for shape in ("rises", "mostly rises", "falls", "mostly falls")
        if (names := [e.curve.column.name for e in notable if e.shape == shape and not e.clusters and e is not widest])
    ]
    parts = [f"prediction {'; it '.join(clauses)}"] if clauses else []
    if mixed := dict.fromkeys(effect.curve.column.name for effect in effects if effect.clusters):
        parts.append(f"effect of {ctx.labels(mixed, 3)} differs between groups of rows")
    return f"{answer} The {'; the '.join(parts)}." if parts else answer


def _by_local_effects(ctx: Context, effect: Effect) -> str:
    """The mean curve of a correlated column rests on rows that cannot occur, so say if ALE tells another story."""
    if effect.companion is None:
        return ""
    ordered = slice(effect.curve.grid.ordered)
    span, plain_span = np.ptp(local_effects(effect.curve)[ordered]), np.ptp(effect.curve.mean[ordered])
    if 0.5 * plain_span <= span <= 2 * plain_span:
        return ""
    return (
        f" But it moves with {ctx.label(effect.companion)}, and allowing for that the span is "
        f"{ctx.show_change(float(span), signed=False)}."
    )


def _on_directions(ctx: Context, directions: list[Direction]) -> str:
    if against := [one.curve.column.name for one in directions if one.verdict == "against"]:
        return f"{ctx.labels(against, 3)} {words.agree(against, 'runs', 'run')} against the owner's expectation."
    return "No curve runs clearly against the owner's expectation." if directions else ""


def _gaps(ctx: Context, effects: list[Effect], unchecked: list[Hashable]) -> list[str]:
    gaps = []
    if effects and not ctx.has_y:
        gaps.append(f"Without {ctx.outcomes_needed}, the curves could not be compared with raw averages.")
    if unchecked:
        gaps.append(
            f"The expected direction of {ctx.labels(unchecked)} could not be checked: "
            "that needs values with an order, and enough rows that differ."
        )
    return gaps
