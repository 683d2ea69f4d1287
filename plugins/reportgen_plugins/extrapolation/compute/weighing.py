"""Which columns the model leans on, judged on the training rows as well as on these.

A column whose values are all new may do nothing on these rows, precisely because the model has never seen them.
Or it may move them all alike, which no shuffle of these rows can show.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Column, Context, metrics, shared
from reportgen.arrays import Bools, Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen.stats import binned, explained_share
from reportgen_plugins.extrapolation.compute.rows import is_clear

MOST_COLUMNS = 60
_ROWS_WITH_PATHS = 500
_ROWS_WITHOUT_PATHS = 40
# Shares of all columns' mean absolute contribution.
_SMALL_SHARE = 0.03
_LARGE_SHARE = 0.2
# Main effects, as shares of the predictions' standard deviation.
_LEAST_MAIN_EFFECT = 0.1
_LEAST_MAIN_EFFECT_OF_A_COUNTER = 0.3
_MAIN_EFFECT_BINS = 8
# A column's mean contribution in the rows where its value is new.
_LEAST_SWAY = 0.25  # of the predictions' standard deviation
_LEAST_SWAY_OF_AN_AMOUNT = 0.05  # of their mean, if that is less


@dataclass(frozen=True, eq=False)
class WeighedColumn:
    column: Column
    train: pd.Series
    contribution_share: float  # of all columns' mean absolute contribution
    matters: bool
    identifier: bool  # so its values are always new, though it may still stand in for time

    @property
    def name(self) -> Hashable:
        return self.column.name


def weigh(ctx: Context) -> list[WeighedColumn]:
    """The columns that contribute most, largest first, other than text that is always new."""
    rows = ctx.sample("training influence", _most_rows(ctx), train=True)
    stride = math.ceil(len(rows) / max(len(shared.explained(ctx).rows), _ROWS_WITHOUT_PATHS))
    rows = rows[::stride]
    contributions = ctx.explainer.contributions(ctx.X_train.iloc[rows], method="path").values
    mean_absolute = np.average(np.abs(contributions.to_numpy()), axis=0, weights=ctx.weights_train[rows])
    in_training = pd.Series(mean_absolute, contributions.columns)
    shares = np.maximum(_shares(in_training), _shares(shared.influence(ctx).reindex(in_training.index)))
    prediction_spread = contributions.to_numpy().sum(axis=1).std() or np.inf
    equal_share = 1 / len(ctx.features)

    weighed = []
    for name, share in shares.sort_values(ascending=False, kind="stable").head(MOST_COLUMNS).items():
        column = ctx.column(name)
        if column.train is None or column.always_new:
            continue
        matters = bool(share >= min(_SMALL_SHARE, equal_share / 2))
        main_effect = 0.0
        if matters:
            values = column.numbers(column.train.iloc[rows])
            main_effect = _main_effect(values, contributions[name].to_numpy()) / prediction_spread
        # A counter that the prediction follows, such as a day number, is a measurement and not an identifier.
        identifier = column.identifier and (column.private or main_effect < _LEAST_MAIN_EFFECT_OF_A_COUNTER)
        # Deep trees give every column some contribution, by fitting noise.
        least = min(_LEAST_MAIN_EFFECT, equal_share**0.5 / 2)
        if matters and share < _LARGE_SHARE and main_effect < least:
            matters = _effect_here(ctx, column) >= least * prediction_spread or (
                ctx.has_y and bool(shared.importance(ctx)["low"][name] > 0)
            )
        weighed.append(WeighedColumn(column, column.train, float(share), matters=matters, identifier=identifier))
    return weighed


def sway_of(ctx: Context, name: Hashable, rows: Bools) -> float:
    """The column's mean contribution in these very rows, or 0 if that may be chance."""
    positions = ctx.rng("swayed rows").permutation(np.flatnonzero(rows))[: _most_rows(ctx)]
    if ctx.design[positions].units < FEWEST_ROWS:
        return 0.0
    contributions = ctx.explainer.contributions(ctx.X.iloc[positions], method="path").values[name].to_numpy()
    push = metrics.mean(contributions, ctx.design[positions])
    return push.value if is_clear(push) else 0.0


def least_sway(ctx: Context) -> float:
    """From which a column matters, whatever its share of all contributions."""
    predicted = shared.predictions(ctx)
    least = _LEAST_SWAY * shared.prediction_spread(ctx)
    if not ctx.predicts.is_class and predicted.min() >= 0:
        least = min(least, _LEAST_SWAY_OF_AN_AMOUNT * float(np.average(predicted, weights=ctx.weights)))
    return least


def _most_rows(ctx: Context) -> int:
    return _ROWS_WITH_PATHS if ctx.explainer.capabilities.paths else _ROWS_WITHOUT_PATHS


def _effect_here(ctx: Context, column: Column) -> float:
    """The main effect in the rows under review, with what the column adds to them all."""
    sample = shared.explained(ctx)
    contributions = sample.contributions.values[column.name].to_numpy()
    values = column.numbers(column.values.iloc[sample.rows])
    return math.hypot(_main_effect(values, contributions), contributions.mean())


def _main_effect(values: Floats, contributions: Floats) -> float:
    """The standard deviation of the part of a column's contribution that follows from its own value."""
    return float(contributions.std() * explained_share(contributions, binned(values, _MAIN_EFFECT_BINS)) ** 0.5)


def _shares(sizes: pd.Series) -> pd.Series:
    return sizes / (sizes.sum() or 1)
