"""Round values: two significant digits, or more where a column's values lie close together."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats

_FINEST_STEP, _WIDEST_STEP = 1 / 100, 1 / 20  # of the spread
_PRECISION = 1e-12  # relative


@dataclass(frozen=True)
class Rounding:
    spread: float  # such as the interquartile range
    median: float
    whole: bool

    def step(self, number: float, finer: int = 1) -> float:
        """The gap between round values near this number: 1 or 5 times a power of ten."""
        two_digits = _power_of_ten(abs(number)) / 10 if number else 0.0
        # Far out in a long tail, values lie far apart.
        widest = _WIDEST_STEP * max(self.spread, abs(number - self.median))
        wanted = min(max(two_digits, _FINEST_STEP * self.spread), widest) / finer
        wanted = max(wanted, _PRECISION * abs(number), float(self.whole))
        power = _power_of_ten(wanted)
        return 5 * power if wanted >= 5 * power else power

    def between(self, low: float, high: float, finer: int = 1) -> Floats:
        """The round values from `low` to `high`, in order."""
        values = []
        step = self.step(low, finer)
        value = _multiple(math.ceil(round(low / step, 6)), step)
        while value <= high:
            values.append(value)
            step = self.step(value, finer)
            value = _multiple(math.floor(round(value / step, 2)) + 1, step)
        return np.array([value for value in values if value >= low], float)


def _power_of_ten(size: float) -> float:
    return 10.0 ** math.floor(math.log10(size) + 1e-9)


def _multiple(count: int, step: float) -> float:
    """Without the trace that binary fractions leave: three tenths are 0.3."""
    return float(f"{count * step:.15g}")
