"""Phrases that the findings and the exhibits share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen import Context, words
from reportgen.columns import OTHER
from reportgen_plugins.fairness.compute.audit import Audit
from reportgen_plugins.fairness.compute.flips import Flips
from reportgen_plugins.fairness.compute.rates import RARE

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
    """A `ratio` beyond its limit says most; else that of adverse rates, if they are rare or it may be beyond."""
    if not (audit.judgement and audit.pair and audit.judgement.adverse_limit):
        return "ratio"
    row = audit.groups.loc[audit.pair.group]
    is_rare = audit.groups["selected"][audit.pair.reference] < RARE
    is_telling = is_rare or row["adverse_ratio_high"] > audit.judgement.adverse_limit
    return "adverse_ratio" if is_telling and row["ratio_high"] >= audit.limit else "ratio"


def leading_limit(audit: Audit) -> float:
    adverse_limit = audit.judgement.adverse_limit if audit.judgement else None
    return adverse_limit if adverse_limit and leading_ratio(audit) == "adverse_ratio" else audit.limit


def named(groups: Sequence[str]) -> str:
    """Set apart by semicolons, since a group's own name may hold "and" or "or"."""
    if len(groups) > _MOST_NAMED + 1:
        groups = [*groups[:_MOST_NAMED], f"and {len(groups) - _MOST_NAMED:,} others"]
    return "; ".join(groups)


def _among(ctx: Context, audit: Audit, group: str) -> str:
    label = ctx.label(audit.name)
    return f"In the small groups of {label}" if group == OTHER else f"Where {label} is {group}"


def comparison(ctx: Context, audit: Audit) -> str:
    """The leading pair's rates and their ratio, in a sentence."""
    assert audit.pair and audit.judgement
    row, reference = audit.groups.loc[audit.pair.group], audit.groups.loc[audit.pair.reference]
    measure = leading_ratio(audit)
    outcome, key, side = ("favourable", "rate", "under") if measure == "ratio" else ("adverse", "selected", "over")
    name = "an adverse impact ratio" if measure == "ratio" else "a ratio"
    beyond = f", clearly {side} {leading_limit(audit):.3g}" if audit.judgement.beyond else ""
    return (
        f"{_among(ctx, audit, audit.pair.group)}, {rate(row[key])} get the {outcome} outcome, against "
        f"{rate(reference[key])} for {audit.pair.reference}: {name} of {ratio_with_interval(row, measure)}{beyond}."
    )


def other_groups(audit: Audit) -> list[str]:
    """To follow `comparison`: a sentence on the column's groups as a whole, if there is more to say."""
    assert audit.judgement
    if beyond := audit.judgement.beyond:
        return [f"Also beyond the limit: {named(beyond[1:])}."] if beyond[1:] else []
    if audit.judgement.unsettled:
        return [f"Not judged: {named(audit.judgement.unsettled)}."]
    every = "That is" if len(audit.groups) == 2 else "Every group compared is"
    return [f"{every} within the limit of {leading_limit(audit):.3g}."]


def standing(ctx: Context, audit: Audit) -> str:
    return " ".join([comparison(ctx, audit), *other_groups(audit)]) if audit.judgement else _plain_rates(ctx, audit)


def _plain_rates(ctx: Context, audit: Audit) -> str:
    assert audit.pair
    group, reference = audit.pair.group, audit.pair.reference
    if "selected" in audit.groups:
        own, other = map(rate, audit.groups["selected"][[group, reference]])
        how = "selected" if ctx.predicts.selects else f"put in “{ctx.class_names[ctx.predicts.selected_class]}”"
        return f"{_among(ctx, audit, group)}, {own} are {how}, against {other} for {reference}."
    own, other = map(ctx.show, audit.groups["predicted"][[group, reference]])
    return f"{_among(ctx, audit, group)}, the mean prediction is {own}, against {other} for {reference}."


def effect(ctx: Context, flips: Flips, after: Flips | None = None) -> str:
    """To follow "changing only sex". The count of decisions is not repeated `after` another of the same rows."""
    if after and after.flipped is not None and after.n_rows == flips.n_rows and flips.flipped:
        return f"flips {flips.flipped:,}"
    move = f"moves a prediction by {ctx.show_change(flips.mean_move, signed=False)} on average"
    if flips.flipped is None:
        return move
    decisions = f"{'a sample of ' if flips.n_rows < ctx.n_rows else ''}{words.count(flips.n_rows, 'decision')}"
    return f"flips {flips.flipped:,} of {decisions}" if flips.flipped else f"flips none of {decisions}, but {move}"
