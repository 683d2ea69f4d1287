"""The tables of cut-offs and of score bands."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from reportgen import Context, Table, words
from reportgen.digits import in_full
from reportgen_plugins.performance.compute import curves, cutoffs
from reportgen_plugins.performance.compute.answers import FEWEST_TO_CHART
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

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

    if predicts.is_class:
        caption = f"What other cut-offs on the probability of {wording.selected_class(ctx)} would select"
        sought = f"the rows that are {wording.selected_class(ctx)}"
    else:
        caption = "What other cut-offs on the prediction would select"
        sought = "the rows whose outcome is itself past the cut-off in use"
    headers = {
        "threshold": "Cut-off",
        "selected": "Rows selected",
        "recall": "Recall",
        "precision": "Precision",
        "mean_outcome": "Their mean outcome",
        "outcome_share": "Their share of all outcomes",
    }
    note = f"Recall is the share found of {sought}. Precision is their share of the rows selected."
    return [
        Table(
            "cutoffs",
            data,
            caption,
            headers={key: text for key, text in headers.items() if key in data and data[key].notna().any()},
            formats=dict.fromkeys(["selected", "recall", "precision", "outcome_share"], _percent)
            | {"mean_outcome": partial(wording.mean_amount, ctx)},
            row_formats={"threshold": threshold},
            note=note if data["recall"].notna().any() else "",
        )
    ]


def bands(ctx: Context, results: Evaluation, reliability: Reliability | None) -> list[Table]:
    """Bands of about equal size, the highest first."""
    if results.is_count_like and len(results.model) >= FEWEST_TO_CHART:
        data = curves.totals_by_band(ctx.predicts, results.model)
        caption, note = "Actual over expected, by band of the prediction", ""
        headers = {"predicted": "Expected", "actual": "Actual", "actual_over_expected": "Actual over expected"}
        show = words.aligned(data["predicted"])
    elif reliability and len(ctx.predicts.classes) == 2 and reliability.actual:
        data = reliability.bands.assign(lift=reliability.bands["actual"] / reliability.actual)
        caption = f"Score bands, by the probability of {wording.explained_class(ctx)}"
        note = f"Lift is a band's actual rate over that of all rows, {_percent(reliability.actual)}."
        headers = {"predicted": "Stated rate", "actual": "Actual rate", "lift": "Lift"}
        show = _percent
    else:
        return []
    data = data[::-1].assign(band=range(1, len(data) + 1))
    formats = {"predicted": show, "actual": show, "lift": _ratio, "actual_over_expected": _ratio}
    headers = {"band": "Band, highest first", "rows": "Rows"} | headers
    return [Table("bands", data, caption, headers=headers, formats=formats, note=note)]
