"""The verdicts in words: the summary, the findings and the gaps."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen import Comparison, Contender, Finding, metrics, words
from reportgen.metrics import Metric
from reportgen_plugins.difference.compute.levels import bias_of
from reportgen_plugins.difference.compute.paired import ComparedRows, Duel, Paired, impossible_of, measured, suits
from reportgen_plugins.difference.compute.setbacks import SetbackSearch, least_rise

_BELOW_GUESSING = 0.45  # AUC
_NEAR_PERFECT = 0.1  # of the incumbent's error, or of its shortfall from a perfect score
_FAR_WORSE = 3  # times the incumbent's error
_MOST_PERIODS_NAMED = 3
_ROUNDING = 1e-12


def change_format(comparison: Comparison, result: Paired, *, signed: bool = True) -> Callable[[float], str]:
    """With the digits that the interval needs, and the metric's unit."""
    low, high = result.interval
    if result.is_relative:
        return _share_format((high - low) / 2, result.incumbent, signed=signed)
    factor = 100 if result.metric.scale in ("rate", "relative") else 1
    reach = factor * (high - low) / 2
    # Two digits of the interval's half-width, and for a score no fewer than its own value has.
    size = reach or factor * abs(result.difference.value)
    if result.metric.scale in ("rate", "relative", "index", "fit", "ratio"):
        size = float(np.clip(size, factor * 0.005, factor * 0.05))
    place = 1 - math.floor(math.log10(size)) if size else 0
    decimals = max(place, 0)
    unit = "points" if factor > 1 else comparison.ctx.predicts.unit_of(result.metric)

    def show(change: float) -> str:
        rounded = round(factor * change, place if result.metric.is_own else decimals)
        sign = "−" if rounded < 0 else "+" if rounded and signed else ""
        return f"{sign}{abs(rounded):,.{decimals}f} {unit}".strip()

    return show


def _share_format(reach: float, whole: float, *, signed: bool) -> Callable[[float], str]:
    decimals = 0 if reach >= 0.1 * whole else 1 if reach >= 0.005 * whole else 2

    def show(change: float) -> str:
        rounded = round(100 * change / whole, decimals)
        sign = "−" if rounded < 0 else "+" if rounded and signed else ""
        return f"{sign}{abs(rounded):,.{decimals}f}%"

    return show


def interval_text(comparison: Comparison, result: Paired) -> str:
    show = change_format(comparison, result)
    low, high = map(show, result.interval)
    return f"{low.partition(' ')[0]} to {high}"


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


def ideal_text(metric: Metric) -> str:
    """Empty, unless the best value lies in the middle."""
    if metric.ideal is None:
        return ""
    ideal = sum(metric.acceptable(0)) / 2  # which lies as far either side of it
    return words.percent(ideal) if metric.scale in ("rate", "relative") else f"{ideal:g}"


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


def raised(
    comparison: Comparison, duels: Sequence[Duel], searches: Sequence[SetbackSearch], rows: ComparedRows
) -> list[Finding]:
    findings = list(_impossible(comparison, duels))
    if rows.are_training_rows:
        return [_not_held_out(comparison, rows), *findings]
    findings += [_row_overlap(comparison, rows)] if rows.repeats else []
    for duel in duels:
        findings += _threshold_missed(comparison, duel, rows)
        if duel.headline.verdict in ("better", "worse"):
            findings.append(_clear(comparison, duel, duel.headline))
        if result := _second_verdict(duel):
            findings.append(_clear(comparison, duel, result))
        findings += _off_level(comparison, duel, rows)
    return findings + [_worse_slice(comparison, search) for search in searches if search.setbacks]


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


def _metric(comparison: Comparison, name: str) -> Metric:
    return metrics.choose(name, comparison.ctx.predicts.metrics)


def _is_measurable(comparison: Comparison, name: str, contender: Contender) -> bool:
    metric, every = _metric(comparison, name), np.arange(comparison.ctx.n_rows)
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
    if second := _second_verdict(duel):
        but = "But its" if result.verdict != "unclear" else "Its"
        sentence += f" {but} probabilities are clearly {second.verdict}, by the {second.metric.label}."
    return sentence + _worse_by_others(comparison, duel)


def listed_metrics(comparison: Comparison) -> list[str]:
    """Those that the page shows after the headline."""
    return list(dict.fromkeys([*comparison.ctx.predicts.usual_metrics, *comparison.ctx.config.thresholds]))


def _worse_by_others(comparison: Comparison, duel: Duel) -> str:
    """What the table calls clearly worse, where the headline does not."""
    others = (duel.results.get(name) for name in listed_metrics(comparison))
    worse = [one for one in others if one and one.verdict == "worse" and one is not _second_verdict(duel)]
    if duel.headline.verdict == "worse" or not worse:
        return ""
    named = [
        f"{one.metric.label} ({_values(comparison, one)}"
        + (f", where {ideal} is ideal)" if (ideal := ideal_text(one.metric)) else ")")
        for one in worse
    ]
    return f" {duel.challenger.label} is clearly worse by {words.listed(named, 3)}."


def _second_verdict(duel: Duel) -> Paired | None:
    """That on the probabilities, where it says what the headline does not."""
    result = duel.probabilities
    return result if result and result.verdict in {"better", "worse"} - {duel.headline.verdict} else None


def _values(comparison: Comparison, result: Paired) -> str:
    new, old = (
        comparison.ctx.predicts.show_metric(result.metric, one) for one in (result.challenger, result.incumbent)
    )
    return f"{new} against {old}"


def _evidence(comparison: Comparison, result: Paired) -> str:
    change = change_format(comparison, result)(result.difference.value)
    what = f"a difference in distance from {ideal}" if (ideal := ideal_text(result.metric)) else "a difference"
    return f"{_values(comparison, result)}, {what} of {change} (95% interval {interval_text(comparison, result)})"


def _clear(comparison: Comparison, duel: Duel, result: Paired) -> Finding:
    new, old = duel.challenger.label, comparison.incumbent.label
    is_better = result.verdict == "better"
    if result.at_same_level is not None:
        further = new if is_better else old
        advice = f"But this metric rewards {further} for a mean prediction that is further out: check another."
    elif is_better:
        advice = "Weigh that against what changes, and for whom."
    elif result is duel.probabilities:
        advice = "Recalibrate it before anything relies on its probabilities."
    else:
        advice = f"Keep {old}, unless something else is worth that loss."
    share = (
        f", or {words.percent(abs(result.gain.value) / result.incumbent)} {'less' if is_better else 'more'}"
        if result.is_relative
        else ""
    )
    message = (
        f"{new} is clearly {result.verdict} than {old} by {result.metric.label}: {_values(comparison, result)}{share}. "
        f"{_suspicion(comparison, duel, result) or advice}"
    )
    return Finding(
        "challenger-better" if is_better else "challenger-worse",
        "note" if is_better else "warning",
        message,
        evidence="metrics",
        value=result.gain.value,
        limit=result.margin if is_better else -result.margin,
    )


def _off_level(comparison: Comparison, duel: Duel, rows: ComparedRows) -> list[Finding]:
    """A challenger that is clearly worse already has its warning."""
    ctx, new = comparison.ctx, duel.challenger
    is_worse = any(one and one.verdict == "worse" for one in (duel.headline, duel.probabilities))
    if is_worse or (bias := bias_of(comparison, new, rows)) is None:
        return []
    side = "high" if bias.predicted > bias.actual else "low"
    what = "predictions" if bias.label is None else f"probabilities that {ctx.target} is {bias.label}"
    sentences = [
        f"The {what} from {new.label} are too {side} overall: they average {ctx.show(bias.predicted)}, and the "
        f"outcomes {ctx.show(bias.actual)}."
    ]
    if (old := bias_of(comparison, comparison.incumbent, rows)) and old.label == bias.label:
        sentences.append(f"Those from {comparison.incumbent.label} are off too, at {ctx.show(old.predicted)}.")
    is_in_logs = bias.label is None and new.ctx.predicts.fitted_in_logs
    if is_in_logs and side == "low":
        sentences.append("A model fitted in logs gives a typical outcome, below the mean.")
    sentences.append("Correct their level before it replaces the incumbent.")
    return [
        Finding(
            "biased" if bias.label is None else "miscalibrated",
            "note" if is_in_logs else "warning",
            " ".join(sentences),
            evidence="metrics",
            value=bias.value,
            limit=bias.limit,
        )
    ]


def _impossible(comparison: Comparison, duels: Sequence[Duel]) -> Iterator[Finding]:
    """Of each model that is fitted by a deviance, or would be compared by one."""
    for contender in comparison.contenders:
        if not (contender.ctx.predicts.deviance_power or comparison.ctx.predicts.deviance_power):
            continue
        if not (found := impossible_of(contender)):
            continue
        own = (duel for duel in duels if contender in (duel.challenger, comparison.incumbent))
        by_rmse = all(duel.headline.metric.name == "rmse" for duel in own)
        message = (
            f"{contender.label} predicts {found.told()}. No deviance exists for such predictions"
            f"{', so it is compared by RMSE' if by_rmse else ''}. {found.cure}"
        )
        yield Finding("impossible-predictions", found.level(contender.ctx), message, value=found.share, limit=0)


def _suspicion(comparison: Comparison, duel: Duel, result: Paired) -> str:
    """A difference can be too large to believe."""
    sides = [(duel.challenger.label, result.challenger), (comparison.incumbent.label, result.incumbent)]
    (winner, best), (loser, worst) = sides if result.verdict == "better" else sides[::-1]
    if result.metric.name == "auc" and worst < _BELOW_GUESSING:
        return f"{loser} ranks rows worse than guessing: check that its score is not that of another class."
    if result.metric.ideal is not None or result.metric.is_own or result is duel.probabilities:
        return ""
    least, most = (1 - best, 1 - worst) if result.metric.higher_is_better else (best, worst)
    if not comparison.ctx.predicts.is_class and most > _FAR_WORSE * least:
        return (
            f"So wide a gap may be a fault in the set-up: check the offset, transform and unit of {loser}, and that "
            f"{winner} was not fitted on these rows."
        )
    if least < _NEAR_PERFECT * most:
        return f"So wide a gap is suspect: check that {winner} was not fitted on these rows, and reads no leak."
    return ""


def _threshold_missed(comparison: Comparison, duel: Duel, rows: ComparedRows) -> list[Finding]:
    ctx, challenger = comparison.ctx, duel.challenger
    misses = []
    for name, limit in ctx.config.thresholds.items():
        metric = _metric(comparison, name)
        if suits(metric, challenger):
            value = measured(comparison, challenger, metric, rows.positions).value
            if metric.margin(value, limit) < -_ROUNDING * abs(limit):
                misses.append((metric, value, limit))
    if not misses:
        return []
    listed = [f"{metric.label} is {' against '.join(metric.beside_limit(*figures))}" for metric, *figures in misses]
    message = (
        f"{challenger.label} misses the owner's {words.agree(misses, 'threshold', 'thresholds')}: "
        f"{words.listed(listed, 3)}. Improve it, or have the owner accept the shortfall on record."
    )
    _, value, limit = misses[0]
    return [Finding("threshold-missed", "critical", message, evidence="metrics", value=value, limit=limit)]


def _worse_slice(comparison: Comparison, search: SetbackSearch) -> Finding:
    assert search.metric
    worst, predicts = search.setbacks[0], comparison.ctx.predicts
    new, old = (predicts.show_metric(search.metric, error) for error in (worst.challenger, worst.incumbent))
    n_others = len(search.setbacks) - 1
    others = f" The same holds in {words.count(n_others, 'other slice')}." if n_others else ""
    message = (
        f"Where {worst.rule.text} ({words.percent(worst.share)} of rows), {search.challenger.label} is clearly worse "
        f"than {comparison.incumbent.label}: its {search.metric.label} is {new} against {old}.{others} "
        "Find out why before it replaces the incumbent there."
    )
    rise = worst.rise if worst.incumbent else None
    return Finding(
        "worse-slice",
        "warning",
        message,
        worst.rule.features,
        evidence="slices",
        value=rise,
        limit=least_rise(search.metric),
    )


def _not_held_out(comparison: Comparison, rows: ComparedRows) -> Finding:
    message = (
        f"Of the {words.count(comparison.ctx.n_rows, 'row')}, {rows.repeats:,} repeat a training row. On such rows the "
        "more flexible model wins, however it does on new ones. Compare the models on rows that none was fitted on, "
        "or give out-of-fold predictions."
    )
    return Finding("not-held-out", "critical", message, evidence="metrics", value=rows.repeats / comparison.ctx.n_rows)


def _row_overlap(comparison: Comparison, rows: ComparedRows) -> Finding:
    share = rows.repeats / comparison.ctx.n_rows
    message = (
        f"{words.count(rows.repeats, 'row')} ({words.percent(share)}) repeat a training row beyond chance. The "
        "metrics and slices leave them out; the other sections include them. Keep the two sets of rows apart."
    )
    return Finding("row-overlap", "warning", message, evidence="metrics", value=share)
