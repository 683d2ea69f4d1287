"""Inputs that equal the target exactly in many rows, which a share of variance can hide."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from reportgen import Context
from reportgen_plugins.leakage.compute.inputs import given_beforehand
from reportgen_plugins.leakage.compute.sample import PooledRows

_MOST_COUNTED = 8  # columns
HIGH_KAPPA = 0.5  # honest counts and ratings often agree less than this
_LEAST_KAPPA, _TIMES_CHANCE = 0.1, 3  # a lower kappa needs both
_FALSE_ALARM_CHANCE = 1e-4  # over all columns


@dataclass(frozen=True)
class ExactMatches:
    feature: Hashable
    count: int  # of the rows under review
    chance: float  # the share that would match with the column shuffled
    kappa: float  # Cohen's: the share that match beyond chance, of those that could


def exact_matches(ctx: Context, sample: PooledRows) -> list[ExactMatches]:
    """The most matches beyond chance first."""
    if sample.is_class:
        return []
    rows = sample.unusual & ~sample.in_training  # any sparse column matches a target that is mostly zero
    hits = np.isclose(sample.cells[rows], sample.truth[rows, None], rtol=1e-6, atol=0).sum(axis=0) * ~sample.is_text
    names = [ctx.features[at] for at in np.argsort(-hits, kind="stable")[:_MOST_COUNTED] if hits[at]]
    counted = (_count(ctx, name) for name in names if name not in given_beforehand(ctx))
    return sorted(filter(None, counted), key=lambda matches: -matches.kappa)


def _count(ctx: Context, name: Hashable) -> ExactMatches | None:
    column = ctx.column(name)
    values = column.numbers()
    truth = ctx.truth.astype(np.float32) if column.values.dtype == np.float32 else ctx.truth
    count = int(np.count_nonzero(values == truth))
    ordered = np.sort(truth)
    chance = float((np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)).mean() / ctx.n_rows)
    share = count / ctx.n_rows
    kappa = (share - chance) / (1 - chance) if chance < 1 else 0.0
    if kappa < (_LEAST_KAPPA if share >= _TIMES_CHANCE * chance else HIGH_KAPPA):
        return None
    units = int(ctx.design.units)  # an entity's rows are one piece of evidence
    if bdtrc(round(share * units) - 1, units, chance) >= _FALSE_ALARM_CHANCE / len(ctx.features):
        return None
    return ExactMatches(name, count, chance, kappa)
