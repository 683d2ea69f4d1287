"""Held-out rows that were also training rows, against what chance would give."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from reportgen import Context, metrics, shared
from reportgen.arrays import Bools
from reportgen.columns import type_code

Hashes = NDArray[np.uint64]

_FIRST_LOOK, _MOST_VARIED = 8, 30  # columns
_FEWEST_COPIES, _LEAST_EXCESS = 3, 0.01
_FLATTERS = 1.2  # the squared error on new rows over that on all: a tenth of the RMSE


@dataclass(frozen=True, eq=False)
class Overlap:
    repeats: Bools  # for each held-out row
    chance: float = 0.0  # the share that a random split of such rows would give
    verdict: str = "chance"  # or "shared" between the two sets, or "copies" throughout the data
    flatters: bool = False


def find_overlap(ctx: Context) -> Overlap:
    """A copy may have been given a new identifier, so a second look leaves those out."""
    found = _compare(ctx, ctx.features)
    if found.verdict == "chance":
        kept = [name for at, name in enumerate(ctx.features) if at >= _MOST_VARIED or not ctx.column(name).identifier]
        if 0 < len(kept) < len(ctx.features) and (second := _compare(ctx, kept)).verdict != "chance":
            return second
    return found


def _compare(ctx: Context, names: Sequence[Hashable]) -> Overlap:
    """A row's hash is the sum of its cells' hashes, so a column can be taken out again, or shuffled."""
    held, train, rows, rng = ctx.X, ctx.X_train, ctx.n_rows, ctx.rng("overlap")
    total, varied = np.zeros(rows + len(train), np.uint64), list[Hashes]()
    if ctx.has_y and ctx.has_y_train:
        varied.append(pd.util.hash_array(np.concatenate([ctx.truth, ctx.truth_train]) + 0.0))
        total += varied[0]
    for number, name in enumerate(names, 1):
        cells = np.concatenate([_hashed(ctx, name, held[name]), _hashed(ctx, name, train[name])])
        cells *= rng.integers(2**63, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
        total += cells
        if len(varied) < _MOST_VARIED:
            varied.append(cells)
        if number in (_FIRST_LOOK, len(names)) and not _in_training(total, rows).any():
            return Overlap(np.zeros(rows, bool))

    repeats = _in_training(total, rows)
    shuffled = total + sum(rng.permutation(cells) - cells for cells in varied)
    chance = float(max(pd.Series(total[rows:]).duplicated(keep=False).mean(), _in_training(shuffled, rows).mean()))
    count = int(repeats.sum())
    if count < max(_FEWEST_COPIES, _LEAST_EXCESS * rows):
        return Overlap(repeats, chance)
    # Coincidence makes many near misses for each exact repeat. Copying makes none.
    near = np.logical_or.reduce([_in_training(total - cells, rows) for cells in varied])[~repeats]
    are_copies = len(near) > 0 and near.mean() < 0.1 and near.sum() < count / 4
    margin = _LEAST_EXCESS if are_copies else np.clip(chance, _LEAST_EXCESS, 5 * _LEAST_EXCESS)
    if count / rows >= chance + margin and bdtrc(count - 1, rows, min(chance + 2 / len(train), 1)) < 1e-4:
        return Overlap(repeats, chance, "shared")
    if are_copies and len(np.unique(total[:rows][repeats])) >= (10 if chance else _FEWEST_COPIES):
        return Overlap(repeats, chance, "copies", _flatters(ctx, repeats)) if chance else Overlap(repeats, 0, "shared")
    return Overlap(repeats, chance)


def _hashed(ctx: Context, name: Hashable, values: pd.Series) -> Hashes:
    """Equal values get equal hashes, whatever type holds them."""
    if type_code(values.dtype) in "iufb":
        numbers = values.to_numpy(float, na_value=np.nan)
    elif ctx.column(name).kind != "category":
        numbers = ctx.column(name).numbers(values)
    else:
        codes, levels = pd.factorize(ctx.column(name).plain(values))
        return np.append(pd.util.hash_array(levels.astype(str).to_numpy(object), categorize=False), np.uint64(1))[codes]
    return pd.util.hash_array(np.where(np.isnan(numbers), np.nan, numbers + 0.0))


def _in_training(hashes: Hashes, rows: int) -> Bools:
    return pd.Series(hashes[:rows]).isin(hashes[rows:]).to_numpy()


def _flatters(ctx: Context, repeats: Bools) -> bool:
    if not ctx.has_y:
        return False
    errors = shared.squared_errors(ctx)
    on_new, on_all = metrics.mean(errors, ctx.weights * ~repeats), metrics.mean(errors, ctx.weights)
    return on_new.value >= _FLATTERS * on_all.value and (on_new - on_all).interval(0.99)[0] > 0
