"""The `Outcome` that goes with a model's task and objective, and with the cut-off in use."""

from dataclasses import replace
from typing import Any

from reportgen.data.outcome import Amount, OneOfMany, OneOfTwo, Outcome, Quantile, TweedieMean
from reportgen.data.targets import find_output
from reportgen.errors import InputError
from reportgen.models.model import Model

_SIDES = ("high", "low")


def outcome_of(model: Model, index: int, *, has_probabilities: bool) -> Outcome:
    if model.task != "regression":
        return (OneOfTwo if model.task == "binary" else OneOfMany)(
            index=index,
            classes=model.outputs,
            positive=model.positive,
            threshold=model.threshold,
            has_probabilities=has_probabilities,
        )
    objective, in_logs = model.objective, model.is_fitted_in_logs
    if objective.estimand == "quantile" and objective.quantile:
        return Quantile(index=index, level=objective.quantile, fitted_in_logs=in_logs)
    if objective.power:
        return TweedieMean(index=index, power=objective.power)
    return Amount(index=index, fitted_in_logs=in_logs, fitted_to_median=objective.quantile == 0.5)


def adverse_side(model: Model, adverse: Any) -> Any:
    """The model's own label for the adverse class, or "high" or "low"."""
    if adverse is None:
        return None
    if model.task != "regression":
        return model.outputs[find_output(adverse, model.outputs, model.task)]
    if adverse not in _SIDES:
        is_points = model.meaning and model.unjudged
        raise InputError(
            f"The model predicts numbers, so the adverse side is 'high' or 'low', not {adverse!r}."
            + (" Name the bad outcome beside it, with adverse_class." if is_points else "")
        )
    return adverse


def with_cut_off(outcome: Outcome, threshold: float | None, adverse: Any) -> Outcome:
    """The threshold is on the probability of the adverse class, or else of the explained one, or on the prediction."""
    outcome = replace(outcome, adverse=adverse)
    if threshold is None:
        return outcome
    if not outcome.is_class:
        return replace(outcome, threshold=threshold, threshold_is_stated=True)
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must be a probability from 0 to 1, not {threshold}.")
    if not outcome.has_probabilities:
        raise InputError("The model gives only decisions, so no threshold can be set on it. Leave threshold out.")
    positive = outcome.index if adverse is None else outcome.classes.index(adverse)
    return replace(outcome, positive=positive, threshold=threshold, threshold_is_stated=True)
