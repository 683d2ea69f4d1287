"""The summary, the findings and their table."""

from collections.abc import Sequence

import pandas as pd

from reportgen import Finding, Level, Monitoring, Table, words
from reportgen_plugins.broken_feed.compute import Fault, is_tested_for_gaps_only, is_used, may_hide_new_levels

_MOST_NAMED = 3
_FEWEST_ROWS = 50
_CLEAR = 0.001


def methods(monitoring: Monitoring) -> str:
    periods = f" and in each {monitoring.period_word}" if monitoring.periods else ""
    daily = " A column with one value a day, such as a holiday, is judged by its days and how often it changes."
    return (
        f"These data quality checks test each column over all the new rows{periods}. It is newly empty, or full of new "
        "levels, if the share of such rows has reached 5% from almost none, or else has at least doubled and taken a "
        "fifth of the rest. Levels that were rare when signed are pooled with new ones, and can hide them. A column "
        "is stuck if one value fills nine in ten of its rows, where it varied far more."
        f"{'' if monitoring.ctx.time is None else daily} A column is in another unit if its values have grown or "
        "shrunk fivefold, or less where that sets them well apart, with their relative spread unchanged. Each change "
        "must be clear, allowing for the number of tests. A fault in a few rows, or two columns that are swapped, "
        "shows only as a shift."
    )


def summary(monitoring: Monitoring, faults: Sequence[Fault]) -> str:
    followed = words.count(len(monitoring.whole.columns), "column")
    if not faults:
        return _all_clear(monitoring, followed)
    names = list(dict.fromkeys(fault.name for fault in faults))
    if all(fault.may_be_calendar for fault in faults):
        held = f"{monitoring.ctx.labels(names)} {words.agree(names, 'holds', 'hold')} one value"
        return f"Of the {followed} followed, {held}, as a season or a month would, or else a stuck feed."
    return (
        f"No. Of the {followed} followed, {monitoring.ctx.labels(names)} {words.agree(names, 'looks', 'look')} broken."
    )


def _all_clear(monitoring: Monitoring, followed: str) -> str:
    labels, signs = monitoring.ctx.labels, ["stuck", "newly empty", "in another unit"]
    pooled = may_hide_new_levels(monitoring, [])
    signs += [] if pooled else ["full of new levels"]
    sentences = [f"Among the {followed} followed, none was found {words.listed(signs, last='or')}."]
    if pooled:
        sentences.append(f"New levels could not be ruled out in {labels(pooled)}, and were not found elsewhere.")
    if names := [name for name, shift in monitoring.whole.columns.items() if is_tested_for_gaps_only(shift)]:
        sentences.append(f"For {labels(names)}, only gaps were tested.")
    return " ".join(sentences)


def raised(monitoring: Monitoring, faults: Sequence[Fault]) -> list[Finding]:
    grave, slight = [fault for fault in faults if fault.matters], [fault for fault in faults if not fault.matters]
    calendar = [fault for fault in slight if fault.may_be_calendar]
    slight = [fault for fault in slight if not fault.may_be_calendar]
    groups: list[tuple[Level, list[Fault]]] = [("warning", grave), ("note", slight), ("note", calendar)]
    return [_finding(monitoring, level, own) for level, own in groups if own]


def gaps(monitoring: Monitoring, faults: Sequence[Fault]) -> list[str]:
    whole = monitoring.whole
    found = ["With so few rows, only a gross fault would show."] if whole.rows < _FEWEST_ROWS else []
    if pooled := [name for name in may_hide_new_levels(monitoring, faults) if is_used(whole.columns[name])]:
        found.append(f"New levels of {monitoring.ctx.labels(pooled)} could go unseen among the pooled rare ones.")
    return found


def table(monitoring: Monitoring, faults: Sequence[Fault]) -> Table:
    records = [
        {
            "feature": fault.name,
            "fault": fault.sign.kind,
            "when": monitoring.when(fault.windows).strip() or "over all the new rows",
            "evidence": _evidence(monitoring, fault),
            "signed": fault.sign.before,
            "new": fault.sign.after,
        }
        for fault in faults
    ]
    data = pd.DataFrame(records, columns=["feature", "fault", "when", "evidence", "signed", "new"])
    headers = {"feature": "Column", "when": "When", "evidence": "What is wrong"}
    return Table("faults", data, "Columns that look broken", headers=headers)


def _finding(monitoring: Monitoring, level: Level, faults: Sequence[Fault]) -> Finding:
    names = list(dict.fromkeys(fault.name for fault in faults))
    sentences = [words.agree(names, "A feed looks broken.", f"The feeds of {len(names):,} columns look broken.")]
    if faults[0].may_be_calendar:
        sentences = ["A feed may be broken, or only follow the calendar."]
    for fault in faults[:_MOST_NAMED]:
        when = monitoring.when(fault.windows).strip()
        opening = f"{words.capital(when)}, " if when else "The column "
        sentences.append(f"{opening}{monitoring.label(fault.name)} {_evidence(monitoring, fault)}.")
    is_grave, shown, ctx = level == "warning", faults[0].shown, monitoring.ctx
    if is_grave and shown.mean_score.p_value < _CLEAR:
        mean = shown.mean_score
        sentences.append(
            f"The mean score{monitoring.when([shown])} is {ctx.show(mean.after)}, against "
            f"{ctx.show(mean.before)} when signed."
        )
    if is_grave:
        sentences.append("Check the feed, and score those rows again once it is mended.")
    elif faults[0].may_be_calendar:
        sentences.append("A season or a month would do that. If it is neither, check the feed.")
    else:
        sentences.append(f"The model made next to no use of {words.agree(names, 'it', 'them')}, but check the feed.")
    return Finding(
        "broken-feed",
        level,
        " ".join(sentences),
        names,
        evidence="faults",
        explains=[] if is_grave else ["minor-drift"],
        undermines=["column-effects"] if is_grave else [],
        value=faults[0].sign.after,
        limit=faults[0].sign.limit,
    )


def _evidence(monitoring: Monitoring, fault: Fault) -> str:
    """To follow the column's label."""
    sign = fault.sign
    before, after = words.percent(sign.before), words.percent(sign.after)
    if sign.kind == "empty":
        return f"is empty in {after} of rows, against {before} when signed"
    if sign.kind == "new levels":
        return f"has levels that were unknown or rare when signed in {after} of rows, against {before} then"
    if sign.kind == "unit":
        size = "as large" if sign.after > 1 else "smaller"
        factor = words.number(float(f"{max(sign.after, 1 / sign.after):.2g}"), 2)
        return f"seems to be in another unit: its values are about {factor} times {size}"
    commonest = words.percent(fault.shown.columns[fault.name].signed.commonest)
    return (
        f"is stuck: one value fills {after} of the rows that have any, where none filled over {commonest} when signed"
    )
