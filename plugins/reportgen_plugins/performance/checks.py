"""The section's findings, and the tests behind them."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from reportgen import Context, Finding, InputError, metrics, words
from reportgen.errors import suggest
from reportgen_plugins.performance import scores
from reportgen_plugins.performance.calibration import Calibration
from reportgen_plugins.performance.compute import Contest
from reportgen_plugins.performance.scores import LABELS, clearly_positive

_USEFUL_AUC = 0.6
_WIDER = 1.3  # turns a 95% bound into a 99% one
_FAR_BETTER = 0.5  # training error over held-out error
_CHALLENGER_LEAD = {"regression": 0.25, "binary": 0.2, "multiclass": 0.2}  # of the model's squared error
_SMALLEST_LEAD = 0.02
_LEAD_THAT_MATTERS = 0.05  # of the constant's


def beats_constant(ctx: Context, found: Contest) -> bool:
    """By squared error, or else by a measure that neither a few huge outcomes nor skewed probabilities can spoil."""
    model = found.model
    if found.constant is None or not found.varies or not np.ptp(model.predicted, axis=0).any():
        return False
    if clearly_positive(found.constant.squared_error - model.squared_error, model.weights, 0.025):
        return True
    if ctx.task != "regression":
        auc = scores.score(ctx, "auc", model)
        clear = auc.value - 0.5 > _WIDER * (auc.value - auc.low)
        return ctx.n_rows >= scores.FEWEST_TO_JUDGE and auc.value >= _USEFUL_AUC and clear
    truth, weights = (ctx.truth_train, ctx.weights_train) if ctx.has_y_train else (ctx.truth, ctx.weights)
    median = np.quantile(truth, 0.5, weights=weights, method="inverted_cdf")
    saved = np.abs(model.truth - median) - np.abs(model.truth - model.predicted)
    return clearly_positive(metrics.mean(saved, model.weights), model.weights, 0.005)


def challenger_lead(found: Contest) -> float:
    """The share by which the challenger's squared error is below the model's, or 0 if that is slight or unclear."""
    if found.challenger is None or not found.varies:
        return 0.0
    rival = found.challenger.answers
    own = found.model.take(found.challenger.rows).squared_error
    differences = (own - rival.squared_error, rival.squared_error - own)
    if own.value > 0 and any(clearly_positive(difference, rival.weights, 0.005) for difference in differences):
        lead = differences[0].value / own.value
        return lead if abs(lead) >= _SMALLEST_LEAD else 0.0
    return -np.inf if own.value == 0 < rival.squared_error.value else 0.0


def no_better(ctx: Context, found: Contest) -> Finding:
    assert found.constant is not None
    name = loss_name(ctx)
    own, constant = (scores.show(ctx, name, scores.estimate(ctx, name, a).value) for a in (found.model, found.constant))
    cure = (
        "Test it on more rows before relying on it." if found.gain > 0.02 else "Check its inputs and target, and refit."
    )
    return Finding(
        "no-better-than-baseline",
        "critical",
        f"The model is not clearly better than a constant: its {LABELS[name]} is {own} against the constant's "
        f"{constant}, on {words.count(ctx.n_rows, 'row')}. {cure}",
        evidence="results",
    )


def overfit(ctx: Context, found: Contest, lead: float) -> Finding | None:
    if not (found.training and found.challenger and found.constant) or lead < _CHALLENGER_LEAD[ctx.task]:
        return None
    fits_far_better = found.training.squared_error.value < _FAR_BETTER * found.model.squared_error.value
    lost = found.model.take(found.challenger.rows).squared_error - found.challenger.answers.squared_error
    if not fits_far_better or lost.interval()[0] < _LEAD_THAT_MATTERS * found.constant.squared_error.value:
        return None
    name = loss_name(ctx)
    training, held_out, linear = (
        scores.show(ctx, name, scores.estimate(ctx, name, answers).value)
        for answers in (found.training, found.model, found.challenger.answers)
    )
    return Finding(
        "overfit",
        "warning",
        f"The model's {LABELS[name]} is {training} on training rows but {held_out} on held-out rows, where a plain "
        f"linear model reaches {linear}. Constrain the model, or use the simpler one.",
        evidence="results",
    )


def miscalibrated(ctx: Context, found: Calibration | None, limit: float) -> Finding | None:
    if found is None or found.at_least < limit or found.chance > 0.001:
        return None
    worst = found.bands.loc[(found.bands["actual"] - found.bands["predicted"]).abs().idxmax()]
    event = "it is right" if found.label is None else f"{ctx.target} is {found.label}"
    return Finding(
        "miscalibrated",
        "warning",
        f"The probabilities are off by {ctx.show_change(found.error, signed=False)} on average: where the model says "
        f"{words.percent(worst['predicted'])}, {event} in {words.percent(worst['actual'])} of rows. "
        "Recalibrate them before they are read as chances.",
        evidence="calibration",
    )


def require_usable_thresholds(ctx: Context) -> None:
    for name, limit in ctx.config.thresholds.items():
        require_metric(ctx, name, "In the configuration's thresholds")
        top, bottom = 1 if name in (*scores.SHARES, "r2") else np.inf, -np.inf if name == "r2" else 0
        if not bottom <= limit <= top:
            cure = "Write a share, such as 0.8 for 80%." if limit > top else "Give 0 or more."
            raise InputError(f"The threshold for {name} is {limit:g}, a value that the metric cannot take. {cure}")


def require_metric(ctx: Context, name: str, where: str) -> None:
    if name not in (known := scores.names(ctx)):
        raise InputError(f"{where}, there is no metric {name!r} for this kind of model. {suggest(name, known)}")


def threshold_table(ctx: Context, found: Contest) -> pd.DataFrame:
    """The measured value decides. `close` says that the threshold lies inside its interval."""
    records = []
    for name, limit in ctx.config.thresholds.items():
        score = found.scores[name]
        margin = (score.value - limit) * (1 if name in scores.HIGHER_IS_BETTER else -1)
        result = "not measurable" if np.isnan(margin) else "pass" if margin >= -1e-12 * abs(limit) else "fail"
        close = bool(score.low < limit < score.high)
        records.append({"metric": name, "threshold": limit, **asdict(score), "result": result, "close": close})
    return pd.DataFrame(records, columns=["metric", "threshold", "value", "low", "high", "result", "close"])


def threshold_missed(table: pd.DataFrame) -> Finding | None:
    missed = table[table["result"] == "fail"]
    if missed.empty:
        return None
    misses = [f"{LABELS[row.metric]} is {' against '.join(shown_apart(row))}" for row in missed.itertuples()]
    doubt = " The shortfall is within sampling error." if missed["close"].all() else ""
    return Finding(
        "threshold-missed",
        "critical",
        f"The model misses the owner's {words.agree(misses, 'threshold', 'thresholds')}: {words.listed(misses, 3)}."
        f"{doubt} Improve the model, or have the owner accept the shortfall on record.",
        evidence="verdicts",
    )


def shown_apart(row: pd.Series) -> tuple[str, str]:
    """The value and the threshold, with more digits where rounding would make them look the same."""
    value, limit = map(scores.formatter(row.metric), (row.value, row.threshold))
    if value == limit and not np.isclose(row.value, row.threshold, rtol=1e-12, atol=0):
        return words.number(row.value, 7), words.number(row.threshold, 7)
    return value, limit


def loss_name(ctx: Context) -> str:
    """The metric that shows the squared error. Without probabilities, that is in proportion to the error rate."""
    return "rmse" if ctx.task == "regression" else "brier" if scores.gives_probabilities(ctx) else "error_rate"
