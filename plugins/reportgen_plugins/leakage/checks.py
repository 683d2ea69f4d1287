"""Each check for leakage, put into words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen import Context, Finding, Level, shared, words
from reportgen.arrays import Bools
from reportgen_plugins.leakage.filled import Telling
from reportgen_plugins.leakage.overlap import find_overlap
from reportgen_plugins.leakage.sample import is_filler
from reportgen_plugins.leakage.search import Candidate

_CONSEQUENCES = ("dominant-feature", "missing-matters")
# A leak hides what the honest columns add, so advice about those would mislead.
_HIDDEN_BY_A_LEAK = ("unused-features", "raw-trend-misleads")
_LEANS, _HELPS = 0.1, 0.03  # an identifier's share of all influence, and of all importance
_MOST_EXAMINED = 60


@dataclass(frozen=True)
class Check:
    name: str
    result: str
    findings: Sequence[Finding] = ()
    remark: str = ""  # for the summary, if there are findings


def _finding(code: str, level: Level, message: str, features: Sequence[Hashable] = ()) -> Finding:
    explains = _CONSEQUENCES if features and level != "note" else ()
    voids = _HIDDEN_BY_A_LEAK if code in ("target-leak", "missingness-leak") else ()
    return Finding(code, level, message, features, evidence="checks", explains=explains, voids=voids)


def target_check(ctx: Context, candidates: Sequence[Candidate], left_out: Sequence[Hashable]) -> Check:
    name = "A copy of the target"
    if not candidates:
        return Check(name, "No column is left to test.")
    leaks = [candidate for candidate in candidates if candidate.verdict == "leak"]
    alone = [leak for leak in leaks if len(leak.features) == 1]
    together = [leak for leak in leaks if len(leak.features) == 2][:1]
    findings = []
    for group in filter(None, (alone, together)):
        features = [feature for leak in group for feature in leak.features]
        it, its = words.agree(features, "it", "them"), words.agree(features, "it is", "they are")
        message = (
            f"{_leaves(ctx, group)}. Real inputs seldom come so close. Check whether {its} derived from the target "
            f"or recorded after it; if so, the scores here do not hold: remove {it} and refit."
        )
        findings.append(_finding("target-leak", "critical", message, features))
    if findings:
        features = [feature for finding in findings for feature in finding.features]
        return Check(name, f"Yes. {_leaves(ctx, alone or together)}.", findings, _reproduce(ctx, features))
    closest = candidates[0]
    if closest.verdict == "easy":
        reason = "The classes look easy to tell apart" if ctx.task != "regression" else "The target has little noise"
        message = (
            f"{_leaves(ctx, [closest])}. {reason}, and nothing else points to a leak. "
            f"Confirm that {words.agree(closest.features, 'it is', 'both are')} known before the outcome."
        )
        finding = _finding("nearly-determined", "note", message, closest.features)
        result = f"Nearly, but with no other sign of a leak. {_leaves(ctx, [closest])}."
        return Check(name, result, [finding], _reproduce(ctx, closest.features))
    no = f"None, apart from {ctx.labels(left_out, 3)} (below)." if left_out else "None."
    if closest.left >= 0.95:
        return Check(name, f"{no} Nothing{' else' * bool(left_out)} comes near.")
    return Check(name, f"{no} At the closest, {_leaves(ctx, [closest])}.")


def _reproduce(ctx: Context, features: Sequence[Hashable]) -> str:
    return f"{ctx.labels(features, 3)} all but {words.agree(features, 'reproduces', 'reproduce')} {ctx.target}"


def _leaves(ctx: Context, group: Sequence[Candidate]) -> str:
    names = ctx.labels([feature for candidate in group for feature in candidate.features], 3)
    left, form = max(candidate.left for candidate in group), group[0].form
    if len(group[0].features) == 1:
        subject = f"{names} each leave" if len(group) > 1 else f"{names} alone leaves"
    elif form in ("sum", "difference", "product", "ratio"):
        subject = f"{names}, through their {form}, leave"
    else:
        subject = f"{names} together leave"
    if left < 0.001:
        amount = "none" if left < 1e-9 else "under 0.1%"
    else:
        amount = f"at most {words.percent(left)}" if len(group) > 1 else words.percent(left)
    where = " in the training rows" if any(candidate.in_training_only for candidate in group) else ""
    return f"{subject} {amount} of the variance in {ctx.target} unexplained{where}"


def filled_check(ctx: Context, telling: Sequence[Telling]) -> Check:
    name = "Revealing gaps"
    if not telling:
        return Check(name, f"None. No column gives {ctx.target} away by being filled in or not.")
    features = [column.feature for column in telling]
    message = f"{_contrast(ctx, telling[0])}. "
    if others := features[1:]:
        message += f"{ctx.labels(others, 3)} {words.agree(others, 'gives', 'give')} it away like this too. "
    message += (
        f"Check whether {words.agree(features, 'it is', 'they are')} filled in after the outcome; "
        f"if so, the scores here do not hold: remove {words.agree(features, 'it', 'them')} and refit."
    )
    result = " ".join(["Yes.", *(f"{_contrast(ctx, column)}." for column in telling[:3])])
    remark = f"{ctx.labels(features, 3)} {words.agree(features, 'gives', 'give')} {ctx.target} away by being filled in"
    return Check(name, result, [_finding("missingness-leak", "critical", message, features)], f"{remark} or not")


def _contrast(ctx: Context, column: Telling) -> str:
    whole = ctx.column(column.feature)
    fillers = [f"“{level}”" for level in whole.counts.index if is_filler(level)] if whole.kind == "category" else []
    filled = f"is not {words.listed(fillers, 2, 'or')}" if fillers else "is filled in"
    among = "training and held-out" if ctx.has_y_train else "held-out"
    start = f"Where {whole.label} {filled} ({column.rows:,} {among} rows), {ctx.target}"
    if column.value is None:
        return f"{start} averages {ctx.show(column.when_filled)}, against {ctx.show(column.when_empty)} elsewhere"
    regression = ctx.task == "regression"
    value = ctx.predicts.show_case(column.value) if regression else ctx.class_names[int(column.value)]
    return (
        f"{start} is {value} in {words.percent(column.when_filled)} of rows, "
        f"against {words.percent(column.when_empty)} elsewhere"
    )


def timing_check(ctx: Context) -> Check:
    name = "Known too late"
    listed = [column for column, settings in ctx.config.columns.items() if settings.known_too_late]
    if not listed:
        return Check(name, "The owner lists none. The data alone cannot show when a value became known.")
    inputs = [feature for feature in ctx.features if str(feature) in listed]
    # Without the trees to read, no sample of rows can prove that an input is ignored.
    read = ctx.explainer.used_columns
    used = [feature for feature in inputs if read is None or feature in read]
    if not used:
        return Check(name, f"None. The model does not use {words.listed(map(ctx.label, listed), 3, 'or')}.")
    sizes = shared.influence(ctx)
    share = words.percent(sizes[used].sum() / (sizes.sum() or 1))
    fact = f"The model uses {ctx.labels(used, 3)}, which the owner lists as unknown when the decision is made"
    message = (
        f"{fact}. {words.agree(used, 'It has', 'They have')} {share} of all influence on the predictions. "
        f"Refit without {words.agree(used, 'it', 'them')}: these results may not hold in use."
    )
    remark = f"the model uses {ctx.labels(used, 3)}, known too late"
    return Check(name, f"Yes. {fact}.", [_finding("known-too-late", "critical", message, used)], remark)


def identifier_check(ctx: Context) -> Check:
    name = "Identifiers in use"
    sizes = shared.influence(ctx)
    shares = sizes / (sizes.sum() or 1)
    identifiers = [feature for feature in shares.index[:_MOST_EXAMINED] if ctx.column(feature).identifier]
    if not identifiers:
        among = "input" if len(shares) <= _MOST_EXAMINED else "leading input"
        return Check(name, f"None. No {among} singles out rows, as a name or an account number would.")
    used = [feature for feature in identifiers if _matters(ctx, feature, shares[feature])]
    named = used or identifiers
    fact = (
        f"{ctx.labels(named, 3)} {words.agree(named, 'looks like an identifier', 'look like identifiers')}, "
        f"with {words.percent(shares[named].sum())} of all influence on the predictions"
    )
    if not used:
        return Check(name, f"None that clearly matters. {fact}.")
    message = (
        f"{fact}. What a model learns from names, codes or the order of rows seldom holds for new cases. "
        f"Refit without {words.agree(used, 'it', 'them')}."
    )
    remark = f"the model leans on the {words.agree(used, 'identifier', 'identifiers')} {ctx.labels(used, 3)}"
    return Check(name, f"Yes. {fact}.", [_finding("identifier-used", "warning", message, used)], remark)


def _matters(ctx: Context, feature: Hashable, influence: float) -> bool:
    """Deep trees spend a little on any fine-grained column, so a small influence must also help on held-out rows."""
    if not ctx.has_y or not influence:
        return influence >= _LEANS
    table = shared.importance(ctx)
    rise, error = table["importance"][feature], table["error"][feature]
    helps = rise > 3 * error and rise >= _HELPS * table["importance"].clip(lower=0).sum()
    return bool(helps or influence >= max(_LEANS, 1 / len(table)))


def overlap_check(ctx: Context) -> Check:
    name = "Repeated rows"
    overlap = find_overlap(ctx)
    if not (count := int(overlap.repeats.sum())):
        return Check(name, "None. No held-out row repeats a training row.")
    share = words.percent(count / ctx.n_rows)
    fact = f"{words.count(count, 'held-out row')} ({share}) {'repeats' if count == 1 else 'repeat'} a training row"
    chance = f"chance would give about {words.percent(overlap.chance)}" if overlap.chance else "chance would give none"
    if overlap.verdict == "chance":
        return Check(name, f"Too few to raise. {fact}; {chance}.")
    if overlap.verdict == "shared":
        fact, cure = f"{fact}; {chance}.", "Remove them from the held-out rows and measure again."
    else:
        fact, cure = f"{fact}, as the data hold copies.", "Remove the copies, or keep them on one side of the split."
    serious = overlap.verdict == "shared" or overlap.flatters
    fact = f"{fact} {_score_without(ctx, overlap.repeats)}".strip()
    finding = _finding("row-overlap", "warning" if serious else "note", f"{fact} {cure}")
    return Check(name, f"Yes. {fact}", [finding], f"{share} of the held-out rows repeat training rows")


def _score_without(ctx: Context, repeats: Bools) -> str:
    if not ctx.has_y or np.count_nonzero(~repeats) < 10:
        return ""
    metric, predicted = next(iter(ctx.explainer.metrics.values())), shared.predictions_all(ctx)
    new, every = (metric(ctx.truth, predicted, weights).value for weights in (ctx.weights * ~repeats, ctx.weights))
    return f"Without them the {metric.label} is {words.number(new)}, against {words.number(every)} with them."
