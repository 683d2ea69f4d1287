"""The additive route for a model whose structure cannot be read, such as a plain function.

Varying one column of one fixed row gives that column's term. Only contributions rest on those terms: every other
job asks the model itself.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit, ndtr, ndtri

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.explainer.routes.additive import AdditiveRoute
from reportgen.explainer.routes.predict import PredictRoute
from reportgen.explainer.routes.route import NotAdditive, RowBudget, Scale
from reportgen.explainer.tolerance import DOUBLE_PRECISION, SINGLE_PRECISION, differing_rows
from reportgen.models import Link, Model, links
from reportgen.models.linear import AdditiveModel
from reportgen.models.probing import take_each

_SCREENED_ROWS = 32


class _Candidate(NamedTuple):
    link: Link
    inverse: Callable[[Floats], Floats]


class ProbedRoute(AdditiveRoute):
    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        if scale == "raw" and self.raw_scale:
            return super().ice(rows, column, grid, output, scale)
        return self._own.ice(rows, column, grid, output, "output")

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        return self._own.shuffled(rows, groups, donors)

    @property
    def used_columns(self) -> None:
        return None

    def _row_budget(self) -> RowBudget:
        budget = self._own.capabilities.row_budget
        return RowBudget(budget.permutation, 5 * budget.contributions, budget.interactions)


def probed_route(own: PredictRoute, rows: pd.DataFrame) -> ProbedRoute | None:
    """None unless the model acts as a sum of terms on one of the usual scales."""
    model = own.model
    try:
        anchor, screened = _screened(own, rows)
    except InputError:  # the model refuses made-up rows
        return None
    for candidate, tolerance in screened:
        probe = _Probe(own, anchor, candidate.inverse)
        base = probe.margins(own.predict(anchor, "output"))[0]
        coefficients = np.tile(np.eye(len(base)), (len(model.columns), 1))
        source = np.arange(len(model.columns)).repeat(len(base))
        terms = AdditiveModel(probe, coefficients, base, source, candidate.link, proven=False)
        try:
            return ProbedRoute(terms, own, rows, tolerance)
        except NotAdditive:
            continue
    return None


@dataclass(frozen=True, eq=False)
class _Probe:
    """Its features are the terms themselves: for each column, how far its value moves each margin of the anchor."""

    own: PredictRoute
    anchor: pd.DataFrame
    inverse: Callable[[Floats], Floats]

    def __call__(self, rows: pd.DataFrame) -> Floats:
        try:
            predicted, picks = self.own.one_column_at_a_time(rows, self.anchor)
        except InputError as error:
            self.own.predict(rows, "output")  # if the fault is in a real row, that is the one to report
            raise NotAdditive from error
        margins = self.margins(predicted)
        with np.errstate(invalid="ignore"):
            return (margins - margins[0])[picks].reshape(len(rows), -1)

    def margins(self, predicted: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.inverse(predicted[:, 1:] if self.own.model.task == "binary" else predicted)


def _screened(own: PredictRoute, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[_Candidate, float]]]:
    """A middling row, and the scales on which two rows add up to the same however their columns are dealt out.

    One small call rules out most models.
    """
    rng = np.random.default_rng(0)
    first, second = rng.integers(len(rows), size=(2, _SCREENED_ROWS, 1))
    half = rng.random((_SCREENED_ROWS, rows.shape[1])) < 0.5
    dealt = [np.where(side, first, second) for side in (half | True, half & False, half, ~half)]
    trial = take_each(rows, np.vstack(dealt))
    predicted = own.predict(trial, "output")
    anchor = trial.iloc[[np.argsort(predicted[:_SCREENED_ROWS, -1])[_SCREENED_ROWS // 2]]]
    passed = []
    for tolerance in (DOUBLE_PRECISION, SINGLE_PRECISION):
        for candidate in _candidates(own.model):
            one, other, mix, _ = np.split(_Probe(own, anchor, candidate.inverse).margins(predicted), 4)
            with np.errstate(all="ignore"):
                found = candidate.link(one + other - mix)
            expected = predicted[-_SCREENED_ROWS:, -found.shape[1] :]
            if np.isfinite(found).all() and not differing_rows(own.model, found, expected, tolerance).any():
                passed.append((candidate, tolerance))
    return anchor, passed


def _centred_logs(probabilities: Floats) -> Floats:
    logs = np.log(probabilities)
    return logs - logs.mean(axis=1, keepdims=True)


def _candidates(model: Model) -> list[_Candidate]:
    """The likeliest first, as a model of one column is additive on all of them."""
    as_it_is = _Candidate(links.PREDICTION if model.task == "regression" else links.PROBABILITY, np.asarray)
    for_two_classes = [_Candidate(links.LOG_ODDS, logit), _Candidate(Link("probit", ndtr), ndtri)]
    in_logs = [_Candidate(links.LOG, np.log), _Candidate(links.behind_logs(links.PREDICTION, "log1p"), np.log1p)]
    if model.task == "multiclass":
        return [_Candidate(links.SOFTMAX, _centred_logs), as_it_is]
    if model.task == "binary":
        return [*for_two_classes, as_it_is]
    if model.objective.power or model.is_fitted_in_logs:
        return [*in_logs, as_it_is]
    return [as_it_is, *in_logs, *for_two_classes]
