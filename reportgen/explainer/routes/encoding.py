"""Encoding rows for the kernels, without paying a pipeline twice for the same rows."""

from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.explainer.routes.recent import RecentRows
from reportgen.explainer.routes.sweeps import with_grid
from reportgen.kernels.compiling import plain
from reportgen.models.tree_model import Encode, TreeModel


def encoded_rows(encode: Encode, n_features: int) -> RecentRows[Floats]:
    return RecentRows(partial(_checked, encode, n_features), n_features)


def _checked(encode: Encode, n_features: int, rows: pd.DataFrame) -> Floats:
    shape = (len(rows), n_features)
    encoded = plain(encode(rows)) if len(rows) else np.empty(shape)
    if encoded.shape != shape:
        raise ValueError(f"The rows were encoded with shape {encoded.shape}, but the trees need {shape}.")
    return encoded


def encoded_grid(trees: TreeModel, rows: pd.DataFrame, column: int, grid: pd.Series) -> Floats:
    """A row for each grid point, in which only the column's own features mean anything."""
    return plain((trees.encode_for(column) if trees.encode_for else trees.encode)(with_grid(rows, column, grid)))
