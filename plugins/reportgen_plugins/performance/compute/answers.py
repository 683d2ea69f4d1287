"""A model's answers beside the truth, ready to be scored by any metric."""

from dataclasses import dataclass

from reportgen import Outcome, metrics
from reportgen.arrays import Bools, Floats, Ints
from reportgen.metrics import Estimate, Metric, Score


@dataclass(frozen=True, eq=False)
class Answers:
    truth: Floats | Ints
    weights: Floats
    predicted: Floats  # a number for each row, or rows by classes
    decided: Ints | None = None  # a classifier's own decisions

    def take(self, rows: Ints | Bools) -> "Answers":
        decided = None if self.decided is None else self.decided[rows]
        return Answers(self.truth[rows], self.weights[rows], self.predicted[rows], decided)

    def value(self, metric: Metric) -> float:
        return metric(self.truth, self.predicted, self.weights, self.decided).value

    def score(self, metric: Metric) -> Score:
        return metric.score(self.truth, self.predicted, self.weights, self.decided)

    def mean_loss(self, predicts: Outcome) -> Estimate:
        """The mean of the rows' losses, such as their squared errors. Models are compared by it, row by row."""
        return metrics.mean(predicts.row_losses(self.truth, self.predicted), self.weights)
