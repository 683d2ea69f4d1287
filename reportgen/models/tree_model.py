"""What reading a model's trees gives: the trees, the way into them and the way out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.kernels.ensemble import Ensemble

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
    source: Ints  # for each feature, the position of the one user's column that it is computed from
    link: Link
    bagged: bool  # each tree, times the number of trees, is a prediction of its own
    builtin_importance: BuiltinImportance | None = None  # the library's own measure
    encode_for: Callable[[int], Encode] | None = None  # a quicker `encode`, right for one column's features alone
    covers_count_rows: bool = True  # if not, the trees' own starting point is no average of the training rows
