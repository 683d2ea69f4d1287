"""The findings, the summary, and what could not be checked."""

from collections.abc import Hashable, Sequence

from reportgen import Context, Finding, Level, words
from reportgen_plugins.segments.compute.gaps import GroupGap
from reportgen_plugins.segments.compute.groups import NamedGroup, actual_rates
from reportgen_plugins.segments.compute.slices import FEWEST_TO_SEARCH, SliceSearch
from reportgen_plugins.segments.compute.verdicts import WIDE_BIAS, ErrorSlice
from reportgen_plugins.segments.exhibits import group_name, terms_for

_FEW_CONFIRMING = 200  # rows


def needed_to_search(ctx: Context) -> str:
    return f"at least {FEWEST_TO_SEARCH} rows" if ctx.has_y else ctx.outcomes_needed


def untested(ctx: Context, search: SliceSearch | None, groups: Sequence[NamedGroup]) -> list[str]:
    gaps = [] if search else [f"The search for weak slices needs {needed_to_search(ctx)}."]
    if undivided := [name for name in ctx.groups if not _is_divided(name, groups)]:
        gaps.append(f"No two groups of {ctx.labels(undivided)} are large enough to compare, or may be shown.")
    return gaps


def summary(ctx: Context, search: SliceSearch | None, groups: Sequence[NamedGroup], gaps: Sequence[GroupGap]) -> str:
    sentences = [_slices_summary(ctx, search)] if search else []
    if gaps:
        sentences.append(f"Among the named groups, {_gap_in_words(ctx, gaps[0])}.")
    elif compared := [name for name in ctx.groups if _is_divided(name, groups)]:
        sentences.append(_no_gap(ctx, ctx.labels(compared)))
    return " ".join(sentences) or "There are too few rows to compare any groups."


def _is_divided(name: Hashable, groups: Sequence[NamedGroup]) -> bool:
    return sum(group.features == (name,) for group in groups) >= 2


def _no_gap(ctx: Context, columns: str) -> str:
    if not ctx.has_y and not ctx.predicts.is_class:
        return f"Without {ctx.outcomes_needed}, the groups of {columns} have only a mean prediction."
    compared = terms_for(ctx).compared if ctx.has_y else "selection rate"
    return f"No group of {columns} differs both widely and clearly from the other rows in {compared}."


def _slices_summary(ctx: Context, search: SliceSearch) -> str:
    if not search.n_columns:
        return "No column divides the rows into slices that could be searched."
    worst = next(iter(search.slices), None)
    if worst and worst.is_weak:
        return f"The model is weak where {worst.rule.text}: {_slice_evidence(ctx, worst)}."
    if worst and worst.is_worse:
        return f"The model does worse where {worst.rule.text}, but that adds little to its error overall."
    all_clear = f"A search of {words.count(search.n_columns, 'column')} confirmed no weak slice"
    if search.n_confirming < _FEW_CONFIRMING:
        return f"{all_clear}, though {words.count(ctx.n_rows, 'row')} could reveal only a glaring one."
    if worst and worst.verdict in ("size", "uncertain"):
        reason = "so are the predictions" if worst.verdict == "size" else "the model itself is less sure there"
        return f"Errors are larger where {worst.rule.text}, but {reason}. {all_clear} beyond that."
    return f"{all_clear}."


def weak_segment(ctx: Context, search: SliceSearch | None) -> list[Finding]:
    """The weak slices share one warning. Failing any, a minor one or errors that grow with the target get a note."""
    if search is None:
        return []
    weak = [part for part in search.slices if part.is_weak]
    named = weak[:2] or [part for part in search.slices if part.is_worse or part.verdict == "size"][:1]
    if not named:
        return []
    worst = named[0]
    where = f"where {worst.rule.text} ({words.percent(worst.share)} of rows)"
    evidence = _slice_evidence(ctx, worst)
    if weak:
        also = "".join(f" It is weak too where {part.rule.text}." for part in named[1:])
        message = f"The model is weak {where}: {evidence}.{also} Check those rows' data, or limit its use there."
    elif worst.verdict == "size":
        message = f"Errors grow with the size of {ctx.target}: {where}, {evidence}. Expect that of large predictions."
    else:
        message = f"The model does worse {where}: {evidence}. That costs little overall, but take care with such rows."
    features = list(dict.fromkeys(name for part in named for name in part.rule.features))
    value, limit = _value_and_limit(worst, search.ratio)
    level: Level = "warning" if weak else "note"
    return [Finding("weak-segment", level, message, features, evidence="slices", value=value, limit=limit)]


def _value_and_limit(part: ErrorSlice, ratio: float) -> tuple[float, float]:
    if part.is_biased:
        return abs(part.actual - part.predicted), WIDE_BIAS
    return part.error.value, ratio * (part.elsewhere if part.verdict == "size" else part.expected)


def _slice_evidence(ctx: Context, part: ErrorSlice) -> str:
    if part.is_biased:
        predicted, actual = map(ctx.predicts.format, (part.predicted, part.actual))
        return f"{ctx.outcome} averages {predicted}, but the actual rate is {actual}"
    own, rest = map(ctx.predicts.show_error, (part.error.value, part.elsewhere))
    return f"its {terms_for(ctx).error} is {own}, against {rest} elsewhere"


def leading_gaps(gaps: Sequence[GroupGap]) -> list[GroupGap]:
    """The clearest gap of each column. A pair counts only if neither of its columns already shows as much."""
    kept: list[GroupGap] = []
    for gap in sorted(gaps, key=_precedence):
        if all(set(gap.group.features).isdisjoint(other.group.features) for other in kept):
            kept.append(gap)
    return kept


def _precedence(gap: GroupGap) -> tuple[bool, int, bool, bool]:
    """An error rate largely follows a group's share of positives, so a gap among like outcomes says more."""
    favoured = gap.measure == "selection_rate" and gap.value > gap.elsewhere
    return gap.is_expected, len(gap.group.features), gap.measure != "true_positive_rate", favoured


def group_gap(ctx: Context, gap: GroupGap) -> Finding:
    sentences = [f"{words.capital(_gap_in_words(ctx, gap))}."]
    if ctx.has_y and ctx.predicts.is_class:
        here, there = map(ctx.predicts.format, actual_rates(ctx, gap.group))
        sentences.append(f"The actual rates of “{ctx.explained_class}” are {here} and {there}.")
    if gap.is_expected:
        sentences.append(terms_for(ctx).advice_on_expected_gap)
    else:
        sentences.append("Find the cause, and record whether the gap is acceptable for this use.")
    used = ctx.explainer.used_columns
    if inputs := [name for name in gap.group.features if name in (ctx.features if used is None else used)]:
        sentences.append(f"The model itself reads {ctx.labels(inputs)}.")
    return Finding(
        "group-gap",
        "note" if gap.is_expected else "warning",
        " ".join(sentences),
        gap.group.features,
        evidence="group_results",
        explains=() if gap.is_expected else ["weak-segment"],
        value=abs(gap.value - gap.elsewhere),
        limit=gap.limit,
    )


def _gap_in_words(ctx: Context, gap: GroupGap) -> str:
    terms = terms_for(ctx)
    show = ctx.show_change if gap.measure == "bias" else terms.show_measure
    group = f"{group_name(ctx, gap.group)} ({words.count(len(gap.group.rows), 'row')})"
    return (
        f"the {terms.measures[gap.measure]} is {show(gap.value)} for {group}, "
        f"against {show(gap.elsewhere)} for the other rows"
    )
