"""How each kind of model is asked for its numbers and its classes."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier

from reportgen.errors import InputError
from reportgen.models.layers import THRESHOLD_WRAPPERS, Layers, booster_library
from reportgen.models.readers.catboost_trees import loss_of


def is_bare_booster(fitted: Any) -> bool:
    """Whether this is a library's own model class, whose predict does not follow scikit-learn's conventions."""
    if booster_library(fitted) == "catboost":
        return not hasattr(fitted, "score")
    return booster_library(fitted) is not None and not isinstance(fitted, BaseEstimator)


def xgboost_learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_config())["learner"]


def lightgbm_objective(booster: Any) -> list[str]:
    """The objective's name, then its settings, such as ["binary", "sigmoid:1"]."""
    return booster.dump_model(num_iteration=1).get("objective", "custom").split()


def known_classes(layers: Layers) -> tuple[Any, ...]:
    """A classifier's labels as plain values. Empty if the model has none or does not say."""
    estimator = layers.estimator
    labels = next((part.classes_ for part in (*layers.wrappers, estimator) if hasattr(part, "classes_")), None)
    if labels is None:
        return tuple(range(_bare_class_count(estimator))) if is_bare_booster(estimator) else ()
    if any(np.ndim(label) for label in labels) or _is_multilabel_booster(estimator):
        raise several_targets()
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def _is_multilabel_booster(estimator: Any) -> bool:
    """With two targets, its probabilities have the same shape as a binary model's."""
    match booster_library(estimator):
        case "xgboost":
            return int(xgboost_learner(estimator.get_booster())["learner_model_param"]["num_target"]) > 1
        case "catboost":
            return loss_of(estimator) in ("MultiLogloss", "MultiCrossEntropy")
    return False


def several_targets() -> InputError:
    return InputError(
        "The classifier predicts several targets at once, and a report covers one. "
        "Pass a model of one target, or a function that returns one target's probabilities."
    )


def _bare_class_count(booster: Any) -> int:
    if booster_library(booster) == "xgboost":
        learner = xgboost_learner(booster)
        sizes = learner["learner_model_param"]
        binary = learner["objective"]["name"] in ("binary:logistic", "binary:hinge") and sizes["num_target"] == "1"
        return 2 if binary else int(sizes["num_class"])
    name = lightgbm_objective(booster)[0]
    return 2 if name == "binary" else booster.num_model_per_iteration() * name.startswith("multiclass")


def bare_predict(booster: Any, data: Any) -> Any:
    """Probabilities from a classifier, and otherwise predictions in the target's units."""
    match booster_library(booster):
        case "xgboost":
            import xgboost

            matrix = xgboost.DMatrix(data, enable_categorical=True)
            if xgboost_learner(booster)["objective"]["name"] == "multi:softmax":
                return softmax(booster.predict(matrix, output_margin=True, validate_features=False), axis=1)
            return booster.predict(matrix, validate_features=False)
        case "catboost" if len(booster.classes_):
            return booster.predict(data, prediction_type="Probability")
    return booster.predict(data)


def decision_rule(layers: Layers, classes: tuple[Any, ...]) -> tuple[int, float | None]:
    """A binary model's positive class, and the probability of it from which the model decides for it.

    The cut-off is None where the model sets it on another scale than probability.
    """
    for wrapper in layers.wrappers:
        if isinstance(wrapper, CalibratedClassifierCV):
            return 1, 0.5
        if isinstance(wrapper, THRESHOLD_WRAPPERS):
            if isinstance(wrapper, FixedThresholdClassifier):
                label, cut = wrapper.pos_label, wrapper.threshold
            else:
                label, cut = wrapper._curve_scorer._get_pos_label(), wrapper.best_threshold_
            positive = classes.index(label) if label in classes else 1
            if cut == "auto":
                return positive, 0.5
            on_probability = wrapper.response_method != "decision_function" and hasattr(wrapper, "predict_proba")
            return positive, float(cut) if on_probability else None
    if booster_library(layers.estimator) == "catboost" and hasattr(layers.estimator, "get_probability_threshold"):
        return 1, float(layers.estimator.get_probability_threshold())
    return 1, 0.5
