"""Which way a curve runs, and whether the raw average of the target and the owner's expectation agree with it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import fdtrc

from reportgen import Context
from reportgen.arrays import Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.curves import Curve, prediction_spread

# Sizes, as shares of the predictions' standard deviation.
_NEGLIGIBLE = 0.05
_REVERSED = 0.1  # for a curve that runs the wrong way throughout
_TURNED = 0.25  # for one that does so in part
_RAW_GAP = 0.2

_SMOOTHED_FROM = 8  # bands
_CHANCE = 0.001
FLAT = "nearly flat"

Story = Literal["opposite", "overstates", "hides", "differs"]


@dataclass(frozen=True, eq=False)
class RawTrend:
    """The target's plain average in each band, less its overall average. NaN where a band has under five rows."""

    averages: Floats
    story: Story | None  # how it departs from the curve, if it clearly does


@dataclass(frozen=True, eq=False)
class Direction:
    curve: Curve
    expected: Literal["up", "down"]
    verdict: Literal["as expected", "against", "no clear direction"]
    start: int  # the points between which it moves furthest the wrong way
    end: int
    share: float  # of rows whose own curve does so there

    @property
    def change(self) -> float:
        return float(self.curve.mean[self.end] - self.curve.mean[self.start])


def shape_of(ctx: Context, curve: Curve) -> str:
    """The mean curve in a word or three."""
    if np.ptp(curve.mean) < _NEGLIGIBLE * prediction_spread(ctx):
        return FLAT
    if curve.ordered_bands < 2:
        return "by level" if curve.column.kind == "category" else "by value"
    steps, points = _smoothed(curve, curve.mean), curve.mean[: curve.grid.ordered]
    rise, fall = _largest_fall(-steps)[0], _largest_fall(steps)[0]
    if max(rise, fall) < 0.2 * np.ptp(curve.mean):
        return "level over most rows"
    if min(rise, fall) < 0.2 * max(rise, fall):
        # Bands pool the thin stretches, in which the chart may still show a large move the other way.
        against = _largest_fall(points if rise > fall else -points)[0]
        return ("mostly " if against > np.ptp(points) / 3 else "") + ("rises" if rise > fall else "falls")
    for name, sign in (("rises, then falls", 1), ("falls, then rises", -1)):
        if _off_one_peak(sign * steps) < 0.2 * max(rise, fall) and _off_one_peak(sign * points) < np.ptp(points) / 3:
            return name
    return "up and down"


def direction_of(ctx: Context, curve: Curve, expected: Literal["up", "down"]) -> Direction:
    """Judged on bands, so that neither a forest's small steps nor a thin tail counts."""
    sign = 1 if expected == "up" else -1
    lines, smoothed = sign * _smoothed(curve, curve.ice), curve.ordered_bands >= _SMOOTHED_FROM
    steps = np.average(lines, axis=0, weights=curve.weights)
    (wrong, first, last), right = _largest_fall(steps), _largest_fall(-steps)[0]
    spread = prediction_spread(ctx)
    matters = wrong >= (_REVERSED * spread if wrong >= 4 * right else max(_TURNED * spread, 0.15 * right))
    shares = curve.weights / curve.weights.sum()
    error = np.linalg.norm(shares * (lines[:, first] - lines[:, last] - wrong))

    # The exact turning points lie in those two bands or, after smoothing, next to them.
    heights = sign * curve.mean[: curve.grid.ordered]
    near = np.flatnonzero(np.abs(curve.band_of[: len(heights)] - (first + last) / 2) <= (last - first) / 2 + smoothed)
    _, start, end = _largest_fall(heights[near] if wrong else heights[:1])
    start, end = int(near[start]), int(near[end])
    share = float(np.average(sign * (curve.ice[:, end] - curve.ice[:, start]) < 0, weights=curve.weights))
    if matters and wrong > 4 * error:
        return Direction(curve, expected, "against", start, end, share)
    agrees = right > max(2 * wrong, _NEGLIGIBLE * spread)
    return Direction(curve, expected, "as expected" if agrees else "no clear direction", start, end, share)


def raw_trend(ctx: Context, curve: Curve, tested: int) -> RawTrend:
    """`tested` is the number of columns compared in this way."""
    observed, weights, points = ctx.observed[curve.counted], ctx.weights[curve.counted], curve.grid.point_of
    observed, weights, band = observed[points >= 0], weights[points >= 0], curve.band_of[points[points >= 0]]
    observed = observed - np.average(observed, weights=weights)
    totals = np.bincount(band, weights)
    raw, modelled = np.bincount(band, weights * observed) / totals, curve.by_band(curve.centred(curve.mean))
    averages = np.where(np.bincount(band) >= FEWEST_ROWS, raw, np.nan)
    count, spare = len(raw), len(band) - len(raw)
    if count < 2 or spare < 30:
        return RawTrend(averages, None)

    def variance(values: Floats) -> float:
        return float(np.average(np.square(values), weights=totals))

    # Each band's own scatter, or the pooled one if that is larger: a few rows may agree by luck.
    squares = np.square(observed - raw[band])
    pooled = np.average(squares, weights=weights) * len(band) / spare * np.bincount(band, weights**2)
    errors = np.maximum(np.bincount(band, weights**2 * squares), pooled) / totals**2 + 1e-300
    noise = variance(np.sqrt(errors))

    def is_clear(values: Floats) -> bool:
        statistic = variance(values) / noise * count / (count - 1)
        return bool(fdtrc(count - 1, spare, statistic) < _CHANCE / tested)

    spread = prediction_spread(ctx)
    if not is_clear(raw - modelled) or variance(raw - modelled) - noise < (_RAW_GAP * spread) ** 2:
        return RawTrend(averages, None)
    raw_size, size = variance(raw) ** 0.5, variance(modelled) ** 0.5
    together = np.average(raw * modelled, weights=totals)
    story: Story | None = None
    if size < 0.15 * raw_size:
        story = "overstates"
    elif raw_size < 0.3 * size:
        story = "hides"
    elif is_clear(raw) and together < 0.3 * raw_size * size:
        story = "opposite" if together < -0.5 * raw_size * size else "differs"
    return RawTrend(averages, story)


def _smoothed(curve: Curve, values: Floats) -> Floats:
    """Curves by their ordered bands, each averaged with its neighbours if there are many."""
    steps = curve.by_band(values)[..., : curve.ordered_bands]
    return uniform_filter1d(steps, 3, mode="nearest") if curve.ordered_bands >= _SMOOTHED_FROM else steps


def _off_one_peak(heights: Floats) -> float:
    """The largest move that is against a rise to the highest point and a fall from it."""
    top = heights.argmax()
    return max(_largest_fall(heights[: top + 1])[0], _largest_fall(-heights[top:])[0])


def _largest_fall(steps: Floats) -> tuple[float, int, int]:
    """Its size, and where it starts and ends."""
    falls = np.maximum.accumulate(steps) - steps
    end = int(falls.argmax())
    return float(falls[end]), int(steps[: end + 1].argmax()), end
