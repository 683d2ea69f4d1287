"""Whether the model was given the answer."""

from typing import Annotated

from pydantic import Field

from reportgen import Block, Context, Plugin, Section, Skip, hookimpl, shared
from reportgen_plugins.leakage import exhibits
from reportgen_plugins.leakage.compute.inputs import identifier_use
from reportgen_plugins.leakage.compute.matches import exact_matches
from reportgen_plugins.leakage.compute.missingness import missingness_leaks
from reportgen_plugins.leakage.compute.sample import draw_sample
from reportgen_plugins.leakage.compute.settled import columns_to_search, settled_parts
from reportgen_plugins.leakage.compute.target import leak_candidates
from reportgen_plugins.leakage.findings.entity import entity_check
from reportgen_plugins.leakage.findings.inputs import identifier_check, timing_check
from reportgen_plugins.leakage.findings.matches import with_matches
from reportgen_plugins.leakage.findings.overlap import overlap_check
from reportgen_plugins.leakage.findings.settled import beside_settled, settled_check
from reportgen_plugins.leakage.findings.summary import LeakageCheck, summary, untested
from reportgen_plugins.leakage.findings.target import missingness_check, target_check


class Leakage(Plugin):
    """Looks for columns that give the target away, identifiers in use, and held-out rows that were training rows."""

    title = "Leakage"
    question = "Was the model given the answer?"
    position = 470

    unexplained: Annotated[float, Field(ge=0, le=0.5)] = 0.02

    @hookimpl
    def section(self, ctx: Context) -> Section:
        checks: list[LeakageCheck] = []
        blocks: list[Block] = []
        sample = draw_sample(ctx) if ctx.has_y and ctx.has_model else None
        target_tested = sample is not None and sample.is_large_enough
        if sample is not None and target_tested:
            leaks = missingness_leaks(ctx, sample)
            accounted_for = [leak.feature for leak in leaks]
            candidates = leak_candidates(ctx, sample, self.unexplained, accounted_for)
            copies = with_matches(ctx, target_check(ctx, candidates, accounted_for), exact_matches(ctx, sample))
            checks += _of_target(ctx, copies, missingness_check(ctx, leaks))
            blocks += exhibits.closest_columns(ctx, candidates, leaks, len(sample.truth))
        if ctx.has_model:
            checks += [timing_check(ctx), identifier_check(ctx, identifier_use(ctx))]
        if entity := shared.likely_entity(ctx):
            checks.append(entity_check(ctx, entity))
        seeks_repeats = bool(ctx.has_train and ctx.features and not ctx.out_of_fold)
        if seeks_repeats:
            checks.append(overlap_check(ctx, shared.row_overlap(ctx)))
        if not checks:
            raise Skip("It needs the model, or the training rows.")
        gaps = untested(ctx, checks, target_tested=target_tested)
        return Section(
            summary(ctx, checks, gaps),
            [*blocks, exhibits.checks_table(checks)],
            [finding for check in checks for finding in check.findings],
            gaps=gaps,
            methods=exhibits.methods(
                ctx, sample if target_tested else None, self.unexplained, sought_repeats=seeks_repeats
            ),
        )


def _of_target(ctx: Context, copies: LeakageCheck, gaps: LeakageCheck) -> list[LeakageCheck]:
    """Beside a leak of the whole target, no score holds on any part of the rows, so none is sought."""
    findings = [*copies.findings, *gaps.findings]
    if any(finding.level == "critical" for finding in findings):
        return [copies, gaps]
    columns = columns_to_search(ctx, [name for finding in findings for name in finding.features])
    settled = settled_parts(ctx, columns)
    return [copies, beside_settled(gaps, settled), settled_check(ctx, columns, settled)]
