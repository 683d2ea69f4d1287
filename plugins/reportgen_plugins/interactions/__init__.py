"""Which columns act together, so that the effect of one depends on the other."""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated

import pandas as pd
from pydantic import Field

from reportgen import Context, Figure, Finding, Plugin, Section, Table, Text, hookimpl, words
from reportgen_plugins.interactions import compute, plot
from reportgen_plugins.interactions.compute import Additive, Pair
from reportgen_plugins.interactions.surface import Surface, beyond_bounds, surface_of

_WORTH_DRAWING = 0.01  # of the prediction's variance
_ROWS_TO_JUDGE = 30
_MOST_FINDINGS = 3

_METHODS = (
    "Pairs are first screened: from the splits that share a path in a tree or, for other models, by swapping two "
    "columns' values at once. The likeliest are then measured by Friedman's H: the part of their joint partial "
    "dependence that is not the sum of the two separate ones. This is done on the scale on which the model adds up, "
    "so that a link such as the logit does not invent interactions. Correlated columns can inflate the figures, "
    "and effects of three or more columns together are not listed."
)


class Interactions(Plugin):
    """Finds the pairs of columns whose joint effect is more than the sum of their separate effects."""

    title = "Interactions"
    question = "Which columns act together?"
    position = 300

    candidates: Annotated[int, Field(ge=1)] = 8
    charts: Annotated[int, Field(ge=0)] = 2
    strong: Annotated[float, Field(gt=0, le=1)] = 0.05
    rows: Annotated[int, Field(ge=compute.FEWEST_ROWS)] | None = None

    @hookimpl
    def section(self, ctx: Context) -> Section:
        rows = compute.sampled_rows(ctx, self.rows)
        if len(ctx.features) < 2:
            return _nothing(ctx, "The model takes one column, so there is no pair to act together.")
        if len(rows) < compute.FEWEST_ROWS:
            return _nothing(ctx, f"With {words.count(len(rows), 'row')}, there is too little to measure a pair on.")
        if (additive := compute.additive_reading(ctx, rows)) is None:
            return _nothing(ctx, "The prediction is the same for every row tried, so there is nothing to share out.")

        pairs = compute.measured_pairs(ctx, rows, self.candidates)
        surface = cache(partial(surface_of, ctx, rows))
        readings = {pair: self._reading(ctx, rows, pair, surface) for pair in pairs}
        strong = [pair for pair in pairs if readings[pair] == "strong"]
        notable = [pair for pair in dict.fromkeys(strong + pairs) if pair.measured.share >= _WORTH_DRAWING]
        drawn = {pair: found for pair in notable[: self.charts] if (found := surface(pair))}
        figures = {pair: _figure(ctx, pair, drawn[pair], n, len(drawn)) for n, pair in enumerate(drawn, 1)}
        key = Text(
            "Each line is the average prediction when both columns are set to the values shown and all else stays. "
            "Parallel lines would mean that their effects simply add. Values are evenly spaced, not to scale.",
            small=True,
        )
        return Section(
            f"{_on_pairs(ctx, readings)} {_on_sums(ctx, additive)}",
            [*figures.values(), *([key] if figures else []), _table(ctx, readings, len(rows))],
            [_finding(ctx, pair, figures.get(pair)) for pair in strong[:_MOST_FINDINGS]],
            methods=_METHODS,
        )

    def _reading(self, ctx: Context, rows: pd.DataFrame, pair: Pair, surface: Callable[[Pair], Surface | None]) -> str:
        share = pair.measured.share
        if share < self.strong:
            return "modest" if share >= _WORTH_DRAWING else "slight"
        if rows.index.nunique() < _ROWS_TO_JUDGE or compute.lesser_half(ctx, rows, pair) < self.strong / 2:
            return "uncertain"
        is_bounded = ctx.task != "regression" and not ctx.explainer.raw_scale
        if is_bounded and (found := surface(pair)) and (left := beyond_bounds(found)) < 0.5:
            return "strong" if share * left >= self.strong else "adds in log-odds"
        return "strong"


def _nothing(ctx: Context, summary: str) -> Section:
    return Section(summary, [_table(ctx, {}, 0)])


def _names(ctx: Context, pair: Pair) -> str:
    return ctx.labels([pair.first, pair.second])


def _size(ctx: Context, strength: float) -> str:
    scale = ctx.explainer.raw_scale
    return f"{words.number(strength)} in {scale}" if scale else ctx.show_change(strength, signed=False)


def _on_pairs(ctx: Context, readings: dict[Pair, str]) -> str:
    if not readings:
        return "No pair of columns was found to act together."
    strong = [pair for pair, reading in readings.items() if reading == "strong"]
    pair = next(iter(strong or readings))
    share = f"{words.percent(pair.measured.share)} of the prediction's variance"
    if strong:
        others = f", and {words.count(len(strong) - 1, 'other pair is', 'other pairs are')} strong too" * (
            len(strong) > 1
        )
        return f"{_names(ctx, pair)} act together: their interaction is {share}{others}."
    caveat = {
        "uncertain": ", but too few rows stand behind that to be sure",
        "adds in log-odds": ", mostly because a probability cannot pass 0% or 100%",
    }.get(readings[pair], "")
    verdict = "is shown to act" if caveat else "acts"
    return f"No pair {verdict} together strongly: the largest interaction, of {_names(ctx, pair)}, is {share}{caveat}."


def _on_sums(ctx: Context, additive: Additive) -> str:
    whose = f"the {additive.columns} leading columns'" if additive.columns else "the columns'"
    scale = f", judged in {ctx.explainer.raw_scale}" if ctx.explainer.raw_scale else ""
    return f"Adding up {whose} separate effects explains {words.percent(round(additive.share, 6))} of the model{scale}."


def _figure(ctx: Context, pair: Pair, surface: Surface, number: int, count: int) -> Figure:
    alt = (
        f"The average prediction along {surface.along.column.label}, with a line for each of "
        f"{len(surface.lines.values)} values of {surface.lines.column.label}. "
        f"The lines depart from parallel by about {_size(ctx, pair.measured.strength)}."
    )
    draw = partial(plot.draw, ctx, surface)
    return Figure(
        f"pair-{number}", plot.points(surface), draw, alt, caption=_names(ctx, pair), across=2 if count > 1 else 1
    )


def _table(ctx: Context, readings: dict[Pair, str], rows: int) -> Table:
    scale = ctx.explainer.raw_scale
    headers = {
        "first": "Column",
        "second": "With",
        "strength": f"Size ({scale})" if scale else "Size",
        "share": "Share of variance",
        "h": "H",
        "reading": "Reading",
    }
    cells = [(p.first, p.second, p.measured.strength, p.measured.share, p.measured.h, r) for p, r in readings.items()]
    data = pd.DataFrame(cells, columns=list(headers))
    return Table(
        "pairs",
        data,
        f"The strongest pairs, measured on {words.count(rows, 'row')}",
        headers=headers,
        formats={
            "strength": words.aligned(data["strength"]) if scale else partial(_size, ctx),
            "share": partial(words.percent, decimals=1),
            "h": "{:.2f}".format,
        },
        most=6,
        note="Size is the standard deviation of what the pair adds to its two separate effects. The share sets that "
        "against the whole prediction, and Friedman's H against the pair's own joint effect.",
    )


def _finding(ctx: Context, pair: Pair, figure: Figure | None) -> Finding:
    message = (
        f"The effect of {ctx.label(pair.first)} depends on {ctx.label(pair.second)}. Together they move the prediction "
        f"by about {_size(ctx, pair.measured.strength)} beyond their separate effects, which is "
        f"{words.percent(pair.measured.share)} of its variance. Read them as a pair, and check that it makes sense."
    )
    return Finding(
        "strong-interaction", "note", message, [pair.first, pair.second], evidence=figure.name if figure else "pairs"
    )
