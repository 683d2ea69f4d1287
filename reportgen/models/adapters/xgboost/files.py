"""Loads and checks XGBoost's JSON and UBJSON files."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.errors import InputError
from reportgen.kernels.ensemble import LEAF
from reportgen.models.adapters.loading import (
    INSTALL_THERE,
    LoadedModel,
    after_trial_load,
    check_links,
    require,
    version_mismatch,
    within,
)
from reportgen.models.adapters.xgboost import trees

_TRIAL = "xgboost.Booster(model_file=bytearray(content)).save_raw('json')"
# What a version writes, in JSON or UBJSON, and earlier ones pass over without a word.
_PASSED_OVER = (
    ((3, 1), rb'base_score(":\s*"|SL.{8})\[(?!5E-1(,5E-1)*\])'),  # starting scores, other than the default
    ((3, 1), rb'sorted_idx(":\s*\[\s*\d|\[\$.#L(?!\0{8}))'),  # categories' levels
    ((3, 2), rb"leaf_weights"),  # leaves with several outputs
    ((3, 4), rb"weight_drop"),  # dart's weights
)


def load(path: Path) -> LoadedModel:
    content = path.read_bytes()
    if re.match(rb'\s*\{\s*"', content):
        document = json.loads(content)
        if "learner" not in document:
            raise InputError(f"{path} is JSON, but not an XGBoost model. Give the file that its save_model wrote.")
        check(document["learner"])
    mismatch = check_version(path, content)
    xgboost = after_trial_load("xgboost", _TRIAL, content)
    fitted = xgboost.Booster(model_file=bytearray(content))
    # A wrapper's file goes back into a wrapper, which stops at the best round as the original did.
    if kind := json.loads(fitted.attr("scikit_learn") or "{}").get("_estimator_type"):
        fitted = {"classifier": xgboost.XGBClassifier, "ranker": xgboost.XGBRanker}.get(kind, xgboost.XGBRegressor)()
        fitted.load_model(bytearray(content))
    return LoadedModel(fitted, mismatch)


def saved_by(content: bytes) -> str | None:
    """Three numbers, which in UBJSON are each a type marker and a byte."""
    if found := re.search(rb"\x07version\[(?:#L.{8})?[iU](.)[iU](.)[iU](.)", content, re.DOTALL):
        return ".".join(str(ord(number)) for number in found.groups())
    found = re.search(rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]', content)
    return b".".join(found.groups()).decode() if found else None


def check_version(path: Path, content: bytes) -> str | None:
    """A sentence if another version saved the model. Refuses one that this version would read as another model."""
    if (saved := saved_by(content)) is None:
        return None
    import xgboost

    then, now = (tuple(map(int, version.split(".")[:2])) for version in (saved, xgboost.__version__))
    if any(now < since <= then and re.search(part, content, re.DOTALL) for since, part in _PASSED_OVER):
        raise InputError(
            f"{path} was saved by XGBoost {saved}, and XGBoost {xgboost.__version__} would read it wrongly. "
            f"{INSTALL_THERE}"
        )
    return version_mismatch("XGBoost", saved, xgboost.__version__)


def check(learner: dict[str, Any]) -> None:
    if learner["gradient_booster"]["name"] == "gblinear":
        return
    forest, weights = trees.forest_of(learner)
    sizes, stored = learner["learner_model_param"], forest["trees"]
    n_margins = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    require(len(forest["tree_info"]) == len(stored) == len(weights or stored), "some trees are missing")
    require(within(forest.get("iteration_indptr", []), len(stored) + 1), "some trees are missing")
    require(within(forest["tree_info"], n_margins), "a tree adds to an output that the model does not have")
    for tree in stored:
        n_nodes, leaf_size = int(tree["tree_param"]["num_nodes"]), int(tree["tree_param"]["size_leaf_vector"])
        per_node = ("left_children", "right_children", "split_indices", "split_conditions", "default_left")
        require([len(tree[name]) == n_nodes for name in per_node], "a tree has fewer nodes than it declares")
        left, right, feature = (np.array(tree[name], int) for name in per_node[:3])
        splits = left != LEAF
        check_links(np.stack([left[splits], right[splits]]), n_nodes, feature[splits], int(sizes["num_feature"]))
        ends = np.add(tree["categories_segments"], tree["categories_sizes"])
        require(within(ends, len(tree["categories"]) + 1), "a tree points to categories that it does not have")
        if leaf_size > 1:
            # Before 3.2, a leaf's values are found by its own number among the nodes.
            places, values = (
                (right[~splits], "leaf_weights") if "leaf_weights" in tree else (n_nodes - 1, "base_weights")
            )
            whole = leaf_size == n_margins and within(places, len(tree[values]) // leaf_size)
            require(whole, "a tree points to a leaf that it does not have")
