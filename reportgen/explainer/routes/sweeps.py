"""Rows for a route to work on: a sample, or a sweep through one column."""

import numpy as np
import pandas as pd


def with_grid(rows: pd.DataFrame, column: int, grid: pd.Series) -> pd.DataFrame:
    """A row for each grid point, in which only that column means anything."""
    filled = rows.iloc[np.zeros(len(grid), np.intp)].reset_index(drop=True)
    filled.isetitem(column, grid.reset_index(drop=True))
    return filled


def sample_of(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Always the same rows, in their order."""
    return rows if len(rows) <= most else rows.iloc[np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
