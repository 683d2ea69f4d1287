"""Loads and checks LightGBM's text files."""

import re
from pathlib import Path

import numpy as np

from reportgen.models.adapters.lightgbm import trees
from reportgen.models.adapters.loading import (
    LoadedModel,
    after_trial_load,
    check_links,
    require,
    version_mismatch,
    within,
)

_TRIAL = "lightgbm.Booster(model_str=content.decode()).model_to_string()"


def load(path: Path) -> LoadedModel:
    text = path.read_text(encoding="utf-8")
    check(text)
    lightgbm = after_trial_load("lightgbm", _TRIAL, text.encode())
    # The file records only the major version.
    saved = re.search(r"^version=v(\d+)", text, re.MULTILINE)
    mismatch = version_mismatch("LightGBM", saved[1], lightgbm.__version__) if saved else None
    return LoadedModel(lightgbm.Booster(model_str=text), mismatch)


def check(text: str) -> None:
    require("\nend of trees" in text and "\nend of parameters" in text, "it is cut short")
    header, stored = trees.parse(text)
    n_margins, width = int(header["num_tree_per_iteration"]), int(header["max_feature_idx"]) + 1
    complete = len(header.get("tree_sizes", "").split()) in (0, len(stored)) and len(stored) % max(n_margins, 1) == 0
    require(stored and complete and n_margins == int(header["num_class"]) > 0, "some trees are missing")
    for fields in stored:
        n_splits = int(fields["num_leaves"]) - 1
        names = ("left_child", "right_child", "split_feature", "decision_type")
        left, right, feature, decision = (trees.numbers(fields, name) for name in names)
        threshold, values = (trees.numbers(fields, name, float) for name in ("threshold", "leaf_value"))
        sizes = {*map(len, (left, right, feature, decision, threshold)), len(values) - 1}
        require(sizes == {n_splits}, "a tree has fewer nodes than it declares")
        children = np.stack([left, right])
        require(children < n_splits, "a tree points to a node that it does not have")
        check_links(np.where(children < 0, n_splits + ~children, children), 2 * n_splits + 1, feature, width)
        require(within(trees.numbers(fields, "leaf_features"), width), "a leaf reads an absent column")
        bounds, words = (trees.numbers(fields, name) for name in ("cat_boundaries", "cat_threshold"))
        sets = threshold[decision & trees.CATEGORICAL > 0]
        whole = within(sets, len(bounds) - 1) and within(bounds, len(words) + 1)
        require(whole, "a tree points to categories that it does not have")
