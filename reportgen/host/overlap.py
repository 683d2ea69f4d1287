"""Held-out rows that were also training rows, against what chance would give."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from reportgen import metrics
from reportgen.arrays import Bools, Floats, Ints
from reportgen.data.frames import stored_values
from reportgen.host.context import Context, memoised
from reportgen.kinds import type_code

Hashes = NDArray[np.uint64]

_OF_ZERO = pd.util.hash_array(np.zeros(1))
_FIRST_LOOK = 8  # columns, after which the search ends if no row matches
_MOST_VARIED = 30  # columns that are shuffled, or left out in turn
_FEWEST_COPIES = 3
_FEWEST_COPIES_AMONG_COINCIDENCES = 10
_LEAST_EXCESS, _MOST_EXCESS = 0.01, 0.05  # the share of rows by which repeats must exceed chance
_FALSE_ALARM_CHANCE = 1e-4
_FEW_NEAR_MISSES = 0.1  # of the rows that repeat none
_NEAR_MISSES_PER_COPY = 0.25
_FLATTERING_RATIO = 1.2  # the squared error on new rows over that on all: a tenth of the RMSE


@dataclass(frozen=True, eq=False)
class RowOverlap:
    """Repeats come by chance, from rows "shared" between the two sets, or from copies throughout the data."""

    repeats: Bools  # for each held-out row
    chance: float = 0.0  # the share that a random split of such rows would give
    verdict: Literal["chance", "shared", "flattering copies", "harmless copies"] = "chance"
    value: float | None = None  # the share of repeats or, for flattering copies, the ratio of errors
    limit: float | None = None

    @property
    def spoils_the_score(self) -> bool:
        return self.verdict in ("shared", "flattering copies")


@memoised
def row_overlap(ctx: Context) -> RowOverlap:
    """A copy may have been given a new identifier, so a second look leaves those out."""
    if not ctx.has_train or not ctx.features or ctx.out_of_fold:
        return RowOverlap(np.zeros(ctx.n_rows, bool))
    overlap = _match_rows(ctx, ctx.features)
    if overlap.verdict == "chance":
        kept = [name for at, name in enumerate(ctx.features) if at >= _MOST_VARIED or not ctx.column(name).identifier]
        if 0 < len(kept) < len(ctx.features) and (second := _match_rows(ctx, kept)).verdict != "chance":
            return second
    return overlap


def _match_rows(ctx: Context, names: Sequence[Hashable]) -> RowOverlap:
    """A row's hash is the sum of its cells' hashes, so a column can be taken out again, or shuffled."""
    held_out, train = ctx.X, ctx.X_train
    rng = ctx.rng("overlap")
    row_hashes = np.zeros(len(held_out) + len(train), np.uint64)  # the held-out rows first
    varied: list[Hashes] = []
    if ctx.has_y and ctx.has_y_train:
        varied.append(pd.util.hash_array(np.concatenate([ctx.truth, ctx.truth_train]) + 0.0))
        row_hashes += varied[0]
    for number, name in enumerate(names, 1):
        # An odd multiplier for each column, so that rows with two cells swapped do not match.
        multiplier = rng.integers(2**63, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
        if len(varied) >= _MOST_VARIED and (stored := _sparse_columns(ctx).get(name)):
            # Every row lacks the hash of a zero alike, so the same rows match.
            values, rows = stored
            row_hashes[rows] += (_of_numbers(values) - _OF_ZERO) * multiplier
        else:
            cells = np.concatenate([_hashed(ctx, name, held_out[name]), _hashed(ctx, name, train[name])]) * multiplier
            row_hashes += cells
            if len(varied) < _MOST_VARIED:
                varied.append(cells)
        if number in (_FIRST_LOOK, len(names)) and not _in_training(row_hashes, ctx.n_rows).any():
            return RowOverlap(np.zeros(ctx.n_rows, bool))
    shuffled = row_hashes + sum(rng.permutation(cells) - cells for cells in varied)
    within_training = pd.Series(row_hashes[ctx.n_rows :]).duplicated(keep=False).mean()
    chance = float(max(within_training, _in_training(shuffled, ctx.n_rows).mean()))
    return _judge(ctx, row_hashes, varied, chance)


@memoised
def _sparse_columns(ctx: Context) -> dict[Hashable, tuple[Floats, Ints]]:
    """The stored values of those that are sparse in both sets, and their rows, the held-out ones first."""
    columns = zip(ctx.features, stored_values(ctx.X), stored_values(ctx.X_train), strict=True)
    return {
        name: (np.concatenate([held_out[0], train[0]]), np.concatenate([held_out[1], train[1] + ctx.n_rows]))
        for name, held_out, train in columns
        if held_out and train
    }


def _judge(ctx: Context, row_hashes: Hashes, varied: Sequence[Hashes], chance: float) -> RowOverlap:
    rows = ctx.n_rows
    repeats = _in_training(row_hashes, rows)
    count = int(repeats.sum())
    fewest = max(_FEWEST_COPIES, _LEAST_EXCESS * rows)
    if count < fewest:
        return RowOverlap(repeats, chance)
    # Coincidence makes many near misses for each exact repeat. Copying makes none.
    near = np.logical_or.reduce([_in_training(row_hashes - cells, rows) for cells in varied])[~repeats]
    are_copies = len(near) > 0 and near.mean() < _FEW_NEAR_MISSES and near.sum() < _NEAR_MISSES_PER_COPY * count
    limit = chance + (_LEAST_EXCESS if are_copies else float(np.clip(chance, _LEAST_EXCESS, _MOST_EXCESS)))
    p_value = bdtrc(count - 1, rows, min(chance + 2 / (len(row_hashes) - rows), 1))
    if count / rows >= limit and p_value < _FALSE_ALARM_CHANCE:
        return RowOverlap(repeats, chance, "shared", value=count / rows, limit=limit)
    distinct = len(np.unique(row_hashes[:rows][repeats]))
    if not are_copies or distinct < (_FEWEST_COPIES_AMONG_COINCIDENCES if chance else _FEWEST_COPIES):
        return RowOverlap(repeats, chance)
    if chance and (ratio := _clear_error_ratio(ctx, repeats)) >= _FLATTERING_RATIO:
        return RowOverlap(repeats, chance, "flattering copies", value=ratio, limit=_FLATTERING_RATIO)
    return RowOverlap(repeats, chance, "harmless copies" if chance else "shared", count / rows, limit=fewest / rows)


def _hashed(ctx: Context, name: Hashable, values: pd.Series) -> Hashes:
    """Equal values get equal hashes, whatever type holds them."""
    if type_code(values.dtype) in "iufb":
        numbers = values.to_numpy(float, na_value=np.nan)
    elif ctx.column(name).kind != "category":
        numbers = ctx.column(name).numbers(values)
    else:
        codes, levels = pd.factorize(ctx.column(name).plain(values))
        return np.append(pd.util.hash_array(levels.astype(str).to_numpy(object), categorize=False), np.uint64(1))[codes]
    return _of_numbers(numbers)


def _of_numbers(numbers: Floats) -> Hashes:
    return pd.util.hash_array(np.where(np.isnan(numbers), np.nan, numbers + 0.0))


def _in_training(hashes: Hashes, rows: int) -> Bools:
    return pd.Series(hashes[:rows]).isin(hashes[rows:]).to_numpy()


def _clear_error_ratio(ctx: Context, repeats: Bools) -> float:
    """The squared error on new rows over that on all rows, or 1 unless it is clearly higher."""
    if not ctx.has_y:
        return 1.0
    errors = ctx.predicts.row_losses(ctx.truth, ctx.scored.predictions)
    on_new, on_all = metrics.mean(errors, ctx.weights * ~repeats), metrics.mean(errors, ctx.weights)
    return on_new.value / on_all.value if (on_new - on_all).interval(0.99)[0] > 0 else 1.0
