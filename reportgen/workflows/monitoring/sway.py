"""How much the model uses each column, and what each of a column's bins adds to the score."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import shared, stats
from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError, Skip
from reportgen.host.context import Context

_MOST_ROWS = 1000
_MOST_SHUFFLED = 60  # among more columns, Shapley values cost less
_SHUFFLES_AT_ONCE = 12
_NOISE = 1e-6  # of the score's spread
_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Sway:
    rows: Ints
    weights: Floats
    moves: dict[Hashable, Floats]  # each row's score less that with its donor's value; or else its Shapley value
    donors: Ints | None
    use: dict[Hashable, float]  # the root mean square of a column's effect, over the score's standard deviation

    @property
    def ranked(self) -> list[Hashable]:
        return sorted(self.use, key=lambda name: -round(self.use[name], 6))

    def effects(self, name: Hashable, codes: Ints, size: int) -> Floats:
        """The value for each bin that best gives the moves, by least squares. A bin without rows adds nothing."""
        moves = self.moves[name]
        if not self.use[name]:
            return np.zeros(size)
        places = np.eye(size)[codes]
        mix = np.average(places, axis=0, weights=self.weights)
        terms = places - (mix if self.donors is None else places[self.donors])
        weighted = terms.T * (self.weights / self.weights.mean())
        effects = np.linalg.solve(weighted @ terms + _RIDGE * np.eye(size), weighted @ moves)
        effects = np.where(mix > 0, effects - mix @ effects, 0)
        return np.where(np.abs(effects) > _NOISE * np.abs(moves).max(), effects, 0)


def sway_of(ctx: Context) -> Sway | None:
    """None if there is no model, or it cannot be asked about rows that mix the values of real ones."""
    if not ctx.has_model or ctx.explainer.unsteadiness:
        return None
    try:
        rows, moves, donors = _shuffled(ctx) if len(ctx.features) <= _MOST_SHUFFLED else _shapley(ctx)
    except (Skip, InputError):
        return None
    if not np.isfinite(moves).all():
        return None
    weights = ctx.weights[rows]
    # A shuffle's move is the difference of two effects, and so has twice the variance of one.
    variances = stats.variance(moves, weights) / (1 if donors is None else 2)
    use = np.sqrt(variances) / shared.prediction_spread(ctx)
    use = np.where((use > _NOISE) & (np.ptp(shared.predictions(ctx)) > 0), use, 0).tolist()
    by_name = dict(zip(ctx.features, moves.T, strict=True))
    return Sway(rows, weights, by_name, donors, dict(zip(ctx.features, use, strict=True)))


def _shuffled(ctx: Context) -> tuple[Ints, Floats, Ints]:
    rows = ctx.sample("sway", min(_MOST_ROWS, ctx.explainer.capabilities.row_budget.permutation))
    X, donors = ctx.scored.X.iloc[rows], ctx.rng("sway donors").permutation(len(rows))
    own, width = np.arange(len(rows)), len(ctx.features)
    scores = []
    for first in range(-1, width, _SHUFFLES_AT_ONCE):  # the first shuffles no column
        shuffled = range(first, min(first + _SHUFFLES_AT_ONCE, width))
        columns = [
            X.iloc[:, place].take(np.concatenate([donors if place == one else own for one in shuffled]))
            for place in range(width)
        ]
        mixed = pd.concat([column.reset_index(drop=True) for column in columns], axis=1).set_axis(X.columns, axis=1)
        scores.append(ctx.explainer.predict(mixed).reshape(len(shuffled), -1))
    unshuffled, *others = np.concatenate(scores)
    with np.errstate(invalid="ignore"):
        return rows, (unshuffled - np.array(others)).T, donors


def _shapley(ctx: Context) -> tuple[Ints, Floats, None]:
    sample = shared.explained(ctx)
    return sample.rows, sample.contributions.values.to_numpy(), None
