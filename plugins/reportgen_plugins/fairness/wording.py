"""Phrases that the findings and the exhibits share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from reportgen import Context, impact, words
from reportgen.columns import OTHER
from reportgen_plugins.fairness.compute.audit import Audit
from reportgen_plugins.fairness.compute.cutoffs import nearby
from reportgen_plugins.fairness.compute.flips import Flips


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
    interval = f" ({ratio(row[f'{measure}_low'])} to {ratio(row[f'{measure}_high'])})"
    return _ratio_or_bound(row, measure) + ("" if math.isinf(row[measure]) else interval)


def _ratio_or_bound(row: Mapping[str, Any], measure: str) -> str:
    """Over a rate of 0, only the interval's lower end says anything."""
    return f"at least {ratio(row[f'{measure}_low'])}" if math.isinf(row[measure]) else ratio(row[measure])


def leading_ratio(audit: Audit) -> str:
    """A `ratio` beyond its limit says most; else that of adverse rates, if they are rare or it may be beyond."""
    if not (audit.judgement and audit.pair and audit.judgement.adverse_limit):
        return "ratio"
    row = audit.groups.loc[audit.pair.group]
    is_rare = audit.groups["selected"][audit.pair.reference] < impact.RARE_ADVERSE
    is_telling = is_rare or row["adverse_ratio_high"] > audit.judgement.adverse_limit
    return "adverse_ratio" if is_telling and row["ratio_high"] >= audit.limit else "ratio"


def leading_limit(audit: Audit) -> float:
    return limit_on(audit, leading_ratio(audit))


def limit_on(audit: Audit, measure: str) -> float:
    adverse_limit = audit.judgement.adverse_limit if audit.judgement else None
    return adverse_limit if adverse_limit and measure == "adverse_ratio" else audit.limit


def _by_limit(
    audit: Audit, groups: Sequence[str], on_adverse_rates: Sequence[bool], *, with_intervals: bool = False
) -> Iterator[tuple[str, str]]:
    """Each limit in words, and the groups that it bears on, with their ratios."""
    for measure, name in (("ratio", "the impact ratio"), ("adverse_ratio", "the ratio of adverse rates")):
        own = [group for group, is_on in zip(groups, on_adverse_rates, strict=True) if is_on == (measure != "ratio")]
        if own:
            each = [
                f"{group}, with {ratio_with_interval(row, measure)}"
                if with_intervals
                else f"{group} ({_ratio_or_bound(row, measure)})"
                for group, row in audit.groups.loc[own].iterrows()
            ]
            yield f"the limit of {limit_on(audit, measure):.3g} on {name}", words.listed_apart(each)


def unsettled(audit: Audit) -> Iterator[tuple[str, str]]:
    """Where adverse rates are judged, theirs is the stricter limit."""
    assert audit.judgement
    groups, limit = audit.judgement.unsettled, audit.judgement.adverse_limit or math.inf
    return _by_limit(audit, groups, (audit.groups["adverse_ratio_high"][groups] > limit).tolist())


def _among(ctx: Context, audit: Audit, group: str) -> str:
    label = ctx.label(audit.name)
    return f"In the small groups of {label}" if group == OTHER else f"Where {label} is {group}"


def comparison(ctx: Context, audit: Audit) -> str:
    """The leading pair's rates and their ratio, and that to the next reference if it has one."""
    assert audit.pair and audit.judgement
    row, reference = audit.groups.loc[audit.pair.group], audit.groups.loc[audit.pair.reference]
    measure = leading_ratio(audit)
    outcome, key, side = ("favourable", "rate", "under") if measure == "ratio" else ("adverse", "selected", "over")
    name = "an adverse impact ratio" if measure == "ratio" else "a ratio of adverse rates"
    limit = ""  # if all groups are within it, `other_groups` gives it
    if audit.judgement.beyond:
        limit = f", clearly {side} {leading_limit(audit):.3g}"
    elif audit.judgement.unsettled:
        limit = f", where the limit is {leading_limit(audit):.3g}"
    return (
        f"{_among(ctx, audit, audit.pair.group)}, {rate(row[key])} get the {outcome} outcome, against "
        f"{rate(reference[key])} for {audit.pair.reference}: {name} of {ratio_with_interval(row, measure)}{limit}."
        f"{_against_next(audit)}"
    )


def _against_next(audit: Audit) -> str:
    if (other := audit.next_reference) is None:
        return ""
    return (
        f" Against {other.group}, where {rate(audit.groups['selected'][other.group])} get the adverse outcome, the "
        f"ratio of adverse rates is {ratio_with_interval(other.ratios, 'adverse_ratio')}."
    )


def other_groups(audit: Audit) -> list[str]:
    """To follow `comparison`: a sentence on the column's groups as a whole, if there is more to say."""
    assert audit.judgement
    if beyond := audit.judgement.beyond:
        return [*_also_beyond(audit, beyond)]
    if audit.judgement.unsettled:
        return [f"Not judged against {limit}: {groups}." for limit, groups in unsettled(audit)]
    every = "That is" if len(audit.groups) == 2 else "Every group compared is"
    return [f"{every} within the limit of {leading_limit(audit):.3g}."]


def _also_beyond(audit: Audit, beyond: Sequence[str]) -> Iterator[str]:
    rows = audit.groups.loc[list(beyond)]
    on_adverse_rates = rows["ratio_high"] >= audit.limit
    for limit, groups in _by_limit(audit, beyond[1:], on_adverse_rates.tolist()[1:], with_intervals=True):
        yield f"Also beyond {limit}, against {audit.groups['reference'].idxmax()}: {groups}."
    # The worst treated are told by their impact ratios, so the highest ratio of adverse rates would go unsaid.
    if on_adverse_rates.any() and not on_adverse_rates.all():
        worst = rows["rate"][~on_adverse_rates].idxmin()
        yield f"For {worst}, that ratio is {ratio_with_interval(rows.loc[worst], 'adverse_ratio')}."


def cases_missed(ctx: Context, audit: Audit) -> Iterator[str]:
    """A group that is seldom selected may seem well treated, while its cases go unfound."""
    if (missed := audit.missed) and (events := impact.events(ctx)):
        found = words.percent(missed.recall) if missed.recall else "none"
        yield (
            f"{_among(ctx, audit, missed.group)}, the model finds {found} of the {missed.n_cases:,} rows of "
            f"“{events.name}”, against {words.percent(missed.elsewhere)} elsewhere (recall)."
        )


def standing(ctx: Context, audit: Audit) -> str:
    if not audit.judgement:
        return " ".join([_plain_rates(ctx, audit), *cases_missed(ctx, audit)])
    return " ".join(
        [comparison(ctx, audit), *other_groups(audit), *cases_missed(ctx, audit), *_at_nearby_cutoffs(ctx, audit)]
    )


def past_limit_nearby(audit: Audit) -> tuple[pd.DataFrame, int]:
    """The nearby cut-offs at which the pair's ratio is past a limit, and how many were tried."""
    if audit.cutoffs is None:
        return pd.DataFrame(), 0
    others = audit.cutoffs.iloc[nearby(audit.cutoffs)]
    others = others[~others["in_use"]]
    return others[(others["ratio"] < audit.limit) | (others["adverse_ratio"] > others["adverse_limit"])], len(others)


def limits_passed_nearby(audit: Audit, *, with_worst: bool = False) -> str:
    """Each limit with its own count. That on adverse rates moves with the cut-off."""
    past, n_tried = past_limit_nearby(audit)
    under, over = past[past["ratio"] < audit.limit], past[past["adverse_ratio"] > past["adverse_limit"]]
    counts = []
    if len(under):
        worst = f" (down to {ratio(under['ratio'].min())})" if with_worst else ""
        counts.append(f"the impact ratio is under {audit.limit:.3g} at {len(under)}{worst}")
    if len(over):
        limits = " to ".join(dict.fromkeys(f"{end:.3g}" for end in over["adverse_limit"].agg(["min", "max"])))
        worst = f" (up to {ratio(over['adverse_ratio'].max())})" if with_worst else ""
        counts.append(f"the ratio of adverse rates is over its limit of {limits} at {len(over)}{worst}")
    return f"of {words.count(n_tried, 'nearby cut-off')}, {' and '.join(counts)}"


def _at_nearby_cutoffs(ctx: Context, audit: Audit) -> Iterator[str]:
    """A ratio that passes may owe that to just where the cut-off falls."""
    assert audit.judgement
    past, _ = past_limit_nearby(audit)
    if not (audit.judgement.beyond or past.empty):
        passed = limits_passed_nearby(audit, with_worst=True)
        yield f"By {ctx.label(audit.name)}, {pair(audit)}: {passed}, not tested against chance."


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
        return f"flips {flips.flipped:,}{_at_values(flips)}"
    furthest = f", at whichever of {flips.n_values} values moves it most" if flips.n_values > 2 else ""
    move = f"moves a prediction by {ctx.show_change(flips.mean_move, signed=False)} on average{furthest}"
    if flips.flipped is None:
        return move
    decisions = f"{'a sample of ' if flips.n_rows < ctx.n_rows else ''}{words.count(flips.n_rows, 'decision')}"
    if not flips.flipped:
        return f"flips none of {decisions}, but {move}"
    return f"flips {flips.flipped:,} of {decisions}{_at_values(flips)}"


def _at_values(flips: Flips) -> str:
    """Of two values, each row has only one other to try."""
    if flips.n_values <= 2:
        return ""
    most = f" ({flips.most_at_one:,} at {flips.strongest})" if flips.strongest else ""
    return f" at one or more of {flips.n_values} values tried{most}"
