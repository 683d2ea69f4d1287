"""The section's tables, with their captions and notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from reportgen import Context, Table, words
from reportgen.metrics import Metric
from reportgen_plugins.performance.compute import outliers, rivals
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.evaluation import Evaluation, entity_table, metric_table
from reportgen_plugins.performance.exhibits import outliers as told
from reportgen_plugins.performance.exhibits import wording

_WIDEST_MATRIX = 5
_MOST_CONFUSION_CELLS = 1000
_WEAKEST_CLASSES = 5
_NEARLY_A_TRAINING_FOLD = 0.75  # of the rows

Row = Mapping[str, Any]


def methods(ctx: Context, results: Evaluation, reliability: Reliability | None) -> str:
    weighted = "" if ctx.weights_name is None and ctx.use.exposure is None else ", with their weights"
    sentences = [f"Metrics are measured on {wording.rows(ctx, results)}{weighted}."]
    sentences.append(about_intervals(ctx))
    if results.constant and results.outcome_varies:
        sentences.append(f"The model and a constant are compared row by row, by {results.loss.full_label}.")
    if own := [metric.label for metric in ctx.predicts.own_metrics.values()]:
        sentences.append(
            f"For {words.listed(own)}, a bootstrap of the {'rows' if ctx.use.entity is None else 'entities'} "
            "stands in wherever the plugin gives no influences."
        )
    if results.challenger:
        sentences.append("The challenger is an untuned linear model of the same columns, so beating it is a low bar.")
    if reliability:
        sentences.append(
            "The calibration curve (reliability diagram) puts rows in bands by their probability. The bands' mean "
            "distance from the diagonal is the expected calibration error (ECE)."
        )
    if reliability and (slope := reliability.slope):
        margin = slope.certainty_margin
        moved = f", with probabilities of 0 or 1 moved in by {words.number(margin, 1)}" if margin else ""
        sentences.append(f"The calibration slope is from a logistic regression of the outcome on the log-odds{moved}.")
    return " ".join(sentences)


def about_intervals(ctx: Context) -> str:
    if ctx.use.entity is None:
        return (
            "Confidence intervals come from each row's influence on the metric; they treat rows as independent, and "
            "are too narrow where rows are related or a few errors dwarf the rest."
        )
    return (
        "Confidence intervals and tests come from each row's influence on the metric, and are clustered by "
        f"{ctx.label(ctx.use.entity)}."
    )


def metrics(ctx: Context, results: Evaluation) -> list[Table]:
    known = ctx.predicts.metrics
    data = metric_table(results)

    values = data.columns.drop(["metric", "low", "high"])
    meanings = [known[name].meaning for name in results.scores if known[name].meaning]
    by_rule = [known[name].label for name in results.scores if results.meets_best_decision(known[name])]
    if results.level_has_shocks:
        meanings.append("The interval of actual over expected allows for shocks that a period's rows share.")
    if results.constant and by_rule:
        meanings.append(f"For {words.listed(by_rule)}, the constant makes the best one decision for all rows.")
    notes = [*meanings, _how_rivals_were_fitted(ctx, results), *_about_benchmark(ctx, results)]
    if (sample := results.training_sample) and len(sample.rows) < len(ctx.truth_train):
        how = ", which favours rare outcomes and is weighted back" if sample.is_weighted else ""
        notes.append(f"The last column is from a sample of {len(sample.rows):,} training rows{how}.")
    if swamp := outliers.of_training_error(ctx, results):
        notes.append(told.swamped(ctx, results, swamp, wording.training_noun(ctx, swamp.answers)))
    shown = Table(
        "results",
        data,
        f"Results on {wording.rows(ctx, results)}",
        headers={
            "metric": "Metric",
            "value": "Model",
            "low": "95% interval",
            "constant": "Constant",
            "benchmark": "Benchmark",
            "challenger": "Linear challenger",
            "training": "Model on training rows",
        },
        formats={"metric": lambda name: _row_heading(ctx, known[name])},
        row_formats=metric_formats(known, values),
        most=len(data),
        note=" ".join(filter(None, notes)),
    )
    return [Table("metrics", data, most=0), shown]


def entities(ctx: Context, results: Evaluation) -> list[Table]:
    data = entity_table(results)
    if data.empty:
        return []
    known = ctx.predicts.metrics
    return [
        Table(
            "entities",
            data,
            f"Results by whether the {ctx.label(ctx.use.entity)} is in the training rows",
            headers={
                "metric": "Metric",
                "entities": "Entities",
                "count": "Number",
                "rows": "Rows",
                "value": "Model",
                "low": "95% interval",
            },
            formats={"metric": lambda name: _row_heading(ctx, known[name]), "entities": words.capital},
            row_formats=metric_formats(known, ["value"]),
        )
    ]


def thresholds(known: Mapping[str, Metric], verdicts: pd.DataFrame) -> list[Table]:
    if verdicts.empty:
        return []

    def required(row: Row) -> str:
        metric = known[row["metric"]]
        _, threshold = metric.beside_limit(row["value"], row["threshold"])
        if metric.ideal is not None:
            return threshold
        return f"at least {threshold}" if metric.higher_is_better else f"at most {threshold}"

    def measured(row: Row) -> str:
        value, _ = known[row["metric"]].beside_limit(row["value"], row["threshold"])
        return value

    def result(row: Row) -> str:
        doubt = ", within sampling error of the threshold" if row["close"] else ""
        return words.capital(row["result"]) + doubt

    shown = Table(
        "verdicts",
        verdicts,
        "The owner's thresholds",
        headers={"metric": "Metric", "threshold": "Required", "value": "Measured", "result": "Result"},
        formats={"metric": lambda name: wording.heading(known[name])},
        row_formats={"threshold": required, "value": measured, "result": result},
        most=len(verdicts),
    )
    return [Table("thresholds", verdicts, most=0), shown]


def decisions(ctx: Context, confusion: pd.DataFrame, by_class: pd.DataFrame) -> list[Table]:
    """The confusion matrix, or where that would be too wide, what the weakest classes are taken for."""
    is_wide = len(ctx.class_names) > _WIDEST_MATRIX
    headers = {"class": "Class", "rows": "Rows", "recall": "Recall", "precision": "Precision"}
    tables = [
        Table("confusion", confusion.nlargest(_MOST_CONFUSION_CELLS, "rows").sort_index(), most=0),
        Table(
            "classes",
            by_class,
            "The classes with the lowest recall (from the confusion matrix)",
            headers=headers | {"taken_for": "Most often taken for"},
            formats=dict.fromkeys(["recall", "precision"], partial(words.percent, decimals=1)),
            most=_WEAKEST_CLASSES if is_wide else 0,
        ),
    ]
    return tables if is_wide else [*tables, matrix(ctx, ctx.class_names, confusion)]


def matrix(ctx: Context, labels: Sequence[str], confusion: pd.DataFrame) -> Table:
    def count_with_share(label: str, row: Row) -> str:
        count = row[f"decided {label}"]
        return f"{count:,} ({words.percent(row[f'share {label}'])})" if count else "0"

    data = pd.DataFrame({"actual": confusion["actual"].unique()})
    headers = {"actual": "Actual class"}
    for label, short in zip(labels, words.shortened(labels, 22), strict=True):
        cells = confusion[confusion["decided"] == label].set_index("actual")[["rows", "share"]]
        cells = cells.reindex(data["actual"], fill_value=0)
        data[f"decided {label}"] = cells["rows"].to_numpy()
        data[f"share {label}"] = cells["share"].to_numpy()
        headers[f"decided {label}"] = f"Decided {short}"
    share = "share" if ctx.weights_name is None else "weighted share"
    return Table(
        "matrix",
        data,
        "Its decisions (confusion matrix)",
        headers=headers,
        row_formats={f"decided {label}": partial(count_with_share, label) for label in labels},
        note=f"Rows, and their {share} of the actual class. {_decision_rule(ctx)}",
    )


def metric_formats(known: Mapping[str, Metric], keys: Iterable[str]) -> dict[str, Callable[[Row], str]]:
    """For a table in which each row is of its own metric."""

    def by_own_metric(key: str, row: Row) -> str:
        return known[row["metric"]].format(row[key])

    def interval(row: Row) -> str:
        return wording.interval(known[row["metric"]], row["low"], row["high"])

    return {"low": interval, **{key: partial(by_own_metric, key) for key in keys}}


def _row_heading(ctx: Context, metric: Metric) -> str:
    heading = wording.heading(metric)
    if metric.of_explained_class and ctx.predicts.is_class:
        heading += f" for {wording.explained_class(ctx)}"
    direction = "" if metric.higher_is_better or metric.ideal is not None else "lower is better"
    remarks = "; ".join(filter(None, [ctx.predicts.unit_of(metric), direction]))
    return f"{heading} ({remarks})" if remarks else heading


def _decision_rule(ctx: Context) -> str:
    predicts = ctx.predicts
    if predicts.threshold_is_stated:
        return f"A row is selected when {predicts.selection_rule}."
    if predicts.positive is None or predicts.threshold is None or not predicts.has_probabilities:
        return "The decisions are the model's own."
    label = ctx.class_names[predicts.positive]
    return f"The model's threshold for deciding “{label}” is a probability of {words.percent(predicts.threshold, 1)}."


def _about_benchmark(ctx: Context, results: Evaluation) -> list[str]:
    benchmark = results.benchmark
    if benchmark is None or not benchmark.comparable:
        return []
    text = f"The benchmark is the column {ctx.label(ctx.use.benchmark)}"
    if benchmark.is_reversed:
        text += ", read from high to low"
    if len(benchmark.own) < len(results.model):
        text += f", scored on the {words.count(len(benchmark.own), 'row')} that have one"
    return [f"{text}."]


def _how_rivals_were_fitted(ctx: Context, results: Evaluation) -> str:
    if results.constant is None:
        return ""
    if ctx.predicts.is_class:
        constant, regression = "each class's share of the rows", "logistic"
    elif not ctx.predicts.aims_at_mean:
        constant, regression = f"the outcomes' {words.percent(results.quantile_level)} quantile", ""
    else:
        constant, regression = "the mean outcome", "log-linear (GLM)" if results.loss.name == "deviance" else "ridge"
    if ctx.has_y_train:
        fitted = "fitted on the training rows"
        available: float = len(ctx.truth_train)
    else:
        fitted = f"cross-fitted on these rows, in {min(rivals.FOLDS, len(results.model))} folds"
        available = _NEARLY_A_TRAINING_FOLD * len(results.model)
    challenger = results.challenger
    if challenger is None:
        return f"The constant is {constant}. It was {fitted}."
    text = f"The constant is {constant}, and the challenger a {regression} regression. Both were {fitted}"
    if challenger.fitted_rows < available:
        text += f", the challenger on {challenger.fitted_rows:,} of them"
    if len(challenger.rows) < len(results.model):
        text += f". The challenger is scored on {words.count(len(challenger.rows), 'row')}"
    if handicaps := wording.challengers_handicaps(ctx, results):
        text += f". The challenger {handicaps}, so a better linear model may come closer"
    return f"{text}."
