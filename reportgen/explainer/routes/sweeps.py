"""Rows for a route to work on: a sample, or a sweep through one column."""

import numpy as np
import pandas as pd

from reportgen.data.frames import all_sparse


def with_grid(rows: pd.DataFrame, column: int, grid: pd.Series) -> pd.DataFrame:
    """A row for each grid point, in which only that column means anything."""
    if all_sparse(rows):  # slow to take from, a column at a time
        filled = pd.DataFrame(np.zeros((len(grid), rows.shape[1])), columns=rows.columns)
    else:
        filled = rows.iloc[np.zeros(len(grid), np.intp)].reset_index(drop=True)
    filled.isetitem(column, grid.reset_index(drop=True))
    return filled


def sample_of(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Always the same rows, in their order."""
    return rows if len(rows) <= most else rows.iloc[np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
