"""Where a column's outermost splits lie, in the user's own units."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.frames import dense
from reportgen.explainer.routes.encoding import encoded_grid
from reportgen.kinds import Storage
from reportgen.models.tree_model import TreeModel

_POINTS = 65
_ROUNDS = 5


def split_range(
    trees: TreeModel, thresholds: Sequence[Floats], rows: pd.DataFrame, column: int, storage: Storage
) -> tuple[float, float] | None:
    """The values of a numeric column below and above which no split tells two values apart.

    Each feature's `thresholds` are on the encoded scale, so ever finer grids are sent through the encoder.
    """
    limits = _limits(trees, thresholds, column)
    features = list(limits)
    values = storage.numbers(dense(rows.iloc[:, column]))
    values = values[np.isfinite(values)]
    if not features or not len(values):
        return None

    def crossings(grid: Floats) -> np.ndarray:
        with np.errstate(all="ignore"):
            encoded = encoded_grid(trees, rows, column, storage.native(grid))
        bins = np.array([np.searchsorted(limits[feature], encoded[:, feature]) for feature in features])
        known = ~np.isnan(encoded[:, features]).any(axis=1)
        return np.flatnonzero(np.diff(bins).any(axis=0) & known[1:] & known[:-1])

    reach = (np.ptp(values) or abs(values[0]) or 1.0) * np.geomspace(1e-3, 1e6, _POINTS)
    wide = np.unique([*values.min() - reach, *np.linspace(values.min(), values.max(), _POINTS), *values.max() + reach])
    try:
        crossed = crossings(wide)
    except (ValueError, OverflowError):  # the encoder takes only the values that it knows, or the type cannot hold them
        return None
    # A step that wraps around, such as a sine, never goes flat.
    if not len(crossed) or crossed[0] == 0 or crossed[-1] == len(wide) - 2:
        return None
    ends = []
    for end in (0, -1):
        grid, steps = wide, crossed
        for _ in range(_ROUNDS):
            grid = np.linspace(grid[steps[end]], grid[steps[end] + 1], _POINTS)
            steps = crossings(grid)
        ends.append(float(grid[steps[end]]))
    return ends[0], ends[1]


def _limits(trees: TreeModel, thresholds: Sequence[Floats], column: int) -> dict[int, Floats]:
    """The thresholds of each of the column's features. Empty if its splits have no place on its own scale."""
    if np.isin(trees.plain_source, trees.shared_with([column])).any():
        return {}
    limits = {feature: thresholds[feature] for feature in np.flatnonzero(trees.plain_source == column).tolist()}
    if trees.lookups is None:
        return limits
    terms = trees.lookups.terms
    limits = {one: np.union1d(own, terms["threshold"][terms["feature"] == one]) for one, own in limits.items()}
    # A table that is keyed by the value itself takes it for a level.
    return {} if any(np.isnan(own).any() for own in limits.values()) else limits
