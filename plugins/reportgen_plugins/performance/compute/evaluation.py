"""The model's scores, beside its rivals' and its own on training rows."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from reportgen import Context, InputError, Outcome, shared
from reportgen.errors import suggest
from reportgen.metrics import Metric, Score
from reportgen_plugins.performance.compute import rivals
from reportgen_plugins.performance.compute.answers import Answers

FEWEST_TO_JUDGE = 10
FEWEST_TO_CHART = 20
_MOST_TRAINING_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    predicts: Outcome
    headline: Metric
    loss: Metric  # the one that shows the comparison with the rivals
    scores: dict[str, Score]  # the model's, by the metric's name
    model: Answers
    constant: Answers | None
    challenger: rivals.Challenger | None
    training: Answers | None  # the model's answers on a sample of the rows that it was fitted on

    @property
    def outcome_varies(self) -> bool:
        return bool(np.ptp(self.model.truth))

    @property
    def skill(self) -> float:
        """The share of the constant's mean loss that the model removes."""
        if self.constant is None or not self.outcome_varies:
            return np.nan
        return 1 - self.model.mean_loss(self.predicts).value / self.constant.mean_loss(self.predicts).value

    @property
    def loss_ratio(self) -> float:
        """The model's `loss` over the constant's: on the scale of the table's figures, so a reader can check it."""
        assert self.constant is not None
        return self.model.value(self.loss) / self.constant.value(self.loss)


def evaluate(ctx: Context, headline_name: str | None, *, with_challenger: bool) -> Evaluation:
    """Scores the outcome's usual metrics, the headline, and any that has a threshold."""
    predicts = ctx.predicts
    known = predicts.meaningful_metrics
    headline = require_metric(ctx, headline_name or next(iter(known)), "In the option plugins.performance.metric")
    # For a model that only names a class, the Brier score is in proportion to the error rate.
    loss = known.get(predicts.loss.name) or known["error_rate"]
    wanted = {*predicts.usual_metrics, headline.name, loss.name, *ctx.config.thresholds}

    decided = shared.decisions(ctx) if predicts.is_class else None
    model = Answers(ctx.truth, ctx.weights, shared.predictions_all(ctx), decided)
    scores = {name: model.score(metric) for name, metric in known.items() if name in wanted}
    if np.isnan(scores[headline.name].value):  # such as the AUC of one class
        headline = next(metric for metric in known.values() if not metric.needs_probabilities)
    return Evaluation(
        predicts=predicts,
        headline=headline,
        loss=loss,
        scores=scores,
        model=model,
        constant=rivals.constant(ctx),
        challenger=rivals.challenger(ctx) if with_challenger else None,
        training=_on_training_rows(ctx) if ctx.has_y_train else None,
    )


def require_metric(ctx: Context, name: str, where: str) -> Metric:
    known = ctx.predicts.meaningful_metrics
    if name not in known:
        raise InputError(f"{where}, there is no metric {name!r} for this kind of model. {suggest(name, known)}")
    return known[name]


def metric_table(results: Evaluation) -> pd.DataFrame:
    """A row for each metric: the model's value and interval, then the value of each rival that there is."""
    table = pd.DataFrame([{"metric": name, **asdict(score)} for name, score in results.scores.items()])
    scored = [results.predicts.metrics[name] for name in results.scores]
    if results.constant:
        table["constant"] = [_value_of_constant(results.constant, metric) for metric in scored]
    if results.challenger:
        table["challenger"] = [results.challenger.answers.value(metric) for metric in scored]
    if results.training:
        table["training"] = [results.training.value(metric) for metric in scored]
    return table


def _on_training_rows(ctx: Context) -> Answers:
    rows = ctx.sample("training scores", _MOST_TRAINING_ROWS, train=True)
    X = ctx.X_train.iloc[rows]
    decided = ctx.explainer.decide(X) if ctx.predicts.is_class else None
    return Answers(ctx.truth_train[rows], ctx.weights_train[rows], ctx.explainer.predict_all(X), decided)


def _value_of_constant(constant: Answers, metric: Metric) -> float:
    """A constant ranks nothing, so an index such as AUC must not see that a cross-fitted one differs between folds."""
    if metric.scale == "index":
        constant = replace(constant, predicted=np.broadcast_to(constant.predicted[0], constant.predicted.shape))
    return constant.value(metric)
