"""A quicker way through a ColumnTransformer, which spends its time on text and on its own book-keeping.

Each level goes through its encoder once, and a grid for one column goes only through the branches that take it.
The self-check covers this as it does the trees.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import Coded, coded
from reportgen.errors import InputError
from reportgen.models.features import Encoder
from reportgen.models.layers import flatten
from reportgen.models.probing import take_each

_LEVEL_ENCODERS = {OneHotEncoder, OrdinalEncoder, TargetEncoder}
_MOST_CELLS_KEPT = 500_000  # for one column, so that a stream of ever new levels does not fill memory
_PRIMING_ROWS = 2000


@dataclass(frozen=True, eq=False)
class _Branch:
    inputs: Ints  # positions in the rows
    steps: tuple[Any, ...]
    outputs: Ints  # those of its output columns that the trees use
    features: Ints  # the feature that each of them is
    sources: Ints  # the position in the rows that each comes from

    def fill(self, rows: pd.DataFrame, encoded: Floats) -> None:
        encoded[:, self.features] = self._transform(rows.take(self.inputs, axis=1))

    def _transform(self, data: Any) -> Floats:
        for step in self.steps:
            data = step.transform(data)
        if isinstance(data, pd.DataFrame):
            return data.take(self.outputs, axis=1).to_numpy(float, na_value=np.nan)
        return data.tocsr()[:, self.outputs].toarray() if sparse.issparse(data) else np.asarray(data)[:, self.outputs]


class _Imputed(_Branch):
    """An imputer alone, which leaves plain numbers as they are and puts its statistics in the gaps."""

    def _transform(self, data: Any) -> Floats:
        numbers = data.to_numpy()
        if numbers.dtype not in (np.float64, np.int64) or np.isinf(numbers).any():
            return super()._transform(data)
        return np.where(np.isnan(numbers[:, self.outputs]), self._fillers, numbers[:, self.outputs])

    @cached_property
    def _fillers(self) -> Floats:
        return super()._transform(pd.DataFrame(np.nan, [0], self.steps[0].feature_names_in_))


@dataclass(frozen=True, eq=False)
class _LevelBranch(_Branch):
    """Steps that go by each value alone, so that what they made of a level can be kept."""

    _known: dict[int, dict[Any, Floats]] = field(default_factory=dict)

    def fill(self, rows: pd.DataFrame, encoded: Floats) -> None:
        part = rows.take(self.inputs, axis=1)
        columns = [coded(values) for _, values in part.items()]
        fresh = None
        for position, (codes, levels, _) in zip(self.inputs, columns, strict=True):
            known, own = self._known.setdefault(position, {}), np.flatnonzero(self.sources == position)
            if all(level in known for level in levels):
                table = np.array([known[level] for level in levels])
            else:
                fresh = self._transform(_examples(part, columns)) if fresh is None else fresh
                table = fresh[: len(levels), own]
                if (len(known) + len(levels)) * (len(own) + 10) <= _MOST_CELLS_KEPT:
                    known.update(zip(levels, table, strict=True))
            encoded.T[self.features[own]] = table.T.take(codes, axis=1)


@dataclass(frozen=True, eq=False)
class _Branches:
    """Stands in for the ColumnTransformer, and gives only the features that the trees use."""

    branches: tuple[_Branch, ...]
    n_features: int

    def transform(self, rows: pd.DataFrame) -> Floats:
        encoded = np.zeros((len(rows), self.n_features), order="F")
        for branch in self.branches:
            branch.fill(rows, encoded)
        return encoded

    def only_for(self, column: int) -> "_Branches":
        return replace(self, branches=tuple(branch for branch in self.branches if column in branch.inputs))


def by_branches(encoder: Encoder, source: Ints, rows: pd.DataFrame) -> Encoder:
    """The same encoding, quicker if all that the pipeline does is to lay its branches' numbers side by side."""
    if len(encoder.steps) != 1:
        return encoder
    features, step = encoder.features, encoder.steps[0]
    if type(step) is not ColumnTransformer or encoder.feed.container != "pandas" or step.transformer_weights:
        return encoder
    # To XGBoost, what a sparse result leaves out is not zero.
    if features.levels or not hasattr(step, "feature_names_in_") or (step.sparse_output_ and features.absent != 0):
        return encoder
    branches = []
    for name, part, selected in step.transformers_:
        span, steps = step.output_indices_[name], tuple(flatten(part))
        if span.start == span.stop:
            continue
        if np.isscalar(selected):  # such a branch takes a column, not a table
            return encoder
        inputs = rows.columns.get_indexer(step.feature_names_in_[step._transformer_to_input_indices[name]])
        own = np.flatnonzero((span.start <= features.inputs) & (features.inputs < span.stop))
        branches.append(_kind_of(steps)(inputs, steps, features.inputs[own] - span.start, own, source[own]))
    in_order = replace(features, inputs=np.arange(len(source)))
    quicker = replace(encoder, steps=(_Branches(tuple(branches), len(source)),), features=in_order)
    if any(isinstance(branch, _LevelBranch) for branch in branches):
        with suppress(InputError):  # rows that the model refuses are reported when they are asked about
            quicker(rows.iloc[:_PRIMING_ROWS])
    return quicker


def _kind_of(steps: tuple[Any, ...]) -> type[_Branch]:
    kinds = set(map(type, steps))
    if kinds & _LEVEL_ENCODERS and kinds <= {SimpleImputer, *_LEVEL_ENCODERS}:
        return _LevelBranch
    return _Imputed if len(steps) == 1 and kinds == {SimpleImputer} and _only_fills_gaps(steps[0]) else _Branch


def _only_fills_gaps(imputer: Any) -> bool:
    if imputer.strategy not in ("mean", "median") or imputer.add_indicator:
        return False
    # A column with no statistic is dropped.
    return pd.isna(imputer.missing_values) and not np.isnan(imputer.statistics_).any()


def _examples(part: pd.DataFrame, columns: list[Coded]) -> pd.DataFrame:
    """A short frame in which each column starts with its own levels, in order."""
    most = max(len(examples) for _, _, examples in columns)
    return take_each(part, np.column_stack([np.resize(examples, most) for _, _, examples in columns]))
