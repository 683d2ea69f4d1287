"""The tables, the chart and the methods text of the difference section."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from reportgen import Block, Comparison, Figure, KeyFigure, Table, Text, charts, words
from reportgen_plugins.difference import plot
from reportgen_plugins.difference.compute.paired import ComparedRows, Duel, Paired
from reportgen_plugins.difference.compute.setbacks import SetbackSearch, least_rise
from reportgen_plugins.difference.wording import change_format, ideal_text, interval_text, listed_metrics

_VERDICTS = {
    "better": "Clearly better",
    "worse": "Clearly worse",
    "slight": "Too small to matter",
    "unclear": "No clear difference",
}


def _verdict(result: Paired) -> str:
    """A verdict needs firmer evidence than the interval beside it, which may already leave out 0."""
    low, high = result.gain_interval
    if result.verdict == "unclear" and (low > 0 or high < 0):
        return f"Leans {'better' if low > 0 else 'worse'}"
    if result.at_same_level is not None:
        return f"{words.capital(result.verdict)}, mostly by level"
    return _VERDICTS[result.verdict]


def methods(comparison: Comparison, searches: Sequence[SetbackSearch]) -> str:
    n_challengers = len(comparison.challengers)
    allowance = f" Both are shared among the {n_challengers} challengers (Bonferroni)." if n_challengers > 1 else ""
    own = words.listed(metric.label for metric in comparison.ctx.predicts.own_metrics.values())
    bootstrap = f" For {own}, a paired bootstrap stands in wherever the plugin gives no influences." if own else ""
    losses = [search.metric for search in searches if search.metric] or [comparison.ctx.predicts.loss]
    rises = words.listed(dict.fromkeys(words.percent(least_rise(loss)) for loss in losses), last="or")
    return (
        "Differences are paired: each row's influence on a metric is taken under both models and subtracted, which "
        f"for AUC is DeLong's method. Errors are judged by their ratio.{bootstrap} "
        "Intervals have 95% confidence, and a verdict needs 99%."
        f"{allowance} A verdict also needs a difference beyond a margin, since refits with another seed truly differ a "
        "little. Unless the owner set it, the margin is wider for models that disagree more. The "
        "intervals are about these fitted models, not about the methods that made them. Slices are "
        "sought in half of the rows and confirmed on the other half, where the challenger's error must be clearly "
        f"larger, and by {rises}. A small slice can be missed."
    )


def front(comparison: Comparison, duels: Sequence[Duel], summary: str) -> list[Block]:
    if len(duels) > 1:
        return [_results(comparison, "verdicts", [(duel, duel.headline) for duel in duels], len(duels)), Text(summary)]
    result, show = duels[0].headline, comparison.ctx.predicts.show_metric
    label = result.metric.label
    return [
        KeyFigure(
            show(result.metric, result.incumbent),
            f"{words.capital(label)} of {comparison.incumbent.label}",
            "The incumbent",
        ),
        KeyFigure(
            show(result.metric, result.challenger),
            f"{words.capital(label)} of {duels[0].challenger.label}",
            "The challenger",
        ),
        KeyFigure(
            change_format(comparison, result)(result.difference.value),
            _verdict(result),
            f"95% interval {interval_text(comparison, result)}",
        ),
        Text(summary),
    ]


def blocks(
    comparison: Comparison, duels: Sequence[Duel], searches: Sequence[SetbackSearch], rows: ComparedRows
) -> list[Block]:
    headlines = [duel.headline.metric.name for duel in duels]
    shown = dict.fromkeys([*headlines, *listed_metrics(comparison)])
    names = dict.fromkeys([*shown, *(name for duel in duels for name in duel.results)])
    results = [(duel, duel.results[name]) for name in names for duel in duels if name in duel.results]
    table = _results(
        comparison,
        "metrics",
        results,
        sum(result.metric.name in shown for _, result in results),
        f"Each metric, on {words.count(len(rows.positions), 'row')}",
        _note(comparison, duels),
    )
    figures = [
        _gains(comparison, [duel for duel in duels if duel.headline.metric.name == name])
        for name in dict.fromkeys(headlines)
    ]
    by_period = [_periods(comparison, duels)] if any(duel.periods for duel in duels) else []
    return [*figures, table, *by_period, _slices(comparison, searches)]


def _periods(comparison: Comparison, duels: Sequence[Duel]) -> Table:
    results = [(duel, result) for duel in duels for result in duel.periods.values()]
    labels = words.listed(dict.fromkeys(result.metric.label for _, result in results))
    note = "The intervals hold together, so each is wider than alone. A verdict needs 99% confidence."
    periods = [label for duel in duels for label in duel.periods]
    return _results(comparison, "periods", results, len(results), f"{words.capital(labels)} by period", note, periods)


def _results(
    comparison: Comparison,
    name: str,
    results: Sequence[tuple[Duel, Paired]],
    most: int,
    caption: str = "",
    note: str = "",
    periods: Sequence[str] = (),
) -> Table:
    predicts = comparison.ctx.predicts
    records = [
        {
            "model": duel.challenger.name,
            "metric": result.metric.name,
            "incumbent": result.incumbent,
            "value": result.challenger,
            "difference": result.difference.value,
            **dict(zip(("low", "high"), result.interval, strict=True)),
            "margin": result.margin,
            "verdict": result.verdict,
        }
        for duel, result in results
    ]

    if periods:
        records = [{"period": period, **record} for period, record in zip(periods, records, strict=True)]

    def key(row: Mapping[str, Any]) -> tuple[Any, ...]:
        return row["model"], row["metric"], row.get("period")

    by_key = {key(record): result for record, (_, result) in zip(records, results, strict=True)}

    def of(row: Mapping[str, Any]) -> Paired:
        return by_key[key(row)]

    def label(name: str) -> str:
        ideal = ideal_text(predicts.metrics[name])
        return words.capital(predicts.metrics[name].label) + (f" (ideal: {ideal})" if ideal else "")

    is_single = len(comparison.challengers) == 1
    headers = {
        **({"period": "Period"} if periods else {"metric": "Metric"}),
        **({} if is_single else {"model": "Challenger"}),
        "incumbent": comparison.incumbent.label,
        "value": comparison.challengers[0].label if is_single else "Its own",
        "difference": "Difference",
        "low": "95% interval",
        "verdict": "Verdict",
    }
    return Table(
        name,
        pd.DataFrame(records),
        caption,
        headers=headers,
        formats={"metric": label},
        row_formats={
            "verdict": lambda row: _verdict(of(row)),
            "incumbent": lambda row: predicts.show_metric(of(row).metric, row["incumbent"]),
            "value": lambda row: predicts.show_metric(of(row).metric, row["value"]),
            "difference": lambda row: change_format(comparison, of(row))(row["difference"]),
            "low": lambda row: interval_text(comparison, of(row)),
        },
        most=most,
        note=note,
    )


def _note(comparison: Comparison, duels: Sequence[Duel]) -> str:
    shown = {*listed_metrics(comparison), duels[0].headline.metric.name}
    has_errors = any(one.is_relative and name in shown for duel in duels for name, one in duel.results.items())
    as_share = ", and for an error is a share of the incumbent's" if has_errors else ""
    sentences = [f"A difference is the challenger's figure less the incumbent's{as_share}."]
    if any(one.metric.ideal and name in shown for duel in duels for name, one in duel.results.items()):
        sentences.append("Where there is an ideal, it is of their distances from that, so below 0 is better.")
    if any(one.at_same_level is not None and name in shown for duel in duels for name, one in duel.results.items()):
        sentences.append("“Mostly by level” means that the metric rewards a mean prediction that is further out.")
    sentences.append(duels[0].headline.metric.meaning)
    if any("accuracy" in duel.results for duel in duels):
        sentences.append(
            "Metrics of decisions are at each model's own cut-off, so they also reflect how many it selects."
        )
    sentences.append("A verdict needs 99% confidence. Among many, one may stand out by chance: go by the first.")
    return " ".join(filter(None, sentences))


def _gains(comparison: Comparison, duels: Sequence[Duel]) -> Figure:
    """Of the challengers that are judged by one metric."""
    metric = duels[0].headline.metric
    results = {duel.challenger.name: duel.headline for duel in duels}
    data = pd.DataFrame(
        [(name, one.gain.value, *one.gain_interval, one.margin) for name, one in results.items()],
        columns=["model", "gain", "low", "high", "margin"],
    )
    in_hundredths = metric.scale in ("rate", "relative")
    unit = "points" if in_hundredths else comparison.ctx.predicts.unit_of(metric)
    if duels[0].headline.is_relative:
        data[["gain", "low", "high", "margin"]] /= duels[0].headline.incumbent
        in_hundredths, unit = True, "%"
    label = (
        f"{'Gain' if metric.higher_is_better or metric.scale in ('rate', 'ratio') else 'Fall'} in {metric.label}"
        + (f" ({unit})" if unit else "")
    )
    verdicts = "; ".join(f"{duel.challenger.label}: {_verdict(duel.headline).lower()}" for duel in duels)
    return Figure(
        f"gain_in_{metric.name}",
        data,
        partial(plot.draw_gains, axis_label=label, in_hundredths=in_hundredths),
        f"{label} against {comparison.incumbent.label}, with 95% intervals. {verdicts}.",
        caption=f"Against {comparison.incumbent.label}",
        note="To the right is better. Lines are 95% intervals. Within the grey band, a gap is too small to matter.",
        height=charts.height_for(len(duels), 0.7),
    )


def _slices(comparison: Comparison, searches: Sequence[SetbackSearch]) -> Table:
    predicts = comparison.ctx.predicts
    records = [
        (
            search.challenger.name,
            one.rule.text,
            one.share,
            one.n_confirming,
            search.metric.name,
            one.incumbent,
            one.challenger,
        )
        for search in searches
        if search.metric
        for one in search.setbacks
    ]

    def error(row: Mapping[str, Any], key: str) -> str:
        return predicts.show_metric(predicts.metrics[row["metric"]], row[key])

    return Table(
        "slices",
        pd.DataFrame(records, columns=["model", "rule", "share", "rows", "metric", "incumbent", "value"]),
        "Where a challenger is clearly worse",
        headers={
            "model": "Challenger",
            "rule": "Slice",
            "share": "Share of rows",
            "metric": "Metric",
            "incumbent": comparison.incumbent.label,
            "value": "Its own",
        },
        formats={"share": words.percent, "metric": lambda key: words.capital(predicts.metrics[key].label)},
        row_formats={key: partial(error, key=key) for key in ("incumbent", "value")},
        note="Errors are measured on the half of the rows that the search did not see.",
    )
