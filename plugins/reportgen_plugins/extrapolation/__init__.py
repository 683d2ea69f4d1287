"""Is the model being asked about things that it never saw?"""

from reportgen import Context, Figure, Plugin, Section, Skip, Table, Text, hookimpl
from reportgen_plugins.extrapolation import exhibits, reach, wording
from reportgen_plugins.extrapolation.causes import investigate


class Extrapolation(Plugin):
    """Compares these rows with the training rows: new values, drift, and trends that the model cannot follow."""

    title = "Extrapolation"
    question = "Is the model being asked about things that it never saw?"
    position = 460

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.has_train:
            return _without_training_rows(ctx)
        found = investigate(ctx)
        shown: list[Figure | Table | Text] = []
        if found.timeline and len(found.timeline.periods) > 1 and not found.timeline.time.private:
            shown.append(exhibits.time_figure(ctx, found.timeline))
        if found.curve:
            shown.append(exhibits.curve_figure(ctx, found.curve))
        if bounds := wording.about_bounds(ctx):
            shown.append(Text(bounds))
        if found.novelties:
            shown.append(exhibits.novelty_table(ctx, found.novelties))
        if found.overall:
            shown.append(exhibits.drift_table(found))
        if found.overall and found.overall.clear:
            shown.append(exhibits.drift_figure(ctx, found))
            if rest := wording.about_classifiers(ctx, found):
                shown.append(Text(rest))

        gaps = []
        if ctx.time is not None and ctx.time.train is None:
            gaps.append(f"A trend could not be checked, as the training rows have no column {ctx.time.label}.")
        elif found.timeline and not (ctx.has_y or ctx.has_y_train):
            gaps.append(f"A trend in the target could not be checked without {ctx.outcomes_needed}.")
        findings = wording.findings(ctx, found)
        return Section(wording.summary(ctx, found), shown, findings, gaps=gaps, methods=wording.METHODS)


def _without_training_rows(ctx: Context) -> Section:
    if ctx.explainer.route != "trees":
        raise Skip("It needs the training rows, which were not given.")
    splits = reach.outermost_splits(ctx)
    curve = reach.first_curve(ctx, reach.evenly_spread(map(ctx.column, splits["feature"])))
    shown: list[Figure | Table | Text] = [exhibits.curve_figure(ctx, curve)] if curve else []
    if bounds := wording.about_bounds(ctx):
        shown.append(Text(bounds))
    return Section(
        wording.summary_without_training(ctx, splits),
        [*shown, exhibits.splits_table(ctx, splits)],
        gaps=["New values, drift and trends could not be checked without the training rows."],
        methods=wording.METHODS_WITHOUT_TRAINING,
    )
