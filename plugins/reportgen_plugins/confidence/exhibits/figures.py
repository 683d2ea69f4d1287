"""The charts of the confidence section, with their captions and reading notes."""

from functools import partial

import numpy as np
import pandas as pd

from reportgen import Column, Context, Figure, words
from reportgen_plugins.confidence import plot
from reportgen_plugins.confidence.compute import breakdowns
from reportgen_plugins.confidence.compute.coverage import Assessment
from reportgen_plugins.confidence.exhibits.prose import DOUBT, in_units, mean_error

_HEIGHT = 1.9
_LARGEST_SET = 5
_FEWEST_FOR_HISTOGRAM = 20
_SHARE_ON_AXIS = 0.99


def overview(ctx: Context, assessment: Assessment, bands: pd.DataFrame) -> list[Figure]:
    """Error against doubt, and beside it coverage over time or else how the answers vary in size."""
    figures = [_error_by_doubt(ctx, assessment, bands)] if len(bands) > 1 else []
    if over_time := lasting(ctx, assessment):
        return [*figures, *over_time]
    if assessment.doubt_varies and len(assessment.rows) >= _FEWEST_FOR_HISTOGRAM:
        figures.append(_histogram(ctx, assessment) if assessment.sets is None else _set_sizes(assessment))
    return figures


def lasting(ctx: Context, assessment: Assessment) -> list[Figure]:
    """Coverage over time, if it was measured."""
    if ctx.time is None or ctx.time.private or not (assessment.split_by_time and assessment.bounded):
        return []
    periods = breakdowns.by_period(ctx.time, assessment)
    return [_coverage_by_period(ctx.time, assessment, periods)] if len(periods) > 1 else []


def _error_by_doubt(ctx: Context, assessment: Assessment, bands: pd.DataFrame) -> Figure:
    doubt = DOUBT[assessment.basis]
    is_class = ctx.predicts.is_class
    error = "Likeliest class is wrong" if is_class else in_units(ctx, words.capital(mean_error(ctx)))
    return Figure(
        "error_by_doubt",
        bands,
        partial(plot.error_by_band, doubt=in_units(ctx, f"Mean {doubt}"), error=error, shares=is_class),
        f"Bars of the error in {len(bands)} bands of rows, ordered by {doubt}.",
        caption="Does uncertainty predict error?",
        note="Bands of rows, surest first. Rising bars mean that it does.",
        height=_HEIGHT,
        across=2,
    )


def _coverage_by_period(time: Column, assessment: Assessment, periods: pd.DataFrame) -> Figure:
    size = round(periods["rows"].mean())
    return Figure(
        "coverage_by_period",
        periods.assign(at=periods["at"].map(time.coarse), period=time.show_apart(periods["at"])),
        lambda ax, _: plot.coverage_by_period(ax, periods, time=time, level=assessment.level),
        f"A line of coverage in {len(periods)} periods of {time.label}, against the promised level.",
        caption="Does coverage last?",
        note=f"Each point is about {words.count(size, 'row')}, all later than those that calibrated.",
        height=_HEIGHT,
        across=2,
    )


def _set_sizes(assessment: Assessment) -> Figure:
    rows = assessment.rows
    sizes = np.minimum(rows["size"], _LARGEST_SET).astype(int)
    shares = np.bincount(sizes, rows["weight"] / rows["weight"].sum(), minlength=3)
    labels = ["none", *map(str, range(1, _LARGEST_SET)), f"{_LARGEST_SET} or more"]
    return Figure(
        "set_sizes",
        pd.DataFrame({"classes": np.arange(len(shares)), "share": shares}),
        partial(plot.set_sizes, labels=labels[: len(shares)]),
        "Bars of the share of rows by the number of classes in their set.",
        caption=f"How large are the {words.percent(assessment.level)} sets?",
        note="A set is empty if no class reaches its calibrated threshold.",
        height=_HEIGHT,
        across=2,
    )


def _histogram(ctx: Context, assessment: Assessment) -> Figure:
    """Of the intervals' widths, or without outcomes of the doubt."""
    rows = assessment.rows
    values = rows["size" if ctx.has_y else "doubt"]
    quantity = f"width of the {words.percent(assessment.level)} interval" if ctx.has_y else DOUBT[assessment.basis]
    top = values.quantile(_SHARE_ON_AXIS) or values.max() or 1.0
    n_bars = int(np.clip(len(rows) // 10, 4, 24))
    weights = rows["weight"] / rows["weight"].sum()
    shares, edges = np.histogram(values.clip(upper=top), n_bars, (0, top), weights=weights)
    return Figure(
        "widths" if ctx.has_y else "doubt",
        pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": shares}),
        partial(plot.histogram, label=in_units(ctx, words.capital(quantity)), shares=ctx.predicts.is_class),
        f"A histogram of the {quantity} over {words.count(len(rows), 'row')}.",
        caption="How much does uncertainty vary?",
        note="The last bar also holds every row beyond it.",
        height=_HEIGHT,
        across=2 if ctx.has_y else 1,
    )
