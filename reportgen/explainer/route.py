"""What the tree route and the predict route both provide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import pandas as pd

from reportgen.arrays import Floats, Ints

Scale = Literal["output", "raw"]


@dataclass(frozen=True)
class Shares:
    """`base` + each row of `values` (rows by columns) is that row's prediction."""

    base: float
    values: Floats
    error: Floats | None = None  # standard errors, if the values were sampled


class Route(Protocol):
    """`rows` hold the model's columns in its order. Columns and outputs are given by position.

    A route keeps no state between calls other than caches, pickles, and may be called from several threads.
    """

    def predict(self, rows: pd.DataFrame, scale: Scale) -> Floats:
        """Rows by outputs. A binary classifier has two, and the first one's margin mirrors the second's."""

    def shapley(self, rows: pd.DataFrame, output: int, scale: Scale, reference: pd.DataFrame | None) -> Shares:
        """Against `reference` rows, or with None against the route's own starting point."""

    def ice(self, rows: pd.DataFrame, column: int, grid: pd.Series, output: int, scale: Scale) -> Floats:
        """Rows by grid. The grid is in any order and may hold a missing value."""

    def shuffled(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], donors: Ints) -> Iterator[Floats]:
        """For each group of columns in turn, predictions shaped repeats by rows by outputs.

        In repeat r, row i takes the group's values from row `donors[r, i]`.
        """

    def dependence(self, rows: pd.DataFrame, groups: Sequence[Sequence[int]], output: int) -> list[Floats]:
        """For each group and row i, the mean raw prediction of all rows when they take row i's values in the group."""

    def pair_scores(self, rows: pd.DataFrame, output: int) -> dict[tuple[int, int], float]:
        """A quick guess at how much each pair (i < j) acts together, on the raw scale. Absent pairs score 0."""
