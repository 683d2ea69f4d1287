"""Which columns identify rows, and so whose values a report withholds."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from reportgen.arrays import Floats

FEWEST_ROWS = 5  # levels and groups with fewer rows are pooled
WITHHELD = "(withheld)"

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
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"


def is_identifier(name: Hashable, values: pd.Series) -> bool:
    """Whether the filled-in values tell rows apart rather than measure something: names, codes, row numbers."""
    distinct = values.nunique()
    if len(values) < 2 * FEWEST_ROWS or values.dtype.kind in "Mmb":
        return False
    if values.dtype.kind not in "iuf":
        return distinct > max(0.5 * len(values), 10) and (_is_named_so(name) or not _holds_measures(values))
    numbers = values.to_numpy(float)
    if distinct < 0.8 * len(values) or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    if _is_named_so(name) or _SERIAL_NAME.search(_spaced(name)):
        return True
    if _TIME_NAME.search(_spaced(name)):
        return False
    # Amounts are nearly unique too. But they repeat by chance when packed closely, and vary in length when not.
    chance_repeats = len(numbers) ** 2 / (2 * np.ptp(numbers) + 2)
    long_codes = numbers.min() >= 1e6 and len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}")
    repeats = len(numbers) - distinct  # a few, where rows were copied
    return bool(chance_repeats > 8 + 5 * repeats or (long_codes and not repeats))


def is_private(name: Hashable, values: pd.Series, identifier: bool) -> bool:
    """Identifiers other than plain row numbers, and personal columns whose values repeat, as in panel data."""
    numeric = values.dtype.kind in "iuf"
    if values.empty or values.dtype.kind in "Mmb":
        return False
    if identifier and not (numeric and values.abs().max() < 1e5):
        return True
    if _is_named_so(name) and (not numeric or not (values % 1).any()):
        return values.nunique() >= min(10, max(len(values) / 2, 3))
    return not numeric and bool(pd.Series(values.iloc[:200].astype(str)).str.contains(_EMAIL).any())


def may_identify(name: Hashable, numbers: Floats) -> bool:
    """A quick test for very wide tables: numbers that fail it are neither an identifier nor private."""
    first = numbers[:500]
    return not (np.floor(first) != first).any() and (_is_named_so(name) or 2 * len(np.unique(first)) >= len(first))


def _holds_measures(values: pd.Series) -> bool:
    """Fractions or dates that are stored as text or as objects."""
    return bool(values.iloc[:200].astype(str).str.fullmatch(_MEASURE_AS_TEXT).mean() > 0.8)


def _is_named_so(name: Hashable) -> bool:
    return bool(_PERSONAL_NAME.search(_spaced(name)))


def _spaced(name: Hashable) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
