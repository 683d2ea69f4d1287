"""How far some new rows may stray from the signed whole, since the signed rows did over as long a time."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.profile import BinsSwing, Seasons, Swing
from reportgen.workflows.monitoring.periods import months_of

_NEARLY = 0.9  # of a length
_SHORTEST = 0.5  # of the shortest signed stretch: about less, the signed rows say nothing
_DAYS_IN_MONTH = 28
_NO_SWING = BinsSwing(angle=0, fullest=0, emptiest=0)


def angle(shares: Floats, others: Floats) -> Floats:
    """Bhattacharyya's. Unlike a PSI it is a distance, and does not depend on what is made of an empty bin."""
    return np.arccos(np.minimum(np.sqrt(shares * others).sum(axis=-1), 1))


@dataclass(frozen=True)
class Leeway:
    swing: Swing | None = None
    part: float = 1.0  # of the new rows' time, that is left over from whole signed spans
    is_known: bool = False
    like_months: tuple[float, ...] = ()  # the signed mean scores of the same months, with the one before and after
    share: float = 1.0  # of the signed time, that is of the same season as these rows

    @classmethod
    def of(cls, seasons: Seasons | None, first: float, last: float) -> "Leeway":
        if seasons is None or first > last:
            return cls()
        length = last - first + seasons.step
        left = length % seasons.length
        if left >= _NEARLY * seasons.length or not left:
            return cls(is_known=True)
        if not seasons.swings:
            return cls(is_known=length > seasons.length)
        swing = next((one for one in seasons.swings if _NEARLY * one.length <= left), seasons.swings[-1])
        is_known = length >= _SHORTEST * swing.length
        return cls(
            swing,
            left / length,
            is_known,
            _like_months(seasons, first, last),
            min(max(length, swing.length) / seasons.length, 1),
        )

    def range(self, figure: str) -> tuple[float, float]:
        """The least and the most that is added to the signed figure."""
        low, high = self.swing.figures.get(figure, (0.0, 0.0)) if self.swing else (0.0, 0.0)
        return self.part * low, self.part * high

    def covers(self, figure: str) -> bool:
        return self.is_known and (self.swing is None or figure in self.swing.figures)

    def of_bins(self, name: str, *, is_column: bool) -> BinsSwing:
        if self.swing is None:
            return _NO_SWING
        own = (self.swing.columns if is_column else self.swing.shares).get(name, _NO_SWING)
        return (
            own
            if self.part == 1
            else BinsSwing(angle=self.part * own.angle, fullest=0, emptiest=self.part * own.emptiest)
        )


def _like_months(seasons: Seasons, first: float, last: float) -> tuple[float, ...]:
    """A season comes early or late, so a month's neighbours count too. Weeks stray further than months do."""
    if not seasons.months or last - first + seasons.step < _NEARLY * _DAYS_IN_MONTH:
        return ()
    start, end = months_of(np.array([first, last]))
    means = [seasons.months[month % 12] for month in range(start - 1, end + 2)]
    return () if None in means else tuple(mean for mean in means if mean is not None)
