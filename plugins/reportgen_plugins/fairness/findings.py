"""What the fairness section tells the reviewer: its findings, summary and gaps."""

import math
from collections.abc import Iterator, Sequence

from reportgen import Context, Finding, impact, words
from reportgen_plugins.fairness import wording
from reportgen_plugins.fairness.compute.audit import Audit, why_unexplained
from reportgen_plugins.fairness.compute.rates import decisions_vary

_MOST_NAMED = 3
_NEGLIGIBLE_PART = 0.05  # of the gap


def raised(ctx: Context, audits: Sequence[Audit], proxy_auc: float) -> list[Finding]:
    """Page one is scarce, so all protected inputs share one finding, as do all proxies."""
    findings = [_impact_ratio(ctx, audit) for audit in audits if audit.judgement and audit.judgement.beyond]
    if read := [audit for audit in audits if audit.is_read]:
        findings.append(_protected_input(ctx, read))
    if with_proxies := [audit for audit in audits if audit.proxies]:
        findings.append(_proxy(ctx, with_proxies, proxy_auc))
    return findings


def _impact_ratio(ctx: Context, audit: Audit) -> Finding:
    assert audit.judgement and audit.pair
    measure = wording.leading_ratio(audit)
    sentences = [wording.comparison(ctx, audit), *_outcomes(ctx, audit), *wording.other_groups(audit)]
    sentences += wording.cases_missed(ctx, audit)
    value = audit.groups[measure][audit.pair.group]
    return Finding(
        "impact-ratio",
        "warning",
        " ".join([*sentences, "Justify the gap, or narrow it."]),
        [audit.name],
        evidence="impact",
        undermines=["selection-by-group"],
        value=value if math.isfinite(value) else None,
        limit=wording.leading_limit(audit),
    )


def _outcomes(ctx: Context, audit: Audit) -> Iterator[str]:
    assert audit.pair
    if "actual" not in audit.groups:
        return
    events, actual = impact.events(ctx), audit.groups["actual"]
    show = wording.rate if events else ctx.show
    shown = " and ".join(map(show, actual[[audit.pair.group, audit.pair.reference]]))
    if other := audit.next_reference:
        shown += f", and for {other.group}, {show(actual[other.group])}"
    what = f"rates of “{events.name}”, the adverse outcome," if events else "means"
    yield f"The actual {what} are {shown}."


def _protected_input(ctx: Context, read: Sequence[Audit]) -> Finding:
    names = [audit.name for audit in read]
    counted = [audit for audit in read if audit.flips]
    them = words.agree(names, "it", "them")
    if ctx.origin.baseline:
        cure = f"To fit the baseline without {them}, add --drop."
    else:
        cure = f"Refit without {them}, or record why that is allowed."
    counts = [audit.flips.flipped for audit in read if audit.flips and audit.flips.flipped is not None]
    return Finding(
        "protected-input",
        "warning",
        " ".join([*_on_reading(ctx, read), cure]),
        names,
        evidence="flips" if counted else None,
        value=max(counts, default=None),
    )


def _on_reading(ctx: Context, read: Sequence[Audit]) -> Iterator[str]:
    names = [audit.name for audit in read]
    yield f"The model reads {ctx.labels(names)}, which {words.agree(names, 'is', 'are')} protected."
    counted = [(ctx.label(audit.name), audit.flips) for audit in read if audit.flips]
    if counted:
        (label, flips), *rest = counted[: _MOST_NAMED + 1]
        same_rows = all(more.n_rows == flips.n_rows for _, more in rest)
        others = "".join(f"; {name} {wording.effect(ctx, more, flips if same_rows else None)}" for name, more in rest)
        yield f"Changing only {label} {wording.effect(ctx, flips)}{others}."


def _proxy(ctx: Context, audits: Sequence[Audit], limit: float) -> Finding:
    aucs = [audit.strengths["auc"].iloc[0] for audit in audits if audit.strengths is not None]
    proxies = dict.fromkeys(name for audit in audits for name in audit.proxies)
    sentences = [_stands_in(ctx, audit, with_gap=audit is audits[0]) for audit in audits[:_MOST_NAMED]]
    if rest := [audit.name for audit in audits[_MOST_NAMED:]]:
        sentences.append(f"Inputs also stand in for {ctx.labels(rest)}.")
    return Finding(
        "proxy",
        "warning",
        " ".join([*sentences, f"Record why {words.agree(proxies, 'it', 'each')} is needed, or refit without it."]),
        [*proxies, *(audit.name for audit in audits)],
        evidence="proxies",
        value=max(aucs),
        limit=limit,
    )


def _stands_in(ctx: Context, audit: Audit, *, with_gap: bool) -> str:
    assert audit.strengths is not None
    names = audit.proxies
    strongest = audit.strengths.iloc[0]
    auc = f"{words.agree(names, '', 'up to ')}{strongest['auc']:.2f}"
    for_whom = f", for {strongest['group']}" if len(audit.groups) > 2 else ""
    text = f"{ctx.labels(names, _MOST_NAMED)} can stand in for {ctx.label(audit.name)} (AUC {auc}{for_whom})"
    if audit.split is None:
        return f"{text}."
    if with_gap:
        text += (
            f", and {words.agree(names, 'makes', 'make')} {ctx.show_change(audit.split.parts.loc[names].sum())} of "
            f"the gap in mean scores ({wording.pair(audit)}, {ctx.show_change(audit.split.gap)})"
        )
    which = "that gap" if with_gap else f"the gap ({wording.pair(audit)})"
    return " ".join([f"{text}.", *_not_widening(ctx, audit, which)])


def _not_widening(ctx: Context, audit: Audit, which: str) -> Iterator[str]:
    """A stand-in would otherwise be taken for a cause of the gap."""
    assert audit.split
    parts, gap = audit.split.parts, audit.split.gap
    slight = [name for name in audit.proxies if abs(parts.loc[name]) < _NEGLIGIBLE_PART * abs(gap)]
    opposed = [name for name in audit.proxies if parts.loc[name] * gap < 0 and name not in slight]
    if slight:
        yield f"Almost none of {which} comes from {ctx.labels(slight, _MOST_NAMED)}."
    if opposed:
        yield f"{words.capital(which)} is narrowed by {ctx.labels(opposed, _MOST_NAMED)}."


def summary(ctx: Context, audits: Sequence[Audit]) -> str:
    sentences = [*_why_no_ratios(ctx, audits)]
    sentences += [wording.standing(ctx, audit) for audit in audits if audit.pair]
    if not any(audit.pair for audit in audits):
        sentences.append(f"No groups of {ctx.labels(audit.name for audit in audits)} could be compared.")
    if read := [audit for audit in audits if audit.is_read]:
        sentences += _on_reading(ctx, read)
    if ctx.has_model and (unread := [audit.name for audit in audits if not audit.is_input]):
        sentences.append(f"The model does not read {words.listed(map(ctx.label, unread), last='or')}.")
    if idle := [audit.name for audit in audits if audit.is_input and not audit.is_read]:
        changing = words.agree(idle, "it", "them")
        sentences.append(f"The model is given {ctx.labels(idle)}, but changing {changing} moved no prediction.")
    stand_ins = [
        f"{ctx.labels(audit.proxies, _MOST_NAMED)} for {ctx.label(audit.name)}" for audit in audits if audit.proxies
    ]
    if stand_ins:
        sentences.append(f"Inputs can stand in (proxies): {'; '.join(stand_ins)}.")
    if clear := [ctx.label(audit.name) for audit in audits if audit.strengths is not None and not audit.proxies]:
        sentences.append(f"No single input that matters clearly stands in for {words.listed(clear, last='or')}.")
    return " ".join(sentences)


def _why_no_ratios(ctx: Context, audits: Sequence[Audit]) -> Iterator[str]:
    if not any(len(audit.groups) for audit in audits):
        return
    selected = impact.selected(ctx)
    if ctx.predicts.adverse is None:
        needs = "adverse and threshold" if selected is None else "adverse"
        yield f"It was not said which outcome is bad news, so no ratio between groups is judged: give {needs}."
    elif selected is None:
        yield "There is no cut-off, so no ratio between groups is judged: give threshold."
    elif not decisions_vary(ctx):
        yield (
            f"{'Every' if selected.all() else 'No'} row gets the adverse outcome at this cut-off, so no ratio between "
            "groups is judged: check threshold."
        )


def gaps(ctx: Context, audits: Sequence[Audit]) -> list[str]:
    unchecked = [*_why_no_ratios(ctx, audits)]
    unsettled = [
        f"By {ctx.label(audit.name)}, against {limit}: {groups}."
        for audit in audits
        if audit.judgement
        for limit, groups in wording.unsettled(audit)
    ]
    if unsettled:
        unchecked.append(f"Too few rows, or too near the limit, to judge the ratio. {' '.join(unsettled)}")
    for audit in audits:
        unchecked += _untested(ctx, audit)
    if not ctx.has_model:
        unchecked.append("With no model, it is not known whether a protected column or a stand-in for one is read.")
    elif reason := why_unexplained(ctx):
        unchecked.append(f"Changed decisions were not counted, nor stand-ins sought. {reason}")
    if ctx.ranked_classes:
        unchecked.append("A score in points states no probability, so the groups' calibration is not compared.")
    elif not ctx.has_y:
        unchecked.append(f"Without {ctx.outcomes_needed}, the groups' outcomes and errors are not compared.")
    return unchecked


def _untested(ctx: Context, audit: Audit) -> Iterator[str]:
    label = ctx.label(audit.name)
    was_asked = ctx.has_model and why_unexplained(ctx) is None
    if was_asked and audit.is_input and audit.flips is None:
        yield f"No other value of {label} could be tried, so changed decisions were not counted."
    if ctx.column(audit.name).private:
        yield f"The values of {label} are withheld, so its groups are not compared: set identifier = false for it."
        return
    if not len(audit.groups):
        yield f"{label} does not have two groups of five {'rows' if ctx.use.entity is None else 'entities'} to compare."
        return
    if audit.pair is None:
        yield f"No group of {label} has the {impact.FEWEST_IN_REFERENCE} rows that a comparison needs."
        return
    if audit.judgement and audit.judgement.favoured:
        favoured = words.listed_apart(audit.judgement.favoured)
        yield f"Treated better, but too small to be the reference for {label}: {favoured}."
    if audit.n_ungrouped:
        yield f"{words.count(audit.n_ungrouped, 'row')} in tiny groups of {label} could not be compared."
    if was_asked and audit.strengths is None:
        yield f"The groups of {label} are too small to seek stand-ins for it."
    elif audit.unsought:
        yield f"No stand-in was sought for the smallest groups of {label}: {words.listed_apart(audit.unsought)}."
