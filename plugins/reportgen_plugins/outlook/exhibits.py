"""The tables, the chart and the methods."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Figure, KeyFigure, Monitoring, Table, Text, words
from reportgen.metrics import Score
from reportgen.rivalry import SMALLEST_LEAD
from reportgen_plugins.outlook.compute import Outlook, Threshold
from reportgen_plugins.outlook.plot import draw_trend
from reportgen_plugins.outlook.summary import latest_miss, thresholds_met
from reportgen_plugins.outlook.wording import BLIND_SPOT, against_benchmark, interval, measured_rows, signed_text

_METHODS = (
    "The signed report keeps how outcomes went with the score, in up to twenty bins. For a classifier, a smooth curve "
    "through them gives each new row its chance of each class, and each metric is taken over those chances "
    "(confidence-based performance estimation). For an amount, each row is given the error of signed rows that were "
    "predicted alike. The 95% interval allows for the scatter of outcomes and the error of the signed figure. It does "
    "not allow for a change in what a score means. A fall counts if it is 0.02 in AUC or accuracy, or a tenth of an "
    "error, and clear, allowing for the number of periods. Where only some rows have an outcome, they must also do "
    "worse than their own scores foretold."
)

_NO_SCORE = Score(np.nan)


def methods(monitoring: Monitoring, outlook: Outlook) -> str:
    own = words.listed(metric.label for metric in outlook.judged if metric.is_own)
    sentences = [_METHODS, f"For {own}, a fall counts from a twentieth of the signed figure." if own else ""]
    if monitoring.signed.seasons:
        sentences.append(
            "Over less time than was signed, a fall counts from the worst signed stretch of about that length. Over "
            "more, that allowance shrinks to the share of the time that is left after whole signed spans."
        )
    if outlook.thresholds and outlook.periods:
        sentences.append("Thresholds are judged in each period too, allowing for their number but not for seasons.")
    return " ".join(filter(None, [*sentences, _independence(monitoring)]))


def _independence(monitoring: Monitoring) -> str:
    if (entity := monitoring.ctx.use.entity) is not None:
        return f"Rows are taken to be independent, apart from those that share a value of {monitoring.label(entity)}."
    if monitoring.whole.labelled.design.entities is not None:
        return (
            "Measured figures allow for the likeness of one day's rows, wherever they cover 20 days or more. Days are "
            "taken to be independent, so intervals are too narrow if a spell lasts for many."
        )
    return "Rows are taken to be independent, so intervals are too narrow if many share a day or a customer."


def front(monitoring: Monitoring, outlook: Outlook) -> list[Block]:
    metric, figures = outlook.headline, list[Block]()
    signed = f"; {text} when signed" if (text := signed_text(monitoring, metric)) else ""
    whole = monitoring.whole
    rows_differ = bool(outlook.whole.measured) and len(whole.labelled) < whole.rows
    for word, scores, rows in (
        ("Measured", outlook.whole.measured, measured_rows(whole)),
        ("Expected", outlook.whole.expected, f"all {whole.rows:,} new rows"),
    ):
        if score := scores.get(metric.name):
            value = monitoring.ctx.predicts.show_metric(metric, score.value)
            scope = f" on {rows}" if rows_differ else ""
            figures.append(KeyFigure(value, f"{word} {metric.label}", f"{interval(metric, score)}{scope}{signed}"))
    for other in outlook.also_worse:
        value = monitoring.ctx.predicts.show_metric(other, outlook.whole.measured[other.name].value)
        detail = (
            f"clearly {'down' if other.higher_is_better else 'up'} from {signed_text(monitoring, other)} when signed"
        )
        figures.append(KeyFigure(value, f"Measured {other.label}", detail))
    if figures and metric.is_own and (meaning := _meaning(monitoring, metric.name)):
        figures.append(Text(meaning, small=True))
    sentences = [*thresholds_met(outlook), *(latest_miss(monitoring, one) for one in outlook.thresholds)]
    benchmark = outlook.benchmark
    if benchmark and benchmark.measured_lead >= SMALLEST_LEAD and not benchmark.lead:  # a clear one is a finding
        sentences.append(against_benchmark(monitoring, benchmark))
    if text := " ".join(filter(None, sentences)):
        figures.append(Text(text))
    return figures


def _meaning(monitoring: Monitoring, name: str) -> str:
    """A total's figure per row has none but the total's."""
    own = monitoring.ctx.predicts.own_metrics.values()
    return next((one.meaning for one in own if one.per_row.name == name and one.meaning), "")


def blocks(monitoring: Monitoring, outlook: Outlook) -> list[Block]:
    whole, found = outlook.whole, list[Block]()
    by_period = _by_period(outlook)
    if has_periods := bool(outlook.periods) and by_period[["expected", "measured"]].notna().any(axis=None):
        found.append(_trend(monitoring, outlook, by_period))
    if whole.measured:
        caption = f"Measured on {words.count(len(monitoring.whole.labelled), 'row')} with an outcome"
        level, show = whole.level, monitoring.ctx.show
        note = f"Outcomes average {show(level.actual)}, and their scores {show(level.predicted)}." if level else ""
        found.append(_metrics(monitoring, "results", whole.measured, "Measured", caption, note))
    if whole.expected:
        caption = "Expected from the scores alone, over all the new rows"
        found.append(_metrics(monitoring, "estimates", whole.expected, "Expected", caption, BLIND_SPOT))
    if outlook.thresholds:
        found.append(_thresholds(monitoring, outlook))
    if any(one.by_period for one in outlook.thresholds):
        found.append(_thresholds_by_period(monitoring, outlook))
    if has_periods:
        found.append(_periods(monitoring, outlook, by_period))
    if outlook.benchmark:
        found.append(_benchmark(monitoring, outlook))
    return found


def _cells(monitoring: Monitoring, *keys: str) -> dict[str, Callable[[Mapping[str, Any]], str]]:
    """Each row is written as its own metric is."""
    predicts = monitoring.ctx.predicts

    def cell(key: str, row: Mapping[str, Any]) -> str:
        return predicts.show_metric(predicts.metrics[row["metric"]], row[key])

    return {
        "metric": lambda row: words.capital(predicts.metrics[row["metric"]].label),
        "low": lambda row: interval(predicts.metrics[row["metric"]], Score(row["value"], row["low"], row["high"])),
        **{key: partial(cell, key) for key in keys},
    }


def _metrics(
    monitoring: Monitoring, name: str, scores: Mapping[str, Score], heading: str, caption: str, note: str
) -> Table:
    signed = {key: figure.value for key, figure in monitoring.signed.metrics.items()}
    data = pd.DataFrame({"metric": key, **asdict(score), "signed": signed.get(key)} for key, score in scores.items())
    headers = {"metric": "Metric", "signed": "When signed", "value": heading, "low": "95% interval"}
    return Table(name, data, caption, headers=headers, row_formats=_cells(monitoring, "value", "signed"), note=note)


def _thresholds(monitoring: Monitoring, outlook: Outlook) -> Table:
    data = pd.DataFrame(
        {
            "metric": one.metric.name,
            "threshold": one.limit,
            **asdict(one.score),
            "basis": one.basis,
            "result": "not measurable" if one.basis is None else "fail" if one.is_missed else "pass",
            "close": one.basis is not None and not one.is_clear,
            "missed_in": monitoring.when(list(one.lapses)).removeprefix(" in ") or None,
        }
        for one in outlook.thresholds
    )
    headers = {
        "metric": "Metric",
        "threshold": "Threshold",
        "value": "Value",
        "low": "95% interval",
        "basis": "Basis",
        "result": "Result overall" if outlook.periods else "Result",
        **({"missed_in": "Clearly missed in"} if data["missed_in"].notna().any() else {}),
    }
    cells = _cells(monitoring, "value", "threshold")
    cells["result"] = lambda row: f"{row['result']}, narrowly" if row["close"] else row["result"]
    has_total = any(monitoring.ctx.predicts.metrics[name].is_total for name in monitoring.config.thresholds)
    note = f"A threshold on a total is spread over the {monitoring.signed.rows:,} signed rows." if has_total else ""
    return Table("thresholds", data, "The owner's thresholds", headers=headers, row_formats=cells, note=note)


def _thresholds_by_period(monitoring: Monitoring, outlook: Outlook) -> Table:
    followed, word = [one for one in outlook.thresholds if one.by_period], monitoring.period_word
    data = pd.DataFrame(
        {"period": period.label, **{one.metric.name: one.by_period.get(period, _NO_SCORE).value for one in followed}}
        for period in monitoring.periods
        if any(period in one.by_period for one in followed)
    )

    def cell(one: Threshold, value: float) -> str:
        is_missed = one.metric.margin(value, one.limit) < 0
        return f"{one.metric.beside_limit(value, one.limit)[0]}{' (missed)' if is_missed else ''}"

    headers = {one.metric.name: words.capital(f"{one.basis} {one.metric.label}") for one in followed}
    return Table(
        "thresholds_by_period",
        data,
        f"The thresholds' metrics by {word}",
        headers={"period": words.capital(word), **headers},
        formats={one.metric.name: partial(cell, one) for one in followed},
        most=len(data),
        note="Every miss is marked, clear or not.",
    )


def _benchmark(monitoring: Monitoring, outlook: Outlook) -> Table:
    metric = outlook.benchmarks[monitoring.whole].metric
    data = pd.DataFrame(
        {
            "period": window.label or "All",
            "rows": len(one.own),
            "model": one.own.value(metric),
            "benchmark": one.rival.value(metric),
        }
        for window, one in outlook.benchmarks.items()
    )
    headers = {
        "period": words.capital(monitoring.period_word),
        "rows": "Rows",
        "model": "Model",
        "benchmark": "Benchmark",
    }
    return Table(
        "benchmark",
        data,
        f"{words.capital(metric.label)} against the benchmark, {monitoring.label(monitoring.signed_benchmark)}",
        headers=headers,
        formats=dict.fromkeys(("model", "benchmark"), metric.format),
        most=len(data),
        note="On the rows that have both the benchmark and an outcome. Only the whole is tested.",
    )


def _by_period(outlook: Outlook) -> pd.DataFrame:
    name = outlook.headline.name
    return pd.DataFrame(
        {
            "period": one.window.label,
            "expected": one.expected.get(name, _NO_SCORE).value,
            "low": one.expected.get(name, _NO_SCORE).low,
            "high": one.expected.get(name, _NO_SCORE).high,
            "outcomes": one.window.labelled_rows,
            "measured": one.measured.get(name, _NO_SCORE).value,
            "mean_score": one.level.predicted if one.level else np.nan,
            "mean_outcome": one.level.actual if one.level else np.nan,
            "fell": words.listed(dict.fromkeys(f"{drop.basis} {drop.metric.label}" for drop in one.drops)) or None,
        }
        for one in outlook.periods
    )


def _trend(monitoring: Monitoring, outlook: Outlook, by_period: pd.DataFrame) -> Figure:
    metric, signed = outlook.headline, monitoring.signed.metrics.get(outlook.headline.name)
    ranges = [
        f"{key} values run from {metric.format(by_period[key].min())} to {metric.format(by_period[key].max())}"
        for key in ("expected", "measured")
        if by_period[key].notna().any()
    ]
    caption = f"{words.capital(metric.label)} by {monitoring.period_word}"
    return Figure(
        "trend",
        by_period[["period", "expected", "low", "high", "measured"]],
        partial(draw_trend, metric=metric, signed=signed.value if signed else None),
        f"{caption}: {words.listed(ranges)}.",
        caption=caption,
        note="Measured results should fall in the band, as long as the scores mean what they did when signed.",
        height=2.2,
    )


def _periods(monitoring: Monitoring, outlook: Outlook, by_period: pd.DataFrame) -> Table:
    metric, ctx = outlook.headline, monitoring.ctx
    headers = {
        "period": words.capital(monitoring.period_word),
        "expected": f"Expected {metric.label}",
        "outcomes": "Outcomes",
        "measured": f"Measured {metric.label}",
        "mean_score": "Their mean score",
        "mean_outcome": "Mean outcome",
        "fell": "Clearly worse",
    }
    headers = {
        key: heading for key, heading in headers.items() if by_period[key].notna().any() and by_period[key].any()
    }
    formats = {"expected": metric.format, "measured": metric.format, "mean_score": ctx.show, "mean_outcome": ctx.show}
    caption = f"Results by {monitoring.period_word}"
    return Table("periods", by_period, caption, headers=headers, formats=formats, most=len(by_period))
