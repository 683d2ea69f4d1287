"""Where the model does worse: slices found by search, and the groups that the owner names."""

from collections.abc import Hashable
from typing import Annotated

from pydantic import Field

from reportgen import Context, Figure, Finding, Plugin, Section, Skip, Table, hookimpl, words
from reportgen_plugins.segments import exhibits
from reportgen_plugins.segments.errors import errors_of
from reportgen_plugins.segments.groups import Gap, actual_rates, gaps_among, group_table, measures_of, named_groups
from reportgen_plugins.segments.search import FEWEST_TO_SEARCH, Search, Slice, search

_METHODS = (
    "Half of the rows, at most 10,000, are searched for short rules that pick out large errors; each rule is then "
    "judged on the other half alone. A slice is weak if its error is well above what the other rows suggest, after "
    "allowing for larger predictions or for the doubt that the model's own probabilities state. The search can miss a "
    "small slice, or one that needs a longer rule. Each named group is compared with all other rows, and both tests "
    "allow for the number of comparisons. A gap between groups is a measurement: it shows neither a cause nor whether "
    "any law is met."
)


class Segments(Plugin):
    """Weak slices found by search and confirmed on other rows; error and decision rates by group."""

    title = "Segments and groups"
    question = "Does the model do worse for some kinds of row?"
    position = 430

    slices: Annotated[int, Field(ge=1, le=10)] = 3
    terms: Annotated[int, Field(ge=1, le=4)] = 2
    min_share: Annotated[float, Field(ge=0, lt=0.5)] = 0.02
    slice_ratio: Annotated[float, Field(gt=1)] | None = None
    group_ratio: Annotated[float, Field(gt=1)] = 1.5
    rate_gap: Annotated[float, Field(gt=0, lt=1)] = 0.1

    @hookimpl
    def section(self, ctx: Context) -> Section:
        errors = errors_of(ctx) if ctx.has_y or not ctx.groups else None
        ratio = self.slice_ratio or (2.0 if ctx.task == "regression" else 1.5)
        groups, found = named_groups(ctx), None
        if errors and ctx.n_rows >= FEWEST_TO_SEARCH:
            found = search(ctx, errors, most=self.slices, terms=self.terms, min_share=self.min_share, ratio=ratio)
        lacking = f"at least {FEWEST_TO_SEARCH} rows" if ctx.has_y else ctx.outcomes_needed
        if found is None and not groups:
            raise Skip(f"It needs {lacking}, or named groups of five rows or more.")
        unchecked = [] if found else [f"The search for weak slices needs {lacking}."]
        if whole := [name for name in ctx.groups if sum(group.features == (name,) for group in groups) < 2]:
            unchecked.append(f"No two groups of {ctx.labels(whole)} are large enough to compare, or may be shown.")

        blocks, leading = list[Figure | Table](), list[Gap]()
        if found and found.slices:
            slices = exhibits.slice_table(ctx, found)
            drawn = found.slices[0].is_weak or (len(found.slices) > 1 and not groups)
            blocks += [exhibits.slice_figure(ctx, found, slices.data), slices] if drawn else [slices]
        if groups:
            measures = measures_of(ctx)
            table = group_table(ctx, groups, measures)
            gaps = gaps_among(ctx, groups, measures, errors, wide=self.rate_gap, ratio=self.group_ratio)
            leading = _one_for_each_cause(gaps)
            if not any(isinstance(block, Figure) for block in blocks):
                blocks.append(exhibits.group_figure(ctx, groups, table, gaps, leading[0].measure if leading else None))
            blocks += exhibits.group_tables(ctx, groups, table, gaps)
        sentences = [_of_slices(ctx, found) if found else "", _of_groups(ctx, leading, whole)]
        return Section(
            " ".join(filter(None, sentences)) or "There are too few rows to compare any groups.",
            blocks,
            [*_slice_findings(ctx, found.slices if found else []), *(_gap_finding(ctx, gap) for gap in leading)],
            gaps=unchecked,
            methods=_METHODS,
        )


def _of_slices(ctx: Context, found: Search) -> str:
    if not found.columns:
        return "No column divides the rows into slices that could be searched."
    if found.slices and found.slices[0].is_weak:
        return f"The model is weak where {found.slices[0].rule.text}: {_evidence(ctx, found.slices[0])}."
    if found.slices and found.slices[0].is_worse:
        return f"The model does worse where {found.slices[0].rule.text}, but that adds little to its error overall."
    text = f"A search of {words.count(found.columns, 'column')} confirmed no weak slice"
    if found.confirming < 200:
        return f"{text}, though {words.count(ctx.n_rows, 'row')} could reveal only a glaring one."
    if found.slices and found.slices[0].verdict in ("size", "uncertain"):
        why = "so are the predictions" if ctx.task == "regression" else "the model itself is less sure there"
        return f"Errors are larger where {found.slices[0].rule.text}, but {why}. {text} beyond that."
    return f"{text}."


def _of_groups(ctx: Context, gaps: list[Gap], whole: list[Hashable]) -> str:
    if gaps:
        return f"Among the named groups, {_gap_in_words(ctx, gaps[0])}."
    if not (compared := [name for name in ctx.groups if name not in whole]):
        return ""
    if ctx.task == "regression" and not ctx.has_y:
        return f"Without {ctx.outcomes_needed}, the groups of {ctx.labels(compared)} have only a mean prediction."
    what = "error" if ctx.task == "regression" else "error or decision rates" if ctx.has_y else "selection rate"
    return f"No group of {ctx.labels(compared)} differs both widely and clearly from the other rows in {what}."


def _evidence(ctx: Context, one: Slice) -> str:
    if one.verdict in ("biased", "minor_bias"):
        return (
            f"{ctx.outcome} averages {words.percent(one.predicted)}, but the actual rate is {words.percent(one.actual)}"
        )
    own, rest = map(ctx.predicts.show_error, (one.error.value, one.elsewhere))
    return f"its {exhibits.error_name(ctx)} is {own}, against {rest} elsewhere"


def _slice_findings(ctx: Context, slices: list[Slice]) -> list[Finding]:
    """The weak slices share one warning. Failing any, a minor one or errors that grow with the target get a note."""
    weak = [one for one in slices if one.is_weak]
    if not (named := weak or [one for one in slices if one.is_worse or one.verdict == "size"][:1]):
        return []
    where = f"where {named[0].rule.text} ({words.percent(named[0].share)} of rows)"
    evidence = _evidence(ctx, named[0])
    if weak:
        also = "".join(f" It is weak too where {one.rule.text}." for one in weak[1:2])
        message = f"The model is weak {where}: {evidence}.{also} Check those rows' data, or limit its use there."
    elif named[0].verdict == "size":
        message = f"Errors grow with the size of {ctx.target}: {where}, {evidence}. Expect that of large predictions."
    else:
        message = f"The model does worse {where}: {evidence}. That costs little overall, but take care with such rows."
    features = dict.fromkeys(name for one in named[:2] for name in one.rule.features)
    return [Finding("weak-segment", "warning" if weak else "note", message, list(features), evidence="slices")]


def _one_for_each_cause(gaps: list[Gap]) -> list[Gap]:
    """The clearest gap of each column. A pair counts only if neither of its columns already shows as much."""
    kept: list[Gap] = []
    for gap in sorted(gaps, key=_precedence):
        if all(set(gap.group.features).isdisjoint(other.group.features) for other in kept):
            kept.append(gap)
    return kept


def _precedence(gap: Gap) -> tuple[bool, int, bool, bool]:
    """An error rate largely follows a group's share of positives, so a gap among like outcomes says more."""
    favoured = gap.measure == "selection_rate" and gap.value > gap.elsewhere
    return gap.excused, len(gap.group.features), gap.measure != "true_positive_rate", favoured


def _gap_in_words(ctx: Context, gap: Gap) -> str:
    show = (
        words.percent
        if ctx.task != "regression"
        else ctx.show_change
        if gap.measure == "bias"
        else ctx.predicts.show_error
    )
    group = f"{exhibits.group_name(ctx, gap.group)} ({words.count(len(gap.group.rows), 'row')})"
    measure = exhibits.measure_names(ctx)[gap.measure]
    return f"the {measure} is {show(gap.value)} for {group}, against {show(gap.elsewhere)} for the other rows"


def _gap_finding(ctx: Context, gap: Gap) -> Finding:
    advice = "Find the cause, and record whether the gap is acceptable for this use."
    if gap.excused and ctx.task == "regression":
        advice = "Its predictions are larger too, which accounts for much of that. Expect larger misses there."
    elif ctx.has_y and ctx.task != "regression":
        here, there = (words.percent(rate) for rate in actual_rates(ctx, gap.group))
        advice = "Record whether the gap is acceptable for this use." if gap.excused else advice
        advice = f"The actual rates of “{ctx.explained_class}” are {here} and {there}. {advice}"
    read = ctx.explainer.used_columns
    if used := [name for name in gap.group.features if name in (ctx.features if read is None else read)]:
        advice += f" The model itself reads {ctx.labels(used)}."
    return Finding(
        "group-gap",
        "note" if gap.excused else "warning",
        f"{words.capital(_gap_in_words(ctx, gap))}. {advice}",
        gap.group.features,
        evidence="group_results",
        explains=() if gap.excused else ["weak-segment"],
    )
