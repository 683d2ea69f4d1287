"""Figures and phrases that the summary, the findings and the tables share."""

import math
from collections.abc import Callable

import numpy as np

from reportgen import Comparison, metrics, words
from reportgen.metrics import Metric
from reportgen_plugins.difference.compute.paired import Duel, Paired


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


def ideal_text(metric: Metric) -> str:
    """Empty, unless the best value lies in the middle."""
    if metric.ideal is None:
        return ""
    ideal = sum(metric.acceptable(0)) / 2  # which lies as far either side of it
    return words.percent(ideal) if metric.scale in ("rate", "relative") else f"{ideal:g}"


def listed_metrics(comparison: Comparison) -> list[str]:
    """Those that the page shows after the headline."""
    return list(dict.fromkeys([*comparison.ctx.predicts.usual_metrics, *comparison.ctx.config.thresholds]))


def second_verdict(duel: Duel) -> Paired | None:
    """That on the probabilities, where it says what the headline does not."""
    result = duel.probabilities
    return result if result and result.verdict in {"better", "worse"} - {duel.headline.verdict} else None


def both_values(comparison: Comparison, result: Paired) -> str:
    new, old = (
        comparison.ctx.predicts.show_metric(result.metric, one) for one in (result.challenger, result.incumbent)
    )
    return f"{new} against {old}"


def metric_named(comparison: Comparison, name: str) -> Metric:
    return metrics.choose(name, comparison.ctx.predicts.metrics)
