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
_SCALES = {
    "spread": "a multiple of the row's spread across trees, which has a floor",
    "difficulty": "a multiple of the error that a small forest expects for the row",
    "constant": "the same distance for every row",
}


def methods(ctx: Context, assessment: Assessment) -> str:
    sentences = []
    if assessment.basis != "spread" and not ctx.predicts.is_class:
        sentences.append(f"{_why_not_spread(ctx)}.")
    if not ctx.has_y:
        sentences.append(f"The {DOUBT[assessment.basis]} is the model's own, and was not checked against outcomes.")
        return " ".join(sentences)
    halves = (
        "the earlier half of the rows calibrates them, and the later half measures them"
        if assessment.split_by_time
        else "each of two random halves of the rows calibrates them for the other"
    )
    if ctx.predicts.is_class:
        kind = "Sets"
        rule = "A set holds each class whose probability reaches a threshold calibrated on that class's own rows."
    else:
        kind = "Intervals"
        rule = f"An interval reaches from the prediction by {_SCALES[assessment.basis]}."
    limits = (
        "Coverage is an average over rows like the calibrating ones, and is not promised for one row or group. It "
        "does not hold if the data change, or if the model was trained on these rows."
    )
    return " ".join([f"{kind} come from split conformal prediction: {halves}.", rule, limits, *sentences])


def rows_measured(ctx: Context, assessment: Assessment, n_rows: int) -> str:
    """A count among the rows measured, which may be a half or a sample of those under review."""
    total = len(assessment.rows)
    return words.count(n_rows, "row") if total == ctx.n_rows else f"{n_rows:,} of the {total:,} rows measured"


def at_mean_exposure(ctx: Context) -> str:
    return "" if ctx.design.exposure is None else " at the mean exposure"


def mean_error(ctx: Context) -> str:
    """A quantile is not meant to hit the outcome."""
    return "mean error" if ctx.predicts.aims_at_mean else "mean gap to the outcome"


def in_units(ctx: Context, text: str) -> str:
    return f"{text} ({ctx.unit})" if ctx.unit else text


def about_doubt(ctx: Context, assessment: Assessment, bands: pd.DataFrame) -> str:
    """What makes one row less sure than another, and whether that goes with larger errors."""
    sentences = [_about_basis(ctx, assessment)]
    if assessment.sets is not None:
        sentences.insert(0, about_sets(assessment))
    if assessment.two_tailed:
        sentences.append("The two ends are calibrated apart, so the prediction need not be an interval's centre.")
    if ctx.has_y and ctx.design.exposure is not None and not ctx.predicts.is_class:
        sentences.append("Less exposure widens an interval; widths and errors are given at the mean exposure.")
    if len(bands) > 1:
        surest, least_sure = bands["error"].iloc[[0, -1]]
        what = "the likeliest class is wrong for" if ctx.predicts.is_class else f"the {mean_error(ctx)} is"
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


def about_sets(assessment: Assessment) -> str:
    text = (
        "A prediction set is a row's short list of classes, meant to hold the true one for "
        f"{words.percent(assessment.level)} of the rows of each class. So a rare class can be in a set, even alone, "
        "and still be unlikely."
    )
    if (assessment.rows["size"] == 0).any():
        text += " A row whose probabilities are usual for no class gets an empty set."
    return text


def _about_basis(ctx: Context, assessment: Assessment) -> str:
    if assessment.basis == "spread":
        scaled = ", and each interval is scaled by it" if ctx.has_y else ""
        return f"Spread is the standard deviation of a prediction across the {ctx.explainer.n_trees:,} trees{scaled}."
    if assessment.basis == "probability":
        return "The stated chance of being wrong is the probability of all classes but the likeliest."
    if assessment.basis == "difficulty":
        return "Each interval is scaled by an estimate of difficulty: the error expected for such a row."
    return "There are too few rows or errors to estimate each row's difficulty."


def _why_not_spread(ctx: Context) -> str:
    explainer = ctx.explainer
    if not ctx.has_model:
        return "Only predictions were given, so there is no spread across trees"
    if explainer.capabilities.spread and ctx.out_of_fold:
        return "The trees were trained on these rows, so their spread here is no guide"
    if explainer.capabilities.spread:
        return "These trees all agree, so they have no spread"
    if explainer.n_trees is None:
        return "No trees were read from this model, so there is no spread across trees"
    if explainer.n_trees == 1:
        return "A single tree has no spread across trees"
    return "The trees are not each a prediction of their own, so their spread is not used"
