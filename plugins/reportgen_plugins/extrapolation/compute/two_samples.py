"""Tests of a difference between training rows and the rows under review, where rows may come in clusters."""

from dataclasses import dataclass

import numpy as np

from reportgen import Context, stats
from reportgen.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class TwoSamples:
    is_new: Bools
    weights: Floats
    clusterings: tuple[Ints, ...] = ()  # each gives every row a code that it shares with rows like it

    def means(self, values: Floats | Bools) -> tuple[float, float]:
        """In the training rows, and in the rows under review."""
        old, new = (np.average(values[side], weights=self.weights[side]) for side in (~self.is_new, self.is_new))
        return float(old), float(new)

    def error(self, values: Floats | Bools) -> float:
        """The standard error of the difference of the means, if both samples come from one source.

        With each row's signed share s of its sample, and the intraclass correlation r, the variance is
        var(values) · (r Σ_clusters (Σ s)² + (1 − r) Σ s²). So a cluster that is in both samples cancels out.
        """
        totals = np.bincount(self.is_new, self.weights)
        shares = self.weights / np.where(self.is_new, totals[1], -totals[0])
        old, new = self.means(values)
        centred = values - np.where(self.is_new, new, old)
        independent = np.square(shares).sum()
        factors = [independent]
        for codes in self.clusterings:
            correlation = stats.explained_share(centred, codes)
            factors.append(correlation * np.square(np.bincount(codes, shares)).sum() + (1 - correlation) * independent)
        return float(np.sqrt(stats.variance(values.astype(float), self.weights) * max(factors)))

    def z_score(self, values: Floats | Bools) -> float:
        """The size of the difference of the means, in standard errors."""
        if values.min() == values.max():
            return 0.0
        old, new = self.means(values)
        return abs(new - old) / self.error(values)


def pooled_row_weights(ctx: Context, old: Ints, new: Ints) -> Floats:
    """For the training rows, then the rows under review. Weights on one side alone would look like drift."""
    sides = [ctx.design_train.row_weights[old], ctx.design.row_weights[new]]
    if np.allclose(ctx.design_train.row_weights, 1):
        sides[1] = np.ones(len(new))
    return np.concatenate([weights / weights.mean() for weights in sides])
