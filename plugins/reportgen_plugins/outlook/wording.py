"""Phrases that the summary, the findings and page one share."""

import math

from reportgen import Monitoring, Window, words
from reportgen.metrics import Metric, Score
from reportgen.rivalry import SMALLEST_LEAD, Benchmark
from reportgen_plugins.outlook.compute import (
    Basis,
    Outlook,
    Threshold,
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


def scope_of(monitoring: Monitoring, window: Window, when: str, basis: Basis) -> str:
    """The rows that a figure comes from, unless `when` has named them."""
    place = monitoring.when([window])
    if basis == "measured" and window.labelled_rows < window.rows:
        return f" on {measured_rows(window)}{'' if place == when else place}"
    if place == when:
        return ""
    return place or f" over {measured_rows(window) if basis == 'measured' else 'all the new rows'}"


def level_off(monitoring: Monitoring, outlook: Outlook) -> str:
    if not ((level := outlook.whole.level) and level.is_off):
        return ""
    ctx, scope = monitoring.ctx, scope_of(monitoring, monitoring.whole, "", "measured")
    return (
        f"The scores{ctx.predicts.for_class()} are too {'low' if level.actual > level.predicted else 'high'}{scope}: "
        f"they average {ctx.show(level.predicted)}, and the outcomes {ctx.show(level.actual)}."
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


def signed_text(monitoring: Monitoring, metric: Metric) -> str:
    signed = monitoring.signed.metrics.get(metric.name)
    return "" if signed is None else monitoring.ctx.predicts.show_metric(metric, signed.value)


def where_found(monitoring: Monitoring, windows: list[Window]) -> str:
    """Naming only some periods would clear the whole."""
    when = monitoring.when(windows)
    is_in_both = monitoring.whole in windows and 1 < len(windows) <= len(monitoring.periods)
    return f" overall and{when}" if is_in_both else when


def lapsed(monitoring: Monitoring, one: Threshold) -> str:
    verb = "clearly misses" if one.basis == "measured" else "is expected to miss"
    limit, when = monitoring.ctx.predicts.show_metric(one.metric, one.limit), monitoring.when(list(one.lapses))
    return f"{words.capital(one.metric.label)} {verb} the owner's threshold of {limit}{when}."
