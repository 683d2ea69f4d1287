"""An input that equals the target in many rows: a partial copy, or an outcome that seldom changes."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen import Context, Finding, words
from reportgen_plugins.leakage.compute.matches import HIGH_KAPPA, ExactMatches
from reportgen_plugins.leakage.findings.summary import LeakageCheck


def with_matches(ctx: Context, copies: LeakageCheck, found: Sequence[ExactMatches]) -> LeakageCheck:
    """Adds them to the check for copies, unless that has found a leak."""
    if not found or any(finding.level == "critical" for finding in copies.findings):
        return copies
    in_doubt = [one for one in found if not ctx.is_known_in_time(one.feature)]
    first = (in_doubt or found)[0]
    label = ctx.label(first.feature)
    fact = (
        f"{ctx.target} equals {label} exactly in {first.count:,} of {ctx.n_rows:,} rows "
        f"({words.percent(first.count / ctx.n_rows)}), where chance would give {words.percent(first.chance)}."
    )
    if not in_doubt:
        return replace(copies, result=f"{copies.result} {fact} The owner says that it is known in time.")
    rest = copies.result.replace("None", "No full copy", 1) if copies.result.startswith("None") else copies.result
    if first.kappa < HIGH_KAPPA:
        return replace(copies, result=f"{rest} {fact}", remark=copies.remark or f"{ctx.target} often equals {label}")
    advice = f"Check that {label} is recorded before the outcome and never overwritten with it."
    if ctx.benchmark is None:
        advice += " If so, give it as benchmark, to see whether the model beats repeating it."
    finding = Finding(
        "partial-copy",
        "note",
        f"{fact} {advice}",
        [first.feature],
        evidence="checks",
        value=first.kappa,
        limit=HIGH_KAPPA,
    )
    others = [one for one in copies.findings if list(one.features) != [first.feature]]
    return replace(
        copies,
        result=f"In part. {fact} {rest}",
        findings=[finding, *others],
        remark=copies.remark if others else "",
        answer=f"That depends on when {label} is recorded. {fact}",
    )
