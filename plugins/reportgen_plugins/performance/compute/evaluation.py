"""The model's scores, beside its rivals' and its own on training rows."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen import Context, Outcome, shared
from reportgen.arrays import Bools, Ints
from reportgen.metrics import Metric, Score
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry import FEWEST_TO_JUDGE, Answers, Benchmark, Lead, benchmark_of, lead_over
from reportgen_plugins.performance.compute import rivals, shocks
from reportgen_plugins.performance.compute.rows import JudgedRows, judged_rows, of_seen_entities
from reportgen_plugins.performance.compute.thresholds import require_metric

_MOSTLY_ZERO = 0.5  # of the outcomes
_MOST_TRAINING_ROWS = 5_000
_CONSTANT_ALPHA = 0.025  # one-sided, so that it agrees with the 95% interval


@dataclass(frozen=True, eq=False)
class Evaluation:
    predicts: Outcome
    headline: Metric
    unmeasured_headline: Metric | None  # the one that was wanted, if these rows give it no value
    loss: Metric  # the one that shows the comparison with the rivals
    scores: dict[str, Score]  # the model's, by the metric's name
    level_has_shocks: bool  # the interval of actual over expected allows for what a period's rows share
    rows: JudgedRows
    model: Answers  # on those rows, as are the rivals'
    benchmark: Benchmark | None
    of_seen_entities: Bools | None
    constant: Answers | None
    challenger: rivals.Challenger | None
    training: Answers | None  # the model's answers on a sample of the rows that it was fitted on
    training_sample: shared.Sample | None

    @property
    def outcome_varies(self) -> bool:
        return bool(np.ptp(self.model.truth))

    @property
    def is_count_like(self) -> bool:
        """Whether single errors say little, so that totals and ranks are shown in their place."""
        return self.predicts.aims_at_mean and (self.loss.name == "deviance" or self.model.design.exposure is not None)

    @property
    def quantile_level(self) -> float:
        return self.predicts.quantile_aimed_at or np.nan

    @property
    def compares_entities(self) -> bool:
        """Whether there are enough rows of both seen and new entities to score each."""
        seen = self.of_seen_entities
        return seen is not None and all(
            side.sum() >= FEWEST_TO_JUDGE and self.model.design[side].units >= FEWEST_ROWS for side in (seen, ~seen)
        )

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

    @property
    def loss_ratio_interval(self) -> tuple[float, float] | None:
        """At 95%, from the same paired test that says whether the model's loss is clearly the lower."""
        assert self.constant is not None
        ratio = self.model.mean_loss(self.predicts) / self.constant.mean_loss(self.predicts)
        if len(self.model) < FEWEST_TO_JUDGE or not ratio.error > 0:
            return None
        margin, to_loss = self.model.reach(ratio, _CONSTANT_ALPHA) * ratio.error, self.predicts.loss_from
        least = ratio.value * np.exp(-margin / ratio.value)  # on the log scale, as no loss is below zero
        return to_loss(least) / to_loss(1), to_loss(ratio.value + margin) / to_loss(1)

    def meets_best_decision(self, metric: Metric) -> bool:
        """Whether the constant makes the best decision for all rows, wherever the cut-off would put them."""
        counts_hits = metric.name in ("accuracy", "error_rate") and self.predicts.has_probabilities
        return metric.takes_decisions or counts_hits

    def constant_for(self, metric: Metric) -> Answers:
        constant = self.constant
        assert constant is not None
        if self.meets_best_decision(metric):
            choices = range(len(self.predicts.classes) or 2)
            rules = [replace(constant, decided=np.full(len(constant), choice)) for choice in choices]
            return max(rules, key=lambda rule: np.nan_to_num(metric.margin(rule.value(metric), 0), nan=-np.inf))
        # A constant ranks nothing, so an index such as AUC must not see that a cross-fitted one differs between folds.
        if metric.scale in ("index", "own") or metric.name == "gini":
            return replace(constant, predicted=np.broadcast_to(constant.predicted[0], constant.predicted.shape))
        return constant

    @cached_property
    def lead_over_constant(self) -> Lead | None:
        """By the headline, if that is a plugin's own."""
        if not (self.headline.is_own and self.outcome_varies and self.constant):
            return None
        return lead_over(self.model, self.constant_for(self.headline), self.headline, _CONSTANT_ALPHA)

    @cached_property
    def lead_over_challenger(self) -> Lead | None:
        if not (self.headline.is_own and self.challenger):
            return None
        return lead_over(self.model.take(self.challenger.rows), self.challenger.answers, self.headline)


def evaluate(ctx: Context, headline_name: str | None, *, with_challenger: bool) -> Evaluation:
    """Scores the outcome's usual metrics, the headline, and any that has a threshold."""
    predicts = ctx.predicts
    known = predicts.meaningful_metrics
    headline = require_metric(known, headline_name or next(iter(known)), "In the option plugins.performance.metric")
    # For a model that only names a class, the Brier score is in proportion to the error rate.
    loss = known.get(predicts.loss.name) or known["error_rate"]

    decided = shared.decisions(ctx) if predicts.is_class else None
    rows = judged_rows(ctx)
    model = Answers(ctx.truth, ctx.design, shared.predictions_all(ctx), decided).take(rows.positions)
    wanted = {*predicts.usual_metrics, *_relative_metrics(predicts, model), headline.name, loss.name}
    wanted |= {*ctx.config.thresholds}
    scores = {name: model.score(metric) for name, metric in known.items() if name in wanted}
    over_periods = shocks.level_over_periods(ctx, rows.positions, model, scores)
    scores |= {shocks.LEVEL: over_periods} if over_periods else {}
    unmeasured = headline if np.isnan(scores[headline.name].value) else None  # such as the AUC of one class
    if unmeasured:
        headline = next(metric for metric in known.values() if not metric.needs_probabilities)
    challenger = None
    if with_challenger:
        challenger = rivals.challenger(ctx, rows.positions, model, on_training_rows=ctx.has_y_train)
    sample = None
    if ctx.has_y_train and ctx.has_model:
        drawn = ctx.sample("training scores", _MOST_TRAINING_ROWS, train=True)
        sample = shared.with_rare_outcomes(ctx, drawn, ctx.truth_train)
    return Evaluation(
        predicts=predicts,
        headline=headline,
        unmeasured_headline=unmeasured,
        loss=loss,
        scores=scores,
        level_has_shocks=over_periods is not None,
        rows=rows,
        model=model,
        benchmark=None
        if ctx.benchmark is None
        else benchmark_of(ctx.predicts, model, ctx.benchmark[rows.positions], headline),
        of_seen_entities=of_seen_entities(ctx, rows),
        constant=rivals.constant(ctx, model),
        challenger=challenger,
        training=_on_training_rows(ctx, sample) if sample else None,
        training_sample=sample,
    )


def metric_table(results: Evaluation) -> pd.DataFrame:
    """A row for each metric: the model's value and interval, then the value of each rival that there is."""
    table = pd.DataFrame([{"metric": name, **asdict(score)} for name, score in results.scores.items()])
    scored = [results.predicts.metrics[name] for name in results.scores]
    if results.constant:
        table["constant"] = [results.constant_for(metric).value(metric) for metric in scored]
    if (rival := results.benchmark) and rival.comparable:
        table["benchmark"] = [
            value_beside(results.model, rival.rival, one) if one.name in rival.comparable else np.nan for one in scored
        ]
    if results.challenger:
        table["challenger"] = [value_beside(results.model, results.challenger.answers, metric) for metric in scored]
    if results.training:
        table["training"] = [np.nan if metric.is_total else results.training.value(metric) for metric in scored]
    return table


def value_beside(model: Answers, rival: Answers, metric: Metric) -> float:
    """A total over only some of the model's rows would mislead."""
    return np.nan if metric.is_total and len(rival) < len(model) else rival.value(metric)


def entity_table(results: Evaluation) -> pd.DataFrame:
    """The headline metric and the loss, for entities that the training rows have and for new ones."""
    seen = results.of_seen_entities
    if seen is None or not results.compares_entities:
        return pd.DataFrame()
    shown = {metric.name: metric for metric in (results.headline.per_row, results.loss)}
    sides = {"seen": results.model.take(seen), "new": results.model.take(~seen)}
    return pd.DataFrame(
        {"entities": kind, "count": side.design.units, "rows": len(side), "metric": name, **asdict(side.score(metric))}
        for name, metric in shown.items()
        for kind, side in sides.items()
    )


def _relative_metrics(predicts: Outcome, model: Answers) -> tuple[str, ...]:
    """Shares of the outcomes' total mean something only if no outcome is negative."""
    if predicts.is_class or not predicts.aims_at_mean or model.truth.min() < 0 or not model.truth.any():
        return ()
    is_sparse = np.mean(model.truth == 0) > _MOSTLY_ZERO
    return ("actual_over_expected",) if is_sparse else ("actual_over_expected", "wape")


def _on_training_rows(ctx: Context, sample: shared.Sample) -> Answers:
    rows = sample.rows
    predicted = shared.predictions_train(ctx, rows)
    if ctx.predicts.is_class and not ctx.predicts.threshold_is_stated:
        decided: Ints | None = ctx.explainer.decide(ctx.X_train.iloc[rows])
    else:
        decided = ctx.predicts.decide(predicted)
    return Answers(ctx.truth_train[rows], ctx.design_train[rows] * sample.factors, predicted, decided)
