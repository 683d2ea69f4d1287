"""Why this prediction?"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from reportgen import (
    Block,
    Context,
    Contributions,
    Figure,
    Finding,
    Plugin,
    Section,
    Skip,
    Table,
    hookimpl,
    metrics,
    shared,
    words,
)
from reportgen_plugins.waterfall import compute, plot
from reportgen_plugins.waterfall.compute import Case

_TITLES = {
    "typical": "A typical prediction",
    "high": "A high prediction",
    "low": "A low prediction",
    "worst miss": "The worst miss",
    "chosen": "A chosen case",
}


class Waterfall(Plugin):
    """Breaks single predictions into a starting value and a contribution from each column."""

    title = "Single predictions"
    question = "Why this prediction?"
    position = 350

    rows: Annotated[tuple[int, ...], Field(max_length=50)] = ()
    method: Literal["shapley", "path"] = "shapley"
    bars: Annotated[int, Field(ge=1, le=30)] = 6

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.row_level:
            raise Skip("The configuration keeps single rows out of the report.")
        chosen = compute.named_cases(ctx, self.rows) if self.rows else compute.default_cases(ctx)
        drawn, cases = compute.break_down(ctx, chosen, self.method, self.bars)
        blocks: list[Block] = [_overview(ctx, cases, drawn)]
        for case in cases:
            name = f"row_{ctx.X.index[case.position]}"
            draw = partial(plot.waterfall, ctx=ctx, base=drawn.base, method=drawn.method)
            caption = f"{_TITLES[case.kind]}{_of_class(ctx)}: {ctx.case_name(case.position)}"
            sentence = _sentence(ctx, case) + _on_overshoot(ctx, case, drawn.base)
            height = 0.6 + 0.165 * (len(case.steps) + 2)
            blocks.append(Figure(name, case.steps, draw, sentence, caption=caption, note=sentence, height=height))
            blocks.append(Table(name, case.steps, most=0))
        summary = (
            f"Each prediction{_of_class(ctx)} starts from {ctx.show(drawn.base)}, which is {drawn.start}."
            f"{_on_the_average(ctx, drawn.base)} "
            f"Each column then adds to it or takes from it. {_leading_reason(ctx, cases)}"
        )
        return Section(
            summary.strip(),
            blocks,
            _disagreements(ctx, cases, drawn.method),
            methods=_methods(ctx, drawn),
            row_level=f"the prediction, outcome and drawn inputs of {words.count(len(cases), 'case')}",
        )


def _reasons(case: Case) -> pd.DataFrame:
    return case.steps[case.steps["feature"].notna()]


def _outcome(ctx: Context, position: int) -> str:
    if ctx.task == "regression":
        return ctx.predicts.show_case(ctx.observed[position])
    return ctx.class_names[int(ctx.truth[position])]


def _overview(ctx: Context, cases: list[Case], drawn: Contributions) -> Table:
    rows = [
        {
            "case": case.kind,
            "row": ctx.case_name(case.position),
            "start": drawn.base,
            "prediction": case.prediction,
            **({"outcome": _outcome(ctx, case.position)} if ctx.has_y else {}),
            "main_reason": next((f"{ctx.label(s.feature)} = {s.value}" for s in _reasons(case).itertuples()), None),
            "push": next(iter(_reasons(case)["contribution"]), None),
        }
        for case in cases
    ]
    headers = {
        "case": "Case",
        "row": "Row",
        "prediction": "Prediction",
        "outcome": "Outcome",
        "main_reason": "Largest push",
        "push": "By",
    }
    beside = "its sampling error" if drawn.error is not None else "the figure from a second method, as a check"
    unit = "" if ctx.task == "regression" else " in percentage points"
    note = f"Read each chart from the top. Beside each bar is its size{unit}, rounded, and {beside}."
    if ctx.config.privacy.case_label is None:
        note += " Rows count from 0."
    formats: dict[str, Callable[[float], str]] = {"prediction": ctx.show, "push": ctx.show_change}
    return Table("cases", pd.DataFrame(rows), headers=headers, formats=formats, most=50, note=note)


def _sentence(ctx: Context, case: Case) -> str:
    subject, actual = "prediction", _outcome(ctx, case.position) if ctx.has_y else ""
    if ctx.task != "regression":
        subject, actual = f"probability of “{ctx.explained_class}”", f"“{actual}”"
    outcome = f", and the outcome was {actual}" if ctx.has_y else ""
    if ctx.task == "multiclass":
        outcome = f", the model decides on “{ctx.class_names[shared.decisions(ctx)[case.position]]}”{outcome}"
    text = f"The {subject} is {ctx.show(case.prediction)}{outcome}."
    reasons = [
        f"{ctx.label(step.feature)} = {step.value} {'adds' if step.contribution > 0 else 'takes off'} "
        f"{ctx.show_change(abs(step.contribution), signed=False)}"
        for step in _reasons(case).head(2).itertuples()
    ]
    return f"{text} {', and '.join(reasons)}." if reasons else f"{text} No column moves it."


def _on_the_average(ctx: Context, base: float) -> str:
    """Behind a link the start can lie far from the average prediction, and would look like a slip."""
    average = metrics.mean(shared.predictions(ctx), ctx.weights).value
    if not ctx.explainer.raw_scale or abs(average - base) <= 0.1 * abs(average):
        return ""
    return f" That is not the average prediction, which is {ctx.show(average)} here."


def _of_class(ctx: Context) -> str:
    return f" for “{ctx.explained_class}”" if ctx.task == "multiclass" else ""


def _on_overshoot(ctx: Context, case: Case, base: float) -> str:
    totals = base + case.steps["contribution"].cumsum()
    if ctx.task == "regression" or totals.between(-0.005, 1.005).all():
        return ""
    return " The running total leaves 0 to 100% on the way: only its start and end are probabilities."


def _leading_reason(ctx: Context, cases: list[Case]) -> str:
    mains = pd.Series([name for case in cases for name in _reasons(case)["feature"].head(1)], dtype=object)
    if mains.empty:
        return ""
    counts = mains.value_counts()
    if len(cases) > 1 and (counts.iloc[0] == 1 or (len(counts) > 1 and counts.iloc[1] == counts.iloc[0])):
        return f"In the cases shown, the largest pushes come from {ctx.labels(counts.index)}."
    among = "every case" if counts.iloc[0] == len(cases) else f"{counts.iloc[0]} of the {len(cases)} cases"
    return f"{ctx.label(counts.index[0])} pushes hardest in {among if len(cases) > 1 else 'the case'} shown."


def _disagreements(ctx: Context, cases: list[Case], method: str) -> list[Finding]:
    for case in cases:
        if case.disagreement:
            by_shapley, by_path = case.disagreement if method == "shapley" else case.disagreement[::-1]
            message = (
                f"For {ctx.case_name(case.position)}, Shapley values name {ctx.label(by_shapley)} as the main reason "
                f"and path contributions name {ctx.label(by_path)}. Give both when you explain such a case."
            )
            evidence = f"row_{ctx.X.index[case.position]}"
            return [Finding("methods-disagree", "note", message, [by_shapley, by_path], evidence=evidence)]
    return []


def _methods(ctx: Context, drawn: Contributions) -> str:
    paths = "A path contribution follows the row down each tree, and credits the column of each split on the way."
    if drawn.error is not None:
        how = "Here the orders are sampled: the values add up, and each has a standard error."
    elif drawn.exact:
        how = f"{paths} Both are computed exactly."
    else:
        how = f"{paths} Both are exact in {ctx.explainer.raw_scale}, and are rescaled to add up to the prediction."
    return (
        "A Shapley value is a column's effect on the prediction, averaged over the orders in which the columns could "
        f"become known. {how} They compare a case with the starting value, and do not say what a change would do."
    )
