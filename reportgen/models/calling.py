"""What a model's wrappers and its estimator together say of its classes, its objective and its decisions."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import FixedThresholdClassifier

from reportgen.errors import InputError
from reportgen.models.layers import THRESHOLD_WRAPPERS, Layers, members, unwrap
from reportgen.models.objective import Objective


def known_classes(layers: Layers) -> tuple[Any, ...]:
    """A classifier's labels as plain values. Empty if the model has none or does not say."""
    of_wrappers = (wrapper.classes_ for wrapper in layers.wrappers if hasattr(wrapper, "classes_"))
    labels = next(of_wrappers, None)
    if labels is None:
        labels = layers.adapter.classes(layers.estimator)
    if any(np.ndim(label) for label in labels) or (len(labels) and layers.adapter.is_multilabel(layers.estimator)):
        raise several_targets()
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def several_targets() -> InputError:
    return InputError(
        "The classifier predicts several targets at once, and a report covers one. "
        "Pass a model of one target, or a function that returns one target's probabilities."
    )


def objective_of(layers: Layers) -> Objective:
    """An average of quantiles or of hazards is no guess at the target either, so a committee takes its members'."""
    estimator = layers.estimator
    inside = estimator.estimators_[:1] if isinstance(estimator, BaggingRegressor) else members(estimator)
    objectives = {objective_of(unwrap(member)) for member in inside}
    if len(objectives) == 1 and not hasattr(estimator, "classes_") and not hasattr(estimator, "final_estimator_"):
        return objectives.pop()
    objective = layers.adapter.objective(estimator)
    if any(isinstance(wrapper, TransformedTargetRegressor) for wrapper in layers.wrappers):
        return replace(objective, power=None)  # a quantile outlasts the transform, but a deviance does not
    return Objective(objective.name, "mean") if is_calibrated(layers) else objective


def is_calibrated(layers: Layers) -> bool:
    return any(isinstance(wrapper, CalibratedClassifierCV) for wrapper in layers.wrappers)


def predicts_labels(layers: Layers) -> bool:
    """Whether the outermost predict gives classes. Calibration and threshold wrappers decide for themselves."""
    decides = any(isinstance(wrapper, (CalibratedClassifierCV, *THRESHOLD_WRAPPERS)) for wrapper in layers.wrappers)
    return decides or layers.adapter.predicts_labels(layers.estimator)


def decision_rule(layers: Layers, classes: tuple[Any, ...], default: float) -> tuple[int, float | None]:
    """A binary model's positive class, and the score of that class from which the model decides for it.

    The cut-off is None where the model sets it on another score than the one that it gives.
    """
    for wrapper in layers.wrappers:
        if isinstance(wrapper, CalibratedClassifierCV):
            return 1, 0.5
        if isinstance(wrapper, THRESHOLD_WRAPPERS):
            if isinstance(wrapper, FixedThresholdClassifier):
                label, cut = wrapper.pos_label, wrapper.threshold
            else:
                label, cut = _tuned_label(wrapper, classes), wrapper.best_threshold_
            positive = classes.index(label) if label in classes else 1
            if cut == "auto":
                return positive, 0.5
            on_probability = wrapper.response_method != "decision_function" and hasattr(wrapper, "predict_proba")
            return positive, float(cut) if on_probability else None
    own = layers.adapter.decision_threshold(layers.estimator)
    return 1, default if own is None else own


def _tuned_label(tuner: Any, classes: tuple[Any, ...]) -> Any:
    """The class whose probability was tuned. Only a private scorer records it."""
    try:
        return tuner._curve_scorer._get_pos_label()
    except AttributeError:
        return classes[1]
