"""The charts, the table of pairs and the methods text."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from reportgen import Context, Figure, Table, Text, shared, words
from reportgen_plugins.interactions import plot
from reportgen_plugins.interactions.compute.pairs import Decomposition, Pair, PartialDependences
from reportgen_plugins.interactions.compute.surface import CHARTED_ROWS, Surface
from reportgen_plugins.interactions.findings import Readings, largest, pair_label, show_size

HOW_TO_READ = Text(
    f"Each line is the average prediction of up to {CHARTED_ROWS} rows when both columns are set to the values shown "
    "and all else stays (a two-way PDP), so read its shape rather than its level. Parallel lines would mean that the "
    "effects simply add. Values are evenly spaced, not to scale.",
    small=True,
)
_MEANINGS = {
    "confirmed": "Confirmed: the true outcomes show it too.",
    "within allowance": "Possible artefact: this kind of model can show as much where the effects only add.",
    "uncertain": "Uncertain: few rows stand behind it.",
    "maybe memorised": "Maybe memorised: noise learnt from these rows can show as much, and can change the order.",
}
_VERDICTS = {"within allowance": "possible artefact"}
_KEYS = ["first", "second", "size", "strength", "share", "h", "reading"]
_HEADERS = {
    "first": "Column",
    "second": "With",
    "size": "Size",
    "share": "Share of variance",
    "h": "Friedman's H",
    "reading": "Verdict",
}
_FEWEST_SHOWN, _MOST_SHOWN = 3, 6
_NOTICEABLE_OVERLAP = 0.02  # of the prediction's variance


def methods(ctx: Context, readings: Readings, parts: Decomposition) -> str:
    raw = ctx.explainer.raw_scale
    scale = f"the model's raw scale ({raw}), so that its link invents none" if raw else "the scale of the prediction"
    screen = (
        "the splits that share a path in a tree" if ctx.explainer.capabilities.paths else "swapping two columns at once"
    )
    artefacts = {
        "Trees' steps": bool(ctx.explainer.n_trees),
        "a probability's bounds": ctx.predicts.is_class and not raw,
    }
    causes = words.capital(words.listed([cause for cause, applies in artefacts.items() if applies]))
    sentences = {
        f"Interactions are sought on {scale}. Pairs are screened by {screen}.": True,
        "The likeliest are measured by Friedman's H: the part of their joint partial dependence that is not the sum of "
        "the two separate ones.": bool(parts.n_pairs),
        f"{causes} make effects that only add look like an interaction, so pairs are ranked and judged after a "
        "discount for that.": bool(readings) and any(artefacts.values()),
        f"The {len(parts.involved)} leading columns are also each measured against all the others (overall H); an "
        "interaction counts towards every column in it.": bool(parts.involved),
        "Correlated columns can inflate the figures.": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def decomposition_tables(parts: Decomposition) -> list[Table]:
    """For the record. The summary gives their gist."""
    shares = {"separate": parts.separate, "pairs": parts.in_pairs, "unexplained": parts.unexplained}
    involved = [(name, measured.share, measured.h) for name, measured in parts.involved.items()]
    return [
        Table("variance", pd.DataFrame(shares.items(), columns=["part", "share"]), most=0),
        Table("columns", pd.DataFrame(involved, columns=["feature", "share", "h"]), most=0),
    ]


def figures(ctx: Context, dependences: PartialDependences, pairs: Sequence[Pair]) -> dict[Pair, Figure]:
    """One for each of the pairs that may be charted."""
    surfaces = {pair: surface for pair in pairs if (surface := dependences.surface(pair.first, pair.second))}
    return {
        pair: _figure(ctx, f"pair:{pair.first} and {pair.second}", pair, surface.contrasting(), wide=len(surfaces) == 1)
        for pair, surface in surfaces.items()
    }


def pairs_table(ctx: Context, readings: Readings, n_rows: int, parts: Decomposition | None = None) -> Table:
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
    data = pd.DataFrame(rows, columns=_KEYS)
    notable = [rank for rank, pair in enumerate(readings, 1) if readings[pair] != "slight" or pair is largest(readings)]
    most = min(max([_FEWEST_SHOWN, *notable]), _MOST_SHOWN)
    unit = ctx.explainer.raw_scale or ctx.predicts.change_unit
    factor = 1 if ctx.explainer.raw_scale else ctx.predicts.change_factor
    aligned = words.aligned(factor * data["size"])
    sizes_in = f" (sizes in {unit})" if unit else ""
    meanings = [text for reading, text in _MEANINGS.items() if reading in set(data["reading"][:most])]
    if parts and abs(parts.in_pairs - data["share"].sum()) >= _NOTICEABLE_OVERLAP:
        meanings.append("These effects are correlated with others, so their shares do not add up to the summary's.")
    if not data["share"][:most].is_monotonic_decreasing:
        meanings.append("The order discounts what may be an artefact of this kind of model.")
    noun = "training row" if n_rows and shared.memorised_share(ctx) else "row"
    return Table(
        "pairs",
        data,
        f"The strongest pairs, measured on {words.count(n_rows, noun)}{sizes_in}",
        headers=_HEADERS,
        formats={
            "size": lambda size: aligned(factor * size),
            "reading": lambda reading: _VERDICTS.get(reading, reading),
            "share": partial(words.percent, decimals=1),
            "h": "{:.2f}".format,
        },
        most=most,
        note="Size is the standard deviation of what the pair adds to its two separate effects. H runs from 0 (the "
        f"effects add) to about 1 (they act only together). {' '.join(meanings)}".strip(),
    )


def _figure(ctx: Context, name: str, pair: Pair, surface: Surface, *, wide: bool) -> Figure:
    cells = pd.MultiIndex.from_product([surface.lines.labels, surface.along.labels], names=["line", "value"])
    return Figure(
        name,
        cells.to_frame(index=False).assign(prediction=surface.means.ravel()),
        partial(plot.draw, ctx, surface, wide=wide),
        f"The average prediction along {surface.along.name}, with a line for each of "
        f"{len(surface.lines.values)} values of {surface.lines.name}. "
        f"Their joint effect departs from the sum of their separate effects by about {show_size(ctx, pair)}.",
        caption=pair_label(ctx, pair),
        across=1 if wide else 2,
    )
