"""What every route provides, and what only some can."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.explainer.routes.steadiness import Unsteadiness
from reportgen.kinds import Storage
from reportgen.models.tree_model import BuiltinImportance

Scale = Literal["output", "raw"]


class NotAdditive(Exception):
    """A model that was taken for a sum of terms has shown that it is not."""


@dataclass(frozen=True)
class RowBudget:
    """The most rows that each job can take and still finish in a second or two."""

    permutation: int
    contributions: int
    interactions: int


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    row_budget: RowBudget
    reference_budget: int = 24  # the most reference rows that add little to the cost of each explained row
    exact: bool = False  # Shapley values are computed, not sampled
    paths: bool = False  # it gives the tree interpreter's contributions
    own_start: bool = False  # contributions can start from the model itself, with no reference rows
    typical_start: bool = True  # they start from an average over real rows
    spread: bool = False  # it has several members, each a prediction of its own
    bounded: bool = False  # predictions have a floor and a ceiling, and are flat beyond the outermost splits
    additive: bool = False  # on the raw scale, the model is a sum of one term for each column


@dataclass(frozen=True)
class Shares:
    """`base` + each row of `values` (rows by columns) is that row's prediction."""

    base: float
    values: Floats
    error: Floats | None = None  # standard errors, if the values were sampled
    linked: bool = False  # they were carried from the raw scale through a link
    approximation: str | None = None  # a sentence on any other way in which they fall short of the exact values
    by_member: bool = False  # `base` combines the members' own, each of which came through a link


class Route(ABC):
    """`rows` hold the model's columns in its order. Columns and outputs are given by position.

    A route keeps no state between calls other than caches, pickles, and may be called from several threads.
    """

    name: ClassVar[str]
    may_hand_over = False  # any call may raise NotAdditive
    capabilities: Capabilities
    raw_scale: str | None  # such as "log-odds", or None if it is the output's own
    start: str  # the rows from which contributions start without a reference, in words
    n_trees: int | None = None
    bagged: bool = False
    unsteadiness: Unsteadiness | None = None

    @abstractmethod
    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        """Rows by outputs. A binary classifier has two, and the first one's margin mirrors the second's."""

    @abstractmethod
    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        """Against `reference` rows, or with None against the route's own starting point."""

    @abstractmethod
    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        """Rows by grid. The grid is in any order and may hold a missing value."""

    @abstractmethod
    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        """For each group of columns in turn, predictions shaped repeats by rows by outputs.

        In repeat r, row i takes the group's values from row `donors[r, i]`.
        """

    @abstractmethod
    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        """For each group and row i, the mean raw prediction of all rows when they take row i's values in the group."""

    @abstractmethod
    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        """A quick guess at how much each pair (i < j) acts together, on the raw scale. Absent pairs score 0."""

    # A route overrides these as far as its capabilities go.

    @property
    def used_columns(self) -> list[int] | None:
        """The columns that the model reads, if that is known."""
        return None

    def builtin_importance(self) -> BuiltinImportance | None:
        """The library's own measure for each column."""
        return None

    def starting_from(self, rows: pd.DataFrame, weights: Floats, described: str, *, are_training_rows: bool) -> Self:
        """One whose contributions start from these rows, if its own start is no average of real rows."""
        return self

    def bounds(self, output: int) -> tuple[float, float] | None:
        """A floor and a ceiling that the output cannot pass. No row need reach them, and they may be infinite."""
        return None

    def split_range(self, rows: pd.DataFrame, column: int, storage: Storage) -> tuple[float, float] | None:
        """The values of a numeric column beyond which the prediction is flat."""
        return None

    def term(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int) -> Floats:
        """What an additive model adds on the raw scale for each of a column's values."""
        raise NotImplementedError

    def points(self, rows: pd.DataFrame, column: int, grid: pd.Series) -> Floats | None:
        """The same in a scorecard's own points, if the model has them."""
        return None

    def path(self, rows: pd.DataFrame, output: int, scale: Scale) -> Shares:
        """The tree interpreter: each split on a row's path credits its column with the change in the mean."""
        raise NotImplementedError

    def tree_spread(self, rows: pd.DataFrame, output: int) -> Floats:
        """For each row, the standard deviation across a bagged model's trees, each taken as a prediction of its own."""
        raise NotImplementedError
