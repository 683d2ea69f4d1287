"""scikit-learn's decision trees, alone and in forests, Bagging and GradientBoosting.

Rows are cast to float32 and compared with float64 thresholds.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import BaseDecisionTree

from reportgen.arrays import Floats, Ints
from reportgen.data.dataset import read_only
from reportgen.kernels.ensemble import LEAF, LazyTrees, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading, pack, set_numbers, shares, whole_covers
from reportgen.models.features import Features, Levels
from reportgen.models.tree_model import Unreadable

log = logging.getLogger("reportgen")

_HASHED_SPLIT = 2
_MOST_NODES_HELD = 250_000  # a larger forest is read a tree at a time, whenever one is needed


class _Member(NamedTuple):
    """Refitting an estimator gives it new arrays and leaves these as they are."""

    nodes: Any  # its `tree_`
    classes: Any
    columns: Ints | None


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
    trees = _member_trees(forest, members, [None] * len(members), n_codes)
    features = Features(np.arange(forest.n_features_in_), np.float32, {j: Levels(known) for j, known in levels.items()})
    return _averaged(forest, trees, features, shares(sum(map(_importance, members))))


def read_bagging(bagging: Any) -> Reading:
    if not all(isinstance(member, BaseDecisionTree) and not native_levels(member) for member in bagging.estimators_):
        raise Unreadable("The model bags estimators that are not plain trees.")
    trees = _member_trees(bagging, bagging.estimators_, bagging.estimators_features_)
    return _averaged(bagging, trees, Features(np.arange(bagging.n_features_in_), np.float32), None)


def read_boosting(model: Any) -> Reading:
    start = model.init_
    if not (start == "zero" or isinstance(start, DummyRegressor | DummyClassifier)):
        raise Unreadable(f"The trees correct a {type(start).__name__}, so they are only part of the model.")
    # Exponential loss works in half log-odds.
    scale = 2.0 if model.loss == "exponential" else 1.0
    trees = [
        replace(_tree(member.tree_, member.tree_.value[:, :, 0] * model.learning_rate * scale), first_margin=margin)
        for (_, margin), member in np.ndenumerate(model.estimators_)
    ]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0] * scale
    link = links.PREDICTION if not is_classifier(model) else links.LOG_ODDS if len(base) == 1 else links.SOFTMAX
    features = Features(np.arange(model.n_features_in_), np.float32)
    return Reading(trees, base, features, link, model.feature_importances_, covers_count_rows=whole_covers(trees))


def _averaged(model: Any, trees: Sequence[Tree], features: Features, importance: Floats | None) -> Reading:
    link = links.PROBABILITY if is_classifier(model) else links.PREDICTION
    # With a bootstrap, weights act through the draw and leave whole numbers.
    weighted = any(getattr(model, name, None) is not None for name in ("class_weight", "_sample_weight"))
    counts_rows = not weighted and whole_covers(trees[:1])
    base = np.zeros(trees[0].value.shape[1])
    return Reading(trees, base, features, link, importance, len(trees) > 1, counts_rows)


def _importance(member: Any) -> Floats:
    # The forest's own property gives the same mean, but starts a pool of workers to do so.
    return member.tree_.compute_feature_importances()


def _member_trees(
    model: Any, members: Sequence[Any], columns: Sequence[Ints | None], n_codes: int = 0
) -> Sequence[Tree]:
    """`columns` are those that each member was given, or None for all."""
    sources = [
        _Member(member.tree_, getattr(member, "classes_", None), own)
        for member, own in zip(members, columns, strict=True)
    ]
    n_classes = len(model.classes_) if is_classifier(model) else 0
    trees = LazyTrees(partial(_member_tree, n_members=len(members), n_classes=n_classes, n_codes=n_codes), sources)
    n_nodes = sum(source.nodes.node_count for source in sources)
    if n_nodes <= _MOST_NODES_HELD:
        return list(trees)
    log.info("Reading the model's trees, which have %s nodes", f"{n_nodes:,}")
    return trees


def _member_tree(member: _Member, n_members: int, n_classes: int, n_codes: int) -> Tree:
    tree = _tree(member.nodes, _values(member, n_classes) / n_members, n_codes)
    return tree if member.columns is None else replace(tree, feature=np.append(member.columns, LEAF)[tree.feature])


def _values(member: _Member, n_classes: int) -> Floats:
    stored = member.nodes.value
    if not n_classes:
        return stored[:, :, 0]
    fractions = stored[:, 0, :]
    if fractions.shape[1] < n_classes:  # a bag can lack a class
        fractions = np.zeros((len(stored), n_classes))
        fractions[:, member.classes.astype(int)] = stored[:, 0, :]
    return fractions[:, 1:] if n_classes == 2 else fractions


def _tree(nodes: Any, value: Floats, n_codes: int = 0) -> Tree:
    """Where it can, it views the model's own arrays in place of copying them."""
    left = read_only(nodes.children_left)
    tree = Tree(
        left=left,
        right=read_only(nodes.children_right),
        feature=np.where(left == LEAF, LEAF, nodes.feature.astype(np.int32)),
        threshold=read_only(nodes.threshold),
        missing_left=read_only(nodes.missing_go_to_left.view(bool)),
        cover=read_only(nodes.weighted_n_node_samples),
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
