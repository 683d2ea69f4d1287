"""The owner's words for the codes of a column or of the target, as in `{ 1 = "male", 2 = "female" }`."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from reportgen import words

_TRUTH_VALUES = {"false": 0.0, "true": 1.0}
_FLOAT32_DIGITS = 7


class CodeWords:
    """Codes come as text, since TOML's keys are. Text matches as written, and a number or a boolean by its value."""

    def __init__(self, levels: Mapping[str, str] | None = None) -> None:
        self._by_text = {code: words.visible(word) for code, word in (levels or {}).items()}
        self._by_number = {number_in(code): word for code, word in self._by_text.items()}

    def __bool__(self) -> bool:
        return bool(self._by_text)

    def of(self, value: Any) -> str | None:
        if not self._by_text:
            return None
        if isinstance(value, Real | Decimal | np.bool_):
            return self._by_number.get(_comparable(float(value)))
        return self._by_text.get(str(value))

    def told_apart(self, values: Iterable[Any]) -> dict[Any, str]:
        """The word for each of these distinct values that has one. Where two would read alike, the code follows it."""
        found = {value: self.of(value) for value in values}
        uses = Counter(word or words.class_name(value) for value, word in found.items())
        return {
            value: word if uses[word] == 1 else f"{word} ({words.class_name(value)})"
            for value, word in found.items()
            if word
        }


def number_in(code: str) -> float | None:
    """What a code stands for in a column of numbers or booleans, if anything."""
    try:
        return _comparable(float(code.replace("−", "-")))
    except ValueError:
        return _TRUTH_VALUES.get(code.lower())


def _comparable(number: float) -> float:
    """The code 0.1 must match a column that holds it in 32 bits."""
    return float(f"{number:.{_FLOAT32_DIGITS}g}") if math.isfinite(number) and number % 1 else number
