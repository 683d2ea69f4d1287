"""Rows that mix two others, on which a model that is not a sum of terms is likeliest to show it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Ints
from reportgen.data.frames import coded
from reportgen.kernels.tasks import spans
from reportgen.models.probing import take_each

_MIXES_OF_EXTREMES = 1024
_CELLS_AT_ONCE = 1 << 20
_MOST_COLUMNS_SEARCHED = 256


class Mixes(NamedTuple):
    rows: pd.DataFrame
    own: Ints  # for each mix, the position of its row
    partner: Ints
    from_own: Bools  # mixes by columns


def mixes(rows: pd.DataFrame, partners: pd.DataFrame) -> Iterator[Mixes]:
    """Each row is split in two at random, and a partner fills up both halves. Extreme rows take many turns."""
    rng, width = np.random.default_rng(0), rows.shape[1]
    repeated = np.resize(extreme_rows(rows), min(_MIXES_OF_EXTREMES, _CELLS_AT_ONCE // width))
    chosen = np.concatenate([np.arange(len(rows)), repeated])
    pool = pd.concat([rows, partners], ignore_index=True)
    for span in spans(len(chosen), _CELLS_AT_ONCE // width):
        own = np.tile(chosen[span], 2)
        partner = np.tile(rng.integers(len(partners), size=len(own) // 2), 2)
        half = rng.random((len(own) // 2, width)) < 0.5
        from_own = np.vstack([half, ~half])
        yield Mixes(
            take_each(pool, np.where(from_own, own[:, None], len(rows) + partner[:, None])), own, partner, from_own
        )


def extreme_rows(rows: pd.DataFrame) -> Ints:
    """The positions of those with a column's least, greatest or rarest value, where special rules tend to apply."""
    found = []
    for position in np.random.default_rng(0).permutation(rows.shape[1])[:_MOST_COLUMNS_SEARCHED]:
        column = rows.iloc[:, position]
        if column.dtype.kind in "iufM" and column.notna().any():
            found += [column.argmin(), column.argmax(), column.isna().argmax()]
        else:
            codes, _, examples = coded(column)
            found.append(examples[np.bincount(codes).argmin()])
    return np.unique(found)
