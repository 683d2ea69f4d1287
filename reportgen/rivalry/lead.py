"""The model against its rivals by a plugin's own metric. That may be zero or negative, so only differences count."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics import Estimate, Metric
from reportgen.rivalry.answers import STRICT_ALPHA, Answers

SMALLEST_LEAD = 0.01  # of the larger value, of the model's error, or in AUC: a lead below it is no verdict


@dataclass(frozen=True, eq=False)
class Lead:
    own: float
    rival: float
    gain: Estimate  # above 0 where the model is better
    verdict: int  # 1 if it is clearly better, -1 if it is clearly worse, and else 0


def lead_over(own: Answers, rival: Answers, metric: Metric, alpha: float = STRICT_ALPHA) -> Lead | None:
    """None if either has no value, or their difference no interval."""
    first, second = own.estimate(metric), rival.estimate(metric)
    better, worse = (first - second, second - first) if metric.higher_is_better else (second - first, first - second)
    if np.isnan(better.value + better.error):
        return None
    is_tied = abs(better.value) <= SMALLEST_LEAD * max(abs(first.value), abs(second.value))
    verdict = 0 if is_tied else own.clearly_positive(better, alpha) - own.clearly_positive(worse, alpha)
    return Lead(first.value, second.value, better, verdict)
