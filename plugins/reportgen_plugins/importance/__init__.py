"""What drives the model?"""

from typing import Annotated

from pydantic import Field

from reportgen import Block, Context, Plugin, Section, hookimpl
from reportgen_plugins.importance import compute, exhibits, findings
from reportgen_plugins.importance.redundancy import redundancy_of


class Importance(Plugin):
    """Ranks the columns by held-out permutation importance, and finds the redundant and the needless ones."""

    title = "Importance"
    question = "What drives the model?"
    position = 200

    metric: str | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] | None = None
    shown: Annotated[int, Field(ge=1, le=40)] = 10
    redundancy: Annotated[float, Field(gt=0, le=1)] = 0.9
    refit: bool = False

    @hookimpl
    def section(self, ctx: Context) -> Section:
        ranking = compute.rank_columns(ctx, self.metric, self.repeats)
        redundancy = redundancy_of(ctx, self.redundancy)
        groups, parted = (redundancy.groups, redundancy.parted) if redundancy else ([], [])
        blocks: list[Block] = [*exhibits.ranking_blocks(ctx, ranking, self.shown)]
        if ranking.moves_prediction:
            blocks.append(exhibits.contribution_figure(ctx, self.shown))
        if redundancy:
            blocks += exhibits.redundancy_blocks(ctx, ranking, redundancy)
        raised = [findings.redundant(ctx, ranking, redundancy), findings.dominant(ctx, ranking, self.redundancy)]

        spare = compute.spare_columns(ctx, ranking, groups, parted)
        if spare:
            caveat = findings.dominance_caveat(ctx, ranking)
            raised.append(findings.unused(ctx, spare, caveat))
            blocks += exhibits.spare_blocks(ctx, spare, caveat)
            if self.refit and compute.can_refit(ctx):
                scores = compute.refit_scores(ctx, spare.columns, ranking.metric)
                blocks.append(exhibits.refit_table(ranking.metric, scores))

        if redundancy and not groups:
            blocks.append(exhibits.dendrogram(ctx, redundancy))

        draws_rows = ranking.moves_prediction and ctx.row_level
        return Section(
            findings.summary(ctx, ranking),
            blocks,
            [finding for finding in raised if finding],
            front=[exhibits.drivers_figure(ctx, ranking)] if ranking.drivers else [],
            gaps=findings.gaps(ctx, ranking, wants_refit=self.refit and spare is not None),
            methods=exhibits.methods(ctx, ranking, redundancy),
            row_level="an unlabelled dot for each sampled row's contributions" if draws_rows else "",
        )
