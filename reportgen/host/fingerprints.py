"""Hashes of the model and the rows that stay the same through saving and loading.

A column is hashed by what it says, not by how it is stored: 1, 1.0, "1" and True are one value, and so are a date and
its ISO text. Names are left out, as an array has none; the model's own fingerprint covers the names that it knows.
"""

import hashlib
import json
import logging
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import stored_values, text_of
from reportgen.host.context import Context, memoised
from reportgen.kinds import read_moments
from reportgen.models.digest import Fingerprint, take_fingerprint

log = logging.getLogger("reportgen")

# Each column's own hash lets `verify` name it. But the hash of a short column could be undone by trying every value.
FEWEST_ROWS_MARKED = 100
_MOST_COLUMNS_MARKED = 1000
MARK_DIGITS = 6
_LAST_BIT = 1 << 29  # of single precision, in a double
_HALF_BIT, _KEPT_BITS = np.uint64(_LAST_BIT // 2), ~np.uint64(_LAST_BIT - 1)
_ISO_DATE = r"\d{4}-\d\d-\d\d"


@memoised
def model_fingerprint(ctx: Context) -> Fingerprint:
    if not ctx.has_model:
        return Fingerprint()
    log.info("Taking the model's fingerprint")
    return take_fingerprint(ctx.explainer.model, ctx.X)


def fingerprints(ctx: Context) -> dict[str, Any]:
    return {
        "model": model_fingerprint(ctx).sha256,
        "data": _of_table(ctx, train=False),
        "train": _of_table(ctx, train=True) if ctx.has_train else None,
    }


def hashed_columns(ctx: Context, *, train: bool = False) -> list[tuple[Hashable, pd.Series]]:
    """The model's columns in its order, then the others that the report draws on, each with its name."""
    return [*(ctx.X_train if train else ctx.X).items(), *_other_columns(ctx, train)]


def _other_columns(ctx: Context, train: bool) -> list[tuple[Hashable, pd.Series]]:
    columns: list[tuple[Hashable, pd.Series]] = []
    rows = ctx.dataset.train if train else ctx.dataset.rows
    if rows is not None and rows.y is not None:
        columns.append((ctx.target_name or "the target", rows.y))
    if ctx.weights_name is not None:
        columns.append((ctx.weights_name, pd.Series(ctx.weights_train if train else ctx.weights)))
    if ctx.time and (times := ctx.time.train if train else ctx.time.values) is not None:
        columns.append((ctx.time.name, times))
    others = (ctx.use.exposure, ctx.use.offset, ctx.use.entity, ctx.use.benchmark, ctx.use.predictions)
    if rows is not None:
        columns += [(name, rows.frame[name]) for name in others if name is not None and name in rows.frame]
    return columns if train else [*columns, *((name, ctx.frame[name]) for name in ctx.groups)]


def column_hash(values: pd.Series) -> str:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind in "iufb":
        return _of_numbers(values.to_numpy(float, na_value=np.nan))
    if values.dtype.kind == "M":
        return _of_numbers(_seconds(values))
    return _of_levels(values)


def _of_table(ctx: Context, train: bool) -> dict[str, Any]:
    X = ctx.X_train if train else ctx.X
    n_rows = len(X)
    hashes = [
        column_hash(X[name]) if stored is None else _of_numbers(*stored, n_rows)
        for name, stored in zip(X.columns, stored_values(X), strict=True)
    ]
    hashes += [column_hash(values) for _, values in _other_columns(ctx, train)]
    marked = n_rows >= FEWEST_ROWS_MARKED and len(hashes) <= _MOST_COLUMNS_MARKED
    return {
        "sha256": _sha256("".join(hashes).encode()),
        "columns": [one[:MARK_DIGITS] for one in hashes] if marked else [],
    }


def _of_levels(values: pd.Series) -> str:
    try:
        codes, levels = pd.factorize(values)
    except TypeError:  # lists and the like
        codes, levels = pd.factorize(text_of(values))
    texts = pd.Series(levels).astype(object).astype(str).str.strip()
    texts = texts.mask(texts == "")
    if (numbers := _as_numbers(texts)) is not None:
        return _of_numbers(np.append(numbers, np.nan)[codes])
    merged, distinct = pd.factorize(texts)
    return _sha256(json.dumps(distinct.tolist()).encode(), np.append(merged, -1)[codes].astype("<i8").tobytes())


def _as_numbers(texts: pd.Series) -> Floats | None:
    """The levels as numbers, if all of them spell numbers, truth values or dates."""
    try:
        if texts.dropna().head(1).str.match(_ISO_DATE).any():
            return _seconds(texts)
        return texts.str.lower().replace({"true": "1", "false": "0"}).to_numpy(object, na_value=np.nan).astype(float)
    except ValueError:
        return None


def _seconds(moments: pd.Series) -> Floats:
    read = read_moments(moments)
    pd.to_datetime(moments[read.isna()], format="ISO8601")  # raises ValueError for text that is no date and no gap
    utc = read.dt.tz_localize(None).to_numpy("datetime64[s]")
    return np.where(np.isnat(utc), np.nan, utc.astype(np.int64))


def _of_numbers(numbers: Floats, positions: Ints | None = None, rows: int | None = None) -> str:
    """Whole numbers count exactly, and fractions to single precision, since text files move the last digits.

    With `positions`, only those of the `rows` are given, and all the others are zero.
    """
    rows, missing = rows or len(numbers), np.isnan(numbers)
    bits = np.where(missing, np.nan, numbers + 0.0).view(np.uint64)  # one spelling each of missing and zero
    if not ((numbers == np.rint(numbers)) | missing).all():
        bits[:] = (bits + _HALF_BIT) & _KEPT_BITS
    # Zeros are left out, so that a sparse column is never made dense.
    filled = np.flatnonzero(bits)
    places = (filled if positions is None else positions[filled]) if len(filled) < rows else filled[:0]
    return _sha256(
        f"{rows},{len(filled)};".encode(), bits[filled].astype("<u8").tobytes(), places.astype("<u4").tobytes()
    )


def _sha256(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
