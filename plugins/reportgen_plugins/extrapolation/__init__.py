"""Is the model being asked about things that it never saw?"""

from reportgen import Context, Plugin, Section, Skip, hookimpl
from reportgen_plugins.extrapolation import exhibits, findings, summary, wording
from reportgen_plugins.extrapolation.compute import flat_end, reach, scores
from reportgen_plugins.extrapolation.compute.causes import investigate


class Extrapolation(Plugin):
    """Compares these rows with the training rows: new values, drift, and trends that the model cannot follow."""

    title = "Extrapolation"
    question = "Is the model being asked about things that it never saw?"
    position = 460

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.has_train:
            return _without_training_rows(ctx)
        if not ctx.has_model:
            return _without_model(ctx)
        causes = investigate(ctx)
        return Section(
            summary.summary(ctx, causes) + wording.on_flat_end(ctx, causes.flat_end),
            exhibits.blocks(ctx, causes, summary.on_bounds(ctx), summary.on_other_drift(ctx, causes)),
            findings.raised(ctx, causes),
            gaps=summary.gaps(ctx, causes),
            methods=exhibits.methods(causes),
        )


def _without_model(ctx: Context) -> Section:
    column = ctx.use.predictions
    if column is None or ctx.column(column).train is None:
        raise Skip("Without the model, it needs predictions for the training rows too.")
    stability = scores.stability_of(ctx, [])
    if stability is None:
        raise Skip("There are too few rows to compare the scores.")
    drift = scores.score_drift(ctx, stability, [])
    return Section(
        summary.summary_without_model(ctx, stability, drift),
        [exhibits.stability_table(ctx, stability)],
        [findings.score_drift(ctx, stability, drift)] if drift else [],
        methods=exhibits.METHODS_WITHOUT_MODEL,
    )


def _without_training_rows(ctx: Context) -> Section:
    if not ctx.explainer.capabilities.bounded:
        raise Skip(summary.SKIP_OUT_OF_FOLD if ctx.out_of_fold else "It needs the training rows, which were not given.")
    splits = reach.outermost_splits(ctx)
    end = flat_end.costliest(ctx)
    others = reach.evenly_spread(map(ctx.column, splits["feature"]))
    curve = reach.first_curve(ctx, [end.column, *others] if end else others)
    return Section(
        summary.summary_without_training(ctx, splits) + wording.on_flat_end(ctx, end),
        exhibits.blocks_without_training(ctx, splits, curve, summary.on_bounds(ctx)),
        [findings.flat_end(ctx, end, "splits")] if end else [],
        gaps=[summary.GAP_OUT_OF_FOLD if ctx.out_of_fold else summary.GAP_WITHOUT_TRAINING],
        methods=exhibits.METHODS_WITHOUT_TRAINING,
    )
