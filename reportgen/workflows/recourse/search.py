"""The search for each row's smallest passing change.

Every step is a sweep: from a changed row, one more column is tried at all its values, and the nearest that passes is
kept. Sweeps from the row itself find the best change of one column. Sweeps from a spread of the single changes that
fall short find pairs, and sweeps from pairs find triples. The best for each set of columns is then improved.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.workflows.recourse.changes import UNCHANGED, Changes, ranks
from reportgen.workflows.recourse.trials import Trials

MOST_COLUMNS = 3
_MOST_ROUNDS = 8
_MOST_SETS_IMPROVED = 40  # of columns, for each row
_MOST_SETS_TRADED = 3
_NUDGES = np.array([-16, -8, -4, -2, -1, 1, 2, 4, 8, 16])  # in values on offer
_NOISE = 1e-9


@dataclass(frozen=True)
class Effort:
    singles: int  # starting points for each column
    pairs: int  # and for all the pairs of columns together
    far_ends: int
    points: int | None = None  # in a sweep from one of them, if not all


_BY_CURVES = Effort(singles=16, pairs=120, far_ends=60)
_BY_ROWS = Effort(singles=10, pairs=60, far_ends=30, points=16)


class Search:
    """A change passes if it leaves the row more than `margin` on the good side."""

    def __init__(self, trials: Trials, margin: float) -> None:
        self._trials, self._goal = trials, -max(margin, _NOISE)
        self._effort = _BY_CURVES if trials.has_quick_curves else _BY_ROWS
        self._n_rows, self._width = len(trials.positions), len(trials.columns)
        # The last entry of each row is for UNCHANGED.
        self._distances = [np.pad(one.distances(trials.positions), ((0, 0), (0, 1))) for one in trials.columns]
        self._unchanged = self._changes(np.arange(self._n_rows), np.full((self._n_rows, self._width), UNCHANGED))
        self._passing = self._unchanged[:0]  # the best so far for each row and set of columns

    def smallest(self) -> Changes:
        """One for each row that has any."""
        everything = [np.isfinite(distances) for distances in self._distances]
        singles = self._extended(self._unchanged, np.full(self._n_rows, np.inf), everything, thinly=False)
        bases, limits = self._bases(singles, self._effort.singles)
        pairs = self._extended(bases, limits, self._values_of(bases))
        n_pairs = max(self._width * (self._width - 1) // 2, 1)
        self._extended(*self._bases(pairs, max(self._effort.pairs // n_pairs, 1)))
        fresh = self._passing[ranks([self._passing.row], self._passing.distance)[0] < _MOST_SETS_IMPROVED]
        for _ in range(_MOST_ROUNDS):
            fresh = self._improved(fresh[fresh.n_columns > 1])
        return self._chosen()[0]

    def _chosen(self) -> tuple[Changes, Floats]:
        """Each row's answer so far, and the distance that one with more columns must beat.

        A further column must save more than rounding costs, or it would be there only to fill the gap to a round value.
        """
        passing = self._passing
        passing = passing[ranks([passing.row, passing.n_columns], passing.distance.round(12), passing.excess)[0] == 0]
        rounding = np.zeros(len(passing))
        for one, codes in zip(self._trials.columns, passing.codes.T, strict=True):
            changed = np.flatnonzero(codes != UNCHANGED)
            rounding[changed] = np.maximum(rounding[changed], one.steps(one.places[codes[changed]]))
        chosen, to_beat = np.full(self._n_rows, -1), np.full(self._n_rows, np.inf)
        for n_columns in range(1, MOST_COLUMNS + 1):
            better = np.flatnonzero((passing.n_columns == n_columns) & (passing.distance < to_beat[passing.row]))
            chosen[passing.row[better]] = better
            to_beat[passing.row[better]] = passing.distance[better] - rounding[better] - _NOISE
        return passing[chosen[chosen >= 0]], to_beat

    def _bases(self, short: Changes, most: int) -> tuple[Changes, Floats]:
        """Those of the changes that fall short to go on from, and for each the distance within which to look.

        Columns may do nothing until all are moved far enough, so their far ends are tried at any distance.
        """
        to_beat = self._chosen()[1]
        near = short[short.distance < to_beat[short.row]]
        near = near.spread_out(near.by_columns, most)
        at_ends = [
            np.append(one.is_far_end, True)[codes]
            for one, codes in zip(self._trials.columns, short.codes.T, strict=True)
        ]
        far = short[np.all(at_ends, axis=0)]
        far = far.spread_out([far.row], self._effort.far_ends)
        return Changes.joined([near, far]), np.append(to_beat[near.row], np.full(len(far), np.inf))

    def _values_of(self, changes: Changes) -> list[Bools]:
        """For each column, rows by values: whether one of the changes has it."""
        taken = [np.zeros(distances.shape, bool) for distances in self._distances]
        for column, codes in enumerate(changes.codes.T):
            taken[column][changes.row, codes] = True
        return taken

    def _extended(
        self, bases: Changes, limits: Floats, kept: list[Bools] | None = None, *, thinly: bool = True
    ) -> Changes:
        """Sweeps every further column. It returns the changes that fall short at `kept` values, each in one order."""
        passing, short = [], []
        for column in range(self._width):
            is_free = bases.codes[:, column] == UNCHANGED
            some = bases[is_free]
            is_last = (some.codes[:, column:] == UNCHANGED).all(axis=1)
            keep = None if kept is None else kept[column][some.row, :-1] & is_last[:, None]
            found, fell_short = self._sweep(some, column, limits[is_free], keep, thinly=thinly)
            passing.append(found)
            short.append(fell_short)
        self._record(passing)
        return Changes.joined(short)

    def _improved(self, changes: Changes) -> Changes:
        """Takes back each column in turn, in full or in part, and lets the others make up for that."""
        if not len(changes):
            return changes
        change, column = np.nonzero(changes.codes != UNCHANGED)
        fewer = self._without(changes[change], column)
        fewer = replace(fewer, excess=self._trials.excess(fewer.row, fewer.codes))
        is_enough = fewer.excess < self._goal
        traded, freed, limits = self._trades(changes)
        passing = [fewer[is_enough]]
        for one in range(self._width):
            shrunk, moved = (column == one) & ~is_enough, freed == one
            bases = Changes.joined([fewer[shrunk], traded[moved]])
            within = np.append(changes.distance[change[shrunk]], limits[moved]) - _NOISE
            passing.append(self._sweep(bases, one, within, None, thinly=False)[0])
        return self._record(passing)

    def _trades(self, changes: Changes) -> tuple[Changes, Ints, Floats]:
        """The leading changes with one column nudged and another freed; that other; and the distance to beat."""
        leading = self._passing[ranks([self._passing.row], self._passing.distance)[0] < _MOST_SETS_TRADED]
        worst = np.zeros(self._n_rows)
        np.maximum.at(worst, leading.row, leading.distance)
        changes = changes[changes.distance <= worst[changes.row]]
        is_changed = changes.codes != UNCHANGED
        others = ~np.eye(self._width, dtype=bool)
        change, nudged, freed = np.nonzero(is_changed[:, :, None] & is_changed[:, None, :] & others)
        new_codes = changes.codes[change, nudged][:, None] + _NUDGES
        n_values = np.array([len(one.values) for one in self._trials.columns])
        trade, nudge = np.nonzero((new_codes >= 0) & (new_codes < n_values[nudged, None]))
        before = changes[change[trade]]
        before.codes[np.arange(len(trade)), nudged[trade]] = new_codes[trade, nudge]
        return self._without(before, freed[trade]), freed[trade], before.distance

    def _sweep(
        self, bases: Changes, column: int, limits: Floats, keep: Bools | None, *, thinly: bool
    ) -> tuple[Changes, Changes]:
        """From each base, the nearest value that passes within its limit; and those to `keep` that fall short."""
        distances = self._distances[column][bases.row, :-1]
        wanted = distances < (limits - bases.distance)[:, None]
        if thinly and self._effort.points:
            wanted &= _thinned(wanted, self._effort.points) | (False if keep is None else keep)
        some, points = np.flatnonzero(wanted.any(axis=1)), np.flatnonzero(wanted.any(axis=0))
        if not len(some):
            return bases[:0], bases[:0]
        bases, wanted, distances = bases[some], wanted[some][:, points], distances[some][:, points]
        excess = self._trials.excess_along(bases, column, points, wanted)
        passes = wanted & (excess < self._goal) & np.isfinite(excess)

        def at(base: Ints, point: Ints) -> Changes:
            changes = bases[base]
            changes.codes[:, column] = points[point]
            return replace(changes, distance=changes.distance + distances[base, point], excess=excess[base, point])

        found = np.flatnonzero(passes.any(axis=1))
        nearest = np.where(passes[found], distances[found], np.inf).argmin(axis=1)
        short = bases[:0] if keep is None else at(*np.nonzero(wanted & ~passes & keep[some][:, points]))
        return at(found, nearest), short

    def _record(self, found: list[Changes]) -> Changes:
        """Keeps those that are the best yet for their columns, and returns them."""
        everything = Changes.joined([self._passing, *found])
        is_best = ranks(everything.by_columns, everything.distance.round(12))[0] == 0
        is_new = np.arange(len(everything)) >= len(self._passing)
        self._passing = everything[is_best]
        return everything[is_best & is_new]

    def _without(self, changes: Changes, column: Ints) -> Changes:
        codes = changes.codes.copy()
        codes[np.arange(len(codes)), column] = UNCHANGED
        return self._changes(changes.row, codes)

    def _changes(self, row: Ints, codes: Ints) -> Changes:
        """Not yet tried."""
        distance = np.sum(
            [distances[row, own] for distances, own in zip(self._distances, codes.T, strict=True)], axis=0
        )
        return Changes(row, codes, distance, np.full(len(row), np.inf))


def _thinned(wanted: Bools, most: int) -> Bools:
    """About `most` of each row's wanted cells, evenly spaced, with the first and the last."""
    count = wanted.cumsum(axis=1)
    total = count[:, -1:]
    return ((count - 1) % np.maximum(np.ceil(total / most), 1).astype(np.intp) == 0) | (count == total)
