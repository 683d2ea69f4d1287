"""Which columns the model leans on, judged on the training rows as well as on these.

A column whose values are all new may do nothing on these rows, precisely because the model has never seen them.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, shared
from reportgen.arrays import Floats
from reportgen.stats import binned, explained_share

MOST_COLUMNS = 60
_SMALL_SHARE, _LARGE_SHARE = 0.03, 0.2
_STEADY, _STEADY_FOR_A_COUNTER = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Input:
    column: Column
    train: pd.Series
    influence: float  # its share of all columns' influence
    matters: bool
    identifier: bool  # so its values are always new, though it may still stand in for time

    @property
    def name(self) -> Hashable:
        return self.column.name


def weigh(ctx: Context) -> list[Input]:
    """The most influential columns, largest first, other than text that is always new."""
    rows = ctx.sample("training influence", 500 if ctx.explainer.route == "trees" else 40, train=True)
    rows = rows[:: -(-len(rows) // max(len(shared.explained(ctx).rows), 40))]
    effects = ctx.explainer.contributions(ctx.X_train.iloc[rows], method="path").values
    weights, equal = ctx.weights_train[rows], 1 / len(ctx.features)
    then = pd.Series(np.average(np.abs(effects.to_numpy()), axis=0, weights=weights), effects.columns)
    shares = np.maximum(_shares(then), _shares(shared.influence(ctx).reindex(then.index)))
    variation = effects.to_numpy().sum(axis=1).std() or np.inf

    inputs = []
    for name, share in shares.sort_values(ascending=False, kind="stable").head(MOST_COLUMNS).items():
        column = ctx.column(name)
        if column.train is None or column.always_new:
            continue
        matters = bool(share >= min(_SMALL_SHARE, equal / 2))
        steady = _steady(column.numbers(column.train.iloc[rows]), effects[name]) / variation if matters else 0
        # A counter that the prediction follows, such as a day number, is a measurement and not an identifier.
        identifier = column.identifier and (column.private or steady < _STEADY_FOR_A_COUNTER)
        # Deep trees give every column some influence, by fitting noise.
        if matters and share < _LARGE_SHARE and steady < min(_STEADY, equal**0.5 / 2):
            matters = ctx.has_y and bool(shared.importance(ctx)["low"][name] > 0)
        inputs.append(Input(column, column.train, float(share), matters, identifier))
    return inputs


def _steady(values: Floats, effects: pd.Series) -> float:
    """The standard deviation of the part of a column's effect that follows from its own value."""
    own = effects.to_numpy()
    return float(own.std() * explained_share(own, binned(values, 8)) ** 0.5)


def _shares(sizes: pd.Series) -> pd.Series:
    return sizes / (sizes.sum() or 1)
