"""How well the model predicts rows that it has not seen."""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Figure, Plugin, Section, Table, hookimpl
from reportgen_plugins.performance import findings
from reportgen_plugins.performance.compute import calibration, decisions, evaluation, periods, thresholds
from reportgen_plugins.performance.exhibits import figures, key_figures, tables


class Performance(Plugin):
    """Held-out metrics with intervals, against a constant, a linear challenger and the owner's thresholds."""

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
            blocks = [*figures.fit_and_residuals(ctx, results.model)]
            decision_tables = []
        blocks += [*tables.metrics(ctx, results), *tables.thresholds(ctx, verdicts), *decision_tables]
        blocks += figures.by_period(ctx, results, periods.scores(ctx, results.model, results.headline, self.periods))

        contest = findings.against_rivals(ctx, results)
        faults = [findings.no_better(ctx, results, contest), findings.overfit(ctx, results, contest)]
        if not any(faults):  # either would also put the probabilities out
            faults.append(findings.miscalibrated(ctx, reliability, self.calibration_limit))
        return Section(
            findings.summary(ctx, results, contest),
            blocks,
            [finding for finding in (findings.threshold_missed(ctx, verdicts), *faults) if finding],
            front=key_figures.strip(ctx, results),
            gaps=findings.gaps(ctx, results),
            methods=tables.METHODS,
        )
