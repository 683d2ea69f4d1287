"""Which columns act together, so that the effect of one depends on the other."""

from functools import partial
from typing import Annotated

import pandas as pd
from pydantic import Field

from reportgen import Context, Figure, Finding, Plugin, Section, Table, Text, hookimpl, words
from reportgen_plugins.interactions import compute, plot
from reportgen_plugins.interactions.compute import Additive, Pair, Sample
from reportgen_plugins.interactions.surface import Surface

_MOST_FINDINGS = 2
_SHOWN = 6
_MOSTLY_A_SUM = 0.75

_METHODS = (
    "Pairs are first screened: from the splits that share a path in a tree or, for other models, by swapping two "
    "columns' values at once. The likeliest are then measured by Friedman's H: the part of their joint partial "
    "dependence that is not the sum of the two separate ones. This is done on the scale on which the model adds up, "
    "so that a link such as the logit does not invent interactions. Trees' steps, and the bounds of a forest's "
    "probability, make even a plain sum look like an interaction, so pairs are ranked after an allowance for that. "
    "Correlated columns can inflate the figures, and effects of three or more columns together are not listed."
)
_HOW_TO_READ = (
    "Each line is the average prediction when both columns are set to the values shown and all else stays. "
    "Parallel lines would mean that their effects simply add. Values are evenly spaced, not to scale."
)
_READINGS = {
    "confirmed": "Confirmed: the true outcomes show it too.",
    "within allowance": "Within allowance: a plain sum could show as much.",
    "uncertain": "Uncertain: few rows stand behind it.",
}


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
        positions = compute.sampled_rows(ctx, self.rows)
        if len(ctx.features) < 2:
            return _nothing(ctx, "The model takes one column, so there is no pair to act together.")
        if len(positions) < compute.FEWEST_ROWS:
            return _nothing(ctx, f"With only {words.count(len(positions), 'row')}, no pair can be measured.")
        if not (sample := Sample(ctx, positions)).varies:
            return _nothing(ctx, "The prediction is the same for every row tried, so no pair can be measured.")

        pairs = sample.pairs(self.candidates, self.strong)
        found = [pair for pair in pairs if pair.reading in ("strong", "confirmed")]
        notable = found + [pair for pair in pairs if pair.reading in ("modest", "uncertain")]
        drawn = {
            pair: surface.contrasting()
            for pair in (notable or pairs[:1])[: self.charts]
            if (surface := sample.surface(pair.first, pair.second))
        }
        figures = {pair: _figure(ctx, pair, drawn[pair], n, len(drawn)) for n, pair in enumerate(drawn, 1)}
        key = [Text(_HOW_TO_READ, small=True)] if figures else []
        return Section(
            f"{_on_found(ctx, found) if found else _on_none(ctx, pairs)} {_on_sums(ctx, sample.additive())}",
            [*figures.values(), *key, _table(ctx, pairs, sample.distinct)],
            [_finding(ctx, pair, figures.get(pair)) for pair in found[:_MOST_FINDINGS]],
            methods=_METHODS,
        )


def _nothing(ctx: Context, summary: str) -> Section:
    return Section(summary, [_table(ctx, [], 0)])


def _names(ctx: Context, pair: Pair) -> str:
    return ctx.labels([pair.first, pair.second])


def _size(ctx: Context, size: float) -> str:
    scale = ctx.explainer.raw_scale
    return f"{words.number(size)} ({scale})" if scale else ctx.show_change(size, signed=False)


def _on_found(ctx: Context, found: list[Pair]) -> str:
    first, *others = found
    sentence = f"{_names(ctx, first)} act together ({words.percent(first.measured.share)} of the prediction's variance)"
    if others:
        more = f" and {words.count(len(others) - 1, 'other pair')}" if others[1:] else ""
        sentence += f", as do {_names(ctx, others[0])} ({words.percent(others[0].measured.share)}){more}"
    return f"{sentence}."


def _on_none(ctx: Context, pairs: list[Pair]) -> str:
    if not pairs:
        return "No pair of columns was found to act together."
    pair = pairs[0]
    caveat = {
        "uncertain": ", but few rows stand behind that",
        "within allowance": ", which a plain sum could also show in this kind of model",
    }.get(pair.reading, "")
    return (
        f"No pair is shown to act together strongly: the nearest is {_names(ctx, pair)}, "
        f"at {words.percent(pair.measured.share)} of the prediction's variance{caveat}."
    )


def _on_sums(ctx: Context, additive: Additive) -> str:
    whose = f"the {additive.columns} leading columns'" if additive.columns else "the columns'"
    scale = f", judged on its raw scale ({ctx.explainer.raw_scale})" if ctx.explainer.raw_scale else ""
    model = f"the model's score for “{ctx.explained_class}”" if ctx.task == "multiclass" else "the model"
    text = f"Adding up {whose} separate effects explains {words.percent(round(additive.share, 6))} of {model}{scale}."
    if additive.share < _MOSTLY_A_SUM and not additive.columns:
        text += " The rest comes from columns that act together, in pairs or in larger groups."
    return text


def _figure(ctx: Context, pair: Pair, surface: Surface, number: int, count: int) -> Figure:
    return Figure(
        f"pair-{number}",
        plot.points(surface),
        partial(plot.draw, ctx, surface, wide=count == 1),
        f"The average prediction along {surface.along.column.label}, with a line for each of "
        f"{len(surface.lines.values)} values of {surface.lines.column.label}. "
        f"Their joint effect departs from a plain sum by about {_size(ctx, pair.measured.strength)}.",
        caption=_names(ctx, pair),
        across=2 if count > 1 else 1,
    )


def _table(ctx: Context, pairs: list[Pair], rows: int) -> Table:
    unit, factor = ("points", 100) if compute.is_bounded(ctx) else (ctx.explainer.raw_scale or ctx.unit, 1)
    headers = {
        "first": "Column",
        "second": "With",
        "size": "Size",
        "strength": "Net size",
        "share": "Share",
        "h": "H",
        "reading": "Reading",
    }
    cells = [
        (p.first, p.second, p.measured.strength, p.strength, p.measured.share, p.measured.h, p.reading) for p in pairs
    ]
    data = pd.DataFrame(cells, columns=list(headers))
    show = words.aligned(factor * data["size"])
    meanings = [text for reading, text in _READINGS.items() if reading in set(data["reading"][:_SHOWN])]
    return Table(
        "pairs",
        data,
        f"The strongest pairs, measured on {words.count(rows, 'row')}{f' (sizes in {unit})' if unit else ''}",
        headers=headers,
        formats={
            **dict.fromkeys(["size", "strength"], lambda size: show(factor * size)),
            "share": partial(words.percent, decimals=1),
            "h": "{:.2f}".format,
        },
        most=_SHOWN,
        note="Size is the standard deviation of what the pair adds to its two separate effects; the net size allows "
        "for what a plain sum shows in this kind of model. Share is of the prediction's variance. Friedman's H runs "
        f"from 0 (the effects add) to about 1 (they act only together). {' '.join(meanings)}".strip(),
    )


def _finding(ctx: Context, pair: Pair, figure: Figure | None) -> Finding:
    on = f" on “{ctx.explained_class}”" if ctx.task == "multiclass" else ""
    message = (
        f"{_names(ctx, pair)} each change the other's effect{on}. Together they move the prediction by about "
        f"{_size(ctx, pair.measured.strength)} beyond their separate effects, which is "
        f"{words.percent(pair.measured.share)} of its variance. Read them as a pair, and check that it makes sense."
    )
    evidence = figure.name if figure else "pairs"
    return Finding("strong-interaction", "note", message, [pair.first, pair.second], evidence=evidence)
