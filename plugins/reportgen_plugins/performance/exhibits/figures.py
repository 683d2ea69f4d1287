"""The section's charts, with their captions and reading notes."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from reportgen import Context, Figure, Outcome, Table, words
from reportgen.metrics import Metric
from reportgen.rivalry import FEWEST_TO_CHART, Answers
from reportgen_plugins.performance import plot
from reportgen_plugins.performance.compute import curves
from reportgen_plugins.performance.compute.bands import misses
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.exhibits import wording

_HEIGHT = 1.8
_MOST_CLASSES_DRAWN = 8
_WITHIN_CHANCE = 0.05  # a p-value


def of_amounts(ctx: Context, results: Evaluation) -> list[Figure]:
    if len(results.model) < FEWEST_TO_CHART:
        return []
    if not ctx.predicts.aims_at_mean:
        return [_coverage(ctx, results)]
    return _totals_and_lorenz(ctx, results) if results.is_count_like else _fit_and_residuals(ctx, results.model)


def _coverage(ctx: Context, results: Evaluation) -> Figure:
    level = words.percent(results.quantile_level)
    return Figure(
        "coverage",
        curves.coverage_by_band(results.model),
        partial(plot.coverage, ctx, results.quantile_level),
        f"The share of outcomes at or below the prediction, in bands of it, against {level}.",
        caption="Whether the quantile holds (coverage)",
        note=f"Each dot is a band of rows, with its 95% interval, and should lie on the dashes at {level}.",
        height=_HEIGHT,
    )


def _totals_and_lorenz(ctx: Context, results: Evaluation) -> list[Figure]:
    fit = Figure(
        "fit",
        curves.totals_by_band(ctx.predicts, results.model),
        partial(plot.fit, ctx),
        f"Actual against predicted {ctx.target}, in bands of the prediction.",
        caption="Actual against expected",
        note="Each dot is the mean of a band of rows, with its 95% interval, and should lie on the dashes.",
        height=_HEIGHT,
        across=2,
    )
    metric = ctx.predicts.metrics["gini"]
    gini = results.model.value(metric)
    if np.isnan(gini):
        return [fit]
    base = "rows" if ctx.use.exposure is None else "exposure"
    lorenz = Figure(
        "lorenz",
        curves.lorenz_curve(results.model),
        partial(plot.lorenz, base),
        f"Lorenz curve, with a Gini of {metric.format(gini)}.",
        caption="How well it ranks (Lorenz curve)",
        note=f"The dashes are chance; the further below them, the better. Gini, {metric.format(gini)}, is twice the "
        "area between.",
        height=_HEIGHT,
        across=2,
    )
    return [fit, lorenz]


def _fit_and_residuals(ctx: Context, model: Answers) -> list[Figure]:
    bias = np.average(model.truth - model.predicted, weights=model.weights)
    bands = curves.fit_by_band(model)
    ends = {end: bands[end].map(ctx.predicts.digits.coarse) for end in ("low", "high")}  # each is one row's outcome
    return [
        Figure(
            "fit",
            bands.assign(**ends),
            lambda ax, _: plot.fit(ctx, ax, bands),
            f"Actual against predicted {ctx.target}, in bands of the prediction.",
            caption="Actual against predicted",
            note="Each dot is a band of rows, and should lie on the dashes. Bars hold the middle 80% of outcomes.",
            height=_HEIGHT,
            across=2,
        ),
        Figure(
            "residuals",
            curves.residual_histogram(model),
            partial(plot.residuals, ctx),
            f"Histogram of actual less predicted {ctx.target}.",
            caption="Size and direction of the errors (residuals)",
            note=f"Right of the dashes the model predicts too little. The mean is {ctx.show_change(bias)}. "
            "The end bars include all rows beyond them.",
            height=_HEIGHT,
            across=2,
        ),
    ]


def discrimination(ctx: Context, results: Evaluation, by_class: pd.DataFrame) -> list[Figure]:
    """The ROC curve of two classes, or the weakest recalls of more."""
    return _roc(ctx, results) if len(ctx.predicts.classes) == 2 else _recall(by_class)


def calibration(ctx: Context, results: Evaluation, reliability: Reliability | None) -> list[Figure | Table]:
    if reliability is None:
        return []
    which = "its likeliest class" if reliability.label is None else f"“{reliability.label}”"
    gap = ctx.show_change(reliability.error, signed=False)
    is_noise = reliability.p_value > _WITHIN_CHANCE and reliability.error <= reliability.chance_error
    about_slope, record = "", []
    if slope := reliability.slope:
        is_noise = is_noise and not slope.is_off
        fault = f", so the probabilities are {wording.slope_fault(slope)}" if slope.is_off else ""
        about_slope = f" The {wording.slope(slope)}{fault}."
        record = [Table("calibration_slope", pd.DataFrame([asdict(slope.score)]), most=0)]
    noise = ", which sampling alone could give" if is_noise and not misses(ctx.predicts, results.model) else ""
    return [
        Figure(
            "calibration",
            reliability.bands,
            plot.calibration,
            f"Actual rate against predicted probability. They differ by {gap} on average.",
            caption="Whether its probabilities hold (calibration curve)",
            note=f"Bands of rows by the probability of {which}, with 95% intervals. They lie {gap} from the dashes "
            f"on average{noise}.{about_slope}",
            height=_HEIGHT,
            across=2,
        ),
        *record,
    ]


def by_period(ctx: Context, results: Evaluation, table: pd.DataFrame) -> list[Figure | Table]:
    if ctx.time is None or table.empty or table["value"].count() < 2:
        return []
    metric = results.headline.per_row
    left_out = len(results.model) - table["rows"].sum()
    has_benchmark = "benchmark" in table and bool(table["benchmark"].notna().any())
    note = f"With 95% intervals; the dashes are {'the model on ' if has_benchmark else ''}all rows together. "
    note += _worst_period(ctx, metric, table)
    if len(off := table[table["is_off"]]):
        widest = off.loc[(off["actual"] - off["predicted"]).abs().idxmax()]
        stated, actual = (ctx.show(widest[key]) for key in ("predicted", "actual"))
        note += (
            f" The predicted rate is clearly off in {len(off)} of the {len(table)} periods: {stated} "
            f"against an actual {actual} in “{widest['period']}”."
        )
    if left_out:
        note += f" Left out, as undated or in tiny periods: {words.count(left_out, 'row')}."
    table = table.drop(columns="without_outliers")  # in full, it would give away one row's error
    draw = partial(plot.periods, metric, results.scores[metric.name].value)
    beside = ", beside the benchmark's" if has_benchmark else ""
    alt = f"The model's {metric.full_label} in each period{beside}."
    caption = f"{wording.heading(metric)} by period of {ctx.time.label}"
    return [
        Figure("by_period", table, draw, alt, caption=caption, note=note, height=1.7 if has_benchmark else 1.5),
        Table("periods", table, most=0),
    ]


def _worst_period(ctx: Context, metric: Metric, table: pd.DataFrame) -> str:
    """A period that is the worst only through a row or two is not named as such."""
    show = partial(ctx.predicts.show_metric, metric)
    seeming, worst = (
        table.loc[table[column].fillna(table["value"]).map(lambda value: metric.margin(value, 0)).idxmin()]
        for column in ("value", "without_outliers")
    )
    few, them = words.count(seeming["outliers"], "row"), "it" if seeming["outliers"] == 1 else "them"
    without = f"without {them}, {show(seeming['without_outliers'])}"
    if seeming["outliers"] and seeming["period"] != worst["period"]:
        return (
            f"The period “{seeming['period']}” looks worst, at {show(seeming['value'])}, only because of {few}: "
            f"{without}."
        )
    text = (
        f"The {metric.label} is worst in the period “{seeming['period']}”: {show(seeming['value'])}, on "
        f"{words.count(seeming['rows'], 'row')}."
    )
    if seeming["outliers"]:
        return f"{text} Much of that is from {few}: {without}."
    if ctx.predicts.is_class or not ctx.predicts.aims_at_mean:
        return text
    actual, predicted = (wording.mean_amount(ctx, seeming[key]) for key in ("actual", "predicted"))
    return f"{text} Outcomes there average {actual}, and predictions {predicted}."


def _roc(ctx: Context, results: Evaluation) -> list[Figure]:
    if not results.outcome_varies or not ctx.predicts.has_probabilities or len(results.model) < FEWEST_TO_CHART:
        return []
    decisions = "the decisions at the cut-off" if ctx.predicts.threshold_is_stated else "its own decisions"
    point = curves.operating_point(ctx.predicts, results.model)
    return [roc(ctx.predicts, results.model, results.scores["auc"].value, point, decisions)]


def roc(predicts: Outcome, model: Answers, auc: float, point: tuple[float, float] | None, decisions: str) -> Figure:
    """`point` is the false and the true positive rate of the `decisions`, if any are made."""
    note = "The dashes are chance."
    if point:
        note += (
            f" At the diamond, {decisions} find {words.percent(point[1])} of the rows that are "
            f"{wording.class_of(predicts)} and wrongly pick {words.percent(point[0])} of the others."
        )
    return Figure(
        "roc",
        curves.roc_curve(predicts, model),
        partial(plot.roc, point),
        f"ROC curve, with an area of {predicts.metrics['auc'].format(auc)} under it.",
        caption="How well it ranks (ROC curve)",
        note=note,
        height=_HEIGHT,
        across=2,
    )


def _recall(table: pd.DataFrame) -> list[Figure]:
    if table.empty:
        return []
    caption = "How often it finds each class (recall)"
    note = "The share of each class's rows that it decides rightly, with 95% intervals."
    if len(table) > _MOST_CLASSES_DRAWN:
        caption = f"The {_MOST_CLASSES_DRAWN} classes that it finds least often (recall)"
        note += f" The other classes reach {words.percent(table['recall'].iloc[_MOST_CLASSES_DRAWN])} or more."
    return [
        Figure(
            "recall",
            table.head(_MOST_CLASSES_DRAWN),
            plot.classes,
            f"Recall by class. The lowest is {words.percent(table['recall'].iloc[0])}, for {table['class'].iloc[0]}.",
            caption=caption,
            note=note,
            height=_HEIGHT,
            across=2,
        )
    ]
