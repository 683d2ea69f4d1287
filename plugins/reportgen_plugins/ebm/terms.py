"""A term is a table of scores with an axis for each of its columns. Halving it again and again makes it a tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen import adapters
from reportgen_plugins.ebm.bins import Axis

_MISSING_BIN = 0


class _Node(NamedTuple):
    cover: float
    value: Any
    left: int = adapters.LEAF
    right: int = adapters.LEAF
    feature: int = adapters.LEAF
    threshold: float = 0.0


def term_as_tree(scores: Any, weights: Any, axes: Sequence[Axis], features: Sequence[int]) -> adapters.Tree:
    """`weights` holds the training weight in each cell. A multiclass model's `scores` have a last axis of classes."""
    nodes: list[_Node] = []

    def grow(box: tuple[slice, ...]) -> int:
        place = len(nodes)
        cells = scores[box]
        nodes.append(_Node(weights[box].sum(), cells[(0,) * len(box)]))
        for at, span in enumerate(box):
            others = tuple(other for other in range(cells.ndim) if other != at)
            steps = span.start + 1 + np.flatnonzero(np.diff(cells, axis=at).any(axis=others))
            if not len(steps):
                continue
            if span.start == _MISSING_BIN:
                threshold, left, right = np.inf, slice(1, span.stop), slice(0, 1)
            else:
                step = steps[len(steps) // 2]
                threshold, left, right = axes[at].thresholds[step - 2], slice(span.start, step), slice(step, span.stop)
            low, high = (grow((*box[:at], side, *box[at + 1 :])) for side in (left, right))
            nodes[place] = nodes[place]._replace(left=low, right=high, feature=features[at], threshold=threshold)
            break
        return place

    scores = scores.reshape(*weights.shape, -1)
    # No number reaches the bin of unseen values, so the box stops short of it in a column of numbers.
    grow(tuple(slice(0, len(axis.thresholds) + 2) for axis in axes))
    cover, value, left, right, feature, threshold = map(np.array, zip(*nodes, strict=True))
    return adapters.Tree(left, right, feature, threshold, np.zeros(len(nodes), bool), cover, value)
