"""A section for reportgen: do predictions hold when the inputs are slightly off?"""

from typing import Annotated

import jinja2
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
from matplotlib.axes import Axes
from pydantic import Field

from reportgen import Context, Figure, Finding, Plugin, Section, Skip, Table, charts, hookimpl, words
from reportgen_stability.compute import Trial, measured_columns

_MULTIPLES = (0.5, 1, 2, 4)
_METHODS = (
    "Independent normal errors were added to the leading numeric columns, together and one at a time. Their standard "
    "deviation is a share of each column's interquartile range. Whole numbers were rounded, missing cells stayed "
    "missing and no value left its column's range. Errors that are biased or related to each other are not covered."
)


class Stability(Plugin):
    """Adds small random errors to the numeric inputs and measures how far the predictions move."""

    title = "Stability"
    question = "Do predictions hold when the inputs are slightly off?"
    position = 440

    noise: Annotated[float, Field(gt=0, le=1)] = 0.02
    limit: Annotated[float, Field(gt=0)] = 0.1
    rows: Annotated[int, Field(ge=1)] = 2000

    @hookimpl
    def template_loader(self) -> jinja2.BaseLoader:
        return jinja2.PackageLoader("reportgen_stability")

    @hookimpl
    def section(self, ctx: Context) -> Section:
        names = measured_columns(ctx)
        trial = Trial(ctx, self.rows)
        if not names or not trial.spread:
            raise Skip("No column of measurements moves the prediction, so there is nothing to nudge.")
        responses = {times: trial.respond(names, times * self.noise) for times in _MULTIPLES}
        curve = pd.DataFrame([{"noise": times * self.noise, "move": r.move.value} for times, r in responses.items()])
        moves = [trial.respond([name], self.noise).move.value for name in names]
        by_column = pd.DataFrame({"feature": names, "move": moves}).sort_values("move", ascending=False, kind="stable")
        worst = by_column["feature"].iloc[0]
        move = responses[1].move
        flipped = responses[1].flipped

        def size(change: float) -> str:
            return ctx.predicts.show_change(change, signed=False)

        answer = (
            f"Input errors of {words.percent(self.noise)} move the prediction by {size(move.value)} on average, "
            f"which is {words.percent(move.value / trial.spread)} of its standard deviation."
        )
        decisions = "" if flipped is None else f" They change {words.percent(flipped)} of the decisions."
        findings = []
        if move.interval()[0] > self.limit * trial.spread:
            advice = f"It is most sensitive to {ctx.label(worst)}: check how exactly that is measured."
            findings.append(
                Finding(
                    "unstable-predictions",
                    "warning",
                    f"{answer} {advice}",
                    [worst],
                    evidence="curve",
                    value=move.value / trial.spread,
                    limit=self.limit,
                )
            )

        def draw(ax: Axes, data: pd.DataFrame) -> None:
            ax.plot(data["noise"], data["move"], marker="o", label="Mean move")
            ax.axhline(self.limit * trial.spread, color=charts.CONTRAST, linestyle="--", label="Limit")
            ax.set(xlim=(0, None), ylim=(0, None), xlabel="Size of the errors")
            charts.percent_axis(ax, "x")
            charts.outcome_axis(ax, "y", ctx, change=True)
            charts.legend(ax)

        note = f"The limit applies at errors of {words.percent(self.noise)}. From {words.count(trial.rows, 'row')}."
        chart = Figure("curve", curve, draw, f"The mean move against the size of the errors. {answer}", note=note)
        headers = {"feature": "Column", "move": "Mean move"}
        table = Table("columns", by_column, "One column at a time", headers=headers, formats={"move": size}, most=6)
        return Section(answer + decisions, [chart, table], findings, methods=_METHODS)
