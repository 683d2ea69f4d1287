"""The findings of the confidence section, and its summary."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen import Column, Context, Finding, shared, words
from reportgen.columns import OTHER
from reportgen_plugins.confidence.compute.breakdowns import by_class, by_period, group_members
from reportgen_plugins.confidence.compute.coverage import Assessment
from reportgen_plugins.confidence.exhibits.prose import DOUBT, at_mean_exposure, rows_measured

_TOLERANCE = 0.03  # coverage this near to the nominal level counts as right
_SHORTFALL_ALPHA = 0.003
_CLASS_ALPHA, _TELLING_ALPHA = 0.01, 0.1  # each shared among the classes: for a finding, and for a mention
_MOST_CLASSES_NAMED = 2
_FAR_SHORT = 0.15
_LARGEST_GROUP = 0.75  # of the rows: beyond that, it is the others that stand out, as surer
_FEWEST_IN_GROUP = 20
_GROUP_ALPHA = 0.01  # shared among all the groups
_WIDER_RATIO = 1.5
_MORE_CLASSES = 0.2
_REAL_DOUBT = 0.25  # the stated chance that the likeliest class is wrong
_BEYOND_PROPORTION = 1.25  # times the width that the size of the predictions would give
_FEW_NEGATIVE = 0.05  # of the predictions; with more, their size means little


class _ShortClass(NamedTuple):
    name: str
    rows: int
    covered: float
    is_clear: bool


def undercovers(ctx: Context, assessment: Assessment) -> Finding | None:
    """Of all later rows, or else of one class, as the promise is made for each."""
    if ctx.time is None or not (assessment.split_by_time and assessment.bounded):
        return None
    if _falls_short_over_time(assessment):
        covered, evidence = assessment.measured, "coverage"
        outcomes = f"{words.count(len(assessment.rows), 'later outcome')}{_course(ctx.time, assessment)}"
    elif short := next((one for one in _short_classes(ctx, assessment) if one.is_clear), None):
        covered, evidence = short.covered, "classes"
        outcomes = f"the {words.count(short.rows, 'later outcome')} of “{short.name}”"
    else:
        return None
    message = (
        f"{words.percent(assessment.level)} {_kind(ctx)}s calibrated on earlier rows held only "
        f"{words.percent(covered)} of {outcomes}. "
        "Do not quote them for the future. Retrain or recalibrate on recent rows, and keep checking."
    )
    return Finding(
        "interval-undercovers",
        "warning",
        message,
        [ctx.time.name],
        evidence=evidence,
        value=covered,
        limit=assessment.level - _TOLERANCE,
    )


def _short_classes(ctx: Context, assessment: Assessment) -> Iterator[_ShortClass]:
    """The least covered first. Among many classes some fall short by chance, so only the adverse one needs no test."""
    if assessment.sets is None:
        return
    classes, truth = by_class(ctx, assessment), ctx.truth[assessment.rows.index]
    short = classes[classes["covered"] < assessment.level - _TOLERANCE]
    for position, name, n_rows, covered in short[["class", "rows", "covered"]].itertuples():
        chance = len(classes) * assessment.shortfall_p_value(
            truth == position, assessment.n_calibrating_by_class[position]
        )
        if chance < _TELLING_ALPHA or ctx.predicts.classes[position] == ctx.predicts.adverse:
            yield _ShortClass(name, n_rows, covered, chance < _CLASS_ALPHA)


def _course(time: Column, assessment: Assessment) -> str:
    """What the chart of coverage by period shows."""
    covered = by_period(time, assessment)["covered"]
    if len(covered) < 2:
        return ""
    least, last = words.percent(covered.min()), covered.iloc[-1]
    if last >= assessment.level - _TOLERANCE:
        return f": coverage dipped to {least}, and was back at {words.percent(last)} in the last period of {time.label}"
    most = words.percent(covered.max())
    return f": from {least} to {most} by period of {time.label}, and {words.percent(last)} in the last"


def standout_group(ctx: Context, assessment: Assessment, groups: pd.DataFrame | None) -> pd.Series | None:
    """A group that is much, and clearly, less sure than the other rows, with the `limit` that it passed.

    It is the first that `matters`, or else the first.
    """
    if groups is None:
        return None
    elsewhere = groups["elsewhere"]
    if assessment.sets is None:
        limit = _WIDER_RATIO * elsewhere
    else:  # at least twice as far above a single class
        limit = elsewhere + np.maximum(_MORE_CLASSES, elsewhere - 1)
    is_clear = np.array([gap.interval(1 - 2 * _GROUP_ALPHA / len(groups))[0] > 0 for gap in groups["gap"]])
    can_be_named = (groups["rows"] >= _FEWEST_IN_GROUP) & (groups["group"] != OTHER)
    can_be_named &= groups["rows"] <= _LARGEST_GROUP * len(assessment.rows)
    standouts = groups.assign(limit=limit)[(groups["uncertainty"] >= limit) & is_clear & can_be_named]
    if standouts.empty:
        return None
    standouts = standouts.assign(matters=[_matters(ctx, assessment, group) for _, group in standouts.iterrows()])
    return standouts.iloc[standouts["matters"].argmax()]


def _matters(ctx: Context, assessment: Assessment, group: pd.Series) -> bool:
    """Not where the predictions already say as much: larger amounts vary more, and a small risk is only less small."""
    positions = assessment.rows.index.to_numpy()
    inside = group_members(ctx.column(group["feature"]), assessment) == group["group"]
    if ctx.predicts.is_class:
        doubt = 1 - shared.predictions_all(ctx)[positions].max(axis=1)
        return not ctx.predicts.has_probabilities or assessment.estimate(doubt, inside).value >= _REAL_DOUBT
    sizes = shared.predictions(ctx)[positions]
    here, elsewhere = (assessment.estimate(sizes, side).value for side in (inside, ~inside))
    if min(here, elsewhere) <= 0 or np.mean(sizes < 0) > _FEW_NEGATIVE:
        return True
    if ctx.has_y and assessment.shortfall_p_value(inside) < _GROUP_ALPHA:  # so even these intervals are too narrow
        return True
    return bool(group["uncertainty"] * elsewhere > _BEYOND_PROPORTION * group["elsewhere"] * here)


def low_confidence_group(ctx: Context, assessment: Assessment, group: pd.Series | None) -> Finding | None:
    if group is None or not group["matters"]:
        return None
    level = words.percent(assessment.level)
    if assessment.sets is not None:
        here = words.percent(group["open"])
        rest = words.percent(group["open_elsewhere"])
        evidence = f"at the {level} level it names no single class for {here} of them, against {rest} elsewhere"
    else:
        here = ctx.show(group["uncertainty"])
        if ctx.has_y:
            evidence = f"{level} intervals average {here} wide"
        else:
            evidence = f"the {DOUBT[assessment.basis]} averages {here}"
        evidence += f", against {ctx.show(group['elsewhere'])} elsewhere"
    message = (
        f"The model is much less sure where {_condition(ctx, group)} "
        f"({rows_measured(ctx, assessment, group['rows'])}): {evidence}. Check its predictions there."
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


def summary(ctx: Context, assessment: Assessment, groups: pd.DataFrame | None, standout: pd.Series | None) -> str:
    rows = assessment.rows
    where = "" if standout is None else f" {_on_standout(ctx, standout)}"
    if not ctx.has_y:
        sample = "a sample of " if len(rows) < ctx.n_rows else ""
        return (
            f"The {DOUBT[assessment.basis]} averages {ctx.show(assessment.mean(rows['doubt']))} over {sample}"
            f"{words.count(len(rows), 'row')}, which cannot be checked without {ctx.outcomes_needed}.{where}"
        )
    if not assessment.bounded:
        return _too_few_rows(ctx, assessment)
    if ctx.predicts.is_class:
        size = f"name a single class for {words.percent(assessment.mean(rows['size'] == 1))} of rows"
        if len(ctx.predicts.classes) > 2:
            size += f" ({assessment.mean(rows['size']):.1f} classes on average)"
    else:
        size = f"are {ctx.show(assessment.mean(rows['size']))} wide on average{at_mean_exposure(ctx)}"
    measured_rows = words.count(len(rows), "later row" if assessment.split_by_time else "row")
    return (
        f"Its {words.percent(assessment.level)} {_kind(ctx)}s {size}, and held the outcome in "
        f"{words.percent(assessment.measured, 1)} of {measured_rows} that did not calibrate them"
        f"{_verdict(assessment)}.{_on_classes(ctx, assessment)}{_on_least_covered(ctx, assessment, groups)}{where}"
    )


def _on_standout(ctx: Context, group: pd.Series) -> str:
    if group["matters"]:
        return f"It is much less sure where {_condition(ctx, group)}."
    reason = "one class is still far the likeliest" if ctx.predicts.is_class else "its predictions are larger too"
    return f"It is less sure where {_condition(ctx, group)}, but there {reason}."


def _falls_short_over_time(assessment: Assessment) -> bool:
    return (
        assessment.split_by_time
        and assessment.bounded
        and assessment.measured < assessment.level - _TOLERANCE
        and assessment.shortfall_p_value() < _SHORTFALL_ALPHA
    )


def _too_few_rows(ctx: Context, assessment: Assessment) -> str:
    level, needed = assessment.level, 2 * assessment.rows_needed
    of_class = " of one class" if ctx.predicts.is_class else ""
    spread_over = "time"
    if ctx.design.entities is not None:
        spread_over = "time and entities" if assessment.split_by_time else "entities"
    uneven = f", about equal in weight and spread over {spread_over}" if ctx.n_rows >= needed else ""
    safe_answer = "a set of every class" if ctx.predicts.is_class else "an unbounded interval"
    return (
        f"It cannot be told from {words.count(ctx.n_rows, 'row')}: a {words.percent(level)} {_kind(ctx)} takes at "
        f"least {needed}{of_class} to calibrate and check{uneven}. With fewer, the only safe answer is {safe_answer}."
    )


def _verdict(assessment: Assessment) -> str:
    if abs(assessment.measured - assessment.level) <= _TOLERANCE:
        return ""
    if assessment.measured > assessment.level:
        return ", which is more than promised"
    if _falls_short_over_time(assessment):
        return ", so the promise does not hold over time"
    return ", which is short of the promise, though with this many rows that may be chance"


def _on_classes(ctx: Context, assessment: Assessment) -> str:
    """The promise is made for each class, so any for which it is empty or broken is named."""
    if assessment.sets is None:
        return ""
    text = ""
    if too_few := [f"“{ctx.class_names[position]}”" for position in assessment.always_in_set]:
        them = words.agree(too_few, "it", "them")
        text += (
            f" {words.listed(too_few, 5)} {words.agree(too_few, 'has', 'have')} too few rows to calibrate "
            f"({assessment.rows_needed} in each half), so the sets cannot rule {them} out."
        )
    for short in islice(_short_classes(ctx, assessment), _MOST_CLASSES_NAMED):
        text += (
            f" They held the outcome in only {words.percent(short.covered)} of the {words.count(short.rows, 'row')} "
            f"that are “{short.name}”{'' if short.is_clear else ', though that may be chance'}."
        )
    return text


def _on_least_covered(ctx: Context, assessment: Assessment, groups: pd.DataFrame | None) -> str:
    """No promise is made for a group, but a reader would take the overall figure to hold roughly in each."""
    if groups is None:
        return ""
    is_far_short = groups["covered"] <= min(assessment.level, assessment.measured) - _FAR_SHORT
    short = groups[is_far_short & (groups["rows"] >= _FEWEST_IN_GROUP) & (groups["group"] != OTHER)]
    for _, group in short.sort_values("covered", kind="stable").iterrows():
        inside = group_members(ctx.column(group["feature"]), assessment) == group["group"]
        if assessment.shortfall_p_value(inside) < _GROUP_ALPHA / len(groups):
            return (
                f" Where {_condition(ctx, group)} ({rows_measured(ctx, assessment, group['rows'])}), they held it in "
                f"only {words.percent(group['covered'])}, so do not rely on them there."
            )
    return ""


def _kind(ctx: Context) -> str:
    return "prediction set" if ctx.predicts.is_class else "prediction interval"


def _condition(ctx: Context, group: pd.Series) -> str:
    return f"{ctx.label(group['feature'])} is {group['group']}"
