"""How the rows were held: their columns' names and kinds, their last digits, and the columns that have no role.

Fingerprints are blind to all this, so that rows match after a trip through a file. A section need not be, so `verify`
must know whether it has the rows exactly as they were before it calls a difference an edit.
"""

import hashlib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.frames import stored_values
from reportgen.document.plain import plain
from reportgen.host.context import Context
from reportgen.host.fingerprints import column_hash

_FIRST_ROWS = 1000  # another type or precision shows in these
_DIGITS = 16
_NAME_DIGITS = 8


def held(ctx: Context) -> dict[str, Any]:
    rows, train = ctx.dataset.rows, ctx.dataset.train
    with_role = {*ctx.features, *ctx.use.names(), ctx.target_name}
    digest = hashlib.sha256(repr(ctx.target_name).encode())
    others: list[list[str]] = [[], []]
    for part, marks in zip(filter(None, (rows, train)), others, strict=False):
        spare = sorted((name for name in part.frame.columns if name not in with_role), key=name_mark)
        marks += map(name_mark, spare)
        described = [*sorted(_described(part.frame, ctx.target_name)), "" if part.y is None else _exactly(part.y)]
        digest.update(repr([described, [column_hash(part.frame[name].head(_FIRST_ROWS)) for name in spare]]).encode())
    return {"exact": digest.hexdigest()[:_DIGITS], "others": others[0], "others_in_training": others[1]}


def name_mark(name: Hashable) -> str:
    """A column that the report does not use is not named in it."""
    return hashlib.sha256(str(name).encode()).hexdigest()[:_NAME_DIGITS]


def _described(frame: pd.DataFrame, target: str | None) -> Iterator[str]:
    for name, stored in zip(frame.columns, stored_values(frame), strict=True):
        if name != target:
            cells = _exactly(frame[name]) if stored is None else _bits(stored[0][stored[1] < _FIRST_ROWS])
            yield f"{plain(name)!r}: {cells}"  # a file turns the name 0 into "0"


def _exactly(values: pd.Series) -> str:
    first = values.head(_FIRST_ROWS)
    if first.dtype.kind in "iuf":
        return f"{first.dtype.kind == 'f'} {_bits(first.to_numpy(float, na_value=np.nan))}"
    if isinstance(first.dtype, pd.CategoricalDtype):
        return repr([first.dtype.ordered, *map(str, first.dtype.categories)])
    return first.dtype.kind if first.dtype.kind in "bMm" else "text"


def _bits(numbers: np.ndarray) -> str:
    """A sum of bit patterns, to which zeros add nothing, so that a sparse column is never made dense."""
    return str((np.nan_to_num(numbers) + 0.0).view(np.uint64).sum())
