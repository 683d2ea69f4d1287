"""The settings with which an XGBoost model was trained, as far as it still knows them."""

import json
from typing import Any

from reportgen.models.adapters.base import NOT_RECORDED
from reportgen.models.adapters.xgboost import trees

_OF_TREES = ("max_depth", "min_child_weight", "learning_rate", "subsample", "colsample_bytree", "gamma")
_PENALTIES = ("reg_alpha", "reg_lambda")
_OWN_NAMES = {"learning_rate": "eta", "reg_alpha": "alpha", "reg_lambda": "lambda"}


def main_settings(model: Any) -> dict[str, Any]:
    """A model's file holds none, and a booster read from one claims the defaults. So defaults need other evidence."""
    booster = trees.booster_of(model)
    forest = trees.forest_of(trees.learner_of(model))[0]
    used = _training_settings(booster)
    # Loading a file into a wrapper sets its base_score.
    was_fitted_here = hasattr(model, "get_booster") and model.base_score is None
    is_known = was_fitted_here or used != _training_settings(type(booster)(model_file=booster.save_raw("ubj")))
    if "trees" in forest:
        in_use = forest["trees"][: trees.trees_in_use(model, forest)]
        settings = {"trees used": len(in_use), "deepest tree": max(map(_depth, in_use), default=0)}
    else:
        settings = {"rounds used": booster.num_boosted_rounds()}
    if not is_known:
        return settings | dict.fromkeys(("learning_rate", *_PENALTIES), NOT_RECORDED)
    keys = {name: _OWN_NAMES.get(name, name) for name in (*_OF_TREES, *_PENALTIES)}
    # It keeps them in float32.
    return settings | {name: json.loads(f"{float(used[key]):.6g}") for name, key in keys.items() if key in used}


def _training_settings(booster: Any) -> dict[str, str]:
    grower = json.loads(booster.save_config())["learner"]["gradient_booster"]
    grower = grower.get("gbtree", grower)
    return grower.get("tree_train_param") or grower["updater"]["linear_train_param"]


def _depth(tree: dict[str, Any]) -> int:
    left, right = tree["left_children"], tree["right_children"]
    depth, nodes = 0, [0]
    while nodes := [child for node in nodes if left[node] >= 0 for child in (left[node], right[node])]:
        depth += 1
    return depth
