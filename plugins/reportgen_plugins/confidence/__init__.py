"""How sure is the model, and where not?"""

from dataclasses import replace
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from reportgen import Block, Context, Plugin, Section, Skip, Table, Text, hookimpl, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.confidence import findings
from reportgen_plugins.confidence.compute import breakdowns, coverage
from reportgen_plugins.confidence.exhibits import figures, prose, tables

_GROUPS_SHOWN = 3


class Confidence(Plugin):
    """Gives calibrated intervals or prediction sets, measures their coverage, and finds where they are widest."""

    title = "Confidence"
    question = "How sure is the model, and where not?"
    position = 400

    level: Annotated[float, Field(ge=0.5, lt=1)] = 0.9
    hurts: Literal["too-high", "too-low"] = "too-high"
    columns: Annotated[int, Field(ge=0)] = 8
    cases: Annotated[int, Field(ge=0, le=50)] = 5

    @hookimpl
    def section(self, ctx: Context) -> Section:
        assessment = coverage.assess(ctx, self.level) if ctx.has_y else coverage.assess_doubt_alone(ctx, self.level)
        if assessment is None:
            raise Skip(f"There is no spread across trees to go by, and intervals need {ctx.outcomes_needed}.")
        bands = breakdowns.by_doubt(assessment) if assessment.doubt_varies and ctx.has_y else pd.DataFrame()
        groups = breakdowns.by_group(ctx, assessment, self.columns) if assessment.doubt_varies else None
        standout = findings.standout_group(ctx, assessment, groups)
        too_high_hurts = self.hurts == "too-high"
        cautious = coverage.cautious_estimates(ctx, assessment, lower=too_high_hurts)
        n_cases = min(self.cases, len(assessment.rows)) if assessment.doubt_varies and ctx.row_level else 0

        undercovers = findings.undercovers(ctx, assessment)
        raised = [undercovers, findings.low_confidence_group(ctx, assessment, standout)]

        # For two classes, sets add little to the probability, so most tables are for the record alone.
        is_brief = ctx.has_y and len(ctx.predicts.classes) == 2
        blocks: list[Block] = []
        if not is_brief:
            blocks += figures.overview(ctx, assessment, bands)
        elif undercovers:
            blocks += figures.lasting(ctx, assessment)
        if assessment.bounded:
            blocks.append(Text(prose.about_sets(assessment) if is_brief else prose.about_doubt(ctx, assessment, bands)))

        def add(table: Table, *, is_evidence: bool) -> None:
            blocks.append(replace(table, most=0) if is_brief and not is_evidence else table)

        if ctx.has_y:
            add(tables.coverage(ctx, assessment), is_evidence=undercovers is not None or not assessment.bounded)
        if assessment.sets is not None and assessment.bounded:
            blocks.append(tables.classes(ctx, assessment))
        if groups is not None:
            most = _GROUPS_SHOWN
            if standout is not None:  # the table must reach the group that the finding names
                most = max(most, groups.index.get_loc(standout.name) + 1)
            add(tables.groups(ctx, assessment, groups, most), is_evidence=standout is not None)
        if n_cases:
            add(tables.cases(ctx, assessment, cautious, n_cases), is_evidence=False)
        if cautious is not None and len(cautious) >= FEWEST_ROWS:
            blocks.append(Text(prose.about_caution(ctx, assessment, cautious, lower=too_high_hurts), small=True))

        of_cases = "predictions and outcomes" if ctx.has_y else "predictions"
        cases = f"the {of_cases} of the {words.count(n_cases, 'least sure case')}"
        if is_brief:
            cases += ", in the JSON alone"
        return Section(
            findings.summary(ctx, assessment, groups, standout),
            blocks,
            [finding for finding in raised if finding],
            gaps=[] if ctx.has_y else [f"Calibrated intervals and sets need {ctx.outcomes_needed}."],
            methods=prose.methods(ctx, assessment),
            row_level=cases if n_cases else "",
        )
