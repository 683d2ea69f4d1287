"""How well the model predicts rows that it has not seen."""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Figure, Plugin, Section, Table, hookimpl
from reportgen_plugins.performance import of_points
from reportgen_plugins.performance.compute import calibration, contest, decisions, evaluation, periods, thresholds
from reportgen_plugins.performance.exhibits import figures, key_figures, selection, tables
from reportgen_plugins.performance.findings import choice, outliers, rivals, summary


class Performance(Plugin):
    """Held-out metrics with intervals, against a constant, a linear challenger, a benchmark and thresholds."""

    title = "Performance"
    question = "How well does the model predict rows that it has not seen?"
    position = 100

    metric: str | None = None
    challenger: bool = True
    periods: Annotated[int, Field(ge=2, le=26)] = 26
    calibration_limit: Annotated[float, Field(gt=0, lt=1)] = 0.05

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if classes := ctx.ranked_classes:
            return of_points.section(ctx, classes, self.metric)
        known = ctx.predicts.meaningful_metrics
        thresholds.require_usable(ctx, known)
        results = evaluation.evaluate(ctx, self.metric, with_challenger=self.challenger)
        verdicts = thresholds.judge(ctx, known, results.scores)
        reliability = calibration.measure(ctx, results.model)

        blocks: list[Figure | Table]
        if ctx.predicts.is_class:
            by_class = decisions.by_class(ctx, results.model)
            blocks = [*figures.discrimination(ctx, results, by_class), *figures.calibration(ctx, results, reliability)]
            decision_tables = tables.decisions(ctx, decisions.confusion(ctx.predicts, results.model), by_class)
        else:
            blocks = [*figures.of_amounts(ctx, results)]
            decision_tables = []
        blocks += [*tables.metrics(ctx, results), *tables.thresholds(known, verdicts), *tables.entities(ctx, results)]
        blocks += [*decision_tables, *selection.cut_offs(ctx, results), *selection.bands(ctx, results, reliability)]
        by_period = periods.measure(ctx, results, self.periods)
        blocks += figures.by_period(ctx, results, by_period.table)

        standing = contest.against_rivals(ctx, results)
        missed = rivals.threshold_missed(known, verdicts)
        faults = choice.one_for_each_cause(ctx, results, standing, reliability, self.calibration_limit, by_period)
        findings = [finding for finding in (missed, *faults) if finding]
        names_rows = ctx.row_level and any(finding.code == outliers.CODE for finding in findings)
        return Section(
            summary.summary(ctx, results, standing, by_period),
            blocks,
            findings,
            front=[*key_figures.strip(ctx, results), *key_figures.thresholds_met(known, verdicts)],
            gaps=summary.gaps(ctx, results),
            methods=tables.methods(ctx, results, reliability),
            row_level="which rows hold much of the error or of the training total" if names_rows else "",
        )
