"""How far a measure differs across the entities, and how far it would if rows were dealt to them at random."""

from typing import NamedTuple

import numpy as np

from reportgen import Context
from reportgen.arrays import Floats, Ints
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.segments.compute.groups import FEWEST_COMPARED

_SHARE_AT_EACH_END = 0.1
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 20, 200
_MOST_ROWS_SHUFFLED = 5_000_000  # over all shuffles
_CLEAR_DEVIATIONS = 3.5  # of the shuffles' spreads, which are skewed
_WIDE = 2  # times the spread that chance gives


class Spread(NamedTuple):
    """Each end pools five entities or more, so that no figure is one entity's."""

    n_entities: int
    n_at_end: int
    ends: Floats  # the lowest entities' value, and the highest's
    by_chance: Floats
    is_clear: bool

    @property
    def is_wide(self) -> bool:
        return self.is_clear and bool(np.ptp(self.ends) >= _WIDE * np.ptp(self.by_chance))


def spread_of(ctx: Context, amounts: Floats, bases: Floats) -> Spread | None:
    """Of each entity's total amount over its total base. None if too few entities are large enough."""
    assert ctx.design.entities is not None
    is_large = np.bincount(ctx.design.entities) >= FEWEST_COMPARED
    n_entities = int(is_large.sum())
    n_at_end = max(FEWEST_ROWS, round(_SHARE_AT_EACH_END * n_entities))
    if n_entities < 2 * n_at_end:
        return None
    rows = is_large[ctx.design.entities]
    entities, amounts, bases = (is_large.cumsum() - 1)[ctx.design.entities[rows]], amounts[rows], bases[rows]

    def ends(owners: Ints) -> Floats:
        totals, sizes = np.bincount(owners, amounts), np.bincount(owners, bases).clip(1e-12 * bases.mean())
        order = np.argsort(totals / sizes, kind="stable")
        return np.array([totals[end].sum() / sizes[end].sum() for end in (order[:n_at_end], order[-n_at_end:])])

    rng = ctx.rng("entity spread")
    n_shuffles = np.clip(_MOST_ROWS_SHUFFLED // len(entities), _FEWEST_SHUFFLES, _MOST_SHUFFLES)
    found, shuffled = ends(entities), np.array([ends(rng.permutation(entities)) for _ in range(n_shuffles)])
    widths = np.ptp(shuffled, axis=1)
    rounding = 1e-9 * np.abs(found).max()
    is_clear = np.ptp(found) > widths.mean() + _CLEAR_DEVIATIONS * widths.std() + rounding
    return Spread(n_entities, n_at_end, found, np.median(shuffled, axis=0), bool(is_clear))
