"""The answer to the section's question, the remarks beside its charts, and its gaps."""

import numpy as np
import pandas as pd

from reportgen import Context, words
from reportgen_plugins.extrapolation.compute.causes import Causes
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import ROUNDING
from reportgen_plugins.extrapolation.compute.trend import Timeline
from reportgen_plugins.extrapolation.findings import phrases

GAP_WITHOUT_TRAINING = "New values, drift and trends could not be checked without the training rows."
_NOTABLE_PROBABILITIES = (0.01, 0.99)  # a floor or a ceiling outside these is not worth a sentence


def answer(ctx: Context, causes: Causes) -> str:
    if causes.trend:
        timeline = causes.trend.timeline
        return f"Yes: {phrases.trend(ctx, timeline)}. {phrases.why_not_followed(ctx, causes, timeline)}."
    if causes.serious:
        unseen = _rows_with_new_values(ctx, causes.serious)
        return f"Yes: {unseen} that the model never saw. {phrases.consequence(ctx, causes, causes.serious)}."
    if causes.drift:
        shift = phrases.shift(ctx, causes.drift.telling[0])
        return f"The mix of rows has changed: {phrases.told_apart(ctx, causes.drift)}. {shift}"
    later = _on_later_rows(ctx, causes.timeline) if causes.timeline else ""
    if minor := [new for new in causes.novelties if new.clear and not new.weighed.matters]:
        unseen = _rows_with_new_values(ctx, minor)
        return f"Yes, but in columns that count for little in the model: {unseen} that it never saw.{later}"
    if any(new.clear for new in causes.novelties):
        return f"Only in being later, which has brought no bias that is both large and clear.{later}"
    overall = causes.overall_drift
    if overall and overall.clear:
        return f"Not clearly in the columns that matter to it, though {phrases.told_apart(ctx, overall)}.{later}"
    if not causes.inputs:
        return f"It cannot be told: every column is an identifier or free text, whose values are always new.{later}"
    if overall is None:
        return f"There are too few rows to be sure: {_on_chance_novelties(ctx, causes)}.{later}"
    classifier = f" A classifier cannot clearly tell these rows from the training rows (AUC {overall.auc:.2f})."
    return f"Not noticeably: {_on_chance_novelties(ctx, causes)}.{later or classifier}"


def answer_without_training(ctx: Context, splits: pd.DataFrame) -> str:
    text = "That cannot be told without the training rows."
    if splits.empty:
        return f"{text} No leading numeric column has a last split to show."
    column = ctx.column(splits["feature"].iloc[0])
    low, high = (column.show(splits[end].iloc[0]) for end in ("lowest_split", "highest_split"))
    return f"{text} The trees show only where they go flat: in {column.label}, below {low} and above {high}."


def on_other_drift(ctx: Context, causes: Causes) -> str:
    """What the summary leaves unsaid of the drift in the columns that matter, and in all columns."""
    has_other_answer = bool(causes.trend or causes.serious)
    sentences = []
    if causes.drift and has_other_answer:
        sentences.append(f"The mix of rows has changed too: {phrases.told_apart(ctx, causes.drift)}.")
    is_told = not (has_other_answer or causes.drift or any(new.clear for new in causes.novelties))
    if causes.overall_drift and causes.overall_drift is not causes.drift and not is_told:
        sentences.append(
            f"If every column counts, whether it matters or not, {phrases.told_apart(ctx, causes.overall_drift)}."
        )
    return " ".join(sentences)


def on_bounds(ctx: Context) -> str:
    floor, ceiling = ctx.explainer.bounds() or (-np.inf, np.inf)
    lowest, highest = _NOTABLE_PROBABILITIES if ctx.predicts.is_class else ctx.predicts.bounds
    has_amounts = ctx.has_y and not ctx.predicts.is_class
    if has_amounts and ctx.truth.min() >= 0:
        lowest = -1e-9  # a floor below zero says nothing of amounts that never go there
    limits = [f"below {ctx.predicts.show_case(floor)}"] if floor > lowest else []
    limits += [f"above {ctx.predicts.show_case(ceiling)}"] if ceiling < highest else []
    if not limits:
        return ""
    text = f"Whatever the input, the trees cannot put {ctx.outcome} {' or '.join(limits)}."
    if not has_amounts:
        return text
    slack = ROUNDING * np.abs(ctx.truth)
    outside = (ctx.truth < floor - slack) | (ctx.truth > ceiling + slack)
    if not outside.any():
        return f"{text} No outcome here lies beyond that."
    return f"{text} Yet {phrases.counted(ctx, outside)} an outcome beyond that."


def gaps(ctx: Context, causes: Causes) -> list[str]:
    if ctx.time is not None and ctx.time.train is None:
        return [f"A trend could not be checked, as the training rows have no column {ctx.time.label}."]
    if causes.timeline and not (ctx.has_y or ctx.has_y_train):
        return [f"A trend in the target could not be checked without {ctx.outcomes_needed}."]
    return []


def _rows_with_new_values(ctx: Context, novelties: list[Novelty]) -> str:
    names = words.listed(map(ctx.label, phrases.names_of(novelties)), 3, "or")
    return f"{phrases.counted(ctx, rows_with_any(ctx, novelties))} a value of {names}"


def _on_later_rows(ctx: Context, timeline: Timeline) -> str:
    if timeline.change is None:
        verdict = "a trend cannot be told"
    elif timeline.change:
        verdict = "its predictions do not clearly lag the target's trend"
    else:
        verdict = "the target shows no clear trend"
    return f" {phrases.counted(ctx, timeline.later, 'lie').capitalize()} past the training period, but {verdict}."


def _on_chance_novelties(ctx: Context, causes: Causes) -> str:
    n_compared = len(causes.inputs)
    scope = "" if n_compared == len(ctx.features) else f" in the {words.count(n_compared, 'column')} compared"
    rows = rows_with_any(ctx, causes.novelties)
    if not rows.any():
        return f"no row has a value new to it{scope}"
    return (
        f"{phrases.counted(ctx, rows)} a value not seen in training{scope}, "
        "and no column has many more than a random split could give"
    )
