"""The four signs of a broken feed. Each needs a large change that is also clear."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen import ColumnShift, Monitoring, Window
from reportgen.arrays import Floats

CHANCE = 0.002  # of a false alarm, over all columns, signs and periods together
_LEAST_LOST = 0.2  # of the rows that were filled, or that had a usual level
_NEARLY_NEVER = 0.005  # a share of gaps or of new levels, from which...
_LEAST_NEW = 0.05  # ...this one is a fault
_FEW_SMALL_LEVELS = 0.05
_STUCK = 0.9  # of the filled rows have one value
_NEARLY_ALL = 0.95  # a value with this share may well fill a whole batch
_LEFT_VARYING = 0.2  # of the share of rows that used to have another value than the commonest
_PLAIN_FACTOR, _LEAST_FACTOR = 5, 1.5
_SPREADS_APART = 3  # on the log scale, for a factor under the plain one
_SAME_SPREAD = 1.3  # the most by which the spread of the logarithms may differ
_USED = 0.01
_EVEN = 2  # the largest share over the smallest

Kind = Literal["empty", "new levels", "stuck", "unit"]


@dataclass(frozen=True, eq=False)
class Sign:
    kind: Kind
    before: float  # a share of the rows; for a unit, 1
    after: float  # the same; for a unit, the factor
    limit: float
    place: int | None = None  # the bin in which it is stuck


@dataclass(frozen=True, eq=False)
class Fault:
    name: Hashable
    sign: Sign  # as it is in `shown`
    windows: list[Window]
    shown: Window
    may_be_calendar: bool = False

    @property
    def matters(self) -> bool:
        """A column that hardly sways the score can still wreck it at a thousand times its size."""
        if self.may_be_calendar:
            return False
        return is_used(self.shown.columns[self.name], max(self.sign.after, 1) if self.sign.kind == "unit" else 1)


def faults_in(monitoring: Monitoring) -> list[Fault]:
    """In the order of the model's use of the columns."""
    chance = CHANCE / (4 * len(monitoring.whole.columns) * len(monitoring.windows))
    faults = []
    for name in monitoring.whole.columns:
        signs = {window: sign for window in monitoring.windows if (sign := _sign(window.columns[name], chance))}
        if _moves_with_the_calendar(name, signs):
            continue
        likeness = _likeness_in_a_day([period.columns[name] for period in monitoring.periods if period not in signs])
        signs = {
            window: sign
            for window, sign in signs.items()
            if not _may_rest(monitoring, window.columns[name], monitoring.whole.columns[name], sign, likeness, chance)
        }
        for kind in dict.fromkeys(sign.kind for sign in signs.values()):
            windows = [window for window, sign in signs.items() if sign.kind == kind]
            shown = (
                windows[-1]
                if monitoring.whole not in windows or 1 < len(windows) <= len(monitoring.periods)
                else windows[0]
            )
            if (
                windows != [monitoring.whole] or len(signs) == 1
            ):  # a mix of sound and broken periods can look like anything
                is_calendar = kind == "stuck" and _may_be_calendar(monitoring, name, windows)
                faults.append(Fault(name, signs[shown], windows, shown, is_calendar))
    return faults


def may_hide_new_levels(monitoring: Monitoring, faults: Sequence[Fault]) -> list[Hashable]:
    """New levels are counted with the rare ones, so cannot be ruled out where those together reach the limit."""
    found = {fault.name for fault in faults if fault.sign.kind == "new levels"}
    return [
        name
        for name, shift in monitoring.whole.columns.items()
        if shift.signed.kind == "category" and name not in found and not is_tested_for_gaps_only(shift)
        if _pooled(shift.before) > _NEARLY_NEVER
        and any(_pooled(window.columns[name].after) >= _LEAST_NEW for window in monitoring.windows)
    ]


def _pooled(shares: Floats) -> float:
    """Of the filled rows."""
    return float(shares[-2] / shares[:-1].sum()) if shares[-2] else 0.0


def is_tested_for_gaps_only(shift: ColumnShift) -> bool:
    return shift.signed.follows_time or shift.signed.kind == "withheld"


def is_used(shift: ColumnShift, factor: float = 1) -> bool:
    return shift.signed.use is None or shift.signed.use * factor >= _USED


def _may_be_calendar(monitoring: Monitoring, name: Hashable, windows: list[Window]) -> bool:
    """A season or a month has 4 or 12 values of about equal shares, and one of them fills a short batch."""
    whole = monitoring.whole
    if whole.leeway.is_known or len(windows) < len(monitoring.windows):
        return False
    shift = whole.columns[name]
    shares = shift.before[:-1][shift.before[:-1] > 0]
    is_even = len(shares) in (4, 12) and shares.max() < _EVEN * shares.min()
    has_own_bins = shift.signed.commonest >= _STUCK * shares.max()
    is_dated = whole.times and monitoring.period_word != "period"
    days = whole.times[1] - whole.times[0] if whole.times and is_dated else 0
    return bool(is_even and has_own_bins and shift.before[shift.after.argmax()] and days <= 380 / len(shares))


def _moves_with_the_calendar(name: Hashable, signs: dict[Window, Sign]) -> bool:
    """A month or a rate of interest has one value in each period, but not the same one."""
    values = set()
    for window, sign in signs.items():
        if sign.kind != "stuck":
            return False
        lowest = window.columns[name].lowest
        values.add(sign.place if lowest is None else lowest[sign.place])
    return len(values) > 1


def _likeness_in_a_day(sound: list[ColumnShift]) -> float:
    """The correlation between rows of one day, in the periods that show no fault. With none, it may be full."""
    if not sound:
        return 1.0
    rows, codes, squares = np.concatenate([np.empty((0, 3)), *(shift.days for shift in sound)]).T
    if len(rows) < 2 or rows.sum() == len(rows):
        return 0.0
    within = (squares - codes**2 / rows).sum() / (rows.sum() - len(rows))
    overall = (squares.sum() - codes.sum() ** 2 / rows.sum()) / (rows.sum() - 1)
    return float(max(1 - within / overall, 0)) if overall > 0 else 0.0


def _may_rest(
    monitoring: Monitoring, shift: ColumnShift, whole: ColumnShift, sign: Sign, likeness: float, chance: float
) -> bool:
    """Whether one value could fill these rows by chance, given that those of a day share its weather or season."""
    if sign.kind != "stuck":
        return False
    if not len(shift.days) or (whole.daily_bins is None and not monitoring.periods):
        return sign.before >= _NEARLY_ALL
    if (daily_bins := whole.daily_bins) is None:
        worth = shift.rows_after / (1 + likeness * (float(shift.days[:, 0].mean()) - 1))
    elif changes := int(np.count_nonzero(np.diff(daily_bins))):
        worth = len(shift.days) * changes / (len(daily_bins) - 1)
    elif sign.before >= _STUCK:
        worth = len(shift.days)
    else:
        return False  # it never changes, so nothing shows that it goes with the calendar
    return replace(shift, rows_after=max(worth, 1)).of_share(sign.before, sign.after).p_value >= chance


def _sign(shift: ColumnShift, chance: float) -> Sign | None:
    emptiest = max(shift.before[-1], shift.swing.emptiest if shift.swing else 0)
    if sign := _risen("empty", shift, emptiest, shift.after[-1], chance):
        return replace(sign, before=float(shift.before[-1]))
    if not (shift.before[:-1].any() and shift.after[:-1].any()) or shift.signed.follows_time:
        return None
    # The rest are about the rows that are filled.
    filled_before, filled_after = float(shift.before[:-1].sum()), float(shift.after[:-1].sum())
    filled = replace(
        shift,
        before=shift.before[:-1] / filled_before,
        after=shift.after[:-1] / filled_after,
        rows_before=shift.rows_before * filled_before,
        rows_after=shift.rows_after * filled_after,
    )
    return _new_levels(shift, filled, chance) or _stuck(filled, chance) or _other_unit(filled, chance)


def _risen(kind: Kind, shift: ColumnShift, before: float, after: float, chance: float) -> Sign | None:
    limit = _LEAST_NEW if before <= _NEARLY_NEVER else max(before + _LEAST_LOST * (1 - before), _halfway(before))
    is_raised = after >= limit and after > before and shift.of_share(before, after).p_value < chance
    return Sign(kind, float(before), float(after), float(limit)) if is_raised else None


def _halfway(before: float) -> float:
    """A share that was already large can rise a good deal with the population. It must double, or halve the rest."""
    return min(2 * before, 1 - _LEFT_VARYING * (1 - before))


def _new_levels(shift: ColumnShift, filled: ColumnShift, chance: float) -> Sign | None:
    if shift.signed.kind != "category":
        return None
    if sign := _risen("new levels", shift, shift.signed.unknown, shift.unknown, chance):
        return sign
    before, after = filled.before[-1], filled.after[-1]
    # Small levels are pooled with new ones, so where they were many, the named levels must all but vanish.
    if before <= _FEW_SMALL_LEVELS or 1 - after <= _LEFT_VARYING * (1 - before):
        return _risen("new levels", filled, before, after, chance)
    return None


def _stuck(filled: ColumnShift, chance: float) -> Sign | None:
    place = int(filled.after.argmax())
    if filled.lowest is None or filled.highest is None:
        is_one_value = place < len(filled.signed.levels)
    else:
        is_one_value = filled.lowest[place] == filled.highest[place]
    before, after = min(float(filled.before[place]), filled.signed.commonest), float(filled.after[place])
    limit = max(_STUCK, 1 - _LEFT_VARYING * (1 - filled.signed.commonest))
    # A bin of many values may fill a season, but one of those values may not.
    has_own_bin = filled.signed.commonest >= _STUCK * filled.before[place]
    if has_own_bin and filled.swing and filled.swing.fullest >= limit:
        return None
    if not is_one_value or after < limit - 1e-9 or filled.signed.commonest == 1:
        return None
    return Sign("stuck", before, after, limit, place) if filled.of_share(before, after).p_value < chance else None


def _other_unit(filled: ColumnShift, chance: float) -> Sign | None:
    """A change of unit moves the logarithms of the sizes, and leaves their spread as it was."""
    signed = filled.signed
    if filled.log_mean is None or filled.log_spread is None or signed.log_mean is None or signed.log_spread is None:
        return None
    move = filled.log_mean - signed.log_mean
    limit = min(math.log(_PLAIN_FACTOR), max(math.log(_LEAST_FACTOR), _SPREADS_APART * signed.log_spread))
    # Sizes can span many powers of ten, so their spread is itself uncertain.
    room = (
        _SAME_SPREAD * (1 + 4 / np.sqrt(min(filled.rows_before, filled.rows_after)))
        if abs(move) < 2 * math.log(_PLAIN_FACTOR)
        else 2 * _SAME_SPREAD
    )
    is_as_spread = (
        filled.log_spread <= room * signed.log_spread + 1e-6 and signed.log_spread <= room * filled.log_spread + 1e-6
    )
    seasonal = np.clip(move, *filled.swing.log_moves) if filled.swing else 0.0
    if abs(move - seasonal) >= limit and is_as_spread and filled.p_value < chance:
        return Sign("unit", 1.0, math.exp(move), math.exp(math.copysign(limit, move)))
    return None
