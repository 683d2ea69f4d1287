"""Where the model does worse: slices found by search, and the groups that the owner names."""

from itertools import chain
from typing import Annotated

from pydantic import Field

from reportgen import Context, Plugin, Section, Skip, hookimpl
from reportgen.slicing import can_search
from reportgen_plugins.segments import entities, exhibits, findings
from reportgen_plugins.segments.compute.errors import row_errors
from reportgen_plugins.segments.compute.gaps import GapLimits, group_gaps
from reportgen_plugins.segments.compute.groups import named_groups
from reportgen_plugins.segments.compute.slices import search_slices


class Segments(Plugin):
    """Weak slices found by search and confirmed on other rows; error and decision rates by group."""

    title = "Segments and groups"
    question = "Does the model do worse for some kinds of row?"
    position = 430

    slices: Annotated[int, Field(ge=1, le=10)] = 3
    terms: Annotated[int, Field(ge=1, le=4)] = 2
    min_share: Annotated[float, Field(ge=0, lt=0.5)] = 0.02
    slice_ratio: Annotated[float, Field(gt=1)] | None = None
    group_ratio: Annotated[float, Field(gt=1)] = 1.5
    rate_gap: Annotated[float, Field(gt=0, lt=1)] = 0.1

    @hookimpl
    def section(self, ctx: Context) -> Section:
        errors = row_errors(ctx) if ctx.has_y or not ctx.groups else None
        groups = named_groups(ctx)
        search = None
        if errors and can_search(ctx):
            ratio = self.slice_ratio or errors.default_slice_ratio
            search = search_slices(
                ctx, errors, most=self.slices, terms=self.terms, min_share=self.min_share, ratio=ratio
            )
        if search is None and not groups:
            raise Skip(f"It needs {findings.needed_to_search(ctx)}, or named groups of five rows or more.")
        limits = GapLimits(rate_gap=self.rate_gap, error_ratio=self.group_ratio)
        gaps = group_gaps(ctx, groups, errors, limits) if groups else []
        flagged = {gap.group for gap in gaps}
        groups = [group for group in groups if not group.within_range or group in flagged]
        leading = findings.leading_gaps(ctx, gaps)
        return Section(
            " ".join([findings.summary(ctx, search, groups, leading), *entities.summary(ctx)]),
            exhibits.blocks(ctx, search, groups, gaps, [*chain(*leading)]),
            [*findings.weak_segment(ctx, search), *findings.group_gaps(ctx, leading, gaps)],
            gaps=[*findings.untested(ctx, search, groups), *entities.untested(ctx)],
            methods=exhibits.methods(ctx, search, compares_groups=bool(findings.compared_columns(ctx, groups))),
        )
