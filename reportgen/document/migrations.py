"""Opens a record of any earlier format, one step at a time."""

from collections.abc import Callable
from typing import Any

from reportgen.document.block_records import FigureBlock, TableBlock, TableColumn
from reportgen.document.cells import default_heading
from reportgen.document.record import FORMAT, Record

Json = dict[str, Any]


class LaterFormatError(ValueError):
    """The record was written by a later version of reportgen."""

    def __init__(self, found: int) -> None:
        super().__init__(f"its record has format {found}, and this version reads formats up to {FORMAT}")


def migrated(record: Json) -> Record:
    if record["format"] > FORMAT:
        raise LaterFormatError(record["format"])
    while record["format"] < FORMAT:
        record = _STEPS[record["format"]](record)
    return Record.model_validate(record)


def _from_format_1(record: Json) -> Json:
    """It kept neither the order of blocks nor their words, so each chart and then each table gets a bare one."""
    sections = [section | {"blocks": _bare_blocks(section), "front": []} for section in record["sections"]]
    return record | {"format": 2, "original_format": 1, "sections": sections}


def _bare_blocks(section: Json) -> list[Json]:
    figures = [FigureBlock(name=name, alt=figure["alt"]) for name, figure in section["figures"].items()]
    tables = [
        TableBlock(
            name=name,
            columns=[TableColumn(key=key, heading=default_heading(key)) for row in rows[:1] for key in row],
            rows_shown=len(rows),
        )
        for name, rows in section["tables"].items()
    ]
    return [block.model_dump() for block in (*figures, *tables)]


_STEPS: dict[int, Callable[[Json], Json]] = {1: _from_format_1}
