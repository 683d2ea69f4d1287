"""The findings of the extrapolation section."""

from collections.abc import Hashable

import numpy as np

from reportgen import Context, Finding, words
from reportgen_plugins.extrapolation import wording
from reportgen_plugins.extrapolation.compute.causes import Causes, UnfollowedTrend
from reportgen_plugins.extrapolation.compute.drift import Drift
from reportgen_plugins.extrapolation.compute.flat_end import FlatEnd
from reportgen_plugins.extrapolation.compute.novelty import Novelty, rows_with_any
from reportgen_plugins.extrapolation.compute.rows import (
    LEAST_SHARE,
    loss_in,
    printable_share,
)
from reportgen_plugins.extrapolation.compute.scores import ScoreDrift, Stability
from reportgen_plugins.extrapolation.exhibits import new_values

_NOTABLE_BY_CHANCE = 0.01  # the share of new values that a random split would give
_CURES = {
    "out-of-range": "Retrain on rows that cover these values",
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
        findings.append(_drift(ctx, causes.drift, causes.stability, causes.set_aside))
    if causes.score_drift and causes.stability:
        findings.append(score_drift(ctx, causes.stability, causes.score_drift))
    if end := causes.flat_end:
        is_drawn = causes.curve is not None and causes.curve.column is end.column
        findings.append(flat_end(ctx, end, "beyond_range" if is_drawn else None))
    return findings


def flat_end(ctx: Context, end: FlatEnd, evidence: str | None) -> Finding:
    cost = wording.cost(ctx, end.rows)
    if (benchmark := ctx.benchmark) is not None:
        with np.errstate(all="ignore"):
            rival = [loss_in(ctx, rows, benchmark) for rows in (end.rows, ~end.rows)]
        if np.isfinite(rival).all():
            cost += f"; the benchmark's is {words.listed(map(ctx.predicts.show_error, rival))}"
    cure = "Allow smaller leaves or finer bins"
    if end.outgrown:
        cure = f"Most of that error is beyond the training range of {end.outgrown.label}: predict a ratio or a change"
    sentences = [
        wording.on_flat_end(ctx, end).strip(),
        f"{cost}." if cost else "",
        f"{cure}, or use another model there.",
    ]
    return Finding(
        "flat-end",
        "note",
        " ".join(filter(None, sentences)),
        [end.column.name],
        evidence=evidence,
        value=printable_share(ctx, end.rows, end.share),
        limit=LEAST_SHARE,
    )


def score_drift(ctx: Context, stability: Stability, drift: ScoreDrift) -> Finding:
    check = "the cut-off still suits" if ctx.predicts.selects else "the predictions still hold for"
    return Finding(
        "score-drift",
        "warning",
        f"{wording.on_score_drift(ctx, stability, drift)} Find out what changed, and check that {check} these rows.",
        drift.names,
        evidence="stability",
        value=abs(drift.move.change),
        limit=drift.move.limit,
    )


def _trend_beyond_reach(ctx: Context, causes: Causes, unfollowed: UnfollowedTrend) -> Finding:
    timeline = unfollowed.timeline
    drop = f" and drop {ctx.labels(unfollowed.proxies, 3)}" if unfollowed.proxies else ""
    return Finding(
        "trend-beyond-reach",
        "warning",
        f"{words.capital(wording.trend(ctx, timeline))}. {wording.why_not_followed(ctx, causes, timeline)}. "
        f"Detrend the target{drop}, or retrain often.",
        list(dict.fromkeys([timeline.time.name, *unfollowed.proxies])),
        evidence="over_time",
        value=abs(timeline.change or 0),
        limit=timeline.least_change,
    )


def _never_seen(ctx: Context, causes: Causes, code: str, novelties: list[Novelty]) -> Finding:
    first = novelties[0]
    rows = rows_with_any(ctx, novelties)
    values = words.listed((_column_and_values(causes, new) for new in novelties), 2, "or")
    cure = _CURES[code]
    if code == "out-of-range" and not wording.does_no_worse(ctx, rows):
        cure += ", or do not use it there"
    by_chance = ""
    if len(novelties) == 1 and first.expected >= _NOTABLE_BY_CHANCE:
        by_chance = f"; a random split would give {words.percent(first.expected)}"
    return Finding(
        code,
        "warning",
        f"{wording.counted(ctx, rows).capitalize()} values never seen in training, in {values}{by_chance}. "
        f"{wording.consequence(ctx, causes, novelties)}. {cure}.",
        wording.names_of(novelties),
        evidence="outside",
        value=first.share,
        limit=first.limit,
    )


def _column_and_values(causes: Causes, new: Novelty) -> str:
    """A column may have new codes and values beyond its range as well, which are counted apart."""
    has_both = new.kind == "level" and any(other.kind == "range" for other in wording.of_same_columns(causes, [new]))
    return f"{new.weighed.column.label} ({'within its range: ' if has_both else ''}{new_values(new)})"


def _weightiest(stability: Stability, names: list[Hashable]) -> list[Hashable]:
    """Of these columns, the one whose move does most to the mean prediction."""
    effects = {
        column.name: abs(column.restored["mean"] - stability.moves["mean"].after)
        for column in stability.moved
        if column.name in names and column.restored
    }
    return [max(effects, key=effects.__getitem__, default=names[0])]


def _drift(ctx: Context, drift: Drift, stability: Stability | None, set_aside: list[Hashable]) -> Finding:
    effect = wording.on_restoring(ctx, stability, _weightiest(stability, drift.telling)) if stability else ""
    details = " ".join(filter(None, [wording.shift(ctx, drift.telling[0]), effect, "Find out what changed"]))
    return Finding(
        "drift",
        "warning",
        f"These rows have drifted: {wording.told_apart(ctx, drift, set_aside)}. "
        f"{details}, and retrain on rows like these.",
        drift.telling,
        evidence="drift",
        value=drift.auc,
        limit=drift.limit,
    )
