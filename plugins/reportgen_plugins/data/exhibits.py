"""The tables and the methods text of the data section."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen import Column, Context, Table, shared, words
from reportgen.digits import in_full
from reportgen.privacy import FEWEST_ROWS, WITHHELD
from reportgen_plugins.data.compute.missing import MissingPattern, compares_classes
from reportgen_plugins.data.compute.sheet import ColumnProfile, NumberRange

_LEVELS_NAMED = 3
_LONGEST_LEVEL = 36
_MOST_PATTERNS_SHOWN = 3


def methods(ctx: Context, profiles: Sequence[ColumnProfile], patterns: Sequence[MissingPattern]) -> str:
    unweighted = "" if ctx.weights_name is None and ctx.use.exposure is None else ", without weights"
    sentences = [
        f"The table counts the rows under review{unweighted}. The ends of a range are rounded, and the values of "
        "identifiers and of levels under five rows are withheld."
    ]
    if patterns:
        is_rate = ctx.predicts.is_class or ctx.use.exposure is not None
        if_rare = ", or half of a rare event's rate," if is_rate else ""
        sentences.append(
            "Where a column is missing in ten rows or more and filled in as often, the target's mean is compared "
            "between the two (informative missingness). A difference counts if it is a quarter of the target's "
            f"standard deviation{if_rare} and is clear of sampling "
            "noise, allowing for the number of columns."
        )
    if any(pattern.matters for pattern in patterns):
        sentences.append("The model misses it if its predictions clearly show less than half of it.")
    if profiles:
        sentences.append("A code for “not known”, such as 999 or a level of its own, is not counted as missing.")
    return " ".join(sentences)


def inputs_table(ctx: Context, profiles: Sequence[ColumnProfile], most: int) -> Table:
    note = ""
    if len(profiles) > most and ctx.has_model:
        by_name = {profile.feature: profile for profile in profiles}
        profiles = [by_name[name] for name in shared.influence(ctx).index]
        note = "The columns with the most influence on the predictions come first."
    records = [
        {
            "feature": profile.feature,
            "type": profile.type,
            "values": _values(ctx, profile),
            "lowest": profile.range.lowest if profile.range else np.nan,
            "highest": profile.range.highest if profile.range else np.nan,
            "missing": profile.missing_share,
            "constant": profile.constant,
        }
        for profile in profiles
    ]
    subject = "The model's inputs" if ctx.has_model else "The columns that describe the rows"
    headers = {"feature": "Column", "type": "Type", "values": "Range or commonest levels"}
    if any(profile.missing_share for profile in profiles):
        headers["missing"] = "Missing"
    return Table(
        "inputs",
        pd.DataFrame(records),
        f"{subject}, in {words.count(ctx.n_rows, 'row')}",
        headers=headers,
        formats={"missing": words.percent},
        most=most,
        note=note,
    )


def missing_table(ctx: Context, patterns: Sequence[MissingPattern]) -> Table:
    records = [
        {
            "feature": pattern.features[0],
            "missing_with": ctx.labels(pattern.features[1:]),
            "rows": int(pattern.rows.sum()),
            "class": None if pattern.class_index is None else ctx.class_names[pattern.class_index],
            "observed_missing": pattern.observed.missing,
            "observed_filled": pattern.observed.filled,
            "predicted_missing": pattern.predicted.missing,
            "predicted_filled": pattern.predicted.filled,
            "matters": pattern.matters,
            "missed": pattern.missed,
        }
        for pattern in patterns
    ]
    means = {
        "observed_missing": "Actual, missing",
        "observed_filled": "Actual, filled in",
        "predicted_missing": "Predicted, missing",
        "predicted_filled": "Predicted, filled in",
    }
    by_class = {"class": "Class"} if compares_classes(ctx) else {}
    measure = "the share of a class" if by_class or not patterns else _compared_measure(ctx, patterns[0])
    n_sampled = len(patterns[0].rows) if patterns else ctx.n_rows
    return Table(
        "missing",
        pd.DataFrame(records),
        f"Where missing values matter: {measure}",
        headers={"feature": "Column", "rows": "Rows missing", **by_class, **means},
        formats=dict.fromkeys(means, ctx.show),
        most=min(sum(pattern.matters for pattern in patterns), _MOST_PATTERNS_SHOWN),
        note=f"In a sample of {n_sampled:,} rows." if n_sampled < ctx.n_rows else "",
    )


def _compared_measure(ctx: Context, pattern: MissingPattern) -> str:
    if pattern.class_index is None:
        return f"the average of {ctx.target}"
    return f"how often {ctx.target} is “{ctx.class_names[pattern.class_index]}”"


def _values(ctx: Context, profile: ColumnProfile) -> str:
    if profile.withheld:
        return WITHHELD
    if profile.n_filled < FEWEST_ROWS:
        return "too few values to show" if profile.n_filled else "always missing"
    if profile.type == "number":
        # Only a column that the owner describes has words, and there may be 20,000 others.
        worded = ctx.column(profile.feature) if str(profile.feature) in ctx.config.columns else None
        return _range(worded, profile.range, profile.unit) if profile.range else "infinite"
    column = ctx.column(profile.feature)
    if column.kind == "category":
        return _levels(column)
    numbers = column.numbers()
    return " to ".join(dict.fromkeys(map(column.show, (np.nanmin(numbers), np.nanmax(numbers)))))


def _range(worded: Column | None, numbers: NumberRange, unit: str) -> str:
    def written(number: float) -> str:
        return worded.show(number) if worded and worded.word(number) else in_full(number, commas=not numbers.are_years)

    low, high = written(numbers.lowest), written(numbers.highest)
    span = f"{low} to {high}"
    if low == high:
        span = f"about {low}" if numbers.varies else f"always {low}"
    remarks = [f"{span} {unit}".strip()]
    for code, share in numbers.placeholder_shares.items():
        remarks.append(f"{written(code)} stands apart, in {words.percent(share)}")
    if numbers.n_infinite:
        remarks.append(f"{numbers.n_infinite:,} infinite")
    return "; ".join(remarks)


def _levels(column: Column) -> str:
    counts = column.counts
    common = counts[counts >= FEWEST_ROWS].head(_LEVELS_NAMED)
    if common.empty:
        return f"{words.count(len(counts), 'level')}, each under {FEWEST_ROWS} rows"
    names = words.shortened(map(column.show, common.index), _LONGEST_LEVEL)
    shares = map(words.percent, common / len(column.values))
    text = ", ".join(f"{name} ({share})" for name, share in zip(names, shares, strict=True))
    n_others = len(counts) - len(common)
    return f"{text} and {n_others:,} more" if n_others else text
