"""Nudges the inputs and measures what the predictions do."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen import Column, Context, metrics, shared, stats
from reportgen.arrays import Floats

_MOST_COLUMNS = 12
_FEWEST_VALUES = 20  # a column with no more is a code or a small count, which is not measured with small errors


@dataclass(frozen=True)
class Response:
    move: metrics.Estimate  # the mean absolute change in the prediction
    flipped: float | None  # the share of a classifier's decisions that change


def measured_columns(ctx: Context) -> list[Hashable]:
    columns = map(ctx.column, shared.leading(ctx, 10 * _MOST_COLUMNS))
    return [column.name for column in columns if _is_measured(column)][:_MOST_COLUMNS]


class Trial:
    """One sample of rows. Each column has its own fixed errors, so that runs differ only in what is asked."""

    def __init__(self, ctx: Context, most: int) -> None:
        self._ctx = ctx
        self._positions = ctx.sample("stability", most)
        self._X = ctx.X.iloc[self._positions]
        self._weights = ctx.weights[self._positions]
        self._before = shared.predictions(ctx)[self._positions]
        self._decided = ctx.explainer.decide(self._X) if ctx.predicts.is_class else None
        self.rows = len(self._positions)
        self.spread = float(np.sqrt(stats.variance(self._before, self._weights)))

    def respond(self, names: Sequence[Hashable], noise: float) -> Response:
        X = self._X.copy()
        for name in names:
            X[name] = self._nudged(self._ctx.column(name), noise)
        move = metrics.mean(np.abs(self._ctx.explainer.predict(X) - self._before), self._weights)
        if self._decided is None:
            return Response(move, None)
        return Response(move, float(np.average(self._ctx.explainer.decide(X) != self._decided, weights=self._weights)))

    def _nudged(self, column: Column, noise: float) -> Floats:
        finite = _finite(column)
        values = column.numbers()[self._positions]
        errors = self._ctx.rng(f"stability of {column.name}").normal(0, noise * _quartile_range(finite), self.rows)
        nudged = np.clip(values + errors, finite.min(), finite.max())
        return np.where(np.isfinite(values), nudged if (finite % 1).any() else nudged.round(), values)


def _is_measured(column: Column) -> bool:
    if column.kind != "number" or column.identifier or column.private:
        return False
    return len(column.counts) > _FEWEST_VALUES and _quartile_range(_finite(column)) > 0


def _finite(column: Column) -> Floats:
    numbers = column.numbers()
    return np.compress(np.isfinite(numbers), numbers)


def _quartile_range(values: Floats) -> float:
    return float(np.quantile(values, 0.75) - np.quantile(values, 0.25))
