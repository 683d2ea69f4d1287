"""The sentences and findings of the confidence section."""

import math

import pandas as pd
from scipy.special import ndtri

from reportgen import Context, Finding, shared, words
from reportgen_plugins.confidence.compute import TOLERANCE, Assessment
from reportgen_plugins.confidence.exhibits import DOUBT
from reportgen_plugins.confidence.groups import by_class, doubt_predicts_error

_FAR_SHORT = 0.15

METHODS = (
    "Intervals and sets are split conformal: half of the held-out rows calibrate them and the other half, the later "
    "one if there is a time column, measures them. An interval is the prediction plus or minus a multiple of the row's "
    "spread across trees, which has a floor, or of an estimate of its difficulty; a set holds each class whose "
    "probability reaches a calibrated bar. Coverage is an average over rows like the calibrating ones, and is not "
    "promised for one row, group or class. It does not hold if the data change, or if the model was trained on these "
    "rows."
)


def summary(ctx: Context, found: Assessment, standout: pd.Series | None) -> str:
    rows, level = found.rows, words.percent(found.level)
    where = "" if standout is None else f" It is much less sure where {_group(ctx, standout)}."
    if not ctx.has_y:
        mean = f"The {DOUBT[found.basis]} averages {ctx.show(found.mean(rows['doubt']))}"
        unchecked = f"which cannot be checked without {ctx.outcomes_needed}"
        return f"{mean} over {words.count(len(rows), 'row')}, {unchecked}.{where}"
    if not found.bounded:
        needed = 2 * math.ceil(round(found.level / (1 - found.level), 9))
        uneven = ", about equal in weight and spread over time" if ctx.n_rows >= needed else ""
        return (
            f"It cannot be told from {words.count(ctx.n_rows, 'row')}: a {level} {_kind(ctx)} takes at least {needed} "
            f"to calibrate and check{uneven}. With fewer, the only safe answer is "
            f"{'an unbounded interval' if ctx.task == 'regression' else 'a set of every class'}."
        )
    if ctx.task == "regression":
        size = f"are {ctx.show(found.mean(rows['size']))} wide on average"
    else:
        size = f"name a single class for {words.percent(found.mean(rows['size'] == 1))} of rows"
    measured = f"{words.count(len(rows), 'later row' if found.later else 'row')} that did not calibrate them"
    held = f"held the outcome in {words.percent(found.measured, 1)} of {measured}{_verdict(ctx, found)}"
    return f"Its {level} {_kind(ctx)}s {size}, and {held}.{_least_covered(ctx, found)}{where}"


def about_doubt(ctx: Context, found: Assessment, bands: pd.DataFrame) -> str:
    """What makes one row less sure than another, and whether that goes with larger errors."""
    sentences = [*_about_sets(found), _basis(ctx, found)]
    if len(bands) > 1:
        first, last = bands["error"].iloc[[0, -1]]
        show = ctx.show if ctx.task == "regression" else words.percent
        what = "the mean error is" if ctx.task == "regression" else "the likeliest class is wrong for"
        verdict = "does predict" if last > first and doubt_predicts_error(found) else "does not clearly predict"
        sentences.append(
            f"The {DOUBT[found.basis]} {verdict} error: {what} {show(last)} in the least sure band of rows "
            f"and {show(first)} in the surest."
        )
    if found.basis == "spread" and ctx.has_y:
        reach = ndtri((1 + found.level) / 2)
        held = found.mean(found.rows["error"] <= reach * found.rows["spread"])
        sentences.append(
            f"Spread alone is not an interval: {reach:.2f} spreads each way, which would hold "
            f"{words.percent(found.level)} of a normal curve, held {words.percent(held)} of outcomes."
        )
    return " ".join(sentences)


def about_caution(ctx: Context, found: Assessment, cautious: pd.Series, lower: bool) -> str:
    rows, stop = found.rows.index, " (stopping at zero)" if lower and cautious.min() == 0 else ""
    text = (
        f"The cautious estimate is the prediction {'less' if lower else 'plus'} two spreads{stop}, for when too "
        f"{'high' if lower else 'low'} a figure is what hurts. In the {words.count(len(rows), 'row')} measured it "
        f"averages {ctx.show(found.mean(cautious))}, "
        f"against {ctx.show(found.mean(shared.predictions(ctx)[rows]))} for the prediction"
    )
    if not ctx.has_y:
        return f"{text}."
    safe = ctx.truth[rows] >= cautious if lower else ctx.truth[rows] <= cautious
    return f"{text}, and {words.percent(found.mean(safe))} of outcomes were at or {'above' if lower else 'below'} it."


def findings(ctx: Context, found: Assessment, standout: pd.Series | None) -> list[Finding]:
    made, level = [], words.percent(found.level)
    if found.later and ctx.time is not None and found.clearly_short:
        message = (
            f"{level} {_kind(ctx)}s calibrated on earlier rows held only {words.percent(found.measured)} of "
            f"{words.count(len(found.rows), 'later outcome')}: errors grew as {ctx.time.label} advanced. "
            "Do not quote them for the future. Retrain or recalibrate on recent rows, and keep checking."
        )
        made.append(Finding("interval-undercovers", "warning", message, [ctx.time.name], evidence="coverage"))
    if standout is not None:
        own, rest = standout["judged"], standout["rest"]
        if not ctx.has_y:
            evidence = f"the {DOUBT[found.basis]} averages {ctx.show(own)}, against {ctx.show(rest)} elsewhere"
        elif ctx.task == "regression":
            evidence = f"{level} intervals average {ctx.show(own)} wide, against {ctx.show(rest)} elsewhere"
        else:
            here, overall = (words.percent(share) for share in (standout["open"], found.mean(found.rows["open"])))
            evidence = f"at the {level} level it names no single class for {here} of them, against {overall} overall"
        message = (
            f"The model is much less sure where {_group(ctx, standout)} ({words.count(standout['rows'], 'row')}): "
            f"{evidence}. Check its predictions there, or gather more data on such rows."
        )
        made.append(Finding("low-confidence-group", "note", message, [standout["feature"]], evidence="groups"))
    return made


def _about_sets(found: Assessment) -> list[str]:
    if found.sets is None:
        return []
    often = f"in {words.percent(found.level)} of rows"
    sentences = [f"A prediction set is a row's short list of classes, meant to hold the true one {often}."]
    if (found.rows["size"] == 0).any() and (right := 1 - found.mean(found.rows["error"])) > found.level:
        sentences.append(
            f"The likeliest class alone is right for {words.percent(right)}, so the least sure rows get an empty set."
        )
    return sentences


def _least_covered(ctx: Context, found: Assessment) -> str:
    """A promise kept on average can hide a class for which it is far from kept."""
    if found.sets is None or (classes := by_class(ctx, found)).empty:
        return ""
    label, rows, covered = classes.iloc[0][["class", "rows", "covered"]]
    if found.level - covered < max(_FAR_SHORT, 3 * math.sqrt(found.level * (1 - found.level) / rows)):
        return ""
    return f" They held it in only {words.percent(covered)} of the {words.count(rows, 'row')} that are “{label}”."


def _kind(ctx: Context) -> str:
    return "interval" if ctx.task == "regression" else "prediction set"


def _group(ctx: Context, group: pd.Series) -> str:
    return f"{ctx.label(group['feature'])} is {group['group']}"


def _verdict(ctx: Context, found: Assessment) -> str:
    if abs(found.measured - found.level) <= TOLERANCE:
        return ""
    if found.measured > found.level:
        return ", which is more than promised"
    if found.later and found.clearly_short:
        return ", so the promise does not hold over time"
    return ", which is short of the promise, though with this many rows that may be chance"


def _basis(ctx: Context, found: Assessment) -> str:
    explainer = ctx.explainer
    if "spread" in found.rows:
        reason = "These trees all agree, so they have no spread"
    elif explainer.route == "predict":
        reason = "This model is explained through its predictions alone, so it has no spread across trees"
    elif explainer.n_trees == 1:
        reason = "A single tree has no spread across trees"
    else:
        reason = "Boosted trees correct each other, so their spread means nothing"
    if found.basis == "spread":
        scaled = ", and each interval is scaled by it" if ctx.has_y else ""
        return f"Spread is the standard deviation of a prediction across the {explainer.n_trees:,} trees{scaled}."
    if found.basis == "probability":
        if explainer.bagged and explainer.n_trees != 1:
            reason = "A classifier's spread across trees mostly restates its probabilities"
        classes = "both" if ctx.task == "binary" else f"all {len(explainer.classes):,}"
        return f"{reason}. Doubt is read instead from the probabilities of {classes} classes."
    if found.basis == "difficulty":
        return (
            f"{reason}. Intervals are scaled instead by an estimate of difficulty: the error expected for such a row."
        )
    return f"{reason}. There are too few rows or errors to estimate each row's difficulty, so intervals are not scaled."
