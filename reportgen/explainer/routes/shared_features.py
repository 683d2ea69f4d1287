"""The tree route where a feature is made from several columns, as a ratio is.

To the kernels, the features of one set of columns are a further column: a source. Altered rows are encoded afresh, so
shuffles, curves and dependence are exact. Contributions are found for the sources, and then divided among the columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import coded, dense
from reportgen.explainer.routes.pair_screen import screen_pairs
from reportgen.explainer.routes.route import RowBudget, Scale, Shares
from reportgen.explainer.routes.sweeps import with_grid
from reportgen.explainer.routes.trees import CELLS_AT_ONCE, TreeRoute, disjoint_runs
from reportgen.kernels.permutation import MOST_GROUPS, shuffled_margins
from reportgen.kernels.predict import margins
from reportgen.kernels.reference import against_references
from reportgen.kernels.tasks import spans
from reportgen.models.probing import take_each
from reportgen.models.tree_model import TreeModel

_SWAPPED_REFERENCES = 24
_EQUAL_PARTS = (
    "The model makes some features from several columns at once. The contribution of each is split equally among its "
    "columns, so the figures add up but are not exact for any one of those columns."
)
_BY_SWAPS = (
    "The model makes some features from several columns at once. Of the contribution of each, a column gets the change "
    "that its own value makes through that feature, and the columns that differ from the reference share the rest, so "
    "the figures add up but are not exact for any one of those columns."
)


class SharedRoute(TreeRoute):
    def __init__(self, trees: TreeModel, *, n_columns: int, binary: bool, n_jobs: int) -> None:
        super().__init__(trees, n_columns=n_columns, binary=binary, n_jobs=n_jobs)
        # The dependence on a shared feature's column takes a made-up row for every two rows.
        budget = RowBudget(permutation=5000, contributions=500, interactions=150)
        self.capabilities = replace(self.capabilities, exact=not trees.shared, row_budget=budget)

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        shares = super().shapley(rows, output, scale, reference)
        return replace(shares, approximation=self._approximation(has_reference=reference is not None))

    def path(self, rows: pd.DataFrame, output: int, scale: Scale) -> Shares:
        return replace(super().path(rows, output, scale), approximation=self._approximation(has_reference=False))

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        if not len(rows) or not len(grid) or self._suits_plain_kernels([column]):
            return super().ice(rows, column, grid, output, scale)
        points, curves = with_grid(rows, column, grid), np.empty((len(rows), len(grid)))
        for chunk in spans(len(rows), CELLS_AT_ONCE // (len(grid) * self._n_margins)):
            part = rows.iloc[chunk]
            (raw,) = self._altered(part, [[column]], points, _to_every_row(np.arange(len(grid)), len(part)))
            curves[chunk] = self._outputs(raw, scale)[..., output].T
        return curves

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        for batch in spans(len(groups), self._most_groups(donors)):
            for raw in self._altered(rows, groups[batch], rows, donors):
                yield self._outputs(raw, "output")

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        return [self._dependence(rows, group, output) for group in groups]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        if not len(rows):
            return {}
        own, donor = np.arange(len(rows))[:, None], np.random.default_rng(0).permutation(len(rows))[:, None]
        unswapped = self.predict(rows, "raw")[:, output]

        def of_batch(groups: Sequence[Sequence[int]]) -> Floats:
            picks = [np.where(np.isin(np.arange(self._n_columns), group), donor, own) for group in groups]
            return self.predict(take_each(rows, np.vstack(picks)), "raw")[:, output].reshape(len(groups), -1)

        def changes(groups: Sequence[Sequence[int]]) -> Floats:
            batches = spans(len(groups), CELLS_AT_ONCE // rows.size)
            return np.vstack([of_batch(groups[batch]) for batch in batches]) - unswapped

        scores, rounding = screen_pairs(changes, self.used_columns), 1e-12 * np.abs(unswapped).max()
        return {pair: score for pair, score in scores.items() if score > rounding}

    def _approximation(self, *, has_reference: bool) -> str | None:
        return _BY_SWAPS if has_reference else _EQUAL_PARTS

    def _suits_plain_kernels(self, columns: Sequence[int]) -> bool:
        return not self.trees.shared_with(columns)

    def _dependence(self, rows: pd.DataFrame, columns: Sequence[int], output: int) -> Floats:
        if not len(rows) or self._suits_plain_kernels(columns):
            return super().dependence(rows, [columns], output)[0]
        # The same made-up rows come of altering these columns or all the others, and fewer have fewer distinct values.
        others = sorted(set(self.used_columns) - set(columns))
        if not others or not columns:
            raw = self.predict(rows, "raw")[:, output]
            return raw if columns else np.full(len(rows), raw.mean())
        altered = min(columns, others, key=len)
        codes = np.column_stack([coded(rows.iloc[:, column]).codes for column in altered])
        _, points, point_of, counts = np.unique(
            codes, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        by_point, by_row = np.empty(len(points)), np.zeros(len(rows))
        for chunk in spans(len(points), CELLS_AT_ONCE // (len(rows) * self._n_margins)):
            (raw,) = self._altered(rows, [altered], rows, _to_every_row(points[chunk], len(rows)))
            values = self._outputs(raw, "raw")[..., output]
            by_point[chunk] = values.mean(axis=1)
            by_row += counts[chunk] @ values / len(rows)
        return by_row if altered is others else by_point[point_of.ravel()]

    def _altered(
        self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], others: pd.DataFrame, donors: Ints
    ) -> list[Floats]:
        """For each group, repeats by rows by margins. In repeat r, row i takes from `others` at `donors[r, i]`."""
        encoded, found = self._encode(rows), []
        sources = [[*group, *self.trees.shared_with(group)] for group in groups]
        for run in disjoint_runs(sources, MOST_GROUPS):
            columns = [source for group in run for source in group if source < self._n_columns]
            if not self.trees.shared_with(columns):
                found += [*shuffled_margins(self._forest, encoded, run, donors, self._encode(others))]
                continue
            parts = [
                shuffled_margins(self._forest, encoded[chunk], run, places, pool)
                for chunk, pool, places in self._encoded_afresh(rows, columns, others, donors)
            ]
            found += [*np.concatenate(parts, axis=2)]
        return found

    def _encoded_afresh(
        self, rows: pd.DataFrame, columns: Sequence[int], others: pd.DataFrame, donors: Ints
    ) -> Iterator[tuple[slice, Floats, Ints]]:
        """For each chunk of the rows, their altered copies encoded, and the place of each by repeat and row."""
        width = max(len(self._forest.source), rows.shape[1])
        for chunk in spans(len(rows), CELLS_AT_ONCE // (len(donors) * width)):
            picks = donors[:, chunk]
            altered = rows.take(np.tile(np.arange(chunk.start, chunk.stop), len(donors))).reset_index(drop=True)
            for column in columns:
                altered.isetitem(column, dense(others.iloc[:, column]).take(picks.ravel()).reset_index(drop=True))
            yield chunk, self._encode.afresh(altered), np.arange(picks.size).reshape(picks.shape)

    @cached_property
    def _equal_parts(self) -> sparse.csr_array:
        """Sources by columns."""
        members = [self.trees.columns_of([source]) for source in range(self._forest.n_columns)]
        sizes = np.array([*map(len, members)])
        layout = (1 / sizes.repeat(sizes), np.concatenate(members), np.append(0, sizes.cumsum()))
        return sparse.csr_array(layout, (len(members), self._n_columns))

    def _in_equal_parts(self, by_source: Floats) -> Floats:
        return by_source @ self._equal_parts[: by_source.shape[1]]

    def _by_covers(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        return self._in_equal_parts(super()._by_covers(margin, rows, self._all_features(encoded)))

    def _by_paths(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        return self._in_equal_parts(super()._by_paths(margin, rows, self._all_features(encoded)))

    def _against(
        self, reference: pd.DataFrame, references: Floats, margin: int, rows: pd.DataFrame, encoded: Floats
    ) -> Floats:
        """For a feature of two columns that acts on its own, this gives their Shapley values.

        Equal parts could blame an income for a high ratio of debt to income, though it is above the reference's.
        """
        forest, encoded = self._forest.only(margin), self._all_features(encoded)
        by_source = against_references(forest, encoded, self._all_features(references))
        values, own = by_source[:, : self._n_columns].copy(), margins(forest, encoded)
        swapped = np.linspace(0, len(reference) - 1, min(len(reference), _SWAPPED_REFERENCES)).round().astype(np.intp)
        donors, differs = _to_every_row(swapped, len(rows)), {}
        for column in self.trees.columns_of(self.trees.shared):
            differs[column] = _share_that_differs(rows.iloc[:, column], reference.iloc[:, column])
            sources = np.array(self.trees.shared_with([column]))
            for chunk, pool, places in self._encoded_afresh(rows, [column], reference, donors):
                pool = self._all_features(pool)
                for batch in spans(len(sources), self._most_groups(places)):
                    raw = shuffled_margins(forest, encoded[chunk], sources[batch, None].tolist(), places, pool)
                    effects = _in_order((own[chunk] - raw)[..., 0].swapaxes(0, 1)) / len(donors)
                    by_source[chunk, sources[batch]] -= effects.T
                    values[chunk, column] += _in_order(effects)
        for source, columns in self.trees.shared.items():
            weights = np.column_stack([differs[column] for column in columns])
            totals = weights.sum(axis=1, keepdims=True)
            values[:, columns] += by_source[:, [source]] * weights / np.where(totals > 0, totals, 1)
        return values


def _to_every_row(donors: Ints, n_rows: int) -> Ints:
    return np.broadcast_to(donors[:, None], (len(donors), n_rows))


def _in_order(parts: Floats) -> Floats:
    """The sum over the first axis. numpy's own order of adding depends on the number of rows."""
    return parts.cumsum(axis=0)[-1]


def _share_that_differs(values: pd.Series, references: pd.Series) -> Floats:
    """For each value, the share of the references that have another."""
    codes = coded(pd.concat([values, references], ignore_index=True)).codes
    counts = np.bincount(codes[len(values) :], minlength=codes.max() + 1)
    return 1 - counts[codes[: len(values)]] / len(references)
