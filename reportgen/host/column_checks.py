"""Refuses what the owner says of a column where its values rule that out."""

from collections.abc import Iterable

from reportgen.data.code_words import number_in
from reportgen.data.column import Column
from reportgen.errors import InputError, quoted
from reportgen.host.config import ColumnSettings
from reportgen.kinds import BoxedNumbers, Numbers, type_code


def check_column(column: Column, settings: ColumnSettings) -> None:
    if column.values.isna().all():  # nothing then shows what it holds
        return
    key = f"In the configuration, columns.{column.name}"
    has_bounds = settings.at_least is not None or settings.at_most is not None
    if has_bounds and column.kind != "number":
        raise InputError(f"{key} has at_least or at_most, but the column does not hold numbers. Leave them out.")
    if settings.change in ("up", "down") and not column.has_order:
        raise InputError(
            f'{key}.change is "{settings.change}", but the column\'s levels have no order. '
            'Write "any", or make it an ordered category.'
        )
    if type(column.storage) in (Numbers, BoxedNumbers) or type_code(column.values.dtype) in "iufb":
        check_numeric_codes(str(column.name), settings.levels)
    elif settings.levels and column.kind != "category":
        raise InputError(f"{key} has levels, but the column holds dates or times, which take no words.")


def check_numeric_codes(name: str, codes: Iterable[str]) -> None:
    """A code that does not occur is no fault, since other rows may have it. One that never could is."""
    seen: dict[float, str] = {}
    for code in codes:
        number = number_in(code)
        if number is None:
            raise InputError(
                f"In the configuration, columns.{name}.levels has the code {code!r}, but the column does not hold "
                'text. Put each code before its word, as in { 1 = "male", 2 = "female" }.'
            )
        if seen.setdefault(number, code) != code:
            both = quoted([seen[number], code])
            raise InputError(f"In the configuration, columns.{name}.levels has one code twice: {both}. Keep one.")
