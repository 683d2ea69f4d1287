"""The section's chart and tables, with their captions and reading notes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from reportgen import Block, Context, Figure, Table, charts, words
from reportgen.columns import OTHER
from reportgen_plugins.segments import plot
from reportgen_plugins.segments.compute.gaps import GroupGap
from reportgen_plugins.segments.compute.groups import DESCRIPTIVE, NamedGroup, group_results
from reportgen_plugins.segments.compute.slices import SliceSearch

METHODS = (
    "Half of the rows, at most 10,000, are searched for short rules that pick out large errors; each rule is then "
    "judged on the other half alone. A slice is weak if its error is well above what the other rows suggest, after "
    "allowing for larger predictions or for the doubt that the model's own probabilities state. The search can miss a "
    "small slice, or one that needs a longer rule. Each named group is compared with all other rows, and both tests "
    "allow for the number of comparisons. A gap between groups is a measurement: it shows neither a cause nor whether "
    "any law is met."
)
_MOST_GROUPS_SHOWN = 12
_MOST_PAIRS_SHOWN = 5
_MOST_BARS = 10
_VERDICTS = {
    "weak": "Weak",
    "biased": "Probabilities are off",
    "minor": "Worse, but minor",
    "minor_bias": "Off, but minor",
    "size": "Grows with size",
    "uncertain": "As it expects",
    "calibration": "General miscalibration",
    "modest": "Modest gap",
    "unconfirmed": "Not confirmed",
}


@dataclass(frozen=True, kw_only=True)
class SegmentTerms:
    """The wording that differs between classes and amounts."""

    error: str  # of a slice
    allowance: str  # why a slice's error may fairly be larger
    actual_heading: str
    measures: Mapping[str, str]  # of a group, in the order of the table
    compared: str
    measures_note: str
    advice_on_expected_gap: str
    show_measure: Callable[[float], str]
    show_interval: Callable[[float, float, float], str]


def terms_for(ctx: Context) -> SegmentTerms:
    if ctx.predicts.is_class:
        return SegmentTerms(
            error="Brier score",
            allowance="the doubt that the model itself states",
            actual_heading=f"Actually {words.shortened([ctx.explained_class], 12)[0]}",
            measures={
                "actual": "actual rate",
                "error": "error rate",
                "selection_rate": "selection rate",
                "true_positive_rate": "true positive rate",
                "false_positive_rate": "false positive rate",
            },
            compared="error or decision rates",
            measures_note=f" A row is selected, or positive, when the model decides “{ctx.explained_class}”.",
            advice_on_expected_gap="Record whether the gap is acceptable for this use.",
            show_measure=words.percent,
            show_interval=_rate_with_interval,
        )
    return SegmentTerms(
        error="mean absolute error",
        allowance="the size of the predictions",
        actual_heading="Actual",
        measures={
            "predicted": "mean prediction",
            "actual": "mean outcome",
            "error": "mean absolute error",
            "bias": "bias",
        },
        compared="error",
        measures_note=" Bias is predicted less actual." if ctx.has_y else "",
        advice_on_expected_gap=(
            "Its predictions are larger too, which accounts for much of that. Expect larger misses there."
        ),
        show_measure=ctx.predicts.show_error,
        show_interval=_amount_with_interval,
    )


def group_name(ctx: Context, group: NamedGroup) -> str:
    if len(group.features) > 1 and set(group.labels) == {OTHER}:
        return f"small groups of {ctx.labels(group.features)}"
    parts = zip(group.features, group.labels, strict=True)
    return ", ".join(f"{ctx.label(name)} = {label}" for name, label in parts)


def blocks(
    ctx: Context,
    search: SliceSearch | None,
    groups: Sequence[NamedGroup],
    gaps: Sequence[GroupGap],
    leading_measure: str | None,
) -> list[Block]:
    """There is one chart: of the slices if one is weak or there are no groups, and otherwise of the groups."""
    shown: list[Block] = []
    draws_slices = False
    if search and search.slices:
        table = _slice_table(ctx, search)
        draws_slices = search.slices[0].is_weak or (len(search.slices) > 1 and not groups)
        shown += [_slice_figure(ctx, search, table.data), table] if draws_slices else [table]
    if groups:
        results = group_results(ctx, groups)
        if not draws_slices:
            shown.append(_group_figure(ctx, groups, results, gaps, leading_measure))
        shown += [Table("groups", results, most=0), _group_table(ctx, groups, results, gaps)]
    return shown


def _slice_table(ctx: Context, search: SliceSearch) -> Table:
    terms = terms_for(ctx)
    records = [
        {
            "rule": part.rule.text,
            "features": part.rule.features,
            "verdict": part.verdict,
            "share": part.share,
            "rows": part.rows,
            "error": part.error.value,
            "low": max(part.error.interval()[0], 0),
            "high": part.error.interval()[1],
            "elsewhere": part.elsewhere,
            "expected": part.expected,
            "actual": part.actual,
            "predicted": part.predicted,
        }
        for part in search.slices
    ]
    return Table(
        "slices",
        pd.DataFrame(records),
        "The slices that the search picked",
        headers={
            "rule": "Slice",
            "share": "Share",
            "rows": "Rows",
            "error": "Error",
            "elsewhere": "Elsewhere",
            "expected": "Expected",
            "actual": terms.actual_heading,
            "predicted": "Predicted",
            "verdict": "Verdict",
        },
        formats={
            "share": words.percent,
            "verdict": _VERDICTS.__getitem__,
            "actual": ctx.predicts.format,
            "predicted": ctx.predicts.format,
        },
        note=f"Found in {words.count(search.n_searched, 'row')} and measured on {search.n_confirming:,} others. "
        f"Error is the {terms.error}. Expected is the error elsewhere, raised to allow for {terms.allowance}. "
        "Actual and predicted are means.",
    )


def _slice_figure(ctx: Context, search: SliceSearch, table: pd.DataFrame) -> Figure:
    terms = terms_for(ctx)
    data = table[["rule", "error", "low", "high", "expected"]].rename(columns={"rule": "label", "error": "value"})
    marks = " ▸ marks a weak slice." if search.slices[0].is_weak else ""
    return Figure(
        "slice_errors",
        data.assign(flagged=[part.is_weak for part in search.slices]),
        partial(plot.compare, axis_label=_axis_label(ctx, terms.error), is_rate=False),
        f"The {terms.error} in {words.count(len(data), 'slice')}, against what other rows would suggest.",
        caption="Error in each slice, on rows that the search did not see",
        note=f"Lines are 95% intervals. A diamond is the error to be expected there, given {terms.allowance}.{marks}",
        height=charts.height_for(len(data), 0.65),
    )


def _group_figure(
    ctx: Context, groups: Sequence[NamedGroup], results: pd.DataFrame, gaps: Sequence[GroupGap], measure: str | None
) -> Figure:
    """Of the named measure, or else of the error. Pairs are drawn only if no single column's group stands out."""
    measure = measure or next(name for name in ("error", "selection_rate", "predicted") if name in results)
    flagged = {gap.group for gap in gaps if gap.measure == measure}
    flagged = {group for group in flagged if len(group.features) == 1} or flagged
    data = results[_with_bounds(measure)].set_axis(["value", "low", "high"], axis=1)
    data = data.assign(
        label=[group_name(ctx, group) for group in groups], flagged=[group in flagged for group in groups]
    )
    data = data.loc[[len(group.features) == 1 or group in flagged for group in groups]].dropna()
    data = data.sort_values("flagged", ascending=False, kind="stable").head(_MOST_BARS).sort_index()
    label = terms_for(ctx).measures[measure]
    return Figure(
        "group_rates",
        data,
        partial(plot.compare, axis_label=_axis_label(ctx, label), is_rate=ctx.predicts.is_class),
        f"The {label} in {words.count(len(data), 'group')}.",
        caption=f"{label.capitalize()} by group",
        note="Lines are 95% intervals." + (" ▸ marks a wide and clear gap from all other rows." if flagged else ""),
        height=charts.height_for(len(data)),
    )


def _group_table(ctx: Context, groups: Sequence[NamedGroup], results: pd.DataFrame, gaps: Sequence[GroupGap]) -> Table:
    """The groups that stand out, then the largest."""
    terms = terms_for(ctx)
    flagged = {gap.group for gap in gaps}
    order = sorted(range(len(groups)), key=lambda row: (groups[row] not in flagged, -len(groups[row].rows)))
    singles, pairs = ([row for row in order if len(groups[row].features) == size] for size in (1, 2))
    rows = sorted(singles[:_MOST_GROUPS_SHOWN] + pairs[:_MOST_PAIRS_SHOWN])
    data = results.iloc[rows].drop(columns=["first", "second"])
    data = data.assign(group=[group_name(ctx, groups[row]) for row in rows])
    measures = [name for name in terms.measures if name in results]

    def with_interval(measure: str, row: Mapping[str, Any]) -> str:
        return terms.show_interval(*(row[key] for key in _with_bounds(measure)))

    note = f"Brackets hold 95% intervals.{terms.measures_note}"
    if data[measures].isna().any(axis=None):
        note += " A dash stands for under five rows."
    if len(rows) < len(groups):
        note += f" The report's JSON holds {words.count(len(groups) - len(rows), 'more group')}."
    return Table(
        "group_results",
        data,
        "Results by group",
        headers={"group": "Group", "rows": "Rows"} | {name: terms.measures[name].capitalize() for name in measures},
        formats=dict.fromkeys(DESCRIPTIVE, ctx.predicts.format),
        row_formats={name: partial(with_interval, name) for name in measures if name not in DESCRIPTIVE},
        most=len(rows),
        note=note,
    )


def _with_bounds(measure: str) -> list[str]:
    return [measure, f"{measure}_low", f"{measure}_high"]


def _rate_with_interval(rate: float, low: float, high: float) -> str:
    bounds = "–".join(words.percent(bound).removesuffix("%") for bound in (low, high))
    return f"{words.percent(rate)} ({bounds})"


def _amount_with_interval(value: float, low: float, high: float) -> str:
    show = words.aligned([value, low, high])
    return f"{show(value)} ({show(low)} to {show(high)})"


def _axis_label(ctx: Context, name: str) -> str:
    return words.capital(name) + (f" ({ctx.unit})" if ctx.unit else "")
