"""scikit-learn's decision trees, alone and in forests, Bagging and GradientBoosting.

Rows are cast to float32 and compared with float64 thresholds.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import BaseDecisionTree

from reportgen.arrays import Floats
from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading, pack, set_numbers, shares, whole_covers
from reportgen.models.features import Features, Levels
from reportgen.models.tree_model import Unreadable

_HASHED_SPLIT = 2


def native_levels(estimator: Any) -> dict[int, pd.Index]:
    """The levels of each column that the estimator itself treats as categorical, in the order of their codes."""
    preprocessor = getattr(estimator, "_preprocessor", None)
    if preprocessor is None:
        return {}
    all_levels = preprocessor.transformers_[0][1].categories_
    return {
        position: pd.Index(levels[levels == levels], dtype=levels.dtype)  # NaN is missing, but None is a level
        for position, levels in zip(np.flatnonzero(estimator.is_categorical_).tolist(), all_levels, strict=True)
    }


def read_forest(forest: Any) -> Reading:
    members = getattr(forest, "estimators_", [forest])
    levels = native_levels(forest)
    n_codes = max(map(len, levels.values()), default=0)
    trees = [_tree(member, _values(member, forest) / len(members), n_codes) for member in members]
    features = Features(np.arange(forest.n_features_in_), np.float32, {j: Levels(known) for j, known in levels.items()})
    return _averaged(forest, trees, features, shares(sum(map(_importance, members))))


def read_bagging(bagging: Any) -> Reading:
    if not all(isinstance(member, BaseDecisionTree) and not native_levels(member) for member in bagging.estimators_):
        raise Unreadable("The model bags estimators that are not plain trees.")
    trees = []
    for member, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
        tree = _tree(member, _values(member, bagging) / len(bagging.estimators_))
        trees.append(replace(tree, feature=np.append(columns, LEAF)[tree.feature]))
    return _averaged(bagging, trees, Features(np.arange(bagging.n_features_in_), np.float32), None)


def read_boosting(model: Any) -> Reading:
    start = model.init_
    if not (start == "zero" or isinstance(start, DummyRegressor | DummyClassifier)):
        raise Unreadable(f"The trees correct a {type(start).__name__}, so they are only part of the model.")
    # Exponential loss works in half log-odds.
    scale = 2.0 if model.loss == "exponential" else 1.0
    trees = [
        replace(_tree(member, member.tree_.value[:, :, 0] * model.learning_rate * scale), first_margin=margin)
        for (_, margin), member in np.ndenumerate(model.estimators_)
    ]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0] * scale
    link = links.PREDICTION if not is_classifier(model) else links.LOG_ODDS if len(base) == 1 else links.SOFTMAX
    features = Features(np.arange(model.n_features_in_), np.float32)
    return Reading(trees, base, features, link, model.feature_importances_, covers_count_rows=whole_covers(trees))


def _averaged(model: Any, trees: list[Tree], features: Features, importance: Floats | None) -> Reading:
    link = links.PROBABILITY if is_classifier(model) else links.PREDICTION
    # With a bootstrap, weights act through the draw and leave whole numbers.
    weighted = any(getattr(model, name, None) is not None for name in ("class_weight", "_sample_weight"))
    counts_rows = not weighted and whole_covers(trees[:1])
    base = np.zeros(trees[0].value.shape[1])
    return Reading(trees, base, features, link, importance, len(trees) > 1, counts_rows)


def _importance(member: Any) -> Floats:
    # The forest's own property gives the same mean, but starts a pool of workers to do so.
    return member.tree_.compute_feature_importances()


def _values(member: Any, model: Any) -> Floats:
    stored = member.tree_.value
    if not is_classifier(model):
        return stored[:, :, 0]
    fractions = stored[:, 0, :]
    if fractions.shape[1] < len(model.classes_):  # a bag can lack a class
        fractions = np.zeros((len(stored), len(model.classes_)))
        fractions[:, member.classes_.astype(int)] = stored[:, 0, :]
    return fractions[:, 1:] if len(model.classes_) == 2 else fractions


def _tree(member: Any, value: Floats, n_codes: int = 0) -> Tree:
    nodes = member.tree_
    left = np.array(nodes.children_left)
    tree = Tree(
        left=left,
        right=np.array(nodes.children_right),
        feature=np.where(left == LEAF, LEAF, nodes.feature),
        threshold=np.array(nodes.threshold),
        missing_left=nodes.missing_go_to_left.astype(bool),
        cover=np.array(nodes.weighted_n_node_samples),
        value=value,
    )
    if not n_codes:
        return tree
    categorical = (nodes.split_kind > 0) & (left != LEAF)
    stored, hashed = nodes._left_cat_bitset[categorical], nodes.split_kind[categorical] == _HASHED_SPLIT
    sets = _hashed_sets(stored[:, 0], n_codes) if hashed.any() else stored
    return replace(tree, category_set=set_numbers(categorical), left_categories=sets)


def _hashed_sets(seeds: NDArray[np.uint32], n_codes: int) -> NDArray[np.uint32]:
    """Extra trees send a code left when the lowbias32 hash of it and the node's seed is odd."""
    mixed = seeds[:, None] ^ np.arange(n_codes, dtype=np.uint32)
    mixed = (mixed ^ (mixed >> 16)) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(0x846CA68B)
    return pack((mixed ^ (mixed >> 16)) & 1 == 1)
