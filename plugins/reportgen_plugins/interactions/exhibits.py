"""The charts, the table of pairs and the methods text."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from reportgen import Context, Figure, Table, Text, words
from reportgen_plugins.interactions import plot
from reportgen_plugins.interactions.compute.pairs import Pair, PartialDependences
from reportgen_plugins.interactions.compute.surface import Surface
from reportgen_plugins.interactions.findings import Readings, pair_label, show_size

_METHODS = (
    "Pairs are first screened: from the splits that share a path in a tree or, for other models and features of "
    "several columns, by swapping two columns' values at once. The likeliest are then measured by Friedman's H: the "
    "part of their joint partial dependence that is not the sum of the two separate ones. This is done on {scale}. "
    "Trees' steps, and the bounds of a probability, make even a plain sum look like an interaction, so pairs are "
    "ranked after an allowance for that. Correlated columns can inflate the figures, and effects of three or more "
    "columns together are not listed."
)
HOW_TO_READ = Text(
    "Each line is the average prediction when both columns are set to the values shown and all else stays. "
    "Parallel lines would mean that their effects simply add. Values are evenly spaced, not to scale.",
    small=True,
)
_MEANINGS = {
    "confirmed": "Confirmed: the true outcomes show it too.",
    "within allowance": "Within allowance: a plain sum could show as much.",
    "uncertain": "Uncertain: few rows stand behind it.",
}
_HEADERS = {
    "first": "Column",
    "second": "With",
    "size": "Size",
    "strength": "Net size",
    "share": "Share",
    "h": "H",
    "reading": "Reading",
}
_MOST_SHOWN = 6


def methods(ctx: Context) -> str:
    if scale := ctx.explainer.raw_scale:
        return _METHODS.format(scale=f"the model's raw scale ({scale}), so that its link does not invent interactions")
    return _METHODS.format(scale="the scale of the prediction itself")


def figures(ctx: Context, dependences: PartialDependences, pairs: Sequence[Pair]) -> dict[Pair, Figure]:
    """One for each of the pairs that may be charted."""
    surfaces = {pair: surface for pair in pairs if (surface := dependences.surface(pair.first, pair.second))}
    return {
        pair: _figure(ctx, f"pair-{number}", pair, surface.contrasting(), wide=len(surfaces) == 1)
        for number, (pair, surface) in enumerate(surfaces.items(), 1)
    }


def pairs_table(ctx: Context, readings: Readings, n_rows: int) -> Table:
    rows = [
        {
            "first": pair.first,
            "second": pair.second,
            "size": pair.measured.strength,
            "strength": pair.net_strength,
            "share": pair.measured.share,
            "h": pair.measured.h,
            "reading": reading,
        }
        for pair, reading in readings.items()
    ]
    data = pd.DataFrame(rows, columns=list(_HEADERS))
    unit = ctx.explainer.raw_scale or ctx.predicts.change_unit
    factor = 1 if ctx.explainer.raw_scale else ctx.predicts.change_factor
    aligned = words.aligned(factor * data["size"])
    sizes_in = f" (sizes in {unit})" if unit else ""
    meanings = [text for reading, text in _MEANINGS.items() if reading in set(data["reading"][:_MOST_SHOWN])]
    return Table(
        "pairs",
        data,
        f"The strongest pairs, measured on {words.count(n_rows, 'row')}{sizes_in}",
        headers=_HEADERS,
        formats={
            **dict.fromkeys(["size", "strength"], lambda size: aligned(factor * size)),
            "share": partial(words.percent, decimals=1),
            "h": "{:.2f}".format,
        },
        most=_MOST_SHOWN,
        note="Size is the standard deviation of what the pair adds to its two separate effects; the net size allows "
        "for what a plain sum shows in this kind of model. Share is of the prediction's variance. Friedman's H runs "
        f"from 0 (the effects add) to about 1 (they act only together). {' '.join(meanings)}".strip(),
    )


def _figure(ctx: Context, name: str, pair: Pair, surface: Surface, *, wide: bool) -> Figure:
    cells = pd.MultiIndex.from_product([surface.lines.labels, surface.along.labels], names=["line", "value"])
    return Figure(
        name,
        cells.to_frame(index=False).assign(prediction=surface.means.ravel()),
        partial(plot.draw, ctx, surface, wide=wide),
        f"The average prediction along {surface.along.name}, with a line for each of "
        f"{len(surface.lines.values)} values of {surface.lines.name}. "
        f"Their joint effect departs from a plain sum by about {show_size(ctx, pair)}.",
        caption=pair_label(ctx, pair),
        across=1 if wide else 2,
    )
