"""The sentences and findings of the extrapolation section."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen import Context, Finding, words
from reportgen.arrays import Bools
from reportgen_plugins.extrapolation import novelty
from reportgen_plugins.extrapolation.causes import Causes
from reportgen_plugins.extrapolation.drift import Drift
from reportgen_plugins.extrapolation.exhibits import new_values
from reportgen_plugins.extrapolation.novelty import Novelty
from reportgen_plugins.extrapolation.trend import Timeline
from reportgen_plugins.extrapolation.weighing import MOST_COLUMNS

METHODS = (
    f"Up to {MOST_COLUMNS} of the most influential columns, other than identifiers, are compared with the training "
    "rows. The count of values outside the training range, or of unseen levels, is tested against what a random split "
    "would give. A small forest is fitted to half of a sample of both sets of rows to tell them apart, and its AUC is "
    "measured on the other half. A trend is a least-squares slope of the target on time that is also steady from "
    "period to period; part of one long season can look the same. Ranges are checked one column at a time, so a new "
    "mix of familiar values shows only as drift."
)
METHODS_WITHOUT_TRAINING = (
    "The outermost splits and the bounds of the prediction are read from the trees. Past a column's outermost split, "
    "no change in it moves the prediction. That split is not the end of the training range, which cannot be recovered "
    "from the model."
)


def summary(ctx: Context, found: Causes) -> str:
    if found.trend:
        return f"Yes: {_trend(ctx, found.trend)}. {_why_not_followed(ctx, found, found.trend)}."
    if found.new:
        rows, effect = novelty.any_of(ctx, found.new), _effect(ctx, found, found.new)
        names = words.listed(map(ctx.label, _names(found.new)), 3, "or")
        return f"Yes: {_rows(ctx, rows)} a value of {names} that the model never saw. {effect}."
    if found.drift:
        return f"The mix of rows has changed: {_told_apart(ctx, found.drift)}. {_shift(ctx, found.drift.telling[0])}"
    later = ""
    if found.timeline:
        verdict = {None: "a trend cannot be told", 0.0: "the target shows no clear trend"}
        trend = verdict.get(found.timeline.change, "its predictions do not clearly lag the target's trend")
        later = f" {_rows(ctx, found.timeline.later, 'lie').capitalize()} past the training period, but {trend}."
    if odd := [new for new in found.novelties if new.clear and not new.input.matters]:
        names = words.listed(map(ctx.label, _names(odd)), 3, "or")
        unseen = f"{_rows(ctx, novelty.any_of(ctx, odd))} a value of {names} that it never saw"
        return f"Yes, but in columns that count for little in the model: {unseen}.{later}"
    if any(new.clear for new in found.novelties):
        return f"Only in being later, which has brought no bias that is both large and clear.{later}"
    if found.overall and found.overall.clear:
        return f"Not clearly in the columns that matter to it, though {_told_apart(ctx, found.overall)}.{later}"
    if not found.inputs:
        return f"It cannot be told: every column is an identifier or free text, whose values are always new.{later}"
    rows = novelty.any_of(ctx, found.novelties)
    ranges = f"{_rows(ctx, rows)} a value not seen in training" if rows.any() else "no row has a value new to it"
    ranges += "" if len(found.inputs) == len(ctx.features) else f" in {_compared(found)}"
    ranges += ", and no column has many more than a random split could give" if rows.any() else ""
    if found.overall is None:
        return f"There are too few rows to be sure: {ranges}.{later}"
    classifier = f"A classifier cannot clearly tell these rows from the training rows (AUC {found.overall.auc:.2f})."
    return f"Not noticeably: {ranges}.{later or f' {classifier}'}"


def summary_without_training(ctx: Context, splits: pd.DataFrame) -> str:
    text = "That cannot be told without the training rows."
    if splits.empty:
        return f"{text} No leading numeric column has a last split to show."
    column, first = ctx.column(splits["feature"].iloc[0]), splits.iloc[0]
    low, high = (column.show(first[end]) for end in ("lowest_split", "highest_split"))
    return f"{text} The trees show only where they go flat: in {column.label}, below {low} and above {high}."


def about_classifiers(ctx: Context, found: Causes) -> str:
    """What the summary leaves unsaid of the drift in the columns that matter, and in all columns."""
    has_other_answer, sentences = bool(found.trend or found.new), []
    if found.drift and has_other_answer:
        sentences.append(f"The mix of rows has changed too: {_told_apart(ctx, found.drift)}.")
    is_told = not (has_other_answer or found.drift or any(new.clear for new in found.novelties))
    if found.overall and found.overall is not found.drift and not is_told:
        sentences.append(f"If every column counts, whether it matters or not, {_told_apart(ctx, found.overall)}.")
    return " ".join(sentences)


def about_bounds(ctx: Context) -> str:
    floor, ceiling = ctx.explainer.bounds() or (-np.inf, np.inf)
    lowest, highest = (-np.inf, np.inf) if ctx.task == "regression" else (0.01, 0.99)
    if ctx.task == "regression" and ctx.has_y and ctx.truth.min() >= 0:
        lowest = -1e-9  # a floor below zero says nothing of amounts that never go there
    limits = [f"below {ctx.predicts.show_case(floor)}"] if floor > lowest else []
    limits += [f"above {ctx.predicts.show_case(ceiling)}"] if ceiling < highest else []
    if not limits:
        return ""
    text = f"Whatever the input, the trees cannot put {ctx.outcome} {' or '.join(limits)}."
    if ctx.task != "regression" or not ctx.has_y:
        return text
    slack = 1e-6 * np.abs(ctx.truth)
    outside = (ctx.truth < floor - slack) | (ctx.truth > ceiling + slack)
    if not outside.any():
        return f"{text} No outcome here lies beyond that."
    return f"{text} Yet {_rows(ctx, outside)} an outcome beyond that."


def findings(ctx: Context, found: Causes) -> list[Finding]:
    made = []
    if trend := found.trend:
        drop = f" and drop {ctx.labels(found.proxies, 3)}" if found.proxies else ""
        message = (
            f"{words.capital(_trend(ctx, trend))}. {_why_not_followed(ctx, found, trend)}. "
            f"Detrend the target{drop}, or retrain often."
        )
        features = list(dict.fromkeys([trend.time.name, *found.proxies]))
        made.append(Finding("trend-beyond-reach", "warning", message, features, evidence="over_time"))
    for code, cure, kinds in (
        ("out-of-range", "Retrain on rows that cover these values, or do not use it there", {"range"}),
        ("unseen-category", "Check for a change of coding, then retrain with such rows", {"level", "missing"}),
    ):
        if new := [one for one in found.new if one.kind in kinds]:
            rows = novelty.any_of(ctx, new)
            values = words.listed((f"{one.input.column.label} ({new_values(one)})" for one in new), 2, "or")
            expected = new[0].expected if len(new) == 1 else 0
            chance = f"; a random split would give {words.percent(expected)}" if expected >= 0.01 else ""
            message = f"{_rows(ctx, rows).capitalize()} values never seen in training, in {values}{chance}. "
            message += f"{_effect(ctx, found, new)}. {cure}."
            made.append(Finding(code, "warning", message, _names(new), evidence="outside"))
    if found.drift:
        message = (
            f"These rows have drifted: {_told_apart(ctx, found.drift)}. {_shift(ctx, found.drift.telling[0])} "
            "Find out what changed, and retrain on rows like these."
        )
        made.append(Finding("drift", "warning", message, found.drift.telling, evidence="telling_columns"))
    return made


def _compared(found: Causes) -> str:
    return f"the {words.count(len(found.inputs), 'column')} compared"


def _names(novelties: list[Novelty]) -> list[Hashable]:
    return list(dict.fromkeys(new.input.name for new in novelties))


def _rows(ctx: Context, rows: Bools, verb: str = "have") -> str:
    """Such as "12 of 400 rows (3.0%) have"."""
    if rows.sum() == 1:
        verb = "has" if verb == "have" else f"{verb}s"
    if rows.all():
        return f"all {ctx.n_rows:,} rows {verb}" if ctx.n_rows > 1 else f"the one row {verb}"
    share = words.percent(novelty.share_of(ctx, rows)) + (" by weight" if np.ptp(ctx.weights) else "")
    return f"{rows.sum():,} of {ctx.n_rows:,} rows ({share}) {verb}"


def _trend(ctx: Context, timeline: Timeline) -> str:
    change = timeline.change or 0
    return (
        f"{_rows(ctx, timeline.later, 'lie')} past the training period, and {ctx.outcome} trends "
        f"{'up' if change > 0 else 'down'} with {timeline.time.label} "
        f"(by about {ctx.show_change(abs(change), signed=False)} in all)"
    )


def _why_not_followed(ctx: Context, found: Causes, timeline: Timeline) -> str:
    flat = found.curve is not None and found.curve.flat
    if ctx.explainer.route == "trees":
        reason = "Trees stay flat past their last split, so cannot extend a trend"
    else:
        reason = "The model goes flat past the training range" if flat else "The model does not keep up"
    if bias := _bias(ctx, timeline.later):
        return f"{reason}, and {bias}"
    return f"{reason}, {'though the bias so far is small or uncertain' if ctx.has_y else 'so expect a growing bias'}"


def _bias(ctx: Context, rows: Bools) -> str:
    if not (bias := novelty.clear_bias(ctx, rows)):
        return ""
    return f"predictions there average {ctx.show_change(abs(bias), signed=False)} too {'high' if bias > 0 else 'low'}"


def _effect(ctx: Context, found: Causes, novelties: list[Novelty]) -> str:
    """What the model does with the new values, and what that costs."""
    rows, first, curve = novelty.any_of(ctx, novelties), novelties[0], found.curve
    if first.blind:
        cause = f"It learnt nothing about {first.input.column.label}, which never varied in training"
    elif first.kind == "range" and curve and curve.flat and curve.column is first.input.column:
        cause = "Trees stay flat past their last split" if curve.splits else "The model goes flat past that range"
    else:
        return _cost(ctx, rows) or "Nothing in training supports its answers there"
    bias = _bias(ctx, rows)
    return f"{cause}, and {bias}" if bias else cause


def _cost(ctx: Context, rows: Bools) -> str:
    outside, inside = novelty.error_in(ctx, rows), novelty.error_in(ctx, ~rows)
    if np.isnan(outside):
        return ""
    text = f"The {'RMSE' if ctx.task == 'regression' else 'Brier score'} there is {ctx.predicts.show_error(outside)}"
    return text if np.isnan(inside) else f"{text}, against {ctx.predicts.show_error(inside)} elsewhere"


def _told_apart(ctx: Context, drift: Drift) -> str:
    return f"a classifier tells them from the training rows (AUC {drift.auc:.2f}) by {ctx.labels(drift.telling, 3)}"


def _shift(ctx: Context, name: Hashable) -> str:
    """How one column has changed: the level whose share moved most, or the middle half of its values."""
    column = ctx.column(name)
    if column.private or column.train is None:
        return ""
    sides = [(column.train, ctx.weights_train), (column.values, ctx.weights)]
    gaps = [np.average(values.isna(), weights=weights) for values, weights in sides]
    if abs(gaps[1] - gaps[0]) > 0.1:
        before, after = map(words.percent, gaps)
        return f"Now {column.label} is missing in {after} of rows, against {before} in training."
    if column.kind == "category" or len(column.counts) <= 5:
        then, now = (pd.Series(w / w.sum()).groupby(values.to_numpy(object), sort=False).sum() for values, w in sides)
        level = now.sub(then, fill_value=0).abs().idxmax()
        shares = [words.percent(side.get(level, 0.0)) for side in (now, then)]
        return f"Now {column.label} is {column.show(level)} in {shares[0]} of rows, against {shares[1]} in training."
    spans = []
    for values, weights in sides:
        numbers = column.numbers(values)
        filled = ~np.isnan(numbers)
        if not filled.any():
            return ""
        ends = np.quantile(numbers[filled], [0.25, 0.75], weights=weights[filled], method="inverted_cdf")
        spans.append(" to ".join(dict.fromkeys(map(column.show, ends))))
    if spans[0] == spans[1]:
        return ""
    return f"The middle half of {column.label} is now {spans[1]}, against {spans[0]} in training."
