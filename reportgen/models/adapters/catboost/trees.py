"""CatBoost, from its JSON export. Rows are float32, `x > border` goes right, and so does an equal category."""

import json
from functools import cache
from typing import Any

import numpy as np

from reportgen.arrays import Ints
from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.catboost.levels import exported
from reportgen.models.adapters.catboost.splits import Splits
from reportgen.models.adapters.parts import Reading, shares, whole_covers
from reportgen.models.tree_model import Link, Unreadable

LOG_LOSSES = ("Poisson", "Tweedie", "LogLinQuantile")
_OF_SEVERAL_TARGETS = ("MultiRMSE", "MultiLogloss", "MultiCrossEntropy", "SurvivalAft")


def read(model: Any, data: Any) -> Reading:
    if derives_features(model):
        raise Unreadable("The trees split on features that CatBoost derives from free text or embeddings.")
    stored = exported(model)
    statistics = stored["features_info"].get("ctrs", ())
    if loss_of(model).startswith(_OF_SEVERAL_TARGETS) and any(one["ctr_type"] != "Counter" for one in statistics):
        raise Unreadable("CatBoost exports the category statistics of only one of the model's targets.")
    scale, bias = stored["scale_and_bias"]
    splits = Splits(stored, len(model.feature_names_))
    trees = [_symmetric_tree(tree, splits, scale) for tree in stored.get("oblivious_trees") or ()]
    trees += [_nested_tree(tree, splits, scale) for tree in stored.get("trees", ())]
    n_margins = trees[0].value.shape[1]
    importance = shares(model.get_feature_importance(type="PredictionValuesChange", thread_count=1))
    class_weights = _training_settings(model).get("data_processing_options", {}).get("class_weights") or ()
    base, link = np.zeros(n_margins) + (bias or 0), link_of(model, n_margins)
    counts_rows = len(set(class_weights)) < 2 and whole_covers(trees)
    return Reading(
        trees,
        base,
        splits.features(),
        link,
        importance,
        covers_count_rows=counts_rows,
        importance_measure="prediction change",
    )


def derives_features(model: Any) -> bool:
    return bool(model.get_text_feature_indices() or model.get_embedding_feature_indices())


def loss_settings(model: Any) -> dict[str, Any]:
    """The loss's `type` and `params`. A sum of models keeps them on their own, if its parts agree."""
    return _training_settings(model).get("loss_function") or json.loads(model.get_metadata().get("loss_function", "{}"))


def loss_of(model: Any) -> str:
    return loss_settings(model).get("type", "")


def _training_settings(model: Any) -> dict[str, Any]:
    return json.loads(model.get_metadata().get("params", "{}"))


def link_of(model: Any, n_margins: int) -> Link:
    if len(model.classes_):
        return links.LOG_ODDS if n_margins == 1 or loss_of(model) == "MultiClassOneVsAll" else links.SOFTMAX
    return links.LOG if loss_of(model) in LOG_LOSSES else links.PREDICTION


@cache
def _symmetric_layout(depth: int) -> tuple[Ints, Ints, Ints]:
    """Each node's level and its children: those of node i are 2i + 1 and 2i + 2."""
    level = np.arange(depth + 1).repeat(2 ** np.arange(depth + 1))
    node = np.arange(len(level))
    return level, np.where(level == depth, LEAF, 2 * node + 1), np.where(level == depth, LEAF, 2 * node + 2)


def _symmetric_tree(stored: dict[str, Any], splits: Splits, scale: float) -> Tree:
    """The first split is a leaf number's lowest bit, so it comes last."""
    feature, threshold, missing_left = zip(
        *map(splits, reversed(stored["splits"] or ())), (LEAF, 0.0, False), strict=True
    )
    level, left, right = _symmetric_layout(len(feature) - 1)
    n_splits = len(level) // 2
    leaves = np.array(stored["leaf_values"], float).reshape(n_splits + 1, -1)
    cover, value = np.zeros(len(level)), np.zeros((len(level), leaves.shape[1]))
    cover[n_splits:], value[n_splits:] = stored["leaf_weights"], leaves * scale
    return Tree(
        left, right, np.array(feature)[level], np.array(threshold)[level], np.array(missing_left)[level], cover, value
    )


def _nested_tree(root: dict[str, Any], splits: Splits, scale: float) -> Tree:
    nodes, left = [root], []
    for node in nodes:  # grows as it goes
        left.append(len(nodes) if "split" in node else LEAF)
        nodes += [node["left"], node["right"]] if "split" in node else []
    rules = np.array([splits(node["split"]) if "split" in node else (LEAF, 0.0, False) for node in nodes])
    blank = np.zeros_like(nodes[-1]["value"], float)
    first = np.array(left)
    return Tree(
        left=first,
        right=np.where(first == LEAF, LEAF, first + 1),
        feature=rules[:, 0].astype(int),
        threshold=rules[:, 1].copy(),
        missing_left=rules[:, 2].astype(bool),
        cover=np.array([node.get("weight", 0) for node in nodes], float),
        value=np.array([node.get("value", blank) for node in nodes], float).reshape(len(nodes), -1) * scale,
    )
