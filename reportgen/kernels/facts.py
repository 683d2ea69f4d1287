"""What can be read from packed trees without any rows."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.forest import Forest


def margin_bounds(forest: Forest) -> tuple[Floats, Floats]:
    """The margins if every tree gave its lowest leaf, and its highest. A split's value lies between its leaves'."""
    values, roots = forest.nodes.value, forest.trees["root"]
    return forest.total(np.minimum.reduceat(values, roots)), forest.total(np.maximum.reduceat(values, roots))


def used_columns(forest: Forest) -> Ints:
    splits = forest.nodes.split
    return np.flatnonzero(np.bincount(splits["column"][splits["child"] > 0]))


def thresholds(forest: Forest) -> list[Floats]:
    """For each feature, its distinct finite thresholds, in order and as the ensemble gave them."""
    splits = forest.nodes.split
    numeric = np.flatnonzero((splits["child"] > 0) & (splits["sign"] != 0))
    feature = splits["feature"][numeric].astype(np.min_scalar_type(len(forest.source)))
    limit = splits["limit"][numeric]
    with np.errstate(over="ignore"):
        threshold = np.where(splits["sign"][numeric] > 0, limit, np.nextafter(-limit, -np.inf))
    ends = np.cumsum(np.bincount(feature, minlength=len(forest.source)))
    by_feature = np.split(threshold[np.argsort(feature, kind="stable")], ends[:-1])
    return [np.unique(values[np.isfinite(values)]) for values in by_feature]
