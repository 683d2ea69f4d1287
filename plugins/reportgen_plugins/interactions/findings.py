"""How each pair is read, which pairs become findings, and the section's summary."""

from collections.abc import Mapping
from typing import Literal

from reportgen import Context, Figure, Finding, shared, words
from reportgen_plugins.interactions.compute.pairs import (
    MATERIAL_SHARE,
    WORTH_TRACING,
    Decomposition,
    Pair,
    PartialDependences,
)

FEWEST_ROWS_TO_MEASURE = 10
_FEWEST_ROWS_TO_JUDGE = 30
_LEAST_NET_FRACTION = 0.5  # below this, the allowance accounts for most of a pair
_CONFIRMING_T = 3.5
_MOST_INVOLVED = 3
_MOST_FINDINGS = 2

PairReading = Literal["strong", "confirmed", "modest", "uncertain", "slight", "within allowance", "maybe memorised"]
Readings = Mapping[Pair, PairReading]  # the strongest pair first

_IF_RELATED = ", or arise because the effects of related columns do not add up exactly."
_CAVEATS = {
    "uncertain": ", but few rows stand behind that",
    "within allowance": ", which this kind of model can show where the effects only add",
}


def obstacle(ctx: Context, dependences: PartialDependences) -> str | None:
    """The summary, if there is no pair to measure."""
    if ctx.has_model and len(ctx.features) < 2:
        return "The model takes one column, so there is no pair to act together."
    if dependences.n_rows < FEWEST_ROWS_TO_MEASURE:
        return f"With only {words.count(dependences.n_rows, 'row')}, no pair can be measured."
    if not dependences.prediction_varies:
        return "The prediction is the same for every row tried, so no pair can be measured."
    return _on_a_sum_of_terms(ctx) if ctx.explainer.capabilities.additive else None


def _on_a_sum_of_terms(ctx: Context) -> str:
    scale = ctx.explainer.raw_scale
    on_scale = f"on its raw scale ({scale}), " if scale else ""
    if ctx.explainer.capabilities.exact:
        text = f"None: {on_scale}the model is a sum of one term for each column."
    else:
        text = f"None was found: {on_scale}the model acted as a sum of one term for each column on every row tried."
    return f"{text} That does not show that the columns act separately on the outcome itself."


def reading_of(ctx: Context, dependences: PartialDependences, pair: Pair, strong: float) -> PairReading:
    is_material = pair.net_share >= MATERIAL_SHARE
    is_large = pair.net_share >= strong
    is_within_allowance = pair.net_fraction < _LEAST_NET_FRACTION
    if (is_material or is_large) and dependences.distinct_rows < _FEWEST_ROWS_TO_JUDGE:
        return "uncertain"
    memorised = shared.memorised_share(ctx)
    if memorised and pair.measured.share >= MATERIAL_SHARE and pair.net_share - memorised < strong:
        return "maybe memorised"
    if is_large and dependences.split_half_share(pair) >= strong / 2:
        return "strong"
    is_held_out = ctx.has_y and not ctx.out_of_fold  # outcomes confirm whatever a model has memorised of them
    if is_material and not is_within_allowance and is_held_out and dependences.residual_t(pair) > _CONFIRMING_T:
        return "confirmed"
    if is_large:
        return "uncertain"
    if pair.measured.share < MATERIAL_SHARE:
        return "slight"
    return "within allowance" if is_within_allowance else "modest"


def worth_drawing(readings: Readings) -> list[Pair]:
    """Established pairs, then possible ones."""
    possible = [pair for pair, reading in readings.items() if reading in ("modest", "uncertain")]
    return [*_established(readings), *possible]


def strong_interactions(
    ctx: Context, readings: Readings, figures: Mapping[Pair, Figure], strong: float
) -> list[Finding]:
    return [
        Finding(
            "strong-interaction",
            "note",
            f"{pair_label(ctx, pair)} each change the other's effect{ctx.predicts.for_class('on')}. Together they "
            f"move the prediction by about {show_size(ctx, pair)} beyond their separate effects, which is "
            f"{_show_share(pair)} of its variance. Read them as a pair, and check that it makes sense.",
            [pair.first, pair.second],
            evidence=figures[pair].name if pair in figures else "pairs",
            value=pair.net_share,
            limit=strong if readings[pair] == "strong" else MATERIAL_SHARE,
        )
        for pair in _established(readings)[:_MOST_FINDINGS]
    ]


def summary(ctx: Context, readings: Readings, parts: Decomposition) -> str:
    established = _established(readings)
    if shared.memorised_share(ctx):
        return _on_memorised_rows(ctx, established, parts)
    on_pairs = _on_established(ctx, established) if established else _on_the_largest(ctx, readings, parts)
    return " ".join(filter(None, [on_pairs, _on_additivity(ctx, parts), _on_the_rest(parts), _on_involved(ctx, parts)]))


def largest(readings: Readings) -> Pair:
    """By the share that is printed, which is before any allowance."""
    return max(readings, key=lambda pair: pair.measured.share)


def pair_label(ctx: Context, pair: Pair) -> str:
    return ctx.labels([pair.first, pair.second])


def show_size(ctx: Context, pair: Pair) -> str:
    if scale := ctx.explainer.raw_scale:
        return f"{words.number(pair.measured.strength)} ({scale})"
    return ctx.predicts.show_change(pair.measured.strength, signed=False)


def _show_share(pair: Pair) -> str:
    return words.percent(pair.measured.share)


def _established(readings: Readings) -> list[Pair]:
    return [pair for pair, reading in readings.items() if reading in ("strong", "confirmed")]


def _on_established(ctx: Context, pairs: list[Pair]) -> str:
    sentence = f"{pair_label(ctx, pairs[0])} act together ({_show_share(pairs[0])} of the prediction's variance)"
    if len(pairs) > 1:
        sentence += f", as do {pair_label(ctx, pairs[1])} ({_show_share(pairs[1])})"
    if len(pairs) > 2:
        sentence += f" and {words.count(len(pairs) - 2, 'other pair')}"
    return f"{sentence}."


def _on_memorised_rows(ctx: Context, established: list[Pair], parts: Decomposition) -> str:
    """Only a pair too large to be memorised noise is named."""
    on_pairs = _on_established(ctx, established) if established else "No pair can be told from that noise."
    return (
        "These figures are of training rows, where noise that the model has memorised passes for interaction: on new "
        f"rows, separate effects tend to explain more. {on_pairs} {_on_additivity(ctx, parts)}"
    )


def _on_the_largest(ctx: Context, readings: Readings, parts: Decomposition) -> str:
    if not readings:
        return "No pair of columns was found to act together."
    pair, first = largest(readings), next(iter(readings))
    among = f"Of the {words.count(parts.n_pairs, 'pair')} measured, none" if parts.n_pairs > 1 else "No pair"
    text = (
        f"{among} is shown to act together strongly: the largest is {pair_label(ctx, pair)}, "
        f"at {_show_share(pair)} of the prediction's variance{_CAVEATS.get(readings[pair], '')}."
    )
    if first is not pair and first in worth_drawing(readings):
        text += (
            f" With possible artefacts discounted, {pair_label(ctx, first)} come first ({_show_share(first)})"
            f"{_CAVEATS.get(readings[first], '')}."
        )
    return text


def _on_additivity(ctx: Context, parts: Decomposition) -> str:
    whose = f"the {parts.n_summed} leading columns'" if parts.n_summed < parts.n_used else "the columns'"
    scale = f", judged on its raw scale ({ctx.explainer.raw_scale})" if ctx.explainer.raw_scale else ""
    for_class = ctx.predicts.for_class()
    whole = f"the variance of the score{for_class}" if for_class else "the prediction's variance"
    return f"Adding up {whose} separate effects explains {words.percent(round(parts.separate, 6))} of {whole}{scale}."


def _on_the_rest(parts: Decomposition) -> str:
    if 1 - parts.separate < WORTH_TRACING:
        return ""
    if parts.unexplained < MATERIAL_SHARE:
        return f"The {'pairs measured explain' if parts.n_pairs > 1 else 'pair measured explains'} the rest."
    places = []
    if n_left_out := parts.n_used - parts.n_summed:
        places.append(f"the {words.count(n_left_out, 'other column')}")
    if parts.n_unmeasured_pairs:
        places.append(f"the {words.count(parts.n_unmeasured_pairs, 'pair')} not measured")
    places.append("three or more columns acting together")
    separate, with_pairs = (round(share, 2) for share in (parts.separate, parts.separate + parts.in_pairs))
    opening = f"With the measured pairs it is {words.percent(with_pairs, 0)}. " if with_pairs > separate else ""
    where = words.listed((f"in {place}" for place in places), last="or")
    return f"{opening}The other {words.percent(1 - with_pairs, 0)} may lie {where}{_IF_RELATED}"


def _on_involved(ctx: Context, parts: Decomposition) -> str:
    named = [
        f"{ctx.label(name)} ({words.percent(measured.share)}{'' if rank else ' of the variance'})"
        for rank, (name, measured) in enumerate(list(parts.involved.items())[:_MOST_INVOLVED])
        if measured.share >= MATERIAL_SHARE
    ]
    if not named:
        return ""
    verb = words.agree(named, "is", "are")
    return f"Of the leading columns, {words.listed(named)} {verb} most involved in interactions."
