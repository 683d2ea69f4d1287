"""The section's answer, which claims no more than was tested."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from reportgen import Context, Finding, shared, words


@dataclass(frozen=True)
class LeakageCheck:
    """One row of the table of checks."""

    name: str
    result: str
    findings: Sequence[Finding] = ()
    _: KW_ONLY
    remark: str = ""  # a clause for the summary, if there are findings
    sought: str = ""  # to follow "a search for"; empty if it had nothing to test
    gap: str = ""  # what it could not test


def untested(ctx: Context, checks: Sequence[LeakageCheck], *, target_tested: bool) -> list[str]:
    gaps = []
    if not target_tested:
        reason = "too few rows differ in their outcome" if ctx.has_y else f"that needs {ctx.outcomes_needed}"
        gaps.append(f"Leaks of the target were not sought: {reason}.")
    gaps += [check.gap for check in checks if check.gap]
    if not ctx.has_train:
        gaps.append("Overlap with the training rows was not checked: they were not given.")
    return gaps


def summary(ctx: Context, checks: Sequence[LeakageCheck], gaps: Sequence[str]) -> str:
    if alarms := [check.remark for check in checks if any(finding.level != "note" for finding in check.findings)]:
        return " ".join([f"It may have been: {'; '.join(alarms)}.", *gaps])
    remarks = [check.remark for check in checks if check.remark]
    if gaps:
        sought = words.listed([check.sought for check in checks if check.sought])
        result = f"nothing clear, though {words.listed(remarks)}" if remarks else "nothing"
        sentences = ["That was tested only in part.", *gaps, f"A search for {sought} found {result}."]
        advice = "Confirm"
    else:
        result = f"no clear sign of it, though {words.listed(remarks)}" if remarks else "no sign of it"
        sentences = [f"These checks found {result}."]
        advice = "A partial leak would pass them, so confirm"
    if leading := shared.leading(ctx, 3):
        sentences.append(
            f"{advice} that {ctx.labels(leading)} {words.agree(leading, 'is', 'are')} known before the outcome."
        )
    return " ".join(sentences)
