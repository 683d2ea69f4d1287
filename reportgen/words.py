"""Numbers and lists as a report writes them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, groupby
from os.path import commonprefix
from typing import SupportsInt

__all__ = [
    "ABSENT",
    "agree",
    "aligned",
    "capital",
    "class_name",
    "count",
    "listed",
    "listed_apart",
    "number",
    "percent",
    "shortened",
    "visible",
]

ABSENT = "–"
RECORDED_DIGITS = 10  # that a stored report keeps of any number
# These include the marks that would turn the rest of a sentence around.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|.", re.DOTALL)
_LONGEST_WORD = 12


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


def listed_apart(items: Iterable[object], most: int = 3) -> str:
    """`listed` with semicolons, for names that may hold "and" or a comma themselves."""
    texts = [str(item) for item in items]
    if len(texts) > most + 1:
        texts = [*texts[:most], f"and {len(texts) - most:,} others"]
    return "; ".join(texts)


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
    """One line each, cut if too long. Each keeps the parts that tell it from the others, or else is numbered."""
    texts = list(texts)
    lines = {text: visible(text).replace("\n", " ").replace("\t", " ") for text in texts}
    forks = _forks(set(lines.values()))
    uses: Counter[str] = Counter()
    cuts = {}
    for text, line in lines.items():
        cut = _cut(line, longest, forks[line])
        uses[cut] += 1
        cuts[text] = cut if uses[cut] == 1 else f"{cut} ({uses[cut]})"
    return [cuts[text] for text in texts]


def _forks(lines: set[str]) -> dict[str, list[int]]:
    """For each line, in order, the positions at which it first differs from each of the others."""
    forks: dict[str, list[int]] = {line: [] for line in lines}
    families = [list(lines)] if len(lines) > 1 else []
    while families:
        family = families.pop()
        fork = len(commonprefix(family))  # noqa: RUF071 (not paths)
        branches = defaultdict(list)
        for line in family:
            forks[line].append(fork)
            branches[line[fork : fork + 1]].append(line)
        families += [branch for branch in branches.values() if len(branch) > 1]
    return forks


def _cut(line: str, longest: int, forks: list[int]) -> str:
    """Without its end, unless the word at a fork would be lost. Then ellipses stand for what the lines share."""
    room = longest if line.isascii() else longest * len(line) // sum(1 + (mark >= "⺀") for mark in line)
    if len(line) <= room:
        return line
    forks = [min(fork, len(line) - 1) for fork in forks]
    telling = [_word_at(line, fork) for fork in forks]
    if all(word.stop < room for word in telling):
        return f"{line[: room - 1].rstrip()}…"
    last = telling[-1]
    head = range(room // 4)
    by_worth = chain(reversed(forks), *reversed(telling), head, range(last.stop, len(line)), range(len(line)))
    return _keeping(line, by_worth, room)


def _word_at(line: str, position: int) -> range:
    """The number or word there, or its nearest letters where nothing marks off the words."""
    word = next(found for found in _WORD.finditer(line) if found.end() > position)
    start = word.start() if position - word.start() <= _LONGEST_WORD else position
    return range(start, min(word.end(), position + _LONGEST_WORD))


def _keeping(line: str, positions: Iterable[int], room: int) -> str:
    """As many of the characters at these positions as fit, with an ellipsis for each stretch that is left out."""
    kept = {-1, len(line)}
    length = 1
    for position in positions:
        # A character may split a stretch in two, shorten it or close it.
        cost = (position - 1 not in kept) + (position + 1 not in kept)
        if position not in kept and length + cost <= room:
            kept.add(position)
            length += cost
    stretches = groupby(range(len(line)), kept.__contains__)
    return "".join("".join(line[at] for at in stretch) if is_kept else "…" for is_kept, stretch in stretches)


def _decimals(size: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else 0


def _sign(text: str, value: float, signed: bool) -> str:
    if not text.strip("0.%"):
        return text
    return f"−{text}" if value < 0 else f"+{text}" if signed else text
