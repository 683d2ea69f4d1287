"""The route through the kernels: encodes the user's rows, walks the trees, and carries the result through the link."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.estimation.estimate import mean
from reportgen.explainer.routes.encoding import encoded_grid, encoded_rows
from reportgen.explainer.routes.margins import MarginRoute
from reportgen.explainer.routes.route import Capabilities, RowBudget, Scale, Shares
from reportgen.explainer.routes.split_range import split_range
from reportgen.kernels import facts
from reportgen.kernels.covers import leaf_covers, with_covers
from reportgen.kernels.dependence import dependence, ice
from reportgen.kernels.forest import Forest, pack
from reportgen.kernels.pairs import pair_scores
from reportgen.kernels.permutation import MOST_GROUPS, shuffled_margins
from reportgen.kernels.predict import leaf_values, margins, path_contributions
from reportgen.kernels.reference import against_references, reference_budget
from reportgen.kernels.shapley import by_covers
from reportgen.kernels.tasks import spans
from reportgen.kinds import Storage
from reportgen.models.tree_model import BuiltinImportance, TreeModel

CELLS_AT_ONCE = 1 << 23
_ROWS_COUNTED_AT_ONCE = 8192
_ROWS_COMPARED = 2000
_CLEARLY = 4  # standard errors

_Method = Callable[[int, pd.DataFrame, Floats], Floats]  # from a margin, rows and their encoding: rows by columns


class TreeRoute(MarginRoute):
    """Raises ValueError if the trees are not sound. Trees with shared or looked-up features may get a subclass."""

    name = "trees"
    n_trees: int

    def __new__(cls, trees: TreeModel, **_: Any) -> "TreeRoute":
        from reportgen.explainer.routes.shared_features import SharedRoute
        from reportgen.explainer.routes.symmetric_trees import SymmetricRoute

        return object.__new__(SymmetricRoute if trees.symmetric else SharedRoute if trees.shared else cls)

    def __init__(self, trees: TreeModel, *, n_columns: int, binary: bool, n_jobs: int) -> None:
        self.trees = trees
        self._covers: Floats | None = None  # those that were counted afresh
        self._n_columns = n_columns
        self._forest = pack(trees.ensemble, trees.source, n_columns + len(trees.shared), n_jobs)
        super().__init__(trees.link, len(self._forest.base), binary=binary)
        self._encode = encoded_rows(trees.encode, trees.ensemble.n_features)
        self._last_reference: tuple[Floats, Floats] | None = None  # encoded, and its mean margins
        self.n_trees = len(self._forest.trees)
        self.bagged = trees.bagged
        self.start = "the training rows, as the trees weigh them"
        self.capabilities = Capabilities(
            row_budget=RowBudget(permutation=5000, contributions=500, interactions=400),
            reference_budget=reference_budget(self._forest),
            exact=True,
            paths=True,
            own_start=True,
            typical_start=trees.covers_count_rows,
            spread=trees.bagged and self.n_trees > 1,
            bounded=True,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Packing again is quick, and halves what is sent.
        settings: dict[str, Any] = {
            "n_columns": self._n_columns,
            "binary": self._binary,
            "n_jobs": self._forest.n_jobs,
        }
        recounted = None if self._covers is None else (self._covers, self.start)
        return partial(TreeRoute, **settings), (self.trees,), recounted

    def __setstate__(self, recounted: tuple[Floats, str]) -> None:
        self._covers, self.start = recounted
        self._forest = with_covers(self._forest, self._covers)
        self.capabilities = replace(self.capabilities, typical_start=True)
        vars(self).pop("_start_margins", None)

    def starting_from(self, rows: pd.DataFrame, weights: Floats, described: str, *, are_training_rows: bool) -> Self:
        # Weights in training need leave no trace in the trees, but the training rows show them.
        if self.trees.covers_count_rows and (not are_training_rows or self._starts_from_mean_of(rows, weights)):
            return self
        covers = np.zeros(len(self._forest.nodes.split))
        for chunk in spans(len(rows), min(CELLS_AT_ONCE // (len(self._forest.source) + 1), _ROWS_COUNTED_AT_ONCE)):
            encoded = self._all_features(self._encode.afresh(rows.iloc[chunk]))
            covers += leaf_covers(self._forest, encoded, weights[chunk])
        route = object.__new__(type(self))  # as a copy would pack the trees again
        vars(route).update(vars(self))
        route.__setstate__((covers, described))
        return route

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        def of_chunk(_: pd.DataFrame, encoded: Floats) -> Floats:
            return self._outputs(self._margins(encoded), scale)

        return self._by_chunks(rows, of_chunk, (2 if self._binary else self._n_margins,))

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        if reference is None:
            return self._shares(rows, output, scale, self._start_margins, self._by_covers)
        references = self._encode(reference)
        last = self._last_reference
        if last is None or last[0] is not references:
            last = self._last_reference = (references, self._margins(references).mean(axis=0))
        start = last[1]
        return self._shares(rows, output, scale, start, partial(self._against, reference, references))

    def path(self, rows: pd.DataFrame, output: int, scale: Scale) -> Shares:
        return self._shares(rows, output, scale, self._start_margins, self._by_paths)

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        if not len(rows) or not len(grid):
            return np.empty((len(rows), len(grid)))
        points, chosen = encoded_grid(self.trees, rows, column, grid), self._forest.features_of(column)

        def of_chunk(_: pd.DataFrame, encoded: Floats) -> Floats:
            return self._from_trees(lambda forest: ice(forest, encoded, chosen, points), output, scale)

        return self._by_chunks(rows, of_chunk, (len(grid),))

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        encoded = self._encode(rows)
        for batch in disjoint_runs(groups, self._most_groups(donors)):
            for raw in shuffled_margins(self._forest, encoded, batch, donors):
                yield self._outputs(raw, "output")

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        if not len(rows):
            return [np.empty(0) for _ in groups]
        at_rows = partial(dependence, encoded=self._encode(rows))
        chosen = map(self._forest.features_of, groups)
        return [self._from_trees(partial(at_rows, chosen=features), output, "raw") for features in chosen]

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        columns, scores = pair_scores(self._forest.only(self._margin(output)), self._encode(rows))
        pairs = zip(*np.nonzero(np.triu(scores, 1)), strict=True)
        return {(int(columns[first]), int(columns[second])): float(scores[first, second]) for first, second in pairs}

    def tree_spread(self, rows: pd.DataFrame, output: int) -> Floats:
        return self._by_chunks(rows, lambda _, encoded: self._each_tree(encoded, output).std(axis=1), (), self.n_trees)

    def bounds(self, output: int) -> tuple[float, float]:
        return self._output_bounds(*facts.margin_bounds(self._forest), output)

    @cached_property
    def used_columns(self) -> list[int]:
        """The columns that some split reads."""
        return self.trees.columns_of(facts.used_columns(self._forest).tolist())

    def builtin_importance(self) -> BuiltinImportance | None:
        return self.trees.builtin_importance

    def split_range(self, rows: pd.DataFrame, column: int, storage: Storage) -> tuple[float, float] | None:
        return split_range(self.trees, self.thresholds, rows, column, storage)

    @cached_property
    def thresholds(self) -> Sequence[Floats]:
        """The distinct finite thresholds of each encoded feature, in order."""
        return facts.thresholds(self._forest)

    @cached_property
    def _start_margins(self) -> Floats:  # type: ignore[override]
        return self._forest.start

    def _starts_from_mean_of(self, rows: pd.DataFrame, weights: Floats) -> bool:
        """Whether the trees' own starting margins are these rows' mean margins, but for sampling noise."""
        sample = np.random.default_rng(0).permutation(len(rows))[:_ROWS_COMPARED]
        raw = self._by_chunks(rows.iloc[sample], lambda _, encoded: self._margins(encoded), (self._n_margins,))
        means = [mean(column, weights[sample]) for column in raw.T]
        noise = _CLEARLY * np.array([one.error for one in means])
        return np.allclose([one.value for one in means], self._start_margins, rtol=1e-9, atol=noise)

    def _by_chunks(
        self,
        rows: pd.DataFrame,
        compute: Callable[[pd.DataFrame, Floats], Floats],
        shape: tuple[int, ...],
        working_cells: int = 0,
    ) -> Floats:
        """`compute` on rows and their encoding, few enough at a time to bound memory. `shape` is one row's result's."""
        cells = max(len(self._forest.source), working_cells, *shape) + self._n_margins
        if self.trees.link.function is not None:
            cells += self._n_margins * max(working_cells, *shape, 1)
        chunks = spans(len(rows), CELLS_AT_ONCE // cells)
        if len(chunks) == 1:
            return compute(rows, self._encode(rows))
        result = np.empty((len(rows), *shape))
        for chunk in chunks:
            part = rows.iloc[chunk]
            result[chunk] = compute(part, self._encode.afresh(part))
        return result

    def _most_groups(self, donors: Ints) -> int:
        """How many groups' shuffled margins may be held at once."""
        return min(MOST_GROUPS, 2 * CELLS_AT_ONCE // max(donors.size * self._n_margins, 1))

    def _all_features(self, encoded: Floats) -> Floats:
        """What the packed trees read, from what `_encode` gives."""
        return encoded

    def _margins(self, encoded: Floats) -> Floats:
        return margins(self._forest, encoded)

    def _by_covers(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        return by_covers(self._forest.only(margin), encoded)

    def _by_paths(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        return path_contributions(self._forest.only(margin), encoded)

    def _against(
        self, reference: pd.DataFrame, references: Floats, margin: int, rows: pd.DataFrame, encoded: Floats
    ) -> Floats:
        return against_references(self._forest.only(margin), encoded, references)

    def _from_trees(self, compute: Callable[[Forest], Floats], output: int, scale: Scale) -> Floats:
        """An output, from `compute` run on only the trees that it depends on."""
        return self._one_output(lambda margin: compute(self._forest.only(margin)), output, scale)

    def _each_tree(self, encoded: Floats, output: int) -> Floats:
        if not self.trees.bagged:
            raise ValueError("The trees of a boosted model are not predictions of their own.")
        return self._from_trees(
            lambda forest: forest.base + len(forest.trees) * leaf_values(forest, encoded), output, "output"
        )

    def _shares(self, rows: pd.DataFrame, output: int, scale: Scale, start: Floats, method: _Method) -> Shares:
        def of_chunk(part: pd.DataFrame, encoded: Floats) -> Floats:
            ends = partial(self._margins, encoded)
            return self._carried(lambda margin: method(margin, part, encoded), start, ends, output, scale)

        values = self._by_chunks(rows, of_chunk, (self._n_columns,))
        return Shares(self._base(start, output, scale), values, linked=self._is_linked(scale))


def disjoint_runs(groups: Sequence[Sequence[int]], most: int) -> Iterator[list[Sequence[int]]]:
    """The groups in order, in runs within which no column comes twice."""
    run: list[Sequence[int]] = []
    taken: set[int] = set()
    for group in groups:
        if run and (len(run) >= most or not taken.isdisjoint(group)):
            yield run
            run, taken = [], set()
        run.append(group)
        taken.update(group)
    if run:
        yield run
