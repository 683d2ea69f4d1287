"""The findings: a clear verdict, a level that is off, a missed threshold, a worse slice, and rows that are not new."""

from collections.abc import Iterator, Sequence

from reportgen import Comparison, Finding, words
from reportgen_plugins.difference.compute.levels import bias_of
from reportgen_plugins.difference.compute.paired import ComparedRows, Duel, Paired, impossible_of, measured, suits
from reportgen_plugins.difference.compute.setbacks import SetbackSearch, least_rise
from reportgen_plugins.difference.wording import both_values, metric_named, second_verdict

_BELOW_GUESSING = 0.45  # AUC
_NEAR_PERFECT = 0.1  # of the incumbent's error, or of its shortfall from a perfect score
_FAR_WORSE = 3  # times the incumbent's error
_ROUNDING = 1e-12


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
        if result := second_verdict(duel):
            findings.append(_clear(comparison, duel, result))
        findings += _off_level(comparison, duel, rows)
    return findings + [_worse_slice(comparison, search) for search in searches if search.setbacks]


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
        f"{new} is clearly {result.verdict} than {old} by {result.metric.label}: "
        f"{both_values(comparison, result)}{share}. {_suspicion(comparison, duel, result) or advice}"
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
        metric = metric_named(comparison, name)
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
