"""Gathers the reference group from a table that comes in pieces: whole if it is small enough, or else a sample.

A row's lot depends on its values and the seed alone, and the lowest lots win. Equal rows share a lot, so a row that
occurs often has its lot lowered, and a winner's weight is its count over its chance of winning (priority sampling).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.explainer import Explainer
from reportgen.workflows.adverse import CutOff
from reportgen.workflows.reasons.lots import Repeats, lots, row_hashes
from reportgen.workflows.reasons.piece import Piece

# Applies a function to every piece of a table, and adds up the results.
Total = Callable[[Callable[[Piece], Any]], Any]

# "Just on the good side" is the nearest tenth of that side, within these limits, and every row that ties with them.
_BAND_SHARE = 0.1
FEWEST_IN_BAND = 100
_MOST_IN_BAND = 1000


@dataclass(frozen=True, eq=False)
class Group:
    rows: pd.DataFrame  # indexed by position in the table, but in an order that their values alone decide
    members: int  # how many rows they stand for
    description: str  # of those


@dataclass(frozen=True, eq=False)
class _Census:
    repeats: Repeats
    passing: int
    nearest: Floats  # the least room by which rows pass, in order

    def __add__(self, other: "_Census") -> "_Census":
        nearest = np.sort(np.append(self.nearest, other.nearest))[:_MOST_IN_BAND]
        return _Census(self.repeats + other.repeats, self.passing + other.passing, nearest)


@dataclass(frozen=True, eq=False)
class _Candidates:
    rows: pd.DataFrame
    keys: pd.DataFrame  # for each: its `hash` and `lot`, its `count` so far, and the `repeats` that were expected
    members: int
    size: int  # how many are to win
    limit: float = np.inf  # no higher lot can win

    def __add__(self, other: "_Candidates") -> "_Candidates":
        hopeful = (other.keys["lot"] <= self.limit).to_numpy()
        both = replace(self, members=self.members + other.members, limit=min(self.limit, other.limit))
        if not hopeful.any():
            return both
        rows, keys = other.rows[hopeful], other.keys[hopeful]
        if len(self.rows):
            rows, keys = _stacked(self.rows, rows), pd.concat([self.keys, keys])
        return replace(both, rows=rows, keys=keys).bounded()

    def bounded(self) -> "_Candidates":
        return self._leaders() if len(self.rows) > 2 * self.size else self

    def winners(self) -> pd.DataFrame:
        if self.members <= self.size:
            return self.rows.iloc[np.argsort(self.keys["hash"].to_numpy(), kind="stable")]
        leaders = self._leaders()
        keys = leaders.keys.head(self.size).sort_values("hash")
        weights = (keys["count"] / np.minimum(keys["repeats"] * leaders.limit, 1)).cumsum().to_numpy()
        points = (np.arange(self.size) + 0.5) * weights[-1] / self.size
        return leaders.rows.loc[keys.index[np.searchsorted(weights, points)]]

    def _leaders(self) -> "_Candidates":
        """The distinct rows that would win now, and the runner-up, whose lot is the limit."""
        counts = self.keys.groupby("hash")["count"].transform("sum")
        keys = self.keys.assign(count=counts).drop_duplicates("hash").sort_values("lot").head(self.size + 1)
        limit = keys["lot"].iloc[-1] if len(keys) > self.size else np.inf
        return replace(self, rows=self.rows.loc[keys.index], keys=keys, limit=limit)


@dataclass(frozen=True, eq=False)
class Sampler:
    explainer: Explainer
    size: int
    seed: int
    cut_off: CutOff | None = None  # None to draw from all rows
    fewest_in_band: int = FEWEST_IN_BAND
    # These two come from a first pass over the table.
    repeats: Repeats | None = None
    most_room: float = np.inf

    def draw(self, total: Total, n_rows: int, noun: str = "row") -> Group:
        sampler = self
        if self.cut_off is not None or n_rows > self.size:
            census = total(self._census)
            sampler = replace(self, repeats=census.repeats, most_room=self._edge_of_band(census))
        candidates = total(sampler._candidates)
        which = (
            "given" if self.cut_off is None else f"nearest to the cut-off of {self.cut_off.value:g} on its good side"
        )
        return Group(candidates.winners(), candidates.members, f"the {words.count(candidates.members, noun)} {which}")

    def _census(self, piece: Piece) -> _Census:
        rows = self.explainer.model.rows(piece.rows)
        room: Floats = np.empty(0)
        if self.cut_off is not None:
            predicted = self.explainer.predict(rows)
            room = self.cut_off.room(predicted)[self.cut_off.passes(predicted)]
        return _Census(Repeats.among(row_hashes(rows)), len(room), np.sort(room)[:_MOST_IN_BAND])

    def _edge_of_band(self, census: _Census) -> float:
        if self.cut_off is None:
            return np.inf
        if not census.passing:
            raise InputError(
                f"No row is on the good side of the cut-off, {self.cut_off.value:g}. "
                "Check the threshold and the adverse label, or compare with all rows."
            )
        band = census.nearest[: max(int(_BAND_SHARE * census.passing), self.fewest_in_band)]
        return band[-1] + self.cut_off.rounding

    def _candidates(self, piece: Piece) -> _Candidates:
        rows = self.explainer.model.rows(piece.rows)
        hashes = row_hashes(rows)
        repeats = 1.0 if self.repeats is None else self.repeats.of(hashes)
        positions = pd.RangeIndex(piece.start, piece.start + len(rows))
        keys = pd.DataFrame(
            {"hash": hashes, "lot": lots(hashes, self.seed) / repeats, "count": 1, "repeats": repeats}, positions
        )
        rows = rows.set_axis(positions)
        if self.cut_off is not None:
            predicted = self.explainer.predict(rows)
            in_band = self.cut_off.passes(predicted) & (self.cut_off.room(predicted) <= self.most_room)
            rows, keys = rows[in_band], keys[in_band]
        return _Candidates(rows, keys, len(rows), self.size).bounded()


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Pieces may list different levels of a category, which pandas would then turn into text. No code is moved."""
    both = pd.concat([first, second])
    lost = [name for name, dtype in first.dtypes.items() if dtype == "category" and both[name].dtype != "category"]
    for name in lost:
        levels = first[name].cat.categories.union(second[name].astype("category").cat.categories, sort=False)
        both[name] = both[name].astype(pd.CategoricalDtype(levels, first[name].cat.ordered))
    return both
