"""The route for any model: builds altered rows in large batches and calls the model's own predict."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.explainer.route import Scale, Shares
from reportgen.kernels.tasks import spans
from reportgen.models import Model
from reportgen.models.frames import all_sparse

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
            def pick(row: Ints, walk: Ints, step: Ints) -> Callable[[int], Ints]:
                return lambda column: np.where(turns[walk, column] <= step, row, len(block) + starts[walk])

            pool = pd.concat([block, reference])
            along = np.empty((len(block), walks, width + 1))
            along[:, :, 0] = at_start[starts]
            along[:, :, 1:-1] = self._mixed(pool, (len(block), walks, width - 1), pick, scale, output)
            along[:, :, -1] = self.predict(block, scale)[:, [output]]
            gains = np.take_along_axis(np.diff(along), turns[None], axis=2)
            gains = gains.reshape(len(block), references, draws, 2, width).mean(axis=3)
            variance = gains.var(axis=2, ddof=1).mean(axis=1) / (references * draws)
            return np.stack([gains.mean(axis=(1, 2)), np.sqrt(variance)])

        blocks = spans(len(rows), _CELLS_AT_ONCE // (walks * width))
        values, error = np.concatenate([of_rows(rows.iloc[block]) for block in blocks], axis=1)
        return Shares(float(at_start.mean()), values, error)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        curves = np.empty(len(rows) * len(grid))
        for span in spans(len(curves), self._batch):
            row, point = np.divmod(np.arange(span.start, span.stop), len(grid))
            altered = _dense(rows.iloc[row[0] : row[-1] + 1]).take(row - row[0]).reset_index(drop=True)
            altered.isetitem(column, grid.take(point).reset_index(drop=True))
            curves[span] = self.predict(altered, scale)[:, output]
        return curves.reshape(len(rows), len(grid))

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        for group in groups:

            def pick(repeat: Ints, row: Ints, group: Sequence[int] = group) -> Callable[[int], Ints]:
                donor = donors[repeat, row]
                return lambda column: donor if column in group else row

            yield self._mixed(rows, (len(donors) if group else 1, len(rows)), pick, "output", slice(None))

    def dependence(self, rows: pd.DataFrame, columns: Sequence[int], output: int) -> Floats:
        chosen = set(columns)
        codes = np.column_stack([pd.factorize(rows.iloc[:, column])[0] for column in columns])
        _, distinct, inverse = np.unique(codes, axis=0, return_index=True, return_inverse=True)

        def pick(point: Ints, row: Ints) -> Callable[[int], Ints]:
            return lambda column: distinct[point] if column in chosen else row

        return self._mixed(rows, (len(distinct), len(rows)), pick, "raw", output).mean(axis=1)[inverse.ravel()]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        """How far swapping two columns at once differs from swapping each, among the columns that move it most."""
        donor = np.random.default_rng(0).permutation(len(rows))
        unswapped = self.predict(rows, "raw")[:, output]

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
            taken = {position: _values(array).take(source(position)) for position, array in enumerate(arrays)}
            mixed = pd.DataFrame(taken, copy=False).set_axis(pool.columns, axis=1)
            parts.append(self.predict(mixed, scale)[:, output].copy())
        return np.concatenate(parts).reshape(*shape, *parts[0].shape[1:]) if parts else np.empty(shape)


def _values(array: pd.api.extensions.ExtensionArray) -> pd.api.extensions.ExtensionArray:
    """Taking from a sparse column is slow, and one column at a time fits in memory."""
    return array.to_dense() if isinstance(array, pd.arrays.SparseArray) else array


def _dense(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sparse.to_dense() if all_sparse(rows) else rows
