"""What would change, and for whom, if a challenger replaced the incumbent."""

from typing import Annotated

from pydantic import Field

from reportgen import Comparison, Plugin, Section, hookimpl
from reportgen_plugins.swaps import exhibits, findings
from reportgen_plugins.swaps.compute.change import change_under


class Swaps(Plugin):
    """Counts and describes the rows whose decision changes, and shows how far predictions of an amount move."""

    title = "Swaps"
    question = "What would change, and for whom?"
    position = 210

    impact_limit: Annotated[float, Field(gt=0, le=1)] = 0.8

    @hookimpl
    def comparison_section(self, comparison: Comparison) -> Section:
        changes = [change_under(comparison, challenger, self.impact_limit) for challenger in comparison.challengers]
        return Section(
            findings.summary(comparison, changes),
            exhibits.blocks(comparison, changes),
            findings.raised(comparison, changes, self.impact_limit),
            front=exhibits.front(comparison, changes),
            gaps=findings.gaps(comparison, changes),
            methods=exhibits.methods(comparison, changes),
        )
