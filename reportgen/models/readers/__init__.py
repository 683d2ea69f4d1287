"""A reader for each library's trees. Each takes a bare estimator and a few rows of the input that it gets."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.multioutput import MultiOutputRegressor
from sklearn.tree import BaseDecisionTree

from reportgen.models.features import Levels
from reportgen.models.layers import booster_library
from reportgen.models.readers import catboost_trees, hist_trees, lightgbm_trees, sklearn_trees, xgboost_trees
from reportgen.models.readers.parts import Reading
from reportgen.models.tree_model import Unreadable

_BOOSTERS = {"xgboost": xgboost_trees.read, "lightgbm": lightgbm_trees.read, "catboost": catboost_trees.read}


def read_estimator(estimator: Any, data: Any) -> Reading:
    if library := booster_library(estimator):
        return _BOOSTERS[library](estimator, data)
    match estimator:
        case (
            BaseDecisionTree()
            | ensemble.RandomForestClassifier()
            | ensemble.RandomForestRegressor()
            | ensemble.ExtraTreesClassifier()
            | ensemble.ExtraTreesRegressor()
        ):
            return sklearn_trees.read_forest(estimator)
        case ensemble.BaggingClassifier() | ensemble.BaggingRegressor():
            return sklearn_trees.read_bagging(estimator)
        case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
            return sklearn_trees.read_boosting(estimator)
        case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
            return hist_trees.read(estimator)
        case MultiOutputRegressor():
            return _side_by_side([read_estimator(member, data) for member in estimator.estimators_])
    raise Unreadable("The model is not a sum of trees that can be read.")


def _side_by_side(readings: list[Reading]) -> Reading:
    """Copies of one estimator, each fitted on the same columns for a target of its own."""
    first = readings[0]
    if any(type(levels) is not Levels for reading in readings for levels in reading.features.levels.values()):
        raise Unreadable("Each target's model codes the categories in its own way.")
    codes = frozenset().union(*(reading.features.category_codes for reading in readings))
    importances = [reading.importance for reading in readings if reading.importance is not None]
    return Reading(
        [replace(tree, first_margin=target) for target, reading in enumerate(readings) for tree in reading.trees],
        np.concatenate([reading.base for reading in readings]),
        replace(first.features, category_codes=codes),
        first.link,
        np.mean(importances, axis=0) if importances else None,
    )
