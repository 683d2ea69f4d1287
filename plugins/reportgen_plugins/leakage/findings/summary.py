"""The section's answer, which claims no more than was tested."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass

from reportgen import Context, Finding, shared, words
from reportgen_plugins.leakage.compute.inputs import given_beforehand


@dataclass(frozen=True)
class LeakageCheck:
    """One row of the table of checks."""

    name: str
    result: str
    findings: Sequence[Finding] = ()
    _: KW_ONLY
    remark: str = ""  # a clause for the summary, if there are findings
    answer: str = ""  # sentences that open the summary, for a note beside which no all-clear can stand
    sought: str = ""  # to follow "a search for"; empty if it had nothing to test
    gap: str = ""  # what it could not test


def untested(ctx: Context, checks: Sequence[LeakageCheck], *, target_tested: bool) -> list[str]:
    gaps = []
    if not ctx.has_model:
        gaps.append("Leaks of the target were not sought: that needs the model.")
    elif not target_tested:
        reason = "too few rows differ in their outcome" if ctx.has_y else f"that needs {ctx.outcomes_needed}"
        gaps.append(f"Leaks of the target were not sought: {reason}.")
    gaps += [check.gap for check in checks if check.gap]
    if ctx.has_train and not ctx.features:
        gaps.append("Overlap with the training rows was not checked: no column describes the rows.")
    elif not ctx.has_train and not ctx.out_of_fold:
        gaps.append("Overlap with the training rows was not checked: they were not given.")
    return gaps


def summary(ctx: Context, checks: Sequence[LeakageCheck], gaps: Sequence[str]) -> str:
    if alarms := [check.remark for check in checks if any(finding.level != "note" for finding in check.findings)]:
        return " ".join([f"It may have been: {'; '.join(alarms)}.", *gaps])
    remarks = list(dict.fromkeys(check.remark for check in checks if check.remark))
    if answers := [check.answer for check in checks if check.answer]:
        sentences = [*answers, *([f"Also, {words.listed(remarks)}."] if remarks else []), *gaps]
        advice = "Confirm"
    elif gaps:
        sought = words.listed([check.sought for check in checks if check.sought])
        result = f"nothing clear, though {words.listed(remarks)}" if remarks else "nothing"
        sentences = ["That was tested only in part.", *gaps]
        sentences += [f"A search for {sought} found {result}."] if sought else [f"{one}." for one in remarks]
        advice = "Confirm"
    else:
        result = f"no clear sign of it, though {words.listed(remarks)}" if remarks else "no sign of it"
        sentences = [f"These checks found {result}."]
        advice = "A partial leak would pass them, so confirm"
    if leading := _unconfirmed(ctx):
        sentences.append(
            f"{advice} that {ctx.labels(leading)} {words.agree(leading, 'is', 'are')} known before the outcome."
        )
    return " ".join(sentences)


def _unconfirmed(ctx: Context) -> list[Hashable]:
    """The leading inputs of which the owner has not said that they are known in time."""
    leading = shared.leading(ctx, 3) if ctx.has_model else []
    return [name for name in leading if not ctx.is_known_in_time(name) and name not in given_beforehand(ctx)]
