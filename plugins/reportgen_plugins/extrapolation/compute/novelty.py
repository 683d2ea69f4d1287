"""Values that the model never saw, against the number that a random split would give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Bools, Ints
from reportgen.columns import TrainingRange
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.extrapolation.compute.rows import LEAST_SHARE, outsized_share, share_of
from reportgen_plugins.extrapolation.compute.weighing import WeighedColumn

_CHANCE = 0.002  # over all the columns together
_LEAST_EXCESS = 0.02  # over the share that a random split would give
_LEAST_RATIO = 1.5  # to that share
_MOST_ROWS = 0.5  # as a share

NoveltyKind = Literal["range", "level", "missing"]


@dataclass(frozen=True, eq=False)
class Novelty:
    """The rows in which one column has a value that no training row had."""

    weighed: WeighedColumn
    kind: NoveltyKind
    rows: Bools
    share: float
    expected: float  # the share that a random split would give
    limit: float  # the share that is well above that
    clear: bool  # whether the share reaches the limit, and not by chance
    never_varied: bool  # most rows are new to a column that was constant in training, so nothing was learnt about it
    sway: float = 0.0  # the clear mean contribution in these rows of a column that otherwise counts for little


def novelties_of(ctx: Context, inputs: list[WeighedColumn]) -> list[Novelty]:
    """Every column with new values, ordered by their share times the column's share of the contributions.

    If `k` of `n` training rows would be new to the others, the count among rows from the same source is about
    beta-binomial with parameters k and n + 1 − k. Where these rows bring new entities, those are counted instead.
    """
    from scipy.stats import betabinom

    entities = _entities_if_some_are_new(ctx)
    novelties = []
    for weighed in inputs:
        for kind, rows, n_singletons in _new_values(weighed):
            n_train = len(weighed.train) if kind == "missing" else weighed.train.count()
            n_tried = ctx.n_rows if kind == "missing" else int(weighed.column.values.count())
            k = min(n_singletons, n_train + 0.5)
            expected = k / (n_train + 1) * n_tried / ctx.n_rows
            n_new = int(rows.sum())
            if entities and weighed.name != ctx.use.entity:
                old, new = entities
                affected = np.unique(new[rows])
                n_train, n_tried, n_new = len(np.unique(old)), len(np.unique(new)), len(affected)
                k = min(_levels_of_one_entity(weighed, old) + 1 if kind == "level" else n_singletons, n_train + 0.5)
                expected = max(expected, k / (n_train + 1) * rows[np.isin(new, affected)].mean())
            limit = max(expected + _LEAST_EXCESS, min(_LEAST_RATIO * expected, (1 + expected) / 2))
            share = share_of(ctx, rows)
            clear = share >= limit
            if clear:  # summed from the short side, as the rows may be millions
                p_value = 1 - betabinom.pmf(np.arange(n_new), n_tried, k, n_train + 1 - k).sum()
                clear = p_value < _CHANCE / len(inputs)
            novelties.append(
                Novelty(
                    weighed,
                    kind,
                    rows,
                    share=share,
                    expected=expected,
                    limit=limit,
                    clear=bool(clear),
                    never_varied=share > _MOST_ROWS and weighed.train.nunique(dropna=False) == 1,
                )
            )
    return sorted(novelties, key=lambda new: (not new.clear, -new.share * max(new.weighed.contribution_share, 1e-6)))


def rows_with_any(ctx: Context, novelties: Iterable[Novelty]) -> Bools:
    rows = np.zeros(ctx.n_rows, bool)
    for new in novelties:
        rows |= new.rows
    return rows


def costly(ctx: Context, novelties: list[Novelty]) -> list[Novelty]:
    """New values in columns that matter whose rows, however few, together hold much of the loss."""
    outsized = [new for new in novelties if new.weighed.matters and outsized_share(ctx, new.rows)]
    rows = rows_with_any(ctx, outsized)
    return outsized if rows.sum() >= FEWEST_ROWS and outsized_share(ctx, rows) >= LEAST_SHARE else []


def _entities_if_some_are_new(ctx: Context) -> tuple[Ints, Ints] | None:
    """The codes of the training rows and of these."""
    n_train = len(ctx.weights_train)
    entities = shared.pooled_entities(ctx, np.arange(n_train), np.arange(ctx.n_rows))
    if entities is None or np.isin(entities[n_train:], entities[:n_train]).all():
        return None
    return entities[:n_train], entities[n_train:]


def _levels_of_one_entity(weighed: WeighedColumn, entities: Ints) -> int:
    return int((pd.Series(entities).groupby(weighed.train.to_numpy(object), sort=False).nunique() == 1).sum())


def _new_values(weighed: WeighedColumn) -> Iterator[tuple[NoveltyKind, Bools, int]]:
    """Each kind of new value that occurs, its rows, and how many training rows would be new to all the others."""
    unseen = TrainingRange(weighed.column).unseen()
    if (out_of_range := unseen.below | unseen.above).any():
        yield "range", out_of_range, 2
    if (new_levels := unseen.new_level | unseen.new_code).any():
        counts = weighed.train.dropna().astype(object).value_counts()
        yield "level", new_levels, int((counts == 1).sum()) + 1
    if unseen.new_missing.any():
        yield "missing", unseen.new_missing, 1
