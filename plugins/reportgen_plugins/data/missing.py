"""Whether the target differs where a column is missing, and whether the predictions follow."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportgen import Context, shared
from reportgen.arrays import Bools, Floats
from reportgen.stats import variance

FEWEST = 10  # rows on each side
_MATTERS = 0.25  # standard deviations of the target
_ALIKE = 0.8
_MISSED = 0.5  # of the gap
_MOST_ROWS, _MOST_CLASSES = 50_000, 10


@dataclass(frozen=True, eq=False)
class Gap:
    """Means where the columns are missing and where they are filled in."""

    features: tuple[Hashable, ...]  # they are missing in the same rows
    missing: Bools
    output: int | None  # the class whose share is compared
    observed: tuple[float, float]
    predicted: tuple[float, float]
    errors: float  # the gap in standard errors
    matters: bool
    missed: bool


def gaps(ctx: Context, features: Sequence[Hashable]) -> list[Gap]:
    """For each pattern of missing cells with enough rows on both sides; those that the model misses first."""
    rows = ctx.sample("missing", _MOST_ROWS)
    empty = ctx.X[list(features)].iloc[rows].isna().to_numpy(bool)
    patterns: dict[bytes, list[int]] = {}
    for at in np.flatnonzero(np.minimum(empty.sum(axis=0), (~empty).sum(axis=0)) >= FEWEST):
        patterns.setdefault(empty[:, at].tobytes(), []).append(int(at))
    if not patterns:
        return []
    outputs, observed, predicted = _outcomes(ctx)
    observed, predicted, weights = observed[rows], predicted[rows], ctx.weights[rows]
    tests = len(patterns) * len(outputs)
    clear, very_clear = -ndtri(0.005 / tests), -ndtri(0.001 / tests)
    spread = np.sqrt(variance(observed, weights))

    found = []
    for members in patterns.values():
        missing = empty[:, members[0]]
        seen, errors = _compare(observed, weights, missing)
        best = int(errors.argmax())
        expected, _ = _compare(predicted[:, [best]], weights, missing)
        residual, residual_errors = _compare((observed - predicted)[:, [best]], weights, missing)
        gap, unmet = seen[0, best] - seen[1, best], residual[0, 0] - residual[1, 0]
        matters = bool(errors[best] > clear and abs(gap) >= _MATTERS * spread[best])
        short = matters and unmet / gap >= _MISSED and abs(unmet) >= _MATTERS * spread[best]
        found.append(
            Gap(
                tuple(features[at] for at in members),
                missing,
                outputs[best],
                (seen[0, best], seen[1, best]),
                (expected[0, 0], expected[1, 0]),
                float(errors[best]),
                matters,
                bool(short and residual_errors[0] > very_clear),
            )
        )
    return sorted(found, key=lambda gap: (not gap.missed, not gap.matters, -round(gap.errors, 6)))


def distinct(found: Sequence[Gap], most: int) -> list[Gap]:
    """The first few, less those that are missing in much the same rows as an earlier one, or in all the others."""
    kept: list[Gap] = []
    for gap in found:
        if len(kept) < most and all(abs(np.corrcoef(gap.missing, other.missing)[0, 1]) < _ALIKE for other in kept):
            kept.append(gap)
    return kept


def _outcomes(ctx: Context) -> tuple[list[int | None], Floats, Floats]:
    """A column for the explained outcome or, with many classes, for each of the commonest."""
    if ctx.task != "multiclass":
        output = None if ctx.task == "regression" else ctx.explainer.output_index
        return [output], ctx.observed[:, None], shared.predictions(ctx)[:, None]
    classes = np.argsort(-np.bincount(ctx.truth.astype(np.intp)), kind="stable")[:_MOST_CLASSES]
    return classes.tolist(), (ctx.truth[:, None] == classes).astype(float), shared.predictions_all(ctx)[:, classes]


def _compare(values: Floats, weights: Floats, missing: Bools) -> tuple[Floats, Floats]:
    """The two sides' means, and their distance in standard errors.

    A small side may happen to be all alike, so its variance is taken to be no less than that of all rows.
    """
    overall, means, noise = variance(values, weights), [], np.zeros(values.shape[1])
    for side in (missing, ~missing):
        means.append(np.average(values[side], axis=0, weights=weights[side]))
        crowding = np.square(weights[side] / weights[side].sum()).sum()
        noise += np.maximum(variance(values[side], weights[side]), overall) * crowding
    varies = np.ptp(values, axis=0) > 0
    return np.array(means), np.abs(means[0] - means[1]) * varies / np.sqrt(np.where(noise > 0, noise, 1))
