"""Which columns make the models' predictions differ."""

from typing import Annotated

from pydantic import Field

from reportgen import Comparison, Plugin, Section, Skip, hookimpl
from reportgen_plugins.causes import compute, exhibits, findings


class Causes(Plugin):
    """Splits the gap between two predictions into columns, overlays their curves, and lists the widest gaps."""

    title = "Causes"
    question = "Which columns make the models disagree?"
    position = 310

    curves: Annotated[int, Field(ge=0)] = 4
    cases: Annotated[int, Field(ge=0)] = 5  # for each challenger

    @hookimpl
    def comparison_section(self, comparison: Comparison) -> Section:
        incumbent = comparison.incumbent
        challengers = [one for one in comparison.challengers if compute.can_be_split(one)]
        if not (compute.can_be_split(incumbent) and challengers):
            raise Skip(findings.obstacle(comparison))
        splits = compute.split_gaps(comparison, challengers, self.cases if comparison.ctx.row_level else 0)
        curves = compute.leading_curves(comparison, splits, self.curves)
        n_cases = sum(len(split.cases) for split in splits)
        return Section(
            findings.summary(comparison, splits),
            exhibits.blocks(comparison, splits, curves),
            front=exhibits.front(comparison, splits),
            gaps=findings.gaps(comparison),
            methods=exhibits.methods(splits),
            row_level=exhibits.row_level(n_cases),
        )
