"""A reader for each library's trees. Each takes a bare estimator and a few rows of the input that it gets."""

from typing import Any

from sklearn import ensemble
from sklearn.tree import BaseDecisionTree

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
    raise Unreadable("The model is not a sum of trees.")
