"""The least distance to a passing row, by exhaustive search over the cells that the trees' thresholds make.

It reads the trees from their own libraries and shares no code with reportgen. All columns hold whole numbers.
"""

import json
import math
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from xgboost import XGBClassifier

Box = dict[int, tuple[float, float]]  # for each column that it narrows: above the first, and up to the second


class Tree(NamedTuple):
    left: list[int]  # negative at a leaf
    right: list[int]
    feature: list[int]
    top: list[int]  # the highest whole number that goes left
    value: list[float]


def read_trees(model: Any) -> tuple[list[Tree], float]:
    """The trees, and the sum of their leaves below which the model decides for class 0."""
    if not isinstance(model, XGBClassifier):
        trees = [
            Tree(one.children_left, one.children_right, one.feature, np.floor(one.threshold), one.value[:, 0, 1])
            for one in (estimator.tree_ for estimator in model.estimators_)
        ]
        return trees, len(trees) / 2
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    trees = [
        Tree(
            one["left_children"],
            one["right_children"],
            one["split_indices"],
            np.ceil(one["split_conditions"]) - 1,
            one["split_conditions"],
        )
        for one in learner["gradient_booster"]["model"]["trees"]
    ]
    return trees, -logit(float(learner["learner_model_param"]["base_score"].strip("[]")))


def least_distance(
    trees: list[Tree], limit: float, row: np.ndarray, ranges: dict[int, tuple[float, float]], most_columns: int = 3
) -> float:
    """`ranges` has the lowest and highest value of each changeable column, by its position."""
    least = math.inf
    for size in range(1, most_columns + 1):
        for columns in combinations(ranges, size):
            leaves = [leaf for tree in trees for leaf in _leaves(tree, 0, row, columns, {})]
            least = min(least, _least_for(leaves, limit, row, {column: ranges[column] for column in columns}, least))
    return least


def least_distances(model: Any, rows: pd.DataFrame, X_train: pd.DataFrame, changeable: list[str]) -> np.ndarray:
    trees, limit = read_trees(model)
    ranges = {rows.columns.get_loc(name): (X_train[name].min(), X_train[name].max()) for name in changeable}
    return np.array([least_distance(trees, limit, row, ranges) for row in rows.to_numpy(float)])


def _leaves(tree: Tree, node: int, row: np.ndarray, free: tuple[int, ...], box: Box) -> Iterator[tuple[Box, float]]:
    """Those that the row can reach by changing the `free` columns."""
    while tree.left[node] >= 0 and tree.feature[node] not in free:
        node = tree.left[node] if row[tree.feature[node]] <= tree.top[node] else tree.right[node]
    if tree.left[node] < 0:
        yield box, tree.value[node]
        return
    column, top = tree.feature[node], tree.top[node]
    above, up_to = box.get(column, (-math.inf, math.inf))
    if above < top:
        yield from _leaves(tree, tree.left[node], row, free, box | {column: (above, min(top, up_to))})
    if top < up_to:
        yield from _leaves(tree, tree.right[node], row, free, box | {column: (max(top, above), up_to)})


def _least_for(
    leaves: list[tuple[Box, float]],
    limit: float,
    row: np.ndarray,
    ranges: dict[int, tuple[float, float]],
    to_beat: float,
) -> float:
    """Each leaf adds its value to a block of cells: at the block's corners, and then by running sums."""
    distances, ends = [], []
    for column, (low, high) in ranges.items():
        sides = np.array([box.get(column, (-math.inf, math.inf)) for box, _ in leaves])
        tops = np.unique(sides[np.isfinite(sides)])
        # Of each cell, the value nearest to the row's own.
        values = np.union1d(np.where(tops < row[column], tops, tops + 1).clip(low, high), row[column])
        values = values[np.abs(values - row[column]) < to_beat * (high - low)]
        distances.append(np.abs(values - row[column]) / (high - low))
        ends.append(np.searchsorted(values, sides, side="right"))
    totals = np.zeros([len(distance) + 1 for distance in distances])
    leaf_values = np.array([value for _, value in leaves])
    for corner in product((0, 1), repeat=len(ranges)):
        place = tuple(end[:, side] for end, side in zip(ends, corner, strict=True))
        np.add.at(totals, place, (-1) ** sum(corner) * leaf_values)
    for axis in range(len(ranges)):
        totals = np.delete(totals.cumsum(axis), -1, axis)
    return float(np.min(sum(np.ix_(*distances)), where=totals < limit, initial=math.inf))
