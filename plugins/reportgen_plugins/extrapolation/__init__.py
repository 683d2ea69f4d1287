"""Is the model being asked about things that it never saw?"""

from reportgen import Context, Plugin, Section, Skip, hookimpl
from reportgen_plugins.extrapolation import exhibits
from reportgen_plugins.extrapolation.compute import reach
from reportgen_plugins.extrapolation.compute.causes import investigate
from reportgen_plugins.extrapolation.findings import summary, triggers


class Extrapolation(Plugin):
    """Compares these rows with the training rows: new values, drift, and trends that the model cannot follow."""

    title = "Extrapolation"
    question = "Is the model being asked about things that it never saw?"
    position = 460

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.has_train:
            return _without_training_rows(ctx)
        causes = investigate(ctx)
        return Section(
            summary.answer(ctx, causes),
            exhibits.blocks(ctx, causes, summary.on_bounds(ctx), summary.on_other_drift(ctx, causes)),
            triggers.raised(ctx, causes),
            gaps=summary.gaps(ctx, causes),
            methods=exhibits.METHODS,
        )


def _without_training_rows(ctx: Context) -> Section:
    if not ctx.explainer.capabilities.bounded:
        raise Skip("It needs the training rows, which were not given.")
    splits = reach.outermost_splits(ctx)
    curve = reach.first_curve(ctx, reach.evenly_spread(map(ctx.column, splits["feature"])))
    return Section(
        summary.answer_without_training(ctx, splits),
        exhibits.blocks_without_training(ctx, splits, curve, summary.on_bounds(ctx)),
        gaps=[summary.GAP_WITHOUT_TRAINING],
        methods=exhibits.METHODS_WITHOUT_TRAINING,
    )
