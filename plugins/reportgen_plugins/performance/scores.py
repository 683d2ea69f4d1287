"""The metrics of the section, each with an interval that stays inside the metric's own range."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from reportgen import Context, metrics, shared, stats, words
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate, effective_rows

LABELS = {
    "rmse": "root mean squared error",
    "mae": "mean absolute error",
    "mse": "mean squared error",
    "r2": "R²",
    "auc": "AUC",
    "brier": "Brier score",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "error_rate": "error rate",
    "balanced_accuracy": "balanced accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1 score",
}
RATES = ("error_rate", "accuracy", "balanced_accuracy", "precision", "recall")
SHARES = (*RATES, "auc", "f1")
OF_PROBABILITIES = ("auc", "brier", "log_loss")
HIGHER_IS_BETTER = (*(name for name in SHARES if name != "error_rate"), "r2")
FEWEST_TO_JUDGE = 10


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model says of some rows, beside the truth. A regression has no decisions."""

    truth: Floats | Ints
    weights: Floats
    predicted: Floats
    decided: Ints | None = None

    def take(self, rows: Ints | Bools) -> "Answers":
        decided = None if self.decided is None else self.decided[rows]
        return Answers(self.truth[rows], self.weights[rows], self.predicted[rows], decided)

    @property
    def squared_error(self) -> Estimate:
        return metrics.mean(metrics.squared_errors(self.truth, self.predicted), self.weights)


@dataclass(frozen=True)
class Score:
    """A metric's value and its 95% interval."""

    value: float
    low: float = np.nan
    high: float = np.nan


def names(ctx: Context) -> list[str]:
    """The metrics that suit the model, the headline first."""
    if ctx.task == "regression":
        return ["rmse", "mae", "r2", "mse"]
    of_probabilities = OF_PROBABILITIES if gives_probabilities(ctx) else ()
    if ctx.task == "binary":
        return [*of_probabilities, "accuracy", "precision", "recall", "balanced_accuracy", "f1", "error_rate"]
    return ["accuracy", "balanced_accuracy", *of_probabilities, "error_rate"]


@shared.memoised
def gives_probabilities(ctx: Context) -> bool:
    """False for a classifier that only names a class, whose ones and zeros are no claim of certainty."""
    return (
        hasattr(ctx.explainer.model.fitted, "predict_proba") or not np.isin(shared.predictions_all(ctx), (0, 1)).all()
    )


def estimate(ctx: Context, name: str, answers: Answers) -> Estimate:
    """Metrics of decisions count the model's own decisions. Precision, recall and F1 are of the explained class."""
    truth, weights, decided = answers.truth, answers.weights, answers.decided
    if decided is None or name in OF_PROBABILITIES:
        return ctx.explainer.metrics[name](truth, answers.predicted, weights)
    right = (decided == truth).astype(float)
    if name == "error_rate":
        return metrics.mean(1 - right, weights)
    if name == "balanced_accuracy":
        return _mean_recall(np.asarray(truth, np.intp), right, weights)
    actual, chosen = truth == ctx.explainer.output_index, decided == ctx.explainer.output_index
    counted = {"accuracy": 1, "precision": chosen, "recall": actual, "f1": chosen.astype(int) + actual}[name] * weights
    return metrics.mean(right, counted) if counted.any() else Estimate(np.nan, np.zeros(len(truth)))


def score(ctx: Context, name: str, answers: Answers) -> Score:
    found, rows = estimate(ctx, name, answers), effective_rows(answers.weights)
    if np.isnan(found.value) or len(answers.truth) < 3:
        return Score(found.value)
    if name in SHARES:
        return share_score(found, _rows_behind(ctx, name, answers))
    # Errors are skewed, and their mean is nearer to normal on the log scale.
    loss = 1 - found.value if name == "r2" else found.value
    factor = np.exp(min(stats.t_quantile(rows, 0.025) * found.error / loss, 50)) if loss > 0 else 1.0
    if name == "r2":
        return Score(found.value, 1 - loss * factor, 1 - loss / factor)
    return Score(found.value, loss / factor, loss * factor)


def share_score(share: Estimate, rows: float) -> Score:
    """Jeffreys' interval, at the number of rows that would give this standard error; `rows` if that error is zero."""
    value = float(np.clip(round(share.value, 12), 0, 1))
    if share.error > 1e-9:
        rows = value * (1 - value) / share.error**2
    low, high = betaincinv(value * rows + 0.5, (1 - value) * rows + 0.5, [0.025, 0.975])
    return Score(value, min(low, value), max(high, value))


def clearly_positive(gain: Estimate, weights: Floats, chance: float) -> bool:
    """A one-sided t test at the level `chance`."""
    bar = stats.t_quantile(effective_rows(weights), chance) * gain.error
    return len(weights) >= FEWEST_TO_JUDGE and bool(gain.value > bar)


def formatter(name: str) -> Callable[[float], str]:
    if name in RATES:
        return lambda value: words.percent(value, 1)
    if name in ("auc", "r2", "f1"):
        return _three_decimals
    return words.number


def show(ctx: Context, name: str, value: float) -> str:
    """With the target's unit, where the metric has it."""
    return ctx.predicts.show_error(value) if name in ("rmse", "mae") else formatter(name)(value)


def show_interval(name: str, found: Score) -> str:
    if np.isnan(found.low):
        return words.ABSENT
    alike = formatter(name) is words.number and found.high < 3 * found.low
    end = words.aligned([found.low]) if alike else formatter(name)
    return " to ".join(dict.fromkeys([end(found.low), end(found.high)]))


def heading(name: str) -> str:
    return words.capital(LABELS[name])


def _three_decimals(value: float) -> str:
    if 0.9995 <= value < 1 - 1e-12:
        return ">0.999"
    return words.aligned([0.5])(value) if abs(value) < 10 else words.number(value)


def _mean_recall(truth: Ints, right: Floats, weights: Floats) -> Estimate:
    mass = np.bincount(truth, weights)
    recalls = np.bincount(truth, weights * right) / np.where(mass > 0, mass, 1)
    shares = weights / mass[truth] / np.count_nonzero(mass)
    return Estimate(float((shares * right).sum()), shares * (right - recalls[truth]))


def _rows_behind(ctx: Context, name: str, answers: Answers) -> float:
    if name in ("auc", "balanced_accuracy"):
        counts = np.unique(answers.truth, return_counts=True)[1]
        return float(len(counts) ** 2 / (1 / counts).sum()) / (2 if name == "auc" else 1)
    if name in ("accuracy", "error_rate"):
        return effective_rows(answers.weights)
    actual, chosen = answers.truth == ctx.explainer.output_index, answers.decided == ctx.explainer.output_index
    return effective_rows(answers.weights[{"precision": chosen, "recall": actual, "f1": chosen | actual}[name]])
