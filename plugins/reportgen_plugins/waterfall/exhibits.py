"""The table of cases, each case's chart and sentence, and the methods text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import Block, Context, Contributions, Figure, Table, Text, shared, words
from reportgen_plugins.waterfall import plot
from reportgen_plugins.waterfall.compute import ExplainedCase, is_selected, larger_misses, own_decisions

_TITLES = {
    "typical": "A typical prediction",
    "high": "A high prediction",
    "low": "A low prediction",
    "worst miss": "The worst miss",
    "chosen": "A chosen case",
}
_METHODS = {"shapley": "“SHAP” is the Shapley value", "path": "“Path” is the tree interpreter's figure"}
_SPOKEN_REASONS = 2
_UNSEEN_OVERSHOOT = 0.005  # of a probability's bounds


def blocks(ctx: Context, contributions: Contributions, cases: Sequence[ExplainedCase]) -> list[Block]:
    """The table is for the record: each chart's caption and sentence say the same."""
    overview = pd.DataFrame([_overview_row(ctx, case, contributions.base) for case in cases])
    first, *others = (_waterfall(ctx, contributions, case) for case in cases)
    key = _key(ctx, contributions, cases)
    return [Table("cases", overview, most=0), *first, key, *(block for shown in others for block in shown)]


def _key(ctx: Context, contributions: Contributions, cases: Sequence[ExplainedCase]) -> Text:
    unit = ", in percentage points" if ctx.predicts.is_class else ""
    note = f"Read each chart from the top. {_METHODS[contributions.method]}{unit}, rounded"
    if ctx.explainer.capabilities.paths:
        note += f"; {_METHODS['path' if contributions.method == 'shapley' else 'shapley']}, as a check"
    elif contributions.error is not None:
        note += ", with its sampling error beside it"
    note += ". Rows count from 0." if ctx.config.privacy.case_label is None else "."
    if ctx.out_of_fold and any(case.kind == "worst miss" for case in cases):
        note += " Predictions are the model's own; the worst miss is that of the out-of-fold ones."
    if contributions.approximation:
        note += f" {contributions.approximation}"
    return Text(note, small=True)


def _waterfall(ctx: Context, contributions: Contributions, case: ExplainedCase) -> list[Block]:
    """The chart, and its steps as a table for the record alone."""
    sentences = [_on_prediction(ctx, case), _on_reasons(ctx, case)]
    if case.kind == "worst miss" and (larger := larger_misses(ctx, case.position)):
        loss = "error, given its weight" if ctx.predicts.is_class else ctx.predicts.loss.label
        if not ctx.predicts.is_class and np.ptp(ctx.weights) > 0:
            loss += ", given its weight"
        sentences.append(f"It adds most to the {loss}; {words.count(larger, 'row misses', 'rows miss')} by more.")
    totals = contributions.base + case.steps["contribution"].cumsum()
    if ctx.predicts.is_class and not totals.between(-_UNSEEN_OVERSHOOT, 1 + _UNSEEN_OVERSHOOT).all():
        sentences.append("The running total leaves 0 to 100% on the way: only its start and end are probabilities.")
    text = " ".join(sentences)
    figure = Figure(
        case.name,
        case.steps,
        partial(plot.waterfall, ctx=ctx, base=contributions.base, method=case.method, decimals=case.decimals),
        text,
        caption=f"{_TITLES[case.kind]}{ctx.predicts.for_class()}: {ctx.case_name(case.position)}",
        note=text,
        height=plot.height_for(len(case.steps)),
    )
    return [figure, Table(case.name, case.steps, most=0)]


def methods(ctx: Context, contributions: Contributions) -> str:
    sentences = [
        "A Shapley (SHAP) value is a column's effect on the prediction, averaged over the orders in which the columns "
        "could become known."
    ]
    subject = "They"
    if ctx.explainer.capabilities.paths:
        subject = "Both"
        sentences.append(
            "A path contribution (the tree interpreter) follows the row down each tree, and credits the column of each "
            "split on the way."
        )
    if contributions.error is not None:
        sentences.append("Here the orders are sampled: the values add up, and each has a standard error.")
    elif contributions.exact:
        sentences.append(f"{subject} are computed exactly.")
    elif scale := ctx.explainer.raw_scale:
        found = "found" if contributions.approximation else "exact"
        sentences.append(f"{subject} are {found} in {scale}, and are rescaled to add up to the prediction.")
    if contributions.approximation:
        sentences.append(contributions.approximation)
    sentences.append("They compare a case with the starting value, and do not say what a change would do.")
    return " ".join(sentences)


def _overview_row(ctx: Context, case: ExplainedCase, base: float) -> dict[str, Any]:
    row: dict[str, Any] = {
        "case": case.kind,
        "row": ctx.case_name(case.position),
        "start": base,
        "prediction": case.prediction,
    }
    if ctx.predicts.threshold_is_stated:
        row["selected"] = is_selected(ctx, case.position)
    if ctx.has_y:
        row["outcome"] = _outcome(ctx, case.position)
    if case.reasons.empty:
        return row | {"main_reason": None, "push": None}
    main = case.reasons.iloc[0]
    return row | {"main_reason": f"{ctx.label(main['feature'])} = {main['value']}", "push": main["contribution"]}


def _outcome(ctx: Context, position: int) -> str | float:
    """A class by its name, or an amount as finely as one row's may be exported."""
    if ctx.predicts.is_class:
        return ctx.class_names[int(ctx.truth[position])]
    return ctx.predicts.digits.coarse(ctx.observed[position])


def _on_prediction(ctx: Context, case: ExplainedCase) -> str:
    predicts = ctx.predicts
    subject = f"probability of “{ctx.explained_class}”" if predicts.is_class else "prediction"
    show = partial(words.percent, decimals=case.decimals) if predicts.is_class else predicts.show
    text = f"The {subject} is {show(case.prediction)}"
    if predicts.threshold_is_stated:
        text += f" ({_side_of_cut_off(ctx, case)})"
    if len(predicts.classes) > 2 and (decided := own_decisions(ctx)) is not None:
        decides = "the decision is" if predicts.threshold_is_stated else "the model decides on"
        text += f", {decides} “{ctx.class_names[decided[case.position]]}”"
    if ctx.has_y:
        outcome = _outcome(ctx, case.position)
        shown = f"“{outcome}”" if isinstance(outcome, str) else predicts.show_case(outcome)
        text += f", and the outcome was {shown}"
        if ctx.design.exposure is not None:
            text += f", as a rate over an exposure of {words.number(ctx.design.exposure[case.position], 2)}"
    if ctx.out_of_fold:
        given = show(shared.predictions(ctx)[case.position])
        text += f". The model was trained on this row; out of fold, the {subject} is {given}"
    return f"{text}."


def _side_of_cut_off(ctx: Context, case: ExplainedCase) -> str:
    selected = is_selected(ctx, case.position)
    side = "below" if selected == ctx.predicts.selects_low else "at or above"
    whose = ""
    if ctx.predicts.is_class and ctx.predicts.positive not in (None, ctx.predicts.index):
        whose = f"that of “{ctx.class_names[ctx.predicts.positive or 0]}” is "
    return f"{whose}{side} the cut-off, so {'selected' if selected else 'not selected'}"


def _size(ctx: Context, case: ExplainedCase, change: float) -> str:
    """As the chart has it, unless that would read as nothing."""
    if ctx.predicts.is_class and (points := round(100 * change, case.decimals)):
        return f"{points:.{case.decimals}f} {ctx.predicts.change_unit}"
    return ctx.predicts.show_change(change, signed=False)


def _on_reasons(ctx: Context, case: ExplainedCase) -> str:
    clauses = [
        f"{ctx.label(step.feature)} = {step.value} {'adds' if step.contribution > 0 else 'takes off'} "
        f"{_size(ctx, case, abs(step.contribution))}"
        for step in case.reasons.head(_SPOKEN_REASONS).itertuples()
    ]
    return f"{', and '.join(clauses)}." if clauses else "No column moves it."
