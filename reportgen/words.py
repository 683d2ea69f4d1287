"""Numbers and lists as a report writes them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from os.path import commonprefix
from typing import SupportsInt

ABSENT = "–"
# These include the marks that would turn the rest of a sentence around.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Three significant digits and thousands separators: 18,800, 0.0421, −3.5."""
    if not math.isfinite(value):
        return ABSENT if math.isnan(value) else _sign("∞", value, signed)
    rounded = float(f"{abs(value):.{digits}g}")
    if rounded and not 1e-7 <= rounded < 1e15:
        return _sign(f"{rounded:.{digits}g}", value, signed)
    text = f"{rounded:,.{_decimals(rounded, digits)}f}"
    return _sign(text.rstrip("0").rstrip(".") if "." in text and rounded == round(rounded) else text, value, signed)


def aligned(values: Iterable[float], digits: int = 3, *, signed: bool = False) -> Callable[[float], str]:
    """A format for figures that are compared or added: all get the decimals that the largest needs."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    decimals = _decimals(largest, digits)

    def show(value: float) -> str:
        if not math.isfinite(value) or decimals > 9 or largest >= 1e15:
            return number(value, signed=signed)
        return _sign(
            f"{round(abs(value), decimals or min(0, digits - len(f'{abs(value):.0f}'))):,.{decimals}f}", value, signed
        )

    return show


def percent(share: float, decimals: int | None = None) -> str:
    """A share of 1. It reads 0% or 100% only when it is exactly that."""
    if not math.isfinite(share):
        return ABSENT
    if decimals is None:
        decimals = 1 if 0 < abs(share) < 0.095 or 0.99 < share < 1 else 0
    step = 10.0**-decimals
    if 1e-12 < share < step / 200:
        return f"<{step:.{decimals}f}%"
    if 1 - step / 200 < share < 1 - 1e-12:
        return f">{100 - step:.{decimals}f}%"
    return _sign(f"{abs(share):,.{decimals}%}", share, False)


def count(amount: SupportsInt, noun: str, plural: str | None = None) -> str:
    """`count(1200, "row")` is "1,200 rows"."""
    return f"{int(amount):,} {noun if amount == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, or the first few and a count of the rest."""
    texts = [str(item) for item in items]
    if len(texts) > most + 1:
        texts = [*texts[:most], f"{len(texts) - most:,} others"]
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def agree(items: Iterable[object], one: str, several: str) -> str:
    """The verb or pronoun that goes with a list."""
    return one if len(list(items)) == 1 else several


def capital(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def class_name(label: object) -> str:
    """A class as it is written in the data: a column with gaps turns the class 1 into 1.0."""
    return visible(str(int(label) if isinstance(label, float) and label.is_integer() else label))


def visible(text: str) -> str:
    """Control characters as escapes such as \\x07, since no page or terminal can show them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(texts: Iterable[str], longest: int = 34) -> list[str]:
    """One line each, cut if too long. Texts that would become the same keep where they differ, or are numbered."""
    cuts: dict[str, str] = {}
    texts = list(texts)
    lines = {text: visible(text).replace("\n", " ").replace("\t", " ") for text in texts}
    alike = defaultdict(list)
    for line in lines.values():
        alike[_cut(line, longest)].append(line)
    for text, line in lines.items():
        rivals = alike[cut := _cut(line, longest)]
        if len(rivals) > 1:
            cut = _cut(line, longest, keep_from=commonprefix(rivals).rfind(" ") + 1)  # noqa: RUF071 (not paths)
        twins = sum(other == cut or other.startswith(f"{cut} (") for other in cuts.values())
        cuts[text] = f"{cut} ({twins + 1})" if cut in cuts.values() else cut
    return [cuts[text] for text in texts]


def _cut(line: str, longest: int, keep_from: int | None = None) -> str:
    """Without its end; or, if `keep_from` is given, without its middle."""
    room = longest if line.isascii() else longest * len(line) // sum(1 + (mark >= "⺀") for mark in line)
    if len(line) <= room:
        return line
    if keep_from is None:
        return f"{line[: room - 1].rstrip()}…"
    if keep_from > room // 4:
        kept = f"{line[: room // 4]}…{line[keep_from:]}"
        return kept if len(kept) <= room else f"{kept[: room - 1]}…"
    return f"{line[: room * 3 // 5]}…{line[1 - room * 2 // 5 :]}"


def _decimals(size: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else 0


def _sign(text: str, value: float, signed: bool) -> str:
    if not text.strip("0.%"):
        return text
    return f"−{text}" if value < 0 else f"+{text}" if signed else text
