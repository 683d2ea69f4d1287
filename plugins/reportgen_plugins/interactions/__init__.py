"""Which columns act together, so that the effect of one depends on the other."""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Plugin, Section, hookimpl
from reportgen_plugins.interactions import exhibits, findings
from reportgen_plugins.interactions.compute.pairs import PartialDependences, sampled_rows


class Interactions(Plugin):
    """Finds the pairs of columns whose joint effect is more than the sum of their separate effects."""

    title = "Interactions"
    question = "Which columns act together?"
    position = 300

    candidates: Annotated[int, Field(ge=1)] = 8
    charts: Annotated[int, Field(ge=0)] = 2
    strong: Annotated[float, Field(gt=0, le=1)] = 0.05
    rows: Annotated[int, Field(ge=findings.FEWEST_ROWS_TO_MEASURE)] | None = None

    @hookimpl
    def section(self, ctx: Context) -> Section:
        dependences = PartialDependences(ctx, sampled_rows(ctx, self.rows))
        if obstacle := findings.obstacle(ctx, dependences):
            return Section(obstacle, [exhibits.pairs_table(ctx, {}, 0)])
        pairs = dependences.pairs(self.candidates)
        readings = {pair: findings.reading_of(ctx, dependences, pair, self.strong) for pair in pairs}
        figures = exhibits.figures(ctx, dependences, findings.worth_drawing(readings)[: self.charts])
        parts = dependences.decomposition(pairs)
        return Section(
            findings.summary(ctx, readings, parts),
            [
                *figures.values(),
                *([exhibits.HOW_TO_READ] if figures else []),
                *exhibits.decomposition_tables(parts),
                exhibits.pairs_table(ctx, readings, dependences.distinct_rows, parts),
            ],
            findings.strong_interactions(ctx, readings, figures, self.strong),
            methods=exhibits.methods(ctx, readings, parts),
        )
