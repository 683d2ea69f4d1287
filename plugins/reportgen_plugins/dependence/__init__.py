"""What happens to the prediction when one column changes and all else stays."""

from collections.abc import Hashable
from typing import Annotated

from pydantic import Field

from reportgen import Context, InputError, Plugin, Section, hookimpl, words
from reportgen_plugins.dependence import exhibits, findings, terms_table
from reportgen_plugins.dependence.compute.study import study_of
from reportgen_plugins.dependence.compute.terms import terms_of


class Dependence(Plugin):
    """Draws the prediction against each leading column, and checks the directions that the owner expects."""

    title = "Effect of each column"
    question = "What happens when one column changes and all else stays?"
    position = 250

    top: Annotated[int, Field(ge=1)] = 6
    features: tuple[str | int, ...] = ()
    rows: Annotated[int, Field(ge=10, le=5000)] = 400
    folded: Annotated[int, Field(ge=0, le=100)] = 20

    @hookimpl
    def section(self, ctx: Context) -> Section:
        study = study_of(ctx, self._named(ctx), top=self.top, most_rows=self.rows, most_folded=self.folded)
        terms = terms_table.blocks(ctx, terms_of(ctx)) if ctx.explainer.capabilities.additive else []
        return Section(
            findings.summary(ctx, study),
            [*exhibits.blocks(ctx, study), *terms, *exhibits.folded_figures(ctx, study.folded)],
            findings.raised(ctx, study),
            gaps=findings.gaps(ctx, study),
            methods=" ".join(filter(None, [exhibits.methods(study), terms_table.methods(terms)])),
            row_level=exhibits.row_level_content(ctx, study),
        )

    def _named(self, ctx: Context) -> list[Hashable]:
        known = {str(name): name for name in ctx.features}
        if unknown := [name for name in self.features if str(name) not in known]:
            raise InputError(
                f"plugins.dependence.features names {unknown[0]!r}, which the model does not take. "
                f"Choose from {words.listed(known, 8)}."
            )
        return list(dict.fromkeys(known[str(name)] for name in self.features))
