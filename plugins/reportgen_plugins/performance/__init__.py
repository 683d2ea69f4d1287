"""How well the model predicts rows that it has not seen."""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Figure, Plugin, Section, Table, hookimpl
from reportgen_plugins.performance.compute import calibration, contest, decisions, evaluation, periods, thresholds
from reportgen_plugins.performance.exhibits import figures, key_figures, selection, tables
from reportgen_plugins.performance.findings import choice, rivals, summary


class Performance(Plugin):
    """Held-out metrics with intervals, against a constant, a linear challenger, a benchmark and thresholds."""

    title = "Performance"
    question = "How well does the model predict rows that it has not seen?"
    position = 100

    metric: str | None = None
    challenger: bool = True
    periods: Annotated[int, Field(ge=2, le=16)] = 12
    calibration_limit: Annotated[float, Field(gt=0, lt=1)] = 0.05

    @hookimpl
    def section(self, ctx: Context) -> Section:
        thresholds.require_usable(ctx)
        results = evaluation.evaluate(ctx, self.metric, with_challenger=self.challenger)
        verdicts = thresholds.judge(ctx, results.scores)
        reliability = calibration.measure(ctx, results.model)

        blocks: list[Figure | Table]
        if ctx.predicts.is_class:
            by_class = decisions.by_class(ctx, results.model)
            blocks = [*figures.discrimination(ctx, results, by_class), *figures.calibration(ctx, reliability)]
            decision_tables = tables.decisions(ctx, decisions.confusion(ctx, results.model), by_class)
        else:
            blocks = [*figures.of_amounts(ctx, results)]
            decision_tables = []
        blocks += [*tables.metrics(ctx, results), *tables.thresholds(ctx, verdicts), *tables.entities(ctx, results)]
        blocks += [*decision_tables, *selection.cut_offs(ctx, results), *selection.bands(ctx, results, reliability)]
        blocks += figures.by_period(ctx, results, periods.scores(ctx, results, self.periods))

        standing = contest.against_rivals(ctx, results)
        missed = rivals.threshold_missed(ctx, verdicts)
        faults = choice.one_for_each_cause(ctx, results, standing, reliability, self.calibration_limit)
        return Section(
            summary.summary(ctx, results, standing),
            blocks,
            [finding for finding in (missed, *faults) if finding],
            front=key_figures.strip(ctx, results),
            gaps=summary.gaps(ctx, results),
            methods=tables.methods(ctx, results, reliability),
        )
