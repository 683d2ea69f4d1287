"""The results to expect of rows, if each score means what it did in the signed rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reportgen.arrays import Floats, Ints
from reportgen.data.outcome import Outcome
from reportgen.data.profile import Calibration, Profile
from reportgen.estimation.bootstrap import deviations
from reportgen.estimation.design import Design
from reportgen.estimation.estimate import effective_rows
from reportgen.metrics import Metric
from reportgen.workflows.monitoring.calibration import calibrated_log_odds
from reportgen.workflows.monitoring.sample import Scores

_MOST_CELLS = 80_000  # rows times the square of the classes
_FEWEST_TO_FORESEE = 30
_FEWEST_ROWS = 2000
_MOST_CLASSES_SPREAD = 20  # among more, one wrong class is drawn for each row
_LEAST_OF_SAMPLE = 0.25  # of a sample's variance, which comes from the choice of its rows and not from their outcomes
_SURE = 1e-4
_DRAWS_OF_OUTCOMES = 100


@dataclass(frozen=True)
class Expected:
    value: float
    error: float  # by which the rows' own outcomes would scatter around it, with the signed figure's own error


def row_losses(outcome: Outcome, truth: Floats | Ints, predicted: Floats) -> dict[str, Floats]:
    """Of an amount: each row's part in the metrics that are functions of a mean."""
    return {outcome.loss.name: outcome.row_losses(truth, predicted), "mae": np.abs(truth - predicted)}


def expected(outcome: Outcome, profile: Profile, scores: Scores, rows: float) -> dict[str, Expected]:
    """For each signed metric that can be foreseen. `scores` are a sample of rows that are worth so many `rows`."""
    if profile.calibration is None or len(scores) < _FEWEST_TO_FORESEE:
        return {}
    foresee = _of_classes if outcome.is_class else _of_amounts
    found = foresee(outcome, profile, profile.calibration, scores, rows)
    return {
        name: Expected(one.value, float(np.hypot(one.error, profile.metrics[name].error)))
        for name, one in found.items()
        if np.isfinite(one.value + one.error)
    }


def usual_residual(outcome: Outcome, profile: Profile, scores: Scores) -> float:
    """By how much outcomes would exceed these scores on average, if the scores meant what they did."""
    if (calibration := profile.calibration) is None:
        return profile.mean_residual.value if profile.mean_residual else 0.0
    if outcome.is_class:
        residuals = (_chances(scores, calibration, profile.effective_rows) - scores.predicted)[:, outcome.index]
    else:
        residuals = np.interp(
            scores.predicted, calibration.scores, np.subtract(calibration.outcomes, calibration.scores)
        )
    return float(np.average(residuals, weights=scores.design.weights))


def _of_amounts(
    outcome: Outcome, profile: Profile, calibration: Calibration, scores: Scores, rows: float
) -> dict[str, Expected]:
    """Each row is given the mean loss of signed rows that were predicted alike."""
    found = {}
    counted = effective_rows(scores.design.weights) * rows / len(scores)
    for name, losses in calibration.losses.items():
        if name in profile.metrics and name in (outcome.loss.name, "mae"):
            signed = profile.metrics[name]
            before = float(np.average(losses, weights=calibration.shares))
            nearest = np.interp(scores.predicted, calibration.scores, losses)
            after = float(np.average(nearest, weights=scores.design.weights))
            if name != "mae":
                before, after = outcome.loss_from(before), outcome.loss_from(after)
            factor = float(after / before) if before else 1.0
            error = signed.error * factor * (profile.mean_score_rows / counted) ** 0.5
            found[name] = Expected(signed.value * factor, error)
    return found


def _of_classes(
    outcome: Outcome, profile: Profile, calibration: Calibration, scores: Scores, rows: float
) -> dict[str, Expected]:
    """Each row counts once for each class, weighted by its calibrated chance, and the metric is taken as usual."""
    n_classes = len(outcome.classes)
    scores = scores[: max(_MOST_CELLS // n_classes**2, _FEWEST_ROWS)]
    chances = _chances(scores, calibration, profile.effective_rows)
    if n_classes > _MOST_CLASSES_SPREAD:
        chances = _with_one_wrong_class(chances, scores.predicted.argmax(axis=1))
    row, truth = np.nonzero(chances)
    shares, spread = chances[row, truth], scores[row]
    design = Design(spread.design.weights * shares)
    found = {}
    # Only the likeliest class is calibrated, which says too little of how each of very many is ranked.
    unforeseen = {"auc"} if n_classes > _MOST_CLASSES_SPREAD else set()
    for name in profile.metrics.keys() & outcome.metrics.keys() - unforeseen:
        metric = outcome.metrics[name]
        if metric.is_own:
            value = metric.value(truth, spread.predicted, design, spread.decided)
            variance = _variance_over_draws(metric, scores, chances)
        else:
            estimate = metric(truth, spread.predicted, design, spread.decided)
            # Had the row that class for certain, its influence would be this much larger.
            value, variance = estimate.value, np.sum(np.square(estimate.influence) / shares)
        found[name] = Expected(value, float(np.sqrt(variance * max(len(scores) / rows, _LEAST_OF_SAMPLE))))
    return {name: found[name] for name in profile.metrics if name in found}


def _variance_over_draws(metric: Metric, scores: Scores, chances: Floats) -> float:
    """Rows are drawn with replacement, and each one's class by its chances."""
    rng, bounds, values = np.random.default_rng(0), chances.cumsum(axis=1)[:, :-1], []
    for _ in range(_DRAWS_OF_OUTCOMES):
        rows = rng.integers(len(scores), size=len(scores))
        drawn, truth = scores[rows], (rng.random((len(rows), 1)) > bounds[rows]).sum(axis=1)
        values.append(metric.value(truth, drawn.predicted, drawn.design, drawn.decided))
    return float(np.square(deviations(np.array(values))).sum())


def _chances(scores: Scores, calibration: Calibration, rows: float) -> Floats:
    predicted = scores.predicted
    log_odds = calibrated_log_odds(predicted, calibration, rows)
    if scores.adjustments is not None:
        log_odds = log_odds + scores.adjustments[:, 0] + scores.adjustments[:, 1] * log_odds
    rates = expit(log_odds)
    if predicted.shape[1] == 2:
        return np.column_stack([1 - rates, rates])
    is_likeliest = np.arange(predicted.shape[1]) == predicted.argmax(axis=1)[:, None]
    others = np.where(is_likeliest, 0, predicted + _SURE)
    return np.where(is_likeliest, rates[:, None], others * ((1 - rates) / others.sum(axis=1))[:, None])


def _with_one_wrong_class(chances: Floats, likeliest: Ints) -> Floats:
    rows = np.arange(len(chances))
    right = chances[rows, likeliest]
    reach = np.where(np.arange(chances.shape[1]) == likeliest[:, None], 0, chances).cumsum(axis=1)
    wrong = (reach >= np.random.default_rng(0).random(len(rows))[:, None] * reach[:, -1:]).argmax(axis=1)
    kept = np.zeros_like(chances)
    kept[rows, wrong] = 1 - right
    kept[rows, likeliest] = right
    return kept
