"""The findings: falls, a level that has moved, missed thresholds and a better benchmark."""

import math
from collections.abc import Iterator

from reportgen import Finding, Level, Monitoring, words
from reportgen.metrics import Metric
from reportgen.rivalry import SMALLEST_LEAD, Benchmark
from reportgen_plugins.outlook.compute import (
    NEARLY_ALL,
    Basis,
    Drop,
    Outlook,
    Threshold,
    is_due_to_level,
    ranking_that_held,
    worst_signed,
)
from reportgen_plugins.outlook.wording import (
    against_benchmark,
    lapsed,
    level_off,
    measured_rows,
    scope_of,
    signed_text,
    where_found,
    with_interval,
)


def _beaten(monitoring: Monitoring, benchmark: Benchmark | None) -> Iterator[Finding]:
    if not (benchmark and benchmark.lead > 0):
        return
    whole = monitoring.whole
    may_be_chosen = monitoring.ctx.predicts.is_class and whole.labelled_rows < NEARLY_ALL * whole.rows
    advice = "Prefer the benchmark until the model beats it."
    if may_be_chosen:
        advice = "If the model's score chose which rows have an outcome, that favours the benchmark."
    yield Finding(
        "worse-than-benchmark",
        "note" if may_be_chosen else "warning",
        f"{against_benchmark(monitoring, benchmark)} {advice}",
        evidence="benchmark",
        value=benchmark.lead,
        limit=SMALLEST_LEAD,
    )


def raised(monitoring: Monitoring, outlook: Outlook) -> list[Finding]:
    """What a change in the outcomes' level accounts for is told in that change's own finding."""
    missed = [one for one in outlook.thresholds if one.is_missed]
    grave = [one for one in missed if one.is_clear and one.basis == "measured"]
    due = [one for one in grave if is_due_to_level(monitoring, outlook, one.metric, one.limit)]
    limits = {drop.metric: drop.limit for drop in outlook.whole.drops if drop.basis == "measured"}
    is_fall_due = bool(limits) and all(
        drop.metric in limits and is_due_to_level(monitoring, outlook, drop.metric, limits[drop.metric])
        for drop in {drop.metric.name: drop for drop in outlook.drops("measured")}.values()
    )
    return [
        *_bias(monitoring, outlook, due, next(iter(limits)) if is_fall_due else None),
        *(_threshold(monitoring, one) for one in missed if one not in due and not one.lapses),
        *(_lapse(monitoring, one) for one in outlook.thresholds if one.lapses),
        *([] if is_fall_due else _drop(monitoring, outlook, "measured")),
        *_drop(monitoring, outlook, "expected"),
        *_beaten(monitoring, outlook.benchmark),
    ]


def _drop(monitoring: Monitoring, outlook: Outlook, basis: Basis) -> Iterator[Finding]:
    if not (drops := outlook.drops(basis)):
        return
    metric = drops[0].metric
    drops = [drop for drop in drops if drop.metric is metric]
    worst = min(drops, key=lambda drop: (drop.window is not monitoring.whole, metric.margin(drop.value, drop.limit)))
    when = where_found(monitoring, [drop.window for drop in drops])
    show = monitoring.ctx.predicts.show_metric
    scope = scope_of(monitoring, worst.window, when, basis)
    figures = f"{show(metric, worst.value)}{scope}, against {signed_text(monitoring, metric)} when signed"
    if (seasonal := show(metric, worst_signed(monitoring, worst.window, metric))) != signed_text(monitoring, metric):
        figures += f" (swings over time allow {seasonal} at worst)"
    if basis == "measured":
        sentences = f"Results have fallen{when}: {metric.label} is {figures}.", _ranking(monitoring, outlook)
        message = " ".join(filter(None, [*sentences, _cause(monitoring, worst)]))
    else:
        message = (
            f"Results are expected to fall{when}: by the scores alone, {metric.label} should be {figures}. "
            "The new rows are more like those on which the model does less well. Check this as outcomes arrive."
        )
    yield Finding(
        "performance-drop",
        "warning",
        message,
        evidence="periods"
        if worst.window is not monitoring.whole
        else "results"
        if basis == "measured"
        else "estimates",
        rests_on=[] if basis == "measured" else ["column-effects"],
        value=worst.value,
        limit=worst.limit,
    )


def _cause(monitoring: Monitoring, drop: Drop) -> str:
    metric = drop.metric
    if (alike := drop.window.expected_of_labelled.get(metric.name)) is None:
        return "Check the feeds and how the outcome is recorded, and then review the model."
    figure = monitoring.ctx.predicts.show_metric(metric, alike.value)
    fall = metric.margin(monitoring.signed.metrics[metric.name].value, drop.value)
    if metric.margin(alike.value, drop.value) < fall / 2:
        return (
            f"The scores alone foretold {figure}, so most of it comes from the mix of rows. Check that it still suits."
        )
    return (
        f"The scores alone foretold {figure}, so they seem not to mean what they did. Check the feeds and how "
        "the outcome is recorded; if those are sound, review the model."
    )


def _bias(
    monitoring: Monitoring, outlook: Outlook, missed: list[Threshold], fallen: Metric | None
) -> Iterator[Finding]:
    moved = [(one.window, one.level) for one in (outlook.whole, *outlook.periods) if one.level and one.level.has_moved]
    if not moved:
        yield from _standing_bias(monitoring, outlook)
        return
    window, level = max(moved, key=lambda pair: (pair[0] is monitoring.whole, abs(pair[1].change)))
    alike = [one for one, own in moved if own.change * level.change > 0]
    ctx, when = monitoring.ctx, where_found(monitoring, alike)
    scope = scope_of(monitoring, window, when, "measured")
    sentences = [
        (
            f"For a given score, outcomes{ctx.predicts.for_class()} have "
            f"{'risen' if level.change > 0 else 'fallen'}{when}. "
            f"They average {ctx.show(level.actual)}{scope}, where their scores average {ctx.show(level.predicted)} "
            f"and the signed rows would have given {ctx.show(level.actual - level.change)}."
        )
    ]
    effects = [_missed(monitoring, one) for one in missed]
    if fallen and all(one.metric is not fallen for one in missed):
        now = ctx.predicts.show_metric(fallen, outlook.whole.measured[fallen.name].value)
        effects.append(f"{fallen.label} is {now}, against {signed_text(monitoring, fallen)} when signed")
    sentences += [
        f"That is mostly why {'; '.join(effects)}." if effects else "",
        _ranking(monitoring, outlook),
        "Check that the outcomes are complete and recorded as before; if so, recalibrate.",
        _action(monitoring) if missed else monitoring.season_caveat,
    ]
    message = " ".join(filter(None, sentences))
    if missed:
        value, limit = missed[0].score.value, missed[0].limit
        yield Finding("threshold-missed", "critical", message, evidence="thresholds", value=value, limit=limit)
        return
    evidence = "results" if window is monitoring.whole else "periods"
    yield Finding("biased", "warning", message, evidence=evidence, value=abs(level.change), limit=level.limit)


def _standing_bias(monitoring: Monitoring, outlook: Outlook) -> Iterator[Finding]:
    """A gap that is no clear change from the signed one is still a gap."""
    if (level := outlook.whole.level) and level.is_off:
        verdict = ", so the gap has not grown by enough for a warning"
        if math.copysign(1, level.actual - level.predicted) * level.change > level.limit:
            doubt = (
                "may be a swing such as the signed rows had" if level.is_within_swings else "too unsure for a warning"
            )
            verdict = f". The change is large enough to matter, but {doubt}"
        message = (
            f"{level_off(monitoring, outlook)} Going by the signed rows, outcomes of "
            f"{monitoring.ctx.show(level.actual - level.change)} were to be expected{verdict}. "
            "Recalibrate if the scores' level matters."
        )
        gap = abs(level.actual - level.predicted)
        yield Finding("biased", "note", message, evidence="results", value=gap, limit=level.limit)


def _ranking(monitoring: Monitoring, outlook: Outlook) -> str:
    if (metric := ranking_that_held(monitoring, outlook)) is None:
        return ""
    now = monitoring.ctx.predicts.show_metric(metric, outlook.whole.measured[metric.name].value)
    return f"The ranking has held: {metric.label} is {now}, against {signed_text(monitoring, metric)}."


def _threshold(monitoring: Monitoring, one: Threshold) -> Finding:
    is_measured = one.basis == "measured"
    advice = _action(monitoring) if is_measured else "Check this as outcomes arrive."
    if not one.is_clear:
        advice = "The threshold lies inside the interval, so this may be chance."
    level: Level = "note" if not one.is_clear else "critical" if is_measured else "warning"
    return Finding(
        "threshold-missed" if is_measured else "performance-drop",
        level,
        f"{words.capital(_missed(monitoring, one))}. {advice}",
        evidence="thresholds",
        rests_on=[] if is_measured else ["column-effects"],
        value=one.score.value,
        limit=one.limit,
    )


def _lapse(monitoring: Monitoring, one: Threshold) -> Finding:
    metric, is_measured, show = one.metric, one.basis == "measured", monitoring.ctx.predicts.show_metric
    window, score = list(one.lapses.items())[-1]
    scope = scope_of(monitoring, window, monitoring.when(list(one.lapses)), "measured" if is_measured else "expected")
    figure = f"{'It is' if is_measured else 'The estimate is'} {with_interval(monitoring, metric, score)}{scope}"
    if is_measured and (alike := window.expected_of_labelled.get(metric.name)):
        figure += f", where the scores alone foretold {show(metric, alike.value)}"
    overall = (
        f"Overall it is {show(metric, one.score.value)}, which {'misses' if one.is_missed else 'meets'} the threshold."
    )
    is_grave = is_measured and one.is_lapsing
    advice = "Find out whether that will recur." if is_measured else "Check this as outcomes arrive."
    return Finding(
        "threshold-missed" if is_measured else "performance-drop",
        "warning" if is_grave else "note",
        f"{lapsed(monitoring, one)} {figure}. {overall} {_action(monitoring) if is_grave else advice}",
        evidence="thresholds",
        rests_on=[] if is_measured else ["column-effects"],
        value=score.value,
        limit=one.limit,
    )


def _action(monitoring: Monitoring) -> str:
    if monitoring.config.owner.monitoring_plan:
        return "Act as the monitoring plan says."
    return "No monitoring plan was given: have the owner correct the model, limit its use, or accept this on record."


def _missed(monitoring: Monitoring, one: Threshold) -> str:
    metric, whole = one.metric, monitoring.whole
    verb = "is" if one.basis == "measured" else "is expected to be"
    is_partial = one.basis == "measured" and whole.labelled_rows < whole.rows
    rows = f" on {measured_rows(whole)}" if is_partial else ""
    return (
        f"{metric.label} {verb} {with_interval(monitoring, metric, one.score)}{rows}, which misses the "
        f"owner's threshold of {monitoring.ctx.predicts.show_metric(metric, one.limit)}"
    )
