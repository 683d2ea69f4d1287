"""Reads calibrated folds, votes, bagging and linear stacks as a weighted sum of their members' outputs."""

from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from reportgen.arrays import Floats, Ints
from reportgen.models import links
from reportgen.models.adapters import adapter_for
from reportgen.models.model import Model
from reportgen.models.quiet import reading_layout
from reportgen.models.tree_model import Link, Unreadable

_TRIAL_ROWS = 32


@dataclass(frozen=True, eq=False)
class Average:
    """`link(base + the sum of each member's predictions @ its weights)` is the model's prediction."""

    members: list[Model]  # each takes the same rows as the whole
    weights: list[Floats]  # for each member, its outputs by margins
    base: Floats
    link: Link


class _Committee(NamedTuple):
    estimators: list[Any]
    weights: list[Floats]
    base: Floats
    link: Link


def read_average(model: Model, rows: pd.DataFrame) -> Average | None:
    """Not yet checked against the model's predict. Raises Unreadable for a committee that is no such sum."""
    outline = model.layers.outline
    place = next((place for place, part in enumerate(outline) if _has_folds(part)), len(outline) - 1)
    with reading_layout():
        committee = _committee(outline[place], model)
        if committee is None:
            return None
        steps = [part for part in outline[:place] if any(part is step for step in model.layers.steps)]
        trial = model.feed(rows.iloc[:_TRIAL_ROWS])
        members = [Model(_after(steps, estimator), trial) for estimator in committee.estimators]
        base = committee.base
        link, slope, shift = links.behind_wrappers(committee.link, outline[:place], model.target_transform, len(base))
    if any(len(member.outputs) != len(own) for member, own in zip(members, committee.weights, strict=True)):
        raise Unreadable("Some of the model's members do not know all its classes.")
    return Average(members, [own * slope for own in committee.weights], base * slope + shift, link)


def _has_folds(part: Any) -> bool:
    return isinstance(part, CalibratedClassifierCV) and len(part.calibrated_classifiers_) > 1


def _committee(estimator: Any, model: Model) -> _Committee | None:
    match estimator:
        case CalibratedClassifierCV():
            return _mean([_one_fold(estimator, fold) for fold in estimator.calibrated_classifiers_], None, model)
        case ensemble.VotingClassifier() if estimator.voting != "soft":
            raise Unreadable("The model counts its members' votes, and does not average them.")
        case ensemble.VotingClassifier() | ensemble.VotingRegressor():
            return _mean(estimator.estimators_, estimator._weights_not_none, model)
        case ensemble.BaggingClassifier() | ensemble.BaggingRegressor():
            drawn = zip(estimator.estimators_, estimator.estimators_features_, strict=True)
            return _mean([_after([_Columns(columns)], member) for member, columns in drawn], None, model)
        case ensemble.StackingClassifier() | ensemble.StackingRegressor():
            return _stack(estimator, model)
        case OneVsRestClassifier():
            return _one_against_rest(estimator.estimators_)
    return None


def _one_against_rest(estimators: list[Any]) -> _Committee:
    weights: list[Floats] = [np.outer([0.0, 1.0], margin) for margin in np.eye(len(estimators))]
    link = links.NORMALISED if len(estimators) > 1 else links.PROBABILITY
    return _Committee(estimators, weights, np.zeros(len(estimators)), link)


def _one_fold(calibration: Any, fold: Any) -> Any:
    alone = copy(calibration)
    alone.calibrated_classifiers_ = [fold]
    return alone


def _mean(estimators: list[Any], weights: Any, model: Model) -> _Committee:
    shares = np.ones(len(estimators)) if weights is None else np.asarray(weights, np.float64)
    to_margins = _kept_outputs(model)
    return _Committee(
        estimators,
        [share * to_margins for share in shares / shares.sum()],
        np.zeros(to_margins.shape[1]),
        links.PREDICTION if model.task == "regression" else links.PROBABILITY,
    )


def _kept_outputs(model: Model) -> Floats:
    """Outputs by those that are passed on. Of two classes, the second says all."""
    return np.eye(len(model.outputs))[:, 1 if model.task == "binary" else 0 :]


def _stack(stack: Any, model: Model) -> _Committee:
    if set(stack.stack_method_) - {"drop", "predict" if model.task == "regression" else "predict_proba"}:
        raise Unreadable("Some of the stack's members pass on something other than their predictions.")
    final, passed_on = stack.final_estimator_, _kept_outputs(model)
    trial = np.random.default_rng(0).random((_TRIAL_ROWS, final.n_features_in_))
    predictor = adapter_for(final).read_linear(final, trial)
    if predictor is None or predictor.design is not None:
        raise Unreadable("The stack's final model is not linear.")
    estimators = list(stack.estimators_)
    *of_members, of_inputs = np.split(predictor.coefficients, passed_on.shape[1] * np.arange(1, len(estimators) + 1))
    weights: list[Floats] = [passed_on @ own for own in of_members]
    if stack.passthrough:
        estimators.append(_linear_model(of_inputs))
        weights.append(np.eye(len(predictor.base)))
    link = links.for_classes(predictor.link, model.task, len(predictor.base), gives_log_odds=False)
    return _Committee(estimators, weights, predictor.base, link)


def _linear_model(coefficients: Floats) -> Any:
    linear = LinearRegression()
    linear.coef_, linear.intercept_ = coefficients.T, 0.0
    return linear


def _after(steps: list[Any], estimator: Any) -> Any:
    return Pipeline([(str(place), part) for place, part in enumerate([*steps, estimator])]) if steps else estimator


class _Columns(TransformerMixin, BaseEstimator):
    """The columns that a bagged member drew, as the array that it was fitted on."""

    def __init__(self, positions: Ints) -> None:
        self.positions = positions

    def fit(self, data: Any, y: Any = None) -> Self:
        return self

    def transform(self, data: Any) -> Any:
        return _safe_indexing(data.to_numpy() if hasattr(data, "to_numpy") else data, self.positions, axis=1)

    def column_sources(self) -> Ints:
        return self.positions
