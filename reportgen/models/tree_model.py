"""What reading a model's trees gives: the trees, the way into them and the way out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.kernels.ensemble import Ensemble
from reportgen.kernels.lookups import Lookups, with_lookups
from reportgen.kernels.symmetric import Symmetric, as_symmetric

Encode = Callable[[pd.DataFrame], Floats]


class Unreadable(Exception):
    """The model is not a sum of trees that we can read. The message says why, in a sentence fit for a report."""


@dataclass(frozen=True)
class Link:
    """Carries margins to the model's outputs. Both have the margins on their last axis."""

    scale: str  # what the margins are, as a report says it: "log-odds"
    function: Callable[[Floats], Floats] | None = None  # None: the margins are the outputs
    softmax: bool = False  # otherwise each output depends on its own margin alone
    before_softmax: Callable[[Floats], Floats] | None = None  # what `function` first does to each margin

    def __call__(self, margins: Floats) -> Floats:
        return margins if self.function is None else np.asarray(self.function(margins), np.float64)


@dataclass(frozen=True, eq=False)
class LookingUp:
    """Encodes the plain features, followed by those that are looked up by them."""

    plain: Encode
    lookups: Lookups

    def __call__(self, rows: pd.DataFrame) -> Floats:
        return with_lookups(self.lookups, self.plain(rows))


class BuiltinImportance(NamedTuple):
    shares: Floats  # for each of the user's columns
    measure: str


@dataclass(frozen=True, eq=False)
class TreeModel:
    """`link(ensemble(encode(rows)))` is the model's prediction.

    There is a margin for each output, except that a binary classifier has one: that of its second class.
    """

    ensemble: Ensemble
    encode: Encode  # rows by features, C order, with the library's casts and missing rules
    source: (
        Ints  # for each feature, the position of the one user's column that it is computed from, or a key of `shared`
    )
    link: Link
    bagged: bool  # each tree, times the number of trees, is a prediction of its own
    builtin_importance: BuiltinImportance | None = None  # the library's own measure
    encode_for: Callable[[int], Encode] | None = None  # a quicker `encode`, right for one column's features alone
    covers_count_rows: bool = True  # if not, the trees' own starting point is no average of the training rows
    # The sets of columns from which shared features are made, numbered on from the last column.
    shared: dict[int, tuple[int, ...]] = field(default_factory=dict)
    gapless: tuple[int, ...] = ()  # the features for which the library takes no missing value

    @property
    def lookups(self) -> Lookups | None:
        """The tables in which the last features are looked up, by the plain ones before them."""
        return self.encode.lookups if isinstance(self.encode, LookingUp) else None

    @property
    def encode_plain(self) -> Encode:
        return self.encode.plain if isinstance(self.encode, LookingUp) else self.encode

    @property
    def plain_source(self) -> Ints:
        return self.source if self.lookups is None else self.source[: self.lookups.n_plain]

    @cached_property
    def symmetric(self) -> Symmetric | None:
        """The trees by their levels, if they are symmetric and look features up."""
        return None if self.lookups is None else as_symmetric(self.ensemble, self.lookups)

    def columns_of(self, sources: Iterable[int]) -> list[int]:
        """The user's columns behind these entries of `source`, in order."""
        return sorted({column for source in map(int, sources) for column in self.shared.get(source, (source,))})

    def shared_with(self, columns: Iterable[int]) -> list[int]:
        """The keys of `shared` that hold any of these columns."""
        given = set(columns)
        return [source for source, own in self.shared.items() if not given.isdisjoint(own)]
