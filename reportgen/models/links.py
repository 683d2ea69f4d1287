"""The ways from a sum of trees or terms to a model's output. All of them pickle."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.metaestimators import available_if

from reportgen.arrays import Floats
from reportgen.data.outcome import Task
from reportgen.models.quiet import quietly
from reportgen.models.tree_model import Link, Unreadable

_CHANGES_OF_UNITS = (StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler)
_FAR = 2.0**30  # from zero, so that a slope keeps its digits beside any shift

PREDICTION = Link("prediction")
PROBABILITY = Link("probability")
LOG_ODDS = Link("log-odds", expit)
LOG = Link("log of the prediction", np.exp)
SOFTMAX = Link("pre-softmax score", partial(softmax, axis=-1), softmax=True)


def _normalised_expit(margins: Floats) -> Floats:
    return softmax(log_expit(margins), axis=-1)


ONE_AGAINST_REST = Link("log-odds against the rest", _normalised_expit, softmax=True, before_softmax=log_expit)


class JointLink(Link):
    """Each class's probability depends on every margin, in a way that has no formula."""

    def __init__(self, scale: str, function: Callable[[Floats], Floats]) -> None:
        super().__init__(scale, function, softmax=True)


def _normalised(probabilities: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return probabilities / probabilities.sum(axis=-1, keepdims=True)


NORMALISED = JointLink("probability against the rest", _normalised)


def _signed_square(margins: Floats) -> Floats:
    return margins * np.abs(margins)


SQUARE_ROOT = Link("square root of the prediction", _signed_square)
SOFTPLUS = Link("score before softplus", partial(np.logaddexp, 0.0))


@dataclass(frozen=True, eq=False)
class _Then:
    """An inner link, then a fitted object's method that takes a table of rows by margins."""

    inner: Callable[[Floats], Floats] | None
    method: Callable[[Any], Any]

    def __call__(self, margins: Floats) -> Floats:
        values = np.array(margins if self.inner is None else self.inner(margins), np.float64)
        with quietly():
            return np.asarray(self.method(values.reshape(-1, values.shape[-1])), np.float64).reshape(values.shape)


INVERSES = {"log": np.exp, "log1p": np.expm1}


def behind_logs(inner: Link, transform: str) -> Link:
    return Link("log of the target", _Then(inner.function, INVERSES[transform]))


def transforms_by_logs(transformer: Any) -> bool:
    return getattr(transformer, "func", None) in (np.log, np.log1p)


def behind_target_transform(inner: Link, transformer: Any) -> Link:
    is_log = transforms_by_logs(transformer)
    return Link(
        "log of the target" if is_log else "transformed target", _Then(inner.function, transformer.inverse_transform)
    )


class _StandIn(ClassifierMixin, BaseEstimator):
    """Stands in for a classifier, with the same methods, taking its margins in place of its rows."""

    def __init__(self, link: Link, labels: Any, methods: tuple[str, ...]) -> None:
        self.link = link
        self.labels = self.classes_ = labels
        self.methods = methods

    @available_if(lambda self: "predict_proba" in self.methods)
    def predict_proba(self, margins: Floats) -> Floats:
        linked = self.link(margins)
        return linked if len(self.labels) > 2 else np.hstack([1 - linked, linked])

    @available_if(lambda self: "decision_function" in self.methods)
    def decision_function(self, margins: Floats) -> Floats:
        return margins if len(self.labels) > 2 else margins[:, 0]


def _second_class(calibrated: Any, margins: Floats) -> Floats:
    return calibrated.predict_proba(margins)[:, 1]


def behind_calibration(inner: Link, calibration: Any) -> Link:
    """`calibration` is a CalibratedClassifierCV."""
    first, *others = calibration.calibrated_classifiers_
    if others:
        raise Unreadable(f"The model averages {len(others) + 1} models, each behind its own calibration curve.")
    # Releases differ in what they calibrate (margin, probability or its logit), so scikit-learn's own code chooses.
    curve = copy(first)
    methods = tuple(name for name in ("predict_proba", "decision_function") if hasattr(first.estimator, name))
    curve.estimator = _StandIn(inner, first.estimator.classes_, methods)
    scale = f"{inner.scale} before calibration"
    if len(first.classes) > 2:
        return JointLink(scale, _Then(None, curve.predict_proba))
    return Link(scale, _Then(None, partial(_second_class, curve)))


def for_classes(link: Link, task: Task, n_margins: int, *, gives_log_odds: bool) -> Link:
    """Ends in a classifier's probabilities, where the estimator's own link stops short of them."""
    if gives_log_odds:
        return SOFTMAX if n_margins > 1 else LOG_ODDS
    return ONE_AGAINST_REST if task != "regression" and n_margins > 1 and link is LOG_ODDS else link


def behind_wrappers(
    link: Link, wrappers: Sequence[Any], target_transform: str | None, n_margins: int
) -> tuple[Link, Floats, Floats]:
    """The whole link, and a slope and shift for the margins: a change of units goes there, so that they add up."""
    slope, shift = np.ones(n_margins), np.zeros(n_margins)
    for wrapper in reversed(wrappers):
        if isinstance(wrapper, CalibratedClassifierCV):
            link = behind_calibration(link, wrapper)
        elif isinstance(wrapper, TransformedTargetRegressor):
            transformer = wrapper.transformer_
            if link.function is None and type(transformer) in _CHANGES_OF_UNITS:
                shift, far = transformer.inverse_transform(np.array([shift, shift + _FAR * slope]))
                slope = (far - shift) / _FAR
            else:
                link = behind_target_transform(link, transformer)
    return (behind_logs(link, target_transform) if target_transform else link), slope, shift
