"""Turns any columns into terms that a linear model can take."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from reportgen import Context
from reportgen.arrays import Floats, Ints
from reportgen.columns import type_code
from reportgen.privacy import FEWEST_ROWS

_MOST_TEXT_COLUMNS = 100
_MOST_COLUMNS_ALL_KEPT = 2000
MOST_LEVELS = 20
_BULK = (0.01, 0.5, 0.99)  # its low end, middle and high end


def design_matrix(ctx: Context, frames: Sequence[pd.DataFrame]) -> Floats:
    """Rows by terms, all finite and of like size. Only the first frame's rows set scales, and no target is used."""
    from sklearn import config_context

    n_known = len(frames[0])
    is_number = np.logical_and.reduce([[type_code(dtype) in "iufb" for dtype in X.dtypes] for X in frames])
    numbers = [_numbers([X.loc[:, is_number] for X in frames])]
    level_codes = []
    for position in np.flatnonzero(~is_number)[:_MOST_TEXT_COLUMNS]:
        column = ctx.column(ctx.features[position])
        values = pd.concat([X.iloc[:, position] for X in frames], ignore_index=True)
        if column.kind == "category":
            level_codes.append(pd.factorize(column.plain(values))[0])
        else:
            numbers.append(column.numbers(values))
    with config_context(transform_output="default"):  # whatever the user has set
        terms = _numeric_terms(np.column_stack(numbers), n_known)
        if level_codes:
            terms.append(_one_hot(np.column_stack(level_codes), n_known))
    matrix = np.hstack(terms)
    varies = np.ptp(matrix[:n_known], axis=0) > 0
    return np.ascontiguousarray(matrix[:, varies])  # folds take whole rows


def with_pooled_levels(ctx: Context, X: pd.DataFrame) -> list[Hashable]:
    """The columns that have more common levels in these rows than get a term."""
    texts = [at for at, dtype in enumerate(X.dtypes) if type_code(dtype) not in "iufb"][:_MOST_TEXT_COLUMNS]
    columns = {at: ctx.column(ctx.features[at]) for at in texts}
    return [
        column.name
        for at, column in columns.items()
        if column.kind == "category"
        and (column.plain(X.iloc[:, at]).value_counts() >= FEWEST_ROWS).sum() > MOST_LEVELS + 1
    ]


def _numbers(frames: Sequence[pd.DataFrame]) -> Floats:
    """Of thousands of columns, those that are zero in all but a few known rows are left out: they would fit noise."""
    parts = [X.to_numpy(float, na_value=np.nan) for X in frames]
    if parts[0].shape[1] > _MOST_COLUMNS_ALL_KEPT:
        is_kept = np.count_nonzero(parts[0], axis=0) >= FEWEST_ROWS
        parts = [part[:, is_kept] for part in parts]
    return np.vstack(parts)


def _numeric_terms(numbers: Floats, n_known: int) -> list[np.ndarray]:
    """The numbers standardised, with the median in their gaps, and a flag for each column that often has a gap."""
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import StandardScaler

    if not numbers.shape[1]:
        return []
    is_gap = ~np.isfinite(numbers)
    centred = _winsorised(np.where(is_gap, np.nan, numbers), n_known)
    # The median is zero by now, and the imputer's own way to it is slow on thousands of columns.
    imputer = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True, copy=False)
    filled = imputer.fit_transform(centred)
    scaled = StandardScaler(copy=False).fit(filled[:n_known]).transform(filled)
    return [scaled, is_gap[:, is_gap[:n_known].sum(axis=0) >= FEWEST_ROWS]]


def _winsorised(numbers: Floats, n_known: int) -> Floats:
    """Distances from the median, in widths of the bulk. Values far beyond it are drawn in, so none steers the line."""
    known = np.sort(numbers[:n_known], axis=0)  # gaps come last; np.nanquantile would loop over the columns
    last_filled = np.maximum(np.count_nonzero(~np.isnan(known), axis=0) - 1, 0)
    places = np.round(np.outer(_BULK, last_filled)).astype(np.intp)
    low, median, high = np.nan_to_num(np.take_along_axis(known, places, axis=0))
    width = np.where(high > low, high - low, np.maximum(np.abs(median), 1))
    return (np.clip(numbers, low - width / 2, high + width / 2) - median) / width


def _one_hot(level_codes: Ints, n_known: int) -> Floats:
    """A term for each common level, and one for all the others."""
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(
        min_frequency=FEWEST_ROWS,
        max_categories=MOST_LEVELS + 1,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    return encoder.fit(level_codes[:n_known]).transform(level_codes)
