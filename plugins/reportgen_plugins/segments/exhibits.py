"""The section's chart and tables, with their captions and reading notes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Figure, Table, charts, words
from reportgen_plugins.segments import plot
from reportgen_plugins.segments.compute.errors import ROUNDING, AbsoluteErrors, row_errors
from reportgen_plugins.segments.compute.gaps import GroupGap
from reportgen_plugins.segments.compute.groups import NamedGroup, group_results
from reportgen_plugins.segments.compute.measures import DESCRIPTIVE
from reportgen_plugins.segments.compute.slices import SliceSearch
from reportgen_plugins.segments.wording import group_name, is_rate, selection_note, terms_for

_MOST_GROUPS_SHOWN = 12
_MOST_BARS = 10
_VERDICTS = {
    "weak": "Weak",
    "biased": "Predictions are off",
    "minor": "Worse, but minor",
    "minor_bias": "Off, but minor",
    "spread": "Outcomes vary more",
    "size": "Larger predictions",
    "uncertain": "Model is less sure",
    "calibration": "Miscalibrated overall",
    "modest": "Modest gap",
    "unconfirmed": "Not confirmed",
}


def methods(ctx: Context, search: SliceSearch | None, *, compares_groups: bool) -> str:
    sentences = []
    if search and search.n_columns:
        allowance = terms_for(ctx).allowance
        after = allowance and f", after allowing for {allowance}"
        sentences.append(
            f"{search.n_searched:,} rows are searched for short rules that pick out large errors (slice finding), and "
            f"each rule is then judged on {search.n_confirming:,} others, allowing for the number of rules. A slice is "
            f"weak if its error is well above what the other rows suggest{after}. "
            "The search can miss a small slice, or one that needs a longer rule."
        )
        if search.is_by_period:
            sentences.append("Rows that share a time are taken to be alike (clustered errors).")
        if type(row_errors(ctx)) is not AbsoluteErrors:
            sentences.append("Biased slices, whose outcomes lie well to one side of the predictions, are sought too.")
    if compares_groups:
        sentences.append(
            "Each named group is compared with all other rows (subgroup analysis), allowing for the number of "
            "comparisons. A gap between groups is a measurement: it shows neither a cause nor whether any law is met."
        )
    return " ".join(sentences)


def blocks(
    ctx: Context,
    search: SliceSearch | None,
    groups: Sequence[NamedGroup],
    gaps: Sequence[GroupGap],
    leading: Sequence[GroupGap],
) -> list[Block]:
    """One chart at most is printed: of the slices if one is weak, else of the groups. Findings name `leading`."""
    shown: list[Block] = []
    draws_slices = False
    if search and search.slices:
        table = _slice_table(ctx, search)
        draws_slices = search.slices[0].is_weak or (len(search.slices) > 1 and not groups)
        shown += [_slice_figure(ctx, search, table.data), table] if draws_slices else [table]
    if groups:
        results = group_results(ctx, groups)
        if not draws_slices:
            shown.append(_group_figure(ctx, groups, results, gaps, next(iter(leading), None)))
        shown += [Table("groups", results, most=0), _group_table(ctx, groups, results, gaps, leading)]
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
    partly = {part.rule.text for part in search.slices if part.is_partly_explained}
    n_shown = max((place for place, part in enumerate(search.slices, 1) if part.is_weak or part.is_worse), default=1)
    is_raised = any(part.expected > part.elsewhere * (1 + ROUNDING) for part in search.slices[:n_shown])
    allowance = f", raised to allow for {terms.allowance}" if is_raised else ""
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
            "predicted": terms.predicted_heading,
            "verdict": "Verdict",
        },
        formats={
            "share": words.percent,
            "actual": terms.format_mean,
            "predicted": terms.format_mean,
        },
        row_formats={"verdict": lambda row: "Partly explained" if row["rule"] in partly else _VERDICTS[row["verdict"]]},
        most=n_shown,
        note=f"Found in {words.count(search.n_searched, 'row')}, and counted and measured in {search.n_confirming:,} "
        f"others. Error is the {terms.error}{terms.error_scale}. Expected is the error elsewhere{allowance}. "
        f"{terms.means_note}",
    )


def _slice_figure(ctx: Context, search: SliceSearch, table: pd.DataFrame) -> Figure:
    terms = terms_for(ctx)
    data = table[["rule", "error", "low", "high", "expected"]].rename(columns={"rule": "label", "error": "value"})
    marks = " ▸ marks a weak slice." if search.slices[0].is_weak else ""
    given = terms.allowance and f", given {terms.allowance}"
    return Figure(
        "slices",
        data.assign(flagged=[part.is_weak for part in search.slices]),
        partial(plot.compare, axis_label=_axis_label(ctx, terms.error, "error"), is_rate=False),
        f"The {terms.error} in {words.count(len(data), 'slice')}, against what other rows would suggest.",
        caption="Error in each slice, on rows that the search did not see",
        note=f"Lines are 95% intervals. A diamond is the error to be expected there{given}.{marks}",
        height=charts.height_for(len(data), 0.65),
        folded=not search.slices[0].is_weak,
    )


def _group_figure(
    ctx: Context,
    groups: Sequence[NamedGroup],
    results: pd.DataFrame,
    gaps: Sequence[GroupGap],
    leading: GroupGap | None,
) -> Figure:
    """Of the gap that the summary names, or else of the error. No other pair is drawn if a single group stands out."""
    measure = leading.measure if leading else _main_measure(results)
    flagged = {gap.group for gap in gaps if gap.measure == measure}
    flagged = {group for group in flagged if len(group.features) == 1} or flagged
    flagged |= {leading.group} if leading else set()
    data = results[_with_bounds(measure)].set_axis(["value", "low", "high"], axis=1)
    data = data.assign(
        label=[group_name(ctx, group) for group in groups], flagged=[group in flagged for group in groups]
    )
    order = _worst_first(groups, results, [gap for gap in gaps if gap.measure == measure], measure)
    order.sort(key=lambda row: leading is None or groups[row] is not leading.group)
    drawable = data.iloc[[row for row in order if len(groups[row].features) == 1 or groups[row] in flagged]].dropna()
    data = drawable.head(_MOST_BARS).sort_index()
    side = "" if measure == "selection_rate" else ", for the worse"
    note = "Lines are 95% intervals." + (f" ▸ marks a wide and clear gap from all other rows{side}." if flagged else "")
    if len(drawable) > len(data):
        note += f" Of {len(drawable):,} groups, those that stand out most are drawn."
    label = terms_for(ctx).measures[measure]
    return Figure(
        "groups",
        data,
        partial(plot.compare, axis_label=_axis_label(ctx, label, measure), is_rate=is_rate(ctx, measure)),
        f"The {label} in {words.count(len(data), 'group')}.",
        caption=f"{words.capital(label)} by group",
        note=note,
        height=charts.height_for(len(data)),
    )


def _group_table(
    ctx: Context,
    groups: Sequence[NamedGroup],
    results: pd.DataFrame,
    gaps: Sequence[GroupGap],
    leading: Sequence[GroupGap],
) -> Table:
    terms = terms_for(ctx)
    order = _worst_first(groups, results, gaps, _main_measure(results))
    singles = [row for row in order if len(groups[row].features) == 1]
    named = {gap.group for gap in leading}
    rows = sorted({*singles[:_MOST_GROUPS_SHOWN], *(row for row in order if groups[row] in named)})
    data = results.iloc[rows].drop(columns=["first", "second"])
    data = data.assign(group=[group_name(ctx, groups[row]) for row in rows])
    measures = [name for name in terms.measures if name in results]
    if ctx.predicts.is_class and "bias" in measures:  # the table is full, and has both its terms
        measures.remove("bias")

    def with_interval(measure: str, row: Mapping[str, Any]) -> str:
        show = _rate_with_interval if is_rate(ctx, measure) else _amount_with_interval
        return show(*(row[key] for key in _with_bounds(measure)))

    note = f"Brackets hold 95% intervals.{terms.measures_note}{selection_note(ctx)}"
    if "error" in measures and terms.error_scale:
        note += f" The {terms.error} is{terms.error_scale.removeprefix(',')}."
    if data[measures].isna().any(axis=None):
        note += f" A dash stands for under five {'rows' if ctx.use.entity is None else 'entities'}."
    if len(rows) < len(groups):
        note += f" The report's JSON holds {words.count(len(groups) - len(rows), 'more group')}."
    headings = {name: terms.measures[name].capitalize() for name in measures}
    if ctx.predicts.is_class:  # the rates with intervals need the width
        headings |= {name: name.capitalize() for name in DESCRIPTIVE if name in headings}
    return Table(
        "group_results",
        data,
        "Results by group",
        headers={"group": "Group", "rows": "Rows"} | headings,
        formats=dict.fromkeys(DESCRIPTIVE, ctx.predicts.format)
        | ({"actual": words.percent} if ctx.ranked_classes else {}),
        row_formats={name: partial(with_interval, name) for name in measures if name not in DESCRIPTIVE},
        most=len(rows),
        note=note,
    )


def _main_measure(results: pd.DataFrame) -> str:
    measures = ("actual_over_expected", "coverage", "error", "selection_rate", "predicted")
    return next(name for name in measures if name in results)


def _worst_first(
    groups: Sequence[NamedGroup], results: pd.DataFrame, gaps: Sequence[GroupGap], measure: str
) -> list[int]:
    """The groups with a gap, then those whose interval lies furthest out; for an error, furthest up."""
    flagged = dict.fromkeys(gap.group for gap in sorted(gaps, key=lambda gap: gap.is_expected))
    places = {group: place for place, group in enumerate(flagged)}
    value, low, high = (results[key] for key in _with_bounds(measure))
    usual = (value * results["rows"]).sum() / max(results["rows"][value.notna()].sum(), 1)
    beyond = (low if measure == "error" else np.maximum(low - usual, usual - high)).fillna(-np.inf).round(9).tolist()
    return sorted(range(len(groups)), key=lambda row: (places.get(groups[row], len(places)), -beyond[row]))


def _with_bounds(measure: str) -> list[str]:
    return [measure, f"{measure}_low", f"{measure}_high"]


def _rate_with_interval(rate: float, low: float, high: float) -> str:
    bounds = "–".join(words.percent(bound).removesuffix("%") for bound in (low, high))
    return f"{words.percent(rate)} ({bounds})"


def _amount_with_interval(value: float, low: float, high: float) -> str:
    show = words.aligned([value, low, high])
    return f"{show(value)} ({show(low)} to {show(high)})"


def _axis_label(ctx: Context, name: str, measure: str) -> str:
    has_unit = ctx.unit and measure in terms_for(ctx).in_units
    return words.capital(name) + (f" ({ctx.unit})" if has_unit else "")
