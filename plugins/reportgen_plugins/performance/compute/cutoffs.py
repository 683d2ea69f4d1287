"""What the cut-off in use selects, beside what others would."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Outcome, stats
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import FEWEST_TO_CHART, Answers
from reportgen_plugins.performance.compute.evaluation import Evaluation

_SHARES_SELECTED = np.array([0.02, 0.05, 0.1, 0.25, 0.5])
_LEAST_DOUBT = 0.02  # of that at the cut-off in use: nobody would move it among near certainties
_LEAST_STEP = 0.15  # of the rows that a cut-off selects
_ALMOST_NONE = 0.01  # of the rows
_FAR_FEWER = 0.25  # the rows that are selected, over those of the class


@dataclass(frozen=True)
class Scarcity:
    """Counts of rows."""

    selected: int
    actual: int


def almost_none_selected(results: Evaluation) -> Scarcity | None:
    """As when a rare class is cut at one half."""
    predicts, model = results.predicts, results.model
    if not (predicts.is_class and predicts.selects and predicts.has_probabilities):
        return None
    selected, is_actual = predicts.selected(model.predicted, model.decided), model.truth == predicts.selected_class
    if model.mean(selected).value >= min(_ALMOST_NONE, _FAR_FEWER * model.mean(is_actual).value):
        return None
    return Scarcity(int(selected.sum()), int(is_actual.sum()))


def table(results: Evaluation) -> pd.DataFrame:
    """A row for each cut-off, from the one that selects fewest. Empty if no score is cut."""
    predicts, model = results.predicts, results.model
    if not predicts.selects or (predicts.is_class and not predicts.has_probabilities) or len(model) < FEWEST_TO_CHART:
        return pd.DataFrame()
    scores = model.predicted[:, predicts.selected_class] if predicts.is_class else model.predicted
    selects_low = predicts.selects_low
    in_use = 0.5 if predicts.selection_threshold is None else predicts.selection_threshold
    selections = {in_use: predicts.selected(model.predicted, model.decided)}
    none = np.zeros(len(model), bool)
    levels = _SHARES_SELECTED if selects_low else 1 - _SHARES_SELECTED
    for score in stats.quantile(scores, levels, model.design.row_weights):
        threshold = _rounded(predicts, min(score, 1 - _LEAST_DOUBT * (1 - in_use)) if predicts.is_class else score)
        selected = scores < threshold if selects_low else scores >= threshold
        if all(_differ(model, selected, other) for other in (none, ~none, *selections.values())):
            selections.setdefault(threshold, selected)
    records = [
        {"threshold": threshold, **_results_of(results, selected), "in_use": threshold == in_use}
        for threshold, selected in selections.items()
    ]
    return pd.DataFrame(records).sort_values("threshold", ascending=selects_low)


def _differ(model: Answers, selected: Bools, other: Bools) -> bool:
    """By enough to deserve a row of the table, and not to give away a few rows' outcomes."""
    between = selected != other
    return model.design[between].units >= FEWEST_ROWS and between.sum() >= _LEAST_STEP * selected.sum()


def _rounded(predicts: Outcome, score: float) -> float:
    """To a figure that one might choose, and that is printed in full."""
    if not predicts.is_class:
        return float(predicts.digits.coarse(score))
    return float(f"{score:.2g}") if score < 0.5 else round(1 - float(f"{1 - score:.2g}"), 12)


def _results_of(results: Evaluation, selected: Bools) -> dict[str, float]:
    """For a regression, a row is rightly selected if its outcome too is past the cut-off in use."""
    predicts, model = results.predicts, results.model
    weights = model.design.row_weights
    record = {"selected": _mean(selected, weights), "recall": np.nan, "precision": np.nan}
    if predicts.is_class:
        is_actual = model.truth == predicts.selected_class
    else:
        is_actual = predicts.selected(model.truth.astype(float))
        may_show = model.design[selected].units >= FEWEST_ROWS
        record["mean_outcome"] = _mean(model.truth, model.weights * selected) if may_show else np.nan
        if model.truth.min() >= 0:
            record["outcome_share"] = _mean(selected, model.weights * model.truth)
    if _outcomes_compare_with_cut_off(predicts, model):
        record["recall"] = _mean(selected, weights * is_actual)
        record["precision"] = _mean(is_actual, weights * selected)
    return record


def _outcomes_compare_with_cut_off(predicts: Outcome, model: Answers) -> bool:
    """One row's rate is mostly luck, and a quantile is not meant to match the outcome."""
    return predicts.aims_at_mean and model.design.exposure is None


def _mean(values: np.ndarray, weights: Floats) -> float:
    return float(np.average(values, weights=weights)) if weights.any() else np.nan
