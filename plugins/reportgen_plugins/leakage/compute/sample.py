"""The rows in which leaks are sought: held-out and training rows together, as numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Bools, Floats, Ints
from reportgen.columns import type_code
from reportgen.metrics import Design

_MOST_ROWS = 2000  # of each kind
_RARE_ROWS = 100  # outside the commonest outcome
_FEWEST_ROWS = 20
_FEWEST_UNUSUAL = 5
_FEWEST_TO_MEASURE = 20
_FEWEST_ZEROS = 20  # and as many other outcomes
_LEAST_DISTINCT_SHARE = 0.2
# What people put in empty cells for a model that takes no missing text, such as CatBoost.
_FILLERS = {"", "-", "?", "na", "n/a", "<na>", "nan", "null", "none", "missing", "unknown"}


@dataclass(frozen=True, eq=False)
class PooledRows:
    """Rows in random order, so that ties in a column keep nothing of the file's order."""

    cells: Floats  # rows by the model's columns: NaN where missing, a code for each level
    is_text: Bools
    truth: Floats | Ints
    weights: Floats  # they add up to 1
    is_class: bool
    in_training: Bools
    exposure: Floats | None = None
    entities: Ints | None = None
    added: Bools | None = None  # the rows by which a rare outcome is topped up, if it is

    @property
    def is_large_enough(self) -> bool:
        return len(self.truth) >= _FEWEST_ROWS and int(self.unusual.sum()) >= _FEWEST_UNUSUAL

    def part(self, rows: Bools) -> "PooledRows":
        weights = self.weights[rows] / (self.weights[rows].sum() or 1)
        exposure = None if self.exposure is None else self.exposure[rows]
        entities = None if self.entities is None else self.entities[rows]
        cells, truth, in_training = self.cells[rows], self.truth[rows], self.in_training[rows]
        added = None if self.added is None else self.added[rows]
        return PooledRows(cells, self.is_text, truth, weights, self.is_class, in_training, exposure, entities, added)

    def at_random(self) -> "PooledRows | None":
        """Without the rows that top it up, if enough rare outcomes are left to measure a fit."""
        if self.added is None:
            return self
        rows = self.part(~self.added)
        return replace(rows, added=None) if rows.unusual.sum() >= _FEWEST_TO_MEASURE else None

    def independent(self, *columns: Floats) -> "PooledRows":
        """One row of each entity, if these columns never vary within one: they would else just look the entity up."""
        if self.entities is None:
            return self
        _, firsts, codes = np.unique(self.entities, return_index=True, return_inverse=True)
        if not all(np.array_equal(values[firsts][codes], values, equal_nan=True) for values in columns):
            return self
        return self.part(firsts[codes] == np.arange(len(codes)))

    def zero_or_not(self) -> "PooledRows | None":
        """With two classes for a target, where an amount is often zero and has several other values."""
        is_zero = self.truth == 0
        if self.is_class or min(is_zero.sum(), (~is_zero).sum()) < _FEWEST_ZEROS or not np.ptp(self.truth[~is_zero]):
            return None
        return replace(self, truth=(~is_zero).astype(np.intp), is_class=True)

    def per_exposure(self) -> "PooledRows | None":
        """The target is a rate, so a copy of its total shows only when it is divided likewise."""
        if self.exposure is None:
            return None
        return replace(self, cells=np.where(self.is_text, self.cells, self.cells / self.exposure[:, None]))

    def in_logs(self, transform: str | None) -> "PooledRows | None":
        """On the scale that the model was fitted on, where a long tail does not hide a leak."""
        if transform is None:
            return None
        with np.errstate(all="ignore"):
            logs = np.log(self.truth) if transform == "log" else np.log1p(self.truth)
        return replace(self, truth=logs) if np.isfinite(logs).all() else None

    @cached_property
    def target(self) -> Floats:
        """A column for each class, or the one column of numbers; centred, with a total variance of 1."""
        return self.standardised(self.truth[:, None] == np.unique(self.truth) if self.is_class else self.truth[:, None])

    @cached_property
    def ranks(self) -> Floats:
        return self.standardised(pd.Series(self.truth).rank().to_numpy()[:, None])

    @cached_property
    def unusual(self) -> Bools:
        """The rows whose target is not the commonest one."""
        return self.truth != _commonest(self.truth)

    def standardised(self, values: Floats | Ints) -> Floats:
        centred = values - np.average(values, axis=0, weights=self.weights)
        return centred / np.sqrt(np.average(np.square(centred).sum(axis=1), weights=self.weights))


def is_filler(level: object) -> bool:
    return str(level).strip(" _").casefold() in _FILLERS


def draw_sample(ctx: Context) -> PooledRows:
    sides = [(ctx.X, ctx.truth, ctx.design)]
    if ctx.has_y_train:
        sides.append((ctx.X_train, ctx.truth_train, ctx.design_train))
    draws = [_draw(ctx, truth, train=bool(side)) for side, (_, truth, _) in enumerate(sides)]
    drawn = [rows for rows, _ in draws]
    added = np.concatenate([is_added for _, is_added in draws])
    frames, truths, weights, exposures = zip(
        *(_taken(*side, rows) for side, rows in zip(sides, drawn, strict=True)), strict=True
    )
    is_text = ~shared.are_ordered(ctx)
    cells = _as_numbers(ctx, frames, is_text)
    truth = np.concatenate(truths)

    rows = ctx.rng("leakage order").permutation(len(truth))
    # Copied rows would let any column seem to remember the target. But where nearly all repeat, the columns are coarse.
    cells = cells[rows]
    distinct = _first_of_their_kind(cells, truth[rows])
    if _LEAST_DISTINCT_SHARE * len(rows) < len(distinct) < len(rows):
        rows, cells = rows[distinct], cells[distinct]
    shares = np.concatenate(weights)[rows]
    entities = shared.pooled_entities(ctx, drawn[1] if ctx.has_y_train else drawn[0][:0], drawn[0])
    return PooledRows(
        cells=cells,
        is_text=is_text,
        truth=truth[rows],
        weights=shares / shares.sum(),
        is_class=ctx.predicts.is_class,
        in_training=rows >= len(truths[0]),
        exposure=None if ctx.use.exposure is None else np.concatenate(exposures)[rows],
        entities=None if entities is None else np.roll(entities, len(drawn[0]))[rows],  # here training rows come last
        added=added[rows] if added.any() else None,
    )


def _draw(ctx: Context, truth: Floats | Ints, *, train: bool) -> tuple[Ints, Bools]:
    """The rows, and which of them top up a rare outcome, of which a large table's sample might else hold none."""
    rows = at_random = ctx.sample("leakage", _MOST_ROWS, train=train)
    unusual = truth != _commonest(truth[rows])
    if (short := _RARE_ROWS - unusual[rows].sum()) > 0:
        unusual[rows] = False
        rows = np.union1d(rows, ctx.rng("leakage rare").permutation(np.flatnonzero(unusual))[:short])
    return rows, ~np.isin(rows, at_random)


def _taken(
    X: pd.DataFrame, truth: Floats | Ints, design: Design, rows: Ints
) -> tuple[pd.DataFrame, Floats | Ints, Floats, Floats | None]:
    taken = design[rows]
    return (
        X if len(rows) == len(X) else X.iloc[rows],
        truth[rows],
        taken.weights / design.weights.mean(),
        taken.exposure,
    )


def _as_numbers(ctx: Context, frames: tuple[pd.DataFrame, ...], is_text: Bools) -> Floats:
    plain = np.logical_and.reduce([[type_code(dtype) in "iuf" for dtype in frame.dtypes] for frame in frames])
    cells = np.empty((sum(map(len, frames)), len(plain)))
    for part, frame in zip(np.split(cells, np.cumsum([*map(len, frames)])), frames, strict=False):
        part[:, slice(None) if plain.all() else plain] = frame.loc[:, plain].to_numpy(float, na_value=np.nan)
    for position in np.flatnonzero(~plain):
        column = ctx.column(ctx.features[position])
        pieces = [column.plain(frame.iloc[:, position]) for frame in frames]
        if is_text[position]:
            codes, levels = pd.factorize(np.concatenate([piece.to_numpy(object) for piece in pieces]))
            empty = np.array([*map(is_filler, levels), True])
            cells[:, position] = np.where(empty[codes], np.nan, codes)
        else:
            cells[:, position] = np.concatenate([*map(column.numbers, pieces)])
    return cells


def _first_of_their_kind(cells: Floats, truth: Floats | Ints) -> Ints:
    keys = [row.tobytes() + outcome.tobytes() for row, outcome in zip(cells, truth, strict=True)]
    return np.flatnonzero(~pd.Series(keys).duplicated())


def _commonest(truth: Floats | Ints) -> float:
    values, counts = np.unique(truth, return_counts=True)
    return values[counts.argmax()]
