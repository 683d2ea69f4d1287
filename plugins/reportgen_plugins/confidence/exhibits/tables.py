"""The tables of the confidence section."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Context, Table, shared, words
from reportgen.digits import in_full
from reportgen_plugins.confidence.compute import breakdowns
from reportgen_plugins.confidence.compute.coverage import Assessment, likeliest_class
from reportgen_plugins.confidence.exhibits.prose import DOUBT, in_units


def coverage(ctx: Context, assessment: Assessment) -> Table:
    how = (
        "Calibrated on the earlier half of the rows and measured on the later half."
        if assessment.split_by_time
        else "Each half of the rows, drawn at random, was measured with a calibration on the other. "
        "That tests the method, and not whether the future will be like these rows."
    )
    if ctx.design.entities is not None and not assessment.split_by_time:
        how += " Each entity's rows are in one half."
    if assessment.basis == "difficulty" and not assessment.split_by_time:
        how += " The rows that taught the estimate of difficulty are not measured."
    headers = {"nominal": "Promised", "measured": "Covered", "size": _size_heading(ctx), "rows": "Rows measured"}
    formats = _formats(ctx) | {"measured": lambda share: words.percent(share, 1)}
    return Table(
        "coverage",
        assessment.coverage,
        "How often they held the outcome (coverage)",
        headers=headers,
        formats=formats,
        note=how,
    )


def groups(ctx: Context, assessment: Assessment, by_group: pd.DataFrame, most: int) -> Table:
    rows = assessment.rows
    headers = {"feature": "Column", "group": "Group", "rows": "Rows measured", "spread": in_units(ctx, "Spread")}
    if ctx.has_y:
        headers |= {"size": _size_heading(ctx), "open": "No single class", "covered": "Covered"}
        if ctx.predicts.is_class:
            note = "Ranked by how far their sets are from naming a single class."
        else:
            note = f"The mean width over all rows measured is {ctx.show(assessment.mean(rows['size']))}."
        note += " Coverage is not promised for each group."
    else:
        doubt = DOUBT[assessment.basis]
        if ctx.predicts.is_class:
            headers["doubt"] = words.capital(doubt)
        note = f"The mean {doubt} over all rows measured is {ctx.show(assessment.mean(rows['doubt']))}."
    data = by_group.filter(headers)
    if ctx.predicts.is_class:  # their spread only restates the probability
        del headers["spread"]
    return Table("groups", data, "The least sure groups", headers=headers, formats=_formats(ctx), most=most, note=note)


def classes(ctx: Context, assessment: Assessment) -> Table:
    by_class = breakdowns.by_class(ctx, assessment)
    return Table(
        "classes",
        by_class,
        "Coverage by true class, lowest first",
        headers={"class": "Class", "rows": "Rows", "size": _size_heading(ctx), "covered": "Covered"},
        formats=_formats(ctx),
        most=4,
        note="Classes too small to show are left out." if len(by_class) < len(ctx.predicts.classes) else "",
    )


def cases(ctx: Context, assessment: Assessment, cautious: pd.Series | None, most: int) -> Table:
    places = np.argsort(-assessment.rows["doubt"].to_numpy(), kind="stable")[:most]
    rows = assessment.rows.iloc[places]
    predicted = shared.predictions_all(ctx)[rows.index]
    data = pd.DataFrame({"case": [*map(ctx.case_name, rows.index)]}, rows.index)
    if ctx.predicts.is_class:
        names = np.array(ctx.class_names, object)
        data = data.assign(likeliest=names[likeliest_class(predicted)], probability=1 - rows["doubt"])
        if assessment.sets is not None:
            data["set"] = [words.listed(names[is_in_set], 3, "or") or "none" for is_in_set in assessment.sets[places]]
            data["outcome"] = names[ctx.truth[rows.index]]
    else:
        data = data.assign(prediction=predicted).join(rows.filter(["spread", "low", "high"]))
        if cautious is not None:
            data["cautious"] = cautious
        if ctx.has_y:
            data["outcome"] = [*map(ctx.predicts.digits.coarse, ctx.truth[rows.index])]
    level = words.percent(assessment.level)
    renamed = {"low": f"{level} low", "high": f"{level} high", "set": f"{level} set", "likeliest": "Likeliest class"}
    headers = {name: renamed.get(name, name.capitalize()) for name in data}
    caption = in_units(ctx, "The least sure cases")
    return Table("least_certain", data, caption, headers=headers, formats=_formats(ctx), most=most)


def _size_heading(ctx: Context) -> str:
    return "Mean classes in set" if ctx.predicts.is_class else in_units(ctx, "Mean width")


def _formats(ctx: Context) -> dict[str, Callable[[Any], str]]:
    """For the columns of all these tables."""
    formats: dict[str, Callable[[Any], str]]
    formats = dict.fromkeys(["nominal", "covered", "open", "probability", "doubt"], words.percent)
    if ctx.predicts.is_class:
        return formats | {"size": "{:.2f}".format}
    formats |= dict.fromkeys(["prediction", "low", "high", "cautious"], ctx.predicts.format)
    formats["outcome"] = in_full
    formats["size"] = lambda width: words.number(width) if np.isfinite(width) else "unbounded"
    return formats
