"""Where two records differ by more than the noise in a float's last digits."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

# Fingerprints let the eighth digit of an input move, so results must be let move a little too.
TOLERANCE = 1e-5
_OF_COLUMN = 1e-7  # of its largest value: what should be zero is as noisy as the terms that cancelled
_FLOOR = 1e-12
_LEAD_IN, _EXCERPT = 25, 70
_DECIMAL = re.compile(r"\d+\.\d+")


@dataclass(frozen=True)
class Difference:
    place: str
    saved: Any
    made: Any

    @property
    def is_rounding(self) -> bool:
        """Whether two texts differ only as numbers do that were rounded to either side of a tie."""
        texts = (self.saved, self.made)
        if not all(isinstance(text, str) for text in texts) or len({_DECIMAL.sub("#", text) for text in texts}) > 1:
            return False
        pairs = zip(*map(_DECIMAL.findall, texts), strict=True)
        return all(abs(float(a) - float(b)) < 1.5 * 10.0 ** -len(a.partition(".")[2]) for a, b in pairs)

    def __str__(self) -> str:
        texts = ["nothing" if value is None else str(value) for value in (self.saved, self.made)]
        are_texts = isinstance(self.saved, str) and isinstance(self.made, str)
        shared = next((place for place, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
        start = max(shared - _LEAD_IN, 0) if are_texts else 0
        saved, made = (
            f"“{_excerpt(text, start)}”" if isinstance(value, str) else _excerpt(text, start)
            for value, text in zip((self.saved, self.made), texts, strict=True)
        )
        return f"{self.place} has {saved} where a new run gives {made}"


def differences(saved: Any, made: Any, place: str, scale: float = 0.0) -> Iterator[Difference]:
    if isinstance(saved, Mapping) and isinstance(made, Mapping):
        for key in {**made, **saved}:
            yield from differences(saved.get(key), made.get(key), f"{place}.{key}", scale)
    elif isinstance(saved, list) and isinstance(made, list):
        yield from _in_lists(saved, made, place, scale)
    elif _is_number(saved) and _is_number(made) and float in (type(saved), type(made)):
        if not math.isclose(saved, made, rel_tol=TOLERANCE, abs_tol=max(_OF_COLUMN * scale, _FLOOR)):
            yield Difference(place, saved, made)
    elif saved != made:
        yield Difference(place, saved, made)


def _in_lists(saved: list[Any], made: list[Any], place: str, scale: float) -> Iterator[Difference]:
    if len(saved) != len(made):
        yield Difference(f"{place}, in length,", len(saved), len(made))
    elif all(isinstance(row, Mapping) for row in (*saved, *made)):
        keys = dict.fromkeys(key for row in (*made, *saved) for key in row)
        scales = {key: _largest([row.get(key) for row in made]) for key in keys}
        for position, (old, new) in enumerate(zip(saved, made, strict=True)):
            for key in keys:
                yield from differences(old.get(key), new.get(key), f"{place}[{position}].{key}", scales[key])
    else:
        scale = max(scale, _largest(made))
        for position, (old, new) in enumerate(zip(saved, made, strict=True)):
            yield from differences(old, new, f"{place}[{position}]", scale)


def _largest(values: list[Any]) -> float:
    return max((abs(value) for value in values if _is_number(value)), default=0.0)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _excerpt(text: str, start: int) -> str:
    return f"{'…' if start else ''}{text[start : start + _EXCERPT]}{'…' if len(text) > start + _EXCERPT else ''}"
