"""The tables of cut-offs and of score bands."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from reportgen import Context, Table, words
from reportgen.digits import in_full
from reportgen.rivalry import FEWEST_TO_CHART
from reportgen_plugins.performance.compute import curves, cutoffs
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

_ABOUT_EQUAL = 0.02  # of a band's rows

_percent = partial(words.percent, decimals=1)
_ratio = words.aligned([1])


def cut_offs(ctx: Context, results: Evaluation) -> list[Table]:
    data, predicts = cutoffs.table(results), ctx.predicts
    if data.empty:
        return []

    def threshold(row: Mapping[str, Any]) -> str:
        cut_off = row["threshold"]
        text = f"{in_full(float(f'{100 * cut_off:.4g}'))}%" if predicts.is_class else in_full(cut_off)
        if not row["in_use"]:
            return text
        return f"{text} (in use)" if predicts.threshold_is_stated else f"{text} (default)"

    headers = {
        "threshold": "Cut-off",
        "selected": "Rows selected",
        "recall": "Recall",
        "precision": "Precision",
        "mean_outcome": "Their mean outcome",
        "outcome_share": "Their share of all outcomes",
    }
    if predicts.is_class:
        label = wording.selected_class(ctx)
        caption, note = f"What other cut-offs on the probability of {label} would select", ""
        headers |= {"recall": f"Recall (share of {label} found)", "precision": "Precision (share of picks right)"}
    else:
        caption = "What other cut-offs on the prediction would select"
        note = (
            "Recall is the share found of the rows whose outcome is itself past the cut-off in use. Precision is their "
            "share of the rows selected."
        )
    table = Table(
        "cutoffs",
        data,
        caption,
        headers={key: text for key, text in headers.items() if key in data and data[key].notna().any()},
        formats=dict.fromkeys(["selected", "recall", "precision", "outcome_share"], _percent)
        | {"mean_outcome": partial(wording.mean_amount, ctx)},
        row_formats={"threshold": threshold},
        note=note if data["recall"].notna().any() else "",
    )
    headings = [*map(threshold, data.to_dict("records"))]
    return _laid_across(table, "cutoff_results", headings) if predicts.is_class else [table]


def bands(ctx: Context, results: Evaluation, reliability: Reliability | None) -> list[Table]:
    """Bands of about equal size, the highest first."""
    if results.is_count_like and len(results.model) >= FEWEST_TO_CHART:
        data = curves.totals_by_band(ctx.predicts, results.model)
        caption = "Actual over expected, by band of the prediction"
        headers = {"predicted": "Expected", "actual": "Actual", "actual_over_expected": "Actual over expected"}
        show = words.aligned(data["predicted"])
    elif reliability and len(ctx.predicts.classes) == 2 and reliability.actual:
        data = reliability.bands.assign(lift=reliability.bands["actual"] / reliability.actual)
        caption = f"Score bands (lift table), by the probability of {wording.explained_class(ctx)}"
        headers = {
            "predicted": "Predicted rate",
            "actual": "Actual rate",
            "lift": f"Lift (on {_percent(reliability.actual)})",
        }
        show = _percent
    else:
        return []
    data = data[::-1].assign(band=range(1, len(data) + 1))
    formats = {"predicted": show, "actual": show, "lift": _ratio, "actual_over_expected": _ratio}
    formats["rows"] = "{:,.0f}".format
    headers = {"band": "Band, highest first", "rows": "Rows"} | headers
    if data["rows"].max() - data["rows"].min() <= max(_ABOUT_EQUAL * data["rows"].min(), 1):
        caption += f", of about {words.count(data['rows'].median(), 'row')} each"
        del headers["rows"]
    table = Table("bands", data, caption, headers=headers, formats=formats)
    return _laid_across(table, "band_results", [*map(str, data["band"])]) if ctx.predicts.is_class else [table]


def _laid_across(table: Table, name: str, headings: Sequence[str]) -> list[Table]:
    """The table for the record, and for the page its transpose, which takes under half the height. Rates fit it."""
    assert table.headers
    first, *measures = table.headers
    keys = [f"{first} {place}" for place in range(1, len(headings) + 1)]
    data = table.data[measures].astype(float).T.set_axis(keys, axis=1).reset_index(names="measure")

    def cell(key: str, row: Mapping[str, Any]) -> str:
        return str(table.formats[row["measure"]](row[key]))

    shown = Table(
        name,
        data,
        table.caption,
        headers={"measure": table.headers[first], **dict(zip(keys, headings, strict=True))},
        formats={"measure": table.headers.__getitem__},
        row_formats={key: partial(cell, key) for key in keys},
        note=table.note,
    )
    return [Table(table.name, table.data, most=0), shown]
