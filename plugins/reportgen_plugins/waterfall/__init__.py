"""Why this prediction?"""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Plugin, Section, Skip, hookimpl, words
from reportgen_plugins.waterfall import compute, exhibits, findings


class Waterfall(Plugin):
    """Breaks single predictions into a starting value and a contribution from each column."""

    title = "Single predictions"
    question = "Why this prediction?"
    position = 350

    rows: Annotated[tuple[int, ...], Field(max_length=50)] = ()
    method: compute.Method = "shapley"
    bars: Annotated[int, Field(ge=1, le=30)] = 6

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.row_level:
            raise Skip("The configuration keeps single rows out of the report.")
        kinds = compute.named_cases(ctx, self.rows) if self.rows else compute.default_cases(ctx)
        contributions, cases = compute.break_down(ctx, kinds, self.method, self.bars)
        return Section(
            findings.summary(ctx, contributions, cases),
            exhibits.blocks(ctx, contributions, cases),
            findings.methods_disagree(ctx, cases),
            methods=exhibits.methods(ctx, contributions),
            row_level=f"the prediction, outcome and drawn inputs of {words.count(len(cases), 'case')}",
        )
