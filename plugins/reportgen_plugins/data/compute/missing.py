"""Whether the target differs where a column is missing, and whether the predictions follow."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from reportgen import Context, metrics, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import effective_rows
from reportgen.privacy import FEWEST_ROWS
from reportgen.stats import quantile, variance

FEWEST_ON_A_SIDE = 10
LEAST_GAP = 0.25  # standard deviations of the target
_MOST_SPREAD_OF_A_RATE = 2  # times the rate itself: rare events vary so much that no gap would count
_LEAST_SHARE_MISSED = 0.5  # of the gap
# Two-sided, over all the tests together.
_CHANCE_OF_A_GAP = 0.01
_CHANCE_OF_A_MISS = 0.002
_CHANCE_OF_A_HINT = 0.05
_MOST_ROWS = 50_000
_MOST_CLASSES = 10


@dataclass(frozen=True)
class SideMeans:
    missing: float
    filled: float
    z_score: float  # their distance in standard errors

    @property
    def gap(self) -> float:
        return self.missing - self.filled


@dataclass(frozen=True, eq=False)
class MissingPattern:
    """Columns that are missing in the same rows, and the means in those rows and in the rest."""

    features: tuple[Hashable, ...]
    rows: Bools  # of the sample
    class_index: int | None  # the class whose share is compared
    observed: SideMeans
    predicted: SideMeans
    residual: SideMeans
    target_spread: float  # its standard deviation, or less for a rare event
    n_tests: int

    @property
    def matters(self) -> bool:
        return self._is_clear_and_large(self.observed, _CHANCE_OF_A_GAP)

    @property
    def may_matter(self) -> bool:
        """Whether the gap is large, and clear by a laxer test than a finding needs."""
        return self._is_clear_and_large(self.observed, _CHANCE_OF_A_HINT)

    @property
    def missed(self) -> bool:
        """Whether it matters, and the residuals keep much of the gap."""
        return (
            self.matters
            and self.residual.gap / self.observed.gap >= _LEAST_SHARE_MISSED
            and self._is_clear_and_large(self.residual, _CHANCE_OF_A_MISS)
        )

    def _is_clear_and_large(self, means: SideMeans, chance: float) -> bool:
        critical_z = -ndtri(chance / 2 / self.n_tests)
        return bool(means.z_score > critical_z and abs(means.gap) >= LEAST_GAP * self.target_spread)


def missing_patterns(ctx: Context, features: Sequence[Hashable]) -> list[MissingPattern]:
    """Each pattern with enough rows on both sides; those that the model misses first."""
    rows = ctx.sample("missing", _MOST_ROWS)
    is_missing = ctx.X[list(features)].iloc[rows].isna().to_numpy(bool)
    smaller_side = np.minimum(is_missing.sum(axis=0), (~is_missing).sum(axis=0))
    design = ctx.design[rows]
    alike: dict[bytes, list[int]] = {}
    for position in np.flatnonzero(smaller_side >= FEWEST_ON_A_SIDE):
        missing = is_missing[:, position]
        if design.entities is None or min(design[missing].units, design[~missing].units) >= FEWEST_ROWS:
            alike.setdefault(missing.tobytes(), []).append(int(position))
    if not alike:
        return []
    class_indices, all_observed, all_predicted = _outputs(ctx)
    observed, predicted = all_observed[rows], all_predicted[rows]
    spreads = np.sqrt(variance(observed, design.weights))
    if ctx.predicts.is_class or ctx.use.exposure is not None:
        rates = np.average(np.abs(observed), axis=0, weights=design.weights)
        rarer = np.minimum(rates, 1 - rates) if ctx.predicts.is_class else rates
        spreads = np.minimum(spreads, _MOST_SPREAD_OF_A_RATE * rarer)

    patterns = []
    for positions in alike.values():
        missing = is_missing[:, positions[0]]
        by_output = _side_means(ctx, rows, observed, missing)
        clearest = int(np.argmax([means.z_score for means in by_output]))
        residuals = observed[:, clearest] - predicted[:, clearest]
        patterns.append(
            MissingPattern(
                features=tuple(features[position] for position in positions),
                rows=missing,
                class_index=class_indices[clearest],
                observed=by_output[clearest],
                predicted=_side_means(ctx, rows, predicted[:, [clearest]], missing)[0],
                residual=_residual_sides(ctx, rows, residuals, missing),
                target_spread=float(spreads[clearest]),
                n_tests=len(alike) * len(class_indices),
            )
        )
    return sorted(patterns, key=lambda each: (not each.missed, not each.matters, -round(each.observed.z_score, 6)))


def compares_classes(ctx: Context) -> bool:
    """Whether there are so many classes that each pattern has its own to speak of."""
    return len(ctx.predicts.classes) > 2


def _outputs(ctx: Context) -> tuple[list[int | None], Floats, Floats]:
    """Classes, outcomes and predictions (rows by outputs): the explained one, or the commonest of many classes."""
    if not compares_classes(ctx):
        class_index = ctx.predicts.index if ctx.predicts.is_class else None
        return [class_index], ctx.observed[:, None], shared.predictions(ctx)[:, None]
    classes = np.argsort(-np.bincount(ctx.truth.astype(np.intp)), kind="stable")[:_MOST_CLASSES]
    return classes.tolist(), (ctx.truth[:, None] == classes).astype(float), shared.predictions_all(ctx)[:, classes]


def _residual_sides(ctx: Context, rows: Ints, residuals: Floats, missing: Bools) -> SideMeans:
    """Their means. For a model that aims at a quantile: that quantile, with a test of the shares covered."""
    if (level := ctx.predicts.quantile_aimed_at) is None:
        return _side_means(ctx, rows, residuals[:, None], missing)[0]
    (covered,) = _side_means(ctx, rows, (residuals[:, None] <= 0).astype(float), missing)
    sides = [float(quantile(residuals[side], level, ctx.weights[rows][side])) for side in (missing, ~missing)]
    return SideMeans(sides[0], sides[1], covered.z_score)


def _side_means(ctx: Context, rows: Ints, values: Floats, missing: Bools) -> list[SideMeans]:
    """For each column of `values`. The gap's variance is Σ max(s²_side, s²_all) / n_side.

    A small side may happen to be all alike, so its variance is taken to be no less than that of all rows.
    """
    design = ctx.design[rows]
    weights = design.weights
    overall_variance = variance(values, weights)
    gap_variance = np.zeros(values.shape[1])
    means = []
    for side in (missing, ~missing):
        means.append(np.average(values[side], axis=0, weights=weights[side]))
        gap_variance += np.maximum(variance(values[side], weights[side]), overall_variance) / effective_rows(
            weights[side]
        )
    gaps = np.where(np.ptp(values, axis=0) > 0, np.abs(means[0] - means[1]), 0)
    z_scores = gaps / np.sqrt(np.where(gap_variance > 0, gap_variance, 1))
    if design.entities is not None:
        clustered = [metrics.mean(one, design * missing) - metrics.mean(one, design * ~missing) for one in values.T]
        z_scores = np.minimum(z_scores, list(map(_as_z_score, clustered)))
    return [SideMeans(*figures) for figures in np.column_stack([*means, z_scores]).tolist()]


def _as_z_score(gap: metrics.Estimate) -> float:
    """The normal score with the same p-value as its t statistic."""
    return float(-ndtri(stdtr(gap.degrees_of_freedom, -abs(gap.value) / gap.error))) if gap.error else np.inf
