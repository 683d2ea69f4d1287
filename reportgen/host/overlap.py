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
from reportgen.data.column import Column
from reportgen.data.frames import stored_values
from reportgen.host.context import Context, memoised
from reportgen.kinds import Dates, type_code

Hashes = NDArray[np.uint64]

FEWEST_LEFT_TO_JUDGE = 10  # rows; with fewer, a review or a comparison keeps the repeats and says what they are

_OF_ZERO = pd.util.hash_array(np.zeros(1))
_FIRST_LOOK = 8  # columns, after which the search ends if no row matches
_MOST_VARIED = 30  # columns that are shuffled, or left out in turn
_FEWEST_COPIES = 3
_FEWEST_COPIES_AMONG_COINCIDENCES = 10
_LEAST_EXCESS, _MOST_EXCESS = 0.01, 0.05  # the share of rows by which repeats must exceed chance
_FALSE_ALARM_CHANCE = 1e-4
_FEW_NEAR_MISSES = 0.1  # of the rows that could repeat one and do not
_NEAR_MISSES_PER_COPY = 0.25
_FLATTERING_RATIO = 1.2  # the squared error on new rows over that on all: a tenth of the RMSE
_RARE_SHARE, _RARE_ROWS = 0.01, 10  # values under either are equally rare, so that a copy does not make its own common
_MOST_STRATA, _ROWS_FOR_A_STRATUM = 20, 50
_ODDS_BY_MIX = 4  # the most that a change in the mix of rows is taken to raise the odds of a repeat


@dataclass(frozen=True, eq=False)
class RowOverlap:
    """Repeats come by chance, from rows "shared" between the two sets, or from copies throughout the data."""

    repeats: Bools  # for each held-out row, less the `coincidences`
    chance: float = 0.0  # the share of such rows that would repeat one anyway
    verdict: Literal["chance", "shared", "flattering copies", "harmless copies"] = "chance"
    value: float | None = None  # the share of repeats or, for flattering copies, the ratio of errors
    limit: float | None = None
    coincidences: int = 0  # beside shared rows, the repeats that are put down to chance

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
        kept = [
            name
            for at, name in enumerate(ctx.features)
            if at >= _MOST_VARIED or name == ctx.use.entity or not ctx.column(name).identifier
        ]
        if 0 < len(kept) < len(ctx.features) and (second := _match_rows(ctx, kept)).verdict != "chance":
            return second
    return overlap


def _match_rows(ctx: Context, names: Sequence[Hashable]) -> RowOverlap:
    """A row's hash is the sum of its cells' hashes, so a column can be taken out again, or shuffled."""
    held_out, train = ctx.X, ctx.X_train
    rng = ctx.rng("overlap")
    row_hashes = np.zeros(len(held_out) + len(train), np.uint64)  # the held-out rows first
    # Rows of another time or entity are other rows, whether or not the model can tell.
    for column in (ctx.time, None if ctx.use.entity is None else ctx.column(ctx.use.entity)):
        if column is not None and column.name not in names:
            row_hashes = _with_column(ctx, row_hashes, column)
    keys = row_hashes.copy()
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
    can_repeat = _matches(keys, ctx.n_rows) > 0  # as a training row has its time and entity
    held_out_can, train_can = np.split(can_repeat, [ctx.n_rows])
    is_repeated = pd.Series(row_hashes[ctx.n_rows :]).duplicated(keep=False).to_numpy()
    mix = np.full(len(train), 1 / len(train))
    if is_repeated.any():
        mix[~train_can] = 0
        mix[train_can] = _held_out_mix([cells[can_repeat] for cells in varied], int(held_out_can.sum()))
    chance = float(max(mix[is_repeated].sum() * held_out_can.mean(), _in_training(shuffled, ctx.n_rows).mean()))
    return _judge(ctx, row_hashes, varied, chance, mix, held_out_can)


def _with_column(ctx: Context, row_hashes: Hashes, column: Column) -> Hashes:
    """Unchanged if the training rows lack it."""
    if column.train is None:
        return row_hashes
    cells = [_hashed(ctx, column.name, values) for values in (column.values, column.train)]
    return pd.util.hash_array(row_hashes + np.concatenate(cells))


def _held_out_mix(varied: Sequence[Hashes], rows: int) -> Floats:
    """Shares that give the training rows as many common values as the held-out ones have.

    Rows of common values repeat most, so a later year with more blanks has more coincidences than training had.
    """
    total = len(varied[0])
    commonness = np.zeros(total)
    for cells in varied:
        codes = pd.factorize(cells)[0]
        commonness += np.log(np.maximum(np.bincount(codes), max(_RARE_SHARE * total, _RARE_ROWS)))[codes]
    many = int(np.clip((total - rows) // _ROWS_FOR_A_STRATUM, 1, _MOST_STRATA))
    edges = np.quantile(commonness[rows:], np.arange(1, many) / many, method="lower")
    strata = np.searchsorted(edges[edges < commonness[rows:].max()], commonness)
    shares = np.bincount(strata[:rows], minlength=many) / rows
    return shares[strata[rows:]] / np.bincount(strata[rows:])[strata[rows:]]


@memoised
def _sparse_columns(ctx: Context) -> dict[Hashable, tuple[Floats, Ints]]:
    """The stored values of those that are sparse in both sets, and their rows, the held-out ones first."""
    columns = zip(ctx.features, stored_values(ctx.X), stored_values(ctx.X_train), strict=True)
    return {
        name: (np.concatenate([held_out[0], train[0]]), np.concatenate([held_out[1], train[1] + ctx.n_rows]))
        for name, held_out, train in columns
        if held_out and train
    }


def _judge(
    ctx: Context, row_hashes: Hashes, varied: Sequence[Hashes], chance: float, mix: Floats, can_repeat: Bools
) -> RowOverlap:
    rows = ctx.n_rows
    repeats = _in_training(row_hashes, rows)
    count = int(repeats.sum())
    fewest = max(_FEWEST_COPIES, _LEAST_EXCESS * rows)
    if count < fewest:
        return RowOverlap(repeats, chance)
    # Coincidence makes many near misses for each exact repeat. Copying makes none.
    near = np.logical_or.reduce([_in_training(row_hashes - cells, rows) for cells in varied])[~repeats].sum()
    exposed = int(can_repeat.sum())
    are_copies = count < rows and near < min(_FEW_NEAR_MISSES * max(exposed - count, 1), _NEAR_MISSES_PER_COPY * count)
    limit = chance + (_LEAST_EXCESS if are_copies else float(np.clip(chance, _LEAST_EXCESS, _MOST_EXCESS)))
    p_value = bdtrc(count - 1, exposed, min(chance * rows / exposed + 2 / (len(row_hashes) - rows), 1))
    if count / rows >= limit and p_value < _FALSE_ALARM_CHANCE:
        if not are_copies and (by_mix := _chance_by_mix(row_hashes, can_repeat, chance, mix)):
            return RowOverlap(repeats, by_mix)
        stay = np.zeros(rows, bool) if are_copies or not chance else _coincidences(ctx, row_hashes, can_repeat, mix)
        return RowOverlap(repeats & ~stay, chance, "shared", count / rows, limit, int(stay.sum()))
    distinct = len(np.unique(row_hashes[:rows][repeats]))
    if not are_copies or distinct < (_FEWEST_COPIES_AMONG_COINCIDENCES if chance else _FEWEST_COPIES):
        return RowOverlap(repeats, chance)
    if chance and (ratio := _clear_error_ratio(ctx, repeats)) >= _FLATTERING_RATIO:
        return RowOverlap(repeats, chance, "flattering copies", value=ratio, limit=_FLATTERING_RATIO)
    return RowOverlap(repeats, chance, "harmless copies" if chance else "shared", count / rows, limit=fewest / rows)


def _matches(row_hashes: Hashes, rows: int) -> Ints:
    """How many training rows each row equals, itself apart."""
    codes = pd.factorize(row_hashes)[0]
    return np.bincount(codes[rows:], minlength=codes.max() + 1)[codes] - (np.arange(len(codes)) >= rows)


def _chance_by_mix(row_hashes: Hashes, can_repeat: Bools, chance: float, mix: Floats) -> float | None:
    """A higher chance, if a modest excess lies in rows that were common already. Copying repeats unique ones too."""
    rows, exposed = len(can_repeat), can_repeat.mean()
    usual = chance / exposed
    matches = np.minimum(_matches(row_hashes, rows), 2)
    new, once, _ = np.bincount(matches[:rows][can_repeat], minlength=3) / can_repeat.sum()
    usual_new, usual_once, _ = np.bincount(matches[rows:], mix, 3)
    if (1 - new) * (1 - usual) >= _ODDS_BY_MIX * usual * new:
        return None
    copied = max(once - new * usual_once / usual_new, 0)  # of a random choice of training rows, the whole excess
    return float((1 - new - copied) * exposed) if copied < (1 - new - usual) / 2 else None


def _coincidences(ctx: Context, row_hashes: Hashes, can_repeat: Bools, mix: Floats) -> Bools:
    """As many repeats of each kind as chance gives new rows. Without them, only unusual rows would be judged.

    A kind is a class and about how many training rows are matched. Training rows, each set against the others, show
    how many repeats of that kind go with each row that repeats none.
    """
    rows = ctx.n_rows
    matches = _matches(row_hashes, rows)
    kinds = np.frexp(matches)[1]  # none, 1, 2 to 3, 4 to 7 and so on
    if ctx.has_y and ctx.has_y_train and ctx.predicts.is_class:
        kinds = kinds * len(ctx.predicts.classes) + np.concatenate([ctx.truth, ctx.truth_train]).astype(int)
    is_new = matches == 0
    due = np.bincount(kinds[rows:], mix, kinds.max() + 1) * is_new[:rows][can_repeat].sum() / mix[is_new[rows:]].sum()
    # Those that differ in a column that the model does not read are the surest coincidences. The rest are drawn.
    unread = [name for name in ctx.frame.columns if name not in ctx.features]
    for name in unread[:_MOST_VARIED]:
        row_hashes = _with_column(ctx, row_hashes, ctx.column(name))
    order = pd.Series(_in_training(row_hashes, rows) + ctx.rng("coincidences").random(rows))
    return ~is_new[:rows] & (order.groupby(kinds[:rows]).rank().to_numpy() <= due.round()[kinds[:rows]])


def _hashed(ctx: Context, name: Hashable, values: pd.Series) -> Hashes:
    """Equal values get equal hashes, whatever type holds them."""
    held = values.cat.categories if isinstance(values.dtype, pd.CategoricalDtype) else values
    if type_code(held.dtype) in "iufb":
        return _of_numbers(values.to_numpy(float, na_value=np.nan))
    if type_code(values.dtype) == "M" and name == ctx.use.time:  # which may have been read from text
        return _of_numbers(Dates().numbers(values))
    if (column := ctx.column(name)).kind != "category":
        return _of_numbers(column.numbers(values))
    codes, levels = pd.factorize(column.plain(values))
    return np.append(pd.util.hash_array(levels.astype(str).to_numpy(object), categorize=False), np.uint64(1))[codes]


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
