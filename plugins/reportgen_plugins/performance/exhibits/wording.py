"""Phrases that the section's tables, key figures and sentences share."""

import numpy as np

from reportgen import Context, words
from reportgen.metrics import Metric

_ALIKE_IN_SIZE = 3  # the ratio under which the ends of an interval get the same decimals
_TIMES_FROM = 2  # the ratio from which a comparison is in times, not per cent


def heading(metric: Metric) -> str:
    return words.capital(metric.full_label)


def explained_class(ctx: Context, longest: int = 24) -> str:
    return f"“{words.shortened([ctx.explained_class], longest)[0]}”"


def interval(metric: Metric, low: float, high: float) -> str:
    is_error = metric.scale in ("error", "amount")
    show = words.aligned([low]) if is_error and high < _ALIKE_IN_SIZE * low else metric.format
    return show(low) if show(low) == show(high) else f"{show(low)} to {show(high)}"


def told_apart(metric: Metric, value: float, threshold: float) -> tuple[str, str]:
    """Both as text, with more digits where rounding would make them look the same."""
    if metric.format(value) == metric.format(threshold) and not np.isclose(value, threshold, rtol=1e-12, atol=0):
        return words.number(value, 7), words.number(threshold, 7)
    return metric.format(value), metric.format(threshold)


def comparison(ratio: float) -> tuple[str, str]:
    """Its size and its side: "12%" and "below", or "3.5 times" and "as large as"."""
    if ratio > _TIMES_FROM:
        return f"{words.number(ratio, 2)} times", "as large as"
    return words.percent(abs(1 - ratio)), "below" if ratio <= 1 else "above"
