"""How much of a shortfall comes of fitting in logs, which aims at a typical outcome and not at the mean."""

from dataclasses import dataclass

import numpy as np

from reportgen import Outcome, metrics, stats
from reportgen.rivalry import STRICT_ALPHA, Answers


@dataclass(frozen=True)
class Shortfall:
    share_from_logs: float
    rest_matters: bool  # the predictions are clearly too low even as typical outcomes, by enough to warn


def shortfall(predicts: Outcome, model: Answers) -> Shortfall:
    """For predictions that are too low in all.

    With rows weighted by their predictions, actual over expected is exactly the product of two factors: one from the
    mean error in logs, which a right model lacks, and the smearing factor, from the errors' spread about that mean.
    """
    shift = 0 if min(model.truth.min(), model.predicted.min()) > 0 else 1  # as in the residuals
    sizes = (model.predicted + shift).clip(min=np.finfo(float).eps)
    in_logs = metrics.mean(predicts.residuals(model.truth * 1.0, model.predicted), model.design * sizes)
    gap = model.mean(model.truth - model.predicted).value
    rest = float(np.clip(np.expm1(in_logs.value) * model.mean(sizes).value, 0, gap))
    is_large = rest > stats.BIAS_LIMIT * model.mean(np.abs(model.truth)).value
    return Shortfall(1 - rest / gap, is_large and model.clearly_positive(in_logs, STRICT_ALPHA / 2))
