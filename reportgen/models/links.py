"""The ways from a sum of trees to a model's output. All of them pickle."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from reportgen.arrays import Floats
from reportgen.models.quiet import quietly
from reportgen.models.tree_model import Link, Unreadable

PREDICTION = Link("prediction")
PROBABILITY = Link("probability")
LOG_ODDS = Link("log-odds", expit)
LOG = Link("log of the prediction", np.exp)
SOFTMAX = Link("pre-softmax score", partial(softmax, axis=-1), softmax=True)


def _normalised_expit(margins: Floats) -> Floats:
    return softmax(log_expit(margins), axis=-1)


ONE_AGAINST_REST = Link("log-odds against the rest", _normalised_expit, softmax=True, before_softmax=log_expit)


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


class _Probabilities(ClassifierMixin, BaseEstimator):
    """Stands in for a binary classifier, taking its margins in place of its rows."""

    def __init__(self, link: Link, labels: Any) -> None:
        self.link = link
        self.labels = self.classes_ = labels

    def predict_proba(self, margins: Floats) -> Floats:
        second = margins if self.link.function is None else self.link.function(margins)
        return np.hstack([1 - second, second])


class _Margins(_Probabilities):
    def decision_function(self, margins: Floats) -> Floats:
        return margins[:, 0]


def _second_class(calibrated: Any, margins: Floats) -> Floats:
    return calibrated.predict_proba(margins)[:, 1]


def behind_calibration(inner: Link, calibration: Any) -> Link:
    """`calibration` is a CalibratedClassifierCV."""
    first, *others = calibration.calibrated_classifiers_
    if others:
        raise Unreadable(f"The model averages {len(others) + 1} models, each behind its own calibration curve.")
    if len(first.classes) > 2:
        raise Unreadable("The model's calibration adjusts all the classes together.")
    # Releases differ in what they calibrate (margin, probability or its logit), so scikit-learn's own code chooses.
    curve = copy(first)
    stand_in = _Margins if hasattr(first.estimator, "decision_function") else _Probabilities
    curve.estimator = stand_in(inner, first.estimator.classes_)
    return Link(f"{inner.scale} before calibration", _Then(None, partial(_second_class, curve)))
