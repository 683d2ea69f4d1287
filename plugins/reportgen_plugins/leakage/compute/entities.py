"""Whether a column comes close to the target only because the entities differ so much."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen_plugins.leakage.compute import fits
from reportgen_plugins.leakage.compute.sample import PooledRows

_MOST_LEFT_BY_MEANS = 0.2
_LEAK_WITHIN = 0.1
_ROUNDING_ERROR = 1e-9


class EntityLevels(NamedTuple):
    left_by_means: float  # of the target's variance
    left_within: float  # of that remainder, once the columns are known too


def entity_levels(
    sample: PooledRows, positions: tuple[int, ...], fit: fits.TargetFit, limit: float, critical_z: float
) -> EntityLevels | None:
    """None unless the entities' means account for the fit, and the columns give little away within entities."""
    if sample.is_class or sample.entities is None:
        return None
    _, codes, sizes = np.unique(sample.entities, return_inverse=True, return_counts=True)
    recurs = sizes[codes] > 1
    rows = replace(sample.part(recurs), entities=None)
    if not rows.is_large_enough:
        return None
    codes = np.unique(codes[recurs], return_inverse=True)[1]
    left_by_means = fits.look_up(rows, codes)
    # A target that never varies within an entity has nothing but its level to give away.
    if not _ROUNDING_ERROR < left_by_means <= _MOST_LEFT_BY_MEANS:
        return None

    def demeaned(values: Floats) -> Floats:
        weights = rows.weights * np.isfinite(values)
        sums = np.bincount(codes, weights * np.where(weights > 0, values, 0))
        return values - (sums / np.maximum(np.bincount(codes, weights), 1e-300))[codes]

    cells = np.column_stack(
        [rows.cells[:, at] if rows.is_text[at] else demeaned(rows.cells[:, at]) for at in positions]
    )
    within = replace(rows, cells=cells, is_text=rows.is_text[list(positions)], truth=demeaned(rows.target[:, 0]))
    left_within = fits.of_columns(within, range(len(positions)), critical_z).unexplained
    # Taking out the means bends a product or a curve, so the fit across entities counts too, on its own scale.
    scale = replace(rows, truth=rows.ranks[:, 0]) if fit.form == "order" else rows
    across = fits.of_columns(scale, positions, critical_z).unexplained / fits.look_up(scale, codes)
    left_within = min(left_within, across, 1.0)
    return EntityLevels(left_by_means, left_within) if left_within > max(_LEAK_WITHIN, limit) else None
