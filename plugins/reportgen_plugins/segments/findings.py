"""The findings, the summary, and what could not be checked."""

from collections.abc import Hashable, Sequence
from itertools import chain
from math import comb

from reportgen import Context, Finding, Level, impact, stats, words
from reportgen.privacy import FEWEST_ROWS
from reportgen.slicing import FEWEST_ENTITIES_TO_SEARCH, FEWEST_TO_SEARCH, too_few_to_confirm
from reportgen_plugins.segments.compute.errors import Deviances, row_errors
from reportgen_plugins.segments.compute.gaps import GroupGap, outcomes_confirm_risk
from reportgen_plugins.segments.compute.groups import (
    FEWEST_COMPARED,
    MOST_PAIRS,
    NamedGroup,
    compared_rows,
    here_and_elsewhere,
    is_in_ranges,
)
from reportgen_plugins.segments.compute.measures import too_few_selected
from reportgen_plugins.segments.compute.slices import SliceSearch
from reportgen_plugins.segments.compute.verdicts import ErrorSlice
from reportgen_plugins.segments.wording import group_name, has_classes, selected_class_name, show_measure, terms_for

_FEW_EVENTS = 50  # in a group: a true positive rate near a half is then uncertain by 14 points
_FEWER_FOUND = 0.1  # a difference in true positive rates
_ONE_SIDED = 0.5  # a bias, as a share of the error
_SPREAD = "its coverage there is not clearly off, so the outcomes may just vary more"

Together = Sequence[GroupGap]  # one column's leading gaps: in error, in selection or both, the graver first


def needed_to_search(ctx: Context) -> str:
    if ctx.ranked_classes:
        return "probabilities, which a score in points does not state"
    if not ctx.has_y:
        return ctx.outcomes_needed
    entities = "" if ctx.use.entity is None else f" of {FEWEST_ENTITIES_TO_SEARCH} entities"
    return f"at least {FEWEST_TO_SEARCH} rows{entities}"


def untested(ctx: Context, search: SliceSearch | None, groups: Sequence[NamedGroup]) -> list[str]:
    gaps = [] if search else [f"The search for weak slices needs {needed_to_search(ctx)}."]
    if search and not search.n_columns:
        gaps.append("No column divides the rows, so weak slices were not sought.")
    elif search and (few := _too_few_to_search(ctx, search)):
        gaps.append(f"{few} could reveal only a glaring weak slice.")
    return gaps + _not_compared(ctx, groups)


def _too_few_to_search(ctx: Context, search: SliceSearch) -> str:
    return too_few_to_confirm(ctx, search.n_confirming, search.n_confirming_units)


def _not_compared(ctx: Context, groups: Sequence[NamedGroup]) -> list[str]:
    compared = compared_columns(ctx, groups)
    gaps = []
    undivided = [name for name in ctx.groups if name not in compared]
    if withheld := [name for name in undivided if ctx.column(name).private]:
        gaps.append(f"The values of {ctx.labels(withheld)} are withheld, so no two groups can be compared.")
    if too_small := [name for name in undivided if name not in withheld]:
        gaps.append(f"No two groups of {ctx.labels(too_small)} are large enough to compare.")
    left_out = {name: ctx.n_rows - compared_rows(ctx, name, groups) for name in compared}
    if small := [f"{words.count(rows, 'row')} by {ctx.label(name)}" for name, rows in left_out.items() if rows]:
        entities = "" if ctx.use.entity is None else f" or {FEWEST_ROWS} entities"
        gaps.append(
            f"Groups of under {FEWEST_COMPARED} rows{entities} are too small to compare: "
            f"they hold {words.listed(small)}."
        )
    if comb(len(compared), 2) > MOST_PAIRS:
        gaps.append(f"Only the first {MOST_PAIRS} pairs of group columns were crossed.")
    if compared and too_few_selected(ctx):
        gaps.append(_few_selected(ctx))
    return gaps


def _few_selected(ctx: Context) -> str:
    selected = impact.selected(ctx)
    assert selected is not None
    rows, verb = min((int(selected.sum()), "selected"), (int((~selected).sum()), "left unselected"))
    fact = f"Only {rows:,} of {ctx.n_rows:,} rows {'is' if rows == 1 else 'are'}" if rows else "No row is"
    advice = " If another cut-off is in use, give it as threshold." if ctx.use.threshold is None else ""
    return f"{fact} {verb}, so a gap between the groups' decisions cannot be ruled out.{advice}"


def compared_columns(ctx: Context, groups: Sequence[NamedGroup]) -> list[Hashable]:
    return [name for name in ctx.groups if compared_rows(ctx, name, groups)]


def summary(ctx: Context, search: SliceSearch | None, groups: Sequence[NamedGroup], leading: Sequence[Together]) -> str:
    sentences = [_slices_summary(ctx, search), *_missed(ctx, search)] if search else ["Weak slices were not sought."]
    if leading:
        sentences.append(f"Among the named groups, {'; and '.join(_gap_in_words(ctx, gap) for gap in leading[0])}.")
    elif compared := compared_columns(ctx, groups):
        sentences += _no_gap(ctx, compared, groups)
    return " ".join([*sentences, *_not_compared(ctx, groups)])


def _no_gap(ctx: Context, compared: Sequence[Hashable], groups: Sequence[NamedGroup]) -> list[str]:
    names = [ctx.label(name) + (" (in ranges)" if is_in_ranges(ctx, name) else "") for name in compared]
    selects = impact.selected(ctx) is not None
    if ctx.ranked_classes and not selects:
        return [f"With no cut-off, the groups of {words.listed(names)} have only a mean score and an actual rate."]
    if not ctx.has_y and not selects:
        return [f"Without {ctx.outcomes_needed}, the groups of {words.listed(names)} have only a mean prediction."]
    has_decisions = selects and not too_few_selected(ctx)
    measures = list(terms_for(ctx).compared) if ctx.has_y or ctx.ranked_classes else []
    if not has_decisions and "error rates" in measures:  # which are those of a classifier's decisions
        measures.remove("error rates")
    measures += ["selection rate"] if has_decisions else []
    if not measures:
        return []
    return [
        f"No group of {words.listed(names, last='or')} differs both widely and clearly from the other rows in "
        f"{words.listed(measures, last='or')}.",
        *_few_events(ctx, groups),
    ]


def _few_events(ctx: Context, groups: Sequence[NamedGroup]) -> list[str]:
    """To follow an all-clear: however many rows a group has, the rarer outcome sets what can be seen in it."""
    if (events := impact.events(ctx)) is not None:
        is_rare = events.rows.mean() <= 0.5
        counted = events.rows == is_rare
        kind = f"{'with' if is_rare else 'other than'} “{events.name}”"
    elif ctx.has_y and isinstance(row_errors(ctx), Deviances) and not ctx.observed.all():
        counted, kind = ctx.observed > 0, "with an outcome above zero"
    else:
        return []
    compared = [one for one in groups if len(one.features) == 1 and len(one.rows) >= FEWEST_COMPARED]
    few = {one: count for one in compared if (count := int(counted[one.rows].sum())) < _FEW_EVENTS}
    if not few:
        return []
    which = group_name(ctx, next(iter(few))) if len(few) == 1 else f"{len(few):,} of the {len(compared):,} groups"
    which = "each group" if len(few) == len(compared) else which
    return [f"But with under {_FEW_EVENTS} rows {kind} in {which}, only a glaring gap in errors could show there."]


def _slices_summary(ctx: Context, search: SliceSearch) -> str:
    if not search.n_columns:
        return "No column divides the rows into slices that could be searched."
    worst = next(iter(search.slices), None)
    if worst and worst.is_weak:
        return f"The model is {_fault(worst)} where {worst.rule.text}: {_slice_evidence(ctx, worst)}."
    if worst and worst.is_worse:
        return f"The model does worse where {worst.rule.text}, but that adds little to its error overall."
    all_clear = f"A search of {words.count(search.n_columns, 'column')} confirmed no weak slice"
    if worst and worst.is_partly_explained:
        all_clear = f"{_beyond_allowance(ctx, worst, search.ratio)} {all_clear}"
    elif worst and worst.verdict in ("spread", "size", "uncertain"):
        reason = _SPREAD if worst.verdict == "spread" else terms_for(ctx).fair_reason
        all_clear = f"Errors are larger where {worst.rule.text}, but {reason}. {all_clear} beyond that"
    if few := _too_few_to_search(ctx, search):
        return f"{all_clear}, though {few} could reveal only a glaring one."
    if search.is_by_period and ctx.time:
        spans = "dates" if ctx.time.kind == "date" else f"values of {ctx.time.label}"
        return f"{all_clear}, though one that spans only a few {spans} could not be confirmed."
    return f"{all_clear}."


def _missed(ctx: Context, search: SliceSearch) -> list[str]:
    """To follow a slice with larger errors, since the other rows would be taken for safe."""
    if (missed := search.missed_elsewhere) is None:
        return []
    worst = search.slices[0]
    if not (worst.is_worse or worst.verdict == "uncertain"):
        return []
    return [
        f"Yet the model misses most “{selected_class_name(ctx)}” rows outside the slice {worst.rule.text}: it finds "
        f"{words.percent(missed.outside)} of them (checked on {missed.n_outside:,}), against "
        f"{words.percent(missed.inside)} inside."
    ]


def _beyond_allowance(ctx: Context, part: ErrorSlice, ratio: float) -> str:
    terms = terms_for(ctx)
    own, expected = map(terms.show_error, (part.error.value, part.expected))
    text = (
        f"Errors are larger where {part.rule.text}: the {terms.error} is {own}, against {expected} expected after "
        f"allowing for {terms.allowance} (a weak slice has {ratio:g} times that)."
    )
    # Predictions may be larger because they are wrong.
    if part.verdict == "size" and abs(part.predicted - part.actual) > _ONE_SIDED * part.error.value:
        text += f" There, {terms.bias(*map(terms.format_mean, (part.predicted, part.actual)))}."
    return text


def weak_segment(ctx: Context, search: SliceSearch | None) -> list[Finding]:
    """The weak slices share one warning. Failing any, a minor one gets a note."""
    if search is None:
        return []
    weak = [part for part in search.slices if part.is_weak]
    named = weak[:2] or [part for part in search.slices if part.is_worse][:1]
    if not named:
        return []
    worst = named[0]
    where = f"where {worst.rule.text} ({words.percent(worst.share)} of rows)"
    evidence = _slice_evidence(ctx, worst)
    if weak:
        also = "".join(f" It is also {_fault(part)} where {part.rule.text}." for part in named[1:])
        advice = "Check those rows' data, or limit its use there."
        message = f"The model is {_fault(worst)} {where}: {evidence}.{also} {advice}"
    else:
        message = f"The model does worse {where}: {evidence}. That costs little overall, but take care with such rows."
    features = list(dict.fromkeys(name for part in named for name in part.rule.features))
    value, limit = _value_and_limit(worst, search.ratio)
    level: Level = "warning" if weak else "note"
    return [Finding("weak-segment", level, message, features, evidence="slices", value=value, limit=limit)]


def _value_and_limit(part: ErrorSlice, ratio: float) -> tuple[float, float]:
    if part.bias:
        return part.bias.value, part.bias.limit
    return part.error.value, ratio * part.expected


def _slice_evidence(ctx: Context, part: ErrorSlice) -> str:
    terms = terms_for(ctx)
    measured = f"checked on {part.rows:,} such rows"
    if part.bias:
        return f"{terms.bias(*map(terms.format_mean, (part.predicted, part.actual)))} ({measured})"
    own, rest = map(terms.show_error, (part.error.value, part.elsewhere))
    return f"the {terms.error} is {own}, against {rest} elsewhere ({measured})"


def _fault(part: ErrorSlice) -> str:
    """Predictions can be off in a slice where errors are small."""
    return "biased" if part.bias else "weak"


def leading_gaps(ctx: Context, gaps: Sequence[GroupGap]) -> list[Together]:
    """Each column's clearest gap in error, and in selection. A pair counts only if neither column shows as much."""
    kept: list[GroupGap] = []
    for gap in sorted(gaps, key=lambda gap: _precedence(ctx, gap)):
        alike = [other for other in kept if other.in_selection == gap.in_selection]
        alike = [other for other in alike if len(other.group.features) <= len(gap.group.features)]
        if all(set(gap.group.features).isdisjoint(other.group.features) for other in alike):
            kept.append(gap)
    columns = dict.fromkeys(gap.group.features for gap in kept)
    return [[gap for gap in kept if gap.group.features == features] for features in columns]


def _precedence(ctx: Context, gap: GroupGap) -> tuple[bool, int, bool, bool]:
    """An error rate largely follows a group's share of positives, so a gap among like outcomes says more."""
    favoured = gap.in_selection and (gap.value > gap.elsewhere) == (ctx.predicts.adverse is None)
    harms = "true_positive_rate" if ctx.predicts.adverse is None else "false_positive_rate"
    says_more = gap.measure in (harms, "actual_over_expected", "coverage") or _is_in_calibration(ctx, gap)
    return gap.is_expected, len(gap.group.features), not says_more, favoured


def _is_in_calibration(ctx: Context, gap: GroupGap) -> bool:
    return ctx.predicts.is_class and gap.measure == "bias"


def group_gaps(ctx: Context, leading: Sequence[Together], gaps: Sequence[GroupGap]) -> list[Finding]:
    """Page one is scarce, so the gaps that are to be expected share one note for errors and one for selection."""
    named = list(chain(*leading))
    findings = [_group_gap(ctx, gap, gaps) for gap in named if not gap.is_expected]
    # The fairness section may replace a note that a protected column leads, so any other comes first.
    expected = sorted(
        (gap for gap in named if gap.is_expected), key=lambda gap: gap.group.features[0] in ctx.use.protected
    )
    in_errors, in_selection = ([gap for gap in expected if gap.in_selection == side] for side in (False, True))
    if in_errors:
        first, *rest = in_errors
        twin = next((gap for gap in in_selection if _have_one_cause(first, gap)), None)
        in_selection = [gap for gap in in_selection if gap is not twin]
        findings.append(_group_gap(ctx, first, gaps, rest, twin))
    if in_selection:
        findings.append(_group_gap(ctx, in_selection[0], gaps, in_selection[1:]))
    return findings


def _have_one_cause(in_errors: GroupGap, in_selection: GroupGap) -> bool:
    """A riskier group is selected more often, and so are its negatives."""
    is_selected_more = in_selection.group is in_errors.group and in_selection.value > in_selection.elsewhere
    return in_errors.measure == "false_positive_rate" and is_selected_more


def _group_gap(
    ctx: Context,
    gap: GroupGap,
    gaps: Sequence[GroupGap],
    likewise: Sequence[GroupGap] = (),
    in_selection: GroupGap | None = None,
) -> Finding:
    """A gap in selection is a finding apart from one in errors, so that another section's can replace it alone."""
    features = list(dict.fromkeys(name for one in (gap, *likewise) for name in one.group.features))
    sentences = [f"{words.capital(_gap_in_words(ctx, gap))}.", *_outcomes(ctx, gap), *_worse_off(ctx, gap)]
    # The fairness section puts a protected column's rates on page one.
    is_audited = ctx.predicts.adverse is not None and len(gap.group.features) == 1 and features[0] in ctx.use.protected
    if in_selection and not is_audited:
        own, rest = map(words.percent, (in_selection.value, in_selection.elsewhere))
        sentences.insert(1, f"The selection rates are {own} and {rest}.")
    alike = [other for other in gaps if (other.group.features, other.measure) == (gap.group.features, gap.measure)]
    widest = max(alike, key=lambda other: abs(other.value - other.elsewhere))
    if gap.in_selection and widest.is_expected and not gap.is_expected:
        rate = show_measure(ctx, widest.measure, widest.value)
        sentences.append(
            f"The outcomes do not account for this gap, as they may for a wider one ({rate} for "
            f"{group_name(ctx, widest.group)})."
        )
    elif more := sum((other.value > other.elsewhere) == (gap.value > gap.elsewhere) for other in alike) - 1:
        sentences.append(f"{words.count(more, 'more group')} {'differs' if more == 1 else 'differ'} in the same way.")
    if gap.is_expected and not gap.in_selection:
        sentences.append(_source_of_gap(ctx, gap) if has_classes(ctx) else terms_for(ctx).advice_on_larger_errors)
    sentences += _cases_found(ctx, gap)
    if likewise:
        sentences.append(f"Other such gaps: {'; '.join(group_name(ctx, one.group) for one in likewise)}.")
    if not gap.is_expected:
        sentences.append("Find the cause, and record whether it is acceptable.")
    elif gap.in_selection or has_classes(ctx):
        sentences.append("Record whether it is acceptable.")
    used = ctx.explainer.used_columns if ctx.has_model else ()
    read = ctx.features if used is None else used
    # The fairness section says which protected columns are read.
    if inputs := [name for name in features if name in read and name not in ctx.use.protected]:
        sentences.append(f"The model itself reads {ctx.labels(inputs)}.")
    return Finding(
        "group-gap",
        "note" if gap.is_expected else "warning",
        " ".join(sentences),
        features,
        evidence="group_results",
        explains=() if gap.is_expected or gap.in_selection else ["weak-segment"],
        rests_on=["selection-by-group"] if gap.in_selection else (),
        value=abs(gap.value - gap.elsewhere),
        limit=gap.limit,
    )


def _source_of_gap(ctx: Context, gap: GroupGap) -> str:
    if outcomes_confirm_risk(ctx, gap.group):
        return "Differences in risk account for much of it."
    return "It is the model's scores that differ: the outcomes do not confirm a like difference in risk."


def _outcomes(ctx: Context, gap: GroupGap) -> list[str]:
    if not (impact.events(ctx) or (ctx.has_y and gap.in_selection)) or _is_in_calibration(ctx, gap):
        return []
    here, there = map(
        words.percent if ctx.ranked_classes else ctx.predicts.format, here_and_elsewhere(ctx, gap.group, "actual")
    )
    subject = f"actual rates of “{selected_class_name(ctx)}”" if has_classes(ctx) else "mean outcomes"
    return [f"The {subject} are {here} and {there}."]


def _cases_found(ctx: Context, gap: GroupGap) -> list[str]:
    """The other side of more false positives: it may be the rest whose cases are missed."""
    if gap.measure != "false_positive_rate":
        return []
    own = gap.group.measures(ctx)["true_positive_rate"].over(gap.group.rows)
    rest = gap.group.elsewhere(ctx, "true_positive_rate")
    if not own.value - rest.value > max(stats.newcombe_margin(own, rest), _FEWER_FOUND):
        return []
    here, there = words.percent(own.value), words.percent(rest.value)
    return [
        f"The other rows' cases are missed more often: the model finds {here} of “{selected_class_name(ctx)}” rows "
        f"in this group, and {there} elsewhere (true positive rate)."
    ]


def _worse_off(ctx: Context, gap: GroupGap) -> list[str]:
    """Any other gap is raised only for the group that is served worse, which it names."""
    name, is_higher = group_name(ctx, gap.group), gap.value > gap.elsewhere
    if ctx.predicts.adverse is None:
        return []
    if _is_in_calibration(ctx, gap):
        return [f"So the risk of {name} is {'overstated' if gap.value > 0 else 'understated'}."]
    if not gap.in_selection and gap.measure != "false_positive_rate":
        return []
    who = f"{name} is" if is_higher else "on the whole the other rows are"
    return [f"Selection is adverse, so {who} worse off."]


def _gap_in_words(ctx: Context, gap: GroupGap) -> str:
    group = f"{group_name(ctx, gap.group)} ({words.count(len(gap.group.rows), 'row')})"
    if _is_in_calibration(ctx, gap):
        stated, actual = (
            [*map(ctx.predicts.format, here_and_elsewhere(ctx, gap.group, name))] for name in ("predicted", "actual")
        )
        return (
            f"the actual rate of “{selected_class_name(ctx)}” is {actual[0]} for {group}, where the model predicts "
            f"{stated[0]}, against {actual[1]} and {stated[1]} for the other rows"
        )
    own, rest = (show_measure(ctx, gap.measure, value) for value in (gap.value, gap.elsewhere))
    return f"the {terms_for(ctx).measures[gap.measure]} is {own} for {group}, against {rest} for the other rows"
