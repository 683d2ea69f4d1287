"""Which columns identify rows, and so whose values a report withholds."""

import hashlib
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, has_fractions

__all__ = [
    "FEWEST_ROWS",
    "LONG_CODE",
    "MOST_NAMED_LEVELS",
    "SHARE_TO_NAME",
    "SHARE_TO_SHOW_IN_FULL",
    "STAND_IN",
    "WITHHELD",
    "holds_recurring_codes",
    "is_free_text",
    "is_identifier",
    "is_private",
    "may_identify",
    "stand_ins",
]

FEWEST_ROWS = 5  # levels and groups with fewer rows are pooled
WITHHELD = "(withheld)"
MOST_NAMED_LEVELS = 60  # among more, a level needs a share of the rows to be named
SHARE_TO_NAME = 0.02
SHARE_TO_SHOW_IN_FULL = 0.05  # for a date or a long number
LONG_CODE = 10**7
STAND_IN = re.compile(r"level \d+")

_WORDS_IN_A_SENTENCE, _WORDS_IN_A_PHRASE = 6, 3
_IDEOGRAPHS_IN_A_SENTENCE = 12
# Dates written as 20240131, and seconds or milliseconds since 1970.
_TIMES_AS_NUMBERS = ((19_000_101, 21_001_231), (9e8, 2.2e9), (9e11, 2.2e12))

_PERSONAL_NAME = re.compile(
    r"(\b(id|uuid|guid|e? ?mail|phone|mobile|ssn|iban|passport|address|surname|username|account|acct)|^name"
    r"|\b(account|acct|card|customer|client|policy|member|phone|serial|case|loan|order) ?(no|nr|num|number|id|ref)"
    r"|\b(first|last|full|customer|client|user|patient|applicant|employee|borrower|passenger|member|student|owner"
    r"|holder|person|contact|given|family|middle) ?(name|id))$|^id\b"
)
# These also name counts and categories, so they mark an identifier only when the values are nearly unique.
_SERIAL_NAME = re.compile(
    r"\b(no|nr|num|number|code|key|ref|reference|idx|row|rownames|record|serial)$|^(index|unnamed 0)$"
)
_TIME_NAME = re.compile(r"time|stamp|epoch|(?<!candi)(?<!man)date")
_MEASURE_AS_TEXT = r"\s*(-?\d*\.\d+|(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})([ T][\d:.+Z-]+)?)\s*"
_DATE_OR_LONG_NUMBER = re.compile(
    r"\d{5}|\d+[-./ ]\d+[-./ ]\d\d+|\d[-. ]+[^\W\d]{3,}[-. ]+\d{4}|[^\W\d]{3} \d\d?, \d{4}"
)
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"


def is_identifier(name: Hashable, values: pd.Series) -> bool:
    """Whether the filled-in values tell rows apart rather than measure something: names, codes, row numbers."""
    if len(values) < 2 * FEWEST_ROWS or values.dtype.kind in "Mmb":
        return False
    if values.dtype.kind not in "iuf":
        return _seldom_recur(values) and (_is_named_so(name) or not holds_measures(values))
    numbers, distinct = values.to_numpy(float), values.nunique()
    if distinct < 0.8 * len(values) or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    if is_named_as_code(name):
        return True
    if _TIME_NAME.search(spaced(name)):
        return False
    # Amounts are nearly unique too. But they repeat by chance when packed closely, and vary in length when not.
    chance_repeats = len(numbers) ** 2 / (2 * np.ptp(numbers) + 2)
    long_codes = numbers.min() >= 1e6 and _have_one_length(numbers)
    repeats = len(numbers) - distinct  # a few, where rows were copied
    return bool(chance_repeats > 8 + 5 * repeats or (long_codes and not repeats))


def is_private(name: Hashable, values: pd.Series, identifier: bool) -> bool:
    """Identifiers other than plain row numbers, and personal columns whose values repeat, as in panel data."""
    numeric = values.dtype.kind in "iuf"
    if values.empty or values.dtype.kind in "Mmb":
        return False
    if identifier and not (numeric and values.abs().max() < 1e5):
        return True
    if _is_named_so(name) and (not numeric or not has_fractions(values)):
        return values.nunique() >= min(10, max(len(values) / 2, 3))
    return not numeric and bool(pd.Series(values.iloc[:200].astype(str)).str.contains(_EMAIL).any())


def is_free_text(name: Hashable, values: pd.Series) -> bool:
    """Sentences, as in a review or a note. Names and addresses are shorter, and most of their words have capitals."""
    if values.empty or _is_named_so(name):
        return False
    texts = [str(value) for value in values.iloc[:200]]
    found = [word for text in texts for word in text.split() if word[0].isalpha()]
    length, small = len(found) / len(texts), sum(not word[0].isupper() for word in found) / max(len(found), 1)
    ideographs = sum(mark >= "⺀" for text in texts for mark in text) / len(texts)  # such scripts have no spaces
    is_prose = length >= _WORDS_IN_A_SENTENCE or (length >= _WORDS_IN_A_PHRASE and small > 0.5)
    return (is_prose or ideographs >= _IDEOGRAPHS_IN_A_SENTENCE) and _seldom_recur(values)


def is_named_as_code(name: Hashable) -> bool:
    return _is_named_so(name) or bool(_SERIAL_NAME.search(spaced(name)))


def holds_recurring_codes(name: Hashable, values: pd.Series) -> bool:
    """Many long whole numbers of one length that each recur, as card numbers do in monthly rows."""
    numbers = values.to_numpy(float)
    if not len(numbers) or numbers.min() < LONG_CODE or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    is_time = any(low <= numbers.min() and numbers.max() <= high for low, high in _TIMES_AS_NUMBERS)
    if is_time or _TIME_NAME.search(spaced(name)) or _is_named_so(name) or not _have_one_length(numbers):
        return False
    are_round_amounts = not (numbers % 100).any()
    return not are_round_amounts and MOST_NAMED_LEVELS < values.nunique() <= len(values) / 2


def stand_ins(counts: pd.Series) -> dict[Any, str]:
    """A name for each level that could be one person's. Ties go by a hash, so no order of rows or letters shows."""
    shares = counts[counts >= FEWEST_ROWS] / counts.sum()
    is_small = (shares < SHARE_TO_NAME) & (len(counts) > MOST_NAMED_LEVELS)
    is_telling = np.array([bool(_DATE_OR_LONG_NUMBER.search(str(level))) for level in shares.index], bool)
    small = shares[is_small | (is_telling & (shares < SHARE_TO_SHOW_IN_FULL))]
    ranked = sorted(small.items(), key=lambda item: (-item[1], hashlib.sha256(ascii(item[0]).encode()).digest()))
    return {level: f"level {number}" for number, (level, _) in enumerate(ranked, 1)}


def may_identify(name: Hashable, numbers: Floats) -> bool:
    """A quick test for very wide tables: numbers that fail it are neither an identifier, nor private, nor codes."""
    first = numbers[:500]
    if (np.floor(first) != first).any():
        return False
    return _is_named_so(name) or bool((first >= LONG_CODE).all()) or 2 * len(np.unique(first)) >= len(first)


def _seldom_recur(values: pd.Series) -> bool:
    return values.nunique() > max(0.5 * len(values), 10)


def _have_one_length(numbers: Floats) -> bool:
    return len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}")


def holds_measures(values: pd.Series) -> bool:
    """Fractions or dates that are stored as text or as objects."""
    return bool(values.iloc[:200].astype(str).str.fullmatch(_MEASURE_AS_TEXT).mean() > 0.8)


def _is_named_so(name: Hashable) -> bool:
    return bool(_PERSONAL_NAME.search(spaced(name)))


def spaced(name: Hashable) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
