"""The rows under a header, in a sheet or a text file: which of them are data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.files.cells.text import trimmed
from reportgen.files.formats.source import ROW, TEXT, block_rows, numbered, regrouped
from reportgen.files.names import Request
from reportgen.files.read_options import ReadOptions

SUMMARY_LABEL = re.compile(
    r"((grand|sub)[ -]?)?totals?( ?\(.*\)| [\w ]+:)?:?|(sum|average|mean|summe|gesamt|totale|totaal):?", re.IGNORECASE
)


def blocks_of(rows: Iterable[Sequence[str | None]], first_row: int) -> Iterator[pa.Table]:
    """Rows of equal length, as blocks."""
    rows = iter(rows)
    while batch := list(islice(rows, 2_000)):
        columns = [pa.array(cells, TEXT) for cells in zip(*batch, strict=True)]
        yield numbered(columns, range(len(columns)), first_row, len(batch))
        first_row += len(batch)


def data_rows(
    blocks: Iterable[pa.Table], width: int, options: ReadOptions, request: Request, path: Path
) -> Iterator[pa.Table]:
    """Without empty rows and the footer. One block is held back, as only the end of the file shows what is last."""
    footer = options.skip_footer
    held = None
    for block in map(_without_empty_rows, regrouped(blocks, block_rows(width))):
        if held is not None and len(block) > (footer or 0) + 1:
            yield held
            held = None
        held = block if held is None else pa.concat_tables([held, block])
    if held is not None and len(held) > (footer or 0):
        if footer is None and options.totals is None:
            _refuse_summary(held, request, path)
        yield held.slice(0, len(held) - (footer or 0))


def _without_empty_rows(block: pa.Table) -> pa.Table:
    empty = pa.scalar(True)
    for column in block.columns[:-1]:
        empty = pc.and_(empty, pc.equal(trimmed(column), "").fill_null(True))
        if not pc.any(empty).as_py():
            return block
    return block.filter(pc.invert(empty))


def _refuse_summary(block: pa.Table, request: Request, path: Path) -> None:
    for column in block.columns[:-1]:
        label = (column[-1].as_py() or "").strip()
        if not label:
            continue
        if (
            SUMMARY_LABEL.fullmatch(label)
            and pc.sum(pc.equal(trimmed(column), label)).as_py() == 1
            and label not in request.levels
        ):
            raise InputError(
                f"The last row of {path.name}, row {block[ROW][-1].as_py():,}, is labelled {label!r} and looks like "
                "a summary. Leave it out with --skip-footer 1, or keep it as data with --skip-footer 0."
            )
        if any(character.isalpha() for character in label):
            return
