"""The summary, the findings and the gaps."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from reportgen import ColumnShift, Finding, Monitoring, Move, Window, words
from reportgen_plugins.stability.compute import SCORE_PSI, Alarm, Measure, Verdict, without_broken_feeds

_MOST_NAMED = 3
_BLIND_PSI = 0.025  # with as much from sampling alone, a shift of the usual limit is often missed
_NEGLIGIBLE = 0.001  # of the move in the mean score
_LITTLE_USE = 0.05
_AT_ITS_FURTHEST: dict[Measure, str] = {
    "selected": "the share selected has moved furthest",
    "mean": "the mean score has moved furthest",
    "spread": "the scores' PSI is highest",
    "decisions": "the PSI of the predicted classes is highest",
}

psi_text = words.aligned([1])


def summary(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> str:
    whole, ctx = verdicts[0], monitoring.ctx
    drifted = [verdict.window for verdict in verdicts if verdict.scores]
    figures = f"{_mean(monitoring, whole)}, and the scores' PSI is {psi_text(whole.window.score.psi)}"
    if whole.scores:
        sentences = [f"No. The scores have moved: {figures}."]
    elif drifted:
        sentences = [f"Not throughout. The scores moved{monitoring.when(drifted)}. Over all the new rows, {figures}."]
    elif any(window.score.swing and window.score.swing.angle for window in monitoring.windows):
        sentences = [f"The scores have not clearly moved beyond the signed rows' own swings over time: {figures}."]
    else:
        sentences = [f"The scores have not moved both clearly and by enough to matter: {figures}."]
    if monitoring.periods and not any(period.is_judged for period in monitoring.periods):
        sentences.append(f"That is over all the new rows: single {monitoring.period_word}s are shown, not judged.")
    leading, minor = (_moved(verdicts, kind) for kind in ("leading", "minor"))
    if leading:
        sentences.append(f"Of the columns that the model leans on, {_have(monitoring, leading)} moved.")
    elif ctx.has_model and whole.window.columns and not minor:
        followed = words.count(len(whole.window.columns), "column")
        swings = [shift.swing for window in monitoring.windows for shift in window.columns.values()]
        apart = " beyond the signed rows' own swings" if any(swing and swing.angle for swing in swings) else ""
        sentences.append(f"None of the {followed} followed has clearly passed its limit{apart}.")
    if minor:
        sentences.append(f"{'Of the others' if leading else 'Of the columns'}, {_have(monitoring, minor)} moved.")
    if outside := _moved(verdicts, "outside"):
        sentences.append(f"{_beyond_range(monitoring, verdicts, outside)}.")
    return " ".join(sentences)


def raised(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> list[Finding]:
    verdicts = [without_broken_feeds(monitoring, verdict) for verdict in verdicts]
    return [
        *_score_drift(monitoring, verdicts),
        *_leading_drift(monitoring, verdicts),
        *_minor_drift(monitoring, verdicts),
        *_out_of_range(monitoring, verdicts),
    ]


def gaps(monitoring: Monitoring) -> list[str]:
    whole, found = monitoring.whole, []
    if whole.score.chance_psi > _BLIND_PSI:
        found.append(f"With so few rows, a shift with a PSI of {SCORE_PSI:g} could well be missed.")
    if monitoring.unwatched:
        which = "that the model uses least" if monitoring.ctx.has_model else "that are absent or beyond the limit"
        found.append(f"Of the signed columns, {monitoring.unwatched:,} {which} are not followed.")
    if groups := monitoring.signed_groups:
        found.append(
            f"The groups of {monitoring.ctx.labels(groups)} were not followed, so a new or wider gap in their "
            "selection or errors would go unseen. Review the model on the new rows to compare them."
        )
    if blind := [name for name, shift in whole.columns.items() if shift.signed.use and _is_pooled(shift)]:
        found.append(
            f"Most values of {monitoring.ctx.labels(blind)} are withheld or pooled, so shifts there go unseen."
        )
    if any(
        shift.signed.kind == "number" and shift.signed.edges and not shift.signed.ends
        for shift in whole.columns.values()
    ):
        found.append("The signed report keeps no column's range, so values beyond it were not looked for.")
    if described := [period for period in monitoring.periods if not period.is_judged]:
        reason = (
            f"{monitoring.why_no_seasons}, so no seasons are known"
            if monitoring.signed.seasons is None
            else "the signed rows do not show how so short a time differs"
        )
        but = ", except against thresholds" if monitoring.config.thresholds else ""
        found.append(f"Shifts and results{monitoring.when(described)} are shown but not judged{but}, since {reason}.")
    if monitoring.ctx.time is not None and monitoring.periods:
        if left_out := whole.rows - sum(period.rows for period in monitoring.periods):
            found.append(f"{words.count(left_out, 'row')}, undated or in small periods, count only in the whole.")
    elif monitoring.ctx.time is not None:
        found.append("The rows do not fill two periods, so they are judged only as a whole.")
    return found


def _is_pooled(shift: ColumnShift) -> bool:
    return bool(shift.signed.kind in ("withheld", "category") and shift.before[-2] > 0.5)


def _score_drift(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    if not (drifted := [verdict for verdict in verdicts if verdict.scores]):
        return
    sound = [verdict for verdict in drifted if verdict.window not in monitoring.broken_feeds]
    candidates = sound or drifted
    measure, shown = _furthest(candidates[:1] if candidates[0] is verdicts[0] else candidates)
    window, when = shown.window, monitoring.when([verdict.window for verdict in drifted])
    scope = "" if not when else "Over all the new rows, " if window is monitoring.whole else "Then, "
    periods = [verdict for verdict in drifted if verdict is not verdicts[0]]
    if window is not monitoring.whole and len(periods) > 1:
        seasons = ", the signed swings apart," if window.score.swing and window.score.swing.angle else ""
        among = "these" if len(candidates) == len(periods) else "those with sound feeds"
        scope = f"Of {among}, {_AT_ITS_FURTHEST[measure]}{seasons}{monitoring.when([window])}. Then, "
    facts = [_mean(monitoring, shown)]
    if selected := window.selected:
        share = partial(words.percent, decimals=1)
        facts.append(f"{share(selected.after)} are selected, against {share(selected.before)}{_usual(selected, share)}")
    if "decisions" in (measure, *shown.scores) and window.decisions:
        facts.append(f"the mix of predicted classes has a PSI of {psi_text(window.decisions.psi)}")
    if "spread" in (measure, *shown.scores):
        facts.append(f"the scores' PSI is {psi_text(window.score.psi)}")
    moved_mean = "mean" in shown.scores or "selected" in shown.scores
    # The columns account for the change from the whole signed span, which a season can put on the other side.
    mean = window.mean_score
    drivers = shown.drivers if moved_mean and mean.change * mean.beyond_seasons >= 0 else []
    message = " ".join(
        [
            f"The scores have moved{when}.",
            f"{words.capital(scope + '; '.join(facts))}.",
            *_causes(monitoring, shown, drivers),
            *filter(None, [monitoring.season_caveat]),
            "Find out whether the population or a feed has changed, and check results as outcomes arrive.",
        ]
    )
    alarm = next(iter(shown.scores.values()))
    yield Finding(
        "score-drift",
        "warning",
        message,
        drivers or list(shown.leading),
        evidence="periods" if monitoring.periods else "scores",
        explains=["drift"] if drivers or shown.leading else [],
        value=alarm.value,
        limit=alarm.limit,
    )


def _furthest(drifted: Sequence[Verdict]) -> tuple[Measure, Verdict]:
    """The measure that is furthest past its limit, and where that measure is largest."""
    alarms = [pair for verdict in drifted for pair in verdict.scores.items()]
    measure = max(alarms, key=lambda pair: pair[1].value / pair[1].limit if pair[1].limit > 0 else 0)[0]
    return measure, max(drifted, key=lambda verdict: _size(verdict.window, measure))


def _size(window: Window, measure: Measure) -> float:
    return {
        "selected": abs(window.selected.beyond_seasons) if window.selected else 0.0,
        "mean": abs(window.mean_score.beyond_seasons),
        "spread": window.score.beyond_seasons.psi,
        "decisions": window.decisions.beyond_seasons.psi if window.decisions else 0.0,
    }[measure]


def _causes(monitoring: Monitoring, verdict: Verdict, drivers: Sequence[Hashable]) -> Iterator[str]:
    ctx, shifts, change = monitoring.ctx, verdict.window.columns, verdict.window.mean_score.change
    if drivers:
        named = drivers[:_MOST_NAMED]
        parts = [f"{ctx.label(name)} ({ctx.show_change(shifts[name].score_move)})" for name in named]
        others = sum(shift.score_move for name, shift in shifts.items() if name not in named)
        untraced = change - sum(shift.score_move for shift in shifts.values())
        for label, move in (("the other columns together", others), ("what no single column accounts for", untraced)):
            if abs(move) > _NEGLIGIBLE * abs(change):
                parts.append(f"{label} ({ctx.show_change(move)})")
        verb = words.agree(parts, "is", "are")
        yield f"Behind the change of {ctx.show_change(change)} in the mean {verb} {words.listed(parts)}."
    elif verdict.leading:
        yield f"Of the columns, {_have(monitoring, list(verdict.leading))} moved."


def _leading_drift(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    if names := _moved(verdicts, "leading"):
        worst = _worst(verdicts, "leading", names[0])[1]
        caveat = monitoring.season_caveat
        if not (caveat or any(name in verdict.leading for verdict in (verdicts[0], verdicts[-1]) for name in names)):
            word = monitoring.period_word
            caveat = f"Neither the last {word} nor the new rows as a whole raise this, so it may be a season."
        message = (
            f"The model leans on {words.agree(names, 'a column that has', 'columns that have')} moved: "
            f"{_details(monitoring, verdicts, 'leading', names)}. Find out why, and whether the model was tested on "
            f"such rows. {caveat}"
        ).strip()
        yield Finding("drift", "warning", message, names, evidence="columns", value=worst.value, limit=worst.limit)


def _minor_drift(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    shifts = monitoring.whole.columns
    if names := [name for name in _moved(verdicts, "minor") if not shifts[name].signed.follows_time]:
        worst = _worst(verdicts, "minor", names[0])[1]
        it = words.agree(names, "it", "them")
        reason = f"The model made little or no use of {it} in the signed rows."
        if shifts[names[0]].signed.use is None:
            reason = f"It is not known how much the scores depend on {it}."
        elif used := {name: use for name in names if (use := shifts[name].signed.use or 0) >= _LITTLE_USE}:
            uses = words.listed((f"{words.percent(use)} for {monitoring.label(name)}" for name, use in used.items()))
            reason = f"The model leans more on other columns, but in the signed rows the importance was {uses}."
        subject = words.agree(names, "A column has", "Some columns have")
        message = f"{subject} moved: {_details(monitoring, verdicts, 'minor', names)}. {reason}"
        yield Finding("minor-drift", "note", message, names, evidence="columns", value=worst.value, limit=worst.limit)


def _out_of_range(monitoring: Monitoring, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    if names := _moved(verdicts, "outside"):
        worst = _worst(verdicts, "outside", names[0])[1]
        message = f"{_beyond_range(monitoring, verdicts, names)}. The review did not test the model there."
        yield Finding("out-of-range", "note", message, names, evidence="columns", value=worst.value, limit=worst.limit)


def _beyond_range(monitoring: Monitoring, verdicts: Sequence[Verdict], names: Sequence[Hashable]) -> str:
    shares = []
    for name in names:
        verdict, alarm = _worst(verdicts, "outside", name)
        shares.append(f"{monitoring.label(name)} ({words.percent(alarm.value)}{monitoring.when([verdict.window])})")
    return f"Many rows lie beyond the signed range of {words.listed(shares, _MOST_NAMED)}"


def _details(monitoring: Monitoring, verdicts: Sequence[Verdict], kind: str, names: Sequence[Hashable]) -> str:
    details = []
    for name in names:
        window = _worst(verdicts, kind, name)[0].window
        details.append(
            f"{monitoring.label(name)} (PSI {psi_text(window.columns[name].psi)}{monitoring.when([window])})"
        )
    return words.listed(details, _MOST_NAMED)


def _moved(verdicts: Sequence[Verdict], kind: str) -> list[Hashable]:
    return list(dict.fromkeys(name for verdict in verdicts for name in getattr(verdict, kind)))


def _worst(verdicts: Sequence[Verdict], kind: str, name: Hashable) -> tuple[Verdict, Alarm]:
    """The whole, if the column has moved there, or else the period in which it has moved most."""
    alarms = [(verdict, getattr(verdict, kind)[name]) for verdict in verdicts if name in getattr(verdict, kind)]
    return max(alarms, key=lambda pair: (pair[0] is verdicts[0], pair[1].value))


def _have(monitoring: Monitoring, names: Sequence[Hashable]) -> str:
    return f"{monitoring.ctx.labels(names)} {words.agree(names, 'has', 'have')}"


def _mean(monitoring: Monitoring, verdict: Verdict) -> str:
    ctx, mean = monitoring.ctx, verdict.window.mean_score
    return (
        f"the mean score{ctx.predicts.for_class()} is {ctx.show(mean.after)}, against "
        f"{ctx.show(mean.before)} when signed{_usual(mean, ctx.show)}"
    )


def _usual(move: Move, show: Callable[[float], str]) -> str:
    low, high = map(show, move.usual)
    return "" if low == high else f" (swings over time allow {low} to {high})"
