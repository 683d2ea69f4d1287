"""Which way a curve runs, and whether the raw average of the target and the owner's expectation agree with it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import fdtrc

from reportgen import Context, metrics, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.compute.curves import IceCurves
from reportgen_plugins.dependence.compute.tails import moving_tails

# Sizes, as shares of the predictions' standard deviation.
_NEGLIGIBLE = 0.05
_REVERSED = 0.1  # for a curve that runs the wrong way throughout
_TURNED = 0.25  # for one that does so in part
LEAST_RAW_GAP = 0.2

# Moves the wrong way, as multiples of the largest move the right way.
_THROUGHOUT = 4
_IN_PART = 0.15
_AGREEING = 0.5  # at most
_CLEAR = 4  # standard errors

_SLIGHT = 0.2  # of a curve's largest move
# Of its range.
_NOTICEABLE = 0.1
_TURNS_BACK = 0.2
_VISIBLE = 1 / 3
_UNDOES = 0.5  # a curve that moves so far the other way does not "mostly" run one way
_SMOOTHED_FROM = 8  # bands

# The raw trend against the curve.
_CHANCE = 0.001
_FEWEST_DEGREES_OF_FREEDOM = 30
_OVERSTATED = 0.15  # the curve's size over the raw trend's
_HIDDEN = 0.3  # the raw trend's size over the curve's
_UNLIKE = 0.3  # correlation
_OPPOSITE = -0.5
_UNACCOUNTED = 1 / 3  # of the gap: the most that the predictions may leave, if other columns are to account for it
_MOSTLY = 0.5  # of the gap's square: the same, if what they leave may be chance
_CHANCE_OF_THE_REST = 0.01
_MAIN_CAUSE = 0.5  # of the gap
_FEWEST_FOR_A_CAUSE = 30  # rows

FLAT = "nearly flat"
MANY_LEFT_OUT = 0.03  # of the rows

Verdict = Literal["as expected", "against", "no clear direction"]
Story = Literal["opposite", "overstates", "hides", "differs"]
Reproduced = Literal["little", "most", "enough"]  # with "most", the rest is beyond chance


@dataclass(frozen=True, eq=False)
class RawTrend:
    """The target's plain average in each band, less its overall average. NaN where a band has under five rows."""

    averages: Floats
    story: Story | None = None  # how it departs from the curve, if it clearly does
    gap: float = 0.0  # its RMS distance from the curve, less noise, over the standard deviation of the predictions
    reproduced: Reproduced = "little"  # of that gap, by the rows' own predictions, and so by other columns
    cause: Hashable | None = None  # the one of those whose contributions make most of it


@dataclass(frozen=True, eq=False)
class DirectionCheck:
    curve: IceCurves
    expected: Literal["up", "down"]
    verdict: Verdict
    start: int  # the points between which it moves furthest the wrong way
    end: int
    share: float  # of rows whose own curve does so there
    wrong_move: float  # the size of that move in the smoothed curve
    limit: float  # from which such a move counts

    @property
    def change(self) -> float:
        return float(self.curve.mean[self.end] - self.curve.mean[self.start])


def shape_of(ctx: Context, curve: IceCurves) -> str:
    """The mean curve in a few words, which say so if they do not hold for the rows that it leaves out."""
    shape = _shape_on_grid(ctx, curve)
    if curve.column.kind == "category":
        return f"{shape} among the commonest levels" if curve.share_left_out >= MANY_LEFT_OUT else shape
    if any(not _carries_on(shape, tail.rise, is_upper=tail.is_upper) for tail in moving_tails(ctx, curve)):
        return f"{shape}, except at extreme values"
    return shape


def _carries_on(shape: str, rise: float, *, is_upper: bool) -> bool:
    """Whether a move beyond one end goes the way that the shape gives for that end."""
    leg = shape.removeprefix("mostly ").split(", then ")[-1 if is_upper else 0]
    return leg in ("up and down", "by value", "rises" if rise > 0 else "falls")


def _shape_on_grid(ctx: Context, curve: IceCurves) -> str:
    if curve.span < _NEGLIGIBLE * shared.prediction_spread(ctx):
        return FLAT
    if curve.ordered_bands < 2:
        return "by level" if curve.column.kind == "category" else "by value"
    steps = _smoothed(curve, curve.mean)
    points = curve.mean[: curve.grid.ordered]
    rise, fall = _largest_fall(-steps)[0], _largest_fall(steps)[0]
    if max(rise, fall) < _SLIGHT * curve.span:
        return "level over most rows"
    if min(rise, fall) < _SLIGHT * max(rise, fall):
        # Bands pool the thin stretches, in which the chart may still show a large move the other way.
        shape, sign = ("rises", 1) if rise > fall else ("falls", -1)
        heights = sign * points
        if _largest_fall(heights)[0] <= _NOTICEABLE * np.ptp(heights):
            return shape
        if _falls_from_one_peak(heights):
            return "rises, then falls" if sign > 0 else "falls, then rises"
        if _falls_from_one_peak(-heights[::-1]):
            return "falls, then rises" if sign > 0 else "rises, then falls"
        return f"mostly {shape}" if _largest_fall(heights)[0] < _UNDOES * np.ptp(heights) else _turns(points)
    for name, sign in (("rises, then falls", 1), ("falls, then rises", -1)):
        bands_agree = _off_one_peak(sign * steps) < _SLIGHT * max(rise, fall)
        if bands_agree and _off_one_peak(sign * points) < _VISIBLE * np.ptp(points):
            return name
    return "up and down"


def _turns(points: Floats) -> str:
    """One turn, if both ends lie far from it and no other move is as large."""
    far = _UNDOES * np.ptp(points)
    for name, heights in (("rises, then falls", points), ("falls, then rises", -points)):
        if _off_one_peak(heights) < far <= heights.max() - heights[[0, -1]].max():
            return name
    return "up and down"


def direction_of(ctx: Context, curve: IceCurves, expected: Literal["up", "down"]) -> DirectionCheck:
    """Judged on bands, so that neither a forest's small steps nor a thin tail counts."""
    sign = 1 if expected == "up" else -1
    lines = sign * _smoothed(curve, curve.ice)
    steps = np.average(lines, axis=0, weights=curve.weights)
    wrong_move, first_band, last_band = _largest_fall(steps)
    right_move = _largest_fall(-steps)[0]
    spread = shared.prediction_spread(ctx)
    if wrong_move >= _THROUGHOUT * right_move:
        limit = _REVERSED * spread
    else:
        limit = max(_TURNED * spread, _IN_PART * right_move)
    error = metrics.mean(lines[:, first_band] - lines[:, last_band], ctx.design[curve.rows]).error

    verdict: Verdict = "no clear direction"
    if wrong_move >= limit and wrong_move > _CLEAR * error:
        verdict = "against"
    elif wrong_move < _AGREEING * right_move and right_move > _NEGLIGIBLE * spread:
        verdict = "as expected"

    # The exact turning points lie in those two bands or, after smoothing, next to them.
    heights = sign * curve.mean[: curve.grid.ordered]
    bands = curve.band_of[: len(heights)]
    slack = 1 if curve.ordered_bands >= _SMOOTHED_FROM else 0
    near = np.flatnonzero((bands >= first_band - slack) & (bands <= last_band + slack))
    _, start, end = _largest_fall(heights[near] if wrong_move else heights[:1])
    start, end = int(near[start]), int(near[end])
    share = float(
        np.average(sign * (curve.ice[:, end] - curve.ice[:, start]) < 0, weights=ctx.design.row_weights[curve.rows])
    )
    return DirectionCheck(
        curve, expected, verdict, start=start, end=end, share=share, wrong_move=wrong_move, limit=limit
    )


def raw_trend(ctx: Context, curve: IceCurves, n_tests: int) -> RawTrend:
    """An F test of the bands' raw means against the curve. `n_tests` is the number of charts compared in this way."""
    on_grid = curve.grid.point_of >= 0
    band = curve.band_of[curve.grid.point_of[on_grid]]
    design = ctx.design[curve.counted[on_grid]]
    weights = design.weights
    observed = ctx.observed[curve.counted[on_grid]]
    observed = observed - np.average(observed, weights=weights)
    totals = np.bincount(band, weights)
    raw = np.bincount(band, weights * observed) / totals
    modelled = curve.by_band(curve.centred(curve.mean))
    n_bands = len(raw)
    averages = np.where([design[band == code].units >= FEWEST_ROWS for code in range(n_bands)], raw, np.nan)
    degrees_of_freedom = len(band) - n_bands
    if n_bands < 2 or degrees_of_freedom < _FEWEST_DEGREES_OF_FREEDOM:
        return RawTrend(averages)

    def mean_square(values: Floats) -> float:
        return float(np.average(np.square(values), weights=totals))

    noise = _noise_of_means(observed - raw[band], band, design)
    if design.entities is not None:
        degrees_of_freedom = min(degrees_of_freedom, max(design.units - n_bands, 1))

    def is_clear(values: Floats, noise: float = noise, chance: float = _CHANCE / n_tests) -> bool:
        statistic = mean_square(values) / noise * n_bands / (n_bands - 1)
        return bool(fdtrc(n_bands - 1, degrees_of_freedom, statistic) < chance)

    gap = max(mean_square(raw - modelled) - noise, 0) ** 0.5 / shared.prediction_spread(ctx)
    if not is_clear(raw - modelled) or gap < LEAST_RAW_GAP:
        return RawTrend(averages)
    raw_size, curve_size = mean_square(raw) ** 0.5, mean_square(modelled) ** 0.5
    covariance = np.average(raw * modelled, weights=totals)
    story: Story | None = None
    if curve_size < _OVERSTATED * raw_size:
        story = "overstates"
    elif raw_size < _HIDDEN * curve_size:
        story = "hides"
    elif is_clear(raw) and covariance < _UNLIKE * raw_size * curve_size:
        story = "opposite" if covariance < _OPPOSITE * raw_size * curve_size else "differs"
    predicted = shared.predictions(ctx)[curve.counted[on_grid]]
    errors = observed - (predicted - np.average(predicted, weights=weights))
    missed = np.bincount(band, weights * errors) / totals
    left = (mean_square(missed) - noise) / (mean_square(raw - modelled) - noise)
    if left > _MOSTLY:
        return RawTrend(averages, story, gap)
    rest_is_clear = is_clear(missed, _noise_of_means(errors - missed[band], band, design), _CHANCE_OF_THE_REST)
    reproduced: Reproduced = "most" if rest_is_clear and left > _UNACCOUNTED**2 else "enough"
    return RawTrend(averages, story, gap, reproduced, _main_cause(ctx, curve, raw - modelled) if story else None)


def _noise_of_means(residuals: Floats, band: Ints, design: metrics.Design) -> float:
    """The variance of a band's mean, on average over the rows, from their distances to those means."""
    weights, squares = design.weights, np.square(residuals)
    totals = np.bincount(band, weights)
    # Each band's own scatter, or the pooled one if that is larger: a few rows may agree by luck.
    pooled = (
        np.average(squares, weights=weights) * len(band) / (len(band) - len(totals)) * np.bincount(band, weights**2)
    )
    variances = np.maximum(np.bincount(band, weights**2 * squares), pooled) / totals**2 + 1e-300
    if design.entities is not None:
        variances *= _design_effect(weights * residuals, band, design.entities)
    return float(np.average(variances, weights=totals))


def _main_cause(ctx: Context, curve: IceCurves, gaps: Floats) -> Hashable | None:
    """The other column whose contributions clearly follow the bands' gaps, and make up half of them or more."""
    sample = shared.explained(ctx)
    point_of = np.full(ctx.n_rows, -1)
    point_of[curve.counted] = curve.grid.point_of
    on_grid = point_of[sample.rows] >= 0
    rows = sample.rows[on_grid]
    own_gaps = gaps[curve.band_of[point_of[rows]]]
    if len(rows) < _FEWEST_FOR_A_CAUSE or not np.ptp(own_gaps):
        return None
    contributions = sample.contributions.values
    slopes = {
        name: stats.slope(own_gaps, contributions[name].to_numpy()[on_grid], ctx.design[rows])
        for name in shared.columns_that_matter(ctx)
        if name != curve.column.name
    }
    clear = [name for name, slope in slopes.items() if slope.value >= _MAIN_CAUSE and slope.interval(0.95)[0] > 0]
    return max(clear, key=lambda name: slopes[name].value, default=None)


def _design_effect(residuals: Floats, band: Ints, entities: Ints) -> float:
    """How many times the variance of the bands' means grows when each entity's residuals in a band add up first."""
    _, cells = np.unique(entities * (band.max() + 1) + band, return_inverse=True)
    return max(float(np.square(np.bincount(cells, residuals)).sum() / (np.square(residuals).sum() or 1)), 1.0)


def _smoothed(curve: IceCurves, values: Floats) -> Floats:
    """Curves by their ordered bands, each averaged with its neighbours if there are many."""
    steps = curve.by_band(values)[..., : curve.ordered_bands]
    return uniform_filter1d(steps, 3, mode="nearest") if curve.ordered_bands >= _SMOOTHED_FROM else steps


def _falls_from_one_peak(heights: Floats) -> bool:
    """Whether it ends well below its only peak, and over more than one step."""
    span = np.ptp(heights)
    steps_down = len(heights) - 1 - heights.argmax()
    return bool(
        steps_down > 1
        and _off_one_peak(heights) < _NOTICEABLE * span
        and heights.max() - heights[-1] > _TURNS_BACK * span
    )


def _off_one_peak(heights: Floats) -> float:
    """The largest move that is against a rise to the highest point and a fall from it."""
    top = heights.argmax()
    return max(_largest_fall(heights[: top + 1])[0], _largest_fall(-heights[top:])[0])


def _largest_fall(steps: Floats) -> tuple[float, int, int]:
    """Its size, and where it starts and ends."""
    falls = np.maximum.accumulate(steps) - steps
    end = int(falls.argmax())
    return float(falls[end]), int(steps[: end + 1].argmax()), end
