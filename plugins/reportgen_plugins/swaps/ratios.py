"""What is said of the groups' ratios, of favourable and of adverse rates, under each model."""

import math
from collections.abc import Iterator

from reportgen import Comparison, Finding, words
from reportgen_plugins.swaps.compute.change import Change
from reportgen_plugins.swaps.compute.groups import GroupChanges, Standing

_LEAST_FALL = 0.02  # in an impact ratio


def in_words(comparison: Comparison, change: Change) -> Iterator[str]:
    incumbent = comparison.incumbent.label
    if lowest := [(groups, groups.lowest) for groups in change.groups if groups.lowest]:
        groups, ratio = min(lowest, key=lambda pair: pair[1].high)
        yield (
            f"The adverse impact ratio for {_name(comparison, groups, ratio.group)} is {ratio.after:.2f}, "
            f"against {ratio.before:.2f} under {incumbent}."
        )
        before, after = groups.before, groups.after
        if before and after and (before.judgement.adverse_limit or after.judgement.adverse_limit):
            old, new = (_adverse_ratio(side, ratio.group) for side in (before, after))
            yield f"Its ratio of adverse rates is {new}, against {old}."
    # The findings are the challenger's, so nothing else would say that keeping the incumbent is no safe choice.
    beyond = [
        _name(comparison, groups, group)
        for groups in _audited(comparison, change)
        if groups.before
        for group in groups.before.judgement.beyond
    ]
    if beyond:
        yield f"Under {incumbent}, a ratio is clearly beyond its limit for {words.listed_apart(beyond)}."


def raised(comparison: Comparison, change: Change, limit: float) -> Iterator[Finding]:
    for groups in _audited(comparison, change):
        if found := _impact_ratio(comparison, change, groups, limit) or _adverse_rates(comparison, change, groups):
            yield found


def unsettled(comparison: Comparison, change: Change) -> Iterator[str]:
    names = [
        _name(comparison, groups, group)
        for groups in _audited(comparison, change)
        if groups.after
        for group in groups.after.judgement.unsettled
    ]
    if names:
        yield (
            f"Too few rows, or too near the limit, to say that the ratios under {change.challenger.label} are within "
            f"it for {words.listed_apart(names)}."
        )


def _audited(comparison: Comparison, change: Change) -> list[GroupChanges]:
    return [groups for groups in change.groups if groups.name in comparison.ctx.use.protected]


def _name(comparison: Comparison, groups: GroupChanges, group: str) -> str:
    return f"{comparison.ctx.label(groups.name)} = {group}"


def _adverse_ratio(standing: Standing, group: str) -> str:
    """With its limit, which differs between models. Over a rate of 0, only the interval's lower end says anything."""
    row, limit = standing.ratios.loc[group], standing.judgement.adverse_limit
    value = (
        f"at least {row['adverse_ratio_low']:.2f}"
        if math.isinf(row["adverse_ratio"])
        else f"{row['adverse_ratio']:.2f}"
    )
    return f"{value} (limit {limit:.3g})" if limit else value


def _impact_ratio(comparison: Comparison, change: Change, groups: GroupChanges, limit: float) -> Finding | None:
    ratio = groups.lowest
    if ratio is None or not ratio.after < limit:
        return None
    has_fallen = ratio.has_clearly_fallen and ratio.before - ratio.after >= _LEAST_FALL
    if not (ratio.high < limit or (has_fallen and ratio.high < 1)):
        return None
    message = (
        f"Under {change.challenger.label}, rows with {_name(comparison, groups, ratio.group)} get the "
        f"favourable outcome {ratio.after:.2f} times as often as those with {ratio.reference} (the adverse impact "
        f"ratio), which is under {limit:g}. Under {comparison.incumbent.label} it is {ratio.before:.2f}. "
        f"Record what justifies {'the wider gap' if has_fallen else 'the gap'}, or seek a model with less of one."
    )
    return Finding("impact-ratio", "warning", message, [groups.name], evidence="groups", value=ratio.after, limit=limit)


def _adverse_rates(comparison: Comparison, change: Change, groups: GroupChanges) -> Finding | None:
    """For a column that passes on the impact ratio."""
    if not (groups.after and groups.after.judgement.beyond):
        return None
    ratios, judgement = groups.after.ratios, groups.after.judgement
    group, reference = judgement.beyond[0], ratios["reference"].idxmax()
    own, best = (words.percent(1 - rate, 2 if rate > 0.99 else 1) for rate in ratios["rate"][[group, reference]])
    before = (
        f" Under {comparison.incumbent.label} it is {_adverse_ratio(groups.before, group)}." if groups.before else ""
    )
    message = (
        f"Under {change.challenger.label}, {own} of rows with {_name(comparison, groups, group)} get the adverse "
        f"outcome, against {best} of those with {reference}. The ratio of adverse rates is clearly too high, at "
        f"{_adverse_ratio(groups.after, group)}.{before} "
        "Record what justifies the gap, or seek a model with less of one."
    )
    value = ratios["adverse_ratio"][group]
    return Finding(
        "impact-ratio",
        "warning",
        message,
        [groups.name],
        evidence="groups",
        value=value if math.isfinite(value) else None,
        limit=judgement.adverse_limit,
    )
