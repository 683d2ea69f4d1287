"""The section's chart and tables, with their captions and reading notes."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from reportgen import Context, Figure, Table, charts, words
from reportgen.columns import OTHER
from reportgen_plugins.segments import plot
from reportgen_plugins.segments.groups import Gap, Group
from reportgen_plugins.segments.search import Search

_MOST_GROUPS_SHOWN = 12
_MOST_PAIRS_SHOWN = 5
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


def error_name(ctx: Context) -> str:
    return "mean absolute error" if ctx.task == "regression" else "Brier score"


def measure_names(ctx: Context) -> dict[str, str]:
    if ctx.task == "regression":
        return {"predicted": "mean prediction", "actual": "mean outcome", "error": error_name(ctx), "bias": "bias"}
    rates = {name: name.replace("_", " ") for name in ("selection_rate", "true_positive_rate", "false_positive_rate")}
    return {"actual": "actual rate", "error": "error rate", **rates}


def group_name(ctx: Context, group: Group) -> str:
    if len(group.features) > 1 and set(group.labels) == {OTHER}:
        return f"small groups of {ctx.labels(group.features)}"
    parts = zip(group.features, group.labels, strict=True)
    return ", ".join(f"{ctx.label(name)} = {label}" for name, label in parts)


def slice_table(ctx: Context, found: Search) -> Table:
    columns = ["rule", "features", "verdict", "share", "rows", "error", "low", "high"]
    records = [
        [one.rule.text, one.rule.features, one.verdict, one.share, one.rows, one.error.value]
        + [max(end, 0) for end in one.error.interval()]
        + [one.elsewhere, one.expected, one.actual, one.predicted]
        for one in found.slices
    ]
    table = pd.DataFrame(records, columns=[*columns, "elsewhere", "expected", "actual", "predicted"])
    headers = {"rule": "Slice", "share": "Share", "rows": "Rows", "error": "Error", "elsewhere": "Elsewhere"}
    headers["expected"] = "Expected"
    actual = "Actual" if ctx.task == "regression" else f"Actually {words.shortened([ctx.explained_class], 12)[0]}"
    outcome = ctx.predicts.digits.text if ctx.task == "regression" else words.percent
    return Table(
        "slices",
        table,
        "The slices that the search picked",
        headers=headers | {"actual": actual, "predicted": "Predicted", "verdict": "Verdict"},
        formats={"share": words.percent, "verdict": _VERDICTS.__getitem__, "actual": outcome, "predicted": outcome},
        note=f"Found in {words.count(found.searched, 'row')} and measured on {found.confirming:,} others. Error is the "
        f"{error_name(ctx)}. Expected is the error elsewhere, raised to allow for {_allowance(ctx)}. "
        "Actual and predicted are means.",
    )


def slice_figure(ctx: Context, found: Search, table: pd.DataFrame) -> Figure:
    data = table[["rule", "error", "low", "high", "expected"]].rename(columns={"rule": "label", "error": "value"})
    marks = " ▸ marks a weak slice." if found.slices[0].is_weak else ""
    return Figure(
        "slice_errors",
        data.assign(flagged=[one.is_weak for one in found.slices]),
        partial(plot.compare, _axis_label(ctx, error_name(ctx)), False),
        f"The {error_name(ctx)} in {words.count(len(data), 'slice')}, against what other rows would suggest.",
        caption="Error in each slice, on rows that the search did not see",
        note=f"Lines are 95% intervals. A diamond is the error to be expected there, given {_allowance(ctx)}.{marks}",
        height=charts.height_for(len(data), 0.65),
    )


def group_figure(ctx: Context, groups: list[Group], table: pd.DataFrame, gaps: list[Gap], name: str | None) -> Figure:
    """Of the named measure, or else of the error. Pairs are drawn only if no single column's group stands out."""
    name = name or next(n for n in ("error", "selection_rate", "predicted") if n in table)
    flagged = {gap.group for gap in gaps if gap.measure == name}
    flagged = {group for group in flagged if len(group.features) == 1} or flagged
    data = table[[name, f"{name}_low", f"{name}_high"]].set_axis(["value", "low", "high"], axis=1)
    data = data.assign(label=[group_name(ctx, g) for g in groups], flagged=[g in flagged for g in groups])
    data = data.loc[[len(group.features) == 1 or group in flagged for group in groups]].dropna()
    data = data.sort_values("flagged", ascending=False, kind="stable").head(10).sort_index()
    label = measure_names(ctx)[name]
    return Figure(
        "group_rates",
        data,
        partial(plot.compare, _axis_label(ctx, label), ctx.task != "regression"),
        f"The {label} in {words.count(len(data), 'group')}.",
        caption=f"{label.capitalize()} by group",
        note="Lines are 95% intervals." + (" ▸ marks a wide and clear gap from all other rows." if flagged else ""),
        height=charts.height_for(len(data)),
    )


def group_tables(ctx: Context, groups: list[Group], table: pd.DataFrame, gaps: list[Gap]) -> list[Table]:
    """The JSON holds every group. The page shows those that stand out, then the largest."""
    flagged = {gap.group for gap in gaps}
    order = sorted(range(len(groups)), key=lambda row: (groups[row] not in flagged, -len(groups[row].rows)))
    singles, pairs = ([row for row in order if len(groups[row].features) == size] for size in (1, 2))
    rows = sorted(singles[:_MOST_GROUPS_SHOWN] + pairs[:_MOST_PAIRS_SHOWN])
    names = {name: label for name, label in measure_names(ctx).items() if name in table}
    shown = pd.DataFrame({"group": [group_name(ctx, groups[row]) for row in rows], "rows": table["rows"][rows].array})
    formats: dict[str, Callable[[tuple[float, float, float]], str]] = {}
    for name in names:
        shown[name] = list(table.loc[rows, [name, f"{name}_low", f"{name}_high"]].itertuples(index=False, name=None))
        formats[name] = partial(_with_interval, ctx, name not in ("actual", "predicted"))
    if ctx.task == "regression":
        note = "Brackets hold 95% intervals." + (" Bias is predicted less actual." if ctx.has_y else "")
    else:
        label = ctx.explained_class
        note = f"Brackets hold 95% intervals. A row is selected, or positive, when the model decides “{label}”."
        note += " A dash stands for under five rows." if table.loc[rows, list(names)].isna().any(axis=None) else ""
    if len(rows) < len(groups):
        note += f" The report's JSON holds {words.count(len(groups) - len(rows), 'more group')}."
    headers = {"group": "Group", "rows": "Rows"} | {name: label.capitalize() for name, label in names.items()}
    return [
        Table("groups", table, most=0),
        Table("group_results", shown, "Results by group", headers=headers, formats=formats, most=len(rows), note=note),
    ]


def _allowance(ctx: Context) -> str:
    return "the size of the predictions" if ctx.task == "regression" else "the doubt that the model itself states"


def _with_interval(ctx: Context, bracketed: bool, cell: tuple[float, float, float]) -> str:
    if ctx.task == "regression":
        value, low, high = map(words.aligned(cell), cell)
        return f"{value} ({low} to {high})" if bracketed else ctx.predicts.digits.text(cell[0])
    if pd.isna(cell[0]) or not bracketed:
        return words.percent(cell[0])
    low, high = (words.percent(end).removesuffix("%") for end in cell[1:])
    return f"{words.percent(cell[0])} ({low}–{high})"


def _axis_label(ctx: Context, name: str) -> str:
    return words.capital(name) + (f" ({ctx.unit})" if ctx.unit else "")
