"""A finding for each cause that deserves one."""

from reportgen import Context, Finding, words
from reportgen_plugins.extrapolation.compute.causes import Causes, UnfollowedTrend
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.exhibits import new_values
from reportgen_plugins.extrapolation.findings import phrases

_NOTABLE_BY_CHANCE = 0.01  # the share of new values that a random split would give
_CURES = {
    "out-of-range": "Retrain on rows that cover these values, or do not use it there",
    "unseen-category": "Check for a change of coding, then retrain with such rows",
}


def raised(ctx: Context, causes: Causes) -> list[Finding]:
    findings = []
    if causes.trend:
        findings.append(_trend_beyond_reach(ctx, causes, causes.trend))
    if out_of_range := [new for new in causes.serious if new.kind == "range"]:
        findings.append(_never_seen(ctx, causes, "out-of-range", out_of_range))
    if unseen := [new for new in causes.serious if new.kind != "range"]:
        findings.append(_never_seen(ctx, causes, "unseen-category", unseen))
    if causes.drift:
        findings.append(_drift(ctx, causes.drift))
    return findings


def _trend_beyond_reach(ctx: Context, causes: Causes, unfollowed: UnfollowedTrend) -> Finding:
    timeline = unfollowed.timeline
    drop = f" and drop {ctx.labels(unfollowed.proxies, 3)}" if unfollowed.proxies else ""
    return Finding(
        "trend-beyond-reach",
        "warning",
        f"{words.capital(phrases.trend(ctx, timeline))}. {phrases.why_not_followed(ctx, causes, timeline)}. "
        f"Detrend the target{drop}, or retrain often.",
        list(dict.fromkeys([timeline.time.name, *unfollowed.proxies])),
        evidence="over_time",
        value=abs(timeline.change or 0),
        limit=timeline.least_change,
    )


def _never_seen(ctx: Context, causes: Causes, code: str, novelties: list[Novelty]) -> Finding:
    first = novelties[0]
    rows = phrases.counted(ctx, rows_with_any(ctx, novelties)).capitalize()
    values = words.listed((f"{new.weighed.column.label} ({new_values(new)})" for new in novelties), 2, "or")
    by_chance = ""
    if len(novelties) == 1 and first.expected >= _NOTABLE_BY_CHANCE:
        by_chance = f"; a random split would give {words.percent(first.expected)}"
    return Finding(
        code,
        "warning",
        f"{rows} values never seen in training, in {values}{by_chance}. "
        f"{phrases.consequence(ctx, causes, novelties)}. {_CURES[code]}.",
        phrases.names_of(novelties),
        evidence="outside",
        value=first.share,
        limit=first.limit,
    )


def _drift(ctx: Context, drift: Drift) -> Finding:
    return Finding(
        "drift",
        "warning",
        f"These rows have drifted: {phrases.told_apart(ctx, drift)}. {phrases.shift(ctx, drift.telling[0])} "
        "Find out what changed, and retrain on rows like these.",
        drift.telling,
        evidence="telling_columns",
        value=drift.auc,
        limit=drift.limit,
    )
