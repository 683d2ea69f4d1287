"""Lots for drawing rows by their values, so that neither their order nor the way that they are cut up matters."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from reportgen.arrays import Floats
from reportgen.data.frames import coded
from reportgen.kernels.tasks import spans

Hashes = NDArray[np.uint64]

_CELLS_AT_ONCE = 1 << 20
_BUCKETS = 1 << 16
_BEYOND_CHANCE = 5  # standard deviations of a bucket's count


def row_hashes(rows: pd.DataFrame) -> Hashes:
    """Equal values hash alike in any type, as one file may hold as floats or text what the next holds otherwise."""
    salts = hash_array(np.arange(1, rows.shape[1] + 1)) | np.uint64(1)
    is_number = np.array([dtype.kind in "iufb" for dtype in rows.dtypes])
    hashes, numeric = np.zeros(len(rows), np.uint64), np.flatnonzero(is_number)
    for span in spans(len(numeric), _CELLS_AT_ONCE // len(rows)):
        cells = _number_hashes(rows.iloc[:, numeric[span]].to_numpy(float, na_value=np.nan))
        hashes += (cells * salts[numeric[span]]).sum(axis=1)
    for column in np.flatnonzero(~is_number):
        codes, levels, examples = coded(rows.iloc[:, column])
        is_missing = rows.iloc[examples, column].isna().to_numpy()
        hashes += (
            _level_hashes([np.nan if gap else level for level, gap in zip(levels, is_missing, strict=True)])[codes]
            * salts[column]
        )
    return hash_array(hashes)


def lots(hashes: Hashes, seed: int) -> Floats:
    """Evenly spread from 0 to 1."""
    salt = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return hash_array(hashes ^ salt) / 2.0**64


@dataclass(frozen=True, eq=False)
class Repeats:
    """About how often each row occurs, in a fixed amount of memory: a count-min sketch."""

    counts: NDArray[np.int64]  # two sets of buckets

    @classmethod
    def among(cls, hashes: Hashes) -> "Repeats":
        return cls(np.array([np.bincount(buckets, minlength=_BUCKETS) for buckets in _buckets(hashes)]))

    def __add__(self, other: "Repeats") -> "Repeats":
        return Repeats(self.counts + other.counts)

    def of(self, hashes: Hashes) -> Floats:
        """1 for a row that does not stand out from those that share its buckets."""
        counts = np.take_along_axis(self.counts, _buckets(hashes), axis=1).min(axis=0)
        return np.maximum(counts - self._by_chance, 1.0)

    @cached_property
    def _by_chance(self) -> float:
        usual = float(np.median(self.counts)) + 1
        return usual + _BEYOND_CHANCE * usual**0.5


def _buckets(hashes: Hashes) -> NDArray[np.intp]:
    return np.array([hashes % _BUCKETS, hashes // _BUCKETS % _BUCKETS], np.intp)


def _number_hashes(numbers: Floats) -> Hashes:
    alike = np.where(np.isnan(numbers), np.nan, numbers + 0.0)  # one kind of NaN, and one of zero
    return hash_array(alike.ravel()).reshape(numbers.shape)


def _level_hashes(levels: list[Any]) -> Hashes:
    is_number = [isinstance(level, Real | np.bool_) for level in levels]
    numbers = np.array([level if number else 0 for level, number in zip(levels, is_number, strict=True)], float)
    texts = np.array([repr(str(level)) for level in levels], object)
    return np.where(is_number, _number_hashes(numbers), hash_array(texts, categorize=False))
