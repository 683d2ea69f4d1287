"""Columns that give the target away, by their values or by being filled in."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from reportgen import Context, Finding, shared, words
from reportgen_plugins.leakage.compute.inputs import given_beforehand, identifier_use
from reportgen_plugins.leakage.compute.missingness import MissingnessLeak
from reportgen_plugins.leakage.compute.sample import is_filler
from reportgen_plugins.leakage.compute.target import LeakCandidate
from reportgen_plugins.leakage.findings.summary import LeakageCheck

_COPY = "A copy of the target"
_GAPS = "Revealing missing values"
_LOOSE_FIT = 0.5  # of the variance left: beyond this, chance moves a fit by several points
_NOWHERE_NEAR = 0.95  # shares of the target's variance that are left unexplained
_TOO_SMALL_TO_PRINT = 0.001
_ROUNDING_ERROR = 1e-9


def target_check(ctx: Context, candidates: Sequence[LeakCandidate], accounted_for: Sequence[Hashable]) -> LeakageCheck:
    """`candidates` come closest first. Columns that are `accounted_for` leak by being filled in."""
    free_text = [name for name in identifier_use(ctx).free_text if shared.influence(ctx)[name] > 0]
    gap = f"Leaks of the target were not sought in the text of {ctx.labels(free_text, 3)}." if free_text else ""
    if not candidates:
        if not (gap or accounted_for):
            gap = "Copies of the target were not sought: dates and identifiers are not tested alone."
        return LeakageCheck(_COPY, f"No column is left to test.{exemptions(ctx)}", gap=gap)
    leaks, easy, by_levels, known = (
        [candidate for candidate in candidates if candidate.verdict == verdict]
        for verdict in ("leak", "easy", "entity levels", "known in time")
    )
    if leaks:
        check = _leaks(ctx, leaks)
    elif easy:
        check = _nearly_determined(ctx, easy[0])
    elif by_levels:
        check = _entity_levels(ctx, by_levels)
    elif known:
        closest = min(known, key=lambda candidate: len(candidate.features))
        fact = f"{_what_is_left(ctx, [closest])}."
        check = _known_in_time(ctx, _COPY, fact, closest.features, closest.unexplained, closest.limit)
    else:
        check = _no_copy(ctx, candidates[0], accounted_for)
    sought = "copies of the target in other columns" if gap else "copies of the target"
    return replace(check, result=check.result + exemptions(ctx), sought=sought, gap=gap)


def exemptions(ctx: Context) -> str:
    """A sentence to append, with its space, if any input is left untested for its role."""
    exempt = _exempt(ctx)
    return f" Not tested, as declared to be known beforehand: {ctx.labels(exempt)}." if exempt else ""


def _exempt(ctx: Context) -> list[Hashable]:
    return [name for name in ctx.features if name in given_beforehand(ctx)]


def _leaks(ctx: Context, leaks: Sequence[LeakCandidate]) -> LeakageCheck:
    """One finding for all copies, one for the columns that tell the zeros, and one for the closest pair."""
    singles = [leak for leak in leaks if len(leak.features) == 1 and not leak.of_zeros]
    of_zeros = [leak for leak in leaks if leak.of_zeros]
    best_pair = [leak for leak in leaks if len(leak.features) == 2][:1]
    findings = []
    for group in filter(None, (singles, of_zeros, best_pair)):
        features = [name for leak in group for name in leak.features if not ctx.is_known_in_time(name)]
        subject = words.agree(features, "it is", "they are")
        if len(features) < len(group[0].features):
            subject = f"{ctx.labels(features)} is"
        message = (
            f"{_what_is_left(ctx, group)}. Check whether "
            f"{subject} derived from the target or recorded after it; "
            f"{_if_so(features)} If {words.agree(features, 'it is', 'they are')} known in time, as a lag is, set "
            "known_too_late = false."
        )
        finding = Finding(
            "target-leak",
            "critical",
            message,
            features,
            evidence="checks",
            undermines=["column-strength", "column-effects", "held-out-error"],
            value=max(leak.unexplained for leak in group),
            limit=group[0].limit,
        )
        findings.append(finding)
    named = [name for leak in singles + best_pair for name in leak.features]
    remarks = [_reproduce(ctx, named)] if named else []
    remark = "; ".join(remarks + ([_tell_zeros(ctx, of_zeros)] if of_zeros else []))
    return LeakageCheck(_COPY, f"Yes. {_what_is_left(ctx, singles or of_zeros or best_pair)}.", findings, remark=remark)


def _nearly_determined(ctx: Context, closest: LeakCandidate) -> LeakageCheck:
    fact = _what_is_left(ctx, [closest])
    reason = "The classes look easy to tell apart" if ctx.predicts.is_class else "The target has little noise"
    finding = Finding(
        "nearly-determined",
        "note",
        f"{fact}. {reason}, and nothing else points to a leak. "
        f"Confirm that {words.agree(closest.features, 'it is', 'both are')} known before the outcome.",
        closest.features,
        evidence="checks",
        value=closest.unexplained,
        limit=closest.limit,
    )
    result = f"Nearly, but with no other sign of a leak. {fact}."
    return LeakageCheck(_COPY, result, [finding], remark=_reproduce(ctx, closest.features))


def _entity_levels(ctx: Context, close: Sequence[LeakCandidate]) -> LeakageCheck:
    """Any pair with such a column is close too, so pairs are named only where no single column is."""
    group = [candidate for candidate in close if len(candidate.features) == 1] or close[:1]
    group = [candidate for candidate in group if candidate.in_logs == group[0].in_logs]
    features = [name for candidate in group for name in candidate.features]
    levels = [candidate.levels for candidate in group if candidate.levels]
    entity = ctx.label(ctx.use.entity)
    within = words.percent(min(one.left_within for one in levels))
    # A trend makes these shares differ from those of the reviewed rows alone.
    pooled = "Over training and reviewed rows, " if ctx.has_y_train and not ctx.out_of_fold else ""
    fact = (
        f"{pooled}{_what_is_left(ctx, group)}, but the mean of each {entity} alone leaves "
        f"{_share(levels[0].left_by_means)}. Within each {entity}, {words.agree(features, 'it leaves', 'they leave')} "
        f"{within}{' or more' if len(group) > 1 else ''}."
    )
    finding = Finding(
        "nearly-determined",
        "note",
        f"{fact} An honest lag or measure of size would do that, and so would a rough copy: confirm that "
        f"{words.agree(features, 'it is', 'they are')} known before the outcome.",
        features,
        evidence="checks",
        value=max(candidate.unexplained for candidate in group),
        limit=group[0].limit,
    )
    remark = (
        f"{ctx.labels(features, 3)} closely {words.agree(features, 'follows', 'follow')} the level of each {entity}"
    )
    return LeakageCheck(_COPY, f"No clear sign of one. {fact}", [finding], remark=remark)


def _known_in_time(
    ctx: Context, check: str, fact: str, features: Sequence[Hashable], value: float, limit: float
) -> LeakageCheck:
    word = f"The owner says that {words.agree(features, 'it is', 'they are')} known in time"
    if copies := [name for name in features if ctx.settings(name).known_too_late is None]:
        word += f" (the declared benchmark equals {ctx.labels(copies)})"
    message = f"{fact} {word}, so that is not taken for a leak. The scores here rest on that word."
    finding = Finding("nearly-determined", "note", message, features, evidence="checks", value=value, limit=limit)
    remark = "that rests on the owner's word for what is known in time"
    return LeakageCheck(check, f"None, on the owner's word. {fact} {word}.", [finding], remark=remark)


def _tell_zeros(ctx: Context, group: Sequence[LeakCandidate]) -> str:
    names = [candidate.features[0] for candidate in group]
    return f"{ctx.labels(names, 3)} {words.agree(names, 'tells', 'each tell')} whether {ctx.target} is zero"


def _no_copy(ctx: Context, closest: LeakCandidate, accounted_for: Sequence[Hashable]) -> LeakageCheck:
    answer = f"None, apart from {ctx.labels(accounted_for, 3)} (below)." if accounted_for else "None."
    tested = " that was tested" if _exempt(ctx) else ""
    if closest.unexplained >= _NOWHERE_NEAR:
        return LeakageCheck(_COPY, f"{answer} {'Nothing else' if accounted_for else 'Nothing'}{tested} comes near.")
    caveat = " That is the best of many rough fits, so it flatters." if closest.unexplained >= _LOOSE_FIT else ""
    return LeakageCheck(_COPY, f"{answer} At the closest{tested}, {_what_is_left(ctx, [closest])}.{caveat}")


def _reproduce(ctx: Context, features: Sequence[Hashable]) -> str:
    return f"{ctx.labels(features, 3)} all but {words.agree(features, 'reproduces', 'reproduce')} {ctx.target}"


def _if_so(features: Sequence[Hashable]) -> str:
    return f"if so, the scores here do not hold: remove {words.agree(features, 'it', 'them')} and refit."


def _share(unexplained: float) -> str:
    if unexplained < _TOO_SMALL_TO_PRINT:
        return "none" if unexplained < _ROUNDING_ERROR else "under 0.1%"
    return words.percent(unexplained)


def _what_is_left(ctx: Context, group: Sequence[LeakCandidate]) -> str:
    names = ctx.labels([feature for candidate in group for feature in candidate.features], 3)
    if len(group[0].features) == 1:
        subject = f"{names} each leave" if len(group) > 1 else f"{names} alone leaves"
    elif group[0].form in ("sum", "difference", "product", "ratio"):
        subject = f"{names}, through their {group[0].form}, leave"
    else:
        subject = f"{names} together leave"
    unexplained = max(candidate.unexplained for candidate in group)
    amount = ("at most " if len(group) > 1 and unexplained >= _TOO_SMALL_TO_PRINT else "") + _share(unexplained)
    sampled = ", in a sample topped up with rare outcomes" if group[0].is_topped_up else ""
    if group[0].of_zeros:
        return f"{_tell_zeros(ctx, group)}, leaving {amount} of the variance in that unexplained{sampled}"
    where = " in the training rows" if any(candidate.in_training_only for candidate in group) else ""
    target = f"the log of {ctx.target}" if any(candidate.in_logs for candidate in group) else ctx.target
    return f"{subject} {amount} of the variance in {target} unexplained{where}{sampled}"


def missingness_check(ctx: Context, found: Sequence[MissingnessLeak]) -> LeakageCheck:
    leaks = [leak for leak in found if not ctx.is_known_in_time(leak.feature)]
    if found and not leaks:
        first = found[0]
        check = _known_in_time(ctx, _GAPS, _contrast(ctx, first), [first.feature], first.value, first.limit)
        return replace(check, sought="revealing missing values")
    if not leaks:
        tested = " that was tested" if _exempt(ctx) else ""
        result = f"None. No column{tested} gives {ctx.target} away by being filled in or not."
        return LeakageCheck(_GAPS, result, sought="revealing missing values")
    features = [leak.feature for leak in leaks]
    contrasts = [_contrast(ctx, leak) for leak in leaks[:3]]
    sentences = contrasts[:1]
    if others := features[1:]:
        sentences.append(f"{ctx.labels(others, 3)} {words.agree(others, 'gives', 'give')} it away like this too.")
    sentences.append(
        f"Check whether {words.agree(features, 'it is', 'they are')} filled in after the outcome; {_if_so(features)}"
    )
    finding = Finding(
        "missingness-leak",
        "critical",
        " ".join(sentences),
        features,
        evidence="checks",
        undermines=["column-strength", "column-effects", "held-out-error"],
        value=leaks[0].value,
        limit=leaks[0].limit,
    )
    give = words.agree(features, "gives", "give")
    remark = f"{ctx.labels(features, 3)} {give} {ctx.target} away by being filled in or not"
    return LeakageCheck(_GAPS, " ".join(["Yes.", *contrasts]), [finding], remark=remark)


def _contrast(ctx: Context, leak: MissingnessLeak) -> str:
    column = ctx.column(leak.feature)
    fillers = [f"“{level}”" for level in column.counts.index if is_filler(level)] if column.kind == "category" else []
    filled = f"is not {words.listed(fillers, 2, 'or')}" if fillers else "is filled in"
    rows = "training and reviewed rows" if ctx.has_y_train and not ctx.out_of_fold else "rows"
    if leak.n_rows < ctx.n_rows + (len(ctx.truth_train) if ctx.has_y_train else 0):
        rows = f"of a sample of {leak.n_rows:,} {rows}"
    start = f"Where {column.label} {filled} ({leak.n_filled:,} {rows}), {ctx.target}"
    if leak.outcome is None:
        return f"{start} averages {ctx.show(leak.when_filled)}, against {ctx.show(leak.when_empty)} elsewhere."
    outcome = ctx.class_names[int(leak.outcome)] if ctx.predicts.is_class else ctx.predicts.show_case(leak.outcome)
    return (
        f"{start} is {outcome} in {words.percent(leak.when_filled)} of rows, "
        f"against {words.percent(leak.when_empty)} elsewhere."
    )
