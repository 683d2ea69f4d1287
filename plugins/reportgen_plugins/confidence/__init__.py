"""How sure is the model, and where not?"""

from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from reportgen import Block, Context, Plugin, Section, Skip, Text, hookimpl, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.confidence import findings
from reportgen_plugins.confidence.compute import breakdowns, coverage
from reportgen_plugins.confidence.exhibits import figures, prose, tables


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
            raise Skip(f"This model has no spread across trees, and intervals need {ctx.outcomes_needed}.")
        bands = breakdowns.by_doubt(assessment) if assessment.doubt_varies and ctx.has_y else pd.DataFrame()
        groups = breakdowns.by_group(ctx, assessment, self.columns) if assessment.doubt_varies else None
        standout = findings.standout_group(assessment, groups)
        too_high_hurts = self.hurts == "too-high"
        cautious = coverage.cautious_estimates(ctx, assessment, lower=too_high_hurts)
        n_cases = min(self.cases, len(assessment.rows)) if assessment.doubt_varies and ctx.row_level else 0

        blocks: list[Block] = [*figures.overview(ctx, assessment, bands)]
        if assessment.bounded:
            blocks.append(Text(prose.about_doubt(ctx, assessment, bands)))
        if ctx.has_y:
            blocks.append(tables.coverage(ctx, assessment))
        if assessment.sets is not None and assessment.bounded:
            blocks.append(tables.classes(ctx, assessment))
        if groups is not None:
            blocks.append(tables.groups(ctx, assessment, groups))
        if n_cases:
            blocks.append(tables.cases(ctx, assessment, cautious, n_cases))
        if cautious is not None and len(cautious) >= FEWEST_ROWS:
            blocks.append(Text(prose.about_caution(ctx, assessment, cautious, lower=too_high_hurts)))

        raised = [findings.undercovers(ctx, assessment), findings.low_confidence_group(ctx, assessment, standout)]
        of_cases = "predictions and outcomes" if ctx.has_y else "predictions"
        return Section(
            findings.summary(ctx, assessment, standout),
            blocks,
            [finding for finding in raised if finding],
            gaps=[] if ctx.has_y else [f"Calibrated intervals and sets need {ctx.outcomes_needed}."],
            methods=prose.METHODS,
            row_level=f"the {of_cases} of the {words.count(n_cases, 'least sure case')}" if n_cases else "",
        )
