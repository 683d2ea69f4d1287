"""How sure is the model, and where not?"""

from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from reportgen import Context, Figure, Plugin, Section, Skip, Table, Text, hookimpl, words
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.confidence import compute, exhibits, groups, wording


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
        found = (compute.assess if ctx.has_y else compute.assess_without_outcomes)(ctx, self.level)
        if found is None:
            raise Skip(f"This model has no spread across trees, and intervals need {ctx.outcomes_needed}.")
        varies = found.bounded and found.basis != "constant" and found.rows["doubt"].nunique() > 1
        bands = groups.bands(found) if varies and ctx.has_y else pd.DataFrame()
        grouped = groups.by_group(ctx, found, self.columns) if varies else None
        standout = grouped.standout if grouped else None

        shown: list[Figure | Table | Text] = [*_figures(ctx, found, bands, varies)]
        if found.bounded:
            shown.append(Text(wording.about_doubt(ctx, found, bands)))
        if ctx.has_y:
            shown.append(exhibits.coverage_table(ctx, found))
        if found.sets is not None and found.bounded:
            shown.append(exhibits.class_table(ctx, found))
        if grouped:
            shown.append(exhibits.group_table(ctx, found, grouped))

        cautious, lower = None, self.hurts == "too-high"
        if ctx.task == "regression" and "spread" in found.rows:
            cautious = compute.cautious_estimates(ctx, found, lower)
        cases = min(self.cases, len(found.rows)) if varies and ctx.row_level else 0
        if cases:
            shown.append(exhibits.case_table(ctx, found, cautious, cases))
        if cautious is not None and len(cautious) >= FEWEST_ROWS:
            shown.append(Text(wording.about_caution(ctx, found, cautious, lower)))
        held = "predictions and outcomes" if ctx.has_y else "predictions"
        return Section(
            wording.summary(ctx, found, standout),
            shown,
            wording.findings(ctx, found, standout),
            gaps=[] if ctx.has_y else [f"Calibrated intervals and sets need {ctx.outcomes_needed}."],
            methods=wording.METHODS,
            row_level=f"the {held} of the {words.count(cases, 'least sure case')}" if cases else "",
        )


def _figures(ctx: Context, found: compute.Assessment, bands: pd.DataFrame, varies: bool) -> list[Figure]:
    figures = [exhibits.band_figure(ctx, found, bands)] if len(bands) > 1 else []
    timed = found.later and found.bounded and ctx.time is not None and not ctx.time.private
    if timed and ctx.time is not None and len(periods := groups.by_period(ctx.time, found)) > 1:
        figures.append(exhibits.period_figure(ctx.time, found, periods))
    elif varies and len(found.rows) >= 4 * FEWEST_ROWS:
        figures.append(exhibits.size_figure(ctx, found))
    return figures
