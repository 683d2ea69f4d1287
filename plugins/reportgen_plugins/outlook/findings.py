"""The summary, the findings and the gaps."""

import math
from collections.abc import Iterator

from reportgen import Finding, Level, Monitoring, Window, words
from reportgen.metrics import Metric, Score
from reportgen.rivalry import SMALLEST_LEAD, Benchmark
from reportgen_plugins.outlook.benchmark import FEWEST_OUTCOMES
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

BLIND_SPOT = (
    "The estimate cannot see a change in the outcome itself: it takes each score to mean what it did when signed."
)


def with_interval(monitoring: Monitoring, metric: Metric, score: Score) -> str:
    value = monitoring.ctx.predicts.show_metric(metric, score.value)
    return value if math.isnan(score.low) else f"{value} ({interval(metric, score)})"


def interval(metric: Metric, score: Score) -> str:
    return f"{metric.format(score.low)} to {metric.format(score.high)}"


def measured_rows(window: Window) -> str:
    """Those that a measured figure comes from."""
    is_complete = window.labelled_rows == window.rows
    rows = "all the new rows" if is_complete else f"the {window.labelled_rows:,} rows with an outcome"
    return f"a sample of {rows}" if len(window.labelled) < window.labelled_rows else rows


def _scope(monitoring: Monitoring, window: Window, when: str, basis: Basis) -> str:
    """The rows that a figure comes from, unless `when` has named them."""
    place = monitoring.when([window])
    if basis == "measured" and window.labelled_rows < window.rows:
        return f" on {measured_rows(window)}{'' if place == when else place}"
    if place == when:
        return ""
    return place or f" over {measured_rows(window) if basis == 'measured' else 'all the new rows'}"


def summary(monitoring: Monitoring, outlook: Outlook) -> str:
    metric, whole = outlook.headline, monitoring.whole
    measured, expected = outlook.whole.measured.get(metric.name), outlook.whole.expected.get(metric.name)
    against = f", against {signed} when signed" if (signed := signed_text(monitoring, metric)) else ""
    sentences = []
    if measured:
        rows = measured_rows(whole)
        sentences.append(f"On {rows}, {metric.label} is {with_interval(monitoring, metric, measured)}{against}.")
        sentences += [*_misses(monitoring, outlook, "measured"), _verdict(monitoring, outlook, "measured")]
        sentences.append(_level_off(monitoring, outlook))
    if outlook.benchmark:
        sentences.append(against_benchmark(monitoring, outlook.benchmark))
    if expected and not (measured and whole.labelled_rows == whole.rows):
        figure = with_interval(monitoring, metric, expected)
        sentences.append(f"From the scores of all the new rows, {metric.label} is expected to be {figure}{against}.")
        sentences += _misses(monitoring, outlook, "expected")
        sentences += [_verdict(monitoring, outlook, "expected") if outlook.drops("expected") else "", BLIND_SPOT]
    return " ".join(filter(None, sentences)) or f"These rows give no figure for {metric.label}."


def _level_off(monitoring: Monitoring, outlook: Outlook) -> str:
    if not ((level := outlook.whole.level) and level.is_off):
        return ""
    ctx, scope = monitoring.ctx, _scope(monitoring, monitoring.whole, "", "measured")
    return (
        f"The scores{ctx.predicts.for_class()} are too {'low' if level.actual > level.predicted else 'high'}{scope}: "
        f"they average {ctx.show(level.predicted)}, and the outcomes {ctx.show(level.actual)}."
    )


def thresholds_met(outlook: Outlook) -> Iterator[str]:
    """Those that are missed, if only in a period, or cannot be judged are on page one as a finding or a gap."""
    overall = " overall" if outlook.periods else ""
    for basis, state in (("measured", "met"), ("expected", "expected to be met")):
        if met := [one for one in outlook.thresholds if one.basis == basis and not (one.is_missed or one.lapses)]:
            labels, close = [one.metric.label for one in met], [one.metric.label for one in met if not one.is_clear]
            which = "only" if close == labels else f"for {words.listed(close, 3)}"
            doubt = f", though {which} within sampling error" if close else ""
            subject, verb = words.agree(labels, "threshold", "thresholds"), words.agree(labels, "is", "are")
            yield f"The owner's {subject} for {words.listed(labels, 3)} {verb} {state}{overall}{doubt}."


def latest_miss(monitoring: Monitoring, one: Threshold) -> str:
    """A miss in the latest period that is too unsure for a finding, where the whole meets the threshold."""
    if one.is_missed or not one.by_period:
        return ""
    window, score = list(one.by_period.items())[-1]
    if window not in one.short_periods or window in one.lapses:
        return ""
    verb = "misses" if one.basis == "measured" else "is expected to miss"
    limit = monitoring.ctx.predicts.show_metric(one.metric, one.limit)
    unsure = [period for period in one.short_periods if period not in one.lapses]
    return (
        f"{words.capital(one.metric.label)} {verb} its threshold of {limit}{monitoring.when(unsure)}, though that may "
        f"be chance: the latest figure is {with_interval(monitoring, one.metric, score)}."
    )


def against_benchmark(monitoring: Monitoring, benchmark: Benchmark) -> str:
    metric, n_rows = benchmark.metric, len(benchmark.own)
    side = "better" if benchmark.measured_lead > 0 else "worse"
    if benchmark.lead:
        verdict = f"does clearly {side} than the model"
    elif abs(benchmark.measured_lead) < SMALLEST_LEAD:
        verdict = "is about level with the model"
    else:
        verdict = f"does {side} than the model, though that may be chance"
    show = monitoring.ctx.predicts.show_metric
    own, rival = (show(metric, one.value(metric)) for one in (benchmark.own, benchmark.rival))
    rows = f", on {n_rows:,} rows that have it and an outcome" if n_rows < monitoring.whole.rows else ""
    return (
        f"The benchmark, {monitoring.label(monitoring.signed_benchmark)}, {verdict}: its {metric.label} is {rival}, "
        f"against the model's {own}{rows}."
    )


def benchmark_not_followed(monitoring: Monitoring) -> Iterator[str]:
    if (name := monitoring.signed_benchmark) is not None:
        why = "the new rows lack it" if monitoring.ctx.use.benchmark is None else "too few rows have it and an outcome"
        yield f"The signed benchmark, {monitoring.label(name)}, was not followed: {why}."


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


def signed_text(monitoring: Monitoring, metric: Metric) -> str:
    signed = monitoring.signed.metrics.get(metric.name)
    return "" if signed is None else monitoring.ctx.predicts.show_metric(metric, signed.value)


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


def gaps(monitoring: Monitoring, outlook: Outlook) -> list[str]:
    whole, found = monitoring.whole, []
    if not outlook.whole.measured:
        if whole.labelled_rows:
            found.append(f"Results are measured only from {FEWEST_OUTCOMES} outcomes.")
        found.append(f"Nothing here is measured on outcomes. {BLIND_SPOT}")
    elif whole.labelled_rows < NEARLY_ALL * whole.rows:
        share = words.percent(whole.labelled_rows / whole.rows)
        found.append(f"Only {share} of the rows have an outcome, and they may be unlike the rest. {BLIND_SPOT}")
    if outlook.whole.measured and len(whole.labelled) < whole.labelled_rows:
        found.append(f"Results are measured on a random {len(whole.labelled):,} of the rows with an outcome.")
    if not monitoring.signed.metrics:
        found.append("The signed report had no outcomes, so there are no figures to set these against.")
    known = monitoring.ctx.predicts.metrics
    if absent := [name for name in monitoring.signed.metrics if name not in known]:
        found.append(f"The signed {words.listed(absent)} could not be followed without the plugin that adds it.")
    if unjudged := [one.metric.label for one in outlook.thresholds if one.basis is None]:
        found.append(f"The threshold for {words.listed(unjudged)} could not be judged.")
    if outlook.benchmark is None:
        found += benchmark_not_followed(monitoring)
    return found


def _misses(monitoring: Monitoring, outlook: Outlook, basis: Basis) -> Iterator[str]:
    show = monitoring.ctx.predicts.show_metric
    for one in outlook.thresholds:
        if one.is_missed and one.basis == basis:
            verb = "misses" if basis == "measured" else "is expected to miss"
            doubt = "" if one.is_clear else ", though that may be chance"
            label = words.capital(one.metric.label)
            yield f"{label} {verb} the owner's threshold of {show(one.metric, one.limit)}{doubt}."
        if one.lapses and one.basis == basis:
            yield _lapsed(monitoring, one)
        if one.basis == basis:
            yield latest_miss(monitoring, one)


def _verdict(monitoring: Monitoring, outlook: Outlook, basis: Basis) -> str:
    if outlook.headline.name not in monitoring.signed.metrics:
        return ""
    sentences = [_clear_falls(monitoring, drops)] if (drops := outlook.drops(basis)) else []
    if basis == "expected":
        return " ".join(sentences)
    if not drops and (labels := [one.label for one in outlook.unproven]):
        sentences.append(
            f"The change in {words.listed(labels)} is large enough to matter, but too unsure for a warning of a fall."
        )
    for metric in outlook.also_worse:
        now = monitoring.ctx.predicts.show_metric(metric, outlook.whole.measured[metric.name].value)
        label, way = words.capital(metric.label), "fallen" if metric.higher_is_better else "risen"
        sentences.append(f"{label} has clearly {way}, from {signed_text(monitoring, metric)} to {now}.")
    if sentences or any(_misses(monitoring, outlook, basis)):
        return " ".join(sentences)
    judged = words.listed((one.label for one in outlook.judged if one.name in outlook.whole.measured), last="or")
    has_seasons = any(any(one.leeway.range(outlook.headline.name)) for one in monitoring.windows)
    apart = ", the signed swings apart," if has_seasons else ""
    return f"Nothing was found in {judged} that{apart} is both clearly worse and enough to matter."


def _where_found(monitoring: Monitoring, windows: list[Window]) -> str:
    """Naming only some periods would clear the whole."""
    when = monitoring.when(windows)
    is_in_both = monitoring.whole in windows and 1 < len(windows) <= len(monitoring.periods)
    return f" overall and{when}" if is_in_both else when


def _clear_falls(monitoring: Monitoring, drops: list[Drop]) -> str:
    by_time: dict[str, list[str]] = {}
    for label in dict.fromkeys(drop.metric.label for drop in drops):
        when = _where_found(monitoring, [drop.window for drop in drops if drop.metric.label == label])
        by_time.setdefault(when, []).append(label)
    return " ".join(
        f"{words.capital(words.listed(labels))} {words.agree(labels, 'is', 'are')} clearly worse{when}."
        for when, labels in by_time.items()
    )


def _drop(monitoring: Monitoring, outlook: Outlook, basis: Basis) -> Iterator[Finding]:
    if not (drops := outlook.drops(basis)):
        return
    metric = drops[0].metric
    drops = [drop for drop in drops if drop.metric is metric]
    worst = min(drops, key=lambda drop: (drop.window is not monitoring.whole, metric.margin(drop.value, drop.limit)))
    when = _where_found(monitoring, [drop.window for drop in drops])
    show = monitoring.ctx.predicts.show_metric
    scope = _scope(monitoring, worst.window, when, basis)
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
    ctx, when = monitoring.ctx, _where_found(monitoring, alike)
    scope = _scope(monitoring, window, when, "measured")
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
            f"{_level_off(monitoring, outlook)} Going by the signed rows, outcomes of "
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
    scope = _scope(monitoring, window, monitoring.when(list(one.lapses)), "measured" if is_measured else "expected")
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
        f"{_lapsed(monitoring, one)} {figure}. {overall} {_action(monitoring) if is_grave else advice}",
        evidence="thresholds",
        rests_on=[] if is_measured else ["column-effects"],
        value=score.value,
        limit=one.limit,
    )


def _lapsed(monitoring: Monitoring, one: Threshold) -> str:
    verb = "clearly misses" if one.basis == "measured" else "is expected to miss"
    limit, when = monitoring.ctx.predicts.show_metric(one.metric, one.limit), monitoring.when(list(one.lapses))
    return f"{words.capital(one.metric.label)} {verb} the owner's threshold of {limit}{when}."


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
