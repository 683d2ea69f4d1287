"""Compares the trees that were read with the model's own predict. No reader is trusted without this.

Ordinary rows miss some misreadings, so rows with gaps and rows on and beside thresholds are made up too. Where
features are shared or looked up, so are rows that mix the values of others, and rows with a level that is new.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from reportgen.arrays import Bools, Floats
from reportgen.data.frames import dense, with_columns
from reportgen.errors import InputError
from reportgen.explainer.routes.trees import TreeRoute
from reportgen.explainer.tolerance import differing_rows
from reportgen.kernels.ensemble import LEAF
from reportgen.models import Model, TreeModel, Unreadable
from reportgen.models.adapters import adapter_for
from reportgen.models.layers import members
from reportgen.models.probing import digit_groups, take_each

_ROWS = 64  # of each kind: given, on thresholds, with gaps
_TREES, _FIRST_NODES = 64, 16  # most rows pass a tree's first nodes, so their thresholds test the most
_MOST_EDITED_COLUMNS = 256
_MIXED_ROWS = 256
_NEW_LEVEL = "a level that is new"
_SHARED_SETS, _ROWS_PER_SET, _MOST_CELLS = 64, 2000, 1 << 20


def check(model: Model, route: TreeRoute, rows: pd.DataFrame) -> float:
    """The tolerance that held, as a share of the largest output. Raises Unreadable if none did."""
    given = rows.take(np.linspace(0, len(rows) - 1, _ROWS).astype(int)).reset_index(drop=True)
    trial, expected = _accepted_trial(model, route.trees, given)
    try:
        tolerance = _tolerance(model, route.predict(trial, "output"), expected)
        if route.trees.shared or route.trees.lookups is not None:
            for mixed, predicted in _accepted_mixtures(model, trial, rows):
                tolerance = max(tolerance, _tolerance(model, route.predict(mixed, "output"), predicted))
        _check_column_map(route.trees, trial)
        _check_shared_columns(route.trees, rows)
    except InputError as error:
        raise Unreadable("The trees, as read, cannot take rows that the model itself accepts.") from error
    return tolerance


def _accepted_trial(model: Model, trees: TreeModel, given: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    """The most searching set of rows that the model accepts, and its predictions for them."""
    rng = np.random.default_rng(0)
    used = rng.permutation(trees.columns_of(np.unique(trees.source).tolist()))[:_MOST_EDITED_COLUMNS].tolist()
    dtypes = list(given.dtypes)
    numeric = [column for column in used if is_numeric_dtype(dtypes[column]) and dtypes[column].kind != "b"]
    edges = _edge_values(trees, given, numeric)
    # An encoder may refuse a number between its levels, and many models refuse gaps.
    gapless = trees.columns_of(trees.source[list(trees.gapless)].tolist())  # a gap there can crash the library
    blanked = [tuple(column for column in columns if column not in gapless) for columns in (used, numeric, ())]
    for moved, gaps in product([edges, {}], dict.fromkeys(blanked)):
        with suppress(InputError):
            trial = _trial(given, moved, gaps, rng)
            return trial, model.predict(trial)
    return given, model.predict(given)


def _accepted_mixtures(model: Model, trial: pd.DataFrame, rows: pd.DataFrame) -> list[tuple[pd.DataFrame, Floats]]:
    """Combinations that training never saw, which real rows seldom hold but every explanation does."""
    rng = np.random.default_rng(0)
    mixtures = [take_each(pool, rng.integers(len(pool), size=(_MIXED_ROWS, pool.shape[1]))) for pool in (trial, rows)]
    unseen = mixtures[-1].head(_ROWS).copy()
    for position, (_, column) in enumerate(list(unseen.items())):
        if isinstance(column.dtype, pd.CategoricalDtype) and is_string_dtype(column.cat.categories):
            column = column.cat.set_categories(column.cat.categories.union([_NEW_LEVEL], sort=False))
        elif not is_string_dtype(column):
            continue
        unseen.isetitem(position, column.mask(rng.random(len(column)) < 0.3, _NEW_LEVEL))
    accepted = []
    for mixed in (*mixtures, unseen):
        with suppress(InputError):
            accepted.append((mixed, model.predict(mixed)))
    return accepted


def _edge_values(trees: TreeModel, given: pd.DataFrame, columns: list[int]) -> dict[int, Floats]:
    """For each column, values in the user's units that land on or beside a threshold."""
    thresholds = defaultdict(list)
    for tree in trees.ensemble.trees[:: -(-len(trees.ensemble.trees) // _TREES) or 1]:
        first = slice(_FIRST_NODES)
        for node in np.flatnonzero((tree.left[first] != LEAF) & (np.abs(tree.threshold[first]) < 1e38)):
            thresholds[tree.feature[node]].append(tree.threshold[node])
    encoded = trees.encode(given)
    found = defaultdict(list)
    for feature, cuts in thresholds.items():
        if (column := int(trees.source[feature])) in columns:
            values = given.iloc[:, column].astype(float).to_numpy()
            found[column].append(_in_user_units(np.array(cuts), values, encoded[:, feature]))
    edges = {}
    for column, parts in found.items():
        exact = np.concatenate(parts)
        near = [np.nextafter(kind, way) for kind in (exact, exact.astype(np.float32)) for way in (-np.inf, np.inf)]
        edges[column] = np.concatenate([exact, exact, *near])
    return edges


def _in_user_units(cuts: Floats, values: Floats, encoded: Floats) -> Floats:
    """Exact for a column that reaches the trees as it is; otherwise interpolated from the given rows."""
    known = np.isfinite(values) & np.isfinite(encoded)
    if np.allclose(values[known], encoded[known], rtol=1e-6, atol=0):
        return cuts
    order = np.argsort(encoded[known])
    return np.interp(cuts, encoded[known][order], values[known][order])


def _trial(
    given: pd.DataFrame, edges: dict[int, Floats], gaps: tuple[int, ...], rng: np.random.Generator
) -> pd.DataFrame:
    trial = given.take(np.tile(np.arange(_ROWS), 3)).reset_index(drop=True)
    kind = np.arange(len(trial)) // _ROWS
    changed = {}
    for position in sorted({*edges, *gaps}):
        name, blanked = trial.columns[position], (kind == 2) & (rng.random(len(trial)) < 0.3) & (position in gaps)
        values = rng.choice(edges[position], len(trial)) if position in edges else None
        changed[name] = _edited(trial[name], kind == 1, values, blanked, rng)
    return with_columns(trial, changed)


def _edited(
    column: pd.Series, moved: Bools, values: Floats | None, blanked: Bools, rng: np.random.Generator
) -> pd.Series | Floats:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        numbers = column.to_numpy() if values is None else np.where(moved, values, column.to_numpy())
        return np.where(blanked, np.nan, numbers).astype(column.dtype)
    column = dense(column)
    if values is not None:
        values = values if column.dtype.kind == "f" else np.floor(values + rng.integers(2, size=len(column)))
        with suppress(TypeError, ValueError):  # a narrow type may not hold them
            column = column.mask(moved, pd.Series(values).astype(column.dtype))
    # A plain boolean column cannot hold a gap.
    return column if isinstance(column.dtype, np.dtype) and column.dtype.kind == "b" else column.mask(blanked)


def _tolerance(model: Model, found: Floats, expected: Floats) -> float:
    if found.shape != expected.shape:
        raise Unreadable("The trees, as read, do not give the same outputs as the model's own predict.")
    estimator = model.layers.estimator
    for tolerance in adapter_for(next(iter(members(estimator)), estimator)).tolerances:
        differs = differing_rows(model, found, expected, tolerance)
        if not differs.any():
            return tolerance
    raise Unreadable(
        f"The trees, as read, differ from the model's own predictions on {differs.sum()} of {len(differs)} test rows."
    )


def _check_column_map(trees: TreeModel, trial: pd.DataFrame) -> None:
    """Where some columns come from another row, exactly the features that the map gives them must follow."""
    rng = np.random.default_rng(0)
    groups = digit_groups(trial.shape[1]).repeat(_ROWS, axis=0)
    own, donor = rng.integers(len(trial), size=(2, len(groups), 1))
    encoded, source = trees.encode_plain(trial), trees.plain_source
    found = trees.encode_plain(take_each(trial, np.where(groups, donor, own)))
    is_plain = source < trial.shape[1]
    expected = np.where(groups[:, source[is_plain]], encoded[donor[:, 0]][:, is_plain], encoded[own[:, 0]][:, is_plain])
    _require_same(found[:, is_plain], expected)


def _check_shared_columns(trees: TreeModel, rows: pd.DataFrame) -> None:
    """A shared feature must stay as it is when all but its own columns come from other rows."""
    rng, source = np.random.default_rng(0), trees.plain_source
    sets = rng.permutation(np.unique(source[source >= rows.shape[1]]))[:_SHARED_SETS]
    if not len(sets):
        return
    n_rows = int(np.clip(_MOST_CELLS // (len(sets) * max(len(source), rows.shape[1])), _ROWS, _ROWS_PER_SET))
    own = rng.integers(len(rows), size=n_rows)
    picks = rng.integers(len(rows), size=(len(sets), n_rows, rows.shape[1]))
    for one, shared in zip(picks, sets, strict=True):
        one[:, trees.shared[shared]] = own[:, None]
    # In other batches, which shows a feature that reads other rows.
    expected = np.vstack([trees.encode_plain(rows.take(part).reset_index(drop=True)) for part in np.split(own, [3])])
    found = trees.encode_plain(take_each(rows, np.concatenate(picks))).reshape(len(sets), n_rows, -1)
    for one, shared in zip(found, sets, strict=True):
        _require_same(one[:, source == shared], expected[:, source == shared])


def _require_same(found: Floats, expected: Floats) -> None:
    if not np.allclose(found, expected, rtol=1e-12, atol=0, equal_nan=True):
        raise Unreadable("A feature that the trees split on depends on more columns than it seemed, or on other rows.")
