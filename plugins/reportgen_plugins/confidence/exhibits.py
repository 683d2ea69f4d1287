"""The tables and figures of the confidence section."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Column, Context, Figure, Table, shared, words
from reportgen.digits import in_full
from reportgen_plugins.confidence import groups, plot
from reportgen_plugins.confidence.compute import Assessment

DOUBT = {
    "spread": "spread across trees",
    "difficulty": "estimated difficulty",
    "probability": "stated chance of being wrong",
}
_HEIGHT = 1.9
_LARGEST_SET = 5


def band_figure(ctx: Context, found: Assessment, bands: pd.DataFrame) -> Figure:
    doubt, classes = DOUBT[found.basis], ctx.task != "regression"
    error = "Likeliest class is wrong" if classes else _in_units(ctx, "Mean error")
    return Figure(
        "error_by_doubt",
        bands,
        partial(plot.error_by_band, doubt=_in_units(ctx, f"Mean {doubt}"), error=error, shares=classes),
        f"Bars of the error in {len(bands)} bands of rows, ordered by {doubt}.",
        caption="Does doubt predict error?",
        note="Bands of rows, surest first. Rising bars mean that it does.",
        height=_HEIGHT,
        across=2,
    )


def period_figure(time: Column, found: Assessment, periods: pd.DataFrame) -> Figure:
    size = round(periods["rows"].mean())
    return Figure(
        "coverage_by_period",
        periods.assign(at=periods["at"].map(time.coarse), period=time.show_apart(periods["at"])),
        lambda ax, _: plot.coverage_by_period(ax, periods, time=time, level=found.level),
        f"A line of coverage in {len(periods)} periods of {time.label}, against the promised level.",
        caption="Does coverage last?",
        note=f"Each point is about {words.count(size, 'row')}, later than all that calibrated.",
        height=_HEIGHT,
        across=2,
    )


def size_figure(ctx: Context, found: Assessment) -> Figure:
    """How the size of intervals or sets varies from row to row, or without outcomes the doubt."""
    rows, level = found.rows, words.percent(found.level)
    weights = rows["weight"] / rows["weight"].sum()
    if found.sets is not None:
        sizes = np.minimum(rows["size"], _LARGEST_SET).astype(int)
        shares = np.bincount(sizes, weights, minlength=3)
        names = ["none", *map(str, range(1, _LARGEST_SET)), f"{_LARGEST_SET} or more"][: len(shares)]
        return Figure(
            "set_sizes",
            pd.DataFrame({"classes": names, "share": shares}),
            plot.set_sizes,
            "Bars of the share of rows by the number of classes in their set.",
            caption=f"How large are the {level} sets?",
            note="A set is empty if no class reaches the calibrated bar.",
            height=_HEIGHT,
            across=2,
        )
    values = rows.get("size", rows["doubt"])
    name = f"width of the {level} interval" if "size" in rows else DOUBT[found.basis]
    top = values.quantile(0.99) or values.max() or 1.0
    shares, edges = np.histogram(
        values.clip(upper=top), int(np.clip(len(rows) // 10, 4, 24)), (0, top), weights=weights
    )
    return Figure(
        "widths" if "size" in rows else "doubt",
        pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": shares}),
        partial(plot.histogram, label=_in_units(ctx, name.capitalize()), shares=ctx.task != "regression"),
        f"A histogram of the {name} over {words.count(len(rows), 'row')}.",
        caption="How much does doubt vary?",
        note="The last bar also holds every row beyond it.",
        height=_HEIGHT,
        across=2 if ctx.has_y else 1,
    )


def coverage_table(ctx: Context, found: Assessment) -> Table:
    how = (
        "Calibrated on the earlier half of the rows and measured on the later half."
        if found.later
        else "Each half of the rows, drawn at random, was measured with a calibration on the other. "
        "That tests the method, and not whether the future will be like these rows."
    )
    if found.basis == "difficulty" and not found.later:
        how += " The rows that taught the estimate of difficulty are not measured."
    headers = {"nominal": "Promised", "measured": "Covered", "size": _size_heading(ctx), "rows": "Rows measured"}
    formats = _formats(ctx) | {"measured": lambda share: words.percent(share, 1)}
    return Table("coverage", found.coverage, "Coverage", headers=headers, formats=formats, note=how)


def group_table(ctx: Context, found: Assessment, grouped: groups.Groups) -> Table:
    headers = {"feature": "Column", "group": "Group", "rows": "Rows", "spread": _in_units(ctx, "Spread")}
    if found.sets is not None:
        headers |= {"size": _size_heading(ctx), "open": "No single class", "covered": "Covered"}
        note = "Ranked by how far their sets are from naming a single class."
    elif ctx.has_y:
        headers |= {"size": _size_heading(ctx), "covered": "Covered"}
        note = f"The mean width over all rows measured is {ctx.show(found.mean(found.rows['size']))}."
    else:
        headers |= {} if ctx.task == "regression" else {"doubt": DOUBT[found.basis].capitalize()}
        note = f"The mean {DOUBT[found.basis]} over all rows measured is {ctx.show(found.mean(found.rows['doubt']))}."
    note += " Coverage is not promised for each group." if ctx.has_y else ""
    table = grouped.table.filter(headers)
    if ctx.task != "regression":  # their spread only restates the probability
        del headers["spread"]
    return Table("groups", table, "The least sure groups", headers=headers, formats=_formats(ctx), most=6, note=note)


def class_table(ctx: Context, found: Assessment) -> Table:
    return Table(
        "classes",
        groups.by_class(ctx, found),
        "Coverage by true class, lowest first",
        headers={"class": "Class", "rows": "Rows", "size": _size_heading(ctx), "covered": "Covered"},
        formats=_formats(ctx),
        most=4,
        note="A rare or hard class can be covered far less often. Classes under five rows are left out.",
    )


def case_table(ctx: Context, found: Assessment, cautious: pd.Series | None, most: int) -> Table:
    places = np.argsort(-found.rows["doubt"].to_numpy(), kind="stable")[:most]
    rows = found.rows.iloc[places]
    predicted = shared.predictions_all(ctx)[rows.index]
    table = pd.DataFrame({"case": [*map(ctx.case_name, rows.index)]}, rows.index)
    names = np.array(ctx.class_names, object)
    if ctx.task == "regression":
        table = table.assign(prediction=predicted).join(rows.filter(["spread", "low", "high"]))
        if cautious is not None:
            table["cautious"] = cautious
    else:
        table = table.assign(likeliest=names[predicted.round(12).argmax(axis=1)], probability=1 - rows["doubt"])
        if found.sets is not None:
            table["set"] = [words.listed(names[kept], 3, "or") or "none" for kept in found.sets[places]]
    if ctx.has_y:
        truth = ctx.truth[rows.index]
        table["outcome"] = [*map(ctx.predicts.digits.coarse, truth)] if ctx.task == "regression" else names[truth]
    level = words.percent(found.level)
    renamed = {"low": f"{level} low", "high": f"{level} high", "set": f"{level} set", "likeliest": "Likeliest class"}
    headers = {name: renamed.get(name, name.capitalize()) for name in table}
    caption = _in_units(ctx, "The least sure cases")
    return Table("least_certain", table, caption, headers=headers, formats=_formats(ctx), most=most)


def _in_units(ctx: Context, text: str) -> str:
    return f"{text} ({ctx.unit})" if ctx.unit else text


def _size_heading(ctx: Context) -> str:
    return _in_units(ctx, "Mean width") if ctx.task == "regression" else "Mean classes in set"


def _formats(ctx: Context) -> dict[str, Callable[[Any], str]]:
    shares: dict[str, Callable[[Any], str]]
    shares = dict.fromkeys(["nominal", "covered", "open", "probability", "doubt"], words.percent)
    if ctx.task == "regression":
        shares |= dict.fromkeys(["prediction", "low", "high", "cautious"], ctx.predicts.digits.text) | {
            "outcome": in_full
        }
        return shares | {"size": lambda width: words.number(width) if np.isfinite(width) else "unbounded"}
    return shares | {"size": "{:.2f}".format, "spread": partial(ctx.show_change, signed=False)}
