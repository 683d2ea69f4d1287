"""Columns that give the target away by being filled in or not."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from reportgen import Context
from reportgen.arrays import Bools
from reportgen_plugins.leakage import fits
from reportgen_plugins.leakage.sample import Sample

_FEWEST = 10  # rows on each side
_LEFT_OF_CLASSES, _LEFT_OF_NUMBERS = 0.2, 0.1
_LEFT_IF_ONLY_EMPTY_TELLS = 0.7
_EXCEPTIONS = 0.05  # on the telling side, as a share of their rate on the other
_MOST_SCORED = 50


@dataclass(frozen=True)
class Telling:
    feature: Hashable
    left: float
    rows: int  # that are filled in
    value: float | None  # the class or value whose shares follow; None if they are the target's means
    when_filled: float
    when_empty: float


def telling_columns(ctx: Context, sample: Sample) -> list[Telling]:
    """The most telling first."""
    filled = ~np.isnan(sample.cells)
    counts = filled.sum(axis=0)
    mixed = np.flatnonzero((counts >= _FEWEST) & (counts <= len(filled) - _FEWEST))
    sums = filled[:, mixed].T @ (sample.target * sample.weights[:, None])
    share = counts[mixed] / len(filled)
    likeliest = mixed[np.argsort(-(np.square(sums).sum(axis=1) / (share * (1 - share))).round(9), kind="stable")]
    judged = (_judge(sample, ctx.features[at], filled[:, at], len(mixed)) for at in likeliest[:_MOST_SCORED])
    return [telling for telling in judged if telling]


def _judge(sample: Sample, feature: Hashable, filled: Bools, tests: int) -> Telling | None:
    left = fits.look_up(sample, filled.astype(float))

    def described(value: float | None) -> Telling:
        values = sample.truth if value is None else sample.truth == value
        means = [float(np.average(values[side], weights=sample.weights[side])) for side in (filled, ~filled)]
        return Telling(feature, left, int(filled.sum()), value, *means)

    for side in (filled, ~filled):
        values, counts = np.unique(sample.truth[side], return_counts=True)
        value, rows = values[counts.argmax()], int(side.sum())
        exceptions, elsewhere = rows - counts.max(), np.mean(sample.truth[~side] != value)
        if sample.classes and left <= _LEFT_OF_CLASSES:
            return described(value)
        # A field that is filled in only after one outcome leaks, however few of the rows have it.
        settles = elsewhere >= 0.1 and exceptions / rows <= _EXCEPTIONS * elsewhere
        clear = bdtr(exceptions, rows, np.mean(sample.truth != value)) < 1e-4 / tests
        exact = not sample.classes and elsewhere >= 1 - _EXCEPTIONS
        if settles and clear and (side is filled or exact or left <= _LEFT_IF_ONLY_EMPTY_TELLS):
            return described(value)
    return described(None) if left <= _LEFT_OF_NUMBERS else None
