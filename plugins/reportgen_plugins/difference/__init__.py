"""Whether each challenger is better than the incumbent, by how much, and where it is not."""

from typing import Annotated

from pydantic import Field

from reportgen import Comparison, Plugin, Section, hookimpl
from reportgen_plugins.difference import exhibits, findings, summary
from reportgen_plugins.difference.compute.levels import with_levels
from reportgen_plugins.difference.compute.paired import duel, judged_rows
from reportgen_plugins.difference.compute.setbacks import search_setbacks


class Difference(Plugin):
    """Gives a paired interval for every metric, a verdict, and the slices where a challenger is clearly worse."""

    title = "Difference"
    question = "Which model is better, by how much, and how sure is that?"
    position = 110

    metric: str | None = None  # that the verdict rests on
    margin: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None  # the least difference that matters
    slices: Annotated[int, Field(ge=0)] = 3  # for each challenger

    @hookimpl
    def comparison_section(self, comparison: Comparison) -> Section:
        rows = judged_rows(comparison)
        duels = [duel(comparison, one, rows, self.metric, self.margin) for one in comparison.challengers]
        duels = [with_levels(comparison, one, rows) for one in duels]
        searches = [search_setbacks(comparison, one, rows, most=self.slices) for one in duels] if self.slices else []
        answer = summary.summary(comparison, duels, rows)
        return Section(
            " ".join([answer, *summary.on_slices(searches)]),
            exhibits.blocks(comparison, duels, searches, rows),
            findings.raised(comparison, duels, searches, rows),
            front=exhibits.front(comparison, duels, answer),
            gaps=summary.gaps(comparison, duels, searches),
            methods=exhibits.methods(comparison, searches),
        )
