"""Inputs that a model should not read: columns that are known too late, and identifiers."""

from collections.abc import Hashable, Sequence

from reportgen import Context, Finding, shared, words
from reportgen_plugins.leakage.compute.inputs import (
    MOST_EXAMINED,
    IdentifierUse,
    contribution_shares,
    could_be_content,
    used_too_late,
)
from reportgen_plugins.leakage.findings.summary import LeakageCheck

_TIMING = "Known too late"
_IDENTIFIERS = "Identifiers in use"


def timing_check(ctx: Context) -> LeakageCheck:
    listed = [name for name, settings in ctx.config.columns.items() if settings.known_too_late]
    if not listed:
        return LeakageCheck(_TIMING, "The owner lists none. The data alone cannot show when a value became known.")
    if not (used := used_too_late(ctx, listed)):
        result = f"None. The model does not use {words.listed(map(ctx.label, listed), 3, 'or')}."
        return LeakageCheck(_TIMING, result, sought="inputs listed as known too late")
    share = contribution_shares(ctx)[used].sum()
    fact = f"The model uses {ctx.labels(used, 3)}, which the owner lists as unknown when the decision is made."
    finding = Finding(
        "known-too-late",
        "critical",
        f"{fact} {words.agree(used, 'It has', 'They have')} {words.percent(share)} of all influence on the "
        f"predictions. Refit without {words.agree(used, 'it', 'them')}: these results may not hold in use.",
        used,
        evidence="checks",
        undermines=["column-strength"],
        value=share,
    )
    remark = f"the model uses {ctx.labels(used, 3)}, known too late"
    return LeakageCheck(_TIMING, f"Yes. {fact}", [finding], remark=remark)


def identifier_check(ctx: Context, use: IdentifierUse) -> LeakageCheck:
    caveats = _caveats(ctx, use)
    findings = []
    remark = ""
    if used := list(use.relied_on):
        answer = f"Yes. {_looks_like(ctx, used)}"
        findings = [_identifier_used(ctx, use)]
        remark = f"the model leans on the {words.agree(used, 'identifier', 'identifiers')} {ctx.labels(used, 3)}"
    elif use.identifiers:
        answer = f"{'Not ruled out' if use.recurring else 'None that clearly matters'}. "
        answer += _looks_like(ctx, use.identifiers)
    elif caveats:
        answer = "Not ruled out."
    else:
        inputs = "input" if len(ctx.features) <= MOST_EXAMINED else "leading input"
        inputs += f" but the entity, {ctx.label(ctx.use.entity)}," if ctx.use.entity in ctx.features else ""
        answer = f"None. No {inputs} singles out rows, as a name or an account number would."
    gap = ""
    if set(unjudged := use.recurring) & set(shared.columns_that_matter(ctx)):
        gap = f"Whether {ctx.labels(unjudged, 3)} {words.agree(unjudged, 'names', 'name')} people or accounts that "
        gap += "recur in several rows was not checked."
    sought = "identifiers of single rows" if use.recurring else "identifiers in use"
    return LeakageCheck(_IDENTIFIERS, " ".join([answer, *caveats]), findings, remark=remark, sought=sought, gap=gap)


def _identifier_used(ctx: Context, use: IdentifierUse) -> Finding:
    used = list(use.relied_on)
    advice = f"Refit without {words.agree(used, 'it', 'them')}."
    could_test_content = ctx.has_y and ctx.has_train
    if not could_test_content and (text := [name for name in used if could_be_content(ctx, ctx.column(name))]):
        lacking = "the training rows" if ctx.has_y else f"{ctx.outcomes_needed} and the training rows"
        advice = (
            f"{advice.removesuffix('.')}, unless the model reads the words in {ctx.labels(text, 3)}: "
            f"testing that needs {lacking}."
        )
    return Finding(
        "identifier-used",
        "warning",
        f"{_looks_like(ctx, used)} What is learnt from one seldom holds for new rows. {advice}",
        used,
        evidence="checks",
        undermines=["column-strength"],
        value=use.relied_on[used[0]].share,
        limit=use.relied_on[used[0]].limit,
    )


def _caveats(ctx: Context, use: IdentifierUse) -> list[str]:
    """Of inputs that are not identifiers, but whose values the report does not show for fear that they could be."""
    caveats = []
    if use.recurring:
        caveats.append(
            f"{ctx.labels(use.recurring, 3)}, {_with_share(ctx, use.recurring)}, could name people or accounts that "
            "recur in several rows. If so, test the model on ones that it has not seen; if not, set identifier = false."
        )
    if use.free_text:
        caveats.append(
            f"{ctx.labels(use.free_text, 3)} seldom {words.agree(use.free_text, 'recurs, but is', 'recur, but are')} "
            "taken as text that the model reads for its content, which could include names."
        )
    return caveats


def _looks_like(ctx: Context, features: Sequence[Hashable]) -> str:
    verdict = words.agree(features, "looks like an identifier", "look like identifiers")
    return f"{ctx.labels(features, 3)} {verdict}, {_with_share(ctx, features)}."


def _with_share(ctx: Context, features: Sequence[Hashable]) -> str:
    return f"with {words.percent(contribution_shares(ctx)[list(features)].sum())} of all influence on the predictions"
