"""How results and decisions move when the inputs are slightly wrong, or missing."""

from reportgen import Context, Plugin, Section, Skip, hookimpl
from reportgen_plugins.robustness import exhibits, findings
from reportgen_plugins.robustness.compute import stress_test


class Robustness(Plugin):
    """Scores the rows again with slight noise in the numbers, and with each leading column blank."""

    title = "Robustness"
    question = "Do its answers hold when the inputs are slightly wrong, or missing?"
    position = 465

    @hookimpl
    def section(self, ctx: Context) -> Section:
        if not ctx.has_model:
            raise Skip("It needs the model, and only its predictions were given.")
        test = stress_test(ctx)
        return Section(
            findings.summary(ctx, test),
            exhibits.blocks(ctx, test),
            findings.raised(ctx, test),
            gaps=findings.gaps(test),
            methods=exhibits.methods(test),
        )
