"""What the model is given."""

from typing import Annotated

from pydantic import Field

from reportgen import Context, Plugin, Section, hookimpl
from reportgen_plugins.data import exhibits, findings
from reportgen_plugins.data.compute.missing import missing_patterns
from reportgen_plugins.data.compute.sheet import profiles_of


class Data(Plugin):
    """Lists the model's inputs, and tests whether their missing values say something about the target."""

    title = "Input data"
    question = "What is the model given, and do the missing values matter?"
    position = 480

    top: Annotated[int, Field(ge=1)] = 18

    @hookimpl
    def section(self, ctx: Context) -> Section:
        profiles = profiles_of(ctx)
        incomplete = [profile.feature for profile in profiles if profile.missing_share]
        patterns = missing_patterns(ctx, incomplete) if ctx.has_y and incomplete else []
        return Section(
            findings.summary(ctx, profiles, patterns),
            [exhibits.inputs_table(ctx, profiles, self.top), exhibits.missing_table(ctx, patterns)],
            findings.raised(ctx, profiles, patterns),
            gaps=findings.gaps(ctx, incomplete),
            methods=exhibits.methods(ctx, profiles, patterns),
        )
