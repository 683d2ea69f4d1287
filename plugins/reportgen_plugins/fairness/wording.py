"""Phrases that the findings and the exhibits share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen import Context, words
from reportgen.columns import OTHER
from reportgen_plugins.fairness.compute.audit import Audit
from reportgen_plugins.fairness.compute.flips import Flips

_MOST_NAMED = 3


def rate(share: float) -> str:
    """Rare outcomes get another decimal."""
    return words.percent(share, 2 if 0 < round(min(share, 1 - share), 9) < 0.01 else 1)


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


def leading_limit(audit: Audit) -> float:
    return audit.limit if leading_ratio(audit) == "ratio" else 1 / audit.limit


def named(groups: Sequence[str]) -> str:
    """Set apart by semicolons, since a group's own name may hold "and" or "or"."""
    if len(groups) > _MOST_NAMED + 1:
        groups = [*groups[:_MOST_NAMED], f"and {len(groups) - _MOST_NAMED:,} others"]
    return "; ".join(groups)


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
        side = "under" if leading_ratio(audit) == "ratio" else "over"
        others = audit.judgement.beyond[1:]
        also = f" Also beyond the limit: {named(others)}." if others else ""
        return f"{comparison(ctx, audit)}, clearly {side} {leading_limit(audit):.3g}.{also}"
    if unsettled := audit.judgement.unsettled:
        return f"{comparison(ctx, audit)}. Too few rows to judge: {named(unsettled)}."
    every = "That is" if len(audit.groups) == 2 else "Every group compared is"
    return f"{comparison(ctx, audit)}. {every} within the limit of {leading_limit(audit):.3g}."


def _plain_rates(ctx: Context, audit: Audit) -> str:
    assert audit.pair
    group, reference = audit.pair.group, audit.pair.reference
    if "selected" in audit.groups:
        own, other = map(rate, audit.groups["selected"][[group, reference]])
        how = "selected" if ctx.predicts.selects else f"put in “{ctx.class_names[ctx.predicts.selected_class]}”"
        return f"{own} of {rows_of(ctx, audit, group)} are {how}, and {other} where it is {reference}."
    own, other = map(ctx.show, audit.groups["predicted"][[group, reference]])
    return f"The mean prediction is {own} for {rows_of(ctx, audit, group)}, and {other} where it is {reference}."


def effect(ctx: Context, flips: Flips) -> str:
    """To follow "changing only sex"."""
    move = f"moves a prediction by {ctx.show_change(flips.mean_move, signed=False)} on average"
    if flips.flipped is None:
        return move
    decisions = f"{'a sample of ' if flips.n_rows < ctx.n_rows else ''}{words.count(flips.n_rows, 'decision')}"
    return f"flips {flips.flipped:,} of {decisions}" if flips.flipped else f"flips none of {decisions}, but {move}"
