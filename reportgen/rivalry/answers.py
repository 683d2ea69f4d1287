"""A model's answers beside the truth, ready to be scored by any metric."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import metrics, stats
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.outcome import Outcome
from reportgen.metrics import Design, Estimate, Metric, Score

FEWEST_TO_JUDGE = 10
FEWEST_TO_CHART = 20
STRICT_ALPHA = 0.005


@dataclass(frozen=True, eq=False)
class Answers:
    truth: Floats | Ints
    design: Design
    predicted: Floats  # a number for each row, or rows by classes
    decided: Ints | None = None  # a classifier's decisions, by the cut-off in use

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def weights(self) -> Floats:
        return self.design.weights

    def take(self, rows: Ints | Bools) -> "Answers":
        decided = None if self.decided is None else self.decided[rows]
        return Answers(self.truth[rows], self.design[rows], self.predicted[rows], decided)

    def of_rival(self, predicts: Outcome, predicted: Floats) -> "Answers":
        """On the same rows. It decides at the same cut-off, and has probabilities if the model has."""
        decided = predicts.decide(predicted)
        if decided is not None and not predicts.has_probabilities:
            predicted = np.eye(predicted.shape[1])[decided]
        return replace(self, predicted=predicted, decided=decided)

    def explained(self, predicts: Outcome) -> Floats:
        """The prediction, or the probability of the explained class."""
        return self.predicted[:, predicts.index] if predicts.is_class else self.predicted

    def estimate(self, metric: Metric) -> Estimate:
        return metric(self.truth, self.predicted, self.design, self.decided)

    def value(self, metric: Metric) -> float:
        return metric.value(self.truth, self.predicted, self.design, self.decided)

    def score(self, metric: Metric) -> Score:
        return metric.score(self.truth, self.predicted, self.design, self.decided)

    def mean(self, values: Floats | Ints | Bools) -> Estimate:
        return metrics.mean(values.astype(float), self.design)

    def share(self, flags: Bools) -> Score:
        """With its 95% interval."""
        return stats.share_interval(self.mean(flags), metrics.effective_rows(self.design))

    def mean_loss(self, predicts: Outcome) -> Estimate:
        """The mean of the rows' losses, such as their squared errors. Models are compared by it, row by row."""
        return self.mean(predicts.row_losses(self.truth, self.predicted))

    def clearly_positive(self, difference: Estimate, alpha: float = STRICT_ALPHA) -> bool:
        """A one-sided t test of an estimate from these rows."""
        return len(self) >= FEWEST_TO_JUDGE and bool(
            difference.value > self.reach(difference, alpha) * difference.error
        )

    def clearly_below(self, error: Estimate, other: Estimate, alpha: float = STRICT_ALPHA) -> bool:
        """As a share: among outlets of very different sizes the error saved is unsure, though its share is not."""
        return self.clearly_positive((other - error) / other, alpha)

    def reach(self, estimate: Estimate, alpha: float) -> float:
        """Student's one-sided critical value, for as many entities as there are, or else rows."""
        return max(stats.t_quantile(metrics.effective_rows(self.weights), alpha), estimate.reach(1 - 2 * alpha))
