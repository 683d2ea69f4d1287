"""What is said of the few rows or entities on which a figure rests."""

import numpy as np

from reportgen import Context, words
from reportgen.metrics import Metric
from reportgen_plugins.performance.compute import outliers
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.shocks import LEVEL


def share(part: float) -> str:
    return words.percent(part) + (" or more" if part == outliers.MOST_SHARE_TOLD else "")


def error_name(metric: Metric) -> str:
    return "squared error" if metric.name == "rmse" else metric.label


def swamped(ctx: Context, results: Evaluation, swamp: outliers.Swamped, noun: str, named: str = "") -> str:
    answers, rows = swamp.answers, swamp.found.rows
    others = answers.take(np.delete(np.arange(len(answers)), rows))
    changes = []
    for metric in [swamp.metric, *([ctx.predicts.metrics[LEVEL]] if LEVEL in results.scores else [])]:
        without, with_them = (ctx.predicts.show_metric(metric, part.value(metric)) for part in (others, answers))
        if metric is swamp.metric or without != with_them:
            changes.append(f"{metric.label} is {without}, not {with_them}")
    return (
        f"Just {len(rows)} of the {words.count(len(answers), noun)}{named} {words.agree(rows, 'holds', 'hold')} "
        f"{share(swamp.found.share)} of their {error_name(swamp.metric)}. Without {words.agree(rows, 'it', 'them')} "
        f"the {', and '.join(changes)}."
    )


def reversal(ctx: Context, results: Evaluation, found: outliers.Reversal) -> str:
    assert results.benchmark is not None and ctx.design.entities is not None
    rest, column, entities = found.rest, ctx.column(ctx.use.entity), found.entities
    first_rows = [np.argmax(ctx.design.entities == code) for code in entities]
    named = "" if column.private else f" ({words.listed(map(column.show, column.values.iloc[first_rows]))})"
    own, rival = (ctx.predicts.show_metric(rest.metric, side.value(rest.metric)) for side in (rest.own, rest.rival))
    side = "model" if rest.lead < 0 else "benchmark"
    figures = f"{own} against the benchmark's {rival}" if rest.lead < 0 else f"{rival} against the model's {own}"
    return (
        f"Just {len(entities)} of the {results.benchmark.own.design.units:,} values of {column.label}{named} "
        f"{words.agree(entities, 'holds', 'hold')} {share(found.share)} of the {side}'s {error_name(rest.metric)}, and "
        f"{words.agree(entities, 'reverses', 'reverse')} the comparison: without {words.agree(entities, 'it', 'them')} "
        f"the {side} does clearly better, with {rest.metric.label} {figures}."
    )
