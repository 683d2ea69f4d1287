"""The gap in a classifier's results that two sets of rows would show through their different risk alone.

A well calibrated model errs more often where the rate is nearer a half, and finds more of the positives where it is
higher. So all rows are reweighted, by exp(tilt × the normal score of their rank), until they state each group's mean
probability in turn. Where the log-odds are normal, that is the same as shifting them all. A group with
the same mean but less telling scores is given no allowance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen import Context, shared, stats
from reportgen.arrays import Floats, Ints
from reportgen_plugins.segments.compute.groups import NamedGroup
from reportgen_plugins.segments.compute.measures import GroupMeasure, stated_risk

_BANDS = 100
_TILTS = np.linspace(-4, 4, 161)


class _Tilted(NamedTuple):
    bands: Ints  # of each row
    factors: Floats  # tilts by bands; under each, the weights add up to 1
    stated: Floats  # the mean probability under each tilt


def gap_from_risk(ctx: Context, measure: GroupMeasure, group: NamedGroup, groups: Sequence[NamedGroup]) -> float:
    """The group's expected value less the other rows', which are a mix of the same columns' other groups."""
    parts = np.zeros(ctx.n_rows, np.intp)
    alike = [one for one in groups if (one.features, one.within_range) == (group.features, group.within_range)]
    for number, one in enumerate(alike, 1):
        parts[one.rows] = number
    sizes = np.bincount(parts, ctx.weights)
    stated = np.bincount(parts, ctx.weights * stated_risk(ctx)) / np.where(sizes > 0, sizes, 1)
    tilted, weights = _tilted(ctx), measure.design.weights
    totals, masses = (
        sizes * np.interp(stated, tilted.stated, tilted.factors @ np.bincount(tilted.bands, amounts))
        for amounts in (weights * measure.values, weights)
    )
    is_own = np.arange(len(sizes)) == alike.index(group) + 1
    return float(totals[is_own].sum() / masses[is_own].sum() - totals[~is_own].sum() / masses[~is_own].sum())


@shared.memoised
def _tilted(ctx: Context) -> _Tilted:
    stated = stated_risk(ctx)
    bands = np.unique(stats.binned(stated.round(10), _BANDS), return_inverse=True)[1]
    sizes = np.bincount(bands)
    factors = np.exp(np.outer(_TILTS, ndtri((sizes.cumsum() - sizes / 2) / len(bands))))
    factors /= (factors @ np.bincount(bands, ctx.weights))[:, None]
    return _Tilted(bands, factors, factors @ np.bincount(bands, ctx.weights * stated))
