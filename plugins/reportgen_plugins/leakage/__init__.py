"""Whether the model was given the answer."""

from collections.abc import Sequence
from typing import Annotated

import pandas as pd
from pydantic import Field

from reportgen import Block, Context, Figure, Plugin, Section, Table, charts, hookimpl, shared, words
from reportgen_plugins.leakage import checks, plot
from reportgen_plugins.leakage.filled import Telling, telling_columns
from reportgen_plugins.leakage.sample import draw_sample
from reportgen_plugins.leakage.search import Candidate, search

_METHODS = (
    "Each column, and the likeliest pairs, predict the target by a look-up, a line, or the rows next in the column's "
    "order, on a sample of held-out and training rows; no row is predicted from itself. A leak leaves at most {limit} "
    "of the target's variance unexplained, and one that an easy problem would also give is only noted. Repeated rows "
    "are matched exactly, and compared with the rate at which training rows repeat each other. A partial leak, or one "
    "spread over three columns or more, looks like a strong input: only someone who knows when each value is recorded "
    "can rule it out."
)


class Leakage(Plugin):
    """Looks for columns that give the target away, identifiers in use, and held-out rows that were training rows."""

    title = "Leakage"
    question = "Was the model given the answer?"
    position = 470

    unexplained: Annotated[float, Field(ge=0, le=0.5)] = 0.02

    @hookimpl
    def section(self, ctx: Context) -> Section:
        done: list[checks.Check] = []
        evidence: list[Block] = []
        gaps = []
        sample = draw_sample(ctx) if ctx.has_y else None
        if sample is None:
            gaps.append(f"Leaks of the target were not sought: that needs {ctx.outcomes_needed}.")
        elif not sample.can_tell:
            gaps.append("Leaks of the target were not sought: too few rows differ in their outcome.")
        else:
            telling = telling_columns(ctx, sample)
            named = [column.feature for column in telling]
            candidates = search(ctx, sample, self.unexplained, named)
            done += [checks.target_check(ctx, candidates, named), checks.filled_check(ctx, telling)]
            evidence = _closest(ctx, candidates, telling, len(sample.truth))
        done += [checks.timing_check(ctx), checks.identifier_check(ctx)]
        if ctx.has_train:
            done.append(checks.overlap_check(ctx))
        else:
            gaps.append("Overlap with the training rows was not checked: they were not given.")

        results = pd.DataFrame({"check": [check.name for check in done], "result": [check.result for check in done]})
        return Section(
            _summary(ctx, done),
            [*evidence, Table("checks", results, "What each check found")],
            [finding for check in done for finding in check.findings],
            gaps=gaps,
            methods=_METHODS.format(limit=words.percent(self.unexplained)),
        )


def _summary(ctx: Context, done: Sequence[checks.Check]) -> str:
    if alarms := [check.remark for check in done if any(finding.level != "note" for finding in check.findings)]:
        return f"It may have been: {'; '.join(alarms)}."
    but = [check.remark for check in done if check.remark]
    verdict = f"no clear sign of it, though {words.listed(but)}" if but else "no sign of it"
    text = f"These checks found {verdict}."
    if not (leading := shared.leading(ctx, 3)):
        return text
    known = f"{ctx.labels(leading)} {words.agree(leading, 'is', 'are')} known before the outcome"
    return f"{text} A partial leak would pass them, so confirm that {known}."


def _closest(ctx: Context, candidates: Sequence[Candidate], telling: Sequence[Telling], rows: int) -> list[Block]:
    """The numbers go into the JSON. They are drawn only when a column or a pair reproduces the target."""
    best_pair = next((candidate for candidate in candidates if len(candidate.features) == 2), None)
    shown = [candidate for candidate in candidates if len(candidate.features) == 1 or candidate is best_pair]
    names = [ctx.labels(one.features) + (" (training rows)" if one.in_training_only else "") for one in shown]
    records = [(name, one.form, 1 - one.left, one.verdict) for name, one in zip(names, shown, strict=True)]
    records += [(f"{ctx.label(one.feature)} (filled in)", "filled in", 1 - one.left, "leak") for one in telling]
    data = pd.DataFrame(records, columns=["columns", "form", "explained", "verdict"])
    data = data.assign(explained=data["explained"].clip(0, 1)).sort_values("explained", ascending=False, kind="stable")
    table = Table("closest", data, most=0)
    if not any(candidate.verdict == "leak" for candidate in candidates):
        return [table]
    drawn = data.head(6)
    figure = Figure(
        "closest",
        drawn,
        plot.draw_closest,
        f"Bar chart of how much of {ctx.target} the closest columns explain, led by {drawn['columns'].iloc[0]}.",
        caption=f"How much of {ctx.target} the closest columns explain without the model",
        note=f"A full bar is a perfect copy of the target. Measured on {words.count(rows, 'row')}.",
        height=charts.height_for(len(drawn)),
    )
    return [figure, table]
