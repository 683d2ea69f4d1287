"""scikit-learn's HistGradientBoosting. Rows stay float64, and categorical columns are moved to the front."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models import links
from reportgen.models.adapters.parts import Reading
from reportgen.models.adapters.scikit_learn.trees import native_levels
from reportgen.models.features import Features, Levels


def read(model: Any) -> Reading:
    levels = native_levels(model)
    inputs = np.array([*levels, *(position for position in range(model.n_features_in_) if position not in levels)])
    features = Features(inputs, np.float64, dict(enumerate(map(Levels, levels.values()))))
    trees = [_tree(predictor, margin) for stage in model._predictors for margin, predictor in enumerate(stage)]
    base = model._baseline_prediction.ravel()
    if is_classifier(model):
        link = links.LOG_ODDS if len(base) == 1 else links.SOFTMAX
    else:
        link = links.LOG if type(model._loss.link).__name__ == "LogLink" else links.PREDICTION
    return Reading(trees, base, features, link, None)


def _tree(predictor: Any, margin: int) -> Tree:
    nodes = predictor.nodes
    leaf = nodes["is_leaf"].astype(bool)
    left, right, feature = (np.where(leaf, LEAF, nodes[name].astype(int)) for name in ("left", "right", "feature_idx"))
    return Tree(
        left=left,
        right=right,
        feature=feature,
        threshold=np.array(nodes["num_threshold"]),
        missing_left=nodes["missing_go_to_left"].astype(bool),
        cover=nodes["count"].astype(float),
        value=np.array(nodes["value"])[:, None],
        first_margin=margin,
        category_set=np.where(nodes["is_categorical"].astype(bool) & ~leaf, nodes["bitset_idx"].astype(int), -1),
        left_categories=np.array(predictor.raw_left_cat_bitsets),
    )
