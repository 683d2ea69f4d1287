"""The section's paragraphs, and the words that its tables and figures share."""

import pandas as pd
from scipy.special import ndtri

from reportgen import Context, shared, words
from reportgen_plugins.confidence.compute.breakdowns import doubt_predicts_error
from reportgen_plugins.confidence.compute.coverage import Assessment

DOUBT = {
    "spread": "spread across trees",
    "difficulty": "estimated difficulty",
    "probability": "stated chance of being wrong",
}
METHODS = (
    "Intervals and sets are split conformal: half of the held-out rows calibrate them and the other half, the later "
    "one if there is a time column, measures them. An interval is the prediction plus or minus a multiple of the row's "
    "spread across trees, which has a floor, or of an estimate of its difficulty; a set holds each class whose "
    "probability reaches a calibrated bar. Coverage is an average over rows like the calibrating ones, and is not "
    "promised for one row, group or class. It does not hold if the data change, or if the model was trained on these "
    "rows."
)


def in_units(ctx: Context, text: str) -> str:
    return f"{text} ({ctx.unit})" if ctx.unit else text


def about_doubt(ctx: Context, assessment: Assessment, bands: pd.DataFrame) -> str:
    """What makes one row less sure than another, and whether that goes with larger errors."""
    sentences = [*_about_sets(assessment), _about_basis(ctx, assessment)]
    if len(bands) > 1:
        surest, least_sure = bands["error"].iloc[[0, -1]]
        what = "the likeliest class is wrong for" if ctx.predicts.is_class else "the mean error is"
        show = words.percent if ctx.predicts.is_class else ctx.show
        rises = least_sure > surest and doubt_predicts_error(assessment)
        verdict = "does predict" if rises else "does not clearly predict"
        sentences.append(
            f"The {DOUBT[assessment.basis]} {verdict} error: {what} {show(least_sure)} in the least "
            f"sure band of rows and {show(surest)} in the surest."
        )
    if assessment.basis == "spread" and ctx.has_y:
        reach = ndtri((1 + assessment.level) / 2)
        held = assessment.mean(assessment.rows["error"] <= reach * assessment.rows["spread"])
        sentences.append(
            f"Spread alone is not an interval: {reach:.2f} spreads each way, which would hold "
            f"{words.percent(assessment.level)} of a normal curve, held {words.percent(held)} of outcomes."
        )
    return " ".join(sentences)


def about_caution(ctx: Context, assessment: Assessment, cautious: pd.Series, *, lower: bool) -> str:
    rows = assessment.rows.index
    if lower:
        stop = " (stopping at zero)" if cautious.min() == 0 else ""
        rule = f"less two spreads{stop}, for when too high"
    else:
        rule = "plus two spreads, for when too low"
    text = (
        f"The cautious estimate is the prediction {rule} a figure is what hurts. "
        f"In the {words.count(len(rows), 'row')} measured it averages {ctx.show(assessment.mean(cautious))}, "
        f"against {ctx.show(assessment.mean(shared.predictions(ctx)[rows]))} for the prediction"
    )
    if not ctx.has_y:
        return f"{text}."
    is_safe = ctx.truth[rows] >= cautious if lower else ctx.truth[rows] <= cautious
    side = "above" if lower else "below"
    return f"{text}, and {words.percent(assessment.mean(is_safe))} of outcomes were at or {side} it."


def _about_sets(assessment: Assessment) -> list[str]:
    if assessment.sets is None:
        return []
    often = f"in {words.percent(assessment.level)} of rows"
    sentences = [f"A prediction set is a row's short list of classes, meant to hold the true one {often}."]
    right = 1 - assessment.mean(assessment.rows["error"])
    if right > assessment.level and (assessment.rows["size"] == 0).any():
        sentences.append(
            f"The likeliest class alone is right for {words.percent(right)}, so the least sure rows get an empty set."
        )
    return sentences


def _about_basis(ctx: Context, assessment: Assessment) -> str:
    if assessment.basis == "spread":
        scaled = ", and each interval is scaled by it" if ctx.has_y else ""
        return f"Spread is the standard deviation of a prediction across the {ctx.explainer.n_trees:,} trees{scaled}."
    if assessment.basis == "probability":
        n_classes = len(ctx.predicts.classes)
        classes = "both" if n_classes == 2 else f"all {n_classes:,}"
        instead = f"Doubt is read instead from the probabilities of {classes} classes"
    elif assessment.basis == "difficulty":
        instead = "Intervals are scaled instead by an estimate of difficulty: the error expected for such a row"
    else:
        instead = "There are too few rows or errors to estimate each row's difficulty, so intervals are not scaled"
    return f"{_why_not_spread(ctx)}. {instead}."


def _why_not_spread(ctx: Context) -> str:
    explainer = ctx.explainer
    if explainer.capabilities.spread and ctx.predicts.is_class:
        return "A classifier's spread across trees mostly restates its probabilities"
    if explainer.capabilities.spread:
        return "These trees all agree, so they have no spread"
    if explainer.n_trees is None:
        return "This model is explained through its predictions alone, so it has no spread across trees"
    if explainer.n_trees == 1:
        return "A single tree has no spread across trees"
    return "Boosted trees correct each other, so their spread means nothing"
