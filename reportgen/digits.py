"""How many digits a value gets: enough for about a hundredth of its column's spread."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats

__all__ = ["LONG_NUMBER", "Digits", "in_full", "look_like_years"]

LONG_NUMBER = 10_000  # a whole number from here on could be a postcode or a card number
_LONG_NUMBER_PLACE = 2
_MOST_VALUES = 2000
_MOST_DIGITS = 15
_SINGLE_PRECISION = 1e-6
_ROUNDING_NOISE = 1e-12  # of the spread


@dataclass(frozen=True)
class Digits:
    """A place is a power of ten: 2 rounds to hundreds, and −1 to tenths."""

    spread: float = 0.0
    median: float = 0.0
    whole: bool = False
    one_sided: bool = True  # no two values have opposite signs

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The spread is the interquartile range: of the distinct values if that is less, as where 9999 is common."""
        finite = values[np.isfinite(values)]
        if not len(finite):
            return cls()
        ordered = np.sort(finite[:: -(-len(finite) // _MOST_VALUES)])
        distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] > ordered[:-1]]])
        ranges = [float(some[-1 - len(some) // 4] - some[len(some) // 4]) for some in (ordered, distinct)]
        return cls(
            spread=min(filter(None, ranges), default=0.0),
            median=float(ordered[len(ordered) // 2]),
            whole=not (distinct % 1).any(),
            one_sided=bool(ordered[0] >= 0 or ordered[-1] <= 0),
        )

    def significant(self, value: float, fewest: int = 2) -> int:
        """How many significant digits reach down to a hundredth of the spread."""
        if not (value and math.isfinite(value)):
            return fewest
        return min(max(_leading_place(value) - self._place(value) + 1, fewest), _MOST_DIGITS)

    def text(self, value: float) -> str:
        """For a prediction or a summary of several rows."""
        value = self._without_noise(value)
        return words.number(value, self.significant(value))

    def change_text(self, change: float, *, signed: bool = True) -> str:
        """For a difference, which needs no more than three digits however narrow the spread."""
        change = self._without_noise(change)
        return words.number(change, min(self.significant(change), 3), signed=signed)

    def coarse(self, value: float, *, keep_sign: bool = False) -> float:
        """A value that may be one row's own, as finely as a report may give it."""
        if not (value and math.isfinite(value)):
            return value
        return round(float(value), -self._coarse_place(float(value), keep_sign)) + 0.0

    def coarse_bound(self, bound: float, *, is_upper: bool) -> float:
        """`coarse`, but rounded outwards, so that it is still a bound."""
        rounded, outwards = self.coarse(bound), 1 if is_upper else -1
        if math.isclose(rounded, bound, rel_tol=_SINGLE_PRECISION) or outwards * (rounded - bound) > 0:
            return rounded
        return self.coarse(rounded + outwards * 10.0 ** self._coarse_place(bound, keep_sign=False))

    def _coarse_place(self, value: float, keep_sign: bool) -> int:
        place = self._place(value)
        if abs(value) >= LONG_NUMBER and (self.whole or value.is_integer()):
            place = max(place, _LONG_NUMBER_PLACE)
        if self.one_sided or keep_sign:  # the small values of a skewed column are not zero
            place = min(place, _leading_place(value))
        return place

    def _without_noise(self, value: float) -> float:
        """Parts that cancel leave a trace of their rounding."""
        return 0.0 if abs(value) < _ROUNDING_NOISE * self.spread else value

    def _place(self, value: float) -> int:
        if not self.spread:
            return _leading_place(value) - 2
        place = round(math.log10(self.spread / 100))
        # Far out in a long tail, values lie far apart.
        distance = abs(value - self.median)
        return max(place, _leading_place(distance) - 2) if distance else place


def in_full(value: float, *, commas: bool = True) -> str:
    """With every digit that it has, and no trailing zeros."""
    if not math.isfinite(value) or (value and not 1e-7 <= abs(value) < 1e15):
        return words.number(value, _MOST_DIGITS)
    decimals = np.format_float_positional(float(f"{value:.{_MOST_DIGITS}g}")).partition(".")[2]
    return f"{value + 0.0:{',' if commas else ''}.{len(decimals)}f}".replace("-", "−")


def look_like_years(finite: Floats) -> bool:
    """Years are written without a comma."""
    if not len(finite) or not 1800 <= finite.max() <= 2200 or (finite % 1).any():
        return False
    return bool(1800 <= np.median(finite) <= 2100)


def _leading_place(value: float) -> int:
    return math.floor(math.log10(abs(value)))
