"""Samples that stand for all the rows better than a random one does."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.host.context import Context, memoised
from reportgen.shared.predicted import predictions

RARE = 0.2  # of an equal share of the rows, so 10% for one of two classes


@memoised
def representative_rows(ctx: Context, most: int) -> Ints:
    """The positions of a sample spread evenly over the ranks of `predictions`, so that its average is near theirs.

    A random sample of skewed predictions can be a tenth off.
    """
    count = len(ctx.sample("representative", most))
    shuffled = ctx.rng("representative").permutation(ctx.n_rows)
    # In single precision, as the last bits vary with a model's threads.
    ascending = shuffled[np.argsort(predictions(ctx)[shuffled].astype(np.float32), kind="stable")]
    return np.sort(ascending[(2 * np.arange(count) + 1) * ctx.n_rows // (2 * count)])


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    factors: Floats  # by which to multiply the rows' weights, so that they stand for all rows. Their mean is 1.

    @classmethod
    def plain(cls, rows: Ints) -> "Sample":
        return cls(rows, np.ones(len(rows)))

    @property
    def is_weighted(self) -> bool:
        return bool((self.factors != 1).any())


def with_rare_outcomes(ctx: Context, drawn: Ints, truth: Floats | Ints) -> Sample:
    """The random sample `drawn` from `truth` or, if that is short of a rare outcome, one as large that is not.

    A score is only as sure as its rarest outcome's rows are many. So each class keeps all its rows, up to a fifth of an
    equal share of the sample. Where amounts are mostly zero, the others count as a class.
    """
    if len(drawn) == len(truth) or (classes := as_classes(ctx, truth)) is None:
        return Sample.plain(drawn)
    counts = np.bincount(classes)
    fair = math.ceil(RARE * len(drawn) / np.count_nonzero(counts))
    if (np.bincount(classes[drawn], minlength=len(counts)) >= np.minimum(counts, fair)).all():
        return Sample.plain(drawn)
    shuffled = ctx.rng("rare outcomes").permutation(len(truth))
    place_in_class = pd.Series(shuffled).groupby(classes[shuffled]).cumcount().to_numpy()
    rows = np.sort(shuffled[np.argsort(place_in_class >= fair, kind="stable")[: len(drawn)]])
    stands_for = counts[classes[rows]] / np.bincount(classes[rows])[classes[rows]]
    return Sample(rows, stands_for / stands_for.mean())


def as_classes(ctx: Context, truth: Floats | Ints) -> Ints | None:
    if ctx.predicts.is_class:
        return truth.astype(np.intp)
    return (truth != 0).astype(np.intp) if np.count_nonzero(truth) < len(truth) / 2 else None
