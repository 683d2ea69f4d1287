"""The summary, findings and gaps of the data section."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from reportgen import Context, Finding, shared, words
from reportgen.digits import in_full
from reportgen.privacy import SHARE_TO_NAME
from reportgen_plugins.data.compute.missing import FEWEST_ON_A_SIDE, LEAST_GAP, MissingPattern
from reportgen_plugins.data.compute.sheet import ColumnProfile, shown_placeholders

_MOST_PATTERNS = 3
_FEW_ON_A_SIDE = 50  # rows, under which a difference of half a standard deviation is often missed
_ALIKE = 0.8  # the correlation from which two patterns are one story
_PLURALS = {"category": "categories", "yes or no": "yes or no", "time of day": "times of day"}


def summary(ctx: Context, profiles: Sequence[ColumnProfile], patterns: Sequence[MissingPattern]) -> str:
    if not profiles:
        return "The model's inputs are not known, and no other column describes the rows."
    return f"{_inventory(ctx, profiles)} {_missingness(ctx, profiles, patterns)}"


def raised(ctx: Context, profiles: Sequence[ColumnProfile], patterns: Sequence[MissingPattern]) -> list[Finding]:
    telling = _distinct([pattern for pattern in patterns if pattern.matters])
    findings = [
        *(_missed_gap(ctx, pattern) for pattern in telling if pattern.missed),
        _followed_gaps(ctx, [pattern for pattern in telling if not pattern.missed]),
        _placeholder_value(ctx, profiles) if ctx.has_model else None,
        _code_among_scores(ctx, ctx.use.predictions, "leave those rows out, and record how they are decided"),
        _code_among_scores(ctx, ctx.use.benchmark, "leave those cells empty"),
        _version_mismatch(ctx),
    ]
    return [finding for finding in findings if finding]


def gaps(ctx: Context, incomplete: Sequence[Hashable]) -> list[str]:
    if ctx.has_y or not incomplete:
        return []
    return [f"Missing values were not compared with the target: that needs {ctx.outcomes_needed}."]


def _inventory(ctx: Context, profiles: Sequence[ColumnProfile]) -> str:
    counts = Counter(profile.type for profile in profiles).most_common()
    types = [words.count(count, name, _PLURALS.get(name)) for name, count in counts]
    opening = "The model takes" if ctx.has_model else "The model's inputs are not known. The rows are described by"
    if len(counts) == 1 and len(profiles) > 1:
        types = [f"all {types[0].partition(' ')[2]}"]
    text = f"{opening} {words.count(len(profiles), 'column')} ({words.listed(types)})"
    constant = [profile.feature for profile in profiles if profile.constant]
    if constant and ctx.n_rows >= FEWEST_ON_A_SIDE:
        text += f"; {ctx.labels(constant, 2)} never {words.agree(constant, 'varies', 'vary')} in these rows"
    return f"{text}."


def _missingness(ctx: Context, profiles: Sequence[ColumnProfile], patterns: Sequence[MissingPattern]) -> str:
    incomplete = [profile for profile in profiles if profile.missing_share]
    if not incomplete:
        return "No cell is empty; a code for “not known” would count as filled in."
    worst = max(incomplete, key=lambda profile: profile.missing_share)
    several = f"{len(incomplete):,} columns, most often in " if len(incomplete) > 1 else ""
    text = f"Values are missing in {several}{ctx.label(worst.feature)} ({words.percent(worst.missing_share)} of rows)"
    if telling := [feature for pattern in patterns if pattern.matters for feature in pattern.features]:
        names = words.listed(map(ctx.label, telling), 3, "or")
        return f"{text}; the outcome differs clearly with missing values in {names}."
    if hinting := [feature for pattern in patterns if pattern.may_matter for feature in pattern.features]:
        names = words.listed(map(ctx.label, hinting), 3, "or")
        return f"{text}; the outcome seems to differ widely with missing values in {names}, though not beyond doubt."
    if patterns:
        return f"{text}; the outcome shows no large, clear difference there{_reach(ctx, incomplete, patterns)}."
    return f"{text}; too few rows fall on one side to tell whether that matters." if ctx.has_y else f"{text}."


def _reach(ctx: Context, incomplete: Sequence[ColumnProfile], patterns: Sequence[MissingPattern]) -> str:
    """What an all-clear does not cover."""
    tested = {feature for pattern in patterns for feature in pattern.features}
    limits = []
    if untested := [profile.feature for profile in incomplete if profile.feature not in tested]:
        limits.append(f"too few rows fall on one side to test {ctx.labels(untested, 2)}")
    most = max(min(pattern.rows.sum(), (~pattern.rows).sum()) for pattern in patterns)
    if most < _FEW_ON_A_SIDE:
        limits.append(f"{most} rows on one side could show only a very large one")
    return f", though {', and '.join(reversed(limits))}" if limits else ""


def _distinct(patterns: Sequence[MissingPattern]) -> list[MissingPattern]:
    """The first few, less those that are missing in much the same rows as an earlier one, or in all the others."""
    kept: list[MissingPattern] = []
    for pattern in patterns:
        correlations = (abs(np.corrcoef(pattern.rows, other.rows)[0, 1]) for other in kept)
        if len(kept) < _MOST_PATTERNS and all(correlation < _ALIKE for correlation in correlations):
            kept.append(pattern)
    return kept


def _missed_gap(ctx: Context, pattern: MissingPattern) -> Finding:
    cure = "Let it see that the value is missing, and refit." if ctx.has_model else "Trust it less for such rows."
    return Finding(
        "missing-matters",
        "warning",
        f"{_observed_gap(ctx, pattern)} The model misses this, predicting {_predicted_means(ctx, pattern)}. {cure}",
        pattern.features,
        evidence="missing",
        rests_on=["column-strength"],
        value=abs(pattern.residual.gap) / pattern.target_spread,
        limit=LEAST_GAP,
    )


def _followed_gaps(ctx: Context, patterns: Sequence[MissingPattern]) -> Finding | None:
    """One note will do for those that the model follows."""
    if not patterns:
        return None
    first = patterns[0]
    others = [name for pattern in patterns[1:] for name in pattern.features]
    also = f" Missing values in {ctx.labels(others, 2)} matter too." if others else ""
    return Finding(
        "missing-matters",
        "note",
        f"{_observed_gap(ctx, first)} The model predicts {_predicted_means(ctx, first)}.{also} "
        "Check that this will hold in use.",
        [*first.features, *others],
        evidence="missing",
        rests_on=["column-strength"],
        value=abs(first.observed.gap) / first.target_spread,
        limit=LEAST_GAP,
    )


def _observed_gap(ctx: Context, pattern: MissingPattern) -> str:
    sampled = f" of {len(pattern.rows):,} sampled" if len(pattern.rows) < ctx.n_rows else ""
    here = ctx.show(pattern.observed.missing)
    outcome = f"averages {here}"
    if pattern.class_index is not None:
        outcome = f"is “{ctx.class_names[pattern.class_index]}” in {here}"
    return (
        f"Where {ctx.labels(pattern.features, 2)} {words.agree(pattern.features, 'is', 'are')} missing "
        f"({pattern.rows.sum():,} rows{sampled}), {ctx.target} {outcome}, "
        f"against {ctx.show(pattern.observed.filled)} elsewhere."
    )


def _predicted_means(ctx: Context, pattern: MissingPattern) -> str:
    means = f"{ctx.show(pattern.predicted.missing)} and {ctx.show(pattern.predicted.filled)}"
    if ctx.predicts.quantile_aimed_at is None:
        return means
    return f"{means} for {'a typical outcome' if ctx.predicts.aims_at_mean else 'its quantile'}"


def _placeholder_value(ctx: Context, profiles: Sequence[ColumnProfile]) -> Finding | None:
    """One note, led by the column that counts for most among those with such a value."""
    codes: dict[Hashable, tuple[float, float]] = {}
    without = {profile.feature for profile in profiles if profile.range and not any(profile.range.placeholder_shares)}
    for column in (ctx.column(name) for name in shared.columns_that_matter(ctx) if name not in without):
        if column.kind == "number" and not (column.identifier or column.private):
            for code, share_of_finite in shown_placeholders(column.numbers()).items():
                if code != 0:  # zero apart from all the rest is an ordinary amount
                    codes.setdefault(column.name, (code, share_of_finite))
    if not codes:
        return None
    first, *others = codes
    column = ctx.column(first)
    code, share_of_finite = codes[first]
    shown = column.show(code) if column.word(code) else column.spell(code)
    also = f" See also {ctx.labels(others, 3)}." if others else ""
    return Finding(
        "placeholder-value",
        "note",
        f"{column.label} is {shown} in {words.percent(np.mean(column.numbers() == code))} of rows, far "
        f"from its other values, and the model takes that as a number.{also} If it is a code, such as for “unknown”, "
        "check that it is written so in use.",
        list(codes),
        evidence="inputs",
        value=share_of_finite,
        limit=SHARE_TO_NAME,
    )


def _code_among_scores(ctx: Context, name: Hashable | None, cure: str) -> Finding | None:
    """A warning, since unlike a code in an input it goes straight into the results."""
    if name is None or not (codes := shared.codes_among_scores(ctx, name)):
        return None
    n_rows = sum(codes.values())
    message = (
        f"{ctx.label(name)} is {words.listed(map(in_full, codes), last='or')} in {words.count(n_rows, 'row')} "
        f"({words.percent(n_rows / ctx.n_rows)}), far from its other values, and this report takes that as a real "
        f"score. If it is a code, such as for “no score”, the results are distorted: {cure}."
    )
    return Finding("placeholder-value", "warning", message, [name], value=n_rows / ctx.n_rows)


def _version_mismatch(ctx: Context) -> Finding | None:
    if not (mismatch := ctx.origin.version_mismatch):
        return None
    cure = "Make the report again with the version that saved it, or compare the predictions of the two."
    return Finding("version-mismatch", "warning", f"{mismatch} {cure}")
