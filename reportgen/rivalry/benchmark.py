"""The owner's rival predictions against the model's, on the rows that have both."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen import metrics
from reportgen.arrays import Bools, Floats
from reportgen.data.outcome import Outcome
from reportgen.metrics import Estimate, Metric
from reportgen.privacy import FEWEST_ROWS
from reportgen.rivalry.answers import FEWEST_TO_JUDGE, Answers
from reportgen.rivalry.lead import SMALLEST_LEAD, lead_over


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
        return own - rival if self.metric.higher_is_better else rival.log_over(own)

    @cached_property
    def measured_lead(self) -> float:
        """The benchmark's, as a share of the model's error or in AUC; by a plugin's metric, of the larger value."""
        own, rival = self.own.value(self.metric), self.rival.value(self.metric)
        lead = self.metric.margin(rival, own)
        if self.metric.is_own:
            return lead / (max(abs(own), abs(rival)) or 1)
        if self.metric.higher_is_better or not lead:
            return lead
        return lead / own if own else -1.0

    @cached_property
    def lead(self) -> float:
        """The same, but 0 if it is slight or unclear."""
        return self.measured_lead if abs(self.measured_lead) >= SMALLEST_LEAD and self._is_clear() else 0.0

    def _is_clear(self) -> bool:
        if self.metric.is_own:
            found = lead_over(self.own, self.rival, self.metric)
            return bool(found and found.verdict)
        own, rival = self.own.estimate(self.metric), self.rival.estimate(self.metric)
        if self.metric.higher_is_better:
            return self.own.clearly_positive(rival - own) or self.own.clearly_positive(own - rival)
        return self.own.clearly_below(rival, own) or self.own.clearly_below(own, rival)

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


def benchmark_of(
    predicts: Outcome, model: Answers, stated: Floats, headline: Metric, like: Benchmark | None = None
) -> Benchmark | None:
    """None if too few rows have one. A plugin's own headline decides, where it can.

    For a part of some rows, `like` is the benchmark of the whole, which settles how the column is read and compared.
    """
    is_filled = np.isfinite(stated)
    own, stated = model.take(is_filled), stated[is_filled]
    if len(own) < FEWEST_TO_JUDGE or own.design.units < FEWEST_ROWS:
        return None
    found = _of_a_class(predicts, own, stated, like) if predicts.is_class else _of_amounts(predicts, own, stated)
    if found and like:
        return replace(found, metric=like.metric)
    if found and headline.is_own and headline.name in found.comparable and np.isfinite(found.rival.value(headline)):
        return replace(found, metric=headline)
    return found


def _of_amounts(predicts: Outcome, own: Answers, stated: Floats) -> Benchmark:
    loss, comparable = predicts.loss, tuple(predicts.metrics)
    if loss.name == "deviance" and np.isnan([loss.value(own.truth, one) for one in (own.predicted, stated)]).any():
        loss, comparable = predicts.metrics["rmse"], tuple(name for name in comparable if name != "deviance")
    return Benchmark(own, replace(own, predicted=stated), loss, comparable)


def _of_a_class(predicts: Outcome, own: Answers, stated: Floats, like: Benchmark | None) -> Benchmark | None:
    """By AUC for the explained class against the rest, which suits a score in points as well as a probability."""
    is_event = own.truth == predicts.index
    if is_event.all() or not is_event.any():
        return None
    auc = metrics.metrics_for("binary")["auc"]
    is_reversed = like.is_reversed if like else False
    in_points = stated.min() < 0 or stated.max() > 1 or (like is not None and like.comparable == metrics.OF_RANKS)
    if in_points or is_reversed:
        stated = (stated - stated.min()) / (np.ptp(stated) or 1)
        if like is None:
            is_reversed = auc(is_event * 1, _both_classes(stated, 1), own.design).value < 0.5
        stated = 1 - stated if is_reversed else stated
    if len(predicts.classes) > 2:
        own = Answers(is_event * 1, own.design, _both_classes(own.explained(predicts), 1))
        return Benchmark(own, replace(own, predicted=_both_classes(stated, 1)), auc, (), is_reversed)
    rival = replace(own, predicted=_both_classes(stated, predicts.index))
    if in_points:
        return Benchmark(own, rival, auc, metrics.OF_RANKS, is_reversed)
    metric = auc if predicts.has_probabilities else predicts.metrics["balanced_accuracy"]
    return Benchmark(own, own.of_rival(predicts, rival.predicted), metric, tuple(predicts.metrics))


def _both_classes(probability: Floats, position: int) -> Floats:
    return np.column_stack([1 - probability, probability] if position else [probability, 1 - probability])
