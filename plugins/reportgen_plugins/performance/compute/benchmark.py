"""The owner's rival predictions against the model's, on the rows that have both."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen import Context, metrics
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate, Metric
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.performance.compute import rivals
from reportgen_plugins.performance.compute.answers import FEWEST_TO_JUDGE, Answers
from reportgen_plugins.performance.compute.own_headline import lead_over

SMALLEST_LEAD = 0.01  # of the model's error, or in AUC


@dataclass(frozen=True, eq=False)
class Benchmark:
    own: Answers
    rival: Answers
    metric: Metric  # by which the two are compared
    comparable: tuple[str, ...]  # the metrics of the table that it can be scored by
    is_reversed: bool = False  # a score in points that falls as the probability rises

    def take(self, rows: Bools) -> "Benchmark":
        return replace(self, own=self.own.take(rows), rival=self.rival.take(rows))

    @property
    def gain(self) -> Estimate | None:
        """The model's, paired: in a score such as AUC, or else the log of the benchmark's error over its own."""
        if self.metric.is_own:
            found = lead_over(self.own, self.rival, self.metric)
            return found.gain if found else None
        own, rival = self.own.estimate(self.metric), self.rival.estimate(self.metric)
        if self.metric.higher_is_better:
            return own - rival
        ratio = rival / own
        if not ratio.value > 0:
            return None
        return replace(ratio, value=float(np.log(ratio.value)), influence=ratio.influence / ratio.value)

    @cached_property
    def lead(self) -> float:
        """The benchmark's, as a share of the model's error or in AUC. It is 0 if that is slight or unclear."""
        if self.metric.is_own:  # as a share of the larger of the two values
            found = lead_over(self.own, self.rival, self.metric)
            return -found.gain.value / max(abs(found.own), abs(found.rival)) if found and found.verdict else 0.0
        own, rival = self.own.estimate(self.metric), self.rival.estimate(self.metric)
        if self.metric.higher_is_better:
            lead = rival.value - own.value
            is_clear = self.own.clearly_positive(rival - own) or self.own.clearly_positive(own - rival)
        else:
            lead = (own.value - rival.value) / own.value if own.value else -1.0
            is_clear = self.own.clearly_below(rival, own) or self.own.clearly_below(own, rival)
        return lead if is_clear and abs(lead) >= SMALLEST_LEAD else 0.0

    @property
    def gap_interval(self) -> tuple[float, float] | None:
        """At 95%, paired: of the model's error over the benchmark's, or of its lead in a score such as AUC."""
        if self.metric.is_own:
            return None
        own, rival = self.own.estimate(self.metric), self.rival.estimate(self.metric)
        gap = own - rival if self.metric.higher_is_better else own / rival
        if not gap.error > 0:
            return None
        margin = self.own.reach(gap, 0.025) * gap.error
        if self.metric.higher_is_better:
            return gap.value - margin, gap.value + margin
        return gap.value * np.exp(-margin / gap.value), gap.value + margin  # as no error is below zero


def compare(ctx: Context, rows: Ints, model: Answers, loss: Metric, headline: Metric) -> Benchmark | None:
    """None if there is no benchmark, or too few rows have one. A plugin's own headline decides, where it can."""
    found = _by_usual_metric(ctx, rows, model, loss)
    if found and headline.is_own and headline.name in found.comparable and np.isfinite(found.rival.value(headline)):
        return replace(found, metric=headline)
    return found


def _by_usual_metric(ctx: Context, rows: Ints, model: Answers, loss: Metric) -> Benchmark | None:
    if ctx.benchmark is None:
        return None
    stated = ctx.benchmark[rows]
    is_filled = ~np.isnan(stated)
    own, stated = model.take(is_filled), stated[is_filled]
    if len(own) < FEWEST_TO_JUDGE or own.design.units < FEWEST_ROWS:
        return None
    if ctx.predicts.is_class:
        return _of_a_class(ctx, own, stated)
    known = ctx.predicts.metrics
    comparable = tuple(known)
    if loss.name == "deviance" and np.isnan(loss.value(own.truth, stated)):
        loss = known["rmse"]
        comparable = tuple(name for name in known if name != "deviance")
    return Benchmark(own, replace(own, predicted=stated), loss, comparable)


def _of_a_class(ctx: Context, own: Answers, stated: Floats) -> Benchmark | None:
    """By AUC for the explained class against the rest, which suits a score in points as well as a probability."""
    predicts = ctx.predicts
    is_event = own.truth == predicts.index
    if is_event.all() or not is_event.any():
        return None
    auc = metrics.metrics_for("binary")["auc"]
    is_probability = bool(stated.min() >= 0 and stated.max() <= 1)
    is_reversed = False
    if not is_probability:
        stated = (stated - stated.min()) / (np.ptp(stated) or 1)
        is_reversed = auc(is_event * 1, _both_classes(stated, 1), own.design).value < 0.5
        stated = 1 - stated if is_reversed else stated
    if len(predicts.classes) > 2:
        own = Answers(is_event * 1, own.design, _both_classes(own.explained(predicts), 1))
        return Benchmark(own, replace(own, predicted=_both_classes(stated, 1)), auc, (), is_reversed)
    rival = replace(own, predicted=_both_classes(stated, predicts.index))
    if not is_probability:
        return Benchmark(own, rival, auc, metrics.OF_RANKS, is_reversed)
    metric = auc if predicts.has_probabilities else predicts.metrics["balanced_accuracy"]
    return Benchmark(own, rivals.answering(predicts, own, rival.predicted), metric, tuple(predicts.metrics))


def _both_classes(probability: Floats, position: int) -> Floats:
    return np.column_stack([1 - probability, probability] if position else [probability, 1 - probability])
