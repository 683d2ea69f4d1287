"""Choosing how to read a column, from what the model expects of it and what the files store."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.files.cells.levels import level_reader
from reportgen.files.cells.padding import kept_as_written
from reportgen.files.cells.reader import Category, Reader, StoredReader, TextReader, Verbatim
from reportgen.files.cells.text import ABSENT_FROM_TEXT, among, blanked, trimmed
from reportgen.files.cells.written import BooleanColumn, DateColumn, NumberColumn, NumberedClasses, UnknownColumn
from reportgen.files.formats.source import TEXT, Source
from reportgen.files.names import Match, Request
from reportgen.files.read_options import ReadOptions
from reportgen.models.schema import Expected


@dataclass(frozen=True)
class FileColumn:
    reader: Reader
    arrow_type: pa.DataType  # in which the reader takes its cells, from whichever file
    missing: tuple[str, ...]

    def cells(self, stored: pa.ChunkedArray) -> pa.Array:
        cells = stored.chunk(0) if stored.num_chunks == 1 else stored.combine_chunks()
        if not self.missing:
            return cells
        if cells.type == TEXT:
            words = [*self.missing, *(f"{word}.0" for word in self.missing if word.lstrip("-").isdecimal())]
            return blanked(cells, among(trimmed(cells), words))
        if _is_number(cells.type):
            for word in self.missing:
                with suppress(ValueError):
                    cells = blanked(cells, pc.equal(cells.cast(pa.float64(), safe=False), float(word)))
        return cells


def plan_column(
    name: Hashable, places: Sequence[tuple[Source, Match]], request: Request, options: ReadOptions
) -> FileColumn:
    """`places` says where the column is in each file that has it."""
    source, match = places[0]
    stored = _common_type([source.stored_type(match.position) for source, match in places])
    expected = request.wanted.get(name, Expected())
    counts = name in request.wanted or not request.schema.columns
    if stored is not None and _is_compound(stored):
        if counts and name not in request.schema.columns:
            raise InputError(f"Column {name!r} holds {stored}, not single values. Leave it out with --drop {name!r}.")
        return FileColumn(StoredReader(stored), stored, ())
    if name in request.verbatim and name not in request.essential:
        return (
            FileColumn(Verbatim(), TEXT, ())
            if stored in (None, TEXT)
            else FileColumn(StoredReader(stored, exact=True), stored, ())
        )

    kind = _kind_of_values(expected)
    reader: Reader
    if match.as_text and kind in ("unknown", "text"):
        reader, stored = TextReader([""], partial(kept_as_written, expected)), TEXT
    elif stored is not None and _fits(stored, kind, is_models=name in request.schema.columns):
        reader = StoredReader(stored)
    elif name == request.target and kind == "number":
        reader, stored = NumberedClasses(name, options), TEXT
    else:
        reader, stored = _written_reader(name, kind, expected, options, counts, stored == TEXT), TEXT

    if kind == "unknown" and not match.as_text and (category := source.category(match.position)):
        reader = Category(name, StoredReader(stored), *category)
    elif expected.kind == "category":
        reader = Category(name, reader, expected.levels, expected.ordered)
    return FileColumn(reader, stored, options.missing)


def _kind_of_values(expected: Expected) -> str:
    """The levels decide: a model that knows 1, 2 and 3 as levels needs numbers, and one that knows "1" needs text."""
    if expected.kind in ("number", "boolean", "date"):
        return expected.kind
    if not expected.levels:
        return "text" if expected.kind == "text" else "unknown"
    types = {"boolean": (bool, np.bool_), "number": (Real,), "date": (date, np.datetime64)}
    return next(
        (kind for kind, of in types.items() if all(isinstance(level, of) for level in expected.levels)), "levels"
    )


def _written_reader(
    name: Hashable, kind: str, expected: Expected, options: ReadOptions, counts: bool, stored_as_text: bool
) -> Reader:
    spare = partial(kept_as_written, expected)
    match kind:
        case "number":
            return NumberColumn(name, options)
        case "date":
            return DateColumn(name, options)
        case "boolean":
            return BooleanColumn(name)
        case "levels":
            return level_reader(name, expected.levels, options)
        case "text":
            return TextReader(ABSENT_FROM_TEXT if expected.takes_missing else [""], spare)
    return UnknownColumn(name, options, counts, stored_as_text, spare)


def _fits(stored: pa.DataType, kind: str, is_models: bool) -> bool:
    """Whether a stored type will do as it is. If not, the cells are read as if they had been written out."""
    match kind:
        case "number":
            return _is_number(stored)
        case "date":
            return pa.types.is_timestamp(stored) or pa.types.is_date(stored)
        case "boolean":
            return pa.types.is_boolean(stored)
        case "levels":
            return False
    return is_models or stored != TEXT


def _common_type(types: list[pa.DataType | None]) -> pa.DataType | None:
    """The type that holds the column in all of the files, or None if it must be worked out from text."""
    if any(stored is None for stored in types):
        return None
    try:
        schemas = [pa.schema({"column": _plain(stored)}) for stored in types]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return None


def _plain(stored: pa.DataType) -> pa.DataType:
    stored = stored.value_type if pa.types.is_dictionary(stored) else stored
    is_text = pa.types.is_string(stored) or pa.types.is_string_view(stored) or pa.types.is_time(stored)
    return TEXT if is_text else pa.float32() if pa.types.is_float16(stored) else stored


def _is_number(stored: pa.DataType) -> bool:
    return pa.types.is_integer(stored) or pa.types.is_floating(stored) or pa.types.is_decimal(stored)


def _is_compound(stored: pa.DataType) -> bool:
    return pa.types.is_nested(stored) or "binary" in str(stored) or isinstance(stored, pa.BaseExtensionType)
