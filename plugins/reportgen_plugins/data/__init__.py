"""What the model is given."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from reportgen import Context, Finding, Plugin, Section, Table, hookimpl, shared, words
from reportgen_plugins.data.missing import FEWEST, Gap, distinct, gaps
from reportgen_plugins.data.sheet import describe, standing_apart

_MOST_FINDINGS, _MOST_SHOWN = 3, 5
_CURE_FOR_MISMATCH = "Make the report again with the version that saved it, or compare the predictions of the two."
_METHODS = (
    "The sheet counts the rows under review, without weights. The ends of a range are rounded, and the values of "
    "identifiers and of levels under five rows are withheld. Where a column is missing in ten rows or more and filled "
    "in as often, the target's mean is compared between the two; a gap counts if it is a quarter of the target's "
    "standard deviation and clear of sampling noise, allowing for the number of columns. The model misses it if its "
    "predictions clearly show less than half of it. A code such as 999 for “unknown” is not counted as missing."
)


class Data(Plugin):
    """Lists the model's inputs, and tests whether their missing values say something about the target."""

    title = "Input data"
    question = "What is the model given, and do the missing values matter?"
    position = 480

    top: Annotated[int, Field(ge=1)] = 18

    @hookimpl
    def section(self, ctx: Context) -> Section:
        sheet = describe(ctx)
        incomplete = sheet["feature"][sheet["missing"] > 0].tolist()
        found = gaps(ctx, incomplete) if ctx.has_y and incomplete else []
        telling = [gap for gap in found if gap.matters]
        chosen = distinct(telling, _MOST_FINDINGS)
        findings = [_finding(ctx, gap) for gap in chosen if gap.missed]
        if followed := [gap for gap in chosen if not gap.missed]:  # one note will do for those that the model follows
            findings.append(_finding(ctx, followed[0], [name for gap in followed[1:] for name in gap.features]))
        findings += _placeholders(ctx)
        if mismatch := ctx.origin.version_mismatch:
            findings.append(Finding("version-mismatch", "warning", f"{mismatch} {_CURE_FOR_MISMATCH}"))
        untested = f"Missing values were not compared with the target: that needs {ctx.outcomes_needed}."
        return Section(
            f"{_inventory(ctx, sheet)} {_missingness(ctx, sheet, found)}",
            [self._sheet(ctx, sheet), _gap_table(ctx, found, min(len(telling), _MOST_SHOWN))],
            findings,
            gaps=[untested] if incomplete and not ctx.has_y else [],
            methods=_METHODS,
        )

    def _sheet(self, ctx: Context, sheet: pd.DataFrame) -> Table:
        note = ""
        if len(sheet) > self.top:
            order = pd.Index(ctx.features, tupleize_cols=False).get_indexer(shared.influence(ctx).index)
            sheet, note = sheet.iloc[order], "The columns with the most influence on the predictions come first."
        return Table(
            "inputs",
            sheet,
            f"The model's inputs, in {words.count(ctx.n_rows, 'row')}",
            headers={"feature": "Column", "type": "Type", "values": "Range or commonest levels", "missing": "Missing"},
            formats={"missing": words.percent},
            most=self.top,
            note=note,
        )


def _inventory(ctx: Context, sheet: pd.DataFrame) -> str:
    plurals = {"category": "categories", "yes or no": "yes or no", "time of day": "times of day"}
    kinds = [words.count(count, kind, plurals.get(kind)) for kind, count in sheet["type"].value_counts().items()]
    text = f"The model takes {words.count(len(sheet), 'column')} ({words.listed(kinds)})"
    constant = sheet["feature"][sheet["constant"]].tolist()
    if constant and ctx.n_rows >= FEWEST:
        text += f"; {ctx.labels(constant, 2)} never {words.agree(constant, 'varies', 'vary')} in these rows"
    return f"{text}."


def _missingness(ctx: Context, sheet: pd.DataFrame, found: Sequence[Gap]) -> str:
    if not (count := int((sheet["missing"] > 0).sum())):
        return "No cell is empty."
    worst = sheet.loc[sheet["missing"].idxmax()]
    several = f"{count:,} columns, most often in " if count > 1 else ""
    label, share = ctx.label(worst["feature"]), words.percent(worst["missing"])
    text = f"Values are missing in {several}{label} ({share} of rows)"
    if telling := [feature for gap in found if gap.matters for feature in gap.features]:
        return f"{text}; {ctx.target} differs clearly with the gaps in {ctx.labels(telling, 3)}."
    if found:
        return f"{text}; {ctx.target} shows no large, clear difference there."
    return f"{text}; too few rows fall on one side to tell whether that matters." if ctx.has_y else f"{text}."


def _measure(ctx: Context, gap: Gap) -> str:
    if gap.output is None:
        return f"the average of {ctx.target}"
    return f"the share of {ctx.target} = {ctx.class_names[gap.output]}"


def _finding(ctx: Context, gap: Gap, others: Sequence[Hashable] = ()) -> Finding:
    (seen, seen_elsewhere), (predicted, predicted_elsewhere) = map(ctx.show, gap.observed), map(ctx.show, gap.predicted)
    message = (
        f"Where {ctx.labels(gap.features, 2)} {words.agree(gap.features, 'is', 'are')} missing "
        f"({gap.missing.sum():,} rows), {_measure(ctx, gap)} is {seen}, against {seen_elsewhere} elsewhere. "
    )
    if gap.missed:
        message += (
            f"The model misses this, predicting {predicted} and {predicted_elsewhere}. "
            "Let it see that the value is missing, and refit."
        )
    else:
        also = f" Gaps in {ctx.labels(others, 2)} are telling too." if others else ""
        message += f"The model predicts {predicted} and {predicted_elsewhere}.{also} Check that this will hold in use."
    level: Literal["warning", "note"] = "warning" if gap.missed else "note"
    return Finding("missing-matters", level, message, [*gap.features, *others], evidence="missing")


def _placeholders(ctx: Context) -> list[Finding]:
    """One note, led by the most influential column that has such a value."""
    found = []
    for column in map(ctx.column, shared.columns_that_matter(ctx)):
        if column.kind == "number" and not (column.identifier or column.private):
            numbers = column.numbers()
            # Zero apart from all the rest is an ordinary amount.
            found += [(column, code) for code in standing_apart(numbers[np.isfinite(numbers)]) if code][:1]
    if not found:
        return []
    (column, code), names = found[0], [column.name for column, _ in found]
    also = f" See also {ctx.labels(names[1:], 3)}." if names[1:] else ""
    share = words.percent(np.mean(column.numbers() == code))
    message = (
        f"{column.label} is {column.spell(code)} in {share} of rows, far from "
        f"all its other values, and the model takes that as a number.{also} If it is a code, such as for “unknown”, "
        "check that it will be written the same way in use."
    )
    return [Finding("placeholder-value", "note", message, names, evidence="inputs")]


def _gap_table(ctx: Context, found: Sequence[Gap], most: int) -> Table:
    records = [
        {
            "feature": gap.features[0],
            "missing_with": ctx.labels(gap.features[1:]),
            "rows": int(gap.missing.sum()),
            "class": None if gap.output is None else ctx.class_names[gap.output],
            "observed_missing": gap.observed[0],
            "observed_filled": gap.observed[1],
            "predicted_missing": gap.predicted[0],
            "predicted_filled": gap.predicted[1],
            "matters": gap.matters,
            "missed": gap.missed,
        }
        for gap in found
    ]
    means = {
        "observed_missing": "Actual, missing",
        "observed_filled": "Actual, filled in",
        "predicted_missing": "Predicted, missing",
        "predicted_filled": "Predicted, filled in",
    }
    several = ctx.task == "multiclass"
    measure = "the share of a class" if several or not found else _measure(ctx, found[0])
    return Table(
        "missing",
        pd.DataFrame(records),
        f"Where missing values matter: {measure}",
        headers={"feature": "Column", "rows": "Rows missing", **({"class": "Class"} if several else {}), **means},
        formats=dict.fromkeys(means, ctx.show),
        most=most,
    )
