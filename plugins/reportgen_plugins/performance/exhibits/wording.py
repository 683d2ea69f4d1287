"""Phrases that the section's tables, key figures and sentences share."""

import numpy as np

from reportgen import Context, words
from reportgen.metrics import Metric
from reportgen_plugins.performance.compute.evaluation import Evaluation

_ALIKE_IN_SIZE = 3  # the ratio under which the ends of an interval get the same decimals
_TIMES_FROM = 2  # the ratio from which a comparison is in times, not per cent


def heading(metric: Metric) -> str:
    return words.capital(metric.full_label)


def explained_class(ctx: Context, longest: int = 24) -> str:
    return f"“{words.shortened([ctx.explained_class], longest)[0]}”"


def selected_class(ctx: Context) -> str:
    return f"“{words.shortened([ctx.class_names[ctx.predicts.selected_class]], 24)[0]}”"


def row_noun(ctx: Context, results: Evaluation) -> str:
    """Rows are called held-out only where a model is at hand that seems not to have seen them."""
    if results.rows.sign_of_training:
        return "training row" if results.rows.repeats else "row"
    return "held-out row" if ctx.has_model and not ctx.out_of_fold else "row"


def rows(ctx: Context, results: Evaluation) -> str:
    counted = words.count(len(results.model), row_noun(ctx, results))
    return f"{counted} predicted out of fold" if ctx.out_of_fold else counted


def mean_amount(ctx: Context, mean: float) -> str:
    """A mean may be far smaller than the outcomes' spread, as a rate of claims is, so it gets three digits at least."""
    return max(ctx.predicts.show_error(mean), ctx.show(mean), key=len)


def against_benchmark(ctx: Context, results: Evaluation) -> str:
    """A clause with both figures, from the same rows."""
    benchmark = results.benchmark
    assert benchmark is not None
    metric = benchmark.metric
    own, rival = (ctx.predicts.show_metric(metric, side.value(metric)) for side in (benchmark.own, benchmark.rival))
    clause = f"its {metric.label}{ctx.predicts.for_class()} is {rival} against the model's {own}"
    if len(benchmark.own) < len(results.model):
        clause += f", on the {words.count(len(benchmark.own), 'row')} that have one"
    return clause


def acceptable(metric: Metric, threshold: float) -> str:
    """The range that a threshold allows, where the best value is in the middle."""
    least, most = np.clip(metric.acceptable(threshold), *metric.bounds)
    return f"{metric.format(least)} to {metric.format(most)}"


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
