"""The verdicts in words, and what could not be checked."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen import Comparison, Contender, words
from reportgen_plugins.difference.compute.paired import ComparedRows, Duel, Paired, measured, suits
from reportgen_plugins.difference.compute.setbacks import SetbackSearch
from reportgen_plugins.difference.wording import (
    both_values,
    change_format,
    ideal_text,
    interval_text,
    listed_metrics,
    metric_named,
    second_verdict,
)

_MOST_PERIODS_NAMED = 3


def summary(comparison: Comparison, duels: Sequence[Duel], rows: ComparedRows) -> str:
    sentences = [_verdict(comparison, duel) + _on_levels(comparison, duel) + _over_time(duel) for duel in duels]
    winners = [duel for duel in duels if duel.headline.verdict == "better"]
    if len(winners) > 1 and len({duel.headline.metric.name for duel in winners}) == 1:
        best = max(winners, key=lambda duel: duel.headline.gain.value)
        sentences.append(
            f"{best.challenger.label} gains the most, though challengers are not tested against each other."
        )
    if rows.are_training_rows:
        sentences.insert(0, "These are the training rows, so what follows shows only how closely each model fits them.")
    return " ".join(sentences)


def _on_levels(comparison: Comparison, duel: Duel) -> str:
    if (levels := duel.levels) is None:
        return ""
    ctx = comparison.ctx
    sides = [(duel.challenger.label, levels.challenger), (comparison.incumbent.label, levels.incumbent)]
    (nearer, near), (further, far) = sides if levels.is_challenger_nearer else sides[::-1]
    text = (
        f" The level of {nearer} is nearer on these rows: it predicts {ctx.show(near)} on average and {further} "
        f"{ctx.show(far)}, against an actual {ctx.show(levels.actual)}."
    )
    shown = (duel.results.get(name) for name in dict.fromkeys([duel.headline.metric.name, *listed_metrics(comparison)]))
    flattered = [(one, one.at_same_level) for one in shown if one and one.at_same_level is not None]
    if not flattered:
        return text
    (first, value), show = flattered[0], ctx.predicts.show_metric
    return (
        f"{text} Most or all of the lead of {further} in {words.listed([one.metric.label for one, _ in flattered], 3)} "
        f"comes from that gap: at the level of {comparison.incumbent.label}, the {first.metric.label} of "
        f"{duel.challenger.label} would be {show(first.metric, value)} against {show(first.metric, first.incumbent)}."
    )


def _over_time(duel: Duel) -> str:
    if duel.is_identical or not duel.periods:
        return ""
    parts = [
        f"clearly {side} in {words.listed(labels) if len(labels) <= _MOST_PERIODS_NAMED else len(labels)}"
        for side in ("better", "worse")
        if (labels := [label for label, result in duel.periods.items() if result.verdict == side])
    ]
    found = ", and ".join(parts) or "clearly better or worse in none"
    return f" Of {words.count(len(duel.periods), 'period')}, {duel.challenger.label} is {found}."


def on_slices(searches: Sequence[SetbackSearch]) -> Iterator[str]:
    for search in searches:
        if search.setbacks:
            yield f"{search.challenger.label} is clearly worse in {words.count(len(search.setbacks), 'slice')}."
    if clean := [search.challenger.label for search in searches if search.metric and not search.setbacks]:
        caveat = f", though {few} could reveal only a glaring one" if (few := _too_few(searches)) else ""
        labels = words.listed(clean, last="or")
        yield f"A search of short rules confirmed no slice in which {labels} is clearly worse{caveat}."


def _too_few(searches: Sequence[SetbackSearch]) -> str:
    """Every search is of the same rows."""
    return next((search.too_few for search in searches if search.too_few), "")


def gaps(comparison: Comparison, duels: Sequence[Duel], searches: Sequence[SetbackSearch]) -> list[str]:
    contenders = comparison.contenders
    found = []
    if not comparison.incumbent.ctx.has_train and not all(one.ctx.out_of_fold for one in contenders):
        found.append("Whether these rows are new to every model was not checked, as no training rows were given.")
    if points := [one.label for one in contenders if one.ranks_only]:
        found.append(
            f"The scores of {words.listed(points)} are not probabilities, so only their order and cut-off count."
        )
    for duel in duels:
        if unmeasured := [
            name for name in comparison.ctx.config.thresholds if not _is_measurable(comparison, name, duel.challenger)
        ]:
            found.append(
                f"{duel.challenger.label} cannot be held to the owner's threshold for {words.listed(unmeasured)}."
            )
    aims = defaultdict(list)
    for one in contenders:
        if one.ctx.has_model:
            aims[one.ctx.predicts.quantile_aimed_at].append(one.label)
    if len(aims) > 1:
        each = [f"{words.listed(labels)} at the {_aim(level)}" for level, labels in aims.items()]
        metric = duels[0].headline.metric
        found.append(f"The models aim at different things: {'; '.join(each)}. All are judged by {metric.label}.")
    if few := _too_few(searches):
        found.append(f"{few} could reveal only a glaring slice in which a challenger is worse.")
    return found + [
        f"Slices where {search.challenger.label} is worse were not sought, since {search.obstacle}."
        for search in searches
        if search.obstacle
    ]


def _is_measurable(comparison: Comparison, name: str, contender: Contender) -> bool:
    metric, every = metric_named(comparison, name), np.arange(comparison.ctx.n_rows)
    return suits(metric, contender) and not math.isnan(measured(comparison, contender, metric, every).value)


def _aim(quantile: float | None) -> str:
    if quantile is None:
        return "mean"
    return "median" if quantile == 0.5 else f"{words.percent(quantile)} quantile"


def _verdict(comparison: Comparison, duel: Duel) -> str:
    result, new, old = duel.headline, duel.challenger.label, comparison.incumbent.label
    if duel.is_identical and not result.gain.value:
        return f"{new} gives the same predictions as {old} on every row."
    by = f"by {result.metric.label}"
    side = "better" if result.gain.value > 0 else "worse"
    low, high = result.gain_interval
    size = change_format(comparison, result, signed=False)
    evidence = f": {_evidence(comparison, result)}" if len(comparison.challengers) == 1 else ""  # or else in a table
    if not (result.difference.value or result.difference.error):
        sentence = f"{new} has the same {result.metric.label} as {old} on these rows."
    elif result.verdict == side:
        sentence = f"{new} is clearly {side} than {old} {by}{evidence}."
    elif result.verdict == "slight":
        sentence = (
            f"{new} is {side} than {old} {by}, but by less than the {size(result.margin)} that it takes to matter"
            f"{evidence}."
        )
    else:
        sentence = f"There is no clear difference between {new} and {old} {by}{evidence}."
        if low > 0 or high < 0:
            sentence += f" That leans towards {new if low > 0 else old}, but a verdict needs firmer evidence."
        if high > 0:
            loss = f", and a loss of more than {size(-low)}" if low < 0 else ""
            sentence += f" These rows rule out a gain of more than {size(high)}{loss}."
    if second := second_verdict(duel):
        but = "But its" if result.verdict != "unclear" else "Its"
        sentence += f" {but} probabilities are clearly {second.verdict}, by the {second.metric.label}."
    return sentence + _worse_by_others(comparison, duel)


def _worse_by_others(comparison: Comparison, duel: Duel) -> str:
    """What the table calls clearly worse, where the headline does not."""
    others = (duel.results.get(name) for name in listed_metrics(comparison))
    worse = [one for one in others if one and one.verdict == "worse" and one is not second_verdict(duel)]
    if duel.headline.verdict == "worse" or not worse:
        return ""
    named = [
        f"{one.metric.label} ({both_values(comparison, one)}"
        + (f", where {ideal} is ideal)" if (ideal := ideal_text(one.metric)) else ")")
        for one in worse
    ]
    return f" {duel.challenger.label} is clearly worse by {words.listed(named, 3)}."


def _evidence(comparison: Comparison, result: Paired) -> str:
    change = change_format(comparison, result)(result.difference.value)
    what = f"a difference in distance from {ideal}" if (ideal := ideal_text(result.metric)) else "a difference"
    return f"{both_values(comparison, result)}, {what} of {change} (95% interval {interval_text(comparison, result)})"
