"""What can be read from packed trees without any rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.kernels.forest import Forest
from reportgen.kernels.tasks import spans

_NODES_AT_ONCE = 1 << 16
_FEATURES_KEPT = 16


def margin_bounds(forest: Forest) -> tuple[Floats, Floats]:
    """The margins if every tree gave its lowest leaf, and its highest. A split's value lies between its leaves'."""
    values, roots = forest.nodes.value, forest.trees["root"]
    return forest.total(np.minimum.reduceat(values, roots)), forest.total(np.maximum.reduceat(values, roots))


def used_columns(forest: Forest) -> Ints:
    used = np.zeros(forest.n_columns, np.bool_)
    for splits in _in_parts(forest):
        used[splits["column"][splits["child"] > 0]] = True
    return np.flatnonzero(used)


def thresholds(forest: Forest) -> Sequence[Floats]:
    """For each feature, its distinct finite thresholds, in order and as the ensemble gave them."""
    return _Thresholds(forest)


class _Thresholds(Sequence[Floats]):
    """Each feature's are found when they are asked for, as a large forest has millions."""

    def __init__(self, forest: Forest) -> None:
        self._features = range(len(forest.source))
        self._of_feature = lru_cache(_FEATURES_KEPT)(partial(_thresholds_of, forest))

    def __len__(self) -> int:
        return len(self._features)

    def __getitem__(self, feature: Any) -> Any:
        return self._of_feature(self._features[feature])


def _thresholds_of(forest: Forest, feature: int) -> Floats:
    found = [np.empty(0)]
    for splits in _in_parts(forest):
        own = splits.take(np.flatnonzero(splits["feature"] == feature))
        with np.errstate(over="ignore"):
            threshold = np.where(own["sign"] > 0, own["limit"], np.nextafter(-own["limit"], -np.inf))
        found.append(threshold[(own["child"] > 0) & (own["sign"] != 0) & np.isfinite(threshold)])
    return np.unique(np.concatenate(found))


def _in_parts(forest: Forest) -> Iterator[NDArray[np.void]]:
    return (forest.nodes.split[span] for span in spans(len(forest.nodes.split), _NODES_AT_ONCE))
