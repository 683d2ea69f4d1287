"""The route for any model: builds altered rows in large batches and calls the model's own predict."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import all_sparse, coded, from_arrays
from reportgen.explainer.routes.pair_screen import screen_pairs
from reportgen.explainer.routes.route import Capabilities, Route, RowBudget, Scale, Shares
from reportgen.explainer.routes.steadiness import measure_unsteadiness
from reportgen.explainer.routes.sweeps import sample_of
from reportgen.kernels.tasks import spans
from reportgen.models import Model

_CELLS_AT_ONCE = 1 << 22
_MOST_ROWS_AT_ONCE = 1 << 17
_BACKGROUND_ROWS = 24
_FEWEST_ORDERS = 32


class PredictRoute(Route):
    """Its raw scale is log-odds for a classifier that is never certain, and otherwise the output's own."""

    name = "predict"

    def __init__(self, model: Model, rows: pd.DataFrame) -> None:
        self.model = model
        self._batch = int(np.clip(_CELLS_AT_ONCE // (len(model.columns) + len(model.outputs)), 1, _MOST_ROWS_AT_ONCE))
        sample = sample_of(rows, 2000)
        predicted = self.predict(sample, "output")
        self.unsteadiness = measure_unsteadiness(model, sample, predicted)
        if (answered := np.isfinite(predicted).all(axis=1)).any():
            sample, predicted = sample[answered], predicted[answered]
        self.raw_scale = _raw_scale(model) if (predicted > 0).all() else None
        # Evenly spaced in order of prediction, so that their average is close to that of all rows.
        count = min(_BACKGROUND_ROWS, len(sample))
        spaced = ((np.arange(count) + 0.5) * len(sample) / count).astype(np.intp)
        self._background = sample.iloc[np.argsort(predicted[:, -1].round(9), kind="stable")[spaced]]
        self.start = f"{count} rows spread evenly through the data"
        self.capabilities = Capabilities(row_budget=_row_budget(len(model.columns)))

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        predicted = np.vstack([self.model.predict(rows.iloc[span]) for span in spans(len(rows), self._batch)])
        if scale == "output" or self.raw_scale is None:
            return predicted
        logs = np.log(np.maximum(predicted, 1e-15))
        if self.model.task == "regression":
            return logs
        return logs - logs[:, ::-1] if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)

    def one_column_at_a_time(self, rows: pd.DataFrame, anchor: pd.DataFrame) -> tuple[Floats, Ints]:
        """Predictions for the one `anchor` row, first as it is and then with one column at each of its other values.

        With them comes, for each cell of `rows`, the position of the prediction that has its value.
        """
        pool = self.model.for_many_calls(pd.concat([anchor, rows]))
        picks = np.empty(rows.shape, np.intp)
        columns, donors = [np.zeros(1, np.intp)], [np.zeros(1, np.intp)]
        n_made = 1
        for position, (_, values) in enumerate(pool.items()):
            codes, _, examples = coded(values)
            is_new = np.arange(len(examples)) != codes[0]
            picks[:, position] = np.where(is_new, n_made + is_new.cumsum() - 1, 0)[codes[1:]]
            donors.append(examples[is_new])
            columns.append(np.full(is_new.sum(), position))
            n_made += is_new.sum()
        changed, donor = np.concatenate(columns), np.concatenate(donors)

        def pick(at: Ints) -> Callable[[int], Ints]:
            return lambda column: np.where(changed[at] == column, donor[at], 0)

        return self._mixed(pool, donor.shape, pick, "output", slice(None)), picks

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        """Permutation sampling: walks from each reference row to the row, a column at a time.

        Every walk adds up, so the average does. All rows share the orders, so a row's values do not depend on others.
        """
        reference = self._background if reference is None else reference
        pairs = max(2, math.ceil(_FEWEST_ORDERS / len(reference)))
        orders = _antithetic_orders(len(reference), pairs, rows.shape[1])
        at_reference = self.predict(reference, scale)[:, output]
        values, errors = [], []
        for block in spans(len(rows), _CELLS_AT_ONCE // orders.size):
            gains = self._marginal_gains(rows.iloc[block], reference, at_reference, orders, output, scale)
            by_pair = gains.reshape(-1, len(reference), pairs, 2, rows.shape[1]).mean(axis=3)
            values.append(by_pair.mean(axis=(1, 2)))
            errors.append(np.sqrt(by_pair.var(axis=2, ddof=1).mean(axis=1) / (len(reference) * pairs)))
        return Shares(float(at_reference.mean()), np.concatenate(values), np.concatenate(errors))

    def _marginal_gains(
        self, rows: pd.DataFrame, reference: pd.DataFrame, at_reference: Floats, orders: Ints, output: int, scale: Scale
    ) -> Floats:
        """Rows by walks by columns: how far the prediction moves as the column takes the row's value."""
        n_walks, width = orders.shape
        origins = np.repeat(np.arange(len(reference)), n_walks // len(reference))  # each walk's reference row
        pool = self.model.for_many_calls(pd.concat([rows, reference]))
        codes = _codes(pool, range(width))

        # These are rows by walks by steps. Only a step that changes a value needs a prediction, and the last to do so
        # arrives at the row itself.
        differs = codes[: len(rows), None] != codes[len(rows) + origins]
        changes = np.take_along_axis(differs, orders.argsort(axis=1)[None], axis=2)
        changes_made = changes.cumsum(axis=2)
        has_arrived = changes_made == changes_made[:, :, -1:]
        row, walk, step = np.nonzero(changes & ~has_arrived)

        def pick(at: Ints) -> Callable[[int], Ints]:
            own, origin = row[at], len(rows) + origins[walk[at]]
            walks, steps = walk[at], step[at]
            return lambda column: np.where(orders[walks, column] <= steps, own, origin)

        by_changes = np.empty((len(rows), n_walks, width + 1))  # the prediction after so many changes
        by_changes[:, :, 0] = at_reference[origins]
        by_changes[row, walk, changes_made[row, walk, step]] = self._mixed(pool, row.shape, pick, scale, output)
        at_row = self.predict(rows, scale)[:, output, None, None]
        by_step = np.where(has_arrived & (changes_made > 0), at_row, np.take_along_axis(by_changes, changes_made, 2))
        return np.take_along_axis(np.diff(by_step, prepend=by_changes[:, :, :1]), orders[None], axis=2)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        curves, rows = np.empty(len(rows) * len(grid)), self.model.for_many_calls(rows)
        for span in spans(len(curves), self._batch):
            row, point = np.divmod(np.arange(span.start, span.stop), len(grid))
            altered = _dense(rows.iloc[row[0] : row[-1] + 1]).take(row - row[0]).reset_index(drop=True)
            altered.isetitem(column, grid.take(point).reset_index(drop=True))
            curves[span] = self.predict(altered, scale)[:, output]
        return curves.reshape(len(rows), len(grid))

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        """A row that is given its own values again is not predicted again."""
        unshuffled, rows = self.predict(rows, "output"), self.model.for_many_calls(rows)
        for group in groups:
            codes = _codes(rows, group)
            repeat, row = np.nonzero((codes[donors] != codes).any(axis=2))
            predicted = np.tile(unshuffled, (len(donors), 1, 1))
            if len(row):
                pick = partial(_swapped, set(group), row, donors[repeat, row])
                predicted[repeat, row] = self._mixed(rows, row.shape, pick, "output", slice(None))
            yield predicted

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        rows = self.model.for_many_calls(rows)
        return [self._dependence(rows, columns, output) for columns in groups]

    def _dependence(self, rows: pd.DataFrame, columns: Sequence[int], output: int) -> Floats:
        chosen = set(columns)
        _, distinct, inverse = np.unique(_codes(rows, columns), axis=0, return_index=True, return_inverse=True)

        def pick(point: Ints, row: Ints) -> Callable[[int], Ints]:
            return lambda column: distinct[point] if column in chosen else row

        return self._mixed(rows, (len(distinct), len(rows)), pick, "raw", output).mean(axis=1)[inverse.ravel()]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        donor = np.random.default_rng(0).permutation(len(rows))
        unswapped, rows = self.predict(rows, "raw")[:, output], self.model.for_many_calls(rows)

        def changes(groups: Sequence[Sequence[int]]) -> Floats:
            members = np.array(groups)

            def pick(group: Ints, row: Ints) -> Callable[[int], Ints]:
                return lambda column: np.where((members == column).any(axis=1)[group], donor[row], row)

            return self._mixed(rows, (len(groups), len(rows)), pick, "raw", output) - unswapped

        return screen_pairs(changes, range(rows.shape[1]))

    def _mixed(
        self,
        pool: pd.DataFrame,
        shape: tuple[int, ...],
        pick: Callable[..., Callable[[int], Ints]],
        scale: Scale,
        output: int | slice,
    ) -> Floats:
        """Predictions for an array of made-up rows. `pick(*indices)(column)` says which pool row gives each value."""
        arrays = [column.array for _, column in pool.items()]
        parts = []
        for span in spans(int(np.prod(shape)), self._batch):
            source = pick(*np.unravel_index(np.arange(span.start, span.stop), shape))
            mixed = from_arrays((_values(array).take(source(at)) for at, array in enumerate(arrays)), pool.columns)
            parts.append(self.predict(mixed, scale)[:, output].copy())
        return np.concatenate(parts).reshape(*shape, *parts[0].shape[1:]) if parts else np.empty(shape)


class GivenRoute(PredictRoute):
    """For a column of predictions, which has no answer for a made-up row."""

    name = "given"


def _raw_scale(model: Model) -> str | None:
    """Models of counts and amounts multiply their effects, and an offset is one of them."""
    if model.task != "regression":
        return "log-odds"
    return "log of the prediction" if model.objective.power else None


def _row_budget(width: int) -> RowBudget:
    """Shuffles and walks each make a row for every column, and a row's cost grows with its width too."""
    return RowBudget(
        permutation=int(np.clip(10**8 // width**2, 100, 5000)),
        contributions=int(np.clip(400_000 // width**2, 10, 100)),
        interactions=int(np.clip(10_000 / width, 30, 120)),
    )


def _antithetic_orders(references: int, pairs: int, width: int) -> Ints:
    """Walks by columns: the step at which each column changes. Each random order is followed by its reverse."""
    forward = np.random.default_rng(0).permuted(np.tile(np.arange(width), (references, pairs, 1)), axis=-1)
    return np.stack([forward, width - 1 - forward], axis=2).reshape(-1, width)


def _codes(rows: pd.DataFrame, columns: Sequence[int]) -> Ints:
    """Rows by these columns."""
    return np.array([coded(rows.iloc[:, column]).codes for column in columns], np.int32).reshape(-1, len(rows)).T


def _swapped(group: set[int], rows: Ints, donors: Ints, at: Ints) -> Callable[[int], Ints]:
    own, donated = rows[at], donors[at]
    return lambda column: donated if column in group else own


def _values(array: pd.api.extensions.ExtensionArray) -> pd.api.extensions.ExtensionArray:
    """Taking from a sparse column is slow, and one column at a time fits in memory."""
    return array.to_dense() if isinstance(array, pd.arrays.SparseArray) else array


def _dense(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sparse.to_dense() if all_sparse(rows) else rows
