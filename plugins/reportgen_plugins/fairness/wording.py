"""Phrases that the findings and the exhibits share."""

import math
from collections.abc import Mapping
from typing import Any

from reportgen import Context, words
from reportgen.columns import OTHER
from reportgen_plugins.fairness.compute.audit import Audit
from reportgen_plugins.fairness.compute.flips import Flips


def rate(share: float) -> str:
    """Rare outcomes get another decimal."""
    return words.percent(share, 2 if 0 < min(share, 1 - share) < 0.01 else 1)


def pair(audit: Audit) -> str:
    assert audit.pair
    return f"{audit.pair.group} against {audit.pair.reference}"


def ratio(value: float) -> str:
    return f"{value:.2f}" if math.isfinite(value) and value < 10 else words.number(value, 2)


def ratio_with_interval(row: Mapping[str, Any], measure: str) -> str:
    if row["reference"]:
        return "reference"
    return f"{ratio(row[measure])} ({ratio(row[f'{measure}_low'])} to {ratio(row[f'{measure}_high'])})"


def leading_ratio(audit: Audit) -> str:
    """Which ratio says most: that of adverse rates, if they are rare and the other is not beyond its limit."""
    if not (audit.judgement and audit.pair and audit.judgement.is_rare):
        return "ratio"
    return "ratio" if audit.groups["ratio_high"][audit.pair.group] < audit.limit else "adverse_ratio"


def rows_of(ctx: Context, audit: Audit, group: str) -> str:
    label = ctx.label(audit.name)
    return f"rows in the small groups of {label}" if group == OTHER else f"rows where {label} is {group}"


def comparison(ctx: Context, audit: Audit) -> str:
    """The leading pair's rates and their ratio, as a sentence without its stop."""
    assert audit.pair
    row, reference = audit.groups.loc[audit.pair.group], audit.groups.loc[audit.pair.reference]
    measure = leading_ratio(audit)
    outcome, key = ("favourable", "rate") if measure == "ratio" else ("adverse", "selected")
    return (
        f"{rate(row[key])} of {rows_of(ctx, audit, audit.pair.group)} get the {outcome} outcome, against "
        f"{rate(reference[key])} where it is {audit.pair.reference}: "
        f"a ratio of {ratio_with_interval(row, measure)}"
    )


def standing(ctx: Context, audit: Audit) -> str:
    """How the leading pair compares, and whether any group is beyond the limit."""
    assert audit.pair
    if audit.judgement is None:
        return _plain_rates(ctx, audit)
    if audit.judgement.beyond:
        return f"{comparison(ctx, audit)}, which is clearly beyond the limit."
    if unsettled := audit.judgement.unsettled:
        return f"{comparison(ctx, audit)}. Too few rows to judge: {words.listed(unsettled, 3)}."
    every = "That is" if len(audit.groups) == 2 else "Every group compared is"
    return f"{comparison(ctx, audit)}. {every} within the limit."


def _plain_rates(ctx: Context, audit: Audit) -> str:
    assert audit.pair
    group, reference = audit.pair.group, audit.pair.reference
    if "selected" in audit.groups:
        own, other = map(rate, audit.groups["selected"][[group, reference]])
        return f"{own} of {rows_of(ctx, audit, group)} are selected, and {other} where it is {reference}."
    own, other = map(ctx.show, audit.groups["predicted"][[group, reference]])
    return f"The mean prediction is {own} for {rows_of(ctx, audit, group)}, and {other} where it is {reference}."


def effect(ctx: Context, flips: Flips) -> str:
    """To follow "changing only sex"."""
    move = f"moves a prediction by {ctx.show_change(flips.mean_move, signed=False)} on average"
    if flips.flipped is None:
        return move
    decisions = f"{'a sample of ' if flips.n_rows < ctx.n_rows else ''}{words.count(flips.n_rows, 'decision')}"
    return f"flips {flips.flipped:,} of {decisions}" if flips.flipped else f"flips none of {decisions}, but {move}"
