"""Checks a loaded model's trees before any compiled code follows their indices. Faults raise ValueError."""

from typing import Any

import numpy as np
from sklearn.ensemble import BaseEnsemble
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import Tree

from reportgen.arrays import Ints
from reportgen.kernels.ensemble import LEAF
from reportgen.models.layers import booster_library
from reportgen.models.readers import lightgbm_trees, xgboost_trees

CHECKED_TYPES = tuple(f"{kind.__module__}.{kind.__name__}" for kind in (Tree, TreePredictor))


def check_trees(fitted: Any) -> None:
    """Finds the trees wherever the object holds them, each with the number of columns that it will be given."""
    pending: list[tuple[Any, Any, int]] = [(fitted, None, 0)]
    seen = set()
    while pending:
        thing, owner, width = pending.pop()
        if (id(thing), id(owner)) in seen:
            continue
        seen.add((id(thing), id(owner)))
        if isinstance(thing, Tree):
            _check_sklearn(thing, width)
        elif isinstance(thing, TreePredictor):
            _check_hist(thing, width)
        elif type(thing).__name__ == "Booster" and booster_library(thing) == "xgboost":
            check_xgboost(xgboost_trees.learner_of(thing))
        elif type(thing).__name__ == "Booster" and booster_library(thing) == "lightgbm":
            check_lightgbm(thing.model_to_string())
        elif isinstance(thing, dict):
            pending += [(part, owner, width) for part in thing.values()]
        elif isinstance(thing, list | tuple) or (isinstance(thing, np.ndarray) and thing.dtype == object):
            pending += [(part, owner, width) for part in (thing.flat if isinstance(thing, np.ndarray) else thing)]
        elif hasattr(thing, "__dict__") and not isinstance(thing, type) and not hasattr(thing, "__spec__"):
            own = vars(thing).get("n_features_in_", width)
            # An ensemble hands rows to its trees without asking them how wide they expect them.
            in_ensemble = isinstance(thing, BaseDecisionTree) and isinstance(owner, BaseEnsemble)
            pending += [(part, thing, min(own, width) if in_ensemble else own) for part in vars(thing).values()]


def _require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise ValueError(fault)


def _within(indices: Any, size: int) -> bool:
    return bool(np.all((np.asarray(indices) >= 0) & (np.asarray(indices) < size)))


def _check_links(children: Ints, n_nodes: int, features: Ints, width: int) -> None:
    """If the root is no node's child and no node has two parents, every walk from the root ends."""
    _require(n_nodes > 0 and _within(children, n_nodes), "a tree points to a node that it does not have")
    _require(0 not in children and np.bincount(children.ravel()).max(initial=0) <= 1, "a tree's nodes form a loop")
    _require(_within(features, width), "a tree splits on a column that the model does not have")


def _check_sklearn(tree: Any, width: int) -> None:
    _require(0 < tree.node_count <= tree.capacity, "a tree has fewer nodes than it declares")
    splits = tree.children_left != LEAF
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    _check_links(children, tree.node_count, tree.feature[splits], width)


def _check_hist(predictor: Any, width: int) -> None:
    splits = predictor.nodes[predictor.nodes["is_leaf"] == 0]
    children = np.stack([splits["left"], splits["right"]]).astype(int)
    _check_links(children, len(predictor.nodes), splits["feature_idx"], width)
    sets, used = predictor.raw_left_cat_bitsets, splits["bitset_idx"][splits["is_categorical"] != 0]
    _require(sets.shape[1] == 8 and _within(used, len(sets)), "a tree points to categories that it does not have")


def check_xgboost(learner: dict[str, Any]) -> None:
    if learner["gradient_booster"]["name"] == "gblinear":
        return
    forest, weights = xgboost_trees.forest_of(learner)
    sizes, trees = learner["learner_model_param"], forest["trees"]
    n_margins = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    _require(len(forest["tree_info"]) == len(trees) == len(weights or trees), "some trees are missing")
    _require(_within(forest.get("iteration_indptr", []), len(trees) + 1), "some trees are missing")
    _require(_within(forest["tree_info"], n_margins), "a tree adds to an output that the model does not have")
    for tree in trees:
        n_nodes, leaf_size = int(tree["tree_param"]["num_nodes"]), int(tree["tree_param"]["size_leaf_vector"])
        per_node = ("left_children", "right_children", "split_indices", "split_conditions", "default_left")
        _require([len(tree[name]) == n_nodes for name in per_node], "a tree has fewer nodes than it declares")
        left, right, feature = (np.array(tree[name], int) for name in per_node[:3])
        splits = left != LEAF
        _check_links(np.stack([left[splits], right[splits]]), n_nodes, feature[splits], int(sizes["num_feature"]))
        ends = np.add(tree["categories_segments"], tree["categories_sizes"])
        _require(_within(ends, len(tree["categories"]) + 1), "a tree points to categories that it does not have")
        if leaf_size > 1:
            whole = leaf_size == n_margins and _within(right[~splits], len(tree["leaf_weights"]) // leaf_size)
            _require(whole, "a tree points to a leaf that it does not have")


def fewest_levels(fitted: Any) -> dict[str, int]:
    """For an XGBoost model's category columns, the number of levels that the codes in its trees imply."""
    if booster_library(fitted) != "xgboost":
        return {}
    learner = xgboost_trees.learner_of(fitted)
    fewest: dict[str, int] = {}
    for tree in xgboost_trees.forest_of(learner)[0].get("trees", ()) if learner["feature_names"] else ():
        splits = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
        for node, start, size in splits:
            name = learner["feature_names"][tree["split_indices"][node]]
            fewest[name] = max(fewest.get(name, 0), max(tree["categories"][start : start + size], default=-1) + 1)
    return fewest


def check_lightgbm(text: str) -> None:
    _require("\nend of trees" in text and "\nend of parameters" in text, "it is cut short")
    header, trees = lightgbm_trees.parse(text)
    n_margins, width = int(header["num_tree_per_iteration"]), int(header["max_feature_idx"]) + 1
    complete = len(header.get("tree_sizes", "").split()) in (0, len(trees)) and len(trees) % max(n_margins, 1) == 0
    _require(trees and complete and n_margins == int(header["num_class"]) > 0, "some trees are missing")
    for fields in trees:
        n_splits = int(fields["num_leaves"]) - 1
        names = ("left_child", "right_child", "split_feature", "decision_type")
        left, right, feature, decision = (lightgbm_trees.numbers(fields, name) for name in names)
        threshold, values = (lightgbm_trees.numbers(fields, name, float) for name in ("threshold", "leaf_value"))
        sizes = {*map(len, (left, right, feature, decision, threshold)), len(values) - 1}
        _require(sizes == {n_splits}, "a tree has fewer nodes than it declares")
        children = np.stack([left, right])
        _require(children < n_splits, "a tree points to a node that it does not have")
        _check_links(np.where(children < 0, n_splits + ~children, children), 2 * n_splits + 1, feature, width)
        _require(_within(lightgbm_trees.numbers(fields, "leaf_features"), width), "a leaf reads an absent column")
        bounds, words = (lightgbm_trees.numbers(fields, name) for name in ("cat_boundaries", "cat_threshold"))
        sets = threshold[decision & lightgbm_trees.CATEGORICAL > 0]
        whole = _within(sets, len(bounds) - 1) and _within(bounds, len(words) + 1)
        _require(whole, "a tree points to categories that it does not have")
