"""XGBoost. Rows and thresholds are float32, `x < threshold` goes left, and listed categories go right."""

import json
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json
from scipy.special import logit

from reportgen.arrays import Floats
from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading, bitsets, category_columns, shares, whole_covers
from reportgen.models.features import Features, Levels
from reportgen.models.schema import Expected
from reportgen.models.tree_model import Link, Unreadable

_LOG_OBJECTIVES = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")


class _OwnCodes(Levels):
    """A model from before 3.1 records no levels, and takes a category's codes as they come."""

    def codes(self, values: Any) -> Floats:
        return np.where(values.codes < 0, np.nan, values.codes)


def booster_of(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model


def learner_of(model: Any) -> dict[str, Any]:
    return from_json(booster_of(model).save_raw("json"))["learner"]


def forest_of(learner: dict[str, Any]) -> tuple[dict[str, Any], list[float] | None]:
    """The stored trees and their dart weights, which 3.2 keeps beside the trees and 3.4 among them."""
    booster = learner["gradient_booster"]
    forest = booster.get("gbtree", booster)["model"]
    return forest, booster.get("weight_drop") or forest.get("weight_drop")


def trees_in_use(model: Any, forest: dict[str, Any]) -> int:
    """After early stopping the wrapper predicts up to the best round, and a bare booster with every tree."""
    best = booster_of(model).attr("best_iteration") if hasattr(model, "get_booster") else None
    return len(forest["trees"]) if best is None else forest["iteration_indptr"][int(best) + 1]


def expected(model: Any) -> dict[int, Expected]:
    kinds = booster_of(model).feature_types or ()
    levels = _training_levels(model)
    return {j: Expected("category", tuple(levels.get(j, ()))) for j, kind in enumerate(kinds) if kind == "c"}


def fewest_levels(model: Any) -> dict[str, int]:
    """For each category column, the number of levels that the codes in its trees imply."""
    learner = learner_of(model)
    fewest: dict[str, int] = {}
    for tree in forest_of(learner)[0].get("trees", ()) if learner["feature_names"] else ():
        splits = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
        for node, start, size in splits:
            name = learner["feature_names"][tree["split_indices"][node]]
            fewest[name] = max(fewest.get(name, 0), max(tree["categories"][start : start + size], default=-1) + 1)
    return fewest


def read(model: Any, data: Any) -> Reading:
    learner = learner_of(model)
    if learner["gradient_booster"]["name"] == "gblinear":
        raise Unreadable("The model is linear, not a sum of trees.")
    forest, weights = forest_of(learner)
    if not all("sum_hessian" in tree for tree in forest["trees"]):
        raise Unreadable("This XGBoost does not store how many rows reach a leaf that has several outputs.")
    trees = [
        _tree(forest["trees"][i], forest["tree_info"][i], weights[i] if weights else 1.0)
        for i in range(trees_in_use(model, forest))
    ]
    sizes = learner["learner_model_param"]
    n_margins = max(int(sizes["num_class"]), int(sizes["num_target"]))
    link, base = _link(learner["objective"]["name"], _float32(json.loads(sizes["base_score"])), n_margins)

    width, known = int(sizes["num_feature"]), _training_levels(model)
    categorical = {j for j, kind in enumerate(learner["feature_types"]) if kind == "c"}
    given = category_columns(data)
    # 3.4 refuses a level that it was not fitted on, and 3.2 takes it for some other level.
    if known and not all(j in known and names.isin(known[j]).all() for j, names in given.items()):
        raise Unreadable("The rows have category levels that the model does not record.")
    levels = {j: Levels(pd.Index(known[j]), refuses_unseen=True) if known else _OwnCodes(given[j]) for j in given}
    missing = getattr(model, "missing", None)
    features = Features(
        np.arange(width),
        np.float32,
        levels,
        category_codes=frozenset(categorical - set(levels)),
        absent=np.nan,
        missing=np.nan if missing is None else missing,
    )
    # Covers are sums of hessians, and only the squared error's hessian is one for each row.
    objective = learner["objective"]
    counts_rows = objective["name"] == "reg:squarederror" and whole_covers(trees)
    counts_rows = counts_rows and float(objective["reg_loss_param"]["scale_pos_weight"]) == 1
    base = np.broadcast_to(base, n_margins).copy()
    measure = getattr(model, "importance_type", None) or "gain"
    importance = _importance(model, width, measure)
    return Reading(trees, base, features, link, importance, covers_count_rows=counts_rows, importance_measure=measure)


def _training_levels(model: Any) -> dict[int, list[Any]]:
    booster = booster_of(model)
    if "c" not in (booster.feature_types or ()) or not hasattr(booster, "get_categories"):
        return {}
    container = booster.get_categories(export_to_arrow=True)
    columns = [] if container.empty() else container.to_arrow()
    return {position: levels.to_pylist() for position, (_, levels) in enumerate(columns) if levels is not None}


def _link(objective: str, base_score: Floats, n_margins: int) -> tuple[Link, Floats]:
    """The link, and the starting margins: `base_score` is stored on the scale of the output."""
    if objective == "binary:hinge":
        raise Unreadable("The model gives only a decision, 0 or 1, and no probability.")
    if objective == "reg:quantileerror" and n_margins > 1:
        raise Unreadable("The model may reorder its quantiles row by row, so they are not sums of trees.")
    if objective.endswith(":logistic"):
        return links.LOG_ODDS, logit(base_score)
    if objective in _LOG_OBJECTIVES:
        return links.LOG, np.log(base_score)
    return links.SOFTMAX if objective.startswith("multi:") else links.PREDICTION, base_score


def _tree(stored: dict[str, Any], margin: int, weight: float) -> Tree:
    left, right = np.array(stored["left_children"]), np.array(stored["right_children"])
    leaf = left == LEAF
    conditions = np.array(stored["split_conditions"], np.float32)
    leaf_size = int(stored["tree_param"]["size_leaf_vector"])
    if leaf_size > 1:
        value = _float32(stored["leaf_weights"]).reshape(-1, leaf_size)[np.where(leaf, right, 0)]
    else:
        value = conditions.astype(np.float64)[:, None]
    right = np.where(leaf, LEAF, right)

    listing = np.array(stored["categories_nodes"], int)
    category_set = np.full(len(left), -1)
    category_set[listing] = np.arange(len(listing))
    spans = zip(stored["categories_segments"], stored["categories_sizes"], strict=True)
    sets = [stored["categories"][start : start + size] for start, size in spans]
    swapped = (category_set >= 0) & ~leaf
    return Tree(
        left=np.where(swapped, right, left),
        right=np.where(swapped, left, right),
        feature=np.where(leaf, LEAF, stored["split_indices"]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),
        missing_left=np.array(stored["default_left"], bool) ^ swapped,
        cover=_float32(stored["sum_hessian"]),
        value=np.where(leaf[:, None], value * weight, 0.0),
        first_margin=margin if leaf_size <= 1 else 0,
        **({"category_set": np.where(swapped, category_set, -1), "left_categories": bitsets(sets)} if sets else {}),
    )


def _importance(model: Any, width: int, measure: str) -> Floats | None:
    booster = booster_of(model)
    try:
        scores = booster.get_score(importance_type=measure)
    except ValueError:  # not every release measures gain for vector leaves
        return None
    return shares([scores.get(name, 0.0) for name in booster.feature_names or [f"f{j}" for j in range(width)]])


def _float32(numbers: Any) -> Floats:
    """JSON holds the shortest decimal for each float32, which read as float64 is another number."""
    return np.array(numbers, np.float32, ndmin=1).astype(np.float64)
