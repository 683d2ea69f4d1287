"""Chooses the rows that every row is compared with.

Each row has a lot, which depends on the seed and its position alone. Each piece of the table puts forward its best
candidates, and the best of those win, so the choice is the same however the table is cut up.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import words
from reportgen.errors import InputError
from reportgen.explainer import Explainer

_BAND = 10  # "just on the good side" is the nearest tenth of that side, and at most ten samples' worth of rows


@dataclass(frozen=True, eq=False)
class Candidates:
    rows: pd.DataFrame  # the model's columns, indexed by position in the whole table
    keys: pd.DataFrame  # their distance from the cut-off and their lot, the best first
    eligible: int  # how many rows they were chosen from


@dataclass(frozen=True, eq=False)
class Reference:
    rows: pd.DataFrame  # indexed by position in the whole table
    description: str


@dataclass(frozen=True, eq=False)
class Sampler:
    explainer: Explainer
    size: int
    seed: int
    cut_off: float | None  # None to draw from all rows
    sign: int  # 1 if a higher prediction is the worse one

    def candidates(self, piece: pd.DataFrame, start: int) -> Candidates:
        """`start` is the position of the piece's first row."""
        rows = self.explainer.model.rows(piece).set_axis(pd.RangeIndex(start, start + len(piece)))
        lots = np.random.Generator(np.random.PCG64(self.seed).advance(start)).random(len(rows))
        distance = 1.0 if self.cut_off is None else self.sign * (self.cut_off - self.explainer.predict(rows))
        keys = pd.DataFrame({"distance": distance, "lot": lots}, rows.index)
        keys = keys[keys["distance"] > 0]
        return self._best(rows, keys, len(keys))

    def choose(self, pieces: Iterable[Candidates]) -> Reference:
        pieces = iter(pieces)
        best = next(pieces)
        for piece in pieces:
            rows, keys = _stacked(best.rows, piece.rows), pd.concat([best.keys, piece.keys])
            best = self._best(rows, keys, best.eligible + piece.eligible)
        if not best.eligible:
            raise InputError(
                f"No row is on the good side of the cut-off, {self.cut_off:g}. "
                "Check the threshold and the adverse label, or compare with all rows."
            )
        band = best.keys.head(max(best.eligible // _BAND, self.size))
        rows = best.rows.loc[band["lot"].nsmallest(self.size).index].sort_index()
        if self.cut_off is None:
            among, group = best.eligible, "given"
        else:
            among, group = len(band), f"nearest to the cut-off of {self.cut_off:g} on its good side"
        sample = f"a sample of {len(rows):,} (seed {self.seed}) from " if among > len(rows) else ""
        return Reference(rows, f"{sample}the {words.count(among, 'row')} {group}")

    def _best(self, rows: pd.DataFrame, keys: pd.DataFrame, eligible: int) -> Candidates:
        most = self.size if self.cut_off is None else self.size * _BAND
        keys = keys.iloc[np.lexsort((keys["lot"], keys["distance"]))[:most]]
        return Candidates(rows.loc[keys.index], keys, eligible)


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Pieces may list different levels of a category, which pandas would then turn into text. No code is moved."""
    both = pd.concat([first, second])
    lost = [name for name, dtype in first.dtypes.items() if dtype == "category" and both[name].dtype != "category"]
    for name in lost:
        levels = first[name].cat.categories.union(second[name].astype("category").cat.categories, sort=False)
        both[name] = both[name].astype(pd.CategoricalDtype(levels, first[name].cat.ordered))
    return both
