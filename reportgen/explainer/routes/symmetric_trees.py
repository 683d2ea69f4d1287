"""The tree route for symmetric trees over looked-up features, which is CatBoost with its category statistics.

Rows are encoded only as far as their plain features. The kernels look up the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.explainer.routes.encoding import encoded_rows
from reportgen.explainer.routes.route import RowBudget
from reportgen.explainer.routes.shared_features import SharedRoute
from reportgen.kernels import symmetric, symmetric_subsets
from reportgen.kernels.forest import Forest
from reportgen.kernels.lookups import with_lookups
from reportgen.kernels.predict import path_contributions
from reportgen.kernels.shapley import by_covers
from reportgen.kernels.symmetric import LeafTables
from reportgen.kernels.symmetric_changes import Change, changed_margins
from reportgen.models.tree_model import TreeModel

_MOST_TABLED_DEPTH = 8  # the tables cost as much as a row for each leaf
_REFERENCES_BY_SUBSETS = 100


class SymmetricRoute(SharedRoute):
    def __init__(self, trees: TreeModel, *, n_columns: int, binary: bool, n_jobs: int) -> None:
        super().__init__(trees, n_columns=n_columns, binary=binary, n_jobs=n_jobs)
        assert trees.symmetric is not None
        self._symmetric = replace(trees.symmetric, n_jobs=n_jobs)
        self._plain_source = trees.plain_source
        self._encode = encoded_rows(trees.encode_plain, len(trees.plain_source))
        self._tables: dict[tuple[Any, int], LeafTables] = {}
        budget = RowBudget(permutation=5000, contributions=500, interactions=400)
        self.capabilities = replace(self.capabilities, row_budget=budget)
        if trees.shared:
            self.capabilities = replace(self.capabilities, reference_budget=_REFERENCES_BY_SUBSETS)

    def __setstate__(self, recounted: tuple[Floats, str]) -> None:
        super().__setstate__(recounted)
        self._tables = {}

    @cached_property
    def _subsets(self) -> symmetric_subsets.Subsets | None:
        return symmetric_subsets.by_subsets(self._symmetric, self.trees.source, self._n_columns)

    def _approximation(self, *, has_reference: bool) -> str | None:
        if not self.trees.shared or (has_reference and self._subsets):
            return None
        return super()._approximation(has_reference=has_reference)

    def _suits_plain_kernels(self, columns: Sequence[int]) -> bool:
        return False

    def _all_features(self, encoded: Floats) -> Floats:
        return with_lookups(self._symmetric.lookups, encoded)

    def _margins(self, encoded: Floats) -> Floats:
        return symmetric.margins(self._symmetric, encoded)

    def _altered(
        self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], others: pd.DataFrame, donors: Ints
    ) -> list[Floats]:
        encoded, found, changes = self._encode(rows), {}, {}
        pool = encoded if others is rows else self._encode.afresh(others)
        for number, group in enumerate(groups):
            features = np.flatnonzero(np.isin(self._plain_source, [*group, *self.trees.shared_with(group)]))
            if (self._plain_source[features] < self._n_columns).all():
                changes[number] = Change(features, pool, donors)
                continue
            parts = [
                changed_margins(self._symmetric, encoded[chunk], [Change(features, fresh, places)])[0]
                for chunk, fresh, places in self._encoded_afresh(rows, group, others, donors)
            ]
            found[number] = np.concatenate(parts, axis=1)
        if changes:
            found.update(zip(changes, changed_margins(self._symmetric, encoded, [*changes.values()]), strict=True))
        return [found[number] for number in range(len(groups))]

    def _by_covers(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        if self._symmetric.depth > _MOST_TABLED_DEPTH:
            return super()._by_covers(margin, rows, encoded)
        return self._from_tables(by_covers, margin, encoded)

    def _by_paths(self, margin: int, rows: pd.DataFrame, encoded: Floats) -> Floats:
        if self._symmetric.depth > _MOST_TABLED_DEPTH:
            return super()._by_paths(margin, rows, encoded)
        return self._from_tables(path_contributions, margin, encoded)

    def _from_tables(self, method: Callable[[Forest, Floats], Floats], margin: int, encoded: Floats) -> Floats:
        if (method, margin) not in self._tables:
            trees = self.trees
            tables = symmetric.tabled(self._symmetric, trees.ensemble, trees.source, self._covers, method, margin)
            self._tables[method, margin] = tables
        return self._in_equal_parts(symmetric.summed(self._symmetric, self._tables[method, margin], encoded))

    def _against(
        self, reference: pd.DataFrame, references: Floats, margin: int, rows: pd.DataFrame, encoded: Floats
    ) -> Floats:
        if self._subsets is None:
            return super()._against(reference, references, margin, rows, encoded)
        return symmetric_subsets.against_references(self._subsets, margin, encoded, references)
