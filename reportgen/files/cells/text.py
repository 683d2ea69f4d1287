"""Cells as text: their padding, and the words that mean "nothing here"."""

import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.frames import text_of

PADDING = " \t\r\n\0\u00a0\u202f\u3000"
# "None" is an everyday level, so it is missing only among numbers and dates, or when the model has no such level.
ABSENT_FROM_TEXT = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
ABSENT = ABSENT_FROM_TEXT | {"None", "NaT", "na"}
TRUTHS = {"true": True, "false": False}


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, PADDING)


def among(cells: pa.Array, values: Collection[Any]) -> pa.Array:
    return pc.is_in(cells, pa.array(list(values), cells.type))


def blanked(cells: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if where.true_count else cells


def cleaned(cells: pa.Array, absent: Collection[str] = ABSENT) -> pa.Array:
    letters = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    if len(letters) and ord("+") <= letters.min() and letters.max() <= ord("9"):  # so no padding, and no words
        return blanked(cells, pc.equal(cells, ""))
    cells = trimmed(cells)
    return blanked(cells, among(cells, absent))


def tidy_text(cells: pa.Array, absent: Collection[str]) -> pd.Series:
    """Cleaned, and with each accent joined to its letter, so that what looks alike is one level."""
    coded = cells.dictionary_encode()
    distinct = cleaned(coded.dictionary, absent)
    if pc.string_is_ascii(distinct).false_count:
        distinct = pa.array([text and unicodedata.normalize("NFC", text) for text in distinct.to_pylist()], cells.type)
    return as_text(cells if distinct.equals(coded.dictionary) else distinct.take(coded.indices))


def as_text(cells: pa.Array) -> pd.Series:
    """In pandas' usual type for text, with NaN for a gap, as `read_csv` gives it."""
    text = cells.to_pandas()
    return text_of(text) if cells.null_count else text
