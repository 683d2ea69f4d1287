"""Which column of a file is meant by a name that the model or the command line gives."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reportgen.errors import InputError, quoted, suggest
from reportgen.models.schema import Expected, Schema


def loose(name: object) -> str:
    """A name without its letter case and spacing. Underscores count as spaces, as LightGBM writes them so."""
    return re.sub(r"[\s_\ufeff]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


@dataclass(frozen=True)
class Request:
    """What the model and the command line say about a table, before it is opened."""

    schema: Schema
    target: str | None
    named: tuple[str, ...]
    verbatim: tuple[str, ...]
    ignore: tuple[str, ...]
    text: tuple[str, ...]
    hints: tuple[str, ...] = ()  # columns that are no inputs, and mark the header if they are there

    @cached_property
    def essential(self) -> dict[Hashable, Expected]:
        """The model's columns and the target. No two of these may share a column of the file."""
        classes = self.schema.classes
        labels = Expected("text", classes) if classes else Expected()
        return self.schema.columns | ({} if self.target is None else {self.target: labels})

    @cached_property
    def wanted(self) -> dict[Hashable, Expected]:
        """The columns that the result must have."""
        return self.essential | {
            name: Expected() for name in (*self.named, *self.verbatim) if name not in self.essential
        }

    @property
    def by_position(self) -> bool:
        """Whether there is a model, which knows no names."""
        return bool(self.schema.width) and not self.schema.columns

    @property
    def not_inputs(self) -> tuple[str | None, ...]:
        return (self.target, *self.verbatim, *self.ignore, *self.hints)

    @cached_property
    def mentioned(self) -> list[Hashable]:
        return list(dict.fromkeys([*self.wanted, *self.ignore, *self.text]))

    @cached_property
    def header_words(self) -> set[str]:
        return {loose(name) for name in (*self.mentioned, *self.hints)}

    @cached_property
    def levels(self) -> set[str]:
        return {str(level) for expected in self.essential.values() for level in expected.levels}


@dataclass(frozen=True)
class Match:
    position: int
    as_text: bool
    nameless: bool


def match_columns(header: Sequence[str], request: Request, path: Path) -> dict[Hashable, Match]:
    """The columns to read, in the file's order, each under the name by which it was asked for."""
    names, repeats = _distinct_names(header)
    found = _find(names, request, path)
    ignored = {found[name] for name in request.ignore}
    if needed := [name for name in request.schema.columns if found[name] in ignored]:
        raise InputError(f"The model needs {quoted(needed)}, so --drop cannot leave that out.")
    asked: dict[int, list[Hashable]] = defaultdict(list)
    for name in request.wanted:
        asked[found[name]].append(name)

    for later, first in repeats.items():
        counts = first in asked or not request.schema.columns
        if counts and later not in asked and not ignored & {first, later}:
            raise InputError(
                f"Columns {first + 1} and {later + 1} of {path.name} are both called {names[first]!r}. "
                f"Rename one, or leave out the second with --drop {names[later]!r}."
            )
    if header and not header[0].strip():
        ignored.add(0)  # row labels, as pandas and R write them
    as_text = {found[name] for name in request.text}
    return {
        name: Match(position, position in as_text, position not in asked and not header[position].strip())
        for position in range(len(names))
        for name in asked.get(position, [] if position in ignored else [names[position]])
    }


def _distinct_names(header: Sequence[str]) -> tuple[list[str], dict[int, int]]:
    """Names as pandas gives them, which a model may have learnt; and for each repeat, where it first stood."""
    names = [cell.strip() or f"Unnamed: {position}" for position, cell in enumerate(header)]
    taken = set(names)
    first: dict[str, int] = {}
    copies: Counter[str] = Counter()
    repeats = {}
    for position, name in enumerate(names):
        if first.setdefault(name, position) != position:
            repeats[position] = first[name]
            while names[position] in taken:
                copies[name] += 1
                names[position] = f"{name}.{copies[name]}"
            taken.add(names[position])
    return names, repeats


def _find(names: list[str], request: Request, path: Path) -> dict[Hashable, int]:
    exact = {name: position for position, name in enumerate(names)}
    alike = defaultdict(list)
    for position, spelling in enumerate(names):
        alike[loose(spelling)].append(position)
    found: dict[Hashable, int] = {name: exact[str(name)] for name in request.mentioned if str(name) in exact}
    claimed = {found[name] for name in request.essential if name in found}
    for name in request.mentioned:
        if name in found:
            continue
        essential = name in request.essential
        candidates = [position for position in alike[loose(name)] if not (essential and position in claimed)]
        if len(candidates) > 1:
            spellings = quoted(names[position] for position in candidates)
            raise InputError(f"{name!r} could mean any of the columns {spellings} in {path.name}. Rename one.")
        if candidates:
            found[name] = candidates[0]
            claimed.update(candidates if essential else ())

    if absent := [name for name in request.mentioned if name not in found]:
        spare = [name for position, name in enumerate(names) if position not in claimed]
        reason = ", which the model needs" if all(name in request.schema.columns for name in absent) else ""
        advice = suggest(absent[0], spare) if spare else f"Its columns are {quoted(names)}."
        if not found:
            advice = (
                f"The row that was taken for its header has {quoted(names)}. If the file has no header, add one. "
                "If it has another, give --header-row, --separator or --encoding."
            ) + (f" {advice}" if advice.startswith("Did you mean") else "")
        elif not all(str(name).isascii() for name in absent):
            advice += " If its letters were misread, give --encoding."
        raise InputError(f"{path.name} has no column {quoted(absent)}{reason}. {advice}")
    return found
