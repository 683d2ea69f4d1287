"""Which moves are both large enough to matter and clear, allowing for the number of tests."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen import ColumnShift, Monitoring, Move, Shift, Window, stats

CHANCE = 0.005  # of a false alarm on the scores, and again on the columns, over all periods together
SCORE_PSI = 0.1
MINOR_PSI = 0.25  # for a column that the model makes little use of
_LEADING_PSI = 0.05  # the least limit, for one that it leans on
_PSI_TIMES_USE = 0.03
_MATTERS = 0.15  # a column's use; or else half of the largest
_SCORE_TESTS = 4
_LEAST_BEYOND = 0.1  # of the rows, past the signed range
_USED = 0.01
_LEAST_PART = 0.1  # of the move in the mean score, for a column to be named

Measure = Literal["selected", "mean", "spread", "decisions"]


@dataclass(frozen=True)
class Alarm:
    value: float
    limit: float


@dataclass(frozen=True, eq=False)
class Verdict:
    window: Window
    scores: dict[Measure, Alarm]
    leading: dict[Hashable, Alarm]  # columns that have moved and matter, the weightiest first
    minor: dict[Hashable, Alarm]
    outside: dict[Hashable, Alarm]  # columns with many rows beyond the signed range
    drivers: list[Hashable]  # those that clearly moved the mean score the way that it went


def assess(monitoring: Monitoring) -> list[Verdict]:
    """For the whole, and then each period."""
    return [_verdict(monitoring, window, CHANCE / len(monitoring.windows)) for window in monitoring.windows]


def without_broken_feeds(monitoring: Monitoring, verdict: Verdict) -> Verdict:
    """The scores' alarms stand if the sound columns alone move the mean enough, or only they are behind the move."""
    if not (broken := monitoring.broken_feeds.get(verdict.window)):
        return verdict
    sound_move = sum(shift.score_move for name, shift in verdict.window.columns.items() if name not in broken)
    causes = {*verdict.drivers, *verdict.leading}
    scores_stand = abs(sound_move) > _least_mean_move(monitoring) or (causes and not causes & broken)
    return replace(
        verdict,
        scores=verdict.scores if scores_stand else {},
        leading={name: alarm for name, alarm in verdict.leading.items() if name not in broken},
        minor={name: alarm for name, alarm in verdict.minor.items() if name not in broken},
        outside={name: alarm for name, alarm in verdict.outside.items() if name not in broken},
    )


def matters(monitoring: Monitoring, shift: ColumnShift) -> bool:
    """A date or a month always moves on. If that does harm, the scores show it."""
    largest = max((bins.use or 0 for bins in monitoring.signed.columns), default=0)
    use = shift.signed.use or 0
    return use > 0 and use >= min(_MATTERS, largest / 2) and not shift.signed.follows_time


def psi_limit(monitoring: Monitoring, shift: ColumnShift) -> float:
    if not (matters(monitoring, shift) and shift.signed.use):
        return MINOR_PSI
    return float(np.clip(_PSI_TIMES_USE / shift.signed.use, _LEADING_PSI, MINOR_PSI))


def _verdict(monitoring: Monitoring, window: Window, chance: float) -> Verdict:
    if not window.is_judged:
        return Verdict(window, {}, {}, {}, {}, [])
    shifts = window.columns
    of_column = chance / max(len(shifts), 1)
    alarms = {name: _psi_alarm(shift, psi_limit(monitoring, shift), of_column) for name, shift in shifts.items()}
    by_weight = sorted(shifts, key=lambda name: -shifts[name].psi * (shifts[name].signed.use or 0))
    moved = {
        name: alarm
        for name in by_weight
        if (alarm := alarms[name]) and not _may_be_an_unseen_season(window, shifts[name], of_column)
    }
    change = window.mean_score.change
    parts = {name: shift.score_move / change for name, shift in shifts.items() if change and shift.p_value < of_column}
    return Verdict(
        window,
        _score_alarms(monitoring, window, chance / _SCORE_TESTS),
        leading={name: alarm for name, alarm in moved.items() if matters(monitoring, shifts[name])},
        minor={name: alarm for name, alarm in moved.items() if not matters(monitoring, shifts[name])},
        outside={name: alarm for name in by_weight if (alarm := _range_alarm(shifts[name], of_column))},
        drivers=sorted((name for name in parts if parts[name] >= _LEAST_PART), key=lambda name: -parts[name]),
    )


def _range_alarm(shift: ColumnShift, chance: float) -> Alarm | None:
    use, share = shift.signed.use, shift.beyond_range
    if not share or shift.signed.follows_time or (use is not None and use < _USED):
        return None
    limit = _LEAST_BEYOND + float(shift.of_range.before[0])
    return Alarm(share, limit) if share > limit and shift.of_range.p_value < chance else None


def _may_be_an_unseen_season(window: Window, shift: ColumnShift, chance: float) -> bool:
    """Where no swing was clear when signed, only the signed rows of the same season speak against one."""
    if shift.swing and shift.swing.angle:
        return False
    return replace(shift, rows_before=shift.rows_before * window.leeway.share).p_value >= chance


def _score_alarms(monitoring: Monitoring, window: Window, chance: float) -> dict[Measure, Alarm]:
    alarms: dict[Measure, Alarm | None] = {}
    if (selected := window.selected) and selected.p_value < chance:
        alarms["selected"] = _move_alarm(selected, stats.least_share_move(selected.before))
    if window.mean_score.p_value < chance:
        alarms["mean"] = _move_alarm(window.mean_score, _least_mean_move(monitoring))
    alarms["spread"] = _psi_alarm(window.score, SCORE_PSI, chance)
    if window.decisions and len(window.decisions.before) > 2:
        alarms["decisions"] = _psi_alarm(window.decisions, SCORE_PSI, chance)
    return {measure: alarm for measure, alarm in alarms.items() if alarm and alarm.value > alarm.limit}


def _move_alarm(move: Move, limit: float) -> Alarm:
    return Alarm(abs(move.beyond_seasons), limit)


def _least_mean_move(monitoring: Monitoring) -> float:
    signed = monitoring.signed
    return stats.least_score_move(
        signed.mean_score,
        signed.score_spread,
        is_probability=monitoring.ctx.predicts.is_class,
        is_never_negative=signed.is_never_negative,
    )


def _psi_alarm(shift: Shift, limit: float, chance: float) -> Alarm | None:
    shift = shift.beyond_seasons
    is_raised = shift.psi > limit + shift.chance_psi and shift.p_value < chance
    return Alarm(shift.psi, limit + shift.chance_psi) if is_raised else None
