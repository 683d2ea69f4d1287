"""The findings of the confidence section, and its summary."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen import Context, Finding, words
from reportgen.columns import OTHER
from reportgen_plugins.confidence.compute.breakdowns import by_class
from reportgen_plugins.confidence.compute.coverage import Assessment
from reportgen_plugins.confidence.exhibits.prose import DOUBT

_TOLERANCE = 0.03  # coverage this near to the nominal level counts as right
_SHORTFALL_ALPHA = 0.003
_CLASS_FAR_SHORT = 0.15
_CLASS_STANDARD_ERRORS = 3
_FEWEST_IN_GROUP = 20
_GROUP_ALPHA = 0.01  # shared among all the groups
_WIDER_RATIO = 1.5
_MORE_CLASSES = 0.2


def undercovers(ctx: Context, assessment: Assessment) -> Finding | None:
    if ctx.time is None or not _falls_short_over_time(assessment):
        return None
    message = (
        f"{words.percent(assessment.level)} {_kind(ctx)}s calibrated on earlier rows held only "
        f"{words.percent(assessment.measured)} of {words.count(len(assessment.rows), 'later outcome')}: "
        f"errors grew as {ctx.time.label} advanced. "
        "Do not quote them for the future. Retrain or recalibrate on recent rows, and keep checking."
    )
    return Finding(
        "interval-undercovers",
        "warning",
        message,
        [ctx.time.name],
        evidence="coverage",
        value=assessment.measured,
        limit=assessment.level - _TOLERANCE,
    )


def standout_group(assessment: Assessment, groups: pd.DataFrame | None) -> pd.Series | None:
    """The first group that is much, and clearly, less sure than the other rows, with the `limit` that it passed."""
    if groups is None:
        return None
    elsewhere = groups["elsewhere"]
    if assessment.sets is None:
        limit = _WIDER_RATIO * elsewhere
    else:  # at least twice as far above a single class
        limit = elsewhere + np.maximum(_MORE_CLASSES, elsewhere - 1)
    is_clear = groups["uncertainty"] - elsewhere > ndtri(1 - _GROUP_ALPHA / len(groups)) * groups["gap_error"]
    can_be_named = (groups["rows"] >= _FEWEST_IN_GROUP) & (groups["group"] != OTHER)
    standouts = groups.assign(limit=limit)[(groups["uncertainty"] >= limit) & is_clear & can_be_named]
    return standouts.iloc[0] if len(standouts) else None


def low_confidence_group(ctx: Context, assessment: Assessment, group: pd.Series | None) -> Finding | None:
    if group is None:
        return None
    level = words.percent(assessment.level)
    if assessment.sets is not None:
        here = words.percent(group["open"])
        overall = words.percent(assessment.mean(assessment.rows["open"]))
        evidence = f"at the {level} level it names no single class for {here} of them, against {overall} overall"
    else:
        here = ctx.show(group["uncertainty"])
        if ctx.has_y:
            evidence = f"{level} intervals average {here} wide"
        else:
            evidence = f"the {DOUBT[assessment.basis]} averages {here}"
        evidence += f", against {ctx.show(group['elsewhere'])} elsewhere"
    message = (
        f"The model is much less sure where {_condition(ctx, group)} ({words.count(group['rows'], 'row')}): "
        f"{evidence}. Check its predictions there, or gather more data on such rows."
    )
    return Finding(
        "low-confidence-group",
        "note",
        message,
        [group["feature"]],
        evidence="groups",
        value=group["uncertainty"],
        limit=group["limit"],
    )


def summary(ctx: Context, assessment: Assessment, standout: pd.Series | None) -> str:
    rows = assessment.rows
    where = "" if standout is None else f" It is much less sure where {_condition(ctx, standout)}."
    if not ctx.has_y:
        return (
            f"The {DOUBT[assessment.basis]} averages {ctx.show(assessment.mean(rows['doubt']))} over "
            f"{words.count(len(rows), 'row')}, which cannot be checked without {ctx.outcomes_needed}.{where}"
        )
    if not assessment.bounded:
        return _too_few_rows(ctx, assessment.level)
    if ctx.predicts.is_class:
        size = f"name a single class for {words.percent(assessment.mean(rows['size'] == 1))} of rows"
    else:
        size = f"are {ctx.show(assessment.mean(rows['size']))} wide on average"
    measured_rows = words.count(len(rows), "later row" if assessment.split_by_time else "row")
    return (
        f"Its {words.percent(assessment.level)} {_kind(ctx)}s {size}, and held the outcome in "
        f"{words.percent(assessment.measured, 1)} of {measured_rows} that did not calibrate them"
        f"{_verdict(assessment)}.{_least_covered_class(ctx, assessment)}{where}"
    )


def _falls_short_over_time(assessment: Assessment) -> bool:
    return (
        assessment.split_by_time
        and assessment.bounded
        and assessment.measured < assessment.level - _TOLERANCE
        and assessment.shortfall_p_value < _SHORTFALL_ALPHA
    )


def _too_few_rows(ctx: Context, level: float) -> str:
    needed = 2 * math.ceil(round(level / (1 - level), 9))
    uneven = ", about equal in weight and spread over time" if ctx.n_rows >= needed else ""
    safe_answer = "a set of every class" if ctx.predicts.is_class else "an unbounded interval"
    return (
        f"It cannot be told from {words.count(ctx.n_rows, 'row')}: a {words.percent(level)} {_kind(ctx)} takes at "
        f"least {needed} to calibrate and check{uneven}. With fewer, the only safe answer is {safe_answer}."
    )


def _verdict(assessment: Assessment) -> str:
    if abs(assessment.measured - assessment.level) <= _TOLERANCE:
        return ""
    if assessment.measured > assessment.level:
        return ", which is more than promised"
    if _falls_short_over_time(assessment):
        return ", so the promise does not hold over time"
    return ", which is short of the promise, though with this many rows that may be chance"


def _least_covered_class(ctx: Context, assessment: Assessment) -> str:
    """A promise kept on average can hide a class for which it is far from kept."""
    if assessment.sets is None or (classes := by_class(ctx, assessment)).empty:
        return ""
    label, n_rows, covered = classes.iloc[0][["class", "rows", "covered"]]
    standard_error = math.sqrt(assessment.level * (1 - assessment.level) / n_rows)
    if assessment.level - covered < max(_CLASS_FAR_SHORT, _CLASS_STANDARD_ERRORS * standard_error):
        return ""
    return f" They held it in only {words.percent(covered)} of the {words.count(n_rows, 'row')} that are “{label}”."


def _kind(ctx: Context) -> str:
    return "prediction set" if ctx.predicts.is_class else "interval"


def _condition(ctx: Context, group: pd.Series) -> str:
    return f"{ctx.label(group['feature'])} is {group['group']}"
