"""CatBoost, from its JSON export. Rows are float32, `x > border` goes right, and so does an equal category."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading, shares, whole_covers
from reportgen.models.features import Features, Levels
from reportgen.models.tree_model import Link, Unreadable

LOG_LOSSES = ("Poisson", "Tweedie", "LogLinQuantile")
_HASHES = 2**32


def exported(model: Any, pool: Any = None) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


@cache
def _hashing_model() -> Any:
    import catboost

    model = catboost.CatBoostRegressor(iterations=1, thread_count=1, silent=True, allow_writing_files=False)
    return model.fit([["a"], ["b"]], [0, 1], cat_features=[0])


def _hashes(texts: list[str]) -> dict[str, int]:
    """CatBoost shows a level's hash only in the export of a model, any model, with rows that hold the level."""
    import catboost

    pool = catboost.Pool([[text] for text in texts], cat_features=[0], thread_count=1)
    table = exported(_hashing_model(), pool)["features_info"]["cat_features_hash"]
    return {entry["value"]: entry["hash"] % _HASHES for entry in table}


@dataclass(frozen=True, eq=False)
class _IsLevel(Levels):
    """1 for the one level whose hash is `known`, and 0 for any other. The model does not store the level itself."""

    seen: dict[str, int] = field(default_factory=dict)

    def codes(self, values: Any) -> Floats:
        places, distinct = pd.factorize(values, use_na_sentinel=False)
        texts = [str(int(level) if isinstance(level, float) and level.is_integer() else level) for level in distinct]
        if new := [text for text in texts if text not in self.seen]:
            self.seen.update(_hashes(new))
        return np.array([self.seen.get(text) == self.known[0] for text in texts], float)[places]


class _Splits:
    """Turns each kind of split into a feature, a threshold and a side for missing values."""

    def __init__(self, info: dict[str, Any], width: int) -> None:
        self._floats = {entry["feature_index"]: entry for entry in info.get("float_features", ())}
        self._categories = {entry["feature_index"]: entry for entry in info.get("categorical_features", ())}
        self._width = width
        self._indicators: dict[tuple[int, int], int] = {}

    def __call__(self, split: dict[str, Any]) -> tuple[int, float, bool]:
        if split["split_type"] == "FloatFeature":
            entry = self._floats[split["float_feature_index"]]
            border = float(np.float32(split["border"]))
            return entry["flat_feature_index"], border, entry["nan_value_treatment"] != "AsTrue"
        if split["split_type"] != "OneHotFeature":
            raise Unreadable(
                "The trees split on statistics that CatBoost learnt from categories, which can mix columns."
            )
        key = self._categories[split["cat_feature_index"]]["flat_feature_index"], split["value"] % _HASHES
        return self._indicators.setdefault(key, self._width + len(self._indicators)), 0.5, True

    def features(self) -> Features:
        seen: dict[str, int] = {}
        levels: dict[int, Levels] = {
            feature: _IsLevel(pd.Index([hashed]), seen=seen) for (_, hashed), feature in self._indicators.items()
        }
        return Features(
            np.array([*range(self._width), *(column for column, _ in self._indicators)]), np.float32, levels
        )


def read(model: Any, data: Any) -> Reading:
    if derives_features(model):
        raise Unreadable("The trees split on features that CatBoost derives from free text or embeddings.")
    stored = exported(model)
    scale, bias = stored["scale_and_bias"]
    splits = _Splits(stored["features_info"], len(model.feature_names_))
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


def _symmetric_tree(stored: dict[str, Any], splits: _Splits, scale: float) -> Tree:
    """Node i has the children 2i + 1 and 2i + 2. The first split is a leaf number's lowest bit, so it comes last."""
    levels = np.array([*map(splits, reversed(stored["splits"] or ())), (LEAF, 0.0, False)])
    n_leaves = 2 ** (len(levels) - 1)
    feature, threshold, missing_left = levels.repeat(2 ** np.arange(len(levels)), axis=0).T
    node = np.arange(2 * n_leaves - 1)
    leaf = node >= n_leaves - 1
    values = np.reshape(stored["leaf_values"], (n_leaves, -1)) * float(scale)
    return Tree(
        left=np.where(leaf, LEAF, 2 * node + 1),
        right=np.where(leaf, LEAF, 2 * node + 2),
        feature=feature.astype(int),
        threshold=threshold.copy(),
        missing_left=missing_left.astype(bool),
        cover=np.concatenate([np.zeros(n_leaves - 1), stored["leaf_weights"]]),
        value=np.vstack([np.zeros_like(values[1:]), values]),
    )


def _nested_tree(root: dict[str, Any], splits: _Splits, scale: float) -> Tree:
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
