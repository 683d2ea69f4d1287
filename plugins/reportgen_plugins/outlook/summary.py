"""The section's answer, its lines on page one, and what it could not check."""

from collections.abc import Iterator

from reportgen import Monitoring, words
from reportgen_plugins.outlook.benchmark import FEWEST_OUTCOMES
from reportgen_plugins.outlook.compute import (
    NEARLY_ALL,
    Basis,
    Drop,
    Outlook,
    Threshold,
)
from reportgen_plugins.outlook.wording import (
    BLIND_SPOT,
    against_benchmark,
    lapsed,
    level_off,
    measured_rows,
    signed_text,
    where_found,
    with_interval,
)


def summary(monitoring: Monitoring, outlook: Outlook) -> str:
    metric, whole = outlook.headline, monitoring.whole
    measured, expected = outlook.whole.measured.get(metric.name), outlook.whole.expected.get(metric.name)
    against = f", against {signed} when signed" if (signed := signed_text(monitoring, metric)) else ""
    sentences = []
    if measured:
        rows = measured_rows(whole)
        sentences.append(f"On {rows}, {metric.label} is {with_interval(monitoring, metric, measured)}{against}.")
        sentences += [*_misses(monitoring, outlook, "measured"), _verdict(monitoring, outlook, "measured")]
        sentences.append(level_off(monitoring, outlook))
    if outlook.benchmark:
        sentences.append(against_benchmark(monitoring, outlook.benchmark))
    if expected and not (measured and whole.labelled_rows == whole.rows):
        figure = with_interval(monitoring, metric, expected)
        sentences.append(f"From the scores of all the new rows, {metric.label} is expected to be {figure}{against}.")
        sentences += _misses(monitoring, outlook, "expected")
        sentences += [_verdict(monitoring, outlook, "expected") if outlook.drops("expected") else "", BLIND_SPOT]
    return " ".join(filter(None, sentences)) or f"These rows give no figure for {metric.label}."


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


def benchmark_not_followed(monitoring: Monitoring) -> Iterator[str]:
    if (name := monitoring.signed_benchmark) is not None:
        why = "the new rows lack it" if monitoring.ctx.use.benchmark is None else "too few rows have it and an outcome"
        yield f"The signed benchmark, {monitoring.label(name)}, was not followed: {why}."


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
            yield lapsed(monitoring, one)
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


def _clear_falls(monitoring: Monitoring, drops: list[Drop]) -> str:
    by_time: dict[str, list[str]] = {}
    for label in dict.fromkeys(drop.metric.label for drop in drops):
        when = where_found(monitoring, [drop.window for drop in drops if drop.metric.label == label])
        by_time.setdefault(when, []).append(label)
    return " ".join(
        f"{words.capital(words.listed(labels))} {words.agree(labels, 'is', 'are')} clearly worse{when}."
        for when, labels in by_time.items()
    )
