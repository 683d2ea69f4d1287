"""The signed benchmark against the model, on the new rows that have both it and an outcome."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import Monitoring, Window, metrics, stats
from reportgen.arrays import Floats, Ints
from reportgen.metrics import Design, Estimate, Metric
from reportgen.privacy import FEWEST_ROWS

FEWEST_OUTCOMES = 30
SMALLEST_LEAD = 0.01  # as in the review
_CHANCE = 0.005


@dataclass(frozen=True, eq=False)
class _Answers:
    truth: Floats | Ints
    predicted: Floats
    design: Design
    decided: Ints | None = None

    def estimate(self, metric: Metric) -> Estimate:
        return metric(self.truth, self.predicted, self.design, self.decided)

    def value(self, metric: Metric) -> float:
        return metric.value(self.truth, self.predicted, self.design, self.decided)


@dataclass(frozen=True, eq=False)
class Pair:
    rows: int
    own: float
    rival: float


@dataclass(frozen=True, eq=False)
class Benchmark:
    metric: Metric
    pairs: dict[Window, Pair]  # the whole first
    lead: float  # the benchmark's over the whole: in a score such as AUC, or else as a share of the larger figure
    is_clear: bool


def benchmark_of(monitoring: Monitoring, headline: Metric) -> Benchmark | None:
    """None if too few rows have both. The metric is chosen as in the review."""
    if (whole := _filled(monitoring.whole)) is None:
        return None
    reading = _Reading.of(monitoring, *whole, headline)
    metric, pairs = reading.metric, {}
    for window in monitoring.windows:
        if filled := _filled(window):
            pair = Pair(len(filled[1]), *(side.value(metric) for side in reading.sides(monitoring, *filled)))
            pairs |= {window: pair} if np.isfinite(pair.own + pair.rival) else {}
    if monitoring.whole not in pairs:
        return None
    own, rival = (side.estimate(metric) for side in reading.sides(monitoring, *whole))
    gain, larger = (
        rival - own if metric.higher_is_better else own - rival,
        max(own, rival, key=lambda one: abs(one.value)),
    )
    lead = gain.value / (abs(larger.value) or 1) if metric.is_own or not metric.higher_is_better else gain.value
    if not (metric.is_own or metric.higher_is_better):
        gain /= larger  # among outlets of very different sizes the error saved is unsure, though its share is not
    reach = max(stats.t_quantile(metrics.effective_rows(whole[0].design.weights), _CHANCE), gain.reach(1 - 2 * _CHANCE))
    return Benchmark(metric, pairs, lead, abs(lead) >= SMALLEST_LEAD and bool(abs(gain.value) > reach * gain.error))


def _filled(window: Window) -> tuple[_Answers, Floats] | None:
    """The model's answers and the benchmark's column."""
    if (stated := window.labelled.benchmark) is None:
        return None
    is_filled = np.isfinite(stated)
    rows = window.labelled[is_filled]
    if rows.truth is None or len(rows) < FEWEST_OUTCOMES or rows.design.units < FEWEST_ROWS:
        return None
    return _Answers(rows.truth, rows.predicted, rows.design, rows.decided), stated[is_filled]


@dataclass(frozen=True, eq=False)
class _Reading:
    """How the benchmark's column is taken. The whole settles that for every period."""

    metric: Metric
    only_ranks: bool = False  # for the explained class against the rest
    sign: int = 1  # of a score in points, which may fall as the probability rises

    @classmethod
    def of(cls, monitoring: Monitoring, own: _Answers, stated: Floats, headline: Metric) -> "_Reading":
        predicts = monitoring.ctx.predicts
        is_probability = stated.min() >= 0 and stated.max() <= 1
        if predicts.is_class and (len(predicts.classes) > 2 or not is_probability):
            ranks = cls(metrics.metrics_for("binary")["auc"], only_ranks=True)
            is_reversed = not is_probability and ranks.sides(monitoring, own, stated)[1].value(ranks.metric) < 0.5
            return replace(ranks, sign=-1 if is_reversed else 1)
        if headline.is_own and np.isfinite(cls(headline).sides(monitoring, own, stated)[1].value(headline)):
            return cls(headline)
        if predicts.is_class:
            return cls(predicts.metrics["auc" if predicts.has_probabilities else "balanced_accuracy"])
        is_infinite = predicts.loss.name == "deviance" and (own.truth[stated <= 0] > 0).any()
        return cls(predicts.metrics["rmse"] if is_infinite else predicts.loss)

    def sides(self, monitoring: Monitoring, own: _Answers, stated: Floats) -> tuple[_Answers, _Answers]:
        predicts = monitoring.ctx.predicts
        if not predicts.is_class:
            return own, replace(own, predicted=stated)
        if self.only_ranks:
            own = _Answers((own.truth == predicts.index) * 1, _both(own.predicted[:, predicts.index]), own.design)
            signed = self.sign * stated
            return own, replace(own, predicted=_both((signed - signed.min()) / (np.ptp(signed) or 1)))
        predicted = _both(stated if predicts.index else 1 - stated)
        return own, replace(own, predicted=predicted, decided=predicts.decide(predicted))


def _both(second: Floats) -> Floats:
    return np.column_stack([1 - second, second])
