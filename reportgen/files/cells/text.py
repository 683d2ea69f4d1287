"""Cells as text: their padding, and the words that mean "nothing here"."""

import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias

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
Spare: TypeAlias = Callable[[Mapping[str, str]], Collection[str]]  # picks among texts, given their tidy forms


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, PADDING)


def among(cells: pa.Array, values: Collection[Any]) -> pa.Array:
    return pc.is_in(cells, pa.array(list(values), cells.type))


def blanked(cells: pa.Array, where: pa.Array) -> pa.Array:
    # Beside a null scalar, pyarrow 17 copies the wrong bytes of a slice.
    return pc.if_else(where, pa.nulls(len(cells), cells.type), cells) if where.true_count else cells


def cleaned(cells: pa.Array, absent: Collection[str] = ABSENT) -> pa.Array:
    letters = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    if len(letters) and ord("+") <= letters.min() and letters.max() <= ord("9"):  # so no padding, and no words
        return blanked(cells, pc.equal(cells, ""))
    cells = trimmed(cells)
    return blanked(cells, among(cells, absent))


def tidy_text(cells: pa.Array, absent: Collection[str], spare: Spare | None = None) -> pd.Series:
    """Cleaned, and with accents joined to their letters, so that what looks alike is one level, unless it is spared."""
    coded = cells.dictionary_encode()
    distinct = cleaned(coded.dictionary, absent)
    if pc.string_is_ascii(distinct).false_count:
        distinct = pa.array([text and unicodedata.normalize("NFC", text) for text in distinct.to_pylist()], cells.type)
    if distinct.equals(coded.dictionary):
        return as_text(cells)
    if spare:
        changed = coded.dictionary.filter(pc.not_equal(coded.dictionary, distinct).fill_null(True)).to_pylist()
        if untidy := {text: tidy for text in changed if (tidy := tidied(text)) != text}:
            distinct = pc.if_else(among(coded.dictionary, spare(untidy)), coded.dictionary, distinct)
    return as_text(distinct.take(coded.indices))


def tidied(level: object) -> str:
    return unicodedata.normalize("NFC", str(level).strip(PADDING))


def as_text(cells: pa.Array) -> pd.Series:
    """In pandas' usual type for text, with NaN for a gap, as `read_csv` gives it."""
    text = cells.to_pandas()
    return text_of(text) if cells.null_count else text
