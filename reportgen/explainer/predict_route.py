"""The route for any model: builds altered rows in large batches and calls the model's own predict."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.explainer.route import Scale, Shares
from reportgen.explainer.steadiness import measure_unsteadiness
from reportgen.kernels.tasks import spans
from reportgen.models import Model
from reportgen.models.frames import all_sparse, coded, from_arrays

_CELLS_AT_ONCE = 1 << 22
_MOST_ROWS_AT_ONCE = 1 << 17
_BACKGROUND_ROWS = 24
_FEWEST_ORDERS = 32
_SCREENED_COLUMNS = 12


class PredictRoute:
    """Implements `Route`. Its raw scale is log-odds for a classifier that is never certain, else the output."""

    def __init__(self, model: Model, rows: pd.DataFrame) -> None:
        self._model = model
        self._batch = int(np.clip(_CELLS_AT_ONCE // (len(model.columns) + len(model.outputs)), 1, _MOST_ROWS_AT_ONCE))
        sample = rows.iloc[np.sort(np.random.default_rng(0).permutation(len(rows))[:2000])]
        predicted = self.predict(sample, "output")
        self.unsteadiness = measure_unsteadiness(model, sample, predicted)
        if (answered := np.isfinite(predicted).all(axis=1)).any():
            sample, predicted = sample[answered], predicted[answered]
        self.uses_log_odds = model.task != "regression" and bool((predicted > 0).all())
        # Evenly spaced in order of prediction, so that their average is close to that of all rows.
        count = min(_BACKGROUND_ROWS, len(sample))
        spaced = ((np.arange(count) + 0.5) * len(sample) / count).astype(np.intp)
        self.background = sample.iloc[np.argsort(predicted[:, -1].round(9), kind="stable")[spaced]]

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        predicted = np.vstack([self._model.predict(rows.iloc[span]) for span in spans(len(rows), self._batch)])
        if scale == "output" or not self.uses_log_odds:
            return predicted
        logs = np.log(np.maximum(predicted, 1e-15))
        return logs - logs[:, ::-1] if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        """Walks from each reference row to the row, a column at a time, in random orders and their reverses.

        Every walk adds up, so the average does. All rows share the orders, so a row's values do not depend on others.
        """
        reference = self.background if reference is None else reference
        width, references = rows.shape[1], len(reference)
        draws = max(2, -(-_FEWEST_ORDERS // references))
        forward = np.random.default_rng(0).permuted(np.tile(np.arange(width), (references, draws, 1)), axis=-1)
        turns = np.stack([forward, width - 1 - forward], axis=2).reshape(-1, width)  # the step at which a column moves
        walks, starts = len(turns), np.repeat(np.arange(references), 2 * draws)
        at_start = self.predict(reference, scale)[:, output]

        def of_rows(block: pd.DataFrame) -> Floats:
            pool = self._model.for_many_calls(pd.concat([block, reference]))
            codes, at_end = _codes(pool, range(width)), self.predict(block, scale)[:, output]
            # A step moves the prediction only if it changes a value, and the last to do so arrives at the row itself.
            moves = codes[: len(block), None] != codes[len(block) + starts]
            moves = np.take_along_axis(moves, turns.argsort(axis=1)[None], axis=2)
            made = moves.cumsum(axis=2)
            arrived = made == made[:, :, -1:]
            row, walk, step = np.nonzero(moves & ~arrived)

            def pick(at: Ints) -> Callable[[int], Ints]:
                own, theirs, turn, now = row[at], len(block) + starts[walk[at]], walk[at], step[at]
                return lambda column: np.where(turns[turn, column] <= now, own, theirs)

            after = np.empty((len(block), walks, width + 1))  # by the number of moves made
            after[:, :, 0] = at_start[starts]
            after[row, walk, made[row, walk, step]] = self._mixed(pool, row.shape, pick, scale, output)
            along = np.where(arrived & (made > 0), at_end[:, None, None], np.take_along_axis(after, made, axis=2))
            gains = np.take_along_axis(np.diff(along, prepend=after[:, :, :1]), turns[None], axis=2)
            gains = gains.reshape(len(block), references, draws, 2, width).mean(axis=3)
            variance = gains.var(axis=2, ddof=1).mean(axis=1) / (references * draws)
            return np.stack([gains.mean(axis=(1, 2)), np.sqrt(variance)])

        blocks = spans(len(rows), _CELLS_AT_ONCE // (walks * width))
        values, error = np.concatenate([of_rows(rows.iloc[block]) for block in blocks], axis=1)
        return Shares(float(at_start.mean()), values, error)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        curves, rows = np.empty(len(rows) * len(grid)), self._model.for_many_calls(rows)
        for span in spans(len(curves), self._batch):
            row, point = np.divmod(np.arange(span.start, span.stop), len(grid))
            altered = _dense(rows.iloc[row[0] : row[-1] + 1]).take(row - row[0]).reset_index(drop=True)
            altered.isetitem(column, grid.take(point).reset_index(drop=True))
            curves[span] = self.predict(altered, scale)[:, output]
        return curves.reshape(len(rows), len(grid))

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        """A row that is given its own values again is not predicted again."""
        unshuffled, rows = self.predict(rows, "output"), self._model.for_many_calls(rows)
        for group in groups:
            codes = _codes(rows, group)
            repeat, row = np.nonzero((codes[donors] != codes).any(axis=2))
            predicted = np.tile(unshuffled, (len(donors), 1, 1))
            if len(row):
                pick = partial(_swapped, set(group), row, donors[repeat, row])
                predicted[repeat, row] = self._mixed(rows, row.shape, pick, "output", slice(None))
            yield predicted

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        rows = self._model.for_many_calls(rows)
        return [self._dependence(rows, columns, output) for columns in groups]

    def _dependence(self, rows: pd.DataFrame, columns: Sequence[int], output: int) -> Floats:
        chosen = set(columns)
        _, distinct, inverse = np.unique(_codes(rows, columns), axis=0, return_index=True, return_inverse=True)

        def pick(point: Ints, row: Ints) -> Callable[[int], Ints]:
            return lambda column: distinct[point] if column in chosen else row

        return self._mixed(rows, (len(distinct), len(rows)), pick, "raw", output).mean(axis=1)[inverse.ravel()]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        """How far swapping two columns at once differs from swapping each, among the columns that move it most."""
        donor = np.random.default_rng(0).permutation(len(rows))
        unswapped, rows = self.predict(rows, "raw")[:, output], self._model.for_many_calls(rows)

        def changes(groups: Sequence[Sequence[int]]) -> Floats:
            members = np.array(groups)

            def pick(group: Ints, row: Ints) -> Callable[[int], Ints]:
                return lambda column: np.where((members == column).any(axis=1)[group], donor[row], row)

            return self._mixed(rows, (len(groups), len(rows)), pick, "raw", output) - unswapped

        alone = changes([[column] for column in range(rows.shape[1])])
        leading = sorted(np.argsort(-alone.std(axis=1), kind="stable")[:_SCREENED_COLUMNS].tolist())
        pairs = list(combinations(leading, 2))
        together = changes(pairs) if pairs else np.empty(0)
        return {(i, j): float(np.std(both - alone[i] - alone[j])) for (i, j), both in zip(pairs, together, strict=True)}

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
